//! The keys of one world. A region's records lie together, and within it so do neighbouring columns'.

use std::ops::Range;

use worldd_schema::NodeId;
use worldd_voxel::{ChunkPos, ColumnPos, PlayerId};

use crate::{Author, Damage, RequestKey, TreeKey};

/// The first byte: records of the whole world, or of a region of grid 0.
const WORLD: u8 = 0;
const REGION: u8 = 1;

const META: u8 = 0;
const BLOCK: u8 = 1;
const PLAYER: u8 = 2;
const RECEIPT: u8 = 3;
const EDIT: u8 = 4;
const PLACES: u8 = 5;
const AUTHORED: u8 = 6;
const NAME: u8 = 7;
const CLIPBOARD: u8 = 8;
const STAGED: u8 = 9;
const STRUCTURE: u8 = 10;
const PLAYER_NODE: u8 = 11;
const HOME: u8 = 12;
const NODE_EDIT: u8 = 13;
const SHELVED: u8 = 14;
const PLAYER_VALUE: u8 = 15;

const COLUMN: u8 = 0;
const CHUNK: u8 = 1;
const LIGHT: u8 = 2;
const CHANGE: u8 = 3;
const TREE: u8 = 4;
const POINTER: u8 = 5;

/// A region is 32 by 32 columns.
pub const REGION_SHIFT: u32 = 5;

/// Every key that a world can have.
pub const ALL: Range<&[u8]> = &[]..&[u8::MAX];
pub const BLOCKS: Range<&[u8]> = &[WORLD, BLOCK]..&[WORLD, BLOCK + 1];
pub const NAMES: Range<&[u8]> = &[WORLD, NAME]..&[WORLD, NAME + 1];
pub const PLAYER_VALUES: Range<&[u8]> = &[WORLD, PLAYER_VALUE]..&[WORLD, PLAYER_VALUE + 1];
pub const STAGE: Range<&[u8]> = &[WORLD, STAGED]..&[WORLD, STAGED + 1];

/// Edits' numbers are inverted in keys, so that a scan meets the newest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Meta,
    Block(u32),
    Player(PlayerId),
    /// Receipts are grouped by age, so that old ones go with one range removal.
    Receipt {
        generation: u32,
        request: RequestKey,
    },
    Edit(u64),
    /// The chunks that one piece of a job changed.
    Places(u64, u32),
    Authored(Author, u64),
    /// A name that a player has edited under, by its hash.
    Name(PlayerId, u32),
    Clipboard(Author),
    Staged(u32),
    /// A chunk of a node's own blocks.
    Structure(NodeId, ChunkPos),
    PlayerNode(PlayerId),
    /// The chunk that a root's tree is filed under.
    Home(NodeId),
    NodeEdit(u64),
    /// A tree that an edit removed.
    Shelved(u64, NodeId),
    /// A change to one of a player's values, by the hash of its key.
    PlayerValue(PlayerId, u128),
    Column(ColumnPos),
    Chunk(ChunkPos),
    Light(ColumnPos),
    Change(ChunkPos, u64),
    Tree(TreeKey),
    /// A slab that a tree reaches from elsewhere.
    Pointer(TreeKey),
}

