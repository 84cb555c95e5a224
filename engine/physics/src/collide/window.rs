//! Where one convex piece touches the bricks around it.
//!
//! A brick alone would push along a side that its neighbour hides, and a sliding body would trip on the seam. So the
//! bricks near the piece are merged once more, and a touch on a hidden side is dropped or moved to an open one.

use glam::{DMat3, DVec3};
use rapier3d_f64::math::Pose;
use rapier3d_f64::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d_f64::parry::query::{ContactManifold, DefaultQueryDispatcher, PersistentQueryDispatcher};
use rapier3d_f64::parry::shape::Cuboid;

use super::face::{Clipper, Side};
use super::{Piece, Touch};
use crate::blocks::{Brick, Voxels, merge};

/// An overlap that is deeper than resting bodies have.
const DEEP: f64 = 0.02;
/// The cosine of an angle within which two faces lie flat on each other.
const FLAT: f64 = 0.9999;
/// The cosine of the largest angle by which a normal is turned away from a hidden side.
const TURN: f64 = 0.99;
/// How far ahead an edge is met. The solver takes it for a plane, which would deflect a body that only passes by.
/// This is more than the gap that a sweep may leave.
const EDGE_MARGIN: f64 = 0.04;

#[derive(Default)]
pub(super) struct Window {
    area: Option<Aabb>,
    /// Those in the area, cut down to it.
    bricks: Vec<Brick>,
    clipper: Clipper,
    manifold: ContactManifold<(), ()>,
}

/// A piece, and what is needed to meet it.
struct Guest<'a> {
    piece: &'a Piece<'a>,
    bounds: Aabb,
    centre: DVec3,
    margin: f64,
}

impl Window {
    /// Adds where a piece is within `margin` of the grid. Returns false if the grid's bricks are not at hand.
    pub fn touch(&mut self, grid: &Voxels, piece: &Piece<'_>, margin: f64, out: &mut Vec<Touch>) -> bool {
        let guest = Guest { piece, bounds: piece.bounds(), centre: piece.centre(), margin };
        let area = guest.bounds.loosened(margin);
        self.area = Some(area);
        self.bricks.clear();
        let is_whole = grid.bricks(&area, &mut |brick| {
            let bounds = Aabb::new(brick.bounds.mins.max(area.mins), brick.bounds.maxs.min(area.maxs));
            if bounds.extents().min_element() > 0.0 {
                self.bricks.push(Brick { bounds, ..*brick });
            }
        });
        if is_whole {
            merge(&mut self.bricks);
            for index in 0..self.bricks.len() {
                self.meet(self.bricks[index], &guest, out);
            }
        }
        is_whole
    }

    fn meet(&mut self, brick: Brick, guest: &Guest<'_>, out: &mut Vec<Touch>) {
        let bounds = &brick.bounds;
        let gaps = (guest.bounds.mins - bounds.maxs).max(bounds.mins - guest.bounds.maxs);
        let outward = guest.bounds.center() - bounds.center();
        let nearest = Side::toward(outward, gaps.max_position());
        if gaps.max_element() > -DEEP
            && guest.is_squarely_over(bounds, nearest)
            && self.touch_side(&brick, nearest, guest, f64::MIN, out)
        {
            return;
        }

        let Some(deepest) = self.find_manifold(bounds, guest) else { return self.lift(&brick, guest, out) };
        let normal = self.manifold.local_n1;
        let open = DVec3::from_array([0, 1, 2].map(|axis| {
            let probe = || Side::toward(normal, axis).probe(bounds, deepest.0, guest.centre);
            if normal[axis].abs() > 1e-9 && self.is_solid(probe()) { 0.0 } else { normal[axis] }
        }));
        // Two pieces that are apart must not be told that they overlap.
        let floor = if deepest.1 > 0.0 { 0.0 } else { f64::MIN };
        if normal.abs().max_element() > FLAT {
            let side = Side::toward(normal, normal.abs().max_position());
            if self.touch_side(&brick, side, guest, floor, out) {
                return;
            }
        }
        if open.length() > TURN {
            let materials = [brick.material, guest.piece.material];
            let normal = open.normalize();
            if deepest.1 > EDGE_MARGIN {
                return;
            }
            out.extend(self.manifold.points.iter().filter(|point| point.dist <= guest.margin).map(|point| {
                Touch { point: bounds.center() + point.local_p1, normal, gap: point.dist, materials }
            }));
            return;
        }

        // The shortest way out is through a neighbour. Take the shortest that the piece's middle is already past.
        let mut axes = [0, 1, 2];
        axes.sort_by(|&a, &b| gaps[b].total_cmp(&gaps[a]));
        for side in axes.map(|axis| Side::toward(guest.centre - bounds.center(), axis)) {
            if side.height(bounds, guest.centre) >= 0.0 && self.touch_side(&brick, side, guest, floor, out) {
                return;
            }
        }
        self.lift(&brick, guest, out);
    }

