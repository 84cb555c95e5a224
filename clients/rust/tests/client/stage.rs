//! A session in a small world, with stone below y = 0.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use worldd_client::session::Session;
use worldd_client::*;
use worldd_motion::Shapes;
use worldd_protocol::records::{
    Anchor, Blocks, ChunkRecord, EntryBody, Handle, MovementHeader, MovementWriter, NodeRecord, OwnState,
    Place, PositionList,
};
use worldd_protocol::{Channel, ClientMessage, DATAGRAMS, ServerMessage, View, Welcome};
use worldd_voxel::{Chunk, Snapshot, StateId};

/// A node's handle is its id here.
pub const OWN: NodeId = NodeId(1);
pub const STONE: StateId = StateId(1);

#[derive(Clone, Default, Trait)]
pub struct Body {
    pub shape: Shape,
    pub sensor: bool,
    pub collides_with: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Trait)]
pub struct Lamp {
    #[worldd(owner_writes, rate = 5, max = 8)]
    pub label: String,
    #[worldd(newest)]
    pub fuel: u8,
}

#[derive(Debug, PartialEq, Command)]
#[worldd(max_bytes = 16)]
pub struct Cheer {
    pub words: String,
}

#[derive(Command)]
#[worldd(from = server)]
pub struct Score(pub u32);

pub struct Stage {
    pub session: Session,
    pub tick: u64,
    pub chunks: BTreeMap<ChunkPos, Arc<Snapshot>>,
    pub shapes: Shapes,
}

impl Stage {
    pub fn new() -> Self {
        let mut stage = Self::without_ground(false);
        stage.send_ground();
        stage
    }

    pub fn without_ground(trusted_moves: bool) -> Self {
        let mut session = Session::new(Options::new(([127, 0, 0, 1], 1).into(), CertHash::of(b"")), 0);
        session.start();
        session.next_frame();
        let mut stone = BlockState::default();
        (stone.collision, stone.selection, stone.friction) = (vec![Cuboid::FULL], vec![Cuboid::FULL], 0.6);
        let (definitions, mut shapes) = ([BlockState::default(), stone], Shapes::default());
        definitions.iter().for_each(|state| shapes.push(state));
        let view = View::around(DVec3::ZERO, 2);
        let filled =
            |pos: ChunkPos| Snapshot::new(Chunk::filled(if pos.y < 0 { STONE } else { StateId::AIR }));
        let chunks = view.nearest_first(0).map(|pos| (pos, Arc::new(filled(pos)))).collect();
        let mut stage = Self { session, tick: 100, chunks, shapes };

        let mut rules = Rules::default();
        rules.trusted_moves = trusted_moves;
        let traits = vec![WalkSettings::schema(), Body::schema(), Lamp::schema()];
        let welcome = Welcome {
            version: 1,
            capabilities: DATAGRAMS,
            player: PlayerId([0; 16]),
            node: OWN,
            transform: Transform::default(),
            schemas: Schemas::new(traits, vec![Cheer::schema(), Score::schema()]),
            rules,
            ambient: None,
            room: String::new(),
        };
        stage.tell(Channel::Control, ServerMessage::Welcome(Box::new(welcome)));
        let keys = ["air", "stone"].map(|key| key.parse().unwrap()).into();
        let definitions = definitions.map(Arc::new).into();
        stage.tell(Channel::Chunks, ServerMessage::Blocks { first: 0, keys, definitions });
        stage.tell(Channel::Chunks, ServerMessage::View { view, unload: Bytes::new() });
        stage.pass(0);
        stage.enter(OWN, resting([0.0; 3], 100));
        stage.give(OWN, &WalkSettings::default());
        stage.events();
        stage
    }

    pub fn send_ground(&mut self) {
        let data = records(self.chunks.iter().map(|(pos, chunk)| (*pos, chunk.encoded())));
        self.tell(Channel::Chunks, ServerMessage::Chunks { grid: 0, data, light: Bytes::new() });
        self.events();
    }

    pub fn pass(&mut self, ticks: u64) {
        self.tick += ticks;
        self.session.advance(Duration::from_secs(self.tick) / 60);
    }

    pub fn tell(&mut self, channel: Channel, message: ServerMessage) {
        self.session.receive(channel, message.encode(1)).unwrap();
    }

