//! What an operator can see of a running daemon. `docs/monitoring.md` describes it.

pub mod clock;
pub mod ledger;
pub mod log;
pub mod machine;
pub mod metrics;
pub mod profile;
pub mod status;
