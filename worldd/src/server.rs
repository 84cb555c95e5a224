//! Starting and stopping a daemon.

use std::net::TcpListener;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;
use std::{fmt, io};

use tokio::runtime::Builder;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc::UnboundedReceiver;
use worldd_blocks::Registry;
use worldd_chunk_store::RocksDatabase;
use worldd_host::{Depot, GameFactory, Generators, Host, HostSettings, Policy};
use worldd_protocol::CertHash;
use worldd_scene::{Registry as Traits, SceneError};
use worldd_schema::{Command, Trait};

use crate::config::address;
use crate::data_dir::DataDir;
use crate::net::{Listener, cant_listen};
use crate::runtime::{Dispatch, Handle, Runtime, block_on, spawn};
use crate::{BlockDef, Config, Endpoint, Error, ErrorKind, Game, Generator, SettingsChange, World, http};

/// How long a stopped server waits for its last HTTP answers to be taken.
const HTTP_LINGER: Duration = Duration::from_secs(1);

/// A daemon that has not started yet.
pub struct ServerBuilder {
    config: Config,
    generators: Result<Generators, Error>,
    blocks: Vec<BlockDef>,
    traits: Result<Traits, SceneError>,
    game: Option<GameFactory>,
    stop_on_signals: bool,
}

/// A daemon on its own threads. Dropping it stops it cleanly.
pub struct Server {
    handle: Handle,
    endpoint: Option<Endpoint>,
    running: Option<Running>,
}

struct Running {
    runtime: Runtime,
    listeners: Vec<JoinHandle<io::Result<()>>>,
    database: Arc<RocksDatabase>,
    data: DataDir,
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
    pub fn start(self) -> Result<Server, Error> {
        let (config, stop_on_signals) = (self.config.clone(), self.stop_on_signals);
        let (listen, http) = (address("listen", &config.listen)?, address("http", &config.http)?);
        let registry = self.registry()?;
        let (data, database) = self.claim()?;
        let (certificate, admin_token) = (data.certificate()?, data.admin_token()?);
        let cert_hash = CertHash::of(&certificate.der);
        let quic = Listener::bind(listen, certificate, config.players.max as usize)?;
        let tcp = TcpListener::bind(http).map_err(|error| cant_listen("TCP", http, "--http", &error))?;
        if !http.ip().is_loopback() {
            tracing::warn!(
                "HTTP on {http} is not encrypted; keep it on a private network, or behind a TLS proxy"
            );
        }

        let policy = config.guests.policy(listen, admin_token.clone());
        if !policy.guests {
            tracing::info!(
                "guests are off, so players need the admin token; set guests.enabled to let anyone in"
            );
        }
        let mut server = self.run(data.clone(), database, registry.clone(), policy.clone(), cert_hash)?;
        let seed = config.world.seed.map(i64::cast_unsigned);
        let world = server.world(&config.world.name);
        world.create(config.world.generator.as_deref(), seed)?;
        if config.world.settings() != SettingsChange::default() {
            world.configure(config.world.settings())?;
        }

        let failed =
            |error: io::Error| Error::new(ErrorKind::Failed, format!("can't start the listeners: {error}"));
        let (listen, http) = (quic.address().map_err(failed)?, tcp.local_addr().map_err(failed)?);
        let endpoint = Endpoint::new(listen, http, cert_hash, admin_token, std::process::id());
        let Running { runtime, listeners, .. } = server.running.as_mut().expect("it has just started");
        let dispatches = runtime.dispatches.take().expect("there is one listener");
        let threads = config.threads.for_network();
        listeners.push(serve_quic(quic, server.handle.clone(), dispatches, threads).map_err(failed)?);
        let router = http::router(server.handle.clone(), policy, registry);
        listeners.push(serve_http(tcp, server.handle.clone(), router, stop_on_signals).map_err(failed)?);
        data.publish(&endpoint)?;
        server.endpoint = Some(endpoint);
        Ok(server)
    }

    /// Opens the store with no listeners and makes no world, for work on a stopped daemon's folder.
    pub fn open(self) -> Result<Server, Error> {
        let registry = self.registry()?;
        let (data, database) = self.claim()?;
        let nobody = Policy { admin_token: String::new(), guests: false, guests_teleport: false };
        self.run(data, database, registry, nobody, CertHash::of(&[]))
    }

    fn registry(&self) -> Result<Arc<Registry>, Error> {
        let mut registry = self.config.blocks()?;
        let declared = self.blocks.iter().try_for_each(|block| registry.declare(block.clone()));
        declared.map(|()| Arc::new(registry)).map_err(|error| Error::new(ErrorKind::Invalid, error))
    }

