//! One player's values, while a room or a request holds them.

use std::collections::BTreeMap;
use std::ops::Bound;

use serde::{Deserialize, Serialize};

use crate::{Entry, Shelf, StorageError};

/// All of a player's values.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlayerValues {
    values: BTreeMap<String, Entry>,
    last_version: u64,
    unsaved: PlayerChanges,
}

/// What has changed of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlayerChanges {
    /// The number of the hand-over under which they are held.
    pub hand_over: u64,
    /// Each key's version, and its value unless it is deleted.
    pub keys: BTreeMap<String, (u64, Option<String>)>,
    /// The keys that the holder's store has from earlier hand-overs, and may drop.
    pub stale: Vec<String>,
}

impl PlayerValues {
    /// Values that have just been handed over.
    pub fn new(
        values: BTreeMap<String, Entry>,
        last_version: u64,
        hand_over: u64,
        stale: Vec<String>,
    ) -> Self {
        Self { values, last_version, unsaved: PlayerChanges { hand_over, keys: BTreeMap::new(), stale } }
    }

    /// Takes the changes since the last call, if there are any.
    pub fn take_changes(&mut self) -> Option<PlayerChanges> {
        let none = PlayerChanges { hand_over: self.unsaved.hand_over, ..PlayerChanges::default() };
        (!self.unsaved.keys.is_empty()).then(|| std::mem::replace(&mut self.unsaved, none))
    }
}

impl Shelf for PlayerValues {
    type Error = StorageError;

    fn get(&self, key: &str) -> Result<Option<Entry>, StorageError> {
        Ok(self.values.get(key).cloned())
    }

    fn scan(&self, from: &str, visit: &mut dyn FnMut(&str, Entry) -> bool) -> Result<(), StorageError> {
        let mut rest = self.values.range::<str, _>((Bound::Included(from), Bound::Unbounded));
        rest.find(|(key, entry)| !visit(key, Entry::clone(entry)));
        Ok(())
    }

    fn count(&self) -> Result<u64, StorageError> {
        Ok(self.values.len() as u64)
    }

    fn put(&mut self, key: &str, json: Option<String>) -> Result<u64, StorageError> {
        self.last_version += 1;
        match json.clone() {
            Some(json) => self.values.insert(key.into(), Entry { json, version: self.last_version }),
            None => self.values.remove(key),
        };
        self.unsaved.keys.insert(key.into(), (self.last_version, json));
        Ok(self.last_version)
    }
}
