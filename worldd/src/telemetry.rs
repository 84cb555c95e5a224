//! What a server counts and times. Each has its own registry, so several can run in one process.
//!
//! A new counter is a field here. A figure that is read on demand goes in `insight::metrics`. A test fails until
//! `docs/monitoring.md` has either.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use metrics::{Counter, Histogram, counter, describe_counter, describe_histogram, histogram};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusRecorder};
use parking_lot::Mutex;
use tokio::sync::mpsc;
use worldd_host::{HostStats, Outgoing};
use worldd_protocol::Traffic;

use crate::insight::clock::{Part, Timed};
use crate::insight::ledger::{Bytes, Ledger};
use crate::insight::machine::{Disk, Process};
use crate::insight::profile::Profiler;

/// The store may have thousands of files, and anybody may ask for the metrics.
const DISK_FRESHNESS: Duration = Duration::from_secs(1);

type Probe = Box<dyn Fn() -> usize + Send>;

pub struct Telemetry {
    pub sent_bytes: Counter,
    pub received_bytes: Counter,
    pub connections: Counter,
    pub backup_failures: Counter,
    /// The last backup that succeeded.
    pub backed_up_at: Moment,
    /// The end of the operator's certificate.
    pub certificate_ends_at: Moment,
    pub started_at: Moment,
    pub profiler: Profiler,
    recorder: PrometheusRecorder,
    tick_seconds: Histogram,
    commit_seconds: Histogram,
    overruns: Counter,
    start: Instant,
    period: OnceLock<Duration>,
    host: Mutex<HostStats>,
    ledger: Mutex<Ledger>,
    refusals: Mutex<BTreeMap<&'static str, u64>>,
    queues: Mutex<BTreeMap<&'static str, Probe>>,
    network_queue: AtomicU64,
    commit_queue: AtomicU64,
    runtimes: Mutex<BTreeMap<&'static str, tokio::runtime::RuntimeMetrics>>,
    store: OnceLock<PathBuf>,
    cluster: OnceLock<Arc<dyn crate::runtime::Fellowship>>,
    disk: Mutex<Option<(Instant, Disk)>>,
}

/// A time that may not be known.
#[derive(Default)]
pub struct Moment(AtomicU64);

impl Telemetry {
    pub fn new() -> Self {
        // From 20 µs to 5 s in steps of a fifth, so that a bucket's bound is a fair quantile.
        let bounds: Vec<_> = (0..69).map(|step| (20.0 * 1.2f64.powi(step)).round() / 1e6).collect();
        let recorder =
            PrometheusBuilder::new().set_buckets(&bounds).expect("there are buckets").build_recorder();
        let timed = |name: &'static str, help: &'static str| {
            metrics::with_local_recorder(&recorder, || {
                describe_histogram!(name, help);
                histogram!(name)
            })
        };
        let total = |name, help| total(&recorder, name, help);
        let started_at = Moment::default();
        started_at.set(SystemTime::now());
        Self {
            tick_seconds: timed("worldd_tick_seconds", "How long after it was due a room's tick ended."),
            commit_seconds: timed("worldd_commit_seconds", "How long a commit took to be durable."),
            overruns: total("worldd_tick_overruns_total", "Ticks that ended after the next was due."),
            sent_bytes: total("worldd_sent_bytes_total", "The bytes of all frames sent."),
            received_bytes: total("worldd_received_bytes_total", "The bytes of all frames received."),
            connections: total(
                "worldd_connections_total",
                "Connections of players accepted, over any transport.",
            ),
            backup_failures: total("worldd_backup_failures_total", "Backups that failed."),
            backed_up_at: Moment::default(),
            certificate_ends_at: Moment::default(),
            started_at,
            profiler: Profiler::default(),
            recorder,
            start: Instant::now(),
            period: OnceLock::new(),
            host: Mutex::default(),
            ledger: Mutex::default(),
            refusals: Mutex::default(),
            queues: Mutex::default(),
            network_queue: AtomicU64::new(0),
            commit_queue: AtomicU64::new(0),
            runtimes: Mutex::default(),
            store: OnceLock::new(),
            cluster: OnceLock::new(),
            disk: Mutex::default(),
        }
    }

    pub fn set_period(&self, period: Duration) {
        _ = self.period.set(period);
    }

