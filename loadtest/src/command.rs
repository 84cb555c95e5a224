//! The command line's way in and out.

use std::fmt::Display;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::args::{Action, Args, Output, Usage};
use crate::compare::Comparison;
use crate::part::Part;
use crate::plan::Plan;
use crate::report::Report;
use crate::target::Target;
use crate::{floor, process, ramp, run, workers, worlds};

/// Runs `worldd-loadtest` with this process's arguments.
pub fn main() -> ExitCode {
    let args = Args::parse();
    let has_passed = match &args.action {
        None => publish(&args.output, || test(&args)),
        Some(Action::Merge { reports, output }) => publish(output, || merge(reports, output)),
        Some(Action::Compare { before, after, tolerance, json }) => {
            compare([before, after], *tolerance, *json)
        }
        Some(Action::Worlds { data, shape, seconds, json }) => many_worlds(data, *shape, *seconds, *json),
        Some(Action::FloorServer) => floor::serve().map(|()| true),
        Some(Action::Worker) => workers::serve().map(|()| true),
    };
    has_passed.map(|has_passed| ExitCode::from(u8::from(!has_passed))).unwrap_or_else(|error| {
        _ = writeln!(io::stderr(), "error: {error:#}");
        ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
    })
}

fn test(args: &Args) -> Result<Report> {
    let (plan, target) = (Plan::new(args)?, Target::named_by(args)?);
    let requirements = [&plan.scenario.settings.require[..], &args.output.require].concat();
    let runtime = process::runtime(plan.threads)?;
    let run = |players| run::run(&Plan { players, ..plan.clone() }, runtime.handle(), target.as_ref());
    if let Some(most) = args.ramp_to {
        return ramp::climb(plan.processes..=most, plan.players, requirements, run);
    }
    let part = run(plan.players)?;
    // The bounds are for the whole run, so a shard leaves them to the merge.
    Ok(match args.shard {
        Some(_) => Report::of_shard(Part { require: requirements, ..part }),
        None => Report::new(&part, &requirements),
    })
}

fn many_worlds(folders: &[PathBuf], shape: worlds::Shape, seconds: u32, as_json: bool) -> Result<bool> {
    let hosts = folders.iter().map(worldd_client::Endpoint::read).collect::<Result<Vec<_>, _>>()?;
    let verdict = worlds::run(&hosts, shape, std::time::Duration::from_secs(seconds.into()))?;
    print(&verdict, as_json).map(|()| verdict.failures.is_empty())
}

fn merge(paths: &[PathBuf], output: &Output) -> Result<Report> {
    let read = |path: &PathBuf| {
        let problem = || format!("{} is not the report of a --shard, by this version", path.display());
        Part::deserialize(&read_json(path)?["part"]).map_err(|_| Usage(problem()))
    };
    let whole = Part::merge(paths.iter().map(read).collect::<Result<_, _>>()?)?;
    Ok(Report::new(&whole, &[&whole.require[..], &output.require].concat()))
}

fn compare(paths: [&Path; 2], tolerance: Option<u32>, as_json: bool) -> Result<bool> {
    let [before, after] = paths.map(|path| match read_json(path)? {
        report if report["players_connected"].is_u64() => Ok(report),
        _ => Err(Usage(format!("{} is not a report of worldd-loadtest --json", path.display()))),
    });
    let comparison = Comparison::new(&before?, &after?, tolerance);
    print(&comparison, as_json)?;
    Ok(comparison.failures.is_empty())
}

/// Returns whether the report is that of a pass.
fn publish(output: &Output, make: impl FnOnce() -> Result<Report>) -> Result<bool> {
    let unwritable = |path: &Path| format!("can't write the report to {}", path.display());
    if let Some(path) = &output.html {
        try_writing(path).with_context(|| unwritable(path))?;
    }
    let report = make()?;
    print(&report, output.json)?;
    if let Some(path) = &output.html {
        fs::write(path, report.page()).with_context(|| unwritable(path))?;
    }
    Ok(report.failures.is_empty())
}

fn print(result: &(impl Display + Serialize), as_json: bool) -> Result<()> {
    if as_json {
        _ = write!(io::stderr(), "{result}");
        Ok(writeln!(io::stdout(), "{}", serde_json::to_string(result)?)?)
    } else {
        Ok(write!(io::stdout(), "{result}")?)
    }
}

fn read_json(path: &Path) -> Result<Value, Usage> {
    let name = path.display();
    let text = fs::read_to_string(path).map_err(|error| Usage(format!("can't read {name}: {error}")))?;
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| Usage(format!("{name} is not JSON ({error}); make the report with --json")))
}

/// Leaves things as they were, so that a run that ends early neither wipes an older report nor leaves an empty one.
fn try_writing(path: &Path) -> io::Result<()> {
    let existed = path.symlink_metadata().is_ok();
    OpenOptions::new().append(true).create(true).open(path)?;
    if existed { Ok(()) } else { fs::remove_file(path) }
}
