//! The tick: routes inputs to logins and worlds, keeps the cache in its budget, and stops.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use foldhash::HashMap;
use worldd_chunk_store::StoreError;
use worldd_protocol::{ClientMessage, CloseCode, Frame};
use worldd_sim::{ConnectionId, Game, RoomSettings};
use worldd_voxel::PlayerId;

use crate::io::{Done, Opened, Read, Task, URGENT};
use crate::login::{FIRST_EPOCH, Login, Rejection};
use crate::world::World;
use crate::{
    AdminError, AdminRequest, CallId, ErrorKind, Input, NewWorld, Output, Policy, WorldId, world_name,
};

/// Freeing a chunk takes time too, so a large excess is evicted over several ticks.
const MAX_EVICTIONS_PER_TICK: usize = 1024;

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
    /// Chunks in memory now.
    pub cached_chunks: u64,
    /// The bytes that they take.
    pub cached_bytes: u64,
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
    game: Option<GameFactory>,
    /// In milliseconds since 1970.
    clock: u64,
    worlds: BTreeMap<WorldId, World>,
    /// Every world by name, with the reason if it can't be run.
    names: BTreeMap<String, (WorldId, Option<AdminError>)>,
    /// The calls that wait for a world to be made.
    creating: HashMap<String, Vec<(CallId, NewWorld)>>,
    logins: BTreeMap<ConnectionId, Login>,
    playing: HashMap<ConnectionId, (WorldId, PlayerId)>,
    connections: HashMap<PlayerId, ConnectionId>,
    stopping: bool,
    stats: HostStats,
    out: Output,
}

impl Host {
    /// A host with no worlds. [`Depot::open_all`](crate::Depot::open_all) gives the inputs that add them.
    pub fn new(settings: HostSettings, game: Option<GameFactory>) -> Self {
        Self {
            settings,
            game,
            clock: 0,
            worlds: BTreeMap::new(),
            names: BTreeMap::new(),
            creating: HashMap::default(),
            logins: BTreeMap::new(),
            playing: HashMap::default(),
            connections: HashMap::default(),
            stopping: false,
            stats: HostStats::default(),
            out: Output::default(),
        }
    }

    /// Runs one tick. `now` counts from any fixed moment.
    pub fn tick(&mut self, now: Duration, inputs: impl IntoIterator<Item = Input>) -> Output {
        self.stats.ticks += 1;
        inputs.into_iter().for_each(|input| self.handle(input, now));
        if self.out.stopped.is_none() {
            for (late, _) in self.logins.extract_if(.., |_, login| login.deadline <= now) {
                self.out.closes.push((late, CloseCode::Timeout, "the login took too long".into()));
            }
            // Worlds close connections too, and do not know the lists of them.
            (0..self.out.closes.len()).for_each(|index| self.forget(self.out.closes[index].0));
            if self.stopping {
                // Before the tick, which then makes the game's last writes.
                self.worlds.values_mut().for_each(|world| world.room.stop());
            }
            self.tick_worlds(now);
            self.evict();
            if self.stopping {
                self.wind_down(now);
            }
        }
        let next = Output { last_ticket: self.out.last_ticket, ..Output::default() };
        std::mem::replace(&mut self.out, next)
    }

    /// When the next tick is due.
    pub fn pace(&self) -> Pace {
        let is_running = || self.worlds.values().any(|world| world.room.is_running());
        if !self.logins.is_empty() || !self.playing.is_empty() || is_running() {
            Pace::Steady
        } else if self.next_eviction().is_some() || self.worlds.values().any(World::has_backlog) {
            Pace::Hurried
        } else {
            Pace::Idle
        }
    }

    /// The totals and levels now.
    pub fn stats(&self) -> HostStats {
        let cached_chunks = self.worlds.values().map(|world| world.room.grid().chunk_count() as u64).sum();
        HostStats {
            players: self.playing.len() as u64,
            cached_chunks,
            cached_bytes: self.cached_bytes() as u64,
            ..self.stats
        }
    }

