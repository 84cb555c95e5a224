//! The least host that a room needs, and streams that can stall.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use worldd_blocks::{Catalog, Registry};
use worldd_client::session::Session;
use worldd_client::{CertHash, Event, Options};
use worldd_light::{Need, Source, recompute};
use worldd_protocol::{Channel, ClientMessage, ServerMessage};
use worldd_schema::Transform;
use worldd_sim::{ConnectionId, Demand, Entrant, Room, RoomSettings, RoomWorld, ViewerId};
use worldd_voxel::{
    BlockBox, BlockPos, BlockTable, Chunk, ChunkPos, ColumnPos, LocalPos, PlayerId, Snapshot, StateId,
};

pub struct Harness {
    pub room: Room,
    pub players: Vec<Player>,
    pub store: Store,
    /// How many views and pins hold each loaded chunk.
    pub holds: BTreeMap<ChunkPos, u32>,
    /// Whether surveys and relights are held back, as by busy workers.
    pub workers_stalled: bool,
    work: Vec<Need>,
    now: Duration,
}

pub struct Player {
    pub session: Session,
    pub viewer: ViewerId,
    /// Which channels the client does not read.
    pub stalled: [bool; 4],
    /// What it has read.
    pub messages: Vec<ServerMessage>,
    pub events: Vec<Event>,
    streams: [VecDeque<Bytes>; 4],
}

/// Stone below y = 0, and every edit.
pub struct Store {
    pub unreadable: BTreeSet<ChunkPos>,
    chunks: BTreeMap<ChunkPos, Arc<Snapshot>>,
    air_and_stone: [Arc<Snapshot>; 2],
}

/// A guest with a view of 19 chunks.
pub fn guest() -> Options {
    Options::new(([127, 0, 0, 1], 1).into(), CertHash::of(b"")).view_radius(1).definitions(false)
}

impl Harness {
    pub fn new(settings: RoomSettings, ambient: Option<u8>) -> Self {
        let catalog = Catalog::new(Arc::new(Registry::builtin()), BlockTable::default()).unwrap();
        let states = [StateId::AIR, catalog.table().id("stone").unwrap()];
        let air_and_stone = states.map(|state| Arc::new(Snapshot::new(Chunk::filled(state))));
        Self {
            room: Room::new(settings, &RoomWorld::new(Arc::new(catalog), ambient), None),
            players: Vec::new(),
            store: Store { unreadable: BTreeSet::new(), chunks: BTreeMap::new(), air_and_stone },
            holds: BTreeMap::new(),
            workers_stalled: false,
            work: Vec::new(),
            now: Duration::ZERO,
        }
    }

    pub fn join(&mut self, options: Options) {
        let (mut session, index) = (Session::new(options, 0), self.players.len());
        session.start();
        let hello = ClientMessage::decode(&session.next_frame().unwrap().1).unwrap().message;
        let ClientMessage::Hello(hello) = hello else { panic!("{hello:?} came first") };
        let mut rules = RoomSettings::default().rules;
        rules.trusted_moves = true;
        let viewer = self.room.enter(&Entrant {
            tables: Vec::new(),
            connection: ConnectionId(index as u64),
            epoch: 1 + index as u32,
            version: 1,
            capabilities: hello.capabilities,
            player: PlayerId([index as u8; 16]),
            name: hello.name,
            transform: Transform::at([8.0, 1.0, 8.0]),
            view_radius: hello.view_radius,
            rules,
            saved: None,
            backlog: 0,
        });
        let viewer = viewer.unwrap();
        let (stalled, messages, events, streams) = Default::default();
        self.players.push(Player { session, viewer, stalled, messages, events, streams });
    }

    pub fn fill(&mut self, from: [i32; 3], to: [i32; 3], block: &str) {
        let state = self.room.intern(&block.parse().unwrap()).unwrap();
        let area = BlockBox::new(from.into(), to.into());
        area.chunks().for_each(|pos| self.serve(Need::Pin(pos)));
        let mut editor = self.room.edit();
        area.cells().for_each(|at| editor.set_block(at, state).unwrap());
        self.store
            .chunks
            .extend(self.room.flush().chunks.into_iter().map(|change| (change.pos, change.after)));
        // Light may need an edited chunk until it has settled.
        self.work.extend(area.chunks().map(Need::Unpin));
    }

    pub fn teleport(&mut self, player: usize, to: [f64; 3]) {
        self.room.teleport(self.players[player].viewer, Ok(Transform::at(to)));
    }

    pub fn run(&mut self, ticks: usize) {
        (0..ticks).for_each(|_| self.tick());
    }

    /// Runs with nothing stalled until no client has been sent anything for half a second.
    pub fn settle(&mut self) {
        self.workers_stalled = false;
        self.players.iter_mut().for_each(|player| player.stalled = [false; 4]);
        let received = |players: &[Player]| players.iter().map(|player| player.messages.len()).sum::<usize>();
        for _ in 0..200 {
            let before = received(&self.players);
            self.run(30);
            let is_busy = self.room.lighting().is_some_and(|lighting| lighting.is_busy());
            if received(&self.players) == before && !is_busy {
                return;
            }
        }
        panic!("the room never came to rest");
    }

