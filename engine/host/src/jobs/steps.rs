//! A job's way from the queue to its answer, as the tick sees it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use foldhash::HashSet;
use worldd_chunk_store::{EditKind, EditRecord};
use worldd_protocol::{Ack, Refusal};
use worldd_voxel::{ChunkPos, Snapshot};

use super::piece::Worked;
use super::plan::{Blueprint, Planned, Planning, Recipe};
use super::{Job, JobNews, JobState, JobTask};
use crate::apply::{intern, overwrite, with_neighbours};
use crate::io::{BULK, Task, URGENT, WorldTask};
use crate::ledger::Barrier;
use crate::residency::Slab;
use crate::world::World;
use crate::{AdminError, AdminReply, Output, Ticket};

/// The most pieces that are being made or wait for a commit. Players' edits share that commit, so it must stay small.
const PIECES_UNDER_WAY: usize = 12;

/// The pieces that one commit moves into place, and that the room reloads in one tick.
const PIECES_PER_MOVE: usize = 6;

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
    keeps_history: bool,
    next: u32,
    pub out: BTreeMap<u32, Ticket>,
    /// For each piece that is made and not durable, when it will be.
    unsaved: VecDeque<Barrier>,
    staged: BTreeMap<u32, Vec<ChunkPos>>,
}

#[derive(Debug)]
pub struct Moving {
    ack: Ack,
    staged: BTreeMap<u32, Vec<ChunkPos>>,
    /// The chunks that a commit is moving, each with whether the room held it then, and so has it pinned.
    moving: Option<(Barrier, Vec<(ChunkPos, bool)>)>,
    reloads: usize,
}

impl Step {
    pub fn state(&self) -> JobState {
        match self {
            Self::Queued => JobState::Queued,
            Self::Moving(_) => JobState::Finishing,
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
            self.answer(job.asker.id, Ok(AdminReply::Edited(ack)), out);
            // Requests may have waited for its chunks.
            self.requests.has_backlog = true;
        }
        if !self.jobs.is_moving() {
            for (call, read) in self.jobs.postponed.drain(..) {
                out.ask(URGENT, Task::Read(self.id, call, read));
            }
        }
    }

