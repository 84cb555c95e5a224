//! Turning the trees in the room into writes: a move is a delete and a put, and a structure writes what differs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use worldd_chunk_store::{Tree, TreeKey, reach};
use worldd_scene::{NodeData, Structure};
use worldd_schema::NodeId;
use worldd_voxel::StateId;

use super::{Kept, cell_of};
use crate::residency::Slab;
use crate::world::World;

impl World {
    /// Has the next commit hold all that can't wait, and the trees that have just been `unloaded`.
    pub(super) fn write_changed(&mut self, unloaded: Vec<Tree>) {
        let mut changed = std::mem::take(&mut self.keeper.changed);
        let mut presses = false;
        changed.retain(|node| {
            let Some(player) = self.keeper.players.get(node) else { return true };
            presses |= self.note_player(player.id, *node);
            false
        });
        unloaded.iter().for_each(|tree| _ = changed.remove(&tree[0].id));
        if self.write_trees(changed, unloaded) || presses {
            self.ledger.next();
        }
    }

    /// Rewrites or deletes the records of some roots. A node that has changed trees must have both among them.
    /// Returns whether anything differed.
    pub(super) fn write_trees(
        &mut self,
        roots: impl IntoIterator<Item = NodeId>,
        unloaded: Vec<Tree>,
    ) -> bool {
        let live = roots.into_iter().map(|root| (root, self.export(root), true));
        let trees: Vec<_> =
            live.chain(unloaded.into_iter().map(|tree| (tree[0].id, Some(tree), false))).collect();
        let before: Vec<_> = trees.iter().map(|(root, ..)| self.forget_tree(*root)).collect();

        let (mut differs, mut old, mut new) = (false, Vec::new(), Vec::new());
        for ((root, tree, stays), before) in trees.into_iter().zip(before) {
            let filed = tree.map(|tree| (key_of(&tree), tree));
            if before.as_ref().map(|kept| &kept.saved) != filed.as_ref().map(|(_, tree)| tree) {
                differs = true;
                if let Some(kept) = &before {
                    self.file(kept.key, None);
                    old.push(kept.saved.clone());
                }
                if let Some((key, tree)) = &filed {
                    self.file(*key, Some(tree.clone()));
                    new.push(tree.clone());
                }
            }
            if let Some((key, tree)) = filed.filter(|_| stays) {
                // One that was held by its reach may have lost that hold.
                let may_stray = before.as_ref().is_none_or(|kept| !kept.reach.is_empty());
                self.keeper.strays.extend(may_stray.then_some((root, before.is_none())));
                self.keep_tree(key, tree, before.is_some_and(|kept| kept.is_waiting));
            }
        }
        self.write_structures(&old, &new);
        differs
    }

    /// Begins to follow a tree that is in the room as it is filed.
    pub(super) fn keep_tree(&mut self, key: TreeKey, saved: Tree, is_waiting: bool) {
        let keeper = &mut self.keeper;
        keeper.roots.extend(saved.iter().map(|node| (node.id, key.root)));
        let runs_down = !keeper.is_paused && has_timers(&saved);
        let reach: Vec<_> = reach(&saved).into_iter().map(Slab::of).collect();
        keeper.reached.extend(reach.iter().map(|slab| (*slab, key.root)));
        keeper.trees.insert(key.root, Kept { key, saved, slab: Slab::of(key.chunk), reach, is_waiting });
        if runs_down {
            keeper.put_in_line(key.root);
        }
    }

    /// Writes or deletes a tree's record, without its structures.
    pub(super) fn file(&mut self, key: TreeKey, tree: Option<Tree>) {
        self.keeper.overlay.insert(key, tree.clone(), self.ledger.after_next());
        self.ledger.open.nodes.trees.insert(key, tree);
    }

    /// Writes the chunks and the pointers in which the structures of some trees differ from those that are stored for others.
    pub(super) fn write_structures(&mut self, old: &[Tree], new: &[Tree]) {
        let (before, after, durable) = (pointers(old), pointers(new), self.ledger.after_next());
        for key in before.symmetric_difference(&after) {
            self.keeper.overlay.insert_pointer(*key, after.contains(key), durable);
            self.ledger.open.nodes.pointers.insert(*key, after.contains(key));
        }

        let (old, new) = (structures(old), structures(new));
        let none = BTreeMap::new();
        let writes = &mut self.ledger.open.nodes.structures;
        for node in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            let [old, new] = [&old, &new].map(|all| all.get(node).map_or(&none, |blocks| blocks.chunks()));
            let gone = old.keys().filter(|pos| !new.contains_key(pos));
            writes.extend(gone.map(|pos| ((*node, *pos), None)));
            let fresh =
                new.iter().filter(|(pos, chunk)| !old.get(pos).is_some_and(|old| Arc::ptr_eq(old, chunk)));
            writes.extend(fresh.map(|(pos, chunk)| ((*node, *pos), Some(chunk.clone()))));
        }
    }

    /// A game can put any number in a structure. One that names no block is stored as air, or the tree would not read.
    pub(super) fn storable(&self, mut nodes: Vec<NodeData>) -> Tree {
        let states = self.room.catalog().table().keys().len();
        for node in &mut nodes {
            let Some(blocks) = &mut node.blocks else { continue };
            if !blocks.chunks().values().all(|chunk| chunk.fits_table(states)) {
                tracing::error!(
                    world = self.name,
                    "the structure of node {} has an unknown StateId",
                    node.id
                );
                let unknown = blocks.cells().filter(|(_, state)| state.index() >= states);
                let cleared: Vec<_> = unknown.map(|(at, _)| (at, StateId::AIR)).collect();
                blocks.set_all(cleared).expect("air always fits");
            }
        }
        nodes.into()
    }

    fn export(&self, root: NodeId) -> Option<Tree> {
        let (scene, mut nodes) = (self.room.scene(), Vec::new());
        (scene.is_alive(root) && scene.is_saved(root) && scene.parent(root).is_none()).then(|| {
            scene.export(root, &mut nodes);
            self.storable(nodes)
        })
    }

    pub(super) fn forget_tree(&mut self, root: NodeId) -> Option<Kept> {
        let kept = self.keeper.trees.remove(&root)?;
        kept.saved.iter().for_each(|node| _ = self.keeper.roots.remove(&node.id));
        kept.reach.iter().for_each(|slab| _ = self.keeper.reached.remove(&(*slab, root)));
        Some(kept)
    }
}

/// A timer runs down without a change that anybody hears of.
pub(super) fn has_timers(tree: &Tree) -> bool {
    tree.iter().any(|node| !node.timers.is_empty())
}

pub(super) fn key_of(tree: &Tree) -> TreeKey {
    TreeKey { chunk: cell_of(tree[0].transform.position).chunk(), root: tree[0].id }
}

fn pointers(trees: &[Tree]) -> BTreeSet<TreeKey> {
    let of_tree = |tree: &Tree| {
        let root = tree[0].id;
        reach(tree).into_iter().map(move |chunk| TreeKey { chunk, root })
    };
    trees.iter().flat_map(of_tree).collect()
}

fn structures(trees: &[Tree]) -> BTreeMap<NodeId, &Structure> {
    let nodes = trees.iter().flat_map(|tree| tree.iter());
    nodes.filter_map(|node| Some((node.id, node.blocks.as_ref()?))).collect()
}
