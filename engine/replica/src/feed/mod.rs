//! What one client knows of a room's nodes, and what it is sent on its turn.

mod blocks;
mod commands;
mod interest;
mod movement;
mod own;
mod priority;
mod records;
mod reuse;

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use bytes::Bytes;
use foldhash::HashMap;
use worldd_protocol::records::{Handle, MovementWriter, OwnState};
use worldd_protocol::{Channel, Packed, View};
use worldd_scene::Scene;
use worldd_schema::{NodeId, Value};
use worldd_voxel::PlayerId;

use self::blocks::BlockFeed;
use self::commands::Commands;
pub use self::commands::{MAX_QUEUED_COMMAND_BYTES, MAX_QUEUED_COMMANDS};
use self::interest::{Known, Leaver, Standpoint};
use self::movement::Mover;
use self::own::OwnFeed;
use self::priority::{Choice, Rota};
use self::reuse::ReuseGuard;
use crate::arena::Pool;
use crate::room::{Stamp, Window};
use crate::{Arena, Outbox, Replica};

/// A `Nodes` frame is closed at this size, once its node is complete, so that a client can use it before the rest arrive.
const NODE_FRAME_BYTES: usize = 16 << 10;

/// The most written fields that wait for their values. Later ones get theirs at the fields' own pace.
const MAX_ANSWERS: usize = 512;

/// What one send may use, and what it needs to know of the client.
#[derive(Clone, Copy, Debug)]
pub struct Turn {
    /// The client's view.
    pub view: View,
    /// About how much may go on streams. With 0, nothing does.
    pub stream_bytes: u64,
    /// About how much the frames of others' movement may take in all.
    pub movement_bytes: usize,
    /// How many frames of the chunk stream hold the block table. While it is incomplete, structures' blocks wait.
    pub key_frames: Option<u64>,
    /// The player's body, unless their moves are trusted.
    pub own: Option<OwnState>,
    /// Whether the player may write every field that they are sent.
    pub is_operator: bool,
}

/// One client's share of a [`Replica`], for one epoch.
#[derive(Debug)]
pub struct Feed {
    own_id: NodeId,
    player: PlayerId,
    datagrams: bool,
    /// As of the last send.
    window: Option<Window>,
    standpoint: Standpoint,
    stamp: Stamp,
    seen_notices: u64,
    /// The nodes that the client holds or is owed. It is only looked into for a node with news.
    known: HashMap<Handle, Known>,
    held_ids: HashMap<NodeId, Handle>,
    /// Those that it holds and that are changing, by handle.
    movers: Vec<Mover>,
    rota: Rota,
    /// Those that it holds and that ride something, and whether a carrier has come or gone since they were reviewed.
    riders: BTreeSet<Handle>,
    carriers_changed: bool,
    /// Those that are owed records, each with a tick that is the later the further away it was.
    owed: BinaryHeap<Reverse<(u64, Handle)>>,
    /// Those whose records are not held to the budget: what has left, and what has another parent.
    leavers: Vec<Leaver>,
    reparented: Vec<Handle>,
    /// The client's writes: how many there were, how many it has heard of, and their fields.
    writes: u64,
    told_writes: u64,
    answers: Vec<(Handle, u8, u8)>,
    guard: ReuseGuard,
    own: OwnFeed,
    blocks: BlockFeed,
    commands: Commands,
}

impl Feed {
    /// The feed of the player whose node is `own`.
    pub fn new(own: NodeId, player: PlayerId, datagrams: bool) -> Self {
        // With room for a few dozen nodes, so that players who meet allocate nothing.
        Self {
            own_id: own,
            player,
            datagrams,
            window: None,
            standpoint: Standpoint::default(),
            stamp: 0,
            seen_notices: 0,
            known: HashMap::with_capacity_and_hasher(48, Default::default()),
            held_ids: HashMap::with_capacity_and_hasher(48, Default::default()),
            movers: Vec::with_capacity(48),
            rota: Rota::default(),
            riders: BTreeSet::new(),
            carriers_changed: false,
            owed: BinaryHeap::with_capacity(32),
            leavers: Vec::with_capacity(16),
            reparented: Vec::new(),
            writes: 0,
            told_writes: 0,
            answers: Vec::new(),
            guard: ReuseGuard::default(),
            own: OwnFeed::default(),
            blocks: BlockFeed::default(),
            commands: Commands::default(),
        }
    }

