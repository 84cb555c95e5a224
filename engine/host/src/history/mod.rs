//! A world's history: who changed a cell, what to take back and how, and forgetting what has expired.

mod cell;
mod revert;
mod rollback;
mod sweep;
mod undo;

pub use cell::{CellHistory, of_cell};
pub use revert::{Revert, Reverting};
pub use rollback::{Rollback, moment};
pub use sweep::{SweepTask, Sweeper, Swept};
pub use undo::{redo, undo};

/// What the operator's edits are listed under.
pub const OPERATOR: &str = "operator";

pub fn time_text(millis: u64) -> String {
    humantime::format_rfc3339_millis(std::time::UNIX_EPOCH + std::time::Duration::from_millis(millis))
        .to_string()
}
