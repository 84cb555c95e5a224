//! Mending single records in place, from backups or by generating them again.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use worldd_voxel::{BlockTable, Chunk, ChunkPos, ColumnPos, Snapshot, StateId};

use crate::commit::put;
use crate::keys::{self, Key};
use crate::reader::Listed;
use crate::records::{is_sound, to_json, unseal};
use crate::verify::check;
use crate::{Batch, Commit, Engine, StoreError, View, WorldMeta, WorldReader, WorldStore};

/// The records of a world that are damaged or missing.
#[derive(Debug, Default)]
pub struct Holes {
    /// In the order in which they can be mended: block keys, then a region's columns, then its chunks.
    keys: BTreeSet<Vec<u8>>,
    /// Whether some of the engine's own files can't be read. That takes a [rebuild](crate::RocksDatabase::rebuild).
    pub has_gaps: bool,
}

/// What a mend may use.
pub struct Means<'a, T> {
    /// Backups of what is mended, newest first, each after its name.
    pub backups: &'a [(String, T)],
    /// Whether a chunk that no backup has is left to the generator.
    pub regenerates: bool,
    /// Is given each key and value before it is overwritten or removed.
    pub keep: &'a Keep<'a>,
}

type Keep<'a> = dyn Fn(&[u8], &[u8]) -> Result<(), StoreError> + 'a;

/// A record that is sound again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Mended {
    /// What the record holds, in words.
    pub place: String,
    /// The chunk, if the record is one.
    pub chunk: Option<ChunkPos>,
    /// The backup that it came from. With none, it is made anew.
    pub backup: Option<String>,
    /// Whether it is sure to be as it was before the damage.
    pub exact: bool,
}

impl Holes {
    /// Whether no single record needs mending.
    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = Key> {
        self.keys.iter().filter_map(|key| Key::parse(key))
    }
}

impl WorldReader<'_> {
    /// Reads every record. `proceed` can end the work with an error.
    pub fn holes(&self, proceed: &dyn Fn() -> Result<(), StoreError>) -> Result<Holes, StoreError> {
        let (mut keys, mut listed) = (BTreeSet::new(), Listed::default());
        let states = self.meta().map_or(u32::MAX, |meta| meta.block_states);
        let gaps = self.view.scan_past_damage(keys::ALL, &mut |bytes, value| {
            let Some(key) = Key::parse(bytes) else { return Ok(()) };
            let unlisted = match key {
                Key::Chunk(pos) if !listed.found(pos) => Some(pos),
                Key::Tree(filed) | Key::Pointer(filed) if self.is_hidden(key) => Some(filed.chunk),
                _ => None,
            };
            keys.extend(unlisted.map(|pos| Key::Column(pos.column()).bytes()));
            let checked = unseal(bytes, value).and_then(|payload| check(key, payload, states, &mut listed));
            keys.extend(checked.is_err().then(|| bytes.to_vec()));
            proceed()
        })?;
        keys.extend(listed.missing().filter_map(|damage| damage.chunk).map(|pos| Key::Chunk(pos).bytes()));
        Ok(Holes { keys, has_gaps: !gaps.is_empty() })
    }

    fn is_hole(&self, key: Key, states: u32) -> Result<bool, StoreError> {
        let bytes = key.bytes();
        Ok(match (self.view.get(&bytes)?, key) {
            (_, Key::Column(_)) => true,
            (None, Key::Chunk(pos)) => self.stored(pos.column()).is_ok_and(|stored| stored.contains(pos.y)),
            (None, _) => false,
            (Some(value), _) => {
                unseal(&bytes, &value).and_then(|it| check(key, it, states, &mut Listed::default())).is_err()
            }
        })
    }

    /// The keys of a chunk's changes, newest first.
    fn change_keys(&self, pos: ChunkPos) -> Result<Vec<Key>, StoreError> {
        let (range, mut found) = (keys::between(Key::Change(pos, u64::MAX), Key::Change(pos, 0)), Vec::new());
        self.view.scan(&range.start[..]..&range.end[..], &mut |key, _| {
            found.extend(Key::parse(key));
            Ok(())
        })?;
        Ok(found)
    }
}

