//! Finding the boxes and pieces in an area.

use glam::{DMat3, DVec3};
use parry3d_f64::bounding_volume::{Aabb as ParryBox, BoundingVolume};
use parry3d_f64::math::Pose;
use parry3d_f64::shape::Shape;
use worldd_schema::NodeId;
use worldd_voxel::{BlockPos, NotLoaded, StateId};

use super::piece::{Piece, SKIN, Size};
use crate::exact::snap3;
use crate::terrain::{cell_at, cells_near};
use crate::{Aabb, BlockShape, Cursor, Form, Shapes, Terrain};

/// The highest that a walker's head gets, in blocks.
pub(super) const CEILING: f64 = 4096.0;

/// Whose an obstacle is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    World,
    Body(NodeId),
    Character,
}

/// The cell that a box belongs to, and what it holds. The border and shapes have none.
pub(super) type Block = Option<(BlockPos, StateId)>;

/// Something with a frame of its own, placed in the walker's.
pub(super) struct Obstacle<'a> {
    pub owner: Owner,
    pub pose: Pose,
    /// Its velocity where the walker is, relative to the walker's frame.
    pub velocity: DVec3,
    pub content: Content<'a>,
}

pub(super) enum Content<'a> {
    /// The world, as a rider meets it. `pose` places the corner `anchor`, since the world's origin may be far away.
    World {
        terrain: Terrain<'a>,
        anchor: DVec3,
    },
    Solid(Form<'a>),
}

/// Visits the boxes of blocks that overlap an area, and says whether a liquid or a ladder is near.
/// With a `border`, the world's walls and ceiling are boxes too.
#[inline]
pub(super) fn boxes(
    cursor: &mut Cursor<'_>,
    border: Option<f64>,
    area: Aabb,
    mut visit: impl FnMut(Aabb, Block),
) -> Result<bool, NotLoaded> {
    let mut has_medium = false;
    cursor.scan(cells_near(area, cursor.terrain().shapes), |cell, state, shape| {
        has_medium |= shape.liquid | shape.climbable;
        for own in shape.boxes {
            let found = own.moved(cell.corner());
            if found.overlaps(&area) {
                visit(found, Some((cell, state)));
            }
        }
    })?;
    let Some(border) = border else { return Ok(has_medium) };
    let inside =
        Aabb { min: DVec3::new(-border, f64::MIN, -border), max: DVec3::new(border, CEILING, border) };
    if area.min.cmplt(inside.min).any() || area.max.cmpgt(inside.max).any() {
        for axis in 0..3 {
            let (mut low, mut high) = (area.grown(64.0), area.grown(64.0));
            (low.max[axis], high.min[axis]) = (inside.min[axis], inside.max[axis]);
            [low, high].into_iter().filter(|wall| wall.overlaps(&area)).for_each(|wall| visit(wall, None));
        }
    }
    Ok(has_medium)
}

/// Whether the block at a point passes a test, which is also given the point's height in its cell.
pub(super) fn block_is(
    cursor: &mut Cursor<'_>,
    point: DVec3,
    test: fn(BlockShape<'_>, f64) -> bool,
) -> Result<bool, NotLoaded> {
    let cell = cell_at(point);
    Ok(test(cursor.shape(cell)?, point.y - f64::from(cell.y)))
}

impl Obstacle<'_> {
    /// Visits at least the pieces that come within the skin of an area. The area and the pieces are counted from
    /// `feet`, so that rounding does not depend on how far out those are.
    pub fn pieces(
        &self,
        shapes: &Shapes,
        (feet, area): (DVec3, Aabb),
        visit: &mut dyn FnMut(Piece<'_>, Block),
    ) -> Result<(), NotLoaded> {
        let pose = Pose::from_parts(self.pose.translation - feet, self.pose.rotation);
        let (area, axes) = (area.grown(2.0 * SKIN), DMat3::from_quat(pose.rotation));
        let centre = axes.transpose() * (area.centre() - pose.translation);
        let half = axes.transpose().abs() * ((area.max - area.min) / 2.0);
        let own_area = Aabb { min: centre - half, max: centre + half };
        let mut visit_box = |found: Aabb, block| {
            let (centre, half) = (pose.translation + axes * found.centre(), (found.max - found.min) / 2.0);
            visit(Piece::Box { centre, half, axes: &axes }, block);
        };
        match self.content {
            Content::World { terrain, anchor } => {
                let (cursor, border) = (&mut Cursor::new(terrain), Some(terrain.bounds.border));
                boxes(cursor, border, own_area.moved(anchor), |found, block| {
                    visit_box(found.moved(-anchor), block)
                })?;
            }
            Content::Solid(Form::Blocks(chunks)) => {
                boxes(&mut Cursor::new(Terrain::new(&chunks, shapes)), None, own_area, visit_box)?;
            }
            Content::Solid(Form::Shape(shape)) => {
                let own_area = ParryBox::new(own_area.min, own_area.max);
                if let Some(composite) = shape.as_composite_shape() {
                    for index in composite.bvh().intersect_aabb(&own_area) {
                        composite.map_part_at(index, &mut |own, part, _| {
                            visit_convex(own.map_or(pose, |own| pose * *own), part, visit);
                        });
                    }
                } else if shape.compute_local_aabb().intersects(&own_area) {
                    visit_convex(pose, shape, visit);
                }
            }
            Content::Solid(Form::Character { width, height }) => {
                let (feet, size) = (pose.translation, Size { radius: width / 2.0, height });
                if size.at(feet).overlaps(&area) {
                    visit(Piece::Character { feet, size }, None);
                }
            }
        }
        Ok(())
    }

    /// As [`block_is`], for a point of the walker's frame.
    pub fn block_is(
        &self,
        shapes: &Shapes,
        point: DVec3,
        test: fn(BlockShape<'_>, f64) -> bool,
    ) -> Result<bool, NotLoaded> {
        let point = snap3(self.pose.rotation.inverse() * (point - self.pose.translation));
        match self.content {
            Content::World { terrain, anchor } => block_is(&mut Cursor::new(terrain), point + anchor, test),
            Content::Solid(Form::Blocks(chunks)) => {
                block_is(&mut Cursor::new(Terrain::new(&chunks, shapes)), point, test)
            }
            Content::Solid(_) => Ok(false),
        }
    }
}

fn visit_convex(pose: Pose, shape: &dyn Shape, visit: &mut dyn FnMut(Piece<'_>, Block)) {
    match shape.as_cuboid() {
        Some(cuboid) => {
            let axes = &DMat3::from_quat(pose.rotation);
            visit(Piece::Box { centre: pose.translation, half: cuboid.half_extents, axes }, None);
        }
        None => visit(Piece::Convex { pose, shape }, None),
    }
}
