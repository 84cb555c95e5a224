//! The simulation, and the checks that hold in every test.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use serde_json::Value;
use worldd_blocks::Registry;
use worldd_chunk_store::{Commit, MemoryDatabase, StoreError, WorldStore};
use worldd_client::session::Session;
use worldd_client::{Ack, CertHash, CloseCode, Event, Identity, Options, Refusal, RequestId, Transform};
use worldd_edit::Op;
use worldd_host::*;
use worldd_light::Light;
use worldd_protocol::{Channel, ClientMessage, FrameReader, MAX_CLIENT_FRAME_BYTES};
use worldd_schema::NodeId;
use worldd_sim::Stage;
use worldd_voxel::{BlockBox, BlockPos, ContentHash};

use crate::checkers::Watch;
use crate::wire::{Weather, Wire};

const CHANNELS: [Channel; 4] = [Channel::Control, Channel::Updates, Channel::Chunks, Channel::Datagram];

pub const TOKEN: &str = "the operator's token";

pub fn settings() -> HostSettings {
    let policy =
        Policy { admin_token: TOKEN.into(), guests: true, guests_teleport: true, ..Policy::default() };
    // Players stay where a test puts them, also in the air.
    let mut room = RoomSettings::default();
    room.rules.trusted_moves = true;
    // With no cache, a chunk goes as soon as nothing pins it.
    HostSettings {
        room,
        policy,
        max_players: 1000,
        cache_bytes: 0,
        reserve_bytes: 1000,
        games: GameSettings::default(),
    }
}

pub fn options(player: u16) -> Options {
    let identity = Identity::from_secret(std::array::from_fn(|index| player.to_le_bytes()[index % 2]));
    Options::new(([127, 0, 0, 1], 1).into(), CertHash::of(b"sim")).identity(identity).view_radius(1)
}

pub fn fill(area: impl Into<BlockBox>, block: &str, key: Option<&str>) -> AdminRequest {
    AdminRequest::Edit {
        key: key.map(str::to_owned),
        change: Change::Ops(vec![Op::fill(area.into(), block)]),
    }
}

pub fn change(change: Change) -> AdminRequest {
    AdminRequest::Edit { key: None, change }
}

pub fn area(min: [i32; 3], max: [i32; 3]) -> BlockBox {
    BlockBox::new(min.into(), max.into())
}

pub fn ack(reply: Result<AdminReply, AdminError>) -> Ack {
    let Ok(AdminReply::Edited(ack)) = reply else { panic!("{reply:?}") };
    ack
}

pub struct Player {
    pub session: Session,
    pub connection: Option<ConnectionId>,
    pub closed: Option<(CloseCode, String)>,
    pub address: IpAddr,
    pub reading: bool,
    pub events: Vec<Event>,
    pub answers: BTreeMap<RequestId, Result<Ack, Refusal>>,
    pub up: Wire,
    pub down: Wire,
    /// All frames that were sent to it, end to end.
    pub sent: Vec<u8>,
    /// The server's end of the control stream.
    reader: FrameReader,
}

pub struct Sim {
    pub random: Pcg64,
    pub weather: Weather,
    pub database: Arc<MemoryDatabase>,
    pub host: Host,
    pub players: Vec<Player>,
    pub inputs: Vec<Input>,
    pub replies: BTreeMap<CallId, Result<AdminReply, AdminError>>,
    /// While these are set, results of work are not delivered, and commits are written but not synced.
    pub hold_results: bool,
    pub hold_syncs: bool,
    pub stopped: Option<Result<(), StoreError>>,
    pub commit_count: u64,
    /// A hash of every frame sent.
    pub trace: DefaultHasher,
    /// Where new players come from.
    pub next_address: IpAddr,
    /// Added to the simulated time of day.
    pub millis_skipped: u64,
    /// The blocks and hooks of the next start.
    pub registry: Arc<Registry>,
    pub game: Option<fn() -> GameFactory>,
    /// The world of each call that has no answer yet, if it is for one.
    pub calls: BTreeMap<CallId, String>,
    watch: Watch,
    settings: HostSettings,
    depot: Depot,
    work: Vec<(u64, Work)>,
    results: Vec<(u64, Input)>,
    commits: Vec<(u64, WorldId, Commit)>,
    unsynced: Vec<(u64, Input)>,
    tick: u64,
    last_id: u64,
}

