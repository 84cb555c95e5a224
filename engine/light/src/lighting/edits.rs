//! What edits do to a room's light: a small one updates it at once, and a large one discards it.

use worldd_voxel::{BlockBox, BlockPos, ChangeSet, ChunkChange, ChunkPos, ColumnPos, Optics};

use super::Lighting;
use super::column::{State, around};
use super::seeds::{Difference, recover_cells, seed_bounds, seed_shadow, shadow_bounds};
use crate::medium::Medium;
use crate::sky::{Shadow, cover_of};
use crate::update::{Seed, update};
use crate::{Blocks, ChunkLight};

/// How far from a cell its change can be seen: 15 falls to 1 in this many steps.
const REACH: i32 = 14;

/// Past this many cells in the shadows of one chunk, relighting costs less than an update.
const MAX_SHADOW_CELLS: usize = 1024;

/// The rows that updates may work on between two settles: about 2 ms. Later edits discard light instead.
const MAX_UPDATE_WORK: usize = 65_536;

impl Lighting {
    /// Takes note of a flush. `blocks` must be as that flush left them.
    pub fn changed(&mut self, changes: &ChangeSet, blocks: &Blocks<'_>) {
        if self.columns.len() == 0 {
            return;
        }
        let (mut seeds, mut shadows) = (Vec::new(), Vec::new());
        for change in &changes.chunks {
            self.note(change, blocks.optics, &mut seeds, &mut shadows);
        }
        if !seeds.is_empty() {
            self.update(seeds, blocks);
        }
    }

    /// Takes note that a chunk changed with no flush. If it is loaded, the grid's copy is taken for the truth at the
    /// next settle, so the caller must replace or unload that first, or call this again when it does.
    pub fn invalidate(&mut self, pos: ChunkPos) {
        if self.columns.len() == 0 || !pos.in_world() {
            return;
        }
        self.spoil_stored(pos.column());
        let Some(column) = self.columns.get_mut(pos.column()) else { return };
        if let Some(survey) = &mut column.survey {
            survey.spoiled.set(pos.y, true);
        }
        if let Some(entry) = column.entry_mut(pos.y) {
            entry.is_dark = false;
        }
        let casts_shadow = column.sky.forget(pos.y);
        self.discard(if casts_shadow { with_all_below(pos.bounds()) } else { pos.bounds() });
    }

    /// Brings the column's cover up to date, then adds seeds for the change or discards the light in its reach.
    fn note(
        &mut self,
        change: &ChunkChange,
        optics: &[Optics],
        seeds: &mut Vec<Seed>,
        shadows: &mut Vec<Shadow>,
    ) {
        let (pos, first) = (change.pos, seeds.len());
        let Some(column) = self.columns.get_mut(pos.column()) else {
            return self.spoil_stored(pos.column());
        };
        let difference = Difference::find(change, optics, seeds);
        if matches!(difference, Difference::None) {
            return;
        }
        let own = &seeds[first..];
        shadows.clear();
        let is_known = if matches!(difference, Difference::Cells) && column.sky.seen.contains(pos.y) {
            recover_cells(&mut column.sky, change, own, optics, shadows)
        } else {
            column.sky.replace(pos.y, cover_of(pos, Some(&change.after), optics), shadows)
        };
        let is_lit = column.entry_mut(pos.y).is_some_and(|entry| {
            entry.is_dark = false;
            entry.is_exact()
        });
        let shadow_cells: usize = shadows.iter().map(|shadow| shadow.heights.size_hint().0).sum();
        let is_small = !own.is_empty() && shadow_cells <= MAX_SHADOW_CELLS;
        if is_known && is_lit && is_small && self.work + seeds.len() < MAX_UPDATE_WORK {
            shadows.iter().for_each(|shadow| seed_shadow(pos.column(), shadow, seeds));
        } else {
            let cells = if let Difference::Many(cells) = difference { cells } else { seed_bounds(own) };
            let changed = shadow_bounds(pos.column(), shadows).map_or(cells, |shadows| shadows.union(cells));
            self.discard(if is_known { changed } else { with_all_below(changed) });
            seeds.truncate(first);
        }
        self.spoil_stored(pos.column());
    }

    fn update(&mut self, mut seeds: Vec<Seed>, blocks: &Blocks<'_>) {
        for seeds in seeds.chunk_by_mut(|a, b| a.pos.column() == b.pos.column()) {
            let Some(column) = self.columns.get(seeds[0].pos.column()) else { continue };
            seeds.iter_mut().for_each(|seed| seed.sunlit = column.sky.tops.sunlit(seed.pos.y, seed.row));
        }
        let open = |pos: ChunkPos| {
            let planes = self.columns.entry(pos)?.exact(pos, &self.columns.cooler)?;
            Some((Medium::new(pos, blocks.content(pos)?.map(|chunk| &***chunk), blocks.optics), planes))
        };
        let Some(done) = update(&seeds, &open, MAX_UPDATE_WORK.saturating_sub(self.work)) else {
            self.work = MAX_UPDATE_WORK;
            for seeds in seeds.chunk_by(|a, b| a.pos == b.pos) {
                self.discard(seed_bounds(seeds));
            }
            return;
        };
        self.work += done.work;
        for (pos, planes) in done.chunks {
            let Some(entry) = self.columns.entry_mut(pos) else { continue };
            if matches!(entry.state, State::Lit) {
                self.updated.push(pos);
            }
            entry.state = State::Updated(Box::new(ChunkLight::new(planes)));
        }
        // The fault may lie one cell into the next chunk, but it can't reach beyond that chunk.
        done.contacts.into_iter().for_each(|pos| self.discard(pos.bounds()));
    }

    /// Takes the light from every chunk that a change to these cells can reach.
    fn discard(&mut self, changed: BlockBox) {
        let reach = changed.grown(REACH);
        let (low, high) = reach.chunk_heights().into_inner();
        for pos in reach.columns() {
            let Some(column) = self.columns.get_mut(pos) else { continue };
            let first = column.place(low).unwrap_or_else(|place| place);
            for entry in column.entries[first..].iter_mut().take_while(|entry| entry.y <= high) {
                match entry.state {
                    State::Lit | State::Updated(_) if !entry.is_dark => {}
                    State::Working(_) => entry.was_overtaken = true,
                    _ => continue,
                }
                entry.state = State::Queued;
                self.urgent.push_back(pos.chunk(entry.y));
            }
        }
    }

    /// Drops the stored light that a change in a column outdates.
    fn spoil_stored(&mut self, changed: ColumnPos) {
        for pos in around(changed) {
            let Some(column) = self.columns.get_mut(pos) else { continue };
            if let Some(survey) = &mut column.survey {
                survey.is_pristine = false;
            }
            if !column.stored.is_empty() {
                self.bytes -= column.stored_bytes();
                column.stored = Vec::new();
            }
        }
    }
}

fn with_all_below(cells: BlockBox) -> BlockBox {
    BlockBox::new(BlockPos { y: BlockBox::WORLD.min().y, ..cells.min() }, cells.max())
}
