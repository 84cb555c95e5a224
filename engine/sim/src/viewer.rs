//! One client in a room, and the part of the tick that concerns it alone.

use std::time::Duration;

use foldhash::HashSet;
use glam::DVec3;
use worldd_blocks::Catalog;
use worldd_light::Lighting;
use worldd_protocol::records::OwnState;
use worldd_protocol::{Ack, Channel, DATAGRAMS, Refusal, ServerMessage, View};
use worldd_replica::{Allowance, Arena, Feed, Gate, Outbox, Outgoing, Replica, Turn};
use worldd_scene::{Scene, Slot};
use worldd_schema::NodeId;
use worldd_voxel::{ChunkPos, Grid, PlayerId, StateId};

use crate::chunk_feed::ChunkFeed;
use crate::footprints::{Footprints, SpeedCheck};
use crate::horizon::{Horizon, HorizonFeed};
use crate::parcels::Parcels;
use crate::stage::Letter;
use crate::table_feed::{Definitions, TableFeed};
use crate::tile_feed::TileFeed;
use crate::walkers::Walkers;
use crate::{Entrant, RoomSettings, Strain};

/// With this much not yet taken by the transport, a client is sent nothing but answers until it catches up.
/// It is several sends' worth at the default budget, since the news of room to send comes a tick late.
const MAX_BACKLOG_BYTES: u64 = 512 << 10;

/// How much of its send budget a client can save up, unless it is sent to less often than that.
const SAVED_SENDING: Duration = Duration::from_millis(125);

/// A login and two teleports bring their chunks at full speed.
const SAVED_VIEWS: f64 = 4.0;

/// What a jump costs beside its chunks. The first few of them take whole columns to generate and to light.
const VIEWS_PER_JUMP: f64 = 0.5;

/// A smaller view counts as one of this radius, since moving renews it that much sooner.
const LEAST_COUNTED_RADIUS: u8 = 8;

/// A new radius or a teleport costs as much as a login does. One that comes sooner takes effect later.
const JUMPS_PER_SECOND: f64 = 2.0;
const SAVED_JUMPS: Duration = Duration::from_secs(10);

/// All that a send reads of its room. Viewers share it, so they can be served in parallel.
pub struct Outlook<'a> {
    pub settings: &'a RoomSettings,
    pub grid: &'a Grid,
    pub unreadable: &'a HashSet<ChunkPos>,
    pub catalog: &'a Catalog,
    pub definitions: &'a Definitions,
    pub lighting: Option<&'a Lighting>,
    pub parcels: &'a Parcels,
    pub horizon: &'a Horizon,
    pub strain: Strain,
    /// How many of the clients whose turn it is are stalled.
    pub stalled: usize,
    pub scene: &'a Scene,
    pub walkers: &'a Walkers,
    pub replica: &'a Replica,
    pub now: Duration,
}

#[derive(Debug)]
pub struct Viewer {
    pub node: NodeId,
    pub slot: Slot,
    pub player: PlayerId,
    /// What they are welcomed with, also to a later epoch.
    pub entrant: Box<Entrant>,
    pub footprints: Footprints,
    pub speed: SpeedCheck,
    pub gate: Gate,
    pub radius: u8,
    pub held: StateId,
    pub table: TableFeed,
    pub chunks: ChunkFeed,
    /// There once the client has asked for it.
    pub horizon: Option<Box<HorizonFeed>>,
    /// There while tiles are owed.
    pub tiles: Option<Box<TileFeed>>,
    pub outbox: Outbox,
    pub answers: Vec<(u64, Result<Ack, Refusal>)>,
    /// The last that the player edited, whose blocks an answer must not overtake.
    pub edited_structure: Option<NodeId>,
    /// The last `Ping`, until it is answered.
    pub ping: Option<u32>,
    /// The last `Completions`, while the client is behind with reading.
    pub completions: Option<Box<ServerMessage>>,
    pub feed: Feed,
    pub lacks_environment: bool,
    /// For the chunks that come into view, if those are limited. Even one in memory may have to be lit and coded.
    pub loading: Option<Allowance>,
    view_jumps: Allowance,
    pub horizon_jumps: Allowance,
    has_lost_commands: bool,
    budget: Allowance,
}

