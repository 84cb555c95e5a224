//! Looking at a cluster, draining its hosts, and moving worlds into it and out.

use std::path::PathBuf;

use clap::{Subcommand, ValueEnum};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use ureq::http::Method;

use super::args::Cli;
use super::{Report, progress, target};
use crate::{Config, Error};

#[derive(Subcommand)]
pub enum ClusterCommand {
    /// Show the hosts of a cluster, or drain one
    #[command(subcommand)]
    Cluster(HostCommand),
    /// Copy worlds from a stopped daemon's data folder to a cluster's bucket, or back, and check the copies
    Migrate {
        /// Where they go. With --world, that world and its regions do; without, all that is stored
        #[arg(long, value_enum, ignore_case = true)]
        to: Engine,
        /// A TOML file with the [cluster] table [default: $WORLDD_CONFIG]
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
    },
}

#[derive(Subcommand)]
pub enum HostCommand {
    /// List the hosts, with their load and their rooms
    Status,
    /// Hand a host's worlds and their players to the others. It takes no more until it is started again
    Drain {
        /// Its name
        host: String,
    },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Engine {
    /// The cluster's bucket
    Bucket,
    /// The data folder
    Folder,
}

/// More of a host's rooms than this are only counted.
const MAX_NAMED_ROOMS: usize = 6;

pub fn run(cli: &Cli, command: &ClusterCommand) -> Result<Report, Error> {
    match command {
        ClusterCommand::Cluster(HostCommand::Status) => {
            let status = target::daemon(cli)?.call_route(Method::GET, "cluster", &[])?;
            Ok(Report::new(describe(&status), status))
        }
        ClusterCommand::Cluster(HostCommand::Drain { host }) => {
            let route = format!("cluster/hosts/{}/drain", utf8_percent_encode(host, NON_ALPHANUMERIC));
            let answer = progress::spinning("draining", || {
                target::daemon(cli)?.call_route(Method::POST, &route, &[])
            })?;
            Ok(Report::new(format!("{host} is drained; worlds handed over: {}", answer["moved"]), answer))
        }
        ClusterCommand::Migrate { to, config } => {
            let data = if *to == Engine::Bucket { target::existing(cli)? } else { target::data_dir(cli) };
            let config = Config { data: data.0, ..Config::load(config.as_deref())? };
            let migrate = || crate::cluster::migrate(&config, *to == Engine::Bucket, cli.world.as_deref());
            let report = progress::spinning("copying", migrate)?;
            let copied = |it| {
                format!(
                    "{}: {} records, {} bytes, read back and the same",
                    text(it, "name"),
                    it["records"],
                    it["bytes"]
                )
            };
            let mut lines: Vec<_> = items(&report["worlds"]).iter().map(copied).collect();
            let left = items(&report["left"]).iter().filter_map(Value::as_str);
            lines.extend(left.map(|what| format!("not copied, since the target has its own: {what}")));
            lines.push("the source still has all of it".into());
            Ok(Report::new(lines.join("\n"), report))
        }
    }
}

fn describe(status: &Value) -> String {
    let hosts = items(&status["hosts"]);
    let own = hosts.iter().find(|host| host["name"] == status["host"]);
    let line = |host: &Value| {
        let rooms: Vec<_> = items(&host["rooms"]).iter().filter_map(Value::as_str).collect();
        let marks = [
            (host["name"] == status["host"], ", this one"),
            (host["draining"] == true, ", drained"),
            (own.is_some_and(|own| own["game"] != host["game"]), ", another version of the game"),
            (host["name"] == status["meta"], ", keeps the roster and the values"),
        ];
        let marks: String = marks.into_iter().filter(|(applies, _)| *applies).map(|(_, mark)| mark).collect();
        let more = if rooms.len() > MAX_NAMED_ROOMS { " …" } else { "" };
        let named: String = rooms.iter().take(MAX_NAMED_ROOMS).map(|room| format!(" {room}")).collect();
        format!(
            "{} ({}, worldd {}{marks})\n  at       {}, QUIC {}\n  players  {}\n  rooms    {}{}{named}{more}",
            text(host, "name"),
            text(host, "region"),
            text(host, "version"),
            text(host, "http"),
            text(host, "quic"),
            host["players"],
            rooms.len(),
            if rooms.is_empty() { "" } else { ":" },
        )
    };
    hosts.iter().map(line).collect::<Vec<_>>().join("\n")
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text<'a>(object: &'a Value, key: &str) -> &'a str {
    object[key].as_str().unwrap_or_default()
}
