//! Light as the few cells that a chunk's own blocks do not explain, from which all the rest floods.

use worldd_voxel::{CHUNK_CELLS, Chunk, DecodeError, Optics, Reader, Writer};

use crate::chunk_light::{FULL, Rows, SKY, boxed, uniform_rows};
use crate::medium::optics_of;
use crate::row::Row;

/// How far apart the cells of a line are, by its kind.
const STRIDES: [usize; 4] = [0, 1, 16, 256];

/// The most cells in the seeds of one channel.
const MAX_SEEDED_CELLS: usize = 1 << 16;

/// A line is not followed further than this past its last use.
const MAX_GAP: usize = 16;

/// A chunk's blocks, with no others around them.
pub(crate) struct Setting<'a> {
    chunk: &'a Chunk,
    optics: &'a [Optics],
    /// What light loses on entering each cell.
    costs: Box<Rows>,
}

impl<'a> Setting<'a> {
    pub fn new(chunk: &'a Chunk, optics: &'a [Optics]) -> Self {
        Self { chunk, optics, costs: rows_of(chunk, optics, |block| block.opacity.min(FULL) + 1) }
    }

    /// The seeds that give these levels, unless some cell is darker than these blocks would make it.
    pub fn seeds(&self, channel: usize, levels: &Rows) -> Option<Vec<u8>> {
        let (emitted, mut unexplained) = (self.emission(channel), [0; 256]);
        for (row, cells) in unexplained.iter_mut().enumerate() {
            let level = Row::load(&levels[row]);
            let offered = self.offered(channel, levels, row).max(Row::load(&emitted[row]));
            if offered.exceeds(level) {
                return None;
            }
            *cells = level.above(offered).bits();
        }
        cover(unexplained, levels.as_flattened())
    }

    /// The levels that some seeds give.
    pub fn derive(&self, channel: usize, seeds: &[u8]) -> Result<Box<Rows>, DecodeError> {
        let mut levels = self.emission(channel);
        let cells = levels.as_flattened_mut();
        each_seed(seeds, |cell, level| cells[cell] = cells[cell].max(level))?;
        loop {
            let mut has_changed = false;
            for row in (0..256).rev().chain(0..256) {
                let (level, offered) = (Row::load(&levels[row]), self.offered(channel, &levels, row));
                if offered.exceeds(level) {
                    levels[row] = level.max(offered).spread(Row::load(&self.costs[row])).bytes();
                    has_changed = true;
                }
            }
            if !has_changed {
                return Ok(levels);
            }
        }
    }

    /// What the cells of a row get from their neighbours.
    #[inline(always)]
    fn offered(&self, channel: usize, levels: &Rows, row: usize) -> Row {
        let at = |is_in: bool, row: usize| if is_in { Row::load(&levels[row % 256]) } else { Row::splat(0) };
        let (cost, above) = (Row::load(&self.costs[row]), at(row < 240, row + 16));
        let around =
            [at(row >= 16, row + 240), at(!row.is_multiple_of(16), row + 255), at(row % 16 < 15, row + 1)];
        let brightest = around.into_iter().fold(above.max(Row::load(&levels[row]).beside()), Row::max);
        let sunlit = above.equal(Row::splat(FULL)).and(cost.equal(Row::splat(1)));
        brightest.less(cost).max(sunlit.and(Row::splat(if channel == SKY { FULL } else { 0 })))
    }

    fn emission(&self, channel: usize) -> Box<Rows> {
        match channel {
            SKY => boxed(uniform_rows(0)),
            _ => rows_of(self.chunk, self.optics, |block| block.emission[channel - 1].min(FULL)),
        }
    }
}

/// Visits each cell of each seed, with the seed's level.
pub(crate) fn each_seed(seeds: &[u8], mut visit: impl FnMut(usize, u8)) -> Result<(), DecodeError> {
    let (mut reader, mut first, mut total) = (Reader(seeds), 0, 0);
    while !reader.is_empty() {
        first += usize::from(reader.varint::<u16>()?);
        let [byte] = reader.array()?;
        let stride =
            *STRIDES.get(usize::from(byte >> 4)).ok_or(DecodeError("a seed of light has an unknown kind"))?;
        let count = if stride == 0 { 1 } else { usize::from(reader.varint::<u16>()?) };
        total += if stride == 0 { 0 } else { count };
        if count == 0 || first + (count - 1) * stride >= CHUNK_CELLS || total > MAX_SEEDED_CELLS {
            return Err(DecodeError("a seed of light is empty or leaves its chunk, or there are too many"));
        }
        (0..count).for_each(|step| visit(first + step * stride, byte & FULL));
    }
    Ok(())
}

/// Seeds for all these cells. A line may pass through any cell that is at least as bright as it.
fn cover(mut open: [u16; 256], levels: &[u8]) -> Option<Vec<u8>> {
    let (mut out, mut last, mut total) = (Vec::new(), 0, 0);
    for row in 0..256 {
        while open[row] != 0 {
            let first = 16 * row + open[row].trailing_zeros() as usize;
            let level = levels[first];
            // How many open cells a line settles, and its length.
            let line = |stride: usize| {
                let (mut gain, mut count) = (0, 0);
                for (step, cell) in (first..CHUNK_CELLS).step_by(stride).enumerate() {
                    if levels[cell] < level || step > count + MAX_GAP {
                        break;
                    } else if levels[cell] == level && open[cell / 16] >> (cell % 16) & 1 == 1 {
                        (gain, count) = (gain + 1, step + 1);
                    }
                }
                (gain, count)
            };
            let ((_, count), kind) = (1..4).map(|kind| (line(STRIDES[kind]), kind)).max()?;
            for cell in
                (0..count).map(|step| first + step * STRIDES[kind]).filter(|cell| levels[*cell] == level)
            {
                open[cell / 16] &= !(1 << (cell % 16));
            }
            out.put_varint(first - std::mem::replace(&mut last, first));
            if count == 1 {
                out.push(level);
            } else {
                out.push(level | (kind as u8) << 4);
                out.put_varint(count);
                total += count;
            }
        }
    }
    (total <= MAX_SEEDED_CELLS).then_some(out)
}

fn rows_of(chunk: &Chunk, optics: &[Optics], value: impl Fn(Optics) -> u8) -> Box<Rows> {
    boxed(bytemuck::cast_ref(&*chunk.map_states(|state| value(optics_of(state, optics)))))
}
