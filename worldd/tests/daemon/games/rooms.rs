//! Rooms, matchmaking, and rooms that misbehave.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use futures_util::future::join_all;
use serde_json::json;
use worldd::{Config, Game, HookResult, Server, Stage};
use worldd_client::{BlockPos, Client, CloseCode, Event, Socket};

use super::{FLAT, HEAD, ask, ending, join, next_line, refusal};
use crate::support::{Folder, block_on, wait_for};

const KINDS: &str = "players = 200\n[rooms.arena]\ngenerator = 'flat'\nempty_seconds = 0\n\
                     [rooms.duel]\ngenerator = 'flat'\nplayers = 2\nopen = false";

const SCRIPT: &str = r#"
game.on("join", function(player, data)
    if data then chat.tell(player, "{} in {}", data.word, room.options.map or room.name) end
end)
chat.command("duel", {}, function() rooms.match(room.players(), "duel", { map = "ice" }, { word = "fight" }) end)
chat.command("play", {}, function(player) rooms.match(player, "arena") end)
"#;

#[test]
fn two_hundred_who_match_at_once_overfill_no_room_and_empty_rooms_stop() {
    let folder = Folder::with_game(KINDS, SCRIPT);
    let daemon = folder.serve("--game game");
    block_on(async {
        let socket = Socket::for_server(daemon.api.endpoint.quic).unwrap();
        // Half are matched as they log in, and half by a script.
        let play = async |number: usize| {
            let options = daemon.named(&format!("p{number}")).socket(socket.clone());
            let mut client = Client::connect(options.world(["arena", ""][number % 2])).await.unwrap();
            if client.room() == "main" {
                client.say("/play").unwrap();
            }
            client.run_until(|client| client.room() != "main").await.unwrap();
            client
        };
        let clients = join_all((0..200).map(play)).await;
        let rooms = daemon.api.rooms();
        let arenas: Vec<_> = rooms.iter().filter(|room| room["kind"] == "arena").collect();
        assert_eq!(arenas.len(), 20);
        for room in arenas {
            let inside = clients.iter().filter(|client| room["name"] == client.room()).count();
            assert_eq!((inside, room["players"].as_array().unwrap().len()), (10, 10));
        }
        join_all(clients.into_iter().map(Client::close)).await;
    });
    wait_for(|| (daemon.api.rooms().len() == 1).then_some(()));
}

#[test]
fn a_party_changes_rooms_on_its_connections_and_carries_data() {
    let folder = Folder::with_game(KINDS, SCRIPT);
    let daemon = folder.serve("--game game");
    let other =
        folder.json("rooms create duel --options {\"map\":\"sand\"}")["name"].as_str().unwrap().to_owned();
    block_on(async {
        let (mut ann, mut bo) = (join(daemon.named("ann")).await, join(daemon.named("bo")).await);
        let cell = BlockPos::containing(ann.position() + 2.0);
        ann.set_block(cell, "bricks").await.unwrap();
        assert_eq!(ask(&mut ann, "/duel").await, "fight in ice");
        assert_eq!(next_line(&mut bo).await.text(), "fight in ice");
        ann.wait_for_view().await.unwrap();
        assert_eq!((ann.room(), ann.world().block(cell).unwrap().as_str()), (bo.room(), "air"));
        assert_eq!(daemon.api.metric("worldd_connections_total"), 2.0);

        let duel = ann.room().to_owned();
        for (world, code) in
            [(&*other, CloseCode::Denied), ("duel", CloseCode::Denied), ("duel-99", CloseCode::NoWorld)]
        {
            assert_eq!(refusal(Client::connect(daemon.named("cy").world(world)).await), code, "{world}");
        }
        assert_eq!(refusal(Client::connect(daemon.operator("op").world(&duel)).await), CloseCode::Full);
        let mut cy = join(daemon.named("cy")).await;
        assert!(ask(&mut cy, "/join duel").await.contains("closed"));
        assert!(!ask(&mut cy, "/rooms").await.contains("duel"));
        folder.assert_fails(&format!("rooms move {duel} cy"), 1, "is full");
        folder.assert_fails("rooms match duel ann bo cy", 1, "the party has 3");
        daemon.api.ok(
            "POST",
            &format!("rooms/{other}/players"),
            &json!({"players": ["cy"], "data": {"word": "wait"}}).to_string(),
        );
        assert_eq!(next_line(&mut cy).await.text(), "wait in sand");

        folder.json(&format!("rooms stop {duel}"));
        cy.say("/leave").unwrap();
        for client in [&mut ann, &mut bo, &mut cy] {
            client.run_until(|client| client.room() == "main" && client.has_view()).await.unwrap();
            assert!(daemon.api.agrees_with(client));
        }
    });
}

#[test]
fn a_persistent_world_has_its_own_cap_and_opens_again_after_a_stop() {
    let script = "game.on('start', function() storage.game:update('starts', function(old) return (old or 0) + 1 end) end)";
    let folder = Folder::with_game("players = 1", script);
    let daemon = folder.serve("--game game");
    block_on(async {
        let ann = join(daemon.named("ann")).await;
        assert_eq!(refusal(Client::connect(daemon.named("bo")).await), CloseCode::Full);
        ann.close().await;
        wait_for(|| daemon.api.stored("starts"));
        folder.json("rooms stop main");
        assert_eq!(daemon.api.rooms()[0]["state"], "stopped");
        join(daemon.named("bo")).await;
    });
    wait_for(|| daemon.api.stored("starts").filter(|starts| starts == 2));
    assert_eq!(daemon.api.rooms().len(), 1);
}

