//! What a run found, as JSON and as a table.

use std::fmt;
use std::net::SocketAddr;

use serde::Serialize;

use crate::Metrics;
use crate::args::Args;
use crate::scenario::{STEP, Scenario};
use crate::tally::{Latency, Tally};
use crate::window::{Second, Window};

/// A distribution's curve has this many points for each nine of its percentiles, up to 99.99.
const POINTS_PER_NINE: u32 = 16;
pub const NINES: u32 = 4;

/// `docs/loadtest.md` describes the fields. Scripts rely on their names.
#[derive(Serialize)]
pub struct Report {
    pub scenario: Scenario,
    pub address: SocketAddr,
    pub players: u32,
    pub seconds: u32,
    pub view_radius: u8,
    pub players_connected: u32,
    pub connect_failures: u64,
    pub disconnects: u64,
    pub returns: u64,
    pub players_seen: f64,
    pub distance_per_player: f64,
    pub rescues: u64,
    pub corrections: u64,
    pub verified_nodes: u64,
    pub mismatched_nodes: u64,
    pub verified_chunks: u64,
    pub mismatched_chunks: u64,
    pub edits_acked: u64,
    pub edits_refused: u64,
    pub edits_unanswered: u64,
    pub edits_unsent: u64,
    pub verified_edit_cells: u64,
    pub lost_edit_cells: u64,
    pub chunks_received: u64,
    pub chunk_bytes: u64,
    pub node_updates_per_player_second: f64,
    pub bytes_per_player_second: f64,
    pub bytes_per_movement_update: f64,
    pub frame_bytes_per_movement_update: f64,
    pub nearest_update_share: Option<f64>,
    pub edit_ack_ms: Distribution,
    pub edit_seen_ms: Distribution,
    pub view_complete_ms: Distribution,
    pub crossing_ms: Distribution,
    pub join_ms: Distribution,
    pub server: Option<Server>,
    pub tester: Tester,
    pub failures: Vec<String>,
    pub notes: Vec<String>,
    pub series: Vec<Second>,
}

#[derive(Serialize)]
pub struct Server {
    pub cpu_cores: f64,
    pub rss_bytes: u64,
    pub tick_ms: Distribution,
    pub tick_overruns: u64,
}

#[derive(Serialize)]
pub struct Tester {
    pub cpu_cores: f64,
    pub lag_ms: Distribution,
}

/// Times in milliseconds, which are 0 if there were no samples.
#[derive(Serialize)]
pub struct Distribution {
    pub p50: f64,
    pub p99: f64,
    pub max: f64,
    pub count: u64,
    /// Points of `(nines, time)`, where 2 nines are the 99th percentile.
    #[serde(skip)]
    pub curve: Vec<(f64, f64)>,
}

