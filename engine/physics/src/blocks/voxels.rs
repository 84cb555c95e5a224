//! The shape of a collider that is made of blocks.

use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;

use glam::DVec3;
use parking_lot::RwLock;
use rapier3d_f64::parry::bounding_volume::{Aabb, BoundingSphere};
use rapier3d_f64::parry::mass_properties::MassProperties;
use rapier3d_f64::parry::query::{PointProjection, PointQuery, Ray, RayCast, RayIntersection};
use rapier3d_f64::parry::shape::{FeatureId, Shape, ShapeType, TypedShape};

use super::{Brick, Build, Ground};

/// Half the size of the ground's collider, which holds every place that a node may be.
const WORLD: DVec3 = DVec3::splat(1e8);

#[derive(Clone)]
pub(crate) enum Voxels {
    World(Arc<RwLock<Ground>>),
    Structure(Build),
}

impl Voxels {
    pub fn of(shape: &dyn Shape) -> Option<&Self> {
        shape.as_shape()
    }

    /// The bricks of `shape`, if it is a structure.
    pub fn build_of(shape: &dyn Shape) -> Option<&Build> {
        match Self::of(shape)? {
            Self::World(_) => None,
            Self::Structure(build) => Some(build),
        }
    }

    /// Visits the bricks that touch `area`. Returns false if some are not at hand.
    pub fn bricks(&self, area: &Aabb, visit: &mut dyn FnMut(&Brick)) -> bool {
        match self {
            Self::World(ground) => ground.read().bricks(area, visit),
            Self::Structure(build) => {
                build.bricks(area, visit);
                true
            }
        }
    }
}

impl Shape for Voxels {
    fn compute_local_aabb(&self) -> Aabb {
        match self {
            Self::World(_) => Aabb::new(-WORLD, WORLD),
            Self::Structure(build) => build.bounds,
        }
    }

    fn compute_local_bounding_sphere(&self) -> BoundingSphere {
        self.compute_local_aabb().bounding_sphere()
    }

    fn clone_dyn(&self) -> Box<dyn Shape> {
        Box::new(self.clone())
    }

    fn scale_dyn(&self, _: DVec3, _: u32) -> Option<Box<dyn Shape>> {
        None
    }

    fn mass_properties(&self, density: f64) -> MassProperties {
        match self {
            Self::World(_) => MassProperties::default(),
            Self::Structure(build) => build.mass_properties(density),
        }
    }

    fn shape_type(&self) -> ShapeType {
        ShapeType::Custom
    }

    fn as_typed_shape(&self) -> TypedShape<'_> {
        TypedShape::Custom(self)
    }

    /// Half of a slab.
    fn ccd_thickness(&self) -> f64 {
        0.25
    }

    fn ccd_angular_thickness(&self) -> f64 {
        FRAC_PI_2
    }
}

// `Shape` demands these two, but a step asks neither, and queries read the cells themselves. They answer for the bounds.

impl RayCast for Voxels {
    fn cast_local_ray_and_get_normal(&self, ray: &Ray, reach: f64, solid: bool) -> Option<RayIntersection> {
        self.compute_local_aabb().cast_local_ray_and_get_normal(ray, reach, solid)
    }
}

impl PointQuery for Voxels {
    fn project_local_point(&self, point: DVec3, solid: bool) -> PointProjection {
        self.compute_local_aabb().project_local_point(point, solid)
    }

    fn project_local_point_and_get_feature(&self, point: DVec3) -> (PointProjection, FeatureId) {
        self.compute_local_aabb().project_local_point_and_get_feature(point)
    }
}
