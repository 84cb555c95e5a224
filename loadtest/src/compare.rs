//! Two runs side by side.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

use crate::requirement::figure;

/// Runs that differ in these did different work.
const SETUP: [&str; 8] =
    ["scenario", "players", "seconds", "view_radius", "horizon", "network", "behaviours", "transports"];

const FIGURES: [(&str, Better); 24] = [
    ("players_connected", Better::Higher),
    ("disconnects", Better::Lower),
    ("mismatched_chunks", Better::Lower),
    ("mismatched_nodes", Better::Lower),
    ("lost_edit_cells", Better::Lower),
    ("ramp.most_players", Better::Higher),
    ("server.cpu_cores", Better::Lower),
    ("server.rss_bytes", Better::Lower),
    ("server.tick_ms.p50", Better::Lower),
    ("server.tick_ms.p99", Better::Lower),
    ("mbit_per_second.down_per_player", Better::Lower),
    ("node_updates_per_player_second", Better::Higher),
    ("edit_ack_ms.p50", Better::Lower),
    ("edit_ack_ms.p99", Better::Lower),
    ("edit_seen_ms.p50", Better::Lower),
    ("edit_seen_ms.p99", Better::Lower),
    ("crossing_ms.p50", Better::Lower),
    ("crossing_ms.p99", Better::Lower),
    ("join_ms.p50", Better::Lower),
    ("join_ms.p99", Better::Lower),
    ("chat_ms.p99", Better::Lower),
    ("match_ms.p99", Better::Lower),
    ("tester.cpu_cores", Better::Neither),
    ("tester.lag_ms.p99", Better::Neither),
];

#[derive(Serialize)]
pub struct Comparison {
    figures: Vec<Row>,
    notes: Vec<String>,
    /// The figures that got worse by more than the tolerance.
    pub failures: Vec<String>,
}

#[derive(Serialize)]
struct Row {
    field: &'static str,
    before: Option<f64>,
    after: Option<f64>,
    /// `None` if either is missing, or it has risen from 0.
    change_percent: Option<f64>,
}

#[derive(Clone, Copy)]
enum Better {
    Lower,
    Higher,
    Neither,
}

impl Comparison {
    pub fn new(before: &Value, after: &Value, tolerance_percent: Option<u32>) -> Self {
        let differences = SETUP.into_iter().filter(|field| before[field] != after[field]);
        let differences =
            differences.map(|it| format!("The runs differ in {it}: {} and {}.", before[it], after[it]));
        let strained = [("first", before), ("second", after)]
            .into_iter()
            .filter(|(_, report)| report["tester"]["was_limit"] == true)
            .map(|(which, _)| format!("The tester was the limit in the {which} run."));
        let mut comparison =
            Self { figures: Vec::new(), notes: differences.chain(strained).collect(), failures: Vec::new() };
        for (field, better) in FIGURES {
            let (before, after) = (figure(before, field), figure(after, field));
            let change =
                before.zip(after).map(|(old, new)| if old == new { 0.0 } else { (new / old - 1.0) * 100.0 });
            let loss = match better {
                Better::Lower => change,
                Better::Higher => change.map(|change| -change),
                Better::Neither => None,
            };
            if let Some((_, tolerance)) =
                loss.zip(tolerance_percent).filter(|(loss, most)| *loss > (*most).into())
            {
                let [before, after] = [before, after].map(show);
                comparison
                    .failures
                    .push(format!("{field} went from {before} to {after}, over {tolerance}% worse"));
            }
            if before.or(after).is_some() {
                let change_percent = change.filter(|change| change.is_finite());
                comparison.figures.push(Row { field, before, after, change_percent });
            }
        }
        comparison
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "  {:<33}{:>12}{:>12}{:>10}", "", "before", "after", "change")?;
        for Row { field, before, after, change_percent } in &self.figures {
            let change = change_percent.map_or("-".into(), |change| format!("{change:+.1}%"));
            writeln!(f, "  {field:<33}{:>12}{:>12}{change:>10}", show(*before), show(*after))?;
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))?;
        if !self.failures.is_empty() {
            writeln!(f, "FAILED")?;
        }
        self.failures.iter().try_for_each(|failure| writeln!(f, "  {failure}"))
    }
}

fn show(figure: Option<f64>) -> String {
    figure.map_or("-".into(), |figure| ((figure * 1e3).round() / 1e3).to_string())
}
