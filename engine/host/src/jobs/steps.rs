//! A job's way from the queue to its answer, as the tick sees it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use foldhash::HashSet;
use worldd_chunk_store::{EditKind, EditRecord};
use worldd_protocol::{Ack, Refusal, RefusalCode};
use worldd_voxel::{ChunkPos, Snapshot};

use super::piece::{PieceTask, Worked};
use super::plan::{Blueprint, Planned, Planning, Recipe};
use super::{Job, JobNews, JobState, JobTask, Order};
use crate::access::Action;
use crate::apply::{overwrite, with_neighbours};
use crate::io::{BULK, Task, URGENT, WorldTask};
use crate::ledger::Barrier;
use crate::requests::{Asker, RequestId, volume_of};
use crate::residency::Slab;
use crate::world::World;
use crate::{AdminError, AdminReply, Output, Role, Ticket};

/// The most pieces that are being made or wait for a commit.
const PIECES_UNDER_WAY: usize = 12;

/// A job's share of one commit. It always gets one piece.
#[derive(Clone, Copy)]
struct Share {
    pieces: usize,
    bytes: usize,
}

/// Players' answers wait for the commit, and their tick reloads the pieces that it has moved.
const SHARE_AMONG_PLAYERS: Share = Share { pieces: 4, bytes: 384 << 10 };
const SHARE_ALONE: Share = Share { pieces: PIECES_UNDER_WAY, bytes: 4 << 20 };

impl Share {
    /// Takes out room for one more piece, if there is any.
    fn take(&mut self, bytes: usize) -> bool {
        let has_room = self.pieces > 0 && self.bytes > 0;
        *self = Self { pieces: self.pieces.saturating_sub(1), bytes: self.bytes.saturating_sub(bytes) };
        has_room
    }
}

/// The size and the chunks of each piece that is staged, by its number.
type Staged = BTreeMap<u32, (usize, Vec<ChunkPos>)>;

#[derive(Debug)]
pub enum Step {
    Queued,
    /// The plan is asked for once `after` has passed. `edited` are the chunks that it may not see as they are.
    Planning {
        until: u64,
        after: Option<Barrier>,
        edited: HashSet<ChunkPos>,
    },
    /// The chunks are reserved, and the store has them all once this has passed.
    Reserved(Barrier),
    Staging(Staging),
    Moving(Moving),
}

#[derive(Debug)]
pub struct Staging {
    ack: Ack,
    time: u64,
    cells: u64,
    keeps_history: bool,
    next: u32,
    pub out: BTreeMap<u32, Ticket>,
    /// The pieces that wait for room in a commit.
    made: VecDeque<(u32, Worked)>,
    staged: Staged,
}

#[derive(Debug)]
pub struct Moving {
    ack: Ack,
    staged: Staged,
    /// The chunks that a commit is moving, each with whether the room held it then, and so has it pinned.
    moving: Option<(Barrier, Vec<(ChunkPos, bool)>)>,
    reloads: usize,
    /// Whether the commit that publishes it is durable.
    is_stored: bool,
}

impl Step {
    pub fn state(&self) -> JobState {
        match self {
            Self::Queued => JobState::Queued,
            Self::Moving(moving) if moving.is_stored => JobState::Finishing,
            _ => JobState::Working,
        }
    }
}

impl World {
    /// Takes the first job as far as it can go without news.
    pub fn advance_jobs(&mut self, out: &mut Output) {
        while let Some(mut job) = self.jobs.queue.pop_front() {
            let Some(ack) = self.advance(&mut job, out) else {
                self.jobs.queue.push_front(job);
                break;
            };
            self.show_nodes();
            self.answer(job.asker.id, Ok(AdminReply::Edited(ack)), out);
            // Requests may have waited for its chunks.
            self.requests.has_backlog = true;
        }
        if !self.jobs.is_moving() && self.ledger.has_passed(self.jobs.reads_after) {
            for (call, read) in self.jobs.postponed.drain(..) {
                out.ask(URGENT, Task::Read(self.id, call, read));
            }
        }
    }

