//! Full backups, one after another, while players build.

use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::Value;
use tempfile::TempDir;
use worldd_loadtest::Daemon;

use crate::figures::{note, number, report};
use crate::scaled;
use crate::server::worldd;
use crate::tester::Tester;

/// Bounds the disk that the trial takes.
const MOST_BACKUPS: u32 = 60;

/// The first seconds of play, which load the players' surroundings, count for neither side.
const SETTLING_SECONDS: u32 = 3;

pub fn run() -> Result<()> {
    let (daemon, folder) = (Daemon::start(4)?, TempDir::with_prefix("worldd-trial-")?);
    let (data, side, seconds) = (daemon.data_dir(), scaled(1024), scaled(20).max(2));
    let (place, window) = (|name: &str| folder.path().join(name), Duration::from_secs(seconds.into()));
    worldd(&data, &format!("pregen --min -{side},-64,-{side} --max {side},191,{side}"), None)?;
    let stored = number(&worldd(&data, "stats", None)?, "/disk_bytes")?;

    let tester = Tester::start(&daemon, "build", scaled(200).max(8), 3 * seconds + 2 * SETTLING_SECONDS)?;
    let quiet = || {
        let start = daemon.metrics()?;
        sleep(window);
        anyhow::Ok(daemon.metrics()?.tick_ms_since(&start, 0.99))
    };
    sleep(Duration::from_secs(SETTLING_SECONDS.into()));
    let before = quiet()?;
    worldd(&data, "set 0,1000,0 lamp", None)?;
    let (start, began, mut backups) = (daemon.metrics()?, Instant::now(), 0);
    // One that would not end within the window is not begun.
    while backups == 0 || (backups < MOST_BACKUPS && began.elapsed() * (backups + 1) / backups < window) {
        backups += 1;
        worldd(&data, "backup", Some(&place(&format!("backup-{backups}"))))?;
    }
    let (during, each) = (daemon.metrics()?.tick_ms_since(&start, 0.99), began.elapsed() / backups);
    // The players may have stopped by the end of a second quiet window, and would make it look good.
    let after = if began.elapsed() <= window + Duration::from_secs(2) { quiet()? } else { before };
    tester.finish("build")?;

    note(
        &format!("{backups} full backups of {:.0} MB: each", stored / 1e6),
        format!("{:.2} s", each.as_secs_f64()),
    );
    let ratio = during / before.midpoint(after);
    let figure = format!("{before:.2}, {during:.2}, {after:.2} ms, {ratio:.2}×");
    report("tick p99: before, during, after", figure, "1.5×", ratio <= 1.5);

    let last = place(&format!("backup-{backups}"));
    let (verified, _) = restore(&last, &place("under-load"))?;
    let has_mark = worldd(&place("under-load"), "get 0,1000,0", None)?["block"] == "lamp";
    let figure = format!("{} chunks, {} damaged", verified["chunks"], verified["damaged"]);
    report("the last of them, restored", figure, "verifies", verified["damaged"] == 0 && has_mark);

    let began = Instant::now();
    worldd(&data, "backup", Some(&last))?;
    note("one more into the same folder, at rest", format!("{:.2} s", began.elapsed().as_secs_f64()));
    let (_, hash) = restore(&last, &place("at-rest"))?;
    let is_same = hash.is_string() && hash == worldd(&data, "census", None)?["hash"];
    report(
        "  its census, restored",
        if is_same { "the same" } else { "another" }.into(),
        "the same",
        is_same,
    );
    Ok(())
}

/// Returns what `verify` says, and the census hash.
fn restore(backup: &Path, data: &Path) -> Result<(Value, Value)> {
    worldd(data, "restore", Some(backup))?;
    Ok((worldd(data, "verify", None)?, worldd(data, "census", None)?["hash"].take()))
}