impl Viewer {
    pub fn new(
        entrant: &Entrant,
        capabilities: u32,
        (node, slot): (NodeId, Slot),
        settings: &RoomSettings,
    ) -> Self {
        let radius = settings.view_radius(entrant.view_radius);
        let mut outbox = Outbox::new(entrant.connection, entrant.epoch);
        outbox.queued_bytes = entrant.backlog;
        Self {
            entrant: Box::new(Entrant { saved: None, ..entrant.clone() }),
            node,
            slot,
            player: entrant.player,
            footprints: Footprints::new(),
            speed: SpeedCheck::new(entrant.rules.max_speed),
            gate: Gate::new(node, entrant.rules.is_operator),
            radius,
            held: StateId::AIR,
            table: TableFeed::new(capabilities),
            chunks: ChunkFeed::new(View::around(entrant.transform.position, radius), capabilities),
            horizon: None,
            tiles: None,
            outbox,
            answers: Vec::new(),
            edited_structure: None,
            ping: None,
            completions: None,
            feed: Feed::new(node, entrant.player, capabilities & DATAGRAMS != 0),
            lacks_environment: false,
            loading: (settings.views_per_minute > 0 && !entrant.rules.is_operator).then(|| loading(settings)),
            view_jumps: Allowance::new(JUMPS_PER_SECOND, SAVED_JUMPS),
            horizon_jumps: Allowance::new(JUMPS_PER_SECOND, SAVED_JUMPS),
            has_lost_commands: false,
            budget: Allowance::new(
                settings.send_budget_bytes_per_second.into(),
                SAVED_SENDING.max(Duration::from_secs(1) / u32::from(settings.rules.send_rate)),
            ),
        }
    }

    /// Whether this tick is one of the client's regular sends. Clients take turns, to keep ticks even.
    pub fn has_turn(&self, tick: u64, settings: &RoomSettings) -> bool {
        let (send_rate, tick_rate) =
            (u64::from(settings.rules.send_rate), u64::from(settings.rules.tick_rate));
        (tick + u64::from(self.slot.0)) * send_rate % tick_rate < send_rate
    }

    /// Whether an answer waits, which goes out at once.
    pub fn has_answers(&self) -> bool {
        !self.answers.is_empty() || !self.outbox.is_empty()
    }

    /// How many more bytes the client may be sent before it has to catch up.
    pub fn space(&self) -> u64 {
        MAX_BACKLOG_BYTES.saturating_sub(self.backlog())
    }

    /// The bytes that the transport has yet to take.
    pub fn backlog(&self) -> u64 {
        self.outbox.queued_bytes.saturating_sub(self.outbox.drained_bytes)
    }

    /// Queues a message on the control channel, unless the client is behind with reading.
    pub fn tell(&mut self, message: &ServerMessage) {
        if self.space() > 0 {
            self.outbox.push(Channel::Control, message);
        }
    }

    /// Takes the frames that wait, with the answers so far.
    pub fn finish(&mut self, updates_before: u64) -> Option<Outgoing> {
        for (request, outcome) in self.answers.drain(..) {
            self.outbox
                .push(Channel::Control, &ServerMessage::EditResult { request, updates_before, outcome });
        }
        self.outbox.take()
    }

    /// The view that the player should have, if it is not the present one.
    pub fn new_view(&mut self, position: DVec3, now: Duration) -> Option<View> {
        let view = self.chunks.view;
        let new = (view.radius != self.radius || !view.suits(position))
            .then(|| View::around(position, self.radius))?;
        let is_step = new.radius == view.radius && view.distance_squared(new.center) <= 12;
        if !is_step {
            self.view_jumps.take(1.0, now).then_some(())?;
            if let Some(loading) = &mut self.loading
                && loading.left(now) >= 0.0
            {
                loading.spend(VIEWS_PER_JUMP * new.chunk_count() as f64);
            }
        }
        Some(new)
    }

    /// Queues one of the game's commands.
    pub fn post(&mut self, letter: &Letter, scene: &Scene) {
        let data = letter.data_for(scene, |value| self.feed.conceal(scene, value));
        if !self.feed.command(letter.index, data) && !std::mem::replace(&mut self.has_lost_commands, true) {
            tracing::warn!(player = %self.player, "a client is so far behind that commands to it are dropped");
        }
    }

