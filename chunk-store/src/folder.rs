//! The store's folder: its lock, its format number, and the checks that come before RocksDB may touch it.
//!
//! RocksDB takes a missing or damaged list of its tables for a new or shorter one, and deletes the tables that are
//! not on it. It takes a missing log for an empty one.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{FORMAT_VERSION, StoreError, wal};

/// How many of RocksDB's own reports are kept.
pub const KEPT_REPORTS: usize = 4;

/// The file that is there until a restore has finished.
pub const RESTORING: &str = "restoring";

/// A store's folder, locked against other processes for as long as this lives.
pub struct Folder {
    pub path: PathBuf,
    /// Whether a database has ever been made in it.
    is_made: AtomicBool,
    _lock: Lock,
}

impl Folder {
    pub fn claim(path: &Path) -> Result<Self, StoreError> {
        let lock = lock(path)?;
        if path.join(RESTORING).exists() {
            let cause = "was cut short; run `worldd restore` again, which starts afresh";
            return Err(StoreError::Engine(format!("the restore into {} {cause}", path.display())));
        }
        Self::read(path, lock)
    }

    pub fn claim_to_restore(path: &Path) -> Result<Self, StoreError> {
        let folder = Self { path: path.into(), is_made: false.into(), _lock: lock(path)? };
        let has_store = path.join("format").exists() || folder.database().exists();
        if has_store && !path.join(RESTORING).exists() {
            return Err(StoreError::Engine(format!("there is a store in {} already", path.display())));
        }
        let gone = |removed: io::Result<()>| match removed {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        };
        File::create(path.join(RESTORING))
            .and_then(|_| folder.sync())
            .and_then(|()| gone(fs::remove_file(path.join("format"))))
            .and_then(|()| gone(fs::remove_dir_all(folder.database())))
            .map_err(|error| io_error(path, error))?;
        Ok(folder)
    }

    pub fn mark_restored(&self) -> io::Result<()> {
        fs::remove_file(self.path.join(RESTORING)).and_then(|()| self.sync())
    }

    fn read(path: &Path, lock: Lock) -> Result<Self, StoreError> {
        let format = path.join("format");
        let is_made = match fs::read_to_string(&format).map(|text| text.trim().parse::<u32>()) {
            Ok(Ok(found)) if found > FORMAT_VERSION => {
                return Err(StoreError::Newer { path: path.into(), found });
            }
            Ok(Ok(_)) => true,
            Ok(Err(_)) => {
                return Err(StoreError::Engine(format!("{} must hold a format number", format.display())));
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => false,
            Err(error) => return Err(io_error(path, error)),
        };
        Ok(Self { path: path.into(), is_made: is_made.into(), _lock: lock })
    }

    pub fn database(&self) -> PathBuf {
        self.path.join("rocksdb")
    }

    /// Where a database is made that will take the place of a damaged one.
    pub fn fresh(&self) -> PathBuf {
        self.path.join("rocksdb.new")
    }

    /// A place for damaged files.
    pub fn unused_aside(&self) -> PathBuf {
        let mut paths = (1..).map(|number: u64| self.path.join(format!("damaged-{number}")));
        paths.find(|path| !path.exists()).expect("the numbers do not run out")
    }

    /// Both databases must be closed.
    pub fn swap_in_fresh(&self, aside: &Path) -> Result<(), StoreError> {
        fs::create_dir_all(aside)
            .and_then(|()| fs::rename(self.database(), aside.join("rocksdb")))
            .and_then(|()| fs::rename(self.fresh(), self.database()))
            .and_then(|()| self.sync())
            .map_err(|error| io_error(&self.path, error))
    }

    /// Records that the database now exists, before anything is stored in it.
    pub fn mark_made(&self) -> io::Result<()> {
        if self.is_made() {
            return Ok(());
        }
        let mut file = File::create(self.path.join("format.new"))?;
        writeln!(file, "{FORMAT_VERSION}")?;
        file.sync_all()?;
        fs::rename(self.path.join("format.new"), self.path.join("format"))?;
        self.is_made.store(true, Ordering::Relaxed);
        self.sync()
    }

    /// A power cut must lose neither the names in the folder nor the folder's own.
    pub fn sync(&self) -> io::Result<()> {
        let path = self.path.canonicalize()?;
        path.ancestors()
            .take(3)
            .filter_map(|path| File::open(path).ok())
            .try_for_each(|folder| folder.sync_all())
    }

    /// Fails if opening the database could lose a finished commit.
    pub fn check(&self) -> Result<(), StoreError> {
        self.check_manifest().and_then(|()| self.check_logs())
    }

    /// RocksDB sets its report aside at each attempt to open, but removes old ones only after a success.
    pub fn remove_old_reports(&self) {
        let entries = fs::read_dir(self.database()).into_iter().flatten().flatten();
        let old = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with("LOG.old."));
        let mut paths: Vec<_> = old.map(|entry| entry.path()).collect();
        paths.sort();
        paths.iter().skip(KEPT_REPORTS).for_each(|path| _ = fs::remove_file(path));
    }

