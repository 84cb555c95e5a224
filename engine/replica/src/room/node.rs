//! What is kept of each node.

use worldd_protocol::records::{Anchor, EntryBody, Handle, NodeRecord, Place};
use worldd_scene::{Scene, Slot};
use worldd_schema::{DVec3, NodeId};
use worldd_voxel::PlayerId;

use super::board::Area;
use super::fields::SharedTrait;
use super::{Clock, SharedBlocks, Stamp, Track};

/// Each field that ends in `_at` is the stamp of that part's last change.
#[derive(Debug)]
pub struct Node {
    pub id: NodeId,
    pub slot: Slot,
    /// Tells it from other nodes that had its handle, even under the same id.
    pub born_at: Stamp,
    pub is_alive: bool,
    /// The latest of the stamps that call for a record.
    pub changed_at: Stamp,
    pub root: Handle,
    pub area: Area,
    pub owner: Option<PlayerId>,
    pub team: Option<u32>,
    pub parent: Option<Handle>,
    pub parent_at: Stamp,
    pub track: Track,
    /// While it rides, its place in the world, for clients that lack the carrier.
    pub world_track: Track,
    pub teleports: u8,
    pub teleported_at: Stamp,
    /// Whether anything has ever ridden it.
    pub carries: bool,
    /// Its record, or nothing if it never had a name or a tag.
    pub labels: Vec<u8>,
    pub labels_at: Stamp,
    /// By index, with those that it no longer has.
    pub traits: Vec<SharedTrait>,
    /// Whether a newest-wins value has yet to go out reliably.
    pub has_loose_fields: bool,
    /// The same, or a value is held back by its rate.
    pub has_unsettled_fields: bool,
    pub blocks: Option<Box<SharedBlocks>>,
    /// When it last gained or lost a structure.
    pub blocks_at: Stamp,
    pub is_active: bool,
    /// Whether this update posts a notice of it, and if so whether that is about more than its area.
    pub notice: Option<bool>,
}

impl Node {
    pub fn new(id: NodeId, slot: Slot, handle: Handle, clock: Clock) -> Self {
        Self {
            id,
            slot,
            born_at: clock.stamp,
            is_alive: true,
            changed_at: clock.stamp,
            root: handle,
            area: Area::default(),
            owner: None,
            team: None,
            parent: None,
            parent_at: 0,
            track: Track::default(),
            world_track: Track::default(),
            teleports: 0,
            teleported_at: 0,
            carries: false,
            labels: Vec::new(),
            labels_at: 0,
            traits: Vec::new(),
            has_loose_fields: false,
            has_unsettled_fields: false,
            blocks: None,
            blocks_at: 0,
            is_active: false,
            notice: None,
        }
    }

    pub fn carrier(&self) -> Option<Handle> {
        let Anchor::Carrier(carrier) = self.track.anchor else { return None };
        Some(carrier)
    }

    /// The track for a client that holds the node's carrier, or does not.
    pub fn track_for(&self, holds_carrier: bool) -> &Track {
        if self.carrier().is_some() && !holds_carrier { &self.world_track } else { &self.track }
    }

    /// The present place on one of its tracks, without its times.
    pub fn place_on(&self, track: &Track) -> Place {
        Place {
            anchor: track.anchor,
            transform: track.transform,
            teleports: self.teleports & 3,
            ..Place::default()
        }
    }

    /// Whether a short entry would not do. It may be out of reach, and a coarse angle shows at a ship's far end.
    pub fn needs_long_entry(&self) -> bool {
        self.area.is_wide() || self.carries
    }

    pub fn is_moving(&self) -> bool {
        self.track.is_moving || self.track_for(false).is_moving
    }

    pub fn settle_place(&mut self, clock: Clock) {
        if self.track.settle(clock) | (self.carrier().is_some() && self.world_track.settle(clock)) {
            self.changed_at = clock.stamp;
        }
    }

    pub fn relabel(&mut self, handle: Handle, scene: &Scene, clock: Clock) {
        let (name, tags) = (scene.name(self.id).unwrap_or_default(), scene.tags(self.id));
        if self.labels.is_empty() && name.is_empty() && tags.is_empty() {
            return;
        }
        self.labels.clear();
        let tags = tags.iter().map(String::as_str).collect();
        NodeRecord::Labels { handle, name, tags }.put(clock.tick, &mut self.labels);
        (self.labels_at, self.changed_at) = (clock.stamp, clock.stamp);
    }

    /// Takes in its structure, and returns whether that changed.
    pub fn read_blocks(&mut self, scene: &Scene, version: &mut u64, clock: Clock) -> bool {
        let structure = scene.blocks(self.id);
        let came_or_went = structure.is_some() != self.blocks.is_some();
        if came_or_went {
            self.blocks = structure.map(|_| Box::default());
            (self.blocks_at, self.changed_at) = (clock.stamp, clock.stamp);
        }
        came_or_went
            | self.blocks.as_mut().zip(structure).is_some_and(|(blocks, new)| blocks.read(new, version))
    }
}

/// All that a send reads of a moving node, in one cache line.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub struct Hot {
    /// The low bits of the stamp of its newest loose field.
    pub fields_at: u32,
    /// The most that the entries of its loose fields take.
    pub field_bytes: u16,
    pub body: EntryBody,
}

const _: () = assert!(size_of::<Hot>() == 64);

/// Where a node is in the world, in 16ths of a block. A crowd's fit the first-level cache, apart from their [`Hot`]s, and each is one vector.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(16))]
pub struct Spot([i32; 4]);

impl Spot {
    pub fn new(position: DVec3) -> Self {
        Self((position * 16.0).as_ivec3().extend(0).to_array())
    }

    /// In square blocks.
    #[inline]
    pub fn distance_squared(&self, other: &Self) -> f32 {
        let [x, y, z, _] = [0, 1, 2, 3].map(|axis| (self.0[axis].wrapping_sub(other.0[axis]) as f32).powi(2));
        (x + y + z) / 256.0
    }
}

impl Hot {
    pub fn weigh_fields(&mut self, node: &Node) {
        let loose = || node.traits.iter().flat_map(|shared| &shared.fields).filter(|field| field.is_loose);
        self.fields_at = loose().map(|field| field.loose_at).max().unwrap_or(0) as u32;
        let bytes: usize = loose().map(|field| field.value_for(false, false).len() + 6).sum();
        self.field_bytes = bytes.try_into().unwrap_or(u16::MAX);
    }
}