    /// Does not keep the queue alive.
    pub fn watch_queue<T: Send + Sync + 'static>(
        &self,
        name: &'static str,
        queue: &Arc<T>,
        length: fn(&T) -> usize,
    ) {
        let queue = Arc::downgrade(queue);
        self.queues.lock().insert(name, Box::new(move || queue.upgrade().map_or(0, |queue| length(&queue))));
    }

    /// Does not keep the channel open.
    pub fn watch_channel<T: Send + 'static>(&self, name: &'static str, channel: &mpsc::Sender<T>) {
        let channel = channel.downgrade();
        let length =
            move || channel.upgrade().map_or(0, |channel| channel.max_capacity() - channel.capacity());
        self.queues.lock().insert(name, Box::new(length));
    }

    pub fn watch_tasks(&self, name: &'static str, runtime: &tokio::runtime::Handle) {
        self.runtimes.lock().insert(name, runtime.metrics());
    }

    pub fn watch_store(&self, folder: PathBuf) {
        _ = self.store.set(folder);
    }

    pub fn network_queue(&self, length: usize) {
        self.network_queue.store(length as u64, Ordering::Relaxed);
    }

    /// Counts a connection that was turned away.
    pub fn refused(&self, reason: &'static str) {
        *self.refusals.lock().entry(reason).or_default() += 1;
    }

    pub fn ticked(&self, stats: HostStats) {
        *self.host.lock() = stats;
        // Samples are kept one by one until this folds them into their buckets.
        if stats.ticks.is_multiple_of(256) {
            self.recorder.handle().run_upkeep();
        }
    }

    /// `tick` is how long after it was due the turn has ended, if it counts as a tick.
    pub fn turned(&self, room: &str, mut timed: Timed, tick: Option<Duration>) {
        if let Some(took) = tick {
            self.tick_seconds.record(took);
            self.overruns.increment((took > self.period()).into());
        }
        if let Some(slices) = timed.slices.take() {
            self.profiler.add([(Part::Turn(room.into()), timed.began, timed.took)].into_iter().chain(slices));
        }
        let now = (timed.began + timed.took - self.start).as_secs();
        self.ledger.lock().add_turn(now, room, &timed, tick);
    }

    pub fn handed_out(&self, sends: &[Outgoing], commits: usize) {
        if commits > 0 {
            self.commit_queue.fetch_add(commits as u64, Ordering::Relaxed);
        }
        if !sends.is_empty() {
            let mut bytes = Bytes::default();
            for (_, frame) in sends.iter().flat_map(|send| &send.frames) {
                bytes[Traffic::of(frame) as usize] += frame.len() as u64;
            }
            self.with_ledger(|ledger, now| ledger.add_bytes(now, bytes));
        }
    }

    /// One of the commits that were handed out has ended, well or not.
    pub fn committed(&self, began: Instant) {
        let took = began.elapsed();
        self.commit_queue.fetch_sub(1, Ordering::Relaxed);
        self.commit_seconds.record(took);
        self.with_ledger(|ledger, now| ledger.add_commit(now, took));
        self.worked("write and sync", began);
    }

    /// Shows in a profile what this thread has done outside any turn.
    pub fn worked(&self, what: &'static str, began: Instant) {
        if self.profiler.is_on() {
            self.profiler.add([(Part::Task(what), began, began.elapsed())]);
        }
    }

    pub fn render(&self) -> String {
        self.recorder.handle().render() + &crate::insight::metrics::render(self)
    }

    pub fn watch_cluster(&self, cluster: Arc<dyn crate::runtime::Fellowship>) {
        self.cluster.get_or_init(|| cluster);
    }

    /// Reads of the bucket, other requests to that, and requests to etcd.
    pub fn cluster_requests(&self) -> [u64; 3] {
        self.cluster.get().map(|cluster| cluster.requests()).unwrap_or_default()
    }

    pub fn period(&self) -> Duration {
        self.period.get().copied().unwrap_or_default()
    }

    pub fn host(&self) -> HostStats {
        *self.host.lock()
    }

    /// Also gives the current second. All rooms wait meanwhile, so it is for quick work.
    pub fn with_ledger<T>(&self, work: impl FnOnce(&mut Ledger, u64) -> T) -> T {
        let now = self.start.elapsed().as_secs();
        work(&mut self.ledger.lock(), now)
    }

    pub fn refusals(&self) -> BTreeMap<&'static str, u64> {
        self.refusals.lock().clone()
    }

    pub fn queues(&self) -> BTreeMap<&'static str, u64> {
        let counted = [("network", &self.network_queue), ("commits", &self.commit_queue)];
        let counted = counted.map(|(name, length)| (name, length.load(Ordering::Relaxed)));
        self.queues.lock().iter().map(|(name, length)| (*name, length() as u64)).chain(counted).collect()
    }

    pub fn tasks(&self) -> BTreeMap<&'static str, usize> {
        self.runtimes.lock().iter().map(|(name, runtime)| (*name, runtime.num_alive_tasks())).collect()
    }

    pub fn machine(&self) -> (Process, Disk) {
        let mut disk = self.disk.lock();
        disk.take_if(|(time, _)| time.elapsed() > DISK_FRESHNESS);
        let measure = || self.store.get().map_or(Disk::default(), |store| Disk::measure(store));
        (Process::measure(), disk.get_or_insert_with(|| (Instant::now(), measure())).1)
    }
}

impl Moment {
    /// The end of the year 9999, which is the last that RFC 3339 can spell.
    const LATEST: u64 = 253_402_300_799;

    pub fn set(&self, time: SystemTime) {
        let seconds = time.duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs());
        self.0.store(seconds.min(Self::LATEST), Ordering::Relaxed);
    }

    /// Since 1970, or 0.
    pub fn seconds(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }

    pub fn text(&self) -> Option<String> {
        let time = UNIX_EPOCH + Duration::from_secs(self.seconds());
        (time > UNIX_EPOCH).then(|| humantime::format_rfc3339_seconds(time).to_string())
    }
}

fn total(recorder: &PrometheusRecorder, name: &'static str, help: &'static str) -> Counter {
    metrics::with_local_recorder(recorder, || {
        describe_counter!(name, help);
        counter!(name)
    })
}
