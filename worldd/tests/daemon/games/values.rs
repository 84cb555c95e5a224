//! Stored values, and analytics.

use std::sync::Barrier;

use futures_util::future::join_all;
use serde_json::json;
use worldd_client::{BlockPos, Client};

use super::{ask, ending, join};
use crate::support::{Folder, block_on};

#[test]
fn of_fifty_racing_swaps_one_wins() {
    let folder = Folder::with_game("", "game.on('join', function() end)");
    let daemon = folder.serve("--game game");
    block_on(async {
        let (here, away) = (join(daemon.named("here")).await.player_id(), "ab".repeat(16));
        let present = Client::connect(daemon.named("here")).await.unwrap();
        for shelf in ["project".to_owned(), format!("players/{here}"), format!("players/{away}")] {
            let (route, start, api) = (format!("storage/{shelf}/a/b:c"), Barrier::new(50), &daemon.api);
            let tag = format!("\"{}\"", api.ok("PUT", &route, "0")["version"]);
            let race = |number: usize| {
                start.wait();
                api.v1("PUT", &route, &[("If-Match", &tag)], &number.to_string())
            };
            let answers: Vec<_> = std::thread::scope(|scope| {
                let racers: Vec<_> = (0..50).map(|number| scope.spawn(move || race(number))).collect();
                racers.into_iter().map(|racer| racer.join().unwrap()).collect()
            });
            let lost = answers
                .iter()
                .filter(|(status, body)| *status == 412 && body["error"]["code"] == "version_conflict");
            let winner = answers.iter().position(|(status, _)| *status == 200).unwrap();
            assert_eq!((lost.count(), api.ok("GET", &route, "")), (49, json!(winner)), "{shelf}");
        }
        present.close().await;
    });
}

#[test]
fn each_limit_has_an_error_of_its_own_and_a_listing_has_pages() {
    let script = "chat.command('spam', {}, function(player)
        local ok, failure = pcall(function() for count = 1, 1000 do storage.game:set('k/0', count) end end)
        chat.tell(player, failure.code)
    end)";
    let folder = Folder::with_game("", script);
    let limits = "[storage]\ngame_keys = 12\ngame_value_bytes = 10\ngame_writes_per_second = 1";
    std::fs::write(folder.0.path().join("limits.toml"), limits).unwrap();
    let daemon = folder.serve("--game game --config limits.toml");
    let api = &daemon.api;
    (0..12).for_each(|key| _ = api.ok("PUT", &format!("storage/project/k/{key}"), "[1]"));
    for (key, headers, value, status, code) in [
        ("more", &[][..], "1", 409, "cap_exceeded"),
        ("k/0", &[], "\"0123456789\"", 413, "too_large"),
        ("k/0", &[("If-None-Match", "*")], "1", 412, "version_conflict"),
        ("k/0", &[("If-Match", "\"x\"")], "1", 412, "version_conflict"),
        ("k%200", &[], "1", 400, "invalid"),
        ("k/0", &[], "{", 400, "invalid"),
    ] {
        let (found, answer) = api.v1("PUT", &format!("storage/project/{key}"), headers, value);
        assert_eq!((found, &answer["error"]["code"]), (status, &json!(code)), "{key} {value}");
    }
    assert_eq!(block_on(async { ask(&mut join(daemon.named("ann")).await, "/spam").await }), "rate_limited");

    let first = api.ok("GET", "storage/project?prefix=k/1&limit=2", "");
    let second = api.ok(
        "GET",
        &format!("storage/project?prefix=k/1&cursor={}", first["cursor"].as_str().unwrap()),
        "",
    );
    let keys =
        [&first["entries"][0], &first["entries"][1], &second["entries"][0]].map(|entry| entry["key"].clone());
    assert_eq!((keys, &second["cursor"]), (["k/1", "k/10", "k/11"].map(Into::into), &json!(null)));
    api.ok("DELETE", "storage/project/k/1", "");
    assert_eq!(api.stored("k/1"), None);
}

const COUNTING: &str = r#"
game.on("block", function(event)
    local values = storage.of(event.player)
    values:set("built", (values:get("built") or 0) + 1)
end)
"#;

