//! Snapshots, recordings and replays.

use rustix::process::Signal;
use worldd_client::{BlockPos, WalkCommand};

use super::{ask, join, next_line};
use crate::support::{Folder, block_on, wait_for};

/// Crates that are always being knocked about, a mob that is sent far across a maze again and again, and a timer.
const BUSY: &str = r#"
local run = game.state("run", { beats = 0 })
local hashes, at_reload = nil, nil

game.on("start", function()
    blocks.load(vec3(-48, -16, -48), vec3(48, 80, 48))
    local ground = room.spawn_point().y
    for x = -40, 40, 4 do
        local gap = if x % 8 == 0 then 4 else -4
        blocks.fill(vec3(x, ground, -44 + gap), vec3(x, ground + 2, 44 + gap), "stone")
        task.wait()
    end
    for index = 0, 11 do
        local shape = { type = "box", size = vec3(1, 1, 1) }
        nodes.spawn({ at = vec3(2.5 + index % 2 * 0.3, ground + 0.5 + index, 3), tags = { "crate" }, persistent = index % 3 == 0,
            traits = { body = { kind = "dynamic", shape = shape, reports_contacts = true } } })
    end
    run.mob = nodes.spawn({ at = vec3(-42.5, ground, 0.5), traits = { walker = {} } })
    timers.every(0.35, "beat")
end)

