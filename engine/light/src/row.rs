//! Sixteen cells along x, worked on as one vector.
//!
//! A row of a chunk fills a 128-bit register, which every x86-64 CPU has. Other CPUs get the same operations as
//! loops for the compiler to vectorise.

#[cfg(any(test, not(target_arch = "x86_64")))]
mod portable;
#[cfg(target_arch = "x86_64")]
mod sse;

#[cfg(not(target_arch = "x86_64"))]
pub(crate) use portable::Row;
#[cfg(target_arch = "x86_64")]
pub(crate) use sse::Row;

impl Row {
    /// Each cell's x.
    #[inline(always)]
    pub fn counting() -> Self {
        Self::load(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])
    }

    /// The mask of one cell.
    #[inline(always)]
    pub fn only(x: u32) -> Self {
        Self::counting().equal(Self::splat(x as u8))
    }

    /// Whether any cell is above its like in `other`.
    #[inline(always)]
    pub fn exceeds(self, other: Self) -> bool {
        self.above(other).bits() != 0
    }

    /// The higher of each cell's two neighbours in the row.
    #[inline(always)]
    pub fn beside(self) -> Self {
        self.east::<1>().max(self.west::<1>())
    }

    /// These levels where `now` is dark, and 0 elsewhere.
    #[inline(always)]
    pub fn lost_in(self, now: Self) -> Self {
        self.and(now.equal(Self::splat(0)))
    }

    /// The mask of the lit cells that hold just what they were offered.
    #[inline(always)]
    pub fn fed_by(self, offered: Self) -> Self {
        self.equal(offered).and(self.above(Self::splat(0)))
    }

    /// The levels once light has run along the row, where entering a cell takes its `cost`.
    #[inline(always)]
    pub fn spread(self, cost: Self) -> Self {
        if !self.beside().less(cost).exceeds(self) {
            return self;
        }
        // Strides of 1, 2, 4 and 8 add up to any distance, and the cost of a stride is the sum of two halves.
        let (mut east, mut west, mut east_cost, mut west_cost) = (self, self, cost, cost);
        macro_rules! stride {
            ($($cells:literal),*) => {$(
                east = east.max(east.east::<$cells>().less(east_cost));
                west = west.max(west.west::<$cells>().less(west_cost));
                east_cost = east_cost.plus(east_cost.east::<$cells>());
                west_cost = west_cost.plus(west_cost.west::<$cells>());
            )*};
        }
        stride!(1, 2, 4);
        east.max(east.east::<8>().less(east_cost)).max(west.max(west.west::<8>().less(west_cost)))
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn the_portable_twin_agrees() {
        macro_rules! results {
            ($row:ty, $a:expr, $b:expr) => {{
                let (a, b) = (<$row>::load(&$a), <$row>::load(&$b));
                let rows = [a.less(b), a.plus(b), a.max(b), a.equal(b), a.above(b), a.and(b), a.without(b)];
                let moved =
                    [a.east::<1>(), a.east::<15>(), a.west::<4>(), a.look_up(b), <$row>::splat($a[0])];
                (rows.map(<$row>::bytes), moved.map(<$row>::bytes), a.above(b).bits())
            }};
        }
        let mut random = rand_pcg::Pcg64::seed_from_u64(1);
        for _ in 0..1000 {
            let [a, b]: [[u8; 16]; 2] =
                [16, 17].map(|end| std::array::from_fn(|_| random.random_range(0..end)));
            assert_eq!(results!(Row, a, b), results!(portable::Row, a, b));
        }
    }
}
