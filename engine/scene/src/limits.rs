//! How much a scene holds. `docs/nodes.md` lists these for games.

/// Nodes in one scene.
pub const MAX_NODES: usize = 1 << 20;
/// Nodes on the way from a root to a leaf, both included.
pub const MAX_DEPTH: usize = 64;
/// The bytes of a node's name, a tag or a timer's name.
pub const MAX_NAME_BYTES: usize = 128;
/// Tags on one node.
pub const MAX_TAGS: usize = 32;
/// Players in one `Visibility::Players`.
pub const MAX_VIEWERS: usize = 4096;
/// Different filters that one scene watches.
pub const MAX_QUERIES: usize = 256;
/// Timers on one node.
pub const MAX_NODE_TIMERS: usize = 256;
/// Timers that belong to no node.
pub const MAX_ROOM_TIMERS: usize = 65_536;
/// A timer's delay or period: 366 days.
pub const MAX_TIMER_SECONDS: f64 = 31_622_400.0;
/// How far from 0 a node's x and z may be: a little past the last block, so that bodies can overhang it.
pub const MAX_HORIZONTAL: f64 = 30_001_024.0;
/// How far from 0 a node's y may be: well past the blocks, since things are thrown over them and fall out of them.
pub const MAX_VERTICAL: f64 = 16_384.0;
/// A structure's cells run from minus this to one less than this, on each axis.
pub const STRUCTURE_REACH: i32 = 256;
/// Chunks with blocks in one structure.
pub const MAX_STRUCTURE_CHUNKS: usize = 4096;
/// Ids stay under this, so that a double holds any of them exactly.
pub const ID_LIMIT: u64 = 1 << 53;
/// The traits of a saved node, and the fields of one, with those that the game no longer declares.
pub const MAX_SAVED_NAMES: usize = 1024;
