//! One body's view of the blocks: the spots of a column, and the areas over them.

use glam::{DVec3, IVec2, Vec3Swizzles};
use worldd_motion::{Aabb, Cursor, Terrain};
use worldd_voxel::{BlockBox, BlockPos};

use crate::Area;
use crate::body::{Body, ceil, floor};
use crate::marks::Marks;
use crate::spots::{Fit, Spot, SpotId, Spots};

/// Memory that is kept from one search to the next.
#[derive(Debug, Default)]
pub(crate) struct Notes {
    spots: Spots,
    boxes: Vec<Aabb>,
    areas: Vec<Area>,
}

pub(crate) struct Survey<'a> {
    pub body: &'a Body,
    pub marks: &'a Marks,
    pub spots: &'a mut Spots,
    pub cursor: Cursor<'a>,
    pub overhang: Aabb,
    /// The blocks of the sweep that is under way.
    pub boxes: &'a mut Vec<Aabb>,
    /// How many cells it has read.
    pub reads: u64,
    /// The areas that touch `window`, which grows with the search.
    areas: &'a mut Vec<Area>,
    window: Option<BlockBox>,
}

impl<'a> Survey<'a> {
    pub fn new(terrain: Terrain<'a>, body: &'a Body, marks: &'a Marks, notes: &'a mut Notes) -> Self {
        let Notes { spots, boxes, areas } = notes;
        spots.clear();
        let (cursor, overhang) = (Cursor::new(terrain), terrain.shapes.overhang());
        Self { body, marks, spots, cursor, overhang, boxes, reads: 0, areas, window: None }
    }

    #[inline]
    pub fn spot(&mut self, column: IVec2, y: f64) -> SpotId {
        self.spots.find(column, y).unwrap_or_else(|| self.discover(column, y))
    }

    /// The lowest spot from `y` up to `highest` at which the body is in no block.
    #[inline]
    pub fn raise(&mut self, column: IVec2, mut y: f64, highest: f64) -> Option<SpotId> {
        while y <= highest {
            let id = self.spot(column, y);
            match self.spots[id].fit {
                Fit::Nowhere => return None,
                Fit::Blocked(top) => y = top,
                _ => return Some(id),
            }
        }
        None
    }

    /// Where a body comes to rest from a spot, if not below `lowest`, and the highest cost on its way.
    #[inline]
    pub fn settle(&mut self, mut id: SpotId, lowest: f64) -> Option<(SpotId, f32)> {
        let mut passed = 0f32;
        loop {
            let Spot { column, fit, cost, .. } = self.spots[id];
            match fit {
                Fit::Falls(y) if y >= lowest => id = self.spot(column, y),
                Fit::Stands | Fit::Climbs | Fit::Swims => return Some((id, passed.max(cost))),
                _ => return None,
            }
            // Plain air must not spoil the bargain of a road under it.
            if cost > 1.0 {
                passed = passed.max(cost);
            }
        }
    }

    #[inline]
    pub fn feet(&self, id: SpotId) -> DVec3 {
        self.spots[id].feet(self.body.middle)
    }

    #[inline(never)]
    fn discover(&mut self, column: IVec2, y: f64) -> SpotId {
        let id = self.spots.add(column, y);
        let bounds = self.cursor.terrain().bounds;
        let reach = self.spots[id].lattice(self.body.middle).xz().abs().max_element() + self.body.radius;
        if reach <= bounds.border
            && y >= bounds.lowest
            && !self.glance(id)
            && let Some(spot) = self.examine(column, y)
        {
            self.spots.replace(id, spot);
        }
        id
    }

    /// The lowest and highest cells whose boxes may overlap a space.
    #[inline]
    pub fn cells_near(&self, space: Aabb) -> (BlockPos, BlockPos) {
        cells(Aabb { min: space.min - self.overhang.max, max: space.max - self.overhang.min })
    }

    /// The highest cost of the areas that the body is in, or zero.
    #[inline]
    pub fn area_cost(&mut self, feet: DVec3) -> f32 {
        if self.marks.areas().len() == 0 {
            return 0.0;
        }
        let (min, max) = cells(self.body.at(feet));
        let own = BlockBox::new(min, max);
        if !self.window.is_some_and(|window| window.contains(min) && window.contains(max)) {
            let around = BlockBox::new(min.offset(-24, -24, -24), max.offset(24, 24, 24));
            let window = *self.window.insert(self.window.map_or(around, |window| window.union(around)));
            self.areas.clear();
            self.areas.extend(self.marks.areas().filter(|area| area.cells.intersection(window).is_some()));
        }
        self.areas
            .iter()
            .filter(|area| area.cells.intersection(own).is_some())
            .fold(0.0, |most, area| area.cost.max(most))
    }
}

/// The lowest and highest cells that a space overlaps.
#[inline]
fn cells(Aabb { min, max }: Aabb) -> (BlockPos, BlockPos) {
    (
        BlockPos::new(floor(min.x), floor(min.y), floor(min.z)),
        BlockPos::new(ceil(max.x) - 1, ceil(max.y) - 1, ceil(max.z) - 1),
    )
}

#[inline]
pub(crate) fn overlaps_from_above(a: &Aabb, b: &Aabb) -> bool {
    a.min.x < b.max.x && b.min.x < a.max.x && a.min.z < b.max.z && b.min.z < a.max.z
}
