//! Progress on standard error: a bar on a terminal, and a line now and then anywhere else.

use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant, UNIX_EPOCH};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use parking_lot::Mutex;
use tokio::signal::unix::{SignalKind, signal};
use worldd_host::Change;

use crate::{Ack, Error, ErrorKind, World};

const LINE_INTERVAL: Duration = Duration::from_secs(2);

/// How often a job is asked how far it is.
const POLL_INTERVAL: Duration = Duration::from_millis(200);

pub struct Progress {
    bar: ProgressBar,
    unit: &'static str,
    last_line: Mutex<Instant>,
}

impl Progress {
    pub fn new(total: u64, unit: &'static str) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} {msg}, {eta} left");
        let bar =
            ProgressBar::new(total).with_style(style.expect("the template is valid")).with_message(unit);
        Self { bar: bar.with_finish(ProgressFinish::AndClear), unit, last_line: Mutex::new(Instant::now()) }
    }

    pub fn advance(&self, done: u64) {
        self.bar.inc(done);
        let mut last_line = self.last_line.lock();
        if last_line.elapsed() >= LINE_INTERVAL && !std::io::stderr().is_terminal() {
            *last_line = Instant::now();
            self.say(&format!("{} of {} {}", self.bar.position(), self.bar.length().unwrap_or(0), self.unit));
        }
    }

    pub fn say(&self, line: &str) {
        self.bar.suspend(|| _ = writeln!(std::io::stderr(), "{line}"));
    }
}

/// Makes an edit. If it becomes a job, shows its progress, and cancels it at Ctrl-C.
pub fn follow(world: &World, change: Change) -> Result<Ack, Error> {
    let failed = |error| Error::new(ErrorKind::Failed, format!("can't watch for Ctrl-C: {error}"));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
    let mut interrupts = runtime.block_on(async { signal(SignalKind::interrupt()) }).map_err(failed)?;
    let key =
        format!("command-{}-{}", std::process::id(), UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos());
    let (finished, mut outcome) = tokio::sync::oneshot::channel();
    std::thread::scope(|scope| {
        scope.spawn(|| finished.send(world.change(Some(key.clone()), change)));
        let (mut progress, mut is_interrupted) = (None, false);
        loop {
            let news = runtime.block_on(async {
                tokio::select! {
                    outcome = &mut outcome => return Some(outcome.expect("an edit does not panic")),
                    // A second one is from somebody who won't wait. The edit is all or nothing anyway.
                    _ = interrupts.recv() => if std::mem::replace(&mut is_interrupted, true) { std::process::exit(1) },
                    () = tokio::time::sleep(POLL_INTERVAL) => {}
                }
                None
            });
            if let Some(outcome) = news {
                return outcome;
            }
            let Some(job) = world.jobs().into_iter().flatten().find(|job| job.key.as_ref() == Some(&key))
            else {
                continue;
            };
            if is_interrupted {
                // If it is too late for that, the edit's own answer says so.
                _ = world.cancel(job.id);
            } else if job.total > 0 {
                let progress = progress.get_or_insert_with(|| Progress::new(job.total, "steps"));
                progress.advance(job.done.saturating_sub(progress.bar.position()));
            }
        }
    })
}

/// Shows that work of unknown length is going on.
pub fn spinning<T>(what: &'static str, work: impl FnOnce() -> T) -> T {
    let style = ProgressStyle::with_template("{spinner} {msg}, {elapsed}").expect("the template is valid");
    let spinner =
        ProgressBar::new_spinner().with_style(style).with_message(what).with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(120));
    work()
}
