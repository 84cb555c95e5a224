//! A game's reads and writes of the world's blocks, and the places that it keeps loaded.

use std::sync::Arc;

use foldhash::HashMap;
use worldd_voxel::{
    BlockBox, BlockKey, BlockPos, CellSet, ChangeSet, Chunk, ChunkChange, ChunkPos, LocalPos, NotLoaded,
    Snapshot, StateId,
};

use super::{Stage, StageError};
use crate::Demand;

/// The most cells in one fill, and the most that may wait to be written: a cube of 128.
pub(super) const MAX_WRITES: u64 = 1 << 21;

/// The most chunks that a game may keep loaded, and the most that its writes may wait for.
const MAX_CHUNKS: u64 = 65_536;

/// Which chunks a job has reserved.
pub trait Reservation: Send + Sync {
    /// Whether this is one.
    fn holds(&self, pos: ChunkPos) -> bool;
}

/// What a game has written to one chunk.
#[derive(Debug)]
pub struct ChunkWrites {
    /// Only the `written` cells of this count.
    states: Chunk,
    written: CellSet,
    /// Those of which the game is to hear.
    reported: CellSet,
    /// Counts up with each chunk that begins to wait.
    number: u64,
}

#[derive(Default)]
pub(super) struct Writes {
    chunks: HashMap<ChunkPos, Box<ChunkWrites>>,
    cells: u64,
    last_number: u64,
    reserved: Option<Arc<dyn Reservation>>,
    kept: Vec<BlockBox>,
}

impl Stage {
    /// The block in a cell, with the game's own writes so far.
    pub fn block(&self, at: impl Into<BlockPos>) -> Result<&BlockKey, NotLoaded> {
        self.state(at.into()).map(|state| self.key(state))
    }

    /// The key that a [`Structure`](worldd_scene::Structure), a footing or a hit means by an id. Another id is air.
    pub fn key(&self, state: StateId) -> &BlockKey {
        let is_known = self.catalog.table().key(state).is_some();
        self.catalog.effective_key(if is_known { state } else { StateId::AIR })
    }

    /// The world's id for a block, as a [`Structure`](worldd_scene::Structure) takes it.
    pub fn state_id(&mut self, block: &str) -> Result<StateId, StageError> {
        match self.catalog.table().id(block) {
            Some(state) => Ok(state),
            None => Ok(self.intern(&self.catalog.resolve(block)?)?),
        }
    }

    /// Sets a cell. Bodies, walkers, rays and clients see that before anything next moves, and
    /// [`Game::block_changed`](crate::Game::block_changed) hears of it.
    ///
    /// Where the place has not loaded or a large edit has reserved it, the write waits for that.
    pub fn set_block(&mut self, at: impl Into<BlockPos>, block: &str) -> Result<(), StageError> {
        let state = self.state_id(block)?;
        self.set_state(at.into(), state, true)
    }

    /// Sets a box of up to 128³ cells to one block, as [`Stage::set_block`] does, but with no events.
    pub fn fill(&mut self, area: BlockBox, block: &str) -> Result<(), StageError> {
        let state = self.state_id(block)?;
        self.fill_with(area, state)
    }

    /// As [`Stage::set_block`], for an id that the world has.
    #[doc(hidden)]
    #[inline]
    pub fn set_state(&mut self, at: BlockPos, state: StateId, is_reported: bool) -> Result<(), StageError> {
        if !at.in_world() || self.writes.cells >= MAX_WRITES || self.writes.chunks.len() as u64 >= MAX_CHUNKS
        {
            self.check_writes(at.into())?;
        }
        self.write(at, state, is_reported);
        Ok(())
    }

    /// As [`Stage::fill`], for an id that the world has.
    #[doc(hidden)]
    pub fn fill_with(&mut self, area: BlockBox, state: StateId) -> Result<(), StageError> {
        self.check_writes(area)?;
        for (pos, part) in area.chunks().filter_map(|pos| Some((pos, area.intersection(pos.bounds())?))) {
            let (writes, count) = self.writes_to(pos);
            part.cells().for_each(|at| *count += u64::from(writes.set(at.local(), state, false)));
        }
        Ok(())
    }

    /// A copy of a chunk, with the game's own writes so far.
    #[doc(hidden)]
    pub fn chunk(&self, pos: ChunkPos) -> Result<Chunk, StageError> {
        let mut chunk = Chunk::clone(self.grid.snapshot(pos).ok_or(NotLoaded(pos))?.0);
        let written = self.writes.chunks.get(&pos).into_iter().flat_map(|writes| writes.cells());
        written.for_each(|(at, state, _)| _ = chunk.set(at, state));
        Ok(chunk)
    }

