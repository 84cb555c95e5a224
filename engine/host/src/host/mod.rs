//! What is no matter of one room: logins, which room each input is for, turns, and stopping.

mod analytics;
mod cluster;
mod custody;
mod deploying;
mod disk;
mod door;
mod erasures;
mod guests;
mod load_tests;
mod moderation;
mod overload;
mod requests;
mod restarts;
mod rooms;
mod slots;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use worldd_protocol::{CloseCode, ScriptFault};
use worldd_script::{Package, ScriptLimits, Watchdog};
use worldd_sim::{ConnectionId, Game, RoomSettings, Stage};
use worldd_voxel::PlayerId;

pub use self::analytics::AnalyticsQuery;
use self::analytics::Events;
use self::cluster::Cluster;
pub use self::cluster::{Accomplished, Bulletin, Mission, News, Tickets, Visit, Wish};
use self::custody::Storage;
use self::deploying::Deployment;
use self::disk::Disk;
use self::door::Door;
use self::erasures::Erasure;
use self::guests::Guest;
use self::overload::Governor;
pub use self::requests::{Caller, HostRequest, RoomOp};
use self::slots::{Slot, State};
use crate::inbox::{Beat, Note, Word, WorldInput};
use crate::io::{BULK, Done, Task};
use crate::login::{Login, Rejection};
use crate::roster::Errand;
use crate::{AdminError, Input, Output, Policy, Turn, WorldId};

/// What closed rooms have left in the store is cleared away after this long, for all of them together.
const TIDY_AFTER: Duration = Duration::from_secs(10);

/// How a host behaves.
#[derive(Clone, Debug)]
pub struct HostSettings {
    /// How its rooms serve their clients.
    pub room: RoomSettings,
    /// What it allows.
    pub policy: Policy,
    /// The most players at once, in all worlds.
    pub max_players: usize,
    /// The memory for chunks. Those in a view and unsaved ones stay even beyond it.
    pub cache_bytes: usize,
    /// With less free on the disk, edits are refused.
    pub reserve_bytes: u64,
    /// What it runs.
    pub games: GameSettings,
}

/// A host's game, and the limits on it.
#[derive(Clone, Debug)]
pub struct GameSettings {
    /// The game that is live.
    pub package: Option<Arc<Package>>,
    /// Whether rooms run their scripts. Generators always do.
    pub runs_scripts: bool,
    /// Whether guests too are shown the scripts' errors.
    pub shows_faults: bool,
    /// What each room's scripts may use.
    pub limits: ScriptLimits,
    /// The most throw-away rooms at once.
    pub max_rooms: usize,
    /// For how many days events are kept.
    pub analytics_days: u16,
}

impl Default for GameSettings {
    fn default() -> Self {
        let limits = ScriptLimits::default();
        Self {
            package: None,
            runs_scripts: true,
            shows_faults: false,
            limits,
            max_rooms: 1000,
            analytics_days: 90,
        }
    }
}

/// A host's totals and levels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HostStats {
    /// Ticks so far.
    pub ticks: u64,
    /// Edits applied so far.
    pub edits: u64,
    /// Chunks loaded or generated so far.
    pub chunks_loaded: u64,
    /// Those of them that could not be read.
    pub chunks_unreadable: u64,
    /// Players now.
    pub players: u64,
    /// Worlds and rooms that are open now.
    pub rooms: u64,
    /// The memory of their scripts.
    pub script_bytes: u64,
    /// Chunks in memory now.
    pub cached_chunks: u64,
    /// The bytes that they take.
    pub cached_bytes: u64,
    /// The level of overload now, from 0 to 3.
    pub overload: u8,
    /// Whether edits are refused, since the disk is full or failing.
    pub is_read_only: bool,
    /// Rooms that have been started again after a fault.
    pub room_restarts: u64,
    /// Logins that have been turned away.
    pub refused_logins: u64,
}

