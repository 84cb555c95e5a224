//! The trait that ties two bodies together.

use std::f64::consts::PI;

use glam::DVec3;
use worldd_schema::{Data, NodeId, Trait, Transform};

use crate::PhysicsError;
use crate::error::{FARTHEST, at_most, unit, within};

/// Ties body `b` to body `a`. It may be on any node, and holds while both bodies are loaded.
///
/// Angles and distances are `b`'s, about or along the axis, from where it was when the joint first held.
#[derive(Clone, Debug, PartialEq, Trait)]
#[non_exhaustive]
pub struct Joint {
    /// The first body, or `None` for the world.
    #[worldd(server_only)]
    pub a: Option<NodeId>,
    /// The second body, or `None` for the world.
    #[worldd(server_only)]
    pub b: Option<NodeId>,
    /// How they may move.
    #[worldd(server_only)]
    pub kind: JointKind,
    /// Where they are tied, in the frame of `a`.
    #[worldd(server_only)]
    pub anchor: DVec3,
    /// What a hinge turns about or a slider moves along, in the frame of `a`.
    #[worldd(server_only)]
    pub axis: DVec3,
    /// The anchor and the axes of `a` in the frame of `b`, at an angle or distance of 0. If it is `None`, it is filled in
    /// from where the bodies are when the joint first holds.
    #[worldd(server_only)]
    pub frame_b: Option<Transform>,
    /// The least and the greatest angle or distance.
    #[worldd(server_only)]
    pub limits: Option<[f64; 2]>,
    /// What pulls it toward one angle or distance.
    #[worldd(server_only)]
    pub spring: Option<Spring>,
    /// What drives it.
    #[worldd(server_only)]
    pub motor: Option<Motor>,
    /// Whether the two bodies collide with each other.
    #[worldd(server_only)]
    pub collides: bool,
}

/// How the bodies of a [`Joint`] may move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Data)]
#[non_exhaustive]
pub enum JointKind {
    /// They turn about the axis.
    Hinge,
    /// They move along the axis.
    Slider,
    /// They move as one.
    Fixed,
}

/// Pulls a [`Joint`] toward one angle or distance.
#[derive(Clone, Copy, Debug, PartialEq, Data)]
#[non_exhaustive]
pub struct Spring {
    /// Where it pulls to.
    pub rest: f64,
    /// The force for each block from there, or the torque for each radian.
    pub stiffness: f64,
    /// The force or torque against each unit of speed.
    pub damping: f64,
}

/// Drives a [`Joint`].
#[derive(Clone, Copy, Debug, PartialEq, Data)]
#[non_exhaustive]
pub struct Motor {
    /// In blocks or radians a second. At 0 it is a brake.
    pub speed: f64,
    /// The most force or torque that it gives.
    pub max_force: f64,
}

impl Joint {
    /// Lets `b` turn about an axis through `anchor`. Both are in the frame of `a`, which is the world if it is `None`.
    pub fn hinge(
        a: impl Into<Option<NodeId>>,
        b: NodeId,
        anchor: impl Into<DVec3>,
        axis: impl Into<DVec3>,
    ) -> Self {
        Self {
            kind: JointKind::Hinge,
            anchor: anchor.into(),
            axis: axis.into(),
            ..Self::between(a.into(), b)
        }
    }

    /// Lets `b` move along an axis. The arguments are as for [`Joint::hinge`].
    pub fn slider(
        a: impl Into<Option<NodeId>>,
        b: NodeId,
        anchor: impl Into<DVec3>,
        axis: impl Into<DVec3>,
    ) -> Self {
        Self { kind: JointKind::Slider, ..Self::hinge(a, b, anchor, axis) }
    }

    /// Keeps `b` where it is in the frame of `a`. It is stiffest with the anchor where they meet.
    pub fn fixed(a: impl Into<Option<NodeId>>, b: NodeId, anchor: impl Into<DVec3>) -> Self {
        Self { anchor: anchor.into(), ..Self::between(a.into(), b) }
    }

    /// Stopping at two angles or distances.
    pub fn limits(self, least: f64, greatest: f64) -> Self {
        Self { limits: Some([least, greatest]), ..self }
    }

    /// With a [`Spring`].
    pub fn spring(self, rest: f64, stiffness: f64, damping: f64) -> Self {
        Self { spring: Some(Spring { rest, stiffness, damping }), ..self }
    }

    /// With a [`Motor`].
    pub fn motor(self, speed: f64, max_force: f64) -> Self {
        Self { motor: Some(Motor { speed, max_force }), ..self }
    }

    /// With its bodies colliding with each other.
    pub fn collides(self) -> Self {
        Self { collides: true, ..self }
    }

    /// Says why this joint would be left out of the simulation, if it would.
    pub fn check(&self) -> Result<(), PhysicsError> {
        if self.a == self.b {
            return Err(PhysicsError::Invalid("a joint must tie two different bodies".into()));
        }
        let reach = |body: Option<NodeId>| if body.is_some() { MAX_REACH } else { FARTHEST };
        at_most("a joint's anchor", self.anchor, reach(self.a))?;
        unit("a joint's axis", self.axis)?;
        if let Some(frame) = self.frame_b {
            at_most("a joint's anchor in the frame of its second body", frame.position, reach(self.b))?;
            within("the length of the rotation in a joint's frame_b", frame.rotation.length(), 1e-6..=1e6)?;
        }
        let farthest = match self.kind {
            JointKind::Hinge => PI,
            JointKind::Slider => MAX_REACH,
            JointKind::Fixed if self.limits.is_none() && self.spring.is_none() && self.motor.is_none() => 0.0,
            JointKind::Fixed => {
                return Err(PhysicsError::Invalid("a fixed joint takes no limits, spring or motor".into()));
            }
        };
        if let Some([least, greatest]) = self.limits {
            within("a joint's lower limit", least, -farthest..=farthest)?;
            within("a joint's upper limit", greatest, least..=farthest)?;
        }
        if let Some(spring) = self.spring {
            within("a spring's rest", spring.rest, -farthest..=farthest)?;
            within("a spring's stiffness", spring.stiffness, 1e-9..=1e15)?;
            within("a spring's damping", spring.damping, 0.0..=1e15)?;
        }
        if let Some(motor) = self.motor {
            within("a motor's speed", motor.speed, -1e3..=1e3)?;
            within("a motor's max_force", motor.max_force, 0.0..=f64::MAX)?;
        }
        Ok(())
    }

    fn between(a: Option<NodeId>, b: NodeId) -> Self {
        Self { a, b: Some(b), ..Self::default() }
    }
}

/// How far an anchor may be from its body along each axis, and a slider's limits from 0.
const MAX_REACH: f64 = 4096.0;

impl Default for Joint {
    /// A fixed joint that has no bodies yet.
    fn default() -> Self {
        Self {
            a: None,
            b: None,
            kind: JointKind::Fixed,
            anchor: DVec3::ZERO,
            axis: DVec3::Y,
            frame_b: None,
            limits: None,
            spring: None,
            motor: None,
            collides: false,
        }
    }
}
