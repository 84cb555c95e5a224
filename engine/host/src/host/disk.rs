//! A disk that is full or failing.
//!
//! Below the reserve, edits are refused and all else goes on. After a failed write nobody knows what the store has, so
//! every room is given up, the store is reopened, and the rooms start again: frozen, for as long as it takes no writes.

use std::time::Duration;

use worldd_chunk_store::StoreError;

use super::{Host, State};
use crate::depot::Chore;
use crate::inbox::Word;
use crate::io::{Done, Task};
use crate::roster::Settled;
use crate::{AdminError, ErrorKind};

const RETRY_AFTER: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Disk {
    /// It rises whenever rooms' hold on the store is lost.
    pub era: u64,
    is_short: bool,
    is_probing: bool,
    failure: Option<Failure>,
}

struct Failure {
    error: StoreError,
    /// Whether the first reopening has yet to end. Rooms open only after that.
    is_closed: bool,
    /// `None` while the store is being reopened.
    retry_at: Option<Duration>,
}

impl Disk {
    pub fn is_failing(&self) -> bool {
        self.failure.is_some()
    }

    pub fn is_closed(&self) -> bool {
        self.failure.as_ref().is_some_and(|failure| failure.is_closed)
    }

    pub fn outcome(&self) -> Result<(), StoreError> {
        self.failure.as_ref().map_or(Ok(()), |failure| Err(failure.error.clone()))
    }
}

impl Host {
    /// Why edits are refused, if they are. Players are told this.
    pub fn trouble(&self) -> Option<&'static str> {
        match self.disk {
            _ if self.check_member().is_err() => Some(super::cluster::NO_LEASE),
            Disk { failure: Some(_), .. } => {
                Some("the server can't write to its disk; it takes edits again once it can")
            }
            Disk { is_short: true, .. } => {
                Some("the server's disk is nearly full; it takes edits again once there is room")
            }
            _ => None,
        }
    }

    /// Fails unless there is room for much.
    pub(super) fn check_space(&self) -> Result<(), AdminError> {
        self.trouble().map_or(Ok(()), |trouble| Err(AdminError::new(ErrorKind::Unavailable, trouble)))
    }

    /// Fails unless the reserve can be used.
    pub(super) fn check_writable(&self) -> Result<(), AdminError> {
        if self.disk.is_failing() { self.check_space() } else { Ok(()) }
    }

    pub(super) fn free_space(&mut self, bytes: u64) {
        // A tenth more is needed to resume, so that a disk at the edge does not flap.
        let reserve = self.settings.reserve_bytes;
        let is_short = bytes < reserve + if self.disk.is_short { reserve / 10 } else { 0 };
        if std::mem::replace(&mut self.disk.is_short, is_short) == is_short {
            return;
        }
        match is_short {
            true => tracing::error!(
                "edits are refused: the disk has {bytes} bytes free, and the reserve is {reserve}"
            ),
            false => tracing::info!("the disk has room again"),
        }
        let trouble = self.trouble().map(str::to_owned);
        let open: Vec<_> = self.slots.iter().filter(|(_, slot)| slot.is_open()).map(|(id, _)| *id).collect();
        open.into_iter().for_each(|id| self.post(id, Word::Trouble(trouble.clone())));
    }

    /// A write outside a commit may have failed the whole store, which only another write tells.
    pub(super) fn note_failure(&mut self, done: &Done) {
        let is_unstored = |settled: &Settled| match settled {
            Settled::Acted(_, _, Err(error)) => error.kind == ErrorKind::Failed,
            other => matches!(other, Settled::Unstored),
        };
        let has_failed = match done {
            Done::Stored(_, _, Err(error)) | Done::Opened(_, _, Err(error)) | Done::Closed(_, Err(error)) => {
                error.kind == ErrorKind::Failed
            }
            Done::Taken(_, Err(StoreError::Engine(_))) | Done::Erased(_, _, Err(StoreError::Engine(_))) => {
                true
            }
            Done::Settled(settled) => settled.iter().any(is_unstored),
            _ => false,
        };
        if has_failed
            && self.cluster.is_none()
            && !self.disk.is_failing()
            && !std::mem::replace(&mut self.disk.is_probing, true)
        {
            self.chore(Task::Chore(Chore::Probe));
        }
    }

    pub(super) fn probed(&mut self, outcome: Result<(), StoreError>) {
        self.disk.is_probing = false;
        outcome.unwrap_or_else(|error| self.store_failed(error));
    }

    pub(super) fn store_failed(&mut self, error: StoreError) {
        if self.cluster.is_some() {
            if self.check_member().is_ok() {
                tracing::error!("this host leaves its rooms to the others: {error}");
                self.out.missions.push(crate::Mission::Resign);
                self.depose();
            }
        } else if !self.disk.is_failing() {
            tracing::error!("edits are refused until the store takes writes again: {error}");
            self.disk.failure = Some(Failure { error, is_closed: true, retry_at: Some(self.now) });
            self.restart_all();
        }
    }

    pub(super) fn tend_disk(&mut self) {
        let Some(failure) = &mut self.disk.failure else { return };
        let is_wanted = failure.is_closed || !self.stopping && !self.disk.is_short;
        let is_still = !self.slots.values().any(|slot| slot.is_given_up);
        if is_wanted && is_still && failure.retry_at.take_if(|due| *due <= self.now).is_some() {
            self.chore(Task::Reopen);
        }
    }

    pub(super) fn reopened(&mut self, outcome: Result<(), StoreError>) {
        match outcome {
            Ok(()) => {
                tracing::info!("the store takes writes again");
                self.disk.failure = None;
                self.restart_all();
            }
            Err(error) => {
                self.disk.failure =
                    Some(Failure { error, is_closed: false, retry_at: Some(self.now + RETRY_AFTER) });
            }
        }
    }

    /// Those that are opening are restarted once they have.
    fn restart_all(&mut self) {
        self.disk.era += 1;
        let has_opened = |slot: &super::Slot| slot.is_open() || matches!(slot.state, State::Broken(_));
        let opened = self.slots.iter().filter(|(_, slot)| has_opened(slot) && !slot.is_given_up);
        opened.map(|(id, _)| *id).collect::<Vec<_>>().into_iter().for_each(|id| self.restart(id));
    }
}