#[test]
fn a_players_values_commit_with_their_edits_and_follow_them_between_rooms() {
    let folder = Folder::with_game("[rooms.side]\ngenerator = 'flat'", COUNTING);
    std::fs::write(
        folder.0.path().join("fast.toml"),
        "[storage]\nplayer_writes_per_second = 9999\nplayer_reads_per_second = 9999",
    )
    .unwrap();
    let (mut elsewhere, mut id) = (0, String::new());
    for round in 0..6 {
        let daemon = folder.serve("--game game --config fast.toml");
        if round > 0 {
            let built = daemon.api.get("census?min=0,80,0&max=99,80,99")["non_air"].as_u64().unwrap();
            assert_eq!(
                daemon.api.ok("GET", &format!("storage/players/{id}/built"), ""),
                json!(built + elsewhere)
            );
        }
        block_on(async {
            let mut ann = join(daemon.operator("ann").world("side")).await;
            ann.set_block(BlockPos::new(0, 80, 0), "stone").await.unwrap();
            ann.say("/leave").unwrap();
            ann.run_until(|ann| ann.room() == "main").await.unwrap();
            // The daemon is killed with some of these under way.
            for x in 0..12 + round {
                ann.send_edit([(BlockPos::new(x, 80, round), "stone")]).await.unwrap();
                ann.run_until(|ann| ann.pending_edits() < 4).await.unwrap();
            }
            (elsewhere, id) = (elsewhere + 1, ann.player_id().to_string());
            drop(daemon);
        });
    }
}

#[test]
fn what_is_written_as_players_leave_a_stopping_daemon_is_kept() {
    let script = "game.on('leave', function() storage.game:update('left', function(old) return (old or 0) + 1 end) end)
        game.on('stop', function() storage.game:set('stopped', storage.game:get('absent') == nil) end)
        game.on('start', function() while true do task.wait(0.1) end end)";
    let folder = Folder::with_game("", script);
    let daemon = folder.serve("--game game");
    block_on(async {
        let mut players = join_all((0..8).map(|number| join(daemon.named(&format!("p{number}"))))).await;
        daemon.signal(rustix::process::Signal::TERM);
        join_all(players.iter_mut().map(ending)).await;
    });
    assert_eq!(daemon.exit_status(), Some(0));
    let daemon = folder.serve("");
    assert_eq!(
        [daemon.api.stored("left"), daemon.api.stored("stopped")],
        [Some(json!(8)), Some(json!(true))]
    );
}

const RECORDING: &str = r#"
chat.command("step", { args = { { name = "step", type = "int" }, { name = "run", optional = true } } }, function(player, args)
    analytics.funnel(player, "shop", args.step, { run = args.run, fields = { who = player:name() } })
    analytics.spent(player, "gold", 2.5, "hat", { who = player:name() })
    chat.tell(player, "done")
end)
"#;

#[test]
fn funnels_and_totals_are_summed_up_and_exported_as_text() {
    let folder = Folder::with_game("", RECORDING);
    let daemon = folder.serve("--game game");
    block_on(async {
        let (mut ann, mut odd) = (join(daemon.named("ann")).await, join(daemon.named("=1+1,\"x\"")).await);
        for typed in ["/step 3", "/step 1", "/step 2 again"] {
            ask(&mut ann, typed).await;
        }
        ask(&mut odd, "/step 1").await;
    });
    let report = folder.json("analytics --since 1h");
    let counts: Vec<_> =
        report["funnels"][0]["steps"].as_array().unwrap().iter().map(|step| step["count"].clone()).collect();
    assert_eq!(counts, [3, 2, 1]);
    assert_eq!([&report["totals"][0]["sum"], &report["totals"][0]["players"]], [10.0, 2.0]);
    assert_eq!(folder.json("analytics --until 1h")["events"], 0);
    drop(daemon);

    assert_eq!(folder.json("analytics --by who --name gold")["totals"].as_array().unwrap().len(), 2);
    let exported = |file: &str| {
        folder.json(&format!("analytics --export {file}"));
        std::fs::read_to_string(folder.0.path().join(file)).unwrap()
    };
    assert!(exported("all.csv").contains(",who,\"'=1+1,\"\"x\"\"\","));
    assert_eq!(
        exported("all.jsonl")
            .lines()
            .filter(|line| serde_json::from_str::<serde_json::Value>(line).is_ok())
            .count(),
        8
    );
}
