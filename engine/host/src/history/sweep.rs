//! Forgetting the edits that are older than a world keeps them.

use worldd_chunk_store::{StoreError, Sweep, WorldReader};

use crate::Output;
use crate::io::{BULK, WorldTask};
use crate::ledger::Barrier;
use crate::world::World;

const MILLIS_PER_DAY: u64 = 86_400_000;
const MILLIS_BETWEEN_SWEEPS: u64 = 3_600_000;

#[derive(Debug, Default)]
pub struct Sweeper {
    due: u64,
    /// The last step, which the next must see.
    after: Barrier,
    /// The edit that an unfinished sweep goes on from.
    resume: Option<u64>,
    is_out: bool,
}

#[derive(Debug)]
pub struct SweepTask {
    older_than: u64,
    /// The last edit when this was asked for. A later number may be that of a job, which has no record until it ends.
    until: u64,
    resume: Option<u64>,
}

#[derive(Debug)]
pub struct Swept {
    history_from: u64,
    older_than: u64,
    sweep: Sweep,
}

impl Sweeper {
    pub fn hurry(&mut self) {
        self.due = 0;
    }
}

impl SweepTask {
    pub fn run(self, reader: &WorldReader<'_>) -> Result<Swept, StoreError> {
        let history_from = reader.first_edit_since(self.older_than)?.min(self.until + 1);
        let (newest, older_than) = (history_from.saturating_sub(1), self.older_than);
        Ok(Swept {
            history_from,
            older_than,
            sweep: reader.sweep(self.resume.map_or(newest, |edit| edit.min(newest)))?,
        })
    }
}

impl World {
    /// While history is off, none counts: older records would not lead back from the chunks any more.
    pub fn void_history_if_off(&mut self) {
        if !self.keeps_history() && self.meta.edits > 0 {
            (self.meta.history_from, self.meta.history_since) =
                (self.meta.edits + 1, self.meta.edited_at + 1);
        }
    }

    pub fn sweep(&mut self, out: &mut Output) {
        let Sweeper { due, after, resume, is_out } = self.sweeper;
        if is_out || self.clock < due || !self.jobs.is_empty() || !self.ledger.has_passed(after) {
            return;
        }
        let older_than =
            self.clock.saturating_sub(u64::from(self.meta.settings.history_days) * MILLIS_PER_DAY);
        out.ask_in(self.id, BULK, WorldTask::Sweep(SweepTask { older_than, until: self.meta.edits, resume }));
        (self.sweeper.is_out, self.sweeper.due) = (true, self.clock + MILLIS_BETWEEN_SWEEPS);
    }

    pub fn swept(&mut self, swept: Result<Swept, StoreError>) {
        self.sweeper.is_out = false;
        match swept {
            Err(error) => tracing::error!(world = self.name, "old history can't be removed: {error}"),
            // A job may be reading that history, or the settings have changed since.
            Ok(_) if !self.jobs.is_empty() || self.sweeper.due == 0 => self.sweeper.hurry(),
            Ok(Swept { history_from, older_than, sweep }) if !sweep.is_empty() => {
                if history_from > self.meta.history_from {
                    (self.meta.history_from, self.meta.history_since) = (history_from, older_than);
                }
                self.sweeper.resume = sweep.next;
                sweep.next.inspect(|_| self.sweeper.hurry());
                self.ledger.next().sweep = sweep;
                self.sweeper.after = self.ledger.barrier();
            }
            Ok(_) => self.sweeper.resume = None,
        }
    }
}
