//! Where shapes meet blocks: rapier's contacts with them, and casts of one shape against another.

mod dispatch;
mod face;
mod hooks;
mod manifolds;
mod piece;
mod window;

pub(crate) use dispatch::Dispatcher;
pub(crate) use hooks::{Hooks, Label};
pub(crate) use piece::{Piece, pieces, swept};

use glam::DVec3;
use rapier3d_f64::math::Pose;
use worldd_schema::Transform;

/// A place where a shape touches a brick or nearly does, in the brick's grid.
#[derive(Clone, Copy)]
struct Touch {
    /// On the brick.
    point: DVec3,
    /// Out of the brick.
    normal: DVec3,
    /// How far along the normal the shape is. Below 0 they overlap.
    gap: f64,
    /// The brick's and the shape's.
    materials: [crate::blocks::Material; 2],
}

impl Touch {
    fn point_on_shape(&self) -> DVec3 {
        self.point + self.normal * self.gap
    }
}

pub(crate) fn pose_of(transform: &Transform) -> Pose {
    Pose::from_parts(transform.position, transform.rotation)
}
