//! Requirements, the ramp, comparisons, and the tester's word on itself.

use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::harness::{Run, run, start_playing, tester, write};

const SMALL: &str = "--seconds 1 --view-radius 1 --json";

#[test]
fn a_requirement_that_is_not_met_fails_the_run() {
    let bounds = "--require players_connected>=2 --require edits_acked>50 --require chat_ms.p99<1000";
    let run = run(&mut tester(&format!("--players 2 {SMALL} {bounds}")));
    run.assert_says(1, "edits_acked > 50 is not met, with");
    run.assert_says(1, "chat_ms.p99 < 1000 is not met, since the run did not measure it");
    assert_eq!(
        run.json()["requirements"][0],
        json!({"require": "players_connected >= 2", "value": 2.0, "met": true})
    );
    assert_eq!(run.json()["failures"].as_array().unwrap().len(), 2);
}

#[test]
fn a_ramp_reports_the_largest_run_within_the_bounds() {
    let ramp = |flags: &str| run(&mut tester(&format!("--scenario floor {SMALL} --players 2 {flags}")));
    let trials = |run: &Run| {
        let trials = run.json()["ramp"]["trials"].as_array().unwrap().clone();
        Vec::from_iter(trials.iter().map(|trial| trial["players"].as_u64().unwrap()))
    };
    let found = ramp("--ramp-to 20 --require players_connected<=5");
    assert_eq!((found.status, trials(&found)), (Some(0), vec![2, 4, 8, 6, 5]));
    assert_eq!([found.number("ramp.most_players"), found.number("players")], [5.0, 5.0]);

    let capped = ramp("--ramp-to 3 --require disconnects=0");
    assert_eq!(
        (capped.number("ramp.most_players"), &capped.json()["ramp"]["limited_by"]),
        (3.0, &json!("ceiling"))
    );
    // The floor has no edits to time.
    let hopeless = ramp("--ramp-to 3");
    hopeless.assert_says(1, "edit_ack_ms.p99 <= 100 is not met");
    assert_eq!((hopeless.number("ramp.most_players"), trials(&hopeless)), (0.0, vec![2, 1]));
}

#[test]
fn a_mismatch_ends_a_ramp_and_fails_it() {
    let run = run(&mut tester("--scenario crowd --players 4 --seconds 1 --lose-deltas 1 --ramp-to 8 --json"));
    run.assert_says(1, "has another chunk");
    assert_eq!(run.json()["ramp"]["trials"].as_array().unwrap().len(), 1);
}

#[test]
fn a_comparison_shows_the_changes_and_fails_beyond_its_tolerance() {
    let (folder, mut report) =
        (tempfile::tempdir().unwrap(), run(&mut tester(&format!("--players 2 {SMALL}"))).json());
    let before = write(folder.path(), "before.json", &report.to_string());
    report["server"]["rss_bytes"] = json!(report["server"]["rss_bytes"].as_f64().unwrap() * 1.25);
    (report["seconds"], report["join_ms"]["p99"]) = (json!(2), json!(0.001));
    let after = write(folder.path(), "after.json", &report.to_string());
    let compare = |flags: &str| run(tester(&format!("compare --json {flags}")).args([&before, &after]));

    compare("").assert_says(0, "+25.0%");
    compare("--tolerance 30").assert_says(0, "The runs differ in seconds: 1 and 2.");
    let strict = compare("--tolerance 20");
    strict.assert_says(1, "server.rss_bytes went from");
    assert_eq!(strict.json()["failures"].as_array().unwrap().len(), 1);
    run(tester("compare").arg(&before).arg(write(folder.path(), "other.json", "[]")))
        .assert_says(2, "is not a report");
}

#[test]
fn a_tester_that_is_held_up_says_that_it_was_the_limit() {
    let child = start_playing(&mut tester("--players 2 --seconds 3 --view-radius 1 --json"));
    kill_process(Pid::from_child(&child), Signal::STOP).unwrap();
    thread::sleep(Duration::from_millis(500));
    kill_process(Pid::from_child(&child), Signal::CONT).unwrap();
    let run = Run::from(child);
    run.assert_says(0, "THE TESTER WAS THE LIMIT: ");
    assert_eq!(run.json()["tester"]["was_limit"], true);
}
