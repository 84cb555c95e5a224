//! The operator's HTTP API. `docs/http.md` describes it.

pub mod access;
pub mod auth;
mod backups;
pub mod bodies;
mod cluster;
mod games;
mod insight;
pub mod parts;
pub mod remote;
mod rooms;
mod routes;
mod storage;

pub use routes::{HISTORY_ENTRIES, guarded, routes};
