//! The commands that make, check, pack, test and deploy a game.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Subcommand;
use clap::builder::PossibleValuesParser;
use serde_json::{Value, json};
use ureq::http::Method;
use worldd_script::Package;

use super::args::{Cli, ServeArgs};
use super::{Report, serve, target, templates};
use crate::games::{self, EXTENSION, Loader};
use crate::world::save;
use crate::{Config, Error, ErrorKind, testing};

#[derive(Subcommand)]
pub enum GameCommand {
    /// Make a game's folder from a template
    New {
        /// The folder, which must be new or empty
        dir: PathBuf,
        /// What it starts as
        #[arg(long, value_name = "NAME", default_value = "starter", ignore_case = true, value_parser = PossibleValuesParser::new(templates::names()))]
        template: String,
    },
    /// Run a game, and put each file in effect as it is saved
    Dev {
        /// The game's folder; the data folder is worldd-data in it
        #[arg(default_value = ".")]
        dir: PathBuf,
        #[command(flatten)]
        serve: ServeArgs,
    },
    /// Check a game's files, and load its scripts
    Check {
        /// Its folder or packed file
        #[arg(default_value = ".")]
        dir: PathBuf,
    },
    /// Run a game's tests, with scripted players
    Test {
        /// Its folder
        #[arg(default_value = ".")]
        dir: PathBuf,
        /// Only those with this in their name or their file's
        #[arg(long, value_name = "TEXT")]
        filter: Option<String>,
    },
    /// Pack a game into one file, for `serve --game` and `deploy`
    Build {
        /// Its folder
        #[arg(default_value = ".")]
        dir: PathBuf,
        /// The file to write [default: the folder's name and .worldd]
        #[arg(long, short, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Make a game live in the running daemon, try it on a fork, or go back to the one before
    Deploy {
        /// Its packed file or folder [default: show what is live]
        #[arg(value_name = "GAME")]
        path: Option<PathBuf>,
        /// Run it in a throw-away fork of the world, and change nothing else
        #[arg(long = "try", requires = "path")]
        is_trial: bool,
        /// Go back to the version before the live one
        #[arg(long, conflicts_with = "path")]
        rollback: bool,
    },
}

pub fn run(cli: &Cli, command: &GameCommand) -> Result<Report, Error> {
    match command {
        GameCommand::New { dir, template } => {
            let files = templates::write(dir, template)?;
            templates::refresh_kit(dir, &load(dir)?.game.manifest);
            let shown = dir.display().to_string();
            let shown = if shown.contains(char::is_whitespace) { format!("{shown:?}") } else { shown };
            let text = format!("made {shown} from the template {template}\nplay it with: worldd dev {shown}");
            Ok(Report::new(text, json!({"dir": dir.to_string_lossy(), "template": template, "files": files})))
        }
        GameCommand::Dev { dir, .. } if dir.is_file() => Err(Error::new(
            ErrorKind::Invalid,
            "name a game's folder; `worldd serve --game` runs a packed one",
        )),
        GameCommand::Dev { dir, serve: args } => {
            templates::refresh_definitions(dir);
            // A game that does not load is reported as it is served.
            _ = load(dir).inspect(|package| templates::refresh_kit(dir, &package.game.manifest));
            serve::run(cli, args, Some(dir)).map(|()| Report::new("", Value::Null))
        }
        GameCommand::Check { dir } => {
            let package = load(dir)?;
            let tests = testing::list(&package, dir)?.len();
            templates::refresh_definitions(dir);
            templates::refresh_kit(dir, &package.game.manifest);
            let (manifest, mut json) = (&package.game.manifest, describe(&package));
            json["tests"] = tests.into();
            let counts = [
                (manifest.scripts.len(), "script"),
                (manifest.rooms.len(), "room kind"),
                (manifest.assets.len(), "asset"),
                (tests, "test"),
            ];
            let counts =
                counts.map(|(count, what)| format!("{count} {what}{}", if count == 1 { "" } else { "s" }));
            Ok(Report::new(format!("{:?} is sound: {}", manifest.name, counts.join(", ")), json))
        }
        GameCommand::Test { dir, filter } => test(cli, dir, filter.as_deref().unwrap_or_default()),
        GameCommand::Build { dir, out } => {
            let package = load(dir)?;
            let stem =
                dir.canonicalize().ok().and_then(|dir| Some(dir.file_name()?.to_string_lossy().into_owned()));
            let file = out
                .clone()
                .unwrap_or_else(|| format!("{}.{EXTENSION}", stem.unwrap_or("game".into())).into());
            let (pack, mut json) = (package.game.pack(), describe(&package));
            (json["file"], json["bytes"]) = (file.to_string_lossy().into(), pack.len().into());
            let text = format!(
                "wrote {}: {} files in {} bytes",
                file.display(),
                package.game.files.len(),
                pack.len()
            );
            save(&file, || Ok((pack, Report::new(text, json))))
        }
        GameCommand::Deploy { path, is_trial, rollback } => {
            deploy(cli, path.as_deref(), *is_trial, *rollback)
        }
    }
}

pub fn load(path: &Path) -> Result<Arc<Package>, Error> {
    Loader::new(&Config::default()).load(path).map_err(games::invalid)
}

fn describe(package: &Package) -> Value {
    json!({"name": package.game.manifest.name, "hash": package.game.hash, "files": package.game.files.len()})
}

fn test(cli: &Cli, dir: &Path, filter: &str) -> Result<Report, Error> {
    let (package, mut results) = (load(dir)?, Vec::new());
    let mut tests = testing::list(&package, dir)?;
    let count = tests.len();
    tests.retain(|test| {
        format!("{} {}", test.file, test.name).to_lowercase().contains(&filter.to_lowercase())
    });
    if tests.is_empty() && count > 0 {
        return Err(Error::new(
            ErrorKind::NotFound,
            format!("none of the {count} tests has {filter:?} in its name"),
        ));
    }
    for test in tests {
        let outcome = testing::run(&package, &test);
        let mut text = format!(
            "{} {}: {}",
            if outcome.error.is_some() { "FAILED" } else { "ok    " },
            test.file,
            test.name
        );
        if let Some(error) = &outcome.error {
            text.extend(
                outcome
                    .log
                    .iter()
                    .flat_map(|line| line.lines())
                    .chain(error.lines())
                    .map(|line| format!("\n    {line}")),
            );
        }
        if !cli.json {
            super::print(cli, Report::new(text, Value::Null));
        }
        results
            .push(json!({"file": test.file, "name": test.name, "error": outcome.error, "log": outcome.log}));
    }
    let failed = results.iter().filter(|result| !result["error"].is_null()).count();
    let passed = results.len() - failed;
    let hint = if results.is_empty() { "; tests are the .luau files in the folder tests" } else { "" };
    let report = Report::new(
        format!("{passed} passed, {failed} failed{hint}"),
        json!({"passed": passed, "failed": failed, "tests": results}),
    );
    Ok(Report {
        failure: (failed > 0).then(|| format!("{failed} of {} tests failed", passed + failed)),
        ..report
    })
}

fn deploy(cli: &Cli, path: Option<&Path>, is_trial: bool, rollback: bool) -> Result<Report, Error> {
    // The daemon may have an embedder's blocks and traits, so a packed file is left for it to check.
    let pack = |path: &Path| match path.is_file() {
        true => super::rooms::read(path, worldd_game::MAX_GAME_BYTES),
        false => Ok(load(path)?.game.pack()),
    };
    let (pack, daemon) = (path.map(pack).transpose()?, target::daemon(cli)?);
    let answer = match pack {
        Some(pack) if is_trial => {
            let room = daemon.call_route(
                Method::POST,
                &format!("game/try?world={}", cli.world.as_deref().unwrap_or_default()),
                &pack,
            )?;
            let name = room["name"].as_str().unwrap_or_default();
            let link = super::in_world(&daemon.login_link()?.url, name);
            return Ok(Report::new(
                format!("it runs in the room {name}, which only operators can enter:\n  {link}"),
                room,
            ));
        }
        Some(pack) => daemon.call_route(Method::PUT, "game", &pack)?,
        None if rollback => daemon.call_route(Method::POST, "game/rollback", &[])?,
        None => daemon.call_route(Method::GET, "game", &[])?,
    };
    let mut text =
        format!("{} is live, as {:.12}", answer["name"], answer["hash"].as_str().unwrap_or_default());
    text.extend(answer["reloaded"].as_u64().map(|count| format!(", and {count} room(s) have taken it")));
    if answer["needs_restart"] == true {
        text += "\ntick_rate and view_radius take effect at the next start";
    }
    let line = |it: &Value| {
        format!("{} goes on with the old game: {}", it["room"], it["error"].as_str().unwrap_or_default())
    };
    let failed: Vec<_> = answer["failed"].as_array().into_iter().flatten().map(line).collect();
    Ok(Report { failure: (!failed.is_empty()).then(|| failed.join("\n")), ..Report::new(text, answer) })
}