    pub fn job_news(&mut self, id: u64, news: JobNews, out: &mut Output) {
        let Some(mut job) = self.jobs.queue.pop_front_if(|job| job.id == id) else { return };
        let outcome = match news {
            JobNews::Planned(Ok(Planned::Clipboard(owner, volume, reply))) => {
                self.ledger.next().clipboards.push((owner, volume));
                return self.ledger.open.release.answers.push((job.asker.id, reply));
            }
            // Others could make up nodes with any traits.
            JobNews::Planned(Ok(Planned::Edit(blueprint, _)))
                if blueprint.nodes.is_foreign() && job.asker.role != Role::Admin =>
            {
                Err(Refusal::new(
                    RefusalCode::Denied,
                    "only the operator may paste nodes that come with the edit",
                ))
            }
            JobNews::Planned(Ok(Planned::Edit(blueprint, keys))) => {
                let volume = if let Recipe::Ops(edit) = &blueprint.recipe { volume_of(edit) } else { 0 };
                let allowed = self.charter.policy.authorize(job.asker.role, Action::Volume(volume), None);
                allowed
                    .and_then(|()| self.intern_for(job.asker.role, &keys))
                    .map(|()| self.reserve(&mut job, blueprint))
            }
            JobNews::Worked(number, Ok(worked)) => {
                self.receive_piece(&mut job, number, worked);
                Ok(())
            }
            JobNews::Reloaded(chunks) => {
                self.swap_in(&mut job, chunks, out);
                Ok(())
            }
            JobNews::Planned(Err(refusal)) | JobNews::Worked(_, Err(refusal)) => Err::<(), Refusal>(refusal),
        };
        self.jobs.queue.push_front(job);
        outcome.unwrap_or_else(|refusal| self.drop_job(id, refusal, out));
    }

    /// Returns the answer once the job has ended.
    fn advance(&mut self, job: &mut Job, out: &mut Output) -> Option<Ack> {
        loop {
            job.step = match &mut job.step {
                Step::Queued => {
                    if let Order::Copy(area) = job.order {
                        self.save_nodes_in(area);
                    }
                    self.planning(self.meta.edits)
                }
                Step::Planning { until, after, .. } => {
                    after.take_if(|barrier| self.ledger.has_passed(*barrier))?;
                    let (order, author, catalog) =
                        (job.order.clone(), job.asker.author(), self.room.catalog().clone());
                    let planning = Planning {
                        order,
                        author,
                        until: *until,
                        seed: self.meta.seed,
                        catalog,
                        wanted: Arc::downgrade(&job.wanted),
                    };
                    self.ask_for(job.id, URGENT, JobTask::Plan(planning), out);
                    return None;
                }
                Step::Reserved(barrier) if !self.ledger.has_passed(*barrier) => return None,
                Step::Reserved(_) => {
                    let (edit, time) =
                        if job.blueprint.as_ref()?.is_dry { (0, 0) } else { self.number_edit() };
                    let (cells, next, out, made, staged) = Default::default();
                    let (ack, keeps_history) = (Ack::new(edit, 0), self.keeps_history());
                    Step::Staging(Staging { ack, time, cells, keeps_history, next, out, made, staged })
                }
                Step::Staging(staging) => {
                    let blueprint = job.blueprint.as_ref()?;
                    self.stage(staging);
                    self.ask_for_pieces((job.id, &job.asker), blueprint, staging, out);
                    if !staging.out.is_empty()
                        || !staging.made.is_empty()
                        || (staging.next as usize) < blueprint.pieces()
                    {
                        return None;
                    }
                    let Staging { ack, time, cells, keeps_history, .. } = *staging;
                    if blueprint.is_dry {
                        return Some(ack);
                    }
                    let kind = if let Recipe::Revert(revert) = &blueprint.recipe {
                        revert.kind
                    } else {
                        EditKind::Edit
                    };
                    let record =
                        EditRecord { author: job.asker.author(), time, kind, cells, chunks: Vec::new() };
                    self.ledger.next().edits.extend(keeps_history.then_some((ack.edit, record)));
                    self.receipt(&job.asker, ack);
                    self.publish_nodes(&blueprint.nodes, ack.edit, keeps_history);
                    let mut moving = Moving {
                        ack,
                        staged: std::mem::take(&mut staging.staged),
                        moving: None,
                        reloads: 0,
                        is_stored: false,
                    };
                    self.move_some(&mut moving, out);
                    Step::Moving(moving)
                }
                Step::Moving(moving) => {
                    if let Some((_, chunks)) =
                        moving.moving.take_if(|(barrier, _)| self.ledger.has_passed(*barrier))
                    {
                        moving.is_stored = true;
                        moving.reloads += usize::from(self.moved(job.id, chunks, out));
                    }
                    let is_between_moves = moving.moving.is_none();
                    if is_between_moves && moving.staged.is_empty() {
                        return (moving.reloads == 0).then_some(moving.ack);
                    } else if is_between_moves && moving.reloads <= 1 {
                        self.move_some(moving, out);
                        let left =
                            moving.staged.values().map(|(_, chunks)| chunks.len()).sum::<usize>() as u64;
                        self.report_progress(job, job.total() - left);
                    }
                    return None;
                }
            };
        }
    }

