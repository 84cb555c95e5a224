//! Moving along what is in the way.

use glam::DVec3;
use worldd_voxel::NotLoaded;

use super::obstacle::Owner;
use super::space::{Hit, Space};
use crate::exact::{GRAIN, level, snap, snap3};

/// How far below its feet the ground of a standing walker is looked for first.
pub(super) const GROUND_PROBE: f64 = 1.0 / 64.0;

/// The most surfaces that one motion slides along.
const SLIDES: usize = 4;

/// The end of a level motion.
#[derive(Clone, Copy)]
pub(super) struct Stride {
    pub at: DVec3,
    pub velocity: DVec3,
    /// The first wall that it met, or the first other body if it met one.
    pub wall: Option<Wall>,
    /// The least height that may clear one of the walls.
    lowest_top: f64,
    /// How far a wall leans away for each block of height.
    lean: DVec3,
}

#[derive(Clone, Copy)]
pub(super) struct Wall {
    pub owner: Owner,
    /// It is level.
    pub normal: DVec3,
    pub point: DVec3,
    /// The speed lost against it.
    pub lost: f64,
}

impl Space<'_, '_> {
    /// Moves level, up slopes, and up steps of at most `step`.
    #[inline]
    pub fn stride(
        &mut self,
        from: DVec3,
        motion: DVec3,
        velocity: DVec3,
        step: f64,
    ) -> Result<Stride, NotLoaded> {
        let flat = self.slide_level(from, motion, velocity, from.y + step)?;
        if flat.lowest_top > from.y + step {
            Ok(flat)
        } else {
            self.step_up(from, motion, velocity, step, flat)
        }
    }

    /// Moves up or down, and along what is too steep to stop it. Gives the floor or ceiling that it ends against.
    #[inline]
    pub fn slide_upright(
        &mut self,
        at: &mut DVec3,
        rise: f64,
        velocity: &mut DVec3,
    ) -> Result<Option<Hit>, NotLoaded> {
        let (mut rest, mut last_normal) = (DVec3::new(0.0, rise, 0.0), None);
        for _ in 0..SLIDES {
            let Some(hit) = self.sweep(*at, rest)? else {
                *at += rest;
                break;
            };
            rest -= hit.at - *at;
            *at = hit.at;
            if hit.normal.y * rise.signum() <= -self.floor_normal || (rise < 0.0 && self.is_wedged(&hit)?) {
                return Ok(Some(hit));
            }
            (rest, *velocity) = (clipped(rest, hit.normal), clipped(*velocity, hit.normal));
            let last = last_normal.replace(hit.normal).filter(|last| rest.dot(*last) < 0.0);
            if let Some(crease) = last.and_then(|last| last.cross(hit.normal).try_normalize()) {
                rest = crease * rest.dot(crease);
            }
            rest = snap3(rest);
        }
        Ok(None)
    }

    /// Moves in any direction, along all or only one owner's obstacles.
    pub fn slide(&mut self, only: Option<Owner>, mut at: DVec3, mut rest: DVec3) -> Result<DVec3, NotLoaded> {
        for _ in 0..SLIDES {
            if rest == DVec3::ZERO {
                break;
            }
            let Some(hit) = self.sweep_among(only, at, rest)? else { return Ok(at + rest) };
            (rest, at) = (snap3(clipped(rest - (hit.at - at), hit.normal)), hit.at);
        }
        Ok(at)
    }

    /// What it could stand on, at most `depth` below.
    #[inline]
    pub fn ground(&mut self, mut at: DVec3, depth: f64) -> Result<Option<Hit>, NotLoaded> {
        self.slide_upright(&mut at, -depth, &mut DVec3::default())
    }

    /// Whether other steep sides keep it from sliding down the one that it has hit. It can stand and jump there.
    fn is_wedged(&mut self, hit: &Hit) -> Result<bool, NotLoaded> {
        let floor_normal = self.floor_normal;
        let mut steep_side = |way: DVec3| {
            let next = self.sweep(hit.at, snap3(way.normalize_or_zero() * GROUND_PROBE))?;
            Ok(next.map(|next| next.normal).filter(|normal| normal.y < floor_normal))
        };
        let Some(second) = steep_side(clipped(DVec3::NEG_Y, hit.normal))? else { return Ok(false) };
        let Some(crease) = hit.normal.cross(second).try_normalize() else { return Ok(false) };
        Ok(level(crease).length() >= floor_normal || steep_side(crease * -crease.y)?.is_some())
    }

