//! Mistakes are explained, and found before the run.

use crate::harness::{limited_tester, run, tester};

#[test]
fn wrong_flags_exit_with_2() {
    for (flags, words) in [
        ("--players 0", "1..=100000"),
        ("--seconds 0", "1..=86400"),
        ("--view-radius 33", "1..=32"),
        ("--scenario stroll", "join-storm"),
        ("--verify 0", "or all"),
        ("--loss 5", "such as 0.01"),
        ("--arrivals-per-second 0", "from 0.01"),
        ("--require join_ms.p90<5", "the nearest is join_ms.p9"),
        ("--shard 0/2", "1/3"),
        ("--shard 1/2", "name it with --server"),
        ("--processes 3 --players 2", "at least as many"),
        ("--ramp-to 50", "less than the 100"),
        ("compare missing.json missing.json", "can't read missing.json"),
        ("--data here --server 127.0.0.1:1", "cannot be used with"),
        ("--scenario floor --data here", "a server of its own"),
        ("--http http://127.0.0.1:1", "--server"),
        ("--server 127.0.0.1", "HOST:PORT"),
        ("--server 127.0.0.1:1 --http ftp://127.0.0.1:1", "HTTP or HTTPS"),
        ("--server 127.0.0.1:1 --cert-sha256 abc", "64 hexadecimal digits"),
    ] {
        // With so few open files, flags that were wrongly accepted still reach no server.
        let run = run(&mut limited_tester("-n 64", flags));
        run.assert_says(2, words);
        assert_eq!(run.stdout, "");
    }
}

#[test]
fn an_unwritable_report_fails_first_and_a_failed_start_leaves_none() {
    let folder = tempfile::tempdir().unwrap();
    let attempt =
        |page: &str| run(tester("--data").arg(folder.path()).arg("--html").arg(folder.path().join(page)));
    attempt("missing/report.html").assert_says(1, "can't write the report");
    attempt("report.html").assert_says(1, "is `worldd serve` running");
    assert!(!folder.path().join("report.html").exists());
}

#[test]
fn the_soft_limit_on_open_files_is_raised_and_a_hard_one_explained() {
    let flags = "--scenario floor --players 80 --seconds 1 --json";
    let raised = run(&mut limited_tester("-S -n 64", flags));
    assert_eq!((raised.status, raised.number("players_connected")), (Some(0), 80.0));
    run(&mut limited_tester("-n 64", flags)).assert_says(1, "the hard limit is 64");
}