    fn planning(&self, until: u64) -> Step {
        Step::Planning { until, after: Some(self.ledger.barrier()), edited: HashSet::default() }
    }

    /// A first plan that edits have overtaken is made again, now that its chunks are reserved and none can.
    fn reserve(&mut self, job: &mut Job, blueprint: Arc<Blueprint>) {
        let Step::Planning { until, edited, .. } = &job.step else { return };
        let is_overtaken =
            edited.iter().copied().flat_map(with_neighbours).any(|pos| blueprint.reserved.contains(&pos));
        job.step = match (is_overtaken, job.blueprint.replace(blueprint)) {
            (true, None) => self.planning(*until),
            (true, Some(_)) => Step::Reserved(self.ledger.barrier()),
            (false, _) => Step::Reserved(Barrier::default()),
        };
    }

    fn ask_for_pieces(
        &mut self,
        (job, asker): (u64, &Asker),
        blueprint: &Arc<Blueprint>,
        staging: &mut Staging,
        out: &mut Output,
    ) {
        // Somebody is watching for a small job's result, and a large one yields to the chunks that players wait for.
        let priority = if blueprint.is_long() { BULK } else { URGENT };
        while staging.out.len() + staging.made.len() < PIECES_UNDER_WAY
            && (staging.next as usize) < blueprint.pieces()
        {
            let (blueprint, catalog) = (blueprint.clone(), self.room.catalog().clone());
            let task = JobTask::Piece(PieceTask {
                permit: self.permit(asker),
                blueprint,
                catalog,
                number: staging.next,
                keeps_history: staging.keeps_history,
                dense: self.meta.settings.dense,
            });
            staging.out.insert(staging.next, self.ask_for(job, priority, task, out));
            staging.next += 1;
        }
    }

    fn receive_piece(&mut self, job: &mut Job, number: u32, worked: Worked) {
        let (Step::Staging(staging), Some(blueprint)) = (&mut job.step, &job.blueprint) else { return };
        staging.out.remove(&number);
        staging.cells += worked.cells;
        staging.ack.changed += worked.changed;
        staging.ack.skipped += worked.skipped;
        if !worked.chunks.is_empty() && !blueprint.is_dry {
            staging.made.push_back((number, worked));
        }
        let steps = blueprint.piece(number).len() as u64 * if blueprint.is_dry { 2 } else { 1 };
        self.report_progress(job, job.done + steps);
    }

    fn share(&self) -> Share {
        if self.players.is_empty() { SHARE_ALONE } else { SHARE_AMONG_PLAYERS }
    }

