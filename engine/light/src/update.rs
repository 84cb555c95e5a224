//! Small edits: puts out the light that came through the changed cells, then lets the rest flow back in.

use worldd_voxel::ChunkPos;

use crate::chunk_light::{FULL, Plane, SKY};
use crate::field::{Field, NOWHERE, Open};
use crate::node::Levels;
use crate::row::Row;
use crate::row_set::{RowSet, Side};

/// Some cells of one row whose optics changed, or that came under cover or out from it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Seed {
    pub pos: ChunkPos,
    pub row: u8,
    pub cells: Row,
    /// The cells of the row that have open sky now.
    pub sunlit: Row,
    /// Whether only their cover changed, which matters to no colour.
    pub is_shadow: bool,
}

pub(crate) struct Update {
    /// The chunks that were written to.
    pub chunks: Vec<(ChunkPos, [Plane; 4])>,
    /// Chunks around which the result can't be trusted, since the change met light that is not known.
    pub contacts: Vec<ChunkPos>,
    pub work: usize,
}

/// The light after some changes, or `None` if it would take more than `max_work`. `open` gives the blocks after
/// the changes and the light before them.
pub(crate) fn update(seeds: &[Seed], open: Open<'_>, max_work: usize) -> Option<Update> {
    let mut field = Field::new(open, 3);
    loop {
        plant(&mut field, seeds);
        if !darken(&mut field, max_work) || !field.flood(max_work) {
            return None;
        }
        if !field.next_channel() {
            break;
        }
    }
    let work = field.work + WORK_PER_CHUNK * field.nodes.len();
    let written = field.nodes.iter_mut().filter(|node| node.results.iter().any(Option::is_some));
    let chunks = written.map(|node| (node.pos, node.take_planes())).collect();
    Some(Update { chunks, contacts: field.contacts, work })
}

/// Opening, copying and comparing a chunk takes about as long as this many rows.
const WORK_PER_CHUNK: usize = 16;

/// Puts out the seeds' cells, or gives them full skylight.
fn plant(field: &mut Field<'_>, seeds: &[Seed]) {
    let (is_sky, mut last) = (field.channel == SKY, None);
    for seed in seeds.iter().filter(|seed| is_sky || !seed.is_shadow) {
        let node = match last {
            Some((pos, node)) if pos == seed.pos => node,
            _ => field.find(seed.pos),
        };
        last = Some((seed.pos, node));
        if node == NOWHERE {
            if field.contacts.last() != Some(&seed.pos) {
                field.contacts.push(seed.pos);
            }
            continue;
        }
        let sunlit = if is_sky { seed.cells.and(seed.sunlit) } else { Row::splat(0) };
        let (sun, cells) = (Row::splat(FULL).and(sunlit), seed.cells.without(sunlit));
        let chunk = &mut field.nodes[node];
        let held = chunk.levels.get(seed.row);
        if sun.exceeds(held) {
            chunk.levels.set(seed.row, held.max(sun));
            chunk.raised.insert(seed.row);
        }
        if held.and(cells).exceeds(Row::splat(0)) {
            chunk.levels.set(seed.row, held.max(sun).without(cells));
            chunk.darkened.insert(seed.row);
        }
        if cells.bits() != 0 {
            chunk.hungry.insert(seed.row);
            for side in Side::ALL {
                if side.next_row(seed.row).1 && side.carry(cells).bits() != 0 {
                    field.link(node, side);
                }
            }
        }
    }
}

/// Puts out all that may have had its light from the seeds. Gives up, with `false`, past `max_work`.
fn darken(field: &mut Field<'_>, max_work: usize) -> bool {
    // Each pass crosses at least one border, and light crosses few.
    while field.nodes.iter().any(|node| !node.darkened.is_empty()) {
        for node in 0..field.nodes.len() {
            if field.nodes[node].darkened.is_empty() {
                continue;
            }
            let (rows, work) = field.nodes[node].darken();
            field.work += work;
            // Written out, so that each side gets a loop of its own.
            darken_across(field, node, Side::West, &rows);
            darken_across(field, node, Side::East, &rows);
            darken_across(field, node, Side::North, &rows);
            darken_across(field, node, Side::South, &rows);
            darken_across(field, node, Side::Down, &rows);
            darken_across(field, node, Side::Up, &rows);
            if field.work > max_work {
                return false;
            }
        }
    }
    true
}

/// Reaches the chunk on one side if cells at that face were put out, since it may feed them again, and puts out
/// what they fed there.
#[inline(always)]
fn darken_across(field: &mut Field<'_>, node: usize, side: Side, rows: &RowSet) {
    let lost = |from: &Levels, row: u8| Row::load(&from.before[usize::from(row)]).lost_in(from.get(row));
    let mut most = Row::splat(0);
    rows.each(Some(side), |row| most = most.max(lost(&field.nodes[node].levels, row)));
    if !side.carry(most).exceeds(Row::splat(0)) {
        return;
    }
    let next = field.link(node, side);
    let Ok([from, to]) = field.nodes.get_disjoint_mut([node, next]) else { return };
    let cost = to.costs.rows();
    rows.each(
        Some(side),
        #[inline(always)]
        |row| {
            let next_row = side.next_row(row).0;
            let held = to.levels.get(next_row);
            let cells = held.fed_by(side.carry(lost(&from.levels, row)).less(cost(next_row)));
            if cells.bits() != 0 {
                to.levels.set(next_row, held.without(cells));
                to.darkened.insert(next_row);
            }
        },
    );
}
