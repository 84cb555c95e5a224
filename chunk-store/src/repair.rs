//! Making a damaged store usable again, at the cost of what is damaged. The old files are kept.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rocksdb::DBRecoveryMode;

use crate::commit::put;
use crate::folder::{Folder, io_error};
use crate::keys::Key;
use crate::records::Stored;
use crate::{Batch, Database, RocksDatabase, StoreError, Verified, WorldStore};

const RECORDS_PER_BATCH: usize = 16_384;

/// What a repair gave up.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Repair {
    /// Whether the edits after some place in the log are lost.
    pub log_cut: bool,
    /// The records that were dropped, by world.
    pub dropped: BTreeMap<String, Verified>,
    /// Where the old files are, unless nothing was damaged.
    pub set_aside: Option<PathBuf>,
}

impl RocksDatabase {
    /// Opens a store as of the last commit before any damage in its log. Then, if records are damaged, copies the
    /// others into a new database, since RocksDB takes no more writes once it has met a damaged table.
    pub fn repair(path: &Path) -> Result<Repair, StoreError> {
        let (folder, mut repair) = (Arc::new(Folder::claim(path)?), Repair::default());
        let failed = |error| io_error(path, error);
        let mut unused =
            (1..).map(|number| path.join(format!("damaged-{number}"))).filter(|path| !path.exists());
        let aside = unused.next().expect("the numbers do not run out");

        let old = match Self::open_whole(&folder) {
            Err(StoreError::Corrupt { .. }) => {
                fs::create_dir(&aside).map_err(failed)?;
                for log in folder.files("log")? {
                    fs::copy(&log, aside.join(log.file_name().unwrap_or_default())).map_err(failed)?;
                }
                repair.log_cut = true;
                Self::open_at(&folder, &folder.database(), DBRecoveryMode::PointInTime).map_err(|error| {
                    match error {
                        StoreError::Corrupt { cause, .. } => folder.lost(cause),
                        other => other,
                    }
                })?
            }
            opened => opened?,
        };
        let names = old.worlds().map_err(|error| folder.lost(error))?;
        let worlds = names
            .iter()
            .filter_map(|name| Some(WorldStore::open(&old, name).transpose()?.map(|world| (name, world))));
        let worlds = worlds.collect::<Result<Vec<_>, _>>()?;
        for (name, world) in &worlds {
            // Without its settings and block keys, a world's chunks mean nothing.
            world.read().table().map_err(|error| folder.lost(format!("in the world {name:?}, {error}")))?;
            let verified = world.read().verify(&mut |_, _| Ok(()))?;
            repair.dropped.extend((verified.damaged > 0).then(|| (name.to_string(), verified)));
        }

        if !repair.dropped.is_empty() {
            let fresh = path.join("rocksdb.new");
            _ = fs::remove_dir_all(&fresh);
            let new = Self::open_at(&folder, &fresh, DBRecoveryMode::AbsoluteConsistency)?;
            worlds.iter().try_for_each(|(name, world)| copy_sound_records(world, &new, name))?;
            new.flush()?;
            drop((new, worlds, old));
            let swap = fs::create_dir_all(&aside)
                .and_then(|()| fs::rename(folder.database(), aside.join("rocksdb")));
            swap.and_then(|()| fs::rename(fresh, folder.database()))
                .and_then(|()| folder.sync())
                .map_err(failed)?;
        }
        repair.set_aside = aside.exists().then_some(aside);
        Ok(repair)
    }
}

/// Column records are made anew, to list the chunks that are left. Light may have come from the others.
fn copy_sound_records(world: &WorldStore, to: &RocksDatabase, name: &str) -> Result<(), StoreError> {
    let (engine, mut batch) = (to.create(name, Batch::default())?, Batch::default());
    let mut column = None::<(_, Stored)>;
    world.read().verify(&mut |key, value| {
        match Key::parse(key) {
            Some(Key::Column(_) | Key::Light(_)) => return Ok(()),
            Some(Key::Chunk(pos)) => {
                // A column's chunks come one after another.
                if let Some((done, stored)) = column.take_if(|(current, _)| *current != pos.column()) {
                    put(&mut batch, Key::Column(done), &stored.encode());
                }
                column.get_or_insert((pos.column(), Stored::default())).1.insert(pos.y);
            }
            _ => {}
        }
        batch.puts.push((key.into(), value.into()));
        if batch.puts.len() < RECORDS_PER_BATCH { Ok(()) } else { engine.write(std::mem::take(&mut batch)) }
    })?;
    column.into_iter().for_each(|(last, stored)| put(&mut batch, Key::Column(last), &stored.encode()));
    engine.write(batch)
}
