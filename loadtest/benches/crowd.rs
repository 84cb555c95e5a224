//! 500 walking players who all see each other, against a bare QUIC server with as many connections.

mod common;

use anyhow::Result;
use common::{load_test, note, number, report, report_movement_bytes};

fn main() -> Result<()> {
    let (floor, crowd) = (number(&load_test("floor", 500)?, "/server/cpu_cores")?, load_test("crowd", 500)?);
    let figure = |pointer| number(&crowd, pointer);

    let cores = figure("/server/cpu_cores")?;
    report("crowd, 500 players: server cores", format!("{cores:.2}"), "at most 1.0", cores <= 1.0);
    note("bare QUIC: cores, and the daemon's multiple", format!("{floor:.2}, {:.2}×", cores / floor));
    let (updates, nearest) = (figure("/node_updates_per_player_second")?, figure("/nearest_update_share")?);
    report("node updates for each player and second", format!("{updates:.0}"), "1,000", updates >= 1000.0);
    report(
        "sends that had each of the nearest 32",
        format!("{:.1}%", nearest * 100.0),
        "all",
        nearest >= 0.995,
    );
    note("others seen by each player", format!("{:.1}", figure("/players_seen")?));
    note("tick: p99", format!("{:.1} ms", figure("/server/tick_ms/p99")?));
    report_movement_bytes(&crowd)
}
