//! Making a patch of the horizon: from the generator's guess at its surface, and from stored chunks where there are any.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;

use foldhash::HashMap;
use worldd_blocks::{Catalog, DrawMode};
use worldd_chunk_store::WorldReader;
use worldd_protocol::{PATCH_SPOTS, Patch, PatchPos};
use worldd_sim::{Survey, Surveyed};
use worldd_voxel::{CHUNK_CELLS, ChunkPos, ColumnPos, LocalPos, Snapshot, StateId};

use crate::extract::Proceed;
use crate::source::Source;

/// A height and a block.
type Top = Option<(i32, StateId)>;

/// What can't be read is left out. Whoever goes there is told of the damage.
pub fn survey(
    source: &Source,
    reader: &WorldReader<'_>,
    catalog: &Catalog,
    Survey { pos, changes }: Survey,
    proceed: Proceed<'_>,
) -> Surveyed {
    let mut surveyor = Surveyor { source, reader, catalog, proceed, pos, shows: HashMap::default() };
    let [x, z] = pos.corner(0).map(|blocks| blocks >> 4);
    let patch = match changes.and_then(|(bytes, columns)| Some((Patch::decode(&bytes).ok()?, columns))) {
        Some((mut patch, columns)) => {
            let side = (pos.spot_size() / 16).max(1);
            let corners: BTreeSet<_> =
                columns.iter().map(|it| ColumnPos::new(it.x & -side, it.z & -side)).collect();
            corners.into_iter().for_each(|corner| surveyor.redo(&mut patch, corner, side));
            patch
        }
        None => {
            let mut patch = Patch::default();
            surveyor.redo(&mut patch, ColumnPos::new(x, z), pos.size() / 16);
            patch
        }
    };
    let height =
        |spot: usize| if patch.blocks[spot] == StateId::AIR { i32::MIN } else { patch.heights[spot].into() };
    Surveyed {
        pos,
        lowest: (0..PATCH_SPOTS).map(height).min().unwrap_or(i32::MIN),
        bytes: patch.encode().into(),
    }
}

struct Surveyor<'a> {
    source: &'a Source,
    reader: &'a WorldReader<'a>,
    catalog: &'a Catalog,
    proceed: Proceed<'a>,
    pos: PatchPos,
    shows: HashMap<StateId, bool>,
}

impl Surveyor<'_> {
    /// Finds the tops of the spots in a square of columns.
    fn redo(&mut self, patch: &mut Patch, first: ColumnPos, side: i32) {
        let (size, origin) = (self.pos.spot_size(), first.chunk(0).origin());
        let steps = || (0..16 * side).step_by(size as usize);
        let spots: Vec<_> = steps()
            .flat_map(|z| steps().map(move |x| origin.offset(x, 0, z)))
            .map(|at| self.pos.spot(at))
            .collect();
        let mut guesses = [None; PATCH_SPOTS];
        for &spot in &spots {
            let [x, z] = self.pos.corner(spot).map(|low| low + size / 2);
            guesses[spot] = self.source.surface(x, z);
        }
        // For each spot: the highest top in its stored columns, and how many of those there are.
        let (mut found, reader) = ([(None, 0); PATCH_SPOTS], self.reader);
        _ = reader.scan_columns(first, side, |column, stored| {
            self.look_down(column, stored, &guesses, &mut found);
            (self.proceed)()
        });
        for spot in spots {
            let (top, columns) = found[spot];
            let top = if columns < (size / 16).max(1).pow(2) { top.max(guesses[spot]) } else { top };
            let (y, block) = top.unwrap_or_default();
            (patch.heights[spot], patch.blocks[spot]) = (y as i16, block);
        }
    }

    /// A chunk that is not stored is generated only if it is the floor of a pit. Otherwise the generator's guess holds.
    fn look_down(
        &mut self,
        column: ColumnPos,
        stored: &[(i32, Vec<u8>)],
        guesses: &[Top],
        found: &mut [(Top, i32)],
    ) {
        let states = self.source.states.load(Ordering::Acquire) as usize;
        let width = self.pos.spot_size().min(16) as u32;
        let steps = || (0..16).step_by(width as usize);
        let mut open: Vec<_> = steps().flat_map(|z| steps().map(move |x| (x, z))).collect();
        let (pos, origin) = (self.pos, column.chunk(0).origin());
        let spot = |(x, z): (u32, u32)| pos.spot(origin.offset(x as i32, 0, z as i32));
        open.iter().for_each(|corner| found[spot(*corner)].1 += 1);

        let guessed = open.iter().filter_map(|corner| guesses[spot(*corner)]).map(|(y, _)| y >> 4);
        let highest = guessed.chain(stored.last().map(|(y, _)| *y)).max().unwrap_or(i32::MIN);
        for at in (*ChunkPos::Y_RANGE.start()..=highest).rev().map(|y| column.chunk(y)) {
            let (low, high) = (at.origin().y, at.bounds().max().y);
            // Another column of a wide spot may be higher than all that is left of this one.
            open.retain(|corner| found[spot(*corner)].0.is_none_or(|(y, _)| y <= high));
            if open.is_empty() {
                break;
            }
            let is_dug_out =
                || open.iter().any(|corner| guesses[spot(*corner)].is_some_and(|(y, _)| y > high));
            let chunk = match stored.binary_search_by_key(&at.y, |(y, _)| *y) {
                Ok(place) => Snapshot::decode(&stored[place].1).ok().filter(|chunk| chunk.fits_table(states)),
                Err(_) if is_dug_out() => {
                    self.source.listed(self.reader, &[at]).find_map(|(_, chunk)| chunk.ok())
                }
                Err(_) => None,
            };
            if chunk.as_ref().is_some_and(|chunk| chunk.is_empty()) {
                continue;
            }
            let shown = chunk.as_ref().map(|chunk| (chunk, chunk.map_states(|state| self.shows(state))));
            open.retain(|&corner| {
                let top = match &shown {
                    Some((chunk, shown)) => {
                        highest_in(shown, corner, width).map(|cell| (low + cell.y() as i32, chunk.get(cell)))
                    }
                    None => guesses[spot(corner)]
                        .filter(|(y, _)| *y >= low)
                        .map(|(y, block)| (y.min(high), block)),
                };
                found[spot(corner)].0 = found[spot(corner)].0.max(top);
                top.is_none()
            });
        }
    }

    /// Plants, torches and the like are too small to show.
    fn shows(&mut self, state: StateId) -> bool {
        *self.shows.entry(state).or_insert_with(|| {
            let block = self.catalog.describe(state);
            block.look.mode != DrawMode::Invisible && (block.liquid || !block.collision.is_empty())
        })
    }
}

/// The highest of the marked cells above a square.
fn highest_in(marked: &[bool; CHUNK_CELLS], (x, z): (u32, u32), width: u32) -> Option<LocalPos> {
    let rows = (0..16).rev().flat_map(|y| (z..z + width).map(move |z| LocalPos::new(x, y, z).index()));
    let mut rows = rows.map(|start| (start, &marked[start..][..width as usize]));
    let (start, row) = rows.find(|(_, row)| row.iter().fold(false, |any, cell| any | cell))?;
    Some(LocalPos::from_index(start + row.iter().position(|cell| *cell)?))
}
