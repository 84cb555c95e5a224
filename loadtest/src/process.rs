//! This process: its limits, its costs and its signals.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, ensure};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::time::{ClockId, clock_gettime};
use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{SignalKind, signal};

use crate::cast::cast;
use crate::net::Dialer;
use crate::plan::Plan;

/// For the runtime, the HTTP connections, the checker's visitors and other processes' pipes.
const SPARE_FILES: u64 = 200;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// The players' runtime. It also watches for signals.
pub fn runtime(threads: usize) -> Result<Runtime> {
    let runtime = Builder::new_multi_thread().worker_threads(threads).enable_all().build()?;
    let _context = runtime.enter();
    for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
        let mut signal = signal(kind)?;
        runtime.spawn(async move {
            while signal.recv().await.is_some() {
                // The first lets the run unwind and clean up. A second is from someone who won't wait for that.
                if INTERRUPTED.swap(true, Ordering::Relaxed) {
                    std::process::exit(1);
                }
            }
        });
    }
    Ok(runtime)
}

/// Fails once SIGINT or SIGTERM has come. Every long wait calls it.
pub fn ensure_uninterrupted() -> Result<()> {
    ensure!(!INTERRUPTED.load(Ordering::Relaxed), "interrupted");
    Ok(())
}

/// Raises the soft limit on open files as far as the players' sockets need. Other processes inherit it.
pub fn allow_sockets(plan: &Plan) -> Result<()> {
    let (players, sockets) =
        (plan.players, Dialer::sockets(plan, &cast(plan)).div_ceil(plan.processes as usize));
    let (needed, limit) = (sockets as u64 + SPARE_FILES, getrlimit(Resource::Nofile));
    if limit.current.is_none_or(|current| current >= needed) {
        return Ok(());
    }
    let most = limit.maximum.unwrap_or(u64::MAX);
    ensure!(
        most >= needed,
        "{players} players need {needed} open files, but the hard limit is {most}; \
         raise it (ulimit -Hn) or use more --processes"
    );
    setrlimit(Resource::Nofile, Rlimit { current: Some(needed), ..limit })
        .with_context(|| format!("can't raise the limit on open files to {needed}"))
}

pub fn cpu_seconds() -> f64 {
    let time = clock_gettime(ClockId::ProcessCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}

/// `None` on a system without `/proc`.
pub fn resident_bytes() -> Option<usize> {
    let sizes = std::fs::read_to_string("/proc/self/statm").ok()?;
    Some(sizes.split(' ').nth(1)?.parse::<usize>().ok()? * rustix::param::page_size())
}
