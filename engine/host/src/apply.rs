//! An edit that runs within a tick: its writes, the settling of its neighbours, its history and its events.

use std::collections::BTreeSet;

use worldd_blocks::Catalog;
use worldd_chunk_store::{Author, Before, EditKind, EditRecord};
use worldd_edit::Edit;
use worldd_protocol::{Ack, Refusal, RefusalCode};
use worldd_schema::NodeId;
use worldd_sim::{EditEvent, Room, UseEvent, UseTarget};
use worldd_voxel::{BlockBox, BlockKey, BlockPos, CellSet, ChangeSet, Chunk, ChunkPos, Face, StateId};

use crate::Output;
use crate::access::Permit;
use crate::error::{bad_block, unreadable, vetoed};
use crate::requests::{Asker, Handiwork, Plan};
use crate::residency::Slab;
use crate::world::World;

/// Up to this many cells of a chunk, a delta is smaller than the chunk and single writes are as fast.
const SINGLE_WRITE_CELLS: usize = 256;

const PINNED: &str = "a request's chunks are pinned and readable";

impl World {
    /// Applies all of an edit whose chunks are loaded, or none of it. A use that writes nothing is no edit.
    pub fn apply(
        &mut self,
        asker: &Asker,
        plan: Plan,
        areas: &[BlockBox],
        out: &mut Output,
    ) -> Result<Option<Ack>, Refusal> {
        if let Plan::Structure(node, work) = plan {
            return self.edit_structure(asker, node, work);
        }
        if !self.residency.failures.is_empty() {
            let mut chunks = areas.iter().flat_map(|area| area.chunks());
            chunks
                .find_map(|pos| self.residency.failures.get(&pos))
                .map_or(Ok(()), |error| Err(unreadable(error)))?;
        }
        let (bulk, settles) = match &plan {
            Plan::Ops { edit, bulk } => (*bulk, edit.settles()),
            Plan::Run { bulk, .. } => (*bulk, true),
            _ => (false, true),
        };
        if !self.write(asker, plan, bulk)? {
            return Ok(None);
        }
        if let Some(hull) = areas.iter().copied().reduce(BlockBox::union).filter(|_| settles) {
            settle(self.permit(asker), &mut self.room, hull.grown(1));
        }
        let changes = self.room.flush();
        if !bulk && self.room.hears_blocks() {
            for change in changes.chunks.iter().filter(|change| change.touched.is_some()) {
                for at in change.cells().iter() {
                    let states = [change.before.get(at), change.after.get(at)];
                    self.room.report_block(None, change.pos.block(at), states, asker.author().player());
                }
            }
        }
        Ok(Some(self.record(asker.author(), &changes, out)))
    }

    /// The cells that a player's work writes in the world or in a structure, whose cells `read` reads, as the game
    /// allows them. It is `None` for a use that does nothing.
    pub fn cells_of(
        &mut self,
        (asker, structure): (&Asker, Option<NodeId>),
        work: Handiwork,
        read: impl Fn(&Room, BlockPos) -> Option<StateId>,
    ) -> Result<Option<Vec<(BlockPos, StateId)>>, Refusal> {
        let room = &mut self.room;
        let mut cells: Vec<_> = match work {
            Handiwork::Cells(cells) => {
                let states = intern(room, cells.iter().map(|(_, key)| key))?;
                cells.iter().map(|(at, _)| *at).zip(states).collect()
            }
            Handiwork::Place(click, key) => {
                let held = room.intern(&key).map_err(bad_block)?;
                let placed = room.catalog().place(held, click, |at| read(room, at));
                placed.map_err(|error| Refusal::new(RefusalCode::Occupied, error))?
            }
            Handiwork::Use(at, _) => {
                let cells = room.catalog().use_block(at, |at| read(room, at));
                if let Some(permit) = self.permit(asker) {
                    cells
                        .iter()
                        .try_for_each(|(at, _)| permit.check_cell(structure.is_none().then_some(*at)))?;
                }
                return Ok(Some(cells).filter(|cells| !cells.is_empty()));
            }
        };
        if let Some(permit) = self.permit(asker) {
            for (at, state) in &cells {
                permit.check_cell(structure.is_none().then_some(*at))?;
                permit.check_block(self.room.catalog().effective_key(*state))?;
            }
        }
        let room = &self.room;
        let Some((player, _)) = asker.player.filter(|_| room.has_game()) else { return Ok(Some(cells)) };
        for (at, state) in &mut cells {
            let keys = [read(&self.room, *at).unwrap_or(StateId::AIR), *state].map(|state| self.key(state));
            let mut event = EditEvent::new(player, structure, *at, keys);
            if !self.room.allows(|game, stage| game.allow_edit(stage, &mut event)) {
                return Err(vetoed());
            } else if event.after != self.key(*state) {
                *state = self
                    .room
                    .stage()
                    .state_id(event.after.as_str())
                    .map_err(|error| Refusal::new(RefusalCode::Block, error))?;
            }
        }
        Ok(Some(cells))
    }

