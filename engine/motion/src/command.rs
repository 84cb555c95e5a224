//! What a walker is told to do.

use glam::DVec3;

use crate::exact::{angle, radians, round};

/// Commands in a second, whatever the tick rate.
pub const COMMAND_RATE: u32 = 60;

/// The low bits of a packed command that mean something.
pub const COMMAND_BITS: u32 = 53;

/// What a player, a bot or a mob does for 1/60 of a second.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct WalkCommand {
    /// How hard it moves to its right, from -1 to 1.
    pub right: f64,
    /// How hard it moves ahead, from -1 to 1. A diagonal is no faster than a straight line.
    pub forward: f64,
    /// Where it faces, in radians anticlockwise from north. The walker adds how far carriers have turned it, which is
    /// [`WalkState::yaw_offset`](crate::WalkState::yaw_offset).
    pub yaw: f64,
    /// How far above the horizon it looks, in radians.
    pub pitch: f64,
    /// Jumps; or climbs, swims or flies up.
    pub jump: bool,
    /// Runs.
    pub sprint: bool,
    /// Crouches; or holds on to a ladder, lets go of a ledge, or swims or flies down.
    pub crouch: bool,
    /// Flies for as long as this is set, if the settings have `may_fly`.
    pub fly: bool,
    /// Whether `yaw` is the world's, whatever carriers have done. This sets the offset back to zero.
    pub absolute: bool,
}

impl WalkCommand {
    /// Stands and looks.
    pub fn idle(yaw: f64, pitch: f64) -> Self {
        Self { yaw, pitch, ..Self::default() }
    }

    /// Faces a direction of the world and walks that way. With none, or one that is straight up or down, it is the
    /// default command.
    pub fn toward(direction: DVec3) -> Self {
        if !direction.is_finite() || (direction.x == 0.0 && direction.z == 0.0) {
            return Self::default();
        }
        Self::idle(libm::atan2(-direction.x, -direction.z), 0.0).moving(0.0, 1.0).absolute(true)
    }

    /// Sets `right` and `forward`.
    pub fn moving(self, right: f64, forward: f64) -> Self {
        Self { right, forward, ..self }
    }

    /// Sets `yaw` and `pitch`.
    pub fn looking(self, yaw: f64, pitch: f64) -> Self {
        Self { yaw, pitch, ..self }
    }

    /// Sets `jump`.
    pub fn jump(self, jump: bool) -> Self {
        Self { jump, ..self }
    }

    /// Sets `sprint`.
    pub fn sprint(self, sprint: bool) -> Self {
        Self { sprint, ..self }
    }

    /// Sets `crouch`.
    pub fn crouch(self, crouch: bool) -> Self {
        Self { crouch, ..self }
    }

    /// Sets `fly`.
    pub fn fly(self, fly: bool) -> Self {
        Self { fly, ..self }
    }

    /// Sets `absolute`.
    pub fn absolute(self, absolute: bool) -> Self {
        Self { absolute, ..self }
    }

    /// Whether it does nothing but look.
    pub fn is_idle(&self) -> bool {
        let Axes { right, forward, .. } = Axes::new(self);
        right == 0 && forward == 0 && !(self.jump || self.crouch || self.fly)
    }

    /// The command as it travels, in [`COMMAND_BITS`] bits. A number that is not finite packs as 0.
    #[doc(hidden)]
    pub fn pack(&self) -> u64 {
        let Axes { right, forward, yaw, pitch } = Axes::new(self);
        let buttons = [self.jump, self.sprint, self.crouch, self.fly, self.absolute];
        let buttons = buttons.into_iter().rfold(0, |bits, button| bits << 1 | u64::from(button));
        u64::from(yaw as u16)
            | u64::from(pitch as u16) << 16
            | u64::from(right as u8) << 32
            | u64::from(forward as u8) << 40
            | buttons << 48
    }

    /// The command that any bits stand for.
    #[doc(hidden)]
    pub fn unpack(bits: u64) -> Self {
        let stick = |shift: u32| f64::from(((bits >> shift) as i8).max(-127)) / 127.0;
        let button = |index: u32| bits >> (48 + index) & 1 == 1;
        Self {
            right: stick(32),
            forward: stick(40),
            yaw: radians(bits as i16),
            pitch: radians(((bits >> 16) as i16).clamp(-QUARTER_TURN, QUARTER_TURN)),
            jump: button(0),
            sprint: button(1),
            crouch: button(2),
            fly: button(3),
            absolute: button(4),
        }
    }
}

pub(crate) const QUARTER_TURN: i16 = 0x4000;

/// A command's numbers as they travel.
#[derive(Clone, Copy)]
pub(crate) struct Axes {
    pub right: i8,
    pub forward: i8,
    pub yaw: i16,
    pub pitch: i16,
}

impl Axes {
    #[inline]
    pub fn new(command: &WalkCommand) -> Self {
        let stick =
            |value: f64| if value.is_finite() { round(value.clamp(-1.0, 1.0) * 127.0) as i8 } else { 0 };
        Self {
            right: stick(command.right),
            forward: stick(command.forward),
            yaw: angle(command.yaw),
            pitch: pitch_angle(command.pitch),
        }
    }
}

#[inline]
pub(crate) fn pitch_angle(pitch: f64) -> i16 {
    let limit = radians(QUARTER_TURN);
    if pitch.is_finite() { angle(pitch.clamp(-limit, limit)) } else { 0 }
}
