//! A world's history: who changed a cell, what to take back and how, and forgetting what has expired.

mod cell;
mod revert;
mod rollback;
mod sweep;
mod undo;

pub use cell::{CellHistory, of_cell};
pub use revert::{Revert, Reverting};
pub use rollback::Rollback;
pub use sweep::{SweepTask, Sweeper, Swept};
pub use undo::{redo, undo};

const MILLIS_PER_DAY: u64 = 86_400_000;

/// What the operator's edits are listed under.
const OPERATOR: &str = "operator";
