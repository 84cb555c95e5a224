//! Checking a store, backing it up and bringing it back.

mod reports;

use std::time::{Duration, Instant};

use clap::{Args, Subcommand, value_parser};
use serde::Serialize;
use serde_json::{Value, json};
use ureq::http::Method;
use worldd_backup::{Location, Retention, S3Access, Vault};
use worldd_chunk_store::RocksDatabase;
use worldd_host::spelt_world_name;

use super::args::{Cli, OptionalArea};
use super::target::{self, LOCK_PATIENCE, Missing, with_world};
use super::{Report, progress};
use crate::backups::{self, BackupRequest, Backups, RepairRequest, RestoreRequest, TrimRequest};
use crate::http::remote::Remote;
use crate::{Config, Endpoint, Error, ErrorKind, Server};

#[derive(Subcommand)]
pub enum BackupCommand {
    /// Back up every world and all else in the store, as of one moment; only what is new is written
    Backup(BackupArgs),
    /// List the backups in a place
    Backups {
        /// A folder, or s3://BUCKET/PREFIX [default: backup.target]
        source: Option<String>,
        /// Read all that they hold, and say which are damaged
        #[arg(long)]
        check: bool,
    },
    /// Bring back a backup into an empty data folder, or with --world one world, or with --min and --max one box
    Restore(RestoreArgs),
    /// Read and check everything stored
    Verify(VerifyArgs),
    /// Make a damaged store usable again, giving up what is damaged; the old files are kept
    Repair,
    /// Drop the stored chunks that the world's generator makes just the same
    Trim {
        /// Count them, and drop none
        #[arg(long)]
        dry_run: bool,
    },
}

#[derive(Args)]
pub struct BackupArgs {
    /// A folder, or s3://BUCKET/PREFIX [default: backup.target]
    target: Option<String>,
    /// Include the server's certificate, admin token and token key; backups are not encrypted
    #[arg(long)]
    keys: bool,
    /// Also read back what a bucket has from earlier backups, and write again what is damaged
    #[arg(long)]
    check: bool,
    /// Then prune this data folder's backups there, and keep the newest N
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    keep_last: Option<u32>,
    /// Then prune them, and keep the newest of each of N days
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    keep_days: Option<u32>,
    /// Then prune them, and keep the newest of each of N weeks
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    keep_weeks: Option<u32>,
}

#[derive(Args)]
pub struct RestoreArgs {
    /// A folder, or s3://BUCKET/PREFIX
    source: String,
    /// Its id in `worldd backups` [default: the newest, or the first after --at]
    #[arg(long, value_name = "ID")]
    backup: Option<String>,
    /// Leave out the edits after a while ago, such as 2h, or after a time in UTC, such as 2026-12-25T18:30:00Z
    #[arg(long, value_name = "WHEN")]
    at: Option<String>,
    /// The name for the world, or the world to put the box in [default: its name in the backup]
    #[arg(long = "as", value_name = "NAME", value_parser = spelt_world_name)]
    name: Option<String>,
    /// Give up the world of that name, if there is one
    #[arg(long, conflicts_with = "min")]
    replace: bool,
    #[command(flatten)]
    area: OptionalArea,
}

#[derive(Args)]
pub struct VerifyArgs {
    /// Mend what is damaged from backups; the damaged bytes are kept
    #[arg(long)]
    repair: bool,
    /// Where they are: a folder, or s3://BUCKET/PREFIX [default: backup.target]
    #[arg(long, value_name = "SOURCE", requires = "repair")]
    from: Option<String>,
    /// Use only this one [default: the newest that has a record whole]
    #[arg(long, value_name = "ID", requires = "repair")]
    backup: Option<String>,
    /// Generate afresh the damaged chunks that no backup has, and so lose what was built there
    #[arg(long, requires = "repair")]
    regenerate: bool,
}

pub fn run(cli: &Cli, command: &BackupCommand) -> Result<Report, Error> {
    let world = cli.world.as_deref().unwrap_or("main");
    match command {
        BackupCommand::Backup(args) => back_up(cli, args),
        BackupCommand::Backups { source, check } => list(cli, source.as_deref(), *check),
        BackupCommand::Restore(args) => restore(cli, args),
        BackupCommand::Verify(args) if args.repair => repair(cli, world, args),
        BackupCommand::Verify(_) => with_world(cli, None, Missing::Fail, |world| {
            Ok(reports::verified(json!(progress::spinning("checking", || world.verify())?)))
        }),
        BackupCommand::Repair => {
            Ok(reports::repaired(&RocksDatabase::repair(&target::existing(cli)?.store())?))
        }
        BackupCommand::Trim { dry_run } => {
            let (route, request) = (format!("worlds/{world}/trim"), TrimRequest { dry_run: *dry_run });
            let answer = ask(cli, "trimming", &route, &request, |backups| backups.trim(world, &request))?;
            Ok(reports::trimmed(answer, *dry_run))
        }
    }
}

fn back_up(cli: &Cli, args: &BackupArgs) -> Result<Report, Error> {
    if cli.world.is_some() {
        let message =
            "a backup holds every world, so leave out --world; `worldd restore --world` brings back one";
        return Err(Error::new(ErrorKind::Invalid, message));
    }
    let [last, days, weeks] =
        [args.keep_last, args.keep_days, args.keep_weeks].map(Option::unwrap_or_default);
    let keep = Some(Retention { last, days, weeks }).filter(|keep| *keep != Retention::default());
    let (target, s3) = place(args.target.as_deref())?;
    let request = BackupRequest { target, s3, keys: args.keys, check: args.check, keep };
    ask(cli, "backing up", "backups", &request, |backups| backups.back_up(&request)).map(reports::backed_up)
}

