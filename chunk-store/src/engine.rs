//! What a storage engine must do.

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
