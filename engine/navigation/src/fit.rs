//! Finds out from the blocks how a body fits at a spot.

use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};
use worldd_motion::{Aabb, BlockShape, Fill, ORDINARY_FRICTION};
use worldd_voxel::{BlockPos, StateId};

use crate::body::{ceil, floor};
use crate::spots::{Fit, Spot};
use crate::survey::{Survey, overlaps_from_above};

/// The farthest that a body stands aside from the lattice.
const MAX_NUDGE: f64 = 0.25;
/// How far below the surface a swimmer's waist floats.
const DRAUGHT: f64 = 1.0 / 64.0;
/// From a corner of the lattice into each of its four cells.
const INTO_CELLS: [DVec3; 4] = {
    let by = 1.0 / 16.0;
    [DVec3::new(by, 0.0, by), DVec3::new(-by, 0.0, by), DVec3::new(by, 0.0, -by), DVec3::new(-by, 0.0, -by)]
};

/// What the blocks about a body amount to.
struct Look {
    /// The top of a block that the body is in.
    blocked: Option<f64>,
    /// The shortest way out of a part of a block, or off one that it barely stands on.
    push: Option<DVec2>,
    /// The highest top under the feet, or else the next whole height.
    floor: f64,
    /// Zero if no block has one.
    cost: f32,
    is_plain: bool,
    is_slippery: bool,
    is_wet: bool,
    near_liquid: bool,
    near_ladder: bool,
}

impl<'a> Survey<'a> {
    /// What a block walked costs at any point, and not only at a spot.
    pub fn cost_at(&mut self, feet: DVec3) -> Option<f32> {
        self.look(feet).map(|look| self.cost(feet, &look))
    }

