//! The scene's storage, and what concerns it as a whole.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::fmt;
use std::sync::Arc;

use foldhash::HashMap;
use worldd_schema::{NodeId, Transform};
use worldd_voxel::PlayerId;

use crate::changes::Trackers;
use crate::column::Column;
use crate::error::at_most;
use crate::grid::Grid;
use crate::labels::Labels;
use crate::lifetime::Fate;
use crate::limits::{ID_LIMIT, MAX_NODES};
use crate::query::Queries;
use crate::timers::Timers;
use crate::transfer::Kept;
use crate::{Random, Registry, SceneError, Structure, TraitSet, Visibility};

/// A room's nodes, with its timers and its random source.
///
/// A read of a node that is not here gives `None`, `false` or nothing, and a write gives
/// [`SceneError::NoSuchNode`]. Every order of iteration is the same for the same calls.
pub struct Scene {
    pub(crate) registry: Arc<Registry>,
    pub(crate) slots: HashMap<NodeId, Slot>,
    pub(crate) free: BinaryHeap<Reverse<Slot>>,
    // These three are indexed by slot. They are apart so that loops over many nodes read little.
    pub(crate) heads: Vec<Head>,
    pub(crate) transforms: Vec<Transform>,
    pub(crate) details: Vec<Details>,
    pub(crate) columns: Vec<Column>,
    pub(crate) names: Labels,
    pub(crate) tags: Labels,
    pub(crate) grid: Grid,
    pub(crate) queries: Queries,
    pub(crate) trackers: Trackers,
    pub(crate) timers: Timers,
    pub(crate) random: Random,
    /// The nodes that were destroyed or retired, without the descendants that go with them.
    pub(crate) leaving: Vec<NodeId>,
    /// The nodes that have loaded with something that the registry can't read.
    pub(crate) unread: BTreeSet<NodeId>,
    pub(crate) next_id: u64,
    pub(crate) tick: u64,
    pub(crate) tick_rate: u16,
}

/// A node's dense index. It is reused, lowest first, once the node is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot(pub u32);

impl Slot {
    /// The slot as an index.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl Scene {
    /// An empty scene whose first node gets `next_id`.
    #[doc(hidden)]
    pub fn new(registry: Arc<Registry>, seed: u64, next_id: u64, tick_rate: u16) -> Self {
        Self {
            columns: registry.new_columns(),
            registry,
            slots: HashMap::default(),
            free: BinaryHeap::new(),
            heads: Vec::new(),
            transforms: Vec::new(),
            details: Vec::new(),
            names: Labels::default(),
            tags: Labels::default(),
            grid: Grid::default(),
            queries: Queries::default(),
            trackers: Trackers::default(),
            timers: Timers::default(),
            random: Random::new(seed),
            leaving: Vec::new(),
            unread: BTreeSet::new(),
            next_id: next_id.clamp(1, ID_LIMIT),
            tick: 0,
            tick_rate: tick_rate.max(1),
        }
    }

    /// Whether a node is here. One that is destroyed still is, until the tick ends.
    #[inline]
    pub fn contains(&self, id: NodeId) -> bool {
        self.slots.contains_key(&id)
    }

    /// The number of nodes.
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    /// Whether there is no node.
    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    /// Every node.
    pub fn ids(&self) -> impl Iterator<Item = NodeId> {
        self.used_slots().map(|slot| self.heads[slot.index()].id)
    }

    /// The room's random source.
    pub fn random(&mut self) -> &mut Random {
        &mut self.random
    }

    /// The number of ticks that have ended since the room started.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// Those ticks, in seconds.
    pub fn time(&self) -> f64 {
        self.tick as f64 / f64::from(self.tick_rate)
    }

    /// The length of a tick.
    pub fn tick_seconds(&self) -> f64 {
        1.0 / f64::from(self.tick_rate)
    }

    /// The traits and commands that the scene knows.
    #[doc(hidden)]
    pub fn registry(&self) -> &Arc<Registry> {
        &self.registry
    }

    /// The id that the next node gets.
    #[doc(hidden)]
    pub fn next_id(&self) -> u64 {
        self.next_id
    }

