//! The commands that take a body along one leg of a path.

use glam::{DVec2, DVec3, Vec2Swizzles, Vec3Swizzles};
use worldd_motion::{COMMAND_RATE, Fill, ORDINARY_FRICTION, Terrain, WalkCommand, WalkSettings, WalkState};
use worldd_voxel::BlockPos;

use crate::body::{TAKEOFF_MARGIN, foothold, radius};
use crate::marks::{Crossing, Marks};
use crate::{Travel, Waypoint};

/// How near to the end of its path a body comes.
pub(crate) const ARRIVAL: f64 = 0.1;

const STEP_SECONDS: f64 = 1.0 / COMMAND_RATE as f64;
/// How quickly an error of velocity, and one of position, is put right, per second.
const VELOCITY_GAIN: f64 = 30.0;
const POSITION_GAIN: f64 = 10.0;
/// How far a body may swing wide at a turn.
const SWING: f64 = 0.05;
/// How far to the side of a waypoint a body may pass.
const PASSING: f64 = 0.25;
/// A body this far from its leg has lost it.
const ASTRAY: f64 = 1.5;

/// A leg, with what can be worked out before it is walked.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Leg {
    pub from: DVec3,
    pub to: DVec3,
    pub by: Travel,
    /// How to cross, if it is a link.
    pub crossing: Option<Crossing>,
    /// Level and of length 1. A leg that is straight up or down keeps the facing from before.
    ahead: DVec2,
    yaw: f64,
    length: f64,
    /// The square of the speed at its end, for each unit of braking that the body has.
    exit: f64,
    is_last: bool,
}

/// What became of a leg in one command.
pub(crate) enum Steered {
    Go(WalkCommand),
    Done,
    Astray,
}

/// How the body's commands act where it is now.
struct Grip {
    pace: f64,
    /// Per second. Zero in the air.
    drag: f64,
    /// A deceleration that it can count on.
    braking: f64,
}

impl Leg {
    /// The leg that ends at `waypoints[index]`, for a body that faces `yaw`.
    pub fn new(waypoints: &[Waypoint], index: usize, yaw: f64, marks: &Marks) -> Self {
        let (from, Waypoint { position: to, by }) = (waypoints[index - 1].position, waypoints[index]);
        let length = (to - from).xz().length();
        let (ahead, yaw) = match (to - from).xz().try_normalize() {
            Some(ahead) => (ahead, WalkCommand::toward(to - from).yaw),
            None => (-DVec2::from_angle(yaw).yx(), yaw),
        };
        let exit = waypoints.get(index + 1).map_or(0.0, |next| {
            let onward = (next.position - to).xz();
            let turn = onward.normalize_or_zero();
            let sideways = if ahead.dot(turn) > 0.0 { ahead.perp_dot(turn).abs() } else { 1.0 };
            let room = if matches!(next.by, Travel::Walk | Travel::Swim) { onward.length() } else { 0.5 };
            2.0 * room.min(onward.length()).min(SWING / (sideways * sideways))
        });
        let crossing =
            if let Travel::Link(id) = by { marks.link(id).map(|link| link.crossing) } else { None };
        Self { from, to, by, crossing, ahead, yaw, length, exit, is_last: index + 1 == waypoints.len() }
    }

    /// Whether the body has come to the far end of a link that the game carries it over.
    pub fn is_across(&self, feet: DVec3) -> bool {
        let left = feet.distance(self.to);
        left <= ASTRAY && left < feet.distance(self.from)
    }

