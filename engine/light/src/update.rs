//! Small edits: puts out the light that came through the changed cells, then lets the rest flow back in.

use worldd_voxel::ChunkPos;

use crate::chunk_light::{FULL, Plane, SKY};
use crate::field::{Field, NOWHERE, Open};
use crate::node::Side;
use crate::row::Row;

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
    let mut darkened = Vec::new();
    loop {
        plant(&mut field, seeds, &mut darkened);
        let mut next = 0;
        while let Some(&Darkened { node, row, lost }) = darkened.get(next) {
            darken_around(&mut field, node, row, lost, &mut darkened);
            (next, field.work) = (next + 1, field.work + 1);
            if field.work > max_work {
                return None;
            }
        }
        darkened.clear();
        if !field.flood(max_work) {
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

/// Cells that were put out, and whose neighbours have yet to hear of it.
#[derive(Clone, Copy)]
struct Darkened {
    node: usize,
    row: u8,
    /// The levels that they had, and 0 for the rest of the row.
    lost: Row,
}

fn plant(field: &mut Field<'_>, seeds: &[Seed], darkened: &mut Vec<Darkened>) {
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
        let lost = held.and(cells);
        if lost.exceeds(Row::splat(0)) {
            chunk.levels.set(seed.row, held.max(sun).without(cells));
            darkened.push(Darkened { node, row: seed.row, lost });
        }
        if cells.bits() != 0 {
            make_hungry(field, node, seed.row, cells.bits());
        }
    }
}

/// Marks a row to be fed, and reaches the chunks that these of its cells touch.
#[inline(always)]
fn make_hungry(field: &mut Field<'_>, node: usize, row: u8, cells: u16) {
    field.nodes[node].hungry.insert(row);
    let mut reach = |side, touches: bool| {
        if touches {
            field.link(node, side);
        }
    };
    reach(Side::West, cells & 1 != 0);
    reach(Side::East, cells >> 15 != 0);
    reach(Side::North, row & 15 == 0);
    reach(Side::South, row & 15 == 15);
    reach(Side::Down, row >> 4 == 0);
    reach(Side::Up, row >> 4 == 15);
}

/// Puts out every neighbour that may have had its light from the lost levels.
fn darken_around(field: &mut Field<'_>, node: usize, row: u8, mut lost: Row, darkened: &mut Vec<Darkened>) {
    let chunk = &mut field.nodes[node];
    let (cost, mut held) = (chunk.costs.rows()(row), chunk.levels.get(row));
    loop {
        let cells = fed_by(held, lost.beside().less(cost));
        if cells.bits() == 0 {
            break;
        }
        (lost, held) = (lost.max(held.and(cells)), held.without(cells));
    }
    chunk.levels.set(row, held);
    let cells = lost.above(Row::splat(0)).bits();
    make_hungry(field, node, row, cells);

    let from = Darkened { node, row, lost };
    if cells & 1 != 0 {
        darken(field, from, Side::West, darkened);
    }
    if cells >> 15 != 0 {
        darken(field, from, Side::East, darkened);
    }
    darken(field, from, Side::North, darkened);
    darken(field, from, Side::South, darkened);
    darken(field, from, Side::Down, darkened);
    darken(field, from, Side::Up, darkened);
}

#[inline(always)]
fn darken(field: &mut Field<'_>, from: Darkened, side: Side, darkened: &mut Vec<Darkened>) {
    let (row, crosses) = side.next_row(from.row);
    let node = if crosses { field.link(from.node, side) } else { from.node };
    let chunk = &mut field.nodes[node];
    let held = chunk.levels.get(row);
    let cells = fed_by(held, side.carry(from.lost).less(chunk.costs.rows()(row)));
    if cells.bits() != 0 {
        chunk.levels.set(row, held.without(cells));
        darkened.push(Darkened { node, row, lost: held.and(cells) });
    }
}

/// The mask of the lit cells that hold just what they were offered.
#[inline(always)]
fn fed_by(held: Row, offered: Row) -> Row {
    held.equal(offered).and(held.above(Row::splat(0)))
}
