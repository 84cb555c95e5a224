//! The records of persistent nodes: one for each tree, filed under its root's chunk, and one for each chunk of a
//! structure, filed under its node.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use worldd_scene::{NodeData, Structure, check_nodes, decode_nodes, encode_nodes};
use worldd_schema::NodeId;
use worldd_voxel::{ChunkPos, ColumnPos, DecodeError, PlayerId, Reader, Snapshot, Writer};

use crate::commit::put;
use crate::keys::{self, Key};
use crate::reach::reach_of;
use crate::reader::MISSING;
use crate::records::unseal;
use crate::{Batch, NodeEdit, StoreError, WorldReader};

/// A root and its descendants, parents first. It is never empty.
pub type Tree = Arc<[NodeData]>;

/// Where a tree is filed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TreeKey {
    /// The chunk that its root was in when it was saved.
    pub chunk: ChunkPos,
    /// Its root.
    pub root: NodeId,
}

/// What a commit changes of a world's nodes. `None` deletes.
#[derive(Clone, Debug, Default)]
pub struct NodeWrites {
    /// Trees. Of their structures, only the number of chunks is stored from here.
    pub trees: BTreeMap<TreeKey, Option<Tree>>,
    /// The chunks of structures, by their node.
    pub structures: BTreeMap<(NodeId, ChunkPos), Option<Arc<Snapshot>>>,
    /// The pointers to put or to delete, so that each tree has one in each slab of its [`reach`](crate::reach()).
    pub pointers: BTreeMap<TreeKey, bool>,
    /// Players' nodes, for their traits.
    pub players: BTreeMap<PlayerId, Arc<NodeData>>,
    /// What edits did to nodes, by their number.
    pub edits: Vec<(u64, NodeEdit)>,
    /// Trees that history keeps, by the edit that removed them and their root.
    pub shelved: BTreeMap<(u64, NodeId), Option<Tree>>,
}

impl WorldReader<'_> {
    /// The trees that are filed under some of a column's chunks, lowest first. One that can't be read is an error in
    /// its place. `states` is the length of the block table.
    pub fn trees(
        &self,
        column: ColumnPos,
        heights: RangeInclusive<i32>,
        states: usize,
    ) -> Vec<Result<(TreeKey, Tree), StoreError>> {
        // Most columns have none, and one look-up costs far less than a scan.
        if self.stored(column).is_ok_and(|stored| !stored.may_have_trees) {
            return Vec::new();
        }
        self.scan_trees(column, heights, states)
    }

    pub(crate) fn scan_trees(
        &self,
        column: ColumnPos,
        heights: RangeInclusive<i32>,
        states: usize,
    ) -> Vec<Result<(TreeKey, Tree), StoreError>> {
        let end = |y, root| Key::Tree(TreeKey { chunk: column.chunk(y), root: NodeId(root) });
        let keys = keys::between(end(*heights.start(), 0), end(*heights.end(), u64::MAX));
        let mut trees = Vec::new();
        let scanned = self.view.scan(&keys.start[..]..&keys.end[..], &mut |bytes, value| {
            if let Some(key @ Key::Tree(filed)) = Key::parse(bytes) {
                let record = unseal(bytes, value).and_then(TreeRecord::decode);
                let record = record.map_err(|cause| key.damage(cause).into());
                trees.push(record.and_then(|record| self.assemble(filed, record, states)));
            }
            Ok(())
        });
        trees.extend(scanned.err().map(Err));
        trees
    }

    /// The tree of which a node is the root, wherever it is.
    pub fn tree(&self, root: NodeId, states: usize) -> Result<Option<(TreeKey, Tree)>, StoreError> {
        let Some(chunk) = self.get(Key::Home(root), decode_home)? else { return Ok(None) };
        let key = TreeKey { chunk, root };
        self.assemble(key, self.required(Key::Tree(key), TreeRecord::decode)?, states).map(Some)
    }

    /// A player's node, as it was last saved.
    pub fn player_node(&self, id: PlayerId) -> Result<Option<NodeData>, StoreError> {
        self.get(Key::PlayerNode(id), decode_player)
    }

    fn assemble(
        &self,
        key: TreeKey,
        record: TreeRecord,
        states: usize,
    ) -> Result<(TreeKey, Tree), StoreError> {
        record.check_root(key.root).map_err(|cause| Key::Tree(key).damage(cause))?;
        let TreeRecord { mut nodes, structures } = record;
        for (index, count) in structures {
            let mut structure = Structure::new();
            self.each(keys::structure(nodes[index].id), Snapshot::decode, |key, chunk| match key {
                _ if !chunk.fits_table(states) => Err(key.damage("it names an unknown block").into()),
                Key::Structure(_, pos) => {
                    structure.insert_chunk(pos, Arc::new(chunk)).map_err(|cause| key.damage(cause))?;
                    Ok(true)
                }
                _ => Ok(true),
            })?;
            if structure.chunks().len() != count {
                return Err(Key::Tree(key).damage(LACKS_CHUNKS).into());
            }
            nodes[index].blocks = Some(structure);
        }
        Ok((key, nodes.into()))
    }

    /// Whether the index of roots agrees with a tree's record, or the other way round. Damage to the other record is
    /// left for its own check.
    pub(crate) fn cross_check(&self, key: Key, payload: &[u8]) -> Option<crate::Damage> {
        match key {
            Key::Tree(TreeKey { chunk, root }) => (self.get(Key::Home(root), decode_home).ok()?
                != Some(chunk))
            .then(|| key.damage("the index of roots does not list it there")),
            Key::Home(root) => {
                let tree = Key::Tree(TreeKey { chunk: decode_home(payload).ok()?, root });
                self.view.get(&tree.bytes()).ok()?.is_none().then(|| tree.damage(MISSING))
            }
            _ => None,
        }
    }
}

