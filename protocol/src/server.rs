//! What a server sends.

use std::sync::Arc;

use bytes::Bytes;
use flatbuffers::{FlatBufferBuilder, UnionWIPOffset, Vector, WIPOffset};
use worldd_blocks::{BlockState, TileHash};
use worldd_motion::Bounds;
use worldd_schema::{NodeId, Transform};
use worldd_voxel::{BlockKey, ChunkPos};

use crate::compressed::expand;
use crate::definitions::{MAX_SHARED_BYTES, build_definitions, read_definition};
use crate::frame::{build_frame, fixed, put_bytes, put_transform, root, table, take_transform};
use crate::records::EntryHash;
use crate::welcome::{build_welcome, read_welcome};
use crate::{
    ChatLine, Completions, Environment, Frame, GameInfo, HostAddress, MAX_HOSTS, MAX_SERVER_FRAME_BYTES,
    MAX_VIEW_RADIUS, Packed, ProtocolError, Redirect, Refusal, ScriptFault, View, Welcome, wire,
};

/// A message from a server. `docs/protocol.md` describes each field, and [`crate::records`] reads the packed ones.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum ServerMessage {
    Challenge {
        nonce: [u8; 32],
    },
    Welcome(Box<Welcome>),
    Teleport {
        id: u32,
        requested: bool,
        transform: Transform,
    },
    TeleportRefused(Refusal),
    EditResult {
        request: u64,
        updates_before: u64,
        outcome: Result<Ack, Refusal>,
    },
    Progress {
        request: u64,
        done: u64,
        total: u64,
    },
    Blocks {
        first: u32,
        keys: Vec<BlockKey>,
        /// One for each key, or none at all.
        definitions: Vec<Arc<BlockState>>,
    },
    /// Each tile's pixels, which are empty if the server has no such tile.
    Tiles(Vec<(TileHash, Bytes)>),
    View {
        view: View,
        unload: Bytes,
    },
    Chunks {
        grid: u64,
        data: Bytes,
        light: Bytes,
    },
    Deltas {
        grid: u64,
        chunk_frames_before: u64,
        data: Bytes,
        light: Bytes,
    },
    Nodes {
        tick: u64,
        data: Bytes,
    },
    Movement {
        tick: u64,
        data: Bytes,
        /// Empty, or a [`crate::records::OwnState`].
        own: Bytes,
    },
    Command {
        index: u8,
        data: Bytes,
    },
    Refused {
        what: Refused,
        refusal: Refusal,
    },
    Bounds(Bounds),
    Pong(u32),
    Chat(Box<ChatLine>),
    Completions(u32, Completions),
    Environment(Environment),
    Game(GameInfo),
    /// `None` clears the last.
    Fault(Option<Box<ScriptFault>>),
    /// A frame of `Blocks`, for [`ServerMessage::expand`].
    Compressed {
        size: u32,
        data: Bytes,
        /// In the place of data that the client has kept.
        hash: Option<EntryHash>,
    },
    /// [`crate::PatchRecord`]s.
    Horizon(Bytes),
    Hosts(Vec<HostAddress>),
    Redirect(Box<Redirect>),
    /// A message from a later version, which a client skips.
    Unknown,
}

/// Which of a client's messages was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Refused {
    Write { node: NodeId, trait_index: u8, field: u8 },
    Command(u8),
}

/// The answer to a request that was carried out, and is now durable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ack {
    /// The edit's number in its world, or 0 if the request made no edit.
    pub edit: u64,
    /// How many cells hold another block afterwards, not counting neighbours that only joined up.
    pub changed: u64,
    /// How many cells an undo left alone, because somebody else had changed them since.
    pub skipped: u64,
}

impl Ack {
    /// An acknowledgement that skipped nothing.
    pub fn new(edit: u64, changed: u64) -> Self {
        Self { edit, changed, skipped: 0 }
    }

    /// The same, with this many cells left alone.
    pub fn skipping(self, skipped: u64) -> Self {
        Self { skipped, ..self }
    }
}

impl ServerMessage {
    /// The message as a frame.
    pub fn encode(&self, epoch: u32) -> Bytes {
        build_frame(|b| {
            let (message_type, message) = self.build(b).unzip();
            table!(b, ServerFrame(ServerFrameArgs) { epoch, message_type: message_type.unwrap_or_default(), message })
        })
    }

