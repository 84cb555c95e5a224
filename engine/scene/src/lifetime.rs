//! How nodes go, and which of them are saved.

use std::cmp::Reverse;

use worldd_schema::NodeId;

use crate::changes::Event;
use crate::scene::Head;
use crate::{Changed, Scene, SceneError, Slot};

impl Scene {
    /// Removes a node and its descendants when the tick ends. Until then they can be read and written.
    ///
    /// A player's node is left alone, and is detached if an ancestor goes. A node that is not here is no error.
    pub fn destroy(&mut self, id: NodeId) {
        self.doom(id, Fate::Destroyed);
    }

    /// Whether a node is here and is neither destroyed nor being unloaded.
    pub fn is_alive(&self, id: NodeId) -> bool {
        self.head(id).is_some_and(|head| head.fate == Fate::Stays)
    }

    /// Whether a node is destroyed but still here. For one that is gone, this is false, as is [`Scene::is_alive`].
    pub fn is_destroyed(&self, id: NodeId) -> bool {
        self.head(id).is_some_and(|head| head.fate == Fate::Destroyed)
    }

    /// Whether a node is about to be unloaded with its place.
    pub fn is_unloading(&self, id: NodeId) -> bool {
        self.head(id).is_some_and(|head| head.fate == Fate::Unloaded)
    }

    /// Whether a node is marked persistent. The mark counts only on a root, where it covers the whole tree.
    pub fn is_persistent(&self, id: NodeId) -> bool {
        self.details(id).is_some_and(|details| details.persistent)
    }

    /// Marks a node as saved with the world, or not.
    pub fn set_persistent(&mut self, id: NodeId, persistent: bool) -> Result<(), SceneError> {
        let slot = self.require(id)?;
        if self.details[slot.index()].persistent != persistent {
            self.refuse_pinned(slot, "be persistent: it is saved with its player")?;
            self.details[slot.index()].persistent = persistent;
            self.refresh_saved(slot);
            self.mark(slot, Changed::PERSISTENCE);
        }
        Ok(())
    }

    /// Whether a node's root is persistent, with no pinned node on the way there.
    #[doc(hidden)]
    pub fn is_saved(&self, id: NodeId) -> bool {
        self.head(id).is_some_and(|head| head.saved)
    }

    /// Guards a player's node. While pinned it can't be destroyed, retired, persistent, duplicated, server-only or
    /// given another owner, and it is no part of its ancestors' exports and copies. A node that is leaving stays so.
    #[doc(hidden)]
    pub fn pin(&mut self, id: NodeId, pinned: bool) {
        let Ok(slot) = self.require_staying(id) else { return };
        self.heads[slot.index()].pinned = pinned;
        self.details[slot.index()].persistent &= !pinned;
        self.refresh_saved(slot);
    }

    /// Whether a node is pinned.
    #[doc(hidden)]
    pub fn is_pinned(&self, id: NodeId) -> bool {
        self.head(id).is_some_and(|head| head.pinned)
    }

    /// As [`Scene::destroy`], for a node that is only being unloaded. What is destroyed, before or after, stays so.
    #[doc(hidden)]
    pub fn retire(&mut self, id: NodeId) {
        self.doom(id, Fate::Unloaded);
    }

    /// Removes the retired trees now, as the end of the tick would.
    #[doc(hidden)]
    pub fn remove_retired(&mut self) {
        self.sweep(|scene, slot| scene.heads[scene.root_at(slot).index()].fate == Fate::Unloaded);
    }

    /// Removes the destroyed and the retired, and counts the tick. A tree with an exit still to report waits.
    #[doc(hidden)]
    pub fn end_tick(&mut self) {
        self.end_still_tick();
        self.tick += 1;
    }

    /// The same, where no time passes.
    #[doc(hidden)]
    pub fn end_still_tick(&mut self) {
        self.sweep(|_, _| true);
    }

    pub(crate) fn require_staying(&self, id: NodeId) -> Result<Slot, SceneError> {
        let slot = self.require(id)?;
        if self.heads[slot.index()].fate == Fate::Stays { Ok(slot) } else { Err(SceneError::Leaving(id)) }
    }

    pub(crate) fn refuse_pinned(&self, slot: Slot, action: &'static str) -> Result<(), SceneError> {
        let head = &self.heads[slot.index()];
        if head.pinned { Err(SceneError::Pinned { node: head.id, action }) } else { Ok(()) }
    }

    pub(crate) fn refresh_saved(&mut self, top: Slot) {
        self.descend(top, &mut |scene, slot| {
            let head = &scene.heads[slot.index()];
            let inherited = head.parent.map(|parent| scene.heads[parent.index()].saved);
            let saved = !head.pinned && inherited.unwrap_or(scene.details[slot.index()].persistent);
            let differs = saved != head.saved;
            if differs {
                scene.heads[slot.index()].saved = saved;
                scene.report(slot, Event::Saved);
            }
            differs
        });
    }

    fn doom(&mut self, id: NodeId, fate: Fate) {
        let Some(top) = self.slot(id) else { return };
        let head = &self.heads[top.index()];
        if head.pinned || head.fate >= fate {
            return;
        }
        self.leaving.push(id);
        let mut spared = Vec::new();
        self.descend(top, &mut |scene, slot| {
            let head = &mut scene.heads[slot.index()];
            let goes = !head.pinned && head.fate < fate;
            if goes {
                head.fate = fate;
                scene.queries.recheck(slot);
            } else if head.pinned {
                spared.push(slot);
            }
            goes
        });
        spared.into_iter().for_each(|slot| self.reparent(slot, None));
    }

    fn sweep(&mut self, is_due: impl Fn(&Self, Slot) -> bool) {
        let mut leaving = std::mem::take(&mut self.leaving);
        leaving.retain(|id| {
            // It may have gone with an ancestor, and even have been loaded again since.
            let slot = self.slot(*id).filter(|slot| self.heads[slot.index()].fate != Fate::Stays);
            let Some(slot) = slot else { return false };
            if !is_due(self, slot) || self.owes_exit(slot) {
                return true;
            }
            if let Some(parent) = self.parent_at(slot) {
                self.mark(parent, Changed::CHILDREN);
            }
            self.remove_tree(slot);
            false
        });
        self.leaving = leaving;
    }

    fn owes_exit(&self, slot: Slot) -> bool {
        self.queries.has_member(slot)
            || self.heads[slot.index()].children.iter().any(|child| self.owes_exit(*child))
    }

    fn remove_tree(&mut self, slot: Slot) {
        while let Some(&child) = self.heads[slot.index()].children.last() {
            self.remove_tree(child);
        }
        let Head { id, traits, fate, .. } = self.heads[slot.index()];
        let what = if fate == Fate::Destroyed { Changed::DESTROYED } else { Changed::UNLOADED };
        self.report(slot, Event::Node(what, traits));
        self.trackers.close(slot);
        self.unlink(slot);
        traits.iter().for_each(|index| self.columns[usize::from(index)].discard(slot));
        let details = std::mem::take(&mut self.details[slot.index()]);
        self.names.remove(&details.name, id);
        details.tags.iter().for_each(|tag| self.tags.remove(tag, id));
        self.timers.forget(id);
        self.unread.remove(&id);
        self.grid.remove(slot);
        self.heads[slot.index()] = Head::FREE;
        self.slots.remove(&id);
        self.free.push(Reverse(slot));
    }
}

/// What becomes of a node when the tick ends. It only ever rises, and a child's is at least its parent's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fate {
    Stays,
    Unloaded,
    Destroyed,
}
