//! Starting and stopping a daemon.

use std::path::PathBuf;
use std::sync::Arc;
use std::{fmt, io};

use worldd_chunk_store::{Database, RocksDatabase};
use worldd_host::{Depot, GameFactory, GameSettings, Generators, Host, HostSettings, Policy, Recorder};
use worldd_scene::{Registry as Traits, SceneError};
use worldd_schema::{Command, Trait};
use worldd_script::Package;

use crate::backups::Backups;
use crate::cluster::Cluster;
use crate::data_dir::DataDir;
use crate::games::{self, Games, Loader};
use crate::http::remote::Remote;
use crate::keyring::{Daemon, Keyring};
use crate::listeners::{Listeners, Ports};
use crate::runtime::{Handle, Runtime, block_on};
use crate::web::LoginLinks;
use crate::{BlockDef, Config, Endpoint, Error, ErrorKind, Game, Generator, SettingsChange, World, http};

/// A daemon that has not started yet.
pub struct ServerBuilder {
    config: Config,
    generators: Result<Generators, Error>,
    blocks: Vec<BlockDef>,
    traits: Result<Traits, SceneError>,
    game: Option<GameFactory>,
    stop_on_signals: bool,
    pub(crate) extras: Extras,
}

/// What only the command line asks for.
#[derive(Default)]
pub(crate) struct Extras {
    /// Whether the game follows its folder, and all players see its errors.
    pub is_dev: bool,
    /// Whether flags have set the tick rate and the view radius.
    pub fixed: [bool; 2],
    /// The folder for recordings.
    pub record: Option<PathBuf>,
}

/// A daemon on its own threads. Dropping it stops it cleanly.
pub struct Server {
    pub(crate) handle: Handle,
    pub(crate) games: Arc<Games>,
    pub(crate) backups: Arc<Backups>,
    endpoint: Option<Endpoint>,
    links: Arc<LoginLinks>,
    running: Option<Running>,
}

struct Running {
    backups: Arc<Backups>,
    runtime: Runtime,
    listeners: Listeners,
    cluster: Option<Cluster>,
    database: Arc<dyn Database>,
    data: DataDir,
}

/// A data folder that this process has locked, and what goes with it.
struct Claimed {
    data: DataDir,
    database: Arc<dyn Database>,
    games: Games,
    cluster: Option<Cluster>,
}

impl ServerBuilder {
    /// Adds a generator that worlds can name. `make` is given a world's seed.
    ///
    /// A world keeps the version that it was made with, so keep adding the old ones beside a new one. All chunks
    /// that such a generator makes for a room are stored.
    pub fn generator<G: Generator>(
        mut self,
        name: &str,
        version: u32,
        make: impl Fn(u64) -> G + Send + Sync + 'static,
    ) -> Self {
        self.generators = self.generators.and_then(|mut generators| {
            generators.add(name, version, Box::new(move |seed| Arc::new(make(seed)))).map(|()| generators)
        });
        self
    }

    /// Declares a block for every world, beside the built-in ones and those of the game folder. It is checked when
    /// the server starts.
    pub fn block(mut self, block: BlockDef) -> Self {
        self.blocks.push(block);
        self
    }

    /// Declares a trait that nodes may have. It is checked when the server starts.
    pub fn with_trait<T: Trait>(mut self) -> Self {
        self.traits = self.traits.and_then(|mut traits| traits.add_trait::<T>().map(|()| traits));
        self
    }

    /// Declares a command that the game or clients may send. It is checked when the server starts.
    pub fn with_command<C: Command>(mut self) -> Self {
        self.traits = self.traits.and_then(|mut traits| traits.add_command::<C>().map(|()| traits));
        self
    }

    /// Gives each world hooks. `make` is given the world's name when it is opened or made.
    pub fn game<G: Game>(self, make: impl Fn(&str) -> G + Send + 'static) -> Self {
        Self { game: Some(Box::new(move |world| Box::new(make(world)))), ..self }
    }

    /// Makes SIGINT and SIGTERM stop the server cleanly. The same signal again ends the process at once.
    pub fn stop_on_signals(self) -> Self {
        Self { stop_on_signals: true, ..self }
    }

