//! Where the log goes, and in what form.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::io::{IsTerminal, Write};

use clap::{Args, ValueEnum};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::{EnvFilter, Registry};

use crate::insight::clock::Clocked;
use crate::insight::log::{Log, Style};

#[derive(Args)]
pub struct LogArgs {
    /// The form of the log's lines on standard error
    #[arg(long, global = true, value_name = "FORMAT", env = "WORLDD_LOG_FORMAT")]
    #[arg(default_value = "text", ignore_case = true)]
    log_format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    // A variable that is set and empty counts as not set.
    #[value(alias = "")]
    Text,
    Json,
}

impl LogArgs {
    /// The records of the `log` crate are left out, since at its lowest level libraries write whole messages, with their
    /// tokens.
    pub fn init(&self, level: &str) {
        let filter = EnvFilter::try_from_env("WORLDD_LOG").unwrap_or_else(|_| EnvFilter::new(level));
        let style = match self.log_format {
            Format::Json => Style::Json,
            Format::Text if std::io::stderr().is_terminal() => Style::Terminal,
            Format::Text => Style::Text,
        };
        let subscriber = Clocked(Registry::default().with(Log::new(style)).with(filter));
        _ = tracing::subscriber::set_global_default(subscriber);
        log_panics();
    }

    /// Says why the command has failed. A reader of JSON lines gets one more of those.
    pub fn fail(&self, failure: &str) {
        if self.log_format == Format::Json && tracing::event_enabled!(tracing::Level::ERROR) {
            tracing::error!("{failure}");
        } else {
            _ = writeln!(std::io::stderr(), "error: {failure}");
        }
    }
}

/// A daemon outlives a room's panic, so that belongs in its log, and on the dashboard.
fn log_panics() {
    let plain = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !tracing::event_enabled!(tracing::Level::ERROR) {
            return plain(panic);
        }
        let trace = Some(Backtrace::capture()).filter(|trace| trace.status() == BacktraceStatus::Captured);
        let trace = trace.map_or(String::new(), |trace| format!("\n{trace}"));
        tracing::error!(thread = std::thread::current().name(), "{panic}{trace}");
    }));
}
