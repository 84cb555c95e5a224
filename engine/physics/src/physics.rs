//! A room's simulation, and what can be asked of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use foldhash::HashMap;
use glam::DVec3;
use parking_lot::RwLock;
use rapier3d_f64::dynamics::{CoefficientCombineRule, RigidBodyBuilder, RigidBodyHandle};
use rapier3d_f64::geometry::{
    ColliderBuilder, ColliderHandle, Group, InteractionGroups, InteractionTestMode, SharedShape,
};
use rapier3d_f64::pipeline::{ActiveHooks, PhysicsWorld};
use worldd_motion::{Solids, Terrain};
use worldd_scene::{Change, Changed, Interest, Registry, Scene, SceneError, Slot, Tracker, TraitSet};
use worldd_schema::NodeId;

use crate::blocks::{Ground, Material, Voxels};
use crate::collide::Dispatcher;
use crate::contact::Ledger;
use crate::error::at_most;
use crate::links::Links;
use crate::proxies::Proxies;
use crate::query::Obstacles;
use crate::table::{Entry, Table};
use crate::{Body, Characters, Joint, PhysicsError, Space, Velocity};

const MAX_GRAVITY: f64 = 1e4;

/// Adds the traits of bodies and joints.
pub fn register(registry: &mut Registry) -> Result<(), SceneError> {
    registry.add_trait::<Body>()?;
    registry.add_trait::<Velocity>()?;
    registry.add_trait::<Joint>()
}

/// The bodies and joints of one scene.
pub struct Physics {
    pub(crate) world: PhysicsWorld,
    pub(crate) table: Table,
    pub(crate) links: Links,
    pub(crate) proxies: Proxies,
    pub(crate) ground: Arc<RwLock<Ground>>,
    pub(crate) ground_collider: ColliderHandle,
    /// What a joint with the world is tied to.
    pub(crate) world_body: RigidBodyHandle,

    pub(crate) tracker: Tracker,
    pub(crate) changes: Vec<Change>,
    /// The sets of just [`Body`], [`Velocity`] and [`Joint`].
    pub(crate) traits: [TraitSet; 3],
    /// What is wrong with a node's trait, so that it is logged once.
    pub(crate) faults: HashMap<(NodeId, &'static str), PhysicsError>,

    /// The number of the present or last step. A tick has one or more.
    pub(crate) steps: u64,
    /// Whether rapier has changes to take in, even if all sleeps.
    pub(crate) is_stirred: bool,
    /// The bodies that were woken or changed since the last step.
    pub(crate) stirred: BTreeSet<Slot>,
    /// The bodies that are awake in this step, and those that were in any step of this tick.
    pub(crate) awake: Vec<Slot>,
    pub(crate) awake_in_tick: Vec<Slot>,
    /// The kinematic bodies that have a velocity of their own.
    pub(crate) driven: BTreeSet<Slot>,
    /// The kinematic bodies that are moving, and whether each has somewhere new to go.
    pub(crate) following: BTreeMap<Slot, bool>,
    pub(crate) sensors: BTreeSet<Slot>,
    pub(crate) waiting: BTreeSet<Slot>,
    /// Whether a chunk has come since the waiting bodies last looked.
    pub(crate) has_new_chunks: bool,

    pub(crate) touching: Ledger,
    pub(crate) sensed_bodies: Ledger,
    pub(crate) sensed_characters: Ledger,
    /// How much of the table's `moved` was there when the last tick ended.
    pub(crate) moved_before: usize,
    pub(crate) fallen: Vec<NodeId>,
}

impl Physics {
    /// Follows a scene whose registry has been through [`register`]. Gravity pulls down, in blocks a second squared.
    pub fn new(scene: &mut Scene, gravity: f64) -> Self {
        let registry = scene.registry();
        let indices = [
            registry.trait_index::<Body>(),
            registry.trait_index::<Velocity>(),
            registry.trait_index::<Joint>(),
        ];
        let traits @ [body, velocity, joint] = indices.map(|index| index.into_iter().collect::<TraitSet>());
        let placed = Changed::MOVED | Changed::TELEPORTED | Changed::PARENT | Changed::ACCESS;
        let tracker = scene.track(Interest {
            what: Changed::SPAWNED | Changed::GONE | Changed::TRAITS | Changed::BLOCKS | placed,
            traits: body | velocity | joint,
            only_with: Some(body | joint),
            ..Interest::default()
        });

        let mut world = PhysicsWorld::new();
        world.gravity = DVec3::ZERO;
        world.narrow_phase.set_query_dispatcher(Dispatcher::default());
        // Its clusters would mix materials, and its sweeps skip structures and pairs of fast bodies.
        world.integration_parameters.contact_clustering = false;
        world.integration_parameters.max_ccd_substeps = 0;
        world.integration_parameters.normalized_max_linear_velocity = Velocity::MAX_SPEED;
        world.integration_parameters.warmstart_joints = true;
        let ground = Arc::<RwLock<Ground>>::default();
        let collider = collider(SharedShape::new(Voxels::World(ground.clone())), Body::TERRAIN, Body::BODIES)
            .active_hooks(ActiveHooks::MODIFY_SOLVER_CONTACTS);

        let mut physics = Self {
            ground_collider: world.insert_collider(collider, None),
            world_body: world.insert_body(RigidBodyBuilder::fixed()),
            world,
            table: Table::default(),
            links: Links::default(),
            proxies: Proxies::default(),
            ground,
            tracker,
            changes: Vec::new(),
            traits,
            faults: HashMap::default(),
            steps: 0,
            is_stirred: false,
            stirred: BTreeSet::new(),
            awake: Vec::new(),
            awake_in_tick: Vec::new(),
            driven: BTreeSet::new(),
            following: BTreeMap::new(),
            sensors: BTreeSet::new(),
            waiting: BTreeSet::new(),
            has_new_chunks: false,
            touching: Ledger::default(),
            sensed_bodies: Ledger::default(),
            sensed_characters: Ledger::default(),
            moved_before: 0,
            fallen: Vec::new(),
        };
        if let Err(error) = physics.set_gravity(DVec3::new(0.0, -gravity, 0.0)) {
            tracing::warn!(%error, "bodies have no gravity");
        }
        physics
    }

