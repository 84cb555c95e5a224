//! Reading through a stack of layers.

use std::ops::Range;

use rocksdb::{DB, ReadOptions, Snapshot};

use super::key;
use crate::rocks::engine_error;
use crate::{Damage, StoreError, View, Visit, keys};

const PREFIX_BYTES: usize = size_of::<u32>();

pub struct LayerView<'a> {
    snapshot: Snapshot<'a>,
    stack: Vec<u32>,
}

impl<'a> LayerView<'a> {
    pub fn new(db: &'a DB, stack: Vec<u32>) -> Self {
        Self { snapshot: db.snapshot(), stack }
    }

    /// The lowest of some layers that has a key.
    pub fn first_key(db: &DB, first: u32, last: u32) -> Result<Option<u32>, StoreError> {
        let mut options = ReadOptions::default();
        options.set_iterate_upper_bound(key(last, keys::ALL.end));
        let mut cursor = db.raw_iterator_opt(options);
        cursor.seek(key(first, &[]));
        cursor.status().map_err(engine_error)?;
        Ok(cursor.key().and_then(|key| key.first_chunk()).map(|layer| u32::from_be_bytes(*layer)))
    }

    /// As [`View::scan_while`], but also visits the empty values that hide keys.
    pub fn scan_raw(&self, keys: Range<&[u8]>, visit: &mut Visit<'_, bool>) -> Result<(), StoreError> {
        let cursor = |layer: &u32| {
            let mut options = ReadOptions::default();
            options.set_iterate_upper_bound(key(*layer, keys.end));
            options.fill_cache(false);
            let mut cursor = self.snapshot.raw_iterator_opt(options);
            cursor.seek(key(*layer, keys.start));
            cursor
        };
        let (mut cursors, mut least): (Vec<_>, _) = (self.stack.iter().map(cursor).collect(), Vec::new());
        loop {
            // A layer that can't be read on may hide what the others have next.
            let mut ended = cursors.iter().filter(|cursor| !cursor.valid());
            ended.try_for_each(|cursor| cursor.status()).map_err(engine_error)?;
            cursors.retain(|cursor| cursor.valid());
            let items = cursors.iter().filter_map(|cursor| cursor.item());
            let first = items.map(|(key, value)| (&key[PREFIX_BYTES..], value)).min_by_key(|(key, _)| *key);
            match first {
                Some((key, value)) if visit(key, value)? => key.clone_into(&mut least),
                _ => return Ok(()),
            }
            for cursor in &mut cursors {
                if cursor.key().is_some_and(|key| key[PREFIX_BYTES..] == least) {
                    cursor.next();
                }
            }
        }
    }

    /// The first place after a key at which a scan can start. RocksDB does not tell where a damaged block ends, so
    /// this searches for it, taking the first 16 bytes of keys as numbers.
    fn readable_after(&self, after: &[u8]) -> u128 {
        let can_start_at = |place: u128| {
            self.stack.iter().all(|layer| {
                let mut cursor = self.snapshot.raw_iterator();
                cursor.seek(key(*layer, &place.to_be_bytes()));
                cursor.status().is_ok()
            })
        };
        let mut low =
            u128::from_be_bytes(std::array::from_fn(|index| after.get(index).copied().unwrap_or(0)));
        let mut high = (0..128)
            .map(|bits| low.saturating_add(1 << bits))
            .find(|place| can_start_at(*place))
            .unwrap_or(u128::MAX);
        while high - low > 1 {
            let middle = low.midpoint(high);
            *(if can_start_at(middle) { &mut high } else { &mut low }) = middle;
        }
        high
    }
}

impl View for LayerView<'_> {
    fn get(&self, wanted: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        let found = self.stack.iter().find_map(|layer| self.snapshot.get(key(*layer, wanted)).transpose());
        Ok(found.transpose().map_err(engine_error)?.filter(|value| !value.is_empty()))
    }

    fn scan_while(&self, keys: Range<&[u8]>, visit: &mut Visit<'_, bool>) -> Result<(), StoreError> {
        self.scan_raw(keys, &mut |key, value| Ok(value.is_empty() || visit(key, value)?))
    }

    fn scan_past_damage(&self, keys: Range<&[u8]>, visit: &mut Visit<'_>) -> Result<Vec<Damage>, StoreError> {
        let (mut gaps, mut from) = (Vec::new(), keys.start.to_vec());
        while from[..] < *keys.end {
            let mut last = from.clone();
            let scanned = self.scan(&from[..]..keys.end, &mut |key, value| {
                key.clone_into(&mut last);
                visit(key, value)
            });
            let Err(StoreError::Damaged(damage)) = scanned else { return scanned.map(|()| gaps) };
            gaps.push(damage);
            from = self.readable_after(&last).to_be_bytes().into();
        }
        Ok(gaps)
    }
}