    /// Puts pieces in the next commit, as far as it has room.
    fn stage(&mut self, staging: &mut Staging) {
        if staging.made.is_empty() {
            return;
        }
        let (mut share, commit) = (self.share(), self.ledger.next());
        commit.staged.iter().for_each(|(_, piece)| _ = share.take(piece.byte_count()));
        while let Some((number, worked)) =
            staging.made.pop_front_if(|(_, next)| share.take(next.piece.byte_count()))
        {
            staging.staged.insert(number, (worked.piece.byte_count(), worked.chunks));
            commit.staged.push((number, worked.piece));
        }
    }

    /// Has the next commit move some pieces into place. The first such commit publishes the job.
    fn move_some(&mut self, moving: &mut Moving, out: &mut Output) {
        let (mut share, commit, mut chunks) = (self.share(), self.ledger.next(), Vec::new());
        while let Some(first) = moving.staged.first_entry().filter(|first| share.take(first.get().0)) {
            let (number, (_, places)) = first.remove_entry();
            commit.moved.push((moving.ack.edit, number));
            chunks.extend(places.into_iter().map(|pos| (pos, self.room.grid().snapshot(pos).is_some())));
        }
        chunks
            .iter()
            .filter(|(_, held)| *held)
            .for_each(|(pos, _)| self.residency.pin(Slab::of(*pos), URGENT, out));
        self.meta.published = (!moving.staged.is_empty()).then_some(moving.ack.edit);
        moving.moving = Some((self.ledger.barrier(), chunks));
    }

    /// Some chunks are in place in the store. Returns whether the room holds any, which are then reloaded.
    fn moved(&mut self, job: u64, chunks: Vec<(ChunkPos, bool)>, out: &mut Output) -> bool {
        self.room.stored(chunks.iter().map(|(pos, _)| *pos));
        let (mut reload, mut absent) = (Vec::new(), BTreeSet::new());
        for (pos, was_held) in chunks {
            // One that was loaded in the meantime may be old or new, and its light may be of either.
            let is_held = self.room.grid().snapshot(pos).is_some();
            if !was_held {
                self.room.lighting_mut().into_iter().for_each(|lighting| lighting.invalidate(pos));
                match is_held {
                    true => self.residency.pin(Slab::of(pos), URGENT, out),
                    false => _ = absent.insert(Slab::of(pos)),
                }
            }
            reload.extend(is_held.then_some(pos));
        }
        absent.into_iter().for_each(|slab| self.residency.restart(slab, out));
        (!reload.is_empty()).then(|| self.ask_for(job, URGENT, JobTask::Reload(reload), out)).is_some()
    }

    fn swap_in(
        &mut self,
        job: &mut Job,
        chunks: Vec<(ChunkPos, Result<Snapshot, AdminError>)>,
        out: &mut Output,
    ) {
        let Step::Moving(moving) = &mut job.step else { return };
        moving.reloads -= 1;
        let mut read = Vec::new();
        for (pos, found) in chunks {
            match found {
                Ok(chunk) => read.push((pos, Arc::new(chunk))),
                Err(error) => {
                    self.room.unload(pos);
                    self.mark_unreadable(pos, error);
                }
            }
            self.residency.unpin(Slab::of(pos), out);
        }
        // A large job's chunks go to clients as they were read, already encoded. A small one's go as deltas.
        if job.blueprint.as_deref().is_some_and(Blueprint::is_long) {
            self.room.replace(read);
        } else {
            read.iter().for_each(|(pos, chunk)| overwrite(&mut self.room, *pos, chunk, true));
            self.room.flush();
        }
    }

    fn report_progress(&mut self, job: &mut Job, done: u64) {
        job.done = done;
        if let (RequestId::Named(_), Some((player, request))) = (job.asker.id, job.asker.player)
            && job.asker.key.is_none()
            && let Some(viewer) = self.viewer(player)
        {
            self.room.progress(viewer, request, done, job.total());
        }
    }

    fn ask_for(&self, job: u64, priority: u32, task: JobTask, out: &mut Output) -> Ticket {
        out.ask_in(self.id, priority, WorldTask::Job(job, Box::new(task)))
    }
}
