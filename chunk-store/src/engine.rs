//! What a storage engine must do.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use crate::{Damage, StoreError};

/// Where a daemon's worlds are kept.
pub trait Database: Send + Sync {
    /// The names of the worlds, sorted.
    fn worlds(&self) -> Result<Vec<String>, StoreError>;

    /// Opens a world, if there is one of that name.
    fn open(&self, name: &str) -> Result<Option<Arc<dyn Engine>>, StoreError>;

    /// Makes a world that holds `first`, atomically. A world of that name must not exist.
    fn create(&self, name: &str, first: Batch) -> Result<Arc<dyn Engine>, StoreError>;

    /// Makes an empty world with no name. It is never synced, and goes when it is dropped.
    fn scratch(&self) -> Result<Arc<dyn Engine>, StoreError>;

    /// Takes a world's name away. Its forks keep what they share with it.
    fn delete(&self, name: &str) -> Result<(), StoreError>;

    /// What belongs to no world.
    fn meta(&self) -> Arc<dyn Engine>;

    /// Frees what no world uses any more. It may take long, and all else can go on meanwhile. It ends early once
    /// `proceed` returns false.
    fn tidy(&self, proceed: &dyn Fn() -> bool) -> Result<(), StoreError>;

    /// All worlds that have a name, and what belongs to none, as of one instant.
    fn moment(&self) -> Result<Moment, StoreError>;

    /// Closes the database and opens it again, which is the only way on after a failed write.
    ///
    /// Earlier views fail from then on, as do writes and forks through earlier worlds. Those with a name still give new
    /// views, and the others are gone. [`Database::meta`] goes on working. After an error the database is open for
    /// reading if it can be, and a later call tries again.
    fn reopen(&self) -> Result<(), StoreError>;

    /// The room that is left on its disk, if it has one.
    fn free_bytes(&self) -> Option<u64>;

    /// Leaves the next start nothing to replay.
    fn flush(&self) -> Result<(), StoreError> {
        Ok(())
    }

    /// Whether other hosts use it too. The methods below matter only then.
    fn is_shared(&self) -> bool {
        false
    }

    /// Keeps every other host from having a world or a room of this name, for as long as the result lives.
    fn hold(&self, _name: &str) -> Result<Hold, StoreError> {
        Ok(Box::new(()))
    }

    /// Runs `work` on what belongs to no world, as if no other host did anything meanwhile. It may be run several
    /// times, and only the writes of the last are stored. What that has read is durable too when this returns.
    fn transact(&self, work: &mut dyn FnMut(Arc<dyn Engine>)) -> Result<(), StoreError> {
        work(self.meta());
        Ok(())
    }
}

/// See [`Database::hold`].
pub type Hold = Box<dyn Send + Sync>;

/// A whole database at one instant.
pub struct Moment {
    /// The worlds, by name.
    pub worlds: BTreeMap<String, Box<dyn View>>,
    /// What belongs to no world.
    pub meta: Box<dyn View>,
}

/// One world's ordered keys and values.
pub trait Engine: Send + Sync {
    /// A view that later writes do not change.
    fn view(&self) -> Box<dyn View + '_>;

    /// Writes all of a batch or none of it, and returns once it would survive a power cut.
    /// After an error the batch may or may not be stored, and the engine must be reopened to find out.
    fn write(&self, batch: Batch) -> Result<(), StoreError>;

    /// A copy as of the last write, in a time that does not grow with the world. No later write to either reaches the
    /// other. With a name, which no world may have, the copy is durable; without, it is as [`Database::scratch`].
    fn fork(&self, name: Option<&str>) -> Result<Arc<dyn Engine>, StoreError>;

    /// As a fork with a name, but any world of that name is deleted in the same write.
    fn fork_over(&self, _name: &str) -> Result<(), StoreError> {
        Err(StoreError::Engine("this can't take a world's place".into()))
    }

    /// What it takes on disk. `compact` first rewrites its files without what is outdated, which may take long.
    fn disk_bytes(&self, compact: bool) -> Result<u64, StoreError>;
}

/// Takes each key and value of a scan. An error ends the scan.
pub type Visit<'a, T = ()> = dyn FnMut(&[u8], &[u8]) -> Result<T, StoreError> + 'a;

/// One moment of an [`Engine`].
pub trait View {
    /// The value of a key.
    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError>;

    /// Visits a range of keys in order, for as long as `visit` returns true.
    fn scan_while(&self, keys: Range<&[u8]>, visit: &mut Visit<'_, bool>) -> Result<(), StoreError>;

    /// Visits a whole range of keys in order.
    fn scan(&self, keys: Range<&[u8]>, visit: &mut Visit<'_>) -> Result<(), StoreError> {
        self.scan_while(keys, &mut |key, value| visit(key, value).map(|()| true))
    }

    /// As [`View::scan`], but goes on past stretches that the engine can't read, and returns them.
    fn scan_past_damage(&self, keys: Range<&[u8]>, visit: &mut Visit<'_>) -> Result<Vec<Damage>, StoreError> {
        self.scan(keys, visit).map(|()| Vec::new())
    }
}

/// The view of what can't be read.
impl View for StoreError {
    fn get(&self, _: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        Err(self.clone())
    }

    fn scan_while(&self, _: Range<&[u8]>, _: &mut Visit<'_, bool>) -> Result<(), StoreError> {
        Err(self.clone())
    }
}

/// Writes that happen together: first the removals and deletions, then the puts in order.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// Ranges of keys to remove.
    pub removals: Vec<Range<Vec<u8>>>,
    /// Single keys to remove.
    pub deletions: Vec<Vec<u8>>,
    /// Keys and their new values.
    pub puts: Vec<(Vec<u8>, Vec<u8>)>,
}

/// Writes any number of records to an engine, a batch at a time.
pub struct Loader<'a> {
    engine: &'a dyn Engine,
    batch: Batch,
    bytes: usize,
}

impl<'a> Loader<'a> {
    const BATCH_BYTES: usize = 2 << 20;

    /// Nothing is sure to be written until [`Loader::finish`].
    pub fn new(engine: &'a dyn Engine) -> Self {
        Self { engine, batch: Batch::default(), bytes: 0 }
    }

    /// Adds a record, as it is stored.
    pub fn put(&mut self, key: &[u8], value: &[u8]) -> Result<(), StoreError> {
        self.batch.puts.push((key.into(), value.into()));
        self.bytes += key.len() + value.len();
        if self.bytes < Self::BATCH_BYTES {
            return Ok(());
        }
        std::mem::replace(self, Self::new(self.engine)).finish()
    }

    /// Writes the rest.
    pub fn finish(self) -> Result<(), StoreError> {
        self.engine.write(self.batch)
    }
}
