//! Edits that are too large for a tick, or that must read the store first. A world runs one at a time.
//!
//! A job is planned on a worker, and reserves its chunks. Workers then make its pieces from the store, and commits
//! stage them unseen. One commit publishes it, others move the pieces into place, and the room reloads what it holds.

mod piece;
mod plan;
mod steps;

use std::collections::VecDeque;
use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use worldd_chunk_store::{Author, WorldReader};
use worldd_edit::Op;
use worldd_formats::Format;
use worldd_protocol::{Refusal, RefusalCode};
use worldd_sim::Reservation;
use worldd_voxel::{BlockBox, BlockKey, ChunkPos, PlayerId, Snapshot};

use self::piece::{PieceTask, Worked};
use self::plan::{Blueprint, Planned, Planning};
use self::steps::Step;
use crate::io::Read;
use crate::ledger::Barrier;
use crate::requests::{Asker, RequestId};
use crate::source::Source;
use crate::world::World;
use crate::{AdminError, CallId, ErrorKind, Output, Rollback};

/// An edit that is under way.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct JobInfo {
    /// Its number, until the daemon stops.
    pub id: u64,
    /// The id of the player who asked for it, or `None` for the operator.
    pub player: Option<String>,
    /// The operator's idempotency key for it.
    pub key: Option<String>,
    /// How far it is.
    pub state: JobState,
    /// How many of its steps are done.
    pub done: u64,
    /// How many there are: two for each chunk, or 0 until it is planned.
    pub total: u64,
}

/// How far a job is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum JobState {
    /// Another job comes first.
    Queued,
    /// It has changed nothing yet, and can be cancelled.
    Working,
    /// It will happen, even after a crash.
    Finishing,
}

/// What a job is to do.
#[derive(Clone, Debug)]
pub enum Order {
    /// With the block that the caller holds.
    Ops(Arc<[Op]>, Option<BlockKey>),
    Copy(BlockBox),
    /// Makes a file somebody's clipboard.
    Load(Author, Bytes),
    Undo(Option<u64>),
    Redo,
    /// With the time to go back to.
    Rollback(Rollback, u64),
}

#[derive(Debug, Default)]
pub struct Jobs {
    /// The first is at work. Each operator's call and each player has one at most.
    queue: VecDeque<Job>,
    last_id: u64,
    /// Reads of the store that wait for the first to be all in place.
    pub postponed: Vec<(CallId, Read)>,
    /// They also wait for this, so that an export has its nodes where they are.
    reads_after: Barrier,
}

#[derive(Debug)]
struct Job {
    id: u64,
    asker: Asker,
    order: Order,
    step: Step,
    /// What it will do, once that is known. Its chunks are then reserved.
    blueprint: Option<Arc<Blueprint>>,
    done: u64,
    /// A worker that plans it gives up once this is gone.
    wanted: Arc<()>,
}

#[derive(Debug)]
pub enum JobTask {
    Plan(Planning),
    Piece(PieceTask),
    Reload(Vec<ChunkPos>),
}

#[derive(Debug)]
pub enum JobNews {
    Planned(Result<Planned, Refusal>),
    Worked(u32, Result<Worked, Refusal>),
    Reloaded(Vec<(ChunkPos, Result<Snapshot, AdminError>)>),
}

impl JobTask {
    pub fn run(self, source: &Source, reader: &WorldReader<'_>) -> JobNews {
        match self {
            Self::Plan(planning) => JobNews::Planned(planning.run(source, reader)),
            Self::Piece(task) => JobNews::Worked(task.number, task.run(source, reader)),
            Self::Reload(chunks) => JobNews::Reloaded(source.listed(reader, &chunks).collect()),
        }
    }
}

