//! Finding a place to stand on what is imported.

use worldd_voxel::{BlockPos, BlockTable, Chunk, ChunkPos, LocalPos, StateId, Volume};

use super::moved;

/// The spawn is chosen among this many columns at most.
const MAX_SPAWN_CANDIDATES: usize = 1 << 16;

/// Places to stand: above the highest block in the middle of each column, each with whether it is firm ground.
#[derive(Default)]
pub struct Spawns(Vec<(BlockPos, bool)>);

impl Spawns {
    /// Looks at a volume that is pasted `at` further on.
    pub fn look_at(&mut self, volume: &Volume, at: BlockPos) {
        let chunks: Vec<_> = volume.chunks.iter().map(|(pos, chunk)| (*pos, &***chunk)).collect();
        let columns = chunks.chunk_by(|a, b| a.0.column() == b.0.column());
        let tops = columns.filter_map(|column| top(column, &volume.table));
        let inside = tops
            .map(|(top, firm)| (moved(top.offset(0, 1, 0), at), firm))
            .filter(|(feet, _)| feet.in_world());
        self.0.extend(inside.take(MAX_SPAWN_CANDIDATES - self.0.len()));
    }

    /// The firm place nearest to the middle of them all, or failing that the nearest.
    pub fn best(&self) -> Option<BlockPos> {
        let mean = |axis: fn(&BlockPos) -> i32| {
            self.0.iter().map(|(feet, _)| i64::from(axis(feet))).sum::<i64>() / self.0.len().max(1) as i64
        };
        let (x, z) = (mean(|feet| feet.x), mean(|feet| feet.z));
        let rank = |(feet, firm): &&(BlockPos, bool)| {
            (!firm, (i64::from(feet.x) - x).pow(2) + (i64::from(feet.z) - z).pow(2))
        };
        self.0.iter().min_by_key(rank).map(|(feet, _)| *feet)
    }
}

/// The highest block in the middle of a column, or anywhere in it if the middle is empty.
fn top(column: &[(ChunkPos, &Chunk)], table: &BlockTable) -> Option<(BlockPos, bool)> {
    let highest = |cells: &[LocalPos]| {
        let in_chunk = |(pos, chunk): &(ChunkPos, &Chunk)| {
            cells
                .iter()
                .rev()
                .map(|at| (pos.block(*at), chunk.get(*at)))
                .find(|(_, state)| *state != StateId::AIR)
        };
        column.iter().filter_map(in_chunk).max_by_key(|(at, _)| at.y)
    };
    let middle: Vec<_> = (0..16).map(|y| LocalPos::new(8, y, 8)).collect();
    let (at, state) = highest(&middle).or_else(|| highest(&LocalPos::all().collect::<Vec<_>>()))?;
    let unsafe_parts =
        ["water", "lava", "leaves", "kelp", "seagrass", "cactus", "fire", "magma", "lily_pad", "powder_snow"];
    let name = table.key(state)?.name();
    Some((at, !unsafe_parts.iter().any(|part| name.contains(part))))
}