    fn claim(&self) -> Result<(DataDir, RocksDatabase), Error> {
        self.config.check()?;
        let data = DataDir(self.config.data.clone());
        let database = RocksDatabase::open(&data.store())?;
        // With the lock held, an endpoint file is one that a crash left behind.
        data.unpublish();
        Ok((data, database))
    }

    fn run(
        self,
        data: DataDir,
        database: RocksDatabase,
        registry: Arc<Registry>,
        policy: Policy,
        certificate: CertHash,
    ) -> Result<Server, Error> {
        let Self { config, generators, traits, game, .. } = self;
        let mut room = config.room();
        room.traits = Arc::new(traits.map_err(|error| Error::new(ErrorKind::Invalid, error))?);
        let database = Arc::new(database);
        let depot = Depot::new(database.clone(), registry, generators?);
        let (max_players, cache_bytes) =
            (config.players.max as usize, config.cache_megabytes as usize * 1_000_000);
        let host = Host::new(HostSettings { room, policy, certificate, max_players, cache_bytes }, game);
        let opened = depot.open_all()?;
        let runtime = Runtime::start(host, depot, opened, &config)?;
        let handle = runtime.handle.clone();
        Ok(Server {
            handle,
            endpoint: None,
            running: Some(Running { runtime, listeners: Vec::new(), database, data }),
        })
    }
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
        }
    }

    /// How to reach the daemon, if it was started with listeners.
    pub fn endpoint(&self) -> Option<&Endpoint> {
        self.endpoint.as_ref()
    }

    /// The world of a name, which need not exist yet.
    pub fn world(&self, name: &str) -> World {
        World { backend: Arc::new(self.handle.clone()), name: name.into() }
    }

    /// Answers the edits under way, saves, tells the clients why, and returns once the store is closed.
    pub fn stop(self) -> Result<(), Error> {
        block_on(self.handle.stop());
        self.wait()
    }

    /// Returns once the daemon has stopped: on a signal, or with an error if its store failed.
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
    fn join(self) -> Result<(), Error> {
        let stopped = self.runtime.join();
        self.data.unpublish();
        let listened: Vec<_> =
            self.listeners.into_iter().filter_map(|listener| listener.join().ok()).collect();
        stopped?;
        // Everything is in the log already, so a failure here loses nothing.
        self.database.flush().unwrap_or_else(|error| tracing::warn!("{error}"));
        listened.into_iter().collect::<io::Result<()>>().map_err(|error| Error::new(ErrorKind::Failed, error))
    }
}

fn serve_quic(
    listener: Listener,
    handle: Handle,
    dispatches: UnboundedReceiver<Dispatch>,
    threads: usize,
) -> io::Result<JoinHandle<io::Result<()>>> {
    let mut builder = if threads == 1 { Builder::new_current_thread() } else { Builder::new_multi_thread() };
    builder.on_thread_park(listener.nap());
    spawn("network", move || {
        let runtime = builder.worker_threads(threads).thread_name("network").enable_all().build();
        let served = runtime.and_then(|runtime| runtime.block_on(listener.serve(handle.clone(), dispatches)));
        // A daemon that has lost its listener must not seem to run.
        block_on(handle.stop());
        served
    })
}

/// HTTP has a thread of its own, so that a large body never holds up players' packets.
fn serve_http(
    listener: TcpListener,
    handle: Handle,
    router: axum::Router,
    stop_on_signals: bool,
) -> io::Result<JoinHandle<io::Result<()>>> {
    listener.set_nonblocking(true)?;
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let context = runtime.enter();
    let listener = tokio::net::TcpListener::from_std(listener)?;
    // Caught from here on, before anybody can know that the daemon runs.
    for kind in [SignalKind::interrupt(), SignalKind::terminate()].into_iter().filter(|_| stop_on_signals) {
        let (mut signals, handle) = (signal(kind)?, handle.clone());
        runtime.spawn(async move {
            signals.recv().await;
            tracing::info!("stopping");
            handle.stop().await;
            // A second one is from somebody who won't wait. It loses no acknowledged edit.
            signals.recv().await;
            std::process::exit(1);
        });
    }
    drop(context);

    let serve = async move {
        let stopper = handle.clone();
        let listener = axum::serve::ListenerExt::tap_io(listener, |stream| _ = stream.set_nodelay(true));
        let linger = async {
            handle.stopped().await;
            tokio::time::sleep(HTTP_LINGER).await;
        };
        tokio::select! {
            served = axum::serve(listener, router).with_graceful_shutdown(async move { stopper.stopped().await }) => served,
            () = linger => Ok(()),
        }
    };
    spawn("http", move || runtime.block_on(serve))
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
