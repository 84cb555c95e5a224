//! Ordinary players, alone and then beside hostile clients.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;
use worldd_loadtest::Daemon;

use crate::figures::{note, number, report};
use crate::hostile::{Habit, Tally};
use crate::server::megabytes;
use crate::tester::Tester;
use crate::{block_on, scaled};

/// What the hostile clients may add: the chunk cache, which they can fill, and 4 MB each for views and queues.
const ALLOWANCE_MB: f64 = 256.0 * 1.048_576 + 50.0 * 4.0;

struct Measured {
    edit_ms: f64,
    /// The daemon's peak, after half of the time and at its end.
    megabytes: [f64; 2],
}

pub fn run() -> Result<()> {
    // To find out which of them does the harm.
    let only = std::env::var("WORLDD_TRIAL_HABITS").ok();
    let is_asked = |habit: &Habit| only.as_ref().is_none_or(|only| only.contains(&format!("{habit:?}")));
    let habits = Vec::from_iter(Habit::ALL.into_iter().filter(is_asked));

    let (quiet, beset) = (measure("quiet", &[])?, measure("beset", &habits)?);
    let ratio = beset.edit_ms / quiet.edit_ms;
    let figure = format!("{:.1} ms, {:.1} ms, {ratio:.2}×", quiet.edit_ms, beset.edit_ms);
    report("edit p99: quiet, beset", figure, "2×", ratio <= 2.0);
    let ([_, base], [half, peak]) = (quiet.megabytes, beset.megabytes);
    report(
        "peak memory: quiet, beset halfway, and at the end",
        format!("{base:.0}, {half:.0}, {peak:.0} MB"),
        &format!("at most {ALLOWANCE_MB:.0} MB more"),
        peak <= base + ALLOWANCE_MB,
    );
    Ok(())
}

fn measure(what: &str, habits: &[Habit]) -> Result<Measured> {
    let (mut daemon, seconds) = (Daemon::start(8)?, scaled(60).max(4));
    let tester = Tester::start(&daemon, "spread", scaled(200).max(10), seconds)?;
    let (tallies, each) =
        (Vec::from_iter(habits.iter().map(|_| Arc::<Tally>::default())), scaled(5) as usize);
    let beset = || {
        // Real ones would bring their own CPUs. On Linux this lowers the one thread.
        rustix::process::nice(10)?;
        block_on(async {
            for (number, (habit, tally)) in
                (1..).zip(habits.iter().zip(&tallies).cycle().take(each * habits.len()))
            {
                habit.spawn(daemon.endpoint(), number, tally.clone())?;
            }
            let mut peaks = [0.0; 2];
            for peak in &mut peaks {
                tokio::time::sleep(Duration::from_secs(seconds.into()) / 2).await;
                *peak = megabytes(&daemon, "VmHWM")?;
            }
            Ok(peaks)
        })
    };
    let megabytes =
        thread::scope(|scope| scope.spawn(beset).join()).ok().context("a client has panicked")??;
    let run = tester.finish(what)?;
    daemon.ensure_running()?;
    let (cores, tick) = (number(&run, "/server/cpu_cores")?, number(&run, "/server/tick_ms/p99")?);
    note("  the daemon's cores, and tick p99", format!("{cores:.2}, {tick:.1} ms"));
    for (what, field) in [("edit", "edit_ack_p99_ms"), ("tick", "tick_p99_ms")] {
        note(&format!("  the seconds with the worst {what} p99"), worst_seconds(&run, field));
    }
    for (habit, tally) in habits.iter().zip(tallies) {
        let figure = format!("{}, {}", tally.connections.load(Relaxed), tally.messages.load(Relaxed));
        note(&format!("  {each} × {habit:?}: connections, messages"), figure);
    }
    Ok(Measured { edit_ms: number(&run, "/edit_ack_ms/p99")?, megabytes })
}

/// They tell a burst from a lasting load.
fn worst_seconds(run: &Value, field: &str) -> String {
    let series = run["series"].as_array().into_iter().flatten();
    let mut seconds = Vec::from_iter(series.filter_map(|it| Some((it[field].as_f64()?, &it["second"]))));
    seconds.sort_by(|a, b| b.0.total_cmp(&a.0));
    Vec::from_iter(seconds.iter().take(5).map(|(ms, second)| format!("{second}: {ms:.0} ms"))).join(", ")
}
