//! Live progress on standard error.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

/// How often a line is printed where there is no terminal to draw on.
const LINE_INTERVAL: Duration = Duration::from_secs(2);

static IS_SILENT: AtomicBool = AtomicBool::new(false);

/// For a process that shares its terminal with one that shows its progress.
pub fn silence() {
    IS_SILENT.store(true, Ordering::Relaxed);
}

/// One stage of a run.
pub struct Progress {
    bar: ProgressBar,
    printed: Option<Instant>,
}

impl Progress {
    pub fn new(stage: &'static str, total: u64) -> Self {
        let style = ProgressStyle::with_template("{prefix:>15} [{bar:24}] {pos}/{len} {wide_msg}");
        let style = style.expect("the template is valid").progress_chars("=> ");
        Self { bar: ProgressBar::new(total).with_style(style).with_prefix(stage), printed: None }
    }

    pub fn show(&mut self, done: u64, detail: &str) {
        if IS_SILENT.load(Ordering::Relaxed) {
            return;
        }
        self.bar.set_position(done);
        self.bar.set_message(detail.to_owned());
        if self.bar.is_hidden() && self.printed.is_none_or(|printed| printed.elapsed() >= LINE_INTERVAL) {
            self.printed = Some(Instant::now());
            let line = format!("{}: {done}/{} {detail}", self.bar.prefix(), self.bar.length().unwrap_or(0));
            _ = writeln!(io::stderr(), "{}", line.trim_end());
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
