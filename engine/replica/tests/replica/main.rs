//! A scene, its replica and plain clients, with no sockets.

mod blocks;
mod budgets;
mod chaos;
mod client;
mod fields;
mod harness;
mod interest;
mod movement;
mod writes;
