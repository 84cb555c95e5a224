//! A whole host on one thread, with RocksDB on disk and clients. Only QUIC is left out.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use tempfile::TempDir;
use worldd_blocks::Registry;
use worldd_chunk_store::RocksDatabase;
use worldd_client::session::Session;
use worldd_client::{CertHash, Options};
use worldd_host::*;
use worldd_protocol::{Channel, ClientMessage};
use worldd_sim::Stage;

use super::thread_cpu_seconds;

pub struct LocalHost {
    pub clients: Vec<Session>,
    /// The CPU time that they have taken.
    pub client_seconds: f64,
    host: Host,
    depot: Depot,
    inputs: Vec<Input>,
    ticks: u32,
    reply: Option<AdminReply>,
    _folder: TempDir,
}

impl LocalHost {
    pub fn new(room: RoomSettings, generator: &str, game: Option<GameFactory>) -> Result<Self> {
        Self::with_games(room, generator, game, GameSettings::default())
    }

    pub fn with_games(
        room: RoomSettings,
        generator: &str,
        game: Option<GameFactory>,
        games: GameSettings,
    ) -> Result<Self> {
        let mut host = Self::start(TempDir::new()?, room, game, games)?;
        host.ask(AdminRequest::Create(NewWorld { generator: Some(generator.into()), seed: Some(1) }))?;
        Ok(host)
    }

    /// A host on a data folder that has a world.
    pub fn open(folder: TempDir) -> Result<Self> {
        let mut host = Self::start(folder, RoomSettings::default(), None, GameSettings::default())?;
        host.ask(AdminRequest::Info)?;
        Ok(host)
    }

    fn start(
        folder: TempDir,
        room: RoomSettings,
        game: Option<GameFactory>,
        games: GameSettings,
    ) -> Result<Self> {
        let database = Arc::new(RocksDatabase::open(&folder.path().join("store"))?);
        let policy = Policy { guests: true, guests_teleport: true, ..Policy::default() };
        let settings =
            HostSettings { room, policy, max_players: 10_000, cache_bytes: 1 << 28, reserve_bytes: 0, games };
        let depot = Depot::new(database, Arc::new(Registry::builtin()), Generators::default());
        Ok(Self {
            clients: Vec::new(),
            client_seconds: 0.0,
            inputs: depot.open_all(&settings.games)?,
            host: Host::new(settings, game),
            depot,
            ticks: 0,
            reply: None,
            _folder: folder,
        })
    }

    /// Adds clients, and ticks until all have their views.
    pub fn join(&mut self, count: usize, options: impl Fn(Options) -> Options) -> Result<()> {
        for _ in 0..count {
            let options = options(Options::new(([127, 0, 0, 1], 0).into(), CertHash::of(&[])));
            self.inputs.push(Input::Connected(
                ConnectionId(self.clients.len() as u64),
                [0; 32],
                CertHash::of(&[]),
                [127, 0, 0, 1].into(),
            ));
            self.clients.push_mut(Session::new(options, 0)).start();
        }
        self.run_until(|host| host.clients.iter().all(Session::has_view))
    }

    pub fn ask(&mut self, request: AdminRequest) -> Result<AdminReply> {
        self.inputs.push(Input::Admin(CallId(0), "main".into(), request));
        self.run_until(|host| host.reply.is_some())?;
        Ok(self.reply.take().expect("it has come"))
    }

    pub fn with_stage<T: Send + 'static>(
        &mut self,
        run: impl FnOnce(&mut Stage) -> T + Send + 'static,
    ) -> Result<T> {
        let (sender, outcome) = std::sync::mpsc::channel();
        self.ask(AdminRequest::Stage(StageProgram(Box::new(move |stage| _ = sender.send(run(stage))))))?;
        Ok(outcome.try_recv()?)
    }

    pub fn run_until(&mut self, done: impl Fn(&Self) -> bool) -> Result<()> {
        for _ in 0..10_000 {
            if done(self) {
                return Ok(());
            }
            self.tick()?;
        }
        bail!("nothing came of 10,000 ticks")
    }

    pub fn stats(&self) -> HostStats {
        self.host.stats()
    }

    /// Whether the last tick led to nothing more.
    pub fn is_quiet(&self) -> bool {
        self.inputs.is_empty()
    }

    pub fn tick(&mut self) -> Result<()> {
        self.measure(|| 0.0).map(drop)
    }

    /// Runs a tick, and returns how much a meter rose during the host's part of it.
    pub fn measure(&mut self, meter: impl Fn() -> f64) -> Result<f64> {
        self.ticks += 1;
        let (now, before) = (Duration::from_secs(1) * self.ticks / 60, meter());
        let Output { sends, work, commits, replies, reports, .. } =
            self.host.tick(now, self.inputs.drain(..));
        let risen = meter() - before;
        ensure!(reports.is_empty(), "a script has failed: {reports:?}");
        self.inputs.extend(work.into_iter().map(|work| self.depot.run(work)));
        self.inputs.extend(commits.into_iter().map(|(world, commit)| self.depot.commit(world, &commit)));
        for (_, reply) in replies {
            self.reply = Some(reply?);
        }

        let started = thread_cpu_seconds();
        self.clients.iter_mut().for_each(|client| client.advance(now));
        for Outgoing { connection, frames } in sends {
            for (channel, frame) in frames {
                let drained = Input::Drained(connection, frame.len() as u64);
                self.inputs.extend((channel != Channel::Datagram).then_some(drained));
                self.clients[connection.0 as usize].receive(channel, frame)?;
            }
        }
        for (connection, client) in (0..).zip(&mut self.clients) {
            while client.next_event().is_some() {}
            while let Some((_, frame)) = client.next_frame() {
                self.inputs.push(Input::Frame(ConnectionId(connection), ClientMessage::decode(&frame)?));
            }
        }
        self.client_seconds += thread_cpu_seconds() - started;
        Ok(risen)
    }
}