    /// Opens the store, makes the configured world if need be, and listens for players and for HTTP.
    pub fn start(mut self) -> Result<Server, Error> {
        let (mut policy, stop_on_signals) = (self.config.policy()?, self.stop_on_signals);
        let claimed = self.claim(true)?;
        let (data, games) = (claimed.data.clone(), &claimed.games);
        games.live().inspect(|package| self.config.follow(&package.game.manifest, self.extras.fixed));
        games.settle()?;
        // A game's rules mean little to one who can go anywhere.
        if games.live().is_some_and(|package| package.has_scripts()) {
            policy.guests_teleport = self.config.guests.teleport == Some(true);
        }
        let config = self.config.clone();
        let keyring = Arc::new(Keyring::open(&data, &config.tokens)?);
        let (ports, admin_token) = (Ports::bind(&config, data.certificate()?)?, keyring.admin_token());

        policy.admin_token = admin_token.clone().into();
        if !policy.guests {
            tracing::info!(
                "guests are off, so players need a token or a place on the allow list; set guests.enabled to let anyone in"
            );
        }
        let mut server = self.run(claimed, policy, Some(keyring.clone()))?;
        if !config.cluster.is_on() {
            settle(&server.world(&config.world.name), &config)?;
        }

        let mut endpoint = ports.endpoint.clone();
        (endpoint.admin_token, server.links) = (admin_token, ports.links.clone());
        let Running { runtime, listeners, cluster, .. } =
            server.running.as_mut().expect("it has just started");
        let dispatches = runtime.dispatches.take().expect("there is one listener");
        let (handle, links) = (server.handle.clone(), server.links.clone());
        keyring.daemon.get_or_init(|| Daemon {
            handle,
            data: data.clone(),
            links,
            endpoint: endpoint.clone().into(),
        });
        let mut routes = http::routes(
            server.handle.clone(),
            keyring.clone(),
            server.games.clone(),
            server.backups.clone(),
        );
        if let Some(cluster) = cluster {
            cluster.join(&ports, &server.handle, (&keyring, &server.games), routes.clone())?;
            routes = cluster.route(routes);
        }
        let api = http::guarded(routes, keyring.clone());
        *listeners = ports.serve(
            server.handle.clone(),
            dispatches,
            (api, keyring, Some(server.games.clone())),
            stop_on_signals,
        )?;
        server.endpoint = Some(endpoint.clone());
        if config.cluster.is_on() {
            settle(&server.world(&config.world.name), &config)?;
        }
        data.publish(&endpoint)?;
        server.backups.start()?;
        Ok(server)
    }

    /// Opens the store with no listeners and makes no world, for work on a stopped daemon's folder. No room's
    /// script runs.
    pub fn open(self) -> Result<Server, Error> {
        let claimed = self.claim(false)?;
        self.run(claimed, Policy::default(), None)
    }

    /// Also gives the game that the configuration names.
    fn load(&self) -> Result<(Loader, Option<Arc<Package>>), Error> {
        let (mut loader, invalid) =
            (Loader::new(&self.config), |cause: String| Error::new(ErrorKind::Invalid, cause));
        loader.traits = self.traits.as_ref().map_err(|error| invalid(error.to_string()))?.clone();
        let declared =
            self.blocks.iter().try_for_each(|block| Arc::make_mut(&mut loader.blocks).declare(block.clone()));
        declared.map_err(|error| invalid(error.to_string()))?;
        let package =
            self.config.game.as_ref().map(|path| loader.load(path).map_err(games::invalid)).transpose()?;
        if self.game.is_some() && package.as_ref().is_some_and(|package| package.has_scripts()) {
            return Err(invalid(
                "a server runs the hooks of ServerBuilder::game or a game's scripts, not both".into(),
            ));
        }
        Ok((loader, package))
    }

    fn claim(&self, is_daemon: bool) -> Result<Claimed, Error> {
        self.config.check()?;
        let ((loader, package), data) = (self.load()?, DataDir(self.config.data.clone()));
        let database = Arc::new(RocksDatabase::open(&data.store())?);
        // With the lock held, an endpoint file is one that a crash left behind.
        data.unpublish();
        let games = Games::new(loader, package, (!self.extras.is_dev).then_some(&data))?;
        if !(is_daemon && self.config.cluster.is_on()) {
            data.check_single()?;
            return Ok(Claimed { data, database, games, cluster: None });
        }
        let cluster = Cluster::connect(&self.config, &data, database)?;
        Ok(Claimed { data, database: cluster.database(), games, cluster: Some(cluster) })
    }

    /// Only a daemon has a keyring.
    fn run(
        self,
        Claimed { data, database, games, mut cluster }: Claimed,
        policy: Policy,
        keyring: Option<Arc<Keyring>>,
    ) -> Result<Server, Error> {
        let Self { config, generators, game, extras, .. } = self;
        let mut room = config.room();
        room.traits = Arc::new(games.loader.traits.clone());
        let settings = GameSettings {
            package: games.live(),
            runs_scripts: keyring.is_some(),
            shows_faults: extras.is_dev,
            ..config.games()
        };
        let depot = Depot::new(database.clone(), games.loader.blocks.clone(), generators?);
        let depot = depot.recording(extras.record.map(recorder).transpose()?);
        let depot = keyring.into_iter().fold(depot, |depot, keyring| depot.checking(keyring));
        let opened = if cluster.is_some() { Vec::new() } else { depot.open_all(&settings)? };

        let (max_players, cache_bytes) =
            (config.players.max as usize, config.cache_megabytes as usize * 1_000_000);
        let reserve_bytes = u64::from(config.reserve_megabytes) * 1_000_000;
        let host = Host::new(
            HostSettings { room, policy, max_players, cache_bytes, reserve_bytes, games: settings },
            game,
        );
        let (host, liaison) = match &mut cluster {
            Some(cluster) => {
                let (host, liaison) = cluster.adopt(host);
                (host, Some(liaison))
            }
            None => (host, None),
        };
        let runtime = Runtime::start(host, depot, opened, liaison, &config)?;
        runtime.handle.telemetry.watch_store(data.store());
        let backups = Backups::new(&config, data.clone(), database.clone(), runtime.handle.clone());
        Ok(Server {
            backups: backups.clone(),
            handle: runtime.handle.clone(),
            games: Arc::new(games),
            endpoint: None,
            links: Arc::default(),
            running: Some(Running { backups, runtime, listeners: Vec::new(), cluster, database, data }),
        })
    }
}

