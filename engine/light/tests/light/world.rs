//! Blocks for the tests, and a store that holds them.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use worldd_light::Source;
use worldd_voxel::{BlockBox, BlockPos, Chunk, ChunkPos, ColumnPos, Optics, Snapshot, StateId};

pub const AIR: StateId = StateId(0);
pub const STONE: StateId = StateId(1);
pub const COBBLE: StateId = StateId(2);
pub const WATER: StateId = StateId(3);
pub const LAMP: StateId = StateId(4);
pub const RED_LAMP: StateId = StateId(5);
pub const BLUE_LAMP: StateId = StateId(6);

/// The named states, then enough odd ones to fill a wide palette.
pub fn optics() -> Vec<Optics> {
    let block = |emission, opacity| Optics { emission, opacity };
    let named = [Optics::CLEAR, Optics::OPAQUE, Optics::OPAQUE, block([0; 3], 2)];
    let lamps = [[15; 3], [15, 0, 0], [0, 0, 15]].map(|emission| block(emission, 15));
    let others =
        [block([14, 11, 6], 0), block([0; 3], 1), block([0; 3], 13), block([0; 3], 14), block([9; 3], 3)];
    let odd = (0..300u16).map(|n| block([n % 5, n % 13, n % 16].map(|level| level as u8), (n % 7 * 2) as u8));
    named.into_iter().chain(lamps).chain(others).chain(odd).collect()
}

pub fn cells(min: [i32; 3], max: [i32; 3]) -> BlockBox {
    BlockBox::new(min.into(), max.into())
}

/// Chunks that are not listed are air, and `None` is unreadable.
#[derive(Clone, Default)]
pub struct Store {
    pub chunks: BTreeMap<ChunkPos, Option<Arc<Snapshot>>>,
    pub calls: usize,
}

impl Store {
    pub fn get(&self, pos: ChunkPos) -> Option<Arc<Snapshot>> {
        self.chunks.get(&pos).cloned().unwrap_or_else(|| Some(Arc::new(Snapshot::new(Chunk::AIR))))
    }

    pub fn fill(&mut self, area: BlockBox, state: StateId) {
        for pos in area.chunks() {
            let mut chunk = self.get(pos).map_or(Chunk::AIR, |chunk| Chunk::clone(&chunk));
            let part = area.intersection(pos.bounds()).unwrap();
            part.cells().for_each(|at: BlockPos| _ = chunk.set(at.local(), state));
            self.chunks.insert(pos, Some(Arc::new(Snapshot::new(chunk))));
        }
    }

    pub fn with(mut self, area: BlockBox, state: StateId) -> Self {
        self.fill(area, state);
        self
    }
}

impl Source for Store {
    fn occupied(&mut self, column: ColumnPos) -> Vec<RangeInclusive<i32>> {
        let mut ranges: Vec<RangeInclusive<i32>> = Vec::new();
        for (pos, _) in self.chunks.range(column.chunk(i32::MIN)..=column.chunk(i32::MAX)).rev() {
            match ranges.last_mut() {
                Some(last) if *last.start() == pos.y + 1 => *last = pos.y..=*last.end(),
                _ => ranges.push(pos.y..=pos.y),
            }
        }
        ranges
    }

    fn chunks(&mut self, column: ColumnPos, heights: RangeInclusive<i32>) -> Vec<Option<Arc<Snapshot>>> {
        assert!(heights.clone().all(|y| column.chunk(y).in_world()), "{column:?} {heights:?}");
        self.calls += 1;
        heights.map(|y| self.get(column.chunk(y))).collect()
    }
}
