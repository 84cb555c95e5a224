//! Backups of a store, in a folder or a bucket. `docs/backups.md` gives the format.
//! This crate never knows the tick, a storage engine, or what a record means.

mod error;
mod lease;
mod manifest;
mod medium;
mod prune;
mod reading;
mod segment;
mod vault;
mod writing;

pub use error::BackupError;
pub use manifest::{Backup, Part};
pub use medium::{Location, S3Access};
pub use prune::{Pruned, Retention};
pub use vault::{Listing, Vault};
pub use writing::{Contents, Written};

/// The version of the files that this build writes.
pub const FORMAT_VERSION: u32 = 1;

/// Fails once long work is no longer wanted.
pub type Proceed<'a> = &'a (dyn Fn() -> Result<(), BackupError> + Sync);
