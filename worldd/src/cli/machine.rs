//! Commands about the machine that runs a daemon.

mod doctor;

use clap::{CommandFactory, Subcommand};
use clap_complete::Shell;
use serde_json::json;

use super::Report;
use super::args::{Cli, ServeArgs};
use crate::Error;

#[derive(Subcommand)]
pub enum MachineCommand {
    /// Check that this machine and the settings are fit to serve; it takes the flags of `serve`, and changes nothing
    Doctor(ServeArgs),
    /// Print a script that completes worldd's commands and flags in a shell
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: Shell,
    },
}

pub fn run(cli: &Cli, command: &MachineCommand) -> Result<Report, Error> {
    Ok(match command {
        MachineCommand::Doctor(args) => doctor::run(cli, args),
        MachineCommand::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "worldd", &mut script);
            let script = String::from_utf8_lossy(&script);
            Report::new(script.trim_end(), json!({"shell": shell.to_string(), "script": script}))
        }
    })
}