    /// Makes a piece rise if it is buried in a brick.
    fn lift(&mut self, brick: &Brick, guest: &Guest<'_>, out: &mut Vec<Touch>) {
        if brick.bounds.contains_local_point(guest.bounds.center()) {
            // All of its underside is pushed, so that it does not tip.
            let whole = guest.bounds.loosened(guest.margin);
            let corners = self.clipper.clip(guest.piece, &whole, Side::TOP);
            out.extend(corners.iter().map(|corner| touch_at(*corner, brick, Side::TOP, guest)));
        }
    }

    /// Adds the touches on the open part of one side, and says whether there were any.
    fn touch_side(
        &mut self,
        brick: &Brick,
        side: Side,
        guest: &Guest<'_>,
        floor: f64,
        out: &mut Vec<Touch>,
    ) -> bool {
        let before = out.len();
        let mut clipper = std::mem::take(&mut self.clipper);
        let corners = clipper.clip(guest.piece, &brick.bounds, side);
        out.extend(corners.iter().map(|corner| touch_at(*corner, brick, side, guest)).filter(|touch| {
            (floor..=guest.margin).contains(&touch.gap)
                && !self.is_solid(side.probe(&brick.bounds, touch.point, guest.centre))
        }));
        self.clipper = clipper;
        out.len() > before
    }

    /// Asks parry about a brick alone. Returns the deepest point on the brick, and the gap there.
    fn find_manifold(&mut self, bounds: &Aabb, guest: &Guest<'_>) -> Option<(DVec3, f64)> {
        let Piece { shape, pose, .. } = guest.piece;
        let place = Pose::from_parts(pose.translation - bounds.center(), pose.rotation);
        let (cuboid, manifold) = (Cuboid::new(bounds.half_extents()), &mut self.manifold);
        manifold.clear();
        manifold.local_n1 = DVec3::ZERO;
        DefaultQueryDispatcher
            .contact_manifold_convex_convex(&place, &cuboid, *shape, None, None, guest.margin, manifold)
            .ok()?;
        let deepest = manifold.find_deepest_contact().filter(|point| point.dist <= guest.margin)?;
        Some((bounds.center() + deepest.local_p1, deepest.dist))
    }

    /// What is outside the window counts as solid, since a side that was cut there is no way out.
    fn is_solid(&self, point: DVec3) -> bool {
        !self.area.is_some_and(|area| area.contains_local_point(point))
            || self.bricks.iter().any(|brick| brick.bounds.contains_local_point(point))
    }
}

impl Guest<'_> {
    /// Whether the side's own normal is sure to be right: the nearest point is over it, or a box lies flat on it.
    fn is_squarely_over(&self, bounds: &Aabb, side: Side) -> bool {
        let Piece { shape, pose, .. } = self.piece;
        let lies_flat = || DMat3::from_quat(pose.rotation).row(side.axis).abs().max_element() > FLAT;
        shape
            .as_support_map()
            .is_some_and(|shape| side.faces(bounds, shape.support_point(pose, -side.normal())))
            || shape.as_cuboid().is_some() && lies_flat()
    }
}

fn touch_at(corner: DVec3, brick: &Brick, side: Side, guest: &Guest<'_>) -> Touch {
    let (normal, gap) = (side.normal(), side.height(&brick.bounds, corner));
    Touch { point: corner - normal * gap, normal, gap, materials: [brick.material, guest.piece.material] }
}
