//! The bodies that are simulated, by slot, by node and by place.

use std::ops::{Index, IndexMut};

use foldhash::HashMap;
use glam::DVec3;
use rapier3d_f64::dynamics::RigidBodyHandle;
use rapier3d_f64::geometry::{ColliderHandle, SharedShape};
use rapier3d_f64::math::Pose;
use rapier3d_f64::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d_f64::parry::partitioning::Bvh;
use worldd_scene::Slot;
use worldd_schema::{NodeId, Transform};
use worldd_voxel::ChunkPos;

use crate::collide::{Label, pose_of};
use crate::{Body, BodyKind, Velocity};

/// How far a body may move before it is filed anew.
const SLACK: f64 = 0.3;

pub(crate) struct Entry {
    pub label: Label,
    pub body: Body,
    pub shape: SharedShape,
    pub handle: RigidBodyHandle,
    pub collider: ColliderHandle,
    /// The node's transform and velocity when they were last read or written, by which a game's writes are told.
    pub transform: Transform,
    pub velocity: Velocity,
    /// Its bounds at `transform`.
    pub shown: Aabb,
    /// Where it was as the present step began. A kinematic body may be on its way to `transform`.
    pub pose: Pose,
    /// Its bounds as it was last filed.
    pub bounds: Aabb,
    /// Half the width of its thinnest part.
    pub thickness: f64,
    /// The number of the last step in which it was awake or had changed.
    pub awake_in: u64,
    /// The chunk that it waits for, and the velocity that it will go on with.
    pub waits: Option<(ChunkPos, Velocity)>,
    /// The force and torque for the next tick.
    pub load: (DVec3, DVec3),
}

#[derive(Default)]
pub(crate) struct Table {
    entries: Vec<Option<Entry>>,
    slots: HashMap<NodeId, Slot>,
    /// Rapier's own tree is brought up to date only by a step, and queries come between steps.
    tree: Bvh,
    /// Where solid bodies have moved, come, gone or changed.
    pub moved: Vec<(NodeId, DVec3, DVec3)>,
    pub dynamic: usize,
    pub reporting: usize,
}

impl Entry {
    pub fn id(&self) -> NodeId {
        self.label.id
    }

    pub fn is_dynamic(&self) -> bool {
        self.body.kind == BodyKind::Dynamic
    }
}

impl Table {
    pub fn insert(&mut self, slot: Slot, entry: Entry) {
        if self.entries.len() <= slot.index() {
            self.entries.resize_with(slot.index() + 1, || None);
        }
        self.slots.insert(entry.id(), slot);
        self.dynamic += usize::from(entry.is_dynamic());
        self.reporting += usize::from(entry.body.reports_contacts);
        self.entries[slot.index()] = Some(entry);
        self.show(slot);
    }

    pub fn remove(&mut self, id: NodeId) -> Option<(Slot, Entry)> {
        let slot = self.slots.remove(&id)?;
        let entry = self.entries[slot.index()].take()?;
        self.tree.remove(slot.0);
        self.dynamic -= usize::from(entry.is_dynamic());
        self.reporting -= usize::from(entry.body.reports_contacts);
        if entry.body.stops(Body::CHARACTERS) {
            self.moved.push((id, entry.shown.mins, entry.shown.maxs));
        }
        Some((slot, entry))
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    pub fn slot(&self, id: NodeId) -> Option<Slot> {
        self.slots.get(&id).copied()
    }

    pub fn find(&self, id: NodeId) -> Option<&Entry> {
        self.get(self.slot(id)?)
    }

    pub fn get(&self, slot: Slot) -> Option<&Entry> {
        self.entries.get(slot.index())?.as_ref()
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        (0..self.entries.len() as u32).map(Slot).filter(|slot| self.get(*slot).is_some())
    }

    /// The bodies whose bounds pass a test, which any box around such bounds must pass too.
    pub fn passing(&self, test: impl Fn(&Aabb) -> bool + Copy) -> impl Iterator<Item = (Slot, &Entry)> {
        let leaves = self.tree.leaves(move |node| test(&node.aabb()));
        leaves.map(|leaf| (Slot(leaf), &self[Slot(leaf)])).filter(move |(_, entry)| test(&entry.bounds))
    }

    pub fn near(&self, area: Aabb) -> impl Iterator<Item = (Slot, &Entry)> {
        self.passing(move |bounds| bounds.intersects(&area))
    }

    /// Files a body at its transform, and lists where it was and is.
    pub fn show(&mut self, slot: Slot) {
        let entry = &mut self[slot];
        let now = entry.shape.compute_aabb(&pose_of(&entry.transform));
        let (id, before) = (entry.id(), std::mem::replace(&mut entry.shown, now));
        if entry.body.stops(Body::CHARACTERS) {
            let places = if before.intersects(&now) { &[before.merged(&now)][..] } else { &[before, now] };
            self.moved.extend(places.iter().map(|place| (id, place.mins, place.maxs)));
        }
        self.file(slot, now);
    }

    pub fn file(&mut self, slot: Slot, bounds: Aabb) {
        self[slot].bounds = bounds;
        let fits = |leaf: Aabb| leaf.contains(&bounds) && bounds.loosened(8.0 * SLACK).contains(&leaf);
        if !self.tree.leaf_node(slot.0).is_some_and(|leaf| fits(leaf.aabb())) {
            self.tree.remove(slot.0);
            self.tree.insert(bounds.loosened(SLACK), slot.0);
        }
    }
}

impl Index<Slot> for Table {
    type Output = Entry;

    fn index(&self, slot: Slot) -> &Entry {
        self.get(slot).expect("the slot holds a body")
    }
}

impl IndexMut<Slot> for Table {
    fn index_mut(&mut self, slot: Slot) -> &mut Entry {
        self.entries[slot.index()].as_mut().expect("the slot holds a body")
    }
}
