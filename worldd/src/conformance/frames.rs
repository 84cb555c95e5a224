//! What the script's world is made of, and the frames that tell of it.

use std::sync::Arc;

use bytes::Bytes;
use flatbuffers::{FlatBufferBuilder, field_index_to_field_offset as slot};
use worldd_motion::Bounds;
use worldd_protocol::records::{ChunkRecord, DeltaRecord, PositionList};
use worldd_protocol::{
    Channel, DATAGRAMS, DEFINITIONS, LIGHT, Rules, ServerMessage, VERSIONS, View, WORLD_GRID, Welcome,
    player_id,
};
use worldd_schema::{CommandSchema, Field, Kind, NodeId, Schema, Schemas, Transform};
use worldd_voxel::{BlockKey, BlockPos, CellSet, Chunk, ChunkPos, LocalPos, StateId, encode_delta};

use super::peer::{Peer, TEXT};

/// The centre of the view. Its negative x catches a division that rounds towards zero.
pub const HOME: ChunkPos = ChunkPos::new(-1, 4, 2);
pub const VIEW: View = View { center: HOME, radius: 1 };
pub const OWN: NodeId = NodeId(1);

/// The first ids of the first epoch's table. Each later id `n` has the key `test:n`.
const NAMES: [&str; 5] = ["air", "stone", "dirt", "glass", "planks"];
pub const STONE: u32 = 1;
pub const DIRT: u32 = 2;
pub const GLASS: u32 = 3;
pub const PLANKS: u32 = 4;

pub fn key(id: u32) -> String {
    NAMES.get(id as usize).map_or_else(|| format!("test:{id}"), |name| (*name).into())
}

/// A cell of the chunk at the centre.
pub fn home(x: i32, y: i32, z: i32) -> BlockPos {
    HOME.origin().offset(x, y, z)
}

pub fn start() -> Transform {
    Transform::at(home(8, 1, 8).corner())
}

pub fn question(topic: &str, BlockPos { x, y, z }: BlockPos) -> String {
    format!("{topic} {x} {y} {z}")
}

pub fn send_welcome(peer: &mut Peer) {
    let hello = peer.hello.as_ref().expect("the login has passed");
    let sign = Schema::new("sign", [Field::new("size", Kind::U16), Field::new("words", TEXT)]);
    let mut rules = Rules::default();
    rules.max_view_radius = VIEW.radius;
    let welcome = Welcome {
        version: *VERSIONS.end(),
        capabilities: hello.capabilities & (DATAGRAMS | LIGHT | DEFINITIONS),
        player: player_id(&hello.public_key),
        node: OWN,
        transform: start(),
        schemas: Schemas::new(vec![Schema::new("marker", []), sign], vec![CommandSchema::new("probe", TEXT)]),
        rules,
        ambient: Some(2),
        room: String::new(),
    };
    peer.send(Channel::Control, ServerMessage::Welcome(Box::new(welcome)));
    peer.send(Channel::Control, ServerMessage::Bounds(Bounds::default()));
}

pub fn send_keys(peer: &mut Peer, first: u32, keys: impl IntoIterator<Item = String>) {
    let keys: Vec<BlockKey> =
        keys.into_iter().map(|key| key.parse().expect("the script's keys are sound")).collect();
    let definitions = vec![Arc::default(); if peer.takes(DEFINITIONS) { keys.len() } else { 0 }];
    peer.send(Channel::Chunks, ServerMessage::Blocks { first, keys, definitions });
}

/// Sends the view and all its chunks, each filled with one block, and under the open sky.
pub fn send_view(peer: &mut Peer, id: impl Fn(ChunkPos) -> u32) {
    peer.send(Channel::Chunks, ServerMessage::View { view: VIEW, unload: Bytes::new() });
    let data = records(1, VIEW.nearest_first(0).map(|pos| (pos, cells(|_| id(pos)))));
    let light = records(1, VIEW.nearest_first(0).filter(|_| peer.takes(LIGHT)).map(|pos| (pos, vec![15])));
    peer.send(Channel::Chunks, ServerMessage::Chunks { grid: WORLD_GRID, data, light });
}

/// A new copy of the chunk at the centre.
pub fn home_chunk(version: u64, chunk: Vec<u8>) -> ServerMessage {
    ServerMessage::Chunks { grid: WORLD_GRID, data: records(version, [(HOME, chunk)]), light: Bytes::new() }
}

/// The bytes of a chunk, from the block id at each index.
pub fn cells(id: impl Fn(usize) -> u32) -> Vec<u8> {
    let mut chunk = Chunk::filled(StateId::AIR);
    (0..4096).for_each(|index| _ = chunk.set(LocalPos::from_index(index), StateId(id(index))));
    chunk.compact();
    chunk.encode()
}

pub fn records(version: u64, all: impl IntoIterator<Item = (ChunkPos, Vec<u8>)>) -> Bytes {
    let (mut positions, mut data) = (PositionList::default(), Vec::new());
    all.into_iter()
        .for_each(|(pos, chunk)| ChunkRecord { pos, version, chunk: &chunk }.put(&mut positions, &mut data));
    data.into()
}

/// A record that sets cells of one chunk, and takes it from a version to the next.
pub fn delta(from_version: u64, writes: &[(BlockPos, u32)]) -> Bytes {
    let (mut chunk, mut changed, mut cells) = (Chunk::filled(StateId::AIR), CellSet::EMPTY, Vec::new());
    for (at, id) in writes {
        chunk.set(at.local(), StateId(*id));
        changed.insert(at.local());
    }
    encode_delta(&chunk, &changed, &mut cells);
    packed_delta(writes[0].0.chunk(), from_version, &cells)
}

pub fn packed_delta(pos: ChunkPos, from_version: u64, cells: &[u8]) -> Bytes {
    let mut data = Vec::new();
    DeltaRecord { pos, from_version, to_version: from_version + 1, cells }.put(&mut data);
    data.into()
}

/// A frame as a later version might send it. Its message has `data` in the first slot, as `Chunks` has, and both of its
/// tables have a field that the schema lacks, the message's being `extra` bytes long.
pub fn later_frame(epoch: u32, message_type: u8, data: &[u8], extra: usize) -> Bytes {
    const LATER_SLOT: u16 = 30;
    let mut b = FlatBufferBuilder::new();
    let (data, extra) = (b.create_vector(data), b.create_vector(&vec![0xee_u8; extra]));
    let message = b.start_table();
    b.push_slot_always(slot(0), data);
    b.push_slot_always(slot(LATER_SLOT), extra);
    let (message, root) = (b.end_table(message), b.start_table());
    b.push_slot_always(slot(0), epoch);
    b.push_slot_always(slot(1), message_type);
    b.push_slot_always(slot(2), message);
    b.push_slot_always(slot(LATER_SLOT), u64::MAX);
    let root = b.end_table(root);
    b.finish_size_prefixed(root, None);
    Bytes::copy_from_slice(b.finished_data())
}
