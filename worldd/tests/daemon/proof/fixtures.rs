//! What each version made, which every later one must open or serve. `docs/testing.md` says how to add a version.

use std::fs;
use std::path::{Path, PathBuf};

use rustix::process::Signal;
use serde_json::{Value, json};
use worldd_client::{BlockPos, Client, Event, Identity, Options};

use super::exchange;
use crate::support::{Daemon, Folder, block_on};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");
const FLAGS: &str = "--config worldd.toml";
const ANNS_SECRET: [u8; 32] = [1; 32];

/// The last edit, which only the store's log has.
const LAST_EDIT: &str = r#"{"ops": [{"op": "set", "at": [1, 2, 3], "block": "red_lamp"}]}"#;

#[test]
fn every_kept_version_is_opened_and_served() {
    let mut versions: Vec<_> = fs::read_dir(FIXTURES).unwrap().map(|entry| entry.unwrap().path()).collect();
    versions.retain(|folder| folder.join("store").exists());
    assert!(!versions.is_empty());
    for version in versions {
        println!("{}", version.display());
        check(&version);
    }
}

/// With `WORLDD_KEEP_FIXTURES=NAME`, this adds them to the kept ones.
#[test]
fn this_version_makes_fixtures_and_passes_them() {
    let made = tempfile::tempdir().unwrap();
    make(made.path());
    let seen = check(made.path());

    // What is kept is whatever this version says, so it had better be right.
    let nodes = "flag at 4.5,4,4.25 on post says '' 0 to post; post at 4.5,3,4.25 says 'Zoë was here' -7 with an alarm; \
                 raft at 8,5,8 of oak_planks";
    for (pointer, expected) in [
        ("/main/show", json!(format!("none; ann has 3; {nodes}"))),
        ("/fork/show", json!(format!("none; ann has 3; {nodes}"))),
        ("/pasted/show", json!(format!("none; ann has 3; {nodes}"))),
        ("/restored/show", json!(format!("made; ann has 3; {nodes}; spark at 2,6,2"))),
        ("/main/cell/block", json!("red_lamp")),
        ("/main/history/changes/1/name", json!("ann")),
        ("/fork/cell/block", json!("sand")),
        ("/pasted/cell", json!({"block": "lamp", "light": {"sky": 0, "r": 15, "g": 15, "b": 15}})),
        ("/restored/history/changes/0/after", json!("lamp")),
        ("/value", json!([1.5, "two"])),
        ("/clipboard/nodes", json!(3)),
        ("/repeat/changed", json!(1)),
        ("/undone/block", json!("lamp")),
    ] {
        assert_eq!(seen.pointer(pointer), Some(&expected), "{pointer}");
    }
    if let Some(name) = std::env::var_os("WORLDD_KEEP_FIXTURES") {
        let kept = Path::new(FIXTURES).join(name);
        assert!(!kept.exists(), "{} exists, and fixtures are never replaced", kept.display());
        copy(made.path(), &kept);
    }
}

fn check(version: &Path) -> Value {
    let seen = observe(version);
    let expected = serde_json::from_slice(&fs::read(version.join("expected.json")).unwrap()).unwrap();
    assert_holds(&seen, &expected, "");
    let folder = unpack(version);
    exchange::replay(&folder.serve(FLAGS), &fs::read_to_string(version.join("exchange.txt")).unwrap());
    seen
}

fn make(version: &Path) {
    let folder = Folder::new();
    [version, folder.0.path()].into_iter().for_each(|to| copy(&Path::new(FIXTURES).join("setup"), to));
    let daemon = folder.serve(FLAGS);
    folder.json(
        "fill --min 10,1,-3 --max 18,2,3 bricks,oak_slab[type=top],minecraft:oak_log[axis=x] --mix-seed 1",
    );
    block_on(async {
        let mut ann = join(&daemon, "main").await;
        ann.set_block(BlockPos::new(1, 2, 3), "lamp").await.unwrap();
        assert_eq!(ask(&mut ann, "/make").await, "made");
        ann.close().await;
    });
    for line in ["snapshot save room.snapshot", "export --min 0,0,0 --max 15,8,15 build.scene"] {
        folder.json(line);
        let file = line.split(' ').next_back().unwrap();
        fs::copy(folder.0.path().join(file), version.join(file)).unwrap();
    }
    for line in ["fork fork", "set 1,2,3 sand --world fork", "copy --min 0,0,0 --max 15,8,15"] {
        folder.json(line);
    }
    // A clean stop leaves tables, and a kill leaves a log.
    daemon.signal(Signal::TERM);
    assert_eq!(daemon.exit_status(), Some(0));
    let daemon = folder.serve(FLAGS);
    assert_eq!(daemon.api.call("POST", "main/edits", Some("last"), LAST_EDIT).unwrap().0, 200);
    drop(daemon);

    copy(&folder.data().join("store"), &version.join("store"));
    // RocksDB's notes on itself name this machine's folders.
    for file in files_in(&version.join("store/rocksdb")) {
        let name = file.file_name().unwrap().to_string_lossy();
        if ["LOG", "OPTIONS"].iter().any(|start| name.starts_with(start)) {
            fs::remove_file(&file).unwrap();
        }
    }
    fs::write(version.join("expected.json"), format!("{:#}\n", observe(version))).unwrap();
    let folder = unpack(version);
    fs::write(version.join("exchange.txt"), exchange::record(&folder.serve(FLAGS))).unwrap();
}

