//! A daemon's backups, and the other upkeep of its store. `docs/backups.md` describes them.

mod area;
mod choice;
mod files;
mod making;
mod repair;
mod restore;
mod schedule;
mod terrain;
mod trim;

use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use parking_lot::{Mutex, RwLock};
use worldd_backup::{BackupError, Location, S3Access, Vault};
use worldd_chunk_store::{Database, StoreError, WorldStore};

pub use self::making::{BackupRequest, list};
pub use self::repair::{RepairRequest, rebuild};
pub use self::restore::{RestoreRequest, restore_folder};
use self::schedule::Schedule;
pub use self::trim::TrimRequest;
use crate::data_dir::DataDir;
use crate::runtime::{Handle, block_on, yield_to_all};
use crate::{BackupConfig, Config, Error, ErrorKind};

pub struct Backups {
    config: BackupConfig,
    reserve_bytes: u64,
    data: DataDir,
    handle: Handle,
    /// Work holds the lock for reading. It is `None` once the daemon has stopped.
    database: RwLock<Option<Arc<dyn Database>>>,
    /// Held by a backup and its pruning.
    writing: Mutex<()>,
    /// Held by a restore, a repair or a trim.
    changing: Mutex<()>,
    schedule: Schedule,
}

impl Backups {
    /// Also made for a command on a stopped store.
    pub fn new(config: &Config, data: DataDir, database: Arc<dyn Database>, handle: Handle) -> Arc<Self> {
        Arc::new(Self {
            config: config.backup.clone(),
            reserve_bytes: u64::from(config.reserve_megabytes) * 1_000_000,
            data,
            handle,
            database: RwLock::new(Some(database)),
            writing: Mutex::default(),
            changing: Mutex::default(),
            schedule: Schedule::default(),
        })
    }

    /// Returns once no backup is under way, and nothing here holds the store. The host must have stopped.
    pub fn stop(&self) {
        self.schedule.stop();
        self.database.write().take();
    }

    /// The place that a request names, or else the configured one. A request's own access is used whole or not at all,
    /// so that the daemon's key never goes to another's endpoint.
    fn vault(&self, named: Option<&str>, access: Option<&S3Access>) -> Result<Vault, Error> {
        let unnamed = || invalid("name a folder or an s3:// URL, or set backup.target in the configuration");
        let place = named.or(self.config.target.as_deref()).ok_or_else(unnamed)?;
        open_vault(place, &access.cloned().unwrap_or_else(|| self.config.s3()))
    }

    /// Waits for its turn, and works on a thread that yields to all others.
    fn work<T: Send>(
        &self,
        turn: &Mutex<()>,
        work: impl FnOnce(&Arc<dyn Database>) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        let (_turn, database) = (turn.lock(), self.database.read());
        let database = database.as_ref().ok_or_else(stopping)?;
        let outcome = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().name("backup".into()).spawn_scoped(scope, || {
                yield_to_all();
                work(database)
            });
            let thread = thread.map_err(|error| failed(format!("can't start a thread: {error}")))?;
            thread.join().unwrap_or_else(|_| Err(failed("the work panicked")))
        });
        outcome.map_err(|error| if self.handle.is_stopping() { stopping() } else { error })
    }

    fn with_world_closed<T: Send + 'static>(
        &self,
        world: &str,
        work: impl FnOnce() -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        block_on(self.handle.with_world_closed(world, work))
    }

    fn proceed<E: From<StoreError>>(&self) -> Result<(), E> {
        if self.handle.is_stopping() { Err(StoreError::Engine(stopping().message).into()) } else { Ok(()) }
    }

    fn check_writable(&self) -> Result<(), Error> {
        self.handle.trouble().map_or(Ok(()), |trouble| Err(Error::new(ErrorKind::Unavailable, trouble)))
    }
}

pub fn open_vault(place: &str, access: &S3Access) -> Result<Vault, Error> {
    Location::parse(place).and_then(|location| Vault::new(location, access)).map_err(refusal)
}

fn stored_world(database: &Arc<dyn Database>, name: &str) -> Result<WorldStore, Error> {
    let missing = || Error::new(ErrorKind::NotFound, format!("there is no persistent world named {name:?}"));
    WorldStore::open(&**database, name)?.ok_or_else(missing)
}

fn refusal(error: BackupError) -> Error {
    let kind = match error {
        BackupError::Store(error) => return error.into(),
        BackupError::Invalid(_) => ErrorKind::Invalid,
        BackupError::Busy(_) => ErrorKind::Conflict,
        BackupError::Damaged { .. } => ErrorKind::Damaged,
        _ => ErrorKind::Failed,
    };
    Error::new(kind, error)
}

fn invalid(message: impl ToString) -> Error {
    Error::new(ErrorKind::Invalid, message)
}

fn failed(message: impl ToString) -> Error {
    Error::new(ErrorKind::Failed, message)
}

fn stopping() -> Error {
    Error::new(ErrorKind::Unavailable, "the server stopped before that was done")
}

fn now_millis() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}

fn time_text(millis: u64) -> String {
    text_of(UNIX_EPOCH + Duration::from_millis(millis))
}

fn text_of(time: SystemTime) -> String {
    humantime::format_rfc3339_millis(time).to_string()
}
