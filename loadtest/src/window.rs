//! The measured seconds: starts the players, and reads the server's figures and the tally once a second.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use crate::Metrics;
use crate::process::{cpu_seconds, ensure_uninterrupted, resident_bytes};
use crate::progress::Progress;
use crate::report::{Distribution, Server};
use crate::swarm::Swarm;
use crate::tally::{Tally, Traffic};

#[derive(Default, Serialize, Deserialize)]
pub struct Window {
    pub series: Vec<Second>,
    /// If it was read twice.
    pub server: Option<Server>,
    /// The curve of the server's ticks, which its JSON leaves out.
    pub tick_curve: Vec<(f64, f64)>,
    /// Why a reading failed, if one did.
    pub reading_error: Option<String>,
    pub tester_cpu_cores: f64,
    pub tester_rss_bytes: u64,
    /// The share of the time in which the players' threads had work, whether or not they had a core for it.
    pub tester_busy_share: f64,
    /// The share of the relayed packets that came late.
    pub relay_late_share: f64,
}

/// One second of a run. What had no sample in it is `None`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Second {
    pub second: u32,
    pub server_cpu_cores: Option<f64>,
    pub server_rss_bytes: Option<u64>,
    pub tick_p99_ms: Option<f64>,
    pub tester_cpu_cores: f64,
    pub edits_acked: f64,
    pub chunks_received: f64,
    pub mbit_down: f64,
    pub bytes_per_player: f64,
    pub node_updates_per_player: f64,
    pub edit_ack_p99_ms: Option<f64>,
    pub edit_seen_p99_ms: Option<f64>,
    pub view_complete_p99_ms: Option<f64>,
}

/// The running totals at one moment.
#[derive(Clone)]
struct Reading {
    taken: Instant,
    server: Option<Metrics>,
    tester_cpu_seconds: f64,
    tester_busy_seconds: f64,
    traffic: Traffic,
    edits_acked: u64,
}

pub fn measure(
    swarm: &Swarm,
    seconds: u32,
    read_server: Option<impl Fn() -> Result<Metrics>>,
) -> Result<Window> {
    let mut reading_error = None;
    let mut read = || {
        let server = read_server.as_ref().map(|read| read());
        let server =
            server.and_then(|it| it.inspect_err(|error| reading_error = Some(format!("{error:#}"))).ok());
        let Tally { window: traffic, edits_acked, .. } = *swarm.tally();
        let (tester_cpu_seconds, tester_busy_seconds) = (cpu_seconds(), swarm.busy_seconds());
        Reading {
            taken: Instant::now(),
            server,
            tester_cpu_seconds,
            tester_busy_seconds,
            traffic,
            edits_acked,
        }
    };
    let first = read();
    // The joins belong to no second.
    swarm.tally().view_complete.take_recent_p99();
    swarm.start(first.taken);

    let mut progress = Progress::new("playing", seconds.into());
    let (mut series, mut last) = (Vec::<Second>::new(), first.clone());
    let (mut earliest, mut latest) = (first.server.clone(), None);
    let mut second = 0;
    while second < seconds && swarm.tally().playing > 0 {
        progress.show(second.into(), &series.last().map_or("s".into(), Second::headline));
        // After a slow reading, the seconds that it took are skipped.
        second = (first.taken.elapsed().as_secs() as u32 + 1).min(seconds);
        let due = first.taken + Duration::from_secs(second.into());
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        ensure_uninterrupted()?;
        let now = read();
        series.push(Second::between(&last, &now, second, &mut swarm.tally()));
        match earliest {
            None => earliest = now.server.clone(),
            Some(_) => latest = now.server.clone().or(latest),
        }
        last = now;
    }
    let sizes = series.iter().filter_map(|second| second.server_rss_bytes);
    let rss_bytes = sizes.chain(earliest.as_ref().map(Metrics::rss_bytes)).max().unwrap_or(0);
    let server = earliest.zip(latest).map(|(first, last)| Server {
        cpu_cores: last.cpu_cores_since(&first),
        rss_bytes,
        tick_ms: Distribution::new(last.ticks_since(&first), |quantile| last.tick_ms_since(&first, quantile)),
        tick_overruns: last.tick_overruns_since(&first),
    });
    Ok(Window {
        tick_curve: server.iter().flat_map(|server| server.tick_ms.curve.clone()).collect(),
        server,
        reading_error,
        tester_cpu_cores: last.rate_since(&first, |reading| reading.tester_cpu_seconds),
        tester_rss_bytes: resident_bytes().unwrap_or(0) as u64,
        tester_busy_share: last.rate_since(&first, |reading| reading.tester_busy_seconds).min(1.0),
        relay_late_share: 0.0,
        series,
    })
}

