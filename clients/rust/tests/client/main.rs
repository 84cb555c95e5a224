//! A session against frames made by hand, and against a small stand-in for a server.

mod frames;
mod game;
mod nodes;
mod shown;
mod stage;
mod vectors;
mod walking;
