use std::collections::BTreeSet;

use rustix::process::Signal;
use serde_json::Value;

use super::{get, items, scripted};
use crate::support::{Folder, block_on, wait_for};

#[test]
fn status_fails_unless_a_daemon_runs() {
    let folder = Folder::new();
    folder.assert_fails("status", 1, "is `worldd serve` running");
    let daemon = folder.serve("--generator flat --tick-rate 20");
    block_on(async {
        let _client = daemon.join().await;
        let status = wait_for(|| {
            Some(folder.json("status")).filter(|it| it["tick"]["count"] != 0 && it["players"] == 1)
        });
        assert!(
            status["ready"] == true && status["rooms"] == 1 && status["tick"]["period_ms"] == 50.0,
            "{status}"
        );
        let text = folder.run("status").stdout;
        assert!(text.contains(" is ready") && text.contains("players        1\n"), "{text}");
    });
    // It leaves its endpoint file behind.
    daemon.signal(Signal::KILL);
    daemon.exit_status();
    let ran = folder.run("status --json");
    assert!(ran.status == 1 && ran.stdout.starts_with("{\"error\"") && ran.stderr.contains("no answer"));
}

#[test]
fn status_fails_and_says_why_while_the_disk_has_no_room() {
    let folder = Folder::new();
    folder.json("get 0,0,0 --generator void");
    std::fs::write(folder.0.path().join("worldd.toml"), "reserve_megabytes = 4_000_000_000").unwrap();
    let daemon = folder.serve("--config worldd.toml");
    wait_for(|| (daemon.api.metric("worldd_read_only") == 1.0).then_some(()));
    let ran = wait_for(|| Some(folder.run("status --json")).filter(|ran| ran.status == 1));
    let status: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert!(status["ready"] == false && status["read_only"] == true, "{status}");
    assert!(ran.stderr.contains("not ready") && ran.stderr.contains("disk"), "{}", ran.stderr);
}

#[test]
fn a_profile_nests_scripts_in_phases_and_phases_in_turns() {
    let folder = scripted();
    let daemon = folder.serve("--game game");
    folder.assert_fails("profile --seconds 60 nowhere/p.json", 1, "can't write nowhere/p.json");
    folder.assert_fails("profile --seconds 60 game", 1, "can't write game");
    folder.assert_fails("profile --seconds 61 p.json", 2, "1..=60");

    // One whose caller hangs up makes room for the next.
    let head = format!("Host: localhost\r\nAuthorization: Bearer {}", daemon.api.endpoint.admin_token);
    let dial = || daemon.dial(&format!("GET /v1/profile?seconds=60 HTTP/1.1\r\n{head}\r\n\r\n"));
    let callers =
        wait_for(|| Some([dial(), dial()]).filter(|_| get(&daemon.api, "profile?seconds=1").0 == 409));
    folder.assert_fails("profile p.json", 1, "another profile");
    drop(callers);
    let (report, trace) = wait_for(|| {
        let ran = Some(folder.run("profile --seconds 1 p.json --json")).filter(|ran| ran.status == 0)?;
        let trace: Value =
            serde_json::from_slice(&std::fs::read(folder.0.path().join("p.json")).unwrap()).unwrap();
        Some((serde_json::from_str::<Value>(&ran.stdout).unwrap(), trace)).filter(|(it, _)| it["slices"] != 0)
    });

    let slices: Vec<_> = items(&trace["traceEvents"]).iter().filter(|event| event["ph"] == "X").collect();
    assert!(report["slices"] == slices.len() && report["full"] == false);
    let span = |slice: &Value| {
        let [start, length] = ["ts", "dur"].map(|name| (slice[name].as_f64().unwrap() * 1e3).round() as u64);
        (start, start + length)
    };
    let paths = slices.iter().map(|inner| {
        let holds = |outer: &&&Value| {
            outer["tid"] == inner["tid"] && span(outer).0 <= span(inner).0 && span(inner).1 <= span(outer).1
        };
        slices.iter().filter(holds).map(|it| it["name"].as_str().unwrap()).collect::<Vec<_>>().join(" > ")
    });
    let paths: BTreeSet<_> = paths.collect();
    assert!(
        paths.contains("main > game > scripts/crowd.luau:1 task") && paths.contains("main > sends"),
        "{paths:?}"
    );
}
