//! A tick's share of the lighting: finds what each unlit chunk lacks, and lights it here or hands it to a worker.

use foldhash::HashMap;
use worldd_voxel::{ChunkPos, ColumnPos};

use super::batch::{Batch, UNIFORM_COST, heights_around};
use super::column::{State, SurveyOut, around, stored_bytes};
use super::{Lighting, Need};
use crate::medium::Medium;
use crate::sky::{BOTTOM, Heights, cover_of};
use crate::{Blocks, ChunkLight, Survey};

// Work is counted in units of about 0.1 µs.

/// What a settle may spend on lighting chunks itself, and then on preparing work for others.
const URGENT_BUDGET: usize = 20_000;
const BACKLOG_BUDGET: usize = 10_000;

/// What one relight on a worker may take.
const RELIGHT_BUDGET: usize = 30_000;

const EXAMINE_COST: usize = 6;
const SURVEY_COST: usize = 40;

impl Lighting {
    /// Gives versions to what this tick's edits changed, and makes a bounded amount of progress on all that is
    /// unlit. Call it once a tick, after the edits.
    pub fn settle(&mut self, blocks: &Blocks<'_>) {
        self.work = 0;
        for index in 0..self.updated.len() {
            let pos = self.updated[index];
            if let Some(entry) = self.columns.entry_mut(pos)
                && matches!(entry.state, State::Updated(_))
                && let State::Updated(light) = std::mem::replace(&mut entry.state, State::Lit)
            {
                self.publish(pos, *light);
            }
        }
        self.updated.clear();
        self.columns.cool(&mut self.bytes);
        if !self.awaited.is_empty() {
            let loaded: Vec<_> =
                self.awaited.extract_if(.., |pos, _| blocks.content(*pos).is_some()).collect();
            for pos in loaded.into_iter().flat_map(|(_, waiters)| waiters) {
                self.wake(pos, |state| matches!(state, State::AwaitsChunk(_)));
            }
        }
        if !self.urgent.is_empty() {
            self.light_urgent(blocks);
        }
        if !self.backlog.is_empty() {
            self.hand_out_backlog(blocks);
        }
    }

    fn light_urgent(&mut self, blocks: &Blocks<'_>) {
        let (mut batch, mut spent) = (self.new_batch(), 0);
        while spent + batch.cost < URGENT_BUDGET
            && let Some(pos) = self.urgent.pop_front()
        {
            if self.is_ready(pos, &batch, blocks, &mut spent) {
                spent += batch.add(pos, &mut self.columns, blocks);
            }
        }
        let lights = batch.relight.lights(blocks.optics);
        self.relit(batch.relight.finish(Some(lights)));

        // The rest goes to the workers, ahead of first-time light, but for what they have failed at before.
        let mut rest = Vec::new();
        self.urgent.retain(|pos| {
            let stays = self.columns.entry(*pos).is_some_and(|entry| entry.was_overtaken);
            rest.extend((!stays).then_some(*pos));
            stays
        });
        rest.into_iter().rev().for_each(|pos| self.backlog.push_front(pos));
    }

    fn hand_out_backlog(&mut self, blocks: &Blocks<'_>) {
        let (mut batches, mut open, mut spent) = (Vec::<Batch>::new(), HashMap::<_, usize>::default(), 0);
        while spent < BACKLOG_BUDGET
            && let Some(pos) = self.backlog.pop_front()
        {
            // Neighbours share their margins.
            let place = open.entry([pos.x >> 2, pos.y >> 3, pos.z >> 2]).or_insert(usize::MAX);
            if batches.get(*place).is_none_or(|batch| batch.cost >= RELIGHT_BUDGET) {
                *place = batches.len();
                batches.push(self.new_batch());
            }
            if self.is_ready(pos, &batches[*place], blocks, &mut spent) {
                spent += batches[*place].add(pos, &mut self.columns, blocks);
            }
        }
        let relights = batches.into_iter().map(|batch| batch.relight);
        self.needs.extend(relights.filter(|relight| !relight.targets.is_empty()).map(Need::Relight));
    }

    fn new_batch(&mut self) -> Batch {
        self.serial += 1;
        Batch::new(self.serial)
    }

