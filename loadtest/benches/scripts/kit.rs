//! What the kit costs: a large match, and rooms that wait for one.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use worldd_client::{Client, DVec3, Identity, WalkCommand};
use worldd_loadtest::Daemon;

use crate::common::host::LocalHost;
use crate::common::{median, note, percentile, report, thread_cpu_seconds};
use crate::rooms::block_on;
use crate::ticks::host_of;
use crate::write_game;

const QUARTER_OF_A_TICK_MS: f64 = 1e3 / 60.0 / 4.0;
const PLAYERS: usize = 16;
const ROOMS: usize = 50;

const MANIFEST: &str = "kit = true\n[world]\nspawn = [0, 64, 0]\nlowest = 40";

const DEATHMATCH: &str = r#"
require("@kit/shooter").setup({
    rules = { level = "field", teams = { { name = "Red" }, { name = "Blue" } }, min_players = 16, start_delay = 1 },
    gun = { damage = 18, cooldown = 0.2, spread = 1.5 },
    contestants = CONTESTANTS,
    breakable = { oak_planks = 200 },
})
"#;

/// 96 blocks square, with 64 pieces of cover, half of which can be shot away.
fn field() -> Value {
    let blocks = |name: String, at: [i32; 3], size: [i32; 3], block: &str| json!({"name": name, "class": "blocks", "at": at, "properties": {"size": size, "block": block}});
    let mut actors = vec![blocks("floor".into(), [-48, 63, -48], [96, 1, 96], "grass")];
    for index in 0..64 {
        let (x, z) = (index % 8 * 11 - 41, index / 8 * 10 - 37);
        actors.push(blocks(
            format!("cover{index}"),
            [x, 64, z],
            [4, 2, 1],
            ["stone", "oak_planks"][index as usize / 3 % 2],
        ));
        actors.push(
            json!({"name": format!("point{index}"), "class": "target_point", "at": [x + 6, 64, z + 4]}),
        );
    }
    for index in 0..32 {
        let (at, team) = ([index / 2 * 5 - 40, 64, 88 * (index % 2) - 44], index % 2 + 1);
        actors.push(json!({"name": format!("start{index}"), "class": "player_start", "at": at, "properties": {"team": team}}));
    }
    json!({"format": 1, "bounds": {"min": [-48, 48, -48], "max": [47, 79, 47]}, "actors": actors})
}

/// The milliseconds of each tick of a minute in which the players run about and fire without a pause, and the kills.
fn fight(bots: usize) -> Result<(Vec<f64>, u64)> {
    let folder = tempfile::tempdir()?;
    write_game(folder.path(), MANIFEST, &DEATHMATCH.replace("CONTESTANTS", &(PLAYERS + bots).to_string()))?;
    std::fs::create_dir(folder.path().join("levels"))?;
    std::fs::write(folder.path().join("levels/field.json"), field().to_string())?;
    let mut host = host_of(folder.path(), "void")?;
    host.join(PLAYERS, |options| options.identity(Identity::generate()).view_radius(5))?;
    let mut ticks = (0..4200).map(|tick| play(&mut host, tick)).collect::<Result<Vec<_>>>()?;
    let scores = host.with_stage(|stage| {
        let kills = |node| stage.field(node, "kit:score", "kills").and_then(|it| it.as_f64());
        stage.tagged("kit:contestant").filter_map(kills).collect::<Vec<_>>()
    })?;
    ensure!(scores.len() == PLAYERS + bots, "{} have taken part", scores.len());
    Ok((ticks.split_off(600), scores.iter().sum::<f64>() as u64))
}

fn play(host: &mut LocalHost, tick: usize) -> Result<f64> {
    for (number, client) in host.clients.iter_mut().enumerate() {
        let angle = (tick / 90 + number) as f64 * 1.3;
        let way = DVec3::new(angle.cos(), 0.0, angle.sin()) - client.body().position() / 40.0;
        client.walk(WalkCommand::toward(way));
        if (tick + number).is_multiple_of(3) {
            let schemas = client.world().schemas();
            let action = schemas.commands.iter().find(|it| &*it.name == "kit:action").context("no action")?;
            // The name, the phase `held`, and an aim of zero, which is where the player looks.
            let value = action.kind.decode_all(&[b"\x04fire\x01", &[0; 12][..]].concat())?;
            client.send_value("kit:action", &value)?;
        }
    }
    Ok(1e3 * host.measure(thread_cpu_seconds)?)
}

pub fn match_of_many() -> Result<()> {
    let ((alone, _), (ticks, kills)) = (fight(0)?, fight(100)?);
    ensure!(kills > 100, "there were only {kills} kills");
    let (p50, p99) = (median(ticks.clone()), percentile(ticks.clone(), 99));
    report(
        "16 players and 100 AI actors: tick, p50 and p99",
        format!("{p50:.2} ms, {p99:.2} ms"),
        "under 4.17 ms",
        p99 < QUARTER_OF_A_TICK_MS,
    );
    note("  the longest, and the kills", format!("{:.2} ms, {kills}", percentile(ticks, 100)));
    note("  as a multiple of the players alone", format!("{:.1}×", p50 / median(alone)));
    Ok(())
}

/// The share of a core, in percent, that some rooms take of a game's kind `match`.
fn waiting(game: &str, has_players: bool) -> Result<f64> {
    let daemon = Daemon::start_with(4, &["--game", game])?;
    block_on(async {
        let mut clients = tokio::task::JoinSet::new();
        for _ in 0..ROOMS {
            let room =
                daemon.api().call("POST", "rooms", r#"{"kind": "match", "options": {"min_players": 2}}"#)?;
            if has_players {
                let options = daemon.options()?.identity(Identity::generate());
                let mut client =
                    Client::connect(options.world(room["name"].as_str().context("a name")?)).await?;
                clients.spawn(async move { client.run_for(Duration::from_secs(120)).await });
            }
        }
        tokio::time::sleep(Duration::from_secs(10)).await;
        let before = daemon.metrics()?;
        tokio::time::sleep(Duration::from_secs(15)).await;
        let after = daemon.metrics()?;
        ensure!(after.value("worldd_rooms") >= Some(ROOMS as f64), "some rooms have stopped");
        ensure!(clients.try_join_next().is_none(), "a player has been cut off");
        Ok(100.0 * after.cpu_cores_since(&before))
    })
}

pub fn idle_rooms() -> Result<()> {
    let (bare, game) =
        (tempfile::tempdir()?, concat!(env!("CARGO_MANIFEST_DIR"), "/../games/capture-the-flag"));
    write_game(bare.path(), "[rooms.match]\ngenerator = 'flat'\nempty_seconds = 300", "")?;
    for (has_players, who) in [(false, "empty"), (true, "with one player each")] {
        let (share, floor) =
            (waiting(game, has_players)?, waiting(bare.path().to_str().context("a path")?, has_players)?);
        report(
            &format!("50 rooms of capture the flag wait, {who}"),
            format!("{share:.1}%"),
            "under 5% of a core",
            share < 5.0,
        );
        note("  with an empty script, and the multiple", format!("{floor:.1}%, {:.2}×", share / floor));
    }
    Ok(())
}