impl WorldStore {
    /// Mends what it can, each record in a write of its own. No room may have the world open.
    pub fn mend(&self, holes: Holes, means: &Means<'_, WorldReader<'_>>) -> Result<Vec<Mended>, StoreError> {
        let (before, mut keys, mut mended) = (self.read(), holes.keys, Vec::new());
        let meta = before.meta()?;
        // Another world may have had this name. Older backups are not read unless they are needed.
        let mut backups = means.backups;
        while let [(_, newest), older @ ..] = backups
            && sound(newest.meta())?
                .is_none_or(|its| (&its.generator, its.seed) != (&meta.generator, meta.seed))
        {
            backups = older;
        }
        let mut mender = Mender { store: self, before, meta, backups, means, table: None };
        while let Some(bytes) = keys.pop_first() {
            let Some(key) = Key::parse(&bytes) else { continue };
            if !self.read().is_hole(key, mender.meta.block_states)? {
                continue;
            }
            let outcome = match key {
                // A stale one would give out the numbers of edits and blocks again.
                Key::Meta | Key::Staged(_) => None,
                Key::Light(_) => mender.replace(key, None).map(|()| Some((None, true)))?,
                Key::Column(column) => mender.column(column, &mut keys)?,
                Key::Chunk(pos) => mender.chunk(pos)?,
                _ => mender.other(key)?,
            };
            let crate::Damage { place, chunk, .. } = key.damage("");
            mended.extend(outcome.map(|(backup, exact)| Mended { place, chunk, backup, exact }));
        }
        Ok(mended)
    }

    /// Makes a column's record list these heights and all chunks that are there, and returns the listed ones that are not.
    pub(crate) fn relist(&self, column: ColumnPos, heights: &[i32]) -> Result<Vec<ChunkPos>, StoreError> {
        let reader = self.read();
        let (mut stored, mut meta) = (reader.stored(column).unwrap_or_default(), reader.meta()?);
        let mut missing = Vec::new();
        for pos in ChunkPos::Y_RANGE.map(|y| column.chunk(y)) {
            let is_there = reader.view.get(&Key::Chunk(pos).bytes())?.is_some();
            if is_there || heights.contains(&pos.y) {
                stored.insert(pos.y);
                missing.extend((!is_there).then_some(pos));
            }
        }
        meta.revision += 1;
        (stored.revision, stored.may_have_trees, stored.may_have_pointers) = (meta.revision, true, true);
        let mut batch = Batch::default();
        put(&mut batch, Key::Column(column), &stored.encode());
        put(&mut batch, Key::Meta, &to_json(&meta));
        self.engine.write(batch).map(|()| missing)
    }
}

/// The backup that a record came from, and whether it is exact. `None` if it stays damaged.
type Outcome = Option<(Option<String>, bool)>;

struct Mender<'a, 'b> {
    store: &'a WorldStore,
    /// The world and its settings before the first mend.
    before: WorldReader<'a>,
    meta: WorldMeta,
    backups: &'a [(String, WorldReader<'b>)],
    means: &'a Means<'a, WorldReader<'b>>,
    table: Option<BlockTable>,
}

impl Mender<'_, '_> {
    /// Without its record, nothing but a backup tells whether the column has lost a chunk too.
    fn column(&self, column: ColumnPos, holes: &mut BTreeSet<Vec<u8>>) -> Result<Outcome, StoreError> {
        let mut lists = self.backups.iter().map(|(name, backup)| {
            Ok::<_, StoreError>(sound(backup.stored_heights(column))?.map(|heights| (name.clone(), heights)))
        });
        let (backup, heights) = lists.find_map(Result::transpose).transpose()?.unzip();
        if backup.is_none() && !self.means.regenerates {
            return Ok(None);
        }
        self.keep(Key::Column(column))?;
        let missing = self.store.relist(column, &heights.unwrap_or_default())?;
        holes.extend(missing.into_iter().map(|pos| Key::Chunk(pos).bytes()));
        Ok(Some((backup, true)))
    }

    fn chunk(&mut self, pos: ChunkPos) -> Result<Outcome, StoreError> {
        if self.table.is_none() {
            self.table = sound(self.store.read().table())?;
        }
        let Some(table) = &self.table else { return Ok(None) };
        let (mut changes, mut meta) = (self.before.change_keys(pos)?, self.store.read().meta()?);
        meta.revision += 1;
        for (name, backup) in self.backups {
            let chunk = match sound(chunk_of(backup, pos, table))? {
                Some(Some(chunk)) => chunk,
                // It was first stored after this backup, so any older copy is of another time.
                Some(None) => break,
                None => continue,
            };
            // History leads back from a chunk as it is, so it must lose the edits that the chunk loses.
            let (its, known) = (backup.meta()?, backup.change_keys(pos)?);
            let is_later = |key: &Key| matches!(key, Key::Change(_, edit) if *edit >= its.history_from && Some(*edit) != its.published);
            changes.retain(|key| is_later(key) && !known.contains(key));
            let revision = |world: &WorldReader<'_>| world.stored(pos.column()).ok().map(|it| it.revision);
            let has_history_since = self.meta.history_from <= its.edits + 1
                && its.edits <= self.meta.edits
                && (its.edits < self.meta.history_from
                    || backup.edit(its.edits) == self.before.edit(its.edits));
            let exact =
                changes.is_empty() && (has_history_since || revision(backup) == revision(&self.before));

            let mut commit = Commit::new(meta);
            commit.edited.push((pos, Arc::new(Snapshot::new(chunk))));
            commit.sweep.keys = self.set_aside(pos, &changes)?;
            return self.store.commit(&commit).map(|()| Some((Some(name.clone()), exact)));
        }
        let (true, Ok(mut stored)) = (self.means.regenerates, self.store.read().stored(pos.column())) else {
            return Ok(None);
        };
        let mut batch = Batch { deletions: self.set_aside(pos, &changes)?, ..Batch::default() };
        batch.deletions.push(Key::Chunk(pos).bytes());
        stored.remove(pos.y);
        stored.revision = meta.revision;
        put(&mut batch, Key::Column(pos.column()), &stored.encode());
        put(&mut batch, Key::Meta, &to_json(&meta));
        self.store.engine.write(batch).map(|()| Some((None, false)))
    }

