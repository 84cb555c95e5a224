//! The trials of `docs/testing.md`. Arguments name the parts to run, and by default all do.
//!
//! `WORLDD_TRIAL_SCALE=0.1` runs a tenth of the kills, seconds and players.

mod backup;
#[path = "../common/figures.rs"]
mod figures;
mod flood;
mod hostile;
mod http;
mod kills;
mod limits;
mod peer;
mod server;
mod steady;
mod tester;

use std::sync::LazyLock;

use anyhow::{Result, ensure};

type Part = (&'static str, fn() -> Result<()>);

const PARTS: [Part; 5] = [
    ("kills", kills::run),
    ("flood", flood::run),
    ("backup", backup::run),
    ("limits", limits::run),
    ("steady", steady::run),
];

static SCALE: LazyLock<f64> = LazyLock::new(|| {
    std::env::var("WORLDD_TRIAL_SCALE").map_or(1.0, |text| text.trim().parse().unwrap_or(0.0))
});

fn main() -> Result<()> {
    let asked: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let names = PARTS.map(|(name, _)| name);
    ensure!(asked.iter().all(|name| names.contains(&&**name)), "the parts are {}", names.join(", "));
    ensure!((0.001..=1.0).contains(&*SCALE), "WORLDD_TRIAL_SCALE must be from 0.001 to 1");
    PARTS
        .iter()
        .filter(|(name, _)| asked.is_empty() || asked.iter().any(|it| it == name))
        .try_for_each(|(_, run)| run())
}

fn scaled(full: u32) -> u32 {
    (f64::from(full) * *SCALE).ceil() as u32
}

fn block_on<T>(future: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(future)
}
