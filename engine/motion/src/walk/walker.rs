//! The rules of one step, within one frame.

use glam::DVec3;
use worldd_voxel::NotLoaded;

use super::obstacle::Owner;
use super::slide::{GROUND_PROBE, Wall};
use super::space::{Hit, Space, Touch};
use crate::exact::{level, round, snap, snap3};
use crate::state::{Stance, kept_velocity};
use crate::{COMMAND_RATE, Footing, ORDINARY_FRICTION, Shapes, WalkCommand, WalkSettings, WalkState};

/// The length of a step, in seconds.
pub(super) const STEP_SECONDS: f64 = 1.0 / COMMAND_RATE as f64;

/// A velocity that is this near to the wanted one becomes it, so that a walker comes exactly to rest.
const SETTLE_SPEED: f64 = 1.0 / 16.0;

/// Even ground without friction has this share of the ordinary grip, or nobody could leave it.
const LEAST_GRIP: f64 = 1.0 / 24.0;

/// A bounce slower than this is a landing.
const LEAST_BOUNCE: f64 = 1.5;

/// How far a walker that can't be freed rises in a step.
const RISE: f64 = 1.0 / 8.0;

pub(super) struct Walker<'a, 'b, 'c> {
    /// Its `position` is stale during the step.
    pub state: &'c mut WalkState,
    pub space: &'c mut Space<'a, 'b>,
    pub settings: &'c WalkSettings,
    /// Only the buttons are read.
    pub command: WalkCommand,
    /// The feet.
    pub at: DVec3,
    /// Where it wants to go. It is level, and at most 1 long.
    pub wish: DVec3,
    /// Whether its carrier is made of blocks.
    pub has_hull: bool,
    /// What it stands on, hangs from, climbs or swims in.
    pub holder: Option<Owner>,
    pub wall: Option<Wall>,
    pub landed: Option<f64>,
}

