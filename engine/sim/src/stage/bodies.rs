//! A game's forces on bodies, and its casts.

use glam::DVec3;
use worldd_physics::{PhysicsError, Space, Velocity};
use worldd_schema::NodeId;

use super::{Stage, terrain};
use crate::walkers::{MAX_REWIND_SECONDS, Walker};

impl Stage {
    /// Blocks, bodies and characters as they are now, for rays, shape casts and overlaps.
    pub fn space(&mut self) -> Space<'_> {
        self.space_at(None)
    }

    /// The same, with the characters where a player saw them when they last sent a command, up to half a second ago.
    pub fn space_seen_by(&mut self, player: NodeId) -> Space<'_> {
        let lag = self.walker(player).and_then(Walker::pilot).map_or(0.0, |pilot| pilot.lag_ticks);
        let lag = lag.clamp(0.0, MAX_REWIND_SECONDS / self.tick_seconds());
        self.space_at(Some((self.tick() as f64 - lag).max(0.0)))
    }

    /// Pushes a body for this tick, in newtons: at a point of the world, or else at its centre of mass.
    pub fn apply_force(&mut self, body: NodeId, force: DVec3, at: Option<DVec3>) -> Result<(), PhysicsError> {
        self.sync();
        self.physics.apply_force(body, force, at)
    }

    /// Strikes a body, in newton-seconds: at a point of the world, or else at its centre of mass.
    pub fn apply_impulse(
        &mut self,
        body: NodeId,
        impulse: DVec3,
        at: Option<DVec3>,
    ) -> Result<(), PhysicsError> {
        self.sync();
        self.physics.apply_impulse(body, impulse, at)
    }

    /// Twists a body for this tick.
    pub fn apply_torque(&mut self, body: NodeId, torque: DVec3) -> Result<(), PhysicsError> {
        self.sync();
        self.physics.apply_torque(body, torque)
    }

    /// Changes a body's spin at once.
    pub fn apply_angular_impulse(&mut self, body: NodeId, impulse: DVec3) -> Result<(), PhysicsError> {
        self.sync();
        self.physics.apply_angular_impulse(body, impulse)
    }

    /// Sets the gravity of bodies. It starts as that of the configured walkers, downwards.
    pub fn set_gravity(&mut self, gravity: DVec3) -> Result<(), PhysicsError> {
        self.physics.set_gravity(gravity)
    }

    /// A body's mass, in kilograms.
    pub fn mass(&mut self, body: NodeId) -> Option<f64> {
        self.sync();
        self.physics.mass(body)
    }

    /// How a body moves, also a kinematic one that follows its node.
    pub fn velocity(&mut self, body: NodeId) -> Option<Velocity> {
        self.sync();
        self.physics.velocity(body)
    }

    /// Why a node's body or joint is left out of the simulation, if it is.
    pub fn fault(&mut self, node: NodeId) -> Option<PhysicsError> {
        self.sync();
        self.physics.fault(node).cloned()
    }

    /// Whether a body has come to rest, as of the last step.
    pub fn is_sleeping(&self, body: NodeId) -> bool {
        self.physics.is_sleeping(body)
    }

    /// How many bodies are not asleep.
    pub fn awake_bodies(&self) -> usize {
        self.physics.awake_count()
    }

    fn space_at(&mut self, tick: Option<f64>) -> Space<'_> {
        self.sync();
        self.walkers.rewound = tick;
        self.physics.space(&self.scene, terrain!(self), &self.walkers)
    }
}
