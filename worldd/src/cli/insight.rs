//! Looking into a running daemon.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use clap::{Subcommand, value_parser};
use indicatif::DecimalBytes;
use serde::Deserialize;
use serde_json::{Value, json};
use ureq::http::Method;

use super::args::Cli;
use super::{Report, progress, target};
use crate::insight::ledger::RECENT_SECONDS;
use crate::insight::profile::{DEFAULT_SECONDS, MAX_SECONDS};
use crate::insight::status::{Cache, Status, Tick};
use crate::{Error, ErrorKind};

/// A daemon that is frozen still accepts connections, and a health check must not hang with it.
const STATUS_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Subcommand)]
pub enum InsightCommand {
    /// Show how the daemon is doing; exit 1 if none runs, or it is not ready
    Status,
    /// Print a link that logs a browser in to the dashboard, once
    Dashboard {
        /// Where browsers reach the daemon, such as https://play.example.org [default: its HTTP address]
        #[arg(long, value_name = "URL")]
        #[allow(rustdoc::bare_urls, reason = "it is the text of --help")]
        url: Option<String>,
    },
    /// Record the daemon's ticks, phases and scripts in a file that Perfetto opens
    Profile {
        /// For how long
        #[arg(long, value_name = "N", default_value_t = DEFAULT_SECONDS)]
        #[arg(value_parser = value_parser!(u32).range(1..=i64::from(MAX_SECONDS)))]
        seconds: u32,
        /// The JSON file to write
        file: PathBuf,
    },
}

pub fn run(cli: &Cli, command: &InsightCommand) -> Result<Report, Error> {
    match command {
        InsightCommand::Status => status(cli),
        InsightCommand::Dashboard { url } => dashboard(cli, url.as_deref()),
        InsightCommand::Profile { seconds, file } => profile(cli, *seconds, file),
    }
}

fn status(cli: &Cli) -> Result<Report, Error> {
    let (daemon, (reply, answer)) = (target::daemon(cli)?, mpsc::channel());
    std::thread::spawn(move || reply.send(daemon.call_route(Method::GET, "status", &[])));
    let json = answer.recv_timeout(STATUS_PATIENCE).map_err(|_| {
        Error::new(ErrorKind::Unavailable, format!("the daemon has not answered within {STATUS_PATIENCE:?}"))
    })??;
    let status = Status::deserialize(&json).map_err(unreadable)?;
    let failure = status.trouble.as_ref().map(|trouble| format!("the daemon is not ready: {trouble}"));
    Ok(Report { failure, ..Report::new(describe(&status), json) })
}

fn describe(status: &Status) -> String {
    let Status { version, players, rooms, disk, process, .. } = status;
    let (Tick { period_ms, count, mean_ms, longest_ms }, Cache { chunks, .. }) =
        (&status.tick, &status.cache);
    let size = |bytes: Option<u64>| bytes.map_or("?".into(), |bytes| DecimalBytes(bytes).to_string());
    let tick = format!(
        "mean {mean_ms:.2} ms, longest {longest_ms:.2} ms, of {period_ms:.1} ms, in the last {RECENT_SECONDS} s"
    );
    let waiting = status.queues.iter().filter(|(_, length)| **length > 0);
    let waiting: Vec<_> = waiting.map(|(name, length)| format!("{name} {length}")).collect();
    let unless_zero = |count: u64, what: &str| (count > 0).then(|| format!("{count}{what}"));
    let rows = [
        ("players", Some(players.to_string())),
        ("rooms", Some(rooms.to_string())),
        ("tick", Some(if *count == 0 { "idle".into() } else { tick })),
        ("overload", unless_zero(status.overload.into(), " of 3")),
        ("sending", Some(format!("{}/s", DecimalBytes(status.sent_bytes_per_second)))),
        ("queues", Some(if waiting.is_empty() { "empty".into() } else { waiting.join(", ") })),
        ("memory", Some(size(process.resident_bytes))),
        ("cache", Some(format!("{chunks} chunks in {}", DecimalBytes(status.cache.bytes)))),
        ("store", Some(format!("{}, with {} free", size(disk.store_bytes), size(disk.free_bytes)))),
        ("unreadable", unless_zero(status.cache.unreadable, " chunks; run `worldd verify`")),
        ("room restarts", unless_zero(status.room_restarts, "")),
        ("last backup", status.backed_up_at.clone()),
        ("certificate", status.certificate_ends_at.as_ref().map(|end| format!("until {end}"))),
    ];
    let rows: String =
        rows.into_iter().filter_map(|(name, text)| Some(format!("\n  {name:<15}{}", text?))).collect();
    let uptime = humantime::format_duration(Duration::from_secs(status.uptime_seconds));
    format!("worldd {version} is {}ready, and up for {uptime}{rows}", if status.ready { "" } else { "not " })
}

fn dashboard(cli: &Cli, site: Option<&str>) -> Result<Report, Error> {
    let mut link = target::daemon(cli)?.login_link()?;
    if let Some((own, code)) = link.url.split_once('#') {
        link.url = format!("{}/dashboard#{code}", site.unwrap_or(own).trim().trim_end_matches('/'));
    }
    Ok(Report::new(&link.url, json!(link)))
}

fn profile(cli: &Cli, seconds: u32, path: &Path) -> Result<Report, Error> {
    #[derive(Deserialize)]
    struct Trace {
        #[serde(rename = "otherData")]
        about: Value,
    }
    let failed = |error| Error::new(ErrorKind::Failed, format!("can't write {}: {error}", path.display()));
    let daemon = target::daemon(cli)?;
    // A bad path is told before the wait, and an older file stays until there is a new one.
    if path.is_dir() {
        return Err(failed(std::io::ErrorKind::IsADirectory.into()));
    }
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let mut file = tempfile::NamedTempFile::new_in(folder).map_err(failed)?;
    let trace =
        progress::spinning("recording", || daemon.fetch_route(&format!("profile?seconds={seconds}")))?;
    let Trace { about } = serde_json::from_slice(&trace).map_err(unreadable)?;
    file.write_all(&trace).and_then(|()| Ok(file.persist(path)?)).map_err(failed)?;
    let note = match (&about["slices"], &about["full"]) {
        (_, Value::Bool(true)) => "\nit has ended early, since a profile holds no more",
        (slices, _) if *slices == 0 => "\nthe daemon was idle; it ticks only with players or a running game",
        _ => "",
    };
    Ok(Report::new(
        format!(
            "wrote {} slices to {}; open it at https://ui.perfetto.dev{note}",
            about["slices"],
            path.display()
        ),
        json!({"slices": about["slices"], "full": about["full"], "bytes": trace.len()}),
    ))
}

fn unreadable(error: serde_json::Error) -> Error {
    Error::new(ErrorKind::Failed, format!("can't read the daemon's answer ({error}); is it another version?"))
}
