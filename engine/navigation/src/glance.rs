//! The fast path of `fit`: a body that is within one column of cells, among blocks that fill theirs from side to side.

use glam::Vec3Swizzles;
use worldd_motion::{Aabb, Fill};
use worldd_voxel::{ChunkPos, LocalPos, StateId};

use crate::body::{ceil, floor};
use crate::fit::{is_layer, is_slippery};
use crate::spots::{Fit, SpotId};
use crate::survey::Survey;

impl Survey<'_> {
    /// Fills in a new spot as [`Self::examine`] would, or else returns false.
    #[inline]
    pub fn glance(&mut self, id: SpotId) -> bool {
        if self.body.radius > 0.5 || self.overhang.min.xz() != self.overhang.max.xz() {
            return false;
        }
        let (column, y, shapes) = (self.spots[id].column, self.spots[id].y, self.cursor.terrain().shapes);
        let head = y + self.body.height;
        let (mut layer, mut ground) = (ceil(head - self.overhang.min.y) - 1, f64::from(ceil(y) - 1));
        let (mut cost, mut slips, lowest_inside) = (0f32, false, floor(y));
        let mut held = None;
        while f64::from(layer) + 1.0 + self.overhang.max.y > ground {
            let chunk = match held {
                Some(chunk) if layer & 15 != 15 => chunk,
                _ => {
                    match self.cursor.chunk(ChunkPos { x: column.x >> 4, y: layer >> 4, z: column.y >> 4 }) {
                        Ok(chunk) => *held.insert(chunk),
                        Err(_) => return true,
                    }
                }
            };
            let state = chunk.get(LocalPos::new(column.x as u32, layer as u32, column.y as u32));
            let (base, is_above_feet) = (f64::from(layer), layer >= lowest_inside);
            layer -= 1;
            if state == StateId::AIR {
                continue;
            }
            let shape = shapes.get(state);
            let part = match (shape.fill, shape.boxes) {
                _ if shape.liquid || shape.climbable => return false,
                (Fill::Empty, _) => None,
                (Fill::Full, _) => Some(&Aabb::CELL),
                (_, [part]) if is_layer(part) => Some(part),
                _ => return false,
            };
            let top = part
                .filter(|part| base + part.min.y < head)
                .map_or(f64::NEG_INFINITY, |part| base + part.max.y);
            if top > y {
                self.spots[id].fit = Fit::Blocked(top);
                return true;
            }
            if top > ground {
                ground = top;
            }
            if top == y || is_above_feet && base < head {
                cost = cost.max(self.marks.block_cost(state));
                slips |= top == y && is_slippery(&shape);
            }
        }
        cost = cost.max(self.area_cost(self.spots[id].lattice(0.5)));
        let spot = &mut self.spots[id];
        spot.fit = if ground == y { Fit::Stands } else { Fit::Falls(ground) };
        (spot.is_supported, spot.is_slippery) = (ground == y, slips);
        spot.cost = if cost == 0.0 { 1.0 } else { cost };
        true
    }
}

#[cfg(test)]
mod tests {
    use glam::IVec2;
    use rand::{RngExt, SeedableRng};
    use rand_pcg::Pcg64;
    use worldd_blocks::Registry;
    use worldd_motion::{Shapes, Terrain, WalkSettings};
    use worldd_voxel::{BlockBox, BlockPos, Chunk, Grid, Snapshot};

    use super::*;
    use crate::body::Body;
    use crate::marks::Marks;
    use crate::survey::Notes;
    use crate::{Area, PathRequest};

    #[test]
    fn a_glance_sees_what_a_full_look_does() {
        let (registry, mut random) = (Registry::builtin(), Pcg64::seed_from_u64(1));
        let keys = [
            "air",
            "stone",
            "ice",
            "fern",
            "oak_slab",
            "oak_slab[type=top]",
            "carpet",
            "oak_fence",
            "water",
            "ladder",
        ];
        let states = keys.map(|key| registry.describe(&key.parse().unwrap()));
        let (shapes, mut grid, mut marks) = (Shapes::from_iter(&states), Grid::default(), Marks::default());
        for y in -1..=0 {
            let mut chunk = Chunk::AIR;
            for cell in LocalPos::all() {
                chunk.set(cell, StateId(random.random_range(0..20u32).saturating_sub(10)));
            }
            grid.insert(ChunkPos::new(0, y, 0), Snapshot::new(chunk).into());
        }
        for (state, cost) in [(2, 0.5), (3, 4.0), (5, f32::INFINITY)] {
            marks.set_block_cost(StateId(state), cost).unwrap();
        }
        marks
            .add_area(Area::costly(BlockBox::new(BlockPos::new(0, 0, 0), BlockPos::new(5, 5, 5)), 2.0))
            .unwrap();
        let (mut notes, mut glanced) = (Notes::default(), 0);
        for _ in 0..20_000 {
            let settings = WalkSettings::default().sized(0.6, f64::from(random.random_range(1..12)) / 4.0);
            let body = Body::new(&settings, &PathRequest::to([0.0; 3]));
            let mut survey = Survey::new(Terrain::new(&grid, &shapes), &body, &marks, &mut notes);
            let column = IVec2::new(random.random_range(0..17), random.random_range(0..16));
            let y = f64::from(random.random_range(-34..34)) / 2.0;
            let id = survey.spots.add(column, y);
            let nowhere = survey.spots[id];
            if survey.glance(id) {
                assert_eq!(survey.examine(column, y).unwrap_or(nowhere), survey.spots[id]);
                glanced += 1;
            }
        }
        assert!(glanced > 10_000, "{glanced}");
    }
}
