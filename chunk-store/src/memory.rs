//! An engine in memory: for injecting faults, for a game's tests and for replays.

use std::collections::BTreeMap;
use std::ops::{Bound, Range};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::{Batch, Database, Engine, StoreError, View, Visit};

type Records = Arc<BTreeMap<Vec<u8>, Arc<[u8]>>>;

/// A database whose writes stay unsynced until it is told otherwise, and which can lose power.
///
/// Here a write is readable when it returns and durable only after [`MemoryDatabase::sync`], so that a test can
/// put other events, or a crash, between the two.
#[derive(Default)]
pub struct MemoryDatabase {
    worlds: Arc<Worlds>,
    meta: Arc<MemoryEngine>,
}

type Worlds = Mutex<BTreeMap<String, Arc<MemoryEngine>>>;

#[derive(Default)]
struct MemoryEngine {
    written: Mutex<Records>,
    synced: Mutex<Records>,
    /// Where its forks are listed. The meta store has none, and is synced by each write.
    worlds: Option<Weak<Worlds>>,
}

impl MemoryDatabase {
    /// Makes all writes so far durable.
    pub fn sync(&self) {
        self.worlds.lock().values().for_each(|world| *world.synced.lock() = world.written.lock().clone());
    }

    /// A database of what would survive a power cut now.
    pub fn survivor(&self) -> Self {
        let survivor = Self::default();
        *survivor.meta.written.lock() = self.meta.written.lock().clone();
        for (name, world) in self.worlds.lock().iter() {
            add(&survivor.worlds, Some(name), world.synced.lock().clone());
        }
        survivor
    }
}

fn add(worlds: &Arc<Worlds>, name: Option<&str>, records: Records) -> Arc<dyn Engine> {
    let (written, synced) = (Mutex::new(records.clone()), Mutex::new(records));
    let world = Arc::new(MemoryEngine { written, synced, worlds: Some(Arc::downgrade(worlds)) });
    worlds.lock().extend(name.map(|name| (name.to_owned(), world.clone())));
    world
}

impl Database for MemoryDatabase {
    fn worlds(&self) -> Result<Vec<String>, StoreError> {
        Ok(self.worlds.lock().keys().cloned().collect())
    }

    fn open(&self, name: &str) -> Result<Option<Arc<dyn Engine>>, StoreError> {
        Ok(self.worlds.lock().get(name).map(|world| world.clone() as _))
    }

    fn create(&self, name: &str, first: Batch) -> Result<Arc<dyn Engine>, StoreError> {
        let world = self.scratch()?;
        world.write(first)?;
        world.fork(Some(name))
    }

    fn scratch(&self) -> Result<Arc<dyn Engine>, StoreError> {
        Ok(add(&self.worlds, None, Records::default()))
    }

    fn delete(&self, name: &str) -> Result<(), StoreError> {
        self.worlds.lock().remove(name);
        Ok(())
    }

    fn meta(&self) -> Arc<dyn Engine> {
        self.meta.clone()
    }

    fn tidy(&self, _: &dyn Fn() -> bool) -> Result<(), StoreError> {
        Ok(())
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

    fn fork(&self, name: Option<&str>) -> Result<Arc<dyn Engine>, StoreError> {
        let worlds = self.worlds.as_ref().and_then(Weak::upgrade);
        let worlds =
            worlds.ok_or_else(|| StoreError::Engine("this is no world of an open database".into()))?;
        let records = self.written.lock().clone();
        Ok(add(&worlds, name, records))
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
