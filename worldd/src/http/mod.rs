//! The operator's HTTP API. `docs/http.md` describes it.

pub mod bodies;
pub mod parts;
pub mod remote;
mod routes;

pub use routes::{HISTORY_ENTRIES, router};
