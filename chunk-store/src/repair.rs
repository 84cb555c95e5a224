//! Making a damaged store usable again, at the cost of what is damaged. The old files are kept.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rocksdb::DBRecoveryMode;
use worldd_schema::NodeId;
use worldd_voxel::{ChunkPos, ColumnPos};

use crate::commit::put;
use crate::folder::{Folder, io_error};
use crate::keys::{self, Key, REGION_SHIFT};
use crate::meta::salvage;
use crate::records::{Stored, seal, unseal};
use crate::trees::{TreeRecord, put_home};
use crate::{Batch, Database, Engine, RocksDatabase, StoreError, TreeKey, Verified, WorldReader, WorldStore};

const RECORDS_PER_BATCH: usize = 16_384;

/// What a report calls the records that belong to no world. No world can have this name.
const NO_WORLD: &str = "(storage)";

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
        let aside = folder.unused_aside();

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
        let values = salvage(&*old.meta(), None)?;
        repair.dropped.extend((values.damaged > 0).then(|| (NO_WORLD.into(), values)));

        if !repair.dropped.is_empty() {
            let new = Self::open_fresh(&folder)?;
            worlds.iter().try_for_each(|(name, world)| copy_sound_records(world, &new, name))?;
            salvage(&*old.meta(), Some(&*new.meta()))?;
            new.flush()?;
            drop((new, worlds, old));
            folder.swap_in_fresh(&aside)?;
        }
        repair.set_aside = aside.exists().then_some(aside);
        Ok(repair)
    }
}

/// Column records, pointers and the index of roots are made anew, to list what is left. Light may have come from the rest.
fn copy_sound_records(world: &WorldStore, to: &RocksDatabase, name: &str) -> Result<(), StoreError> {
    let (engine, mut batch) = (to.create(name, Batch::default())?, Batch::default());
    // The columns of the region at hand, and the chunks that are left of each structure that no tree has claimed yet.
    let (mut columns, mut structures) = (BTreeMap::new(), BTreeMap::<NodeId, Vec<ChunkPos>>::new());
    let mut pointers = Vec::new();
    world.read().verify(&mut |bytes, value| {
        let mut value = value.to_vec();
        match Key::parse(bytes) {
            Some(Key::Column(_) | Key::Light(_) | Key::Home(_) | Key::Pointer(_)) => return Ok(()),
            Some(Key::Chunk(pos)) => column(&mut columns, pos.column(), &mut batch).insert(pos.y),
            Some(Key::Structure(node, pos)) => structures.entry(node).or_default().push(pos),
            Some(key @ Key::Tree(filed)) => {
                let record = unseal(bytes, &value).and_then(TreeRecord::decode);
                let mut record = record.map_err(|cause| key.damage(cause))?;
                pointers.extend(record.claim(&mut structures));
                value = seal(bytes, &TreeRecord::encode(&record.nodes, &record.structures));
                column(&mut columns, filed.chunk.column(), &mut batch).may_have_trees = true;
                put_home(filed, &mut batch);
            }
            _ => {}
        }
        batch.puts.push((bytes.into(), value));
        if batch.puts.len() < RECORDS_PER_BATCH { Ok(()) } else { engine.write(std::mem::take(&mut batch)) }
    })?;
    put_columns(&mut columns, &mut batch);
    engine.write(batch)?;
    pointers.chunks(RECORDS_PER_BATCH).try_for_each(|pointers| add_pointers(&*engine, pointers))?;
    engine
        .write(Batch { removals: structures.into_keys().map(keys::structure).collect(), ..Batch::default() })
}

/// A tree may reach into other regions, so this waits until all columns are written.
fn add_pointers(engine: &dyn Engine, pointers: &[TreeKey]) -> Result<(), StoreError> {
    let (mut columns, mut batch) = (BTreeMap::new(), Batch::default());
    for pointer in pointers {
        let mut stored = WorldReader::new(engine.view()).stored(pointer.chunk.column())?;
        stored.may_have_pointers = true;
        columns.insert(pointer.chunk.column(), stored);
        put(&mut batch, Key::Pointer(*pointer), &[]);
    }
    put_columns(&mut columns, &mut batch);
    engine.write(batch)
}

/// A region's records come one after another, so its columns are complete once another region begins.
fn column<'a>(
    columns: &'a mut BTreeMap<ColumnPos, Stored>,
    column: ColumnPos,
    batch: &mut Batch,
) -> &'a mut Stored {
    let region = |column: &ColumnPos| (column.x >> REGION_SHIFT, column.z >> REGION_SHIFT);
    if columns.keys().next().is_some_and(|other| region(other) != region(&column)) {
        put_columns(columns, batch);
    }
    columns.entry(column).or_default()
}

fn put_columns(columns: &mut BTreeMap<ColumnPos, Stored>, batch: &mut Batch) {
    for (column, stored) in std::mem::take(columns) {
        put(batch, Key::Column(column), &stored.encode());
    }
}