    pub fn key(&self, state: StateId) -> BlockKey {
        self.room.catalog().effective_key(state).clone()
    }

    pub fn ask_game(&mut self, asker: &Asker, target: UseTarget, held: &BlockKey) -> Result<(), Refusal> {
        let Some((player, _)) = asker.player else { return Ok(()) };
        let event = UseEvent::new(player, target, held.clone());
        self.room.allows(|game, stage| game.allow_use(stage, &event)).then_some(()).ok_or_else(vetoed)
    }

    /// Returns whether it was an edit.
    fn write(&mut self, asker: &Asker, plan: Plan, bulk: bool) -> Result<bool, Refusal> {
        match plan {
            Plan::Hand(work) => {
                if let Handiwork::Use(at, held) = &work {
                    let key = self.key(state_at(&self.room, *at).expect(PINNED));
                    self.ask_game(asker, UseTarget::Block(*at, key), held)?;
                }
                let Some(cells) = self.cells_of((asker, None), work, state_at)? else { return Ok(false) };
                let mut editor = self.room.edit();
                cells.into_iter().for_each(|(at, state)| editor.set_block(at, state).expect(PINNED));
            }
            Plan::UseNode(node, held) => {
                return self.ask_game(asker, UseTarget::Node(node), &held).map(|()| false);
            }
            Plan::Ops { edit, .. } => {
                self.intern_for(asker.role, &edit.missing_keys(self.room.catalog()))?;
                write_ops(self.permit(asker), &mut self.room, &edit, bulk)?;
            }
            Plan::Run { area, blocks, program, .. } => {
                let states = intern(&mut self.room, &blocks)?;
                program.0(&mut self.room.edit().within(area), &states);
            }
            Plan::Structure(..) | Plan::Job(_) => unreachable!("these do not write the room's chunks"),
        }
        Ok(true)
    }

    /// Puts an edit's changes in the next commit, with their history.
    pub fn record(&mut self, author: Author, changes: &ChangeSet, out: &mut Output) -> Ack {
        let (edit, time) = self.number_edit();
        let (mut changed, mut all_cells, mut chunks) = (0, 0, Vec::new());
        for change in &changes.chunks {
            // Only an embedder's code can do this, and storing it would damage the chunk.
            assert!(
                change.after.fits_table(self.room.catalog().optics().len()),
                "a write used an unknown StateId"
            );
            let cells = change.cells();
            changed += count_changed(self.room.catalog(), &change.before, &change.after, &cells);
            all_cells += cells.len() as u64;
            if self.keeps_history() && !cells.is_empty() {
                chunks.push(change.pos);
                self.ledger.next().changes.push((change.pos, edit, Before::encode(&change.before, &cells)));
            }
            if self.ledger.open.edited.insert(change.pos, change.after.clone()).is_none() {
                self.pin_until_durable(Slab::of(change.pos), out);
            }
            self.jobs.note_edit(change.pos);
        }
        if self.keeps_history() {
            let record = EditRecord { author, time, kind: EditKind::Edit, cells: all_cells, chunks };
            self.ledger.next().edits.push((edit, record));
        }
        Ack::new(edit, changed)
    }
}

