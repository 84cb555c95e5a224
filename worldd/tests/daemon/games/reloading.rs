//! New code in a running daemon: under `worldd dev`, and deployed.

use serde_json::json;
use worldd_client::{BlockPos, Client, CloseCode};

use super::{FLAT, HEAD, ask, join, next_line, refusal};
use crate::support::{Folder, block_on};

fn script(word: &str) -> String {
    format!(
        "local seen = game.state('seen', {{ count = 0 }})
         game.on('start', function() nodes.spawn({{ name = 'pet', at = room.spawn_point(), traits = {{ pet = {{ age = 7 }} }} }}) end)
         game.on('reload', function() chat.say('now {word}') end)
         game.on('allow_chat', function() seen.count += 1 return false end)
         chat.command('word', {{}}, function(player) chat.tell(player, '{word} {{}} {{}}', seen.count, nodes.find('pet'):get('pet', 'age')) end)
         chat.command('save', {{}}, function(player)
             storage.of(player):set('word', '{word}')
             storage.game:set('word', (storage.game:get('word') or '') .. '{word}')
             chat.tell(player, storage.game:list().entries[1].value)
         end)"
    )
}

const PET: &str = "[traits.pet]\nfields.age = 'int'\n";

#[test]
fn saved_files_take_effect_with_all_kept_and_a_broken_one_changes_nothing() {
    let folder = Folder::with_game(PET, &script("one"));
    folder.put("blocks.toml", "[blocks.glow]\ntile = '#ff0000'");
    let daemon = folder.start("dev game --listen 127.0.0.1:0 --http 127.0.0.1:0");
    block_on(async {
        let mut ann = join(daemon.named("ann").light(true)).await;
        let (node, cell) = (ann.world().player().unwrap().id(), BlockPos::containing(ann.position() + 2.0));
        ann.set_block(cell, "glow").await.unwrap();
        ann.say("counted").unwrap();
        folder.put("scripts/main.luau", &script("two"));
        assert_eq!(next_line(&mut ann).await.text(), "now two");
        ann.say("counted").unwrap();
        assert_eq!(ask(&mut ann, "/word").await, "two 2 7");

        folder.put("scripts/main.luau", "\nlocal broken = = 1");
        ann.run_until(|ann| {
            ann.script_fault().is_some_and(|it| (&*it.file, it.line) == ("scripts/main.luau", 2))
        })
        .await
        .unwrap();
        assert_eq!(ask(&mut ann, "/word").await, "two 2 7");
        folder.put("scripts/main.luau", &script("two"));
        assert_eq!(next_line(&mut ann).await.text(), "now two");
        ann.run_until(|ann| ann.script_fault().is_none()).await.unwrap();

        folder.put("blocks.toml", "[blocks.glow]\ntile = '#00ff00'\nemission = 12");
        let is_new =
            |ann: &Client| ann.world().definition("glow").is_some_and(|glow| glow.color == [0, 255, 0]);
        ann.run_until(|ann| is_new(ann) && ann.world().light(cell).is_some_and(|light| light.red() == 12))
            .await
            .unwrap();
        assert_eq!(next_line(&mut ann).await.text(), "now two");

        folder.put(
            "game.toml",
            &format!("{HEAD}{FLAT}{PET}fields.toy = {{ type = 'text', default = 'ball' }}"),
        );
        let has_toy =
            |ann: &Client| ann.world().find("pet").is_some_and(|pet| pet.field("pet", "toy").is_some());
        ann.run_until(|ann| has_toy(ann) && ann.has_view()).await.unwrap();
        assert_eq!(next_line(&mut ann).await.text(), "now two");
        assert_eq!(
            (ask(&mut ann, "/word").await, ann.world().player().unwrap().id()),
            ("two 2 7".into(), node)
        );
        assert!(daemon.api.agrees_with(&ann));
        assert_eq!(daemon.api.metric("worldd_connections_total"), 1.0);
    });
}

#[test]
fn a_hundred_reloads_leak_nothing() {
    let folder = Folder::with_game(PET, &script("zero"));
    let daemon = folder.serve("--game game");
    block_on(async {
        let (mut ann, mut levels) = (join(daemon.named("ann")).await, Vec::new());
        for round in 0..100 {
            folder.put("scripts/main.luau", &script(&format!("{round:03}")));
            // Every fourth makes the room anew, with other light.
            folder.put("blocks.toml", &format!("[blocks.glow]\nemission = {}", round / 4 % 2));
            folder.json("deploy game");
            assert_eq!(next_line(&mut ann).await.text(), format!("now {round:03}"));
            if round % 48 == 3 {
                ann.wait_for_view().await.unwrap();
                ann.run_for(std::time::Duration::from_millis(200)).await.unwrap();
                levels.push(daemon.api.metric("worldd_script_bytes"));
            }
        }
        ann.say("counted").unwrap();
        assert_eq!(ask(&mut ann, "/word").await, "099 1 7");
        assert!(levels[2] < 1.2 * levels[0] && ann.world().nodes().len() == 1, "{levels:?}");
    });
    assert_eq!(std::fs::read_dir(folder.data().join("games")).unwrap().count(), 11);
}