impl Report {
    /// The report of a run that has not been checked yet.
    pub fn new(args: &Args, address: SocketAddr, tally: &Tally, window: Window) -> Self {
        let player_seconds = (f64::from(tally.joined) * f64::from(args.seconds)).max(1.0);
        let edits_unanswered = tally.edits_sent - tally.edits_acked - tally.edits_refused.count;
        let per_update = |bytes: u64| match tally.window.movement_updates {
            0 => 0.0,
            updates => bytes as f64 / updates as f64,
        };
        let (came, due) = tally.neighbour_updates;
        let lag_ms = Distribution::of(&tally.lag);
        let failures = [
            tally.connect_failures.describe("failures to connect"),
            tally.disconnects.describe("disconnects"),
            (edits_unanswered > 0).then(|| format!("unanswered edits: {edits_unanswered}")),
        ];
        let notes = [
            tally.edits_refused.describe("Refused edits"),
            window
                .reading_error
                .map(|error| format!("Some or all of the server's figures are missing: {error}.")),
            (lag_ms.p99 > STEP.as_secs_f64() * 1e3)
                .then(|| "The tester fell behind its own schedule, and the latencies include that.".into()),
        ];
        Self {
            scenario: args.scenario,
            address,
            players: args.players,
            seconds: args.seconds,
            view_radius: args.view_radius,
            players_connected: tally.joined,
            connect_failures: tally.connect_failures.count,
            disconnects: tally.disconnects.count,
            returns: tally.returns,
            players_seen: tally.sightings as f64 / tally.steps.max(1) as f64,
            distance_per_player: tally.distance / f64::from(tally.joined.max(1)),
            rescues: tally.rescues,
            corrections: tally.total.corrections,
            verified_nodes: 0,
            mismatched_nodes: 0,
            verified_chunks: 0,
            mismatched_chunks: 0,
            edits_acked: tally.edits_acked,
            edits_refused: tally.edits_refused.count,
            edits_unanswered,
            edits_unsent: tally.edits_unsent,
            verified_edit_cells: 0,
            lost_edit_cells: 0,
            chunks_received: tally.total.chunks,
            chunk_bytes: tally.total.chunk_bytes,
            node_updates_per_player_second: tally.window.node_updates as f64 / player_seconds,
            bytes_per_player_second: tally.window.bytes as f64 / player_seconds,
            bytes_per_movement_update: per_update(tally.window.movement_bytes),
            frame_bytes_per_movement_update: per_update(tally.window.movement_frame_bytes),
            nearest_update_share: (due > 0.0).then(|| (came / due).min(1.0)),
            edit_ack_ms: Distribution::of(&tally.edit_ack),
            edit_seen_ms: Distribution::of(&tally.edit_seen),
            view_complete_ms: Distribution::of(&tally.view_complete),
            crossing_ms: Distribution::of(&tally.crossing),
            join_ms: Distribution::of(&tally.join),
            server: window.server.map(|(first, last)| Server::between(&first, &last, window.peak_rss_bytes)),
            tester: Tester { cpu_cores: window.tester_cpu_cores, lag_ms },
            failures: failures.into_iter().flatten().collect(),
            notes: notes.into_iter().flatten().collect(),
            series: window.series,
        }
    }

    pub fn title(&self) -> String {
        let run = format!("{}: {} players for {} s", self.scenario, self.players, self.seconds);
        if self.scenario == Scenario::Floor {
            run
        } else {
            format!("{run}, view radius {}", self.view_radius)
        }
    }

