//! Finds the world that a command is for: in the store, or behind the daemon that has the store open.

use std::sync::Arc;
use std::time::{Duration, Instant};

use worldd_blocks::{Catalog, Registry};
use worldd_chunk_store::RocksDatabase;
use worldd_edit::{Context, Edit};
use worldd_host::{AdminReply, HostRequest};
use worldd_voxel::BlockTable;

use super::args::{Cli, NewWorldArgs};
use crate::data_dir::DataDir;
use crate::http::remote::Remote;
use crate::{Config, Endpoint, Error, ErrorKind, Op, Server, World};

/// How long to wait for a daemon that is starting or stopping, or for another short command.
pub const LOCK_PATIENCE: Duration = Duration::from_secs(3);

/// What to do if the world does not exist.
pub enum Missing<'a> {
    Fail,
    /// Make it, with this generator unless the flags name one.
    Create(&'a NewWorldArgs, &'static str),
}

impl<'a> Missing<'a> {
    /// A command that only reads makes a world only when told how, so that a mistyped folder is noticed.
    pub fn fail_unless(new: &'a NewWorldArgs) -> Self {
        if new.seed.is_some() || new.generator.is_some() { Self::Create(new, "terrain") } else { Self::Fail }
    }
}

/// Runs a command on its world, and closes the store if it had to be opened.
pub fn with_world<T>(
    cli: &Cli,
    workers: Option<u16>,
    missing: Missing<'_>,
    command: impl FnOnce(&World) -> Result<T, Error>,
) -> Result<T, Error> {
    if let Missing::Fail = missing {
        existing(cli)?;
    }
    let (world, server) = reach(cli, workers)?;
    if let Missing::Create(new, default) = missing {
        let is_new = world.info().is_err_and(|error| error.kind == ErrorKind::NotFound);
        world.create(
            new.generator.as_deref().or(Some(default).filter(|name| is_new && *name != "terrain")),
            new.seed,
        )?;
    }
    let outcome = command(&world);
    // If the store failed, that says more than the request that it cut short.
    server.map_or(Ok(()), Server::stop).and(outcome)
}

/// Asks something that needs no world, of the daemon or else of the store.
pub fn request(cli: &Cli, request: HostRequest) -> Result<AdminReply, Error> {
    with_world(cli, None, Missing::Fail, |world| world.backend.request(request))
}

/// The daemon that runs on the data folder.
pub fn daemon(cli: &Cli) -> Result<Remote, Error> {
    Endpoint::read(data_dir(cli).0).map(Remote::new).map_err(|error| Error::new(ErrorKind::NotFound, error))
}

/// The data folder, which must have a store.
pub fn existing(cli: &Cli) -> Result<DataDir, Error> {
    let data = data_dir(cli);
    if RocksDatabase::exists(&data.store()) {
        return Ok(data);
    }
    let mend = "name the data folder with --data, or make a world with `worldd serve`, `pregen` or `import`";
    Err(Error::new(ErrorKind::NotFound, format!("there is no world in {}; {mend}", data.0.display())))
}

/// Refuses an edit that is sure to fail, before it makes a world with settings that nobody meant to keep.
pub fn check_ops(cli: &Cli, ops: &[Op]) -> Result<(), Error> {
    let mut blocks = Registry::builtin();
    cli.game
        .iter()
        .try_for_each(|game| worldd_game::load(game, &mut blocks).map(drop).map_err(crate::games::invalid))?;
    let catalog = Catalog::new(Arc::new(blocks), BlockTable::default())?;
    match Edit::new(ops, &catalog, &Context::default()).map_err(Error::from) {
        // A world that exists, or the daemon that runs it, may know more blocks.
        Err(error) if error.kind != ErrorKind::UnknownBlock || existing(cli).is_err() => Err(error),
        _ => Ok(()),
    }
}

pub fn config(cli: &Cli) -> Config {
    // Nothing is read twice, so there is little for a cache to keep.
    Config { data: data_dir(cli).0, game: cli.game.clone(), cache_megabytes: 16, ..Config::default() }
}

pub fn data_dir(cli: &Cli) -> DataDir {
    DataDir(cli.data.clone().unwrap_or_else(|| Config::default().data))
}

fn reach(cli: &Cli, workers: Option<u16>) -> Result<(World, Option<Server>), Error> {
    let (mut config, name) = (config(cli), cli.world.as_deref().unwrap_or_default());
    config.threads.workers = workers;
    let deadline = Instant::now() + LOCK_PATIENCE;
    loop {
        match (Server::builder(config.clone()).open(), Endpoint::read(&config.data).ok()) {
            (Ok(server), _) => return Ok((server.world(name), Some(server))),
            (Err(Error { kind: ErrorKind::Locked, .. }), Some(endpoint)) => {
                return Ok((World { backend: Arc::new(Remote::new(endpoint)), name: name.into() }, None));
            }
            (Err(Error { kind: ErrorKind::Locked, .. }), None) if Instant::now() < deadline => {
                std::thread::sleep(Duration::from_millis(20));
            }
            (Err(error), _) => return Err(error),
        }
    }
}