impl Sim {
    pub fn new(seed: u64, generator: &str, settings: HostSettings) -> Self {
        println!("seed {seed}");
        let database = Arc::new(MemoryDatabase::default());
        let registry = Arc::new(Registry::builtin());
        let (host, depot, inputs) = boot(&database, &settings, &registry, None);
        let mut sim = Self {
            random: Pcg64::seed_from_u64(seed),
            weather: Weather::default(),
            database,
            host,
            depot,
            players: Vec::new(),
            inputs,
            replies: BTreeMap::new(),
            hold_results: false,
            hold_syncs: false,
            stopped: None,
            commit_count: 0,
            trace: DefaultHasher::new(),
            next_address: [127, 0, 0, 1].into(),
            millis_skipped: 0,
            registry,
            game: None,
            calls: BTreeMap::new(),
            watch: Watch::default(),
            settings,
            work: Vec::new(),
            results: Vec::new(),
            commits: Vec::new(),
            unsynced: Vec::new(),
            tick: 0,
            last_id: 0,
        };
        sim.ask(AdminRequest::Create(NewWorld { generator: Some(generator.into()), seed: Some(seed) }))
            .unwrap();
        sim.database.sync();
        sim
    }

    /// A flat world with one player, who has their view.
    pub fn with_player() -> Self {
        let mut sim = Self::new(0, "flat", settings());
        sim.join(options(0));
        sim
    }

    pub fn add_player(&mut self, options: Options) -> usize {
        self.players.push(Player {
            session: Session::new(options, 0),
            connection: None,
            closed: None,
            address: self.next_address,
            reading: true,
            events: Vec::new(),
            answers: BTreeMap::new(),
            up: Wire::default(),
            down: Wire::default(),
            sent: Vec::new(),
            reader: FrameReader::default(),
        });
        self.connect(self.players.len() - 1);
        self.players.len() - 1
    }

    /// Adds a player, and runs until they have their view or are turned away.
    pub fn join(&mut self, options: Options) -> usize {
        let index = self.add_player(options);
        self.run_until(|sim| sim.players[index].session.has_view() || sim.players[index].closed.is_some());
        index
    }

    /// Starts a new connection. The server hears nothing of the old one, as after a network fault.
    pub fn connect(&mut self, index: usize) {
        self.last_id += 1;
        let (player, connection) = (&mut self.players[index], ConnectionId(self.last_id));
        (player.up, player.down, player.reader, player.closed) = Default::default();
        player.connection = Some(connection);
        player.session.start();
        self.inputs.push(Input::Connected(
            connection,
            self.random.random(),
            CertHash::of(b"sim"),
            player.address,
        ));
    }

    pub fn disconnect(&mut self, index: usize) {
        self.inputs.extend(self.players[index].connection.take().map(Input::Disconnected));
    }

    /// Cuts the power, starts again from what was synced, and has every player reconnect.
    pub fn crash(&mut self) {
        self.database = Arc::new(self.database.survivor());
        (self.host, self.depot, self.inputs) =
            boot(&self.database, &self.settings, &self.registry, self.game.map(|make| make()));
        (self.work, self.results, self.commits, self.unsynced, self.stopped) = Default::default();
        (self.watch, self.calls) = Default::default();
        (0..self.players.len()).for_each(|index| self.connect(index));
    }

    /// The commit that the host has asked for, until it is written.
    pub fn commits_due(&self) -> impl Iterator<Item = &Commit> {
        self.commits.iter().map(|(_, _, commit)| commit)
    }

    pub fn call(&mut self, request: AdminRequest) -> CallId {
        self.call_in("main", request)
    }

    pub fn call_in(&mut self, world: &str, request: AdminRequest) -> CallId {
        self.last_id += 1;
        self.calls.insert(CallId(self.last_id), world.into());
        self.inputs.push(Input::Admin(CallId(self.last_id), world.into(), request));
        CallId(self.last_id)
    }

    pub fn request(&mut self, request: HostRequest) -> CallId {
        self.last_id += 1;
        self.calls.insert(CallId(self.last_id), String::new());
        self.inputs.push(Input::Request(CallId(self.last_id), request));
        CallId(self.last_id)
    }

