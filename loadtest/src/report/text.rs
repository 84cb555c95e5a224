//! The report as a table, whose rows the page shares.

use std::collections::BTreeMap;
use std::fmt;

use super::{Bandwidth, Distribution, Report, Server, Tester};
use crate::scenario::FLOOR;

type Row = (&'static str, String);

impl Report {
    pub(super) fn title(&self) -> String {
        let run = format!("{}: {} players for {} s", self.scenario, self.players, self.seconds);
        if self.has_game() { format!("{run}, view radius {}", self.view_radius) } else { run }
    }

    pub(super) fn has_game(&self) -> bool {
        self.scenario != FLOOR
    }

    pub(super) fn verdict(&self) -> &'static str {
        if self.failures.is_empty() { "PASSED" } else { "FAILED" }
    }

    /// The summary's rows, each a name and its figures.
    pub(super) fn facts(&self) -> Vec<Row> {
        let mut rows = self.of_connections();
        if self.has_game() {
            rows.extend(self.of_game());
        }
        if let Some(Server { cpu_cores, rss_bytes, tick_ms, tick_overruns }) = &self.server {
            rows.push(("server", format!("{cpu_cores:.3} cores, {:.0} MB at most", megabytes(*rss_bytes))));
            rows.extend(
                self.has_game().then(|| ("ticks", format!("{}, {tick_overruns} overrun", tick_ms.count))),
            );
        }
        let Tester { processes, cpu_cores, rss_bytes, busy_share, .. } = self.tester;
        let (size, busy) = (megabytes(rss_bytes), busy_share * 100.0);
        let processes = if processes > 1 { format!(", in {processes} processes") } else { String::new() };
        rows.push(("tester", format!("{cpu_cores:.3} cores, {size:.0} MB, {busy:.0}% busy{processes}")));
        rows.extend(self.requirements.iter().map(|verdict| ("required", verdict.to_string())));
        if let Some(ramp) = &self.ramp {
            rows.extend(ramp.trials.iter().map(|trial| ("trial", trial.to_string())));
            rows.push(("ramp", ramp.to_string()));
        }
        rows
    }

    /// The distributions that have samples.
    pub(super) fn latencies(&self) -> impl Iterator<Item = (&'static str, &Distribution)> {
        let players = [
            ("edit acknowledged", &self.edit_ack_ms),
            ("edit seen", &self.edit_seen_ms),
            ("view complete", &self.view_complete_ms),
            ("border crossing", &self.crossing_ms),
            ("join", &self.join_ms),
            ("chat", &self.chat_ms),
            ("match", &self.match_ms),
        ];
        let tick = self.server.as_ref().map(|server| ("server tick", &server.tick_ms));
        let all = players.into_iter().chain(tick).chain([("tester lag", &self.tester.lag_ms)]);
        all.filter(|(_, distribution)| distribution.count > 0)
    }

    /// The notes, and last of all whether the tester was the limit.
    pub(super) fn remarks(&self) -> impl Iterator<Item = String> {
        self.notes.iter().cloned().chain(self.tester.warning())
    }

    fn of_connections(&self) -> Vec<Row> {
        let Self { players_connected: connected, connect_failures, disconnects, .. } = self;
        let Bandwidth { down, up, down_per_player, .. } = self.mbit_per_second;
        let shares = |name, counts: &BTreeMap<String, u64>| {
            let shares = Vec::from_iter(counts.iter().map(|(name, count)| format!("{count} {name}")));
            (shares.len() > 1).then(|| (name, shares.join(", ")))
        };
        let link = self.network.and_then(|network| network.link()).map(|link| {
            let (delay, loss) = (link.round_trip.as_millis(), (link.loss * 1e6).round() / 1e4);
            let bandwidth = link.bandwidth_mbit.map_or(String::new(), |mbit| format!(", {mbit} Mbit/s"));
            ("each link", format!("{delay} ms there and back, {loss}% lost{bandwidth}"))
        });
        let relay = self.relay.map(|counts| {
            let [up, down] = [counts.up, counts.down].map(|flow| {
                format!("{} packets ({} lost, {} overflowed)", flow.packets, flow.lost, flow.overflowed)
            });
            ("relay", format!("{down} down, {up} up"))
        });
        let rows = [
            Some((
                "players",
                format!("{connected} connected, {connect_failures} failed to, {disconnects} dropped"),
            )),
            shares("behaviours", &self.behaviours),
            shares("transports", &self.transports),
            (self.returns > 0).then(|| ("returns", self.returns.to_string())),
            link,
            relay,
            Some(("traffic", format!("{:.1} kB per player and second", self.bytes_per_player_second / 1e3))),
            Some(("on the wire", format!("{down:.2} Mbit/s down, {down_per_player:.3} each; {up:.2} up"))),
        ];
        rows.into_iter().flatten().collect()
    }

    fn of_game(&self) -> impl Iterator<Item = Row> {
        let Self { players_seen, node_updates_per_player_second: updates, .. } = self;
        let Self { bytes_per_movement_update: entry, frame_bytes_per_movement_update: framed, .. } = self;
        let Self { distance_per_player: distance, corrections, rescues, chunks_received: chunks, .. } = self;
        let Self { edits_acked, edits_refused, edits_unanswered, edits_unsent, .. } = self;
        let Self { chat_sent, chat_received, chat_refused, commands_sent, commands_refused, .. } = self;
        let Self { verified_players, verified_chunks, mismatched_chunks, matches_asked, .. } = self;
        let Self { verified_nodes, mismatched_nodes, verified_edit_cells, lost_edit_cells, .. } = self;
        let [blocks, light] = [self.chunk_bytes, self.light_bytes].map(megabytes);
        let light = if light > 0.0 { format!(", and {light:.1} MB of light") } else { String::new() };
        let trouble =
            format!("{edits_refused} refused, {edits_unanswered} unanswered, {edits_unsent} unsent");
        let cheap = self.players_connected.saturating_sub(*verified_players);
        let rows = [
            Some((
                "nodes",
                format!("{players_seen:.1} in sight, {updates:.0} updates per player and second"),
            )),
            Some(("movement", format!("{entry:.1} bytes an update, {framed:.1} with frames"))),
            self.nearest_update_share
                .map(|it| ("nearest 32", format!("updated in {:.1}% of sends", it * 100.0))),
            Some((
                "walking",
                format!("{distance:.1} blocks each, {corrections} corrections, {rescues} rescues"),
            )),
            Some(("chunks", format!("{chunks} received in {blocks:.1} MB{light}"))),
            (self.horizon > 0).then(|| {
                ("horizon", format!("{} blocks, in {:.1} MB", self.horizon, megabytes(self.horizon_bytes)))
            }),
            Some(("edits", format!("{edits_acked} acknowledged, {trouble}"))),
            (*chat_sent > 0).then(|| {
                ("chat", format!("{chat_sent} sent, {chat_refused} refused, {chat_received} received"))
            }),
            (*commands_sent > 0)
                .then(|| ("commands", format!("{commands_sent} sent, {commands_refused} refused"))),
            (*matches_asked > 0).then(|| ("matches", format!("{} of {matches_asked}", self.match_ms.count))),
            Some((
                "verified",
                format!("{verified_players} players in full, {cheap} in their nearest chunks"),
            )),
            Some(("chunk check", format!("{verified_chunks} verified, {mismatched_chunks} mismatched"))),
            Some(("node check", format!("{verified_nodes} verified, {mismatched_nodes} mismatched"))),
            Some(("edit check", format!("{verified_edit_cells} cells verified, {lost_edit_cells} lost"))),
        ];
        rows.into_iter().flatten()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n", self.title())?;
        for (name, figures) in self.facts() {
            writeln!(f, "  {name:<13}{figures}")?;
        }
        writeln!(f, "\n  {:<18}{:>10}{:>10}{:>10}{:>10}{:>10}", "ms", "p50", "p95", "p99", "max", "samples")?;
        for (name, Distribution { p50, p95, p99, max, count, .. }) in self.latencies() {
            writeln!(f, "  {name:<18}{p50:>10.2}{p95:>10.2}{p99:>10.2}{max:>10.2}{count:>10}")?;
        }
        writeln!(f)?;
        self.remarks().try_for_each(|remark| writeln!(f, "{remark}"))?;
        writeln!(f, "{}", self.verdict())?;
        self.failures.iter().try_for_each(|failure| writeln!(f, "  {failure}"))
    }
}

fn megabytes(bytes: u64) -> f64 {
    bytes as f64 / 1e6
}
