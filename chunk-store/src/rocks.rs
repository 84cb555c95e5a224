//! The RocksDB engine. One database holds all worlds, as stacks of [`Layers`].

use std::path::Path;
use std::sync::Arc;

use rocksdb::{
    BlockBasedOptions, Cache, DB, DBCompressionType, DBRecoveryMode, ErrorKind, LogLevel, Options,
};

use crate::folder::{Folder, io_error};
use crate::layers::Layers;
use crate::{Batch, Damage, Database, Engine, StoreError};

/// The version of the keys and records that this build writes.
pub const FORMAT_VERSION: u32 = 1;

/// A folder with a RocksDB database, locked against other processes.
pub struct RocksDatabase(Arc<Layers>);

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
        self.0.db.flush().map_err(engine_error)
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
        Ok(Self(Arc::new(Layers::new(db, folder.clone()))))
    }
}

impl Database for RocksDatabase {
    fn worlds(&self) -> Result<Vec<String>, StoreError> {
        self.0.names()
    }

    fn open(&self, name: &str) -> Result<Option<Arc<dyn Engine>>, StoreError> {
        self.0.open(name)
    }

    fn create(&self, name: &str, first: Batch) -> Result<Arc<dyn Engine>, StoreError> {
        self.0.create(Some(name), first)
    }

    fn scratch(&self) -> Result<Arc<dyn Engine>, StoreError> {
        self.0.create(None, Batch::default())
    }

    fn delete(&self, name: &str) -> Result<(), StoreError> {
        self.0.delete(name)
    }

    fn meta(&self) -> Arc<dyn Engine> {
        self.0.meta()
    }

    fn tidy(&self, proceed: &dyn Fn() -> bool) -> Result<(), StoreError> {
        self.0.tidy(proceed)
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

pub(crate) fn engine_error(error: rocksdb::Error) -> StoreError {
    match error.kind() {
        ErrorKind::Corruption => {
            Damage { place: "a table file".into(), chunk: None, cause: error.into_string() }.into()
        }
        _ => StoreError::Engine(error.into_string()),
    }
}
