//! One client in a room, and the part of the tick that concerns it alone.

use std::time::Duration;

use foldhash::HashSet;
use worldd_blocks::Catalog;
use worldd_light::Lighting;
use worldd_protocol::{Ack, Channel, DATAGRAMS, DEFINITIONS, LIGHT, Refusal, ServerMessage, View};
use worldd_voxel::{ChunkPos, Grid, StateId};

use crate::avatar::Avatar;
use crate::chunk_feed::ChunkFeed;
use crate::interest::Interest;
use crate::node_feed::{NodeFeed, visible_cells};
use crate::outbox::{Outbox, Outgoing};
use crate::table_feed::{Definitions, TableFeed};
use crate::tile_feed::TileFeed;
use crate::{Allowance, Entrant, RoomSettings};

/// With this much not yet taken by the transport, a client is sent nothing but answers until it catches up.
/// It is several sends' worth at the default budget, since the news of room to send comes a tick late.
const MAX_BACKLOG_BYTES: u64 = 512 << 10;

/// How much of its send budget a client can save up, unless it is sent to less often than that.
const SAVED_SENDING: Duration = Duration::from_millis(125);

/// All that a send reads of its room. Viewers share it, so they can be served in parallel.
pub struct Scene<'a> {
    pub settings: &'a RoomSettings,
    pub grid: &'a Grid,
    pub unreadable: &'a HashSet<ChunkPos>,
    pub catalog: &'a Catalog,
    pub definitions: &'a Definitions,
    pub lighting: Option<&'a Lighting>,
    pub interest: &'a Interest,
    pub tick: u64,
    pub now: Duration,
}

#[derive(Debug)]
pub struct Viewer {
    pub node: u64,
    pub avatar: Avatar,
    pub radius: u8,
    pub held: StateId,
    pub table: TableFeed,
    pub chunks: ChunkFeed,
    /// There while tiles are owed.
    pub tiles: Option<Box<TileFeed>>,
    pub outbox: Outbox,
    pub answers: Vec<(u64, Result<Ack, Refusal>)>,
    nodes: NodeFeed,
    datagrams: bool,
    budget: Allowance,
}

impl Viewer {
    pub fn new(entrant: &Entrant, capabilities: u32, node: u64, settings: &RoomSettings) -> Self {
        let radius = settings.view_radius(entrant.view_radius);
        Self {
            node,
            avatar: Avatar::new(entrant.transform, entrant.rules.max_speed),
            radius,
            held: StateId::AIR,
            table: TableFeed::new(capabilities & DEFINITIONS != 0),
            chunks: ChunkFeed::new(
                View::around(entrant.transform.position, radius),
                capabilities & LIGHT != 0,
            ),
            tiles: None,
            outbox: Outbox::new(entrant.connection, entrant.epoch),
            answers: Vec::new(),
            nodes: NodeFeed::default(),
            datagrams: capabilities & DATAGRAMS != 0,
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
        (tick + self.node) * send_rate % tick_rate < send_rate
    }

    /// Whether an answer waits, which goes out at once.
    pub fn has_answers(&self) -> bool {
        !self.answers.is_empty() || !self.outbox.is_empty()
    }

    /// How many more bytes the client may be sent before it has to catch up.
    pub fn space(&self) -> u64 {
        MAX_BACKLOG_BYTES.saturating_sub(self.outbox.queued_bytes.saturating_sub(self.outbox.drained_bytes))
    }

    /// The view that the player should have, if it is not the present one.
    pub fn new_view(&self) -> Option<View> {
        let (view, position) = (self.chunks.view, self.avatar.transform.position);
        (view.radius != self.radius || !view.suits(position)).then(|| View::around(position, self.radius))
    }

    pub fn send(&mut self, scene: &Scene<'_>) -> Option<Outgoing> {
        let has_turn = self.has_turn(scene.tick, scene.settings);
        if !has_turn && !self.has_answers() {
            return None;
        }
        let before = self.outbox.queued_bytes;
        let budget = self.space().min(self.budget.left(scene.now) as u64);
        if budget > 0 {
            self.send_world(scene, before + budget);
        }
        let updates_before = self.outbox.count(Channel::Updates) + u64::from(self.chunks.has_deltas());
        if has_turn {
            self.send_nodes(scene, budget > 0 && !self.chunks.has_deltas());
        }
        self.budget.spend((self.outbox.queued_bytes - before) as f64);

        for (request, outcome) in self.answers.drain(..) {
            self.outbox
                .push(Channel::Control, &ServerMessage::EditResult { request, updates_before, outcome });
        }
        self.outbox.take()
    }

    /// Sends block keys, tiles, chunks and deltas, until about `stop_at` bytes have been queued.
    fn send_world(&mut self, scene: &Scene<'_>, stop_at: u64) {
        let Self { table, chunks, tiles, outbox, .. } = self;
        if table.send(scene, stop_at, outbox) {
            chunks.keys_came_in(outbox.count(Channel::Chunks));
        }
        if !table.is_complete(scene.catalog) {
            return;
        }
        if let Some(feed) = tiles {
            // Half, so that chunks keep coming meanwhile.
            feed.send(
                scene.catalog.registry(),
                stop_at.saturating_sub(outbox.queued_bytes).div_ceil(2),
                outbox,
            );
            tiles.take_if(|feed| feed.is_empty());
        }
        chunks.send_chunks(scene, stop_at.saturating_sub(outbox.queued_bytes), outbox);
        chunks.send_deltas(!self.answers.is_empty(), outbox);
    }

    fn send_nodes(&mut self, scene: &Scene<'_>, may_stream: bool) {
        let Scene { settings, interest, tick, .. } = *scene;
        let cells = visible_cells(interest, self.chunks.view);
        if may_stream {
            self.nodes.send_changes(interest, &cells, tick, &mut self.outbox);
        }
        if self.datagrams || may_stream {
            let channel = if self.datagrams { Channel::Datagram } else { Channel::Updates };
            let budget = settings.movement_budget_bytes_per_second / u32::from(settings.rules.send_rate);
            for data in self.nodes.movement(interest, &cells, self.chunks.view, budget as usize) {
                self.outbox.push(channel, &ServerMessage::Movement { tick, data: data.into() });
            }
        }
    }
}
