//! What all the players of a process count together.

use std::collections::BTreeMap;

use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use worldd_client::Stats;

use crate::net::WireBytes;

/// Further causes are only counted, as each may name a different place.
const MAX_CAUSES: usize = 5;

const MAX_LATENCY_MICROS: u64 = 2 * 86_400 * 1_000_000;

/// What adds up over processes.
trait Sum {
    fn absorb(&mut self, other: Self);
}

/// Declares a struct that adds up field by field, so that none can be forgotten.
macro_rules! summed {
    ($(#[$attribute:meta])* pub struct $name:ident { $($(#[$doc:meta])* pub $field:ident: $kind:ty,)* }) => {
        #[derive(Default, Serialize, Deserialize)]
        $(#[$attribute])*
        pub struct $name { $($(#[$doc])* pub $field: $kind,)* }

        impl Sum for $name {
            fn absorb(&mut self, other: Self) {
                $(self.$field.absorb(other.$field);)*
            }
        }
    };
}

summed! {
    pub struct Tally {
        pub joined: u64,
        /// Those of them who are whole clients, and their numbers by behaviour and by transport.
        pub verified: u64,
        pub behaviours: BTreeMap<String, u64>,
        pub transports: BTreeMap<String, u64>,
        /// Those that have joined, and have neither come to rest at the end nor dropped out.
        pub playing: u64,
        pub returns: u64,
        pub connect_failures: Causes,
        pub disconnects: Causes,

        pub edits_sent: u64,
        pub edits_acked: u64,
        pub edits_refused: Causes,
        /// Edits that were due, but whose player had no room or no chunk for them before it stopped.
        pub edits_unsent: u64,
        pub chat_sent: u64,
        pub chat_received: u64,
        pub chat_refused: Causes,
        pub commands_sent: u64,
        pub commands_refused: Causes,
        pub matches_asked: u64,

        /// From the first connection on.
        pub total: Traffic,
        /// Within the measured seconds.
        pub window: Traffic,
        pub steps: u64,
        /// The other nodes in sight, summed over all steps.
        pub sightings: u64,
        /// In blocks, on the level.
        pub distance: f64,
        /// The teleports of players that were trapped or falling.
        pub rescues: u64,
        /// The updates of watched neighbours that came, and that were due.
        pub neighbour_updates: f64,
        pub neighbour_updates_due: f64,

        pub edit_ack: Latency,
        pub edit_seen: Latency,
        pub view_complete: Latency,
        /// The part of `view_complete` that moving caused, which the joins would otherwise hide.
        pub crossing: Latency,
        pub join: Latency,
        pub chat: Latency,
        pub matched: Latency,
        /// How late the tester itself took each step.
        pub lag: Latency,
    }
}

summed! {
    #[derive(Clone, Copy)]
    pub struct Traffic {
        pub wire: WireBytes,
        pub bytes: u64,
        pub chunks: u64,
        pub chunk_bytes: u64,
        pub light_bytes: u64,
        pub horizon_bytes: u64,
        pub all_movement_bytes: u64,
        /// Only verified players count these.
        pub node_updates: u64,
        pub movement_updates: u64,
        pub movement_bytes: u64,
        pub movement_frame_bytes: u64,
        pub corrections: u64,
    }
}

/// How often something went wrong, and the first few reasons.
#[derive(Default, Serialize, Deserialize)]
pub struct Causes {
    pub count: u64,
    reasons: BTreeMap<String, u64>,
}

/// Waiting times, in microseconds. It travels as the value and the count of each bucket that has any.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Vec<(u64, u64)>", into = "Vec<(u64, u64)>")]
pub struct Latency {
    pub all: Histogram<u64>,
    recent: Histogram<u64>,
}

impl Tally {
    pub fn absorb(&mut self, other: Self) {
        Sum::absorb(self, other);
    }
}

impl Causes {
    pub fn add(&mut self, reason: String) {
        self.count += 1;
        self.note(reason, 1);
    }

    /// A line that starts with `what`, unless it never happened.
    pub fn describe(&self, what: &str) -> Option<String> {
        let reasons: Vec<_> =
            self.reasons.iter().map(|(reason, times)| format!("{reason} ({times})")).collect();
        (self.count > 0).then(|| format!("{what}: {}; {}", self.count, reasons.join("; ")))
    }

    fn note(&mut self, reason: String, times: u64) {
        if self.reasons.len() < MAX_CAUSES || self.reasons.contains_key(&reason) {
            self.reasons.entry(reason).or_default().absorb(times);
        }
    }
}

impl Traffic {
    /// Adds what a client received between two looks at its totals.
    pub fn add(&mut self, before: Stats, now: Stats, wire: WireBytes, is_verified: bool) {
        self.wire += wire;
        self.bytes += now.bytes_received - before.bytes_received;
        self.chunks += now.chunks_received - before.chunks_received;
        self.chunk_bytes += now.chunk_bytes - before.chunk_bytes;
        self.light_bytes += now.light_bytes - before.light_bytes;
        self.horizon_bytes += now.horizon_bytes - before.horizon_bytes;
        self.all_movement_bytes += now.movement_bytes - before.movement_bytes;
        if is_verified {
            self.node_updates += now.node_updates - before.node_updates;
            self.movement_updates += now.movement_updates - before.movement_updates;
            self.movement_bytes += now.movement_bytes - before.movement_bytes;
            self.movement_frame_bytes += now.movement_frame_bytes - before.movement_frame_bytes;
            self.corrections += now.corrections - before.corrections;
        }
    }

    /// The node updates of all players since an earlier total. Those who skim are taken to have had as many in each
    /// byte of movement as the verified.
    pub fn node_updates_since(&self, earlier: &Self) -> f64 {
        let since = |total: fn(&Self) -> u64| (total(self) - total(earlier)) as f64;
        let scale = since(|it| it.all_movement_bytes).max(1.0) / since(|it| it.movement_bytes).max(1.0);
        since(|it| it.node_updates) * scale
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

impl From<Latency> for Vec<(u64, u64)> {
    fn from(latency: Latency) -> Self {
        latency
            .all
            .iter_recorded()
            .map(|bucket| (bucket.value_iterated_to(), bucket.count_at_value()))
            .collect()
    }
}

impl From<Vec<(u64, u64)>> for Latency {
    fn from(buckets: Vec<(u64, u64)>) -> Self {
        let mut latency = Self::default();
        buckets.into_iter().for_each(|(micros, count)| latency.all.saturating_record_n(micros, count));
        latency
    }
}

impl Sum for u64 {
    fn absorb(&mut self, other: Self) {
        *self = self.saturating_add(other);
    }
}

impl Sum for f64 {
    fn absorb(&mut self, other: Self) {
        *self += other;
    }
}

impl Sum for WireBytes {
    fn absorb(&mut self, other: Self) {
        *self += other;
    }
}

impl Sum for BTreeMap<String, u64> {
    fn absorb(&mut self, other: Self) {
        other.into_iter().for_each(|(key, count)| self.entry(key).or_default().absorb(count));
    }
}

impl Sum for Causes {
    fn absorb(&mut self, other: Self) {
        self.count.absorb(other.count);
        other.reasons.into_iter().for_each(|(reason, times)| self.note(reason, times));
    }
}

impl Sum for Latency {
    fn absorb(&mut self, other: Self) {
        self.all.add(other.all).expect("all have the same bounds");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_percentiles_are_those_of_all_the_samples() {
        let (mut all, mut sum, mut parts) = (Latency::default(), Tally::default(), <[Tally; 2]>::default());
        // The second part has few samples, and all the slow ones.
        for sample in 1..=10_000 {
            all.all.saturating_record(sample * sample);
            parts[usize::from(sample > 9_950)].join.all.saturating_record(sample * sample);
        }
        for part in parts {
            sum.absorb(serde_json::from_str(&serde_json::to_string(&part).unwrap()).unwrap());
        }
        assert!(sum.join.all == all.all);
    }
}