    fn handle(&mut self, input: Input, now: Duration) {
        match input {
            Input::Clock(millis) => {
                self.clock = millis;
                self.worlds.values_mut().for_each(|world| world.clock = millis);
            }
            Input::Connected(connection, ..) if self.stopping => self.close(connection, stopping()),
            Input::Connected(connection, nonce, server) => {
                self.logins.insert(connection, Login::new(nonce, server, now));
            }
            Input::Frame(..) if self.stopping => {}
            Input::Frame(connection, frame) => {
                self.receive(connection, frame, now)
                    .unwrap_or_else(|rejection| self.close(connection, rejection));
            }
            Input::Drained(connection, bytes) => {
                let Some((world, player)) = self.playing.get(&connection) else { return };
                let world = self.worlds.get_mut(world).expect(OPEN);
                if let Some(viewer) = world.players.get(player).and_then(|player| player.viewer()) {
                    world.room.drained(viewer, bytes);
                }
            }
            Input::Disconnected(connection) => self.forget(connection),
            Input::Admin(call, world, request) => {
                self.administer(call, &world, request).unwrap_or_else(|error| self.out.fail(call, error));
            }
            Input::Done(outcome) => match outcome.0 {
                Done::ProofChecked(connection, holds) => {
                    self.enter(connection, holds)
                        .unwrap_or_else(|rejection| self.close(connection, rejection));
                }
                Done::Opened(name, opened) => self.opened(name, opened),
                Done::Answered(call, reply) => self.out.replies.push((call, reply)),
                Done::InWorld(id, found) => {
                    self.worlds.get_mut(&id).expect(OPEN).found(found, &mut self.stats, &mut self.out)
                }
            },
            Input::Committed(id, Ok(())) => self.worlds.get_mut(&id).expect(OPEN).committed(&mut self.out),
            Input::Committed(_, Err(error)) => self.fail(error),
            Input::Stop => self.stopping = true,
        }
    }

    fn tick_worlds(&mut self, now: Duration) {
        self.worlds.values_mut().for_each(|world| world.tick(now, &mut self.stats, &mut self.out));
    }

    fn receive(
        &mut self,
        connection: ConnectionId,
        frame: Frame<ClientMessage>,
        now: Duration,
    ) -> Result<(), Rejection> {
        if let Some(&(world, player)) = self.playing.get(&connection) {
            let world = self.worlds.get_mut(&world).expect(OPEN);
            let handled = match frame.epoch {
                FIRST_EPOCH => {
                    world.player_sent(player, frame.message, &self.settings.policy, now, &mut self.out)
                }
                0 => Err("the login is over".into()),
                _ => Err("a frame names an epoch that has not begun".into()),
            };
            return handled.map_err(|error| (CloseCode::Protocol, error.0));
        }
        let Some(login) = self.logins.get_mut(&connection) else { return Ok(()) };
        login.receive(connection, frame.message, &self.settings, &mut self.out)
    }

    fn enter(&mut self, connection: ConnectionId, proof_holds: bool) -> Result<(), Rejection> {
        let login = self.logins.get(&connection).and_then(|login| login.entrant(connection, &self.settings));
        let Some((world, entrant, actor)) = login else { return Ok(()) };
        if !proof_holds {
            return Err((CloseCode::Denied, "the signature does not prove the key for this server".into()));
        }
        let world =
            world_name(world).and_then(|name| self.find(&name)).map_err(|error| match error.kind {
                ErrorKind::Invalid | ErrorKind::NotFound => {
                    (CloseCode::NoWorld, "there is no world of that name".into())
                }
                _ => (CloseCode::Failed, "that world can't be opened".into()),
            })?;
        if let Some(&earlier) = self.connections.get(&entrant.player) {
            self.close(earlier, (CloseCode::Replaced, "the same player has logged in again".into()));
        }
        if self.playing.len() >= self.settings.max_players {
            return Err((
                CloseCode::Full,
                format!("the server is full, with {} players", self.playing.len()),
            ));
        }
        tracing::debug!(player = %entrant.player, name = ?entrant.name, "logged in");
        self.logins.remove(&connection);
        self.playing.insert(connection, (world, entrant.player));
        self.connections.insert(entrant.player, connection);
        self.worlds.get_mut(&world).expect(OPEN).arrive(entrant, actor, &mut self.out);
        Ok(())
    }

    fn close(&mut self, connection: ConnectionId, (code, reason): Rejection) {
        self.forget(connection);
        self.out.closes.push((connection, code, reason));
    }

    fn forget(&mut self, connection: ConnectionId) {
        self.logins.remove(&connection);
        if let Some((world, player)) = self.playing.remove(&connection) {
            self.connections.remove(&player);
            self.worlds.get_mut(&world).expect(OPEN).depart(player);
        }
    }

