//! Where nodes are: each one's place, and the area by which its whole tree enters and leaves interest.

use worldd_protocol::records::{Anchor, EntryBody, Handle};
use worldd_scene::{Changed, Scene, Slot};
use worldd_schema::Transform;

use super::Spot;
use super::board::Area;
use super::{Replica, Track};

impl Replica {
    pub(super) fn place(&mut self, scene: &Scene, handle: Handle, what: Changed) {
        let (clock, slot) = (self.clock, self.node(handle).slot);
        let Some(world) = scene.transform_at(slot) else { return };
        self.spots[handle.0 as usize] = Spot::new(world.position);
        let (is_child, node) = (scene.parent_at(slot).is_some(), self.node(handle));
        if !is_child && Area::chunk_of(world.position) != node.area.chunk {
            self.trees.push(slot);
        } else if is_child && let Some(blocks) = &node.blocks {
            let root = scene.root_at(slot);
            let offset = scene.transform_at(root).map_or(0.0, |root| root.position.distance(world.position));
            if Area::reach_of(offset + blocks.radius) > node.area.reach {
                self.trees.push(root);
            }
        }
        if is_child && !what.contains(Changed::MOVED_LOCALLY) {
            return;
        }

        let (anchor, transform) = self.anchor(scene, slot).unwrap_or((Anchor::World, world));
        if let Anchor::Carrier(carrier) = anchor {
            self.nodes[carrier.0 as usize].carries = true;
        }
        let node = &mut self.nodes[handle.0 as usize];
        if what.contains(Changed::SPAWNED) {
            node.track = Track { anchor, transform, moved: clock.tick, ..Track::default() };
            node.world_track = Track { anchor: Anchor::World, transform: world, ..node.track };
            return self.encode(handle);
        }
        let jumped = what.contains(Changed::TELEPORTED);
        if jumped {
            (node.teleported_at, node.changed_at) = (clock.stamp, clock.stamp);
            node.teleports = node.teleports.wrapping_add(1);
        }
        let mut is_news = jumped;
        if let Anchor::Carrier(_) = anchor {
            if node.carrier().is_none() {
                node.world_track = node.track;
            }
            is_news |= node.world_track.go(Anchor::World, world, jumped, clock);
        }
        is_news |= node.track.go(anchor, transform, jumped, clock);
        if is_news {
            self.activate(handle);
            self.notify(handle);
        }
        self.encode(handle);
    }

    /// Gives the trees in `self.trees` their areas.
    pub(super) fn survey_trees(&mut self, scene: &Scene) {
        let mut roots = std::mem::take(&mut self.trees);
        roots.sort_unstable_by_key(|slot| slot.0);
        roots.dedup();
        for slot in roots.drain(..) {
            let Some((root, origin)) = self.handle_at(slot).zip(scene.transform_at(slot)) else { continue };
            let mut area = Area { chunk: Area::chunk_of(origin.position), reach: 0 };
            self.descend(scene, slot, &mut |replica, handle| {
                let node = replica.node(handle);
                if scene.is_always_relevant(node.id) {
                    area.reach = Area::EVERYWHERE;
                } else if let Some((blocks, at)) = node.blocks.as_ref().zip(scene.transform_at(node.slot)) {
                    area.reach =
                        area.reach.max(Area::reach_of(at.position.distance(origin.position) + blocks.radius));
                }
            });
            self.descend(scene, slot, &mut |replica, handle| {
                let node = &mut replica.nodes[handle.0 as usize];
                node.root = root;
                let old = std::mem::replace(&mut node.area, area);
                if old != area {
                    replica.list_notice(handle);
                }
                if old.is_wide() != area.is_wide() {
                    replica.encode(handle);
                }
            });
        }
        self.trees = roots;
    }

    /// What a node is sent relative to, and its transform there, unless that is the world.
    fn anchor(&self, scene: &Scene, slot: Slot) -> Option<(Anchor, Transform)> {
        if let Some(parent) = scene.parent_at(slot) {
            return Some((Anchor::Parent(self.handle_at(parent)?), scene.local_transform_at(slot)?));
        }
        let (carrier, local) = scene.riding(slot)?;
        let carrier = scene.slot(carrier)?;
        // Otherwise anchors could form a loop.
        let root = scene.root_at(carrier);
        (root != slot && scene.riding(root).is_none())
            .then_some((Anchor::Carrier(self.handle_at(carrier)?), local))
    }

    fn encode(&mut self, handle: Handle) {
        let node = &self.nodes[handle.0 as usize];
        self.hot[handle.0 as usize].body =
            EntryBody::new(&node.place_on(&node.track), node.needs_long_entry(), &mut self.bytes);
    }

    /// The scene's limit on depth makes this recursion safe.
    fn descend(&mut self, scene: &Scene, slot: Slot, visit: &mut impl FnMut(&mut Self, Handle)) {
        if let Some(handle) = self.handle_at(slot) {
            visit(self, handle);
        }
        scene.children_at(slot).iter().for_each(|child| self.descend(scene, *child, visit));
    }
}
