//! A room's light: which chunks are wanted, which are lit, and what the rest wait for.

mod batch;
mod column;
mod edits;
mod seeds;
mod settle;

use std::collections::{BTreeMap, VecDeque};

use foldhash::HashMap;
use worldd_voxel::{ChunkPos, ColumnPos};

use self::column::{Column, Columns, Entry, State, around};
use crate::sky::{BOTTOM, TOP};
use crate::{ChunkLight, Relight, Relit, Survey, Surveyed};

/// A room's light, as a deterministic state machine with no I/O. It costs nothing while nothing is wanted.
#[derive(Debug, Default)]
pub struct Lighting {
    /// Every column that is within one of a wanted chunk.
    columns: Columns,
    /// Chunks that lost their light to an edit. The tick lights them if it can.
    urgent: VecDeque<ChunkPos>,
    /// Chunks for the workers.
    backlog: VecDeque<ChunkPos>,
    /// Chunks with new light that has no version yet.
    updated: Vec<ChunkPos>,
    /// Chunks that have yet to load, with those that wait for each.
    awaited: BTreeMap<ChunkPos, Vec<ChunkPos>>,
    /// How many chunks pin each slab.
    pins: HashMap<ChunkPos, u32>,
    needs: Vec<Need>,
    changes: Vec<LightChange>,
    /// The last version or ticket. No chunk has the same version for two lights, even across a release.
    serial: u64,
    /// The version of every first light, until a chunk is released. Equal versions let chunks be sent as runs.
    first_version: Option<u64>,
    /// What small updates have cost since the last settle.
    work: usize,
    /// The memory of the entries and their light.
    bytes: usize,
}

/// One wanted chunk's step from one version of its light to the next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LightChange {
    /// The chunk.
    pub pos: ChunkPos,
    /// The version before.
    pub from_version: u64,
    /// The version now.
    pub to_version: u64,
    /// The bytes for [`ChunkLight::apply_delta`], or `None` if the light is better sent whole.
    pub delta: Option<Vec<u8>>,
}

/// Something that the host must do. Every survey and relight must come back.
#[derive(Debug)]
pub enum Need {
    /// Load the slab of four chunks that holds this one, and keep it.
    Pin(ChunkPos),
    /// Undo a pin.
    Unpin(ChunkPos),
    /// Run this, and give the result to [`Lighting::surveyed`].
    Survey(Survey),
    /// Run this, and give the result to [`Lighting::relit`].
    Relight(Relight),
}

impl Lighting {
    /// Asks for a chunk's light until a matching [`Lighting::release`]. The caller keeps the chunk's own blocks
    /// loaded. Chunks outside the world never get light.
    pub fn want(&mut self, pos: ChunkPos) {
        if !pos.in_world() {
            return;
        }
        if let Some(entry) = self.columns.entry_mut(pos) {
            entry.wants += 1;
            return;
        }
        if self.columns.get(pos.column()).is_none_or(|column| column.entries.is_empty()) {
            around(pos.column()).for_each(|column| self.columns.keep(column));
        }
        if let Some(column) = self.columns.get_mut(pos.column()) {
            column.insert(pos.y);
        }
        self.bytes += size_of::<Entry>();
        self.backlog.push_back(pos);
    }

    /// Undoes one [`Lighting::want`].
    pub fn release(&mut self, pos: ChunkPos) {
        let Some(column) = self.columns.get_mut(pos.column()) else { return };
        let Ok(place) = column.place(pos.y) else { return };
        column.entries[place].wants -= 1;
        if column.entries[place].wants > 0 {
            return;
        }
        let entry = column.entries.remove(place);
        if column.entries.is_empty() {
            self.bytes -= around(pos.column()).map(|column| self.columns.let_go(column)).sum::<usize>();
        }
        self.bytes -= size_of::<Entry>() + usize::from(entry.light_bytes);
        self.first_version = None;
        if let State::AwaitsChunk(awaited) = entry.state
            && let Some(waiters) = self.awaited.get_mut(&awaited)
        {
            waiters.retain(|waiter| *waiter != pos);
            if waiters.is_empty() {
                self.awaited.remove(&awaited);
            }
        }
        if entry.has_pins {
            self.unpin_around(pos);
        }
    }

    /// A wanted chunk's light and its version, but only while it is exact for the blocks as they are. An edit that
    /// changes it takes it away until the next [`Lighting::settle`] at least.
    pub fn light(&self, pos: ChunkPos) -> Option<(&ChunkLight, u64)> {
        let entry = self.columns.entry(pos).filter(|entry| matches!(entry.state, State::Lit))?;
        Some((entry.light.as_ref()?, entry.version))
    }

    /// One change for every new version of a wanted chunk that had an earlier one, in order.
    pub fn take_changes(&mut self) -> Vec<LightChange> {
        std::mem::take(&mut self.changes)
    }

