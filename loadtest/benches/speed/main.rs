//! The table of `docs/performance.md`. Arguments name the parts to run, and by default all do.

mod bytes;
#[path = "../common/mod.rs"]
mod common;
mod joining;
mod loading;
mod memory;
mod players;
mod pregen;

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::Value;
use worldd_client::{Client, Options};
use worldd_loadtest::Daemon;

/// As in the daemon, since one part runs a host in this process.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Part = (&'static str, fn() -> Result<()>);

const PARTS: [Part; 12] = [
    ("bytes", bytes::run),
    ("pregen", pregen::run),
    ("loading", loading::run),
    ("memory", memory::per_chunk),
    ("spread", players::spread),
    ("mixed", players::mixed),
    ("crowd", players::crowd),
    ("join", joining::slow_link),
    ("rejoin", joining::again),
    ("horizon", joining::horizon),
    ("large", joining::large_world),
    ("explore", memory::exploring),
];

fn main() -> Result<()> {
    let asked: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let names = PARTS.map(|(name, _)| name);
    ensure!(asked.iter().all(|name| names.contains(&&**name)), "the parts are {}", names.join(", "));
    PARTS
        .iter()
        .filter(|(name, _)| asked.is_empty() || asked.iter().any(|it| it == name))
        .try_for_each(|(_, run)| run())
}

/// Runs a command of `worldd` on a data folder.
fn worldd(data: &Path, line: &str) -> Result<Value> {
    common::json_of(Command::new(Daemon::binary()?).args(line.split(' ')).arg("--data").arg(data))
}

fn block_on<T>(future: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(future)
}

/// A client that takes light, once it has its view.
async fn join(options: Options) -> Result<Client> {
    let mut client = Client::connect(options.light(true)).await?;
    client.wait_for_view().await?;
    Ok(client)
}
