//! Input past each limit, to a daemon that has little memory to spare.

mod requests;
mod wire;

use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::{Pid, Resource, Rlimit, prlimit};
use worldd_client::{BlockPos, Client};
use worldd_loadtest::Daemon;

use crate::block_on;
use crate::figures::report;
use crate::server::{self, megabytes};

/// The most that the daemon may hold. Its address space may grow by as much, and past that an allocation fails.
const CAP_MB: f64 = 512.0;

/// How long a refusal is waited for.
const PATIENCE: Duration = Duration::from_secs(10);

/// How long the refusal took, and what it said.
type Outcome = Result<(Duration, String)>;

struct Judge<'a> {
    daemon: &'a mut Daemon,
    times: Vec<Duration>,
    missed: usize,
    peak_mb: f64,
}

pub fn run() -> Result<()> {
    let (_folder, mut daemon) = server::start(2, &[("worldd.toml", wire::CONFIG)])?;
    build(&daemon)?;
    cap(&daemon)?;
    let mut judge = Judge { daemon: &mut daemon, times: Vec::new(), missed: 0, peak_mb: 0.0 };
    wire::run(&mut judge)?;
    requests::run(&mut judge)?;

    let Judge { times, missed, peak_mb, .. } = judge;
    let slowest = times.iter().max().context("nothing was refused")?.as_secs_f64();
    let figure = format!("{} refused, slowest {slowest:.3} s", times.len());
    report(&format!("input past a limit, {missed} missed"), figure, "each within 1 s", missed == 0);
    report("peak memory", format!("{peak_mb:.0} MB"), &format!("at most {CAP_MB} MB"), peak_mb <= CAP_MB);
    build(&daemon).context("a player can't build afterwards")
}

impl Judge<'_> {
    fn enter(&mut self, what: &str, outcome: Outcome) -> Result<()> {
        let (peak_mb, ended) = (megabytes(self.daemon, "VmHWM").unwrap_or(0.0), self.daemon.ensure_running());
        let outcome = if let Err(ended) = &ended { Err(anyhow::anyhow!("{ended}")) } else { outcome };
        let is_met =
            outcome.as_ref().is_ok_and(|(took, _)| *took <= Duration::from_secs(1)) && peak_mb <= CAP_MB;
        let mark = if is_met { "" } else { "MISSED: " };
        match &outcome {
            Ok((took, said)) => {
                println!("  {what:<40} {:>6.3} s {peak_mb:>4.0} MB  {mark}{said:.110}", took.as_secs_f64())
            }
            Err(error) => println!("  {what:<40} {mark}{error:#}"),
        }
        self.times.extend(outcome.map(|(took, _)| took));
        (self.missed, self.peak_mb) = (self.missed + usize::from(!is_met), self.peak_mb.max(peak_mb));
        // So that the next input is not blamed for this one.
        if ended.is_err() || peak_mb > CAP_MB {
            self.daemon.restart()?;
            build(self.daemon)?;
            cap(self.daemon)?;
        }
        Ok(())
    }
}

fn cap(daemon: &Daemon) -> Result<()> {
    let bytes = Some(((megabytes(daemon, "VmSize")? + CAP_MB) * 1e6) as u64);
    prlimit(
        Pid::from_raw(daemon.endpoint().pid as i32),
        Resource::As,
        Rlimit { current: bytes, maximum: bytes },
    )?;
    Ok(())
}

fn build(daemon: &Daemon) -> Result<()> {
    block_on(async {
        let mut client = Client::connect(daemon.options()?.light(true)).await?;
        client.wait_for_view().await?;
        client.set_block(BlockPos::containing(client.position()).offset(0, 4, 0), "lamp").await?;
        client.close().await;
        Ok(())
    })
}
