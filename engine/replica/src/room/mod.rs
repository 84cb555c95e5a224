//! A room's nodes as clients get them. All that is the same for every client is done here, once.

mod blocks;
mod board;
mod fields;
mod handles;
mod node;
mod track;
mod trees;

use worldd_protocol::records::{Anchor, Handle};
use worldd_scene::{Change, Changed, Interest, Scene, Slot, Tracker};

pub(crate) use self::blocks::SharedBlocks;
pub use self::board::MAX_NODE_RADIUS;
pub(crate) use self::board::{Board, Window, Zone};
pub use self::fields::MAX_FIELD_BYTES;
use self::fields::Publisher;
pub(crate) use self::fields::{MAX_LOOSE_BYTES, SharedField};
use self::handles::Handles;
pub(crate) use self::node::{Hot, Node, Spot};
pub(crate) use self::track::Track;

/// Counts a replica's updates from 1. A client has what is stamped no later than its last record of the node.
pub(crate) type Stamp = u64;

/// The rates of a room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReplicaSettings {
    /// Ticks a second.
    pub tick_rate: u16,
    /// Sends to each client a second.
    pub send_rate: u16,
}

/// The time of the last update, and the spans that follow from the rates.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Clock {
    pub tick: u64,
    pub stamp: Stamp,
    pub tick_rate: u64,
    /// How long a value is still before it is at rest. It is more than the gap in reports that come five times a second.
    pub rest_ticks: u64,
    /// How long a handle lies unused, and a notice is kept. It is at least two sends.
    pub grace_ticks: u64,
}

/// A room's nodes, encoded for its clients.
#[derive(Debug)]
pub struct Replica {
    pub(crate) clock: Clock,
    /// Both by handle.
    nodes: Vec<Node>,
    hot: Vec<Hot>,
    spots: Vec<Spot>,
    pub(crate) board: Board,
    handles: Handles,
    publisher: Publisher,
    tracker: Tracker,
    is_paused: bool,
    /// The nodes with a place or a field that has not come to rest.
    active: Vec<Handle>,
    /// The last version given to a structure's chunk.
    chunk_version: u64,
    /// The rest is scratch space for an update.
    changes: Vec<Change>,
    /// The roots of the trees whose areas may have changed.
    trees: Vec<Slot>,
    noticed: Vec<Handle>,
    bytes: Vec<u8>,
}

impl Replica {
    /// Starts to follow a scene.
    pub fn new(scene: &mut Scene, settings: ReplicaSettings) -> Self {
        let tick_rate = u64::from(settings.tick_rate.max(1));
        let send_ticks = tick_rate.div_ceil(settings.send_rate.max(1).into());
        let (rest_ticks, grace_ticks) = (tick_rate.div_ceil(4).max(send_ticks), 2 * tick_rate);
        let publisher = Publisher::new(scene.registry().clone(), tick_rate);
        let what = Changed::ALL - Changed::PERSISTENCE - Changed::TIMERS;
        Self {
            clock: Clock { tick: scene.tick(), stamp: 0, tick_rate, rest_ticks, grace_ticks },
            nodes: Vec::new(),
            hot: Vec::new(),
            spots: Vec::new(),
            board: Board::default(),
            handles: Handles::default(),
            tracker: scene.track(Interest { what, traits: publisher.sent_traits(), ..Interest::default() }),
            publisher,
            is_paused: false,
            active: Vec::new(),
            chunk_version: 0,
            changes: Vec::new(),
            trees: Vec::new(),
            noticed: Vec::new(),
            bytes: Vec::new(),
        }
    }