    fn is_made(&self) -> bool {
        self.is_made.load(Ordering::Relaxed)
    }

    /// Fails unless RocksDB's list of its tables is whole.
    fn check_manifest(&self) -> Result<(), StoreError> {
        if !self.is_made() && self.files("sst")?.is_empty() {
            return Ok(());
        }
        let current = self.database().join("CURRENT");
        let read = |path: &Path| {
            fs::read(path).map_err(|error| self.lost(format!("can't read {}: {error}", path.display())))
        };
        let manifest = self.database().join(String::from_utf8_lossy(&read(&current)?).trim());
        let bytes = read(&manifest)?;
        match wal::find_damage(&bytes).or(bytes.is_empty().then_some(0)) {
            Some(offset) => Err(self.lost(format!("{} is unreadable at byte {offset}", manifest.display()))),
            None => Ok(()),
        }
    }

    /// Fails unless every finished commit in the logs can be read.
    fn check_logs(&self) -> Result<(), StoreError> {
        let (logs, corrupt) =
            (self.files("log")?, |cause| StoreError::Corrupt { path: self.path.clone(), cause });
        if logs.is_empty() && self.is_made() {
            return Err(corrupt("its .log file, which holds the latest edits, is gone".into()));
        }
        for log in logs {
            if let Some(offset) =
                wal::find_damage(&fs::read(&log).map_err(|error| io_error(&self.path, error))?)
            {
                return Err(corrupt(format!("the log {} is unreadable at byte {offset}", log.display())));
            }
        }
        Ok(())
    }

    /// RocksDB's files of one kind.
    pub fn files(&self, extension: &str) -> Result<Vec<PathBuf>, StoreError> {
        let paths = match fs::read_dir(self.database()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            entries => entries.and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect()),
        };
        let paths = paths.map_err(|error| io_error(&self.path, error))?;
        Ok(paths
            .into_iter()
            .filter(|path| path.extension().is_some_and(|found| found == extension))
            .collect())
    }

    pub fn lost(&self, cause: impl ToString) -> StoreError {
        StoreError::BeyondRepair { path: self.path.clone(), cause: cause.to_string() }
    }
}

#[derive(Debug)]
struct Lock(File);

impl Drop for Lock {
    /// Closing is not enough, since a child process that is just being started shares the file.
    fn drop(&mut self) {
        _ = self.0.unlock();
    }
}

fn lock(path: &Path) -> Result<Lock, StoreError> {
    let failed = |error| io_error(path, error);
    fs::create_dir_all(path).map_err(failed)?;
    let lock = File::create(path.join("lock")).map_err(failed)?;
    lock.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => StoreError::Locked(path.into()),
        TryLockError::Error(error) => failed(error),
    })?;
    Ok(Lock(lock))
}

pub fn io_error(folder: &Path, error: io::Error) -> StoreError {
    StoreError::Engine(format!("can't use the folder {}: {error}", folder.display()))
}
