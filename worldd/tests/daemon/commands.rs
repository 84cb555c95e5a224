//! The command line, on a stopped world and on a running one.

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Folder, Killed, wait_for};

fn session(folder: &Folder) -> Vec<Value> {
    let lines = [
        "pregen --min 15,-1,-17 --max -16,0,0 --generator flat --world Plots",
        "pregen --min 15,-1,-17 --max -16,0,0 --world plots --threads 1",
        "fill --min -1,1,-17 --max -17,2,-16 OAK_FENCE[west=true] --world plots",
        "get -17,1,-17 --world plots",
        "get --world plots 30000000,-2048,-30000000",
        "census --min -20,1,-20 --max 20,9,20 --world plots",
        "census --world plots",
        "spawn -5,70,-9 --world plots",
        "spawn --world plots",
        "verify --world plots",
    ];
    let results = lines.map(|line| folder.json(line)).into();
    for (line, part) in [
        ("get 0,0,0 --world nether", "no world named \"nether\""),
        ("get 0,2048,0 --world plots", "outside the world"),
        ("fill --min 0,0,0 --max 1,1,1 stnoe --world plots", "did you mean \"stone\""),
        ("fill --min 0,0,0 --max 9999,999,9999 stone --world plots", "the limit is 536870912"),
        ("census --min 0,0,0 --max 999999,-999,999999 --world plots", "the limit is"),
        ("pregen --min 0,0,0 --max 1,1,1 --seed 7 --world plots", "keeps them"),
    ] {
        folder.assert_fails(line, 1, part);
    }
    results
}

#[test]
fn commands_do_the_same_on_a_stopped_world_and_a_running_one() {
    let stopped = session(&Folder::new());
    let fence = "oak_fence[east=true,north=false,south=true,west=false]";
    let light = |sky| json!({"sky": sky, "r": 0, "g": 0, "b": 0});
    assert_eq!(stopped[0], json!({"chunks": 12, "non_empty_chunks": 12, "generated": 12}));
    assert_eq!(stopped[1], json!({"chunks": 12, "non_empty_chunks": 12, "generated": 0}));
    assert_eq!(
        stopped[2..5],
        [
            json!({"edit": 1, "changed": 68, "skipped": 0}),
            json!({"block": fence, "light": light(15)}),
            json!({"block": "stone", "light": light(0)})
        ]
    );
    let census = &stopped[5];
    assert_eq!(
        [&census["blocks"][fence], &census["min"], &census["max"]],
        [&json!(2), &json!([-17, 1, -17]), &json!([-1, 2, -16])]
    );
    assert_eq!(stopped[6]["non_air"], 6 * 4096 + 8 * 256 + 68);
    assert_eq!((&stopped[8]["spawn"], &stopped[9]["chunks"]), (&json!([-5, 70, -9]), &json!(14)));

    let folder = Folder::new();
    let _daemon = folder.serve("");
    assert_eq!(session(&folder), stopped);
}

#[test]
fn a_mistake_is_named_and_makes_no_world() {
    let folder = Folder::new();
    for (line, status, part) in [
        ("get 1,2", 2, "X,Y,Z"),
        ("get 1,2,99999999999", 2, "X,Y,Z"),
        ("census --min 0,0,0", 2, "--max"),
        ("serve --tick-rate 200", 2, "15..=60"),
        ("serve --listen 5566", 2, "such as 127.0.0.1:5566"),
        ("serve --generator moon", 2, "terrain, flat, void"),
        ("verify --world ../x", 2, "can't name a world"),
        ("serve --config missing.toml", 1, "missing.toml"),
        ("get 0,0,0", 1, "there is no world in"),
        ("import nothing.mca", 1, "nothing.mca"),
        ("fill --min 0,0,0 --max 0,0,0 stnoe", 1, "did you mean"),
        ("sphere --center 0,0,0 --radius 5000 stone", 1, "the limit is 4096"),
        ("sphere --center 0,0,0 --radius 1,2 stone", 2, "one number, or three"),
        ("fill --min 0,0,0 --max 0,0,0 stone --mask dirt,,sand", 1, "^"),
        ("fill --min 0,0,0 --max 0,0,0 stone --game nowhere", 1, "nowhere"),
        ("serve --game nowhere", 1, "nowhere"),
        ("rollback --player ann", 2, "--since"),
        ("undo", 1, "there is no world in"),
        ("settings --ambient 16 --seed 1", 1, "0 to 15"),
        ("pregen --min 0,0,0 --max 0,4000,0", 1, "outside the world"),
        ("pregen --min 0,0,0 --max 30000000,0,30000000", 1, "the limit is"),
    ] {
        folder.assert_fails(line, status, part);
    }
    assert!(!folder.data().exists());
    assert!(folder.run("verify --json").stdout.starts_with(r#"{"error":{"code":"not_found""#));
}

#[test]
fn flags_override_the_config_file() {
    let folder = Folder::new();
    let config =
        "tick_rate = 30\nview_radius = 2\n[world]\ngenerator = \"flat\"\nseed = -1\n[guests]\nreach = 3\n";
    std::fs::write(folder.0.path().join("worldd.toml"), config).unwrap();
    let daemon = folder.serve("--config worldd.toml --tick-rate 15");
    let rules = crate::support::block_on(async { daemon.join().await.rules() });
    assert_eq!((rules.tick_rate, rules.send_rate, rules.max_view_radius, rules.reach), (15, 15, 2, 3.0));
    assert_eq!(folder.json("spawn")["seed"], u64::MAX);
    for secret in ["endpoint.json", "admin-token", "certificate.pem"] {
        assert_eq!(folder.data().join(secret).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn a_killed_pregen_resumes_to_the_same_world() {
    let (pregen, chunks) = ("pregen --min -400,-32,-400 --max 399,63,399 --seed 3", 50 * 50 * 6);
    let folder = Folder::new();
    let running =
        Killed(folder.command(&format!("{pregen} --threads 1")).stdout(Stdio::null()).spawn().unwrap());
    let stored_bytes = || {
        let files = std::fs::read_dir(folder.data().join("store/rocksdb")).ok()?;
        Some(files.filter_map(|file| Some(file.ok()?.metadata().ok()?.len())).sum::<u64>())
    };
    // More than the first commit can hold, and less than the whole.
    wait_for(|| stored_bytes().filter(|bytes| *bytes > 4_000_000));
    drop(running);

    let resumed = folder.json(pregen);
    assert!(resumed["generated"].as_u64().unwrap() < chunks, "{resumed}");
    let whole = Folder::new();
    assert_eq!(whole.json(&format!("{pregen} --threads 3"))["non_empty_chunks"], resumed["non_empty_chunks"]);
    assert_eq!(folder.json("census"), whole.json("census"));
    assert_eq!(
        folder.json("census"),
        Folder::new().json(&pregen.replace("pregen", "census")),
        "stored equals generated"
    );
}
