//! The commands that read history, and that take edits back.

use clap::Subcommand;
use worldd_host::{AdminReply, Change};

use super::args::{Cli, OptionalArea};
use super::progress::follow;
use super::target::{Missing, with_world};
use super::{Report, edits};
use crate::http::HISTORY_ENTRIES;
use crate::http::bodies::to_json;
use crate::{BlockPos, CellHistory, Error, Rollback};

#[derive(Subcommand)]
pub enum HistoryCommand {
    /// Take back the operator's last edit, or any edit by its number
    Undo {
        /// The edit's number
        edit: Option<u64>,
    },
    /// Take back the operator's last undo
    Redo,
    /// Show who changed a cell, newest first
    History {
        /// The cell
        #[arg(value_name = "X,Y,Z", allow_hyphen_values = true)]
        at: BlockPos,
        /// The most changes to show
        #[arg(long, value_name = "N", default_value_t = HISTORY_ENTRIES)]
        limit: u32,
    },
    /// Take back what a player has done, or return a box or the world to a time
    Rollback {
        /// A while such as 2h or '1d 30m', or a time in UTC such as 2026-12-25T18:30:00Z
        #[arg(long, value_name = "WHEN")]
        since: String,
        /// A name or an id, as `worldd history` shows them [default: everybody]
        #[arg(long, value_name = "NAME")]
        player: Option<String>,
        #[command(flatten)]
        area: OptionalArea,
        /// Count the blocks, and change none
        #[arg(long)]
        dry_run: bool,
    },
}

pub fn run(cli: &Cli, command: &HistoryCommand) -> Result<Report, Error> {
    let change = match command {
        HistoryCommand::Undo { edit } => Change::Undo(*edit),
        HistoryCommand::Redo => Change::Redo,
        HistoryCommand::Rollback { since, player, area, dry_run } => {
            let rollback = player.iter().map(String::as_str).fold(Rollback::since(since), Rollback::player);
            let rollback = area.bounds().into_iter().fold(rollback, Rollback::within);
            Change::Rollback(if *dry_run { rollback.dry_run() } else { rollback })
        }
        HistoryCommand::History { at, limit } => {
            let changes = with_world(cli, None, Missing::Fail, |world| world.history(*at, *limit))?;
            let lines: Vec<_> = changes.iter().map(line).collect();
            let text =
                if lines.is_empty() { format!("history has no change to {at}") } else { lines.join("\n") };
            return Ok(Report::new(text, to_json(AdminReply::History(changes))));
        }
    };
    with_world(cli, None, Missing::Fail, |world| follow(world, change)).map(edits::report)
}

fn line(change: &CellHistory) -> String {
    let CellHistory { edit, time, player, name, kind, before, after, .. } = change;
    // A player picks their own name, so it is quoted, and can't pass for the operator or for a part of the line.
    let who = player.as_ref().map_or_else(|| name.clone(), |id| format!("{name:?} ({id})"));
    format!("{time}  {kind} {edit} by {who}: {before} -> {after}")
}
