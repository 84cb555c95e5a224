//! Backups that the daemon makes by itself.

use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::{Condvar, Mutex};
use serde::Serialize;
use serde_json::{Value, json};

use super::{BackupRequest, Backups, failed, files, text_of};
use crate::Error;
use crate::runtime::spawn;

/// A backup that failed is tried again this soon.
const RETRY: Duration = Duration::from_secs(5 * 60);

#[derive(Default)]
pub struct Schedule {
    status: Mutex<Option<Status>>,
    thread: Mutex<Option<JoinHandle<()>>>,
    is_stopped: Mutex<bool>,
    stopped: Condvar,
}

#[derive(Default, Serialize)]
struct Status {
    every_seconds: u64,
    /// The moment of the last backup.
    last: Option<String>,
    /// `None` while one is under way.
    next: Option<String>,
    /// What was wrong with the last attempt.
    error: Option<String>,
}

impl Backups {
    /// Starts the schedule, once the daemon listens.
    pub fn start(self: &Arc<Self>) -> Result<(), Error> {
        if self.config.target.is_none() {
            // Made now, since the first backup may be wanted just when the disk is full.
            _ = files::origin(&self.data);
            return Ok(());
        }
        let (vault, every) = (self.target(None, None)?, self.config.interval()?);
        let (origin, backups) = (files::origin(&self.data)?, self.clone());
        *self.schedule.status.lock() = Some(Status { every_seconds: every.as_secs(), ..Status::default() });
        let thread = spawn("backups", move || {
            // A daemon that restarts often must neither make one each time nor put it off for ever.
            let made = vault.list().unwrap_or_default().into_values().flatten();
            let last = made.rev().find(|backup| backup.origin == origin).map(|backup| backup.time());
            last.inspect(|last| backups.handle.telemetry.backed_up_at.set(*last));
            backups.schedule.update(|status| status.last = last.map(text_of));
            let mut wait =
                last.map_or(Duration::ZERO, |last| every.saturating_sub(last.elapsed().unwrap_or(every)));
            while backups.schedule.sleep(wait) {
                let start = Instant::now();
                wait = match backups.take_turn() {
                    // One that takes all of its interval still leaves the disk some rest.
                    true => every.saturating_sub(start.elapsed()).max(every / 4),
                    false => every.min(RETRY),
                };
            }
        });
        *self.schedule.thread.lock() =
            Some(thread.map_err(|error| failed(format!("can't start a thread: {error}")))?);
        Ok(())
    }

    /// Returns whether a backup was made.
    fn take_turn(&self) -> bool {
        let (keys, keep) = (self.config.keys, Some(self.config.retention()));
        let made = self.back_up(&BackupRequest { keys, keep, ..BackupRequest::default() });
        let error = match &made {
            Err(_) if self.handle.is_stopping() => return false,
            Err(error) => Some(format!("the backup failed: {error}")),
            Ok(made) => {
                let (id, added_bytes) = (made["id"].as_str(), made["added_bytes"].as_u64());
                tracing::info!(id, added_bytes, "backed up");
                self.schedule.update(|status| status.last = made["time"].as_str().map(Into::into));
                let damaged = made["damaged"].as_u64().filter(|damaged| *damaged > 0);
                let damage = damaged
                    .map(|count| format!("the store has {count} damaged records; run `worldd verify`"));
                damage.or(made["prune_error"]
                    .as_str()
                    .map(|error| format!("old backups can't be pruned: {error}")))
            }
        };
        if let Some(error) = &error {
            tracing::error!("{error}");
            self.handle.telemetry.backup_failures.increment(1);
        }
        self.schedule.update(|status| status.error = error);
        made.is_ok()
    }
}

impl Schedule {
    /// Null if there is none.
    pub fn describe(&self) -> Value {
        json!(*self.status.lock())
    }

    pub fn stop(&self) {
        *self.is_stopped.lock() = true;
        self.stopped.notify_all();
        _ = self.thread.lock().take().map(JoinHandle::join);
    }

    /// Returns whether to go on.
    fn sleep(&self, wait: Duration) -> bool {
        self.update(|status| status.next = Some(text_of(SystemTime::now() + wait)));
        let mut is_stopped = self.is_stopped.lock();
        self.stopped.wait_while_for(&mut is_stopped, |is_stopped| !*is_stopped, wait);
        self.update(|status| status.next = None);
        !*is_stopped
    }

    fn update(&self, change: impl FnOnce(&mut Status)) {
        _ = self.status.lock().as_mut().map(change);
    }
}
