//! Several processes, and shards that know each other only through the server.

use std::path::PathBuf;

use worldd_loadtest::Daemon;

use crate::harness::{Run, daemon_after, run, start, tester, write};

/// Builders stand together, so players of different shards reach the same cells.
const BUILDERS: &str = "--scenario build --players 7 --verify 4 --seconds 2 --view-radius 2 --json";

fn assert_whole(run: &Run) {
    run.assert_passed();
    assert_eq!([run.number("tester.processes"), run.number("verified_players")], [2.0, 4.0]);
    assert_eq!(run.number("verified_chunks"), 4.0 * 81.0 + 3.0 * 19.0);
    assert_eq!(
        [run.number("join_ms.count"), run.number("edit_ack_ms.count")],
        [7.0, run.number("edits_acked")]
    );
    let edits = ["edits_acked", "edits_refused", "edits_unsent"].map(|field| run.number(field));
    assert_eq!(edits.iter().sum::<f64>(), 7.0 * 20.0);
    // Each sees the other shard's players too.
    assert!(run.number("players_seen") > 4.0);
    run.assert_positive(&["server.cpu_cores", "server.tick_ms.count"]);
}

#[test]
fn processes_make_one_report() {
    assert_whole(&run(tester(BUILDERS).args(["--processes", "2"])));
    let floor = run(&mut tester("--scenario floor --players 5 --seconds 1 --processes 2 --json"));
    assert_eq!((floor.status, floor.number("players_connected")), (Some(0), 5.0));
}

#[test]
fn what_any_process_has_lost_fails_the_run() {
    let folder = tempfile::tempdir().unwrap();
    let forgetful = daemon_after(r#"[ -d "$3" ] && mv "$3" "$3.lost""#, folder.path());
    let flags = "--scenario crowd --players 4 --seconds 1 --processes 2 --lose-deltas 1 --json";
    let run = run(tester(flags).env("WORLDD_BIN", forgetful));
    run.assert_says(1, "player 2 has another chunk");
    assert_eq!(
        [run.number("mismatched_chunks"), run.number("lost_edit_cells")],
        [2.0, run.number("edits_acked")]
    );
}

#[test]
fn the_reports_of_shards_that_played_together_are_merged_and_judged() {
    let (daemon, folder) = (Daemon::start(2).unwrap(), tempfile::tempdir().unwrap());
    let play = |name: &str| {
        let flags = |shard| format!("{BUILDERS} --require players_connected==7 --shard {shard}/2 --data");
        let shards = [1, 2].map(|shard| (shard, start(tester(&flags(shard)).arg(daemon.data_dir()))));
        shards.map(|(shard, child)| {
            let run = Run::from(child);
            run.assert_says(0, &format!("This is shard {shard}/2 alone"));
            write(folder.path(), &format!("{name}-{shard}.json"), &run.stdout)
        })
    };
    let merge = |reports: &[&PathBuf]| run(tester("merge --json").args(reports));
    let ([first, second], [_, later]) = (play("first"), play("later"));

    let whole = merge(&[&second, &first]);
    assert_whole(&whole);
    assert_eq!(whole.json()["requirements"][0]["met"], true);
    run(tester("merge --json --require disconnects>0").args([&first, &second])).assert_says(1, "is not met");
    merge(&[&first]).assert_says(2, "each of the 2 shards is needed once");
    merge(&[&first, &first]).assert_says(2, "each of the 2 shards is needed once");
    merge(&[&first, &later]).assert_says(2, "did not play together");
    merge(&[&write(folder.path(), "whole.json", &whole.stdout)])
        .assert_says(2, "not the report of a --shard");
}

#[test]
fn shards_with_different_flags_both_give_up() {
    let daemon = Daemon::start(1).unwrap();
    let shards = ["--shard 1/2 --players 4 --data", "--shard 2/2 --players 6 --data"];
    for child in shards.map(|flags| start(tester(flags).arg(daemon.data_dir()))) {
        Run::from(child).assert_says(2, "other flags");
    }
}
