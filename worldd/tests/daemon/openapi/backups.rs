//! The routes with the tag `backups`.

use serde_json::json;
use worldd_chunk_store::{Batch, Database, RocksDatabase};

use super::contract::Contract;
use crate::support::{Folder, wait_for};

#[test]
fn every_operation_succeeds_and_refuses_as_the_file_says() {
    let folder = Folder::new();
    folder.json("fill --generator flat --min 0,0,0 --max 3,3,3 glass");
    let database = RocksDatabase::open(&folder.data().join("store")).unwrap();
    let light = (vec![1, 128, 0, 9, 128, 0, 0, 2, 0, 0], b"no checksum".into());
    database.open("main").unwrap().unwrap().write(Batch { puts: vec![light], ..Batch::default() }).unwrap();
    drop(database);
    std::fs::write(folder.0.path().join("worldd.toml"), "backup.target = 'vault'").unwrap();
    let daemon = folder.serve("--config worldd.toml");
    let mut api = Contract::new(&daemon);

    wait_for(|| api.ok("GET /v1/backups", "").json()["schedule"]["error"].as_str().map(drop));
    assert_eq!(api.ok("POST ~/repair", r#"{"regenerate": false}"#).json()["repaired"], 1);
    let made = api.ok("POST /v1/backups", r#"{"keys": true, "check": true, "keep": {"last": 1}}"#).json();
    let source = folder.0.path().join("vault");
    assert_eq!(api.ok("GET /v1/backups?source=vault", "").json()["backups"][0]["id"], made["id"]);
    let whole = json!({"source": source, "backup": made["id"], "at": "0s", "from": "main"});
    api.ok("POST /v1/worlds/copy/restore", whole.to_string());
    api.ok("POST ~/restore", r#"{"replace": true}"#);
    api.ok("POST ~/restore", r#"{"min": [0, 0, 0], "max": [1, 1, 1]}"#);
    api.ok("POST ~/trim", "");
    api.ok("POST ~/trim", r#"{"dry_run": true}"#);
    api.assert_all_met(|tag| tag == "backups");

    for (line, body, status) in [
        ("POST /v1/backups", r#"{"taget": "elsewhere"}"#, 400),
        ("POST /v1/backups", r#"{"target": "s3://saves", "s3": {"endpoint": "http://127.0.0.1:1"}}"#, 400),
        ("POST ~/restore", r#"{"min": [0, 0, 0]}"#, 400),
        ("POST ~/restore", "", 409),
        ("POST /v1/worlds/nowhere/restore", "", 404),
        ("POST /v1/worlds/nowhere/repair", "", 404),
        ("POST /v1/worlds/nowhere/trim", "", 404),
    ] {
        assert_eq!(api.call(line, body).status, status, "{line} {body}");
    }
}
