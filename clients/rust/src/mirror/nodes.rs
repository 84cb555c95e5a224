//! How the nodes in view are kept.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use foldhash::HashMap;
use worldd_protocol::ProtocolError;
use worldd_protocol::records::{Anchor, Handle};
use worldd_schema::{NodeId, Value};

use super::solids::Collider;
use super::structure::Structure;
use crate::track::{Frame, Placement, Track};

#[derive(Debug, Default)]
pub struct Nodes {
    /// By handle, since that is what movement names.
    entries: HashMap<Handle, Entry>,
    handles: HashMap<NodeId, Handle>,
    /// Those with the trait `body`, and those with blocks.
    pub bodies: BTreeSet<NodeId>,
    pub structures: BTreeSet<NodeId>,
}

/// What a movement needs of a node.
#[derive(Debug)]
pub struct Entry {
    pub id: NodeId,
    /// The ticks of its entry, and of `place`.
    pub entered: u64,
    pub tick: u64,
    pub place: Placement,
    pub teleports: u8,
    pub is_at_rest: bool,
    /// `None` until it moves, and without interpolation.
    pub track: Option<Box<Track>>,
    pub details: Box<Details>,
}

#[derive(Debug, Default)]
pub struct Details {
    pub name: String,
    pub tags: Vec<String>,
    pub is_ours: bool,
    pub children: BTreeSet<NodeId>,
    /// Whether its leaving may strand a rider.
    pub has_carried: bool,
    pub traits: Vec<HeldTrait>,
    pub structure: Option<Structure>,
    /// `None` inside if it stops no walker.
    pub collider: OnceLock<Option<Collider>>,
}

#[derive(Debug)]
pub struct HeldTrait {
    pub index: u8,
    /// One for each of its schema's.
    pub fields: Box<[HeldField]>,
}

#[derive(Clone, Debug, Default)]
pub struct HeldField {
    pub tick: u64,
    pub value: Option<Value>,
    /// This client's write, until the server has taken it in.
    pub written: Option<Box<Value>>,
}

impl Nodes {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values()
    }

    pub fn get(&self, id: NodeId) -> Option<&Entry> {
        self.entries.get(self.handles.get(&id)?)
    }

    pub fn get_mut(&mut self, id: NodeId) -> Option<&mut Entry> {
        self.entries.get_mut(self.handles.get(&id)?)
    }

    /// The node that a message of `tick` means by a handle, if it is held.
    pub fn named(&mut self, handle: Handle, tick: u64) -> Option<&mut Entry> {
        self.entries.get_mut(&handle).filter(|entry| entry.entered <= tick)
    }

    pub fn frame(&mut self, anchor: Anchor, tick: u64) -> Option<Frame> {
        Some(match anchor {
            Anchor::World => Frame::World,
            Anchor::Parent(handle) => Frame::Parent(self.named(handle, tick)?.id),
            Anchor::Carrier(handle) => Frame::Carrier(self.named(handle, tick)?.id),
        })
    }

    pub fn insert(&mut self, handle: Handle, entry: Entry) -> Result<(), ProtocolError> {
        if self.entries.contains_key(&handle) || self.handles.contains_key(&entry.id) {
            return Err("a node entered twice".into());
        }
        self.relink(entry.id, Frame::World, entry.place.frame);
        self.handles.insert(entry.id, handle);
        self.entries.insert(handle, entry);
        Ok(())
    }

    pub fn remove(&mut self, id: NodeId) {
        if let Some(entry) = self.handles.remove(&id).and_then(|handle| self.entries.remove(&handle)) {
            self.relink(id, entry.place.frame, Frame::World);
            self.bodies.remove(&id);
            self.structures.remove(&id);
        }
    }

    /// The nodes whose places are relative to one.
    pub fn anchored_to(&self, anchor: &Entry) -> Vec<NodeId> {
        let mut nodes = Vec::from_iter(anchor.details.children.iter().copied());
        if anchor.details.has_carried {
            let riders = self.iter().filter(|entry| entry.place.frame == Frame::Carrier(anchor.id));
            nodes.extend(riders.map(|rider| rider.id));
        }
        nodes
    }

    /// Tells a node's old and new anchors that it has changed from one to the other.
    pub fn relink(&mut self, id: NodeId, from: Frame, to: Frame) {
        if let Some(parent) = from.parent().and_then(|parent| self.get_mut(parent)) {
            parent.details.children.remove(&id);
        }
        match (to, to.node().and_then(|anchor| self.get_mut(anchor))) {
            (Frame::Parent(_), Some(parent)) => _ = parent.details.children.insert(id),
            (_, Some(carrier)) => carrier.details.has_carried = true,
            (_, None) => {}
        }
    }
}

impl Details {
    pub fn field(&mut self, trait_index: u8, field: u8) -> Option<&mut HeldField> {
        self.traits.iter_mut().find(|held| held.index == trait_index)?.fields.get_mut(usize::from(field))
    }
}

impl HeldField {
    pub fn shown(&self) -> Option<&Value> {
        self.written.as_deref().or(self.value.as_ref())
    }
}
