//! `sessions.json`. The frames are made by the server's own encoders, and what they mean is stated beside them.

mod dense;
mod horizon;
mod light;
mod nodes;
mod order;
mod world;

use bytes::Bytes;
use serde_json::{Value as Json, json};
use worldd_motion::Bounds;
use worldd_protocol::records::{ChunkRecord, DeltaRecord, PositionList};
use worldd_protocol::{Channel, DATAGRAMS, Rules, ServerMessage, View, Welcome};
use worldd_schema::{NodeId, Schemas, Transform};
use worldd_voxel::{Chunk, ChunkPos, LocalPos, PlayerId, StateId, Writer};

use crate::builder::{SERVER, Schema};

const KEYS: [&str; 5] = ["air", "stone", "dirt", "glass", "oak_slab[type=top]"];

/// The centre of the view at every start.
const HOME: [i32; 3] = [0, 4, 0];

pub fn file() -> Json {
    let login =
        || Script::default().in_epoch(0).on(Channel::Control, ServerMessage::Challenge { nonce: [2; 32] });
    let start = |welcome, blocks| {
        let bounds = ServerMessage::Bounds(Bounds { border: 30_000_000.0, lowest: -64.0 });
        let script = login().in_epoch(1).on(Channel::Control, welcome).on(Channel::Control, bounds);
        script.on(Channel::Chunks, blocks).on(Channel::Chunks, view(HOME, 1, &[])).steps
    };
    let starts = json!({
        "login": login().steps,
        "blocks": start(welcome(|_| {}), keys(0, &KEYS)),
        "light": start(light::welcome(), keys(0, &KEYS)),
        "definitions": start(world::drawing_welcome(), world::defined(0, &["air", "glass"])),
        "dense": start(dense::welcome(), dense::table()),
        "horizon": start(horizon::welcome(), keys(0, &KEYS)),
        "nodes": start(nodes::welcome(), keys(0, &KEYS)),
    });
    let cases =
        [order::cases(), world::cases(), light::cases(), nodes::cases(), dense::cases(), horizon::cases()]
            .into_iter()
            .flatten();
    let cases =
        cases.map(|Script { name, start, steps, .. }| json!({"name": name, "start": start, "steps": steps}));
    json!({"starts": starts, "cases": Json::from_iter(cases)})
}

#[derive(Default)]
struct Script {
    name: &'static str,
    start: &'static str,
    epoch: u32,
    steps: Vec<Json>,
}

impl Script {
    fn new(start: &'static str, name: &'static str) -> Self {
        Self { name, start, epoch: 1, steps: Vec::new() }
    }

    /// Sets the epoch of the frames that follow.
    fn in_epoch(self, epoch: u32) -> Self {
        Self { epoch, ..self }
    }

    fn on(self, channel: Channel, message: ServerMessage) -> Self {
        let (text, frame) = (format!("{message:?}"), message.encode(self.epoch));
        let name = text.split([' ', '(']).next().unwrap();
        let name = if let ServerMessage::Refused { .. } = message { "CommandRefused" } else { name };
        self.bytes(channel, name, &frame)
    }

    /// A frame by the schema of a later version, which can hold what a [`ServerMessage`] can't.
    fn fields(self, channel: Channel, message: &str, fields: Json) -> Self {
        let frame = Schema::later().frame(SERVER, self.epoch, message, &fields);
        self.bytes(channel, message, &frame)
    }

    fn bytes(mut self, channel: Channel, message: &str, frame: &[u8]) -> Self {
        let channel = format!("{channel:?}").to_lowercase();
        self.steps.push(json!({"channel": channel, "message": message, "frame": hex::encode(frame)}));
        self
    }

    fn expect(mut self, parts: Json) -> Self {
        self.steps.push(json!({"expect": parts}));
        self
    }

    /// The last frame is an error.
    fn fails(mut self) -> Self {
        self.steps.last_mut().unwrap()["error"] = json!(true);
        self
    }
}

fn welcome(change: impl FnOnce(&mut Welcome)) -> ServerMessage {
    let mut welcome = Welcome {
        version: 1,
        capabilities: DATAGRAMS,
        player: PlayerId([3; 16]),
        node: NodeId(1),
        transform: Transform::at([8.5, 65.0, 8.5]),
        schemas: Schemas::default(),
        rules: Rules::default(),
        ambient: None,
        room: "main".into(),
    };
    change(&mut welcome);
    ServerMessage::Welcome(Box::new(welcome))
}

fn keys(first: u32, keys: &[&str]) -> ServerMessage {
    ServerMessage::Blocks {
        first,
        keys: keys.iter().map(|key| key.parse().unwrap()).collect(),
        definitions: vec![],
    }
}

fn view(center: [i32; 3], radius: u8, unload: &[[i32; 3]]) -> ServerMessage {
    let bytes = PositionList::encode(unload.iter().map(|pos| ChunkPos::from(*pos)));
    ServerMessage::View { view: View { center: center.into(), radius }, unload: bytes.into() }
}

/// The bytes of a chunk, from the block id at each index.
fn cells(id: impl Fn(usize) -> u32) -> Vec<u8> {
    chunk_of(id).encode()
}

pub fn chunk_of(id: impl Fn(usize) -> u32) -> Chunk {
    let mut chunk = Chunk::filled(StateId::AIR);
    (0..4096).for_each(|index| _ = chunk.set(LocalPos::from_index(index), StateId(id(index))));
    chunk.compact();
    chunk
}

/// Records of chunks or of their light, each with its version.
fn records(all: &[([i32; 3], u64, &[u8])]) -> Bytes {
    let (mut positions, mut data) = (PositionList::default(), Vec::new());
    for &(pos, version, chunk) in all {
        ChunkRecord { pos: pos.into(), version, chunk }.put(&mut positions, &mut data);
    }
    data.into()
}

fn chunks(all: &[([i32; 3], u64, &[u8])]) -> ServerMessage {
    ServerMessage::Chunks { grid: 0, data: records(all), light: Bytes::new() }
}

/// A record that takes a chunk or its light from a version to the next.
fn delta(pos: [i32; 3], from_version: u64, cells: &[u8]) -> Bytes {
    let mut data = Vec::new();
    DeltaRecord { pos: pos.into(), from_version, to_version: from_version + 1, cells }.put(&mut data);
    data.into()
}

/// The cells of a delta, from pairs of a skip and a block id.
fn pairs(all: &[(u32, u32)]) -> Vec<u8> {
    let mut cells = Vec::new();
    all.iter().flat_map(|(skip, id)| [*skip, *id]).for_each(|number| cells.put_varint(number));
    cells
}

fn deltas(chunk_frames_before: u64, records: &[Bytes]) -> ServerMessage {
    ServerMessage::Deltas { grid: 0, chunk_frames_before, data: records.concat().into(), light: Bytes::new() }
}

fn bytes(digits: &str) -> Bytes {
    hex::decode(digits.replace(' ', "")).unwrap().into()
}
