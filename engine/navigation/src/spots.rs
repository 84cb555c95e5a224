//! The places that one search has looked at.

use std::ops::{Index, IndexMut};

use glam::{DVec3, IVec2, Vec2};

use crate::Travel;

pub(crate) type SpotId = u32;

const NONE: SpotId = SpotId::MAX;
const SIDE: i32 = 128;

/// A body with its feet at some height over a point of the lattice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Spot {
    pub column: IVec2,
    pub y: f64,
    pub fit: Fit,
    /// How far the body stands aside from the lattice, to clear a door or to hold a ladder.
    pub nudge: Vec2,
    /// What a block walked here costs.
    pub cost: f32,
    /// Whether it stands on something.
    pub is_supported: bool,
    /// Whether every block about it fills its cell from side to side. Then nothing lies between it and a
    /// neighbour of which that is true too.
    pub is_plain: bool,
    pub is_slippery: bool,
    pub is_expanded: bool,
    /// The cost of the best way here so far, and its last move.
    pub spent: f64,
    pub parent: SpotId,
    pub by: Travel,
    next_in_bucket: SpotId,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fit {
    /// Not loaded, or beyond the world's bounds.
    Nowhere,
    /// In a block, and it would have to rise at least to this height.
    Blocked(f64),
    /// In the air, and nothing holds it above this height.
    Falls(f64),
    Stands,
    Climbs,
    Swims,
}

impl Spot {
    pub fn new(column: IVec2, y: f64, fit: Fit) -> Self {
        Self {
            column,
            y,
            fit,
            nudge: Vec2::ZERO,
            cost: 1.0,
            is_supported: false,
            is_plain: true,
            is_slippery: false,
            is_expanded: false,
            spent: f64::INFINITY,
            parent: NONE,
            by: Travel::Walk,
            next_in_bucket: NONE,
        }
    }

    /// Its point of the lattice, by which costs are measured.
    #[inline]
    pub fn lattice(&self, middle: f64) -> DVec3 {
        DVec3::new(f64::from(self.column.x) + middle, self.y, f64::from(self.column.y) + middle)
    }

    #[inline]
    pub fn feet(&self, middle: f64) -> DVec3 {
        self.lattice(middle) + DVec3::new(self.nudge.x.into(), 0.0, self.nudge.y.into())
    }
}

/// A table that is emptied in constant time, and in which neighbours lie close together.
#[derive(Debug, Default)]
pub(crate) struct Spots {
    all: Vec<Spot>,
    /// The newest spot of each bucket. An entry counts only if it names a spot of its own bucket.
    buckets: Vec<SpotId>,
}

impl Spots {
    pub fn clear(&mut self) {
        self.all.clear();
        self.buckets.resize((SIDE * SIDE) as usize, NONE);
    }

    pub fn all(&self) -> &[Spot] {
        &self.all
    }

    #[inline]
    pub fn find(&self, column: IVec2, y: f64) -> Option<SpotId> {
        let mut id = self.newest(column);
        while let Some(spot) = self.all.get(id as usize) {
            if spot.y == y && spot.column == column {
                return Some(id);
            }
            id = spot.next_in_bucket;
        }
        None
    }

    /// Adds one that is [`Fit::Nowhere`] so far.
    #[inline]
    pub fn add(&mut self, column: IVec2, y: f64) -> SpotId {
        let id = self.all.len() as SpotId;
        self.all.push(Spot { next_in_bucket: self.newest(column), ..Spot::new(column, y, Fit::Nowhere) });
        self.buckets[bucket(column)] = id;
        id
    }

    pub fn replace(&mut self, id: SpotId, spot: Spot) {
        self[id] = Spot { next_in_bucket: self[id].next_in_bucket, ..spot };
    }

    #[inline]
    fn newest(&self, column: IVec2) -> SpotId {
        let id = self.buckets[bucket(column)];
        let is_current = self.all.get(id as usize).is_some_and(|spot| bucket(spot.column) == bucket(column));
        if is_current { id } else { NONE }
    }
}

impl Index<SpotId> for Spots {
    type Output = Spot;

    #[inline]
    fn index(&self, id: SpotId) -> &Spot {
        &self.all[id as usize]
    }
}

impl IndexMut<SpotId> for Spots {
    #[inline]
    fn index_mut(&mut self, id: SpotId) -> &mut Spot {
        &mut self.all[id as usize]
    }
}

#[inline]
fn bucket(column: IVec2) -> usize {
    ((column.x & (SIDE - 1)) + (column.y & (SIDE - 1)) * SIDE) as usize
}
