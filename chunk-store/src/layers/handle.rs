//! An open RocksDB that can be closed while views of it are still about. They then fail.

use std::sync::{Arc, Weak};
use std::thread::sleep;
use std::time::{Duration, Instant};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use rocksdb::{DB, DBRawIterator, ReadOptions, Snapshot};

use crate::StoreError;
use crate::rocks::engine_error;

/// Reads under way get this long to end by themselves.
const GRACE: Duration = Duration::from_millis(100);
const POLL: Duration = Duration::from_millis(1);

pub struct Handle(Mutex<Option<Open>>);

struct Open {
    db: Arc<DB>,
    pins: Vec<Weak<Pin>>,
}

/// One moment of the database, until that closes. It is locked for one step of a read at a time.
pub struct Pin(Mutex<Option<Pinned>>);

/// Each field rests on those after it, and so is dropped before them.
pub struct Pinned {
    /// The cursors of each scan under way, the innermost last.
    scans: Vec<Vec<DBRawIterator<'static>>>,
    snapshot: Snapshot<'static>,
    db: Arc<DB>,
}

impl Handle {
    pub fn new(db: DB) -> Self {
        Self(Mutex::new(Some(Open { db: Arc::new(db), pins: Vec::new() })))
    }

    /// The database, for one call. Closing waits for it.
    pub fn get(&self) -> Result<Arc<DB>, StoreError> {
        self.0.lock().as_ref().map(|open| open.db.clone()).ok_or_else(StoreError::fenced)
    }

    pub fn pin(&self) -> Arc<Pin> {
        let mut open = self.0.lock();
        let Some(Open { db, pins }) = &mut *open else { return Arc::new(Pin(Mutex::new(None))) };
        let pinned = Pinned { scans: Vec::new(), snapshot: unbound(db).snapshot(), db: db.clone() };
        let pin = Arc::new(Pin(Mutex::new(Some(pinned))));
        pins.retain(|pin| pin.strong_count() > 0);
        pins.push(Arc::downgrade(&pin));
        pin
    }

    /// Returns once RocksDB has let go of its files.
    pub fn close(&self) {
        let Some(Open { mut db, pins }) = self.0.lock().take() else { return };
        let start = Instant::now();
        while Arc::strong_count(&db) > 1 && start.elapsed() < GRACE {
            sleep(POLL);
        }
        pins.iter().filter_map(Weak::upgrade).for_each(|pin| *pin.0.lock() = None);
        if Arc::strong_count(&db) > 1 {
            // This ends a compaction or a stalled write that somebody waits for.
            db.cancel_all_background_work(false);
        }
        while let Err(shared) = Arc::try_unwrap(db) {
            db = shared;
            sleep(POLL);
        }
    }
}

impl Pin {
    pub fn lock(&self) -> Result<MappedMutexGuard<'_, Pinned>, StoreError> {
        MutexGuard::try_map(self.0.lock(), Option::as_mut).map_err(|_| StoreError::fenced())
    }
}

impl Pinned {
    pub fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        self.snapshot.get(key).map_err(engine_error)
    }

    /// Makes a cursor at the start of each range, and returns the number of this scan.
    pub fn start_scan(&mut self, ranges: impl Iterator<Item = [Vec<u8>; 2]>) -> usize {
        let cursor = |[start, end]: [Vec<u8>; 2]| {
            let mut options = ReadOptions::default();
            options.set_snapshot(&self.snapshot);
            options.set_iterate_upper_bound(end);
            options.fill_cache(false);
            let mut cursor = unbound(&self.db).raw_iterator_opt(options);
            cursor.seek(start);
            cursor
        };
        let cursors = ranges.map(cursor).collect();
        self.scans.push(cursors);
        self.scans.len() - 1
    }

    /// Copies out the least key that a scan's cursors are at, with the first one's value, and returns whether there is
    /// one. `key` has the last call's key, if `goes_on`. The first `skip` bytes of keys don't count.
    pub fn step(
        &mut self,
        scan: usize,
        skip: usize,
        goes_on: bool,
        (key, value): &mut (Vec<u8>, Vec<u8>),
    ) -> Result<bool, StoreError> {
        let cursors = &mut self.scans[scan];
        for cursor in cursors.iter_mut().filter(|_| goes_on) {
            if cursor.key().is_some_and(|at| at[skip..] == **key) {
                cursor.next();
            }
        }
        // A cursor that can't be read on may hide what the others have next.
        let mut ended = cursors.iter().filter(|cursor| !cursor.valid());
        ended.try_for_each(|cursor| cursor.status()).map_err(engine_error)?;
        cursors.retain(|cursor| cursor.valid());
        let items = cursors.iter().filter_map(|cursor| cursor.item());
        let Some(least) = items.min_by_key(|(key, _)| &key[skip..]) else { return Ok(false) };
        least.0[skip..].clone_into(key);
        least.1.clone_into(value);
        Ok(true)
    }

    pub fn end_scan(&mut self, scan: usize) {
        self.scans.truncate(scan);
    }

    pub fn can_seek(&self, key: &[u8]) -> bool {
        let mut cursor = self.snapshot.raw_iterator();
        cursor.seek(key);
        cursor.status().is_ok()
    }
}

/// Only for what goes into a [`Pinned`] that has this database.
fn unbound(db: &Arc<DB>) -> &'static DB {
    // SAFETY: the database does not move within its `Arc`. What borrows it stays in private fields of a `Pinned`, which
    // drops them before its own `Arc`.
    unsafe { &*Arc::as_ptr(db) }
}