    pub fn steer(
        &self,
        state: &WalkState,
        body: &WalkSettings,
        sprint: bool,
        terrain: Terrain<'_>,
    ) -> Steered {
        let (feet, velocity) = (state.position(), state.velocity());
        // X runs along the leg and Y to its right, both from its end.
        let local = |vector: DVec3| DVec2::new(self.ahead.dot(vector.xz()), self.ahead.perp_dot(vector.xz()));
        let (offset, speed, grip) =
            (local(feet - self.to), local(velocity), Grip::new(state, body, sprint, terrain));
        let left = -offset.x;
        if is_held(state) && self.is_lost(state, body, offset) {
            return Steered::Astray;
        }
        if self.is_over(state, body, offset, speed, &grip) {
            return Steered::Done;
        }

        let leaps = self.by == Travel::Leap || self.crossing == Some(Crossing::Jump);
        let air_braking = 0.7 * body.air_acceleration;
        let mut wanted = DVec2::new(grip.speed_for(left, self.exit), grip.speed_for(-offset.y, 0.0));
        let mut command = WalkCommand::idle(self.yaw, 0.0).absolute(true).sprint(sprint);
        if grip.drag == 0.0 {
            if leaps {
                let seconds = seconds_to_fall(feet.y - self.to.y, velocity.y, body.gravity);
                wanted.x = left / seconds.max(1.0 / POSITION_GAIN);
            } else {
                wanted.x = grip.speed_for(left, 0.0);
            }
            // A crouch takes the bounce out of a landing.
            command.crouch =
                velocity.y < -2.0 && shape_under(self.to, terrain).is_some_and(|(_, bounce)| bounce > 0.0);
            if state.is_hanging() {
                (command.jump, command.crouch) = (self.to.y > feet.y, self.to.y <= feet.y);
            }
        } else if !state.on_ground() || state.is_swimming() || state.is_flying() {
            let height = if left > PASSING { self.from.y.max(self.to.y) } else { self.to.y };
            let above = feet.y + if state.is_climbing() { 0.0 } else { velocity.y * 0.1 } - height;
            // A swimmer steps up what is in its way. The others must be over it.
            let least = if state.is_swimming() { -0.02 } else { 0.05 };
            // On a ladder a crouch holds it. Pressing jump again and again would leave a jump waiting for the ground.
            command.jump = above < least && !(state.is_climbing() && self.by == Travel::Walk);
            command.crouch = if state.is_climbing() { (least..=0.15).contains(&above) } else { above > 0.15 };
        } else if leaps {
            self.run_up(state, body, (offset, grip.pace), terrain, &mut wanted, &mut command);
        } else if self.to.y < feet.y - body.step_height && self.by != Travel::Walk && self.crossing.is_none()
        {
            // It must get over the edge, and no faster than it can stop in the air.
            let careful = Grip { braking: grip.braking.min(air_braking).max(1.0), ..grip };
            wanted.x = careful.speed_for(left + SWING.copysign(left), 0.0);
        } else if matches!(self.by, Travel::Jump | Travel::Climb) {
            let is_at_foot = left <= self.length + 0.15 && offset.y.abs() <= PASSING;
            command.jump = is_at_foot && self.to.y > feet.y + 0.05;
            command.sprint &= !command.jump;
        }
        let stick = grip.stick(wanted, speed, body);
        Steered::Go(command.moving(stick.y, stick.x))
    }

    /// On the ground before a leap or after it.
    fn run_up(
        &self,
        state: &WalkState,
        body: &WalkSettings,
        (offset, pace): (DVec2, f64),
        terrain: Terrain<'_>,
        wanted: &mut DVec2,
        command: &mut WalkCommand,
    ) {
        let (feet, left) = (state.position(), -offset.x);
        let seconds = seconds_to_fall(feet.y - self.to.y, body.jump_speed, body.gravity);
        let stride = state.velocity().xz().dot(self.ahead) * STEP_SECONDS;
        let foothold = foothold(radius(body.width));
        if left <= foothold && (feet.y - self.to.y).abs() <= body.step_height {
            return;
        }
        let flight = if self.by == Travel::Leap {
            let flight = self.length - foothold + TAKEOFF_MARGIN;
            command.jump = left - stride <= flight;
            flight
        } else {
            // A link does not say where its edge is.
            let next = feet + DVec3::new(self.ahead.x, 0.0, self.ahead.y) * stride;
            let is_at_edge = shape_under(next, terrain).is_none_or(|(fill, _)| fill == Fill::Empty);
            command.jump = is_at_edge || left <= 0.5 * pace * seconds;
            left
        };
        wanted.x = flight / seconds.max(STEP_SECONDS);
        // A sprinting jump's boost would carry it too far.
        command.sprint &= !command.jump || self.by != Travel::Leap && wanted.x > pace;
    }

    fn is_over(
        &self,
        state: &WalkState,
        body: &WalkSettings,
        offset: DVec2,
        speed: DVec2,
        grip: &Grip,
    ) -> bool {
        let is_there = if self.is_last {
            // Slow enough to stop within a hand's width.
            offset.length_squared() <= ARRIVAL * ARRIVAL
                && (speed.length() <= ARRIVAL * (0.5 * grip.drag + 0.5) || state.carrier().is_some())
        } else if self.length < PASSING {
            offset.length() <= 0.03 || self.length == 0.0 && offset.length() <= PASSING
        } else {
            -offset.x <= 0.03 + 0.5 * speed.x * STEP_SECONDS && offset.y.abs() <= PASSING
        };
        let above = state.position().y - self.to.y;
        is_there
            && match self.by {
                Travel::Walk => !self.is_last || is_held(state),
                _ if state.on_ground() && !state.is_swimming() && self.length > 0.0 => {
                    above.abs() <= body.step_height
                }
                _ => is_held(state) && above.abs() <= 0.2,
            }
    }

