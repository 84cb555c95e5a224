//! Any shape as convex pieces, and what is asked of two pieces.

use glam::DVec3;
use rapier3d_f64::math::Pose;
use rapier3d_f64::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d_f64::parry::query::ShapeCastOptions;
use rapier3d_f64::parry::query::details::{
    cast_shapes_support_map_support_map, intersection_test_support_map_support_map,
};
use rapier3d_f64::parry::shape::{Cuboid, Shape, SupportMap};

use crate::blocks::{Material, Voxels};

/// A convex part of a shape.
#[derive(Clone, Copy)]
pub(crate) struct Piece<'a> {
    pub shape: &'a dyn Shape,
    pub pose: Pose,
    /// The solid that it bounds, in its own frame: itself, or for a triangle the whole mesh.
    pub solid: Aabb,
    pub material: Material,
}

/// Where a moving piece first meets another.
#[derive(Clone, Copy)]
pub(crate) struct Strike {
    /// The share of the motion before it, which is 0 if they overlap from the start.
    pub time: f64,
    pub point: DVec3,
    /// Out of what was struck.
    pub normal: DVec3,
}

/// Visits the pieces of a shape at `pose` that may touch `area`.
pub(crate) fn pieces(shape: &dyn Shape, pose: &Pose, area: &Aabb, visit: &mut dyn FnMut(Piece<'_>)) {
    let local = || area.transform_by(&pose.inverse());
    if let Some(voxels) = Voxels::of(shape) {
        voxels.bricks(&local(), &mut |brick| {
            Piece::of_box(&brick.bounds, pose, |piece| visit(Piece { material: brick.material, ..piece }));
        });
    } else if let Some(compound) = shape.as_compound() {
        for index in compound.bvh().intersect_aabb(&local()) {
            let (place, part) = &compound.shapes()[index as usize];
            visit(Piece::new(&**part, *pose * *place));
        }
    } else if let Some(mesh) = shape.as_trimesh() {
        let solid = mesh.local_aabb();
        for index in mesh.bvh().intersect_aabb(&local()) {
            visit(Piece { shape: &mesh.triangle(index), pose: *pose, solid, material: Material::PLAIN });
        }
    } else {
        visit(Piece::new(shape, *pose));
    }
}

/// All that a box passes over as it moves.
pub(crate) fn swept(bounds: &Aabb, motion: DVec3) -> Aabb {
    bounds.merged(&bounds.translated(motion))
}

impl<'a> Piece<'a> {
    fn new(shape: &'a dyn Shape, pose: Pose) -> Self {
        Self { shape, pose, solid: shape.compute_local_aabb(), material: Material::PLAIN }
    }

    /// Lends a box along the axes of `frame` as a piece.
    pub fn of_box<T>(bounds: &Aabb, frame: &Pose, lend: impl FnOnce(Piece<'_>) -> T) -> T {
        lend(Piece::new(
            &Cuboid::new(bounds.half_extents()),
            *frame * Pose::from_translation(bounds.center()),
        ))
    }

    pub fn bounds(&self) -> Aabb {
        self.shape.compute_aabb(&self.pose)
    }

    pub fn centre(&self) -> DVec3 {
        self.pose * self.solid.center()
    }

    /// Whether it overlaps `other` once it is shrunk by `inset`.
    pub fn overlaps(&self, inset: f64, other: &Piece<'_>) -> bool {
        let (Some(core), Some(target)) = (self.core(inset), other.shape.as_support_map()) else {
            return false;
        };
        intersection_test_support_map_support_map(&other.pose.inv_mul(&self.pose), target, &core)
    }

    /// Moves it, shrunk by `inset`, toward `other`. Shrinking lets it slide along what it rests on.
    pub fn cast(&self, inset: f64, motion: DVec3, other: &Piece<'_>) -> Option<Strike> {
        let options = ShapeCastOptions {
            compute_impact_geometry_on_penetration: false,
            ..ShapeCastOptions::with_max_time_of_impact(1.0)
        };
        let (place, way) = (other.pose.inv_mul(&self.pose), other.pose.rotation.inverse() * motion);
        let (target, core) = (other.shape.as_support_map()?, self.core(inset)?);
        let is_moving = motion.length() > 1e-9;
        if is_moving {
            let hit = cast_shapes_support_map_support_map(&place, way, target, &core, options)?;
            if hit.time_of_impact > 0.0 {
                // Where an edge of a block is met in the plane of a face, the floor goes on beyond it.
                let end = Pose::from_parts(place.translation + way * hit.time_of_impact, place.rotation);
                let is_level = |side: &DVec3| {
                    way.dot(*side) < 0.0
                        && core.support_point(&end, -*side).dot(*side)
                            > target.local_support_point(*side).dot(*side) - 1e-5
                };
                let sides = DVec3::AXES
                    .map(|axis| axis * -way.dot(axis).signum())
                    .into_iter()
                    .filter(|_| other.shape.as_cuboid().is_some());
                let side =
                    sides.filter(is_level).max_by(|a, b| a.dot(hit.normal1).total_cmp(&b.dot(hit.normal1)));
                let (point, normal) =
                    (other.pose * hit.witness1, other.pose.rotation * side.unwrap_or(hit.normal1));
                return Some(Strike { time: hit.time_of_impact, point, normal });
            }
        }
        (is_moving || self.overlaps(inset, other)).then(|| {
            let point = other.shape.project_point(&other.pose, self.centre(), true).point;
            Strike { time: 0.0, point, normal: -motion.normalize_or_zero() }
        })
    }

    /// No side comes in by more than nine tenths of the way to the centre.
    fn core(&self, inset: f64) -> Option<Core<'a>> {
        let scale = (1.0 - inset / self.solid.half_extents().max(DVec3::splat(1e-9))).max(DVec3::splat(0.1));
        Some(Core { shape: self.shape.as_support_map()?, centre: self.solid.center(), scale })
    }
}

struct Core<'a> {
    shape: &'a dyn SupportMap,
    centre: DVec3,
    scale: DVec3,
}

impl SupportMap for Core<'_> {
    fn local_support_point(&self, direction: DVec3) -> DVec3 {
        self.centre + (self.shape.local_support_point(direction * self.scale) - self.centre) * self.scale
    }
}
