//! Reading through a stack of layers.

use std::ops::Range;
use std::sync::Arc;

use rocksdb::{DB, ReadOptions};

use super::handle::Pin;
use super::key;
use crate::rocks::engine_error;
use crate::{Damage, StoreError, View, Visit, keys};

const PREFIX_BYTES: usize = size_of::<u32>();

pub struct LayerView {
    pin: Arc<Pin>,
    stack: Vec<u32>,
}

impl LayerView {
    pub fn new(pin: Arc<Pin>, stack: &[u32]) -> Self {
        Self { pin, stack: stack.into() }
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
        let ranges = self.stack.iter().map(|layer| [keys.start, keys.end].map(|end| key(*layer, end)));
        let scan = self.pin.lock()?.start_scan(ranges);
        let (mut item, mut goes_on) = Default::default();
        let outcome = loop {
            // No lock is held during a visit, which may wait for a slow peer.
            let stepped = self.pin.lock()?.step(scan, PREFIX_BYTES, goes_on, &mut item);
            match stepped.and_then(|found| Ok(found && visit(&item.0, &item.1)?)) {
                Ok(true) => goes_on = true,
                ended => break ended.map(drop),
            }
        };
        _ = self.pin.lock().map(|mut pinned| pinned.end_scan(scan));
        outcome
    }

    /// The first place after a key at which a scan can start. RocksDB does not tell where a damaged block ends, so
    /// this searches for it, taking the first 16 bytes of keys as numbers.
    fn readable_after(&self, after: &[u8]) -> Result<u128, StoreError> {
        let pinned = self.pin.lock()?;
        let can_start_at =
            |place: u128| self.stack.iter().all(|layer| pinned.can_seek(&key(*layer, &place.to_be_bytes())));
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
        Ok(high)
    }
}

impl View for LayerView {
    fn get(&self, wanted: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        let pinned = self.pin.lock()?;
        let found = self.stack.iter().find_map(|layer| pinned.get(&key(*layer, wanted)).transpose());
        Ok(found.transpose()?.filter(|value| !value.is_empty()))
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
            from = self.readable_after(&last)?.to_be_bytes().into();
        }
        Ok(gaps)
    }
}
