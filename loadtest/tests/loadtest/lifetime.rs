//! What happens when the tester or the daemon ends in the middle of a run.

use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use worldd_client::Endpoint;
use worldd_loadtest::Daemon;

use crate::harness::{Run, daemon_after, run, start_playing, tester, write};

const LONG_RUN: &str = "--players 2 --seconds 120 --view-radius 1 --json";

/// The process id of the daemon whose temporary folder is the one entry in `parent`.
fn daemon_in(parent: &Path) -> u32 {
    let folder = fs::read_dir(parent).unwrap().next().unwrap().unwrap().path();
    Endpoint::read(folder.join("data")).unwrap().pid
}

/// An orphan that has ended stays a zombie until someone reaps it, and a zombie has no executable.
fn is_running(pid: u32) -> bool {
    fs::read_link(format!("/proc/{pid}/exe")).is_ok()
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "reads /proc")]
fn the_daemon_ends_with_the_tester() {
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        let temporary = tempfile::tempdir().unwrap();
        let mut child = start_playing(tester(LONG_RUN).env("TMPDIR", temporary.path()));
        let daemon = daemon_in(temporary.path());
        assert!(is_running(daemon));
        kill_process(Pid::from_child(&child), signal).unwrap();
        let status = child.wait().unwrap();

        let mut polls = (0..3000).inspect(|_| thread::sleep(Duration::from_millis(10)));
        assert!(polls.any(|_| !is_running(daemon)), "{signal:?}");
        if signal != Signal::KILL {
            assert_eq!((status.code(), fs::read_dir(temporary.path()).unwrap().count()), (Some(1), 0));
        }
    }
}

#[test]
fn a_server_that_stops_fails_the_run() {
    for transport in ["quic", "webtransport", "websocket"] {
        let (mut daemon, folder) = (Daemon::start(1).unwrap(), tempfile::tempdir().unwrap());
        let scenario =
            write(folder.path(), "one.toml", &format!("transports.{transport} = 1\n[behaviours.a]"));
        let child = start_playing(
            tester(LONG_RUN).arg("--scenario").arg(scenario).arg("--data").arg(daemon.data_dir()),
        );
        daemon.stop().unwrap();
        let run = Run::from(child);
        run.assert_says(1, "disconnects: 2; the server closed the connection: the server is stopping (2)");
    }
}

#[test]
fn a_daemon_that_does_not_start_is_quoted() {
    let folder = tempfile::tempdir().unwrap();
    let broken = daemon_after("echo the disk is full >&2; exit 1", folder.path());
    run(tester(LONG_RUN).env("WORLDD_BIN", broken)).assert_says(1, "the disk is full");
}
