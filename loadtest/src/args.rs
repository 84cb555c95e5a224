//! The flags.

use std::path::PathBuf;

use clap::{Parser, Subcommand, value_parser};
use worldd_client::CertHash;
use worldd_protocol::{MAX_HORIZON, MAX_VIEW_RADIUS};

use crate::plan::Network;
use crate::requirement::Requirement;
use crate::scenario::Rate;
use crate::shard::{MAX_SHARDS, Shard};

pub const MAX_PLAYERS: u32 = 100_000;
pub const MAX_SECONDS: u32 = 86_400;

/// Loads a worldd server with synthetic players, then checks what they hold and what it kept.
///
/// With neither --data nor --server, it starts a daemon of its own on a temporary folder.
#[derive(Parser)]
#[command(name = "worldd-loadtest", version, args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    pub action: Option<Action>,

    /// What the players do: spread, crowd, explore, build, join-storm, mixed, floor, or a TOML file
    #[arg(long, value_name = "NAME|FILE", default_value = "spread")]
    pub scenario: String,

    /// How many players, in all processes together [default: 100]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(MAX_PLAYERS)))]
    pub players: Option<u32>,

    /// How long to measure once all have joined [default: 10]
    #[arg(long, value_name = "S", value_parser = value_parser!(u32).range(1..=i64::from(MAX_SECONDS)))]
    pub seconds: Option<u32>,

    /// How far each player sees, from 1 to 32 [default: 4]
    #[arg(long, value_name = "CHUNKS")]
    #[arg(value_parser = value_parser!(u8).range(1..=i64::from(MAX_VIEW_RADIUS)))]
    pub view_radius: Option<u8>,

    /// How far a horizon each player asks for, up to 8192 [default: 0]
    #[arg(long, value_name = "BLOCKS", value_parser = value_parser!(u16).range(..=i64::from(MAX_HORIZON)))]
    pub horizon: Option<u16>,

    /// How many players join in a second, or inf for all at once [default: 48 at a time]
    #[arg(long, value_name = "RATE")]
    pub arrivals_per_second: Option<Rate>,

    /// How many players are whole clients and are checked in full, or all; the rest are cheap
    #[arg(long, value_name = "N", default_value = "32", value_parser = sample_size)]
    pub verify: u32,

    /// Test the daemon that runs on this data folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["server", "cert_sha256", "http"])]
    #[arg(help_heading = "Which server")]
    pub data: Option<PathBuf>,

    /// Test the server at this address; off loopback it needs --cert-sha256 and a token
    #[arg(long, value_name = "HOST:PORT", help_heading = "Which server")]
    pub server: Option<String>,

    /// The hash of the certificate of --server
    #[arg(long, value_name = "HEX", requires = "server", help_heading = "Which server")]
    pub cert_sha256: Option<CertHash>,

    /// The admin token of --server
    #[arg(long, value_name = "TOKEN", env = "WORLDD_ADMIN_TOKEN", hide_env_values = true)]
    #[arg(help_heading = "Which server")]
    pub admin_token: Option<String>,

    /// A token from `worldd token --load-test`, with which players land in a fork; no admin token is then used
    #[arg(long, value_name = "TOKEN", env = "WORLDD_LOAD_TOKEN", hide_env_values = true)]
    #[arg(help_heading = "Which server")]
    pub load_token: Option<String>,

    /// The HTTP API of --server [default: the same host and port, with https off loopback]
    #[arg(long, value_name = "URL", requires = "server", help_heading = "Which server")]
    pub http: Option<String>,

    /// The game that the tester's own daemon runs
    #[arg(long, value_name = "DIR", conflicts_with_all = ["data", "server"], help_heading = "Which server")]
    pub game: Option<PathBuf>,

    /// Play in this many processes, and merge their reports
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = "Scale")]
    #[arg(value_parser = value_parser!(u32).range(1..=i64::from(MAX_SHARDS)))]
    pub processes: u32,

    /// Threads for the players, in each process [default: all cores but one, shared among the processes]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=256), help_heading = "Scale")]
    pub threads: Option<u16>,

    /// Play the I-th of N equal shares, in step with testers that have the same flags and the other shares
    #[arg(long, value_name = "I/N", conflicts_with_all = ["processes", "ramp_to"], help_heading = "Scale")]
    pub shard: Option<Shard>,

    /// Find the most players, from --players up to this, for which every requirement holds
    #[arg(long, value_name = "N", help_heading = "Scale")]
    #[arg(value_parser = value_parser!(u32).range(1..=i64::from(MAX_PLAYERS)))]
    pub ramp_to: Option<u32>,

    #[command(flatten, next_help_heading = "Network, through a relay with a link for each player")]
    pub network: Network,

    #[command(flatten, next_help_heading = "Report")]
    pub output: Output,

    /// Make the first verified player lose this many deltas, to show that the checker notices
    #[arg(long, hide = true, default_value_t = 0)]
    pub lose_deltas: u32,

    /// Make it lose the others' moves, for the same
    #[arg(long, hide = true)]
    pub lose_moves: bool,

    /// Make the first cheap player lose the deltas instead
    #[arg(long, hide = true)]
    pub lose_cheaply: bool,
}

#[derive(clap::Args)]
pub struct Output {
    /// Fail unless a figure of the JSON report keeps to a bound, such as 'edit_ack_ms.p99 <= 100'; may be repeated
    #[arg(long, value_name = "BOUND")]
    pub require: Vec<Requirement>,

    /// Print the report as one JSON object
    #[arg(long)]
    pub json: bool,

    /// Write the report, with plots, as one HTML page
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Action {
    /// Make one report of the JSON reports of all shards of a run
    Merge {
        #[arg(required = true, value_name = "FILE")]
        reports: Vec<PathBuf>,

        #[command(flatten)]
        output: Output,
    },
    /// Set two JSON reports side by side
    Compare {
        before: PathBuf,
        after: PathBuf,

        /// Fail if a figure has got worse by more than this
        #[arg(long, value_name = "PERCENT")]
        tolerance: Option<u32>,

        /// Print the comparison as one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Build in many new worlds at once, across a cluster or on one daemon, and check every acknowledgement
    Worlds {
        /// A folder with the endpoint.json of a host; give several to come in through each
        #[arg(long, value_name = "DIR", required = true)]
        data: Vec<PathBuf>,

        #[command(flatten)]
        shape: crate::worlds::Shape,

        /// How long to build once all have joined
        #[arg(long, value_name = "S", default_value_t = 10, value_parser = value_parser!(u32).range(1..=i64::from(MAX_SECONDS)))]
        seconds: u32,

        /// Print the report as one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Be the server of the floor scenario
    #[command(hide = true)]
    FloorServer,
    /// Be one of --processes
    #[command(hide = true)]
    Worker,
}

/// Flags or files that can't be used, which ends the program with status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

fn sample_size(text: &str) -> Result<u32, &'static str> {
    let size = if text.eq_ignore_ascii_case("all") { Some(MAX_PLAYERS) } else { text.parse().ok() };
    size.filter(|size| *size > 0).map(|size| size.min(MAX_PLAYERS)).ok_or("give a number from 1, or all")
}
