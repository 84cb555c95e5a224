//! Real requests to the operations on rooms, values, analytics and the game, with a daemon that runs one.

use serde_json::{Value, json};
use worldd_client::{Client, CloseCode, Error};

use super::contract::Contract;
use crate::support::{Daemon, Folder, block_on, wait_for};

/// Those of the operations that are tried here.
pub const TAGS: [&str; 3] = ["rooms", "storage", "game"];

const PLAYERS_VALUES: &str = "/v1/storage/players/0123456789abcdef0123456789abcdef";

const MANIFEST: &str = r#"
format = 1
name = "Sample"
kit = true
world.generator = "flat"
rooms.arena = { generator = "flat", players = 1 }
"#;

const SCRIPT: &str = r#"
game.on("join", function(player)
	analytics.funnel(player, "tour", 2, { label = "joined", fields = { side = "red" } })
	analytics.gained(player, "coins", 2.5, "chest")
	analytics.event(nil, "visit")
end)
"#;

#[test]
fn every_operation_succeeds_as_the_file_says() {
    let folder = Folder::new();
    let daemon = serve(&folder);
    let mut api = Contract::new(&daemon);
    block_on(move_a_player(&daemon, &mut api));
    for shelf in ["/v1/storage/project", PLAYERS_VALUES] {
        keep_values(&mut api, shelf);
    }
    read_analytics(&mut api);
    fetch_assets(&mut api);
    change_versions(&folder, &mut api);
    let level = api.ok("GET /v1/game/levels/one", "").json().to_string();
    assert_eq!(api.ok("GET /v1/game/levels", "").json()["writable"], false);
    assert_eq!(api.call("PUT /v1/game/levels/one", &level).status, 409);
    drop(daemon);
    let daemon = folder.start("dev game --listen 127.0.0.1:0 --http 127.0.0.1:0");
    let met = api.met;
    let mut api = Contract::new(&daemon);
    api.met = met;
    api.ok("PUT /v1/game/levels/one", &level);
    api.assert_all_met(|tag| TAGS.contains(&tag));
}

