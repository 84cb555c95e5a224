//! Walkers, rays and shapes, among the built-in blocks.

mod bodies;
mod carriers;
mod data;
mod media;
mod properties;
mod rays;
mod vectors;
mod walking;
mod world;