impl Window {
    /// Adds the window of a later shard, which has not read the server. Their players weigh their means.
    pub fn absorb(&mut self, other: Self, players: [u64; 2]) {
        self.tester_cpu_cores += other.tester_cpu_cores;
        self.tester_rss_bytes = self.tester_rss_bytes.saturating_add(other.tester_rss_bytes);
        self.tester_busy_share = self.tester_busy_share.max(other.tester_busy_share);
        self.relay_late_share = self.relay_late_share.max(other.relay_late_share);
        let [own_weight, their_weight] = players.map(|players| players as f64);
        let mean = |own: f64, theirs: f64| {
            (own * own_weight + theirs * their_weight) / (own_weight + their_weight).max(1.0)
        };
        let worse = |own: Option<f64>, theirs: Option<f64>| own.into_iter().chain(theirs).reduce(f64::max);
        for own in &mut self.series {
            // A second that was skipped is covered by the next.
            let at = other.series.partition_point(|theirs| theirs.second < own.second);
            let Some(theirs) = other.series.get(at) else { break };
            own.tester_cpu_cores += theirs.tester_cpu_cores;
            own.edits_acked += theirs.edits_acked;
            own.chunks_received += theirs.chunks_received;
            own.mbit_down += theirs.mbit_down;
            own.bytes_per_player = mean(own.bytes_per_player, theirs.bytes_per_player);
            own.node_updates_per_player = mean(own.node_updates_per_player, theirs.node_updates_per_player);
            own.edit_ack_p99_ms = worse(own.edit_ack_p99_ms, theirs.edit_ack_p99_ms);
            own.edit_seen_p99_ms = worse(own.edit_seen_p99_ms, theirs.edit_seen_p99_ms);
            own.view_complete_p99_ms = worse(own.view_complete_p99_ms, theirs.view_complete_p99_ms);
        }
    }
}

impl Reading {
    fn rate_since(&self, earlier: &Self, total: impl Fn(&Self) -> f64) -> f64 {
        (total(self) - total(earlier)) / self.seconds_since(earlier)
    }

    fn seconds_since(&self, earlier: &Self) -> f64 {
        (self.taken - earlier.taken).as_secs_f64().max(1e-9)
    }
}

impl Second {
    fn between(before: &Reading, now: &Reading, second: u32, tally: &mut Tally) -> Self {
        let server = now.server.as_ref().zip(before.server.as_ref());
        let players = tally.joined.max(1) as f64;
        let ticking = server.filter(|(now, before)| now.ticks_since(before) > 0);
        let rate =
            |total: fn(&Traffic) -> u64| now.rate_since(before, |reading| total(&reading.traffic) as f64);
        Self {
            second,
            server_cpu_cores: server.map(|(now, before)| now.cpu_cores_since(before)),
            server_rss_bytes: now.server.as_ref().map(Metrics::rss_bytes),
            tick_p99_ms: ticking.map(|(now, before)| now.tick_ms_since(before, 0.99)),
            tester_cpu_cores: now.rate_since(before, |reading| reading.tester_cpu_seconds),
            edits_acked: now.rate_since(before, |reading| reading.edits_acked as f64),
            chunks_received: rate(|traffic| traffic.chunks),
            mbit_down: rate(|traffic| traffic.wire.down) * 8e-6,
            bytes_per_player: rate(|traffic| traffic.bytes) / players,
            node_updates_per_player: now.traffic.node_updates_since(&before.traffic)
                / now.seconds_since(before)
                / players,
            edit_ack_p99_ms: tally.edit_ack.take_recent_p99(),
            edit_seen_p99_ms: tally.edit_seen.take_recent_p99(),
            view_complete_p99_ms: tally.view_complete.take_recent_p99(),
        }
    }

    fn headline(&self) -> String {
        let figures = [
            self.server_cpu_cores.map(|cores| format!(", server {cores:.2} cores")),
            self.tick_p99_ms.map(|ms| format!(", tick p99 {ms:.1} ms")),
            self.edit_ack_p99_ms.map(|ms| format!(", edit p99 {ms:.0} ms")),
        ];
        format!("s{}", figures.into_iter().flatten().collect::<String>())
    }
}
