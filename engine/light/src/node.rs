//! One chunk while light spreads in it, a channel at a time.

use worldd_voxel::ChunkPos;

use crate::chunk_light::{FULL, Plane, Rows, boxed, uniform_rows};
use crate::medium::{Medium, Values};
use crate::row::Row;
use crate::row_set::{RowSet, Side};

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
    /// Rows in which cells were put out, and whose neighbours have yet to follow.
    pub darkened: RowSet,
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
            darkened: RowSet::default(),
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
        let emission = self.medium.emits(channel).then(|| self.medium.emission(channel));
        let (cost, emission) = (self.costs.rows(), emission.as_ref().map(Values::rows));
        let mut count = 0;
        std::mem::take(&mut self.hungry).each(
            None,
            #[inline(always)]
            |row| {
                let own = self.levels.rows();
                let level = Row::load(&own[usize::from(row)]);
                let cost = cost(row);
                // Near the ground, most rows are all sky or all stone.
                if emission.is_none() && !Row::splat(FULL).less(cost).exceeds(level) {
                    return;
                }
                let from = |side: Side| {
                    let (next, crosses) = side.next_row(row);
                    let rows = if crosses { sides[side as usize] } else { own };
                    side.opposite().carry(Row::load(&rows[usize::from(next)]))
                };
                let along = level.beside().max(from(Side::West)).max(from(Side::East));
                let across =
                    from(Side::North).max(from(Side::South)).max(from(Side::Down).max(from(Side::Up)));
                let mut offered = along.max(across).less(cost);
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
    /// and the work.
    pub fn spread(&mut self) -> (RowSet, usize) {
        let Some(levels) = self.levels.written.as_deref_mut() else { return Default::default() };
        let cost = self.costs.rows();
        let visit = |levels: &mut Rows, row: u8| {
            let level = Row::load(&levels[usize::from(row)]).spread(cost(row));
            levels[usize::from(row)] = level.bytes();
            level
        };
        std::mem::take(&mut self.raised).sweep(levels, visit, |levels, row, level| {
            let (held, offered) = (Row::load(&levels[usize::from(row)]), level.less(cost(row)));
            levels[usize::from(row)] = held.max(offered).bytes();
            offered.exceeds(held)
        })
    }

    /// Puts out every cell of the chunk that may have had its light from one that was put out. Returns all the rows
    /// with such cells, which are now hungry, and the work.
    pub fn darken(&mut self) -> (RowSet, usize) {
        let Some(levels) = self.levels.written.as_deref_mut() else { return Default::default() };
        let (cost, before) = (self.costs.rows(), self.levels.before);
        let visit = |levels: &mut Rows, row: u8| {
            let (before, mut held) =
                (Row::load(&before[usize::from(row)]), Row::load(&levels[usize::from(row)]));
            loop {
                let lost = before.lost_in(held);
                let cells = held.fed_by(lost.beside().less(cost(row)));
                if cells.bits() == 0 {
                    levels[usize::from(row)] = held.bytes();
                    return lost;
                }
                held = held.without(cells);
            }
        };
        let (rows, work) = std::mem::take(&mut self.darkened).sweep(levels, visit, |levels, row, lost| {
            let held = Row::load(&levels[usize::from(row)]);
            let cells = held.fed_by(lost.less(cost(row)));
            levels[usize::from(row)] = held.without(cells).bytes();
            cells.bits() != 0
        });
        self.hungry.extend(&rows);
        (rows, work)
    }
}
