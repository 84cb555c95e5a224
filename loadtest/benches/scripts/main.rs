//! What scripts and rooms cost.

#[path = "../common/mod.rs"]
mod common;
mod kit;
mod rooms;
mod ticks;

use std::path::Path;

use anyhow::Result;

fn main() -> Result<()> {
    let only = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let parts = [
        ("blocks", ticks::blocks as fn() -> Result<()>),
        ("nodes", ticks::nodes),
        ("forks", rooms::forks),
        ("runaways", rooms::runaways),
        ("rooms", rooms::many),
        ("match", kit::match_of_many),
        ("waiting", kit::idle_rooms),
    ];
    parts
        .into_iter()
        .filter(|(name, _)| only.as_ref().is_none_or(|only| only == name))
        .try_for_each(|(_, run)| run())
}

fn write_game(folder: &Path, manifest: &str, script: &str) -> Result<()> {
    std::fs::create_dir_all(folder.join("scripts"))?;
    std::fs::write(folder.join("game.toml"), format!("format = 1\nname = 'Bench'\n{manifest}"))?;
    Ok(std::fs::write(folder.join("scripts/main.luau"), script)?)
}