    /// Verifies and reads a frame. Packed data is not copied.
    pub fn decode(frame: &Bytes) -> Result<Frame<Self>, ProtocolError> {
        let root = root::<wire::ServerFrame<'_>>(frame, MAX_SHARED_BYTES)?;
        let packed = |data: Vector<'_, u8>| frame.slice_ref(data.bytes());
        let refusal =
            |code: wire::RefusalCode, why: Option<&str>| Refusal::new(code.0.into(), why.unwrap_or_default());
        let message = if let Some(m) = root.message_as_movement() {
            let own = m.own().map(packed).unwrap_or_default();
            Self::Movement { tick: m.tick(), data: packed(m.data()), own }
        } else if let Some(m) = root.message_as_deltas() {
            let (data, light) = (packed(m.data()), m.light().map(packed).unwrap_or_default());
            Self::Deltas { grid: m.grid(), chunk_frames_before: m.chunk_frames_before(), data, light }
        } else if let Some(m) = root.message_as_nodes() {
            Self::Nodes { tick: m.tick(), data: packed(m.data()) }
        } else if let Some(m) = root.message_as_chunks() {
            let (data, light) = (packed(m.data()), m.light().map(packed).unwrap_or_default());
            Self::Chunks { grid: m.grid(), data, light }
        } else if let Some(m) = root.message_as_command() {
            Self::Command { index: m.index(), data: packed(m.data()) }
        } else if let Some(m) = root.message_as_write_refused() {
            let what =
                Refused::Write { node: NodeId(m.node()), trait_index: m.trait_index(), field: m.field() };
            Self::Refused { what, refusal: refusal(m.refusal(), m.reason()) }
        } else if let Some(m) = root.message_as_command_refused() {
            Self::Refused { what: Refused::Command(m.index()), refusal: refusal(m.refusal(), m.reason()) }
        } else if let Some(m) = root.message_as_bounds() {
            if !(m.border().is_finite() && m.border() >= 0.0 && m.lowest().is_finite()) {
                return Err("a world's bounds must be finite, and its border not negative".into());
            }
            Self::Bounds(Bounds { border: m.border(), lowest: m.lowest() })
        } else if let Some(m) = root.message_as_pong() {
            Self::Pong(m.id())
        } else if let Some(m) = root.message_as_view() {
            let center = ChunkPos::new(m.x(), m.y(), m.z());
            if m.radius() > MAX_VIEW_RADIUS || !center.in_world() {
                return Err("a view is too large or lies outside the world".into());
            }
            Self::View { view: View { center, radius: m.radius() }, unload: packed(m.unload()) }
        } else if let Some(m) = root.message_as_edit_result() {
            let outcome = match m.refusal() {
                wire::RefusalCode::None => Ok(Ack::new(m.edit(), m.changed()).skipping(m.skipped())),
                code => Err(refusal(code, m.reason())),
            };
            Self::EditResult { request: m.request(), updates_before: m.updates_before(), outcome }
        } else if let Some(m) = root.message_as_teleport() {
            let requested = m.cause() == wire::TeleportCause::Requested;
            Self::Teleport { id: m.id(), requested, transform: take_transform(m.transform())? }
        } else if let Some(m) = root.message_as_teleport_refused() {
            Self::TeleportRefused(refusal(m.refusal(), m.reason()))
        } else if let Some(m) = root.message_as_blocks() {
            let keys: Result<_, _> = m.keys().iter().map(str::parse::<BlockKey>).collect();
            let keys: Vec<_> = keys.map_err(|error| ProtocolError(error.to_string()))?;
            if m.definitions().is_some_and(|definitions| definitions.len() != keys.len()) {
                return Err("there must be one definition for each block key".into());
            }
            let definitions = m.definitions().into_iter().flatten().map(read_definition);
            Self::Blocks { first: m.first(), keys, definitions: definitions.collect::<Result<_, _>>()? }
        } else if let Some(m) = root.message_as_tiles() {
            Self::Tiles(
                m.tiles().iter().map(|tile| (TileHash(tile.hash().0), packed(tile.pixels()))).collect(),
            )
        } else if let Some(m) = root.message_as_progress() {
            Self::Progress { request: m.request(), done: m.done(), total: m.total() }
        } else if let Some(m) = root.message_as_chat_line() {
            Self::Chat(Box::new(ChatLine::read(m)?))
        } else if let Some(m) = root.message_as_completions() {
            let options = m.options().iter().map(str::to_owned).collect();
            Self::Completions(m.id(), Completions::new(options, m.usage().unwrap_or_default().into()))
        } else if let Some(m) = root.message_as_environment() {
            Self::Environment(Environment::read(m)?)
        } else if let Some(m) = root.message_as_game_info() {
            Self::Game(GameInfo::new(m.name(), m.content()))
        } else if let Some(m) = root.message_as_script_fault() {
            let [file, message, stack] = [m.file(), m.message(), m.stack()].map(Option::unwrap_or_default);
            let fault = || ScriptFault { stack: stack.into(), ..ScriptFault::new(file, m.line(), message) };
            Self::Fault((!message.is_empty()).then(fault).map(Box::new))
        } else if let Some(m) = root.message_as_horizon() {
            Self::Horizon(packed(m.patches()))
        } else if let Some(m) = root.message_as_compressed() {
            let hash = m
                .hash()
                .filter(|hash| !hash.is_empty())
                .map(|hash| fixed("a table's hash", hash))
                .transpose()?;
            Self::Compressed { size: m.size(), data: packed(m.data()), hash }
        } else if let Some(m) = root.message_as_hosts() {
            if m.hosts().len() > MAX_HOSTS {
                return Err("there are too many hosts".into());
            }
            Self::Hosts(m.hosts().iter().map(HostAddress::read).collect::<Result<_, _>>()?)
        } else if let Some(m) = root.message_as_redirect() {
            let (host, room, ticket) = (HostAddress::read(m.host())?, m.room().into(), m.ticket().into());
            Self::Redirect(Box::new(Redirect { host, room, ticket }))
        } else if let Some(m) = root.message_as_challenge() {
            Self::Challenge { nonce: fixed("a nonce", m.nonce())? }
        } else if let Some(m) = root.message_as_welcome() {
            Self::Welcome(Box::new(read_welcome(m)?))
        } else {
            Self::Unknown
        };
        Ok(Frame { epoch: root.epoch(), message })
    }