/// When a host needs its next tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// When an input comes.
    Idle,
    /// At once, since there is work left and nobody to keep time for.
    Hurried,
    /// At the tick rate.
    Steady,
}

/// Makes the hooks for the world of a name.
pub type GameFactory = Box<dyn Fn(&str) -> Box<dyn Game> + Send>;

/// All of a daemon but its I/O.
pub struct Host {
    settings: HostSettings,
    /// That of the settings, for rooms and workers.
    policy: Arc<Policy>,
    game: Option<GameFactory>,
    now: Duration,
    /// In milliseconds since 1970.
    clock: u64,
    slots: BTreeMap<WorldId, Slot>,
    names: BTreeMap<String, WorldId>,
    /// The persistent worlds that have been stopped. They open again when they are asked for.
    dormant: BTreeSet<String>,
    next_id: usize,
    /// The number in the name of the last throw-away room.
    last_room: u64,
    logins: BTreeMap<ConnectionId, Login>,
    /// Those of them that only wait for an overload to pass.
    queue: VecDeque<ConnectionId>,
    door: Door,
    cluster: Option<Cluster>,
    erasures: BTreeMap<PlayerId, Erasure>,
    disk: Disk,
    governor: Governor,
    playing: HashMap<ConnectionId, (PlayerId, Option<WorldId>)>,
    guests: HashMap<PlayerId, Guest>,
    /// Those of them who are on their way to a room.
    travellers: BTreeSet<PlayerId>,
    storage: Storage,
    events: Events,
    deployments: Vec<Deployment>,
    /// What is wrong with the game's files.
    file_fault: Option<Box<ScriptFault>>,
    /// The work that must be done before it stops.
    chores: usize,
    tidy_at: Option<Duration>,
    is_tidying: bool,
    stopping: bool,
    stats: HostStats,
    out: Output,
}

impl Host {
    /// A host with no worlds. [`Depot::open_all`](crate::Depot::open_all) gives the inputs that add them.
    pub fn new(settings: HostSettings, game: Option<GameFactory>) -> Self {
        Self {
            storage: Storage::new(settings.games.limits.storage),
            tidy_at: settings.games.runs_scripts.then_some(TIDY_AFTER),
            policy: Arc::new(settings.policy.clone()),
            door: Door::default(),
            cluster: None,
            erasures: BTreeMap::new(),
            disk: Disk::default(),
            settings,
            game,
            now: Duration::ZERO,
            clock: 0,
            slots: BTreeMap::new(),
            names: BTreeMap::new(),
            dormant: BTreeSet::new(),
            next_id: 0,
            last_room: 0,
            logins: BTreeMap::new(),
            queue: VecDeque::new(),
            governor: Governor::default(),
            playing: HashMap::default(),
            guests: HashMap::default(),
            travellers: BTreeSet::new(),
            events: Events::default(),
            deployments: Vec::new(),
            file_fault: None,
            chores: 0,
            is_tidying: false,
            stopping: false,
            stats: HostStats::default(),
            out: Output::default(),
        }
    }

    /// Runs one tick of every room, on this thread. `now` counts from any fixed moment.
    pub fn tick(&mut self, now: Duration, inputs: impl IntoIterator<Item = Input>) -> Output {
        self.receive(now, inputs);
        for mut turn in self.turns(true) {
            turn.run(Watchdog::Off);
            self.finish(turn);
        }
        self.take_output()
    }

    /// Takes inputs, and hands each room its own for its next turn.
    pub fn receive(&mut self, now: Duration, inputs: impl IntoIterator<Item = Input>) {
        self.now = now;
        inputs.into_iter().for_each(|input| self.handle(input));
        for (late, _) in self.logins.extract_if(.., |_, login| login.deadline <= now).collect::<Vec<_>>() {
            self.close(late, self.lateness(late));
        }
        self.end_load_tests();
        self.tend();
        self.store_events();
    }

