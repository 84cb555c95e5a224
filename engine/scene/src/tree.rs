//! Parents and children. Walks recurse, which the limit on depth makes safe.

use worldd_schema::NodeId;

use crate::error::at_most;
use crate::limits::MAX_DEPTH;
use crate::placement::clamped;
use crate::scene::Head;
use crate::{Changed, Scene, SceneError, Slot};

pub(crate) const LEVELS: &str = "levels in a tree of nodes";

impl Scene {
    /// A node's parent.
    pub fn parent(&self, id: NodeId) -> Option<NodeId> {
        self.id_at(self.head(id)?.parent?)
    }

    /// A node's children. When one leaves, the last takes its place.
    pub fn children(&self, id: NodeId) -> impl ExactSizeIterator<Item = NodeId> {
        let children = self.head(id).map_or(&[][..], |head| &head.children);
        children.iter().map(|child| self.heads[child.index()].id)
    }

    /// The top of a node's tree, which is the node itself if it has no parent.
    pub fn root(&self, id: NodeId) -> Option<NodeId> {
        self.id_at(self.root_at(self.slot(id)?))
    }

    /// Makes one node the child of another. It stays where it is in the world, and moves with its parent from now on.
    pub fn attach(&mut self, child: NodeId, parent: NodeId) -> Result<(), SceneError> {
        let (slot, above) = (self.require_staying(child)?, self.require_staying(parent)?);
        if self.lineage(above).any(|ancestor| ancestor == slot) {
            return Err(SceneError::Cycle { child, parent });
        }
        at_most(self.depth(above) + self.height(slot), MAX_DEPTH, LEVELS)?;
        self.reparent(slot, Some(above));
        Ok(())
    }

    /// Makes a node a root. It stays where it is in the world.
    pub fn detach(&mut self, child: NodeId) -> Result<(), SceneError> {
        let slot = self.require_staying(child)?;
        self.reparent(slot, None);
        Ok(())
    }

    /// The slot of a node's parent.
    #[doc(hidden)]
    #[inline]
    pub fn parent_at(&self, slot: Slot) -> Option<Slot> {
        self.heads.get(slot.index())?.parent
    }

    /// The slots of a node's children.
    #[doc(hidden)]
    #[inline]
    pub fn children_at(&self, slot: Slot) -> &[Slot] {
        self.heads.get(slot.index()).map_or(&[], |head| &head.children)
    }

    /// The slot of a node's root.
    #[doc(hidden)]
    pub fn root_at(&self, slot: Slot) -> Slot {
        self.lineage(slot).last().unwrap_or(slot)
    }

    /// A node, and then its ancestors.
    #[inline]
    pub(crate) fn lineage(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        std::iter::successors(Some(slot), |slot| self.parent_at(*slot))
    }

    pub(crate) fn depth(&self, slot: Slot) -> usize {
        self.lineage(slot).count()
    }

    /// A node and its descendants, parents first, without the branches that `keep` refuses.
    pub(crate) fn tree(&self, top: Slot, keep: impl Fn(&Head) -> bool) -> Vec<Slot> {
        let (mut slots, mut next) = (vec![top], 0);
        while let Some(&slot) = slots.get(next) {
            slots.extend(self.children_at(slot).iter().filter(|child| keep(&self.heads[child.index()])));
            next += 1;
        }
        slots
    }

    /// Visits a node, and then its children if `visit` returns true. `visit` must leave the tree's shape alone.
    pub(crate) fn descend(&mut self, slot: Slot, visit: &mut impl FnMut(&mut Self, Slot) -> bool) {
        if visit(self, slot) {
            for child in 0..self.children_at(slot).len() {
                self.descend(self.children_at(slot)[child], visit);
            }
        }
    }

    pub(crate) fn reparent(&mut self, slot: Slot, parent: Option<Slot>) {
        let before = self.parent_at(slot);
        if before == parent {
            return;
        }
        self.unlink(slot);
        self.link(slot, parent);
        let world = self.transforms[slot.index()];
        match parent {
            Some(parent) => self.details[slot.index()].local = self.local_of(parent, world),
            // A parent can swing a child out of the world, where a root could be neither saved nor moved a little.
            None => self.place(slot, clamped(world), Changed::empty()),
        }
        self.refresh_saved(slot);
        self.mark(slot, Changed::PARENT | Changed::MOVED_LOCALLY);
        before.into_iter().chain(parent).for_each(|parent| self.mark(parent, Changed::CHILDREN));
        self.descend(slot, &mut |scene, slot| {
            scene.mark(slot, Changed::ACCESS);
            scene.queries.recheck(slot);
            true
        });
    }

    pub(crate) fn link(&mut self, slot: Slot, parent: Option<Slot>) {
        self.heads[slot.index()].parent = parent;
        if let Some(parent) = parent {
            let siblings = &mut self.heads[parent.index()].children;
            self.details[slot.index()].sibling = siblings.len() as u32;
            siblings.push(slot);
        }
    }

    pub(crate) fn unlink(&mut self, slot: Slot) {
        let Some(parent) = self.heads[slot.index()].parent.take() else { return };
        let (siblings, place) =
            (&mut self.heads[parent.index()].children, self.details[slot.index()].sibling);
        siblings.swap_remove(place as usize);
        if let Some(moved) = siblings.get(place as usize) {
            self.details[moved.index()].sibling = place;
        }
    }

    fn height(&self, slot: Slot) -> usize {
        1 + self.children_at(slot).iter().map(|child| self.height(*child)).max().unwrap_or(0)
    }
}
