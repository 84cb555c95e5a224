//! The frame that a rider moves in.

use glam::{DQuat, DVec3};

use crate::exact::{angle, level, snap3, turned};
use crate::state::{Seen, kept_position, kept_velocity};
use crate::{Form, Solid};

/// Level axes at a carrier's origin that turn with its heading. For an upright carrier they are its own axes.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub origin: DVec3,
    pub heading: i16,
    /// The sine and cosine of the heading, before it was rounded.
    facing: (f64, f64),
    /// The carrier's rotation within the frame, unless it is upright.
    pub tilt: Option<DQuat>,
    skew: i16,
}

impl Frame {
    /// The frame of a solid, if it can carry. The heading is that of its Z axis, or with `by_side` of its X axis;
    /// there is none if that axis stands so steeply that its heading would jump about.
    pub fn new(solid: &Solid<'_>, by_side: bool) -> Option<Self> {
        let at = solid.transform;
        if matches!(solid.form, Form::Character { .. }) || !at.is_finite() {
            return None;
        }
        let back = if by_side { (at.rotation * DVec3::X).cross(DVec3::Y) } else { at.rotation * DVec3::Z };
        let back = Some(level(back)).filter(|back| back.length() > 0.5)?.try_normalize()?;
        let heading = angle(libm::atan2(back.x, back.z));
        let mut frame = Self { origin: at.position, heading, facing: (back.x, back.z), tilt: None, skew: 0 };
        if !at.is_upright() {
            frame.tilt = Some(frame.rotation_from_world() * at.rotation);
            frame.skew = heading.wrapping_sub(angle(at.yaw()));
        }
        Some(frame)
    }

    /// A point of the carrier, in this frame.
    pub fn levelled(&self, own: DVec3) -> DVec3 {
        self.tilt.map_or(own, |tilt| snap3(tilt * own))
    }

    /// A point of this frame, as a point of the carrier.
    pub fn tilted(&self, point: DVec3) -> DVec3 {
        kept_position(self.tilt.map_or(point, |tilt| tilt.inverse() * point))
    }

    pub fn to_world(self, point: DVec3) -> DVec3 {
        kept_position(snap3(self.origin) + snap3(self.vector_to_world(point)))
    }

    pub fn point_from_world(&self, point: DVec3) -> DVec3 {
        self.vector_from_world(point - snap3(self.origin))
    }

    pub fn vector_to_world(&self, vector: DVec3) -> DVec3 {
        turned(vector, self.facing)
    }

    pub fn vector_from_world(&self, vector: DVec3) -> DVec3 {
        turned(vector, (-self.facing.0, self.facing.1))
    }

    pub fn rotation_from_world(&self) -> DQuat {
        DQuat::from_rotation_y(-libm::atan2(self.facing.0, self.facing.1))
    }

    /// What a rider at a point of the world keeps of its carrier.
    pub fn seen(&self, carrier: &Solid<'_>, position: DVec3) -> Seen {
        let velocity = kept_velocity(carrier.velocity_at(position));
        Seen { position, velocity, heading: self.heading, skew: self.skew }
    }
}
