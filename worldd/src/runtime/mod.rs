//! The threads that drive a host: the tick, the rooms, the workers and the store's writers.

mod disk;
mod fellowship;
mod outlets;
mod rooms;
mod tick;
mod workers;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};
use worldd_host::{
    AdminReply, AdminRequest, CallId, ConnectionId, Depot, Host, HostRequest, Input, Lane, Maintenance,
    Outgoing, Record,
};
use worldd_protocol::{CertHash, CloseCode};
use worldd_script::{Watchdog, watched};

pub use self::fellowship::{Fellowship, Liaison};
use self::outlets::Outlets;
use self::rooms::Rooms;
use self::tick::Ticker;
pub use self::workers::yield_to_all;
use crate::net::Transport;
use crate::telemetry::Telemetry;
use crate::{Config, Error, ErrorKind};

/// Inputs that wait for the next tick. When it is full, their senders wait, in turn.
const INBOX_CAPACITY: usize = 32_768;

/// The operator's requests that may be under way. Others wait their turn.
const MAX_CALLS: usize = 256;

/// Threads for the plans of jobs, and as many for a census, a map or a check of the store, which may take minutes.
const LONG_WORKERS: usize = 2;

/// Threads that open and close rooms, and as many that store commits, so that their syncs can be shared.
const STORE_WORKERS: usize = 4;

/// In a cluster each of those waits for the bucket, for one world. There are more of them, and as many for values.
const BUCKET_WORKERS: usize = 48;

/// How long one piece of work may run a game's generator.
const WORK_PATIENCE: Duration = Duration::from_secs(60);

#[expect(
    clippy::large_enum_variant,
    reason = "nearly every event is an input, which a box would only slow down"
)]
pub enum Event {
    Input(Input),
    /// A client has connected. Its proof must cover the nonce and the binding.
    Arrived {
        id: ConnectionId,
        transport: Transport,
        /// The client's, also behind a proxy.
        address: std::net::IpAddr,
        nonce: [u8; 32],
        binding: CertHash,
    },
    /// A connection has ended. The reason is empty if the client ended it.
    Left(ConnectionId, String),
    Call(Box<dyn FnOnce(CallId) -> Input + Send>, Caller),
    /// A thread has panicked, so work that the host waits for will never be done.
    Crashed,
}

/// All that one tick has for the network. The queue of these is bounded by the host, which stops sending to a
/// connection that has not drained.
pub struct Dispatch {
    pub sends: Vec<Outgoing>,
    pub closes: Vec<(ConnectionId, CloseCode, String)>,
    /// From then on, packets of nothing but movement are left out, so that answers stay prompt.
    pub stale_at: Option<Instant>,
}

pub struct Caller {
    reply: oneshot::Sender<Result<AdminReply, Error>>,
    _permit: OwnedSemaphorePermit,
}

/// Wakes the tick's thread between two beats.
#[derive(Default)]
pub struct Bell {
    is_rung: Mutex<bool>,
    rung: Condvar,
}

impl Bell {
    pub fn ring(&self) {
        *self.is_rung.lock() = true;
        self.rung.notify_one();
    }

    fn wait_until(&self, time: Instant) {
        let mut is_rung = self.is_rung.lock();
        self.rung.wait_while_until(&mut is_rung, |is_rung| !*is_rung, time);
        *is_rung = false;
    }
}

/// The way to a running host.
#[derive(Clone)]
pub struct Handle {
    pub inbox: mpsc::Sender<Event>,
    pub telemetry: Arc<Telemetry>,
    pub bell: Arc<Bell>,
    pub cluster: Option<Arc<dyn Fellowship>>,
    calls: Arc<Semaphore>,
    stopping: Arc<AtomicBool>,
    trouble: Arc<Mutex<Option<&'static str>>>,
}

impl Handle {
    /// Also returns the other end of its inbox.
    pub fn new() -> (Self, mpsc::Receiver<Event>) {
        let (inbox, events) = mpsc::channel(INBOX_CAPACITY);
        let (calls, telemetry) = (Arc::new(Semaphore::new(MAX_CALLS)), Arc::new(Telemetry::new()));
        (
            Self {
                inbox,
                telemetry,
                calls,
                bell: Arc::default(),
                cluster: None,
                stopping: Arc::default(),
                trouble: Arc::default(),
            },
            events,
        )
    }

    pub async fn call(&self, world: &str, request: AdminRequest) -> Result<AdminReply, Error> {
        let world = world.to_owned();
        self.ask(|call| Input::Admin(call, world, request)).await
    }

