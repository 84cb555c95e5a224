//! The baseline: a Luanti server with its default game, on loopback, running `luanti.lua`.

use std::net::UdpSocket;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;

const WORLD: &str =
    "gameid = minetest\nbackend = sqlite3\nauth_backend = sqlite3\nplayer_backend = sqlite3\n";

/// Nothing but the measured work runs: no saving, unloading or flowing.
const SETTINGS: &[(&str, &str)] = &[
    ("bind_address", "127.0.0.1"),
    ("ipv6_server", "false"),
    ("server_announce", "false"),
    ("mg_name", "v7"),
    ("fixed_map_seed", "1"),
    ("num_emerge_threads", "1"),
    ("server_map_save_interval", "86400"),
    ("server_unload_unused_data_timeout", "86400"),
    ("liquid_update", "86400"),
    // To read its own memory.
    ("secure.trusted_mods", "baseline"),
];

/// Rates are per CPU-second.
#[derive(Deserialize)]
pub struct Luanti {
    pub version: String,
    pub chunks_generated: f64,
    pub one_block_share: f64,
    pub kinds: f64,
    pub single_writes: f64,
    pub bulk_writes: f64,
    pub sunlit_single_writes: f64,
    pub sunlit_bulk_writes: f64,
    /// A lamp placed and removed counts once.
    pub cave_lamps: f64,
}

/// What it takes to load the generated box in a new process.
#[derive(Deserialize)]
pub struct Loading {
    /// Per CPU-second.
    pub chunks_loaded: f64,
    /// Of resident memory.
    pub chunk_bytes: f64,
}

/// Measures Luanti, or says that it is not installed.
pub fn measure() -> Result<Option<Luanti>> {
    run(&["work"])
}

pub fn measure_loading() -> Result<Option<Loading>> {
    run(&["generate", "load"])
}

/// Starts a server on one world for each phase, and returns the figures of the last.
fn run<T: DeserializeOwned>(phases: &[&str]) -> Result<Option<T>> {
    let Some(server) = find_server() else {
        println!(
            "Luanti is not installed, so its baseline is skipped. On Debian: apt-get install minetest-server"
        );
        return Ok(None);
    };
    let folder = tempfile::tempdir()?;
    let (world, settings) = (folder.path().join("world"), folder.path().join("server.conf"));
    let driver = world.join("worldmods/baseline");
    fs::create_dir_all(&driver)?;
    fs::write(driver.join("mod.conf"), "name = baseline\n")?;
    fs::write(driver.join("init.lua"), include_str!("luanti.lua"))?;
    fs::write(world.join("world.mt"), WORLD)?;
    let mut figures = Vec::new();
    for phase in phases {
        let lines = SETTINGS.iter().copied().chain([("baseline_phase", *phase)]);
        fs::write(&settings, lines.map(|(key, value)| format!("{key} = {value}\n")).collect::<String>())?;
        let port = UdpSocket::bind("127.0.0.1:0")?.local_addr()?.port().to_string();
        let mut command = Command::new("timeout");
        command.arg("300").arg(&server).env("HOME", folder.path()).args(["--logfile", "", "--port", &port]);
        let output = command.arg("--config").arg(&settings).arg("--world").arg(&world).output()?;
        figures = fs::read(world.join(format!("{phase}.json"))).with_context(|| {
            format!("Luanti gave no figures: {}", String::from_utf8_lossy(&output.stderr))
        })?;
    }
    Ok(Some(serde_json::from_slice(&figures)?))
}

fn find_server() -> Option<PathBuf> {
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH")?).chain(["/usr/games".into()]).collect();
    let candidates =
        ["luantiserver", "minetestserver"].map(|name| folders.iter().map(move |folder| folder.join(name)));
    candidates.into_iter().flatten().find(|path| path.is_file())
}
