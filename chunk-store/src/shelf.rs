//! The history of nodes: which ones an edit added or removed, and the removed trees, which wait for a redo.

use std::ops::RangeInclusive;

use worldd_schema::NodeId;
use worldd_voxel::{DecodeError, Reader, Writer};

use crate::keys::{self, Key};
use crate::trees::decode_tree;
use crate::{StoreError, Tree, WorldReader};

/// What a paste, or an edit that takes others back, did to nodes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NodeEdit {
    /// All the nodes that it added.
    pub added: Vec<NodeId>,
    /// All that it removed. History keeps their trees, each under its root.
    pub removed: Vec<NodeId>,
}

impl NodeEdit {
    pub(crate) fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        out.put_varint(self.added.len());
        self.added.iter().chain(&self.removed).for_each(|id| out.put_varint(id.0));
        out
    }

    pub(crate) fn decode(payload: &[u8]) -> Result<Self, DecodeError> {
        let mut reader = Reader(payload);
        let count = reader.varint::<usize>()?;
        let added = (0..count).map(|_| reader.varint().map(NodeId)).collect::<Result<_, _>>()?;
        let removed = std::iter::from_fn(|| (!reader.is_empty()).then(|| reader.varint().map(NodeId)));
        Ok(Self { added, removed: removed.collect::<Result<_, _>>()? })
    }
}

impl WorldReader<'_> {
    /// What those of some edits that added or removed nodes did, newest first.
    pub fn node_edits(&self, edits: RangeInclusive<u64>) -> Result<Vec<(u64, NodeEdit)>, StoreError> {
        let keys = keys::between(Key::NodeEdit(*edits.end()), Key::NodeEdit(*edits.start()));
        let mut found = Vec::new();
        self.each(keys, NodeEdit::decode, |key, record| {
            found.extend(if let Key::NodeEdit(edit) = key { Some((edit, record)) } else { None });
            Ok(true)
        })?;
        Ok(found)
    }

    /// A tree that an edit removed, unless it has been brought back.
    pub fn shelved(&self, edit: u64, root: NodeId) -> Result<Option<Tree>, StoreError> {
        Ok(self.get(Key::Shelved(edit, root), decode_tree)?.map(Tree::from))
    }

    /// The keys of all that history has of an edit's nodes.
    pub(crate) fn node_keys(&self, edit: u64) -> Result<Vec<Key>, StoreError> {
        let Some(record) = self.get(Key::NodeEdit(edit), NodeEdit::decode)? else { return Ok(Vec::new()) };
        let shelved = record.removed.into_iter().map(|root| Key::Shelved(edit, root));
        Ok(shelved.chain([Key::NodeEdit(edit)]).collect())
    }
}
