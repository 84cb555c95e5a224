//! Bringing back a data folder, or one world.

use std::fs;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use worldd_backup::{Backup, Proceed, S3Access, Vault};
use worldd_chunk_store::{Batch, Database, Engine, RocksDatabase, Verified, WorldStore};
use worldd_host::{spelt_world_name, world_name};

use super::choice::{Wanted, advise, choose, first_undone};
use super::files::{self, if_there, unusable};
use super::terrain::Terrain;
use super::{Backups, failed, invalid, now_millis, refusal, time_text};
use crate::data_dir::DataDir;
use crate::{BlockBox, BlockPos, Error, ErrorKind};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RestoreRequest {
    pub source: Option<String>,
    pub s3: Option<S3Access>,
    /// A backup's id.
    pub backup: Option<String>,
    /// A while ago, or a time in UTC.
    pub at: Option<String>,
    /// The world's name in the backup, if that is another.
    pub from: Option<String>,
    /// Whether a world of this name may be given up.
    pub replace: bool,
    pub min: Option<BlockPos>,
    pub max: Option<BlockPos>,
}

/// What some worlds came to.
#[derive(Default)]
struct Tally {
    worlds: Vec<String>,
    chunks: u64,
    undone_edits: u64,
    damaged: u64,
}

impl RestoreRequest {
    fn time(&self) -> Result<Option<u64>, Error> {
        let now = now_millis();
        match self.at.as_deref().map(|text| worldd_host::moment(text, now)).transpose()? {
            Some(at) if at > now => Err(invalid("that time is in the future; times are in UTC")),
            at => Ok(at),
        }
    }

    fn area(&self) -> Result<Option<BlockBox>, Error> {
        match (self.min, self.max) {
            (Some(_), Some(_)) if self.replace => {
                Err(invalid("a box is put into the world, which is not replaced"))
            }
            (Some(min), Some(max)) => Ok(Some(BlockBox::new(min, max))),
            (None, None) => Ok(None),
            _ => Err(invalid("a box takes both min and max")),
        }
    }
}

impl Backups {
    /// Brings back a world, or a box in it.
    pub fn restore(&self, world: &str, request: &RestoreRequest) -> Result<Value, Error> {
        let (world, area, at) = (world_name(world)?, request.area()?, request.time()?);
        let from = spelt_world_name(request.from.as_deref().unwrap_or(&world))?;
        let vault = self.vault(request.source.as_deref(), request.s3.as_ref())?;
        self.work(&self.changing, |database| {
            self.check_writable()?;
            let origin = files::known_origin(&self.data)?;
            let wanted =
                Wanted { id: request.backup.as_deref(), at, world: Some(&from), origin: origin.as_deref() };
            let backup = choose(&vault, wanted)?;
            let mut answer = heading(&backup, at);
            let rest = match area {
                Some(area) => {
                    self.restore_area(&world, (vault.view(&backup.worlds[&from]), &from), area, at)?
                }
                None => {
                    self.restore_world(database, &world, request.replace, (&vault, &backup, &from), at)?
                }
            };
            rest.as_object().into_iter().flatten().for_each(|(key, value)| answer[key] = value.clone());
            Ok(answer)
        })
    }