    /// Rises only as far as each wall needs, so that a low step under a low ceiling can be taken.
    fn step_up(
        &mut self,
        from: DVec3,
        motion: DVec3,
        velocity: DVec3,
        step: f64,
        flat: Stride,
    ) -> Result<Stride, NotLoaded> {
        let progress = |stride: &Stride| (stride.at - from).dot(motion);
        let (mut best, mut height, mut wanted) = (flat, from.y, flat.lowest_top);
        for _ in 0..SLIDES {
            if wanted <= height || wanted > from.y + step {
                break;
            }
            height = wanted;
            let mut raised = from;
            for _ in 0..2 {
                raised = self.slide(None, raised, DVec3::new(0.0, height - raised.y, 0.0))?;
            }
            // The top of a leaning side lies farther off than its foot, or else it has turned the rise backwards.
            let ahead = motion + level(from - raised) + snap3(flat.lean * (height - from.y));
            let mut over = self.slide_level(raised, ahead, velocity, from.y + step)?;
            wanted = over.lowest_top;
            let floor = self.sweep(over.at, DVec3::new(0.0, from.y - over.at.y, 0.0))?;
            over.at = floor.map_or(over.at.with_y(from.y), |hit| hit.at);
            let can_stand = floor.is_none_or(|hit| hit.normal.y >= self.floor_normal);
            if can_stand && progress(&over) > progress(&best) + GRAIN * motion.length() {
                best = over;
            }
        }
        Ok(best)
    }

    /// `reach` is the highest that a step could take the feet.
    #[inline]
    fn slide_level(
        &mut self,
        at: DVec3,
        mut rest: DVec3,
        velocity: DVec3,
        reach: f64,
    ) -> Result<Stride, NotLoaded> {
        let mut stride = Stride { at, velocity, wall: None, lowest_top: f64::INFINITY, lean: DVec3::ZERO };
        let mut last_normal = DVec3::ZERO;
        for _ in 0..SLIDES {
            if rest.x == 0.0 && rest.z == 0.0 {
                break;
            }
            let Some(hit) = self.sweep(stride.at, rest)? else {
                stride.at += rest;
                break;
            };
            (rest, stride.at) = (level(rest - (hit.at - stride.at)), hit.at);
            if hit.normal.y >= self.floor_normal {
                rest.y = snap((-rest.dot(hit.normal) / hit.normal.y).max(0.0)) + GRAIN;
                continue;
            }
            // A slope or a ceiling that has no side to slide along.
            let Some(normal) = level(hit.normal).try_normalize() else { break };
            // It keeps up with a body that gives way.
            let lost = (hit.velocity.dot(normal).min(0.0) - stride.velocity.dot(normal)).max(0.0);
            stride.velocity += normal * lost;
            if hit.normal.y > 0.0 {
                stride.lean = normal * (-hit.normal.y / level(hit.normal).length().max(0.5));
            }
            stride.lowest_top =
                stride.lowest_top.min(if hit.is_aligned { hit.top } else { hit.top.min(reach) });
            let can_be_pushed = |owner| owner != self.owner && matches!(owner, Owner::Body(_));
            if stride.wall.is_none_or(|first| can_be_pushed(hit.owner) && !can_be_pushed(first.owner)) {
                let height = hit.middle.min(hit.at.y + self.size.height).max(hit.at.y);
                let point = (hit.at - normal * self.size.radius).with_y(height);
                stride.wall = Some(Wall { owner: hit.owner, normal, point, lost });
            }
            rest = snap3(clipped(rest, normal));
            if last_normal.dot(normal) < 0.0 && rest.dot(last_normal) < 0.0 {
                // In a sharp corner each wall would turn it into the other.
                stride.velocity = DVec3::new(0.0, velocity.y, 0.0);
                break;
            }
            last_normal = normal;
        }
        Ok(stride)
    }
}

/// A vector without the part that goes into a surface.
fn clipped(vector: DVec3, normal: DVec3) -> DVec3 {
    vector - normal * vector.dot(normal).min(0.0)
}
