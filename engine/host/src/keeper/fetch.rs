//! A slab stays out of the room until every structure that reaches it is in, or things would fall through decks.
//! Its read only names those trees, so that a ship is read once and not for each of its slabs.

use worldd_chunk_store::{StoreError, Tree, TreeKey};
use worldd_schema::NodeId;

use crate::Output;
use crate::io::{FoundSlab, URGENT, WorldTask};
use crate::world::World;

impl World {
    /// Marks a slab as loaded and hands it back, unless it is not wanted or must wait for trees.
    pub fn admit_slab(&mut self, found: FoundSlab, out: &mut Output) -> Option<FoundSlab> {
        if !self.residency.awaits(found.slab, found.ticket) {
            return None;
        }
        let missing = self.missing_trees(&found);
        if missing.is_empty() {
            self.residency.accept(found.slab);
            return Some(found);
        }
        for root in missing {
            if self.keeper.fetching.insert(root) {
                out.ask_in(self.id, URGENT, WorldTask::FindTree(root));
            }
        }
        self.keeper.parked.push(found);
        None
    }

    /// A tree has been read by its root. Returns the slabs that were waiting, to be admitted again.
    pub fn tree_found(
        &mut self,
        root: NodeId,
        found: Result<Option<(TreeKey, Tree)>, StoreError>,
    ) -> Vec<FoundSlab> {
        self.keeper.fetching.remove(&root);
        let mut parked = std::mem::take(&mut self.keeper.parked);
        parked.retain(|found| self.residency.awaits(found.slab, found.ticket));
        if parked.iter().any(|found| self.missing_trees(found).contains(&root)) {
            let report = |error: StoreError| tracing::error!(world = self.name, "{error}");
            let found = found.map_err(report).ok().flatten().into_iter().collect();
            let trees = self.keeper.overlay.of_roots(|other| other == root, found);
            self.load_trees(trees);
            // The slab that it came for may yet be given up.
            self.keeper.strays.push((root, false));
            if !self.has_tree(root) {
                parked.iter_mut().for_each(|found| found.lost.push(root));
            }
        }
        parked
    }

    fn missing_trees(&self, found: &FoundSlab) -> Vec<NodeId> {
        let mut roots = self.keeper.overlay.pointers(found.slab, &found.nodes.pointers);
        roots.retain(|root| !self.has_tree(*root) && !found.lost.contains(root));
        roots
    }
}
