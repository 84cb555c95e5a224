use std::f64::consts::{PI, TAU};

use glam::{DQuat, DVec3};

use crate::Misfit;
use crate::quaternion::{is_rotation, put_quaternion, take_quaternion, to_unit};
use crate::wire::{put_int, put_uint, take_array, take_int, take_uint, unzigzag, zigzag};

/// Positions travel in 256ths of a block.
pub const POSITION_STEPS: f64 = 256.0;

/// Where a node is, how it is turned, and where it looks.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Transform {
    /// In blocks. For a walker, its feet.
    pub position: DVec3,
    /// Turns the node and its children. It must have length 1.
    pub rotation: DQuat,
    /// Radians above the node's own horizon. It is only where the node looks, and turns nothing.
    pub pitch: f64,
}

impl Transform {
    /// At a point, upright and looking north.
    pub fn at(position: impl Into<DVec3>) -> Self {
        Self { position: position.into(), rotation: DQuat::IDENTITY, pitch: 0.0 }
    }

    /// The same place, upright and looking another way. Both angles are in radians.
    pub fn looking(self, yaw: f64, pitch: f64) -> Self {
        Self { rotation: DQuat::from_rotation_y(yaw), pitch, ..self }
    }

    /// The same place and pitch, with this rotation instead, scaled to length 1.
    pub fn rotated(self, rotation: DQuat) -> Self {
        Self { rotation: to_unit(rotation), ..self }
    }

    /// The heading about Y, from -π to π. 0 is north, which is -Z, and a quarter turn is west.
    pub fn yaw(&self) -> f64 {
        let [x, y, z, w] = self.rotation.to_array();
        let (west, north) = (2.0 * (x * z + w * y), w * w - x * x - y * y + z * z);
        if west * west + north * north > 1e-18 {
            return libm::atan2(west, north);
        }
        // The nose points straight up or down, so only the right side tells the heading.
        let right = self.rotation * DVec3::X;
        libm::atan2(-right.z, right.x)
    }

    /// Whether it is turned about Y alone, to within a few millionths of a radian.
    pub fn is_upright(&self) -> bool {
        self.rotation.x * self.rotation.x + self.rotation.z * self.rotation.z < 1e-12
    }

    /// Whether every number is finite, and the rotation is not zero.
    pub fn is_finite(&self) -> bool {
        self.position.is_finite() && is_rotation(self.rotation) && self.pitch.is_finite()
    }

    /// The direction in which it looks, with the pitch.
    pub fn forward(&self) -> DVec3 {
        let (sin, cos) = libm::sincos(self.pitch);
        self.rotation * DVec3::new(0.0, sin, -cos)
    }

    /// Where a point of its own frame lies in the world.
    pub fn point(&self, local: DVec3) -> DVec3 {
        self.position + self.rotation * local
    }

    /// Where a point of the world lies in its own frame.
    pub fn local_point(&self, world: DVec3) -> DVec3 {
        self.rotation.conjugate() * (world - self.position)
    }

    /// The world transform of a child that is at `local` in this one's frame. It keeps the child's pitch.
    pub fn then(&self, local: Transform) -> Self {
        Self { position: self.point(local.position), rotation: self.rotation * local.rotation, ..local }
    }

    /// This transform in the frame of `parent`. It is the inverse of [`then`](Self::then).
    pub fn relative_to(&self, parent: Transform) -> Self {
        let rotation = parent.rotation.conjugate() * self.rotation;
        Self { position: parent.local_point(self.position), rotation, ..*self }
    }

    /// The position as the other end of the wire sees it.
    #[doc(hidden)]
    pub fn wire_position(&self) -> DVec3 {
        (self.position * POSITION_STEPS).round() / POSITION_STEPS
    }

    /// Appends the packed bytes, with the position counted from `origin`.
    #[doc(hidden)]
    pub fn encode(&self, origin: DVec3, out: &mut Vec<u8>) {
        let [x, y, z] = ((self.position - origin) * POSITION_STEPS).round().to_array();
        let pitch = angle_steps(self.pitch);
        let upright = self.is_upright();
        // Heights mostly take three bytes with bits to spare, so the flags ride there for free.
        let flags = if pitch == 0 { 0 } else { PITCHED } | if upright { 0 } else { TILTED };
        put_int(x as i64, out);
        put_uint(zigzag((y as i64).clamp(-1 << 60, 1 << 60)) << 2 | flags, out);
        put_int(z as i64, out);
        if upright {
            out.extend(angle_steps(self.yaw()).to_le_bytes());
        } else {
            put_quaternion(self.rotation, out);
        }
        if pitch != 0 {
            out.extend(pitch.to_le_bytes());
        }
    }

    /// Takes the packed bytes from the start of `bytes`. The result is finite.
    #[doc(hidden)]
    pub fn decode(origin: DVec3, bytes: &mut &[u8]) -> Result<Self, Misfit> {
        let (x, flagged, z) = (take_int(bytes)?, take_uint(bytes)?, take_int(bytes)?);
        let steps = DVec3::new(x as f64, unzigzag(flagged >> 2) as f64, z as f64);
        let rotation = match flagged & TILTED {
            0 => DQuat::from_rotation_y(take_angle(bytes)?),
            _ => take_quaternion(bytes)?,
        };
        let pitch = if flagged & PITCHED == 0 { 0.0 } else { take_angle(bytes)? };
        Ok(Self { position: origin + steps / POSITION_STEPS, rotation, pitch })
    }
}

impl From<DVec3> for Transform {
    fn from(position: DVec3) -> Self {
        Self::at(position)
    }
}

impl From<[f64; 3]> for Transform {
    fn from(position: [f64; 3]) -> Self {
        Self::at(position)
    }
}

const PITCHED: u64 = 1;
const TILTED: u64 = 2;

fn angle_steps(radians: f64) -> i16 {
    (radians / TAU * 65536.0).round() as i64 as i16
}

fn take_angle(bytes: &mut &[u8]) -> Result<f64, Misfit> {
    Ok(match i16::from_le_bytes(take_array(bytes)?) {
        // Games write south as π, not -π, and the two give quaternions of opposite sign.
        i16::MIN => PI,
        steps => f64::from(steps) / 65536.0 * TAU,
    })
}
