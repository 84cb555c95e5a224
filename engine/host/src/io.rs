//! What goes into a tick, and what comes out.

use std::net::IpAddr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use worldd_blocks::Catalog;
use worldd_chunk_store::{
    Author, Commit, PlayerRecord, Receipt, RequestKey, SlabNodes, StoreError, Tree, TreeKey,
};
use worldd_data::PlayerValues;
use worldd_formats::Format;
use worldd_protocol::{CertHash, ClientMessage, CloseCode, Frame, ScriptFault};
use worldd_scene::NodeData;
use worldd_schema::NodeId;
use worldd_sim::{ConnectionId, Outgoing, Packed, Packing, Survey, Surveyed};
use worldd_voxel::{BlockBox, BlockPos, ChunkPos, PlayerId, Snapshot, Walls};

use crate::depot::{Chore, Opened, Opening, Origin};
use crate::history::{SweepTask, Swept};
use crate::host::Caller;
use crate::images::{Frozen, Image};
use crate::inbox::Note;
use crate::jobs::{JobNews, JobTask};
use crate::light::{LightNews, LightTask, Pregenerated};
use crate::login::Rejection;
use crate::residency::Slab;
use crate::roster::Settled;
use crate::source::Refit;
use crate::{AdminError, AdminReply, AdminRequest, Claims, HostRequest, Mission, News, Region, Secret};

/// An operator's request, numbered by the caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CallId(pub u64);

/// A world or a room, from its opening to its closing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct WorldId(pub(crate) usize);

/// A piece of [`Work`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Ticket {
    /// The world that has asked for it, or none if the host has.
    world: Option<WorldId>,
    /// It rises with each of that asker's.
    pub(crate) number: u64,
}

/// Something that has happened since the last tick.
#[derive(Debug)]
pub enum Input {
    /// The time of day, in milliseconds since 1970, which history records.
    Clock(u64),
    /// A client has connected. The bytes are fresh and random, for its challenge. The hash is of what it knows the
    /// server by, which its proof must name: the certificate, or the host that it dialled.
    Connected(ConnectionId, [u8; 32], CertHash, IpAddr),
    /// A client has sent a frame.
    Frame(ConnectionId, Frame<ClientMessage>),
    /// The transport has taken this many more bytes of a connection's streams.
    Drained(ConnectionId, u64),
    /// A connection has ended.
    Disconnected(ConnectionId),
    /// The operator asks something about the world of this name.
    Admin(CallId, String, AdminRequest),
    /// The operator asks something that is no matter of one world.
    Request(CallId, HostRequest),
    /// Some work is done.
    Done(Outcome),
    /// A world's commit is durable, or has failed.
    Committed(WorldId, Result<(), StoreError>),
    /// The store's disk has this many bytes free.
    FreeSpace(u64),
    /// Something has happened in its cluster.
    Cluster(News),
    /// The host is to finish what it has accepted, save, and close all connections.
    Stop,
}

/// What a tick wants done.
#[derive(Debug, Default)]
pub struct Output {
    /// Frames to send.
    pub sends: Vec<Outgoing>,
    /// Connections to close once their frames are delivered.
    pub closes: Vec<(ConnectionId, CloseCode, String)>,
    /// Work to run, in any order and on any thread.
    pub work: Vec<Work>,
    /// Work whose result nobody wants any more.
    pub cancelled: Vec<Ticket>,
    /// Commits to store. A world has at most one on its way.
    pub commits: Vec<(WorldId, Commit)>,
    /// Answers to the operator.
    pub replies: Vec<(CallId, Result<AdminReply, AdminError>)>,
    /// What scripts have to say, each with the name of its room.
    pub reports: Vec<(String, Report)>,
    /// What it wants of its cluster, in order.
    pub missions: Vec<Mission>,
    /// Set when the host has stopped, with an error if its store was failing. It must not be ticked again.
    pub stopped: Option<Result<(), StoreError>>,
    pub(crate) notes: Vec<Note>,
    last_ticket: Ticket,
}

/// Something for a log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Report {
    /// A script has failed.
    Fault(ScriptFault),
    /// A script has printed a line, or its sandbox has one about it.
    Printed(String),
}

impl Output {
    pub(crate) fn of(world: WorldId) -> Self {
        Self { last_ticket: Ticket { world: Some(world), number: 0 }, ..Self::default() }
    }

