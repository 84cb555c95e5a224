//! What a run found: as JSON here, and as a table and a page beside it.

mod html;
mod plot;
mod tester;
mod text;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::tester::Tester;
use crate::part::Part;
use crate::plan::Network;
use crate::ramp::Ramp;
use crate::relay::Counts;
use crate::requirement::{Requirement, Verdict};
use crate::tally::{Latency, Traffic};
use crate::window::Second;

/// A distribution's curve has this many points for each nine of its percentiles, up to 99.99.
const POINTS_PER_NINE: u32 = 16;
const NINES: u32 = 4;

/// `docs/loadtest.md` describes the fields. Scripts rely on their names.
#[derive(Serialize)]
pub struct Report {
    pub scenario: String,
    pub address: String,
    pub players: u32,
    pub seconds: u32,
    pub view_radius: u8,
    pub horizon: u16,
    pub network: Option<Network>,
    pub players_connected: u64,
    pub verified_players: u64,
    pub behaviours: BTreeMap<String, u64>,
    pub transports: BTreeMap<String, u64>,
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
    pub chat_sent: u64,
    pub chat_received: u64,
    pub chat_refused: u64,
    pub commands_sent: u64,
    pub commands_refused: u64,
    pub matches_asked: u64,
    pub chunks_received: u64,
    pub chunk_bytes: u64,
    pub light_bytes: u64,
    pub horizon_bytes: u64,
    pub node_updates_per_player_second: f64,
    pub bytes_per_player_second: f64,
    pub mbit_per_second: Bandwidth,
    pub bytes_per_movement_update: f64,
    pub frame_bytes_per_movement_update: f64,
    pub nearest_update_share: Option<f64>,
    pub edit_ack_ms: Distribution,
    pub edit_seen_ms: Distribution,
    pub view_complete_ms: Distribution,
    pub crossing_ms: Distribution,
    pub join_ms: Distribution,
    pub chat_ms: Distribution,
    pub match_ms: Distribution,
    pub server: Option<Server>,
    pub tester: Tester,
    pub relay: Option<Counts>,
    pub requirements: Vec<Verdict>,
    pub ramp: Option<Ramp>,
    pub failures: Vec<String>,
    pub notes: Vec<String>,
    pub series: Vec<Second>,
    /// What a merge needs of a shard.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<Part>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Server {
    pub cpu_cores: f64,
    pub rss_bytes: u64,
    pub tick_ms: Distribution,
    pub tick_overruns: u64,
}

#[derive(Serialize)]
pub struct Bandwidth {
    pub down: f64,
    pub up: f64,
    pub down_per_player: f64,
    pub up_per_player: f64,
}

/// Times in milliseconds, which are 0 if there were no samples.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Distribution {
    pub p50: f64,
    pub p95: f64,
    pub p99: f64,
    pub max: f64,
    pub count: u64,
    /// Points of `(nines, time)`, where 2 nines are the 99th percentile.
    #[serde(skip)]
    pub curve: Vec<(f64, f64)>,
}

impl Report {
    pub fn new(part: &Part, requirements: &[Requirement]) -> Self {
        let mut report = Self::unjudged(part);
        let json = report.json();
        report.requirements = requirements.iter().map(|requirement| requirement.judge(&json)).collect();
        report.failures.extend(report.requirements.iter().filter(|it| !it.met).map(Verdict::to_string));
        report
    }

    /// The report of one shard, which can be merged with the others'.
    pub fn of_shard(part: Part) -> Self {
        let mut report = Self::unjudged(&part);
        let (number, count) = (part.shards[0], part.setup.shard_count);
        report.notes.push(format!("This is shard {number}/{count} alone. Merge the JSON reports of all."));
        Self { part: Some(part), ..report }
    }

    /// A report that has every figure.
    pub fn blank() -> Self {
        let (server, relay) = (Some(Server::default()), Some(Counts::default()));
        Self { server, relay, nearest_update_share: Some(0.0), ..Self::unjudged(&Part::default()) }
    }

    pub fn json(&self) -> Value {
        serde_json::to_value(self).expect("all its keys are strings")
    }

    /// Whether the server or a player held something wrong, which no load excuses.
    pub fn has_mismatch(&self) -> bool {
        self.mismatched_chunks > 0 || self.mismatched_nodes > 0 || self.lost_edit_cells > 0
    }

