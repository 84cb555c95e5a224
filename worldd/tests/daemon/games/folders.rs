//! Making, checking, packing and testing games.

use std::path::Path;

use serde_json::json;

use super::{FLAT, HEAD, join, next_line};
use crate::support::{Folder, block_on};

fn folders_in(path: &str) -> Vec<std::path::PathBuf> {
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn bots_play_every_template_and_each_is_short() {
    for game in folders_in("../games") {
        let (folder, name) = (Folder::new(), game.file_name().unwrap().to_str().unwrap());
        let files = folder.json(&format!("new mine --template {name}"))["files"].clone();
        let tested = folder.json("test mine");
        assert!(tested["passed"].as_u64() > Some(0) && tested["failed"] == 0, "{name}: {tested}");

        let is_game =
            |path: &&str| *path == "game.toml" || path.starts_with("scripts/") || path.ends_with(".js");
        let lines = |path| std::fs::read_to_string(game.join(path)).unwrap().lines().count();
        let lines: usize = files
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|path| path.as_str())
            .filter(is_game)
            .map(lines)
            .sum();
        assert!(lines < if game.join("levels").exists() { 300 } else { 200 }, "{name} has {lines} lines");
        folder.assert_fails("new mine", 1, "not an empty folder");
    }
}

#[test]
fn the_script_api_passes_its_own_tests() {
    for game in folders_in("tests/games") {
        let output = Folder::new().command("test").arg(&game).output().unwrap();
        let said = String::from_utf8_lossy(&output.stdout);
        assert!(
            output.status.success() && !said.starts_with("0 passed"),
            "{said}{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
}

#[test]
fn a_test_fails_with_its_line_and_with_any_error_of_the_game() {
    let folder = Folder::with_game("", "chat.command('oops', {}, function() error('broken') end)");
    let tests = "test('fine', function() bots.join('ann') end)\n\
                 test('wrong', function() assert(#room.players() == 1, 'nobody') end)\n\
                 test('faulty', function() bots.join('ann'):say('/oops') task.wait(1) end)";
    folder.put("tests/all.luau", tests);
    let ran = folder.run("test game");
    let parts = [
        "ok     tests/all.luau: fine",
        "tests/all.luau:2: nobody",
        "scripts/main.luau:1: broken",
        "1 passed, 2 failed",
    ];
    assert!(ran.status == 1 && parts.iter().all(|part| ran.stdout.contains(part)), "{}", ran.stdout);
    assert_eq!(folder.json("test game --filter FINE")["passed"], 1);
}

#[test]
fn a_mistake_is_given_with_its_file_and_line() {
    let folder = Folder::with_game("", "local a = 1\nlocal = 2");
    folder.assert_fails("check game", 1, "scripts/main.luau:2: ");
    folder.put("scripts/main.luau", "\n\ngame.on('jion', print)");
    folder.assert_fails(
        "build game",
        1,
        "scripts/main.luau:3: on: there is no hook \"jion\"; did you mean \"join\"?",
    );
    folder.put("scripts/main.luau", "\u{feff}game.on('join', print)\r\n");
    let windows = "\u{feff}format = 1\r\nname = 'W'\r\n[World]\r\nScript = 'Scripts\\Main.luau'\r\n";
    folder.put("game.toml", windows);
    assert_eq!(folder.json("check game")["name"], "W");
    folder.put("game.toml", &format!("{windows}spwan = [0, 0, 0]\r\n"));
    folder.assert_fails("check game", 1, "game.toml:5: ");
    folder.put("game.toml", &format!("{HEAD}[world]\nscript = '../outside.luau'"));
    std::fs::write(folder.0.path().join("outside.luau"), "").unwrap();
    folder.assert_fails("build game", 1, "leaves the game folder");
}

#[test]
fn a_packed_game_runs_alone_and_serves_its_assets_by_hash() {
    let folder = Folder::with_game("", "game.on('join', function() chat.say(require('./words').hello) end)");
    folder.put("game.toml", &format!("{HEAD}tick_rate = 30\nclient = 'web'\n{FLAT}"));
    folder.put("scripts/words.luau", "return { hello = 'hello' }");
    folder.put("assets/ding.txt", "ding");
    folder.put("web/index.html", "our own page");
    assert_eq!(folder.json("build game")["file"], "game.worldd");
    std::fs::remove_dir_all(folder.0.path().join("game")).unwrap();

    let daemon = folder.serve("--game game.worldd");
    let index = block_on(async {
        let mut ann = join(daemon.named("ann")).await;
        assert_eq!((next_line(&mut ann).await.text(), ann.rules().tick_rate), ("hello".into(), 30));
        ann.game().unwrap().content.clone()
    });
    let fetch = |path: &str| daemon.api.raw("GET", path, &[], "").unwrap();
    let listed: serde_json::Value = serde_json::from_str(&fetch(&format!("/content/{index}")).1).unwrap();
    let hash = hex::encode(ring::digest::digest(&ring::digest::SHA256, b"ding"));
    assert_eq!(listed["assets"], json!({"assets/ding.txt": hash}));
    for path in [format!("/content/{hash}"), format!("/content/{index}/assets/ding.txt")] {
        assert_eq!(fetch(&path), (200, "ding".into()));
    }
    assert_eq!(fetch("/"), (200, "our own page".into()));
    for secret in
        [format!("/content/{index}/scripts/main.luau"), "/../scripts/main.luau".into(), "/game.toml".into()]
    {
        assert_eq!(fetch(&secret).0, 404, "{secret}");
    }
}

/// The page marks each block that is a file with a comment.
#[test]
fn the_tutorial_works_as_written() {
    let page =
        std::fs::read_to_string(format!("{}/../docs/tutorial.md", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let (folder, parts, mut ran) = (Folder::new(), page.split("```").collect::<Vec<_>>(), Vec::new());
    for [before, block] in parts.as_chunks().0 {
        let (language, content) = block.split_once('\n').unwrap();
        let mark = before
            .trim_end()
            .lines()
            .last()
            .unwrap_or_default()
            .strip_prefix("<!-- ")
            .and_then(|it| it.strip_suffix(" -->"));
        if let Some((how, path)) = mark.and_then(|mark| mark.split_once(' ')) {
            let file = folder.0.path().join("mygame").join(path);
            let old = if how == "append" { std::fs::read_to_string(&file).unwrap() } else { String::new() };
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, old + content).unwrap();
            folder.json("check mygame");
        }
        for line in
            content.lines().filter(|_| language == "sh").filter_map(|line| line.strip_prefix("worldd "))
        {
            let (line, name) = (line.split(" #").next().unwrap().trim(), line.split(' ').next().unwrap());
            if matches!(name, "dev" | "serve") {
                let daemon = folder.start(&format!("{line} --listen 127.0.0.1:0 --http 127.0.0.1:0"));
                assert!(block_on(join(daemon.operator("ann"))).script_fault().is_none());
            } else {
                let outcome = folder.run(line);
                assert_eq!(outcome.status, 0, "{line}: {}{}", outcome.stdout, outcome.stderr);
            }
            ran.push(name);
        }
    }
    assert!(["new", "dev", "test", "build", "serve"].iter().all(|name| ran.contains(name)), "{ran:?}");
}