    pub(crate) fn take(&mut self) -> Self {
        std::mem::replace(self, Self { last_ticket: self.last_ticket, ..Self::default() })
    }

    pub(crate) fn append(&mut self, other: &mut Self) {
        if self.sends.is_empty() {
            std::mem::swap(&mut self.sends, &mut other.sends);
        }
        self.sends.append(&mut other.sends);
        self.work.append(&mut other.work);
        self.cancelled.append(&mut other.cancelled);
        self.commits.append(&mut other.commits);
        self.replies.append(&mut other.replies);
        self.reports.append(&mut other.reports);
    }

    pub(crate) fn last_number(&self) -> u64 {
        self.last_ticket.number
    }

    pub(crate) fn ask(&mut self, priority: u32, task: Task) -> Ticket {
        self.last_ticket.number += 1;
        self.work.push(Work { ticket: self.last_ticket, priority, task });
        self.last_ticket
    }

    pub(crate) fn ask_in(&mut self, world: WorldId, priority: u32, task: WorldTask) -> Ticket {
        self.ask(priority, Task::InWorld(world, task))
    }

    pub(crate) fn fail(&mut self, call: CallId, error: impl Into<AdminError>) {
        self.replies.push((call, Err(error.into())));
    }
}

/// The priority of work that somebody is waiting for. Chunks in a view follow, by their squared distance.
pub(crate) const URGENT: u32 = 0;

/// The priority of the operator's bulk work, which yields to players.
pub(crate) const BULK: u32 = u32::MAX;

/// Something slow, to be run by [`Depot::run`](crate::Depot::run) outside the tick.
#[derive(Debug)]
pub struct Work {
    /// Its number.
    pub ticket: Ticket,
    /// Lower is more urgent.
    pub priority: u32,
    pub(crate) task: Task,
}

/// The kinds of work that need threads of their own, so that none waits for a slower kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// Milliseconds, as loading chunks takes.
    Short,
    /// Pieces of large edits, of `pregen` and of the horizon, which should get only the time that players leave.
    Bulk,
    /// The plan of a job, which a player's later edits may wait for, the history of a cell, and a clipboard.
    Planning,
    /// Reads that may take minutes.
    Long,
    /// The opening and closing of rooms.
    Rooms,
    /// A game's values and events, which wait for the disk.
    Storage,
}

impl Work {
    /// The operator's call that its result answers, if one does.
    pub(crate) fn call(&self) -> Option<CallId> {
        match self.task {
            Task::Read(_, call, _) | Task::Dump(call, ..) | Task::InWorld(_, WorldTask::Pregen(call, ..)) => {
                Some(call)
            }
            _ => None,
        }
    }

    /// Its kind.
    pub fn lane(&self) -> Lane {
        const SHORT_CENSUS_CHUNKS: u64 = 512;
        match &self.task {
            Task::Read(_, _, Read::Census(Some(area))) if area.chunk_count() <= SHORT_CENSUS_CHUNKS => {
                Lane::Short
            }
            Task::Read(_, _, Read::History(..) | Read::Clipboard(_)) => Lane::Planning,
            Task::Open(opening)
                if matches!(opening.origin, Origin::Snapshot(_)) || !opening.maintenance.is_empty() =>
            {
                Lane::Long
            }
            Task::Read(..)
            | Task::Dump(..)
            | Task::Tidy
            | Task::Chore(Chore::Report(..) | Chore::Erase(..)) => Lane::Long,
            Task::Open(_) | Task::Close { .. } | Task::Reopen | Task::InWorld(_, WorldTask::Freeze) => {
                Lane::Rooms
            }
            Task::Chore(_) => Lane::Storage,
            Task::InWorld(_, WorldTask::Job(_, task)) if matches!(**task, JobTask::Plan(_)) => Lane::Planning,
            _ if self.priority == BULK => Lane::Bulk,
            _ => Lane::Short,
        }
    }
}

#[derive(Debug)]
pub(crate) enum Task {
    CheckProof(ConnectionId, Box<Proof>),
    Open(Box<Opening>),
    /// With the world's name if it is to be deleted, and if its stored lock is to end.
    Close {
        id: WorldId,
        deleted: Option<String>,
        unlocked: Option<String>,
    },
    Chore(Chore),
    Dump(CallId, Frozen, Box<Image>),
    Tidy,
    Reopen,
    InWorld(WorldId, WorldTask),
    Read(WorldId, CallId, Read),
}

