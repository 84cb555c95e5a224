//! Many rooms in a real daemon, over QUIC.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::task::JoinSet;
use worldd_client::{BlockPos, Client, DVec3, Identity, Socket, WalkCommand};
use worldd_loadtest::Daemon;

use crate::common::{json_of, load_test, median, note, number, percentile, report};
use crate::write_game;

const MANIFEST: &str = "players_per_room = 5\n[world]\ngenerator = 'flat'\n[rooms.match]\nseed = 1\n\
                        [traits.score]\nfields.points = 'int'\n[traits.coin]";

/// A small game: ten coins bob about, and whoever comes near one or builds scores.
const SCRIPT: &str = r#"
local function scatter(coin) coin:teleport(room.spawn_point() + vec3(math.random(-8, 8), 1, math.random(-8, 8))) end
local function score(player) player:set("score", "points", player:get("score", "points") + 1) end

game.on("start", function()
    for _ = 1, 10 do scatter(nodes.spawn({ traits = { coin = {} } })) end
    timers.every(5, "save")
end)
game.on("join", function(player) player:set("score", {}) end)
game.on("allow_edit", function(_, edit) return edit.before ~= "bedrock" end)
game.on("block", function(event) if event.player then score(event.player) end end)
game.timer("save", function()
    chat.say("<yellow>{}</yellow> seconds", room.time() // 1)
    for _, player in room.players() do analytics.event(player, "points", player:get("score", "points")) end
end)
local coins = game.watch({ with = { "coin" } })
game.on("tick", function()
    if room.options.runaway then while true do end end
    local all = coins:nodes()
    for _, player in room.players() do
        local coin = all[(room.tick() + player:id()) % #all + 1]
        if coin and coin:position():distance(player:position()) < 2 then
            score(player)
            scatter(coin)
        end
    end
end)
"#;

fn post(daemon: &Daemon, route: &str, body: &Value) -> Result<Value> {
    daemon.api().call("POST", route, &body.to_string())
}

fn start(view_radius: u8, manifest: &str) -> Result<Daemon> {
    let folder = tempfile::tempdir()?;
    write_game(folder.path(), manifest, SCRIPT)?;
    Daemon::start_with(view_radius, &["--game", folder.path().to_str().context("a path")?])
}

pub fn block_on<T>(run: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(run)
}

/// From the request for a room to a player's welcome in it, with their handshake and login.
pub fn forks() -> Result<()> {
    let daemon =
        start(4, &format!("{MANIFEST}\n[rooms.small]\nfork = 'tiny'\n[rooms.large]\nfork = 'huge'"))?;
    let mut medians = Vec::new();
    for (kind, world, side) in [("small", "tiny", 79), ("large", "huge", 1599)] {
        let mut pregen = Command::new(Daemon::binary()?);
        pregen.args([
            "pregen",
            "--min",
            "0,-32,0",
            "--max",
            &format!("{side},127,{side}"),
            "--world",
            world,
            "--data",
        ]);
        let chunks = number(&json_of(pregen.arg(daemon.data_dir()))?, "/chunks")?;
        let (mut welcomes, mut views) = (Vec::new(), Vec::new());
        block_on(async {
            for round in 0..41 {
                // Not in step with the daemon's ticks.
                tokio::time::sleep(Duration::from_millis(100 + round * 7 % 17)).await;
                let started = Instant::now();
                let room = post(&daemon, "rooms", &json!({"kind": kind}))?;
                let mut client = Client::connect(
                    daemon.options()?.light(true).world(room["name"].as_str().context("a name")?),
                )
                .await?;
                welcomes.push(started.elapsed().as_secs_f64() * 1e3);
                let feet = BlockPos::containing(client.position());
                client.run_until(|client| client.world().block(feet).is_ok()).await?;
                views.push(started.elapsed().as_secs_f64() * 1e3);
                client.close().await;
            }
            Ok(())
        })?;
        let (p50, worst) = (median(welcomes.clone()), percentile(welcomes, 100));
        report(
            &format!("fork {chunks} chunks and join: median, worst"),
            format!("{p50:.1} ms, {worst:.1} ms"),
            "under 50 ms",
            worst < 50.0,
        );
        note("  until the player's own chunk has come, lit: median", format!("{:.1} ms", median(views)));
        medians.push(p50);
    }
    note("  the large as a multiple of the small", format!("{:.2}×", medians[1] / medians[0]));
    Ok(())
}

/// Has players walk to and fro and edit once a second, and gives the daemon's cores, megabytes and p99 tick.
fn play(daemon: &Daemon, players: usize, seconds: u64) -> Result<[f64; 3]> {
    block_on(async {
        let (mut tasks, (phase, phases)) = (JoinSet::new(), watch::channel(Phase::Joining));
        // The others borrow its blocks' shapes, which saves the tester's memory.
        let mut first = Client::connect(daemon.options()?).await?;
        first.wait_for_view().await?;
        let options = daemon.options()?.world("match").interpolation(false).shapes_of(first.world());
        first.close().await;
        for batch in (0..players).step_by(50) {
            let (options, mut joining) =
                (options.clone().socket(Socket::for_server(daemon.endpoint().quic)?), JoinSet::new());
            for _ in batch..players.min(batch + 50) {
                let options = options.clone().identity(Identity::generate());
                joining.spawn(async move {
                    let mut client = Client::connect(options).await?;
                    client.wait_for_view().await.map(|()| client)
                });
            }
            for (number, client) in (batch..).zip(joining.join_all().await) {
                tasks.spawn(wander(client?, number, phases.clone()));
            }
        }
        phase.send(Phase::Playing)?;
        tokio::time::sleep(Duration::from_secs(3)).await;
        let before = daemon.metrics()?;
        tokio::time::sleep(Duration::from_secs(seconds)).await;
        let after = daemon.metrics()?;
        phase.send(Phase::Over)?;
        tasks.join_all().await.into_iter().collect::<Result<()>>()?;
        let edits = |metrics: &worldd_loadtest::Metrics| metrics.value("worldd_edits_total").unwrap_or(0.0);
        let (made, rooms) = (edits(&after) - edits(&before), after.value("worldd_rooms").unwrap_or(0.0));
        note(
            &format!("{players} players: rooms, and edits for each a second"),
            format!("{rooms}, {:.2}", made / (players as u64 * seconds) as f64),
        );
        ensure!(made > 0.0, "nobody has edited");
        Ok([
            after.cpu_cores_since(&before),
            after.rss_bytes() as f64 / 1e6,
            after.tick_ms_since(&before, 0.99),
        ])
    })
}

#[derive(PartialEq)]
enum Phase {
    Joining,
    Playing,
    Over,
}

async fn wander(mut client: Client, number: usize, phase: watch::Receiver<Phase>) -> Result<()> {
    while *phase.borrow() == Phase::Joining {
        client.run_for(Duration::from_millis(500 + number as u64 % 1000)).await?;
    }
    let mut second = tokio::time::Instant::now();
    for turn in (number..).take_while(|_| *phase.borrow() == Phase::Playing) {
        let angle = turn as f64 * 1.3;
        client.walk(WalkCommand::toward(DVec3::new(angle.cos(), 0.0, angle.sin())))?;
        client
            .send_edit([(
                BlockPos::containing(client.position() + DVec3::Y * 5.0),
                ["glass", "oak_planks"][turn % 2],
            )])
            .await?;
        second += Duration::from_secs(1);
        client.run_for(second.saturating_duration_since(tokio::time::Instant::now())).await?;
        while client.try_next_event().is_some() {}
    }
    client.close().await;
    Ok(())
}

pub fn many() -> Result<()> {
    let floor = number(&load_test("floor", 1000)?, "/server/cpu_cores")?;
    let [cores, megabytes, tick] = play(&start(4, MANIFEST)?, 1000, 30)?;
    report("200 rooms of 5: the daemon's cores", format!("{cores:.2}"), "at most 1.5", cores <= 1.5);
    note("  bare QUIC: cores, and the daemon's multiple", format!("{floor:.2}, {:.2}×", cores / floor));
    report("  its memory", format!("{megabytes:.0} MB"), "at most 2 GB", megabytes <= 2000.0);
    note("  a room's tick ends, after it was due: p99", format!("{tick:.1} ms"));
    Ok(())
}

pub fn runaways() -> Result<()> {
    let [_, _, calm] = play(&start(4, MANIFEST)?, 50, 10)?;
    let daemon = start(4, MANIFEST)?;
    (0..20).try_for_each(|_| {
        post(&daemon, "rooms", &json!({"kind": "match", "options": {"runaway": true}})).map(drop)
    })?;
    let [_, _, beside] = play(&daemon, 50, 10)?;
    note("p99 tick of 10 rooms: alone, and beside 20 runaways", format!("{calm:.1} ms, {beside:.1} ms"));
    Ok(())
}
