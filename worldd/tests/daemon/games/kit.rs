//! The kit's files, its editor's routes, and its items in a crash. Its modules have their tests in `tests/games/kit`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{FLAT, HEAD, ask, join};
use crate::support::{Folder, block_on, wait_for};

const SCRIPT: &str = r#"
local actors, levels = require("@kit/actors"), require("@kit/levels")
require("@kit/classes")
levels.start("one")
local function tell()
    local found = {}
    for _, node in actors.all() do found[node:name()] = { id = node:id(), x = node:position().x } end
    storage.game:set("actors", { count = #actors.all(), a = found.a, b = found.b, c = found.c })
end
levels.on("loaded", tell)
game.on("reload", function() task.wait(0.2) tell() end)
chat.command("two", {}, function() levels.load("two") chat.say("begun") end)
"#;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn level(actors: &str) -> String {
    format!("{{\"format\": 1, \"actors\": [{}]}}", actors.replace('\'', "\""))
}

fn with_level(script: &str, text: &str) -> Folder {
    let folder = Folder::new();
    folder.put("game.toml", &format!("{HEAD}kit = true\n{FLAT}"));
    folder.put("scripts/main.luau", script);
    folder.put("levels/one.json", text);
    folder
}

#[test]
fn a_fault_in_any_level_is_named_with_its_json_path() {
    let folder = with_level(SCRIPT, &level(""));
    let point = |name: &str, more: &str| format!("{{'name': '{name}', 'class': 'target_point'{more}}}");
    let door = |properties: &str| format!("{{'name': 'a', 'class': 'door', 'properties': {{{properties}}}}}");
    for (text, said) in [
        (
            level("{'name': 'a', 'class': 'dor'}"),
            r#": $.actors[0].class: there is no class "dor"; did you mean "door"?"#,
        ),
        (
            level(&door("'secnds': 1")),
            r#": $.actors[0].properties.secnds: there is no property "secnds"; did you mean "seconds"?"#,
        ),
        (level(&door("'size': [1, 2]")), ": $.actors[0].properties.size: expected three numbers"),
        (level(&door("'model': 'assets/door.glb'")), ": $.actors[0].properties.model: there is no asset"),
        (
            level("{'name': 'a', 'class': 'blocks', 'properties': {'block': 'stne'}}"),
            ": $.actors[0].properties.block: ",
        ),
        (
            level(&[point("a", ""), point("A", "")].join(",")),
            r#": $.actors[1].name: "a" is also the name of $.actors[0]"#,
        ),
        (level(&point("a", ", 'parent': 'b'")), r#": $.actors[0].parent: there is no actor "b""#),
        (level(&point("a", ", 'parent': 'a'")), ": $.actors[0].parent: the attachments form a cycle: a > a"),
        (
            level(
                &[
                    point("x", ", 'parent': 'a'"),
                    point("a", ", 'parent': 'b'"),
                    point("b", ", 'parent': 'a'"),
                ]
                .join(","),
            ),
            ": $.actors[1].parent: the attachments form a cycle: a > b > a",
        ),
        (
            level("{'name': 'a', 'class': 'box_trigger', 'properties': {'targets': ['a', 'gate']}}"),
            r#": $.actors[0].properties.targets[1]: there is no actor "gate""#,
        ),
        (level("{'class': 'door'}"), ": $.actors[0].name: this is needed"),
        (level(&format!("null, {}", point("a", ""))), ": $.actors[0]: this is needed"),
        (level(&vec![point("a", ""); 2001].join(",")), ": $.actors: a level may have 2000 actors"),
        (r#"{"format": 2, "things": []}"#.into(), ": $.format: this level has format 2"),
        (r#"{"format": 1, "room": "nowhere"}"#.into(), r#": $.room: there is no kind of room "nowhere""#),
        ("{\n\"format\": 1,\n}".into(), ":3: this is not valid JSON"),
        ("[1]".into(), ": $: expected a table with keys"),
    ] {
        folder.put("levels/other.json", &text);
        folder.assert_fails("check game", 1, &format!("levels/other.json{said}"));
    }
    folder.put(
        "levels/other.json",
        "\u{feff}{\r\n \"Format\": 1, \"ACTORS\": [{\"Name\": \" Gate \", \"Class\": \"Door\"}]\r\n}",
    );
    folder.json("check game");

    folder.put(
        "scripts/main.luau",
        "local tables = require('@kit/tables')\ntables.read('data/a.csv', { name = 'text' })",
    );
    folder.put("data/a.csv", "name\n\n\"open\nnext\n");
    folder.assert_fails("check game", 1, "data/a.csv:3: the quote that opens on this line is never closed");
    folder.put("scripts/main.luau", "\nrequire('@kit/match').rules({ scor_to_win = 1 })");
    folder.assert_fails("check game", 1, "scripts/main.luau:2: the rules.scor_to_win: there is no property");
    folder.put("scripts/main.luau", "require('@kit/registry')");
    folder.assert_fails("check game", 1, "is the kit's own");
    folder.put("game.toml", &format!("{HEAD}kit = true\n[traits.'kit:mine']"));
    folder.assert_fails("check game", 1, "game.toml:4: kit:mine needs another name");
    folder.put("game.toml", HEAD);
    folder.assert_fails("check game", 1, "needs kit = true");
}

#[test]
fn the_schema_takes_our_levels_and_refuses_a_wrong_one() {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    let read =
        |path: &str| serde_json::from_slice::<Value>(&std::fs::read(root().join(path)).unwrap()).unwrap();
    compiler.add_resource("urn:level", read("engine/script/kit/level.schema.json")).unwrap();
    let schema = compiler.compile("urn:level", &mut schemas).unwrap();
    for path in [
        "games/capture-the-flag/levels/arena.json",
        "games/survival/levels/graveyard.json",
        "worldd/tests/games/kit/levels/course.json",
    ] {
        let mut level = read(path);
        schemas.validate(&level, schema).unwrap();
        level["actors"][0]["at"] = json!([1, 2]);
        assert!(schemas.validate(&level, schema).is_err());
    }
}

#[test]
fn an_edit_is_checked_and_written_and_only_its_actors_are_made_anew() {
    let points = |b: u32, last: &str| {
        level(&format!(
            "\r\n{{'name': 'a', 'class': 'door'}}, {{'name': 'b', 'class': 'door', 'at': [{b}, 0, 0]}}{last}"
        ))
    };
    let folder = with_level(SCRIPT, &points(1, ", {'name': 'c', 'class': 'door'}"));
    let (daemon, file) = (
        folder.start("dev game --listen 127.0.0.1:0 --http 127.0.0.1:0"),
        folder.0.path().join("game/levels/one.json"),
    );
    let before = wait_for(|| daemon.api.stored("actors"));
    assert_eq!(daemon.api.ok("GET", "game/levels", ""), json!({"levels": ["one"], "writable": true}));
    let read = daemon.api.ok("GET", "game/levels/one", "");
    let put = |name: &str, text: &str| {
        let body = json!({"text": text, "version": read["version"]}).to_string();
        daemon.api.v1("PUT", &format!("game/levels/{name}"), &[], &body)
    };

    let (status, refusal) = put("one", &points(2, ", {'name': 'a', 'class': 'door'}"));
    let message = refusal["error"]["message"].as_str().unwrap();
    assert!(status == 400 && message.starts_with("levels/one.json: $.actors[2].name"), "{message}");
    assert_eq!((put("two", &points(2, "")).0, put("..%2Fgame", "{}").0), (404, 404));
    assert_eq!(read["text"], std::fs::read_to_string(&file).unwrap());

    assert_eq!((put("one", &points(2, "")).0, put("one", &points(3, "")).0), (200, 412));
    assert_eq!(std::fs::read_to_string(&file).unwrap(), points(2, ""));
    let after = wait_for(|| daemon.api.stored("actors").filter(|it| it["b"]["x"] == 2));
    assert_eq!((&after["count"], &after["a"]), (&json!(2), &before["a"]));
}

#[test]
fn the_largest_level_loads_in_play_within_the_budget() {
    let actor = |index: u32| {
        let at = [index % 50 * 2, 80, index / 50 * 2];
        match index % 3 {
            0 => json!({"name": format!("n{index}"), "class": "blocks", "at": at}),
            1 => json!({"name": format!("n{index}"), "class": "pickup", "at": at, "properties": {"heal": 5}}),
            _ => json!({"name": format!("n{index}"), "class": "door", "at": at, "turn": 90}),
        }
    };
    let folder = with_level(&format!("{SCRIPT}levels.read('two')"), &level(""));
    folder.put(
        "levels/two.json",
        &json!({"format": 1, "actors": Vec::from_iter((0..2000).map(actor))}).to_string(),
    );
    let test = r#"test("it loads", function()
        bots.join("ann"):say("/two")
        assert(task.wait_for(function() return (storage.game:get("actors") or {}).count == 2000 end, 10))
        task.wait(1)
    end)"#;
    folder.put("tests/large.luau", test);
    assert_eq!(folder.json("test game")["passed"], 1);
}

/// Coins go round between a player and two chests in every tick, and now and then until the budget cuts a call short.
const SHUFFLE: &str = r#"
local actors, inventory = require("@kit/actors"), require("@kit/inventory")
require("@kit/classes")
inventory.define({ { name = "coin", stack = 30 } })
local function holders(player) return { player, nodes.find("near"), nodes.find("far") } end
chat.command("fill", {}, function(player)
    for name, x in { near = 2, far = 18 } do
        actors.spawn("prop", { name = name, at = player:position() + vec3(x, 3, 0), persistent = true })
    end
    for _, node in holders(player) do inventory.give(node, { size = 6 }) end
    inventory.add(player, "coin", 100)
    blocks.edit({ { op = "set", at = player:position():floor() + vec3(0, 5, 0), block = "stone" } })
    chat.say("filled")
end)
chat.command("count", {}, function(player)
    task.wait_for(function() return nodes.find("near") and nodes.find("far") end)
    local all = holders(player)
    chat.say("{} {}", inventory.count(all[1]) + inventory.count(all[2]) + inventory.count(all[3]), inventory.count(player))
end)
game.on("tick", function()
    local all = holders(room.players()[1])
    if all[1] and all[2] and all[3] and all[1]:has("kit:inventory") then
        for _ = 1, if room.tick() % 5 == 0 then math.huge else 1 do
            inventory.transfer(all[math.random(3)], all[math.random(3)], "coin", math.random(40))
        end
    end
end)
"#;

#[test]
fn items_in_motion_exist_once_after_a_kill_and_after_a_spent_budget() {
    let (folder, identity) = (with_level(SHUFFLE, &level("")), worldd_client::Identity::generate());
    std::fs::write(folder.0.path().join("small.toml"), "scripts.steps_per_tick = 200000").unwrap();
    let mut held = std::collections::BTreeSet::new();
    for round in 0..8 {
        let daemon = folder.serve("--game game --config small.toml");
        block_on(async {
            let mut ann = join(daemon.named("ann").identity(identity.clone())).await;
            if round == 0 {
                assert_eq!(ask(&mut ann, "/fill").await, "filled");
            }
            let counted = ask(&mut ann, "/count").await;
            assert!(counted.starts_with("100 "), "{counted} in round {round}");
            held.insert(counted);
            ann.run_for(Duration::from_millis(200 + 37 * round)).await.unwrap();
            daemon.signal(Signal::KILL);
        });
        daemon.exit_status();
    }
    assert!(held.len() > 1, "nothing has moved");
}
