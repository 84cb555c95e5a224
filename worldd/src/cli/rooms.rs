//! The commands for rooms, forks, snapshots and recordings.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Subcommand;
use serde_json::{Map, Value, json};
use worldd_chunk_store::RocksDatabase;
use worldd_host::{
    AdminReply, AdminRequest, HostRequest, MAX_SNAPSHOT_BYTES, Replayed, RoomOp, spelt_world_name,
};

use super::args::Cli;
use super::target::{self, Missing, with_world};
use super::{Report, progress};
use crate::games::{self, Loader};
use crate::http::bodies::to_json;
use crate::world::{Backend, save};
use crate::{Config, Error, ErrorKind};

#[derive(Subcommand)]
pub enum RoomCommand {
    /// List, make and stop the daemon's rooms, and move its players
    Rooms {
        #[command(subcommand)]
        action: Option<RoomAction>,
    },
    /// Make a lasting copy of the world, in a time that does not grow with it
    Fork {
        /// The copy's name
        #[arg(value_parser = spelt_world_name)]
        name: String,
    },
    /// Remove a world for good; its forks stay as they are
    Delete {
        /// Its name
        #[arg(value_parser = spelt_world_name)]
        name: String,
        /// Say that you mean it
        #[arg(long, required = true)]
        yes: bool,
    },
    /// Save a room to a file, or make one from a file
    #[command(subcommand)]
    Snapshot(SnapshotAction),
    /// Run a recording again, and name the first tick that differs; --game runs it with other code
    Replay {
        /// A file from `serve --record`
        file: PathBuf,
    },
}

#[derive(Subcommand)]
pub enum RoomAction {
    /// List the worlds and rooms, with their players [default]
    List,
    /// Make a throw-away room
    Create {
        /// One of the game's kinds, or a persistent world to fork
        kind: String,
        /// Its name [default: the kind and a number]
        #[arg(long)]
        name: Option<String>,
        /// Its options, as a JSON object
        #[arg(long, value_name = "JSON", value_parser = options)]
        options: Option<Map<String, Value>>,
    },
    /// Send a party to the fullest room that has space, or to a new one
    Match {
        /// One of the game's kinds, or a persistent world to fork
        kind: String,
        /// Their names or ids
        players: Vec<String>,
        /// The room's options, as a JSON object
        #[arg(long, value_name = "JSON", value_parser = options)]
        options: Option<Map<String, Value>>,
    },
    /// Move players to a room
    #[command(alias = "join")]
    Move {
        /// Its name
        room: String,
        /// Their names or ids
        #[arg(required = true)]
        players: Vec<String>,
    },
    /// Send a player back to where the game starts
    Leave {
        /// Their name or id
        player: String,
    },
    /// End a player's connection
    Kick {
        /// Their name or id
        player: String,
        /// What they are told
        reason: Option<String>,
    },
    /// Stop a room; a persistent world opens again when it is next asked for
    Stop {
        /// Its name
        room: String,
    },
}

#[derive(Subcommand)]
pub enum SnapshotAction {
    /// Save the room that --world names
    Save {
        /// The file to write
        file: PathBuf,
    },
    /// Make the room that --world names, in the running daemon
    Load {
        /// The file to read
        file: PathBuf,
    },
}

pub fn run(cli: &Cli, command: &RoomCommand) -> Result<Report, Error> {
    let world = cli.world.clone().unwrap_or_else(|| "main".into());
    match command {
        RoomCommand::Rooms { action } => rooms(cli, action.as_ref().unwrap_or(&RoomAction::List)),
        RoomCommand::Fork { name } => {
            let copy = target::request(cli, HostRequest::Fork { world: world.clone(), name: name.clone() })?;
            Ok(Report::new(format!("{name} is a copy of {world}"), to_json(copy)))
        }
        RoomCommand::Delete { name, .. } => {
            target::request(cli, HostRequest::Delete(name.clone()))?;
            Ok(Report::new(format!("{name} is deleted"), json!({"deleted": name})))
        }
        RoomCommand::Snapshot(SnapshotAction::Save { file }) => save(file, || {
            let ask = |room: &crate::World| {
                progress::spinning("saving", || room.backend.call(&world, AdminRequest::Snapshot))
            };
            let AdminReply::Bytes(bytes) = with_world(cli, None, Missing::Fail, ask)? else {
                unreachable!("a snapshot is a file")
            };
            let report = Report::new(
                format!("wrote {}, {} bytes", file.display(), bytes.len()),
                json!({"bytes": bytes.len()}),
            );
            Ok((bytes, report))
        }),
        RoomCommand::Snapshot(SnapshotAction::Load { file }) => {
            let (file, daemon) = (read(file, MAX_SNAPSHOT_BYTES as u64)?, target::daemon(cli)?);
            let room = to_json(progress::spinning("loading", || {
                daemon.request(HostRequest::Restore(world, file.into()))
            })?);
            Ok(Report::new(line(&room), room))
        }
        RoomCommand::Replay { file } => replay(cli, file),
    }
}