    /// The world is read beside the live one, which is closed only for the one write that swaps them.
    fn restore_world(
        &self,
        database: &Arc<dyn Database>,
        world: &str,
        replaces: bool,
        (vault, backup, from): (&Vault, &Backup, &str),
        at: Option<u64>,
    ) -> Result<Value, Error> {
        check_place(database, world, replaces, 0)?;
        let needed = backup.worlds[from].bytes.saturating_add(self.reserve_bytes);
        if database.free_bytes().is_some_and(|free| free < needed) {
            let message =
                format!("that needs {} MB of free space, with the reserve; make room", needed / 1_000_000);
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
        let mut tally = Tally { worlds: vec![world.into()], ..Tally::default() };
        let copy = tally.load(vault, backup, from, database.scratch()?, at, &|| self.proceed())?;
        let (database, name, damaged) = (database.clone(), world.to_owned(), tally.damaged);
        self.with_world_closed(world, move || {
            check_place(&database, &name, replaces, damaged)?;
            Ok(copy.install(&*database, &name)?)
        })?;
        Ok(tally.answer())
    }
}

/// Makes a data folder of a whole backup, or with `world` of one world under that name. After a failure it is empty again,
/// and after a crash nothing but another restore can open it.
pub fn restore_folder(
    vault: &Vault,
    data: &DataDir,
    world: Option<&str>,
    request: &RestoreRequest,
) -> Result<Value, Error> {
    let (at, from) = (request.time()?, world.map(|world| request.from.as_deref().unwrap_or(world)));
    let existed = check_empty(data)?;
    let backup = choose(vault, Wanted { id: request.backup.as_deref(), at, world: from, origin: None })?;
    let database = RocksDatabase::begin_restore(&data.store())?;
    let fill = || {
        clear(data)?;
        let (mut tally, proceed) = (Tally::default(), &|| Ok(()));
        let all = backup.worlds.keys().map(|name| (&**name, &**name));
        for (name, from) in world.zip(from).map_or_else(|| all.collect(), |one| vec![one]) {
            if spelt_world_name(name).as_deref() != Ok(name) {
                return Err(failed(format!(
                    "the backup has a world {name:.80?}, which can't be a world's name"
                )));
            }
            tally.load(vault, &backup, from, database.create(name, Batch::default())?, at, proceed)?;
            tally.worlds.push(name.into());
        }
        // A world's blocks and scripts may need the game.
        files::restore(vault, &backup.files, data)?;
        if world.is_none() {
            vault.load(&backup.meta, &*database.meta(), proceed).map_err(refusal)?;
            backup.keys.iter().try_for_each(|keys| files::restore(vault, keys, data))?;
            files::set_origin(data, &backup.origin)?;
        }
        Ok(tally)
    };
    let tally = match fill() {
        Ok(tally) => tally,
        Err(error) => {
            drop(database);
            // What marks it as unfinished goes last.
            let store = clear(data).ok().and_then(|()| fs::remove_dir_all(data.store().join("rocksdb")).ok());
            store
                .and_then(|()| fs::remove_dir_all(data.store()).ok())
                .filter(|()| !existed)
                .map(|()| fs::remove_dir(&data.0));
            return Err(advise(error));
        }
    };
    database.finish_restore()?;
    let mut answer = tally.answer();
    heading(&backup, at)
        .as_object()
        .into_iter()
        .flatten()
        .for_each(|(key, value)| answer[key] = value.clone());
    answer["keys"] = (world.is_none() && backup.keys.is_some()).into();
    answer["damaged"] = tally.damaged.max(if world.is_none() { backup.damaged } else { 0 }).into();
    Ok(answer)
}

impl Tally {
    /// Fills an empty world from a backup, takes it back to a time, and checks it.
    fn load(
        &mut self,
        vault: &Vault,
        backup: &Backup,
        from: &str,
        engine: Arc<dyn Engine>,
        at: Option<u64>,
        proceed: Proceed<'_>,
    ) -> Result<WorldStore, Error> {
        let part = &backup.worlds[from];
        // Before the long part, since it may be out of reach.
        let first = first_undone(&worldd_chunk_store::WorldReader::new(vault.view(part)), from, at)?;
        vault.load(part, &*engine, proceed).map_err(refusal)?;
        let store = WorldStore::on(engine);
        if let Some(first) = first {
            store.recover()?;
            let terrain = Terrain::of(&store.read())?;
            self.undone_edits += store.rewind(first, &|column, heights| terrain.generate(column, heights))?;
        }
        let Verified { chunks, damaged, .. } = store.read().verify(&mut |_, _| Ok(proceed()?))?;
        (self.chunks, self.damaged) = (self.chunks + chunks, self.damaged + damaged);
        Ok(store)
    }

    fn answer(&self) -> Value {
        let Self { worlds, chunks, undone_edits, damaged } = self;
        json!({"worlds": worlds, "chunks": chunks, "undone_edits": undone_edits, "damaged": damaged})
    }
}

/// Which backup was read, and the time that the blocks are now as of.
fn heading(backup: &Backup, at: Option<u64>) -> Value {
    json!({"backup": backup.id, "time": time_text(at.map_or(backup.millis, |at| at.min(backup.millis)))})
}

fn check_place(database: &Arc<dyn Database>, world: &str, replaces: bool, damaged: u64) -> Result<(), Error> {
    let cause = match database.open(world)? {
        Some(_) if !replaces => "give it up with --replace",
        Some(_) if damaged > 0 => "its backup has damaged records, so pick another with --backup",
        _ => return Ok(()),
    };
    let message =
        format!("there is a world named {world:?}; {cause}, or restore it under another name with --as");
    Err(Error::new(ErrorKind::Conflict, message))
}

/// Returns whether the folder exists. What a restore that was cut short has left does not count.
fn check_empty(data: &DataDir) -> Result<bool, Error> {
    let Some(entries) = if_there(fs::read_dir(&data.0)).map_err(unusable(&data.0))? else { return Ok(false) };
    let is_resumed = RocksDatabase::is_half_restored(&data.store());
    let is_bare = fs::read_dir(data.store())
        .is_ok_and(|mut store| store.all(|it| it.is_ok_and(|it| it.file_name() == "lock")));
    let is_ours = |name: &str| {
        name.starts_with(".tmp")
            || [files::GAMES, files::ORIGIN].contains(&name)
            || files::KEYS.contains(&name)
    };
    let mut names = entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
    let is_harmless = |name: &str| match name {
        "lost+found" => true,
        "store" => is_resumed || is_bare,
        _ => is_resumed && is_ours(name),
    };
    names.find(|name| !is_harmless(name)).map_or(Ok(true), |name| {
        let mend = "name an empty folder with --data, or bring back one world with --world";
        Err(Error::new(
            ErrorKind::Conflict,
            format!("{} is not empty, since it has {name:?}; {mend}", data.0.display()),
        ))
    })
}

/// Removes all that a restore writes, but for the store.
fn clear(data: &DataDir) -> Result<(), Error> {
    let mut names = files::KEYS.into_iter().chain([files::ORIGIN]);
    names
        .try_for_each(|name| if_there(fs::remove_file(data.0.join(name))).map(drop))
        .and_then(|()| if_there(fs::remove_dir_all(data.0.join(files::GAMES))).map(drop))
        .map_err(unusable(&data.0))
}
