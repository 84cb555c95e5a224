//! What `/metrics` shows. Each server has its own registry, so several can run in one process.

use metrics::{
    Counter, Histogram, counter, describe_counter, describe_gauge, describe_histogram, gauge, histogram,
};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusRecorder};
use parking_lot::Mutex;
use rustix::time::{ClockId, clock_gettime};
use worldd_host::HostStats;

pub struct Telemetry {
    recorder: PrometheusRecorder,
    host: Mutex<HostStats>,
    pub tick_seconds: Histogram,
    pub commit_seconds: Histogram,
    pub overruns: Counter,
    pub sent_bytes: Counter,
    pub connections: Counter,
}

impl Telemetry {
    pub fn new() -> Self {
        // From 20 µs to 5 s in steps of a fifth, so that a bucket's bound is a fair quantile.
        let bounds: Vec<_> = (0..69).map(|step| (20.0 * 1.2f64.powi(step)).round() / 1e6).collect();
        let recorder =
            PrometheusBuilder::new().set_buckets(&bounds).expect("there are buckets").build_recorder();
        let timed = |name: &'static str, help: &'static str| {
            describe_histogram!(name, help);
            histogram!(name)
        };
        let (tick_seconds, commit_seconds, overruns, sent_bytes, connections) =
            metrics::with_local_recorder(&recorder, || {
                (
                    timed("worldd_tick_seconds", "How long after it was due a room's tick ended."),
                    timed("worldd_commit_seconds", "How long a commit took to be durable."),
                    total("worldd_tick_overruns_total", "Ticks that ended after the next was due."),
                    total("worldd_sent_bytes_total", "The bytes of all frames sent."),
                    total("worldd_connections_total", "Connections of players accepted, over any transport."),
                )
            });
        Self {
            recorder,
            host: Mutex::default(),
            tick_seconds,
            commit_seconds,
            overruns,
            sent_bytes,
            connections,
        }
    }

    pub fn ticked(&self, stats: HostStats) {
        *self.host.lock() = stats;
        // Samples are kept one by one until this folds them into their buckets.
        if stats.ticks.is_multiple_of(256) {
            self.recorder.handle().run_upkeep();
        }
    }

    pub fn render(&self) -> String {
        let host = *self.host.lock();
        let level = |name: &'static str, help: &'static str, value: u64| {
            describe_gauge!(name, help);
            gauge!(name).set(value as f64);
        };
        metrics::with_local_recorder(&self.recorder, || {
            total("worldd_edits_total", "Edits applied.").absolute(host.edits);
            total("worldd_chunks_loaded_total", "Chunks loaded or generated.").absolute(host.chunks_loaded);
            total("worldd_chunks_unreadable_total", "Chunks that could not be read.")
                .absolute(host.chunks_unreadable);
            level("worldd_players", "Players connected.", host.players);
            level("worldd_rooms", "Worlds and rooms that are open.", host.rooms);
            level("worldd_script_bytes", "The memory of their scripts.", host.script_bytes);
            level("worldd_cached_chunks", "Chunks in memory.", host.cached_chunks);
            level("worldd_cached_bytes", "The memory that they take.", host.cached_bytes);
            resident_bytes()
                .inspect(|bytes| level("process_resident_memory_bytes", "Resident memory.", *bytes));
        });
        // The exporter's counters hold whole numbers only.
        let cpu = clock_gettime(ClockId::ProcessCPUTime);
        let (name, seconds) = ("process_cpu_seconds_total", cpu.tv_sec as f64 + cpu.tv_nsec as f64 / 1e9);
        format!(
            "{}# HELP {name} User and system time.\n# TYPE {name} counter\n{name} {seconds}\n",
            self.recorder.handle().render()
        )
    }
}

fn total(name: &'static str, help: &'static str) -> Counter {
    describe_counter!(name, help);
    counter!(name)
}

fn resident_bytes() -> Option<u64> {
    let pages: u64 = std::fs::read_to_string("/proc/self/statm").ok()?.split(' ').nth(1)?.parse().ok()?;
    Some(pages * rustix::param::page_size() as u64)
}
