//! What can go wrong in a store.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use worldd_voxel::ChunkPos;

/// A failure to open, read or write a store.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    /// Another process has the store open.
    #[error("{} is in use by another worldd process; stop that one, or pick another folder with --data", .0.display())]
    Locked(PathBuf),
    /// A later version wrote the store.
    #[error(
        "{} has store format {found}, and this worldd reads up to {}; upgrade worldd to open it",
        path.display(), crate::FORMAT_VERSION
    )]
    Newer {
        /// The store's folder.
        path: PathBuf,
        /// Its format version.
        found: u32,
    },
    /// The engine's own files are damaged, so opening them as they are could lose edits unnoticed.
    #[error(
        "the store in {} is damaged and was left untouched ({cause}). Bring back a backup with `worldd restore`, or run \
         `worldd repair`, which keeps what was written before the damage and sets the rest aside",
        path.display()
    )]
    Corrupt {
        /// The store's folder.
        path: PathBuf,
        /// What the engine said.
        cause: String,
    },
    /// The engine's list of its files, or what gives a world's chunks their meaning, is lost.
    #[error("the store in {} is damaged ({cause}), and only `worldd restore` can bring it back", path.display())]
    BeyondRepair {
        /// The store's folder.
        path: PathBuf,
        /// What is wrong.
        cause: String,
    },
    /// One record fails its checks. It stays as it is.
    #[error("{0}")]
    Damaged(Damage),
    /// The engine or the disk failed. A write that fails so may still have been stored.
    #[error("the store failed: {0}")]
    Engine(String),
    /// What the store holds does not allow it. Nothing was changed.
    #[error("{0}")]
    Refused(String),
    /// Another host has it, or none can be reached that does. Nothing was changed.
    #[error("{0}; try again")]
    Unavailable(String),
}

impl StoreError {
    pub(crate) fn fenced() -> Self {
        Self::Engine("it was closed and opened again after a failed write; try again".into())
    }
}

/// A stored record that can't be read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Damage {
    /// What the record holds, in words.
    pub place: String,
    /// The chunk, if the record is one.
    pub chunk: Option<ChunkPos>,
    /// What is wrong with it.
    pub cause: String,
}

impl Damage {
    /// Damage to something other than a chunk.
    #[doc(hidden)]
    pub fn new(place: impl ToString, cause: impl ToString) -> Self {
        Self { place: place.to_string(), chunk: None, cause: cause.to_string() }
    }

    /// A chunk that passed its checksum but makes no sense.
    #[doc(hidden)]
    pub fn in_chunk(pos: ChunkPos, cause: impl ToString) -> Self {
        crate::keys::Key::Chunk(pos).damage(cause)
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the stored record of {} is damaged: {}", self.place, self.cause)
    }
}

impl From<Damage> for StoreError {
    fn from(damage: Damage) -> Self {
        Self::Damaged(damage)
    }
}
