//! The tiles of the world that awake bodies are near.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use glam::IVec3;
use rapier3d_f64::parry::bounding_volume::{Aabb, BoundingVolume};
use worldd_motion::{Shapes, Terrain};
use worldd_voxel::{ChunkPos, NotLoaded};

use super::brick::bricks_of;
use super::{Brick, TILE, tile_range, tiles_of};

/// A tile that no body has been near for this many steps may go.
const KEPT_STEPS: u64 = 32;

#[derive(Default)]
pub(crate) struct Ground {
    tiles: HashMap<IVec3, Tile>,
    steps: u64,
    /// How far any block reaches out of its cell.
    overhang: worldd_motion::Aabb,
}

struct Tile {
    bricks: Vec<Brick>,
    used: u64,
}

impl Ground {
    /// Starts a step, and now and then drops the tiles that bodies have left.
    pub fn begin_step(&mut self, shapes: &Shapes) {
        self.overhang = shapes.overhang();
        self.steps += 1;
        if self.steps.is_multiple_of(KEPT_STEPS) {
            self.tiles.retain(|_, tile| tile.used + KEPT_STEPS >= self.steps);
        }
    }

    /// Makes the tiles whose blocks may reach into `area`.
    pub fn cover(&mut self, area: &Aabb, terrain: Terrain<'_>) -> Result<(), NotLoaded> {
        for at in self.tiles_near(area) {
            match self.tiles.entry(at) {
                Entry::Occupied(tile) => tile.into_mut().used = self.steps,
                Entry::Vacant(place) => {
                    let pos = ChunkPos::new(at.x >> 1, at.y >> 1, at.z >> 1);
                    let bricks = match terrain.chunks.chunk(pos) {
                        Some(chunk) => bricks_of(chunk, at, terrain.shapes),
                        // Nobody may ever load it, and so nothing waits for it.
                        None if is_out_of_bounds(at, terrain) => Vec::new(),
                        None => return Err(NotLoaded(pos)),
                    };
                    place.insert(Tile { bricks, used: self.steps });
                }
            }
        }
        Ok(())
    }

    /// Visits the bricks that touch `area`. Returns false if some of it is not covered.
    pub fn bricks(&self, area: &Aabb, visit: &mut dyn FnMut(&Brick)) -> bool {
        self.tiles_near(area).all(|at| {
            let Some(tile) = self.tiles.get(&at) else { return false };
            tile.bricks.iter().filter(|brick| brick.bounds.intersects(area)).for_each(&mut *visit);
            true
        })
    }

    pub fn forget(&mut self, chunk: ChunkPos) {
        if !self.tiles.is_empty() {
            tiles_of(chunk).for_each(|at| drop(self.tiles.remove(&at)));
        }
    }

    pub fn clear(&mut self) {
        self.tiles = HashMap::default();
    }

    pub fn len(&self) -> usize {
        self.tiles.len()
    }

    fn tiles_near(&self, area: &Aabb) -> impl Iterator<Item = IVec3> + use<> {
        let (low, high) =
            tile_range(&Aabb::new(area.mins - self.overhang.max, area.maxs - self.overhang.min));
        let mut next = Some(low);
        std::iter::from_fn(move || {
            let at = next?;
            next = match <[bool; 3]>::from(at.cmplt(high)) {
                [true, _, _] => Some(at + IVec3::X),
                [_, true, _] => Some(IVec3::new(low.x, at.y + 1, at.z)),
                [_, _, true] => Some(low.with_z(at.z + 1)),
                _ => None,
            };
            Some(at)
        })
    }
}

fn is_out_of_bounds(tile: IVec3, terrain: Terrain<'_>) -> bool {
    let min = tile.as_dvec3() * f64::from(TILE);
    let (max, bounds) = (min + f64::from(TILE), terrain.bounds);
    max.y <= bounds.lowest || min.x.max(min.z) >= bounds.border || max.x.min(max.z) <= -bounds.border
}