#[test]
fn a_guest_gets_round_no_lock_and_no_rate_by_changing_rooms() {
    let folder = Folder::with_game(KINDS, SCRIPT);
    let daemon = folder.serve("--game game");
    daemon.api.ok("PUT", "rooms/main/lock", r#"{"locked": true}"#);
    block_on(async {
        let mut ann = join(daemon.named("ann").world("arena")).await;
        assert!(ask(&mut ann, "/leave").await.contains("main is closed"));
        for _ in 0..1000 {
            ann.say("/join arena").unwrap();
            loop {
                match ann.next_event().await.unwrap() {
                    Event::Entered(_) => break,
                    Event::Chat(line) if line.text().contains("wait a moment") => return,
                    _ => {}
                }
            }
        }
        panic!("no move was too fast");
    });
}

#[test]
fn a_room_stops_even_if_its_players_have_nowhere_to_go() {
    let folder = Folder::new();
    folder.put("game.toml", &format!("{HEAD}start = 'lobby'\n{FLAT}[rooms.lobby]\nfork = 'missing'"));
    let daemon = folder.serve("--game game");
    block_on(async {
        let mut ann = join(daemon.named("ann").world("main")).await;
        folder.json("rooms stop main");
        assert_eq!(ending(&mut ann).await.0, CloseCode::Stopping);
    });
}

/// Counts its world's ticks. The world `stuck` does not return from its hook until `main` has had 30 more.
struct Counter(bool, Arc<[AtomicU64; 2]>);

impl Game for Counter {
    fn tick(&mut self, _: &mut Stage) -> HookResult {
        let until = self.1[0].load(Ordering::Relaxed) + 30;
        if self.0 && self.1[1].load(Ordering::Relaxed) < 3 {
            wait_for(|| (self.1[0].load(Ordering::Relaxed) >= until).then_some(()));
        }
        self.1[usize::from(self.0)].fetch_add(1, Ordering::Relaxed);
        Ok(())
    }
}

#[test]
fn a_room_that_hangs_in_its_tick_holds_up_no_other() {
    let (folder, mut config, ticks) = (Folder::new(), Config::default(), Arc::<[AtomicU64; 2]>::default());
    config.data = folder.data();
    let counted = ticks.clone();
    let server =
        Server::builder(config).game(move |world| Counter(world == "stuck", counted.clone())).open().unwrap();
    ["main", "stuck"].into_iter().for_each(|name| _ = server.world(name).create(Some("void"), None).unwrap());
    wait_for(|| (ticks[1].load(Ordering::Relaxed) >= 3).then_some(()));
    assert!(ticks[0].load(Ordering::Relaxed) >= 90);
    server.stop().unwrap();
}

const RUNAWAYS: &str = r#"
local abuses = {
    loop = function() while true do pcall(function() while true do end end) end end,
    recursion = function() local function dive() return 1 + dive() end dive() end,
    memory = function() local all = {} while true do table.insert(all, buffer.create(1e6)) end end,
    pattern = function() string.find(string.rep("a", 5000), string.rep("a*", 30) .. "b") end,
    find = function() string.find(string.rep("a", 2e6), string.rep("a", 1e6) .. "b", 1, true) end,
    fill = function() blocks.fill(vec3(0, 0, 0), vec3(2000, 500, 2000), "stone") end,
}
game.on("tick", abuses[room.options.abuse or ""] or function() end)
game.on("reload", function() chat.say("rebuilt") end)
"#;

#[test]
fn runaway_scripts_are_stopped_and_rebuilt_with_their_players_still_there() {
    let folder = Folder::with_game(KINDS, RUNAWAYS);
    let daemon = folder.serve("--game game");
    block_on(async {
        let mut calm = join(daemon.operator("calm")).await;
        let watch = async |(line, abuse): (u32, &str)| {
            let room = daemon.api.ok(
                "POST",
                "rooms",
                &json!({"kind": "arena", "options": {"abuse": abuse}}).to_string(),
            );
            let mut op =
                Client::connect(daemon.operator(abuse).world(room["name"].as_str().unwrap())).await.unwrap();
            assert_eq!(next_line(&mut op).await.text(), "rebuilt");
            let fault = op.script_fault().unwrap();
            assert_eq!((&*fault.file, fault.line), ("scripts/main.luau", line), "{abuse}: {fault}");
        };
        join_all((3..).zip(["loop", "recursion", "memory", "pattern", "find", "fill"]).map(watch)).await;
        calm.set_block(BlockPos::new(0, 70, 0), "stone").await.unwrap();
        assert!(calm.script_fault().is_none());
    });
}

#[test]
fn a_hook_that_fails_halfway_leaves_no_node_and_create_runs_once() {
    let script = |ending| {
        format!(
            "game.on('create', function() nodes.spawn({{ at = room.spawn_point(), tags = {{ 'mine' }}, persistent = true }}) {ending} end)\n\
             chat.command('count', {{}}, function(player) chat.tell(player, '{{}}', #nodes.tagged('mine')) end)"
        )
    };
    let folder = Folder::with_game("", "");
    for (ending, count) in [
        ("error('halfway')", "0"),
        ("nodes.spawn({ traits = { nonsense = {} } })", "0"),
        ("", "1"),
        ("", "1"),
    ] {
        folder.put("scripts/main.luau", &script(ending));
        let daemon = folder.serve("--game game");
        block_on(async {
            let mut ann = join(daemon.operator("ann")).await;
            assert_eq!(ask(&mut ann, "/count").await, count, "{ending}");
            ann.set_block(BlockPos::new(0, 70, 0), "stone").await.unwrap();
        });
    }
    assert_eq!(folder.json("verify")["nodes"], 1);
}