    /// Asks something of the roster as the operator, and does not wait.
    pub fn send_access(&mut self, op: Value) -> CallId {
        self.request(HostRequest::Access(Actor::operator(), serde_json::from_value(op).unwrap()))
    }

    pub fn access(&mut self, op: Value) -> Result<Value, AdminError> {
        let call = self.send_access(op);
        self.reply_to(call).map(|reply| if let AdminReply::Json(answer) = reply { answer } else { panic!() })
    }

    /// Has a room panic in its next turn.
    pub fn panic_in(&mut self, world: &str) -> CallId {
        let panic = |_: &mut Stage| std::panic::resume_unwind(Box::new("planned"));
        self.call_in(world, AdminRequest::Stage(StageProgram(Box::new(panic))))
    }

    /// Types a line, and returns the next that comes.
    pub fn say(&mut self, index: usize, text: &str) -> String {
        // So that no rate is in the way.
        self.run(30);
        let heard = self.heard(index).len();
        self.players[index].session.say(text).unwrap();
        self.run_until(|sim| sim.heard(index).len() > heard);
        self.heard(index).remove(heard)
    }

    pub fn heard(&self, index: usize) -> Vec<String> {
        let text = |event: &Event| if let Event::Chat(line) = event { Some(line.text()) } else { None };
        self.players[index].events.iter().filter_map(text).collect()
    }

    pub fn ask(&mut self, request: AdminRequest) -> Result<AdminReply, AdminError> {
        let call = self.call(request);
        self.reply_to(call)
    }

    pub fn reply_to(&mut self, call: CallId) -> Result<AdminReply, AdminError> {
        self.run_until(|sim| sim.replies.contains_key(&call));
        self.replies.remove(&call).unwrap()
    }