#[derive(Debug)]
pub(crate) enum WorldTask {
    /// With the walls, if the chunks are for a view.
    Load(Slab, Option<Arc<Walls>>),
    Pack(Packing),
    Survey(Survey, Arc<Catalog>),
    FindTree(NodeId),
    FindPlayer(PlayerId),
    FindReceipt(RequestKey),
    /// With the blocks' optics, if the world has light.
    Pregen(CallId, BlockBox, Option<Arc<Catalog>>),
    Light(Box<LightTask>),
    Job(u64, Box<JobTask>),
    Sweep(SweepTask),
    Freeze,
    Refit(Refit),
}

#[derive(Debug)]
pub(crate) struct Proof {
    pub public_key: [u8; 32],
    pub server: CertHash,
    pub nonce: [u8; 32],
    pub signature: [u8; 64],
    /// A signed one.
    pub token: Option<Secret>,
}

/// Requests that the store and the generator can answer alone, since all that was acknowledged is stored.
#[derive(Debug)]
pub(crate) enum Read {
    Census(Option<BlockBox>),
    Clipboard(Author),
    Hashes(Vec<ChunkPos>),
    History(BlockPos, u32),
    Export(BlockBox, Format),
    Map(BlockBox, Option<u32>),
    Stats { compact: bool },
    Table,
    Verify,
}

/// The result of some [`Work`].
#[derive(Debug)]
pub struct Outcome(pub(crate) Done);

#[derive(Debug)]
pub(crate) enum Done {
    ProofChecked(ConnectionId, Result<Option<Claims>, Rejection>),
    Settled(Vec<Settled>),
    Erased(Caller, PlayerId, Result<(), StoreError>),
    /// Whether the store takes writes.
    Probed(Result<(), StoreError>),
    Reopened(Result<(), StoreError>),
    /// A world's work has panicked, with the call that waited for it.
    Panicked(WorldId, Option<CallId>),
    Opened(WorldId, String, Result<Box<Opened>, AdminError>),
    Closed(WorldId, Result<(), AdminError>),
    Answered(CallId, Result<AdminReply, AdminError>),
    /// With the player whose values it was about, if they were not the game's.
    Stored(Caller, Option<PlayerId>, Result<Value, AdminError>),
    Taken(PlayerId, Result<PlayerValues, StoreError>),
    /// Those of a world, as they are now.
    Regions(String, Result<Arc<[Region]>, StoreError>),
    Flushed,
    Tidied,
    InWorld(WorldId, Stamp, Found),
    /// The world that it was for has closed.
    Nothing,
}

/// All that a replay needs to get the same result: the number of a ticket, and the revision of the store that its
/// work saw. That is looked up only while the world is recorded.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub number: u64,
    pub revision: u64,
}

#[derive(Debug)]
pub(crate) enum Found {
    Slab(FoundSlab),
    Packed(Packed),
    Surveyed(Surveyed),
    Tree(NodeId, Result<Option<(TreeKey, Tree)>, StoreError>),
    Player(PlayerId, Result<StoredPlayer, StoreError>),
    Receipt(RequestKey, Result<Option<Receipt>, StoreError>),
    Pregenerated(CallId, Result<Pregenerated, AdminError>),
    Light(LightNews),
    Job(u64, JobNews),
    Swept(Result<Swept, StoreError>),
    Frozen(Result<Frozen, StoreError>),
    Refitted,
    /// A read that met a job in the middle of being put in place.
    Postponed(CallId, Read),
}

impl Found {
    /// The operator's call that waits for it, if one does.
    pub fn call(&self) -> Option<CallId> {
        if let Self::Pregenerated(call, _) | Self::Postponed(call, _) = self { Some(*call) } else { None }
    }
}

#[derive(Debug)]
pub(crate) struct FoundSlab {
    pub slab: Slab,
    pub ticket: Ticket,
    pub chunks: Vec<Result<Loaded, AdminError>>,
    pub nodes: SlabNodes,
    /// The roots of the trees that it has waited for in vain.
    pub lost: Vec<NodeId>,
}

#[derive(Debug)]
pub(crate) struct StoredPlayer {
    pub record: Option<PlayerRecord>,
    pub node: Option<Arc<NodeData>>,
}

#[derive(Debug)]
pub(crate) struct Loaded {
    pub chunk: Arc<Snapshot>,
    /// Whether a user's generator has just made it, so that it must be stored.
    pub unsaved: bool,
}
