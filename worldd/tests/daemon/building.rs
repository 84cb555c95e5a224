//! Building from the command line and from a client: tools, history, files, maps and game folders.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use worldd_client::{BlockPos, Client, Face};

use crate::support::{Folder, Killed, block_on, wait_for};

const SITE: &str = "--min -40,-20,-40 --max 40,40,40";

fn session(folder: &Folder) -> Vec<Value> {
    let start = folder.json(&format!("census {SITE} --generator flat"));
    let tools = [
        "set -1,1,-1 oak_door",
        "fill --min -9,1,-9 --max -5,3,-3 10%stone,90%dirt --mask air --mix-seed 5",
        "replace --min -9,1,-9 --max 9,3,9 stone oak_stairs[facing=north]",
        "walls --min -12,1,-12 --max 12,1,12 oak_fence",
        "sphere --center 0,20,0 --radius 4,2,3 --hollow glass",
        "cylinder --center 20,1,20 --radius 2.5 --height 4 bricks",
        "line --from -20,5,-20 --to 20,15,-18 --radius 1 lamp",
        "raise --min 25,-9,-30 --max 30,20,-25 --by 5",
        "lower --min -30,-9,25 --max -25,20,30 --by 2",
        "smooth --min 20,-9,-35 --max 35,20,-20 --passes 2",
        "flatten --min 27,-9,-35 --max 35,20,-20 --height -2",
        "move --min 17,1,17 --max 23,4,23 --by -3,2,0 --leave sand --skip-air",
        "stack --min -4,18,-3 --max 4,22,3 --direction UP --count 2",
        "rotate --min -9,1,-9 --max -5,3,-3 --degrees -90",
        "mirror --min -9,1,-9 --max -3,3,-5 --axis Z",
        "paste --at 5,1,-30 --rotate 180 --mirror x --skip-air",
    ];
    let mut results = vec![folder.json("copy --min 0,0,0 --max 3,1,1")];
    results.extend(tools.map(|line| folder.json(line)));
    assert!(results[1..].iter().all(|result| result["changed"].as_u64() > Some(0)), "{results:?}");
    let built = folder.json(&format!("census {SITE}"));

    for (file, at) in [("a.SCHEM", "-40,-20,-40"), ("a.scene", "0,0,0")] {
        assert_eq!(
            folder.json(&format!("export {SITE} {file}")),
            json!({"non_air": built["non_air"], "lost": {}, "nodes": 0})
        );
        folder.json(&format!("import {file} --at {at} --world {}", &file[2..]));
        assert_eq!(folder.json(&format!("census --world {}", &file[2..])), built);
    }
    assert_eq!(
        folder.json(&format!("export {SITE} a.vox"))["lost"]["blocks written as plain colours"],
        built["non_air"]
    );
    assert_eq!(folder.json(&format!("map {SITE} --scale 2 a.png")), json!({"width": 162, "height": 162}));
    results.push(json!(std::fs::read(folder.0.path().join("a.png")).unwrap()));

    tools.iter().for_each(|_| results.push(folder.json("undo")));
    assert_eq!(folder.json(&format!("census {SITE}")), start);
    results.push(folder.json("redo"));
    let kinds: Vec<_> = folder.json("history -1,2,-1")["changes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|change| change["kind"].clone())
        .collect();
    assert_eq!(kinds, ["redo", "undo", "edit"]);
    for (line, part) in [
        (&*format!("export {SITE} a.zip"), ".schem"),
        (&format!("export {SITE} missing/a.vox"), "can't write missing/a.vox"),
        ("import a.png", "a.png"),
        ("rollback --since 1h --player nobody", "nobody has edited"),
        ("cancel 99", "no job 99"),
    ] {
        folder.assert_fails(line, 1, part);
    }
    results
}

#[test]
fn every_tool_does_the_same_on_a_stopped_world_and_a_running_one() {
    let folder = Folder::new();
    let _daemon = folder.serve("--generator flat");
    assert!(session(&folder) == session(&Folder::new()));
}

#[test]
fn a_client_needs_no_knowledge_of_a_games_blocks_and_a_griefer_is_rolled_back() {
    let folder = Folder::new();
    std::os::unix::fs::symlink(
        concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/lanterns"),
        folder.0.path().join("game"),
    )
    .unwrap();
    let daemon = folder.serve("--generator flat --game game");
    let (ground, lantern) = (BlockPos::new(2, 0, 2), BlockPos::new(2, 1, 2));
    block_on(async {
        let mut ann =
            Client::connect(daemon.options().name("ann").light(true).definitions(true)).await.unwrap();
        ann.wait_for_view().await.unwrap();
        ann.hold("paper_lantern").await.unwrap();
        ann.place(ground, Face::Up, false, None).await.unwrap();
        let state = ann.world().state(lantern).unwrap().clone();
        let red = |client: &Client| client.world().light(lantern.offset(0, 0, 3)).map(|light| light.red());
        let glow = Some(state.optics.emission[0] - 3);
        ann.run_until(|ann| red(ann) == glow).await.unwrap();
        let hash = state.look.quads[0].tile;
        assert_eq!(ann.tile(hash).await.unwrap().unwrap().hash(), hash);
        let table = daemon.api.get("table");
        assert!(
            table["blocks"]
                .as_array()
                .unwrap()
                .iter()
                .any(|block| block["state"]["look"]["quads"][0]["tile"] == json!(hash))
        );
        let bearer = format!("Bearer {}", daemon.api.endpoint.admin_token);
        let status = |hash: &str| {
            daemon.api.raw("HEAD", &format!("/v1/tiles/{hash}"), &[("Authorization", &bearer)], "").unwrap().0
        };
        assert_eq!([&*hash.to_string(), &"0".repeat(32), "x"].map(status), [200, 404, 400]);

        let mut griefer = Client::connect(daemon.options().name("<b>Bob\"</b>")).await.unwrap();
        griefer.set_block(lantern, "air").await.unwrap();
        ann.run_until(|ann| red(ann) == Some(0)).await.unwrap();
        assert!(folder.run("history 2,1,2").stdout.contains(r#"edit 2 by "<b>Bob\"</b>" ("#));
        assert_eq!(folder.json("rollback --player <b>bob\"</b> --since 2h")["changed"], 1);
        ann.run_until(|ann| red(ann) == glow && daemon.api.agrees_with(ann)).await.unwrap();
    });
}

#[test]
fn kill_9_in_a_huge_fill_leaves_all_or_none_and_the_edits_beside_it_and_their_light() {
    const CELLS: u64 = 512 * 128 * 256;
    let folder = Folder::new();
    std::fs::write(folder.0.path().join("small.toml"), "cache_megabytes = 1\n").unwrap();
    let (mut beside, mut seen) = (0, Vec::new());
    // The last two die once the job is published, and the first two before that if they are quick enough.
    for (round, state) in (0..).zip(["working", "working", "finishing", "finishing"]) {
        let daemon = folder.serve("--generator flat --config small.toml");
        let fill = format!("fill --min 0,1,0 --max 511,128,255 50%round:a{round},50%round:b{round}");
        let mut filling =
            Killed(folder.command(&fill).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        wait_for(|| {
            let set = json!({"ops": [{"op": "set", "at": [-3, 1 + beside % 100, beside / 100], "block": "red_lamp"}]});
            assert_eq!(daemon.api.call("POST", "main/edits", None, &set.to_string()).unwrap().0, 200);
            beside += 1;
            let job = &daemon.api.get("jobs")["jobs"][0];
            (job["state"] == state && job["done"] != 0 || filling.0.try_wait().unwrap().is_some())
                .then_some(())
        });
        drop((daemon, filling));

        let census = folder.json("census");
        let count = |name: String| census["blocks"][name].as_u64().unwrap_or(0);
        let filled = count(format!("round:a{round}")) + count(format!("round:b{round}"));
        assert!(filled == CELLS || filled == 0 && state == "working", "{filled}");
        assert_eq!(count("red_lamp".into()), beside as u64);
        seen.push(filled);
        let is_solid = seen.contains(&CELLS);
        let light =
            json!({"sky": if is_solid { 0 } else { 15 }, "r": if is_solid { 0 } else { 12 }, "g": 0, "b": 0});
        assert_eq!(folder.json("get 0,1,0")["light"], light);
    }
    assert_eq!(folder.json("verify")["damaged"], 0);
}

#[test]
fn ctrl_c_cancels_a_fill_on_a_running_daemon() {
    let folder = Folder::new();
    let daemon = folder.serve("");
    let mut fill = folder.command("fill --min 0,-200,0 --max 1999,-101,1999 stone,dirt");
    let fill = fill.stderr(Stdio::piped()).spawn().unwrap();
    wait_for(|| (folder.json("jobs")["jobs"][0]["done"].as_u64() > Some(0)).then_some(()));
    kill_process(Pid::from_child(&fill), Signal::INT).unwrap();
    let ended = fill.wait_with_output().unwrap();
    assert!(ended.status.code() == Some(1) && String::from_utf8_lossy(&ended.stderr).contains("cancelled"));
    assert_eq!(
        (daemon.api.get("jobs"), daemon.api.get("census")["non_air"].clone()),
        (json!({"jobs": []}), json!(0))
    );
}