    /// Writes every cell of a chunk, with no events. The world must have all of its ids.
    #[doc(hidden)]
    pub fn set_chunk(&mut self, pos: ChunkPos, chunk: Chunk) -> Result<(), StageError> {
        if !pos.in_world() {
            return Err(StageError::Invalid(format!("the chunk {pos} is outside the world")));
        }
        self.check_room(4096, 1)?;
        let (writes, count) = self.writes_to(pos);
        *count += 4096 - writes.written.len() as u64;
        (writes.states, writes.written, writes.reported) = (chunk, CellSet::FULL, CellSet::EMPTY);
        Ok(())
    }

    /// Whether [`Stage::state_id`] would find a block in the table.
    #[doc(hidden)]
    pub fn has_key(&self, block: &str) -> bool {
        self.catalog.resolve(block).is_ok_and(|key| self.catalog.table().id(key.as_str()).is_some())
    }

    /// How many keys the world's table has.
    #[doc(hidden)]
    pub fn state_count(&self) -> usize {
        self.catalog.optics().len()
    }

    /// Whether all of a box has loaded, with its persistent nodes.
    pub fn is_loaded(&self, area: BlockBox) -> bool {
        area.chunks().all(|pos| self.grid.snapshot(pos).is_some())
    }

    /// Loads a box, and keeps it so with no player near. Nothing moves in a place that has not loaded.
    pub fn keep_loaded(&mut self, area: BlockBox) -> Result<(), StageError> {
        check_in_world(area)?;
        if self.writes.kept.iter().chain([&area]).map(|area| area.chunk_count()).sum::<u64>() > MAX_CHUNKS {
            return Err(StageError::Invalid(format!("a game may keep up to {MAX_CHUNKS} chunks loaded")));
        }
        self.demands.extend(area.chunks().map(|pos| Demand::Want(pos, 0)));
        self.writes.kept.push(area);
        Ok(())
    }

    /// Takes back one [`Stage::keep_loaded`] of the same box. Returns whether there was one.
    pub fn let_unload(&mut self, area: BlockBox) -> bool {
        let Some(index) = self.writes.kept.iter().position(|kept| *kept == area) else { return false };
        self.writes.kept.swap_remove(index);
        self.demands.extend(area.chunks().map(Demand::Release));
        true
    }

    /// The id of a key. Only a new key copies a catalog that others share.
    pub(crate) fn intern(&mut self, key: &BlockKey) -> Result<StateId, worldd_voxel::KeyError> {
        match self.catalog.table().id(key.as_str()) {
            Some(state) => Ok(state),
            None => Arc::make_mut(&mut self.catalog).intern(key),
        }
    }

    pub(crate) fn load(&mut self, pos: ChunkPos, chunk: Arc<Snapshot>) {
        self.grid.insert(pos, chunk);
        self.physics.chunk_loaded(pos);
        // It may have been edited while it was away.
        self.stir(pos.bounds());
    }

    pub(crate) fn unload(&mut self, pos: ChunkPos) {
        self.grid.remove(pos);
        self.physics.chunk_unloaded(pos);
    }

    pub(crate) fn keeps_a_place(&self) -> bool {
        !self.writes.kept.is_empty()
    }

    pub(crate) fn reserve(&mut self, reserved: Option<Arc<dyn Reservation>>) {
        self.writes.reserved = reserved;
    }

    pub(super) fn kept(&self) -> &[BlockBox] {
        &self.writes.kept
    }

    /// A mark for the writes so far. It rises with each chunk that begins to wait.
    #[doc(hidden)]
    pub fn last_write(&self) -> u64 {
        self.writes.last_number
    }

    /// A mark for the writes so far, and the highest mark all of whose writes have been taken.
    pub(crate) fn write_marks(&self) -> (u64, u64) {
        let Writes { chunks, last_number, .. } = &self.writes;
        (*last_number, chunks.values().map(|writes| writes.number - 1).min().unwrap_or(*last_number))
    }

    /// Takes the writes to the chunks that no job has reserved, and that `is_there` says have come.
    pub(crate) fn take_writes(
        &mut self,
        is_there: impl Fn(&Self, ChunkPos) -> bool,
    ) -> Vec<(ChunkPos, Box<ChunkWrites>)> {
        if self.writes.chunks.is_empty() {
            return Vec::new();
        }
        let mut chunks = std::mem::take(&mut self.writes.chunks);
        let is_ready =
            |pos: &ChunkPos, _: &mut _| is_there(self, *pos) && self.check_unreserved(*pos).is_ok();
        let mut ready: Vec<_> = chunks.extract_if(is_ready).collect();
        ready.sort_unstable_by_key(|(pos, _)| *pos);
        self.writes.chunks = chunks;
        for (pos, writes) in &ready {
            self.writes.cells -= writes.written.len() as u64;
            self.demands.push(Demand::Release(*pos));
        }
        ready
    }

