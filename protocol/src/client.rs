//! What a client sends.

use std::ops::RangeInclusive;

use bytes::Bytes;
use flatbuffers::{FlatBufferBuilder, UnionWIPOffset, WIPOffset};
use smallvec::SmallVec;
use worldd_blocks::TileHash;
use worldd_schema::{NodeId, Transform};
use worldd_voxel::{ChunkPos, Reader};

use crate::frame::{build_frame, fixed, put_transform, root, table, take_transform};
use crate::records::{EntryHash, PositionList};
use crate::steps::{put_steps, take_steps};
use crate::{
    Action, Frame, MAX_KEPT_TABLES, MAX_MISSING, MAX_STEPS, MAX_TILES_PER_FETCH, ProtocolError, wire,
};

/// A client has no need to share offsets.
const MAX_SHARED_BYTES: usize = 4096;

/// A message from a client. `docs/protocol.md` describes each field.
#[derive(Clone, Debug, PartialEq)]
// `Steps` is large and is most of the messages, so boxing it would cost an allocation each time.
#[allow(missing_docs, clippy::large_enum_variant)]
pub enum ClientMessage {
    Hello(Box<Hello>),
    Proof { signature: Box<[u8; 64]> },
    Move { sequence: u64, teleport: u32, transform: Transform },
    Steps { first: u64, commands: SmallVec<[u64; MAX_STEPS]> },
    Write { node: NodeId, trait_index: u8, field: u8, value: Vec<u8> },
    Command { index: u8, data: Vec<u8>, seen_tick: f64 },
    Request { request: u64, action: Action },
    Cancel { request: u64 },
    Hold(String),
    FetchTiles(Vec<TileHash>),
    TeleportRequest(Transform),
    SetViewRadius(u8),
    Ping(u32),
    Say(String),
    Complete { id: u32, text: String },
    Missing(Vec<ChunkPos>),
    SetHorizon(u16),
}

/// A client's first message. An empty string or a zero asks for the default.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Hello {
    pub versions: RangeInclusive<u16>,
    pub capabilities: u32,
    pub world: String,
    pub name: String,
    pub view_radius: u8,
    pub public_key: [u8; 32],
    pub token: String,
    pub tables: Vec<EntryHash>,
    pub ticket: String,
}

/// Builds a table as a member of the union of client messages.
macro_rules! message {
    ($builder:ident, $name:ident $($rest:tt)*) => {
        (wire::ClientMessage::$name, table!($builder, $name $($rest)*).as_union_value())
    };
}
pub(crate) use message;

impl ClientMessage {
    /// The message as a frame.
    pub fn encode(&self, epoch: u32) -> Bytes {
        build_frame(|b| {
            let (message_type, message) = self.build(b);
            table!(b, ClientFrame(ClientFrameArgs) { epoch, message_type, message: Some(message) })
        })
    }

    /// Verifies and reads a frame.
    pub fn decode(frame: &[u8]) -> Result<Frame<Self>, ProtocolError> {
        let root = root::<wire::ClientFrame<'_>>(frame, MAX_SHARED_BYTES)?;
        let text = |field: Option<&str>| field.unwrap_or_default().to_owned();
        let message = if let Some(m) = root.message_as_steps() {
            Self::Steps { first: m.first(), commands: take_steps(m.first(), m.commands().bytes())? }
        } else if let Some(m) = root.message_as_move() {
            Self::Move {
                sequence: m.sequence(),
                teleport: m.teleport(),
                transform: take_transform(m.transform())?,
            }
        } else if let Some(m) = root.message_as_write() {
            let (node, value) = (NodeId(m.node()), m.value().bytes().to_vec());
            Self::Write { node, trait_index: m.trait_index(), field: m.field(), value }
        } else if let Some(m) = root.message_as_command() {
            if !m.seen_tick().is_finite() {
                return Err("a command's tick must be a finite number".into());
            }
            Self::Command { index: m.index(), data: m.data().bytes().to_vec(), seen_tick: m.seen_tick() }
        } else if let Some((request, action)) = Action::read(root)? {
            Self::Request { request, action }
        } else if let Some(m) = root.message_as_cancel() {
            Self::Cancel { request: m.request() }
        } else if let Some(m) = root.message_as_hold() {
            Self::Hold(m.block().to_owned())
        } else if let Some(m) = root.message_as_fetch_tiles() {
            if m.hashes().len() > MAX_TILES_PER_FETCH {
                return Err(ProtocolError(format!(
                    "ask for at most {MAX_TILES_PER_FETCH} tiles in one frame"
                )));
            }
            Self::FetchTiles(m.hashes().iter().map(|hash| TileHash(hash.0)).collect())
        } else if let Some(m) = root.message_as_teleport_request() {
            Self::TeleportRequest(take_transform(m.transform())?)
        } else if let Some(m) = root.message_as_set_view_radius() {
            Self::SetViewRadius(m.radius())
        } else if let Some(m) = root.message_as_ping() {
            Self::Ping(m.id())
        } else if let Some(m) = root.message_as_say() {
            Self::Say(m.text().into())
        } else if let Some(m) = root.message_as_complete() {
            Self::Complete { id: m.id(), text: m.text().into() }
        } else if let Some(m) = root.message_as_missing() {
            Self::Missing(take_missing(Reader(m.chunks().bytes()))?)
        } else if let Some(m) = root.message_as_set_horizon() {
            Self::SetHorizon(m.distance())
        } else if let Some(m) = root.message_as_proof() {
            Self::Proof { signature: Box::new(fixed("a signature", m.signature())?) }
        } else if let Some(m) = root.message_as_hello() {
            let (tables, []) = m.tables().map_or(&[][..], |tables| tables.bytes()).as_chunks() else {
                return Err("the hash of a table is cut short".into());
            };
            if tables.len() > MAX_KEPT_TABLES {
                return Err(ProtocolError(format!("name at most {MAX_KEPT_TABLES} tables")));
            }
            Self::Hello(Box::new(Hello {
                tables: tables.into(),
                versions: m.min_version()..=m.max_version(),
                capabilities: m.capabilities(),
                world: text(m.world()),
                name: text(m.name()),
                view_radius: m.view_radius(),
                public_key: fixed("a public key", m.public_key())?,
                token: text(m.token()),
                ticket: text(m.ticket()),
            }))
        } else {
            return Err("a frame holds no message that this server knows".into());
        };
        Ok(Frame { epoch: root.epoch(), message })
    }

