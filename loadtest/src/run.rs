//! A run from start to end: join, play, rest, check.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use parking_lot::Mutex;
use tokio::runtime::Handle;
use worldd_client::ChunkPos;

use crate::args::{Args, Usage};
use crate::check::{self, Findings, Reference};
use crate::floor::Floor;
use crate::ledger::Ledger;
use crate::neighbours::Strides;
use crate::player::Player;
use crate::report::Report;
use crate::scenario::Scenario;
use crate::swarm::Swarm;
use crate::target::Target;
use crate::visitor::Visitors;
use crate::{Daemon, process, sight, window};

/// An error means that there was no run. What goes wrong during one is in the report.
pub fn run(args: &Args) -> Result<Report> {
    if args.scenario == Scenario::Floor && (args.data.is_some() || args.server.is_some()) {
        bail!(Usage("the floor scenario starts a server of its own; leave out --data and --server".into()));
    }
    let target = Target::named_by(args)?;
    process::allow_sockets(args.players)?;
    let runtime = process::runtime()?;
    match target {
        Some(target) => play(args, runtime.handle(), &target, None),
        None if args.scenario == Scenario::Floor => measure_floor(args, runtime.handle()),
        None => {
            let mut daemon = Daemon::start(args.view_radius)?;
            play(args, runtime.handle(), &Target::at_endpoint(daemon.endpoint())?, Some(&mut daemon))
        }
    }
}

fn play(args: &Args, runtime: &Handle, target: &Target, mut daemon: Option<&mut Daemon>) -> Result<Report> {
    let (entrance, api) = (runtime.block_on(target.scout(args))?, target.api());
    let reference = if target.has_token() {
        // Better to learn now than after the run.
        api.hashes(&[ChunkPos::default()]).context("the checker needs the HTTP API, which --http names")?;
        Reference::Http(target.api())
    } else {
        Reference::FreshViews(Visitors { runtime, entrance: &entrance })
    };

    let ledger = Arc::<Mutex<Ledger>>::default();
    let strides = Arc::new(Strides::new(args.players));
    let swarm = Swarm::gather(runtime, args, |seat| {
        Player::new(seat, args, &entrance, ledger.clone(), strides.clone()).play()
    })?;
    let window = window::measure(&swarm, args.seconds, || api.metrics())?;
    swarm.wait_for_rest()?;
    let nodes = sight::check(&swarm);
    let chunks = check::chunks(&swarm, &reference);
    let mut report = Report::new(args, target.address(), &swarm.dismiss()?, window);

    let expected = ledger.lock().expected();
    let edits = match &mut daemon {
        Some(daemon) => {
            report.failures.extend(daemon.ensure_running().err().map(|error| format!("{error:#}")));
            crash(daemon).and_then(|reference| check::edits(&expected, &reference))
        }
        None => check::edits(&expected, &reference),
    };
    process::ensure_uninterrupted()?;
    (report.verified_chunks, report.mismatched_chunks) =
        enter(&mut report, chunks, "chunks", "mismatched chunks");
    (report.verified_nodes, report.mismatched_nodes) = enter(&mut report, nodes, "nodes", "mismatched nodes");
    (report.verified_edit_cells, report.lost_edit_cells) =
        enter(&mut report, edits, "edits", "lost edit cells");

    report.view_radius = entrance.view_radius;
    if entrance.view_radius < args.view_radius {
        report.notes.push(format!("The server allows a view radius of only {}.", entrance.view_radius));
    }
    if entrance.flies {
        report.notes.push("Players flew, so they had the admin token and no limit on reach or rate.".into());
    } else if !entrance.as_guests {
        report.notes.push(
            "Guests were refused, so players had the admin token and no limit on reach or rate.".into(),
        );
    }
    report.notes.push(String::from(match (reference, daemon) {
        (Reference::FreshViews(_), _) => {
            "With no admin token, the checker used fresh connections' views, not the store."
        }
        (Reference::Http(_), Some(_)) => "Edits were read back after kill -9 and a restart.",
        (Reference::Http(_), None) => "Edits were read back from the running server, with no restart.",
    }));
    Ok(report)
}

fn measure_floor(args: &Args, runtime: &Handle) -> Result<Report> {
    let mut floor = runtime.block_on(async { Floor::start(args.players) })?;
    let swarm = Swarm::gather(runtime, args, |seat| floor.play(seat, args.seconds))?;
    let window = window::measure(&swarm, args.seconds, || floor.metrics())?;
    swarm.wait_for_rest()?;
    let mut report = Report::new(args, floor.address, &swarm.dismiss()?, window);
    report.failures.extend(floor.metrics().err().map(|error| format!("{error:#}")));
    Ok(report)
}

/// Kills and restarts the daemon, so that only what it had written is left to be read.
fn crash(daemon: &mut Daemon) -> Result<Reference<'static>> {
    daemon.restart()?;
    Ok(Reference::Http(Target::at_endpoint(daemon.endpoint())?.api()))
}

/// Enters a check's failure, if any, and returns how many things were right and wrong.
fn enter(report: &mut Report, findings: Result<Findings>, subject: &str, faults: &str) -> (u64, u64) {
    match findings {
        Ok(findings) => {
            report.failures.extend(findings.describe(faults));
            (findings.right, findings.wrong)
        }
        Err(error) => {
            report.failures.push(format!("the {subject} could not be checked: {error:#}"));
            (0, 0)
        }
    }
}
