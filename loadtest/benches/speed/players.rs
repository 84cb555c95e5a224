//! Many players, against a bare QUIC server with as many connections.

use std::process::Command;

use anyhow::Result;

use crate::common::{HALF_A_TICK_MS, json_of, load_test, note, number, report, report_movement_bytes};

fn floor_cores(players: u32) -> Result<f64> {
    number(&load_test("floor", players)?, "/server/cpu_cores")
}

pub fn spread() -> Result<()> {
    let half = number(&load_test("spread", 500)?, "/server/cpu_cores")?;
    let (floor, spread) = (floor_cores(1000)?, load_test("spread", 1000)?);
    let figure = |pointer| number(&spread, pointer);

    let (cores, megabytes) = (figure("/server/cpu_cores")?, figure("/server/rss_bytes")? / 1e6);
    report("spread, 1,000 players: server cores", format!("{cores:.2}"), "at most 1.0", cores <= 1.0);
    report(
        "bare QUIC: cores, and the daemon's multiple",
        format!("{floor:.2}, {:.2}×", cores / floor),
        "1.5×",
        cores <= 1.5 * floor,
    );
    let growth = cores / half;
    report(
        "500 players: cores, and the multiple for 1,000",
        format!("{half:.2}, {growth:.2}×"),
        "2×, within 15%",
        (1.7..=2.3).contains(&growth),
    );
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

pub fn crowd() -> Result<()> {
    let (floor, crowd) = (floor_cores(1000)?, load_test("crowd", 1000)?);
    let figure = |pointer| number(&crowd, pointer);

    let cores = figure("/server/cpu_cores")?;
    report("crowd, 1,000 players: server cores", format!("{cores:.2}"), "at most 1.0", cores <= 1.0);
    note("bare QUIC: cores, and the daemon's multiple", format!("{floor:.2}, {:.2}×", cores / floor));
    let (updates, nearest) = (figure("/node_updates_per_player_second")?, figure("/nearest_update_share")?);
    report("node updates for each player and second", format!("{updates:.0}"), "1,500", updates >= 1500.0);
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

pub fn mixed() -> Result<()> {
    let mut tester = Command::new(env!("CARGO_BIN_EXE_worldd-loadtest"));
    let run = json_of(
        tester.args("--scenario mixed --horizon 2048 --players 200 --ramp-to 1600 --seconds 15".split(' ')),
    )?;
    let figure = |pointer| number(&run, pointer);
    note("mixed: the most players with acks at p99 in 100 ms", format!("{:.0}", figure("/players")?));
    let (cores, megabytes) = (figure("/server/cpu_cores")?, figure("/server/rss_bytes")? / 1e6);
    note(
        "  cores, memory and traffic",
        format!("{cores:.2}, {megabytes:.0} MB, {:.1} Mbit/s", figure("/mbit_per_second/down")?),
    );
    Ok(())
}
