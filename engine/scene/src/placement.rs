//! Where nodes are. A write reaches the descendants at once, so a world transform is never stale.

use worldd_schema::{DVec3, NodeId, Transform};

use crate::limits::{MAX_HORIZONTAL, MAX_VERTICAL};
use crate::{Changed, Scene, SceneError, Slot};

const FARTHEST: DVec3 = DVec3::new(MAX_HORIZONTAL, MAX_VERTICAL, MAX_HORIZONTAL);

impl Scene {
    /// Where a node is in the world.
    #[inline]
    pub fn transform(&self, id: NodeId) -> Option<Transform> {
        Some(self.transforms[self.slot(id)?.index()])
    }

    /// The position of [`Scene::transform`].
    #[inline]
    pub fn position(&self, id: NodeId) -> Option<DVec3> {
        Some(self.transform(id)?.position)
    }

    /// Where a node is in its parent's frame. For a root, that is the world's.
    pub fn local_transform(&self, id: NodeId) -> Option<Transform> {
        self.local_transform_at(self.slot(id)?)
    }

    /// Moves a node and its descendants. Clients glide there.
    pub fn set_transform(&mut self, id: NodeId, transform: impl Into<Transform>) -> Result<(), SceneError> {
        self.set_transform_at(self.require(id)?, transform.into())
    }

    /// Moves a node within its parent's frame.
    pub fn set_local_transform(&mut self, id: NodeId, local: impl Into<Transform>) -> Result<(), SceneError> {
        let (slot, local) = (self.require(id)?, normalized(local.into())?);
        let world = self.world_of(self.parent_at(slot), local);
        check_position(world.position)?;
        if Some(local) != self.local_transform_at(slot) {
            self.details[slot.index()].local = local;
            self.mark(slot, Changed::MOVED_LOCALLY);
            self.place(slot, world, Changed::empty());
        }
        Ok(())
    }

    /// As [`Scene::set_transform`], but clients show a jump.
    pub fn teleport(&mut self, id: NodeId, transform: impl Into<Transform>) -> Result<(), SceneError> {
        let slot = self.require(id)?;
        self.set_transform_at(slot, transform.into())?;
        self.set_riding(slot, None);
        self.descend(slot, &mut |scene, slot| {
            let head = &mut scene.heads[slot.index()];
            head.teleports = head.teleports.wrapping_add(1);
            scene.mark(slot, Changed::TELEPORTED | Changed::MOVED);
            true
        });
        Ok(())
    }

    /// Visits the nodes whose positions lie in a box, edges included. The box may be infinite.
    pub fn within(&self, min: DVec3, max: DVec3, mut visit: impl FnMut(NodeId)) {
        self.slots_within(min, max, |slot| visit(self.heads[slot.index()].id));
    }

    /// As [`Scene::within`].
    #[doc(hidden)]
    pub fn slots_within(&self, min: DVec3, max: DVec3, mut visit: impl FnMut(Slot)) {
        self.grid.near(min, max, |slot| {
            let position = self.transforms[slot.index()].position;
            if position.cmpge(min).all() && position.cmple(max).all() {
                visit(slot);
            }
        });
    }

    /// As [`Scene::transform`].
    #[doc(hidden)]
    #[inline]
    pub fn transform_at(&self, slot: Slot) -> Option<Transform> {
        self.head_at(slot).map(|_| self.transforms[slot.index()])
    }

    /// As [`Scene::local_transform`].
    #[doc(hidden)]
    #[inline]
    pub fn local_transform_at(&self, slot: Slot) -> Option<Transform> {
        let is_root = self.head_at(slot)?.parent.is_none();
        Some(if is_root { self.transforms[slot.index()] } else { self.details[slot.index()].local })
    }

