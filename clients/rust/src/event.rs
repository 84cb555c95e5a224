//! What a client is told.

use std::collections::VecDeque;

use worldd_blocks::TileHash;
use worldd_protocol::{Ack, ChatLine, PatchPos, Refusal};
use worldd_schema::{Command, NodeId, Transform, Value};
use worldd_voxel::{BlockKey, BlockPos, ChunkPos};

/// The most events that wait to be read. Beyond it the oldest go, and [`Event::Missed`] counts them.
const MAX_WAITING_EVENTS: usize = 1 << 16;

/// A request that this client sent, such as an edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RequestId(pub(crate) u64);

/// Something that has happened. The [`Mirror`](crate::Mirror) already shows it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// A chunk came into view, or was replaced whole.
    ChunkLoaded(ChunkPos),
    /// A chunk left the view.
    ChunkUnloaded(ChunkPos),
    /// A chunk is in view, but the server can't read it.
    ChunkUnreadable(ChunkPos),
    /// A patch of the horizon came, or was replaced.
    PatchLoaded(PatchPos),
    /// A patch was dropped.
    PatchUnloaded(PatchPos),
    /// The server changed a cell.
    BlockChanged(BlockPos, BlockKey),
    /// The light of a loaded chunk changed. A chunk's first light comes with its [`Event::ChunkLoaded`] instead.
    LightChanged(ChunkPos),
    /// A node other than the player's own came into view.
    NodeAppeared(NodeId),
    /// Such a node moved or turned. Its children and riders go with it, and have no event for that.
    NodeMoved(NodeId),
    /// Such a node was put somewhere else, and is not shown on the way.
    NodeTeleported(NodeId),
    /// Something else of a node changed: its traits, name, tags, parent or owner, or whether it has blocks.
    NodeChanged(NodeId),
    /// A chunk of a node's own blocks arrived, changed or went.
    StructureChanged(NodeId, ChunkPos),
    /// A node left the view.
    NodeRemoved(NodeId),
    /// One of this client's requests is durable, or was refused and undone.
    EditAnswered(RequestId, Result<Ack, Refusal>),
    /// The game sent a command.
    Command(Received),
    /// The server refused a command or a write. The write is undone.
    Refused(Box<Attempt>, Refusal),
    /// A long request is under way.
    #[non_exhaustive]
    Progress {
        /// The request.
        request: RequestId,
        /// How much of its work is done.
        done: u64,
        /// How much there is.
        total: u64,
    },
    /// A tile that was asked for has arrived.
    TileArrived(TileHash),
    /// The server has no tile with a hash that was asked for.
    TileUnknown(TileHash),
    /// The server put the player somewhere, as they asked, as the game did, or because a trusted move was impossible.
    Teleported(Transform),
    /// A chat message, or the answer to a slash command.
    Chat(Box<ChatLine>),
    /// The player is now in another room, of this name. Requests that had no answer are refused as cancelled.
    Entered(Box<str>),
    /// This many events were dropped because nobody read them.
    Missed(u64),
}

/// A command from the game.
#[derive(Clone, Debug, PartialEq)]
pub struct Received(Box<(String, Value)>);

impl Received {
    /// Its name among the game's commands.
    pub fn name(&self) -> &str {
        &self.0.0
    }

    /// What it holds.
    pub fn value(&self) -> &Value {
        &self.0.1
    }

    /// The command as a `C`, if it has that one's name and its value fits.
    pub fn read<C: Command>(&self) -> Option<C> {
        (C::schema().name == self.name()).then(|| C::from_value(self.value()).ok())?
    }

    pub(crate) fn new(name: String, value: Value) -> Self {
        Self(Box::new((name, value)))
    }
}

/// What an [`Event::Refused`] is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Attempt {
    /// The command of this name.
    Command(String),
    /// A write to a field.
    #[non_exhaustive]
    Write {
        /// The node.
        node: NodeId,
        /// The name of its trait.
        trait_name: String,
        /// The name of the field.
        field: String,
    },
}

/// Totals since a client first connected.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The bytes of all frames.
    pub bytes_received: u64,
    /// Whole chunks.
    pub chunks_received: u64,
    /// The bytes that they took.
    pub chunk_bytes: u64,
    /// The chunks that the server offered and the cache had.
    pub cache_hits: u64,
    /// Those that it did not have.
    pub cache_misses: u64,
    /// The bytes of the horizon.
    pub horizon_bytes: u64,
    /// Deltas that were applied.
    pub deltas_applied: u64,
    /// The bytes of all light, whole and in deltas.
    pub light_bytes: u64,
    /// The times that another node appeared, moved or turned.
    pub node_updates: u64,
    /// The places of nodes in movement messages, whether or not they differed from the last.
    pub movement_updates: u64,
    /// The bytes of those messages' entries.
    pub movement_bytes: u64,
    /// The bytes of their whole frames, which also hold the state of the player's own body.
    pub movement_frame_bytes: u64,
    /// The times that the player's body was not as predicted, or that a trusted mover was put somewhere unasked.
    pub corrections: u64,
}

/// The events that wait to be read, and the totals.
#[derive(Debug, Default)]
pub(crate) struct Events {
    waiting: VecDeque<Event>,
    missed: u64,
    pub stats: Stats,
}

impl Events {
    pub fn push(&mut self, event: Event) {
        if self.waiting.is_empty() {
            // Back to the start of the ring, which is in the cache.
            self.waiting.clear();
        } else if self.waiting.len() == MAX_WAITING_EVENTS {
            self.waiting.pop_front();
            self.missed += 1;
        }
        self.waiting.push_back(event);
    }

    pub fn pop(&mut self) -> Option<Event> {
        match std::mem::take(&mut self.missed) {
            0 => self.waiting.pop_front(),
            missed => Some(Event::Missed(missed)),
        }
    }
}
