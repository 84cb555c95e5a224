use std::collections::{BTreeMap, BTreeSet};

use worldd::{Config, Server};

use super::{get, items, scripted};
use crate::support::{Api, Folder, block_on, wait_for};

const ALERTS: &str = include_str!("../../../../monitoring/alerts.yml");
const GRAFANA: &str = include_str!("../../../../monitoring/grafana.json");
const MANUAL: &str = include_str!("../../../../docs/monitoring.md");

/// Each series with its labels.
fn samples(api: &Api) -> BTreeMap<String, f64> {
    let (_, text) = api.raw("GET", "/metrics", &[], "").unwrap();
    let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines
        .map(|line| line.rsplit_once(' ').unwrap())
        .map(|(name, value)| (name.into(), value.parse().unwrap()))
        .collect()
}

fn metrics_in(text: &str) -> BTreeSet<&str> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    words.filter(|word| word.starts_with("worldd_") || word.starts_with("process_")).collect()
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "some figures come from /proc")]
fn the_rules_and_grafana_name_only_what_is_exported_and_the_manual_names_all_of_it() {
    let folder = Folder::new();
    let daemon = folder.serve("--generator void");
    let (_, text) = daemon.api.raw("GET", "/metrics", &[], "").unwrap();
    serde_json::from_str::<serde_json::Value>(GRAFANA).unwrap();
    for file in [ALERTS, GRAFANA] {
        let missing: Vec<_> = metrics_in(file).difference(&metrics_in(&text)).copied().collect();
        assert!(metrics_in(file).len() > 10 && missing.is_empty(), "{missing:?}");
    }
    let families = text.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next());
    assert_eq!(families.collect::<BTreeSet<_>>(), metrics_in(MANUAL));
}

#[test]
fn the_bytes_by_kind_are_those_that_were_sent() {
    let folder = Folder::new();
    let daemon = folder.serve("--generator flat");
    let kind = |name: &str| daemon.api.metric(&format!("worldd_frame_bytes_total{{kind=\"{name}\"}}"));
    assert_eq!(kind("control"), 0.0);
    block_on(async {
        let mut client = daemon.join().await;
        assert!(["chunks", "tables", "nodes", "control"].iter().all(|name| kind(name) > 0.0));
        assert_eq!(["deltas", "chat", "horizon", "commands"].map(kind), [0.0; 4]);
        let edit = r#"{"ops": [{"op": "set", "at": [3, -1, 3], "block": "bricks"}]}"#;
        daemon.api.call("POST", "main/edits", None, edit).unwrap();
        client.say("hello").unwrap();
        client.run_until(|_| kind("deltas") > 0.0 && kind("chat") > 0.0).await.unwrap();
    });
    let samples = samples(&daemon.api);
    let kinds = samples.iter().filter(|(name, _)| name.starts_with("worldd_frame_bytes_total"));
    // What was on its way when the client left is made, and not sent.
    let (made, sent) = (kinds.map(|(_, bytes)| bytes).sum::<f64>(), samples["worldd_sent_bytes_total"]);
    assert!(made / 2.0 < sent && sent <= made, "{sent} of {made}");
    assert!(samples["worldd_received_bytes_total"] > 0.0);
}

