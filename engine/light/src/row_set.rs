//! How the rows of a chunk meet, and the order in which they are worked on.

use worldd_voxel::ChunkPos;

use crate::chunk_light::Rows;
use crate::row::Row;

/// A face of a chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    West,
    East,
    North,
    South,
    Down,
    Up,
}

impl Side {
    pub const ALL: [Self; 6] = [Self::West, Self::East, Self::North, Self::South, Self::Down, Self::Up];

    pub fn of(self, pos: ChunkPos) -> ChunkPos {
        let [x, y, z] = [[-1, 0, 0], [1, 0, 0], [0, 0, -1], [0, 0, 1], [0, -1, 0], [0, 1, 0]][self as usize];
        ChunkPos::new(pos.x + x, pos.y + y, pos.z + z)
    }

    pub fn opposite(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }

    /// The row that a row meets on this side, and whether that lies in the next chunk.
    #[inline(always)]
    pub fn next_row(self, row: u8) -> (u8, bool) {
        match self {
            Self::West | Self::East => (row, true),
            Self::North => (row & 0xf0 | row.wrapping_sub(1) & 15, row & 15 == 0),
            Self::South => (row & 0xf0 | row.wrapping_add(1) & 15, row & 15 == 15),
            Self::Down => row.overflowing_sub(16),
            Self::Up => row.overflowing_add(16),
        }
    }

    /// A row's cells, each moved to where it meets the next row.
    #[inline(always)]
    pub fn carry(self, cells: Row) -> Row {
        match self {
            Self::West => cells.east::<15>(),
            Self::East => cells.west::<15>(),
            _ => cells,
        }
    }
}

/// Some of a chunk's rows.
#[derive(Clone, Copy, Default)]
pub(crate) struct RowSet {
    /// A bit for each y at which there may be a row.
    layers: u16,
    /// For each y, a bit for each z.
    rows: [u16; 16],
}

impl RowSet {
    pub const ALL: Self = Self { layers: u16::MAX, rows: [u16::MAX; 16] };

    pub fn is_empty(&self) -> bool {
        self.layers == 0
    }

    #[inline(always)]
    pub fn insert(&mut self, row: u8) {
        self.add(usize::from(row >> 4), 1 << (row & 15));
    }

    /// Calls `visit` with each row that touches a side, or with all, from the top down as skylight goes.
    #[inline(always)]
    pub fn each(&self, side: Option<Side>, mut visit: impl FnMut(u8)) {
        let (mut layers, wanted) = match side {
            Some(Side::North) => (self.layers, 1),
            Some(Side::South) => (self.layers, 1 << 15),
            Some(Side::Down) => (self.layers & 1, u16::MAX),
            Some(Side::Up) => (self.layers & 1 << 15, u16::MAX),
            _ => (self.layers, u16::MAX),
        };
        while let Some(y) = layers.checked_ilog2() {
            layers ^= 1 << y;
            let mut rows = self.rows[y as usize] & wanted;
            while rows != 0 {
                visit((16 * y + rows.trailing_zeros()) as u8);
                rows &= rows - 1;
            }
        }
    }

    pub fn extend(&mut self, other: &Self) {
        self.layers |= other.layers;
        self.rows.iter_mut().zip(other.rows).for_each(|(rows, other)| *rows |= other);
    }

    /// Works on rows until none is left. `visit` gives what a row has for its four neighbours in the chunk, and
    /// `offer` hands that to one of them and says whether it changed, and so must be visited in turn.
    /// Returns the rows that were visited, and the number of visits.
    #[inline(always)]
    pub fn sweep(
        mut self,
        levels: &mut Rows,
        visit: impl Fn(&mut Rows, u8) -> Row,
        offer: impl Fn(&mut Rows, u8, Row) -> bool,
    ) -> (Self, usize) {
        let (mut done, mut visits) = (Self::default(), 0);
        while let Some(y) = self.layers.checked_ilog2() {
            let y = y as u8;
            self.layers ^= 1 << y;
            let mut layer = std::mem::take(&mut self.rows[usize::from(y)]);
            let (mut visited, mut below, mut above) = (0, 0, 0);
            // At a face, a row makes its offer to itself, which changes nothing and saves a branch.
            let (y_below, y_above) = (y.saturating_sub(1), (y + 1).min(15));
            while layer != 0 {
                let z = layer.trailing_zeros() as u8;
                layer &= layer - 1;
                let cells = visit(levels, y << 4 | z);
                for z in [z.saturating_sub(1), (z + 1).min(15)] {
                    layer |= u16::from(offer(levels, y << 4 | z, cells)) << z;
                }
                below |= u16::from(offer(levels, y_below << 4 | z, cells)) << z;
                above |= u16::from(offer(levels, y_above << 4 | z, cells)) << z;
                visited |= 1 << z;
                visits += 1;
            }
            done.add(y.into(), visited);
            self.add(y_below.into(), below);
            self.add(y_above.into(), above);
        }
        (done, visits)
    }

    #[inline(always)]
    fn add(&mut self, y: usize, rows: u16) {
        self.rows[y] |= rows;
        self.layers |= u16::from(rows != 0) << y;
    }
}