    /// Takes in the scene's changes. Call it once a tick, after the last change and before the sends.
    pub fn update(&mut self, scene: &mut Scene) {
        let mut changes = std::mem::take(&mut self.changes);
        scene.take_changes(self.tracker, &mut changes);
        if std::mem::take(&mut self.is_paused) {
            scene.ignore(self.tracker, false);
            changes.extend((0..scene.slot_count() as u32).map(Slot).filter_map(|slot| {
                Some(Change {
                    id: scene.id_at(slot)?,
                    slot,
                    what: Changed::SPAWNED,
                    traits: scene.traits_at(slot),
                })
            }));
        }
        (self.clock.tick, self.clock.stamp) = (scene.tick(), self.clock.stamp + 1);
        self.handles.release(self.clock.tick);

        // A change can name a parent or a carrier that comes later in the list.
        let mut carrier_changed = false;
        for change in changes.iter().filter(|change| change.what.intersects(COMINGS)) {
            let old = self.handles.at(change.slot);
            carrier_changed |= old.is_some_and(|old| self.node(old).carries);
            if change.what.intersects(Changed::GONE) {
                self.remove(change.slot);
            } else if change.what.contains(Changed::SPAWNED) {
                self.add(change);
            }
        }
        for batch in changes.chunks(CHANGES_PER_BATCH) {
            self.warm(batch);
            let staying = batch.iter().filter(|change| !change.what.intersects(Changed::GONE));
            staying.for_each(|change| self.apply(scene, change));
        }
        if carrier_changed {
            self.anchor_riders(scene);
        }
        for change in changes.iter().filter(|change| change.what.intersects(COMINGS)) {
            for handle in self.publisher.refresh_references(change.id, &mut self.nodes, self.clock) {
                self.notify(handle);
            }
        }
        self.changes = changes;
        self.settle();
        self.survey_trees(scene);
        self.post_notices();
    }

    /// Stands in for [`Replica::update`] while the room has no client. It forgets all nodes, and costs nothing after.
    pub fn pause(&mut self, scene: &mut Scene) {
        if !std::mem::replace(&mut self.is_paused, true) {
            scene.ignore(self.tracker, true);
            scene.take_changes(self.tracker, &mut self.changes);
            (0..self.handles.slot_count()).for_each(|slot| self.remove(Slot(slot)));
            self.active.clear();
            self.post_notices();
        }
    }

    #[inline]
    pub(crate) fn node(&self, handle: Handle) -> &Node {
        &self.nodes[handle.0 as usize]
    }

    #[inline]
    pub(crate) fn hot(&self, handle: Handle) -> &Hot {
        &self.hot[handle.0 as usize]
    }

    #[inline]
    pub(crate) fn spot(&self, handle: Handle) -> &Spot {
        &self.spots[handle.0 as usize]
    }

    /// The handle of the node that was in a slot at the last update.
    pub(crate) fn handle_at(&self, slot: Slot) -> Option<Handle> {
        self.handles.at(slot)
    }

    fn add(&mut self, change: &Change) {
        let handle = self.handles.assign(change.slot);
        let node = Node::new(change.id, change.slot, handle, self.clock);
        match self.nodes.get_mut(handle.0 as usize) {
            Some(old) => (*old, self.hot[handle.0 as usize]) = (node, Hot::default()),
            None => {
                self.nodes.push(node);
                self.hot.push(Hot::default());
                self.spots.push(Spot::default());
            }
        }
    }

    fn remove(&mut self, slot: Slot) {
        let Some(handle) = self.handles.retire(slot, self.clock.tick + self.clock.grace_ticks) else {
            return;
        };
        let node = &mut self.nodes[handle.0 as usize];
        self.publisher.forget(handle, node);
        (node.is_alive, node.labels, node.blocks) = (false, Vec::new(), None);
        self.notify(handle);
    }

    /// Brings nodes into the cache. In a loop this short the misses overlap.
    fn warm(&self, changes: &[Change]) {
        for handle in changes.iter().filter_map(|change| self.handles.at(change.slot)) {
            let Node { slot, area, track, is_active, teleports, .. } = *self.node(handle);
            std::hint::black_box((slot, area, track, is_active, teleports, *self.hot(handle)));
        }
    }

