//! The command line. `docs/commands.md` describes it. It is not part of the library's stable interface.

mod access;
mod analytics;
mod args;
mod backups;
mod cluster;
mod conformance;
mod dev;
mod edits;
mod games;
mod history;
mod import;
mod insight;
mod logs;
mod machine;
mod pregen;
mod progress;
mod rooms;
mod serve;
mod target;
mod templates;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;
use serde_json::{Value, json};
use worldd_host::AdminReply;

use self::args::{Cli, Command};
use self::games::GameCommand;
use self::target::{Missing, with_world};
use crate::http::bodies::{ErrorAnswer, to_json};
use crate::{Census, Error, JobInfo, SettingsChange, World, WorldSettings, WorldStats};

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
    let mut cli = Cli::parse();
    cli.data =
        cli.data.or(std::env::var_os("WORLDD_DATA").filter(|folder| !folder.is_empty()).map(Into::into));
    let level = if matches!(cli.command, Command::Serve(_) | Command::Game(GameCommand::Dev { .. })) {
        // The bucket's cache tells of its insides at that level.
        "info,foyer=warn"
    } else {
        "off"
    };
    cli.logs.init(level);

    let failure = match run(&cli) {
        Ok(report) => report.and_then(|report| print(&cli, report)),
        Err(error) => print(
            &cli,
            Report { failure: Some(error.to_string()), ..Report::new("", json!(ErrorAnswer { error })) },
        ),
    };
    failure.map_or(ExitCode::SUCCESS, |failure| {
        cli.logs.fail(&failure);
        ExitCode::FAILURE
    })
}

fn run(cli: &Cli) -> Result<Option<Report>, Error> {
    let report = match &cli.command {
        Command::Serve(args) => return serve::run(cli, args, None).map(|()| None),
        Command::Game(command) => games::run(cli, command),
        Command::Room(command) => rooms::run(cli, command),
        Command::Access(command) => access::run(cli, command),
        Command::Analytics(args) => analytics::run(cli, args),
        Command::Pregen { area, threads, storing, new } => {
            pregen::run(cli, area.bounds(), *threads, storing, new)
        }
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
        Command::Settings { light, ambient, history_days, border, lowest, dense, new } => {
            let mut change = SettingsChange::default();
            (change.light, change.ambient, change.history_days) = (*light, *ambient, *history_days);
            (change.border, change.lowest, change.dense) = (*border, *lowest, *dense);
            change.check()?;
            with_world(cli, None, Missing::fail_unless(new), |world| {
                let info =
                    if change == SettingsChange::default() { world.info() } else { world.configure(change) }?;
                let WorldSettings { light, ambient, history_days, border, lowest, dense, .. } = info.settings;
                let [light, dense] = [light, dense].map(|is_on| if is_on { "on" } else { "off" });
                Ok(Report::new(
                    format!(
                        "light {light}, ambient {ambient}, history for {history_days} days, border {border}, lowest {lowest}, dense {dense}"
                    ),
                    json!(info),
                ))
            })
        }
        Command::Spawn { at } => with_world(cli, None, Missing::Fail, |world| {
            let info = at.map_or_else(|| world.info(), |at| world.set_spawn(at))?;
            Ok(Report::new(info.spawn, json!(info)))
        }),
        Command::Stats { compact } => with_world(cli, None, Missing::Fail, |world| {
            Ok(stats_report(progress::spinning("measuring", || world.stats(*compact))?))
        }),
        Command::Backup(command) => backups::run(cli, command),
        Command::Cluster(command) => cluster::run(cli, command),
        Command::Machine(command) => machine::run(cli, command),
        Command::Insight(command) => insight::run(cli, command),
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

fn stats_report(stats: WorldStats) -> Report {
    let WorldStats { chunks, non_empty_chunks, disk_bytes, wire_bytes_per_non_empty_chunk: wire, .. } = stats;
    let text = format!(
        "{chunks} chunks are stored, and {non_empty_chunks} hold more than air\n\
         on disk: {disk_bytes} bytes, or {} for each of those\n\
         on the wire, without light: {} bytes for each with LZ4, and {} in the dense code",
        disk_bytes / non_empty_chunks.max(1),
        wire.lz4,
        wire.dense
    );
    Report::new(text, json!(stats))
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
