//! Work on what belongs to no world, from any host. It notes what it reads and keeps what it writes, and the owner
//! stores that if all that was read is still so.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use worldd_chunk_store::{Batch, Engine, StoreError, View, Visit};

use crate::requests::{Digest, Writing, after};
use crate::world::Reached;

pub struct Transaction {
    stored: Reached,
    notes: Mutex<Notes>,
}

#[derive(Default)]
struct Notes {
    premises: Vec<(Range<Bytes>, u64)>,
    read: BTreeMap<Bytes, Option<Bytes>>,
    removals: Vec<Range<Bytes>>,
    changes: BTreeMap<Bytes, Option<Bytes>>,
    /// The first read that failed. Later ones fail at once, and nothing is stored.
    failure: Option<StoreError>,
}

impl Notes {
    fn removes(&self, key: &[u8]) -> bool {
        self.removals.iter().any(|range| (&range.start[..]..&range.end[..]).contains(&key))
    }
}

impl Transaction {
    pub fn new(stored: Reached) -> Arc<Self> {
        Arc::new(Self { stored, notes: Mutex::default() })
    }

    pub fn finish(&self) -> Result<Writing, StoreError> {
        let Notes { premises, removals, changes, failure, .. } = std::mem::take(&mut *self.notes.lock());
        failure.map_or(
            Ok(Writing { premises, removals, changes: changes.into_iter().collect(), ..Writing::default() }),
            Err,
        )
    }

    fn attempt<T>(&self, read: impl FnOnce() -> Result<T, StoreError>) -> Result<T, StoreError> {
        let failure = self.notes.lock().failure.clone();
        failure.map_or_else(read, Err).inspect_err(|error| {
            if !matches!(error, StoreError::Damaged(_)) {
                self.notes.lock().failure = Some(error.clone());
            }
        })
    }
}

impl Engine for Transaction {
    fn view(&self) -> Box<dyn View + '_> {
        Box::new(self)
    }

    fn write(&self, batch: Batch) -> Result<(), StoreError> {
        let (Writing { removals, changes, .. }, mut notes) = (batch.into(), self.notes.lock());
        notes.changes.retain(|key, _| !removals.iter().any(|range| range.contains(key)));
        notes.removals.extend(removals);
        notes.changes.extend(changes);
        Ok(())
    }

    fn fork(&self, _: Option<&str>) -> Result<Arc<dyn Engine>, StoreError> {
        Err(StoreError::Engine("only a world can be forked".into()))
    }

    fn disk_bytes(&self, compact: bool) -> Result<u64, StoreError> {
        self.stored.disk_bytes(compact)
    }
}

impl View for &Transaction {
    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        let notes = self.notes.lock();
        match (notes.changes.get(key), notes.read.get(key)) {
            (None, _) if notes.removes(key) => return Ok(None),
            (Some(known), _) | (None, Some(known)) => return Ok(known.as_deref().map(Vec::from)),
            (None, None) => drop(notes),
        }
        let (value, mut digest) = (self.attempt(|| self.stored.get(key))?, Digest::default());
        value.iter().for_each(|value| digest.add(key, value));
        let (mut notes, own) = (self.notes.lock(), Bytes::copy_from_slice(key));
        notes.premises.push((own.clone()..after(key), digest.finish()));
        notes.read.insert(own, value.clone().map(Bytes::from));
        Ok(value)
    }

    fn scan_while(&self, keys: Range<&[u8]>, visit: &mut Visit<'_, bool>) -> Result<(), StoreError> {
        let is_within = |(key, _): &(&Bytes, _)| keys.contains(&&key[..]);
        let own: Vec<_> = self
            .notes
            .lock()
            .changes
            .iter()
            .filter(is_within)
            .map(|it| (it.0.clone(), it.1.clone()))
            .collect();
        let (mut own, mut digest, mut goes_on) = (own.into_iter().peekable(), Digest::default(), true);
        let mut end = Bytes::copy_from_slice(keys.end);
        self.attempt(|| {
            self.stored.scan_while(keys.clone(), &mut |key, value| {
                digest.add(key, value);
                let mut is_hidden = self.notes.lock().removes(key);
                while goes_on && let Some((earlier, value)) = own.next_if(|(earlier, _)| **earlier <= *key) {
                    is_hidden |= earlier == key;
                    goes_on = value.map_or(Ok(true), |value| visit(&earlier, &value))?;
                }
                goes_on = goes_on && (is_hidden || visit(key, value)?);
                if !goes_on {
                    end = after(key);
                }
                Ok(goes_on)
            })
        })?;
        self.notes.lock().premises.push((Bytes::copy_from_slice(keys.start)..end, digest.finish()));
        for (key, value) in own {
            goes_on = goes_on && value.map_or(Ok(true), |value| visit(&key, &value))?;
        }
        Ok(())
    }
}
