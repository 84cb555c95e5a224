//! Synthetic players that load a worldd server and check it, and the tools that benchmarks share with them.
//! This crate never knows the server's insides: it uses the `worldd` program, its wire protocol and its HTTP API.

mod api;
mod args;
mod beat;
mod cast;
mod check;
mod child;
mod command;
mod compare;
mod daemon;
mod entrance;
mod floor;
mod gait;
mod ground;
mod ledger;
mod metrics;
mod neighbours;
mod net;
mod part;
mod plan;
mod play;
mod player;
mod process;
mod progress;
mod ramp;
pub mod relay;
mod rendezvous;
mod report;
mod requirement;
mod route;
mod run;
mod scenario;
pub mod services;
mod shard;
mod sight;
mod swarm;
mod tally;
mod target;
mod visitor;
mod window;
mod workers;
pub mod worlds;

pub use api::Api;
pub use command::main;
pub use daemon::Daemon;
pub use metrics::Metrics;