impl Key {
    pub fn bytes(self) -> Vec<u8> {
        match self {
            Self::Meta => vec![WORLD, META],
            Self::Block(id) => [&[WORLD, BLOCK][..], &id.to_be_bytes()].concat(),
            Self::Player(id) => [&[WORLD, PLAYER][..], &id.0].concat(),
            Self::Receipt { generation, request } => {
                [&receipts_before(generation).end[..], &request.0].concat()
            }
            Self::Edit(edit) => [&[WORLD, EDIT][..], &(!edit).to_be_bytes()].concat(),
            Self::Places(edit, piece) => {
                [&[WORLD, PLACES][..], &(!edit).to_be_bytes(), &piece.to_be_bytes()].concat()
            }
            Self::Authored(author, edit) => {
                [&[WORLD, AUTHORED][..], &author.bytes(), &(!edit).to_be_bytes()].concat()
            }
            Self::Name(id, hash) => [&[WORLD, NAME][..], &id.0, &hash.to_be_bytes()].concat(),
            Self::Clipboard(author) => [&[WORLD, CLIPBOARD][..], &author.bytes()].concat(),
            Self::Staged(piece) => [&[WORLD, STAGED][..], &piece.to_be_bytes()].concat(),
            Self::Structure(node, pos) => {
                [structure(node).start, [pos.x, pos.z, pos.y].map(|axis| (axis + 128) as u8).into()].concat()
            }
            Self::PlayerNode(id) => [&[WORLD, PLAYER_NODE][..], &id.0].concat(),
            Self::PlayerValue(id, hash) => [&[WORLD, PLAYER_VALUE][..], &id.0, &hash.to_be_bytes()].concat(),
            Self::Home(root) => [&[WORLD, HOME][..], &root.0.to_be_bytes()].concat(),
            Self::NodeEdit(edit) => [&[WORLD, NODE_EDIT][..], &(!edit).to_be_bytes()].concat(),
            Self::Shelved(edit, root) => {
                [&[WORLD, SHELVED][..], &(!edit).to_be_bytes(), &root.0.to_be_bytes()].concat()
            }
            Self::Tree(key) => filed(key, TREE),
            Self::Pointer(key) => filed(key, POINTER),
            Self::Column(column) => spatial(column, COLUMN),
            Self::Light(column) => spatial(column, LIGHT),
            Self::Change(pos, edit) => {
                [&spatial(pos.column(), CHANGE)[..], &[(pos.y + 128) as u8], &(!edit).to_be_bytes()].concat()
            }
            Self::Chunk(pos) => {
                let mut key = spatial(pos.column(), CHUNK);
                key.push((pos.y + 128) as u8);
                key
            }
        }
    }

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let number = |bytes: &[u8]| bytes.try_into().ok().map(u32::from_be_bytes);
        let edit = |bytes: &[u8]| bytes.try_into().ok().map(|bytes| !u64::from_be_bytes(bytes));
        let node = |bytes: &[u8]| bytes.try_into().ok().map(|bytes| NodeId(u64::from_be_bytes(bytes)));
        Some(match *bytes {
            [WORLD, META] => Self::Meta,
            [WORLD, BLOCK, ref id @ ..] => Self::Block(number(id)?),
            [WORLD, PLAYER, ref id @ ..] => Self::Player(PlayerId(id.try_into().ok()?)),
            [WORLD, RECEIPT, a, b, c, d, ref request @ ..] => Self::Receipt {
                generation: u32::from_be_bytes([a, b, c, d]),
                request: RequestKey(request.try_into().ok()?),
            },
            [WORLD, EDIT, ref rest @ ..] => Self::Edit(edit(rest)?),
            [WORLD, PLACES, ref rest @ ..] => Self::Places(edit(rest.get(..8)?)?, number(&rest[8..])?),
            [WORLD, AUTHORED, ref rest @ ..] => {
                Self::Authored(Author::from_bytes(*rest.first_chunk()?), edit(&rest[16..])?)
            }
            [WORLD, NAME, ref rest @ ..] => Self::Name(PlayerId(*rest.first_chunk()?), number(&rest[16..])?),
            [WORLD, CLIPBOARD, ref id @ ..] => Self::Clipboard(Author::from_bytes(id.try_into().ok()?)),
            [WORLD, STAGED, ref piece @ ..] => Self::Staged(number(piece)?),
            [WORLD, STRUCTURE, ref id @ .., x, z, y] => {
                Self::Structure(node(id)?, [x, y, z].map(|axis| i32::from(axis) - 128).into())
            }
            [WORLD, PLAYER_NODE, ref id @ ..] => Self::PlayerNode(PlayerId(id.try_into().ok()?)),
            [WORLD, PLAYER_VALUE, ref rest @ ..] => Self::PlayerValue(
                PlayerId(*rest.first_chunk()?),
                u128::from_be_bytes(rest[16..].try_into().ok()?),
            ),
            [WORLD, HOME, ref id @ ..] => Self::Home(node(id)?),
            [WORLD, NODE_EDIT, ref rest @ ..] => Self::NodeEdit(edit(rest)?),
            [WORLD, SHELVED, ref rest @ ..] => Self::Shelved(edit(rest.get(..8)?)?, node(&rest[8..])?),
            [REGION, x0, x1, x2, z0, z1, z2, kind, high, low, ref y @ ..] => {
                let within = u16::from_be_bytes([high, low]);
                let axis = |region: [u8; 4], shift: u16| {
                    let low = (0..5).fold(0, |bits, bit| bits | (within >> (2 * bit + shift) & 1) << bit);
                    (i32::from_be_bytes(region) - REGION_BIAS) << REGION_SHIFT | i32::from(low)
                };
                let column = ColumnPos::new(axis([0, x0, x1, x2], 1), axis([0, z0, z1, z2], 0));
                match (kind, y) {
                    (COLUMN, []) => Self::Column(column),
                    (CHUNK, [y]) => Self::Chunk(column.chunk(i32::from(*y) - 128)),
                    (LIGHT, []) => Self::Light(column),
                    (CHANGE, [y, rest @ ..]) => Self::Change(column.chunk(i32::from(*y) - 128), edit(rest)?),
                    (TREE | POINTER, [y, id @ ..]) => {
                        let key = TreeKey { chunk: column.chunk(i32::from(*y) - 128), root: node(id)? };
                        if kind == TREE { Self::Tree(key) } else { Self::Pointer(key) }
                    }
                    _ => return None,
                }
            }
            _ => return None,
        })
    }

    pub fn damage(self, cause: impl ToString) -> Damage {
        let place = match self {
            Self::Meta => "the world's settings".into(),
            Self::Block(id) => format!("block key {id}"),
            Self::Player(id) => format!("player {id}"),
            Self::Receipt { .. } => "an edit's receipt".into(),
            Self::Edit(edit) | Self::Places(edit, _) | Self::Authored(_, edit) => {
                format!("edit {edit}")
            }
            Self::Change(pos, edit) => format!("edit {edit} in chunk {pos}"),
            Self::Name(id, _) => format!("a name of player {id}"),
            Self::Clipboard(author) => format!("the clipboard of {author}"),
            Self::Staged(piece) => format!("piece {piece} of a large edit"),
            Self::Structure(node, pos) => format!("chunk {pos} of the structure of node {node}"),
            Self::PlayerNode(id) => format!("the traits of player {id}"),
            Self::PlayerValue(id, _) => format!("a value of player {id}"),
            Self::Home(root) => format!("the place of node {root}"),
            Self::NodeEdit(edit) => format!("the nodes of edit {edit}"),
            Self::Shelved(edit, root) => format!("node {root}, which edit {edit} removed"),
            Self::Tree(TreeKey { chunk, root }) => format!("node {root} in chunk {chunk}"),
            Self::Pointer(TreeKey { chunk, root }) => {
                format!("the pointer to node {root} in chunk {chunk}")
            }
            Self::Light(ColumnPos { x, z }) => format!("the light of column {x},{z}"),
            Self::Column(ColumnPos { x, z }) => format!("column {x},{z}"),
            Self::Chunk(pos) => format!("chunk {pos} (blocks {})", pos.bounds()),
        };
        let chunk = if let Self::Chunk(pos) = self { Some(pos) } else { None };
        Damage { place, chunk, cause: cause.to_string() }
    }
}

