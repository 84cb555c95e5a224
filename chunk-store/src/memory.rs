//! An engine in memory: for injecting faults, for a game's tests and for replays.

use std::collections::BTreeMap;
use std::ops::{Bound, Range};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::{Batch, Database, Engine, Moment, StoreError, View, Visit};

type Records = Arc<BTreeMap<Vec<u8>, Arc<[u8]>>>;

/// A database whose writes stay unsynced until it is told otherwise, and which can lose power.
///
/// Here a write is readable when it returns and durable only after [`MemoryDatabase::sync`], so that a test can
/// put other events, or a crash, between the two.
#[derive(Default)]
pub struct MemoryDatabase(Arc<Shared>);

/// How a write to a [`MemoryDatabase`] fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Nothing of it is stored.
    Lost,
    /// It is stored all the same.
    Stored,
}

#[derive(Default)]
struct Shared {
    worlds: Mutex<BTreeMap<String, Arc<Contents>>>,
    /// It is synced by each write.
    meta: Arc<Contents>,
    disk: Mutex<Disk>,
}

#[derive(Default)]
struct Disk {
    fault: Option<Fault>,
    /// As in RocksDB, no write follows a failed one until the database is reopened.
    has_failed: bool,
    is_read_only: bool,
    opening: u64,
    free_bytes: Option<u64>,
}

#[derive(Default)]
struct Contents {
    written: Mutex<Records>,
    synced: Mutex<Records>,
}

struct MemoryEngine {
    shared: Arc<Shared>,
    contents: Arc<Contents>,
    /// The opening that it came from. The meta store belongs to all.
    opening: Option<u64>,
    is_throw_away: bool,
}

impl MemoryDatabase {
    /// Makes all writes so far durable.
    pub fn sync(&self) {
        self.0.worlds.lock().values().for_each(|world| *world.synced.lock() = world.written.lock().clone());
    }

    /// A database of what would survive a power cut now.
    pub fn survivor(&self) -> Self {
        let survivor = Self::default();
        *survivor.0.meta.written.lock() = self.0.meta.written.lock().clone();
        for (name, world) in self.0.worlds.lock().iter() {
            survivor.0.worlds.lock().insert(name.clone(), Contents::of(world.synced.lock().clone()));
        }
        survivor
    }

    /// Makes the next write fail in this way. Later ones then fail and are lost, until the fault is taken away and
    /// [`Database::reopen`] is called.
    pub fn fail_writes(&self, fault: Option<Fault>) {
        self.0.disk.lock().fault = fault;
    }

    /// Sets what [`Database::free_bytes`] says, and nothing else.
    pub fn set_free_bytes(&self, bytes: Option<u64>) {
        self.0.disk.lock().free_bytes = bytes;
    }
}

impl Shared {
    /// Makes a change for an engine of some opening, unless the disk is in the way.
    fn change(&self, opening: Option<u64>, change: impl FnOnce()) -> Result<(), StoreError> {
        let mut disk = self.disk.lock();
        if opening.is_some_and(|opening| opening != disk.opening) {
            return Err(StoreError::fenced());
        }
        if !disk.has_failed && disk.fault != Some(Fault::Lost) {
            change();
        }
        disk.has_failed |= disk.fault.is_some();
        if disk.has_failed { Err(injected()) } else { Ok(()) }
    }

    fn add(
        self: &Arc<Self>,
        opening: Option<u64>,
        name: Option<&str>,
        records: Records,
    ) -> Result<Arc<dyn Engine>, StoreError> {
        let contents = Contents::of(records);
        self.change(opening, || self.worlds.lock().extend(name.map(|name| (name.into(), contents.clone()))))?;
        Ok(self.engine(contents, name.is_none()))
    }

    fn engine(self: &Arc<Self>, contents: Arc<Contents>, is_throw_away: bool) -> Arc<dyn Engine> {
        let opening = Some(self.disk.lock().opening);
        Arc::new(MemoryEngine { shared: self.clone(), contents, opening, is_throw_away })
    }
}

impl Contents {
    fn of(records: Records) -> Arc<Self> {
        Arc::new(Self { written: Mutex::new(records.clone()), synced: Mutex::new(records) })
    }

    fn view(&self) -> Box<dyn View> {
        Box::new(self.written.lock().clone())
    }
}

impl Database for MemoryDatabase {
    fn worlds(&self) -> Result<Vec<String>, StoreError> {
        Ok(self.0.worlds.lock().keys().cloned().collect())
    }

    fn open(&self, name: &str) -> Result<Option<Arc<dyn Engine>>, StoreError> {
        let contents = self.0.worlds.lock().get(name).cloned();
        Ok(contents.map(|contents| self.0.engine(contents, false)))
    }

    fn create(&self, name: &str, first: Batch) -> Result<Arc<dyn Engine>, StoreError> {
        let mut records = Records::default();
        apply(first, &mut records);
        self.0.add(None, Some(name), records)
    }

    fn scratch(&self) -> Result<Arc<dyn Engine>, StoreError> {
        self.0.add(None, None, Records::default())
    }

    fn delete(&self, name: &str) -> Result<(), StoreError> {
        self.0.change(None, || _ = self.0.worlds.lock().remove(name))
    }

    fn meta(&self) -> Arc<dyn Engine> {
        let (shared, contents) = (self.0.clone(), self.0.meta.clone());
        Arc::new(MemoryEngine { shared, contents, opening: None, is_throw_away: false })
    }

    fn tidy(&self, _: &dyn Fn() -> bool) -> Result<(), StoreError> {
        Ok(())
    }

    fn moment(&self) -> Result<Moment, StoreError> {
        let _no_writes = self.0.disk.lock();
        let worlds = self.0.worlds.lock().iter().map(|(name, world)| (name.clone(), world.view())).collect();
        Ok(Moment { worlds, meta: self.0.meta.view() })
    }

    fn reopen(&self) -> Result<(), StoreError> {
        self.sync();
        let mut disk = self.0.disk.lock();
        let fails = disk.fault.is_some();
        disk.opening += u64::from(!(fails && disk.is_read_only));
        (disk.has_failed, disk.is_read_only) = (fails, fails);
        if fails { Err(injected()) } else { Ok(()) }
    }

    fn free_bytes(&self) -> Option<u64> {
        self.0.disk.lock().free_bytes
    }
}

impl Engine for MemoryEngine {
    fn disk_bytes(&self, _: bool) -> Result<u64, StoreError> {
        Ok(0)
    }

    fn view(&self) -> Box<dyn View + '_> {
        match self.is_throw_away && self.opening != Some(self.shared.disk.lock().opening) {
            true => Box::new(StoreError::fenced()),
            false => self.contents.view(),
        }
    }

    fn write(&self, batch: Batch) -> Result<(), StoreError> {
        self.shared.change(self.opening, || apply(batch, &mut self.contents.written.lock()))
    }

    fn fork(&self, name: Option<&str>) -> Result<Arc<dyn Engine>, StoreError> {
        let records = self.contents.written.lock().clone();
        self.shared.add(self.opening, name, records)
    }

    fn fork_over(&self, name: &str) -> Result<(), StoreError> {
        self.fork(Some(name)).map(drop)
    }
}

fn apply(batch: Batch, records: &mut Records) {
    let records = Arc::make_mut(records);
    batch.removals.iter().for_each(|range| records.retain(|key, _| !range.contains(key)));
    batch.deletions.iter().for_each(|key| _ = records.remove(key));
    records.extend(batch.puts.into_iter().map(|(key, value)| (key, value.into())));
}

fn injected() -> StoreError {
    StoreError::Engine("the disk in memory was told to fail".into())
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