    /// As [`Scene::set_transform`]. A transform that the node has already is no change.
    #[doc(hidden)]
    pub fn set_transform_at(&mut self, slot: Slot, transform: Transform) -> Result<(), SceneError> {
        let (parent, world) = (self.require_at(slot)?.parent, normalized(transform)?);
        check_position(world.position)?;
        if let Some(parent) = parent.filter(|_| world != self.transforms[slot.index()]) {
            self.details[slot.index()].local = self.local_of(parent, world);
        }
        self.place(slot, world, Changed::MOVED_LOCALLY);
        Ok(())
    }

    /// How often a node or an ancestor has been teleported, wrapping.
    #[doc(hidden)]
    #[inline]
    pub fn teleports(&self, slot: Slot) -> u32 {
        self.heads.get(slot.index()).map_or(0, |head| head.teleports)
    }

    /// Says that a walker stands on a carrier, and where in the carrier's frame. It is no child of it.
    /// A teleport clears this. The carrier's removal does not.
    #[doc(hidden)]
    #[inline]
    pub fn set_riding(&mut self, slot: Slot, riding: Option<(NodeId, Transform)>) {
        if self.head_at(slot).is_some() && self.details[slot.index()].riding != riding {
            self.details[slot.index()].riding = riding;
            self.mark(slot, Changed::MOVED);
        }
    }

    /// Brings what moving a node touches into the cache. Called for many nodes in a row, the misses overlap.
    #[doc(hidden)]
    #[inline]
    pub fn warm(&self, slot: Slot) {
        let traits = self.head_at(slot).map(|head| (head.id, head.traits));
        std::hint::black_box((
            traits,
            self.transform_at(slot),
            self.riding(slot).is_some(),
            self.children_at(slot).len(),
        ));
    }

    /// What [`Scene::set_riding`] said.
    #[doc(hidden)]
    #[inline]
    pub fn riding(&self, slot: Slot) -> Option<(NodeId, Transform)> {
        self.details.get(slot.index())?.riding
    }

    pub(crate) fn world_of(&self, parent: Option<Slot>, local: Transform) -> Transform {
        parent.map_or(local, |parent| self.transforms[parent.index()].then(local))
    }

    pub(crate) fn local_of(&self, parent: Slot, world: Transform) -> Transform {
        // Rounding would otherwise compound when two nodes are attached to each other by turns.
        let local = world.relative_to(self.transforms[parent.index()]);
        normalized(local).unwrap_or(local)
    }

    /// Sets a world transform, and those of the descendants.
    pub(crate) fn place(&mut self, slot: Slot, world: Transform, also: Changed) {
        if self.transforms[slot.index()] == world {
            return;
        }
        self.transforms[slot.index()] = world;
        self.grid.shift(slot, world.position);
        self.mark(slot, Changed::MOVED | also);
        for child in 0..self.children_at(slot).len() {
            let child = self.children_at(slot)[child];
            self.place(child, world.then(self.details[child.index()].local), Changed::empty());
        }
    }
}

/// A finite transform with a rotation of length 1. One that is so but for rounding keeps its bits.
#[inline]
pub(crate) fn normalized(mut transform: Transform) -> Result<Transform, SceneError> {
    let length_squared = transform.rotation.length_squared();
    if !(transform.position.is_finite() && transform.pitch.is_finite() && length_squared.is_normal()) {
        return Err(SceneError::NotFinite);
    }
    if (length_squared - 1.0).abs() > 1e-12 {
        transform.rotation = transform.rotation.normalize();
    }
    Ok(transform)
}

#[inline]
pub(crate) fn check_position(position: DVec3) -> Result<(), SceneError> {
    if position.abs().cmple(FARTHEST).all() { Ok(()) } else { Err(SceneError::OutsideWorld(position)) }
}

/// The nearest transform that a root may have.
pub(crate) fn clamped(mut transform: Transform) -> Transform {
    transform.position = transform.position.clamp(-FARTHEST, FARTHEST);
    normalized(transform).unwrap_or(transform)
}