    pub async fn request(&self, request: HostRequest) -> Result<AdminReply, Error> {
        self.ask(|call| Input::Request(call, request)).await
    }

    /// Saves and closes a world, runs `work` while no room has it, and opens it again for its players.
    pub async fn with_world_closed<T: Send + 'static>(
        &self,
        world: &str,
        work: impl FnOnce() -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let (finished, outcome) = oneshot::channel();
        let work = Maintenance(Box::new(move || _ = finished.send(work())));
        let reopened = self.request(HostRequest::Maintain(world.into(), work)).await;
        let unrun = || Error::new(ErrorKind::Unavailable, "the room has stopped");
        outcome.await.unwrap_or_else(|_| Err(reopened.err().unwrap_or_else(unrun)))
    }

    /// Adds to the audit log without waiting, and so ahead of any later request.
    pub fn record(&self, record: Record) {
        // No caller has this number.
        let input = Input::Request(CallId(0), HostRequest::Record(record));
        if let Err(mpsc::error::TrySendError::Full(event)) = self.inbox.try_send(Event::Input(input)) {
            let inbox = self.inbox.clone();
            tokio::spawn(async move { inbox.send(event).await.is_ok() });
        }
    }

    /// Why edits are refused, if they are.
    pub fn trouble(&self) -> Option<String> {
        self.trouble.lock().map(Into::into)
    }

    /// Why it should be sent no players, if it should not.
    pub fn unreadiness(&self) -> Option<String> {
        let in_cluster = || Some(self.cluster.as_ref()?.trouble()?.into());
        self.is_stopping()
            .then(|| "the server is stopping".into())
            .or_else(in_cluster)
            .or_else(|| self.trouble())
    }

    async fn ask(&self, input: impl FnOnce(CallId) -> Input + Send + 'static) -> Result<AdminReply, Error> {
        let stopped = || Error::new(ErrorKind::Unavailable, "the server has stopped");
        let permit = self.calls.clone().acquire_owned().await.map_err(|_| stopped())?;
        let (reply, answer) = oneshot::channel();
        let call = Event::Call(Box::new(input), Caller { reply, _permit: permit });
        self.inbox.send(call).await.map_err(|_| stopped())?;
        self.bell.ring();
        answer
            .await
            .unwrap_or_else(|_| Err(Error::new(ErrorKind::Failed, "the server stopped before it answered")))
    }

    pub async fn stop(&self) {
        if let Some(cluster) = self.cluster.as_ref().filter(|_| !self.is_stopping()) {
            cluster.leave().await;
        }
        self.stopping.store(true, Ordering::Relaxed);
        _ = self.inbox.send(Event::Input(Input::Stop)).await;
    }

    pub fn is_stopping(&self) -> bool {
        self.stopping.load(Ordering::Relaxed) || self.inbox.is_closed()
    }

    /// Returns once the tick has ended.
    pub async fn stopped(&self) {
        self.inbox.closed().await;
    }
}

pub struct Runtime {
    pub handle: Handle,
    /// For the listener to take, if there is one.
    pub dispatches: Option<mpsc::UnboundedReceiver<Dispatch>>,
    tick: JoinHandle<Result<(), Error>>,
    helpers: Vec<JoinHandle<()>>,
}

