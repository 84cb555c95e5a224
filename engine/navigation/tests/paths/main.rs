//! Paths are found, and then walked by the real controller.

mod allocations;
mod courses;
mod following;
mod marks;
mod optimal;
mod random;
mod world;