/// Makes the configured world if need be, and gives it the configured settings.
fn settle(world: &World, config: &Config) -> Result<(), Error> {
    let (generator, seed) = (config.world.generator.as_deref(), config.world.seed.map(i64::cast_unsigned));
    // In a cluster that is a request of the operator's, which goes in the audit log.
    if !config.cluster.is_on() || generator.is_some() || seed.is_some() || world.info().is_err() {
        world.create(generator, seed)?;
    }
    if config.world.settings() != SettingsChange::default() {
        world.configure(config.world.settings())?;
    }
    Ok(())
}

/// A recording never replaces another: the second of a room is `NAME.2.rec`.
fn recorder(folder: PathBuf) -> Result<Recorder, Error> {
    let failed =
        |error| Error::new(ErrorKind::Failed, format!("can't record in {}: {error}", folder.display()));
    std::fs::create_dir_all(&folder).map_err(failed)?;
    Ok(Box::new(move |room| {
        let name = |number| if number == 1 { format!("{room}.rec") } else { format!("{room}.{number}.rec") };
        let path =
            (1u64..).map(|number| folder.join(name(number))).find(|path| !path.exists()).unwrap_or_default();
        Ok(Box::new(std::fs::File::create_new(path)?))
    }))
}

impl Server {
    /// Begins to set up a daemon.
    pub fn builder(config: Config) -> ServerBuilder {
        ServerBuilder {
            config,
            generators: Ok(Generators::default()),
            blocks: Vec::new(),
            traits: Ok(worldd_sim::builtin_traits()),
            game: None,
            stop_on_signals: false,
            extras: Extras::default(),
        }
    }

    /// How to reach the daemon, if it was started with listeners.
    pub fn endpoint(&self) -> Option<&Endpoint> {
        self.endpoint.as_ref()
    }

    /// A new link to the viewer that logs a browser in as the operator. It works once, within 15 minutes.
    pub fn login_link(&self) -> Option<String> {
        self.endpoint.as_ref().map(|endpoint| self.links.make(&endpoint.http).url)
    }

    /// The world of a name, which need not exist yet. In a cluster it is reached through the HTTP API, wherever it is.
    pub fn world(&self, name: &str) -> World {
        let published = || self.running.as_ref().and_then(|it| Endpoint::read(&it.data.0).ok());
        match self.handle.cluster.as_ref().and_then(|_| published().or(self.endpoint.clone())) {
            Some(endpoint) => World { backend: Arc::new(Remote::new(endpoint)), name: name.into() },
            None => World { backend: Arc::new(self.handle.clone()), name: name.into() },
        }
    }

    /// Answers the edits under way, saves, tells the clients why, and returns once the store is closed.
    pub fn stop(self) -> Result<(), Error> {
        block_on(self.handle.stop());
        self.wait()
    }

    /// Returns once the daemon has stopped: on a signal, and with an error if its store was failing then.
    pub fn wait(mut self) -> Result<(), Error> {
        self.running.take().map_or(Ok(()), Running::join)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some(running) = self.running.take() {
            block_on(self.handle.stop());
            running.join().unwrap_or_else(|error| tracing::error!("{error}"));
        }
    }
}

impl Running {
    fn join(mut self) -> Result<(), Error> {
        let stopped = self.runtime.join();
        self.backups.stop();
        self.data.unpublish();
        self.cluster = None;
        let listened: Vec<_> =
            self.listeners.into_iter().filter_map(|listener| listener.join().ok()).collect();
        stopped?;
        // Everything is in the log already, so a failure here loses nothing.
        self.database.flush().unwrap_or_else(|error| tracing::warn!("{error}"));
        listened.into_iter().collect::<io::Result<()>>().map_err(|error| Error::new(ErrorKind::Failed, error))
    }
}

impl fmt::Debug for ServerBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerBuilder").field("config", &self.config).finish_non_exhaustive()
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("endpoint", &self.endpoint).finish_non_exhaustive()
    }
}