    /// Whether a queued chunk must be relit and can be. If not, it is lit on the spot or set to wait.
    fn is_ready(&mut self, pos: ChunkPos, batch: &Batch, blocks: &Blocks<'_>, spent: &mut usize) -> bool {
        *spent += EXAMINE_COST;
        let Some(column) = self.columns.get_mut(pos.column()) else { return false };
        let Some(entry) = column.entry_mut(pos.y).filter(|entry| matches!(entry.state, State::Queued)) else {
            return false;
        };
        let content = blocks.content(pos);
        entry.is_dark = content
            .is_some_and(|content| Medium::new(pos, content.map(|chunk| &***chunk), blocks.optics).is_dark());
        if entry.is_dark {
            self.publish(pos, ChunkLight::of_sky(0));
            return false;
        }
        if let Some(place) = column.stored.iter().position(|(y, _)| *y == pos.y) {
            let (_, light) = column.stored.swap_remove(place);
            self.bytes -= stored_bytes(&light);
            self.publish(pos, light);
            return false;
        }
        // Its own column comes first and alone, since that survey may bring stored light and save all the rest.
        if !self.knows_shade(pos.column(), pos.y - 1, blocks, spent) {
            self.await_survey(pos, pos.column());
            return false;
        }
        if content.is_none() {
            self.await_chunk(pos, pos);
            return false;
        }
        let (mut unsurveyed, mut unloaded) = (None, None);
        for next in around(pos.column()) {
            let held = batch.held(next);
            if heights_around(pos).all(|y| held.contains(y)) {
                continue;
            }
            if !self.knows_shade(next, pos.y - 1, blocks, spent) {
                unsurveyed = Some(next);
            }
            let Some(column) = self.columns.get(next).filter(|_| unloaded.is_none()) else { continue };
            let is_lit = |y: i32| column.entry(y).is_some_and(|entry| entry.is_exact());
            let is_missing =
                |y: &i32| !held.contains(*y) && !is_lit(*y) && blocks.content(next.chunk(*y)).is_none();
            unloaded = heights_around(pos).find(is_missing).map(|y| next.chunk(y));
        }
        match (unsurveyed, unloaded) {
            (None, None) => return true,
            (Some(column), _) => self.await_survey(pos, column),
            (None, Some(chunk)) => self.await_chunk(pos, chunk),
        }
        if unloaded.is_some() {
            self.pin_around(pos);
        }
        false
    }

    /// Whether a column's shade is known down to height `y`. If not, a survey is now out.
    fn knows_shade(&mut self, pos: ColumnPos, y: i32, blocks: &Blocks<'_>, spent: &mut usize) -> bool {
        let Some(column) = self.columns.get_mut(pos) else { return true };
        while let Some(unseen) = column.sky.lacks(y) {
            if let Some(content) = blocks.content(pos.chunk(unseen)) {
                column
                    .sky
                    .see(unseen, cover_of(pos.chunk(unseen), content.map(|chunk| &***chunk), blocks.optics));
                column.sky.refresh();
                *spent += UNIFORM_COST;
                continue;
            }
            if column.survey.is_none() {
                self.serial += 1;
                let (ticket, tops) = (self.serial, Box::new(column.sky.sure_tops()));
                let loaded = |y| Some((y, blocks.content(pos.chunk(y))?.cloned()));
                let loaded = (BOTTOM..unseen).rev().filter_map(loaded).collect();
                self.needs.push(Need::Survey(Survey { column: pos, ticket, highest: unseen, tops, loaded }));
                column.survey = Some(SurveyOut {
                    ticket,
                    spoiled: Heights::default(),
                    is_pristine: true,
                    waiters: Vec::new(),
                });
                *spent += SURVEY_COST;
            }
            return false;
        }
        true
    }

    fn await_survey(&mut self, pos: ChunkPos, column: ColumnPos) {
        if let Some(survey) = self.columns.get_mut(column).and_then(|column| column.survey.as_mut()) {
            survey.waiters.push(pos);
        }
        self.columns.set_state(pos, State::AwaitsSurvey);
    }

    fn await_chunk(&mut self, pos: ChunkPos, chunk: ChunkPos) {
        self.awaited.entry(chunk).or_default().push(pos);
        self.columns.set_state(pos, State::AwaitsChunk(chunk));
    }
}