    fn shape_at(&mut self, point: DVec3) -> Option<BlockShape<'a>> {
        self.cursor.shape(BlockPos::new(floor(point.x), floor(point.y), floor(point.z))).ok()
    }

    pub fn is_liquid(&mut self, point: DVec3) -> bool {
        self.surface(point, floor(point.y)).is_some_and(|surface| point.y < surface)
    }

    /// `None` if it is not loaded.
    pub fn examine(&mut self, column: IVec2, y: f64) -> Option<Spot> {
        let mut spot = Spot::new(column, y, Fit::Stands);
        let lattice = spot.lattice(self.body.middle);

        let (mut feet, mut look) = (lattice, self.look(lattice)?);
        if !look.is_plain {
            (feet, look) = self.stand_aside(lattice, &look).unwrap_or((feet, look));
        }
        if let Some(top) = look.blocked {
            return Some(Spot::new(column, y, Fit::Blocked(top)));
        }
        spot.nudge = (feet - lattice).xz().as_vec2();
        (spot.is_supported, spot.is_plain, spot.is_slippery) =
            (look.floor == y, look.is_plain, look.is_slippery);
        let afloat = if look.near_liquid { self.afloat(feet) } else { None };
        spot.fit = match afloat {
            _ if look.near_ladder && self.holds_ladder(feet) => Fit::Climbs,
            Some(level) if level >= y => Fit::Swims,
            _ if spot.is_supported => Fit::Stands,
            _ => Fit::Falls(afloat.map_or(look.floor, |level| level.max(look.floor))),
        };
        let is_barred =
            spot.fit == Fit::Climbs && !spot.is_supported && self.body.climb_cost == f64::INFINITY;
        spot.cost = if is_barred { f32::INFINITY } else { self.cost(feet, &look) };
        Some(spot)
    }

    #[inline]
    fn cost(&mut self, feet: DVec3, look: &Look) -> f32 {
        match look.cost.max(self.area_cost(feet)) {
            _ if look.is_wet && self.body.swim_cost == f64::INFINITY => f32::INFINITY,
            0.0 => 1.0,
            cost => cost,
        }
    }

    /// A better place for the body close by, if it needs one and there is one.
    fn stand_aside(&mut self, lattice: DVec3, first: &Look) -> Option<(DVec3, Look)> {
        // The middle of a body on a corner of the lattice is in none of the four cells for sure.
        let cells = if first.near_ladder && self.body.middle == 0.0 { &INTO_CELLS[..] } else { &[] };
        let on_ladder = cells.iter().map(|by| lattice + *by).find(|feet| self.holds_ladder(*feet));
        let mut feet = on_ladder.or(first.push.map(|_| lattice))?;
        for _ in 0..3 {
            let look = self.look(feet)?;
            if look.blocked.is_none() && look.push.is_none() {
                return Some((feet, Look { is_plain: false, ..look }));
            }
            let push = look.push?;
            feet += DVec3::new(push.x, 0.0, push.y);
            if (feet - lattice).abs().max_element() > MAX_NUDGE.min(self.body.radius) {
                break;
            }
        }
        None
    }

    /// Reads the cells from the head down to the floor. `None` if one is not loaded.
    fn look(&mut self, feet: DVec3) -> Option<Look> {
        let (space, y, shapes) = (self.body.at(feet), feet.y, self.cursor.terrain().shapes);
        let (min, max) = self.cells_near(space);
        let mut look = Look {
            blocked: None,
            push: None,
            floor: f64::from(ceil(y) - 1),
            cost: 0.0,
            is_plain: true,
            is_slippery: false,
            is_wet: false,
            near_liquid: false,
            near_ladder: false,
        };
        let (mut layer, mut is_firm, mut off_brink) = (max.y, false, None);
        while f64::from(layer) + 1.0 + self.overhang.max.y > look.floor {
            for z in min.z..max.z + 1 {
                for x in min.x..max.x + 1 {
                    self.reads += 1;
                    let state = self.cursor.block(BlockPos::new(x, layer, z)).ok()?;
                    if state == StateId::AIR {
                        continue;
                    }
                    let (shape, corner) = (shapes.get(state), DVec3::new(x.into(), layer.into(), z.into()));
                    let is_layer = shape.fill != Fill::Parts || shape.boxes.iter().all(is_layer);
                    let is_inside = Aabb::CELL.moved(corner).overlaps(&space);
                    let mut is_underfoot = false;
                    for part in shape.boxes.iter().map(|part| part.moved(corner)) {
                        if !overlaps_from_above(&part, &space) || part.min.y >= space.max.y {
                            continue;
                        }
                        if part.max.y <= y {
                            look.floor = look.floor.max(part.max.y);
                            if part.max.y == y {
                                is_underfoot = true;
                                if is_layer || overlaps_from_above(&part, &self.body.soles(feet)) {
                                    is_firm = true;
                                } else {
                                    off_brink = Some(way_out(&space, &part));
                                }
                            }
                        } else if is_layer {
                            return Some(Look {
                                blocked: Some(part.max.y),
                                push: None,
                                is_plain: true,
                                ..look
                            });
                        } else {
                            look.blocked = Some(part.max.y.max(look.blocked.unwrap_or(y)));
                            let is_wall = part.max.y > y + self.body.step;
                            look.push = look.push.or(is_wall.then(|| way_out(&space, &part)));
                        }
                    }
                    if is_inside || is_underfoot {
                        look.cost = look.cost.max(self.marks.block_cost(state));
                    }
                    look.is_plain &= is_layer && !shape.climbable;
                    look.is_slippery |= is_underfoot && is_slippery(&shape);
                    look.is_wet |= is_inside && shape.liquid;
                    look.near_liquid |= shape.liquid;
                    look.near_ladder |= shape.climbable;
                }
            }
            layer -= 1;
        }
        if look.blocked.is_none() && !is_firm {
            look.push = off_brink;
        }
        Some(look)
    }

    fn holds_ladder(&mut self, feet: DVec3) -> bool {
        // On a cell's edge it could let go by the least error.
        let is_well_inside = (feet.xz() - feet.xz().round()).abs().min_element() >= 1.0 / 32.0;
        is_well_inside && self.shape_at(feet).is_some_and(|shape| shape.climbable)
    }

    /// The height at which the feet would float in the liquid at the waist or just under it.
    fn afloat(&mut self, feet: DVec3) -> Option<f64> {
        let waist = feet.y + self.body.waist;
        let around = if self.body.middle == 0.0 { &INTO_CELLS[..] } else { &[DVec3::ZERO] };
        let mut lowest = f64::INFINITY;
        for point in around.iter().map(|by| feet + *by) {
            let surface =
                self.surface(point, floor(waist)).or_else(|| self.surface(point, floor(waist) - 1))?;
            lowest = lowest.min(surface);
        }
        Some(if lowest > waist { feet.y } else { lowest - self.body.waist - DRAUGHT })
    }

    fn surface(&mut self, point: DVec3, layer: i32) -> Option<f64> {
        let shape = self.shape_at(point.with_y(layer.into()))?;
        shape.liquid.then(|| f64::from(layer) + shape.depth)
    }
}

pub(crate) fn is_slippery(shape: &BlockShape<'_>) -> bool {
    shape.friction < 0.75 * ORDINARY_FRICTION
}

pub(crate) fn is_layer(part: &Aabb) -> bool {
    part.min.xz() == DVec2::ZERO && part.max.xz() == DVec2::ONE
}

fn way_out(space: &Aabb, part: &Aabb) -> DVec2 {
    let (up, down) = ((part.max - space.min).xz(), (part.min - space.max).xz());
    let least = DVec2::select(up.cmplt(-down), up, down);
    if least.x.abs() < least.y.abs() { least.with_y(0.0) } else { least.with_x(0.0) }
}
