//! Getting past table files that can't be read, with the help of a backup. RocksDB can't drop a part of a table, and takes
//! no more writes once a compaction has met one, so all that reads is copied into a new database.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use worldd_voxel::ChunkPos;

use crate::folder::Folder;
use crate::keys::{self, Key};
use crate::mend::sound;
use crate::records::{Stored, is_sound, seal, unseal};
use crate::trees::decode_home;
use crate::{Batch, Database, Engine, Loader, RocksDatabase, StoreError, View, WorldReader, WorldStore};

/// The largest edit has this many pieces.
const MAX_PIECES: u32 = (1 << 20) / 128;

/// Finds the newest backup of a world, or with no name that of what belongs to none.
pub type FindBackup<'a> = dyn Fn(Option<&str>) -> Result<Option<Box<dyn View>>, StoreError> + 'a;

/// What a rebuild did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Rebuilt {
    /// How many stretches of keys could not be read.
    pub gaps: u64,
    /// How many records in them, other than chunks, are now as the backup has them.
    pub from_backup: u64,
    /// Where the old files are.
    pub set_aside: PathBuf,
}

impl RocksDatabase {
    /// Makes a new database if the engine can't read some of the old one. The chunks that were lost are then listed but
    /// missing, for [`WorldStore::mend`]. With no backup of what has a gap it does nothing, unless it `gives_up`.
    pub fn rebuild(
        path: &Path,
        find: &FindBackup<'_>,
        gives_up: bool,
    ) -> Result<Option<Rebuilt>, StoreError> {
        let folder = Arc::new(Folder::claim(path)?);
        let old = Self::open_whole(&folder)?;
        let moment = old.moment().map_err(|error| folder.lost(error))?;
        let worlds = moment.worlds.into_iter().map(|(name, view)| (Some(name), view));
        let (mut parts, mut gaps) = (Vec::new(), 0);
        for (name, view) in worlds.chain([(None, moment.meta)]) {
            let found = view.scan_past_damage(keys::ALL, &mut |_, _| Ok(()))?.len() as u64;
            let backup = if found > 0 { find(name.as_deref())? } else { None };
            if found > 0 && backup.is_none() && !gives_up {
                return Ok(None);
            }
            gaps += found;
            parts.push((name, WorldReader::new(view), found > 0, backup));
        }
        if gaps == 0 {
            return Ok(None);
        }

        let (new, mut from_backup) = (Self::open_fresh(&folder)?, 0);
        for (name, old, has_gaps, backup) in parts {
            let engine = name.as_ref().map_or(Ok(new.meta()), |name| new.create(name, Batch::default()))?;
            let mut loader = Loader::new(&*engine);
            old.view.scan_past_damage(keys::ALL, &mut |key, value| loader.put(key, value))?;
            loader.finish()?;
            match (name, backup) {
                _ if !has_gaps => {}
                (Some(name), backup) => {
                    from_backup +=
                        fill_world(&old, backup.as_deref(), &engine).map_err(|error| match error {
                            StoreError::Damaged(damage) => {
                                folder.lost(format!("in the world {name:?}, {damage}"))
                            }
                            other => other,
                        })?;
                }
                (None, Some(backup)) => {
                    from_backup +=
                        fill(&old, &*backup, &*engine, &|_: &[u8], value: &[u8]| Some(value.into()))?
                }
                (None, None) => {}
            }
        }
        new.flush()?;
        drop((new, old));
        let set_aside = folder.unused_aside();
        folder.swap_in_fresh(&set_aside).map(|()| Some(Rebuilt { gaps, from_backup, set_aside }))
    }
}

fn fill_world(
    old: &WorldReader<'_>,
    backup: Option<&dyn View>,
    to: &Arc<dyn Engine>,
) -> Result<u64, StoreError> {
    let meta = old.meta()?;
    let stand_in = |bytes: &[u8], value: &[u8]| match Key::parse(bytes)? {
        Key::Meta | Key::Chunk(_) | Key::Light(_) | Key::Staged(_) => None,
        // One that has moved since is filed elsewhere.
        Key::Tree(key) if old.get(Key::Home(key.root), decode_home).is_ok_and(|at| at != Some(key.chunk)) => {
            None
        }
        Key::Column(_) => {
            let mut stored = unseal(bytes, value).and_then(Stored::decode).ok()?;
            stored.revision = meta.revision;
            Some(seal(bytes, &stored.encode()))
        }
        _ => Some(value.into()),
    };
    let from_backup = backup.map_or(Ok(0), |backup| fill(old, backup, &**to, &stand_in))?;

    // A scan has to skip all that lies beside a damaged block, but later files still give single records.
    let salvage = |keys: &mut dyn Iterator<Item = Key>| {
        let (view, mut loader) = (to.view(), Loader::new(&**to));
        for key in keys.map(Key::bytes) {
            if view.get(&key)?.is_none() {
                sound(old.view.get(&key))?.flatten().map_or(Ok(()), |value| loader.put(&key, &value))?;
            }
        }
        loader.finish()
    };
    salvage(&mut (1..meta.block_states).map(Key::Block).chain([Key::Meta]))?;
    let history = || (meta.history_from..=meta.edits).filter_map(|edit| Some((edit, old.edit(edit).ok()??)));
    let jobs = history().filter(|(_, record)| record.chunks.is_empty() && record.cells > 0);
    salvage(&mut jobs.flat_map(|(edit, _)| (0..MAX_PIECES).map(move |piece| Key::Places(edit, piece))))?;
    let copy = WorldReader::new(to.view());
    salvage(&mut history().flat_map(|(edit, record)| {
        let own = [Key::Edit(edit), Key::Authored(record.author, edit), Key::NodeEdit(edit)];
        let chunks = copy.chunks_of(edit, record).unwrap_or_default().into_iter();
        let places =
            move |pos: ChunkPos| [Key::Column(pos.column()), Key::Chunk(pos), Key::Change(pos, edit)];
        chunks.flat_map(places).chain(own)
    }))?;
    let store = WorldStore::on(to.clone());
    salvage(&mut store.read().holes(&|| Ok(()))?.keys())?;
    store.read().table()?;

    // A chunk that no column lists would be generated over.
    for key in store.read().holes(&|| Ok(()))?.keys() {
        if let Key::Column(column) = key
            && store.read().stored(column).is_ok()
        {
            store.relist(column, &[])?;
        }
    }
    Ok(from_backup)
}

/// Adds the backup's records that the copy lacks: from the old store if it can read them, and otherwise as `stand_in` says.
fn fill(
    old: &WorldReader<'_>,
    backup: &dyn View,
    to: &dyn Engine,
    stand_in: &impl Fn(&[u8], &[u8]) -> Option<Vec<u8>>,
) -> Result<u64, StoreError> {
    let (copied, mut loader, mut count) = (to.view(), Loader::new(to), 0);
    backup.scan(keys::ALL, &mut |key, value| {
        if copied.get(key)?.is_some() {
            return Ok(());
        }
        let value = sound(old.view.get(key))?
            .unwrap_or_else(|| stand_in(key, value).filter(|_| is_sound(key, value)).inspect(|_| count += 1));
        value.map_or(Ok(()), |value| loader.put(key, &value))
    })?;
    loader.finish().map(|()| count)
}