#[test]
fn every_refusal_is_as_the_file_says() {
    let folder = Folder::new();
    let daemon = serve(&folder);
    let mut api = Contract::new(&daemon);
    // The schemas are enough to tell that these are wrong.
    for (line, body) in [
        ("POST /v1/rooms", ""),
        ("POST /v1/rooms", r#"{"kind": "arena", "options": [1]}"#),
        ("POST /v1/rooms", r#"{"kind": "arena", "op": "stop"}"#),
        ("POST /v1/match", r#"{"kind": "arena", "players": "ann"}"#),
        ("POST /v1/rooms/main/players", r#"{"players": [], "room": "arena"}"#),
        ("PUT /v1/rooms/main/lock", "{}"),
        ("POST /v1/rooms/a.b/stop", ""),
        ("POST /v1/players/ann/kick", r#"{"raeson": "none"}"#),
        ("GET /v1/storage/players/ann", ""),
        ("GET /v1/storage/project?limit=1001", ""),
        ("GET /v1/storage/project/a+b", ""),
        ("PUT /v1/storage/project/a", "{"),
        ("GET /v1/analytics/events?format=xml", ""),
        ("GET /v1/analytics/events?by=side", ""),
    ] {
        let answer = api.call(line, body);
        assert_eq!((answer.status, answer.objection.is_some()), (400, true), "{line} {body}");
    }

    api.ok("POST /v1/rooms", r#"{"kind": "arena", "name": "one"}"#);
    api.ok("PUT /v1/storage/project/a", "1");
    api.ok("PUT /v1/storage/project/b", "1");
    let long = "x".repeat(70_000);
    for (line, body, status, code) in [
        ("GET /v1/analytics?since=lately", "", 400, "invalid"),
        ("PUT /v1/game", "dear diary", 400, "invalid"),
        ("POST /v1/game/try", "dear diary", 400, "invalid"),
        ("POST /v1/rooms", r#"{"kind": "cellar"}"#, 404, "not_found"),
        ("POST /v1/rooms/main/players", r#"{"players": ["nobody"]}"#, 404, "not_found"),
        ("POST /v1/rooms/cellar/stop", "", 404, "not_found"),
        ("POST /v1/players/nobody/leave", "", 404, "not_found"),
        ("POST /v1/players/nobody/kick", "", 404, "not_found"),
        ("GET /v1/storage/project/c", "", 404, "not_found"),
        ("POST /v1/game/rollback", "", 404, "not_found"),
        (&format!("GET /content/{}", "0".repeat(64)), "", 404, "not_found"),
        ("POST /v1/rooms", r#"{"kind": "arena", "name": "one"}"#, 409, "conflict"),
        ("POST /v1/worlds/one/fork", r#"{"name": "two"}"#, 409, "conflict"),
        ("PUT /v1/storage/project/c", "1", 409, "cap_exceeded"),
        ("PUT /v1/storage/project/a", &json!(long).to_string(), 413, "too_large"),
        ("POST /v1/match", &json!({"kind": "arena", "data": long}).to_string(), 413, "too_large"),
    ] {
        let answer = api.call(line, body);
        let found = (answer.status, answer.json()["error"]["code"].take(), answer.objection);
        assert_eq!(found, (status, json!(code), None), "{line}");
    }

    block_on(async {
        let party = [daemon.join().await, daemon.join().await];
        let body = json!({"players": party.each_ref().map(Client::player_id)}).to_string();
        let answer = api.call("POST /v1/rooms/one/players", body);
        assert_eq!((answer.status, &answer.json()["error"]["code"]), (409, &json!("full")));
    });
}

fn serve(folder: &Folder) -> Daemon {
    for (path, text) in [
        ("game/game.toml", MANIFEST),
        ("game/scripts/main.luau", SCRIPT),
        ("game/assets/note.txt", "one"),
        ("game/levels/one.json", r#"{"format": 1}"#),
        ("limits.toml", "storage.game_keys = 2"),
    ] {
        write(folder, path, text);
    }
    folder.serve("--game game --config limits.toml")
}

fn write(folder: &Folder, path: &str, text: &str) {
    let path = folder.0.path().join(path);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, text).unwrap();
}

async fn move_a_player(daemon: &Daemon, api: &mut Contract) {
    let mut client = Client::connect(daemon.options().name("Ann")).await.unwrap();
    let room = api.ok("POST /v1/rooms", r#"{"kind": "main", "name": "Copy", "options": {"a": 1}}"#).json();
    assert_eq!((&room["name"], &room["persistent"]), (&json!("copy"), &json!(false)));
    assert_eq!(api.ok("PUT /v1/rooms/copy/lock", r#"{"locked": true}"#).json()["locked"], true);

    let seated = json!([{"id": client.player_id(), "name": "Ann"}]);
    for (line, body) in [
        ("POST /v1/rooms/copy/players", r#"{"players": ["ann"], "data": [1, {"b": null}]}"#),
        ("POST /v1/players/ann/leave", ""),
        ("POST /v1/match", r#"{"kind": "arena", "players": ["ann"], "options": null, "data": "hi"}"#),
        (&format!("POST /v1/players/{}/leave", client.player_id()), r#"{"data": 3}"#),
    ] {
        let room = api.ok(line, body).json();
        assert_eq!(room["players"], seated, "{line}");
        client.run_until(|client| room["name"] == client.room()).await.unwrap();
    }
    client.wait_for_view().await.unwrap();
    api.ok("POST /v1/players/ann/kick", r#"{"reason": "enough"}"#);
    let ended = client.run_until(|_| false).await;
    assert!(matches!(ended, Err(Error::Closed { code: CloseCode::Kicked, .. })), "{ended:?}");

    api.ok("POST /v1/rooms/copy/stop", "");
    api.ok("POST /v1/rooms/main/stop", "");
    let rooms = api.ok("GET /v1/rooms", "").json();
    let state = |name: &str| {
        rooms["rooms"].as_array().unwrap().iter().find(|it| it["name"] == name).map(|it| &it["state"])
    };
    assert_eq!((state("copy"), state("main")), (None, Some(&json!("stopped"))));
}

fn keep_values(api: &mut Contract, shelf: &str) {
    let (key, value) = (format!("{shelf}/best%2Fann"), json!({"seconds": 41.5, "note": null}));
    let mut write_if = |method: &str, header, condition: &str| {
        api.headers.push((header, condition.into()));
        let answer = api.call(
            &format!("{method} {key}"),
            if method == "PUT" { value.to_string() } else { String::new() },
        );
        api.headers.pop();
        (answer.status, answer.header("etag").to_owned())
    };
    assert_eq!(write_if("PUT", "If-Match", "*").0, 412);
    let (_, first) = write_if("PUT", "If-None-Match", "*");
    assert_eq!(write_if("PUT", "If-None-Match", "*").0, 412);
    let (_, second) = write_if("PUT", "If-Match", &first);
    assert_eq!([write_if("PUT", "If-Match", &first).0, write_if("DELETE", "If-Match", &first).0], [412; 2]);
    let (status, third) = write_if("PUT", "If-Match", &format!("{first}, {second}"));
    assert_eq!(status, 200);

    let read = api.ok(&format!("GET {key}"), "");
    assert_eq!((read.json(), read.header("etag")), (value, &*third));
    assert_eq!(api.send(&format!("GET {shelf}/best/ann"), b"").body, read.body);

    api.ok(&format!("PUT {shelf}/best:bo"), "null");
    let page = api.ok(&format!("GET {shelf}?prefix=best&limit=1"), "").json();
    let last =
        api.ok(&format!("GET {shelf}?prefix=best&cursor={}", page["cursor"].as_str().unwrap()), "").json();
    assert_eq!([&page["entries"][0]["key"], &last["entries"][0]["key"]], ["best/ann", "best:bo"]);
    assert_eq!(last["cursor"], Value::Null);
    api.ok(&format!("DELETE {key}"), "");
    assert_eq!(api.call(&format!("GET {key}"), "").status, 404);
}

fn read_analytics(api: &mut Contract) {
    let line = "GET /v1/analytics?since=1h&until=2999-01-01&by=side";
    let report = wait_for(|| Some(api.ok(line, "").json()).filter(|report| report["events"] != 0));
    assert_eq!(report["funnels"][0]["group"], "red");
    assert_eq!(report["funnels"][0]["steps"][1], json!({"step": 2, "label": "joined", "count": 1}));
    assert_eq!([&report["totals"][0]["name"], &report["totals"][1]["name"]], ["coins", "visit"]);

    let lines = String::from_utf8(api.ok("GET /v1/analytics/events", "").body).unwrap();
    assert!(lines.lines().count() >= 3, "{lines}");
    lines.lines().for_each(|line| assert_fits(api, "Event", &line.parse().unwrap()));
    let table = String::from_utf8(api.ok("GET /v1/analytics/events?format=csv&name=coins", "").body).unwrap();
    assert!(table.starts_with("time,room,") && table.contains(",chest,2.5,") && !table.contains("visit"));
}

fn fetch_assets(api: &mut Contract) {
    let content = api.ok("GET /v1/game", "").json()["content"].as_str().unwrap().to_owned();
    let token = std::mem::take(&mut api.headers);
    let index = api.ok(&format!("GET /content/{content}"), "").json();
    assert_fits(api, "AssetIndex", &index);
    for place in
        [index["assets"]["assets/note.txt"].as_str().unwrap(), &format!("{content}/assets%2Fnote.txt")]
    {
        let asset = api.ok(&format!("GET /content/{place}"), "");
        assert_eq!((&*asset.body, asset.header("content-type")), (&b"one"[..], "text/plain"));
    }
    assert_eq!(api.send(&format!("GET /content/{content}/assets/note.txt"), b"").body, b"one");
    assert_eq!(api.call(&format!("GET /content/{content}/scripts%2Fmain.luau"), "").status, 404);
    api.headers = token;
}

fn change_versions(folder: &Folder, api: &mut Contract) {
    let pack = |script: &str| {
        write(folder, "game/scripts/main.luau", script);
        folder.json("build game --out game.worldd");
        std::fs::read(folder.0.path().join("game.worldd")).unwrap()
    };
    let (first, second) = (api.ok("GET /v1/game", "").json(), pack("print('two')"));
    let trial = api.ok("POST /v1/game/try?world=arena", &second).json();
    let live = api.ok("PUT /v1/game", &second).json();
    assert_eq!((&live["hash"], &live["previous"]), (&trial["game"], &json!([first["hash"]])));
    assert_eq!(api.ok("POST /v1/game/rollback", "").json()["hash"], first["hash"]);
}

#[track_caller]
fn assert_fits(api: &Contract, schema: &str, value: &Value) {
    assert_eq!(api.validate(&json!({"$ref": format!("#/components/schemas/{schema}")}), value), Ok(()));
}
