//! Which steps write to a chunk, found without trying them all.

use worldd_voxel::{BlockBox, ChunkPos};

use crate::step::Step;

/// A box of up to this many chunks may be listed under each of them. The limit on chunks leaves room for no more
/// than 256 larger ones, which are tried in turn.
const LISTED_CHUNKS: u64 = 4096;

/// So few boxes are always tried in turn, since listing them costs more.
const TRIED_BOXES: usize = 8;

#[derive(Debug, Default)]
pub(crate) struct Index {
    /// Sorted.
    listed: Vec<(ChunkPos, u32)>,
    tried: Vec<(BlockBox, u32)>,
}

impl Index {
    pub fn new(steps: &[Step]) -> Self {
        let mut index = Self::default();
        for (step, number) in steps.iter().zip(0..) {
            for area in step.writes() {
                if index.tried.len() < TRIED_BOXES || area.chunk_count() > LISTED_CHUNKS {
                    index.tried.push((area, number));
                } else {
                    index.listed.extend(area.chunks().map(|pos| (pos, number)));
                }
            }
        }
        index.listed.sort_unstable();
        index
    }

    /// Those of the first `steps` steps that write to a chunk, in order.
    pub fn steps_at(&self, pos: ChunkPos, steps: usize) -> Vec<usize> {
        let listed = &self.listed[self.listed.partition_point(|(listed, _)| *listed < pos)..];
        let listed = listed.iter().take_while(|(listed, _)| *listed == pos).map(|(_, step)| *step as usize);
        let tried = self.tried.iter().filter(|(area, _)| area.intersection(pos.bounds()).is_some());
        let mut found: Vec<_> =
            tried.map(|(_, step)| *step as usize).chain(listed).filter(|step| *step < steps).collect();
        found.sort();
        found.dedup();
        found
    }
}