/// All of a file that has up to so many bytes.
pub fn read(path: &Path, most: u64) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    open(path)?.take(most + 1).read_to_end(&mut bytes).map_err(|error| unreadable(path, error))?;
    if bytes.len() as u64 > most {
        return Err(Error::new(
            ErrorKind::TooLarge,
            format!("{} is over {} MiB, which is the limit", path.display(), most >> 20),
        ));
    }
    Ok(bytes)
}

fn open(path: &Path) -> Result<std::fs::File, Error> {
    match path.is_dir() {
        true => Err(unreadable(path, "it is a folder; name a file in it")),
        false => std::fs::File::open(path).map_err(|error| unreadable(path, error)),
    }
}

fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Invalid, format!("can't read {}: {cause}", path.display()))
}

fn rooms(cli: &Cli, action: &RoomAction) -> Result<Report, Error> {
    let data = Value::Null;
    let op = match action {
        RoomAction::List => {
            let list = with_world(cli, None, Missing::Fail, |world| {
                let mut list = to_json(world.backend.request(HostRequest::Rooms(RoomOp::List {}))?);
                // With no daemon, this command has opened them itself.
                let opened =
                    list["rooms"].as_array_mut().into_iter().flatten().filter(|_| !world.is_remote());
                opened
                    .filter(|room| room["state"] == "running")
                    .for_each(|room| room["state"] = "stopped".into());
                Ok(list)
            })?;
            let lines: Vec<_> = list["rooms"].as_array().into_iter().flatten().map(line).collect();
            return Ok(Report::new(lines.join("\n"), list));
        }
        RoomAction::Create { kind, name, options } => {
            RoomOp::Create { kind: kind.clone(), name: name.clone(), options: options.clone() }
        }
        RoomAction::Match { kind, players, options } => {
            RoomOp::Match { players: players.clone(), kind: kind.clone(), options: options.clone(), data }
        }
        RoomAction::Move { room, players } => {
            RoomOp::Move { players: players.clone(), room: spelt_world_name(room)?, data }
        }
        RoomAction::Leave { player } => RoomOp::Leave { player: player.clone(), data },
        RoomAction::Kick { player, reason } => {
            RoomOp::Kick { player: player.clone(), reason: reason.clone() }
        }
        RoomAction::Stop { room } => RoomOp::Stop { room: spelt_world_name(room)? },
    };
    let answer = to_json(target::daemon(cli)?.request(HostRequest::Rooms(op))?);
    Ok(Report::new(if answer["name"].is_string() { line(&answer) } else { "done".into() }, answer))
}

/// Players pick their own names, so those stay quoted.
fn line(room: &Value) -> String {
    let text = |key: &str| room[key].as_str().unwrap_or_default();
    let names: Vec<_> =
        room["players"].as_array().into_iter().flatten().map(|player| player["name"].to_string()).collect();
    let sort = if room["persistent"] == true { "world" } else { room["kind"].as_str().unwrap_or("fork") };
    let mut line = format!(
        "{:<24} {sort:<12} {:<9} {} of {}",
        text("name"),
        text("state"),
        names.len(),
        room["capacity"]
    );
    line.extend((room["locked"] == true).then_some(", locked"));
    line.extend((room["options"] != json!({})).then(|| format!(", {}", room["options"])));
    line.extend((!names.is_empty()).then(|| format!(": {}", names.join(" "))));
    line
}

fn options(text: &str) -> Result<Map<String, Value>, String> {
    serde_json::from_str(text)
        .map_err(|error| format!("give a JSON object, such as {{\"map\": \"ice\"}}: {error}"))
}

fn replay(cli: &Cli, file: &Path) -> Result<Report, Error> {
    let folder = tempfile::tempdir()
        .map_err(|error| Error::new(ErrorKind::Failed, format!("can't make a temporary folder: {error}")))?;
    let database = Arc::new(RocksDatabase::open(&folder.path().join("store"))?);
    let unpack = |pack: &[u8], limits| {
        let loader = Loader { limits, ..Loader::new(&Config::default()) };
        cli.game
            .as_ref()
            .map_or_else(|| loader.unpack(pack), |other| loader.load(other).map_err(games::invalid))
    };
    let mut log = |tick, report| {
        let line = match report {
            worldd_host::Report::Fault(fault) => format!("error: {fault}"),
            worldd_host::Report::Printed(line) => line,
        };
        (!cli.json).then(|| super::print(cli, Report::new(format!("tick {tick}: {line}"), Value::Null)));
    };
    let replayed =
        worldd_host::replay(|| open(file).map(std::io::BufReader::new), database, &unpack, &mut log)?;
    let Replayed { room, ticks, difference, cut } = &replayed;
    let ending = cut.as_ref().map_or(String::new(), |cause| format!("; the recording ends where {cause}"));
    let report = Report::new(format!("{ticks} ticks of {room} came out the same{ending}"), json!(replayed));
    Ok(Report {
        failure: difference
            .as_ref()
            .map(|it| format!("tick {} is the first that differs, in its {}", it.tick, it.what)),
        ..report
    })
}
