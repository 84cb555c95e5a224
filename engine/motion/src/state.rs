//! All that a walker carries from one step to the next.

use glam::DVec3;
use worldd_schema::{NodeId, Transform};
use worldd_voxel::{BlockPos, StateId};

use crate::command::pitch_angle;
use crate::exact::{angle, radians, sin_cos, snap, turned, within};
use crate::walk::{Frame, leave};
use crate::{MAX_SPEED, Solids, WalkCommand, WalkSettings};

/// Where a walker is and what it is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WalkState {
    /// The feet, in the carrier's frame if there is one.
    pub(crate) position: DVec3,
    /// Relative to the carrier, along level axes that turn with it.
    pub(crate) velocity: DVec3,
    /// The last command's yaw.
    pub(crate) yaw: i16,
    pub(crate) pitch: i16,
    /// What is added to a command's yaw to give the facing in the axes of `velocity`.
    pub(crate) turn: i16,
    pub(crate) stance: Stance,
    pub(crate) crouching: bool,
    pub(crate) jump_held: bool,
    pub(crate) at_rest: bool,
    /// The steps in which it may still jump without ground.
    pub(crate) coyote: u8,
    /// The steps for which a press of jump still counts.
    pub(crate) buffer: u8,
    /// While it hangs, the direction of the ledge in 127ths along X and Z.
    pub(crate) grip: [i8; 2],
    pub(crate) footing: Option<Footing>,
    pub(crate) ride: Option<Ride>,
}

/// What a walker stands on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Footing {
    /// The body, unless it is the world's blocks or another character.
    pub carrier: Option<NodeId>,
    /// The cell, in the world or in the body's own blocks. Other shapes have none.
    pub cell: Option<BlockPos>,
    /// What that cell holds, or air if there is none.
    pub state: StateId,
}

impl WalkState {
    /// A walker that is still. It finds the ground with its first step.
    pub fn new(at: Transform) -> Self {
        Self {
            position: kept_position(at.position),
            yaw: angle(at.yaw()),
            pitch: pitch_angle(at.pitch),
            ..Self::default()
        }
    }

    /// Its feet in the world, as of the last step.
    #[inline]
    pub fn position(&self) -> DVec3 {
        self.ride.as_ref().map_or(self.position, |ride| ride.seen.position)
    }

    /// Its velocity in the world, with its carrier's, as of the last step.
    pub fn velocity(&self) -> DVec3 {
        match self.ride {
            Some(Ride { seen, .. }) => turned(self.velocity, sin_cos(seen.heading)) + seen.velocity,
            None => self.velocity,
        }
    }

    /// Where it faces in the world, in radians anticlockwise from north, as of the last step.
    pub fn yaw(&self) -> f64 {
        radians(self.yaw.wrapping_add(self.offset()))
    }

    /// How far above the horizon it looks, in radians.
    pub fn pitch(&self) -> f64 {
        radians(self.pitch)
    }

    /// How far carriers have turned it, in radians. It faces a command's yaw plus this.
    pub fn yaw_offset(&self) -> f64 {
        radians(self.offset())
    }

    /// The command that does nothing, and leaves its facing to its carrier.
    pub fn idle(&self) -> WalkCommand {
        WalkCommand::idle(radians(self.yaw), self.pitch())
    }

    /// Its height now.
    #[inline]
    pub fn height(&self, settings: &WalkSettings) -> f64 {
        let WalkSettings { height, crouch_height, .. } = settings.clamped();
        if self.crouching { crouch_height.min(height) } else { height }
    }

    /// The point that it looks from, as of the last step.
    pub fn eye(&self, settings: &WalkSettings) -> DVec3 {
        let WalkSettings { height, eye_height, .. } = settings.clamped();
        self.position() + DVec3::Y * (eye_height * (self.height(settings) / height))
    }

    /// Whether it stands on something.
    pub fn on_ground(&self) -> bool {
        self.footing.is_some()
    }

    /// What it stands on. Of several blocks, it is the one nearest to its middle.
    pub fn underfoot(&self) -> Option<Footing> {
        self.footing
    }

    /// Whether it crouches, by command or for lack of room to stand.
    pub fn is_crouching(&self) -> bool {
        self.crouching
    }

    /// Whether it is in a liquid up to its waist.
    pub fn is_swimming(&self) -> bool {
        self.stance == Stance::Swimming
    }

    /// Whether it is on a ladder.
    pub fn is_climbing(&self) -> bool {
        self.stance == Stance::Climbing
    }

    /// Whether it flies, with or without clipping.
    pub fn is_flying(&self) -> bool {
        self.stance == Stance::Flying
    }