    pub fn job_news(&mut self, id: u64, news: JobNews, out: &mut Output) {
        let Some(mut job) = self.jobs.queue.pop_front_if(|job| job.id == id) else { return };
        let outcome = match news {
            JobNews::Planned(Ok(Planned::Clipboard(volume, cells))) => {
                self.ledger.next().clipboards.push((job.asker.author(), volume));
                return self
                    .ledger
                    .open
                    .release
                    .answers
                    .push((job.asker.id, AdminReply::Edited(Ack::new(0, cells))));
            }
            JobNews::Planned(Ok(Planned::Edit(blueprint, keys))) => {
                intern(&mut self.room, &keys).map(|_| self.reserve(&mut job, blueprint))
            }
            JobNews::Worked(number, Ok(worked)) => {
                self.stage(&mut job, number, worked);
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
                Step::Queued => self.planning(self.meta.edits),
                Step::Planning { until, after, .. } => {
                    after.take_if(|barrier| self.ledger.has_passed(*barrier))?;
                    let (order, author, catalog) =
                        (job.order.clone(), job.asker.author(), self.room.catalog().clone());
                    let planning = Planning { order, author, until: *until, seed: self.meta.seed, catalog };
                    self.ask_for(job.id, URGENT, JobTask::Plan(planning), out);
                    return None;
                }
                Step::Reserved(barrier) if !self.ledger.has_passed(*barrier) => return None,
                Step::Reserved(_) => {
                    let (edit, time) =
                        if job.blueprint.as_ref()?.is_dry { (0, 0) } else { self.number_edit() };
                    let (next, out, unsaved, staged) = Default::default();
                    let (ack, keeps_history) = (Ack::new(edit, 0), self.keeps_history());
                    Step::Staging(Staging { ack, time, keeps_history, next, out, unsaved, staged })
                }
                Step::Staging(staging) => {
                    let blueprint = job.blueprint.as_ref()?;
                    self.ask_for_pieces(job.id, blueprint, staging, out);
                    if !staging.out.is_empty() || (staging.next as usize) < blueprint.pieces() {
                        return None;
                    }
                    let Staging { ack, time, keeps_history, .. } = *staging;
                    if blueprint.is_dry {
                        return Some(ack);
                    }
                    let kind = if let Recipe::Revert(revert) = &blueprint.recipe {
                        revert.kind
                    } else {
                        EditKind::Edit
                    };
                    let record = EditRecord {
                        author: job.asker.author(),
                        time,
                        kind,
                        changed: ack.changed,
                        chunks: Vec::new(),
                    };
                    self.ledger.next().edits.extend(keeps_history.then_some((ack.edit, record)));
                    self.receipt(&job.asker, ack);
                    let mut moving =
                        Moving { ack, staged: std::mem::take(&mut staging.staged), moving: None, reloads: 0 };
                    self.move_some(&mut moving, out);
                    Step::Moving(moving)
                }
                Step::Moving(moving) => {
                    if let Some((_, chunks)) =
                        moving.moving.take_if(|(barrier, _)| self.ledger.has_passed(*barrier))
                    {
                        moving.reloads += usize::from(self.moved(job.id, chunks, out));
                    }
                    let is_between_moves = moving.moving.is_none() && moving.reloads == 0;
                    if is_between_moves && moving.staged.is_empty() {
                        return Some(moving.ack);
                    } else if is_between_moves {
                        self.move_some(moving, out);
                        let left = moving.staged.values().map(Vec::len).sum::<usize>() as u64;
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
        job: u64,
        blueprint: &Arc<Blueprint>,
        staging: &mut Staging,
        out: &mut Output,
    ) {
        staging.unsaved.retain(|barrier| !self.ledger.has_passed(*barrier));
        // Somebody is watching for a small job's result, and a large one yields to the chunks that players wait for.
        let priority = if blueprint.pieces() > super::SHORT_JOB_PIECES { BULK } else { URGENT };
        while staging.out.len() + staging.unsaved.len() < PIECES_UNDER_WAY
            && (staging.next as usize) < blueprint.pieces()
        {
            let (blueprint, catalog) = (blueprint.clone(), self.room.catalog().clone());
            let task = JobTask::Piece {
                blueprint,
                catalog,
                number: staging.next,
                keeps_history: staging.keeps_history,
            };
            staging.out.insert(staging.next, self.ask_for(job, priority, task, out));
            staging.next += 1;
        }
    }

    fn stage(&mut self, job: &mut Job, number: u32, worked: Worked) {
        let (Step::Staging(staging), Some(blueprint)) = (&mut job.step, &job.blueprint) else { return };
        staging.out.remove(&number);
        staging.ack.changed += worked.changed;
        staging.ack.skipped += worked.skipped;
        if !worked.chunks.is_empty() && !blueprint.is_dry {
            self.ledger.next().staged.push((number, worked.piece));
            staging.unsaved.push_back(self.ledger.barrier());
            staging.staged.insert(number, worked.chunks);
        }
        let steps = blueprint.piece(number).len() as u64 * if blueprint.is_dry { 2 } else { 1 };
        self.report_progress(job, job.done + steps);
    }

    /// Has the next commit move some pieces into place. The first such commit publishes the job.
    fn move_some(&mut self, moving: &mut Moving, out: &mut Output) {
        let (commit, mut chunks) = (self.ledger.next(), Vec::new());
        for (number, places) in std::iter::from_fn(|| moving.staged.pop_first()).take(PIECES_PER_MOVE) {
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
        for (pos, found) in chunks {
            match found {
                Ok(chunk) => overwrite(&mut self.room, pos, &chunk, true),
                Err(error) => {
                    self.room.unload(pos);
                    self.mark_unreadable(pos, error);
                }
            }
            self.residency.unpin(Slab::of(pos), out);
        }
        self.room.flush();
    }

    fn report_progress(&mut self, job: &mut Job, done: u64) {
        job.done = done;
        if let Some((player, request)) = job.asker.player
            && let Some(viewer) = self.players.get(&player).and_then(|player| player.viewer())
        {
            self.room.progress(viewer, request, done, job.total());
        }
    }

    fn ask_for(&self, job: u64, priority: u32, task: JobTask, out: &mut Output) -> Ticket {
        out.ask_in(self.id, priority, WorldTask::Job(job, Box::new(task)))
    }
}
