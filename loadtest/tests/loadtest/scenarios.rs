//! Each scenario, and each kind of world, passes and does what sets it apart.

use std::fs;

use serde_json::json;
use worldd_loadtest::Daemon;

use crate::harness::{Run, run, tester};

/// The chunks in a view of radius 2.
const VIEW: f64 = 81.0;

fn play(scenario: &str) -> Run {
    let run = run(tester("--players 8 --seconds 2 --view-radius 2 --json --scenario").arg(scenario));
    run.assert_passed();
    assert_eq!(run.number("verified_chunks"), 8.0 * VIEW);
    run
}

#[test]
fn spread_edits_once_a_second_and_reports_every_figure() {
    let run = play("spread");
    let edits = ["edits_acked", "edits_refused", "edits_unsent"].map(|field| run.number(field));
    assert_eq!(edits.iter().sum::<f64>(), 16.0);
    assert_eq!(run.number("verified_edit_cells"), run.number("edits_acked"));
    run.assert_positive(&[
        "chunks_received",
        "chunk_bytes",
        "players_seen",
        "server.cpu_cores",
        "server.rss_bytes",
    ]);
    run.assert_positive(&["node_updates_per_player_second", "bytes_per_player_second", "verified_nodes"]);
    let bytes =
        ["bytes_per_movement_update", "frame_bytes_per_movement_update"].map(|field| run.number(field));
    assert!(9.0 <= bytes[0] && bytes[0] < bytes[1], "{bytes:?}");
    assert!(run.number("distance_per_player") > 4.0);
    for latency in ["edit_ack_ms", "edit_seen_ms", "view_complete_ms", "join_ms", "server.tick_ms"] {
        let [p50, p99, max] = ["p50", "p99", "max"].map(|field| run.number(&format!("{latency}.{field}")));
        assert!(0.0 < p50 && p50 <= p99 && p99 <= max, "{latency}");
    }
}

#[test]
fn cheap_players_walk_edit_and_are_sent_what_whole_ones_are() {
    let flags = "--players 12 --seconds 3 --view-radius 2 --json --verify";
    let [whole, cheap] = ["all", "2"].map(|sample| run(tester(flags).arg(sample)));
    cheap.assert_passed();
    assert_eq!([whole.number("verified_players"), cheap.number("verified_players")], [12.0, 2.0]);
    assert_eq!(cheap.number("verified_chunks"), 2.0 * VIEW + 10.0 * 19.0);
    for field in ["distance_per_player", "edits_acked", "players_seen", "chunks_received"] {
        let share = cheap.number(field) / whole.number(field);
        assert!((0.6..1.6).contains(&share), "{field}: {share}");
    }
}

#[test]
fn the_mixed_load_has_every_behaviour_and_transport_and_gets_light_and_a_horizon() {
    let run = run(&mut tester(
        "--scenario mixed --players 20 --verify 6 --seconds 2 --view-radius 2 --horizon 128 --json",
    ));
    run.assert_passed();
    run.assert_positive(&["light_bytes", "horizon_bytes", "mbit_per_second.up"]);
    assert_eq!(run.json()["transports"], json!({"quic": 4, "webtransport": 14, "websocket": 2}));
    assert_eq!(
        run.json()["behaviours"],
        json!({"walker": 10, "builder": 4, "idler": 3, "explorer": 2, "visitor": 1})
    );
    let frames = run.number("bytes_per_player_second") * 8e-6;
    assert!(run.number("mbit_per_second.down_per_player") > frames);
}

#[test]
fn a_crowd_sees_all_of_itself() {
    let run = play("crowd");
    assert!(run.number("players_seen") > 6.0);
    assert_eq!(run.number("verified_nodes"), 8.0 * 7.0);
    assert!(run.number("nearest_update_share") > 0.5);
}

#[test]
fn explorers_keep_needing_new_views() {
    // Each flies 40 blocks, where a walker makes 10 and crosses one border or none.
    let crossings = play("explore").number("crossing_ms.count");
    assert!(crossings >= 14.0, "{crossings}");
}

#[test]
fn builders_write_some_of_the_same_cells() {
    let run = play("build");
    let (edits, cells) = (run.number("edits_acked"), run.number("verified_edit_cells"));
    assert!(edits > 100.0 && edits < cells && cells < 1.5 * edits, "{edits} edits of {cells} cells");
}

#[test]
fn a_join_storm_leaves_and_returns_without_disconnects() {
    let run = play("join-storm");
    assert_eq!([run.number("returns"), run.number("join_ms.count")], [8.0, 16.0]);
}

#[test]
fn the_floor_costs_something_and_needs_no_daemon() {
    let run = run(tester("--scenario floor --players 8 --seconds 1 --json").env("WORLDD_BIN", "missing"));
    assert_eq!((run.status, run.number("players_connected")), (Some(0), 8.0));
    run.assert_positive(&["server.cpu_cores", "bytes_per_player_second"]);
    run.assert_zero(&["edit_ack_ms.p50", "edit_ack_ms.p99", "server.tick_ms.p99"]);
}

#[test]
fn players_manage_on_flat_ground_and_on_none() {
    for generator in ["flat", "void"] {
        let daemon = Daemon::start_with(2, &["--generator", generator]).unwrap();
        // The default radius is more than this server allows.
        let run = run(tester("--players 4 --seconds 1 --json --data").arg(daemon.data_dir()));
        run.assert_passed();
        assert_eq!([run.number("view_radius"), run.number("verified_chunks")], [2.0, 4.0 * VIEW]);
        run.assert_zero(&["rescues", "corrections"]);
        assert!(run.number("distance_per_player") > 3.0);
    }
}

#[test]
fn the_page_has_plots_and_needs_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("report.html");
    let run = run(tester("--players 2 --seconds 1 --view-radius 1 --html").arg(&path));
    assert!(
        run.stdout.contains("38 verified, 0 mismatched") && run.stdout.ends_with("PASSED\n"),
        "{}",
        run.stdout
    );
    let page = fs::read_to_string(path).unwrap();
    assert!(page.contains("38 verified, 0 mismatched") && page.matches("<polyline").count() >= 8);
    for unwanted in ["src=", "href=", "url(", "@import", "<script", "NaN"] {
        assert!(!page.contains(unwanted), "{unwanted}");
    }
}
