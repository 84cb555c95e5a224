//! Synthetic players that load a worldd server and check it, and the tools that benchmarks share with them.
//! This crate never knows the server's insides: it uses the `worldd` program, its wire protocol and its HTTP API.

mod api;
mod args;
mod check;
mod child;
mod command;
mod daemon;
mod floor;
mod gait;
mod ground;
mod html;
mod ledger;
mod metrics;
mod neighbours;
mod player;
mod plot;
mod process;
mod progress;
mod report;
mod run;
mod scenario;
mod sight;
mod swarm;
mod tally;
mod target;
mod visitor;
mod window;

pub use command::main;
pub use daemon::Daemon;
pub use metrics::Metrics;
