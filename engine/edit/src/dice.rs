//! Random numbers that are a function of a seed and a position.

use worldd_voxel::{CHUNK_CELLS, ChunkPos};

/// A number for each cell of one chunk. Only 32-bit integer arithmetic depends on the cell, so that a loop over
/// the cells compiles to SIMD and gives the same on every CPU.
#[derive(Clone, Copy)]
pub(crate) struct Dice(u32, u32);

impl Dice {
    /// Dice of different `stream`s are independent.
    pub fn new(seed: u64, stream: usize, pos: ChunkPos) -> Self {
        let parts = [stream as u64, pos.x as u64, pos.y as u64, pos.z as u64];
        let key = parts.into_iter().fold(scramble(seed), |key, part| scramble(key ^ part));
        Self(key as u32, (key >> 32) as u32)
    }

    /// The number of the cell with this index, spread evenly over all of `u32`.
    #[inline]
    pub fn roll(self, cell: usize) -> u32 {
        let mut bits = (cell as u32).wrapping_mul(0x9e37_79b9).wrapping_add(self.0);
        bits = (bits ^ bits >> 16).wrapping_mul(0x85eb_ca6b) ^ self.1;
        (bits ^ bits >> 13).wrapping_mul(0xc2b2_ae35)
    }

    pub fn roll_all(self) -> [u32; CHUNK_CELLS] {
        let mut rolls = [0; CHUNK_CELLS];
        rolls.iter_mut().enumerate().for_each(|(cell, roll)| *roll = self.roll(cell));
        rolls
    }
}

/// The number below which this share of all rolls lies. It is 2³² for a share of 1.
pub(crate) fn threshold(share: f64) -> u64 {
    (share * (1u64 << 32) as f64) as u64
}

/// One step of the SplitMix64 generator.
pub(crate) fn scramble(bits: u64) -> u64 {
    let mut bits = bits.wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}
