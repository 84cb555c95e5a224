//! Sets of a chunk's cells, as rows of bits.

use std::ops::RangeInclusive;

use worldd_voxel::{BlockBox, CHUNK_CELLS, Chunk, ChunkPos, LocalPos, Slots, StateId};

/// Some of a chunk's cells: row `y * 16 + z` has bit `x`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Selection(pub [u16; 256]);

impl Selection {
    pub const NONE: Self = Self([0; _]);
    pub const ALL: Self = Self([u16::MAX; _]);

    /// The cells of a chunk that lie in a box.
    pub fn of_box(area: BlockBox, pos: ChunkPos) -> Self {
        let Some(part) = area.intersection(pos.bounds()) else { return Self::NONE };
        if part == pos.bounds() {
            return Self::ALL;
        }
        let (min, max) = (part.min().local(), part.max().local());
        let (row, mut selection) = (span(min.x() as i32..=max.x() as i32), Self::NONE);
        for y in min.y() as usize..=max.y() as usize {
            selection.0[y * 16..][min.z() as usize..=max.z() as usize].fill(row);
        }
        selection
    }

    /// The cells whose state passes a test, which is made once for each entry of the palette.
    pub fn of_states(chunk: &Chunk, test: impl FnMut(StateId) -> bool) -> Self {
        let passed: Vec<bool> = chunk.palette().iter().copied().map(test).collect();
        match chunk.slots() {
            _ if !passed.contains(&true) => Self::NONE,
            _ if !passed.contains(&false) => Self::ALL,
            Slots::Narrow(slots) => {
                let mut table = [false; 256];
                table.iter_mut().zip(&passed).for_each(|(entry, passed)| *entry = *passed);
                Self::matching(|cell| table[usize::from(slots[cell])])
            }
            Slots::Wide(slots) => Self::matching(|cell| passed[usize::from(slots[cell])]),
            Slots::Uniform => unreachable!("one state passes or fails"),
        }
    }

    /// The cells of whose indices `test` holds. A product gathers eight results at a time.
    #[inline]
    pub fn matching(test: impl Fn(usize) -> bool) -> Self {
        let mut flags = [0u8; CHUNK_CELLS];
        flags.iter_mut().enumerate().for_each(|(cell, flag)| *flag = test(cell).into());
        let eights = flags.as_chunks().0;
        let gather = |eight| (u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u16;
        Self(std::array::from_fn(|row| gather(eights[2 * row]) | gather(eights[2 * row + 1]) << 8))
    }

    pub fn insert(&mut self, at: LocalPos) {
        self.0[at.index() / 16] |= 1 << at.x();
    }

    pub fn contains(&self, at: LocalPos) -> bool {
        self.0[at.index() / 16] >> at.x() & 1 == 1
    }

    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(row, other)| *row |= other);
    }

    pub fn intersect(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(row, other)| *row &= other);
    }

    pub fn subtract(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(row, other)| *row &= !other);
    }

    /// Whether writing the cells one by one costs less than a pass over the chunk.
    pub fn is_sparse(&self) -> bool {
        self.0.iter().map(|row| row.count_ones() as u16).sum::<u16>() <= 256
    }

    /// Visits the cells in index order.
    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(LocalPos)) {
        for (row, mut bits) in self.0.iter().copied().enumerate() {
            while bits != 0 {
                visit(LocalPos::from_index(row * 16 + bits.trailing_zeros() as usize));
                bits &= bits - 1;
            }
        }
    }
}

/// A row with these cells, as far as they lie within 0 to 15.
pub(crate) fn span(cells: RangeInclusive<i32>) -> u16 {
    let below = |end: i32| (1u32 << end.clamp(0, 16)) - 1;
    (below(cells.end() + 1) & !below(*cells.start())) as u16
}
