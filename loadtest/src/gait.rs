//! How a player follows its route over whatever is in the way: it jumps, swims, turns away, and at last gives up.

use std::f64::consts::{FRAC_PI_2, PI};

use rand::RngExt;
use rand_pcg::Pcg32;
use worldd_client::{DQuat, DVec3, WalkCommand, WalkState};

use crate::scenario::STEPS_PER_SECOND;

/// It eases off within the first distance of where it should be, and sprints beyond the second, in blocks.
const CLOSE: f64 = 1.0;
const BEHIND: f64 = 2.5;

/// In blocks a second: less than the first means that it is blocked, and a fall at the second has no end in sight.
const CRAWL: f64 = 1.0;
const PLUNGE: f64 = 39.0;

/// Blocked for this many steps, it turns away for as many.
const DETOUR_STEPS: u32 = STEPS_PER_SECOND * 3 / 4;

/// It is trapped if it has stayed within this many blocks of one spot for this many steps.
const TRAP_RADIUS: f64 = 3.0;
const TRAP_STEPS: u32 = 4 * STEPS_PER_SECOND;

#[derive(Default)]
pub struct Gait {
    /// The steps for which it has hardly moved.
    blocked: u32,
    detour: DVec3,
    detour_steps: u32,
    spot: DVec3,
    steps_at_spot: u32,
}

impl Gait {
    /// The command for the next step, or `None` if only a teleport would help. A flyer minds the goal's height.
    pub fn steer(
        &mut self,
        body: &WalkState,
        goal: DVec3,
        flies: bool,
        random: &mut Pcg32,
    ) -> Option<WalkCommand> {
        let (at, velocity) = (body.position(), body.velocity());
        self.steps_at_spot += 1;
        if at.distance(self.spot) > TRAP_RADIUS {
            (self.spot, self.steps_at_spot) = (at, 0);
        }
        if self.steps_at_spot > TRAP_STEPS || is_plunging(body) {
            *self = Self::default();
            return None;
        }

        let mut way = (goal - at).with_y(0.0);
        let is_blocked = velocity.with_y(0.0).length() < CRAWL && way.length() > CLOSE;
        self.blocked = if is_blocked { self.blocked + 1 } else { 0 };
        if self.blocked > DETOUR_STEPS && !flies {
            let turn = DQuat::from_rotation_y(PI + random.random_range(-FRAC_PI_2..FRAC_PI_2));
            (self.detour, self.detour_steps, self.blocked) = (turn * way, DETOUR_STEPS, 1);
        }
        if self.detour_steps > 0 {
            (way, self.detour_steps) = (self.detour, self.detour_steps - 1);
        }
        let (distance, rise) = (way.length(), if flies { goal.y - at.y } else { 0.0 });
        let jumps = self.blocked > 0 || body.is_swimming() || rise > 1.0;
        let command = WalkCommand::toward(way).moving(0.0, (distance / CLOSE).min(1.0));
        Some(command.sprint(distance > BEHIND).fly(flies).jump(jumps).crouch(!jumps && rise < -1.0))
    }
}

/// Whether it has fallen so far that there may be nothing below.
pub fn is_plunging(body: &WalkState) -> bool {
    body.velocity().y < -PLUNGE
}