    fn close_all(&mut self, rejection: &Rejection) {
        let mut connections: Vec<_> = self.logins.keys().chain(self.playing.keys()).copied().collect();
        connections.sort_unstable();
        connections.into_iter().for_each(|connection| self.close(connection, rejection.clone()));
    }

    fn find(&self, name: &str) -> Result<WorldId, AdminError> {
        match self.names.get(name) {
            Some((id, None)) => Ok(*id),
            Some((_, Some(error))) => Err(error.clone()),
            None => {
                let names = self.names.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
                let others = if names.is_empty() { "none yet".into() } else { names };
                Err(AdminError::new(
                    ErrorKind::NotFound,
                    format!("there is no world named {name:?} (worlds: {others})"),
                ))
            }
        }
    }

    fn administer(&mut self, call: CallId, world: &str, request: AdminRequest) -> Result<(), AdminError> {
        if self.stopping {
            return Err(AdminError::stopping());
        }
        let name = world_name(world)?;
        match (request, self.names.get(&name)) {
            (AdminRequest::Create(new), None) => {
                let waiting = self.creating.entry(name.clone()).or_default();
                if waiting.is_empty() {
                    let generator = new.generator.as_deref().unwrap_or("terrain").trim().to_ascii_lowercase();
                    self.out.ask(URGENT, Task::Create { name, generator, seed: new.seed.unwrap_or(0) });
                }
                waiting.push((call, new));
            }
            (AdminRequest::Verify, Some((id, Some(_)))) => {
                _ = self.out.ask(URGENT, Task::Read(*id, call, Read::Verify))
            }
            (request, _) => {
                let id = self.find(&name)?;
                self.worlds.get_mut(&id).expect(OPEN).administer(
                    call,
                    request,
                    &self.settings.policy,
                    &mut self.out,
                )?;
            }
        }
        Ok(())
    }

    fn opened(&mut self, name: String, opened: Result<Box<Opened>, AdminError>) {
        let failure = opened.as_ref().err().cloned();
        if let Ok(Opened { id, state }) = opened.map(|opened| *opened) {
            self.names.insert(name.clone(), (id, state.as_ref().err().cloned()));
            match state {
                Ok(state) => {
                    let game = self.game.as_ref().map(|make| make(&name));
                    let mut world = World::new(id, name.clone(), state, self.settings.room.clone(), game);
                    world.clock = self.clock;
                    self.worlds.insert(id, world);
                }
                Err(error) => tracing::error!(world = name, "the world can't be opened: {error}"),
            }
        }
        for (call, new) in self.creating.remove(&name).unwrap_or_default() {
            let answered =
                failure.clone().map_or_else(|| self.administer(call, &name, AdminRequest::Create(new)), Err);
            answered.unwrap_or_else(|error| self.out.fail(call, error));
        }
    }

    fn cached_bytes(&self) -> usize {
        self.worlds.values().map(World::bytes).sum()
    }

    fn next_eviction(&self) -> Option<WorldId> {
        let (since, id) = self
            .worlds
            .values()
            .filter_map(|world| Some((world.residency.oldest_idle()?, world.id)))
            .min()?;
        (since == 0 || self.cached_bytes() > self.settings.cache_bytes).then_some(id)
    }

    fn evict(&mut self) {
        for _ in 0..MAX_EVICTIONS_PER_TICK {
            let Some(id) = self.next_eviction() else { return };
            self.worlds.get_mut(&id).expect(OPEN).evict_one();
        }
    }

    /// Players stay until their edits are answered. Their places are saved as they go, and then the host stops.
    fn wind_down(&mut self, now: Duration) {
        for world in self.worlds.values_mut() {
            world.cancel_long_jobs(&mut self.out);
            world.save_all_nodes();
        }
        if self.worlds.values().all(World::is_settled) {
            self.close_all(&stopping());
            self.tick_worlds(now);
        }
        if self.worlds.values().all(World::is_settled) {
            self.out.stopped = Some(Ok(()));
        }
    }

    /// A commit that failed may or may not be stored, and only reopening the store tells. So nothing more may be
    /// acknowledged, and clients repeat their unanswered requests after the restart.
    fn fail(&mut self, error: StoreError) {
        self.stopping = true;
        self.close_all(&(CloseCode::Failed, "the server can't write to its store, and is stopping".into()));
        self.out.stopped = Some(Err(error));
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").field("stats", &self.stats()).finish_non_exhaustive()
    }
}

const OPEN: &str = "worlds stay open";

fn stopping() -> Rejection {
    (CloseCode::Stopping, AdminError::stopping().message)
}