/// The keys from `first` to `last`, both included.
pub fn between(first: Key, last: Key) -> Range<Vec<u8>> {
    first.bytes()..[last.bytes(), vec![0]].concat()
}

/// The keys of all chunks of a node's structure.
pub fn structure(node: NodeId) -> Range<Vec<u8>> {
    let prefix = [&[WORLD, STRUCTURE][..], &node.0.to_be_bytes()].concat();
    prefix.clone()..[prefix, vec![u8::MAX; 4]].concat()
}

/// The keys of all receipts of earlier generations.
pub fn receipts_before(generation: u32) -> Range<Vec<u8>> {
    vec![WORLD, RECEIPT]..[&[WORLD, RECEIPT][..], &generation.to_be_bytes()].concat()
}

/// The keys of the regions from the one that holds `first` to the one that holds `last`, in key order.
pub fn regions(first: ColumnPos, last: ColumnPos) -> Range<Vec<u8>> {
    let prefix = |column, kind| spatial(column, kind)[..8].to_vec();
    prefix(first, COLUMN)..prefix(last, CHUNK + 1)
}

/// Makes region coordinates sort as unsigned 24-bit numbers.
const REGION_BIAS: i32 = 1 << 23;

fn filed(TreeKey { chunk, root }: TreeKey, kind: u8) -> Vec<u8> {
    [&spatial(chunk.column(), kind)[..], &[(chunk.y + 128) as u8], &root.0.to_be_bytes()].concat()
}

