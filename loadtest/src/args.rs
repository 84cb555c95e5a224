//! The flags.

use std::path::PathBuf;

use clap::{Parser, value_parser};
use worldd_client::CertHash;
use worldd_protocol::MAX_VIEW_RADIUS;

use crate::scenario::Scenario;

/// Loads a worldd server with synthetic players, then checks what they hold and what it kept.
///
/// With neither --data nor --server, it starts a daemon of its own on a temporary folder.
#[derive(Parser)]
#[command(name = "worldd-loadtest", version)]
pub struct Args {
    /// What the players do
    #[arg(long, value_enum, default_value_t = Scenario::Spread)]
    pub scenario: Scenario,

    /// How many players, from 1 to 10000
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = value_parser!(u32).range(1..=10_000))]
    pub players: u32,

    /// How long to measure once all have joined, from 1 to 86400
    #[arg(long, value_name = "S", default_value_t = 10, value_parser = value_parser!(u32).range(1..=86_400))]
    pub seconds: u32,

    /// How far each player sees, from 1 to 32
    #[arg(long, value_name = "CHUNKS", default_value_t = 4)]
    #[arg(value_parser = value_parser!(u8).range(1..=i64::from(MAX_VIEW_RADIUS)))]
    pub view_radius: u8,

    /// Test the daemon that runs on this data folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["server", "cert_sha256", "http"])]
    pub data: Option<PathBuf>,

    /// Test the server at this address; off loopback it needs --cert-sha256 and --admin-token
    #[arg(long, value_name = "HOST:PORT")]
    pub server: Option<String>,

    /// The hash of the certificate of --server
    #[arg(long, value_name = "HEX", requires = "server")]
    pub cert_sha256: Option<CertHash>,

    /// The admin token of --server
    #[arg(long, value_name = "TOKEN", env = "WORLDD_ADMIN_TOKEN", hide_env_values = true)]
    pub admin_token: Option<String>,

    /// The HTTP API of --server [default: the same host and port]
    #[arg(long, value_name = "URL", requires = "server")]
    pub http: Option<String>,

    /// Print the report as one JSON object
    #[arg(long)]
    pub json: bool,

    /// Write the report, with plots, as one HTML page
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,

    /// Make the first player lose this many deltas, to show that the checker notices
    #[arg(long, hide = true, default_value_t = 0)]
    pub lose_deltas: u32,

    /// Make the first player lose the others' moves, for the same
    #[arg(long, hide = true)]
    pub lose_moves: bool,

    /// Be the server of the floor scenario
    #[arg(long, hide = true)]
    pub floor_server: bool,
}

/// Flags that parse but can't be used, which ends the program with status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);
