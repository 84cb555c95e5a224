//! Generators, which turn a seed and a column into chunks.
//! This crate never knows what is loaded, or in what order.
//!
//! ```
//! use worldd_voxel::ColumnPos;
//!
//! let terrain = worldd_worldgen::builtin("terrain", 1, 42).unwrap();
//! let chunks = terrain.generate(ColumnPos::new(0, 0), 0..=3);
//! assert_eq!(chunks.len(), 4);
//! ```

#[cfg(doctest)]
#[doc = include_str!("../../docs/terrain.md")]
mod manual {}

mod flat;
mod terrain;
mod void;

use std::ops::RangeInclusive;
use std::sync::Arc;

use worldd_voxel::{BlockPos, Chunk, ChunkPos, ColumnPos, StateId};

/// Makes the chunks of a world that nobody has built in yet.
pub trait Generator: Send + Sync + 'static {
    /// The keys of the blocks that this generator places, of which the first must be `"air"`.
    ///
    /// `StateId(i)` in a generated chunk means entry `i`. The server translates them to the world's own ids.
    fn blocks(&self) -> Vec<String>;

    /// One chunk for each of `heights`, which count chunks, lowest first.
    ///
    /// `column` may be any column of the world and `heights` any part of [`ChunkPos::Y_RANGE`]. A chunk must
    /// be the same whatever the thread, the order of calls and the range that it is part of.
    fn generate(&self, column: ColumnPos, heights: RangeInclusive<i32>) -> Vec<Chunk>;

    /// The heights, in chunks, outside which every column is air. The range may be empty.
    fn heights(&self) -> RangeInclusive<i32> {
        ChunkPos::Y_RANGE
    }

    /// The height and the block that show from afar at a place, without making its chunks. It may be a guess.
    ///
    /// With `None`, as by default, the horizon has only what is stored there.
    fn surface(&self, x: i32, z: i32) -> Option<(i32, StateId)> {
        _ = (x, z);
        None
    }

    /// The cell for a new player's feet.
    fn spawn(&self) -> BlockPos {
        BlockPos::new(0, 64, 0)
    }
}

/// The names of the built-in generators.
pub const BUILTIN: [&str; 3] = ["terrain", "flat", "void"];

/// The version of a built-in generator that new worlds get, or `None` for an unknown name.
pub fn latest_version(name: &str) -> Option<u32> {
    BUILTIN.contains(&name).then_some(1)
}

/// A built-in generator, or `None` for an unknown name or version.
pub fn builtin(name: &str, version: u32, seed: u64) -> Option<Arc<dyn Generator>> {
    match (name, version) {
        ("terrain", 1) => Some(Arc::new(terrain::Terrain::new(seed))),
        ("flat", 1) => Some(Arc::new(flat::Flat::new())),
        ("void", 1) => Some(Arc::new(void::Void)),
        _ => None,
    }
}