    pub fn nodes(&self, records: &[NodeRecord<'_>]) -> ServerMessage {
        let mut data = Vec::new();
        records.iter().for_each(|record| record.put(self.tick, &mut data));
        ServerMessage::Nodes { tick: self.tick, data: data.into() }
    }

    pub fn record(&mut self, record: NodeRecord<'_>) {
        self.tell(Channel::Updates, self.nodes(&[record]));
    }

    pub fn enter(&mut self, id: NodeId, place: Place) {
        self.record(NodeRecord::Enter { handle: handle(id), id, place });
    }

    pub fn give<T: Trait>(&mut self, id: NodeId, value: &T) {
        let (schema, handle) = (T::schema(), handle(id));
        let trait_index = self.session.world().schemas().trait_index(&schema.name).unwrap() as u8;
        self.record(NodeRecord::Trait { handle, trait_index, present: true });
        for (field, Field { kind, .. }) in (0..).zip(&schema.fields) {
            let mut bytes = Vec::new();
            kind.encode(&value.get(field.into()), &mut bytes).unwrap();
            self.record(NodeRecord::Field { handle, trait_index, field, value: &bytes });
        }
    }

    /// Makes a node a solid structure with stone in these cells of its first chunk.
    pub fn build(&mut self, id: NodeId, cells: impl IntoIterator<Item = BlockPos>) {
        self.give(id, &Body { shape: Shape::Blocks, sensor: false, collides_with: u32::MAX });
        self.record(NodeRecord::Blocks { handle: handle(id), blocks: Blocks::Coming });
        let mut chunk = Chunk::filled(StateId::AIR);
        cells.into_iter().for_each(|at| _ = chunk.set(at.local(), STONE));
        let data = records([(ChunkPos::default(), &chunk.encode()[..])]);
        self.tell(Channel::Updates, ServerMessage::Chunks { grid: id.0, data, light: Bytes::new() });
        self.record(NodeRecord::Blocks { handle: handle(id), blocks: Blocks::Whole });
    }

    pub fn movement(&mut self, tick: u64, nodes_before: u64, write: impl FnOnce(&mut MovementWriter)) {
        let mut writer = MovementWriter::default();
        writer.begin(MovementHeader { nodes_before, center: ChunkPos::default() });
        write(&mut writer);
        let data = writer.data().to_vec().into();
        self.tell(Channel::Datagram, ServerMessage::Movement { tick, data, own: Bytes::new() });
    }

    pub fn moved(&mut self, id: NodeId, place: Place) {
        self.movement(self.tick, 0, |writer| put(writer, id, place));
    }

    pub fn confirm(&mut self, executed: u64, teleports: u32, state: WalkState) {
        self.tell(Channel::Datagram, own_state(self.tick, OwnState { executed, teleports, state }));
    }

    pub fn events(&mut self) -> Vec<Event> {
        std::iter::from_fn(|| self.session.next_event()).collect()
    }

    pub fn sent(&mut self) -> Vec<ClientMessage> {
        let frames = std::iter::from_fn(|| self.session.next_frame());
        frames.map(|(_, frame)| ClientMessage::decode(&frame).unwrap().message).collect()
    }

    pub fn node(&self, id: NodeId) -> Node<'_> {
        self.session.world().node(id).unwrap()
    }

    pub fn shown(&self, id: NodeId) -> DVec3 {
        self.session.shown(id).unwrap().position
    }
}

pub fn handle(id: NodeId) -> Handle {
    Handle(id.0 as u32)
}

pub fn at(transform: impl Into<Transform>) -> Place {
    Place { transform: transform.into(), ..Place::default() }
}

pub fn resting(transform: impl Into<Transform>, since: u64) -> Place {
    Place { ended: Some(since), ..at(transform) }
}

pub fn child_of(parent: NodeId, transform: impl Into<Transform>) -> Place {
    Place { anchor: Anchor::Parent(handle(parent)), ..at(transform) }
}

pub fn riding(carrier: NodeId, transform: impl Into<Transform>) -> Place {
    Place { anchor: Anchor::Carrier(handle(carrier)), ..at(transform) }
}

pub fn put(writer: &mut MovementWriter, id: NodeId, place: Place) {
    writer.place(handle(id), &EntryBody::new(&place, false, &mut Vec::new()));
}

pub fn own_state(tick: u64, own: OwnState) -> ServerMessage {
    let mut bytes = Vec::new();
    own.put(&mut bytes);
    ServerMessage::Movement { tick, data: Bytes::new(), own: bytes.into() }
}

#[track_caller]
pub fn assert_near(found: DVec3, expected: impl Into<DVec3>, within: f64) {
    let expected = expected.into();
    assert!(found.distance(expected) <= within, "{found} is not {expected}");
}

fn records<'a>(chunks: impl IntoIterator<Item = (ChunkPos, &'a [u8])>) -> Bytes {
    let (mut data, mut positions) = (Vec::new(), PositionList::default());
    for (pos, chunk) in chunks {
        ChunkRecord { pos, version: 1, chunk }.put(&mut positions, &mut data);
    }
    data.into()
}
