//! A schematic's block data as chunks. It has a varint for each cell, with x changing fastest and y slowest.

use worldd_voxel::{BlockBox, BlockPos, CHUNK_CELLS, Chunk, ChunkPos, StateId, Volume};

use super::keys::Palette;
use crate::{FileError, volumes};

/// Decodes one line of chunks along x at a time, so that the memory used besides the result stays small.
pub(super) fn read(size: [usize; 3], mut palette: Palette, mut data: &[u8]) -> Result<Volume, FileError> {
    let [width, height, length] = size;
    let mismatch = |how| {
        FileError::damaged(format!(
            "its block data is too {how} for its size of {width} x {height} x {length}"
        ))
    };
    if (data.len() as u64) < size.iter().map(|side| *side as u64).product() {
        return Err(mismatch("short"));
    }
    let far_corner = BlockPos::from(size.map(|side| side as i32 - 1));
    let mut volume = Volume::new(BlockBox::new(BlockPos::default(), far_corner));
    let mut line = Line::new(width);
    for bottom in (0..height).step_by(16) {
        let layers = (bottom..height.min(bottom + 16)).map(|_| split_off_varints(&mut data, width * length));
        let mut layers = layers.collect::<Option<Vec<_>>>().ok_or_else(|| mismatch("short"))?;
        for north in (0..length).step_by(16) {
            for (y, layer) in layers.iter_mut().enumerate() {
                for z in 0..(length - north).min(16) {
                    line.read_row(layer, y * 16 + z, &mut palette)?;
                }
            }
            for (x, chunk) in line.take_chunks(palette.table.keys().len()) {
                volume.insert(ChunkPos::new(x, bottom as i32 / 16, north as i32 / 16), chunk);
            }
            volumes::check_chunks(volume.chunks.len())?;
        }
    }
    // Some writers leave the unused end of their buffer on. Anything else means that the size is wrong.
    if data.iter().any(|byte| *byte != 0) {
        return Err(mismatch("long"));
    }
    volume.table = palette.table;
    Ok(volume)
}

/// The chunks that share a y and a z, while they are filled.
struct Line {
    width: usize,
    /// A chunk has no cells until it gets one that is not air.
    chunks: Vec<Option<Box<[[StateId; 16]]>>>,
    /// By state, its place in the palette of the chunk that is being finished.
    slots: Vec<Option<u16>>,
}

impl Line {
    fn new(width: usize) -> Self {
        Self { width, chunks: vec![None; width.div_ceil(16)], slots: Vec::new() }
    }

    fn read_row(&mut self, data: &mut &[u8], row: usize, palette: &mut Palette) -> Result<(), FileError> {
        for (x, chunk) in self.chunks.iter_mut().enumerate() {
            let mut states = [StateId::AIR; 16];
            for state in &mut states[..(self.width - 16 * x).min(16)] {
                *state = palette.state(varint(data)?)?;
            }
            if states != [StateId::AIR; 16] {
                chunk.get_or_insert_with(|| vec![[StateId::AIR; 16]; 256].into())[row] = states;
            }
        }
        Ok(())
    }

    fn take_chunks(&mut self, states: usize) -> impl Iterator<Item = (i32, Chunk)> {
        self.slots.resize(states, None);
        let slots = &mut self.slots;
        (0..)
            .zip(&mut self.chunks)
            .filter_map(|(x, rows)| Some((x, finish(rows.take()?.as_flattened(), slots))))
    }
}

fn finish(states: &[StateId], slots: &mut [Option<u16>]) -> Chunk {
    let (mut palette, mut cells) = (Vec::new(), [0; CHUNK_CELLS]);
    for (cell, state) in cells.iter_mut().zip(states) {
        *cell = *slots[state.index()].get_or_insert_with(|| {
            palette.push(*state);
            palette.len() as u16 - 1
        });
    }
    palette.iter().for_each(|state| slots[state.index()] = None);
    Chunk::from_wide_slots(&palette, &cells).expect("each slot was added to the palette")
}

/// Cuts the bytes of this many varints off the front.
fn split_off_varints<'a>(data: &mut &'a [u8], count: usize) -> Option<&'a [u8]> {
    // Each takes at least a byte, and ends with its only one under 128. So this never reads past the last.
    let (mut end, mut missing) = (0, count);
    while missing > 0 {
        let part = data.get(end..end + missing)?;
        end += missing;
        missing = part.iter().map(|byte| usize::from(byte >> 7)).sum();
    }
    data.split_off(..end)
}

#[inline]
fn varint(data: &mut &[u8]) -> Result<u32, FileError> {
    let mut value = 0;
    for shift in [0, 7, 14, 21, 28] {
        let Some(byte) = data.split_off_first() else { break };
        value |= u32::from(byte & 0x7f) << shift;
        if *byte < 0x80 {
            return Ok(value);
        }
    }
    Err(FileError::damaged("a number in its block data is longer than 5 bytes"))
}
