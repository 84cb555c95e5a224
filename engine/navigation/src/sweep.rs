//! Exact tests against block boxes, for where the spots alone can't tell.

use glam::{DVec3, Vec3Swizzles};
use worldd_motion::Aabb;
use worldd_voxel::{BlockPos, StateId};

use crate::body::ceil;
use crate::survey::{Survey, overlaps_from_above};

/// No body is narrower than the distance between these, so none passes through a sheet.
const SAMPLES_PER_BLOCK: f64 = 16.0;

impl Survey<'_> {
    /// Whether a space is loaded and has no part of a block in it.
    pub fn is_clear(&mut self, space: Aabb) -> bool {
        self.gather(space, false) && self.boxes.is_empty()
    }

    /// Whether a space is clear, and has no liquid or ladder to catch a body either.
    pub fn is_air(&mut self, space: Aabb) -> bool {
        self.gather(space, true) && self.boxes.is_empty()
    }

    /// Whether the body can walk a short straight line, with nothing but steps up and down.
    pub fn can_walk(&mut self, from: DVec3, to: DVec3) -> bool {
        let body = self.body;
        let (lowest, highest) = (from.y.min(to.y) - body.step, from.y.max(to.y) + body.step);
        if !self.gather(body.between(from.xz(), to.xz(), lowest - 1.0 / 64.0, highest + body.height), false) {
            return false;
        }
        let samples = ceil(from.xz().distance(to.xz()) * SAMPLES_PER_BLOCK).max(1);
        let mut feet = from;
        for sample in 0..=samples {
            let before = feet;
            feet = (from + (to - from) * (f64::from(sample) / f64::from(samples))).with_y(before.y);
            let floor_under = |space: Aabb| {
                let tops =
                    self.boxes.iter().filter(|part| overlaps_from_above(part, &space)).map(|part| part.max.y);
                tops.filter(|top| *top <= before.y + body.step).fold(f64::NEG_INFINITY, f64::max)
            };
            let sure_floor = floor_under(body.soles(feet));
            feet.y = floor_under(body.at(feet));
            // It goes over the edge of a step at the higher of the two heights.
            let over = feet.y.max(before.y);
            let passage = body.between(before.xz(), feet.xz(), over, over + body.height);
            if sure_floor < over - body.step
                || feet.y > highest
                || self.boxes.iter().any(|part| part.overlaps(&passage))
            {
                return false;
            }
        }
        feet.y == to.y
    }

    /// Puts the boxes that overlap a space in `self.boxes`, and says whether it is all loaded.
    /// `with_media` counts liquids and ladders as whole cells.
    fn gather(&mut self, space: Aabb, with_media: bool) -> bool {
        let ((min, max), shapes) = (self.cells_near(space), self.cursor.terrain().shapes);
        self.boxes.clear();
        for y in min.y..max.y + 1 {
            for z in min.z..max.z + 1 {
                for x in min.x..max.x + 1 {
                    self.reads += 1;
                    let Ok(state) = self.cursor.block(BlockPos::new(x, y, z)) else { return false };
                    if state != StateId::AIR {
                        let corner = DVec3::new(x.into(), y.into(), z.into());
                        let shape = shapes.get(state);
                        let is_whole = with_media && (shape.liquid || shape.climbable);
                        let parts = if is_whole { &[Aabb::CELL] } else { shape.boxes };
                        let parts = parts.iter().map(|part| part.moved(corner));
                        self.boxes.extend(parts.filter(|part| part.overlaps(&space)));
                    }
                }
            }
        }
        true
    }
}
