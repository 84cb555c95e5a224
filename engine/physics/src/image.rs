//! What a simulation holds beyond the scene's traits, as plain data.

use glam::DVec3;
use serde::{Deserialize, Serialize};
use worldd_schema::NodeId;

use crate::contact::Ledger;
use crate::{Contact, Physics, Velocity};

/// A simulation between two ticks. None of it is in rapier's formats, so any build reads it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PhysicsImage {
    gravity: DVec3,
    bodies: Vec<Motion>,
    touching: Vec<Contact>,
    sensed_bodies: Vec<Contact>,
    sensed_characters: Vec<Contact>,
}

/// A dynamic body, with the pushes since the last step.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Motion {
    node: NodeId,
    linear: DVec3,
    angular: DVec3,
    force: DVec3,
    torque: DVec3,
}

impl Physics {
    /// As of the last [`sync`](Self::sync).
    pub fn image(&self) -> PhysicsImage {
        let dynamic = self.table.slots().map(|slot| &self.table[slot]).filter(|entry| entry.is_dynamic());
        let bodies = dynamic.map(|entry| {
            let (Velocity { linear, angular }, (force, torque)) = (self.velocity_of(entry), entry.load);
            Motion { node: entry.id(), linear, angular, force, torque }
        });
        PhysicsImage {
            gravity: self.world.gravity,
            bodies: bodies.collect(),
            touching: self.touching.contacts(),
            sensed_bodies: self.sensed_bodies.contacts(),
            sensed_characters: self.sensed_characters.contacts(),
        }
    }

    /// Goes on from an image, once a new simulation has taken in that image's scene. Every body is awake, and the
    /// contacts that had begun do not begin again. A number that is out of range is left out.
    pub fn resume(&mut self, image: &PhysicsImage) {
        _ = self.set_gravity(image.gravity);
        for &Motion { node, linear, angular, force, torque } in &image.bodies {
            let slot = self.table.slot(node).filter(|slot| self.table[*slot].is_dynamic());
            if let (Some(slot), true) = (slot, linear.is_finite() && angular.is_finite()) {
                self.set_velocity(slot, Velocity { linear, angular }.limited());
                _ = self.apply_force(node, force, None).and(self.apply_torque(node, torque));
            }
        }
        self.touching = Ledger::with(&image.touching);
        self.sensed_bodies = Ledger::with(&image.sensed_bodies);
        self.sensed_characters = Ledger::with(&image.sensed_characters);
    }
}
