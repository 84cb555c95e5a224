//! Convex obstacles that do not lie along the axes of the walker's frame.
//!
//! Nothing is exact here, so the walker keeps a thin skin of air from them. It is an upright cylinder to them, except
//! that a box is measured along few enough directions that an upright one acts just as a block does. So a walker that
//! changes frames keeps its shape towards everything.

use glam::{DMat3, DVec3};
use parry3d_f64::math::Pose;
use parry3d_f64::query::contact;
use parry3d_f64::shape::{Cylinder, Shape};

use crate::Aabb;
use crate::exact::level;

/// The gap at which a walker stops.
pub(super) const SKIN: f64 = 1.0 / 512.0;

/// A motion that leaves at least this gap meets nothing, so that sliding along a seam does not catch on it.
pub(super) const GRAZE: f64 = SKIN / 2.0;

/// A walker's size.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub radius: f64,
    pub height: f64,
}

#[derive(Clone, Copy)]
pub(super) enum Piece<'a> {
    Box { centre: DVec3, half: DVec3, axes: &'a DMat3 },
    Convex { pose: Pose, shape: &'a dyn Shape },
    Character { feet: DVec3, size: Size },
}

/// How far apart a walker and a piece are. It is negative if they overlap.
#[derive(Clone, Copy)]
pub(super) struct Gap {
    pub width: f64,
    /// The direction, away from the piece, in which it is measured.
    pub normal: DVec3,
}

impl Size {
    #[inline]
    pub fn at(self, feet: DVec3) -> Aabb {
        let Self { radius, height } = self;
        Aabb { min: feet - DVec3::new(radius, 0.0, radius), max: feet + DVec3::new(radius, height, radius) }
    }

    /// How far the cylinder reaches from its middle in a direction.
    fn reach(self, direction: DVec3) -> f64 {
        self.radius * level(direction).length() + self.height / 2.0 * direction.y.abs()
    }
}

impl Piece<'_> {
    pub fn gap(&self, feet: DVec3, size: Size) -> Gap {
        let to_middle = |from: DVec3| feet - from + DVec3::Y * (size.height / 2.0);
        match *self {
            Self::Box { centre, half, axes } => box_gap(to_middle(centre), half, axes, size),
            Self::Convex { pose, shape } => {
                convex_gap(Pose::from_parts(-to_middle(pose.translation), pose.rotation), shape, size)
            }
            Self::Character { feet: other, size: own } => {
                let apart = feet - other;
                let normal = level(apart).normalize_or(DVec3::X);
                Gap { width: level(apart).length() - size.radius - own.radius, normal }
                    .or_wider(Gap { width: apart.y - own.height, normal: DVec3::Y })
                    .or_wider(Gap { width: -apart.y - size.height, normal: DVec3::NEG_Y })
            }
        }
    }

    /// The share of a motion after which a walker at the origin stops, and the surface's normal.
    /// A piece that it is already well inside does not stop it.
    pub fn sweep(&self, motion: DVec3, size: Size) -> Option<(f64, DVec3)> {
        // The gap is a convex function of the share, so following its tangent never passes the surface.
        let (mut share, mut tries, mut is_close) = (0.0, 0, false);
        loop {
            let Gap { width, normal } = self.gap(motion * share, size);
            let closing = -motion.dot(normal);
            let is_inside = tries == 0 && width < -GRAZE;
            if is_inside || closing < 1e-12 || width - closing * (1.0 - share) >= GRAZE {
                return None;
            }
            (tries, is_close) = (tries + 1, is_close || (tries == 0 && width <= SKIN * 1.25));
            if width <= GRAZE * 1.1 || tries == 16 {
                // Leaving a walker that is close enough where it is lets it come to rest.
                let share = if is_close { 0.0 } else { share + (width - SKIN).min(0.0) / closing };
                return Some((share.max(0.0), normal));
            }
            share += (width - GRAZE) / closing;
        }
    }

    /// Its lowest and highest Y.
    pub fn heights(&self) -> (f64, f64) {
        match *self {
            Self::Box { centre, half, axes } => {
                let reach = axes.row(1).abs().dot(half);
                (centre.y - reach, centre.y + reach)
            }
            Self::Convex { pose, shape } => {
                let bounds = shape.compute_aabb(&pose);
                (bounds.mins.y, bounds.maxs.y)
            }
            Self::Character { feet, size } => (feet.y, feet.y + size.height),
        }
    }

    /// A point near its middle.
    pub fn centre(&self) -> DVec3 {
        match *self {
            Self::Box { centre, .. } | Self::Character { feet: centre, .. } => centre,
            Self::Convex { pose, .. } => pose.translation,
        }
    }
}

impl Gap {
    fn or_wider(self, other: Self) -> Self {
        if other.width > self.width { other } else { self }
    }
}

/// `apart` leads from the box's centre to the walker's middle.
fn box_gap(apart: DVec3, half: DVec3, axes: &DMat3, size: Size) -> Gap {
    let along = |axis: DVec3| {
        let (distance, own) = (apart.dot(axis), (axes.transpose() * axis).abs().dot(half));
        Gap { width: distance.abs() - own - size.reach(axis), normal: axis * distance.signum() }
    };
    let mut gap = along(DVec3::Y);
    for edge in [axes.x_axis, axes.y_axis, axes.z_axis] {
        gap = gap.or_wider(along(edge));
        // The walker's upright side against an edge of a tilted box.
        if axes.y_axis.y < 1.0 && edge.y.abs() < 0.9 {
            gap = gap.or_wider(along(edge.cross(DVec3::Y).normalize()));
        }
    }
    gap
}

/// `pose` is counted from the walker's middle.
fn convex_gap(pose: Pose, shape: &dyn Shape, size: Size) -> Gap {
    let Some(support) = shape.as_support_map() else { return Gap { width: f64::INFINITY, normal: DVec3::Y } };
    let along = |normal: DVec3| Gap {
        width: -support.support_point(&pose, normal).dot(normal) - size.reach(normal),
        normal,
    };
    let walker = Cylinder::new(size.height / 2.0, size.radius);
    let found = contact(&pose, shape, &Pose::IDENTITY, &walker, 1e4).ok().flatten();
    let found = found.filter(|found| found.dist.is_finite() && found.normal1.is_normalized());
    // Parry's search is approximate and can fail, so a true gap along its normal bounds what it claims.
    let mut gap = match found {
        Some(found) => {
            Gap { width: found.dist.min(along(found.normal1).width + 8.0 * SKIN), normal: found.normal1 }
        }
        None => along((-pose.translation).normalize_or(DVec3::Y)),
    };
    // A flat side's own normal has no noise, so it wins a near tie.
    gap.width -= 1e-6;
    let wanted = pose.rotation.inverse() * gap.normal;
    let face = match (shape.as_triangle(), shape.as_convex_polyhedron()) {
        (Some(triangle), _) => triangle.normal().map(|normal| normal * normal.dot(wanted).signum()),
        (_, Some(hull)) => {
            hull.faces().iter().map(|face| face.normal).max_by(|a, b| a.dot(wanted).total_cmp(&b.dot(wanted)))
        }
        _ => None,
    };
    let sides = [DVec3::Y, DVec3::NEG_Y].into_iter().chain(face.map(|normal| pose.rotation * normal));
    sides.map(along).fold(gap, Gap::or_wider)
}
