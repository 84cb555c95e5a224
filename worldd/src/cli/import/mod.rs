//! `worldd import`. A builder's file is pasted as one edit.

mod minecraft;
mod spawn;

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use worldd_formats::Detected;
use worldd_host::Change;

use self::spawn::Spawns;
use super::Report;
use super::args::{Cli, NewWorldArgs, Storing};
use super::edits::Placing;
use super::progress::follow;
use super::target::{Missing, check_ops, with_world};
use crate::{BlockPos, Build, Error, ErrorKind};

#[derive(Args)]
pub struct ImportArgs {
    /// The file or folder, whose format is told by its content
    path: PathBuf,
    /// Added to the file's own coordinates
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, default_value = "0,0,0")]
    at: BlockPos,
    #[command(flatten)]
    placing: Placing,
    /// Leave the spawn where it is
    #[arg(long)]
    keep_spawn: bool,
    #[command(flatten)]
    storing: Storing,
    #[command(flatten)]
    new: NewWorldArgs,
}

pub fn run(cli: &Cli, args: &ImportArgs) -> Result<Report, Error> {
    if let Detected::Anvil =
        worldd_formats::detect(&args.path).map_err(|error| Error::new(ErrorKind::Invalid, error))?
    {
        return minecraft::run(cli, args);
    }
    let build = Build::read(&args.path)?;
    let ops = vec![args.placing.of(build.paste().at(moved(build.bounds().min(), args.at)))];
    check_ops(cli, &ops)?;
    let (ack, spawn) = with_world(cli, None, Missing::Create(&args.new, "void"), |world| {
        args.storing.apply(world)?;
        let (ack, mut spawns) = (follow(world, Change::Ops(ops))?, Spawns::default());
        // Only where there is nothing else to stand on.
        if ack.edit == 1
            && !args.keep_spawn
            && args.placing == Placing::default()
            && world.info()?.generator == "void"
        {
            spawns.look_at(&build.volume, args.at);
        }
        Ok((ack, spawns.best().map(|spawn| world.set_spawn(spawn)).transpose()?.map(|info| info.spawn)))
    })?;
    let (non_air, edit, changed) = (build.volume.non_air(), ack.edit, ack.changed);
    let nodes = build.node_count();
    let and_nodes = if nodes > 0 { format!(" and {nodes} nodes") } else { String::new() };
    let mut text =
        format!("imported {non_air} blocks{and_nodes} as edit {edit}, which changed {changed} cells");
    text.extend(spawn.map(|spawn| format!("; the spawn is now {spawn}")));
    Ok(Report::new(
        text + &left_out(build.left_out()),
        json!({"non_air": non_air, "nodes": nodes, "edit": edit, "changed": changed, "left_out": build.left_out(), "spawn": spawn}),
    ))
}

fn left_out(counts: &BTreeMap<String, u64>) -> String {
    counts.iter().map(|(what, count)| format!("\nleft out {what}: {count}")).collect()
}

fn moved(pos: BlockPos, by: BlockPos) -> BlockPos {
    pos.offset(by.x, by.y, by.z)
}