/// How many of the cells that differ hold another block, and have not only joined up with a neighbour.
pub fn count_changed(catalog: &Catalog, before: &Chunk, after: &Chunk, cells: &CellSet) -> u64 {
    match before.counts().any(|(state, _)| catalog.is_reactive(state)) {
        true => cells.iter().filter(|at| !catalog.same_block(before.get(*at), after.get(*at))).count() as u64,
        false => cells.len() as u64,
    }
}

/// Makes a loaded chunk equal to another: as one change to all of it if that is allowed and many cells differ.
pub fn overwrite(room: &mut Room, pos: ChunkPos, after: &Chunk, may_replace: bool) {
    let cells = room.grid().snapshot(pos).expect(PINNED).0.diff(after);
    if cells.is_empty() {
        return;
    }
    let mut editor = room.edit();
    let mut chunk = editor.chunk(pos).expect(PINNED);
    match may_replace && cells.len() > SINGLE_WRITE_CELLS {
        true => chunk.replace(after.clone()),
        false => cells.iter().for_each(|at| _ = chunk.set_chunk_block(at, after.get(at))),
    }
}

/// A chunk and the six that it touches.
pub fn with_neighbours(pos: ChunkPos) -> impl Iterator<Item = ChunkPos> {
    let beyond = move |face: Face| <[i32; 3]>::from(face.beyond(BlockPos::new(pos.x, pos.y, pos.z))).into();
    Face::ALL.into_iter().map(beyond).chain([pos]).filter(|pos: &ChunkPos| pos.in_world())
}

fn write_ops(permit: Option<Permit>, room: &mut Room, edit: &Edit, bulk: bool) -> Result<(), Refusal> {
    let chunks: BTreeSet<_> = edit.writes().into_iter().flat_map(BlockBox::chunks).collect();
    let results: Vec<_> = {
        let before = |pos| room.grid().snapshot(pos).expect(PINNED).0.clone();
        let mut evaluation = edit.on(room.catalog(), &before);
        chunks.into_iter().filter_map(|pos| Some((pos, evaluation.after(pos)?))).collect()
    };
    for (permit, (pos, after)) in permit.iter().flat_map(|permit| results.iter().map(move |it| (permit, it)))
    {
        permit.check_chunk(
            room.catalog(),
            *pos,
            [room.grid().snapshot(*pos).expect(PINNED).0, after],
            true,
        )?;
    }
    results.into_iter().for_each(|(pos, after)| overwrite(room, pos, &after, bulk));
    Ok(())
}

/// Lets the cells in `area` react to the writes since the last flush.
pub fn settle(permit: Option<Permit>, room: &mut Room, area: BlockBox) {
    let chunks: BTreeSet<_> = room.edit().opened().into_iter().flat_map(with_neighbours).collect();
    let (catalog, grid) = (room.catalog(), room.grid());
    let in_chunk = |pos: ChunkPos| {
        let mut cells = catalog.settle(area.intersection(pos.bounds())?, |pos| grid.before_and_after(pos));
        if let Some(permit) = permit.as_ref().filter(|_| !cells.is_empty()) {
            permit.limit_settling(catalog, pos, grid.before_and_after(pos)?.1, &mut cells);
        }
        (!cells.is_empty()).then_some((pos, cells))
    };
    for (pos, cells) in chunks.into_iter().filter_map(in_chunk).collect::<Vec<_>>() {
        let mut editor = room.edit();
        let mut chunk = editor.chunk(pos).expect("only a loaded chunk settles");
        cells.into_iter().for_each(|(at, state)| _ = chunk.set_chunk_block(at, state));
    }
}

fn state_at(room: &Room, at: BlockPos) -> Option<StateId> {
    room.grid().block(at).ok().filter(|_| at.in_world())
}

pub fn intern<'a>(
    room: &mut Room,
    keys: impl IntoIterator<Item = &'a BlockKey>,
) -> Result<Vec<StateId>, Refusal> {
    keys.into_iter().map(|key| room.intern(key).map_err(bad_block)).collect()
}