fn list(cli: &Cli, source: Option<&str>, check: bool) -> Result<Report, Error> {
    let listed = match vault(source)? {
        Some(vault) => progress::spinning("reading", || backups::list(&vault, check))?,
        None if check => {
            return Err(Error::new(ErrorKind::Invalid, "name the folder or the s3:// URL to check"));
        }
        None => {
            let unnamed =
                |_| Error::new(ErrorKind::Invalid, "name a folder or an s3:// URL, since no daemon runs");
            target::daemon(cli).map_err(unnamed)?.call_route(Method::GET, "backups", &[])?
        }
    };
    Ok(reports::listed(listed))
}

fn restore(cli: &Cli, args: &RestoreArgs) -> Result<Report, Error> {
    let (area, (source, s3)) = (args.area.bounds(), place(Some(&args.source))?);
    let is_partial = cli.world.is_some() || args.name.is_some() || area.is_some();
    let from = is_partial.then(|| cli.world.clone().unwrap_or_else(|| "main".into()));
    let world = args.name.clone().or(from.clone());
    if args.replace && world.is_none() {
        return Err(Error::new(ErrorKind::Invalid, "--replace is for one world; name it with --world"));
    }
    let (min, max) = area.map(|area| (area.min(), area.max())).unzip();
    let (backup, at) = (args.backup.clone(), args.at.clone());
    let request = RestoreRequest { source, s3, backup, at, from, replace: args.replace, min, max };

    let data = target::data_dir(cli);
    let has_store = RocksDatabase::exists(&data.store()) && !RocksDatabase::is_half_restored(&data.store());
    let answer = match &world {
        Some(world) if has_store || area.is_some() => {
            let route = format!("worlds/{world}/restore");
            ask(cli, "restoring", &route, &request, |backups| backups.restore(world, &request))?
        }
        _ => {
            let vault = backups::open_vault(&args.source, &Config::load(None)?.backup.s3())?;
            progress::spinning("restoring", || {
                backups::restore_folder(&vault, &data, world.as_deref(), &request)
            })?
        }
    };
    Ok(reports::restored(answer, world.is_none()))
}

fn repair(cli: &Cli, world: &str, args: &VerifyArgs) -> Result<Report, Error> {
    let (data, (source, s3)) = (target::existing(cli)?, place(args.from.as_deref())?);
    let request = RepairRequest { source, s3, backup: args.backup.clone(), regenerate: args.regenerate };
    let rebuilt = match RocksDatabase::open(&data.store()).map(drop).map_err(Error::from) {
        Err(Error { kind: ErrorKind::Locked, .. }) => None,
        opened => {
            let vault = opened.and_then(|()| vault(args.from.as_deref()))?;
            progress::spinning("reading", || backups::rebuild(&data, vault.as_ref(), &request))?
        }
    };
    let route = format!("worlds/{world}/repair");
    let mut answer = ask(cli, "mending", &route, &request, |backups| backups.repair(world, &request))?;
    answer["rebuilt"] = json!(rebuilt);
    Ok(reports::verified(answer))
}

fn vault(named: Option<&str>) -> Result<Option<Vault>, Error> {
    let config = Config::load(None)?.backup;
    named.or(config.target.as_deref()).map(|place| backups::open_vault(place, &config.s3())).transpose()
}

/// A place as the daemon must be told of it, since that has another working folder and environment.
fn place(named: Option<&str>) -> Result<(Option<String>, Option<S3Access>), Error> {
    let invalid = |cause: String| Error::new(ErrorKind::Invalid, cause);
    match named.map(Location::parse).transpose().map_err(|error| invalid(error.to_string()))? {
        Some(Location::Folder(path)) => {
            let whole =
                std::path::absolute(&path).ok().and_then(|path| path.into_os_string().into_string().ok());
            Ok((
                Some(whole.ok_or_else(|| {
                    invalid(format!("give the whole path of {}, in UTF-8", path.display()))
                })?),
                None,
            ))
        }
        Some(bucket) => Ok((
            Some(bucket.to_string()),
            Some(Config::load(None)?.backup.s3()).filter(|it| it.access_key.is_some()),
        )),
        None => Ok((None, None)),
    }
}

/// Posts a request to the daemon that has the store open, or else opens it and does the work here.
fn ask(
    cli: &Cli,
    doing: &'static str,
    route: &str,
    request: &impl Serialize,
    work: impl FnOnce(&Backups) -> Result<Value, Error>,
) -> Result<Value, Error> {
    let (data, deadline) = (target::existing(cli)?, Instant::now() + LOCK_PATIENCE);
    progress::spinning(doing, || {
        loop {
            match (Server::builder(target::config(cli)).open(), Endpoint::read(&data.0).ok()) {
                (Ok(server), _) => {
                    let outcome = work(&server.backups);
                    return server.stop().and(outcome);
                }
                (Err(Error { kind: ErrorKind::Locked, .. }), Some(endpoint)) => {
                    return Remote::new(endpoint).call_route(
                        Method::POST,
                        route,
                        json!(request).to_string().as_bytes(),
                    );
                }
                (Err(Error { kind: ErrorKind::Locked, .. }), None) if Instant::now() < deadline => {
                    std::thread::sleep(Duration::from_millis(20));
                }
                (Err(error), _) => return Err(error),
            }
        }
    })
}
