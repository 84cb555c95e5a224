//! Real requests to every operation that needs no game, and to every status that a healthy daemon gives.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use serde_json::json;

use super::contract::Contract;
use crate::support::{Daemon, Folder, wait_for};

const PLAYER: &str = "0123456789abcdef0123456789abcdef";
const BOX: &str = "min=0,0,0&max=3,5,3";

#[test]
fn every_operation_succeeds_as_the_file_says() {
    let folder = Folder::new();
    let daemon = folder.serve("--generator flat");
    let mut api = Contract::new(&daemon);
    for (line, body) in [
        ("GET /openapi.json", ""),
        ("GET /healthz", ""),
        ("GET /readyz", ""),
        ("GET /metrics", ""),
        ("GET /connect", ""),
        ("GET ~", ""),
        ("PUT /v1/worlds/Second_2", r#"{"generator": "void", "seed": 18446744073709551615}"#),
        ("PUT ~", r#"{"generator": null, "seed": null}"#),
        ("PUT ~/spawn", r#"{"at": [1, 9, -1]}"#),
        (
            "PUT ~/settings",
            r#"{"light": true, "ambient": 15, "history_days": 3650, "border": 99, "lowest": -9}"#,
        ),
        ("POST ~/pregen", r#"{"min": [0, 0, 0], "max": [20, 1, 1]}"#),
        (
            "POST ~/edits",
            r#"{"ops": [{"op": "sphere", "center": [1, 3, 1], "radius": [1, 2, 1], "pattern": "lamp"}]}"#,
        ),
        ("POST ~/edits", r#"{"ops": [{"op": "set", "at": [1, 3, 1], "block": "minecraft:tuff"}]}"#),
        ("POST ~/edits/1/undo", ""),
        ("POST ~/undo", ""),
        ("POST ~/redo", ""),
        (
            "POST ~/rollback",
            r#"{"since": "1h", "player": "operator", "min": [0,0,0], "max": [9,9,9], "dry_run": true}"#,
        ),
        ("POST ~/rollback", r#"{"since": "1h"}"#),
        ("GET ~/history/1,3,1?limit=10000", ""),
        ("GET ~/blocks/1,3,-1", ""),
        ("GET ~/blocks/1,3,-1?light=false", ""),
        ("GET ~/census", ""),
        ("GET ~/census?min=0,50,0&max=9,59,9", ""),
        ("POST ~/hashes", r#"{"chunks": [[0, 0, 0], [0, 9, -1]]}"#),
        ("POST ~/copy", r#"{"min": [0, 0, 0], "max": [3, 3, 3]}"#),
        ("GET ~/clipboard", ""),
        ("GET ~/map?min=0,0,0&max=9,9,9&scale=2", ""),
        ("GET ~/verify", ""),
        ("GET ~/stats", ""),
        ("POST ~/compact", ""),
        ("POST ~/fork", r#"{"name": "twin"}"#),
        ("DELETE /v1/worlds/twin", ""),
    ] {
        api.ok(line, body);
    }

    let table = api.ok("GET ~/table", "").json();
    api.ok(
        &format!(
            "GET /v1/tiles/{}",
            table["blocks"][1]["state"]["look"]["quads"][0]["tile"].as_str().unwrap()
        ),
        "",
    );
    for format in ["schem", "vox", "scene"] {
        let file = api.ok(&format!("GET ~/export?{BOX}&format={format}"), "").body;
        api.ok(&format!("PUT ~/clipboard?player={PLAYER}"), file);
    }
    let snapshot = api.ok("GET ~/snapshot", "").body;
    assert_eq!(api.ok("PUT /v1/worlds/then/snapshot", &snapshot).json()["persistent"], true);
    assert_eq!(api.call("PUT /v1/worlds/then/snapshot", &snapshot).status, 409);
    let link = api.ok("POST /v1/login-links", "").json();
    let login = json!({"code": link["url"].as_str().unwrap().split_once("#login=").unwrap().1}).to_string();
    assert_eq!([api.call("POST /login", &login).status, api.call("POST /login", &login).status], [200, 401]);
    cancel_a_job(&daemon, &mut api);

    let tag = api.ok("GET /", "").header("etag").to_owned();
    api.headers.push(("If-None-Match", tag));
    assert_eq!(api.call("GET /", "").status, 304);

    let handshake = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
                     Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==";
    api.met.insert(("play".into(), bare_status(&daemon, "GET /play", handshake)));

    api.assert_all_met(|tag| {
        !super::games::TAGS.contains(&tag) && !["access", "backups", "insight", "cluster"].contains(&tag)
    });
}

#[test]
fn every_refusal_is_as_the_file_says() {
    let folder = Folder::new();
    let daemon = folder.serve("--generator void");
    let mut api = Contract::new(&daemon);
    let op = |fields: &str| format!(r#"{{"ops": [{{{fields}}}]}}"#);
    // The schemas are enough to tell that these are wrong.
    for (line, body, status) in [
        ("GET ~/blocks/1,2", "", 400),
        ("GET ~/blocks/0,0,0?light=maybe", "", 400),
        ("GET ~/history/0,0,0?limit=10001", "", 400),
        ("GET ~/history/0,0,0?limt=5", "", 400),
        ("GET ~/export?min=0,0,0&max=1,1,1&format=zip", "", 400),
        ("GET ~/export?format=vox", "", 400),
        ("GET ~/map?min=0,0,0&max=1,1,1&scale=0", "", 400),
        ("GET ~/clipboard?player=ann", "", 400),
        ("GET /v1/worlds/a.b", "", 400),
        ("GET /v1/tiles/stone", "", 400),
        ("DELETE ~/jobs/last", "", 400),
        ("POST /login", "{}", 400),
        ("POST ~/fork", r#"{"name": "a twin"}"#, 400),
        ("PUT ~", r#"{"sead": 1}"#, 400),
        ("PUT ~/spawn", r#"{"at": [0, 0.5, 0]}"#, 400),
        ("PUT ~/settings", r#"{"ambient": 16}"#, 400),
        ("PUT ~/settings", r#"{"border": 30000001}"#, 400),
        ("POST ~/copy", r#"{"min": [0, 0, 0]}"#, 400),
        ("POST ~/rollback", r#"{"since": "1h", "min": [0, 0, 0]}"#, 400),
        ("POST ~/edits", "{", 400),
        ("POST ~/edits", &op(r#""op": "paste", "rotate": 45, "blocks": "AAAAAAAAAAA=""#), 400),
        (
            "POST ~/edits",
            &op(r#""op": "sphere", "center": [0, 0, 0], "radius": 4097, "pattern": "air""#),
            413,
        ),
    ] {
        let answer = api.call(line, body);
        assert_eq!((answer.status, answer.objection.is_some()), (status, true), "{line} {body}");
    }
    for (line, body, status) in [
        ("GET /play", "", 400),
        ("GET ~/blocks/0,-2049,0", "", 400),
        ("POST ~/edits", &op(r#""op": "set", "at": [0, 0, 0], "block": "stnoe""#), 400),
        ("PUT ~/clipboard", "dear diary", 400),
        ("PUT /v1/worlds/then/snapshot", "dear diary", 400),
        ("POST /login", r#"{"code": "guess"}"#, 401),
        ("DELETE /v1/worlds/nether", "", 404),
        ("GET /v1/game", "", 404),
        ("GET /v1/worlds/nether", "", 404),
        ("GET /v1/tiles/00000000000000000000000000000000", "", 404),
        ("GET ~/clipboard", "", 404),
        ("POST ~/redo", "", 404),
        ("DELETE ~/jobs/99", "", 404),
        ("PUT ~", r#"{"generator": "flat"}"#, 409),
        ("POST ~/fork", r#"{"name": "main"}"#, 409),
        ("PUT ~/settings", r#"{"lowest": 2047}"#, 409),
        ("POST /login", &json!({"code": "0".repeat(2000)}).to_string(), 413),
        ("POST ~/pregen", r#"{"min": [0, 0, 0], "max": [9999, 0, 9999]}"#, 413),
        ("GET ~/export?min=0,0,0&max=99999,1,99999&format=vox", "", 413),
    ] {
        let answer = api.call(line, body);
        assert_eq!((answer.status, answer.objection), (status, None), "{line} {body}");
    }
    let huge = format!("Authorization: {}\r\nContent-Length: {}", api.headers[0].1, (256 << 20) + 1);
    assert_eq!(bare_status(&daemon, "PUT /v1/worlds/main/clipboard", &huge), 413);
}

/// The edit's caller gets 409. It is the largest there can be, and takes far longer than its cancellation.
fn cancel_a_job(daemon: &Daemon, api: &mut Contract) {
    let mut caller = Contract::new(daemon);
    caller.headers.push(("Idempotency-Key", "a mountain".into()));
    let fill =
        json!({"ops": [{"op": "fill", "min": [0, 0, 0], "max": [1023, 511, 1023], "pattern": "stone,dirt"}]});
    let edit = std::thread::spawn(move || caller.call("POST ~/edits", fill.to_string()).status);
    let job = wait_for(|| api.ok("GET ~/jobs", "").json()["jobs"][0]["id"].as_u64());
    api.ok(&format!("DELETE ~/jobs/{job}"), "");
    assert_eq!(edit.join().unwrap(), 409);
}

/// For a request that an HTTP client would not leave at its headers.
fn bare_status(daemon: &Daemon, line: &str, headers: &str) -> u16 {
    let host = daemon.api.endpoint.http.strip_prefix("http://").unwrap();
    let mut socket = TcpStream::connect(host).unwrap();
    write!(socket, "{line} HTTP/1.1\r\nHost: {host}\r\n{headers}\r\n\r\n").unwrap();
    let status = BufReader::new(socket).lines().next().unwrap().unwrap();
    status.split(' ').nth(1).unwrap().parse().unwrap()
}
