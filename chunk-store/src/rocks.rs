//! The RocksDB engine. One database holds all worlds; each key starts with the number of its layer.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use rocksdb::{
    BlockBasedOptions, Cache, DB, DBCompressionType, DBRecoveryMode, ErrorKind, LogLevel, Options,
    ReadOptions, WriteBatch, WriteOptions,
};
use serde::{Deserialize, Serialize};

use crate::folder::{Folder, io_error};
use crate::records::{from_json, seal, to_json, unseal};
use crate::{Batch, Damage, Database, Engine, StoreError, View, Visit};

/// The version of the keys and records that this build writes.
pub const FORMAT_VERSION: u32 = 1;

/// The layer whose keys are the names of the worlds.
const CATALOG: u32 = 0;

/// A folder with a RocksDB database, locked against other processes.
pub struct RocksDatabase {
    shared: Arc<Shared>,
    creating: Mutex<()>,
}

struct Shared {
    db: DB,
    /// Declared last, so that it is unlocked after the database has closed.
    _folder: Arc<Folder>,
}

#[derive(Serialize, Deserialize)]
struct CatalogEntry {
    /// The layer that takes the world's writes.
    layer: u32,
}

impl RocksDatabase {
    /// Opens the store in a folder, or makes one there.
    pub fn open(folder: &Path) -> Result<Self, StoreError> {
        Self::open_whole(&Arc::new(Folder::claim(folder)?))
    }

    /// Whether a folder has a store.
    pub fn exists(folder: &Path) -> bool {
        folder.join("format").exists()
    }

    /// Moves the log's contents into tables, so that the next start has nothing to replay.
    pub fn flush(&self) -> Result<(), StoreError> {
        self.shared.db.flush().map_err(engine_error)
    }

    /// Opens the database only if no finished commit would be lost.
    pub(crate) fn open_whole(folder: &Arc<Folder>) -> Result<Self, StoreError> {
        folder.check_manifest()?;
        folder.check_logs()?;
        // The default mode stops at the first damaged log record, and opens as if the later ones had never been.
        let database =
            Self::open_at(folder, &folder.database(), DBRecoveryMode::TolerateCorruptedTailRecords)?;
        folder.mark_made().map_err(|error| io_error(&folder.path, error))?;
        Ok(database)
    }

    pub(crate) fn open_at(
        folder: &Arc<Folder>,
        path: &Path,
        recovery: DBRecoveryMode,
    ) -> Result<Self, StoreError> {
        let db = DB::open(&options(recovery), path).map_err(|error| match error.kind() {
            ErrorKind::Corruption => {
                StoreError::Corrupt { path: folder.path.clone(), cause: error.into_string() }
            }
            _ => engine_error(error),
        })?;
        Ok(Self { shared: Arc::new(Shared { db, _folder: folder.clone() }), creating: Mutex::new(()) })
    }

    fn layer(&self, number: u32) -> Layer {
        Layer { shared: self.shared.clone(), prefix: number.to_be_bytes() }
    }

    fn catalog(&self) -> Result<Vec<(String, CatalogEntry)>, StoreError> {
        let mut worlds = Vec::new();
        self.layer(CATALOG).view().scan(crate::keys::ALL, &mut |key, value| {
            let name = String::from_utf8_lossy(key).into_owned();
            let damage =
                |cause| Damage { place: format!("world {name:?}"), chunk: None, cause: format!("{cause}") };
            let entry = unseal(key, value).and_then(from_json).map_err(damage)?;
            worlds.push((name, entry));
            Ok(())
        })?;
        Ok(worlds)
    }
}

impl Database for RocksDatabase {
    fn worlds(&self) -> Result<Vec<String>, StoreError> {
        Ok(self.catalog()?.into_iter().map(|(name, _)| name).collect())
    }

    fn open(&self, name: &str) -> Result<Option<Arc<dyn Engine>>, StoreError> {
        let entry = self.catalog()?.into_iter().find(|(found, _)| found == name);
        Ok(entry.map(|(_, entry)| Arc::new(self.layer(entry.layer)) as _))
    }

    fn create(&self, name: &str, first: Batch) -> Result<Arc<dyn Engine>, StoreError> {
        let _creating = self.creating.lock();
        let layer = self.catalog()?.iter().map(|(_, entry)| entry.layer).max().unwrap_or(CATALOG) + 1;
        let world = self.layer(layer);
        let mut batch = world.prefixed(first);
        batch.put(
            self.layer(CATALOG).key(name.as_bytes()),
            seal(name.as_bytes(), &to_json(&CatalogEntry { layer })),
        );
        world.write_synced(batch)?;
        Ok(Arc::new(world))
    }
}

struct Layer {
    shared: Arc<Shared>,
    prefix: [u8; 4],
}

impl Layer {
    fn key(&self, key: &[u8]) -> Vec<u8> {
        [&self.prefix, key].concat()
    }

