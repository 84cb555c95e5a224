//! A scripted game in several rooms, with moderation, while the network, the power, the disk and the rooms keep failing.
//!
//! Each lamp that a player sets by hand goes in a cell of its own, and the game counts it in their values. So whatever
//! happens, the worlds must hold as many lamps as the players' values say.

use std::collections::BTreeMap;
use std::hash::Hasher;
use std::sync::Arc;

use rand::RngExt;
use serde_json::json;
use worldd_blocks::Registry;
use worldd_chunk_store::Fault;
use worldd_client::{Identity, RefusalCode, RequestId};
use worldd_data::StorageOp;
use worldd_host::{
    AdminReply, AdminRequest, CallId, Change, HostRequest, Input, Maintenance, NewWorld, RoomOp,
};
use worldd_script::{Package, ScriptLimits};
use worldd_voxel::{BlockBox, BlockPos, PlayerId};

use crate::harness::{Sim, area, change, fill, options, settings};
use crate::wire::Weather;

const PLAYERS: usize = 8;
const TICKS: u32 = 700;
const WORLDS: [&str; 2] = ["main", "second"];

const MANIFEST: &str = "format = 1\nname = 'Society'\n[rooms.arena]\ngenerator = 'flat'\nplayers = 3\n";
const SCRIPT: &str = "
game.on('allow_edit', function(player)
    if room.kind == nil then
        local values = storage.of(player)
        values:set('lamps', (values:get('lamps') or 0) + 1)
    end
end)
game.on('allow_bulk', function() end)
game.on('join', function(player) analytics.event(player, 'joined') end)";

struct Society {
    sim: Sim,
    package: Arc<Package>,
    /// Who has asked for a lamp, in which room, and where.
    lamps: Vec<(usize, RequestId, String, BlockPos)>,
    /// The players whose ban has been asked for, until its lifting is, and whether it has been acknowledged.
    bans: BTreeMap<usize, (CallId, bool)>,
    panics: u32,
}

/// It is protected in both worlds throughout.
fn sanctuary() -> BlockBox {
    area([0, 0, 0], [3, 12, 15])
}

#[test]
fn nothing_is_lost_doubled_or_let_through_whatever_happens() {
    let (seeds, package) =
        (std::env::var("WORLDD_SEEDS").map_or(150, |seeds| seeds.parse().unwrap()), package());
    let lamps: u64 = (0..seeds).map(|seed| run(seed, &package).1).sum();
    assert!(lamps > 30 * seeds, "only {lamps} lamps were set");
}

#[test]
fn a_seed_replays_the_same_frames() {
    assert_eq!(run(3, &package()), run(3, &package()));
}

fn package() -> Arc<Package> {
    let (folder, mut blocks) = (tempfile::tempdir().unwrap(), Registry::builtin());
    std::fs::create_dir(folder.path().join("scripts")).unwrap();
    std::fs::write(folder.path().join("game.toml"), MANIFEST).unwrap();
    std::fs::write(folder.path().join("scripts/main.luau"), SCRIPT).unwrap();
    let game = worldd_game::load(folder.path(), &mut blocks).unwrap();
    Package::new(game, blocks, worldd_sim::builtin_traits(), ScriptLimits::default()).unwrap()
}

fn id(player: usize) -> PlayerId {
    Identity::from_secret(std::array::from_fn(|index| (player as u16).to_le_bytes()[index % 2])).player_id()
}