#[test]
fn a_game_is_tried_on_a_fork_made_live_and_rolled_back() {
    let folder = Folder::with_game(PET, &script("old"));
    folder.json("build game --out old.worldd");
    folder.put("scripts/main.luau", &script("new"));
    folder.json("build game --out new.worldd");
    let daemon = folder.serve("--game old.worldd");
    folder.assert_fails("deploy --rollback", 1, "no earlier version");
    block_on(async {
        let mut ann = join(daemon.named("ann")).await;
        assert_eq!(ask(&mut ann, "/save").await, "old");
        let trial = folder.json("deploy new.worldd --try")["name"].as_str().unwrap().to_owned();
        assert_eq!(refusal(Client::connect(daemon.named("bo").world(&trial)).await), CloseCode::Denied);
        let mut op = join(daemon.operator("op").world(&trial)).await;
        op.set_block(BlockPos::new(0, 70, 0), "stone").await.unwrap();
        assert_eq!([ask(&mut op, "/word").await, ask(&mut op, "/save").await], ["new 0 7", "oldnew"]);
        let own = format!("storage/players/{}/word", op.player_id());
        folder.json(&format!("rooms stop {trial}"));
        assert_eq!(
            (daemon.api.stored("word"), daemon.api.v1("GET", &own, &[], "").0),
            (Some(json!("old")), 404)
        );
        assert_eq!(daemon.api.get("blocks/0,70,0")["block"], "air");

        assert_eq!(daemon.api.v1("PUT", "game", &[], "no game").0, 400);
        assert_eq!(ask(&mut ann, "/word").await, "old 0 7");
        folder.json("deploy new.worldd");
        assert_eq!(next_line(&mut ann).await.text(), "now new");
    });
    drop(daemon);

    let daemon = folder.serve("--game old.worldd");
    block_on(async {
        let mut ann = join(daemon.named("ann")).await;
        assert_eq!(ask(&mut ann, "/word").await, "new 0 7");
        folder.json("deploy --rollback");
        assert_eq!(next_line(&mut ann).await.text(), "now old");
    });
    folder.json("deploy new.worldd");
    drop(daemon);

    // Once the daemon has been started with another game, the deployed one has had its turn.
    folder.put("scripts/main.luau", &script("third"));
    for (game, word) in [("game", "third 0 7"), ("old.worldd", "old 0 7")] {
        let daemon = folder.serve(&format!("--game {game}"));
        assert_eq!(block_on(async { ask(&mut join(daemon.named("ann")).await, "/word").await }), word);
    }
}

#[test]
fn saved_traits_and_blocks_outlive_changes_to_the_game() {
    let report = "chat.command('pet', {}, function(player) chat.tell(player, json.encode(nodes.find('pet'):get('pet'))) end)";
    let create = "game.on('create', function()
        nodes.spawn({ name = 'pet', at = room.spawn_point(), persistent = true, traits = { pet = { age = 2, name = 'Rex' } } })
        blocks.set(room.spawn_point() + vec3(2, 0, 0), 'old_name')
    end)";
    let migrate = "game.migrate('pet', function(node, old) node:set('pet', 'months', old.age * 12) end)";
    let (folder, renamed) = (Folder::new(), "[blocks.new_name]\n[renames]\nold_name = 'new_name'");
    for (fields, blocks, more, expected) in [
        ("age = 'int', name = 'text'", "[blocks.old_name]", create, json!({"age": 2, "name": "Rex"})),
        // With no hook to take it, a field that is not declared waits in the store.
        (
            "name = 'text', toy = 'bool'",
            renamed,
            "game.trait('pet', { start = function(it) it:set('pet', 'toy', true) end })",
            json!({"name": "Rex", "toy": true}),
        ),
        (
            "name = 'text', toy = 'bool', months = 'int'",
            renamed,
            migrate,
            json!({"name": "Rex", "toy": true, "months": 24}),
        ),
    ] {
        folder.put("game.toml", &format!("{HEAD}{FLAT}[traits.pet]\nfields = {{ {fields} }}"));
        folder.put("blocks.toml", blocks);
        folder.put("scripts/main.luau", &format!("{report}\n{more}\nchat.command('at', {{}}, function(it) chat.tell(it, blocks.get(room.spawn_point() + vec3(2, 0, 0))) end)"));
        let daemon = folder.serve("--game game");
        block_on(async {
            let mut ann = join(daemon.named("ann")).await;
            assert_eq!(
                serde_json::from_str::<serde_json::Value>(&ask(&mut ann, "/pet").await).unwrap(),
                expected
            );
            assert!(blocks.starts_with(&format!("[blocks.{}]", ask(&mut ann, "/at").await)));
        });
        folder.json("rooms stop main");
    }
}