    /// Tells bodies, walkers and followers of an edit.
    pub(crate) fn blocks_changed(&mut self, changes: &ChangeSet) {
        self.physics.blocks_changed(changes);
        changes.chunks.iter().for_each(|change| self.stir(extent(change)));
    }

    fn stir(&mut self, area: BlockBox) {
        self.navigator.blocks_changed(area);
        self.walkers.wake_near(area.min().corner(), area.max().corner() + 1.0);
    }

    /// The id in a cell, with the game's own writes so far.
    #[doc(hidden)]
    #[inline]
    pub fn state(&self, at: BlockPos) -> Result<StateId, NotLoaded> {
        match self.writes.chunks.get(&at.chunk()).filter(|writes| writes.written.contains(at.local())) {
            Some(writes) => Ok(writes.states.get(at.local())),
            None if at.in_world() => self.grid.block(at),
            None => Ok(StateId::AIR),
        }
    }

    /// Settling may write a cell's neighbours, so theirs count too.
    pub(super) fn check_unreserved(&self, pos: ChunkPos) -> Result<(), StageError> {
        let is_busy = |job: &Arc<dyn Reservation>| pos.bounds().grown(1).chunks().any(|pos| job.holds(pos));
        if self.writes.reserved.as_ref().is_some_and(is_busy) { Err(StageError::Busy) } else { Ok(()) }
    }

    pub(super) fn check_writes(&self, area: BlockBox) -> Result<(), StageError> {
        check_in_world(area)?;
        self.check_room(area.volume(), area.chunk_count())
    }

    pub(super) fn check_room(&self, cells: u64, chunks: u64) -> Result<(), StageError> {
        if self.writes.cells + cells > MAX_WRITES || self.writes.chunks.len() as u64 + chunks > MAX_CHUNKS {
            return Err(StageError::Invalid(format!(
                "a game may write {MAX_WRITES} cells in {MAX_CHUNKS} chunks at a time; World::edit makes larger edits"
            )));
        }
        Ok(())
    }

    #[inline]
    pub(super) fn write(&mut self, at: BlockPos, state: StateId, is_reported: bool) {
        let (writes, count) = self.writes_to(at.chunk());
        *count += u64::from(writes.set(at.local(), state, is_reported));
    }

    /// Also gives the count of all cells that wait.
    #[inline]
    fn writes_to(&mut self, pos: ChunkPos) -> (&mut ChunkWrites, &mut u64) {
        let Writes { chunks, cells, last_number, .. } = &mut self.writes;
        let writes = chunks.entry(pos).or_insert_with(|| {
            self.demands.push(Demand::Want(pos, 0));
            *last_number += 1;
            let (states, written, reported) = (Chunk::default(), CellSet::EMPTY, CellSet::EMPTY);
            Box::new(ChunkWrites { states, written, reported, number: *last_number })
        });
        (writes, cells)
    }
}

impl ChunkWrites {
    /// Each cell with its new state, and whether the game is to hear of that.
    pub fn cells(&self) -> impl Iterator<Item = (LocalPos, StateId, bool)> {
        self.written.iter().map(|at| (at, self.states.get(at), self.reported.contains(at)))
    }

    /// Returns whether the cell had no write yet.
    #[inline]
    fn set(&mut self, at: LocalPos, state: StateId, is_reported: bool) -> bool {
        let is_new = !self.written.contains(at);
        self.states.set(at, state);
        self.written.insert(at);
        if is_reported {
            self.reported.insert(at)
        } else {
            self.reported.remove(at)
        }
        is_new
    }
}

fn check_in_world(area: BlockBox) -> Result<(), StageError> {
    match area.in_world() {
        true => Ok(()),
        false => Err(StageError::Invalid(format!(
            "{area} is outside the world, which reaches from {}",
            BlockBox::WORLD
        ))),
    }
}

/// A box around what has changed in a chunk. Past a few cells, finding a smaller one is not worth its time.
fn extent(change: &ChunkChange) -> BlockBox {
    let cells = change.touched.iter().filter(|cells| cells.len() <= 16).flat_map(|cells| cells.iter());
    cells
        .map(|at| BlockBox::from(change.pos.block(at)))
        .reduce(BlockBox::union)
        .unwrap_or(change.pos.bounds())
}
