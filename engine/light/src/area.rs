//! Lights a part of a world ahead of time.

use std::ops::RangeInclusive;
use std::sync::Arc;

use worldd_voxel::{BlockBox, Chunk, ColumnPos, Optics, Snapshot};

use crate::Source;
use crate::blocks::Content;
use crate::record::Stamp;
use crate::relight::{Piece, Relight};
use crate::sky::{TOP, Tops, cover_of};
use crate::survey::fetch;

/// The most chunks held at once, with the margin: 64 MiB of blocks if none is uniform.
const MAX_TILE_CHUNKS: usize = 16_384;

/// Chunks above the area are read only until they cover it, this many in a call.
const CHUNKS_PER_CALL: i32 = 16;

/// The light of all chunks that touch `area`, as one record for each column, in the order of
/// [`BlockBox::columns`]. [`Survey::run`](crate::Survey::run) takes a record back.
///
/// It also reads one chunk beyond the area on every side, and what lies above. Near a state beyond the end of
/// `optics`, records come out empty, and are ignored when they are read.
pub fn light_area(area: BlockBox, optics: &[Optics], source: &mut dyn Source) -> Vec<(ColumnPos, Vec<u8>)> {
    let Some(area) = area.intersection(BlockBox::WORLD) else { return Vec::new() };
    let (min, max) = (area.min().chunk(), area.max().chunk());
    let side = (MAX_TILE_CHUNKS / (area.chunk_heights().count() + 2)).isqrt() - 2;
    let (stamp, mut records) = (Stamp::new(optics), Vec::new());
    for x in (min.x..=max.x).step_by(side) {
        for z in (min.z..=max.z).step_by(side) {
            let last = ColumnPos::new(max.x.min(x + side as i32 - 1), max.z.min(z + side as i32 - 1));
            let tile = ColumnPos::new(x, z).chunk(min.y).bounds().union(last.chunk(max.y).bounds());
            match gather(tile, optics, source) {
                Some(relight) => {
                    let lights = relight.lights(optics);
                    let columns = tile.columns().zip(lights.chunks(tile.chunk_heights().count()));
                    records.extend(
                        columns.map(|(column, lights)| (column, stamp.encode(column, min.y, lights))),
                    );
                }
                None => records.extend(tile.columns().map(|column| (column, Vec::new()))),
            }
        }
    }
    records.sort_by_key(|(column, _)| *column);
    records
}

fn gather(tile: BlockBox, optics: &[Optics], source: &mut dyn Source) -> Option<Relight> {
    let (reach, air) = (tile.grown(1), Arc::new(Snapshot::new(Chunk::AIR)));
    let mut relight =
        Relight { ticket: 0, pieces: Vec::with_capacity(reach.chunk_count() as usize), targets: Vec::new() };
    for column in reach.columns() {
        let mut chunks = vec![Some(air.clone()); reach.chunk_heights().count()];
        let tops = read_column(column, reach.chunk_heights(), &mut chunks, optics, source)?;
        for (y, content) in reach.chunk_heights().zip(chunks) {
            if tile.contains(column.chunk(y).origin()) {
                relight.targets.push(column.chunk(y));
            }
            relight.pieces.push((column.chunk(y), Piece::Unlit(content, tops.shade(y))));
        }
    }
    Some(relight)
}

/// Fills in those of `chunks` that are not air, and gives tops that are right for their heights.
fn read_column(
    column: ColumnPos,
    heights: RangeInclusive<i32>,
    chunks: &mut [Content],
    optics: &[Optics],
    source: &mut dyn Source,
) -> Option<Tops> {
    let (low, high) = heights.into_inner();
    let mut tops = Tops::new(column);
    for occupied in source.occupied(column) {
        let (start, mut end) = (low.max(*occupied.start()), TOP.min(*occupied.end()));
        loop {
            if tops.is_covered() {
                end = end.min(high);
            }
            if end < start {
                break;
            }
            let from =
                if end > high + CHUNKS_PER_CALL { start.max(end + 1 - CHUNKS_PER_CALL) } else { start };
            for (y, content) in (from..end + 1).zip(fetch(source, column, from..=end)).rev() {
                let chunk = content.as_deref().map(|chunk| &**chunk);
                if chunk.is_some_and(|chunk| !chunk.fits_table(optics.len())) {
                    return None;
                }
                if !tops.is_covered()
                    && let Some(cover) = cover_of(column.chunk(y), chunk, optics)
                {
                    tops.add(y, &cover);
                }
                if y <= high {
                    chunks[(y - low) as usize] = content;
                }
            }
            end = from - 1;
        }
    }
    Some(tops)
}
