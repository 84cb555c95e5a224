//! `kill -9` at random moments, while players and the operator edit.

use std::collections::BTreeMap;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use serde_json::json;
use tokio::time::{sleep, timeout};
use worldd_client::{BlockPos, Client, DVec3, Event, Identity, Options, WalkCommand};
use worldd_loadtest::Daemon;

use crate::figures::{median, note, number, percentile, report};
use crate::http::Api;
use crate::server::worldd;
use crate::{block_on, scaled};

const PLAYERS: i32 = 16;
const LONGEST_LIFE_MS: u64 = 1200;

/// The operator's box is large enough to be a job, which is committed in pieces.
const BOX: [BlockPos; 2] = [BlockPos::new(0, -400, 0), BlockPos::new(127, -337, 127)];

/// The cells that one player sets between two kills. Each edit sets one here, and its twin in another chunk.
struct Row {
    round: i32,
    player: i32,
    acknowledged: Vec<i32>,
}

#[derive(Default)]
struct Faults {
    lost: u64,
    halves: u64,
}

pub fn run() -> Result<()> {
    let (mut daemon, mut random) = (Daemon::start(2)?, Pcg64::seed_from_u64(1));
    let (mut rows, mut ready_ms, mut faults, mut fills) = (Vec::new(), Vec::new(), Faults::default(), 0);
    let (kills, mut acknowledged_fills) = (scaled(200), 0);
    for round in 0..kills as i32 {
        let api = Api::new(daemon.endpoint());
        let operator =
            thread::spawn(move || (fills + 1..).take_while(|fill| fill_box(&api, *fill)).count() as u64);
        let life = Duration::from_micros(random.random_range(0..LONGEST_LIFE_MS * 1000));
        let written = block_on(play(&mut daemon, round, life))?;
        let more = operator.join().ok().context("the operator has panicked")?;
        acknowledged_fills += more;

        let start = Instant::now();
        daemon.restart()?;
        let api = Api::new(daemon.endpoint());
        while !api.is_ready() {
            ensure!(start.elapsed() < Duration::from_secs(60), "the daemon does not get ready");
            thread::sleep(Duration::from_millis(1));
        }
        ready_ms.push(start.elapsed().as_secs_f64() * 1e3);

        fills = check_box(&api, fills + more, &mut faults)?;
        written.iter().try_for_each(|row| row.check(&api, &mut faults))?;
        rows.extend(written);
    }
    // A later recovery must not have lost what an earlier one kept.
    let (api, mut at_end) = (Api::new(daemon.endpoint()), Faults::default());
    rows.iter().try_for_each(|row| row.check(&api, &mut at_end))?;
    let damaged = number(&worldd(&daemon.data_dir(), "verify", None)?, "/damaged")?;

    let edits: usize = rows.iter().map(|row| row.acknowledged.len()).sum();
    note(&format!("{kills} kills: acknowledged edits, and jobs"), format!("{edits}, {acknowledged_fills}"));
    let (lost, halves) = (faults.lost.max(at_end.lost), faults.halves.max(at_end.halves));
    report("  of those, lost", lost.to_string(), "none", lost == 0 && edits > 0);
    report(
        "  edits kept in part, and damaged records",
        format!("{halves}, {damaged}"),
        "none",
        halves == 0 && damaged == 0.0,
    );
    let (typical, worst) = (median(ready_ms.clone()), percentile(ready_ms, 100));
    report("  ready again: median, worst", format!("{typical:.0} ms, {worst:.0} ms"), "2 s", worst <= 2000.0);
    Ok(())
}

/// Kills the daemon after `life`, whatever the players are doing then.
async fn play(daemon: &mut Daemon, round: i32, life: Duration) -> Result<Vec<Row>> {
    let options = daemon.options()?.admin_token(&daemon.endpoint().admin_token);
    let mut rows = Vec::from_iter((0..PLAYERS).map(|player| Row { round, player, acknowledged: Vec::new() }));
    let mut building =
        Box::pin(futures_util::future::try_join_all(rows.iter_mut().map(|row| row.build(&options))));
    tokio::select! {
        failed = &mut building => drop(failed.context("a player could not build")?),
        () = sleep(life) => daemon.kill()?,
    }
    // Answers that are on their way count.
    _ = timeout(Duration::from_millis(20), building).await;
    Ok(rows)
}

impl Row {
    fn cells(&self, x: i32) -> [BlockPos; 2] {
        [400, 440].map(|y| BlockPos::new(x, y + self.player, self.round))
    }

    async fn build(&mut self, options: &Options) -> Result<()> {
        let identity = Identity::from_secret([self.player as u8; 32]);
        let mut client = Client::connect(options.clone().identity(identity)).await?;
        client.walk(WalkCommand::toward(DVec3::X * f64::from(self.round % 2 * 2 - 1)))?;
        let (mut sent, mut x) = (BTreeMap::new(), 0);
        loop {
            while client.pending_edits() < 4 {
                sent.insert(client.send_edit(self.cells(x).map(|cell| (cell, "bricks"))).await?, x);
                x += 1;
            }
            if let Event::EditAnswered(request, answer) = client.next_event().await? {
                answer?;
                self.acknowledged.push(sent[&request]);
            }
        }
    }

    fn check(&self, api: &Api, faults: &mut Faults) -> Result<()> {
        let last = self.acknowledged.iter().max().copied().unwrap_or(-1);
        let count = |twin: usize, from, to| {
            number(&api.census(self.cells(from)[twin], self.cells(to)[twin])?, "/non_air")
        };
        // Up to four more were sent, and may or may not have been kept.
        let kept = count(0, 0, last + 4)?;
        faults.halves += (kept - count(1, 0, last + 4)?).abs() as u64;
        if last >= 0 && count(0, 0, last)? <= f64::from(last) {
            for x in &self.acknowledged {
                faults.lost += u64::from(count(0, *x, *x)? == 0.0);
            }
        }
        Ok(())
    }
}

/// Each fill has a block of its own. Returns whether it was acknowledged.
fn fill_box(api: &Api, fill: u64) -> bool {
    let ops =
        json!({"ops": [{"op": "fill", "min": BOX[0], "max": BOX[1], "pattern": format!("fill:{fill}")}]});
    api.call("POST", "worlds/main/edits", &ops.to_string()).is_ok()
}

/// Returns the fill that the box holds.
fn check_box(api: &Api, acknowledged: u64, faults: &mut Faults) -> Result<u64> {
    let census = api.census(BOX[0], BOX[1])?;
    let blocks = census["blocks"].as_object().context("no blocks in the census")?;
    let fills =
        Vec::from_iter(blocks.keys().filter_map(|key| key.strip_prefix("fill:")?.parse::<u64>().ok()));
    faults.halves += u64::from(!fills.is_empty() && blocks.len() > 1);
    let held = fills.into_iter().max().unwrap_or(0);
    faults.lost += acknowledged.saturating_sub(held);
    Ok(held)
}