fn spatial(column: ColumnPos, kind: u8) -> Vec<u8> {
    let [[_, x0, x1, x2], [_, z0, z1, z2]] =
        [column.x, column.z].map(|axis| ((axis >> REGION_SHIFT) + REGION_BIAS).to_be_bytes());
    let spread = |axis: i32| (0..5).fold(0, |bits, bit| bits | (axis as u16 >> bit & 1) << (2 * bit));
    let [high, low] = (spread(column.x) << 1 | spread(column.z)).to_be_bytes();
    let mut key = Vec::with_capacity(11);
    key.extend([REGION, x0, x1, x2, z0, z1, z2, kind, high, low]);
    key
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_come_back_and_keep_a_column_in_order() {
        for axis in [-1_875_000, -33, -32, -1, 0, 21, 31, 32, 1_875_000] {
            let column = ColumnPos::new(axis, -axis / 3);
            let chunks = [-128, -1, 0, 127].map(|y| Key::Chunk(column.chunk(y)));
            assert!(chunks.is_sorted_by_key(|key| key.bytes()));
            let tree = TreeKey { chunk: column.chunk(-3), root: NodeId(1 << 50) };
            for key in
                [Key::Light(column), Key::Change(column.chunk(-3), 9), Key::Tree(tree), Key::Pointer(tree)]
            {
                assert_eq!(Key::parse(&key.bytes()), Some(key));
            }
            for key in chunks.into_iter().chain([Key::Column(column)]) {
                assert_eq!(Key::parse(&key.bytes()), Some(key));
                assert!(regions(column, column).contains(&key.bytes()));
            }
        }
        let receipt = Key::Receipt { generation: 7, request: RequestKey([1; 16]) };
        let id = PlayerId([2; 16]);
        let history =
            [Key::Edit(3), Key::Places(3, 4), Key::Authored(Author::Player(id), 3), Key::Name(id, 5)];
        let others = [
            Key::Meta,
            Key::Block(70_000),
            Key::Player(id),
            Key::Clipboard(Author::Operator),
            Key::Staged(6),
            Key::Structure(NodeId(7), ChunkPos::new(-16, 2, 15)),
            Key::PlayerNode(id),
            Key::PlayerValue(id, 9),
            Key::Home(NodeId(7)),
            Key::NodeEdit(3),
            Key::Shelved(3, NodeId(7)),
        ];
        for key in history.into_iter().chain(others).chain([receipt]) {
            assert_eq!(Key::parse(&key.bytes()), Some(key));
        }
    }

    #[test]
    fn the_layout_is_the_documented_one() {
        assert_eq!(
            Key::Chunk(ChunkPos::new(-1, 2, 33)).bytes(),
            [1, 127, 255, 255, 128, 0, 1, 1, 2, 171, 130]
        );
    }
}
