//! How far down open sky reaches in a column.

use std::array::from_fn;
use std::ops::RangeInclusive;

use worldd_voxel::{BlockBox, Chunk, ChunkPos, ColumnPos, Optics};

use crate::medium::{Medium, is_beyond};
use crate::row::Row;

/// The heights of the world's lowest and highest chunks.
pub(crate) const BOTTOM: i32 = *ChunkPos::Y_RANGE.start();
pub(crate) const TOP: i32 = *ChunkPos::Y_RANGE.end();

/// The top of a cell that nothing covers: just under the world.
const NO_TOP: i16 = BlockBox::WORLD.min().y as i16 - 1;

/// For each `16z + x` of a chunk, one more than the highest y with some opacity, or 0 if there is none.
pub(crate) type Cover = [u8; 256];

/// The cover that a chunk gives, unless it gives none.
pub(crate) fn cover_of(pos: ChunkPos, chunk: Option<&Chunk>, optics: &[Optics]) -> Option<Cover> {
    let costs = Medium::new(pos, chunk, optics).costs();
    let (cost, zero) = (costs.rows(), Row::splat(0));
    // One layer tells all about a chunk of one state.
    let lowest = if chunk.is_some_and(|chunk| chunk.palette().len() > 1) { 0 } else { 15 };
    let cover: [[u8; 16]; 16] = from_fn(|z| {
        let layer = |y: u8| Row::splat(y + 1).and(cost(y << 4 | z as u8).above(Row::splat(1)));
        (lowest..16).map(layer).fold(zero, Row::max).bytes()
    });
    Some(bytemuck::cast(cover)).filter(|cover| *cover != [0; 256])
}

/// Which of a chunk's cells are under cover.
pub(crate) enum Shade {
    None,
    All,
    /// For each z and x, how many layers are, from the bottom.
    Partial(Box<[[u8; 16]; 16]>),
}

/// For each `16z + x` of a column, the highest y with some opacity.
#[derive(Clone, Debug)]
pub(crate) struct Tops([i16; 256]);

impl Tops {
    /// Those of an empty column.
    pub fn new(column: ColumnPos) -> Self {
        let is_cut = is_beyond(column, 255);
        Self(from_fn(|cell| if is_cut && is_beyond(column, cell) { top_of_chunk(TOP) } else { NO_TOP }))
    }

    pub fn add(&mut self, y: i32, cover: &Cover) {
        for (top, cover) in self.0.iter_mut().zip(cover) {
            *top = (*top).max(if *cover == 0 { NO_TOP } else { top_of_chunk(y - 1) + i16::from(*cover) });
        }
    }

    /// Whether no chunk further down can matter, once all above it have been added.
    pub fn is_covered(&self) -> bool {
        self.lowest() > NO_TOP
    }

    pub fn shade(&self, y: i32) -> Shade {
        let floor = top_of_chunk(y - 1);
        if self.lowest() >= top_of_chunk(y) {
            Shade::All
        } else if self.0.iter().fold(NO_TOP, |highest, top| highest.max(*top)) <= floor {
            Shade::None
        } else {
            Shade::Partial(Box::new(bytemuck::cast(self.0.map(|top| (top - floor).clamp(0, 16) as u8))))
        }
    }

    /// The mask of the cells under open sky in a row of the chunk at height `y`.
    pub fn sunlit(&self, y: i32, row: u8) -> Row {
        let height = (16 * y) as i16 + i16::from(row >> 4);
        Row::load(
            &self.0.as_chunks().0[usize::from(row & 15)].map(|top| u8::from(top < height).wrapping_neg()),
        )
    }

    fn lowest(&self) -> i16 {
        self.0.iter().fold(i16::MAX, |lowest, top| lowest.min(*top))
    }
}

/// A set of chunk heights.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Heights([u64; 4]);

impl Heights {
    pub fn contains(&self, y: i32) -> bool {
        let bit = (y - BOTTOM) as usize;
        self.0[bit / 64] >> (bit % 64) & 1 == 1
    }

    pub fn set(&mut self, y: i32, is_in: bool) {
        let bit = (y - BOTTOM) as usize;
        self.0[bit / 64] = self.0[bit / 64] & !(1 << (bit % 64)) | u64::from(is_in) << (bit % 64);
    }

    /// The highest that is not in the set, or the one under the world.
    fn highest_missing(&self) -> i32 {
        let highest = |word: usize| Some(64 * word as i32 + (!self.0[word]).checked_ilog2()? as i32);
        BOTTOM + (0..4).rev().find_map(highest).unwrap_or(-1)
    }
}

/// Cells above one another that came under cover, or out from it.
#[derive(Clone, Debug)]
pub(crate) struct Shadow {
    /// `16z + x`.
    pub cell: u8,
    pub heights: RangeInclusive<i32>,
}

