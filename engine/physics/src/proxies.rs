//! Stand-ins for the characters that dynamic bodies are near.
//!
//! Each is a box that is put back where its character is at every tick. It gives way sideways as a person would, so that
//! nobody stops a ship, and not at all downward, so that nobody is crushed.

use std::collections::BTreeMap;

use glam::DVec3;
use rapier3d_f64::dynamics::{LockedAxes, RigidBodyBuilder, RigidBodyHandle};
use rapier3d_f64::geometry::{ColliderHandle, SharedShape};
use rapier3d_f64::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d_f64::pipeline::{ActiveHooks, PhysicsWorld};
use worldd_schema::NodeId;

use crate::characters::within;
use crate::collide::Label;
use crate::physics::collider;
use crate::{Body, Character, Characters};

pub(crate) const CHARACTER_MASS: f64 = 80.0;
/// A stand-in starts this far above the feet, so that it does not drag on a body that is level with the floor.
const SOLE: f64 = 0.05;
/// A character that moves farther than this in a tick, beyond its velocity, gets a new stand-in.
const STRIDE: f64 = 2.0;

#[derive(Default)]
pub(crate) struct Proxies(BTreeMap<NodeId, Proxy>);

struct Proxy {
    character: Character,
    body: RigidBodyHandle,
    collider: ColliderHandle,
    /// Whether an awake body was near in the last tick.
    is_wanted: bool,
}

impl Proxies {
    /// Makes sure that a character has a stand-in.
    pub fn want(&mut self, character: Character, world: &mut PhysicsWorld) {
        self.0.entry(character.id).or_insert_with(|| Proxy::new(character, world)).is_wanted = true;
    }

    /// Moves each stand-in to its character, or drops it. Returns whether anything changed.
    pub fn follow(&mut self, characters: &dyn Characters, seconds: f64, world: &mut PhysicsWorld) -> bool {
        let mut has_changed = false;
        self.0.retain(|id, proxy| {
            let (before, mut found) = (proxy.character, None);
            let reach = STRIDE + before.velocity.length().min(1e3) * seconds;
            within(characters, &before.bounds().loosened(reach), |character| {
                found = found.or(Some(character).filter(|character| character.id == *id));
            });
            // Dropping it beside a sleeper would wake that, which would want it back.
            let is_needed = std::mem::take(&mut proxy.is_wanted) || proxy.is_beside_a_body(world);
            let Some(now) = found.filter(|_| is_needed) else {
                world.remove_body(proxy.body);
                has_changed = true;
                return false;
            };
            if (now.width, now.height, now.carrier) != (before.width, before.height, before.carrier) {
                world.remove_body(proxy.body);
                *proxy = Proxy::new(now, world);
                has_changed = true;
            } else if now != before
                || world.bodies[proxy.body].translation().distance(bounds_of(&now).center()) > 1e-3
            {
                let body = &mut world.bodies[proxy.body];
                body.set_translation(bounds_of(&now).center(), true);
                body.set_linvel(now.velocity, true);
                proxy.character = now;
                has_changed = true;
            }
            true
        });
        has_changed
    }
}

impl Proxy {
    fn new(character: Character, world: &mut PhysicsWorld) -> Self {
        let (bounds, label) = (bounds_of(&character), label_of(&character));
        let half = bounds.half_extents();
        let body = RigidBodyBuilder::dynamic()
            .translation(bounds.center())
            .linvel(character.velocity)
            .gravity_scale(0.0)
            .locked_axes(LockedAxes::ROTATION_LOCKED | LockedAxes::TRANSLATION_LOCKED_Y);
        let collider = collider(SharedShape::cuboid(half.x, half.y, half.z), Body::CHARACTERS, Body::BODIES)
            .mass(CHARACTER_MASS)
            .active_hooks(ActiveHooks::FILTER_CONTACT_PAIRS)
            .user_data(label.pack());
        let (body, collider) = world.insert(body, collider);
        Self { character, body, collider, is_wanted: false }
    }

    fn is_beside_a_body(&self, world: &PhysicsWorld) -> bool {
        let pairs = world.narrow_phase.contact_pairs_with(self.collider);
        pairs
            .flat_map(|pair| [pair.collider1, pair.collider2])
            .filter_map(|handle| world.colliders.get(handle))
            .any(|other| {
                !Label::of(other).is_with(label_of(&self.character))
                    && other.parent().is_some_and(|body| world.bodies[body].is_dynamic())
            })
    }
}

pub(crate) fn label_of(character: &Character) -> Label {
    Label { id: character.id, carrier: character.carrier, is_character: true }
}

pub(crate) fn bounds_of(character: &Character) -> Aabb {
    let mut bounds = character.bounds();
    bounds.mins += DVec3::Y * SOLE.min(character.height / 2.0);
    bounds
}