impl Runtime {
    /// `opened` are the inputs that give the host its worlds.
    pub fn start(
        host: Host,
        depot: Depot,
        mut opened: Vec<Input>,
        liaison: Option<Liaison>,
        config: &Config,
    ) -> Result<Self, Error> {
        opened.splice(0..0, depot.free_bytes().map(Input::FreeSpace));
        let (mut handle, events) = Handle::new();
        handle.cluster = liaison.as_ref().map(|liaison| liaison.fellowship.clone());
        handle.cluster.iter().for_each(|cluster| handle.telemetry.watch_cluster(cluster.clone()));
        let (store_workers, value_workers) =
            if liaison.is_some() { (BUCKET_WORKERS, BUCKET_WORKERS) } else { (STORE_WORKERS, 2) };
        let (depot, period) = (Arc::new(depot), Duration::from_secs(1) / u32::from(config.tick_rate));
        let (commits, to_write) = std::sync::mpsc::channel();
        let (network, dispatches) = mpsc::unbounded_channel();
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(config.threads.for_tick())
            .thread_name(|_| "tick".into());
        let outlets = Outlets::new(commits, network, liaison, period);
        let rooms = Arc::new(Rooms::new(outlets, pool.build().map_err(no_thread)?, &handle, period));
        // Made first, so that a failure below drops it and ends the threads that have started.
        let (alive, ended) = std::sync::mpsc::channel();
        let ticker = Ticker::new(host, opened, period, &handle, (depot.clone(), rooms.clone()), alive);

        let (watched_depot, reserve) = (depot.clone(), u64::from(config.reserve_megabytes) * 1_000_000);
        let mut helpers =
            vec![helper("disk", &handle, move |it| disk::watch(&watched_depot, reserve, it, &ended))?];
        // By lane: how many threads, and how far they yield.
        let workers = config.threads.for_workers();
        // In a cluster, some of those who load chunks wait for the bucket.
        let loaders = if handle.cluster.is_some() { 2 * workers + 2 } else { workers };
        let lanes = [
            (loaders, 5),
            (workers, 15),
            (LONG_WORKERS, 5),
            (LONG_WORKERS, 10),
            (store_workers, 0),
            (value_workers, 0),
        ];
        for (queue, (count, nice)) in rooms.outlets.queues.iter().zip(lanes) {
            for (queue, depot) in std::iter::repeat_n((queue.clone(), depot.clone()), count) {
                helpers.push(helper("worker", &handle, move |handle| {
                    workers::yield_to_the_tick(nice);
                    while let Some(work) = queue.take() {
                        let patience =
                            if work.lane() == Lane::Short { watchdog(WORK_PATIENCE) } else { Watchdog::Off };
                        let (started, (done, _)) = (Instant::now(), watched(patience, || depot.run(work)));
                        handle.telemetry.worked("work", started);
                        _ = handle.inbox.blocking_send(Event::Input(done));
                    }
                })?);
            }
        }
        for (to_write, depot) in std::iter::repeat_n((Arc::new(Mutex::new(to_write)), depot), store_workers) {
            helpers.push(helper("writer", &handle, move |handle| {
                for (world, commit) in std::iter::from_fn(|| to_write.lock().recv().ok()) {
                    let started = Instant::now();
                    let committed = depot.commit(world, &commit);
                    handle.telemetry.committed(started);
                    _ = handle.inbox.blocking_send(Event::Input(committed));
                }
            })?);
        }
        for (is_for_runaways, count) in [(false, config.threads.for_rooms()), (true, LONG_WORKERS)] {
            for rooms in std::iter::repeat_n(rooms.clone(), count) {
                helpers.push(helper("room", &handle, move |_| rooms.serve(is_for_runaways))?);
            }
        }
        let tick = spawn("tick", move || ticker.run(events)).map_err(no_thread)?;
        Ok(Self { handle, dispatches: Some(dispatches), tick, helpers })
    }

    /// Waits for the host to stop, and for all threads to end.
    pub fn join(self) -> Result<(), Error> {
        let stopped = self.tick.join().unwrap_or_else(|_| Err(crashed()));
        self.helpers.into_iter().for_each(|helper| _ = helper.join());
        stopped
    }
}

/// Waits for a future on any thread, also one of another tokio runtime.
pub fn block_on<F: Future>(future: F) -> F::Output {
    pollster::block_on(tokio::task::coop::unconstrained(future))
}

pub fn spawn<T: Send + 'static>(
    name: &str,
    run: impl FnOnce() -> T + Send + 'static,
) -> std::io::Result<JoinHandle<T>> {
    std::thread::Builder::new().name(name.into()).spawn(run)
}

/// Stops scripts whose steps take far longer than they are charged for.
pub fn watchdog(patience: Duration) -> Watchdog {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    Watchdog::Deadline(|| START.elapsed(), START.elapsed() + patience)
}

fn no_thread(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Failed, format!("can't start a thread: {cause}"))
}

fn helper(
    name: &str,
    handle: &Handle,
    run: impl FnOnce(&Handle) + Send + 'static,
) -> Result<JoinHandle<()>, Error> {
    let handle = handle.clone();
    spawn(name, move || {
        if catch_unwind(AssertUnwindSafe(|| run(&handle))).is_err() {
            _ = handle.inbox.blocking_send(Event::Crashed);
            handle.bell.ring();
        }
    })
    .map_err(no_thread)
}

fn crashed() -> Error {
    Error::new(ErrorKind::Failed, "a thread of the server panicked; every acknowledged edit is stored")
}