game.timer("beat", function()
    run.beats += 1
    local crates = nodes.tagged("crate")
    crates[math.random(#crates)]:apply_impulse(vec3(math.random() * 50, 200, math.random() * 50))
    blocks.set(vec3(1, 70, run.beats % 16), if math.random() < 0.5 then "sand" else "glass")
    if run.beats == 3 then storage.game:set("ready", true) end
end)

game.on("contact", function() run.touched_at = room.tick() end)

game.on("reload", function()
    hashes, at_reload = {}, { run.mob:progress(), room.tick() - run.touched_at, timers.left("beat") ~= nil }
end)

game.on("after_physics", function()
    -- Until the snapshot, each tick ends with a search pending.
    if run.mob and hashes == nil then run.mob:navigate(vec3(42.5, room.spawn_point().y, room.tick() % 9), { budget = 30000 }) end
    if hashes and #hashes < 600 then
        table.insert(hashes, `{room.tick()} {room.hash()} {blocks.get(vec3(1, 70, 3))} {run.beats}`)
        if #hashes == 600 then storage.game:set("run", { hashes = hashes, at_reload = at_reload, walked = run.mob:position():distance(vec3(-42.5, room.spawn_point().y, 0.5)) }) end
    end
end)
"#;

#[test]
fn a_restored_snapshot_gives_the_same_600_ticks_in_a_new_process() {
    let (folder, elsewhere) = (Folder::with_game("", BUSY), Folder::with_game("", BUSY));
    let daemon = folder.serve("--game game");
    wait_for(|| daemon.api.stored("ready"));
    folder.json("snapshot save busy.snapshot");

    std::fs::copy(folder.0.path().join("busy.snapshot"), elsewhere.0.path().join("busy.snapshot")).unwrap();
    let other = elsewhere.serve("--game game");
    elsewhere.assert_fails("snapshot load busy.snapshot", 1, "already");
    elsewhere.json("delete main --yes");
    elsewhere.json("snapshot load busy.snapshot");
    let [first, second] = [&daemon, &other].map(|daemon| wait_for(|| daemon.api.stored("run")));
    assert!(
        first["at_reload"][0] == "planning"
            && first["at_reload"][1].as_u64() <= Some(1)
            && first["at_reload"][2] == true,
        "{}",
        first["at_reload"]
    );
    assert!(first["walked"].as_f64() > Some(5.0), "{}", first["walked"]);
    (0..600).for_each(|tick| assert_eq!(first["hashes"][tick].as_str().unwrap(), second["hashes"][tick]));
    assert_eq!(elsewhere.json("verify")["nodes"], 4);
}

#[test]
fn a_room_with_players_is_saved_and_a_damaged_file_makes_nothing() {
    let script = "game.on('leave', function(player) storage.of(player):set('left', true) blocks.set(vec3(0, 75, 0), 'glass') end)";
    let folder = Folder::with_game("[rooms.side]\ngenerator = 'flat'", script);
    let daemon = folder.serve("--game game");
    block_on(async {
        let mut ann = join(daemon.operator("ann").world("side")).await;
        ann.set_block(BlockPos::new(0, 70, 0), "stone").await.unwrap();
        folder.json(&format!("snapshot save side.snapshot --world {}", ann.room()));
        ann.set_block(BlockPos::new(0, 70, 0), "sand").await.unwrap();
        let copy = folder.json("snapshot load side.snapshot --world copy");
        assert_eq!((&copy["kind"], &copy["persistent"]), (&"side".into(), &false.into()));
        let bo = join(daemon.named("bo").world("copy")).await;
        assert_eq!(bo.world().nodes().len(), 0);
        let values = format!("storage/players/{}", ann.player_id());
        assert_eq!(daemon.api.ok("GET", &values, "")["entries"], serde_json::json!([]));
    });
    assert_eq!(
        ["0,70,0", "0,75,0"].map(|at| folder.json(&format!("get {at} --world copy"))["block"].clone()),
        ["stone", "glass"]
    );

    let whole = std::fs::read(folder.0.path().join("side.snapshot")).unwrap();
    let changed = |at: usize| [&whole[..at], &[whole[at] ^ 1], &whole[at + 1..]].concat();
    for bytes in [
        Vec::new(),
        whole[..whole.len() / 2].into(),
        whole[..whole.len() - 2].into(),
        changed(15),
        changed(whole.len() / 2),
        changed(whole.len() - 6),
    ] {
        std::fs::write(folder.0.path().join("bad.snapshot"), bytes).unwrap();
        folder.assert_fails("snapshot load bad.snapshot --world bad", 1, "the snapshot can't be read");
        wait_for(|| daemon.api.rooms().iter().all(|room| room["name"] != "bad").then_some(()));
    }
}

fn played(block: &str) -> String {
    format!(
        "chat.command('toss', {{}}, function(player)
             local count = storage.game:update('tosses', function(old) return (old or 0) + 1 end)
             nodes.spawn({{ at = player:position() + vec3(math.random(), 4, count), persistent = true,
                 traits = {{ body = {{ kind = 'dynamic', shape = {{ type = 'sphere', radius = 0.5 }} }} }} }})
             blocks.edit({{ {{ op = 'fill', min = {{ -90, 90, -90 }}, max = {{ 90, 91, 90 }}, pattern = 'glass,sand' }} }})
             chat.tell(player, 'tossed')
         end)
         chat.command('mark', {{}}, function(player)
             blocks.set(player:position() + vec3(0, 3, 0), '{block}')
             chat.tell(player, '{{}}', room.tick())
         end)
         game.on('reload', function() chat.say('reloaded') end)"
    )
}

#[test]
fn a_recorded_run_replays_and_other_code_is_caught_at_its_tick() {
    let folder = Folder::with_game("[rooms.side]\nseed = 3", &played("stone"));
    std::fs::write(folder.0.path().join("small.toml"), "cache_megabytes = 1").unwrap();
    let daemon = folder.serve("--game game --record tapes --config small.toml");
    let (side, tick) = block_on(async {
        let (mut ann, mut op) =
            (join(daemon.named("ann").light(true)).await, join(daemon.operator("op")).await);
        ann.walk(WalkCommand::toward(worldd_client::DVec3::X)).unwrap();
        assert_eq!(ask(&mut ann, "/toss").await, "tossed");
        op.set_block(BlockPos::new(3, 70, 0), "lamp").await.unwrap();
        folder.json("fill --min 0,72,0 --max 20,73,20 bricks");
        op.teleport([500.0, 80.0, 0.0]).await.unwrap();
        op.undo().await.unwrap();
        folder.json("snapshot save unused.snapshot");
        assert_eq!(next_line(&mut ann).await.text(), "reloaded");
        let tick: u64 = ask(&mut ann, "/mark").await.parse().unwrap();
        folder.put("blocks.toml", "[blocks.more]");
        folder.json("deploy game");
        assert_eq!(next_line(&mut ann).await.text(), "reloaded");
        ann.say("/join side").unwrap();
        ann.run_until(|ann| ann.room() != "main" && ann.has_view()).await.unwrap();
        assert_eq!(ask(&mut ann, "/toss").await, "tossed");
        (ann.room().to_owned(), tick)
    });
    daemon.signal(Signal::TERM);
    assert_eq!(daemon.exit_status(), Some(0));

    assert!(folder.json("replay tapes/main.rec")["ticks"].as_u64() > Some(tick));
    assert!(folder.json(&format!("replay tapes/{side}.rec"))["ticks"].as_u64() > Some(2));
    folder.put("scripts/main.luau", &played("dirt"));
    folder.put("blocks.toml", "");
    folder.assert_fails(
        "replay tapes/main.rec --game game",
        1,
        &format!("tick {tick} is the first that differs, in its blocks"),
    );
    folder.assert_fails("replay unused.snapshot", 1, "the recording can't be read");
}
