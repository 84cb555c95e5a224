//! An engine in memory, for injecting faults.

use std::collections::BTreeMap;
use std::ops::{Bound, Range};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::{Batch, Database, Engine, StoreError, View, Visit};

type Records = Arc<BTreeMap<Vec<u8>, Arc<[u8]>>>;

/// A database whose writes stay unsynced until it is told otherwise, and which can lose power.
///
/// Here a write is readable when it returns and durable only after [`MemoryDatabase::sync`], so that a test can
/// put other events, or a crash, between the two.
#[derive(Default)]
pub struct MemoryDatabase {
    worlds: Mutex<BTreeMap<String, Arc<MemoryEngine>>>,
}

#[derive(Default)]
struct MemoryEngine {
    written: Mutex<Records>,
    synced: Mutex<Records>,
}

impl MemoryDatabase {
    /// Makes all writes so far durable.
    pub fn sync(&self) {
        self.worlds.lock().values().for_each(|world| *world.synced.lock() = world.written.lock().clone());
    }

    /// A database of what would survive a power cut now.
    pub fn survivor(&self) -> Self {
        let copy = |world: &MemoryEngine| {
            let records = world.synced.lock().clone();
            Arc::new(MemoryEngine { written: Mutex::new(records.clone()), synced: Mutex::new(records) })
        };
        Self {
            worlds: Mutex::new(
                self.worlds.lock().iter().map(|(name, world)| (name.clone(), copy(world))).collect(),
            ),
        }
    }
}

impl Database for MemoryDatabase {
    fn worlds(&self) -> Result<Vec<String>, StoreError> {
        Ok(self.worlds.lock().keys().cloned().collect())
    }

    fn open(&self, name: &str) -> Result<Option<Arc<dyn Engine>>, StoreError> {
        Ok(self.worlds.lock().get(name).map(|world| world.clone() as _))
    }

    fn create(&self, name: &str, first: Batch) -> Result<Arc<dyn Engine>, StoreError> {
        let world = Arc::new(MemoryEngine::default());
        world.write(first)?;
        *world.synced.lock() = world.written.lock().clone();
        self.worlds.lock().insert(name.into(), world.clone());
        Ok(world)
    }
}

impl Engine for MemoryEngine {
    fn view(&self) -> Box<dyn View + '_> {
        Box::new(self.written.lock().clone())
    }

    fn write(&self, batch: Batch) -> Result<(), StoreError> {
        let mut written = self.written.lock();
        let records = Arc::make_mut(&mut written);
        batch.removals.iter().for_each(|range| records.retain(|key, _| !range.contains(key)));
        batch.deletions.iter().for_each(|key| _ = records.remove(key));
        records.extend(batch.puts.into_iter().map(|(key, value)| (key, value.into())));
        Ok(())
    }
}

impl View for Records {
    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(BTreeMap::get(self, key).map(|value| value.to_vec()))
    }

    fn scan_while(&self, keys: Range<&[u8]>, visit: &mut Visit<'_, bool>) -> Result<(), StoreError> {
        let bounds = (Bound::Included(keys.start), Bound::Excluded(keys.end));
        let mut outcomes = self.range::<[u8], _>(bounds).map(|(key, value)| visit(key, value));
        outcomes.find(|outcome| *outcome != Ok(true)).transpose().map(drop)
    }
}
