//! The RocksDB engine. One database holds all worlds, as stacks of [`Layers`].

use std::path::Path;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use rocksdb::{
    BlockBasedOptions, Cache, DB, DBCompressionType, DBRecoveryMode, ErrorKind, LogLevel, Options,
};

use crate::folder::{Folder, KEPT_REPORTS, RESTORING, io_error};
use crate::layers::{Current, Layers, Meta, Stack, World};
use crate::{Batch, Damage, Database, Engine, Moment, StoreError};

/// The version of the keys and records that this build writes.
pub const FORMAT_VERSION: u32 = 1;

/// A folder with a RocksDB database, locked against other processes.
pub struct RocksDatabase {
    current: Arc<Current>,
    /// Locked while it is reopened.
    is_read_only: Mutex<bool>,
    folder: Arc<Folder>,
}

/// The default mode stops at the first damaged log record, and opens as if the later ones had never been.
const RECOVERY: DBRecoveryMode = DBRecoveryMode::TolerateCorruptedTailRecords;

impl RocksDatabase {
    /// Opens the store in a folder, or makes one there.
    pub fn open(folder: &Path) -> Result<Self, StoreError> {
        Self::open_whole(&Arc::new(Folder::claim(folder)?))
    }

    /// Whether a folder has a store.
    pub fn exists(folder: &Path) -> bool {
        folder.join("format").exists() || Self::is_half_restored(folder)
    }

    /// Makes an empty store, which nobody else can open until [`RocksDatabase::finish_restore`], even after a crash. The
    /// folder must have no store, or one that is half restored.
    pub fn begin_restore(folder: &Path) -> Result<Self, StoreError> {
        Self::open_whole(&Arc::new(Folder::claim_to_restore(folder)?))
    }

    /// Makes it a store like any other.
    pub fn finish_restore(self) -> Result<(), StoreError> {
        self.flush()?;
        self.folder.mark_restored().map_err(|error| io_error(&self.folder.path, error))
    }

    /// Whether a restore into a folder has begun and not finished.
    pub fn is_half_restored(folder: &Path) -> bool {
        folder.join(RESTORING).exists()
    }

    /// Opens the database only if no finished commit would be lost.
    pub(crate) fn open_whole(folder: &Arc<Folder>) -> Result<Self, StoreError> {
        folder.check()?;
        let database = Self::open_at(folder, &folder.database(), RECOVERY)?;
        folder.mark_made().map_err(|error| io_error(&folder.path, error))?;
        Ok(database)
    }

    /// An empty database beside the folder's own, to take its place.
    pub(crate) fn open_fresh(folder: &Arc<Folder>) -> Result<Self, StoreError> {
        _ = std::fs::remove_dir_all(folder.fresh());
        Self::open_at(folder, &folder.fresh(), DBRecoveryMode::AbsoluteConsistency)
    }

    pub(crate) fn open_at(
        folder: &Arc<Folder>,
        path: &Path,
        recovery: DBRecoveryMode,
    ) -> Result<Self, StoreError> {
        let layers = layers(folder, DB::open(&options(recovery), path))?;
        let current = Arc::new(RwLock::new(layers));
        Ok(Self { current, is_read_only: Mutex::new(false), folder: folder.clone() })
    }

    fn world(&self, layers: &Arc<Layers>, stack: Arc<Stack>, name: Option<&str>) -> Arc<dyn Engine> {
        let (current, layers) = (self.current.clone(), layers.clone());
        Arc::new(World { current, layers, stack, name: name.map(Into::into) })
    }

    fn open_again(&self, open: fn(&Options, &Path) -> Opened) -> Result<Arc<Layers>, StoreError> {
        self.folder.check()?;
        let mut options = options(RECOVERY);
        options.create_if_missing(false);
        layers(&self.folder, open(&options, &self.folder.database()))
            .inspect_err(|_| self.folder.remove_old_reports())
    }
}

impl Database for RocksDatabase {
    fn worlds(&self) -> Result<Vec<String>, StoreError> {
        self.current.read().names()
    }

    fn open(&self, name: &str) -> Result<Option<Arc<dyn Engine>>, StoreError> {
        let layers = self.current.read();
        Ok(layers.open(name)?.map(|stack| self.world(&layers, stack, Some(name))))
    }

    fn create(&self, name: &str, first: Batch) -> Result<Arc<dyn Engine>, StoreError> {
        let layers = self.current.read();
        Ok(self.world(&layers, layers.create(Some(name), first)?, Some(name)))
    }

    fn scratch(&self) -> Result<Arc<dyn Engine>, StoreError> {
        let layers = self.current.read();
        Ok(self.world(&layers, layers.create(None, Batch::default())?, None))
    }

    fn delete(&self, name: &str) -> Result<(), StoreError> {
        self.current.read().delete(name)
    }

    fn meta(&self) -> Arc<dyn Engine> {
        Arc::new(Meta(self.current.clone()))
    }

    fn tidy(&self, proceed: &dyn Fn() -> bool) -> Result<(), StoreError> {
        let layers = self.current.read().clone();
        layers.tidy(proceed)
    }

    fn moment(&self) -> Result<Moment, StoreError> {
        self.current.read().moment()
    }

    fn reopen(&self) -> Result<(), StoreError> {
        let for_writing = || self.open_again(|options, path| DB::open(options, path));
        let mut is_read_only = self.is_read_only.lock();
        if *is_read_only {
            // A reader is in no writer's way, so an attempt that fails disturbs nobody.
            let layers = for_writing()?;
            let reader = std::mem::replace(&mut *self.current.write(), layers);
            reader.db.close();
            *is_read_only = false;
            return Ok(());
        }
        let mut current = self.current.write();
        current.db.close();
        for_writing().map(|layers| *current = layers).inspect_err(|_| {
            if let Ok(layers) = self.open_again(|options, path| DB::open_for_read_only(options, path, false))
            {
                (*current, *is_read_only) = (layers, true);
            }
        })
    }

    fn free_bytes(&self) -> Option<u64> {
        let disk = rustix::fs::statvfs(&self.folder.path).ok()?;
        Some(disk.f_bavail.saturating_mul(disk.f_frsize))
    }

    fn flush(&self) -> Result<(), StoreError> {
        if *self.is_read_only.lock() {
            return Ok(());
        }
        self.current.read().db.get()?.flush().map_err(engine_error)
    }
}

type Opened = Result<DB, rocksdb::Error>;

fn layers(folder: &Arc<Folder>, opened: Opened) -> Result<Arc<Layers>, StoreError> {
    let db = opened.map_err(|error| match error.kind() {
        ErrorKind::Corruption => {
            StoreError::Corrupt { path: folder.path.clone(), cause: error.into_string() }
        }
        _ => engine_error(error),
    })?;
    Ok(Arc::new(Layers::new(db, folder.clone())))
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
    options.set_keep_log_file_num(KEPT_REPORTS);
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
