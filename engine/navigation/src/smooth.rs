//! Turns a trail of spots into few straight legs.

use glam::{DVec3, IVec2, Vec3Swizzles};

use crate::body::{ceil, floor};
use crate::moves::lane;
use crate::spots::{Fit, Spot, SpotId};
use crate::survey::Survey;
use crate::{Path, Travel, Waypoint};

/// The most moves that become one leg. It bounds the work, and the cells that a follower watches for a leg.
const MAX_JOINED: usize = 32;
/// A body this near to the line of its first leg does not go to the leg's start first.
const IN_LINE: f64 = 0.25;

impl Survey<'_> {
    /// Fills `path` with legs from `from` along `trail`, and on to `goal` if the body can get there.
    pub fn smooth(&mut self, from: DVec3, trail: &[SpotId], goal: Option<DVec3>, path: &mut Path) {
        path.push(self.feet(trail[0]), Travel::Walk);
        let (mut done, mut last_start) = (0, 0);
        while done + 1 < trail.len() {
            let joined = self.straight_run(&trail[done..]);
            let (start, end) = (self.spots[trail[done]], self.spots[trail[done + joined]]);
            self.add_leg(&start, &end, path);
            (last_start, done) = (done, done + joined);
        }
        if let Some(goal) = goal {
            self.end_at(goal, trail[last_start], trail[done], path);
        }
        self.start_at(from, trail[0], path);
    }

    /// How many moves from the start of `trail` make one leg.
    fn straight_run(&mut self, trail: &[SpotId]) -> usize {
        let first = self.spots[trail[0]];
        let is_alike = |id: &&SpotId| {
            let spot = &self.spots[**id];
            let is_flat =
                matches!(spot.by, Travel::Walk | Travel::Swim) && (spot.y - first.y).abs() <= self.body.step;
            is_flat && first.is_plain && spot.is_plain && spot.fit == first.fit && spot.cost == first.cost
        };
        let alike = trail[1..].iter().take(MAX_JOINED).take_while(is_alike).count();
        let mut reaches = |last: usize| {
            let top = trail[..=last].iter().fold(first.y, |top, id| top.max(self.spots[*id].y));
            self.is_open(self.feet(trail[0]), self.feet(trail[last]), top, &first)
        };
        if alike < 2 || reaches(alike) {
            return alike.max(1);
        }
        (2..alike).take_while(|last| reaches(*last)).last().unwrap_or(1)
    }

    fn add_leg(&mut self, from: &Spot, to: &Spot, path: &mut Path) {
        let (a, b, side) = (from.feet(self.body.middle), to.feet(self.body.middle), to.column - from.column);
        if side == IVec2::ZERO && !matches!(to.by, Travel::Link(_)) {
            // It lines up first, unless that would take it off its ladder.
            if from.is_supported || to.fit == from.fit {
                path.push(b.with_y(a.y), within_spot(from));
            }
            // A ladder is one leg, however long.
            if let [.., before, last] = &mut path.waypoints[..]
                && (before.position.xz(), last.position.xz(), last.by) == (b.xz(), b.xz(), to.by)
            {
                last.position = b;
            }
        } else if side.abs().element_sum() == 1 && !matches!(to.by, Travel::Link(_)) {
            let (start, end) = lane(a, b, side, self.body.middle);
            path.push(start, within_spot(from));
            path.push(end, to.by);
            return path.push(b, within_spot(to));
        }
        path.push(b, to.by);
    }

    /// The last leg runs from `before` to `last`, which is the goal's spot.
    fn end_at(&mut self, goal: DVec3, before: SpotId, last: SpotId, path: &mut Path) {
        let (start, spot) = (self.spots[before], self.spots[last]);
        let is_level = before != last && spot.by == within_spot(&spot) && start.cost == spot.cost;
        if is_level && self.is_open(self.feet(before), goal, start.y.max(goal.y), &spot) {
            path.waypoints.pop();
        } else if !self.can_finish(&spot, goal) {
            return;
        }
        path.push(goal, within_spot(&spot));
    }

    /// Whether the body can go from a spot to a point less than a block away, and be no worse off.
    fn can_finish(&mut self, spot: &Spot, point: DVec3) -> bool {
        let feet = spot.feet(self.body.middle);
        self.is_open(feet, point, spot.y, spot)
            || spot.fit == Fit::Stands
                && self.can_walk(feet, point)
                && self.cost_at(point).is_some_and(|cost| cost <= spot.cost)
    }

    fn start_at(&mut self, from: DVec3, first: SpotId, path: &mut Path) {
        let (spot, feet) = (self.spots[first], self.feet(first));
        let start = Waypoint { position: from, by: Travel::Walk };
        if let Some(&Waypoint { position: next, by }) = path.waypoints.get(1) {
            let from_there = if spot.fit == Fit::Swims { spot.y } else { from.y };
            let is_level = by == within_spot(&spot) && (from.y - spot.y).abs() <= self.body.step;
            if is_level && self.is_open(from, next, from_there.max(next.y), &spot) {
                path.waypoints[0] = start;
                return;
            }
            let (ahead, offset) = ((next - feet).xz(), (from - feet).xz());
            let aside = ahead.try_normalize().map_or(offset.length(), |ahead| ahead.perp_dot(offset).abs());
            let is_walked = !matches!(by, Travel::Link(_)) || offset.length() <= IN_LINE;
            if aside <= IN_LINE && is_walked && (from.y - spot.y).abs() <= 1.0 {
                return;
            }
        }
        if from != feet {
            let step = self.body.step;
            path.waypoints[0].by = match spot.y - from.y {
                rise if rise < -step && spot.is_supported => Travel::Drop,
                rise if rise > step && spot.fit == Fit::Stands => Travel::Jump,
                _ => within_spot(&spot),
            };
            path.waypoints.insert(0, start);
        }
    }

    /// Whether all about a line at height `y` is as easy as `like`, and no dearer.
    ///
    /// A body anywhere in a square of the lattice is within the cells of the spots at its corners. So it is enough
    /// to look at the corners of each square that the line passes through.
    fn is_open(&mut self, from: DVec3, to: DVec3, y: f64, like: &Spot) -> bool {
        let (a, b) = (from.xz() - self.body.middle, to.xz() - self.body.middle);
        let (a, b) = if a.x <= b.x { (a, b) } else { (b, a) };
        // Counted from a nearby cell, so that it rounds the same anywhere in the world.
        let origin = IVec2::new(floor(a.x), floor(a.y));
        let (a, b) = (a - origin.as_dvec2(), b - origin.as_dvec2());
        let z_at = |x: i32| a.y + (b.y - a.y) * (f64::from(x).clamp(a.x, b.x) - a.x) / (b.x - a.x);
        (0..=ceil(b.x)).all(|x| {
            let (near, far) = if a.x == b.x { (a.y, b.y) } else { (z_at(x - 1), z_at(x + 1)) };
            (floor(near.min(far) + 1e-9)..=ceil(near.max(far) - 1e-9)).all(|z| {
                self.level(origin + IVec2::new(x, z), y, like.fit).is_some_and(|cost| cost <= like.cost)
            })
        })
    }
}

/// How a body shifts about at a spot.
fn within_spot(spot: &Spot) -> Travel {
    match spot.fit {
        Fit::Swims => Travel::Swim,
        Fit::Climbs if !spot.is_supported => Travel::Climb,
        _ => Travel::Walk,
    }
}
