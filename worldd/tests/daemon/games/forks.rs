//! Templates and copies.

use serde_json::Value;
use worldd_client::{BlockPos, Client, CloseCode};

use super::{HEAD, join, refusal};
use crate::support::{Api, Folder, block_on, wait_for};

fn set(folder: &Folder, world: &str, x: i32, block: &str) {
    folder.json(&format!("fill --min {x},70,0 --max {x},70,0 {block} --world {world}"));
}

fn row(api: &Api, world: &str) -> Vec<Value> {
    (0..3).map(|x| api.ok("GET", &format!("worlds/{world}/blocks/{x},70,0"), "")["block"].clone()).collect()
}

#[test]
fn a_fork_and_its_template_never_see_each_others_edits() {
    let folder = Folder::with_game("[rooms.arena]\nfork = 'map'", "");
    folder.json("fill --min 0,70,0 --max 0,70,0 stone --world map --generator flat");
    folder.json("fork early --world map");
    let daemon = folder.serve("--game game");
    folder.json("fork late --world map");
    let room = folder.json("rooms create arena")["name"].as_str().unwrap().to_owned();
    set(&folder, "map", 1, "sand");
    [("early", "glass"), ("late", "dirt"), (&room, "bricks")]
        .into_iter()
        .for_each(|(world, block)| set(&folder, world, 2, block));
    assert_eq!(row(&daemon.api, "map"), ["stone", "sand", "air"]);
    let next = folder.json("rooms create arena")["name"].as_str().unwrap().to_owned();
    assert_eq!(refusal(block_on(Client::connect(daemon.named("ann").world("map")))), CloseCode::Denied);

    assert_eq!(folder.command("delete --yes").arg(" ").output().unwrap().status.code(), Some(2));
    assert_eq!(
        [
            daemon.api.v1("DELETE", "worlds/%20", &[], "").0,
            daemon.api.v1("POST", "rooms/%20/stop", &[], "").0
        ],
        [400; 2]
    );
    folder.json("delete map --yes");
    assert_eq!(
        [row(&daemon.api, &room), row(&daemon.api, &next)],
        [["stone", "air", "bricks"], ["stone", "sand", "air"]]
    );
    folder.assert_fails("rooms create arena", 1, "forks of the world \"map\"");
    folder.assert_fails("fork late --world early", 1, "already");
    drop(daemon);

    let daemon = folder.serve("--game game");
    assert_eq!(
        [row(&daemon.api, "early"), row(&daemon.api, "late")],
        [["stone", "air", "glass"], ["stone", "air", "dirt"]]
    );
    assert_eq!(
        daemon.api.rooms().iter().map(|room| room["name"].clone()).collect::<Vec<_>>(),
        ["early", "late", "main"]
    );
    assert_eq!(folder.json("verify --world late")["damaged"], 0);
}

#[test]
fn a_scene_is_the_template_of_a_world_and_of_each_room() {
    let (maker, folder) = (Folder::new(), Folder::new());
    maker.json("fill --min 0,69,-1 --max 2,70,1 bricks --generator void");
    folder.put(
        "game.toml",
        &format!("{HEAD}[world]\ntemplate = 'hut.scene'\n[rooms.hut]\ntemplate = 'hut.scene'"),
    );
    let scene = folder.0.path().join("game/hut.scene");
    assert!(maker.command("export --min 0,69,-1 --max 2,70,1").arg(scene).output().unwrap().status.success());

    let daemon = folder.serve("--game game");
    folder.assert_fails("undo", 1, "");
    block_on(async {
        let mut ann = join(daemon.named("ann").world("hut")).await;
        assert_eq!(BlockPos::containing(ann.position()), BlockPos::new(1, 71, 0));
        ann.set_block(BlockPos::new(0, 70, 0), "air").await.unwrap();
        assert_eq!(row(&daemon.api, ann.room()), ["air", "bricks", "bricks"]);
    });
    let next = folder.json("rooms create hut")["name"].as_str().unwrap().to_owned();
    assert_eq!([row(&daemon.api, "main"), row(&daemon.api, &next)], [["bricks"; 3]; 2]);
}

#[test]
fn a_world_that_ceases_to_be_a_template_gets_its_scripts() {
    let folder = Folder::with_game(
        "[rooms.arena]\nfork = 'map'",
        "game.on('allow_edit', function() return false end)",
    );
    folder.json("fill --min 0,70,0 --max 0,70,0 stone --world map --generator flat");
    let daemon = folder.serve("--game game");
    folder.put("game.toml", HEAD);
    folder.json("deploy game");
    wait_for(|| {
        daemon
            .api
            .rooms()
            .iter()
            .any(|room| room["name"] == "map" && room["state"] == "stopped")
            .then_some(())
    });
    block_on(async {
        let mut ann = join(daemon.named("ann").world("map")).await;
        let refused = ann.set_block(BlockPos::containing(ann.position() + 2.0), "stone").await.unwrap_err();
        assert!(refused.to_string().contains("does not allow"), "{refused}");
    });
}
