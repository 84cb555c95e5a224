//! The command line. `docs/commands.md` describes it. It is not part of the library's stable interface.

mod analytics;
mod args;
mod conformance;
mod dev;
mod edits;
mod games;
mod history;
mod import;
mod pregen;
mod progress;
mod rooms;
mod serve;
mod target;
mod templates;

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use clap::Parser;
use serde_json::{Value, json};
use tracing_subscriber::EnvFilter;
use worldd_chunk_store::{Repair, RocksDatabase};
use worldd_host::AdminReply;

use self::args::{Cli, Command};
use self::games::GameCommand;
use self::target::{Missing, with_world};
use crate::http::bodies::{ErrorAnswer, to_json};
use crate::{Census, Error, JobInfo, SettingsChange, Verified, World, WorldSettings};

/// What a command has to say.
struct Report {
    json: Value,
    text: String,
    /// Why the exit status is 1, though there is a result.
    failure: Option<String>,
}

impl Report {
    fn new(text: impl ToString, json: Value) -> Self {
        Self { json, text: text.to_string(), failure: None }
    }
}

/// Runs the command in the process's arguments.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let level = if matches!(cli.command, Command::Serve(_) | Command::Game(GameCommand::Dev { .. })) {
        "info"
    } else {
        "off"
    };
    let filter = EnvFilter::try_from_env("WORLDD_LOG").unwrap_or_else(|_| EnvFilter::new(level));
    let logs =
        tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).with_target(false);
    logs.with_ansi(std::io::stderr().is_terminal()).log_internal_errors(false).init();

    let failure = match run(&cli) {
        Ok(report) => report.and_then(|report| print(&cli, report)),
        Err(error) => print(
            &cli,
            Report { failure: Some(error.to_string()), ..Report::new("", json!(ErrorAnswer { error })) },
        ),
    };
    failure.map_or(ExitCode::SUCCESS, |failure| {
        _ = writeln!(std::io::stderr(), "error: {failure}");
        ExitCode::FAILURE
    })
}

fn run(cli: &Cli) -> Result<Option<Report>, Error> {
    let report = match &cli.command {
        Command::Serve(args) => return serve::run(cli, args, None).map(|()| None),
        Command::Game(command) => games::run(cli, command),
        Command::Room(command) => rooms::run(cli, command),
        Command::Analytics(args) => analytics::run(cli, args),
        Command::Pregen { area, threads, new } => pregen::run(cli, area.bounds(), *threads, new),
        Command::Import(args) => import::run(cli, args),
        Command::Export { area, file, new } => with_world(cli, None, Missing::fail_unless(new), |world| {
            let exported = progress::spinning("exporting", || world.export(area.bounds(), file))?;
            let lost: String =
                exported.lost.iter().map(|(what, count)| format!("\n{what}: {count}")).collect();
            Ok(Report::new(
                format!("wrote {} blocks to {}{lost}", exported.non_air, file.display()),
                json!(exported),
            ))
        }),
        Command::Map { area, file, scale, new } => {
            with_world(cli, None, Missing::fail_unless(new), |world| {
                progress::spinning("drawing", || world.map(area.bounds(), *scale, file))?;
                let (min, max) = (area.bounds().min(), area.bounds().max());
                let [width, height] = [max.x - min.x, max.z - min.z].map(|span| (span as u32 + 1) * scale);
                Ok(Report::new(
                    format!("wrote {}, {width} by {height} pixels", file.display()),
                    json!({"width": width, "height": height}),
                ))
            })
        }
        Command::Get { at, new } => with_world(cli, None, Missing::fail_unless(new), |world| {
            let (key, light) = world.cell(*at)?;
            let levels = light.map(|light| {
                format!(
                    "\nlight: sky {}, red {}, green {}, blue {}",
                    light.sky(),
                    light.red(),
                    light.green(),
                    light.blue()
                )
            });
            Ok(Report::new(
                format!("{key}{}", levels.unwrap_or_default()),
                to_json(AdminReply::Cell(key, light)),
            ))
        }),
        Command::Census { area, new } => with_world(cli, None, Missing::fail_unless(new), |world| {
            Ok(census_report(progress::spinning("counting", || world.census(area.bounds()))?))
        }),
        Command::Edit(command) => edits::run(cli, command),
        Command::History(command) => history::run(cli, command),
        Command::Link { url } => link(cli, url.as_deref()),
        Command::Conformance(args) => conformance::run(cli, args),
        Command::Jobs => with_world(cli, None, Missing::Fail, World::jobs).map(jobs_report),
        Command::Cancel { job } => with_world(cli, None, Missing::Fail, |world| {
            world
                .cancel(*job)
                .map(|()| Report::new(format!("job {job} is cancelled"), json!({"cancelled": job})))
        }),
        Command::Settings { light, ambient, history_days, border, lowest, new } => {
            let mut change = SettingsChange::default();
            (change.light, change.ambient, change.history_days) = (*light, *ambient, *history_days);
            (change.border, change.lowest) = (*border, *lowest);
            change.check()?;
            with_world(cli, None, Missing::fail_unless(new), |world| {
                let info =
                    if change == SettingsChange::default() { world.info() } else { world.configure(change) }?;
                let WorldSettings { light, ambient, history_days, border, lowest, .. } = info.settings;
                let light = if light { "on" } else { "off" };
                Ok(Report::new(
                    format!(
                        "light {light}, ambient {ambient}, history for {history_days} days, border {border}, lowest {lowest}"
                    ),
                    json!(info),
                ))
            })
        }
        Command::Spawn { at } => with_world(cli, None, Missing::Fail, |world| {
            let info = at.map_or_else(|| world.info(), |at| world.set_spawn(at))?;
            Ok(Report::new(info.spawn, json!(info)))
        }),
        Command::Verify => with_world(cli, None, Missing::Fail, |world| {
            Ok(verify_report(progress::spinning("checking", || world.verify())?))
        }),
        Command::Repair => Ok(repair_report(&RocksDatabase::repair(&target::existing(cli)?.store())?)),
    };
    report.map(Some)
}

