//! 200 moving, building players, while fills of 100 million blocks follow one another in the ground under them.

mod common;

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use common::{json_of, median, note, number, report};
use worldd_loadtest::Daemon;
use worldd_voxel::BlockPos;

const SECONDS: u64 = 40;
const TICK_MS: f64 = 1000.0 / 60.0;

fn main() -> Result<()> {
    let daemon = Daemon::start(4)?;
    let worldd = |args: &[&str]| {
        json_of(Command::new(Daemon::binary()?).args(args).arg("--data").arg(daemon.data_dir()))
    };
    let spawn: BlockPos = serde_json::from_value(worldd(&["spawn"])?["spawn"].take())?;
    // It lies under all the players, and its top is in their views.
    let [min, max] =
        [(-500, -90), (499, 9)].map(|(reach, y)| BlockPos { y, ..spawn.offset(reach, 0, reach) }.to_string());

    let mut tester = Command::new(env!("CARGO_BIN_EXE_worldd-loadtest"));
    tester.args([
        "--scenario",
        "spread",
        "--players",
        "200",
        "--seconds",
        &SECONDS.to_string(),
        "--json",
        "--data",
    ]);
    let mut tester = tester.arg(daemon.data_dir()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let mut lines =
        BufReader::new(tester.stderr.take().context("it is piped")?).lines().map_while(Result::ok);
    ensure!(lines.any(|line| line.starts_with("playing")), "the players did not join");

    // The last must end in time, since the players' chunks are then checked.
    let (end, mut fills) = (Instant::now() + Duration::from_secs(SECONDS), Vec::<f64>::new());
    for pattern in ["10%bricks,90%sand", "glass"].iter().cycle() {
        let (started, longest) = (Instant::now(), fills.iter().copied().fold(0.0, f64::max));
        if started + Duration::from_secs_f64(longest) > end {
            break;
        }
        let changed = number(&worldd(&["fill", "--min", &min, "--max", &max, pattern])?, "/changed")?;
        ensure!(changed > 99e6, "only {changed} cells changed");
        fills.push(started.elapsed().as_secs_f64());
    }
    let (said, ended) = (lines.collect::<Vec<_>>(), tester.wait_with_output()?);
    ensure!(ended.status.success(), "the tester failed: {}", said.join("\n"));
    let figures = serde_json::from_slice(&ended.stdout)?;

    for (what, pointer, limit) in
        [("tick", "/server/tick_ms", TICK_MS), ("edit acknowledged", "/edit_ack_ms", 100.0)]
    {
        let [p50, p99] = ["p50", "p99"].map(|share| number(&figures, &format!("{pointer}/{share}")));
        let (p50, p99, target) = (p50?, p99?, format!("p99 under {limit:.1} ms"));
        report(
            &format!("during fills, {what}: p50, p99"),
            format!("{p50:.1} ms, {p99:.1} ms"),
            &target,
            p99 < limit,
        );
    }
    let share = 100.0 * fills.iter().sum::<f64>() / SECONDS as f64;
    note("fills, and their share of the time", format!("{}, {share:.0}%", fills.len()));
    note("one fill: median", format!("{:.1} s", median(fills)));
    note("server memory", format!("{:.0} MB", number(&figures, "/server/rss_bytes")? / 1e6));
    Ok(())
}