    /// Sets aside `count` ids in a row, and returns the first. `load` refuses any that are past the limit.
    #[doc(hidden)]
    pub fn reserve_ids(&mut self, count: u64) -> u64 {
        let first = self.next_id;
        self.next_id = first.saturating_add(count).min(ID_LIMIT);
        first
    }

    /// A node's slot.
    #[doc(hidden)]
    #[inline]
    pub fn slot(&self, id: NodeId) -> Option<Slot> {
        self.slots.get(&id).copied()
    }

    /// The node in a slot.
    #[doc(hidden)]
    #[inline]
    pub fn id_at(&self, slot: Slot) -> Option<NodeId> {
        self.head_at(slot).map(|head| head.id)
    }

    /// One more than the highest slot that was ever used.
    #[doc(hidden)]
    #[inline]
    pub fn slot_count(&self) -> usize {
        self.heads.len()
    }

    #[inline]
    pub(crate) fn require(&self, id: NodeId) -> Result<Slot, SceneError> {
        self.slot(id).ok_or(SceneError::NoSuchNode(id))
    }

    #[inline]
    pub(crate) fn require_at(&self, slot: Slot) -> Result<&Head, SceneError> {
        self.head_at(slot).ok_or(SceneError::NoSuchNode(NOBODY))
    }

    #[inline]
    pub(crate) fn head_at(&self, slot: Slot) -> Option<&Head> {
        self.heads.get(slot.index()).filter(|head| head.id != NOBODY)
    }

    #[inline]
    pub(crate) fn head(&self, id: NodeId) -> Option<&Head> {
        Some(&self.heads[self.slot(id)?.index()])
    }

    #[inline]
    pub(crate) fn details(&self, id: NodeId) -> Option<&Details> {
        Some(&self.details[self.slot(id)?.index()])
    }

    pub(crate) fn used_slots(&self) -> impl Iterator<Item = Slot> {
        (0..self.heads.len() as u32).map(Slot).filter(|slot| self.head_at(*slot).is_some())
    }

    pub(crate) fn check_room(&self, more: usize) -> Result<(), SceneError> {
        at_most(self.len() + more, MAX_NODES, "nodes in a room")
    }

    /// Takes the ids of `count` new nodes, if there is room for them, and returns the first.
    pub(crate) fn take_ids(&mut self, count: usize) -> Result<u64, SceneError> {
        self.check_room(count)?;
        if self.next_id + count as u64 > ID_LIMIT {
            return Err(SceneError::Limit { what: "node ids in a world", limit: ID_LIMIT - 1 });
        }
        Ok(self.reserve_ids(count as u64))
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scene").field("nodes", &self.len()).field("tick", &self.tick).finish_non_exhaustive()
    }
}

/// The id in a slot that is free.
pub(crate) const NOBODY: NodeId = NodeId(0);

/// What nearly every operation reads of a node.
pub(crate) struct Head {
    pub id: NodeId,
    pub parent: Option<Slot>,
    pub children: Vec<Slot>,
    pub traits: TraitSet,
    pub teleports: u32,
    /// Whether its root is persistent, with no pinned node on the way there.
    pub saved: bool,
    pub pinned: bool,
    pub fate: Fate,
}

impl Head {
    pub const FREE: Self = Self {
        id: NOBODY,
        parent: None,
        children: Vec::new(),
        traits: TraitSet::EMPTY,
        teleports: 0,
        saved: false,
        pinned: false,
        fate: Fate::Stays,
    };
}

/// The rest of a node.
#[derive(Clone, Default)]
pub(crate) struct Details {
    pub name: String,
    /// Sorted.
    pub tags: Vec<String>,
    /// Its transform in its parent's frame. It means nothing on a root.
    pub local: Transform,
    /// Its place among its parent's children.
    pub sibling: u32,
    pub riding: Option<(NodeId, Transform)>,
    pub visibility: Visibility,
    pub owner: Option<PlayerId>,
    pub team: Option<u32>,
    pub always_relevant: bool,
    pub persistent: bool,
    pub blocks: Option<Structure>,
    pub kept: Vec<Kept>,
}