#[test]
fn time_goes_to_the_phase_and_the_function_that_took_it() {
    let folder = scripted();
    let daemon = folder.serve("--game game");
    block_on(async { drop(daemon.join().await) });
    let timings = wait_for(|| {
        let (_, timings) = get(&daemon.api, "timings");
        (timings["scripts"][0]["recent"]["count"].as_u64() > Some(20)).then_some(timings)
    });
    let scripts = items(&timings["scripts"]);
    let name =
        |it: &serde_json::Value| format!("{}:{} {}", it["file"], it["line"], it["hook"]).replace('"', "");
    let calls: BTreeMap<_, _> =
        scripts.iter().map(|it| (name(it), it["all"]["count"].as_u64().unwrap())).collect();
    assert_eq!(name(&scripts[0]), "scripts/crowd.luau:1 task");
    let once = ["main.luau:3 start", "main.luau:5 start", "crowd.luau:1 start"];
    assert_eq!(once.map(|name| calls[&format!("scripts/{name}")]), [1; 3]);
    assert!(
        calls["scripts/main.luau:2 tick"].abs_diff(calls["scripts/crowd.luau:1 task"]) <= 1
            && calls.len() == 5
    );
    assert_eq!(timings["rooms"][0]["name"], "main");

    let samples = samples(&daemon.api);
    let phase = |name| samples[&format!("worldd_phase_seconds_total{{phase=\"{name}\"}}")];
    let file = |name| samples[&format!("worldd_script_seconds_total{{file=\"scripts/{name}.luau\"}}")];
    let phases = ["inputs", "game", "loading", "edits", "light", "sends", "commit", "other"].map(phase);
    assert!(phases.iter().all(|seconds| *seconds > 0.0), "{phases:?}");
    assert!(0.0 < file("crowd") && file("crowd") + file("main") < phases.iter().sum());
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "some figures come from /proc")]
fn the_gauges_follow_the_process_the_store_and_the_queues() {
    let folder = Folder::new();
    let daemon = folder.serve("--generator void");
    let (api, pid) = (&daemon.api, daemon.api.endpoint.pid);
    let listed = |what| std::fs::read_dir(format!("/proc/{pid}/{what}")).unwrap().count() as f64;
    let agrees = |name, what| wait_for(|| Some(api.metric(name)).filter(|count| *count == listed(what)));
    agrees("process_threads", "task");
    let (files, tasks) = (agrees("process_open_fds", "fd"), api.metric("worldd_tasks{runtime=\"http\"}"));
    let sockets: Vec<_> =
        (0..10).map(|_| daemon.dial("GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")).collect();
    wait_for(|| (api.metric("process_open_fds") >= files + 10.0).then_some(()));
    assert!(api.metric("worldd_tasks{runtime=\"http\"}") >= tasks + 10.0);
    drop(sockets);

    let before = api.metric("worldd_store_bytes");
    let fill =
        r#"{"ops": [{"op": "fill", "min": [0, 0, 0], "max": [127, 63, 127], "pattern": "stone,dirt"}]}"#;
    assert_eq!(api.call("POST", "main/edits", None, fill).unwrap().0, 200);
    // A million cells of one bit each.
    wait_for(|| (api.metric("worldd_store_bytes") > before + 131_072.0).then_some(()));
    assert!((1.0..api.metric("worldd_disk_bytes")).contains(&api.metric("worldd_disk_free_bytes")));
    let is_empty =
        |(name, length): (&String, &f64)| !name.starts_with("worldd_queue_length") || *length == 0.0;
    wait_for(|| samples(api).iter().all(is_empty).then_some(()));

    // Two threads take such reads, and each of these takes them minutes.
    let terrain = api.call("PUT", "hills", None, r#"{"generator": "terrain"}"#).unwrap();
    let head = format!("Host: localhost\r\nAuthorization: Bearer {}", api.endpoint.admin_token);
    let map = format!("GET /v1/worlds/hills/map?min=0,0,0&max=4000,255,4000 HTTP/1.1\r\n{head}\r\n\r\n");
    let _callers = [(); 5].map(|()| daemon.dial(&map));
    let queue = |name| api.metric(&format!("worldd_queue_length{{queue=\"{name}\"}}"));
    wait_for(|| ((terrain.0, queue("calls"), queue("reads")) == (200, 5.0, 3.0)).then_some(()));
}

#[test]
fn an_embedded_server_times_its_rooms_whole_and_keeps_no_log() {
    let folder = scripted();
    let mut config = Config::default();
    (config.data, config.game) = (folder.data(), Some(folder.0.path().join("game")));
    (config.listen, config.http) = ("127.0.0.1:0".into(), "127.0.0.1:0".into());
    let server = Server::builder(config).start().unwrap();
    let (endpoint, agent) =
        (server.endpoint().unwrap(), ureq::Agent::config_builder().proxy(None).build().new_agent());
    let get = |route: &str| -> serde_json::Value {
        let request = agent.get(format!("{}/v1/{route}", endpoint.http));
        let request = request.header("Authorization", format!("Bearer {}", endpoint.admin_token));
        request.call().unwrap().body_mut().read_json().unwrap()
    };
    let timings = wait_for(|| {
        Some(get("timings?seconds=1")).filter(|it| it["history"][0]["ticks"]["count"].as_u64() > Some(0))
    });
    let phases = &timings["history"][0]["phases_ms"];
    assert!(phases["other"].as_f64() > Some(0.0) && phases["game"] == 0.0, "{phases}");
    assert_eq!((&timings["rooms"][0]["name"], items(&timings["scripts"]).len()), (&"main".into(), 0));
    assert_eq!(get("logs"), serde_json::json!({"kept": false, "lines": []}));
}
