//! What edits do to a room's light: a small one updates it at once, and a large one discards it.

use worldd_voxel::{BlockBox, BlockPos, ChangeSet, ChunkChange, ChunkPos, ColumnPos, LocalPos, Optics};

use super::Lighting;
use super::column::{State, around};
use crate::medium::{Medium, Values, optics_of};
use crate::row::Row;
use crate::sky::{Shadow, Sky, cover_of};
use crate::update::{Seed, update};
use crate::{Blocks, ChunkLight};

/// How far from a cell its change can be seen: 15 falls to 1 in this many steps.
const REACH: i32 = 14;

/// Up to here, looking at each written cell beats comparing the whole chunk.
const FEW_CELLS: usize = 32;

/// Past this many changed rows in a chunk, or cells in its shadows, relighting costs less than an update.
const MAX_UPDATED_ROWS: usize = 96;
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
        let is_few = seed_cells(change, optics, seeds);
        if !is_few {
            seeds.truncate(first);
            seed_rows(change, optics, seeds);
        }
        let own = &seeds[first..];
        if own.is_empty() {
            return;
        }
        shadows.clear();
        let is_known = if is_few && column.sky.seen.contains(pos.y) {
            recover_cells(&mut column.sky, change, own, optics, shadows)
        } else {
            column.sky.replace(pos.y, cover_of(pos, Some(&change.after), optics), shadows)
        };
        let is_lit = column.entry_mut(pos.y).is_some_and(|entry| {
            entry.is_dark = false;
            entry.exact().is_some()
        });
        let shadow_cells: usize = shadows.iter().map(|shadow| shadow.heights.size_hint().0).sum();
        let is_small = own.len() <= MAX_UPDATED_ROWS && shadow_cells <= MAX_SHADOW_CELLS;
        if is_known && is_lit && is_small && self.work + seeds.len() < MAX_UPDATE_WORK {
            shadows.iter().for_each(|shadow| seed_shadow(pos.column(), shadow, seeds));
        } else {
            let changed = shadows
                .iter()
                .map(|shadow| shadow_bounds(pos.column(), shadow))
                .fold(bounds(pos, own), BlockBox::union);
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
            let planes = self.columns.entry(pos)?.exact()?;
            Some((Medium::new(pos, blocks.content(pos)?.map(|chunk| &***chunk), blocks.optics), planes))
        };
        let Some(done) = update(&seeds, &open, MAX_UPDATE_WORK.saturating_sub(self.work)) else {
            self.work = MAX_UPDATE_WORK;
            for seeds in seeds.chunk_by(|a, b| a.pos == b.pos) {
                self.discard(bounds(seeds[0].pos, seeds));
            }
            return;
        };
        self.work += done.work;
        for (pos, planes) in done.chunks {
            let Some(entry) = self.columns.entry_mut(pos) else { continue };
            if matches!(entry.state, State::Lit) {
                self.updated.push(pos);
            }
            entry.state = State::Updated(ChunkLight::new(planes));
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

/// Adds a seed for each written cell whose optics changed. Returns `false` if there are too many to look at.
fn seed_cells(change: &ChunkChange, optics: &[Optics], seeds: &mut Vec<Seed>) -> bool {
    let Some(touched) = &change.touched else { return false };
    let mut count = 0;
    touched.iter().all(|at| {
        if optics_of(change.before.get(at), optics) != optics_of(change.after.get(at), optics) {
            seeds.push(seed(change.pos, (at.index() / 16) as u8, Row::only(at.x()), false));
        }
        count += 1;
        count <= FEW_CELLS
    })
}

/// Adds a seed for each row in which some optics changed.
fn seed_rows(change: &ChunkChange, optics: &[Optics], seeds: &mut Vec<Seed>) {
    let [before, after] =
        [&change.before, &change.after].map(|chunk| Medium::new(change.pos, Some(chunk), optics));
    let all = Row::splat(u8::MAX);
    let mut same = [all; 256];
    let mut compare = |before: Option<Values>, after: Option<Values>| {
        let [before, after] = [&before, &after].map(|values| values.as_ref().map(Values::rows));
        for (row, same) in (0..=u8::MAX).zip(&mut same) {
            let [before, after] = [before, after].map(|rows| rows.map_or(Row::splat(0), |rows| rows(row)));
            *same = same.and(before.equal(after));
        }
    };
    compare(Some(before.costs()), Some(after.costs()));
    if before.glows() || after.glows() {
        (1..4).for_each(|channel| compare(before.emission(channel), after.emission(channel)));
    }
    let changed = (0..=u8::MAX).zip(same).filter(|(_, same)| same.bits() != u16::MAX);
    seeds.extend(changed.map(|(row, same)| seed(change.pos, row, all.without(same), false)));
}

fn seed_shadow(column: ColumnPos, shadow: &Shadow, seeds: &mut Vec<Seed>) {
    let cells = Row::only(u32::from(shadow.cell & 15));
    let at = |y: i32| seed(column.chunk(y >> 4), (y as u8) << 4 | shadow.cell >> 4, cells, true);
    seeds.extend(shadow.heights.clone().map(at));
}

fn seed(pos: ChunkPos, row: u8, cells: Row, is_shadow: bool) -> Seed {
    Seed { pos, row, cells, sunlit: Row::splat(0), is_shadow }
}

/// Finds the cover again above and below seeds of one cell each. Returns whether all the shadows are known.
fn recover_cells(
    sky: &mut Sky,
    change: &ChunkChange,
    seeds: &[Seed],
    optics: &[Optics],
    shadows: &mut Vec<Shadow>,
) -> bool {
    let mut is_known = true;
    for seed in seeds {
        let (x, z) = (seed.cells.bits().trailing_zeros(), u32::from(seed.row & 15));
        let covers = |y: &u32| optics_of(change.after.get(LocalPos::new(x, *y, z)), optics).opacity > 0;
        let cover = (0..16).rfind(covers).map_or(0, |y| y as u8 + 1);
        is_known &= sky.replace_cell(change.pos.y, (16 * z + x) as u8, cover, shadows);
    }
    is_known
}

/// The box around some seeds of one chunk. There must be at least one.
fn bounds(pos: ChunkPos, seeds: &[Seed]) -> BlockBox {
    let add = |[x, y, z]: [u16; 3], seed: &Seed| {
        [x | seed.cells.bits(), y | 1 << (seed.row >> 4), z | 1 << (seed.row & 15)]
    };
    let axes = seeds.iter().fold([0; 3], add);
    let corner = |[x, y, z]: [u32; 3]| pos.block(LocalPos::new(x, y, z));
    BlockBox::new(corner(axes.map(u16::trailing_zeros)), corner(axes.map(u16::ilog2)))
}

fn shadow_bounds(column: ColumnPos, shadow: &Shadow) -> BlockBox {
    let BlockPos { x, z, .. } = column.chunk(0).block(LocalPos::from_index(shadow.cell.into()));
    BlockBox::new(BlockPos::new(x, *shadow.heights.start(), z), BlockPos::new(x, *shadow.heights.end(), z))
}

fn with_all_below(cells: BlockBox) -> BlockBox {
    BlockBox::new(BlockPos { y: BlockBox::WORLD.min().y, ..cells.min() }, cells.max())
}
