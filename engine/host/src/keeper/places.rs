//! Trees come with their slab and go with it.

use worldd_chunk_store::{StoreError, Tree, TreeKey};
use worldd_scene::NodeData;
use worldd_schema::{DVec3, NodeId};
use worldd_voxel::BlockBox;

use super::records::key_of;
use crate::Output;
use crate::io::URGENT;
use crate::residency::Slab;
use crate::world::World;

impl World {
    /// A slab has loaded, and these trees were filed in it when it was read.
    pub fn nodes_found(
        &mut self,
        slab: Slab,
        found: Vec<Result<(TreeKey, Tree), StoreError>>,
        out: &mut Output,
    ) {
        // The record stays as it is, since nothing else can have its key.
        let report = |error: StoreError| tracing::error!(world = self.name, "{error}");
        let found = found.into_iter().filter_map(|tree| tree.map_err(report).ok()).collect();
        let trees = self.keeper.overlay.in_slab(slab, found);
        self.load_trees(trees);
        if self.keeper.awaited.remove(&slab) {
            self.residency.unpin(slab, out);
        }
    }

    /// A slab is being evicted.
    pub fn unload_nodes(&mut self, slab: Slab) {
        self.save_changed();
        if self.keeper.trees.is_empty() {
            return;
        }
        let (min, max) = reach(slab);
        let (trees, mut roots) = (&self.keeper.trees, Vec::new());
        let is_here = |id: &NodeId| trees.get(id).is_some_and(|kept| kept.slab == slab);
        self.room.scene().within(min, max, |id| roots.extend(Some(id).filter(is_here)));
        self.unload_trees(&roots);
    }

    /// A commit is durable, so reads that begin from now on see it.
    pub fn nodes_committed(&mut self) {
        if !self.jobs.reads_trees() {
            self.keeper.overlay.forget(|key, durable| {
                self.ledger.has_passed(durable) && !self.residency.is_loading(Slab::of(key.chunk))
            });
        }
    }

    /// Deals with the trees that have come to a slab which is not loaded. One that was put there has it loaded. One
    /// that drifted in is unloaded, or else it would have the world generated along its way for ever.
    pub(super) fn settle_strays(&mut self, out: &mut Output) {
        let mut drifted = Vec::new();
        for (root, was_put) in self.keeper.strays.drain(..) {
            let Some(slab) = self.keeper.trees.get(&root).map(|kept| kept.slab) else { continue };
            if self.residency.is_loaded(slab) {
            } else if !was_put && !self.residency.is_loading(slab) {
                drifted.push((root, slab));
            } else if self.keeper.awaited.insert(slab) {
                self.residency.pin(slab, URGENT + 1, out);
            }
        }
        drifted.sort_unstable();
        drifted.dedup();
        drifted.retain(|(_, slab)| !self.residency.is_loading(*slab));
        self.unload_trees(&drifted.into_iter().map(|(root, _)| root).collect::<Vec<_>>());
    }

    /// Puts trees in the room, but for those that it has or that must wait.
    pub(super) fn load_trees(&mut self, trees: Vec<(TreeKey, Tree)>) {
        for (key, tree) in trees {
            // One that is gone from the room but still kept is destroyed, and its record is about to be deleted.
            let is_known = self.keeper.trees.contains_key(&key.root) || self.room.scene().contains(key.root);
            if is_known || self.keeper.withheld.contains_key(&key.root) {
                continue;
            }
            let tracker = self.keeper.tracker;
            self.room.scene_mut().ignore(tracker, true);
            let loaded = self.room.load_nodes(&tree);
            self.room.scene_mut().ignore(tracker, false);
            match loaded {
                Ok(()) => self.keep_tree(key, tree, false),
                Err(error) => {
                    tracing::error!(world = self.name, "node {} stays in the store: {error}", key.root);
                }
            }
        }
    }

    /// Takes trees out of the room, and saves them as they leave.
    pub(super) fn take_trees(&mut self, roots: &[NodeId]) -> Vec<Tree> {
        if roots.is_empty() {
            return Vec::new();
        }
        let left = self.room.unload_nodes(roots);
        // The game has had a last word, and may have destroyed some of them or made them transient.
        let lasts = |root: &NodeData| root.persistent && !self.room.scene().is_destroyed(root.id);
        let left = left.into_iter().filter(|nodes| nodes.first().is_some_and(lasts));
        let trees: Vec<_> = left.map(|nodes| self.storable(nodes)).collect();
        self.note_nodes(false);
        self.keeper.changed.extend(roots);
        self.write_changed(trees.clone());
        trees
    }

    fn unload_trees(&mut self, roots: &[NodeId]) {
        let trees = self.take_trees(roots).into_iter().map(|tree| (key_of(&tree), tree));
        // The game may also have moved some to a slab that stays.
        let staying = trees.filter(|(key, _)| self.residency.is_loaded(Slab::of(key.chunk))).collect();
        self.load_trees(staying);
    }
}

/// The box of all points that count as being in a slab. At the edge of the world it goes on outwards.
fn reach(slab: Slab) -> (DVec3, DVec3) {
    let cells = slab.chunks().map(|pos| pos.bounds()).reduce(BlockBox::union).expect("a slab has chunks");
    let [min, max, low, high]: [[i32; 3]; 4] =
        [cells.min(), cells.max(), BlockBox::WORLD.min(), BlockBox::WORLD.max()].map(Into::into);
    let min = [0, 1, 2].map(|axis| if min[axis] <= low[axis] { i32::MIN } else { min[axis] });
    let max = [0, 1, 2].map(|axis| if max[axis] >= high[axis] { i32::MAX } else { max[axis] + 1 });
    (min.map(f64::from).into(), max.map(f64::from).into())
}
