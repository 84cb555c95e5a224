//! What all the players count together.

use std::collections::BTreeMap;

use hdrhistogram::Histogram;
use tokio::time::Instant;
use worldd_client::Stats;

/// Further causes are only counted, as each may name a different place.
const MAX_CAUSES: usize = 5;

const MAX_LATENCY_MICROS: u64 = 2 * 86_400 * 1_000_000;

#[derive(Default)]
pub struct Tally {
    pub joined: u32,
    /// Those that have joined, and have neither come to rest at the end nor dropped out.
    pub playing: u32,
    pub returns: u64,
    pub connect_failures: Causes,
    pub disconnects: Causes,

    pub edits_sent: u64,
    pub edits_acked: u64,
    pub edits_refused: Causes,
    /// Edits that were due, but whose player had no room or no chunk for them before it stopped.
    pub edits_unsent: u64,

    /// From the first connection on.
    pub total: Traffic,
    /// Within the measured seconds.
    pub window: Traffic,
    pub steps: u64,
    /// The other players in sight, summed over all steps.
    pub sightings: u64,
    /// In blocks, on the level.
    pub distance: f64,
    /// The teleports of players that were trapped or falling.
    pub rescues: u64,
    /// The updates of watched neighbours that came, and that were due.
    pub neighbour_updates: (f64, f64),

    pub edit_ack: Latency,
    pub edit_seen: Latency,
    pub view_complete: Latency,
    /// The part of `view_complete` that moving caused, which the joins would otherwise hide.
    pub crossing: Latency,
    pub join: Latency,
    /// How late the tester itself took each step.
    pub lag: Latency,
}

/// How often something went wrong, and the first few reasons.
#[derive(Default)]
pub struct Causes {
    pub count: u64,
    reasons: BTreeMap<String, u64>,
}

#[derive(Clone, Copy, Default)]
pub struct Traffic {
    pub bytes: u64,
    pub chunks: u64,
    pub chunk_bytes: u64,
    pub node_updates: u64,
    pub movement_updates: u64,
    pub movement_bytes: u64,
    pub movement_frame_bytes: u64,
    pub corrections: u64,
}

/// Waiting times, in microseconds.
pub struct Latency {
    pub all: Histogram<u64>,
    recent: Histogram<u64>,
}

impl Causes {
    pub fn add(&mut self, reason: String) {
        self.count += 1;
        if self.reasons.len() < MAX_CAUSES || self.reasons.contains_key(&reason) {
            *self.reasons.entry(reason).or_default() += 1;
        }
    }

    /// A line that starts with `what`, unless it never happened.
    pub fn describe(&self, what: &str) -> Option<String> {
        let reasons: Vec<_> =
            self.reasons.iter().map(|(reason, times)| format!("{reason} ({times})")).collect();
        (self.count > 0).then(|| format!("{what}: {}; {}", self.count, reasons.join("; ")))
    }
}

impl Traffic {
    /// Adds what a client received between two looks at its totals.
    pub fn add(&mut self, before: Stats, now: Stats) {
        self.bytes += now.bytes_received - before.bytes_received;
        self.chunks += now.chunks_received - before.chunks_received;
        self.chunk_bytes += now.chunk_bytes - before.chunk_bytes;
        self.node_updates += now.node_updates - before.node_updates;
        self.movement_updates += now.movement_updates - before.movement_updates;
        self.movement_bytes += now.movement_bytes - before.movement_bytes;
        self.movement_frame_bytes += now.movement_frame_bytes - before.movement_frame_bytes;
        self.corrections += now.corrections - before.corrections;
    }
}

impl Latency {
    /// Records the wait for something that has just happened. It counts from when it was due to be asked for, not from
    /// when it was, so that a stall which holds requests back still shows.
    pub fn record_since(&mut self, due: Instant) {
        let micros = due.elapsed().as_micros() as u64;
        self.all.saturating_record(micros);
        self.recent.saturating_record(micros);
    }

    /// The 99th percentile since the last call, in milliseconds.
    pub fn take_recent_p99(&mut self) -> Option<f64> {
        let p99 = (!self.recent.is_empty()).then(|| self.recent.value_at_quantile(0.99) as f64 / 1e3);
        self.recent.reset();
        p99
    }
}

impl Default for Latency {
    fn default() -> Self {
        let empty = Histogram::new_with_max(MAX_LATENCY_MICROS, 3).expect("the bounds are valid");
        Self { all: empty.clone(), recent: empty }
    }
}