    pub fn verdict(&self) -> &'static str {
        if self.failures.is_empty() { "PASSED" } else { "FAILED" }
    }

    /// The summary's rows, each a name and its figures.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let Self {
            players_connected, connect_failures, disconnects, returns, players_seen, corrections, ..
        } = self;
        let Self { edits_acked, edits_refused, edits_unanswered, edits_unsent, .. } = self;
        let Self { verified_chunks, mismatched_chunks, verified_edit_cells, lost_edit_cells, .. } = self;
        let Self { distance_per_player: distance, rescues, verified_nodes, mismatched_nodes, .. } = self;
        let (kilobytes, updates) = (self.bytes_per_player_second / 1e3, self.node_updates_per_player_second);

        let mut facts = Vec::new();
        let mut row = |name, figures| facts.push((name, figures));
        row(
            "players",
            format!("{players_connected} connected, {connect_failures} failed to, {disconnects} dropped"),
        );
        if self.scenario == Scenario::JoinStorm {
            row("returns", returns.to_string());
        }
        row("traffic", format!("{kilobytes:.1} kB per player and second"));
        if self.scenario != Scenario::Floor {
            row("nodes", format!("{players_seen:.1} in sight, {updates:.0} updates per player and second"));
            let (entry, framed) = (self.bytes_per_movement_update, self.frame_bytes_per_movement_update);
            row("movement", format!("{entry:.1} bytes an update, {framed:.1} with frames"));
            if let Some(share) = self.nearest_update_share {
                row("nearest 32", format!("updated in {:.1}% of sends", share * 100.0));
            }
            row(
                "walking",
                format!("{distance:.1} blocks each, {corrections} corrections, {rescues} rescues"),
            );
            row(
                "chunks",
                format!("{} received in {:.1} MB", self.chunks_received, self.chunk_bytes as f64 / 1e6),
            );
            let trouble =
                format!("{edits_refused} refused, {edits_unanswered} unanswered, {edits_unsent} unsent");
            row("edits", format!("{edits_acked} acknowledged, {trouble}"));
            row("chunk check", format!("{verified_chunks} verified, {mismatched_chunks} mismatched"));
            row("node check", format!("{verified_nodes} verified, {mismatched_nodes} mismatched"));
            row("edit check", format!("{verified_edit_cells} cells verified, {lost_edit_cells} lost"));
        }
        if let Some(Server { cpu_cores, rss_bytes, tick_ms, tick_overruns }) = &self.server {
            let megabytes = *rss_bytes as f64 / 1e6;
            row("server", format!("{cpu_cores:.3} cores, {megabytes:.0} MB at most"));
            if self.scenario != Scenario::Floor {
                row("ticks", format!("{}, {tick_overruns} overrun", tick_ms.count));
            }
        }
        row("tester", format!("{:.3} cores", self.tester.cpu_cores));
        facts
    }

    /// The distributions that have samples.
    pub fn latencies(&self) -> impl Iterator<Item = (&'static str, &Distribution)> {
        let players = [
            ("edit acknowledged", &self.edit_ack_ms),
            ("edit seen", &self.edit_seen_ms),
            ("view complete", &self.view_complete_ms),
            ("border crossing", &self.crossing_ms),
            ("join", &self.join_ms),
        ];
        let tick = self.server.as_ref().map(|server| ("server tick", &server.tick_ms));
        let all = players.into_iter().chain(tick).chain([("tester lag", &self.tester.lag_ms)]);
        all.filter(|(_, distribution)| distribution.count > 0)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n", self.title())?;
        for (name, figures) in self.facts() {
            writeln!(f, "  {name:<13}{figures}")?;
        }
        writeln!(f, "\n  {:<18}{:>10}{:>10}{:>10}{:>10}", "ms", "p50", "p99", "max", "samples")?;
        for (name, Distribution { p50, p99, max, count, .. }) in self.latencies() {
            writeln!(f, "  {name:<18}{p50:>10.2}{p99:>10.2}{max:>10.2}{count:>10}")?;
        }
        writeln!(f)?;
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))?;
        writeln!(f, "{}", self.verdict())?;
        self.failures.iter().try_for_each(|failure| writeln!(f, "  {failure}"))
    }
}

impl Server {
    fn between(first: &Metrics, last: &Metrics, rss_bytes: u64) -> Self {
        Self {
            cpu_cores: last.cpu_cores_since(first),
            rss_bytes,
            tick_ms: Distribution::new(last.ticks_since(first), |quantile| {
                last.tick_ms_since(first, quantile)
            }),
            tick_overruns: last.tick_overruns_since(first),
        }
    }
}

impl Distribution {
    fn of(latency: &Latency) -> Self {
        Self::new(latency.all.len(), |quantile| latency.all.value_at_quantile(quantile) as f64 / 1e3)
    }

    fn new(count: u64, at: impl Fn(f64) -> f64) -> Self {
        let nines = (0..=NINES * POINTS_PER_NINE).map(|point| f64::from(point) / f64::from(POINTS_PER_NINE));
        // The curve ends where the samples do.
        let nines = nines.take_while(|nines| 10f64.powf(*nines) <= count as f64);
        let curve = nines.map(|nines| (nines, at(1.0 - 0.1f64.powf(nines)))).collect();
        Self { p50: at(0.5), p99: at(0.99), max: at(1.0), count, curve }
    }
}