    fn apply(&mut self, scene: &Scene, change: &Change) {
        let (Change { id, slot, .. }, clock) = (*change, self.clock);
        let Some(handle) = self.handles.at(slot) else { return };
        let is_new = change.what.contains(Changed::SPAWNED);
        let what = if is_new { Changed::ALL } else { change.what };
        if what.intersects(MOVES) {
            self.place(scene, handle, what);
        }
        if MOVES.contains(what) {
            return;
        }

        let (node, mut traits) = (&mut self.nodes[handle.0 as usize], change.traits);
        if what.contains(Changed::PARENT) {
            node.parent = scene.parent_at(slot).and_then(|parent| self.handles.at(parent));
            (node.parent_at, node.changed_at) = (clock.stamp, clock.stamp);
        }
        if what.contains(Changed::LABELS) {
            node.relabel(handle, scene, clock);
        }
        if what.contains(Changed::ACCESS) {
            node.team = scene.team(id);
            if std::mem::replace(&mut node.owner, scene.owner(id)) != node.owner {
                node.changed_at = clock.stamp;
                traits |= scene.traits_at(slot);
            }
        }
        let was_loose = node.has_loose_fields;
        self.publisher.read(scene, handle, node, traits, clock);
        let has_new_blocks =
            what.contains(Changed::BLOCKS) && node.read_blocks(scene, &mut self.chunk_version, clock);
        // Feeds find a newest-wins field's further values by themselves, and a write of the same value is no news.
        let is_news = node.changed_at == clock.stamp || node.has_loose_fields != was_loose;
        if is_news || has_new_blocks || what.contains(Changed::ACCESS) {
            self.notify(handle);
        }
        if self.node(handle).has_unsettled_fields {
            self.activate(handle);
        }
        if has_new_blocks || what.intersects(Changed::ACCESS | Changed::CHILDREN) {
            self.trees.push(scene.root_at(slot));
        }
    }

    /// Anchors all riders anew, since a carrier has gone or joined another tree. That is rare, so they have no list.
    fn anchor_riders(&mut self, scene: &Scene) {
        for handle in (0..self.nodes.len() as u32).map(Handle) {
            if self.node(handle).is_alive && matches!(self.node(handle).track.anchor, Anchor::Carrier(_)) {
                self.place(scene, handle, Changed::MOVED);
            }
        }
    }

    /// Puts to rest what has stopped changing, and lets out the values that their rates held back.
    fn settle(&mut self) {
        let mut active = std::mem::take(&mut self.active);
        active.retain(|&handle| {
            let (clock, index) = (self.clock, handle.0 as usize);
            let node = &mut self.nodes[index];
            if !node.is_alive {
                return false;
            }
            let was_loose = node.has_loose_fields;
            node.settle_place(clock);
            if node.has_unsettled_fields {
                self.publisher.settle(handle, node, clock);
                self.hot[index].weigh_fields(node);
            }
            node.is_active = node.has_unsettled_fields || node.is_moving();
            if node.changed_at == clock.stamp || node.has_loose_fields != was_loose {
                self.notify(handle);
            }
            self.node(handle).is_active
        });
        self.active = active;
    }

    fn activate(&mut self, handle: Handle) {
        if !std::mem::replace(&mut self.nodes[handle.0 as usize].is_active, true) {
            self.active.push(handle);
        }
    }

    /// Has the feeds near a node look at it again.
    fn notify(&mut self, handle: Handle) {
        self.list_notice(handle);
        self.nodes[handle.0 as usize].notice = Some(true);
    }

    /// The same, but only for feeds to which the node's new area makes a difference.
    fn list_notice(&mut self, handle: Handle) {
        let notice = &mut self.nodes[handle.0 as usize].notice;
        if notice.is_none() {
            *notice = Some(false);
            self.noticed.push(handle);
        }
    }

    fn post_notices(&mut self) {
        self.board.expire(self.clock.tick.saturating_sub(self.clock.grace_ticks));
        for handle in self.noticed.drain(..) {
            let node = &mut self.nodes[handle.0 as usize];
            let is_news = node.notice.take() == Some(true);
            self.board.post(handle, node.is_alive.then_some(node.area), is_news, self.clock.tick);
        }
    }
}

const CHANGES_PER_BATCH: usize = 32;

/// What can change who may learn of a node.
const COMINGS: Changed = Changed::SPAWNED.union(Changed::GONE).union(Changed::ACCESS);

const MOVES: Changed = Changed::MOVED.union(Changed::MOVED_LOCALLY).union(Changed::TELEPORTED);
