//! Tells rapier how blocks meet any shape, and leaves other pairs to parry.

use glam::DVec3;
use parking_lot::Mutex;
use rapier3d_f64::geometry::{ContactData, ContactManifold, ContactManifoldData};
use rapier3d_f64::math::Pose;
use rapier3d_f64::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d_f64::parry::query::details::NormalConstraints;
use rapier3d_f64::parry::query::{
    ClosestPoints, Contact, ContactManifoldsWorkspace, DefaultQueryDispatcher, NonlinearRigidMotion,
    PersistentQueryDispatcher, QueryDispatcher, ShapeCastHit, ShapeCastOptions, ShapeDistance,
    ShapeIntersection, Unsupported,
};
use rapier3d_f64::parry::shape::Shape;

use super::face::Side;
use super::manifolds::Reducer;
use super::window::Window;
use super::{Piece, Touch, pieces};
use crate::blocks::{Build, Voxels};

#[derive(Default)]
pub(crate) struct Dispatcher(Mutex<Scratch>);

#[derive(Default)]
struct Scratch {
    window: Window,
    touches: Vec<Touch>,
    reducer: Reducer,
}

impl PersistentQueryDispatcher<ContactManifoldData, ContactData> for Dispatcher {
    fn contact_manifolds(
        &self,
        pos12: &Pose,
        first: &dyn Shape,
        second: &dyn Shape,
        margin: f64,
        manifolds: &mut Vec<ContactManifold>,
        workspace: &mut Option<ContactManifoldsWorkspace>,
    ) -> Result<(), Unsupported> {
        // Of two grids, the smaller is taken apart.
        let size = |shape| Voxels::build_of(shape).map_or(usize::MAX, |build| build.tiles().len());
        let (grid, shape, flipped) = match (Voxels::of(first), Voxels::of(second)) {
            (None, None) => {
                return DefaultQueryDispatcher
                    .contact_manifolds(pos12, first, second, margin, manifolds, workspace);
            }
            (Some(grid), None) => (grid, second, false),
            (Some(grid), Some(_)) if size(first) >= size(second) => (grid, second, false),
            (_, Some(grid)) => (grid, first, true),
        };
        let pose = if flipped { pos12.inverse() } else { *pos12 };
        let scratch = &mut *self.0.lock();
        scratch.touches.clear();
        if scratch.touch(grid, shape, &pose, margin) {
            scratch.reducer.write(&mut scratch.touches, &pose, flipped, manifolds);
        } else {
            // The body waits for a chunk, or woke within this step. Its contacts hold unless it was moved.
            for manifold in manifolds {
                manifold.update_separations(pos12);
                manifold.points.retain(|point| point.local_p1.distance(*pos12 * point.local_p2) < 0.1);
            }
        }
        Ok(())
    }

    fn contact_manifold_convex_convex(
        &self,
        pos12: &Pose,
        a: &dyn Shape,
        b: &dyn Shape,
        normals_a: Option<&dyn NormalConstraints>,
        normals_b: Option<&dyn NormalConstraints>,
        margin: f64,
        manifold: &mut ContactManifold,
    ) -> Result<(), Unsupported> {
        DefaultQueryDispatcher
            .contact_manifold_convex_convex(pos12, a, b, normals_a, normals_b, margin, manifold)
    }
}

impl Scratch {
    /// Finds where a shape at `pose` touches a grid. Returns false if the grid's bricks are not at hand.
    fn touch(&mut self, grid: &Voxels, shape: &dyn Shape, pose: &Pose, margin: f64) -> bool {
        let mut is_whole = true;
        let Some(build) = Voxels::build_of(shape) else {
            pieces(shape, pose, &grid.compute_local_aabb().loosened(margin), &mut |piece| {
                is_whole &= self.window.touch(grid, &piece, margin, &mut self.touches);
            });
            return is_whole;
        };
        for tile in build.tiles() {
            let mut is_near = false;
            is_whole &=
                grid.bricks(&tile.bounds.transform_by(pose).loosened(margin), &mut |_| is_near = true);
            for brick in tile.bricks.iter().filter(|_| is_near) {
                let before = self.touches.len();
                Piece::of_box(&brick.bounds, pose, |piece| {
                    self.window.touch(
                        grid,
                        &Piece { material: brick.material, ..piece },
                        margin,
                        &mut self.touches,
                    )
                });
                let hidden = |touch: &mut Touch| is_hidden(build, &brick.bounds, pose, touch);
                self.touches.extract_if(before.., hidden).for_each(drop);
            }
        }
        is_whole
    }
}

/// Whether a touch pushes on a side of a structure's brick that another of its bricks hides.
fn is_hidden(build: &Build, bounds: &Aabb, pose: &Pose, touch: &Touch) -> bool {
    let point = pose.inverse_transform_point(touch.point_on_shape());
    let outward = pose.rotation.inverse() * -touch.normal;
    (0..3).filter(|&axis| outward[axis].abs() > 0.1).map(|axis| Side::toward(outward, axis)).any(|side| {
        let mut is_solid = false;
        if side.height(bounds, point) > -0.01 {
            let probe = side.probe(bounds, point, bounds.center());
            build.bricks(&Aabb::new(probe, probe), &mut |_| is_solid = true);
        }
        is_solid
    })
}

/// A step asks for manifolds alone, so the rest need not know blocks.
macro_rules! leave_to_parry {
    ($($name:ident($($argument:ident: $type:ty),*) -> $answer:ty;)*) => {$(
        fn $name(&self, $($argument: $type),*) -> Result<$answer, Unsupported> {
            DefaultQueryDispatcher.$name($($argument),*)
        }
    )*};
}

impl QueryDispatcher for Dispatcher {
    leave_to_parry! {
        intersection_test(pose: &Pose, a: &dyn Shape, b: &dyn Shape) -> ShapeIntersection;
        distance(pose: &Pose, a: &dyn Shape, b: &dyn Shape) -> ShapeDistance;
        contact(pose: &Pose, a: &dyn Shape, b: &dyn Shape, margin: f64) -> Option<Contact>;
        closest_points(pose: &Pose, a: &dyn Shape, b: &dyn Shape, reach: f64) -> ClosestPoints;
        cast_shapes(pose: &Pose, velocity: DVec3, a: &dyn Shape, b: &dyn Shape, options: ShapeCastOptions)
            -> Option<ShapeCastHit>;
        cast_shapes_nonlinear(
            way_a: &NonlinearRigidMotion, a: &dyn Shape, way_b: &NonlinearRigidMotion, b: &dyn Shape,
            start: f64, end: f64, stop_at_penetration: bool
        ) -> Option<ShapeCastHit>;
    }
}
