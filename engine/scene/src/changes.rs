//! Tells each system what has changed since it last asked.

use worldd_schema::NodeId;

use crate::scene::Head;
use crate::{Scene, Slot, TraitSet};

bitflags::bitflags! {
    /// What happened to a node.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Changed: u16 {
        /// It is new. What it came with has no bits of its own.
        const SPAWNED = 1;
        /// It came from saved data. This is always with `SPAWNED`.
        const LOADED = 1 << 1;
        /// It is gone for good.
        const DESTROYED = 1 << 2;
        /// It is gone from the scene, but not from the world.
        const UNLOADED = 1 << 3;
        /// Its world transform, or what it rides.
        const MOVED = 1 << 4;
        /// Its local transform, which for a root is its world transform.
        const MOVED_LOCALLY = 1 << 5;
        /// It or an ancestor was teleported.
        const TELEPORTED = 1 << 6;
        /// Its parent.
        const PARENT = 1 << 7;
        /// Its name or tags.
        const LABELS = 1 << 8;
        /// Its team, or the visibility, owner, relevance or parent of it or an ancestor.
        const ACCESS = 1 << 9;
        /// Its persistent flag, or whether it is saved.
        const PERSISTENCE = 1 << 10;
        /// A trait was added, written or removed.
        const TRAITS = 1 << 11;
        /// Its structure.
        const BLOCKS = 1 << 12;
        /// One of its timers was set, fired or was cancelled.
        const TIMERS = 1 << 13;
        /// A child was spawned, attached, detached or removed.
        const CHILDREN = 1 << 14;
    }
}

impl Changed {
    /// Everything.
    pub const ALL: Self = Self::all();
    /// Either way of going.
    pub const GONE: Self = Self::DESTROYED.union(Self::UNLOADED);
}

/// What a system wants to hear of. The default is everything.
#[derive(Clone, Copy, Debug)]
pub struct Interest {
    /// The changes that matter.
    pub what: Changed,
    /// The traits whose coming, writing and going matter. The coming and going of `only_with` always do.
    pub traits: TraitSet,
    /// Only nodes that have one of these, or lost one since the last take.
    pub only_with: Option<TraitSet>,
    /// Only nodes that are saved, or stopped being so since the last take.
    pub only_saved: bool,
}

impl Default for Interest {
    fn default() -> Self {
        Self { what: Changed::ALL, traits: TraitSet::ALL, only_with: None, only_saved: false }
    }
}

/// All that happened to one node between two takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Change {
    /// The node.
    pub id: NodeId,
    /// Its slot, which may be another's by now if the node is gone.
    pub slot: Slot,
    /// What happened.
    pub what: Changed,
    /// The traits that were added, written or removed, with those that it came or went with.
    pub traits: TraitSet,
}

/// One system's place in a scene's changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tracker(usize);

impl Scene {
    /// Starts a list of changes, which grows until it is taken. Nodes that are here already start it as `SPAWNED`.
    #[doc(hidden)]
    pub fn track(&mut self, interest: Interest) -> Tracker {
        let mut log = Log { interest, ignoring: false, changes: Vec::new(), places: Vec::new() };
        for root in self.used_slots().filter(|slot| self.parent_at(*slot).is_none()) {
            for slot in self.tree(root, |_| true) {
                let head = &self.heads[slot.index()];
                log.hear(slot, head, Event::Node(Changed::SPAWNED, head.traits));
            }
        }
        self.trackers.0.push(log);
        Tracker(self.trackers.0.len() - 1)
    }

    /// Replaces `out` with the changes since the last take: each node once, in order of its first change.
    /// A node that is gone comes before any that reuses its slot, or that is loaded under its id.
    #[doc(hidden)]
    pub fn take_changes(&mut self, tracker: Tracker, out: &mut Vec<Change>) {
        out.clear();
        out.append(&mut self.trackers.0[tracker.0].changes);
    }

    /// While this is set, a tracker hears nothing. It is for a system's own writes.
    #[doc(hidden)]
    pub fn ignore(&mut self, tracker: Tracker, ignoring: bool) {
        self.trackers.0[tracker.0].ignoring = ignoring;
    }

    #[inline]
    pub(crate) fn mark(&mut self, slot: Slot, what: Changed) {
        self.report(slot, Event::Node(what, TraitSet::EMPTY));
    }

    #[inline]
    pub(crate) fn report(&mut self, slot: Slot, event: Event) {
        self.trackers.report(slot, &self.heads[slot.index()], event);
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Event {
    /// The traits are those that a node came or went with.
    Node(Changed, TraitSet),
    Written(TraitSet),
    AddedOrRemoved(TraitSet),
    /// The node began or stopped being saved.
    Saved,
}

#[derive(Default)]
pub(crate) struct Trackers(Vec<Log>);

impl Trackers {
    #[inline]
    pub fn report(&mut self, slot: Slot, head: &Head, event: Event) {
        for log in &mut self.0 {
            log.hear(slot, head, event);
        }
    }

    /// Makes the slot's next node a new entry.
    pub fn close(&mut self, slot: Slot) {
        for place in self.0.iter_mut().filter_map(|log| log.places.get_mut(slot.index())) {
            *place = u32::MAX;
        }
    }
}

struct Log {
    interest: Interest,
    ignoring: bool,
    changes: Vec<Change>,
    /// Each slot's place in `changes`. It counts only if that entry names the slot, so a take need not clear this.
    places: Vec<u32>,
}

impl Log {
    #[inline]
    fn hear(&mut self, slot: Slot, head: &Head, event: Event) {
        let interest = &self.interest;
        let followed = || interest.traits | interest.only_with.unwrap_or_default();
        let (what, traits) = match event {
            Event::Node(what, traits) => (what, traits & followed()),
            Event::Written(traits) => (Changed::TRAITS, traits & interest.traits),
            Event::AddedOrRemoved(traits) => (Changed::TRAITS, traits & followed()),
            Event::Saved => (Changed::PERSISTENCE, TraitSet::EMPTY),
        };
        if self.ignoring || !what.intersects(interest.what) || what == Changed::TRAITS && traits.is_empty() {
            return;
        }
        let listed = self.places.get(slot.index()).and_then(|place| self.changes.get_mut(*place as usize));
        if let Some(change) = listed.filter(|change| change.slot == slot) {
            change.what |= what;
            change.traits |= traits;
        } else if interest.only_with.is_none_or(|wanted| wanted.intersects(head.traits | traits))
            && (!interest.only_saved || head.saved || matches!(event, Event::Saved))
        {
            if self.places.len() <= slot.index() {
                self.places.resize(slot.index() + 1, u32::MAX);
            }
            self.places[slot.index()] = self.changes.len() as u32;
            self.changes.push(Change { id: head.id, slot, what, traits });
        }
    }
}