    /// Lends out the rooms that have something to do. At a beat each is due for a tick, which one that is still lent
    /// out has as soon as it is back.
    pub fn turns(&mut self, is_beat: bool) -> Vec<Box<Turn>> {
        if is_beat {
            self.stats.ticks += 1;
            self.shorten_queue();
            self.stop_empty_rooms();
            self.tidy();
        }
        let (bytes, idle) =
            self.slots.values().fold((0, 0), |sum, it| (sum.0 + it.gauge.bytes, sum.1 + it.gauge.idle_slabs));
        let excess = bytes as f64 - self.settings.cache_bytes as f64;
        let lend = |slot: &mut Slot| {
            slot.is_due |= is_beat;
            let is_wanted = slot.is_due || slot.is_awaited() && !slot.inbox.is_empty();
            let mut turn = slot.turn.take_if(|_| is_wanted && !slot.is_given_up)?;
            let (moves, strain) = (std::mem::take(&mut slot.is_due), self.governor.strain);
            turn.beat = Beat { now: self.now, clock: self.clock, moves, strain };
            // An excess is shared by how much each room can spare.
            let share =
                if excess > 0.0 && idle > 0 { slot.gauge.idle_slabs as f64 / idle as f64 } else { 1.0 };
            turn.budget = (slot.gauge.bytes as f64 - excess * share) as usize;
            std::mem::swap(&mut turn.inputs, &mut slot.inbox);
            (slot.is_lent, slot.has_visitor) = (true, false);
            Some(turn)
        };
        if self.out.stopped.is_some() {
            Vec::new()
        } else {
            self.slots.values_mut().filter_map(lend).collect()
        }
    }

    /// Takes back a turn that has run.
    pub fn finish(&mut self, mut turn: Box<Turn>) {
        let (id, counted) = (turn.world.id, std::mem::take(&mut turn.stats));
        self.stats.edits += counted.edits;
        self.stats.chunks_loaded += counted.chunks_loaded;
        self.stats.chunks_unreadable += counted.chunks_unreadable;
        self.out.append(&mut turn.out);
        let (closes, notes) = (std::mem::take(&mut turn.out.closes), std::mem::take(&mut turn.out.notes));
        let (has_panicked, slot) = (turn.has_panicked, self.slot(id));
        (slot.gauge, slot.is_lent, slot.turn) = (turn.gauge, false, Some(turn));
        closes.into_iter().for_each(|(connection, code, reason)| self.close(connection, (code, reason)));
        notes.into_iter().for_each(|note| self.note(id, note));
        if has_panicked {
            self.panicked(id);
        }
    }

    /// Takes all that is to be done since the last call.
    pub fn take_output(&mut self) -> Output {
        self.tend();
        let is_over =
            self.stopping && self.chores == 0 && self.erasures.is_empty() && self.events.is_stored();
        if is_over
            && self.out.stopped.is_none()
            && self.slots.values().all(|slot| matches!(slot.state, State::Broken(_)))
        {
            self.out.stopped = Some(self.disk.outcome());
        }
        self.out.take()
    }

    /// When the next beat is due.
    pub fn pace(&self) -> Pace {
        let keeps_time =
            |slot: &Slot| slot.gauge.is_running || slot.is_lent || !slot.is_persistent && slot.turn.is_some();
        let has_work =
            |slot: &Slot| slot.turn.is_some() && (slot.gauge.has_backlog || !slot.inbox.is_empty());
        let can_evict = || self.slots.values().any(|slot| slot.gauge.idle_slabs > 0);
        if !self.logins.is_empty()
            || !self.playing.is_empty()
            || self.slots.values().any(keeps_time)
            || self.events.is_gathering()
            || self.disk.is_failing()
            || self.cluster.is_some() && !self.slots.is_empty()
        {
            Pace::Steady
        } else if self.slots.values().any(has_work)
            || can_evict() && self.stats().cached_bytes > self.settings.cache_bytes as u64
        {
            Pace::Hurried
        } else {
            Pace::Idle
        }
    }