    /// A frame of `Blocks` as the message that holds it in fewer bytes.
    pub fn compress(frame: &[u8]) -> Self {
        Self::Compressed {
            size: frame.len() as u32,
            data: lz4_flex::block::compress(frame).into(),
            hash: None,
        }
    }

    /// The `Blocks` in a compressed frame.
    pub fn expand(block: &[u8], size: u32) -> Result<Self, ProtocolError> {
        let frame = Bytes::from(expand(block, size as usize, MAX_SERVER_FRAME_BYTES)?);
        match root::<wire::ServerFrame<'_>>(&frame, MAX_SHARED_BYTES)?.message_as_blocks() {
            Some(_) => Ok(Self::decode(&frame)?.message),
            None => Err("a compressed frame holds something other than block keys".into()),
        }
    }

    fn build(
        &self,
        b: &mut FlatBufferBuilder<'_>,
    ) -> Option<(wire::ServerMessage, WIPOffset<UnionWIPOffset>)> {
        macro_rules! message {
            ($name:ident $($rest:tt)*) => {
                (wire::ServerMessage::$name, table!(b, $name $($rest)*).as_union_value())
            };
        }
        let code = |refusal: &Refusal| wire::RefusalCode(refusal.code.into());
        Some(match self {
            Self::Challenge { nonce } => {
                message!(Challenge(ChallengeArgs) { nonce: Some(b.create_vector(nonce)) })
            }
            Self::Welcome(welcome) => {
                (wire::ServerMessage::Welcome, build_welcome(b, welcome).as_union_value())
            }
            Self::Teleport { id, requested, transform } => message!(Teleport(TeleportArgs) {
                id: *id,
                cause: if *requested { wire::TeleportCause::Requested } else { wire::TeleportCause::Corrected },
                transform: put_transform(b, transform),
            }),
            Self::TeleportRefused(refusal) => message!(TeleportRefused(TeleportRefusedArgs) {
                refusal: code(refusal),
                reason: Some(b.create_string(&refusal.reason)),
            }),
            Self::EditResult { request, updates_before, outcome } => message!(EditResult(EditResultArgs) {
                request: *request,
                updates_before: *updates_before,
                edit: outcome.as_ref().map_or(0, |ack| ack.edit),
                changed: outcome.as_ref().map_or(0, |ack| ack.changed),
                skipped: outcome.as_ref().map_or(0, |ack| ack.skipped),
                refusal: outcome.as_ref().err().map_or(wire::RefusalCode::None, code),
                reason: outcome.as_ref().err().map(|refusal| b.create_string(&refusal.reason)),
            }),
            Self::Progress { request, done, total } => {
                message!(Progress(ProgressArgs) { request: *request, done: *done, total: *total })
            }
            Self::Blocks { first, keys, definitions } => {
                let keys: Vec<_> = keys.iter().map(|key| b.create_string(key.as_str())).collect();
                let definitions = (!definitions.is_empty()).then(|| build_definitions(b, definitions));
                message!(Blocks(BlocksArgs) { first: *first, keys: Some(b.create_vector(&keys)), definitions })
            }
            Self::Tiles(tiles) => {
                let tile = |(hash, pixels): &(TileHash, Bytes)| {
                    let (hash, pixels) = (wire::TileHash(hash.0), Some(b.create_vector(&pixels[..])));
                    table!(b, Tile(TileArgs) { hash: Some(&hash), pixels })
                };
                let tiles: Vec<_> = tiles.iter().map(tile).collect();
                message!(Tiles(TilesArgs) { tiles: Some(b.create_vector(&tiles)) })
            }
            Self::View { view: View { center, radius }, unload } => message!(View(ViewArgs) {
                x: center.x,
                y: center.y,
                z: center.z,
                radius: *radius,
                unload: Some(b.create_vector(&unload[..])),
            }),
            Self::Chunks { grid, data, light } => message!(Chunks(ChunksArgs) {
                grid: *grid,
                data: Some(put_bytes(b, data)),
                light: (!light.is_empty()).then(|| put_bytes(b, light)),
            }),
            Self::Deltas { grid, chunk_frames_before, data, light } => message!(Deltas(DeltasArgs) {
                grid: *grid,
                chunk_frames_before: *chunk_frames_before,
                data: Some(put_bytes(b, data)),
                light: (!light.is_empty()).then(|| put_bytes(b, light)),
            }),
            Self::Nodes { tick, data } => Packed::Nodes { tick: *tick, data }.build(b),
            Self::Movement { tick, data, own } => Packed::Movement { tick: *tick, data, own }.build(b),
            Self::Command { index, data } => Packed::Command { index: *index, data }.build(b),
            Self::Refused { what: Refused::Write { node, trait_index, field }, refusal } => {
                message!(WriteRefused(WriteRefusedArgs) {
                    node: node.0,
                    trait_index: *trait_index,
                    field: *field,
                    refusal: code(refusal),
                    reason: Some(b.create_string(&refusal.reason)),
                })
            }
            Self::Refused { what: Refused::Command(index), refusal } => {
                message!(CommandRefused(CommandRefusedArgs) {
                    index: *index,
                    refusal: code(refusal),
                    reason: Some(b.create_string(&refusal.reason)),
                })
            }
            Self::Bounds(Bounds { border, lowest }) => {
                message!(Bounds(BoundsArgs) { border: *border, lowest: *lowest })
            }
            Self::Pong(id) => message!(Pong(PongArgs) { id: *id }),
            Self::Chat(line) => (wire::ServerMessage::ChatLine, line.build(b).as_union_value()),
            Self::Completions(id, Completions { options, usage }) => {
                let options: Vec<_> = options.iter().map(|option| b.create_string(option)).collect();
                message!(Completions(CompletionsArgs) {
                    id: *id,
                    options: Some(b.create_vector(&options)),
                    usage: Some(b.create_string(usage)),
                })
            }
            Self::Environment(environment) => {
                (wire::ServerMessage::Environment, environment.build(b).as_union_value())
            }
            Self::Game(GameInfo { name, content }) => message!(GameInfo(GameInfoArgs) {
                name: Some(b.create_string(name)),
                content: Some(b.create_string(content)),
            }),
            Self::Fault(fault) => message!(ScriptFault(ScriptFaultArgs) {
                file: fault.as_ref().map(|fault| b.create_string(&fault.file)),
                line: fault.as_ref().map_or(0, |fault| fault.line),
                message: fault.as_ref().map(|fault| b.create_string(&fault.message)),
                stack: fault.as_ref().map(|fault| b.create_string(&fault.stack)),
            }),
            Self::Compressed { size, data, hash } => message!(Compressed(CompressedArgs) {
                size: *size,
                data: Some(put_bytes(b, data)),
                hash: hash.map(|hash| b.create_vector(&hash)),
            }),
            Self::Horizon(patches) => message!(Horizon(HorizonArgs) { patches: Some(put_bytes(b, patches)) }),
            Self::Hosts(hosts) => {
                let hosts: Vec<_> = hosts.iter().map(|host| host.build(b)).collect();
                message!(Hosts(HostsArgs) { hosts: Some(b.create_vector(&hosts)) })
            }
            Self::Redirect(redirect) => message!(Redirect(RedirectArgs) {
                host: Some(redirect.host.build(b)),
                room: Some(b.create_string(&redirect.room)),
                ticket: Some(b.create_string(&redirect.ticket)),
            }),
            Self::Unknown => return None,
        })
    }
}
