//! A game's scripts in a room, with no host around it.

mod budget;
mod documents;
mod failures;
mod harness;
mod kit;
mod reach;
mod reloading;
