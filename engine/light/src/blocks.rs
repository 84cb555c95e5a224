//! Where light reads blocks from.

use std::ops::RangeInclusive;
use std::sync::Arc;

use foldhash::HashSet;
use worldd_voxel::{ChunkPos, ColumnPos, Grid, Optics, Snapshot};

/// A room's blocks, as its tick sees them.
#[derive(Clone, Copy, Debug)]
pub struct Blocks<'a> {
    /// The loaded chunks.
    pub grid: &'a Grid,
    /// Chunks that will never load. They count as opaque.
    pub unreadable: &'a HashSet<ChunkPos>,
    /// What each state does to light. It may grow between calls, but no entry may change.
    pub optics: &'a [Optics],
}

/// The store and the generator, as a worker sees them. It lacks the room's unsaved edits, but those chunks are
/// always loaded.
pub trait Source {
    /// The chunk heights that may hold more than air: disjoint ranges, highest first.
    fn occupied(&mut self, column: ColumnPos) -> Vec<RangeInclusive<i32>>;

    /// One chunk for each of `heights`, lowest first, or `None` for one that can't be read.
    fn chunks(&mut self, column: ColumnPos, heights: RangeInclusive<i32>) -> Vec<Option<Arc<Snapshot>>>;
}

/// A chunk's blocks, or `None` if they can't be read.
pub(crate) type Content = Option<Arc<Snapshot>>;

impl<'a> Blocks<'a> {
    /// A chunk's content, unless it has yet to load.
    #[inline]
    pub(crate) fn content(&self, pos: ChunkPos) -> Option<Option<&'a Arc<Snapshot>>> {
        match self.grid.snapshot(pos) {
            Some((snapshot, _)) => Some(Some(snapshot)),
            None => self.unreadable.contains(&pos).then_some(None),
        }
    }
}
