//! The daemon of a trial: its settings, its commands, and what the kernel knows of it.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;
use tempfile::TempDir;
use worldd_loadtest::Daemon;

use crate::figures::json_of;

/// Starts a daemon with these files, of which the first is its `worldd.toml`. The folder must outlive it.
pub fn start(view_radius: u8, files: &[(&str, &str)]) -> Result<(TempDir, Daemon)> {
    let folder = TempDir::with_prefix("worldd-trial-")?;
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().context("a file has a folder")?)?;
        fs::write(path, text)?;
    }
    let config = folder.path().join(files[0].0);
    let daemon =
        Daemon::start_with(view_radius, &["--config", config.to_str().context("TMPDIR is not UTF-8")?])?;
    Ok((folder, daemon))
}

/// Runs a command of `worldd` on a data folder.
pub fn worldd(data: &Path, line: &str, path: Option<&Path>) -> Result<Value> {
    json_of(Command::new(Daemon::binary()?).args(line.split(' ')).args(path).arg("--data").arg(data))
}

/// A number from `/proc/PID/status`. Sizes are in kB.
pub fn status(daemon: &Daemon, field: &str) -> Result<f64> {
    let text = fs::read_to_string(format!("/proc/{}/status", daemon.endpoint().pid))?;
    let line = text.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
    Ok(line.and_then(|line| line.split_whitespace().next()).context("the daemon has ended")?.parse()?)
}

pub fn megabytes(daemon: &Daemon, field: &str) -> Result<f64> {
    Ok(status(daemon, field)? * 1024.0 / 1e6)
}

/// How many files it has open: the store's tables, which grow with the world, and all others.
pub fn open_files(daemon: &Daemon) -> Result<(f64, f64)> {
    let links = fs::read_dir(format!("/proc/{}/fd", daemon.endpoint().pid))?;
    let files = links.filter_map(|link| fs::read_link(link.ok()?.path()).ok());
    let (tables, others): (Vec<_>, Vec<_>) =
        files.partition(|file| file.extension().is_some_and(|it| it == "sst"));
    Ok((tables.len() as f64, others.len() as f64))
}
