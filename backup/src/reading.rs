//! Reading a backup: all of a part, or the records that are asked for. Each segment is checked against its hash.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::rc::Rc;

use worldd_chunk_store::{Engine, Loader, StoreError, View, Visit};

use crate::segment::{self, Hash, Record};
use crate::vault::REMOTE_LANES;
use crate::{Backup, BackupError, Part, Proceed, Vault};

/// How many segments a view keeps. A chunk needs its column's, its own and its history's.
const CACHED_SEGMENTS: usize = 32;

/// Each segment's last key and hash.
type Index = Vec<(Vec<u8>, Hash)>;

type Records = Rc<Vec<(Vec<u8>, Vec<u8>)>>;

/// It reads nothing until it is asked.
struct PartView {
    vault: Vault,
    part: Part,
    index: OnceCell<Result<Index, BackupError>>,
    cache: RefCell<VecDeque<(Hash, Records)>>,
}

impl Vault {
    /// Writes all of a part to an engine.
    pub fn load(&self, part: &Part, engine: &dyn Engine, proceed: Proceed<'_>) -> Result<(), BackupError> {
        let mut loader = Loader::new(engine);
        self.read(part, proceed, &mut |(key, value)| match worldd_chunk_store::ALL_KEYS.contains(&key) {
            true => Ok(loader.put(key, value)?),
            false => Err(self.malformed(part)),
        })?;
        Ok(loader.finish()?)
    }

    /// Gives each piece of each file of a part, in order, after the file's path.
    pub fn read_files(
        &self,
        part: &Part,
        proceed: Proceed<'_>,
        take: &mut impl FnMut(&str, &[u8]) -> Result<(), BackupError>,
    ) -> Result<(), BackupError> {
        self.read(part, proceed, &mut |(key, piece)| {
            let path = key.split_last_chunk::<5>().and_then(|(path, _)| str::from_utf8(path).ok());
            take(path.ok_or_else(|| self.malformed(part))?, piece)
        })
    }

    /// A part as a store's view, which fetches only the segments that it needs.
    pub fn view(&self, part: &Part) -> Box<dyn View> {
        let (vault, part) = (self.clone(), part.clone());
        Box::new(PartView { vault, part, index: OnceCell::new(), cache: RefCell::default() })
    }

    /// Reads every segment of some backups once, and returns the first damage in each.
    pub fn check(
        &self,
        backups: &[&Backup],
        proceed: Proceed<'_>,
    ) -> Result<Vec<Option<BackupError>>, BackupError> {
        let damage = |read: Result<(), BackupError>| match read {
            Err(error @ BackupError::Damaged { .. }) => Ok(Some(error)),
            other => other.map(|()| None),
        };
        let mut known = HashMap::new();
        let mut check = |part| {
            let hashes: Vec<_> = self.index(part)?.into_iter().map(|(_, hash)| hash).collect();
            let new: Vec<_> = hashes.iter().copied().filter(|hash| !known.contains_key(hash)).collect();
            let found =
                self.each(&new, |hash| proceed().and_then(|()| damage(self.segment(hash).map(drop))))?;
            known.extend(new.into_iter().zip(found));
            hashes.iter().find_map(|hash| known[hash].clone()).map_or(Ok(()), Err)
        };
        backups.iter().map(|backup| damage(backup.parts().try_for_each(&mut check))).collect()
    }

    pub(crate) fn index(&self, part: &Part) -> Result<Index, BackupError> {
        let mut index = Index::new();
        for hash in part.index() {
            self.visit(&hash, &self.segment(&hash)?, &mut |(key, hash)| {
                index.push((key.into(), hash.try_into().map_err(|_| self.malformed(part))?));
                Ok(())
            })?;
        }
        if index.is_sorted_by(|before, after| before.0 < after.0) {
            Ok(index)
        } else {
            Err(self.malformed(part))
        }
    }

    fn read(
        &self,
        part: &Part,
        proceed: Proceed<'_>,
        take: &mut impl FnMut(Record<'_>) -> Result<(), BackupError>,
    ) -> Result<(), BackupError> {
        let mut count = 0;
        for batch in self.index(part)?.chunks(2 * REMOTE_LANES) {
            proceed()?;
            for ((_, hash), bytes) in batch.iter().zip(self.each(batch, |(_, hash)| self.segment(hash))?) {
                self.visit(hash, &bytes, &mut |record| take(record).map(|()| count += 1))?;
            }
        }
        if count == part.records { Ok(()) } else { Err(self.malformed(part)) }
    }

    fn visit(
        &self,
        hash: &Hash,
        bytes: &[u8],
        take: &mut impl FnMut(Record<'_>) -> Result<(), BackupError>,
    ) -> Result<(), BackupError> {
        let records =
            segment::records(bytes).map_err(|cause| self.damaged(&segment::file_name(hash), cause))?;
        records.into_iter().try_for_each(take)
    }

    fn malformed(&self, part: &Part) -> BackupError {
        let name = segment::file_name(&part.index().next().unwrap_or_default());
        self.damaged(&name, "it does not list the records that the backup should have")
    }
}

impl PartView {
    /// The segments from the one that would have a key.
    fn segments_from(&self, key: &[u8]) -> Result<impl Iterator<Item = &Hash>, BackupError> {
        let index = self.index.get_or_init(|| self.vault.index(&self.part)).as_ref().map_err(Clone::clone)?;
        Ok(index[index.partition_point(|(last, _)| **last < *key)..].iter().map(|(_, hash)| hash))
    }

    fn records(&self, hash: &Hash) -> Result<Records, BackupError> {
        let mut cache = self.cache.borrow_mut();
        let cached = cache.iter().position(|(known, _)| known == hash).and_then(|place| cache.remove(place));
        let records = match cached {
            Some((_, records)) => records,
            None => {
                let mut records = Vec::new();
                self.vault.visit(hash, &self.vault.segment(hash)?, &mut |(key, value)| {
                    records.push((key.into(), value.into()));
                    Ok(())
                })?;
                Rc::new(records)
            }
        };
        cache.truncate(CACHED_SEGMENTS - 1);
        cache.push_front((*hash, records.clone()));
        Ok(records)
    }
}

impl View for PartView {
    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        let Some(hash) = self.segments_from(key)?.next() else { return Ok(None) };
        let records = self.records(hash)?;
        Ok(records.binary_search_by(|(own, _)| own[..].cmp(key)).ok().map(|place| records[place].1.clone()))
    }

    fn scan_while(&self, keys: Range<&[u8]>, visit: &mut Visit<'_, bool>) -> Result<(), StoreError> {
        for hash in self.segments_from(keys.start)? {
            let records = self.records(hash)?;
            for (key, value) in &records[records.partition_point(|(key, _)| **key < *keys.start)..] {
                if **key >= *keys.end || !visit(key, value)? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}