/// What is known of a column's cover.
///
/// It keeps the cover of each chunk that it has seen, so that no edit takes knowledge away, and every survey gets
/// further than the last. A chunk that it has not seen counts as covering all.
#[derive(Debug)]
pub(crate) struct Sky {
    column: ColumnPos,
    pub tops: Tops,
    pub seen: Heights,
    /// Those of the seen chunks that give some cover, highest first.
    covers: Vec<(i32, Cover)>,
    /// The highest chunk that has not been seen.
    unseen: i32,
    /// Whether open sky reaches that chunk.
    is_blind: bool,
}

impl Sky {
    pub fn new(column: ColumnPos) -> Self {
        let tops = Tops([top_of_chunk(TOP); 256]);
        Self { column, tops, seen: Heights::default(), covers: Vec::new(), unseen: TOP, is_blind: true }
    }

    /// The chunk that must be seen before the shade at height `y` is known, if any.
    pub fn lacks(&self, y: i32) -> Option<i32> {
        (self.is_blind && y <= self.unseen).then_some(self.unseen)
    }

    /// The tops that the chunks above the unseen one account for.
    pub fn sure_tops(&self) -> Tops {
        let mut tops = Tops::new(self.column);
        for (y, cover) in self.covers.iter().take_while(|(y, _)| *y > self.unseen) {
            tops.add(*y, cover);
            if tops.is_covered() {
                break;
            }
        }
        tops
    }

    /// Takes note of a chunk's cover. [`Sky::refresh`] must follow.
    pub fn see(&mut self, y: i32, cover: Option<Cover>) {
        self.seen.set(y, true);
        match (self.place(y), cover) {
            (Ok(place), Some(cover)) => self.covers[place].1 = cover,
            (Ok(place), None) => _ = self.covers.remove(place),
            (Err(place), Some(cover)) => self.covers.insert(place, (y, cover)),
            (Err(_), None) => {}
        }
    }

    /// Forgets a chunk's cover. Returns whether the shade below it may have changed.
    pub fn forget(&mut self, y: i32) -> bool {
        let matters = self.is_blind || self.tops.lowest() <= top_of_chunk(y);
        if self.seen.contains(y) {
            self.see(y, None);
            self.seen.set(y, false);
            self.refresh();
        }
        matters
    }

    pub fn refresh(&mut self) {
        self.unseen = self.seen.highest_missing();
        self.tops = self.sure_tops();
        self.is_blind = self.unseen >= BOTTOM && !self.tops.is_covered();
        if self.is_blind {
            self.tops.add(self.unseen, &[16; 256]);
        }
    }

    /// Replaces a chunk's cover, and lists the shadows that come or go. Returns `false` if there may be more, of
    /// unknown depth.
    pub fn replace(&mut self, y: i32, cover: Option<Cover>, shadows: &mut Vec<Shadow>) -> bool {
        let (before, was_known) = (self.tops.clone(), self.lacks(y).is_none());
        self.see(y, cover);
        self.refresh();
        let mut is_known = was_known;
        if before.0 != self.tops.0 {
            for cell in 0..=u8::MAX {
                is_known &= self.moved(cell, before.0[usize::from(cell)], shadows);
            }
        }
        is_known
    }

    /// As [`Sky::replace`], for one cell of a chunk that has been seen.
    pub fn replace_cell(&mut self, y: i32, cell: u8, cover: u8, shadows: &mut Vec<Shadow>) -> bool {
        let (index, was_known) = (usize::from(cell), self.lacks(y).is_none());
        let place = self.place(y).unwrap_or_else(|place| {
            self.covers.insert(place, (y, [0; 256]));
            place
        });
        self.covers[place].1[index] = cover;
        let before = self.tops.0[index];
        if before > top_of_chunk(y) || y < self.unseen || is_beyond(self.column, index) {
            return was_known;
        }
        let mut seen = self.covers[place..].iter().take_while(|(y, _)| *y > self.unseen);
        let top = seen
            .find(|(_, cover)| cover[index] > 0)
            .map(|(y, cover)| top_of_chunk(y - 1) + i16::from(cover[index]));
        self.tops.0[index] = top.unwrap_or(top_of_chunk(self.unseen));
        let is_known = self.moved(cell, before, shadows);
        if !is_known {
            self.refresh();
        }
        is_known
    }

    /// Lists the shadow of a top that moved. Returns whether both of its ends are known.
    fn moved(&self, cell: u8, before: i16, shadows: &mut Vec<Shadow>) -> bool {
        let now = self.tops.0[usize::from(cell)];
        if now != before {
            shadows.push(Shadow { cell, heights: i32::from(now.min(before)) + 1..=now.max(before).into() });
        }
        now == before || self.unseen < BOTTOM || now.min(before) > top_of_chunk(self.unseen)
    }

    fn place(&self, y: i32) -> Result<usize, usize> {
        self.covers.binary_search_by(|(held, _)| y.cmp(held))
    }
}

/// The highest y in the chunk at a height.
fn top_of_chunk(y: i32) -> i16 {
    (16 * y + 15) as i16
}