impl Walker<'_, '_, '_> {
    pub fn advance(&mut self, flies: bool) -> Result<(), NotLoaded> {
        self.crouch(self.command.crouch && !flies)?;
        self.space.expect(self.at, snap3(self.state.velocity * STEP_SECONDS));
        let mut touch = self.space.touch(self.at)?;
        if touch.is_embedded || touch.deepest.is_some() {
            if !self.get_out(touch)? {
                return Ok(());
            }
            touch.has_medium = true;
        }
        if flies {
            return self.fly();
        }
        if self.state.is_hanging() && self.hang()? {
            return Ok(());
        }
        self.state.stance = Stance::Walking;
        // A deep crouch leaves the waist above all that was touched.
        if touch.has_medium || self.waist() > self.space.size.height {
            self.enter_medium()?;
        }
        self.steer();
        self.jump();
        let was_grounded = self.state.on_ground();
        self.move_level()?;
        let (before, fall_speed) = (self.at.y, -self.state.velocity.y);
        let rise = match self.state.stance {
            Stance::Swimming => self.swim()?,
            Stance::Climbing => self.climb(),
            _ => self.fall(),
        };
        self.move_upright(rise, fall_speed)?;
        if self.state.on_ground() {
            self.state.coyote = steps(self.settings.coyote_seconds);
            if self.state.is_climbing() {
                self.state.stance = Stance::Walking;
            }
        } else if self.state.stance != Stance::Walking {
            self.state.coyote = 0;
        } else {
            self.state.coyote = self.state.coyote.saturating_sub((!was_grounded).into());
            if self.settings.ledge_grab {
                self.grab(before)?;
            }
        }
        Ok(())
    }

    /// Applies gravity, and gives the rise that goes with it.
    pub fn fall(&mut self) -> f64 {
        let WalkSettings { gravity, terminal_speed, .. } = *self.settings;
        let before = self.state.velocity.y.max(-terminal_speed);
        self.state.velocity.y = snap((before - gravity * STEP_SECONDS).max(-terminal_speed));
        snap((before + self.state.velocity.y) * (STEP_SECONDS / 2.0))
    }

    fn crouch(&mut self, wants: bool) -> Result<(), NotLoaded> {
        self.space.size.height = snap(self.settings.height);
        self.state.crouching = wants || (self.state.crouching && !self.space.touch(self.at)?.is_free());
        self.space.size.height = snap(self.state.height(self.settings));
        Ok(())
    }

    /// Says whether it is free now. If not, it has used this step to rise.
    fn get_out(&mut self, touch: Touch) -> Result<bool, NotLoaded> {
        if let Some(free) = self.space.escape(self.at, touch)? {
            // A floor that overtakes a jump ends it.
            if let Some((gap, velocity)) = touch.deepest
                && gap.normal.y >= self.space.floor_normal
                && velocity.y >= self.state.velocity.y
            {
                self.state.velocity.y = self.state.velocity.y.min(0.0);
            }
            self.at = free;
            return Ok(true);
        }
        if touch.is_embedded && self.space.owner == Owner::World {
            self.at.y += RISE;
        } else {
            let motion = snap3(self.wish * (self.settings.walk_speed * STEP_SECONDS)).with_y(RISE);
            self.at = self.space.slide(Some(Owner::World), self.at, motion)?;
        }
        let state = &mut *self.state;
        (state.velocity, state.footing, state.stance, state.grip) =
            (DVec3::ZERO, None, Stance::Walking, [0; 2]);
        (state.coyote, state.buffer, self.holder) = (0, 0, Some(self.space.owner));
        Ok(false)
    }

    /// Changes the level velocity.
    fn steer(&mut self) {
        let (settings, velocity) = (self.settings, level(self.state.velocity));
        let pace = pace(settings, self.state.crouching, self.command.sprint);
        let steered = match (self.state.stance, self.state.footing) {
            (Stance::Swimming, _) => {
                approach(velocity, self.wish * settings.swim_speed, settings.liquid_drag)
            }
            (_, Some(footing)) => approach(
                velocity,
                self.wish * pace,
                settings.ground_drag * grip(footing, self.space.shapes()),
            ),
            (Stance::Climbing, None) => {
                approach(velocity, self.wish * pace.min(settings.climb_speed), settings.ground_drag)
            }
            _ if self.wish == DVec3::ZERO && settings.air_drag > 0.0 => {
                approach(velocity, DVec3::ZERO, settings.air_drag)
            }
            _ => {
                let dragged = velocity * (1.0 - settings.air_drag * STEP_SECONDS);
                let pushed = dragged + self.wish * (settings.air_acceleration * STEP_SECONDS);
                // Steering turns a fast walker, but can't make it faster.
                let (most, speed) = (dragged.length().max(pace * self.wish.length()), pushed.length());
                if speed > most { pushed * (most / speed) } else { pushed }
            }
        };
        self.state.velocity = snap3(steered).with_y(self.state.velocity.y);
    }

    fn jump(&mut self) {
        let (state, settings) = (&mut *self.state, self.settings);
        let wants = self.command.jump || state.buffer > 0;
        let is_pressed = self.command.jump && !state.jump_held;
        state.buffer =
            if is_pressed { steps(settings.jump_buffer_seconds) } else { state.buffer.saturating_sub(1) };
        if state.stance != Stance::Walking {
            state.buffer = 0;
        } else if wants && (state.on_ground() || state.coyote > 0) && settings.jump_speed > 0.0 {
            (state.footing, state.coyote, state.buffer) = (None, 0, 0);
            state.velocity.y = state.velocity.y.max(settings.jump_speed);
            if self.command.sprint && !state.crouching {
                // Jump after jump must not add up.
                let room =
                    settings.sprint_speed + settings.sprint_jump_boost - level(state.velocity).length();
                state.velocity += self.wish * room.min(settings.sprint_jump_boost).max(0.0);
            }
            state.velocity = kept_velocity(state.velocity);
        }
    }

    fn move_level(&mut self) -> Result<(), NotLoaded> {
        let (from, velocity) = (self.at, self.state.velocity);
        if velocity.x == 0.0 && velocity.z == 0.0 {
            return Ok(());
        }
        let can_step = self.state.on_ground() || self.state.is_swimming();
        let step = if can_step { snap(self.settings.step_height) } else { 0.0 };
        let minds_edges =
            self.command.crouch && self.state.on_ground() && self.state.stance == Stance::Walking;
        // At an edge, it keeps the part of its motion that runs along it.
        for kept in [DVec3::ONE, DVec3::new(1.0, 1.0, 0.0), DVec3::new(0.0, 1.0, 1.0)] {
            let velocity = velocity * kept;
            let stride = self.space.stride(from, snap3(level(velocity) * STEP_SECONDS), velocity, step)?;
            if !minds_edges || self.space.ground(stride.at, step.max(GROUND_PROBE))?.is_some() {
                (self.at, self.state.velocity, self.wall) = (stride.at, stride.velocity, stride.wall);
                return Ok(());
            }
        }
        self.state.velocity = DVec3::new(0.0, velocity.y, 0.0);
        Ok(())
    }

    fn move_upright(&mut self, rise: f64, fall_speed: f64) -> Result<(), NotLoaded> {
        let was_grounded = self.state.footing.take().is_some();
        if was_grounded && rise <= 0.0 {
            let ground = match self.space.ground(self.at, GROUND_PROBE)? {
                None => self.space.ground(self.at, snap(self.settings.step_height))?,
                near => near,
            };
            if let Some(ground) = ground {
                return self.stand(ground);
            }
        }
        let before = self.at.y;
        let Some(hit) = self.space.slide_upright(&mut self.at, rise, &mut self.state.velocity)? else {
            return Ok(());
        };
        if rise > 0.0 {
            self.state.velocity.y = 0.0;
            return Ok(());
        }
        // The speed at the moment of impact, part of the way through the step.
        let share = if rise < 0.0 { ((self.at.y - before) / rise).min(1.0) } else { 0.0 };
        let speed = (fall_speed + (-self.state.velocity.y - fall_speed) * share + hit.velocity.y).max(0.0);
        self.landed = (!was_grounded).then_some(speed);
        let bounce = hit.block.map_or(0.0, |(_, state)| self.space.shapes().get(state).bounce);
        // Each bounce loses a little more, so that even a perfect one ends.
        let rebound = speed * bounce - SETTLE_SPEED * 4.0;
        if rebound >= LEAST_BOUNCE && !self.command.crouch && self.state.stance == Stance::Walking {
            (self.state.velocity.y, self.state.coyote) = (rebound + hit.velocity.y, 2);
            return Ok(());
        }
        self.stand(hit)
    }

    fn stand(&mut self, mut ground: Hit) -> Result<(), NotLoaded> {
        (self.at, self.state.velocity.y) = (ground.at, 0.0);
        // With a foot on the ship and one on the shore, it stays with the one that it came from.
        if ground.owner != self.space.owner {
            let own = self.space.sweep_among(Some(self.space.owner), self.at, DVec3::NEG_Y * GROUND_PROBE)?;
            ground = own.filter(|own| own.normal.y >= self.space.floor_normal).unwrap_or(ground);
        }
        self.holder = Some(ground.owner);
        self.state.footing = Some(Footing {
            carrier: if let Owner::Body(id) = ground.owner { Some(id) } else { None },
            cell: ground.block.map(|(cell, _)| cell),
            state: ground.block.map(|(_, state)| state).unwrap_or_default(),
        });
        Ok(())
    }
}

/// A velocity after a step of drag towards another.
#[inline(always)]
pub(super) fn approach(velocity: DVec3, wanted: DVec3, drag: f64) -> DVec3 {
    let left = (velocity - wanted) * (1.0 - drag * STEP_SECONDS).max(0.0);
    snap3(wanted + DVec3::select(left.abs().cmplt(DVec3::splat(SETTLE_SPEED)), DVec3::ZERO, left))
}

/// The speed that a walker wants on the ground.
#[inline]
pub(super) fn pace(settings: &WalkSettings, crouches: bool, sprints: bool) -> f64 {
    match (crouches, sprints) {
        (true, _) => settings.crouch_speed,
        (false, true) => settings.sprint_speed,
        (false, false) => settings.walk_speed,
    }
}

/// The share of the ordinary drag that the ground gives.
#[inline]
pub(super) fn grip(footing: Footing, shapes: &Shapes) -> f64 {
    footing.cell.map_or(1.0, |_| (shapes.get(footing.state).friction / ORDINARY_FRICTION).max(LEAST_GRIP))
}

#[inline]
pub(super) fn steps(seconds: f64) -> u8 {
    round(seconds * f64::from(COMMAND_RATE)) as u8
}
