//! A level lawn at y = 0, on three layers of dirt, on stone.

use std::ops::RangeInclusive;

use worldd_voxel::{BlockPos, Chunk, ChunkPos, ColumnPos, LocalPos, StateId};

use crate::Generator;

const KEYS: [&str; 4] = ["air", "stone", "dirt", "grass"];
const STONE: StateId = StateId(1);
const DIRT: StateId = StateId(2);
const GRASS: StateId = StateId(3);

/// Holds the only two chunks that have more than one kind of block.
pub struct Flat {
    soil: Chunk,
    lawn: Chunk,
}

impl Flat {
    pub fn new() -> Self {
        Self { soil: layered(STONE, DIRT, 13..=15), lawn: layered(StateId::AIR, GRASS, 0..=0) }
    }
}

impl Generator for Flat {
    fn blocks(&self) -> Vec<String> {
        KEYS.map(String::from).into()
    }

    fn generate(&self, _: ColumnPos, heights: RangeInclusive<i32>) -> Vec<Chunk> {
        let chunk_at = |height| match height {
            ..-1 => Chunk::filled(STONE),
            -1 => self.soil.clone(),
            0 => self.lawn.clone(),
            1.. => Chunk::AIR,
        };
        heights.map(chunk_at).collect()
    }

    fn heights(&self) -> RangeInclusive<i32> {
        *ChunkPos::Y_RANGE.start()..=0
    }

    fn surface(&self, _: i32, _: i32) -> Option<(i32, StateId)> {
        Some((0, GRASS))
    }

    fn spawn(&self) -> BlockPos {
        BlockPos::new(0, 1, 0)
    }
}

fn layered(background: StateId, layer: StateId, levels: RangeInclusive<u32>) -> Chunk {
    let mut chunk = Chunk::filled(background);
    for at in LocalPos::all().filter(|at| levels.contains(&at.y())) {
        chunk.set(at, layer);
    }
    chunk
}