    fn other(&self, key: Key) -> Result<Outcome, StoreError> {
        let Some((name, backup)) = self.backups.first() else { return Ok(None) };
        if sound(backup.is_hole(key, self.meta.block_states))? != Some(false) {
            return Ok(None);
        }
        let Some(value) = backup.view.get(&key.bytes())? else { return Ok(None) };
        let never_changes =
            matches!(
                key,
                Key::Block(_) | Key::Receipt { .. } | Key::Edit(_) | Key::Places(..) | Key::Authored(..)
            ) || matches!(key, Key::Change(..) | Key::NodeEdit(_) | Key::Shelved(..) | Key::Pointer(_));
        let exact = never_changes || backup.meta()?.revision == self.meta.revision;
        self.replace(key, Some(value)).map(|()| Some((Some(name.clone()), exact)))
    }

    fn replace(&self, key: Key, value: Option<Vec<u8>>) -> Result<(), StoreError> {
        self.keep(key)?;
        let puts = value.map(|value| (key.bytes(), value)).into_iter().collect();
        self.store.engine.write(Batch { deletions: vec![key.bytes()], puts, ..Batch::default() })
    }

    /// Keeps a chunk and some of its changes, and returns the keys of those.
    fn set_aside(&self, pos: ChunkPos, changes: &[Key]) -> Result<Vec<Vec<u8>>, StoreError> {
        self.keep(Key::Chunk(pos))?;
        changes.iter().map(|key| self.keep(*key).map(|()| key.bytes())).collect()
    }

    fn keep(&self, key: Key) -> Result<(), StoreError> {
        self.before.view.get(&key.bytes())?.map_or(Ok(()), |value| (self.means.keep)(&key.bytes(), &value))
    }
}

/// Mends the records that belong to no world, from the newest backup that has each.
pub fn mend_values(engine: &dyn Engine, means: &Means<'_, Box<dyn View>>) -> Result<Vec<Mended>, StoreError> {
    let mut mended = Vec::new();
    engine.view().scan_past_damage(keys::ALL, &mut |key, value| {
        for (name, backup) in means.backups.iter().filter(|_| !is_sound(key, value)) {
            let Some(copy) = sound(backup.get(key))?.flatten().filter(|copy| is_sound(key, copy)) else {
                continue;
            };
            // The daemon may have written it since.
            if engine.view().get(key)?.is_some_and(|now| now == value) {
                (means.keep)(key, value)?;
                engine.write(Batch { puts: vec![(key.into(), copy)], ..Batch::default() })?;
                let place = format!("the record \"{}\", which belongs to no world", key.escape_ascii());
                mended.push(Mended { place, chunk: None, backup: Some(name.clone()), exact: false });
            }
            break;
        }
        Ok(())
    })?;
    Ok(mended)
}

/// A backup's chunk, with the ids of another table.
fn chunk_of(
    backup: &WorldReader<'_>,
    pos: ChunkPos,
    table: &BlockTable,
) -> Result<Option<Chunk>, StoreError> {
    let found = backup.past(pos.bounds(), None)?.chunks(pos.column(), pos.y..=pos.y, &|_, _| None)?.remove(0);
    let Some(mut chunk) = found else { return Ok(None) };
    let ids: Vec<_> = backup.table()?.keys().iter().map(|key| table.id(key.as_str())).collect();
    let is_known = chunk.counts().all(|(state, _)| ids[state.index()].is_some());
    let ids: Vec<_> = ids.into_iter().map(|id| id.unwrap_or(StateId::AIR)).collect();
    match is_known && chunk.translate(&ids).is_ok() {
        true => Ok(Some(chunk)),
        false => Err(Key::Chunk(pos).damage("it has blocks that this world never had").into()),
    }
}

/// `None` for what is damaged. Any other error stands, so that a backup that is out of reach is not taken for lost.
pub(crate) fn sound<T>(read: Result<T, StoreError>) -> Result<Option<T>, StoreError> {
    match read {
        Err(StoreError::Damaged(_)) => Ok(None),
        other => other.map(Some),
    }
}