    /// Runs a closure on the stage, and waits until what it changed is durable.
    pub fn on_stage<T: Send + 'static>(&mut self, run: impl FnOnce(&mut Stage) -> T + Send + 'static) -> T {
        let (sender, outcome) = std::sync::mpsc::channel();
        self.ask(AdminRequest::Stage(StageProgram(Box::new(move |stage| _ = sender.send(run(stage))))))
            .unwrap();
        outcome.recv().unwrap()
    }

    /// Hands the host a message that the client library would not send.
    pub fn forge(&mut self, index: usize, message: ClientMessage) {
        let frame = ClientMessage::decode(&message.encode(1)).unwrap();
        self.inputs.push(Input::Frame(self.players[index].connection.unwrap(), frame));
    }

    /// Whether the host has asked for work that is not done yet.
    pub fn is_loading(&self) -> bool {
        !self.work.is_empty()
    }

    pub fn node_of(&self, index: usize) -> NodeId {
        self.players[index].session.world().player().unwrap().id()
    }

    pub fn block(&mut self, at: BlockPos) -> String {
        let Ok(AdminReply::Cell(key, _)) = self.ask(AdminRequest::Get(at, false)) else {
            panic!("can't read {at}")
        };
        key.to_string()
    }

    pub fn light(&mut self, at: impl Into<BlockPos>) -> Option<Light> {
        let Ok(AdminReply::Cell(_, light)) = self.ask(AdminRequest::Get(at.into(), true)) else { panic!() };
        light
    }

    pub fn hash(&mut self, area: BlockBox) -> ContentHash {
        let Ok(AdminReply::Census(census)) = self.ask(AdminRequest::Census(Some(area))) else { panic!() };
        census.hash
    }

    pub fn change(&mut self, asked: Change) -> Ack {
        ack(self.ask(change(asked)))
    }

    pub fn op(&mut self, op: Op) -> Ack {
        self.change(Change::Ops(vec![op]))
    }

    pub fn jobs(&mut self) -> Vec<JobInfo> {
        let Ok(AdminReply::Jobs(jobs)) = self.ask(AdminRequest::Jobs) else { panic!() };
        jobs
    }

    /// Has a player make a request, and waits for its answer.
    pub fn act<E: std::fmt::Debug>(
        &mut self,
        index: usize,
        send: impl FnOnce(&mut Session) -> Result<RequestId, E>,
    ) -> Result<Ack, Refusal> {
        let request = send(&mut self.players[index].session).unwrap();
        self.answer_to(index, request)
    }

    pub fn send_edit(&mut self, index: usize, cells: &[(BlockPos, &str)]) -> RequestId {
        self.players[index]
            .session
            .edit(cells.iter().map(|(at, key)| (*at, key.parse().unwrap())).collect())
            .unwrap()
    }

    pub fn edit(&mut self, index: usize, cells: &[(BlockPos, &str)]) -> Result<Ack, Refusal> {
        let request = self.send_edit(index, cells);
        self.answer_to(index, request)
    }

    pub fn answer_to(&mut self, index: usize, request: RequestId) -> Result<Ack, Refusal> {
        self.run_until(|sim| sim.players[index].answers.contains_key(&request));
        self.players[index].answers[&request].clone()
    }

    pub fn teleport(&mut self, index: usize, to: [f64; 3]) {
        self.players[index].session.request_teleport(Transform::at(to));
        self.run_until(|sim| sim.players[index].session.has_view());
    }

    /// What a player's client shows in a cell.
    pub fn seen(&self, index: usize, at: BlockPos) -> Option<&str> {
        self.players[index].session.world().block(at).ok().map(|key| key.as_str())
    }

    /// How many edits would survive a power cut now.
    pub fn durable_edits(&self) -> u64 {
        WorldStore::open(&self.database.survivor(), "main").unwrap().unwrap().read().meta().unwrap().edits
    }

    pub fn run(&mut self, ticks: u64) {
        (0..ticks).for_each(|_| self.step());
    }

    pub fn run_until(&mut self, mut done: impl FnMut(&Self) -> bool) {
        for _ in 0..5000 {
            if done(self) {
                return;
            }
            self.step();
        }
        panic!("nothing came of 5,000 ticks");
    }

    /// Lets everything under way finish, then checks that each client holds exactly what is stored.
    pub fn assert_converged(&mut self) {
        for player in &mut self.players {
            player.reading = true;
            player.session.confirm_move();
        }
        let is_quiet = |player: &Player| player.session.has_view() && player.session.pending_edits() == 0;
        for _ in 0..2 {
            self.run(40 + 8 * self.weather.max_delay_ticks);
            self.run_until(|sim| {
                sim.players.iter().all(|player| player.connection.is_none() || is_quiet(player))
            });
        }
        for index in 0..self.players.len() {
            if self.players[index].connection.is_some() {
                let chunks = self.players[index].session.world().chunks();
                let mut held: Vec<_> = chunks.map(|chunk| (chunk.pos(), chunk.hash())).collect();
                held.sort_by_key(|(pos, _)| *pos);
                let (places, hashes): (_, Vec<_>) = held.into_iter().unzip();
                let room = self.players[index].session.room().to_owned();
                let call = self.call_in(&room, AdminRequest::Hashes(places));
                let Ok(AdminReply::Hashes(stored)) = self.reply_to(call) else { panic!() };
                assert!(stored == hashes, "player {index} differs");
            }
        }
    }

    pub fn step(&mut self) {
        self.tick += 1;
        self.run_depot();
        (0..self.players.len()).for_each(|index| self.run_player(index));
        if self.stopped.is_none() {
            self.inputs
                .insert(0, Input::Clock(1_800_000_000_000 + self.tick * 1000 / 60 + self.millis_skipped));
            let output = self.host.tick(
                Duration::from_secs(self.tick) / u32::from(self.settings.room.rules.tick_rate),
                std::mem::take(&mut self.inputs),
            );
            self.hand_out(output);
        }
    }

    fn later(&mut self) -> u64 {
        self.tick + self.random.random_range(0..=self.weather.max_delay_ticks)
    }

    /// Work runs at one moment and is delivered at another, so its result may be out of date by then.
    fn run_depot(&mut self) {
        let tick = self.tick;
        for (_, work) in self.work.extract_if(.., |(due, _)| *due <= tick).collect::<Vec<_>>() {
            let due = self.later();
            self.results.push((due, self.depot.run(work)));
        }
        if !self.hold_results {
            self.inputs
                .extend(self.results.extract_if(.., |(due, _)| *due <= tick).map(|(_, result)| result));
        }
        for (_, world, commit) in self.commits.extract_if(.., |(due, ..)| *due <= tick).collect::<Vec<_>>() {
            let due = self.later();
            self.unsynced.push((due, self.depot.commit(world, &commit)));
        }
        for (_, committed) in self.unsynced.extract_if(.., |(due, _)| *due <= tick && !self.hold_syncs) {
            self.database.sync();
            self.watch.committed(&committed);
            self.inputs.push(committed);
        }
    }

    fn run_player(&mut self, index: usize) {
        let tick_rate = self.settings.room.rules.tick_rate;
        let Self { players, inputs, tick, weather, random, .. } = self;
        let player = &mut players[index];
        let Some(connection) = player.connection else { return };
        player.session.advance(Duration::from_secs(*tick) / u32::from(tick_rate));
        if !player.reading {
            player.down.lose_datagrams();
        }
        for channel in CHANNELS {
            while player.reading && player.session.wants(channel) {
                let Some(bytes) = player.down.receive(channel, *tick) else { break };
                inputs.extend(
                    (channel != Channel::Datagram).then(|| Input::Drained(connection, bytes.len() as u64)),
                );
                player.session.receive(channel, bytes).unwrap();
            }
        }
        while let Some(event) = player.session.next_event() {
            if let Event::EditAnswered(request, answer) = &event {
                assert!(player.answers.insert(*request, answer.clone()).is_none(), "two answers to one edit");
            }
            player.events.push(event);
        }

        while let Some((channel, frame)) = player.session.next_frame() {
            player.up.send(channel, frame, *tick, *weather, random);
        }
        let mut deliver =
            |frame: &[u8]| inputs.push(Input::Frame(connection, ClientMessage::decode(frame).unwrap()));
        std::iter::from_fn(|| player.up.receive(Channel::Datagram, *tick)).for_each(|frame| deliver(&frame));
        std::iter::from_fn(|| player.up.receive(Channel::Control, *tick))
            .for_each(|bytes| player.reader.push(bytes));
        std::iter::from_fn(|| player.reader.next(MAX_CLIENT_FRAME_BYTES).unwrap())
            .for_each(|frame| deliver(&frame));
    }

    fn hand_out(&mut self, output: Output) {
        for Outgoing { connection, frames } in output.sends {
            for (channel, frame) in frames {
                (connection, &frame).hash(&mut self.trace);
                self.watch.frame(&self.database, connection, channel, &frame);
                if let Some(player) =
                    self.players.iter_mut().find(|player| player.connection == Some(connection))
                {
                    player.sent.extend_from_slice(&frame);
                    player.down.send(channel, frame, self.tick, self.weather, &mut self.random);
                    Watch::backlog(player.down.backlog());
                }
            }
        }
        for (connection, code, reason) in output.closes {
            if let Some(index) = self.players.iter().position(|player| player.connection == Some(connection))
            {
                self.run_player(index);
                (self.players[index].connection, self.players[index].closed) = (None, Some((code, reason)));
            }
        }
        for (call, reply) in output.replies {
            let world = self.calls.remove(&call).expect("two replies to one call");
            if let Ok(AdminReply::Edited(ack)) = reply {
                Watch::acknowledged(&self.database, &world, ack);
            }
            self.replies.insert(call, reply);
        }
        output.reports.iter().for_each(|(room, report)| println!("{} {room}: {report:?}", self.tick));
        for work in output.work {
            let due = self.later();
            self.work.push((due, work));
        }
        // Half the time a cancellation comes too late.
        self.work.retain(|(_, work)| !(output.cancelled.contains(&work.ticket) && self.random.random()));
        for (world, commit) in output.commits {
            self.watch.commit(world, &commit);
            let due = self.later();
            self.commits.push((due, world, commit));
            self.commit_count += 1;
        }
        self.stopped = output.stopped;
    }
}

fn boot(
    database: &Arc<MemoryDatabase>,
    settings: &HostSettings,
    registry: &Arc<Registry>,
    game: Option<GameFactory>,
) -> (Host, Depot, Vec<Input>) {
    let depot = Depot::new(database.clone(), registry.clone(), Generators::default());
    let opened = depot.open_all(&settings.games).unwrap();
    database.sync();
    (Host::new(settings.clone(), game), depot, opened)
}
