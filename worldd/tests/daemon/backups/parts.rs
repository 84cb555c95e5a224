//! Bringing back one world or one box, and trimming.

use std::ops::RangeInclusive;

use serde_json::json;
use worldd::prelude::*;

use super::*;
use crate::support::block_on;

#[test]
fn a_fork_restores_alone_and_a_deleted_world_comes_back() {
    let folder = built();
    folder.json("fork plot");
    folder.json("fill --world plot --min 0,60,0 --max 20,99,3 lamp");
    let hash = folder.hash_of("--world plot");
    folder.json("backup vault");

    let other = folder.elsewhere();
    assert_eq!(other.json("restore vault --world plot --as main")["worlds"], json!(["main"]));
    assert_eq!(
        (other.hash_of(""), other.json("rooms")["rooms"].as_array().unwrap().len()),
        (hash.clone(), 1)
    );

    for is_running in [false, true] {
        let _daemon = is_running.then(|| folder.serve(""));
        folder.json("delete plot --yes");
        folder.json("backup vault");
        folder.json("restore vault --world plot");
        assert_eq!(folder.hash_of("--world plot"), hash);
    }
    assert_eq!(folder.hash_of("--world plot"), hash);
}

#[test]
fn a_player_sees_a_box_and_a_world_come_back() {
    let folder = built();
    let daemon = folder.serve("");
    let spawn: BlockPos = serde_json::from_value(folder.json("spawn")["spawn"].take()).unwrap();
    let around =
        |by: i32| format!("--min {} --max {}", spawn.offset(-by, -by, -by), spawn.offset(by, by, by));
    let (inner, outer) = (around(5), around(20));
    let then = [folder.hash_of(&inner), folder.hash_of(&outer)];
    let time = mark();
    folder.json(&format!("fill {inner} glass"));
    let glass = folder.hash_of(&inner);
    folder.json("backup vault");
    folder.json(&format!("fill {outer} sand"));
    let sand = folder.hash_of(&outer);

    block_on(async {
        let mut client = daemon.join().await;
        let restored = folder.json(&format!("restore vault {inner}"));
        assert_eq!((&restored["changed"], &folder.hash_of(&inner)), (&json!(11 * 11 * 11), &glass));
        client.run_until(|client| daemon.api.agrees_with(client)).await.unwrap();
        folder.json("undo");
        assert_eq!(folder.hash_of(&outer), sand);
        folder.json(&format!("restore vault {outer} --at {time}"));
        assert_eq!([folder.hash_of(&inner), folder.hash_of(&outer)], then);

        folder.json("restore vault --world main --replace");
        assert_eq!(folder.hash_of(&inner), glass);
        client.run_until(|client| daemon.api.agrees_with(client)).await.unwrap();
    });
    folder.json(&format!("restore vault --world main --replace --at {time}"));
    drop(daemon);
    assert_eq!(
        ([folder.hash_of(&inner), folder.hash_of(&outer)], &folder.json("verify")["damaged"]),
        (then, &json!(0))
    );
}

#[test]
fn a_box_that_was_never_stored_comes_back_as_it_was_generated() {
    let folder = built();
    let area = "--min 500,20,500 --max 540,120,520";
    let hash = folder.hash_of(area);
    folder.json("backup vault");
    folder.json(&format!("fill {area} lamp"));
    assert_eq!(folder.json(&format!("restore vault {area}"))["skipped_chunks"], 0);
    assert_eq!(folder.hash_of(area), hash);
}

#[test]
fn a_trim_changes_no_block_no_light_and_no_history() {
    for is_running in [false, true] {
        let folder = built();
        let _daemon = is_running.then(|| folder.serve(""));
        folder.json("fork kept");
        folder.json("fill --min 20,30,20 --max 20,30,20 lamp");
        folder.json("fill --min -30,30,20 --max -30,30,20 lamp");
        folder.json("undo");
        let look = || {
            let cells = ["get 20,30,20", "get 0,69,0", "get -30,94,-30", "history -30,30,20"]
                .map(|line| folder.json(line));
            (folder.hash_of(AREA), folder.hash_of("--world kept"), cells)
        };
        let before = look();
        // The build is in 8 chunks, and the lamp in one.
        let counted = folder.json("trim --dry-run");
        assert_eq!([&counted["chunks"], &counted["dropped"], &folder.json("verify")["chunks"]], [80, 71, 80]);
        assert_eq!([&folder.json("trim")["dropped"], &folder.json("trim")["dropped"]], [71, 0]);
        let verified = folder.json("verify");
        assert_eq!([&verified["chunks"], &verified["damaged"]], [9, 0]);
        assert_eq!(look(), before);
        folder.json("redo");
        assert_eq!(folder.json("get -30,30,20")["block"], "lamp");
    }
}

struct Sand;

impl Generator for Sand {
    fn blocks(&self) -> Vec<String> {
        vec!["air".into(), "sand".into()]
    }

    fn generate(&self, _: ColumnPos, heights: RangeInclusive<i32>) -> Vec<Chunk> {
        heights.map(|_| Chunk::filled(StateId(1))).collect()
    }
}

#[test]
fn a_users_generator_is_never_guessed_at() {
    let folder = Folder::new();
    let fill = |to: i32, block| {
        let mut config = Config::default();
        config.data = folder.data();
        let server = Server::builder(config).generator("sand", 1, |_| Sand).open().unwrap();
        server.world("main").create(Some("sand"), None).unwrap();
        server.world("main").fill(BlockBox::new([1, 1, 1].into(), [to, 1, 1].into()), block).unwrap();
    };
    fill(2, "glass");
    folder.json("backup vault");
    fill(100, "lamp");
    folder.assert_fails("trim", 1, "is not built in");
    let restored = folder.json("restore vault --min 1,1,1 --max 100,1,1");
    assert!(restored["skipped_chunks"].as_u64() > Some(0));
    assert_eq!(folder.json("restore vault --min 100,1,1 --max 100,1,1")["changed"], 0);
    let block = |x: i32| folder.json(&format!("get {x},1,1"))["block"].take();
    assert_eq!([2, 3, 100].map(block), ["glass", "sand", "lamp"]);
}