    pub fn send(&mut self, outlook: &Outlook<'_>, arena: &mut Arena) -> Option<Outgoing> {
        let has_turn = self.has_turn(outlook.scene.tick(), outlook.settings);
        if self.completions.is_some() && self.space() > 0 {
            self.completions.take().inspect(|message| self.tell(message));
        }
        let pong =
            self.ping.take().inspect(|id| self.outbox.push(Channel::Control, &ServerMessage::Pong(*id)));
        if !has_turn && !self.has_answers() {
            return pong.and_then(|_| self.outbox.take());
        }
        let before = self.outbox.queued_bytes;
        let budget = self.space().min(self.budget.left(outlook.now) as u64);
        if budget > 0 {
            self.send_world(outlook, before + budget);
        }
        let is_owed =
            |structure| !self.answers.is_empty() && self.feed.owes_blocks(outlook.replica, structure);
        if has_turn || self.edited_structure.is_some_and(is_owed) {
            // A quarter is kept for nodes, or a client that outruns its view would hear of none.
            let left = (before + budget).saturating_sub(self.outbox.queued_bytes).max(budget.div_ceil(4));
            self.send_nodes(outlook, if self.chunks.has_deltas() { 0 } else { left }, arena);
        }
        let updates_before = self.outbox.count(Channel::Updates) + u64::from(self.chunks.has_deltas());
        self.budget.spend((self.outbox.queued_bytes - before) as f64);
        self.finish(updates_before)
    }

    /// Sends block keys, tiles, the horizon, chunks and deltas, until about `stop_at` bytes have been queued.
    fn send_world(&mut self, outlook: &Outlook<'_>, stop_at: u64) {
        let Self { table, chunks, tiles, horizon, outbox, entrant, .. } = self;
        if table.send(outlook, &entrant.tables, stop_at, outbox) {
            chunks.keys_came_in(outbox.count(Channel::Chunks));
        }
        if !table.is_complete(outlook.catalog) {
            return;
        }
        if let Some(feed) = tiles {
            // Half, so that chunks keep coming meanwhile.
            feed.send(
                outlook.catalog.registry(),
                stop_at.saturating_sub(outbox.queued_bytes).div_ceil(2),
                outbox,
            );
            tiles.take_if(|feed| feed.is_empty());
        }
        let left = |outbox: &Outbox| stop_at.saturating_sub(outbox.queued_bytes);
        if let Some(feed) = horizon {
            feed.send(
                outlook.horizon,
                left(outbox) / if chunks.is_behind { 64 } else { 2 },
                outlook.now,
                outbox,
            );
        }
        let each_send =
            outlook.settings.send_budget_bytes_per_second / u32::from(outlook.settings.rules.send_rate);
        let most = if outlook.strain < Strain::ChunkRate {
            usize::MAX
        } else {
            outlook.strain.of_chunks(each_send as usize)
        };
        chunks.send_chunks(outlook, left(outbox).min(most as u64), outbox);
        chunks.send_deltas(!self.answers.is_empty(), outbox);
    }

    fn send_nodes(&mut self, outlook: &Outlook<'_>, stream_bytes: u64, arena: &mut Arena) {
        let Outlook { settings, scene, walkers, replica, catalog, .. } = *outlook;
        let own = walkers.get(self.slot).and_then(|walker| {
            let pilot = walker.pilot()?;
            Some(OwnState {
                executed: pilot.pacer.as_ref()?.executed,
                teleports: pilot.teleports,
                state: walker.state,
            })
        });
        let movement_bytes = settings.movement_budget_bytes_per_second / u32::from(settings.rules.send_rate);
        let movement_bytes = outlook.strain.of_movement(movement_bytes as usize);
        let key_frames = self.table.is_complete(catalog).then(|| self.chunks.key_frames());
        let (view, is_operator) = (self.chunks.view, self.gate.is_operator());
        let turn = Turn { view, stream_bytes, movement_bytes, key_frames, own, is_operator };
        self.feed.send(replica, scene, turn, arena, &mut self.outbox);
    }
}

fn loading(settings: &RoomSettings) -> Allowance {
    let largest = View::around(DVec3::ZERO, settings.view_radius(u8::MAX).max(LEAST_COUNTED_RADIUS));
    let per_second = f64::from(settings.views_per_minute) / 60.0;
    Allowance::new(
        per_second * largest.chunk_count() as f64,
        Duration::from_secs_f64(SAVED_VIEWS / per_second),
    )
}
