//! What a shape overlaps, and what it meets as it moves.

use glam::DVec3;
use rapier3d_f64::geometry::SharedShape;
use rapier3d_f64::math::Pose;
use rapier3d_f64::parry::bounding_volume::Aabb;
use worldd_motion::{Shape, Terrain, block_boxes};
use worldd_schema::{NodeId, Transform};
use worldd_voxel::NotLoaded;

use super::{GRAZE, keep_nearest};
use crate::body::MAX_MOVING_SIDE;
use crate::collide::{Piece, pieces, pose_of, swept};
use crate::error::{FARTHEST, at_most, within};
use crate::{Body, CastFilter, Hit, PhysicsError, Space, Touched, characters};

const MAX_MOTION: f64 = 1024.0;
/// A cast goes in legs of at least this length, so that it reads few cells off its way and none past its hit.
const LEG: f64 = 2.0;

type Visit<'a> = &'a mut dyn FnMut(Touched, Piece<'_>);

impl Space<'_> {
    /// The first thing that a shape meets as it moves without turning. It slides along what it only touches.
    pub fn cast(
        &self,
        shape: &Shape,
        from: impl Into<Transform>,
        motion: DVec3,
        filter: &CastFilter,
    ) -> Result<Option<Hit>, PhysicsError> {
        let ((shape, pose), length) = (place(shape, from.into())?, motion.length());
        within("the length of a cast's motion", length, 0.0..=MAX_MOTION)?;
        let bounds = shape.compute_aabb(&pose);
        let legs = (length / LEG.max(bounds.extents().max_element())).ceil().max(1.0);
        let (leg, mut nearest) = (motion / legs, None::<Hit>);
        for done in (0..legs as u32).map(f64::from) {
            let pose = Pose::from_parts(pose.translation + leg * done, pose.rotation);
            self.visit_near(&swept(&bounds.translated(leg * done), leg), filter, &mut |what, target| {
                pieces(&*shape, &pose, &swept(&target.bounds(), -leg), &mut |piece| {
                    if let Some(strike) = piece.cast(GRAZE, leg, &target) {
                        let grazed = GRAZE / motion.normalize_or_zero().dot(strike.normal).abs().max(0.1);
                        let distance = ((done + strike.time) * length / legs - grazed).max(0.0);
                        keep_nearest(
                            &mut nearest,
                            Hit { what, point: strike.point, normal: strike.normal, distance },
                        );
                    }
                });
            })?;
            if nearest.is_some() {
                break;
            }
        }
        Ok(nearest)
    }

    /// The blocks, bodies and characters that a shape overlaps, in order. Touching is not enough.
    pub fn overlaps(
        &self,
        shape: &Shape,
        at: impl Into<Transform>,
        filter: &CastFilter,
    ) -> Result<Vec<Touched>, PhysicsError> {
        let ((shape, pose), mut found) = (place(shape, at.into())?, Vec::new());
        self.visit_near(&shape.compute_aabb(&pose), filter, &mut |what, target| {
            pieces(&*shape, &pose, &target.bounds(), &mut |piece| {
                if found.last() != Some(&what) && piece.overlaps(GRAZE, &target) {
                    found.push(what);
                }
            });
        })?;
        found.sort_unstable();
        found.dedup();
        Ok(found)
    }

    /// Visits the pieces of all that may touch an area.
    fn visit_near(&self, area: &Aabb, filter: &CastFilter, visit: Visit<'_>) -> Result<(), NotLoaded> {
        if filter.has(Body::TERRAIN) {
            visit_blocks(self.terrain, None, &Pose::IDENTITY, area, visit)?;
        }
        for (_, entry) in self.table.near(*area).filter(|(_, entry)| filter.finds(entry)) {
            let pose = pose_of(&entry.transform);
            let Some(blocks) = self.blocks_of(entry) else {
                pieces(&*entry.shape, &pose, area, &mut |piece| visit(Touched::Body(entry.id()), piece));
                continue;
            };
            if let Some(area) =
                area.transform_by(&pose.inverse()).intersection(&entry.shape.compute_local_aabb())
            {
                visit_blocks(
                    Terrain::new(&blocks, self.terrain.shapes),
                    Some(entry.id()),
                    &pose,
                    &area,
                    visit,
                )?;
            }
        }
        if filter.has(Body::CHARACTERS) {
            characters::within(self.characters, area, |character| {
                if filter.finds_character(&character) {
                    Piece::of_box(&character.bounds(), &Pose::IDENTITY, |piece| {
                        visit(Touched::Character(character.id), piece)
                    });
                }
            });
        }
        Ok(())
    }
}

/// `area` is in the grid's frame.
fn visit_blocks(
    terrain: Terrain<'_>,
    structure: Option<NodeId>,
    pose: &Pose,
    area: &Aabb,
    visit: Visit<'_>,
) -> Result<(), NotLoaded> {
    block_boxes(terrain, area.mins, area.maxs, &mut |cell, min, max| {
        Piece::of_box(&Aabb::new(min, max), pose, |piece| visit(Touched::Block { structure, cell }, piece));
    })
}

fn place(shape: &Shape, at: Transform) -> Result<(SharedShape, Pose), PhysicsError> {
    let shape = shape.build().map_err(PhysicsError::Invalid)?;
    let shape = shape.ok_or_else(|| PhysicsError::Invalid("a query's shape can't be `Blocks`".into()))?;
    within(
        "the longest side of a query's shape",
        shape.compute_local_aabb().extents().max_element(),
        0.0..=MAX_MOVING_SIDE,
    )?;
    at_most("a query's position", at.position, FARTHEST)?;
    within("the length of a query's rotation", at.rotation.length(), 1e-6..=1e6)?;
    Ok((shape, Pose::from_parts(at.position, at.rotation.normalize())))
}
