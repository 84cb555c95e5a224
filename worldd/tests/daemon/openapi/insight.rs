//! Real requests to the routes that show a daemon's inside.

use super::contract::Contract;
use crate::insight::scripted;
use crate::support::wait_for;

#[test]
fn every_operation_answers_as_the_file_says() {
    let folder = scripted();
    let daemon = folder.serve("--game game");
    let mut api = Contract::new(&daemon);
    api.ok("GET /v1/status", "");
    let has_all =
        |timings: serde_json::Value| ["history", "rooms", "scripts"].map(|it| timings[it][0].is_object());
    wait_for(|| (has_all(api.ok("GET /v1/timings?seconds=300", "").json()) == [true; 3]).then_some(()));
    wait_for(|| api.ok("GET /v1/logs?after=0&limit=1500", "").json()["lines"][0].is_object().then_some(()));
    api.ok("GET /v1/profile?seconds=1", "");
    api.assert_all_met(|tag| tag == "insight");
    assert_eq!(
        ["GET /v1/cluster", "POST /v1/cluster/hosts/a/drain"].map(|line| api.call(line, "").status),
        [404; 2]
    );

    for route in [
        "timings?seconds=301",
        "timings?second=1",
        "logs?after=-1",
        "logs?limit=0",
        "logs?limit=1501",
        "profile?seconds=0",
        "profile?seconds=61",
        "profile?seconds=1.5",
    ] {
        let answer = api.call(&format!("GET /v1/{route}"), "");
        assert_eq!((answer.status, answer.objection.is_some()), (400, true), "{route}");
    }
}