    /// Compares a client's whole view with the store, and with light computed from nothing.
    pub fn assert_exact(&mut self, player: usize) {
        let (session, catalog) = (&self.players[player].session, self.room.catalog());
        assert!(session.has_view());
        let area =
            session.world().chunks().map(|chunk| chunk.pos().bounds()).reduce(BlockBox::union).unwrap();
        let light = recompute(area, catalog.optics(), &mut self.store);
        for chunk in session.world().chunks() {
            let (pos, stored) = (chunk.pos(), self.store.get(chunk.pos()).unwrap());
            for at in LocalPos::all() {
                let cell: BlockPos = pos.block(at);
                assert_eq!(Some(chunk.block(at)), catalog.table().key(stored.get(at)), "{cell}");
                assert_eq!(chunk.light(at), Some(light[&pos].get(at)), "{cell}");
            }
        }
    }

    fn tick(&mut self) {
        for player in &mut self.players {
            while let Some((_, frame)) = player.session.next_frame() {
                match ClientMessage::decode(&frame).unwrap().message {
                    ClientMessage::FetchTiles(hashes) => self.room.fetch_tiles(player.viewer, hashes),
                    ClientMessage::Hold(block) => {
                        let state = self.room.intern(&block.parse().unwrap()).unwrap();
                        self.room.hold(player.viewer, state);
                    }
                    _ => {}
                }
            }
        }
        if !self.workers_stalled {
            std::mem::take(&mut self.work).into_iter().for_each(|need| self.serve(need));
        }
        self.room.take_packings().into_iter().for_each(|packing| self.room.packed(packing.run()));
        self.room.end_tick();
        self.room.settle_light();
        let mut sends = Vec::new();
        self.now += Duration::from_secs(1) / 60;
        self.room.send(self.now, &mut sends);

        for need in self.room.lighting_mut().map(|lighting| lighting.take_needs()).unwrap_or_default() {
            match need {
                Need::Pin(_) | Need::Unpin(_) => self.serve(need),
                _ => self.work.push(need),
            }
        }
        for demand in self.room.take_demands() {
            match demand {
                Demand::Want(pos, _) => self.hold(pos),
                Demand::Release(pos) => self.let_go(pos),
            }
        }
        for outgoing in sends {
            let streams = &mut self.players[outgoing.connection.0 as usize].streams;
            outgoing
                .frames
                .into_iter()
                .for_each(|(channel, frame)| streams[channel as usize].push_back(frame));
        }
        for player in &mut self.players {
            self.room.drained(player.viewer, player.read());
        }
    }

    fn serve(&mut self, need: Need) {
        let catalog = self.room.catalog().clone();
        match need {
            Need::Pin(pos) => slab(pos).for_each(|pos| self.hold(pos)),
            Need::Unpin(pos) => slab(pos).for_each(|pos| self.let_go(pos)),
            Need::Survey(survey) => {
                self.room.lighting_mut().unwrap().surveyed(survey.run(
                    catalog.optics(),
                    &mut self.store,
                    None,
                ));
            }
            Need::Relight(relight) => self.room.lighting_mut().unwrap().relit(relight.run(catalog.optics())),
        }
    }

    fn hold(&mut self, pos: ChunkPos) {
        let holds = self.holds.entry(pos).or_default();
        *holds += 1;
        if *holds == 1 {
            self.room.load(pos, self.store.get(pos));
        }
    }

    fn let_go(&mut self, pos: ChunkPos) {
        let holds = self.holds.get_mut(&pos).unwrap();
        *holds -= 1;
        if *holds == 0 {
            self.holds.remove(&pos);
            self.room.unload(pos);
        }
    }
}

impl Player {
    /// The bytes that wait for the client to read them.
    pub fn unread_bytes(&self) -> usize {
        self.streams.iter().flatten().map(Bytes::len).sum()
    }

    /// Returns how many bytes it took from streams.
    fn read(&mut self) -> u64 {
        let mut taken = 0;
        for channel in [Channel::Control, Channel::Updates, Channel::Chunks, Channel::Datagram] {
            let reads = |session: &Session| !self.stalled[channel as usize] && session.wants(channel);
            while let Some(frame) = self.streams[channel as usize].pop_front_if(|_| reads(&self.session)) {
                taken += if channel == Channel::Datagram { 0 } else { frame.len() as u64 };
                self.messages.push(ServerMessage::decode(&frame).unwrap().message);
                self.session.receive(channel, frame).unwrap();
            }
        }
        self.events.extend(std::iter::from_fn(|| self.session.next_event()));
        taken
    }
}

impl Store {
    fn get(&self, pos: ChunkPos) -> Option<Arc<Snapshot>> {
        let chunk = self.chunks.get(&pos).unwrap_or(&self.air_and_stone[usize::from(pos.y < 0)]);
        (!self.unreadable.contains(&pos)).then(|| chunk.clone())
    }
}

impl Source for Store {
    fn occupied(&mut self, column: ColumnPos) -> Vec<RangeInclusive<i32>> {
        let stored = self.chunks.keys().chain(&self.unreadable).filter(|pos| pos.column() == column);
        vec![*ChunkPos::Y_RANGE.start()..=stored.map(|pos| pos.y).fold(-1, i32::max)]
    }

    fn chunks(&mut self, column: ColumnPos, heights: RangeInclusive<i32>) -> Vec<Option<Arc<Snapshot>>> {
        heights.map(|y| self.get(column.chunk(y))).collect()
    }
}

/// The four chunks that a pin loads together.
fn slab(pos: ChunkPos) -> impl Iterator<Item = ChunkPos> {
    (0..4).map(move |up| pos.column().chunk((pos.y & !3) + up))
}
