//! The checker fails when there is something to find.

use std::fs;

use worldd_client::Endpoint;
use worldd_loadtest::Daemon;

use crate::harness::{daemon_after, run, tester};

/// At this radius nobody leaves the chunk that lost a delta, which would mend it.
const LOSSY: &str = "--scenario crowd --players 4 --seconds 1 --view-radius 4 --lose-deltas 1 --json";

#[test]
fn a_dropped_delta_fails_the_run() {
    let run = run(&mut tester(LOSSY));
    run.assert_says(1, "player 0 has another chunk");
    assert_eq!([run.number("mismatched_chunks"), run.number("lost_edit_cells")], [1.0, 0.0]);
}

#[test]
fn a_cheap_player_that_drops_deltas_fails_the_run() {
    let flags =
        "--scenario build --players 4 --verify 1 --seconds 1 --lose-deltas 1000 --lose-cheaply --json";
    let run = run(&mut tester(flags));
    run.assert_says(1, "player 1 has another chunk");
    assert_eq!(run.number("verified_players"), 1.0);
}

#[test]
fn a_dropped_delta_fails_a_run_without_a_token() {
    let daemon = Daemon::start(4).unwrap();
    let Endpoint { quic, http, .. } = daemon.endpoint();
    let run = run(&mut tester(&format!("{LOSSY} --server {quic} --http {http}")));
    run.assert_says(1, "player 0 has another chunk");
    assert_eq!(run.number("mismatched_chunks"), 1.0);
}

#[test]
fn dropped_moves_fail_the_run() {
    let run =
        run(&mut tester("--scenario crowd --players 4 --seconds 1 --view-radius 3 --lose-moves --json"));
    run.assert_says(1, "player 0 has player");
    assert_eq!([run.number("mismatched_nodes"), run.number("verified_nodes")], [3.0, 9.0]);
    run.assert_zero(&["mismatched_chunks"]);
}

#[test]
fn edits_that_a_restart_loses_fail_the_run() {
    let folder = tempfile::tempdir().unwrap();
    let forgetful = daemon_after(r#"[ -d "$3" ] && mv "$3" "$3.lost""#, folder.path());
    let run = run(tester("--players 4 --seconds 1 --view-radius 2 --json").env("WORLDD_BIN", forgetful));
    run.assert_says(1, "lost edit cells");
    run.assert_zero(&["verified_edit_cells", "mismatched_chunks"]);
    assert_eq!(run.number("lost_edit_cells"), run.number("edits_acked"));
}

#[test]
fn a_player_who_is_turned_away_fails_the_run() {
    let folder = tempfile::tempdir().unwrap();
    let config = folder.path().join("worldd.toml");
    fs::write(&config, "players.max = 3").unwrap();
    let daemon = Daemon::start_with(1, &["--config", config.to_str().unwrap()]).unwrap();
    let run = run(tester("--players 5 --seconds 1 --json --data").arg(daemon.data_dir()));
    run.assert_says(1, "failures to connect");
    assert!(run.number("connect_failures") >= 2.0);
    assert_eq!(run.number("players_connected") + run.number("connect_failures"), 5.0);
}