    /// Whether it hangs from a ledge.
    pub fn is_hanging(&self) -> bool {
        self.stance == Stance::Hanging
    }

    /// The body that it moves with.
    pub fn carrier(&self) -> Option<NodeId> {
        self.ride.map(|ride| ride.carrier)
    }

    /// Whether [`WalkState::idle`] would change nothing, unless its settings or the blocks or solids near it change.
    pub fn is_at_rest(&self) -> bool {
        self.at_rest
    }

    /// Adds a velocity, in the world's frame. One that is not finite is ignored.
    pub fn knock_back(&mut self, velocity: DVec3) {
        if !velocity.is_finite() || velocity == DVec3::ZERO {
            return;
        }
        let velocity = velocity / (velocity.abs().max_element() / MAX_SPEED).max(1.0);
        let heading = self.ride.map_or(0, |ride| ride.seen.heading);
        self.velocity = kept_velocity(self.velocity + turned(velocity, sin_cos(heading.wrapping_neg())));
        self.at_rest = false;
        if self.velocity.y > 0.0 {
            (self.footing, self.coyote) = (None, 0);
        }
        if self.is_hanging() {
            (self.stance, self.grip) = (Stance::Walking, [0; 2]);
        }
    }

    /// Its upright place in the world, with its carrier where that is now.
    #[doc(hidden)]
    pub fn transform(&self, solids: &dyn Solids) -> Transform {
        let frame = self.ride.and_then(|ride| Frame::new(&solids.get(ride.carrier)?, ride.by_side));
        let Some(frame) = frame else {
            return Transform::at(self.position()).looking(self.yaw(), self.pitch());
        };
        let yaw = self.yaw.wrapping_add(self.turn).wrapping_add(frame.heading);
        Transform::at(frame.to_world(frame.levelled(self.position))).looking(radians(yaw), self.pitch())
    }

    /// Its carrier, with its position in the carrier's frame and its yaw counted from the carrier's.
    #[doc(hidden)]
    pub fn riding(&self) -> Option<(NodeId, Transform)> {
        let ride = self.ride?;
        let yaw = self.yaw.wrapping_add(self.turn).wrapping_add(ride.seen.skew);
        Some((ride.carrier, Transform::at(self.position).looking(radians(yaw), self.pitch())))
    }

    /// The same place and velocity in the world's frame, for a client that must not learn of the carrier.
    #[doc(hidden)]
    pub fn without_carrier(&self) -> Self {
        let mut state = *self;
        leave(&mut state);
        state.footing =
            self.footing.map(|footing| if footing.carrier.is_some() { Footing::default() } else { footing });
        state
    }

    /// Whether two states are the same but for what depends on where their carrier is.
    #[doc(hidden)]
    pub fn agrees_with(&self, other: &Self) -> bool {
        let own = |state: &Self| Self {
            ride: state.ride.map(|ride| Ride { seen: Seen::default(), ..ride }),
            ..*state
        };
        own(self) == own(other)
    }

    fn offset(&self) -> i16 {
        self.turn.wrapping_add(self.ride.map_or(0, |ride| ride.seen.heading))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Stance {
    /// On the ground or in the air.
    #[default]
    Walking,
    Swimming,
    Climbing,
    Hanging,
    Flying,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ride {
    pub carrier: NodeId,
    /// Whether the carrier's heading is taken from its X axis, because its Z axis stands too steeply.
    pub by_side: bool,
    pub seen: Seen,
}

/// What depends on where the carrier was in the last step.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Seen {
    /// The walker's feet in the world.
    pub position: DVec3,
    /// The carrier's velocity there.
    pub velocity: DVec3,
    pub heading: i16,
    /// The heading less the carrier's `yaw()`. It is 0 for an upright carrier.
    pub skew: i16,
}

/// How far a state's position reaches along each axis. It keeps every sum exact and every cell within `i32`.
pub(crate) const MAX_POSITION: f64 = (1 << 26) as f64;

#[inline]
pub(crate) fn kept_position(position: DVec3) -> DVec3 {
    kept(position, MAX_POSITION)
}

#[inline]
pub(crate) fn kept_velocity(velocity: DVec3) -> DVec3 {
    kept(velocity, MAX_SPEED)
}

#[inline]
fn kept(vector: DVec3, limit: f64) -> DVec3 {
    let axis = |axis: f64| if axis.is_nan() { 0.0 } else { snap(within(axis, -limit, limit)) };
    DVec3::new(axis(vector.x), axis(vector.y), axis(vector.z))
}
