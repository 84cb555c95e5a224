//! A room and its clients, joined in memory.

mod blocks;
mod harness;
mod intake;
mod light;