    fn build(&self, b: &mut FlatBufferBuilder<'_>) -> (wire::ClientMessage, WIPOffset<UnionWIPOffset>) {
        match self {
            Self::Hello(hello) => message!(b, Hello(HelloArgs) {
                min_version: *hello.versions.start(),
                max_version: *hello.versions.end(),
                capabilities: hello.capabilities,
                world: Some(b.create_string(&hello.world)),
                name: Some(b.create_string(&hello.name)),
                view_radius: hello.view_radius,
                public_key: Some(b.create_vector(&hello.public_key)),
                token: Some(b.create_string(&hello.token)),
                tables: (!hello.tables.is_empty()).then(|| b.create_vector(hello.tables.as_flattened())),
                ticket: (!hello.ticket.is_empty()).then(|| b.create_string(&hello.ticket)),
            }),
            Self::Proof { signature } => {
                message!(b, Proof(ProofArgs) { signature: Some(b.create_vector(&signature[..])) })
            }
            Self::Move { sequence, teleport, transform } => message!(b, Move(MoveArgs) {
                sequence: *sequence,
                teleport: *teleport,
                transform: put_transform(b, transform),
            }),
            Self::Steps { first, commands } => message!(b, Steps(StepsArgs) {
                first: *first,
                commands: Some(b.create_vector(&put_steps(commands))),
            }),
            Self::Write { node, trait_index, field, value } => message!(b, Write(WriteArgs) {
                node: node.0,
                trait_index: *trait_index,
                field: *field,
                value: Some(b.create_vector(value)),
            }),
            Self::Command { index, data, seen_tick } => message!(b, Command(CommandArgs) {
                index: *index,
                data: Some(b.create_vector(data)),
                seen_tick: *seen_tick,
            }),
            Self::Request { request, action } => action.build(*request, b),
            Self::Cancel { request } => message!(b, Cancel(CancelArgs) { request: *request }),
            Self::Hold(block) => message!(b, Hold(HoldArgs) { block: Some(b.create_string(block)) }),
            Self::FetchTiles(hashes) => {
                let hashes = b.create_vector_from_iter(hashes.iter().map(|hash| wire::TileHash(hash.0)));
                message!(b, FetchTiles(FetchTilesArgs) { hashes: Some(hashes) })
            }
            Self::TeleportRequest(to) => {
                message!(b, TeleportRequest(TeleportRequestArgs) { transform: put_transform(b, to) })
            }
            Self::Say(text) => message!(b, Say(SayArgs) { text: Some(b.create_string(text)) }),
            Self::Complete { id, text } => {
                message!(b, Complete(CompleteArgs) { id: *id, text: Some(b.create_string(text)) })
            }
            Self::Missing(chunks) => message!(b, Missing(MissingArgs) {
                chunks: Some(b.create_vector(&PositionList::encode(chunks.iter().copied()))),
            }),
            Self::SetHorizon(distance) => message!(b, SetHorizon(SetHorizonArgs) { distance: *distance }),
            Self::Ping(id) => message!(b, Ping(PingArgs) { id: *id }),
            Self::SetViewRadius(radius) => message!(b, SetViewRadius(SetViewRadiusArgs) { radius: *radius }),
        }
    }
}

fn take_missing(mut reader: Reader<'_>) -> Result<Vec<ChunkPos>, ProtocolError> {
    let (mut positions, mut chunks) = (PositionList::default(), Vec::new());
    while !reader.is_empty() {
        if chunks.len() == MAX_MISSING {
            return Err(ProtocolError(format!("ask for at most {MAX_MISSING} chunks in one frame")));
        }
        chunks.push(positions.take(&mut reader)?);
    }
    Ok(chunks)
}
