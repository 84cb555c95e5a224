//! What a body can do, worked out from its settings with room for a follower's errors.

use glam::{DVec2, DVec3, Vec3Swizzles};
use worldd_motion::{Aabb, WalkSettings};

use crate::PathRequest;

/// How much room a body needs on each side, since nobody steers exactly.
const CLEARANCE: f64 = 1.0 / 128.0;
/// A body can't count on standing on less of a block than this.
const TOEHOLD: f64 = 1.0 / 16.0;
/// The controller's: a body swims once a liquid reaches this share of its height.
const WAIST: f64 = 0.4;
/// The highest jump that is planned, in blocks.
const MAX_JUMP: f64 = 16.0;
/// The share of the farthest jump that is trusted.
const TRUSTED_REACH: f64 = 0.75;
/// How long before the last foothold a leap begins, in blocks.
pub(crate) const TAKEOFF_MARGIN: f64 = 0.2;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Body {
    /// Half its width, with clearance.
    pub radius: f64,
    pub height: f64,
    pub waist: f64,
    /// Where in a cell its middle is: 0.5 if it spans an odd number of cells, and else 0.
    pub middle: f64,
    pub step: f64,
    /// The highest ledge that it jumps onto.
    pub jump: f64,
    pub drop: f64,
    /// What a block of swimming or climbing costs, or infinity.
    pub swim_cost: f64,
    pub climb_cost: f64,
    /// How high a jump takes it.
    pub apex: f64,
    /// The level speed that it surely keeps through a leap, or 0 if it does not leap.
    leap_speed: f64,
    gravity: f64,
}

impl Body {
    pub fn new(settings: &WalkSettings, request: &PathRequest) -> Self {
        let settings = settings.clamped();
        let radius = radius(settings.width);
        let pace = if request.sprint { settings.sprint_speed } else { settings.walk_speed };
        let apex = settings.jump_speed * settings.jump_speed / (2.0 * settings.gravity);
        // A jump starts against its ledge, so it takes some steering in the air.
        let apex = if settings.air_acceleration >= 1.0 && apex.is_finite() { apex } else { 0.0 };
        let after_run_up = (0.5 * settings.ground_drag * pace).sqrt();
        let leap_speed = pace.min(after_run_up).min(settings.air_acceleration / settings.air_drag);
        let cost_at = |speed: f64, allowed| {
            if allowed && speed > 0.0 { (pace / speed).max(1.0) } else { f64::INFINITY }
        };
        Self {
            radius,
            height: rounded_up(settings.height),
            waist: rounded_up(settings.height * WAIST),
            middle: (2.0 * radius).ceil() % 2.0 / 2.0,
            step: settings.step_height,
            jump: (apex - 0.05).clamp(0.0, MAX_JUMP),
            drop: request.max_drop.max(settings.step_height),
            swim_cost: cost_at(settings.swim_speed, request.swim),
            climb_cost: cost_at(settings.climb_speed, request.ladders),
            apex,
            leap_speed: if request.gaps && (0.25..=MAX_JUMP).contains(&apex) { leap_speed } else { 0.0 },
            gravity: settings.gravity,
        }
    }

    /// The space that it takes with its feet at a point.
    #[inline]
    pub fn at(&self, feet: DVec3) -> Aabb {
        self.between(feet.xz(), feet.xz(), feet.y, feet.y + self.height)
    }

    /// Seen from above, the part of it that something must be under for it to be sure to stand.
    #[inline]
    pub fn soles(&self, feet: DVec3) -> Aabb {
        let (space, margin) = (self.at(feet), (self.radius / 4.0).min(TOEHOLD));
        Aabb { min: space.min + margin, max: space.max - margin }
    }

    /// The space that it sweeps between two points, from one height to another.
    #[inline]
    pub fn between(&self, a: DVec2, b: DVec2, bottom: f64, top: f64) -> Aabb {
        let (min, max) = (a.min(b) - self.radius, a.max(b) + self.radius);
        Aabb { min: DVec3::new(min.x, bottom, min.y), max: DVec3::new(max.x, top, max.y) }
    }

    /// Whether it can leap to a spot that is `distance` ahead and `rise` higher.
    pub fn can_leap(&self, distance: f64, rise: f64) -> bool {
        if self.leap_speed == 0.0 || rise > self.apex - 0.15 {
            return false;
        }
        let seconds = |height: f64| (2.0 * height / self.gravity).sqrt();
        let flight = distance - 2.0 * foothold(self.radius) + 2.0 * TAKEOFF_MARGIN;
        flight <= TRUSTED_REACH * self.leap_speed * (seconds(self.apex) + seconds(self.apex - rise.max(0.0)))
    }
}

pub(crate) fn radius(width: f64) -> f64 {
    rounded_up(width / 2.0) + CLEARANCE
}

/// How far beyond the last spot before an edge a body still stands.
pub(crate) fn foothold(radius: f64) -> f64 {
    1.0 - (2.0 * radius).ceil() / 2.0 + radius
}

/// Onto a binary grid, so that sums are exact anywhere in the world.
fn rounded_up(length: f64) -> f64 {
    (length * 1024.0).ceil() / 1024.0
}

/// `f64::floor` is a library call on x86-64's baseline.
#[inline]
pub(crate) fn floor(value: f64) -> i32 {
    let cut = value as i32;
    cut.saturating_sub(i32::from(f64::from(cut) > value))
}

#[inline]
pub(crate) fn ceil(value: f64) -> i32 {
    floor(-value).saturating_neg()
}
