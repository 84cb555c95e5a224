//! Half an hour of joins, leaves, edits and rooms.

use std::time::Duration;

use anyhow::{Context, Result};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::{Instant, interval, timeout};
use worldd_client::{BlockPos, Client, Identity, Options};
use worldd_loadtest::Daemon;

use crate::figures::{median, note, report};
use crate::http::Api;
use crate::server::{self, megabytes, open_files, status};
use crate::tester::Tester;
use crate::{block_on, scaled};

/// The cache is small, so that it is full and evicting by the end of the warm-up.
const CONFIG: &str = "game = 'game'\ncache_megabytes = 32\nguests.teleport = true";

const MANIFEST: &str = "format = 1\nname = 'Trial'\n[rooms.arena]\ngenerator = 'flat'\nplayers = 4";

/// Some arenas last for the whole trial, so each ball goes with its player.
const SCRIPT: &str = r#"
local balls = {}
game.on("join", function(player)
    storage.of(player):update("visits", function(visits) return (visits or 0) + 1 end)
    if room.kind == "arena" then
        local shape = { type = "sphere", radius = 0.5 }
        balls[player] = nodes.spawn({ at = vec3(9, 9, 9), traits = { body = { kind = "dynamic", shape = shape } } })
    end
end)
game.on("leave", function(player)
    if balls[player] then
        balls[player]:destroy()
        balls[player] = nil
    end
end)"#;

const SCENARIO: &str = "light = true
transports = { quic = 2, webtransport = 1, websocket = 1 }
[behaviours.builder]
edits_per_second = 1
chat = { every_seconds = 30, lines = ['Look at this', '/help'] }
[behaviours.returner]
edits_per_second = 0.5
rejoin = { every_seconds = 20, away_seconds = 2 }
[behaviours.fighter]
match = { say = '/join arena', every_seconds = 20, stay_seconds = 10 }";

/// What is sampled, and by how much it may rise besides a tenth: about what comes and goes with a few players.
const FIGURES: [(&str, f64); 4] =
    [("memory in MB", 0.0), ("open files", 4.0), ("threads", 2.0), ("tasks", 8.0)];

const SAMPLES: usize = 360;
const VISITS_PER_SECOND: u32 = 3;

pub fn run() -> Result<()> {
    let files = [
        ("worldd.toml", CONFIG),
        ("game/game.toml", MANIFEST),
        ("game/scripts/main.luau", SCRIPT),
        ("steady.toml", SCENARIO),
    ];
    let ((folder, mut daemon), seconds) = (server::start(4, &files)?, scaled(1800));
    let tester = Tester::start(&daemon, folder.path().join("steady.toml"), scaled(120).max(12), seconds)?;
    let (samples, visits, failures) = block_on(churn(&daemon, Duration::from_secs(seconds.into())))?;
    let (tables, _) = open_files(&daemon)?;
    let run = tester.finish(&format!("{seconds} s"))?;
    daemon.ensure_running()?;

    note("  its players' returns, and matches", format!("{}, {}", run["returns"], run["matches_asked"]));
    report(
        "  visits of new players, and failed ones",
        format!("{visits}, {}", failures.len()),
        "none",
        failures.is_empty(),
    );
    failures.iter().take(3).for_each(|failure| println!("    {failure:#}"));
    for (index, (what, slack)) in FIGURES.into_iter().enumerate() {
        // The first two sixths are the warm-up.
        let sixths = Vec::from_iter(
            samples.chunks(SAMPLES / 6).map(|sixth| median(sixth.iter().map(|it| it[index]).collect())),
        );
        let figure = Vec::from_iter(sixths.iter().map(|value| format!("{value:.0}"))).join(" ");
        report(
            &format!("{what}, in each sixth"),
            figure,
            "the last within 10% of the third",
            sixths[5] <= 1.1 * sixths[2] + slack,
        );
    }
    note("the store's open tables, which are not among those", format!("{tables}"));
    Ok(())
}

/// Players whom the daemon has never met come and go, while it is sampled.
async fn churn(daemon: &Daemon, length: Duration) -> Result<(Vec<[f64; 4]>, u32, Vec<anyhow::Error>)> {
    let (api, options, mut random) =
        (Api::new(daemon.endpoint()), daemon.options()?, Pcg64::seed_from_u64(1));
    let (mut samples, mut visits, mut count, mut failures) = (Vec::new(), JoinSet::new(), 0, Vec::new());
    let (start, mut arrivals) = (Instant::now(), interval(Duration::from_secs(1) / VISITS_PER_SECOND));
    while samples.len() < SAMPLES {
        tokio::select! {
            _ = arrivals.tick() => {
                count += 1;
                let place = [(); 2].map(|()| random.random_range(5e3..1e6));
                visits.spawn(timeout(Duration::from_secs(60), visit(api.clone(), options.clone(), count, place)));
            }
            Some(ended) = visits.join_next() => failures.extend(ended?.context("a visit hangs").flatten().err()),
            () = tokio::time::sleep_until(start + length * samples.len() as u32 / SAMPLES as u32) => {
                // With no figure for the tasks, that line is missed.
                let tasks = daemon.metrics()?.value("worldd_tasks").unwrap_or(f64::NAN);
                samples.push([megabytes(daemon, "VmRSS")?, open_files(daemon)?.1, status(daemon, "Threads")?, tasks]);
            }
        }
    }
    Ok((samples, count, failures))
}

/// Most go somewhere new in the world and build. Some get a room, or a fork of the world, which is then removed.
async fn visit(api: Api, options: Options, number: u32, [x, z]: [f64; 2]) -> Result<()> {
    let name = format!("visit-{number}");
    let call = async |method: &'static str, route: String, body: String| {
        let api = api.clone();
        spawn_blocking(move || api.call(method, &route, &body)).await?
    };
    let (is_fork, is_room) = (number.is_multiple_of(100), number % 5 == 1);
    if is_fork {
        call("POST", "worlds/main/fork".into(), format!(r#"{{"name": "{name}"}}"#)).await?;
    } else if is_room {
        call("POST", "rooms".into(), format!(r#"{{"kind": "arena", "name": "{name}"}}"#)).await?;
    }
    let world = if is_fork || is_room { &name } else { "main" };
    let options = options.identity(Identity::generate()).name(&name).world(world).view_radius(2).light(true);
    let mut client = Client::connect(options).await?;
    client.teleport([x, 70.0, z]).await?;
    client.wait_for_view().await?;
    // It may be falling, and so out of reach by now.
    match client.set_block(BlockPos::containing(client.position()).offset(2, 0, 0), "lamp").await {
        Ok(_) | Err(worldd_client::Error::Refused(_)) => {}
        Err(error) => return Err(error.into()),
    }
    client.run_for(Duration::from_secs(1)).await?;
    if is_room {
        call("POST", format!("rooms/{name}/stop"), String::new()).await?;
    }
    client.close().await;
    if is_fork {
        call("DELETE", format!("worlds/{name}"), String::new()).await?;
    }
    Ok(())
}
