//! Rows for any CPU.

use std::array::from_fn;

/// A byte for each of 16 cells. In a mask, each is 0 or 255.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row([u8; 16]);

impl Row {
    #[inline(always)]
    pub fn load(bytes: &[u8; 16]) -> Self {
        Self(*bytes)
    }

    #[inline(always)]
    pub fn bytes(self) -> [u8; 16] {
        self.0
    }

    #[inline(always)]
    pub fn splat(byte: u8) -> Self {
        Self([byte; 16])
    }

    /// The difference, or 0.
    #[inline(always)]
    pub fn less(self, other: Self) -> Self {
        self.zip(other, u8::saturating_sub)
    }

    /// The sum, or 255.
    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        self.zip(other, u8::saturating_add)
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.zip(other, u8::max)
    }

    /// The mask of the cells that are equal.
    #[inline(always)]
    pub fn equal(self, other: Self) -> Self {
        self.zip(other, |a, b| u8::from(a == b).wrapping_neg())
    }

    /// The mask of the cells that are higher. Both must be under 128.
    #[inline(always)]
    pub fn above(self, other: Self) -> Self {
        self.zip(other, |a, b| u8::from(a > b).wrapping_neg())
    }

    /// The cells in a mask, and 0 elsewhere.
    #[inline(always)]
    pub fn and(self, mask: Self) -> Self {
        self.zip(mask, |a, b| a & b)
    }

    /// The cells outside a mask, and 0 elsewhere.
    #[inline(always)]
    pub fn without(self, mask: Self) -> Self {
        self.zip(mask, |a, b| a & !b)
    }

    /// The cells moved towards higher x, with 0 coming in.
    #[inline(always)]
    pub fn east<const CELLS: i32>(self) -> Self {
        Self(from_fn(|x| x.checked_sub(CELLS as usize).map_or(0, |from| self.0[from])))
    }

    /// The cells moved towards lower x, with 0 coming in.
    #[inline(always)]
    pub fn west<const CELLS: i32>(self) -> Self {
        Self(from_fn(|x| self.0.get(x + CELLS as usize).copied().unwrap_or(0)))
    }

    /// A mask as bits, with x = 0 lowest.
    #[inline(always)]
    pub fn bits(self) -> u16 {
        let gather = |eight: &[u8; 8]| {
            ((u64::from_le_bytes(*eight) & 0x0101_0101_0101_0101).wrapping_mul(0x0102_0408_1020_4080) >> 56)
                as u16
        };
        let halves = self.0.as_chunks().0;
        gather(&halves[0]) | gather(&halves[1]) << 8
    }

    /// Each cell's entry in a table. The cells must be under 16.
    #[inline(always)]
    pub fn look_up(self, table: Self) -> Self {
        Self(self.0.map(|index| table.0[usize::from(index & 15)]))
    }

    #[inline(always)]
    fn zip(self, other: Self, combine: impl Fn(u8, u8) -> u8) -> Self {
        Self(from_fn(|x| combine(self.0[x], other.0[x])))
    }
}
