//! A structure's bricks, and the mass that they add up to.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DMat3, DVec3};
use rapier3d_f64::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d_f64::parry::mass_properties::MassProperties;
use worldd_motion::Shapes;
use worldd_voxel::{ChunkPos, Snapshot};

use super::brick::bricks_of;
use super::{Brick, tile_range, tiles_of};
use crate::PhysicsError;

/// The most boxes that a structure's blocks may merge into.
const MAX_BRICKS: usize = 1 << 18;

/// The solid part of a structure. A copy shares its tiles.
#[derive(Clone)]
pub(crate) struct Build {
    pub chunks: BTreeMap<ChunkPos, Arc<Snapshot>>,
    /// None of them is empty.
    tiles: BTreeMap<[i32; 3], Arc<Tile>>,
    pub bounds: Aabb,
}

pub(crate) struct Tile {
    pub bricks: Vec<Brick>,
    pub bounds: Aabb,
    /// The integrals of 1, r and r rᵀ over the bricks.
    moments: (f64, DVec3, DMat3),
}

impl Build {
    /// Makes the tiles of the chunks that `before` does not have as they are now.
    pub fn new(
        chunks: &BTreeMap<ChunkPos, Arc<Snapshot>>,
        before: Option<&Self>,
        shapes: &Shapes,
    ) -> Result<Self, PhysicsError> {
        let mut build = Self { chunks: chunks.clone(), tiles: BTreeMap::new(), bounds: Aabb::new_invalid() };
        let mut bricks = 0;
        for (pos, chunk) in chunks {
            let same = before.filter(|old| old.chunks.get(pos).is_some_and(|old| Arc::ptr_eq(old, chunk)));
            for at in tiles_of(*pos) {
                let tile = match same {
                    Some(old) => old.tiles.get(&at.to_array()).cloned(),
                    None => Tile::new(bricks_of(chunk, at, shapes)).map(Arc::new),
                };
                let Some(tile) = tile else { continue };
                bricks += tile.bricks.len();
                if bricks > MAX_BRICKS {
                    return Err(PhysicsError::Invalid(format!(
                        "a structure's blocks must merge into at most {MAX_BRICKS} boxes"
                    )));
                }
                build.bounds.merge(&tile.bounds);
                build.tiles.insert(at.to_array(), tile);
            }
        }
        Ok(build)
    }

    /// Whether it was made from just these chunks.
    pub fn is_of(&self, chunks: &BTreeMap<ChunkPos, Arc<Snapshot>>) -> bool {
        self.chunks.len() == chunks.len()
            && self.chunks.iter().zip(chunks).all(|(a, b)| a.0 == b.0 && Arc::ptr_eq(a.1, b.1))
    }

    pub fn tiles(&self) -> impl ExactSizeIterator<Item = &Tile> {
        self.tiles.values().map(|tile| &**tile)
    }

    /// Visits the bricks that touch `area`.
    pub fn bricks(&self, area: &Aabb, visit: &mut dyn FnMut(&Brick)) {
        let Some(within) = area.intersection(&self.bounds) else { return };
        // A block reaches at most one cell beyond its own.
        let (low, high) = tile_range(&within.loosened(1.0));
        for (x, y) in (low.x..=high.x).flat_map(|x| (low.y..=high.y).map(move |y| (x, y))) {
            for (_, tile) in self.tiles.range([x, y, low.z]..=[x, y, high.z]) {
                if tile.bounds.intersects(area) {
                    tile.bricks.iter().filter(|brick| brick.bounds.intersects(area)).for_each(&mut *visit);
                }
            }
        }
    }

    pub fn mass_properties(&self, density: f64) -> MassProperties {
        let (volume, first, second) = self.tiles().fold((0.0, DVec3::ZERO, DMat3::ZERO), |sum, tile| {
            (sum.0 + tile.moments.0, sum.1 + tile.moments.1, sum.2 + tile.moments.2)
        });
        let centre = first / volume;
        let spread = second - outer(centre) * volume;
        let trace = spread.x_axis.x + spread.y_axis.y + spread.z_axis.z;
        let inertia = DMat3::from_diagonal(DVec3::splat(trace)) - spread;
        MassProperties::with_inertia_matrix(centre, volume * density, inertia * density)
    }
}

impl Tile {
    fn new(bricks: Vec<Brick>) -> Option<Self> {
        let bounds = bricks.iter().map(|brick| brick.bounds).reduce(|a, b| a.merged(&b))?;
        let moments = bricks.iter().fold((0.0, DVec3::ZERO, DMat3::ZERO), |sum, Brick { bounds, .. }| {
            let (volume, centre, size) = (bounds.volume(), bounds.center(), bounds.extents());
            let second = outer(centre) + DMat3::from_diagonal(size * size / 12.0);
            (sum.0 + volume, sum.1 + centre * volume, sum.2 + second * volume)
        });
        Some(Self { bricks, bounds, moments })
    }
}

fn outer(vector: DVec3) -> DMat3 {
    DMat3::from_cols(vector * vector.x, vector * vector.y, vector * vector.z)
}