    fn unjudged(part: &Part) -> Self {
        let Part { setup, tally, window, nodes, chunks, edits, .. } = part;
        let per = |total: u64, count: u64| total as f64 / count.max(1) as f64;
        let per_second = |total: u64, players: u64| per(total, players) / f64::from(setup.seconds.max(1));
        let mbit = |bytes: u64, players: u64| per_second(bytes, players) * 8e-6;
        let (traffic, answered) = (tally.window, tally.edits_acked.saturating_add(tally.edits_refused.count));
        let per_update =
            |bytes| if traffic.movement_updates == 0 { 0.0 } else { per(bytes, traffic.movement_updates) };
        let node_updates = traffic.node_updates_since(&Traffic::default()).round() as u64;
        let edits_unanswered = tally.edits_sent.saturating_sub(answered);
        let failures = [
            tally.connect_failures.describe("failures to connect"),
            tally.disconnects.describe("disconnects"),
            (edits_unanswered > 0).then(|| format!("unanswered edits: {edits_unanswered}")),
            chunks.describe("mismatched chunks"),
            nodes.describe("mismatched nodes"),
            edits.describe("lost edit cells"),
        ];
        let missing = |error| format!("Some or all of the server's figures are missing: {error}.");
        let notes = [
            tally.edits_refused.describe("Refused edits"),
            tally.chat_refused.describe("Refused chat lines and slash commands"),
            tally.commands_refused.describe("Refused commands"),
            window.reading_error.as_ref().map(missing),
        ];
        let mut server = window.server.clone();
        server.iter_mut().for_each(|server| server.tick_ms.curve.clone_from(&window.tick_curve));
        Self {
            scenario: setup.scenario.clone(),
            address: setup.address.clone(),
            players: setup.players,
            seconds: setup.seconds,
            view_radius: setup.view_radius,
            horizon: setup.horizon,
            network: setup.network.link().map(|_| setup.network),
            players_connected: tally.joined,
            verified_players: tally.verified,
            behaviours: tally.behaviours.clone(),
            transports: tally.transports.clone(),
            connect_failures: tally.connect_failures.count,
            disconnects: tally.disconnects.count,
            returns: tally.returns,
            players_seen: per(tally.sightings, tally.steps),
            distance_per_player: tally.distance / tally.joined.max(1) as f64,
            rescues: tally.rescues,
            corrections: tally.total.corrections,
            verified_nodes: nodes.right,
            mismatched_nodes: nodes.wrong,
            verified_chunks: chunks.right,
            mismatched_chunks: chunks.wrong,
            edits_acked: tally.edits_acked,
            edits_refused: tally.edits_refused.count,
            edits_unanswered,
            edits_unsent: tally.edits_unsent,
            verified_edit_cells: edits.right,
            lost_edit_cells: edits.wrong,
            chat_sent: tally.chat_sent,
            chat_received: tally.chat_received,
            chat_refused: tally.chat_refused.count,
            commands_sent: tally.commands_sent,
            commands_refused: tally.commands_refused.count,
            matches_asked: tally.matches_asked,
            chunks_received: tally.total.chunks,
            chunk_bytes: tally.total.chunk_bytes,
            light_bytes: tally.total.light_bytes,
            horizon_bytes: tally.total.horizon_bytes,
            node_updates_per_player_second: per_second(node_updates, tally.joined),
            bytes_per_player_second: per_second(traffic.bytes, tally.joined),
            mbit_per_second: Bandwidth {
                down: mbit(traffic.wire.down, 1),
                up: mbit(traffic.wire.up, 1),
                down_per_player: mbit(traffic.wire.down, tally.joined),
                up_per_player: mbit(traffic.wire.up, tally.joined),
            },
            bytes_per_movement_update: per_update(traffic.movement_bytes),
            frame_bytes_per_movement_update: per_update(traffic.movement_frame_bytes),
            nearest_update_share: (tally.neighbour_updates_due > 0.0)
                .then(|| (tally.neighbour_updates / tally.neighbour_updates_due).min(1.0)),
            edit_ack_ms: Distribution::of(&tally.edit_ack),
            edit_seen_ms: Distribution::of(&tally.edit_seen),
            view_complete_ms: Distribution::of(&tally.view_complete),
            crossing_ms: Distribution::of(&tally.crossing),
            join_ms: Distribution::of(&tally.join),
            chat_ms: Distribution::of(&tally.chat),
            match_ms: Distribution::of(&tally.matched),
            server,
            tester: Tester::of(part),
            relay: part.relayed,
            requirements: Vec::new(),
            ramp: None,
            failures: failures.into_iter().flatten().chain(part.failures.clone()).collect(),
            notes: notes.into_iter().flatten().chain(part.notes.clone()).collect(),
            series: window.series.clone(),
            part: None,
        }
    }
}

impl Distribution {
    pub fn new(count: u64, at: impl Fn(f64) -> f64) -> Self {
        let nines = (0..=NINES * POINTS_PER_NINE).map(|point| f64::from(point) / f64::from(POINTS_PER_NINE));
        // The curve ends where the samples do.
        let nines = nines.take_while(|nines| 10f64.powf(*nines) <= count as f64);
        let curve = nines.map(|nines| (nines, at(1.0 - 0.1f64.powf(nines)))).collect();
        Self { p50: at(0.5), p95: at(0.95), p99: at(0.99), max: at(1.0), count, curve }
    }

    fn of(latency: &Latency) -> Self {
        Self::new(latency.all.len(), |quantile| latency.all.value_at_quantile(quantile) as f64 / 1e3)
    }
}
