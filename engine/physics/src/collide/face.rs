//! The sides of a brick, and the part of a piece that lies over one.

use glam::DVec3;
use rapier3d_f64::parry::bounding_volume::Aabb;
use rapier3d_f64::parry::shape::PolygonalFeature;

use super::Piece;

/// How far beyond a side, and how far in from its edges, a probe looks for a neighbour.
const PROBE: f64 = 1e-3;
/// How far a probe moves toward the middle of the other shape. A corner that is pressed into the foot of a wall is
/// under the wall and within the floor, and yet it touches both.
const NUDGE: f64 = 0.05;

/// One of the six sides of a box.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Side {
    pub axis: usize,
    /// 1 or -1.
    pub sign: f64,
}

impl Side {
    pub const TOP: Self = Self { axis: 1, sign: 1.0 };

    /// The side on `axis` that `direction` leans toward.
    pub fn toward(direction: DVec3, axis: usize) -> Self {
        Self { axis, sign: direction[axis].signum() }
    }

    pub fn normal(self) -> DVec3 {
        DVec3::AXES[self.axis] * self.sign
    }

    /// How far a point is in front of this side of a box.
    pub fn height(self, bounds: &Aabb, point: DVec3) -> f64 {
        (point[self.axis] - self.plane(bounds)) * self.sign
    }

    /// Whether a point lies straight in front of this side of a box, or straight behind it.
    pub fn faces(self, bounds: &Aabb, point: DVec3) -> bool {
        self.across().iter().all(|&axis| (bounds.mins[axis]..=bounds.maxs[axis]).contains(&point[axis]))
    }

    /// The place that is solid if this side is hidden at `point`, as seen by a shape whose middle is `seen_from`.
    pub fn probe(self, bounds: &Aabb, point: DVec3, seen_from: DVec3) -> DVec3 {
        let inset = bounds.half_extents().min(DVec3::splat(PROBE));
        let nudged = point + (seen_from - point).clamp(DVec3::splat(-NUDGE), DVec3::splat(NUDGE));
        let mut probe = nudged.max(bounds.mins + inset).min(bounds.maxs - inset);
        probe[self.axis] = self.plane(bounds) + self.sign * PROBE;
        probe
    }

    fn plane(self, bounds: &Aabb) -> f64 {
        if self.sign > 0.0 { bounds.maxs[self.axis] } else { bounds.mins[self.axis] }
    }

    fn across(self) -> [usize; 2] {
        [(self.axis + 1) % 3, (self.axis + 2) % 3]
    }
}

/// Room to cut a polygon.
#[derive(Default)]
pub(super) struct Clipper {
    corners: Vec<DVec3>,
    spare: Vec<DVec3>,
}

impl Clipper {
    /// The corners of the piece's face that looks at `side`, cut down to what lies over that side.
    pub fn clip(&mut self, piece: &Piece<'_>, bounds: &Aabb, side: Side) -> &[DVec3] {
        let (shape, toward) = (piece.shape, piece.pose.rotation.inverse() * -side.normal());
        let (mut radius, mut tip) = (0.0, None);
        self.corners.clear();
        if let Some(ball) = shape.as_ball() {
            radius = ball.radius;
            self.corners.push(DVec3::ZERO);
        } else if let Some(hull) = shape.as_convex_polyhedron() {
            // A `PolygonalFeature` keeps only four corners of a face, on which a barrel would not stand.
            let face =
                hull.faces().iter().max_by(|a, b| a.normal.dot(toward).total_cmp(&b.normal.dot(toward)));
            let range = face.map_or(0..0, |face| {
                let first = face.first_vertex_or_edge as usize;
                first..first + face.num_vertices_or_edges as usize
            });
            self.corners
                .extend(hull.vertices_adj_to_face()[range].iter().map(|&at| hull.points()[at as usize]));
            tip = shape.as_support_map().map(|shape| piece.pose * shape.local_support_point(toward));
        } else if let Some((features, border)) = shape.as_polygonal_feature_map() {
            let mut feature = PolygonalFeature::default();
            features.local_support_feature(toward, &mut feature);
            radius = border;
            self.corners.extend(&feature.vertices[..feature.num_vertices]);
        }
        for corner in &mut self.corners {
            *corner = piece.pose * *corner - side.normal() * radius;
        }
        if !self.corners.iter().all(|corner| side.faces(bounds, *corner)) {
            for axis in side.across() {
                [1.0, -1.0].into_iter().for_each(|sign| self.cut(bounds, Side { axis, sign }));
            }
        }
        // The face that is most nearly level need not have the lowest corner.
        self.corners.extend(tip.filter(|tip| side.faces(bounds, *tip)));
        &self.corners
    }

    /// Keeps what is behind a side.
    fn cut(&mut self, bounds: &Aabb, side: Side) {
        let Some(&(mut from)) = self.corners.last() else { return };
        self.spare.clear();
        for &to in &self.corners {
            let (a, b) = (side.height(bounds, from), side.height(bounds, to));
            if (a > 0.0) != (b > 0.0) {
                self.spare.push(from + (to - from) * (a / (a - b)));
            }
            if b <= 0.0 {
                self.spare.push(to);
            }
            from = to;
        }
        std::mem::swap(&mut self.corners, &mut self.spare);
    }
}