    fn is_lost(&self, state: &WalkState, body: &WalkSettings, offset: DVec2) -> bool {
        let (y, play) = (state.position().y, body.step_height + 0.4);
        let is_beside = offset.y.abs() > ASTRAY || offset.x > ASTRAY || offset.x < -self.length - ASTRAY;
        // It may stand on a rigid body, of which paths know nothing, and it plunges into a liquid.
        let is_below = y < self.from.y.min(self.to.y) - play;
        let is_above = y > self.from.y.max(self.to.y) + play && state.carrier().is_none();
        is_beside || state.on_ground() && !state.is_swimming() && (is_below || is_above)
    }
}

impl Grip {
    #[inline]
    fn new(state: &WalkState, body: &WalkSettings, sprint: bool, terrain: Terrain<'_>) -> Self {
        let pace = if sprint { body.sprint_speed } else { body.walk_speed };
        let (pace, drag) = match state.underfoot() {
            _ if state.is_flying() => (body.fly_speed * if sprint { 2.0 } else { 1.0 }, body.ground_drag),
            _ if state.is_swimming() => (body.swim_speed, body.liquid_drag),
            Some(footing) => {
                let friction =
                    footing.cell.map_or(ORDINARY_FRICTION, |_| terrain.shapes.get(footing.state).friction);
                (pace, body.ground_drag * (friction / ORDINARY_FRICTION).max(1.0 / 24.0))
            }
            None if state.is_climbing() => (pace.min(body.climb_speed), body.ground_drag),
            None => return Self { pace, drag: 0.0, braking: 0.7 * body.air_acceleration },
        };
        Self { pace, drag, braking: 0.5 * drag * pace }
    }

    /// The speed from which it can slow down in time, with the sign of `distance`.
    #[inline]
    fn speed_for(&self, distance: f64, exit: f64) -> f64 {
        let (left, exit) = (distance.abs(), if distance > 0.0 { exit * self.braking } else { 0.0 });
        (exit + 2.0 * self.braking * left)
            .sqrt()
            .min(exit.sqrt() + POSITION_GAIN * left)
            .min(self.pace)
            .copysign(distance)
    }

    /// The push that turns `speed` into `wanted`. Keeping to the line comes before getting ahead.
    #[inline]
    fn stick(&self, wanted: DVec2, speed: DVec2, body: &WalkSettings) -> DVec2 {
        let push = if self.drag == 0.0 {
            (wanted - speed) / (body.air_acceleration * STEP_SECONDS).max(1e-6)
        } else {
            (speed + (wanted - speed) * (VELOCITY_GAIN / self.drag).max(1.0)) / self.pace.max(1e-6)
        };
        let aside = push.y.clamp(-0.8, 0.8);
        let most = (1.0 - aside * aside).sqrt();
        DVec2::new(push.x.max(-most).min(most), aside)
    }
}

/// Whether something other than momentum decides where the body goes.
#[inline]
pub(crate) fn is_held(state: &WalkState) -> bool {
    state.on_ground() || state.is_swimming() || state.is_climbing() || state.is_flying()
}

/// Stays where it is: afloat, or holding on to its ladder.
pub(crate) fn wait(state: &WalkState) -> WalkCommand {
    state.idle().jump(state.is_swimming()).crouch(state.is_climbing())
}

/// How long a body that rises at `speed` takes to come down by `height`, or to reach its apex if it never does.
fn seconds_to_fall(height: f64, speed: f64, gravity: f64) -> f64 {
    (speed + (speed * speed + 2.0 * gravity * height).max(0.0).sqrt()) / gravity.max(1e-6)
}

/// The fill and the bounce of the block under a point.
fn shape_under(feet: DVec3, terrain: Terrain<'_>) -> Option<(Fill, f64)> {
    let shape = terrain.shapes.get(terrain.block(BlockPos::containing(feet - DVec3::Y / 64.0)).ok()?);
    Some((shape.fill, shape.bounce))
}