    /// Changes gravity, and wakes every dynamic body to feel it.
    pub fn set_gravity(&mut self, gravity: DVec3) -> Result<(), PhysicsError> {
        at_most("gravity", gravity, MAX_GRAVITY)?;
        if std::mem::replace(&mut self.world.gravity, gravity) != gravity {
            let dynamic: Vec<_> = self.table.slots().filter(|slot| self.table[*slot].is_dynamic()).collect();
            dynamic.into_iter().for_each(|slot| self.wake(slot));
        }
        Ok(())
    }

    /// The bounds of the bodies that stop characters, wherever one has moved, come, gone or changed since the
    /// [`step`](Self::step) before the last.
    pub fn moved(&self) -> &[(NodeId, DVec3, DVec3)] {
        &self.table.moved
    }

    /// The dynamic bodies that were awake below the world's lowest height in the last step.
    pub fn fallen(&self) -> &[NodeId] {
        &self.fallen
    }

    /// Whether a node has a body that is static, or at rest and left alone.
    pub fn is_sleeping(&self, id: NodeId) -> bool {
        let body = self.table.find(id).map(|entry| &self.world.bodies[entry.handle]);
        body.is_some_and(|body| body.is_fixed() || body.is_sleeping())
    }

    /// The mass of a dynamic body, in kilograms.
    pub fn mass(&self, id: NodeId) -> Option<f64> {
        let entry = self.table.find(id).filter(|entry| entry.is_dynamic())?;
        Some(self.world.bodies[entry.handle].mass())
    }

    /// How fast any body moves, with the impulses since the last step.
    pub fn velocity(&self, id: NodeId) -> Option<Velocity> {
        self.table.find(id).map(|entry| self.velocity_of(entry))
    }

    /// Why a node's body or joint is left out, if one is.
    pub fn fault(&self, id: NodeId) -> Option<&PhysicsError> {
        ["body", "joint"].into_iter().find_map(|name| self.faults.get(&(id, name)))
    }

    /// The number of bodies that the last step left awake.
    pub fn awake_count(&self) -> usize {
        self.world.islands.active_bodies().filter_map(|handle| self.slot_of(handle)).count()
    }

    /// The number of cubes of 8³ cells for which the world has colliders.
    pub fn terrain_tiles(&self) -> usize {
        self.ground.read().len()
    }

    /// Whether there is no body.
    pub fn is_empty(&self) -> bool {
        self.table.is_empty()
    }

    /// What stops characters, as of the last [`sync`](Self::sync).
    pub fn solids<'a>(&'a self, scene: &'a Scene) -> impl Solids + 'a {
        Obstacles { physics: self, scene }
    }

    /// Answers rays, casts and overlaps, as of the last [`sync`](Self::sync).
    pub fn space<'a>(
        &'a self,
        scene: &'a Scene,
        terrain: Terrain<'a>,
        characters: &'a dyn Characters,
    ) -> Space<'a> {
        Space { table: &self.table, scene, terrain, characters }
    }

    /// Makes a body part of the next step, with all that it rests on or is tied to.
    pub(crate) fn wake(&mut self, slot: Slot) {
        self.world.wake_up(self.table[slot].handle, true);
        self.stirred.insert(slot);
        self.is_stirred = true;
    }

    /// A rigid body's user data is its slot plus 1, or 0 if it is no node's body.
    pub(crate) fn slot_of(&self, handle: RigidBodyHandle) -> Option<Slot> {
        (self.world.bodies[handle].user_data as u32).checked_sub(1).map(Slot)
    }

    pub(crate) fn velocity_of(&self, entry: &Entry) -> Velocity {
        let body = &self.world.bodies[entry.handle];
        entry.waits.map_or(Velocity::new(body.linvel()).spinning(body.angvel()), |(_, velocity)| velocity)
    }
}

/// A collider with the rules that all have in common.
pub(crate) fn collider(shape: SharedShape, groups: u32, collides_with: u32) -> ColliderBuilder {
    let (groups, collides_with) = (Group::from_bits_retain(groups), Group::from_bits_retain(collides_with));
    ColliderBuilder::new(shape)
        .collision_groups(InteractionGroups::new(groups, collides_with, InteractionTestMode::And))
        .friction(Material::PLAIN_FRICTION)
        .friction_combine_rule(CoefficientCombineRule::GeometricMean)
        .restitution_combine_rule(CoefficientCombineRule::Max)
}

impl fmt::Debug for Physics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Physics").field("awake", &self.awake_count()).finish_non_exhaustive()
    }
}
