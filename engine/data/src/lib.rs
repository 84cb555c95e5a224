//! The rules of a game's stored values and of its analytics.
//! This crate never knows where they are kept, or who asks.

mod analytics;
mod export;
mod player;
mod report;
mod values;

pub use analytics::{Event, EventKind};
pub use export::{ExportFormat, Exporter};
pub use player::{PlayerChanges, PlayerValues};
pub use report::Report;
pub use values::{Bounds, Entry, Shelf, StorageCode, StorageError, StorageLimits, StorageOp};