pub(crate) const LACKS_CHUNKS: &str = "a chunk of one of its structures is missing";

/// A tree without its blocks.
pub(crate) struct TreeRecord {
    pub nodes: Vec<NodeData>,
    /// For each node with a structure, its place in `nodes` and how many chunks it has, so that a lost one is noticed.
    pub structures: Vec<(usize, usize)>,
}

impl TreeRecord {
    pub fn encode(nodes: &[NodeData], structures: &[(usize, usize)]) -> Vec<u8> {
        let mut out = Vec::new();
        out.put_sized(&encode_nodes(nodes, false));
        structures
            .iter()
            .flat_map(|(index, count)| [*index, *count])
            .for_each(|number| out.put_varint(number));
        out
    }

    pub fn decode(payload: &[u8]) -> Result<Self, DecodeError> {
        let mut reader = Reader(payload);
        let (nodes, mut structures) = (decode_tree(reader.sized()?)?, Vec::new());
        while !reader.is_empty() {
            let (index, count) = (reader.varint()?, reader.varint()?);
            if index >= nodes.len() {
                return Err(DecodeError("it lists a structure of no node"));
            }
            structures.push((index, count));
        }
        Ok(Self { nodes, structures })
    }

    /// Takes its structures' chunks from a list of all, and returns the pointers that it has with those. Its counts
    /// become theirs.
    pub fn claim(&mut self, all: &mut BTreeMap<NodeId, Vec<ChunkPos>>) -> Vec<TreeKey> {
        let mut chunks = Vec::new();
        for (index, count) in &mut self.structures {
            let own = all.remove(&self.nodes[*index].id).unwrap_or_default();
            *count = own.len();
            chunks.extend(own.into_iter().map(|pos| (*index, pos)));
        }
        let slabs = reach_of(&self.nodes, chunks.into_iter());
        slabs.into_iter().map(|chunk| TreeKey { chunk, root: self.nodes[0].id }).collect()
    }

    pub fn check_root(&self, root: NodeId) -> Result<(), DecodeError> {
        if self.nodes[0].id == root { Ok(()) } else { Err(DecodeError("its root is another node")) }
    }
}

pub(crate) fn put_nodes(writes: &NodeWrites, batch: &mut Batch) {
    // A batch deletes first, so the index ends up at the new place of a tree that has moved.
    for (key, tree) in &writes.trees {
        let Some(tree) = tree else {
            batch.deletions.extend([Key::Tree(*key), Key::Home(key.root)].map(Key::bytes));
            continue;
        };
        let counts = tree.iter().map(|node| node.blocks.as_ref().map(|blocks| blocks.chunks().len()));
        let structures: Vec<_> =
            counts.enumerate().filter_map(|(index, count)| Some((index, count?))).collect();
        put(batch, Key::Tree(*key), &TreeRecord::encode(tree, &structures));
        put_home(*key, batch);
    }
    let mut write = |key: Key, payload: Option<&[u8]>| match payload {
        Some(payload) => put(batch, key, payload),
        None => batch.deletions.push(key.bytes()),
    };
    for (&(node, pos), chunk) in &writes.structures {
        write(Key::Structure(node, pos), chunk.as_ref().map(|chunk| chunk.encoded()));
    }
    for (key, is_put) in &writes.pointers {
        write(Key::Pointer(*key), is_put.then_some(&[][..]));
    }
    for (id, node) in &writes.players {
        write(Key::PlayerNode(*id), Some(&encode_nodes(std::slice::from_ref(node), false)));
    }
    writes.edits.iter().for_each(|(edit, record)| write(Key::NodeEdit(*edit), Some(&record.encode())));
    for (&(edit, root), tree) in &writes.shelved {
        write(Key::Shelved(edit, root), tree.as_ref().map(|tree| encode_nodes(tree, true)).as_deref());
    }
}

pub(crate) fn put_home(key: TreeKey, batch: &mut Batch) {
    let mut place = Vec::new();
    place.put_step(&mut ChunkPos::default(), key.chunk);
    put(batch, Key::Home(key.root), &place);
}

pub(crate) fn decode_home(payload: &[u8]) -> Result<ChunkPos, DecodeError> {
    let chunk = Reader(payload).step(&mut ChunkPos::default())?;
    if chunk.in_world() { Ok(chunk) } else { Err(DecodeError("it names a chunk outside the world")) }
}

pub(crate) fn decode_player(payload: &[u8]) -> Result<NodeData, DecodeError> {
    Ok(decode_tree(payload)?.swap_remove(0))
}

pub(crate) fn decode_tree(payload: &[u8]) -> Result<Vec<NodeData>, DecodeError> {
    decode_nodes(payload)
        .ok()
        .filter(|nodes| !nodes.is_empty() && check_nodes(nodes).is_ok())
        .ok_or(DecodeError("its nodes are malformed"))
}
