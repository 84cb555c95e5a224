//! What one edit changed: the only input to deltas, light, history and the commit.

use std::fmt;
use std::sync::Arc;

use crate::{CellSet, ChunkPos, LocalPos, Snapshot};

/// The lasting name of a player, derived from their public key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PlayerId(pub [u8; 16]);

impl fmt::Display for PlayerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

/// Everything written to a grid between two flushes.
#[derive(Debug, Default)]
pub struct ChangeSet {
    /// The chunks that have a new version.
    pub chunks: Vec<ChunkChange>,
}

/// One chunk's step from one version to the next.
#[derive(Debug)]
pub struct ChunkChange {
    /// The chunk.
    pub pos: ChunkPos,
    /// Its version before.
    pub from_version: u64,
    /// Its version now.
    pub to_version: u64,
    /// Its cells before.
    pub before: Arc<Snapshot>,
    /// Its cells now.
    pub after: Arc<Snapshot>,
    /// The cells that single writes changed, or `None` if it was written whole. One that was changed and changed
    /// back is among them.
    pub touched: Option<CellSet>,
}

impl ChunkChange {
    /// The cells that differ now.
    pub fn cells(&self) -> CellSet {
        match &self.touched {
            Some(touched) if touched.len() <= 256 => {
                touched.iter().filter(|at: &LocalPos| self.before.get(*at) != self.after.get(*at)).collect()
            }
            _ => self.before.diff(&self.after),
        }
    }
}
