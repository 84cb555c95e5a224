//! The daemon's resident memory: for each chunk, and while players keep finding new ones.

use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures_util::future::try_join_all;
use worldd_loadtest::Daemon;

use crate::common::{note, report};
use crate::{block_on, join};

const LUANTIS_BYTES: f64 = 17_000.0;

/// Players stand far apart on the ground, with light and the default view. All that the daemon has grown by counts.
pub fn per_chunk() -> Result<()> {
    const PLAYERS: u32 = 48;
    let daemon = Daemon::start(8)?;
    let before = daemon.metrics()?;
    let (after, lit) = block_on(async {
        let mut clients = Vec::new();
        for player in 0..PLAYERS {
            let mut client = join(daemon.options()?).await?;
            client.teleport(crate::joining::place(player).corner()).await?;
            client.wait_for_view().await?;
            clients.push(client);
            try_join_all(clients.iter_mut().map(|client| client.run_for(Duration::from_millis(500)))).await?;
        }
        try_join_all(clients.iter_mut().map(|client| client.run_for(Duration::from_secs(5)))).await?;
        let view = clients[0].world().view().context("there is no view")?;
        Ok((daemon.metrics()?, view.chunk_count() * clients.len()))
    })?;
    let (grown, loaded) = (
        (after.rss_bytes() - before.rss_bytes()) as f64,
        after.value("worldd_cached_chunks").context("no count")?,
    );
    let each = grown / loaded;
    report(
        "memory for each loaded chunk, with light",
        format!("{each:.0} bytes"),
        "a tenth of 17 KB",
        each <= LUANTIS_BYTES / 10.0,
    );
    note("  for each of those that are in a view, and so lit", format!("{:.0} bytes", grown / lit as f64));
    note(
        "  by the daemon's own count",
        format!("{:.0} bytes", after.value("worldd_cached_bytes").unwrap_or(0.0) / loaded),
    );
    Ok(())
}

pub fn exploring() -> Result<()> {
    let daemon = Daemon::start(8)?;
    let mut tester = Command::new(env!("CARGO_BIN_EXE_worldd-loadtest"));
    tester
        .args("--scenario explore --players 10 --view-radius 8 --seconds 600 --data".split(' '))
        .arg(daemon.data_dir());
    let (mut tester, mut minutes) = (tester.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?, Vec::new());
    for _ in 0..10 {
        std::thread::sleep(Duration::from_secs(60));
        let metrics = daemon.metrics()?;
        minutes.push(
            [metrics.rss_bytes() as f64, metrics.value("worldd_cached_bytes").unwrap_or(0.0)]
                .map(|bytes| bytes / 1e6),
        );
    }
    ensure!(tester.wait()?.success(), "the explorers' run has failed");
    for (index, what) in
        ["explore, MB at each minute: resident", "  the cache, whose budget is 256"].into_iter().enumerate()
    {
        note(
            what,
            minutes.iter().map(|minute| format!("{:.0}", minute[index])).collect::<Vec<_>>().join(" "),
        );
    }
    let growth = minutes[9][0] / minutes[4][0] - 1.0;
    report(
        "  growth over the last five minutes",
        format!("{:.1}%", 100.0 * growth),
        "flat, within 5%",
        growth <= 0.05,
    );
    Ok(())
}