/// Returns a hash of all frames, and the number of lamps.
fn run(seed: u64, package: &Arc<Package>) -> (u64, u64) {
    let mut settings = settings();
    (settings.room.rules.reach, settings.room.rules.bulk_edits) = (100.0, true);
    (settings.games.package, settings.cache_bytes) = (Some(package.clone()), seed as usize % 2 * 1_000_000);
    settings.games.limits.storage.player_writes_per_second = 1000;
    let mut sim = Sim::new(seed, "flat", settings);
    let call =
        sim.call_in(WORLDS[1], AdminRequest::Create(NewWorld { generator: Some("flat".into()), seed: None }));
    sim.reply_to(call).unwrap();
    for world in WORLDS {
        let (min, max) = (sanctuary().min(), sanctuary().max());
        sim.access(json!({"op": "protect", "world": world, "name": "sanctuary", "min": min, "max": max}))
            .unwrap();
    }
    sim.database.sync();
    let untouched = sim.hash(sanctuary());
    sim.weather = Weather { max_delay_ticks: seed % 5, datagram_loss: 0.2, ..Weather::default() };
    for player in 0..PLAYERS {
        sim.add_player(
            options(player as u16).name(format!("p{player}")).datagrams(player > 0).light(player == 1),
        );
    }

    let mut society =
        Society { sim, package: package.clone(), lamps: Vec::new(), bans: BTreeMap::new(), panics: 0 };
    for _ in 0..TICKS {
        society.sim.step();
        society.check_bans();
        society.play();
        society.administer();
        society.break_something();
    }
    society.settle();
    let lamps = society.check_lamps();
    for world in WORLDS {
        let call = society.sim.call_in(world, AdminRequest::Census(Some(sanctuary())));
        assert!(
            matches!(society.sim.reply_to(call), Ok(AdminReply::Census(it)) if it.hash == untouched),
            "a region was changed"
        );
        let call = society.sim.call_in(world, AdminRequest::Verify);
        assert!(matches!(society.sim.reply_to(call), Ok(AdminReply::Verified(it)) if it.damaged == 0));
    }
    society.sim.inputs.push(Input::Stop);
    society.sim.run_until(|sim| sim.stopped == Some(Ok(())));
    assert!(society.sim.calls.is_empty(), "{:?} have no answer", society.sim.calls);
    (society.sim.trace.finish(), lamps)
}

impl Society {
    fn play(&mut self) {
        let sim = &mut self.sim;
        let (index, roll) = (sim.random.random_range(0..PLAYERS), sim.random.random_range(0..100));
        let (player, number) = (&mut sim.players[index], self.lamps.len() as i32);
        match roll {
            0..20 if player.connection.is_none() => sim.connect(index),
            0 => sim.connect(index),
            1..4 => player.reading = roll > 1,
            _ if player.connection.is_none() || !player.session.is_playing() => {}
            4..8 => {
                player.session.say(["/join main", "/join second", "/join arena", "hello"][roll - 4]).unwrap()
            }
            8..10 => {
                // The larger one is a job, and half of them reach into the region.
                let (x, far) = (number % 8, if roll == 8 { 9 } else { 200 });
                let op =
                    json!({"op": "fill", "min": [x, 10, 0], "max": [far, 11, far], "pattern": "glass,stone"});
                player.session.bulk(json!({"ops": [op]})).unwrap();
            }
            40.. => {
                let (cell, room) =
                    (BlockPos::new(number % 24 - 8, 2, number / 24 - 4), player.session.room().into());
                self.lamps.push((index, sim.send_edit(index, &[(cell, "lamp")]), room, cell));
            }
            _ => {}
        }
    }

    fn administer(&mut self) {
        let sim = &mut self.sim;
        let (player, world) = (sim.random.random_range(0..PLAYERS), WORLDS[sim.random.random_range(0..2)]);
        let name = id(player).to_string();
        match sim.random.random_range(0..600) {
            0..3 => {
                let call = sim.send_access(json!({"op": "ban", "target": name}));
                self.bans.entry(player).or_insert((call, false));
                call
            }
            3..20 if self.bans.remove(&player).is_some() => {
                sim.send_access(json!({"op": "unban", "target": name}))
            }
            20..22 => sim.send_access(json!({"op": "role", "player": name, "role": "visitor"})),
            22..32 => sim.send_access(json!({"op": "role", "player": name, "role": "builder"})),
            32 => sim.send_access(json!({"op": "mute", "player": name, "seconds": 2})),
            33 => sim.send_access(json!({"op": "kick", "player": name})),
            34..38 => {
                sim.request(HostRequest::Storage(Some(id(player)), StorageOp::Get { key: "lamps".into() }))
            }
            38..40 => sim.call_in(world, fill(area([-60, 20, -60], [60, 60, 60]), "stone,dirt", None)),
            40 => sim.call_in(world, change(Change::Undo(None))),
            41 => sim.call_in(world, AdminRequest::Snapshot),
            42 => sim.request(HostRequest::Deploy(self.package.clone())),
            43 => sim.request(HostRequest::Fork { world: world.into(), name: "copy".into() }),
            44 => sim.request(HostRequest::Delete("copy".into())),
            45 => sim.request(HostRequest::Rooms(RoomOp::Stop { room: world.into() })),
            46..48 => sim.request(HostRequest::Maintain(world.into(), Maintenance(Box::new(|| ())))),
            _ => return,
        };
    }