    /// Whether somebody waits for something that it could get on with between two beats.
    pub fn is_awaited(&self) -> bool {
        let waits = |slot: &Slot| slot.is_awaited() || slot.is_lent && slot.is_due;
        self.logins.len() > self.queue.len()
            || !self.travellers.is_empty()
            || self.chores > 0
            || self.is_on_a_mission()
            || self.slots.values().any(waits)
    }

    /// Whether no other room could be held up by a turn.
    pub fn has_one_room(&self) -> bool {
        self.slots.len() == 1
    }

    /// The totals and levels now.
    pub fn stats(&self) -> HostStats {
        let mut stats =
            HostStats { players: self.playing.len() as u64, rooms: self.slots.len() as u64, ..self.stats };
        (stats.overload, stats.is_read_only) = (self.governor.strain as u8, self.trouble().is_some());
        for Slot { gauge, .. } in self.slots.values() {
            stats.cached_chunks += gauge.chunks as u64;
            stats.cached_bytes += gauge.bytes as u64;
            stats.script_bytes += gauge.script_bytes as u64;
        }
        stats
    }

    /// The stage of an open room that is not lent out, for a game's tests.
    pub fn stage(&mut self, room: &str) -> Option<&mut Stage> {
        Some(self.slots.get_mut(self.names.get(room)?)?.turn.as_mut()?.world.room.stage())
    }

    /// Gets on with all that waits for more than one thing.
    fn tend(&mut self) {
        self.tend_cluster();
        self.clear_given_up();
        self.tend_disk();
        self.start_openings();
        self.tend_erasures();
        self.usher();
        self.ask_roster();
    }

    fn handle(&mut self, input: Input) {
        match input {
            Input::Clock(millis) => self.clock = millis,
            Input::Connected(connection, ..) if self.stopping => self.close(connection, stopping()),
            Input::Connected(connection, ..) if self.check_member().is_err() => {
                self.close(connection, (CloseCode::Stopping, cluster::NO_LEASE.into()));
            }
            Input::Connected(connection, nonce, server, address) => {
                self.logins.insert(connection, Login::new(nonce, server, address.to_canonical(), self.now));
            }
            Input::Frame(connection, frame) => self.route(connection, frame),
            Input::Drained(connection, bytes) => self.drained(connection, bytes),
            Input::Disconnected(connection) => self.forget(connection),
            Input::Admin(call, world, request) => {
                self.administer(call, &world, request).unwrap_or_else(|error| self.out.fail(call, error));
            }
            Input::Request(call, request) => {
                self.request(call, request).unwrap_or_else(|error| self.out.fail(call, error))
            }
            Input::Done(outcome) => self.done(outcome.0),
            Input::Committed(id, outcome) => {
                self.slots.get_mut(&id).into_iter().for_each(|slot| slot.commits += 1);
                match outcome {
                    Ok(()) => self.post(id, Word::Committed),
                    Err(error) => self.store_failed(error),
                }
            }
            Input::FreeSpace(bytes) => self.free_space(bytes),
            Input::Cluster(news) => self.hear(news),
            Input::Stop => self.stop(),
        }
    }