    /// What the host must do, in order.
    pub fn take_needs(&mut self) -> Vec<Need> {
        std::mem::take(&mut self.needs)
    }

    /// Takes the result of a survey. One that is late or outdated does no harm.
    pub fn surveyed(&mut self, done: Surveyed) {
        let Some(column) = self.columns.get_mut(done.column) else { return };
        let Some(survey) = column.survey.take_if(|survey| survey.ticket == done.ticket) else { return };
        let mut covers = done.covers.into_iter().peekable();
        for y in done.heights.rev() {
            let cover = covers.next_if(|(height, _)| *height == y).map(|(_, cover)| cover);
            // An edit made meanwhile has told of its chunk already.
            if !column.sky.seen.contains(y) && !survey.spoiled.contains(y) {
                column.sky.see(y, cover);
            }
        }
        column.sky.refresh();
        if survey.is_pristine {
            self.bytes -= column.stored_bytes();
            column.stored = done.stored;
            self.bytes += column.stored_bytes();
        }
        survey
            .waiters
            .into_iter()
            .for_each(|pos| self.wake(pos, |state| matches!(state, State::AwaitsSurvey)));
    }

    /// Takes the result of a relight. One that is late or outdated does no harm.
    pub fn relit(&mut self, done: Relit) {
        let is_current = |state: &State| matches!(state, State::Working(ticket) if *ticket == done.ticket);
        let Some(lights) = done.lights else {
            return done.targets.into_iter().for_each(|pos| self.wake(pos, is_current));
        };
        for (pos, light) in done.targets.into_iter().zip(lights) {
            if self.columns.entry(pos).is_some_and(|entry| is_current(&entry.state)) {
                self.publish(pos, light);
            }
        }
    }

    /// Whether another [`Lighting::settle`] would do something with no new input. A chunk that loads is input.
    pub fn is_busy(&self) -> bool {
        !(self.urgent.is_empty() && self.backlog.is_empty() && self.updated.is_empty())
    }

    /// About how much memory the light takes.
    pub fn bytes(&self) -> usize {
        self.bytes + self.columns.len() * Column::TYPICAL_BYTES
    }

    /// Queues a chunk again, if it is in the state that it was left in.
    fn wake(&mut self, pos: ChunkPos, is_expected: impl Fn(&State) -> bool) {
        if let Some(entry) = self.columns.entry_mut(pos).filter(|entry| is_expected(&entry.state)) {
            entry.state = State::Queued;
            let is_urgent = entry.light.is_some() || entry.was_overtaken;
            if is_urgent { &mut self.urgent } else { &mut self.backlog }.push_back(pos);
        }
    }

    /// Makes `light` a chunk's exact light, under a new version if it differs from the last.
    fn publish(&mut self, pos: ChunkPos, light: ChunkLight) {
        let Some(entry) = self.columns.entry_mut(pos) else { return };
        (entry.state, entry.was_overtaken) = (State::Lit, false);
        let delta = entry.light.as_ref().map(|before| light.delta_from(before));
        if !matches!(&delta, Some(Some(delta)) if delta.is_empty()) {
            self.serial += 1;
            let to_version =
                if delta.is_some() { self.serial } else { *self.first_version.get_or_insert(self.serial) };
            let from_version = std::mem::replace(&mut entry.version, to_version);
            self.changes.extend(delta.map(|delta| LightChange { pos, from_version, to_version, delta }));
            entry.light = Some(light);
            entry.recount(&mut self.bytes);
        }
        if std::mem::take(&mut entry.has_pins) {
            self.unpin_around(pos);
        }
        self.columns.touch(pos);
    }

    fn pin_around(&mut self, pos: ChunkPos) {
        if self.columns.entry_mut(pos).is_none_or(|entry| std::mem::replace(&mut entry.has_pins, true)) {
            return;
        }
        for slab in slabs_around(pos) {
            let count = self.pins.entry(slab).or_default();
            *count += 1;
            if *count == 1 {
                self.needs.push(Need::Pin(slab));
            }
        }
    }

    fn unpin_around(&mut self, pos: ChunkPos) {
        for slab in slabs_around(pos) {
            let Some(count) = self.pins.get_mut(&slab) else { continue };
            *count -= 1;
            if *count == 0 {
                self.pins.remove(&slab);
                self.needs.push(Need::Unpin(slab));
            }
        }
    }
}

/// The lowest chunk of each slab that holds a chunk or one of its neighbours.
fn slabs_around(pos: ChunkPos) -> impl Iterator<Item = ChunkPos> {
    let slabs = (pos.y - 1).max(BOTTOM) >> 2..=(pos.y + 1).min(TOP) >> 2;
    around(pos.column())
        .flat_map(move |column: ColumnPos| slabs.clone().map(move |slab| column.chunk(4 * slab)))
}
