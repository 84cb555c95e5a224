//! 1,000 walking, building players, against a bare QUIC server with as many connections.

mod common;

use anyhow::Result;
use common::{HALF_A_TICK_MS, load_test, note, number, report, report_movement_bytes};

fn main() -> Result<()> {
    let (floor, spread) =
        (number(&load_test("floor", 1000)?, "/server/cpu_cores")?, load_test("spread", 1000)?);
    let figure = |pointer| number(&spread, pointer);

    let (cores, megabytes) = (figure("/server/cpu_cores")?, figure("/server/rss_bytes")? / 1e6);
    report("spread, 1,000 players: server cores", format!("{cores:.2}"), "at most 1.0", cores <= 1.0);
    note("bare QUIC: cores, and the daemon's multiple", format!("{floor:.2}, {:.2}×", cores / floor));
    report("server memory", format!("{megabytes:.0} MB"), "at most 1 GB", megabytes <= 1000.0);
    for (what, pointer, limit) in
        [("tick", "/server/tick_ms", HALF_A_TICK_MS), ("edit acknowledged", "/edit_ack_ms", 100.0)]
    {
        let (p50, p99) =
            (number(&spread, &format!("{pointer}/p50"))?, number(&spread, &format!("{pointer}/p99"))?);
        report(
            &format!("{what}: p50, p99"),
            format!("{p50:.1} ms, {p99:.1} ms"),
            &format!("p99 under {limit:.1} ms"),
            p99 < limit,
        );
    }
    note("edit seen by another player: p99", format!("{:.1} ms", figure("/edit_seen_ms/p99")?));
    note("others seen by each player", format!("{:.1}", figure("/players_seen")?));
    note("sent to each player", format!("{:.1} kB/s", figure("/bytes_per_player_second")? / 1e3));
    report_movement_bytes(&spread)
}
