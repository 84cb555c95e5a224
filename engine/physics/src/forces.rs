//! Forces, impulses and the pushes of walkers.

use glam::DVec3;
use rapier3d_f64::dynamics::RigidBody;
use worldd_motion::Push;
use worldd_scene::Slot;
use worldd_schema::NodeId;

use crate::body::MASSES;
use crate::error::{FARTHEST, at_most};
use crate::{Physics, PhysicsError, Velocity};

/// The largest force, impulse or torque along each axis. It would send the heaviest body off at full speed.
const MAX_PUSH: f64 = 1e18;

impl Physics {
    /// Pushes a dynamic body throughout the next tick, at a point of the world or else at its centre of mass.
    pub fn apply_force(&mut self, id: NodeId, force: DVec3, at: Option<DVec3>) -> Result<(), PhysicsError> {
        let (slot, torque) = self.pushed(id, "a force", force, at)?;
        let load = &mut self.table[slot].load;
        *load = (load.0 + force, load.1 + torque);
        Ok(())
    }

    /// Turns a dynamic body throughout the next tick.
    pub fn apply_torque(&mut self, id: NodeId, torque: DVec3) -> Result<(), PhysicsError> {
        let (slot, _) = self.pushed(id, "a torque", torque, None)?;
        self.table[slot].load.1 += torque;
        Ok(())
    }

    /// Strikes a dynamic body, at a point of the world or else at its centre of mass.
    pub fn apply_impulse(
        &mut self,
        id: NodeId,
        impulse: DVec3,
        at: Option<DVec3>,
    ) -> Result<(), PhysicsError> {
        let (slot, angular) = self.pushed(id, "an impulse", impulse, at)?;
        self.strike(slot, impulse, angular);
        Ok(())
    }

    /// Sets a dynamic body spinning.
    pub fn apply_angular_impulse(&mut self, id: NodeId, impulse: DVec3) -> Result<(), PhysicsError> {
        let (slot, _) = self.pushed(id, "an angular impulse", impulse, None)?;
        self.strike(slot, DVec3::ZERO, impulse);
        Ok(())
    }

    /// Gives a body its share of the speed that a walker lost against it, as if the two had stuck together.
    pub fn push(&mut self, push: Push, walker_mass: f64) {
        let Some(entry) = self.table.find(push.body).filter(|entry| entry.is_dynamic()) else { return };
        let Some(direction) = push.velocity.try_normalize().filter(|_| MASSES.contains(&walker_mass)) else {
            return;
        };
        let body = &self.world.bodies[entry.handle];
        let lever = (push.point - body.center_of_mass()).cross(direction);
        let give = 1.0 / walker_mass + 1.0 / body.mass() + lever.dot(spin_from(body, lever));
        // One that is not finite is refused, and that is all.
        _ = self.apply_impulse(push.body, push.velocity / give, Some(push.point));
    }

    /// Checks a push, wakes its body, and gives its moment about the centre of mass.
    fn pushed(
        &mut self,
        id: NodeId,
        what: &str,
        push: DVec3,
        at: Option<DVec3>,
    ) -> Result<(Slot, DVec3), PhysicsError> {
        at_most(what, push, MAX_PUSH)?;
        at.map_or(Ok(()), |at| at_most("the point of a push", at, FARTHEST))?;
        let Some(slot) = self.table.slot(id).filter(|slot| self.table[*slot].is_dynamic()) else {
            return Err(self.faults.get(&(id, "body")).cloned().unwrap_or(PhysicsError::NotDynamic(id)));
        };
        if push != DVec3::ZERO {
            self.release(slot);
            self.wake(slot);
        }
        let centre = self.world.bodies[self.table[slot].handle].center_of_mass();
        Ok((slot, at.map_or(DVec3::ZERO, |at| (at - centre).cross(push))))
    }

    fn strike(&mut self, slot: Slot, linear: DVec3, angular: DVec3) {
        let entry = &self.table[slot];
        let (body, before) = (&self.world.bodies[entry.handle], self.velocity_of(entry));
        let after = Velocity::new(before.linear + linear / body.mass())
            .spinning(before.angular + spin_from(body, angular));
        if after != before {
            self.set_velocity(slot, after.limited());
        }
    }

    pub(crate) fn set_velocity(&mut self, slot: Slot, velocity: Velocity) {
        self.release(slot);
        let body = &mut self.world.bodies[self.table[slot].handle];
        body.set_linvel(velocity.linear, false);
        body.set_angvel(velocity.angular, false);
        self.wake(slot);
    }
}

/// The spin that an angular impulse adds.
fn spin_from(body: &RigidBody, impulse: DVec3) -> DVec3 {
    let mass = &body.mass_properties().local_mprops;
    let axes = *body.rotation() * mass.principal_inertia_local_frame;
    axes * (mass.inv_principal_inertia * (axes.inverse() * impulse))
}