    fn done(&mut self, done: Done) {
        self.chores -= usize::from(matches!(
            done,
            Done::Closed(..)
                | Done::Stored(..)
                | Done::Taken(..)
                | Done::Regions(..)
                | Done::Flushed
                | Done::Settled(_)
                | Done::Erased(..)
                | Done::Probed(_)
                | Done::Reopened(_)
        ));
        self.note_failure(&done);
        match done {
            Done::ProofChecked(connection, Ok(claims)) => self.admit(connection, claims),
            Done::ProofChecked(connection, Err(rejection)) => self.close(connection, rejection),
            Done::Settled(settled) => self.settled(settled),
            Done::Erased(caller, player, outcome) => self.erased(caller, player, outcome),
            Done::Probed(outcome) => self.probed(outcome),
            Done::Reopened(outcome) => self.reopened(outcome),
            Done::Panicked(id, call) => {
                call.into_iter().for_each(|call| {
                    self.out.fail(call, crate::trouble::unknown_outcome("a worker has panicked"))
                });
                self.panicked(id);
            }
            Done::Opened(id, name, opened) => self.opened(id, name, opened),
            Done::Closed(id, closed) => self.cleared(id, closed),
            Done::Answered(call, reply) => self.out.replies.push((call, reply)),
            Done::Stored(caller, player, answer) => {
                self.answer(caller, answer);
                player.into_iter().for_each(|player| self.values_are_free(player));
            }
            Done::Taken(player, values) => self.taken(player, values),
            Done::Regions(world, Ok(regions)) => self.guard(&world, &regions),
            Done::Regions(world, Err(error)) => {
                tracing::error!(world, "its regions can't be read again: {error}")
            }
            Done::Flushed => self.events_stored(),
            Done::Tidied => self.is_tidying = false,
            Done::InWorld(id, stamp, found) => {
                match (self.slots.get_mut(&id).filter(|slot| slot.is_open()), found) {
                    (Some(slot), found) => slot.inbox.push(WorldInput::Found(stamp, found)),
                    (None, found) => {
                        found.call().into_iter().for_each(|call| self.out.fail(call, AdminError::stopping()))
                    }
                }
            }
            Done::Nothing => {}
        }
    }

    fn note(&mut self, room: WorldId, note: Note) {
        match note {
            Note::Parted(connection, parting) => self.parted(room, connection, parting),
            Note::Drained(connection, bytes) => self.drained(connection, bytes),
            Note::Released(player) => self.released(room, player),
            Note::Rooms(caller, op) => {
                self.on_rooms(caller, op).unwrap_or_else(|error| self.answer(caller, Err(error)))
            }
            Note::Access(player, op) => self.typed(player, op),
            Note::Audit(record) => self.run_errand(Errand::Record(record)),
            Note::Forgotten(player) => self.forgotten(room, player),
            Note::Storage(errand, op) => self.use_game_values(Caller::Script(room, errand), op),
            Note::Whisper { from, to, text } => self.whisper(from, &to, text),
            Note::Events(events) => self.gather_events(room, events),
            Note::Reloaded(outcome) => self.reloaded(room, outcome),
            Note::Restored(outcome) => self.restored(room, outcome),
            Note::Closed => self.give_up_on(room),
        }
    }

    /// Asks for work that must be done before the host stops.
    fn chore(&mut self, task: Task) {
        self.chores += 1;
        self.out.ask(0, task);
    }

    fn tidy(&mut self) {
        if !self.is_tidying
            && !self.disk.is_failing()
            && self.tidy_at.take_if(|due| *due <= self.now).is_some()
        {
            self.is_tidying = true;
            self.out.ask(BULK, Task::Tidy);
        }
    }

    /// Each room closes its own players' connections, once their edits are answered.
    fn stop(&mut self) {
        if std::mem::replace(&mut self.stopping, true) {
            return;
        }
        let between_rooms =
            self.travellers.iter().map(|id| &self.guests[id]).filter(|guest| guest.is_between_rooms());
        let outside: Vec<_> =
            self.logins.keys().copied().chain(between_rooms.map(Guest::connection)).collect();
        outside.into_iter().for_each(|connection| self.close(connection, stopping()));
        self.slots.keys().copied().collect::<Vec<_>>().into_iter().for_each(|id| self.stop_now(id));
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").field("stats", &self.stats()).finish_non_exhaustive()
    }
}

fn stopping() -> Rejection {
    (CloseCode::Stopping, AdminError::stopping().message)
}
