//! The scene, through its interface.

mod allocation;
mod bytes;
mod changes;
mod common;
mod mirror;
mod model;
mod queries;
mod random;
mod saving;
mod seeded;
mod structures;
mod timers;
mod traits;
mod tree;
