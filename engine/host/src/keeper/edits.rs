//! What a job does to nodes. It all happens in the commit that publishes the job.

use std::collections::{BTreeMap, BTreeSet};

use worldd_chunk_store::{NodeEdit, StoreError, Tree, TreeKey, WorldReader};
use worldd_edit::PastedNodes;
use worldd_scene::renumber;
use worldd_schema::NodeId;
use worldd_voxel::{BlockBox, BlockKey, StateId};

use super::bodies::place_bodies;
use super::cell_of;
use super::records::key_of;
use crate::history::Revert;
use crate::world::World;

/// The nodes that a job adds and removes.
#[derive(Debug)]
pub enum NodePlan {
    Paste(Vec<PastedNodes>),
    Revert {
        /// The trees of these roots go, if they are in the box.
        remove: BTreeSet<NodeId>,
        area: BlockBox,
        /// Those of them that the store had when the job was planned.
        found: Vec<(TreeKey, Tree)>,
        /// The trees that come back, each after the edit that removed it.
        restore: Vec<(u64, Tree)>,
    },
}

impl NodePlan {
    /// Plans to leave each node there or gone, as it was before the first of the edits that added or removed it.
    pub fn revert(reader: &WorldReader<'_>, revert: &Revert, states: usize) -> Result<Self, StoreError> {
        let (mut was_there, mut shelved) = (BTreeMap::new(), Vec::new());
        for (edit, NodeEdit { added, removed }) in reader.node_edits(revert.edits.clone())? {
            if revert.author.is_some() && reader.edit(edit)?.map(|record| record.author) != revert.author {
                continue;
            }
            shelved.extend(removed.iter().map(|id| (edit, *id)));
            // The oldest edit comes last, and so has the last word.
            was_there.extend(added.into_iter().map(|id| (id, false)));
            was_there.extend(removed.into_iter().map(|id| (id, true)));
        }
        let (area, mut found, mut restore) = (revert.area, Vec::new(), Vec::new());
        for (edit, root) in shelved.into_iter().filter(|(_, root)| was_there[root]) {
            let tree = reader.shelved(edit, root)?.filter(|tree| is_in(area, tree));
            restore.extend(tree.map(|tree| (edit, tree)));
        }
        let remove: BTreeSet<_> = was_there.into_iter().filter(|(_, was)| !was).map(|(id, _)| id).collect();
        for root in &remove {
            found.extend(reader.tree(*root, states)?);
        }
        Ok(Self::Revert { remove, area, found, restore })
    }

    /// Whether it brings nodes that were never in this world.
    pub fn is_foreign(&self) -> bool {
        matches!(self, Self::Paste(pastes) if pastes.iter().any(PastedNodes::is_foreign))
    }
}

impl World {
    /// Puts a job's nodes in the next commit. The new ones stay out of the room until [`World::show_nodes`], or they
    /// would fall through floors that are not there yet.
    pub fn publish_nodes(&mut self, plan: &NodePlan, edit: u64, keeps_history: bool) {
        let (added, removed) = match plan {
            NodePlan::Paste(pastes) => {
                (pastes.iter().flat_map(|paste| self.copies(paste)).collect(), Vec::new())
            }
            NodePlan::Revert { remove, area, found, restore } => {
                let shelf = &mut self.ledger.open.nodes.shelved;
                shelf.extend(restore.iter().map(|(edit, tree)| ((*edit, tree[0].id), None)));
                let added: Vec<_> = restore.iter().map(|(_, tree)| tree.clone()).collect();
                (added, self.remove_trees(remove, *area, found.clone()))
            }
        };
        for tree in &added {
            self.file(key_of(tree), Some(tree.clone()));
            self.keeper.withheld.insert(tree[0].id, tree.clone());
        }
        self.write_structures(&removed, &added);

        let ids = |trees: &[Tree]| trees.iter().flat_map(|tree| tree.iter().map(|node| node.id)).collect();
        let record = NodeEdit { added: ids(&added), removed: ids(&removed) };
        if keeps_history && record != NodeEdit::default() {
            let writes = &mut self.ledger.open.nodes;
            writes.edits.push((edit, record));
            writes.shelved.extend(removed.into_iter().map(|tree| ((edit, tree[0].id), Some(tree))));
        }
    }

    /// A job's blocks are all in place.
    pub fn show_nodes(&mut self) {
        let trees = std::mem::take(&mut self.keeper.withheld);
        self.load_if_due(trees.into_values());
    }

    fn copies(&mut self, paste: &PastedNodes) -> Vec<Tree> {
        let table = self.room.catalog().table();
        let interned = |key: &BlockKey| table.id(key.as_str()).expect("a plan's keys are interned");
        let states: Vec<StateId> = paste.keys().iter().map(interned).collect();
        let mut nodes = paste.nodes(&states);
        place_bodies(&mut nodes, paste);
        let first = self.room.scene_mut().reserve_ids(nodes.len() as u64);
        renumber(&mut nodes, first);
        nodes.chunk_by(|_, next| next.parent.is_some()).map(Tree::from).collect()
    }

    /// Deletes the trees of some roots, in the room or not, and returns them. Their structures are left to delete.
    fn remove_trees(
        &mut self,
        roots: &BTreeSet<NodeId>,
        area: BlockBox,
        found: Vec<(TreeKey, Tree)>,
    ) -> Vec<Tree> {
        self.save_changed();
        let scene = self.room.scene();
        let is_here = |root: &NodeId| {
            self.keeper.trees.contains_key(root)
                && scene.transform(*root).is_some_and(|now| area.contains(cell_of(now.position)))
        };
        let here: Vec<_> = roots.iter().copied().filter(is_here).collect();
        let left = self.take_trees(&here);

        let mut trees = self.keeper.overlay.of_roots(|root| roots.contains(&root), found);
        let left: BTreeSet<_> = left.iter().map(|tree| tree[0].id).collect();
        trees.retain(|(key, tree)| {
            left.contains(&key.root) || is_in(area, tree) && !self.keeper.trees.contains_key(&key.root)
        });
        trees.iter().for_each(|(key, _)| self.file(*key, None));
        trees.into_iter().map(|(_, tree)| tree).collect()
    }
}

fn is_in(area: BlockBox, tree: &Tree) -> bool {
    area.contains(cell_of(tree[0].transform.position))
}