    /// Sends what the client is owed, as far as the budgets reach. Call it on each of its turns, even with no budget.
    pub fn send(
        &mut self,
        replica: &Replica,
        scene: &Scene,
        turn: Turn,
        arena: &mut Arena,
        outbox: &mut Outbox,
    ) {
        let (stop_at, Arena { pool, scratch }) =
            (outbox.queued_bytes.saturating_add(turn.stream_bytes), arena);
        let send = &mut Sending { replica, scene, turn, pool, scratch, outbox, stop_at };
        self.look(send);
        self.commands.hold_back_new(&self.owed);
        if turn.stream_bytes > 0 {
            self.send_records(send);
            self.commands.send(&self.owed, send);
            self.blocks.send(self.standpoint.handle, &mut self.guard, send);
            self.guard.caught_up(replica.clock);
        }
        self.prepare_own(send);
        self.send_movement(send);
        self.stamp = replica.clock.stamp;
    }

    /// Whether the client has been sent a node, and may still see it.
    pub fn knows(&self, scene: &Scene, id: NodeId) -> bool {
        self.held_ids.contains_key(&id) && self.may_see(scene, id)
    }

    /// Turns a value's references into 0 where the client may not see their nodes.
    pub fn conceal(&self, scene: &Scene, value: &mut Value) {
        value.map_nodes(&mut |id| if self.may_see(scene, id) { id } else { NodeId::HIDDEN });
    }

    /// Queues a command, to follow the records of all changes so far. Returns false if the queue is full.
    pub fn command(&mut self, index: u8, data: Bytes) -> bool {
        self.commands.push(index, data)
    }

    /// Answers a write with the field's present value. Call it once for each, whether or not it was refused.
    pub fn resend(&mut self, id: NodeId, trait_index: u8, field: u8) {
        self.writes += 1;
        let answer = self.held_ids.get(&id).map(|handle| (*handle, trait_index, field));
        let answer =
            answer.filter(|answer| self.answers.len() < MAX_ANSWERS && !self.answers.contains(answer));
        self.answers.extend(answer);
    }

    /// Whether the client holds a node, but not the blocks that it had at the last update.
    pub fn owes_blocks(&self, replica: &Replica, id: NodeId) -> bool {
        let Some((handle, held)) =
            self.held_ids.get(&id).and_then(|handle| Some((*handle, self.held(replica, *handle)?)))
        else {
            return false;
        };
        let node = replica.node(handle);
        node.blocks_at > held.synced_at
            || node.blocks.as_ref().is_some_and(|blocks| self.blocks.owes(handle, blocks))
    }

    fn may_see(&self, scene: &Scene, id: NodeId) -> bool {
        scene.slot(id).is_some_and(|slot| scene.is_visible_to(slot, self.player, scene.team(self.own_id)))
    }
}

/// The buffers of a send, which all the feeds of a lane share.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    handles: Vec<Handle>,
    /// The data of the `Nodes` frame that is filling.
    records: Vec<u8>,
    movement: MovementWriter,
    /// The player's own state, if it is to go with this send's movement.
    own: Vec<u8>,
    choice: Choice,
    bytes: Vec<u8>,
}

/// A send under way.
struct Sending<'a> {
    replica: &'a Replica,
    scene: &'a Scene,
    turn: Turn,
    pool: &'a mut Pool,
    scratch: &'a mut Scratch,
    outbox: &'a mut Outbox,
    /// The outbox's count of bytes at which the stream budget is spent.
    stop_at: u64,
}

impl Sending<'_> {
    fn stream_bytes_left(&self) -> u64 {
        self.stop_at.saturating_sub(self.outbox.queued_bytes + self.scratch.records.len() as u64)
    }

    /// Closes the `Nodes` frame, if it has at least this much data.
    fn close_records(&mut self, from_bytes: usize, guard: &mut ReuseGuard) {
        if self.scratch.records.len() >= from_bytes {
            let nodes = Packed::Nodes { tick: self.replica.clock.tick, data: &self.scratch.records };
            self.pool.push(Channel::Updates, nodes, self.outbox);
            self.scratch.records.clear();
            guard.count_frame();
        }
    }
}
