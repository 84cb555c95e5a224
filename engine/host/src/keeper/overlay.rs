//! The records of trees that a worker's read may not have seen. Laid over what it found, they give the present.

use std::collections::BTreeMap;

use worldd_chunk_store::{Tree, TreeKey};
use worldd_schema::NodeId;

use crate::ledger::Barrier;
use crate::residency::Slab;

/// The latest write to each key, where `None` or `false` deleted it, and when that is durable.
#[derive(Debug, Default)]
pub struct Overlay {
    trees: BTreeMap<TreeKey, (Option<Tree>, Barrier)>,
    pointers: BTreeMap<TreeKey, (bool, Barrier)>,
}

impl Overlay {
    pub fn insert(&mut self, key: TreeKey, tree: Option<Tree>, durable: Barrier) {
        self.trees.insert(key, (tree, durable));
    }

    pub fn insert_pointer(&mut self, key: TreeKey, is_put: bool, durable: Barrier) {
        self.pointers.insert(key, (is_put, durable));
    }

    /// Forgets the writes that every read which is still to be answered has seen.
    pub fn forget(&mut self, mut is_seen: impl FnMut(TreeKey, Barrier) -> bool) {
        self.trees.retain(|key, (_, durable)| !is_seen(*key, *durable));
        self.pointers.retain(|key, (_, durable)| !is_seen(*key, *durable));
    }

    /// The roots that a slab points to now, given those that a read found there.
    pub fn pointers(&self, slab: Slab, found: &[NodeId]) -> Vec<NodeId> {
        let key = |root| TreeKey { chunk: slab.lowest(), root };
        let unwritten = found.iter().copied().filter(|root| !self.pointers.contains_key(&key(*root)));
        let writes = self.pointers.range(key(NodeId(0))..=key(NodeId(u64::MAX)));
        unwritten.chain(writes.filter(|(_, (is_put, _))| *is_put).map(|(key, _)| key.root)).collect()
    }

    /// The trees that are filed in a slab now, given those that a read found there.
    pub fn in_slab(&self, slab: Slab, found: Vec<(TreeKey, Tree)>) -> Vec<(TreeKey, Tree)> {
        let end = |y, root| TreeKey { chunk: slab.column.chunk(y), root: NodeId(root) };
        let keys = end(*slab.heights().start(), 0)..=end(*slab.heights().end(), u64::MAX);
        self.over(found, self.trees.range(keys))
    }

    /// The trees of some roots now, given those that a read found.
    pub fn of_roots(
        &self,
        is_wanted: impl Fn(NodeId) -> bool,
        found: Vec<(TreeKey, Tree)>,
    ) -> Vec<(TreeKey, Tree)> {
        self.over(found, self.trees.iter().filter(|(key, _)| is_wanted(key.root)))
    }

    fn over<'a>(
        &self,
        mut found: Vec<(TreeKey, Tree)>,
        writes: impl Iterator<Item = (&'a TreeKey, &'a (Option<Tree>, Barrier))>,
    ) -> Vec<(TreeKey, Tree)> {
        found.retain(|(key, _)| !self.trees.contains_key(key));
        found.extend(writes.filter_map(|(key, (tree, _))| Some((*key, tree.clone()?))));
        found.sort_unstable_by_key(|(key, _)| *key);
        found
    }
}
