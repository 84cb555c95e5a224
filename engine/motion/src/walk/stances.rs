//! Ladders, liquids, ledges and flight.

use glam::DVec3;
use worldd_voxel::NotLoaded;

use super::obstacle::Owner;
use super::ride::{grip, grip_direction};
use super::slide::GROUND_PROBE;
use super::space::Hit;
use super::walker::{STEP_SECONDS, Walker, approach};
use crate::exact::{level, snap, snap3};
use crate::state::Stance;

/// The share of its height that a liquid must reach for a walker to swim.
const WAIST: f64 = 0.4;

/// The highest bank that a swimmer climbs, counted from its waist. It allows for floating a little below the surface.
pub(super) const BANK: f64 = 1.125;

/// How far above a bank or a ledge a walker throws itself, to have time to move over it.
const CLEARANCE: f64 = 0.25;

/// How far into a wall the hands feel for a ledge.
const HAND_REACH: f64 = 0.125;

impl Walker<'_, '_, '_> {
    /// Takes to a ladder or a liquid, if it is in one.
    pub fn enter_medium(&mut self) -> Result<(), NotLoaded> {
        // A wide walker's middle can't reach the ladder's cell.
        let lean = self.wish * (self.space.size.radius - 0.5).max(0.0);
        for height in [0.0, self.space.size.height * WAIST] {
            let point = self.at + snap3(lean.with_y(height));
            if let Some(owner) = self.space.find(point, |shape, _| shape.climbable)? {
                (self.state.stance, self.holder) = (Stance::Climbing, Some(owner));
                return Ok(());
            }
        }
        if let Some(owner) = self.liquid(self.waist())? {
            (self.state.stance, self.holder) = (Stance::Swimming, Some(owner));
        }
        Ok(())
    }

    /// Sets the upward speed on a ladder, and gives the rise.
    pub fn climb(&mut self) -> f64 {
        let speed = snap(self.settings.climb_speed);
        if self.state.velocity.y > speed {
            return self.fall();
        }
        let goes_up = self.command.jump || (self.is_against_wall() && !self.command.crouch);
        self.state.velocity.y = match (goes_up, self.command.crouch) {
            (true, _) => speed,
            (false, true) => 0.0,
            (false, false) => -speed,
        };
        snap(self.state.velocity.y * STEP_SECONDS)
    }

    /// Sets the upward speed in a liquid, and gives the rise.
    pub fn swim(&mut self) -> Result<f64, NotLoaded> {
        let settings = self.settings;
        let wanted = match (self.command.jump, self.command.crouch) {
            (false, false) => -settings.sink_speed,
            _ => self.upward_wish() * settings.swim_speed,
        };
        let mut speed = approach(DVec3::Y * self.state.velocity.y, DVec3::Y * wanted, settings.liquid_drag).y;
        let is_rising = speed > 0.0 && speed <= snap(settings.swim_speed);
        if is_rising && self.liquid(self.waist() + snap(speed * STEP_SECONDS))?.is_none() {
            // It floats, and does not bob in and out.
            speed = 0.0;
        }
        if self.is_against_wall() && !self.command.crouch && self.liquid(self.space.size.height)?.is_none() {
            let ahead = snap3(self.wish.normalize() * HAND_REACH);
            let bank = self.space.stride(self.at, ahead, DVec3::ZERO, self.waist() + BANK)?.at.y - self.at.y;
            if bank > 0.0 {
                speed = speed.max(self.speed_to_clear(bank));
            }
        }
        self.state.velocity.y = speed;
        Ok(snap(speed * STEP_SECONDS))
    }

    /// Catches a ledge that the top of its head has passed in falling from `before`.
    pub fn grab(&mut self, before: f64) -> Result<(), NotLoaded> {
        let may_grab = self.is_against_wall() && !self.command.crouch && self.at.y <= before;
        let Some(wall) = self.wall.filter(|_| may_grab) else { return Ok(()) };
        let hold = grip(-wall.normal);
        if let Some(ledge) = self.ledge(hold, before, before - self.at.y)? {
            let rise = (ledge.at.y - self.space.size.height - self.at.y).max(0.0).min(before - self.at.y);
            self.at = self.space.slide(None, self.at, DVec3::Y * rise)?;
            let state = &mut *self.state;
            (state.stance, state.grip, state.velocity) = (Stance::Hanging, hold, DVec3::ZERO);
            (state.coyote, state.buffer, self.holder) = (0, 0, Some(ledge.owner));
        }
        Ok(())
    }

    /// Says whether it still hangs.
    pub fn hang(&mut self) -> Result<bool, NotLoaded> {
        let lets_go = self.command.crouch || self.wish.dot(grip_direction(self.state.grip)) < -0.25;
        let holds = self.settings.ledge_grab && !lets_go;
        let ledge = if holds {
            self.ledge(self.state.grip, self.at.y + GROUND_PROBE, 2.0 * GROUND_PROBE)?
        } else {
            None
        };
        match ledge {
            Some(ledge) if !self.command.jump => {
                (self.state.velocity, self.holder) = (DVec3::ZERO, Some(ledge.owner));
                return Ok(true);
            }
            Some(_) => self.state.velocity.y = self.speed_to_clear(self.space.size.height),
            None => {}
        }
        self.state.grip = [0; 2];
        Ok(false)
    }

    pub fn fly(&mut self) -> Result<(), NotLoaded> {
        let motion = self.steer_flight();
        let stride = self.space.stride(self.at, level(motion), self.state.velocity, 0.0)?;
        (self.at, self.state.velocity, self.wall) = (stride.at, stride.velocity, stride.wall);
        if motion.y != 0.0
            && self.space.slide_upright(&mut self.at, motion.y, &mut self.state.velocity)?.is_some()
        {
            self.state.velocity.y = 0.0;
        }
        Ok(())
    }

    /// Sets the velocity in flight, and gives the motion.
    pub fn steer_flight(&mut self) -> DVec3 {
        let speed = self.settings.fly_speed * if self.command.sprint { 2.0 } else { 1.0 };
        let wanted = self.wish.with_y(self.upward_wish()) * speed;
        let state = &mut *self.state;
        (state.stance, state.footing, state.grip, state.coyote, state.buffer) =
            (Stance::Flying, None, [0; 2], 0, 0);
        state.velocity = approach(state.velocity, wanted, self.settings.ground_drag);
        snap3(state.velocity * STEP_SECONDS)
    }

    fn upward_wish(&self) -> f64 {
        f64::from(i8::from(self.command.jump) - i8::from(self.command.crouch))
    }

    fn is_against_wall(&self) -> bool {
        self.wall.is_some_and(|wall| wall.normal.dot(self.wish) < -0.25 * self.wish.length())
    }

    pub fn waist(&self) -> f64 {
        snap(self.settings.height * WAIST)
    }

    fn speed_to_clear(&self, height: f64) -> f64 {
        snap((2.0 * self.settings.gravity * (height + CLEARANCE)).sqrt())
    }

    /// Whose liquid is at a height above the feet.
    fn liquid(&mut self, height: f64) -> Result<Option<Owner>, NotLoaded> {
        let owner =
            self.space.find(self.at + DVec3::Y * height, |shape, y| shape.liquid && y < shape.depth)?;
        // The sea's blocks reach into a ship's hold, which is dry all the same.
        let is_dry = owner == Some(Owner::World) && self.has_hull && self.space.is_over_own(self.at, 0.0)?;
        Ok(owner.filter(|_| !is_dry))
    }

    /// A ledge with room to stand on, level with the top of its head as its feet go from `feet` down by `drop`.
    fn ledge(&mut self, hold: [i8; 2], feet: f64, drop: f64) -> Result<Option<Hit>, NotLoaded> {
        let hands =
            (self.at + snap3(grip_direction(hold) * HAND_REACH)).with_y(feet + self.space.size.height);
        if self.space.touch(hands)?.is_free() { self.space.ground(hands, drop) } else { Ok(None) }
    }
}