/// What this version finds in another's fixtures. Add to it, but keep what is here.
fn observe(version: &Path) -> Value {
    let folder = unpack(version);
    let daemon = folder.serve(FLAGS);
    folder.json("snapshot load room.snapshot --world restored");
    folder.json("import build.scene --world pasted --generator void");
    let call = |method, route: &str, key, body| {
        let (status, answer) = daemon.api.call(method, route, key, body).unwrap();
        assert_eq!(status, 200, "{route}: {answer}");
        answer
    };
    let mut seen = json!({});
    for world in ["main", "fork", "restored", "pasted"] {
        let get = |route| call("GET", &format!("{world}{route}"), None, "");
        let show = block_on(async { ask(&mut join(&daemon, world).await, "/show").await });
        let (census, verified) = (get("/census?min=-8,-8,-8&max=23,23,23"), get("/verify"));
        seen[world] = json!({
            "show": show,
            "census": {"blocks": census["blocks"], "hash": census["hash"]},
            "cell": get("/blocks/1,2,3"),
            "verify": {"nodes": verified["nodes"], "damaged": verified["damaged"]},
        });
        // The paste is made now, and the rest was made then.
        if world != "pasted" {
            (seen[world]["info"], seen[world]["history"]) = (get(""), get("/history/1,2,3"));
        }
    }
    let bearer = format!("Bearer {}", daemon.api.endpoint.admin_token);
    let value = daemon.api.raw("GET", "/v1/storage/project/record", &[("Authorization", &bearer)], "");
    seen["value"] = serde_json::from_str(&value.unwrap().1).unwrap();
    let clipboard = call("GET", "main/clipboard", None, "");
    seen["clipboard"] = json!({"non_air": clipboard["non_air"], "nodes": clipboard["nodes"]});
    seen["repeat"] = call("POST", "main/edits", Some("last"), LAST_EDIT);
    call("POST", &format!("main/edits/{}/undo", seen["repeat"]["edit"]), None, "");
    seen["undone"] = call("GET", "main/blocks/1,2,3", None, "");
    seen
}

/// A later version may add fields, but no block to a census and no item to a list.
fn assert_holds(seen: &Value, expected: &Value, path: &str) {
    match (seen, expected) {
        (_, Value::Object(fields)) if !path.ends_with("/blocks") => {
            fields.iter().for_each(|(key, field)| assert_holds(&seen[key], field, &format!("{path}/{key}")));
        }
        (Value::Array(seen), Value::Array(items)) if seen.len() == items.len() => {
            seen.iter().zip(items).for_each(|(seen, item)| assert_holds(seen, item, path));
        }
        _ => assert_eq!(seen, expected, "{path}"),
    }
}

fn unpack(version: &Path) -> Folder {
    let folder = Folder::new();
    copy(version, folder.0.path());
    fs::create_dir(folder.data()).unwrap();
    fs::rename(folder.0.path().join("store"), folder.data().join("store")).unwrap();
    folder
}

async fn join(daemon: &Daemon, world: &str) -> Client {
    let options: Options =
        daemon.options().world(world).name("ann").identity(Identity::from_secret(ANNS_SECRET));
    let mut client = Client::connect(options).await.unwrap();
    client.wait_for_view().await.unwrap();
    client
}

async fn ask(client: &mut Client, text: &str) -> String {
    client.say(text).unwrap();
    loop {
        if let Event::Chat(line) = client.next_event().await.unwrap() {
            return line.text();
        }
    }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn copy(from: &Path, to: &Path) {
    if from.is_dir() {
        fs::create_dir_all(to).unwrap();
        files_in(from).iter().for_each(|file| copy(file, &to.join(file.file_name().unwrap())));
    } else {
        fs::copy(from, to).unwrap();
    }
}
