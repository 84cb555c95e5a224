//! The records of who may do what. Their owner gives them their meaning.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{DRAWER, MetaStore, decode};
use crate::records::{seal, to_json};
use crate::{Batch, StoreError};

/// A kind of record. Its number is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Drawer {
    Settings = 0,
    Accounts = 1,
    Names = 2,
    Keys = 3,
    Roles = 4,
    Allowed = 5,
    Bans = 6,
    Regions = 7,
    Audit = 8,
}

/// Changes that are stored together or not at all. There must be only one at a time that writes.
pub struct Filing<'a> {
    store: &'a MetaStore,
    changes: BTreeMap<Vec<u8>, Option<Vec<u8>>>,
}

impl MetaStore {
    /// Begins to read and change the drawers.
    pub fn filing(&self) -> Filing<'_> {
        Filing { store: self, changes: BTreeMap::new() }
    }
}

impl Filing<'_> {
    /// A record, with the changes so far.
    pub fn get<T: DeserializeOwned>(&self, drawer: Drawer, name: &str) -> Result<Option<T>, StoreError> {
        let key = key(drawer, name);
        match self.changes.get(&key) {
            Some(changed) => changed.as_ref().map(|value| decode(&key, value)).transpose(),
            None => self.store.get(&key),
        }
    }

    /// The first of the stored records whose names start with `prefix`, in order, with the rest of each name.
    pub fn list<T: DeserializeOwned>(
        &self,
        drawer: Drawer,
        prefix: &str,
        most: usize,
    ) -> Result<Vec<(String, T)>, StoreError> {
        let mut found = Vec::new();
        self.store.each(&key(drawer, prefix), &[], |name, record| {
            found.push((String::from_utf8_lossy(name).into(), record));
            Ok(found.len() < most)
        })?;
        Ok(found)
    }

    /// Adds or replaces a record.
    pub fn put(&mut self, drawer: Drawer, name: &str, record: &impl Serialize) {
        let key = key(drawer, name);
        let value = seal(&key, &to_json(record));
        self.changes.insert(key, Some(value));
    }

    /// Removes a record, if there is one.
    pub fn remove(&mut self, drawer: Drawer, name: &str) {
        self.changes.insert(key(drawer, name), None);
    }

    /// Forgets the changes so far.
    pub fn discard(&mut self) {
        self.changes.clear();
    }

    /// Makes the changes so far durable.
    pub fn store(&mut self) -> Result<(), StoreError> {
        if self.changes.is_empty() {
            return Ok(());
        }
        let mut batch = Batch::default();
        for (key, value) in std::mem::take(&mut self.changes) {
            match value {
                Some(value) => batch.puts.push((key, value)),
                None => batch.deletions.push(key),
            }
        }
        self.store.engine.write(batch)
    }
}

fn key(drawer: Drawer, name: &str) -> Vec<u8> {
    [&[DRAWER, drawer as u8], name.as_bytes()].concat()
}