    fn prefixed(&self, batch: Batch) -> WriteBatch {
        let bytes = batch.puts.iter().map(|(key, value)| key.len() + value.len() + 12).sum();
        let mut out = WriteBatch::with_capacity_bytes(bytes);
        batch
            .removals
            .iter()
            .for_each(|range| out.delete_range(self.key(&range.start), self.key(&range.end)));
        batch.deletions.iter().for_each(|key| out.delete(self.key(key)));
        batch.puts.iter().for_each(|(key, value)| out.put(self.key(key), value));
        out
    }

    fn write_synced(&self, batch: WriteBatch) -> Result<(), StoreError> {
        let mut options = WriteOptions::default();
        options.set_sync(true);
        self.shared.db.write_opt(batch, &options).map_err(|error| match error.kind() {
            ErrorKind::Corruption => StoreError::Engine(format!(
                "{error}. Restore the data folder from a copy, or run `worldd repair`"
            )),
            _ => StoreError::Engine(error.into_string()),
        })
    }
}

impl Engine for Layer {
    fn view(&self) -> Box<dyn View + '_> {
        Box::new(LayerView { layer: self, snapshot: self.shared.db.snapshot() })
    }

    fn write(&self, batch: Batch) -> Result<(), StoreError> {
        self.write_synced(self.prefixed(batch))
    }
}

struct LayerView<'a> {
    layer: &'a Layer,
    snapshot: rocksdb::Snapshot<'a>,
}

impl View for LayerView<'_> {
    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        self.snapshot.get(self.layer.key(key)).map_err(engine_error)
    }

    fn scan_while(&self, keys: Range<&[u8]>, visit: &mut Visit<'_, bool>) -> Result<(), StoreError> {
        let mut options = ReadOptions::default();
        options.set_iterate_upper_bound(self.layer.key(keys.end));
        options.fill_cache(false);
        let mut cursor = self.snapshot.raw_iterator_opt(options);
        cursor.seek(self.layer.key(keys.start));
        while let Some((key, value)) = cursor.item()
            && visit(&key[self.layer.prefix.len()..], value)?
        {
            cursor.next();
        }
        cursor.status().map_err(engine_error)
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
            from = self.readable_after(&last).to_be_bytes().into();
        }
        Ok(gaps)
    }
}

impl LayerView<'_> {
    /// The first place after a key at which a scan can start. RocksDB does not tell where a damaged block ends, so
    /// this searches for it, taking the first 16 bytes of keys as numbers.
    fn readable_after(&self, key: &[u8]) -> u128 {
        let can_start_at = |place: u128| {
            let mut cursor = self.snapshot.raw_iterator();
            cursor.seek(self.layer.key(&place.to_be_bytes()));
            cursor.status().is_ok()
        };
        let mut low = u128::from_be_bytes(std::array::from_fn(|index| key.get(index).copied().unwrap_or(0)));
        let mut high = (0..128)
            .map(|bits| low.saturating_add(1 << bits))
            .find(|place| can_start_at(*place))
            .unwrap_or(u128::MAX);
        while high - low > 1 {
            let middle = low.midpoint(high);
            *(if can_start_at(middle) { &mut high } else { &mut low }) = middle;
        }
        high
    }
}

fn options(recovery: DBRecoveryMode) -> Options {
    const FILE_BYTES: usize = 8 << 20;
    let mut tables = BlockBasedOptions::default();
    // Most reads ask for a column that was never stored.
    tables.set_bloom_filter(10.0, false);
    tables.set_block_size(16 << 10);
    tables.set_block_cache(&Cache::new_lru_cache(32 << 20));

    let mut options = Options::default();
    options.create_if_missing(true);
    options.set_wal_recovery_mode(recovery);
    options.set_block_based_table_factory(&tables);
    options.set_compression_type(DBCompressionType::Lz4);
    // Removing a file can hold up a commit's sync for some milliseconds a megabyte, so logs and tables are kept small,
    // and more of them are allowed.
    options.set_write_buffer_size(FILE_BYTES);
    options.set_target_file_size_base(FILE_BYTES as u64);
    options.set_max_write_buffer_number(16);
    options.set_level_zero_file_num_compaction_trigger(8);
    options.set_level_zero_slowdown_writes_trigger(48);
    options.set_level_zero_stop_writes_trigger(96);
    // Otherwise a new table goes to the disk all at once, and a commit's sync waits behind it.
    options.set_bytes_per_sync(512 << 10);
    options.set_max_open_files(512);
    options.set_log_level(LogLevel::Warn);
    options.set_keep_log_file_num(4);
    options
}

fn engine_error(error: rocksdb::Error) -> StoreError {
    match error.kind() {
        ErrorKind::Corruption => {
            Damage { place: "a table file".into(), chunk: None, cause: error.into_string() }.into()
        }
        _ => StoreError::Engine(error.into_string()),
    }
}
