//! What a player points at.

use worldd_motion::{BlockHit, Chunks, Outline, cast_ray};
use worldd_schema::{DVec3, Transform};
use worldd_voxel::{Face, NotLoaded};

use super::solids::{Ground, distance};
use crate::{Cell, Mirror};

/// Where a ray enters a block.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RayHit {
    /// The block's cell, in the world or in a structure.
    pub cell: Cell,
    /// The side that the ray enters by, in that cell's own frame.
    pub face: Face,
    /// Whether it does so in the cell's upper half.
    pub upper_half: bool,
    /// The place in the world.
    pub point: DVec3,
    /// How far along the ray that is, in blocks.
    pub distance: f64,
}

impl Mirror {
    /// The first block that a ray meets within `reach`, of the world or of a structure where that is shown.
    /// Blocks have their selection shapes, or are full cubes without definitions. A ray that is not finite meets none.
    pub fn cast_ray(
        &self,
        origin: DVec3,
        direction: DVec3,
        mut reach: f64,
    ) -> Result<Option<RayHit>, NotLoaded> {
        let first = |chunks: &dyn Chunks, structure, frame: Transform, reach| {
            let (origin, direction) = (frame.local_point(origin), frame.rotation.conjugate() * direction);
            let mut found = None;
            cast_ray(self.terrain(chunks), origin, direction, reach, Outline::Selection, &mut |hit| {
                let BlockHit { cell: at, face, distance, point, .. } = hit;
                let (cell, upper_half) = (Cell { structure, at }, point.y - f64::from(at.y) > 0.5);
                found = Some(RayHit { cell, face, upper_half, point: frame.point(point), distance });
                false
            })?;
            Ok(found)
        };
        let mut nearest = None;
        for &id in &self.nodes.structures {
            let Some((structure, frame)) = self.structure(id).zip(self.shown(id)) else { continue };
            let (chunks, bounds) = structure.form(&self.table);
            // A block may overhang its cell.
            if distance(bounds, frame, origin) <= reach + 2.0
                && let Some(hit) = first(&chunks, Some(id), frame, reach)?
            {
                (nearest, reach) = (Some(hit), hit.distance);
            }
        }
        Ok(first(&Ground(self), None, Transform::default(), reach)?.or(nearest))
    }
}