impl Jobs {
    pub fn add(&mut self, asker: Asker, order: Order) {
        self.last_id += 1;
        self.queue.push_back(Job {
            id: self.last_id,
            asker,
            order,
            step: Step::Queued,
            blueprint: None,
            done: 0,
            wanted: Arc::default(),
        });
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    /// The players who have a job.
    pub fn players(&self) -> impl Iterator<Item = PlayerId> {
        self.queue.iter().filter_map(|job| job.asker.author().player())
    }

    /// Whether a box touches a chunk that a job has reserved.
    pub fn reserves(&self, area: BlockBox) -> bool {
        self.blueprint().is_some_and(|blueprint| area.chunks().any(|pos| blueprint.reserved.contains(&pos)))
    }

    /// The same for the game's writes.
    pub fn reservation(&self) -> Option<Arc<dyn Reservation>> {
        Some(self.queue.front()?.blueprint.clone()?)
    }

    pub fn is_long(&self) -> bool {
        self.blueprint().is_some_and(Blueprint::is_long)
    }

    /// Whether the store and the room may each have only a part of a job.
    pub fn is_moving(&self) -> bool {
        self.queue.front().is_some_and(|job| matches!(job.step, Step::Moving(_)))
    }

    /// Whether a job may be going by trees that it has read from the store.
    pub fn reads_trees(&self) -> bool {
        let reverts = |job: &Job| matches!(job.order, Order::Undo(_) | Order::Redo | Order::Rollback(..));
        self.queue.front().is_some_and(reverts) && !self.is_moving()
    }

    /// An edit has changed a chunk within a tick, which a plan that is being made may not have seen.
    pub fn note_edit(&mut self, pos: ChunkPos) {
        if let Some(Job { step: Step::Planning { edited, .. }, .. }) = self.queue.front_mut() {
            edited.insert(pos);
        }
    }

    pub fn list(&self) -> Vec<JobInfo> {
        self.queue.iter().map(Job::info).collect()
    }

    fn blueprint(&self) -> Option<&Blueprint> {
        self.queue.front()?.blueprint.as_deref()
    }
}

impl Job {
    fn total(&self) -> u64 {
        self.blueprint.as_ref().map_or(0, |blueprint| 2 * blueprint.chunks.len() as u64)
    }

    fn info(&self) -> JobInfo {
        let (player, key) = (self.asker.author().player().map(|id| id.to_string()), self.asker.key.clone());
        JobInfo { id: self.id, player, key, state: self.step.state(), done: self.done, total: self.total() }
    }
}

impl World {
    /// Writes a box to a file, once the store has the latest moves of the nodes in it.
    pub fn export_box(&mut self, call: CallId, area: BlockBox, format: Format) {
        self.save_nodes_in(area);
        self.jobs.reads_after = self.ledger.barrier();
        self.jobs.postponed.push((call, Read::Export(area, format)));
    }

    pub fn cancel_job(&mut self, id: u64, out: &mut Output) -> Result<(), AdminError> {
        let Some(job) = self.jobs.queue.iter().find(|job| job.id == id) else {
            return Err(AdminError::new(
                ErrorKind::NotFound,
                format!("there is no job {id}; it may have ended"),
            ));
        };
        if let Step::Moving(_) = job.step {
            let message = format!("job {id} is being put in place, and is about to end; undo it then");
            return Err(AdminError::new(ErrorKind::Conflict, message));
        }
        self.drop_job(id, cancelled("the edit was cancelled"), out);
        Ok(())
    }

    /// Cancels a request if it has changed nothing yet, and is known not to be a repeat of one that has.
    pub fn cancel_request(&mut self, request: RequestId, out: &mut Output) {
        if let Some(job) = self.jobs.queue.iter().find(|job| job.asker.id == request) {
            _ = self.cancel_job(job.id, out);
        } else if self
            .requests
            .waiting
            .iter()
            .any(|waiting| waiting.asker.id == request && !waiting.maybe_repeat)
        {
            self.withdraw(request, Err(cancelled("the edit was cancelled")), out);
        }
    }

    /// Cancels the jobs that would keep the host from stopping for long.
    pub fn cancel_long_jobs(&mut self, out: &mut Output) {
        let is_copy =
            self.jobs.queue.front().is_some_and(|job| matches!(job.order, Order::Copy(_) | Order::Load(..)));
        if is_copy || self.jobs.is_long() && !self.jobs.is_moving() {
            self.drop_job(self.jobs.queue[0].id, cancelled("the server is stopping"), out);
        }
    }

    /// Ends a job that is not published.
    fn drop_job(&mut self, id: u64, refusal: Refusal, out: &mut Output) {
        let index = self.jobs.queue.iter().position(|job| job.id == id);
        let Some(job) = index.and_then(|index| self.jobs.queue.remove(index)) else { return };
        if let Step::Staging(staging) = job.step {
            out.cancelled.extend(staging.out.values());
            let commit = self.ledger.next();
            (commit.staged, commit.drop_staged) = (Vec::new(), true);
        }
        self.answer(job.asker.id, Err(refusal), out);
        // Requests may have waited for its chunks.
        self.requests.has_backlog = true;
    }
}

fn cancelled(why: &str) -> Refusal {
    Refusal::new(RefusalCode::Cancelled, format!("{why}; nothing was changed"))
}
