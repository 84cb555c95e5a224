//! One chunk while light spreads in it, a channel at a time.

use worldd_voxel::ChunkPos;

use crate::chunk_light::{FULL, Plane, Rows, boxed, uniform_rows};
use crate::medium::{Medium, Values};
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

    #[inline(always)]
    fn add(&mut self, y: usize, rows: u16) {
        self.rows[y] |= rows;
        self.layers |= u16::from(rows != 0) << y;
    }
}

/// A channel's levels, copied on the first write.
pub(crate) struct Levels<'a> {
    pub before: &'a Rows,
    pub written: Option<Box<Rows>>,
}

impl<'a> Levels<'a> {
    pub fn new(before: &'a Rows) -> Self {
        Self { before, written: None }
    }

    #[inline(always)]
    pub fn rows(&self) -> &Rows {
        self.written.as_deref().unwrap_or(self.before)
    }

    #[inline(always)]
    pub fn get(&self, row: u8) -> Row {
        Row::load(&self.rows()[usize::from(row)])
    }

    #[inline(always)]
    pub fn set(&mut self, row: u8, levels: Row) {
        self.written.get_or_insert_with(|| boxed(self.before))[usize::from(row)] = levels.bytes();
    }

    /// Whether they are known to be one level throughout.
    pub fn is(&self, level: u8) -> bool {
        std::ptr::eq(self.rows(), uniform_rows(level))
    }
}

pub(crate) struct Node<'a> {
    pub pos: ChunkPos,
    pub medium: Medium<'a>,
    pub costs: Values<'a>,
    /// The light that it starts from.
    pub planes: &'a [Plane; 4],
    /// The channels that have changed, once they are done.
    pub results: [Option<Plane>; 4],
    /// The nodes on each side, where they have been looked for.
    pub links: [Option<u32>; 6],
    /// The channel being worked on.
    pub levels: Levels<'a>,
    /// Rows that have grown brighter, and have yet to pass it on.
    pub raised: RowSet,
    /// Rows that have yet to take light from their neighbours and their own blocks.
    pub hungry: RowSet,
    pub is_queued: bool,
}

impl<'a> Node<'a> {
    #[inline]
    pub fn new(pos: ChunkPos, medium: Medium<'a>, planes: &'a [Plane; 4], channel: usize) -> Self {
        Self {
            pos,
            medium,
            costs: medium.costs(),
            planes,
            results: [None, None, None, None],
            links: [None; 6],
            levels: Levels::new(planes[channel].rows()),
            raised: RowSet::default(),
            hungry: RowSet::default(),
            is_queued: false,
        }
    }

    /// Whether no neighbour can make it brighter.
    pub fn is_closed(&self) -> bool {
        self.medium.is_solid || self.levels.is(FULL)
    }

    /// Its light once all channels are done.
    pub fn take_planes(&mut self) -> [Plane; 4] {
        std::array::from_fn(|channel| {
            self.results[channel].take().unwrap_or_else(|| self.planes[channel].clone())
        })
    }

    /// Gives each hungry row what its neighbours offer and its blocks emit. Returns the number of rows.
    pub fn feed(&mut self, channel: usize, sides: [&Rows; 6]) -> usize {
        let emission = self.medium.emission(channel);
        let (cost, emission) = (self.costs.rows(), emission.as_ref().map(Values::rows));
        let mut count = 0;
        std::mem::take(&mut self.hungry).each(
            None,
            #[inline(always)]
            |row| {
                let own = self.levels.rows();
                let level = Row::load(&own[usize::from(row)]);
                let from = |side: Side| {
                    let (next, crosses) = side.next_row(row);
                    let rows = if crosses { sides[side as usize] } else { own };
                    side.opposite().carry(Row::load(&rows[usize::from(next)]))
                };
                let along = level.beside().max(from(Side::West)).max(from(Side::East));
                let across =
                    from(Side::North).max(from(Side::South)).max(from(Side::Down).max(from(Side::Up)));
                let mut offered = along.max(across).less(cost(row));
                if let Some(emission) = emission {
                    offered = offered.max(emission(row));
                }
                if offered.exceeds(level) {
                    self.levels.set(row, level.max(offered));
                    self.raised.insert(row);
                }
                count += 1;
            },
        );
        count
    }

    /// Spreads light from the raised rows until nothing in the chunk changes. Returns all the rows that were raised,
    /// and the steps taken.
    pub fn spread(&mut self) -> (RowSet, usize) {
        let (mut todo, mut done, mut steps) = (std::mem::take(&mut self.raised), RowSet::default(), 0);
        let Some(levels) = self.levels.written.as_deref_mut() else { return (done, 0) };
        let cost = self.costs.rows();
        while let Some(y) = todo.layers.checked_ilog2() {
            let y = y as u8;
            todo.layers ^= 1 << y;
            let mut layer = std::mem::take(&mut todo.rows[usize::from(y)]);
            let (mut visited, mut below, mut above) = (0, 0, 0);
            // At a face, a row offers light to itself, which changes nothing and saves a branch.
            let (y_below, y_above) = (y.saturating_sub(1), (y + 1).min(15));
            while layer != 0 {
                let z = layer.trailing_zeros() as u8;
                layer &= layer - 1;
                let row = y << 4 | z;
                let level = Row::load(&levels[usize::from(row)]).spread(cost(row));
                levels[usize::from(row)] = level.bytes();
                let mut offer = |y: u8, z: u8| {
                    let row = y << 4 | z;
                    let (held, offered) = (Row::load(&levels[usize::from(row)]), level.less(cost(row)));
                    levels[usize::from(row)] = held.max(offered).bytes();
                    u16::from(offered.exceeds(held)) << z
                };
                layer |= offer(y, z.saturating_sub(1)) | offer(y, (z + 1).min(15));
                below |= offer(y_below, z);
                above |= offer(y_above, z);
                visited |= 1 << z;
                steps += 1;
            }
            done.add(y.into(), visited);
            todo.add(y_below.into(), below);
            todo.add(y_above.into(), above);
        }
        (done, steps)
    }
}