/// Prints a report, and returns its failure or that of the printing. A reader that has left is no failure.
fn print(cli: &Cli, report: Report) -> Option<String> {
    let text = if cli.json && !report.json.is_null() { report.json.to_string() } else { report.text };
    let written = if text.is_empty() { Ok(()) } else { writeln!(std::io::stdout(), "{text}") };
    let error = written.err().filter(|error| error.kind() != std::io::ErrorKind::BrokenPipe);
    report.failure.or(error.map(|error| format!("can't write the result: {error}")))
}

/// Makes a link to the viewer lead to a world.
fn in_world(link: &str, world: &str) -> String {
    let (page, fragment) = link.split_at(link.find('#').unwrap_or(link.len()));
    if world == "main" { link.into() } else { format!("{page}?world={world}{fragment}") }
}

fn link(cli: &Cli, site: Option<&str>) -> Result<Report, Error> {
    let mut link = target::daemon(cli)?.login_link()?;
    if let Some((site, (_, code))) = site.zip(link.url.split_once('#')) {
        link.url = format!("{}/#{code}", site.trim().trim_end_matches('/'));
    }
    link.url = in_world(&link.url, cli.world.as_deref().unwrap_or("main"));
    Ok(Report::new(&link.url, json!(link)))
}

fn census_report(census: Census) -> Report {
    let mut blocks: Vec<_> = census.blocks.iter().collect();
    blocks.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    let mut text: String = blocks.into_iter().map(|(key, count)| format!("{count:>12}  {key}\n")).collect();
    text += &format!("{:>12}  in all", census.non_air);
    text.extend(census.min.zip(census.max).map(|(min, max)| format!(", from {min} to {max}")));
    Report::new(format!("{text}; hash {}", census.hash), json!(census))
}

fn jobs_report(jobs: Vec<JobInfo>) -> Report {
    let line = |JobInfo { id, player, state, done, total, .. }: &JobInfo| {
        let (who, state) = (player.as_deref().unwrap_or("the operator"), format!("{state:?}").to_lowercase());
        format!("job {id} of {who}: {state}, {done} of {total} steps")
    };
    let text = if jobs.is_empty() {
        "no job is under way".into()
    } else {
        jobs.iter().map(line).collect::<Vec<_>>().join("\n")
    };
    Report::new(text, to_json(AdminReply::Jobs(jobs)))
}

fn verify_report(verified: Verified) -> Report {
    let Verified { chunks, nodes, damaged, places, .. } = &verified;
    let places: String = places.iter().map(|damage| format!("{damage}\n")).collect();
    let report = Report::new(
        format!("{places}{chunks} chunks and {nodes} nodes checked, {damaged} records damaged"),
        json!(verified),
    );
    let first = verified.places.first().map(|first| format!("{damaged} damaged; first, {first}"));
    Report {
        failure: first
            .map(|first| first + ". They are kept as they are: restore the data folder from a copy, or give them up with `worldd repair`"),
        ..report
    }
}

fn repair_report(repair: &Repair) -> Report {
    let mut text =
        String::from(if repair.log_cut { "the edits after the damage in the log are lost\n" } else { "" });
    for (world, Verified { damaged, places, .. }) in &repair.dropped {
        text.extend(places.iter().map(|damage| format!("{damage}\n")));
        text += &format!("dropped {damaged} damaged records of the world {world:?}\n");
    }
    let set_aside = repair.set_aside.as_ref().map(|path| path.display().to_string());
    text += &set_aside.as_ref().map_or("nothing is damaged, so nothing was changed".into(), |path| {
        format!("the old files are in {path}")
    });
    Report::new(
        text,
        json!({"repaired": set_aside.is_some(), "log_cut": repair.log_cut, "dropped": repair.dropped, "set_aside": set_aside}),
    )
}
