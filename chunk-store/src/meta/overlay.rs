//! The game's values as a game that is being tried sees them: the stored ones, under its own writes.

use std::collections::BTreeMap;
use std::ops::Bound;

use serde_json::Value;
use worldd_data::{Bounds, Entry, Shelf, StorageOp};

use super::{GameShelf, MetaError, MetaStore};

/// Its versions start here, so that none is a stored value's.
const FIRST_VERSION: u64 = 1 << 48;

/// Writes that are never stored. `None` hides a stored value.
#[derive(Debug, Default)]
pub struct Overlay {
    writes: BTreeMap<String, Option<Entry>>,
    added_keys: i64,
    versions: u64,
}

struct Overlaid<'a>(GameShelf<'a>, &'a mut Overlay);

impl MetaStore {
    /// As [`MetaStore::game`], but only the overlay changes.
    pub fn game_with(
        &self,
        overlay: &mut Overlay,
        op: &StorageOp,
        bounds: Bounds,
    ) -> Result<Value, MetaError> {
        op.run(&mut Overlaid(GameShelf(self), overlay), bounds)
    }
}

impl Shelf for Overlaid<'_> {
    type Error = MetaError;

    fn get(&self, key: &str) -> Result<Option<Entry>, MetaError> {
        self.1.writes.get(key).cloned().map_or_else(|| self.0.get(key), Ok)
    }

    fn scan(&self, from: &str, visit: &mut dyn FnMut(&str, Entry) -> bool) -> Result<(), MetaError> {
        let (writes, mut goes_on) = (&self.1.writes, true);
        let own = writes.range::<str, _>((Bound::Included(from), Bound::Unbounded));
        let mut own = own.filter_map(|(key, entry)| Some((key.as_str(), entry.clone()?))).peekable();
        self.0.scan(from, &mut |key, entry| {
            while goes_on && let Some((key, entry)) = own.next_if(|(earlier, _)| *earlier <= key) {
                goes_on = visit(key, entry);
            }
            goes_on = goes_on && (writes.contains_key(key) || visit(key, entry));
            goes_on
        })?;
        _ = goes_on && own.all(|(key, entry)| visit(key, entry));
        Ok(())
    }

    fn count(&self) -> Result<u64, MetaError> {
        Ok(self.0.count()?.saturating_add_signed(self.1.added_keys))
    }

    fn put(&mut self, key: &str, json: Option<String>) -> Result<u64, MetaError> {
        self.1.added_keys += i64::from(json.is_some()) - i64::from(self.get(key)?.is_some());
        self.1.versions += 1;
        let version = FIRST_VERSION + self.1.versions;
        self.1.writes.insert(key.into(), json.map(|json| Entry { json, version }));
        Ok(version)
    }
}