    fn break_something(&mut self) {
        let sim = &mut self.sim;
        match sim.random.random_range(0..1000) {
            0..2 => sim.crash(),
            2..5 => {
                sim.database.fail_writes(Some(if sim.random.random() { Fault::Lost } else { Fault::Stored }))
            }
            5..8 if self.panics < 3 => {
                let room = sim.players[sim.random.random_range(0..PLAYERS)].session.room().to_owned();
                self.panics += 1;
                sim.panic_in(&room);
            }
            8..10 => sim.inputs.push(Input::FreeSpace(0)),
            10..60 => {
                sim.database.fail_writes(None);
                sim.inputs.push(Input::FreeSpace(u64::MAX));
            }
            _ => {}
        }
    }

    /// From its acknowledgement on, a ban keeps its player out.
    fn check_bans(&mut self) {
        for (player, (call, holds)) in &mut self.bans {
            let is_in = self.sim.players[*player].connection.is_some()
                && self.sim.players[*player].session.is_playing();
            assert!(!(*holds && is_in), "player {player} is banned, and plays");
            *holds = self.sim.replies.get(call).is_some_and(Result::is_ok);
        }
    }

    fn settle(&mut self) {
        let sim = &mut self.sim;
        sim.database.fail_writes(None);
        sim.inputs.push(Input::FreeSpace(u64::MAX));
        sim.players.iter_mut().for_each(|player| player.reading = true);
        sim.run(100);
        sim.run_until(|sim| sim.host.trouble().is_none() && sim.calls.is_empty());
        for player in 0..PLAYERS {
            _ = sim.access(json!({"op": "unban", "target": id(player)}));
            if sim.players[player].connection.is_none() {
                sim.connect(player);
            }
        }
        sim.assert_converged();
        assert!(sim.players.iter().all(|player| player.connection.is_some()), "a player can't come back");
    }

    fn check_lamps(&mut self) -> u64 {
        let sim = &mut self.sim;
        for (player, request, room, cell) in
            self.lamps.iter().filter(|(_, _, room, _)| WORLDS.contains(&&**room))
        {
            let call = sim.call_in(room, AdminRequest::Get(*cell, false));
            let is_there =
                matches!(sim.reply_to(call).unwrap(), AdminReply::Cell(key, _) if key.as_str() == "lamp");
            match sim.players[*player].answers[request].as_ref().map_err(|refusal| refusal.code) {
                Ok(_) => assert!(is_there, "the acknowledged lamp at {cell} in {room} is lost"),
                // These say nothing of an earlier copy.
                Err(RefusalCode::Cancelled | RefusalCode::Busy) => {}
                Err(code) => {
                    assert!(!is_there, "the lamp at {cell} in {room} is there, and was refused as {code:?}")
                }
            }
        }
        let stored = WORLDS.map(|world| {
            let call = sim.call_in(world, AdminRequest::Census(Some(area([-8, 2, -4], [15, 2, 40]))));
            if let Ok(AdminReply::Census(census)) = sim.reply_to(call) { census.non_air } else { panic!() }
        });
        let count = |player| {
            let call =
                sim.request(HostRequest::Storage(Some(id(player)), StorageOp::Get { key: "lamps".into() }));
            if let Ok(AdminReply::Json(found)) = sim.reply_to(call) {
                found["value"].as_u64().unwrap_or(0)
            } else {
                panic!()
            }
        };
        let counted = (0..PLAYERS).map(count).sum();
        assert_eq!(stored.iter().sum::<u64>(), counted, "the lamps and the players' values have come apart");
        counted
    }
}
