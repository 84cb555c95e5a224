//! A run from start to end: find or start the server, have the players play, and read their edits back.

use anyhow::{Context, Result};
use tokio::runtime::Handle;

use crate::check::{self, Reference};
use crate::entrance::Entrance;
use crate::floor::Floor;
use crate::part::Part;
use crate::plan::Plan;
use crate::play::{Played, play};
use crate::rendezvous::Rendezvous;
use crate::target::Target;
use crate::{Daemon, process, workers};

/// An error means that there was no run. What goes wrong during one is in its result.
pub fn run(plan: &Plan, runtime: &Handle, target: Option<&Target>) -> Result<Part> {
    process::allow_sockets(plan)?;
    match target {
        Some(target) => test(plan, runtime, target, None),
        None if plan.scenario.is_floor() => {
            let floor = Floor::start()?;
            let Played { mut part, .. } = share_out(plan, runtime, &floor.target, None)?;
            let gone = floor.target.api().metrics().err();
            part.failures.extend(gone.map(|error| format!("the floor's server has ended: {error:#}")));
            Ok(part)
        }
        None => {
            let game = plan.game.as_ref().map(|game| game.to_str().context("the game's path is not UTF-8"));
            let flags = Vec::from_iter(game.transpose()?.into_iter().flat_map(|game| ["--game", game]));
            let mut daemon = Daemon::start_with(plan.view_radius, &flags)?;
            test(plan, runtime, &Target::at_endpoint(daemon.endpoint())?, Some(&mut daemon))
        }
    }
}

fn test(plan: &Plan, runtime: &Handle, target: &Target, daemon: Option<&mut Daemon>) -> Result<Part> {
    let entrance = runtime.block_on(Entrance::scout(target, plan))?;
    let reference = Reference::new(target, &entrance, runtime)?;
    let Played { mut part, expected } = share_out(plan, runtime, target, Some(&entrance))?;

    let (edits, note) = match (daemon, &reference) {
        (Some(daemon), _) => {
            part.failures.extend(daemon.ensure_running().err().map(|error| format!("{error:#}")));
            let reference = crash(daemon).and_then(|target| Reference::new(&target, &entrance, runtime));
            let edits = reference.and_then(|reference| check::edits(&expected, &reference));
            (edits, "Edits were read back after kill -9 and a restart.")
        }
        (None, Reference::Http { .. }) => (
            check::edits(&expected, &reference),
            "Edits were read back from the running server, with no restart.",
        ),
        (None, Reference::FreshViews(_)) => (
            check::edits(&expected, &reference),
            "With no admin token, the checker used fresh connections' views, not the store.",
        ),
    };
    process::ensure_uninterrupted()?;
    part.edits = part.enter("edits", edits);
    part.notes.extend(entrance.notes(plan));
    part.notes.push(note.into());
    Ok(part)
}

/// Plays alone, in several processes, or in step with other shards.
fn share_out(plan: &Plan, runtime: &Handle, target: &Target, entrance: Option<&Entrance>) -> Result<Played> {
    if plan.processes > 1 {
        workers::direct(plan, target)
    } else if plan.shard.count > 1 {
        let mut rendezvous = Rendezvous::new(plan, target)?;
        let mut played = play(plan, runtime, target, entrance, &mut || rendezvous.meet())?;
        played.part.setup.run = rendezvous.finish();
        Ok(played)
    } else {
        play(plan, runtime, target, entrance, &mut || Ok(()))
    }
}

/// Kills and restarts the daemon, so that only what it had written is left to be read.
fn crash(daemon: &mut Daemon) -> Result<Target> {
    daemon.restart()?;
    Target::at_endpoint(daemon.endpoint())
}
