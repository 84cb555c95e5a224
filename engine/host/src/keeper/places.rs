//! Trees come with the first of their slabs and go with the last.

use worldd_chunk_store::{StoreError, Tree, TreeKey, reach};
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
        let (min, max) = extent(slab);
        let (trees, mut roots) = (&self.keeper.trees, Vec::new());
        let is_here = |id: &NodeId| trees.get(id).is_some_and(|kept| kept.slab == slab);
        self.room.scene().within(min, max, |id| roots.extend(Some(id).filter(is_here)));
        let reaching = self.keeper.reached.range((slab, NodeId(0))..=(slab, NodeId(u64::MAX)));
        for (_, root) in reaching.filter(|(_, root)| !is_here(root)) {
            roots.push(*root);
        }
        self.unload_trees(roots);
    }

    /// A commit is durable, so reads that begin from now on see it.
    pub fn nodes_committed(&mut self) {
        if !self.jobs.reads_trees() {
            self.keeper.overlay.forget(|key, durable| {
                self.ledger.has_passed(durable)
                    && !self.residency.is_loading(Slab::of(key.chunk))
                    && !self.keeper.fetching.contains(&key.root)
            });
        }
    }

    /// Deals with the trees that may have left the loaded world. One that was put somewhere has its root's slab loaded.
    /// One that drifted out is unloaded, or else it would have the world generated along its way for ever.
    pub(super) fn settle_strays(&mut self, out: &mut Output) {
        let mut drifted = Vec::new();
        // Those that were put go first, since the slabs that they have loaded hold others too.
        self.keeper.strays.sort_by_key(|(_, was_put)| !was_put);
        for (root, was_put) in self.keeper.strays.drain(..) {
            let Some(kept) = self.keeper.trees.get(&root) else { continue };
            let residency = &mut self.residency;
            let awaited = match was_put {
                true if residency.is_loaded(kept.slab) => continue,
                true => Some(kept.slab),
                false if kept.slabs().any(|slab| residency.is_loaded(slab)) => continue,
                false => kept.slabs().find(|slab| residency.is_loading(*slab)),
            };
            match awaited {
                Some(slab) if self.keeper.awaited.insert(slab) => residency.pin(slab, URGENT + 1, out),
                Some(_) => {}
                None => drifted.push(root),
            }
        }
        drifted.sort_unstable();
        drifted.dedup();
        self.unload_trees(drifted);
    }

    /// Whether a tree must not be loaded, since the room has it or it must wait.
    pub(super) fn has_tree(&self, root: NodeId) -> bool {
        // One that is gone from the room but still kept is destroyed, and its record is about to be deleted.
        self.keeper.trees.contains_key(&root)
            || self.room.scene().contains(root)
            || self.keeper.withheld.contains_key(&root)
    }

    /// Puts those of some filed trees in the room that are in a loaded slab, or reach one.
    pub(super) fn load_if_due(&mut self, trees: impl Iterator<Item = Tree>) {
        let is_loaded = |chunk| self.residency.is_loaded(Slab::of(chunk));
        let is_due =
            |(key, tree): &(TreeKey, Tree)| is_loaded(key.chunk) || reach(tree).into_iter().any(is_loaded);
        let due = trees.map(|tree| (key_of(&tree), tree)).filter(is_due).collect();
        self.load_trees(due);
    }

    /// Puts trees in the room, but for those that it has or that must wait.
    pub(super) fn load_trees(&mut self, trees: Vec<(TreeKey, Tree)>) {
        for (key, tree) in trees {
            if self.has_tree(key.root) {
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

    /// Unloads those of some trees that no loaded slab holds. All that can't wait must have been saved.
    fn unload_trees(&mut self, mut roots: Vec<NodeId>) {
        roots.retain(|root| !self.is_held(*root));
        // A reach is as old as the last save, and the tree may have moved since.
        let mut reaching = roots.clone();
        reaching.retain(|root| self.keeper.trees.get(root).is_some_and(|kept| !kept.reach.is_empty()));
        if self.write_trees(reaching, Vec::new()) {
            self.ledger.next();
            roots.retain(|root| !self.is_held(*root));
        }
        let trees = self.take_trees(&roots);
        // The game may also have moved some to a slab that stays.
        self.load_if_due(trees.into_iter());
    }

    fn is_held(&self, root: NodeId) -> bool {
        let kept = self.keeper.trees.get(&root);
        kept.is_some_and(|kept| kept.slabs().any(|slab| self.residency.is_loaded(slab)))
    }
}

/// The box of all points that count as being in a slab. At the edge of the world it goes on outwards.
fn extent(slab: Slab) -> (DVec3, DVec3) {
    let cells = slab.chunks().map(|pos| pos.bounds()).reduce(BlockBox::union).expect("a slab has chunks");
    let [min, max, low, high]: [[i32; 3]; 4] =
        [cells.min(), cells.max(), BlockBox::WORLD.min(), BlockBox::WORLD.max()].map(Into::into);
    let min = [0, 1, 2].map(|axis| if min[axis] <= low[axis] { i32::MIN } else { min[axis] });
    let max = [0, 1, 2].map(|axis| if max[axis] >= high[axis] { i32::MAX } else { max[axis] + 1 });
    (min.map(f64::from).into(), max.map(f64::from).into())
}
