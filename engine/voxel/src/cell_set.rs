//! Sets of a chunk's cells, and the cells in which two chunks differ.

use crate::chunk::find;
use crate::{CHUNK_CELLS, Chunk, LocalPos, Slots};

/// Some of a chunk's cells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CellSet([u64; CHUNK_CELLS / 64]);

impl CellSet {
    /// No cells.
    pub const EMPTY: Self = Self([0; _]);

    /// Every cell.
    pub const FULL: Self = Self([u64::MAX; _]);

    /// Adds a cell.
    #[inline]
    pub fn insert(&mut self, at: LocalPos) {
        self.0[at.index() / 64] |= 1 << (at.index() % 64);
    }

    /// Takes a cell out.
    #[inline]
    pub fn remove(&mut self, at: LocalPos) {
        self.0[at.index() / 64] &= !(1 << (at.index() % 64));
    }

    /// Adds the cells of another set.
    pub fn add_all(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(ours, theirs)| *ours |= theirs);
    }

    /// Whether the set has a cell.
    #[inline]
    pub fn contains(&self, at: LocalPos) -> bool {
        self.0[at.index() / 64] >> (at.index() % 64) & 1 == 1
    }

    /// The number of cells.
    pub fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        *self == Self::EMPTY
    }

    /// The cells, in index order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = LocalPos> {
        self.0.iter().enumerate().flat_map(|(word, &bits)| {
            let rests = std::iter::successors((bits != 0).then_some(bits), |bits| {
                Some(bits & (bits - 1)).filter(|rest| *rest != 0)
            });
            rests.map(move |rest| LocalPos::from_index(word * 64 + rest.trailing_zeros() as usize))
        })
    }

    /// The cells of whose indices `test` holds. The tests compile to SIMD, and a product gathers eight at a time.
    #[inline]
    fn matching(test: impl Fn(usize) -> bool) -> Self {
        Self(std::array::from_fn(|word| {
            let flags: [u8; 64] = std::array::from_fn(|bit| u8::from(test((word * 64 + bit) % CHUNK_CELLS)));
            let gather =
                |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
            flags.as_chunks().0.iter().rev().fold(0, |bits, eight| bits << 8 | gather(eight))
        }))
    }
}

impl FromIterator<LocalPos> for CellSet {
    fn from_iter<I: IntoIterator<Item = LocalPos>>(cells: I) -> Self {
        let mut set = Self::EMPTY;
        cells.into_iter().for_each(|at| set.insert(at));
        set
    }
}

impl Chunk {
    /// The cells in which two chunks hold different states.
    #[doc(hidden)]
    pub fn diff(&self, other: &Self) -> CellSet {
        let (ours, theirs) = (self.palette(), other.palette());
        match (self.slots(), other.slots()) {
            (Slots::Uniform, Slots::Uniform) if ours == theirs => CellSet::EMPTY,
            (Slots::Uniform, Slots::Uniform) => CellSet::FULL,
            (Slots::Uniform, Slots::Narrow(_)) => other.diff(self),
            (Slots::Narrow(cells), Slots::Uniform) => find(ours, theirs[0])
                .map_or(CellSet::FULL, |slot| CellSet::matching(|cell| cells[cell] != slot as u8)),
            (Slots::Narrow(a), Slots::Narrow(b)) if ours.starts_with(theirs) || theirs.starts_with(ours) => {
                CellSet::matching(|cell| a[cell] != b[cell])
            }
            (Slots::Narrow(a), Slots::Narrow(b)) => {
                let mut moved_to = [u16::MAX; 256];
                for (to, state) in moved_to.iter_mut().zip(ours) {
                    *to = find(theirs, *state).map_or(u16::MAX, |slot| slot as u16);
                }
                CellSet::matching(|cell| moved_to[usize::from(a[cell])] != u16::from(b[cell]))
            }
            _ => LocalPos::all().filter(|at| self.get(*at) != other.get(*at)).collect(),
        }
    }
}
