//! The bytes of a chunk, the same on disk and on the wire. `docs/protocol.md` specifies them.

use crate::chunk::{Cells, Repr};
use crate::{CHUNK_CELLS, Chunk, DecodeError, Reader, StateId, Writer, dense};

const UNIFORM: u8 = 0;
const LZ4: u8 = 1;
const DENSE: u8 = 2;

/// Whether a chunk's bytes are in the dense code.
pub fn is_dense(bytes: &[u8]) -> bool {
    bytes.first() == Some(&DENSE)
}

/// The state that fills an encoded chunk, if it has the form for one state.
pub fn uniform_state(bytes: &[u8]) -> Option<StateId> {
    Reader(bytes.strip_prefix(&[UNIFORM])?).varint().ok().map(StateId)
}

/// Fails unless the bytes decode to a chunk whose states are among the first `states`. It is quick for dense ones.
pub fn check_chunk(bytes: &[u8], states: usize) -> Result<(), DecodeError> {
    let fits = match bytes.strip_prefix(&[DENSE]) {
        Some(rest) => take_dense_palette(&mut Reader(rest))?.iter().all(|state| state.index() < states),
        None => Chunk::decode(bytes)?.fits_table(states),
    };
    fits.then_some(()).ok_or(DecodeError("a chunk has a block that the table does not have"))
}

impl Chunk {
    /// The chunk as bytes: its palette, then its slots, bit-packed and compressed with LZ4.
    #[doc(hidden)]
    pub fn encode(&self) -> Vec<u8> {
        let mixed = match &self.0 {
            Repr::Mixed(mixed) => mixed,
            Repr::Uniform(state) => {
                let mut out = vec![UNIFORM];
                out.put_varint(state.0);
                return out;
            }
        };
        let mut packed = [0; 2 * CHUNK_CELLS];
        let bits = bits_per_cell(mixed.palette.len());
        match &mixed.cells {
            Cells::Narrow(cells) => pack(cells, bits, &mut packed),
            Cells::Wide(cells) => {
                packed
                    .as_chunks_mut()
                    .0
                    .iter_mut()
                    .zip(cells.iter())
                    .for_each(|(to, slot)| *to = slot.to_le_bytes());
            }
        }
        let mut compressed = [0; lz4_flex::block::get_maximum_output_size(2 * CHUNK_CELLS)];
        let length = lz4_flex::block::compress_into(&packed[..CHUNK_CELLS * bits / 8], &mut compressed)
            .expect("the buffer has the size that LZ4 asks for");

        let mut out = Vec::with_capacity(2 + mixed.palette.len() + length);
        out.push(LZ4);
        out.put_varint(mixed.palette.len());
        mixed.palette.iter().for_each(|state| out.put_varint(state.0));
        out.extend_from_slice(&compressed[..length]);
        out
    }

    /// The chunk in the dense code, unless it has only one state or over 256. Equal chunks give equal bytes.
    #[doc(hidden)]
    pub fn encode_dense(&self) -> Option<Vec<u8>> {
        let Repr::Mixed(mixed) = &self.0 else { return None };
        let Cells::Narrow(cells) = &mixed.cells else { return None };
        self.uniform().is_none().then(|| {
            let mut out = Vec::with_capacity(512);
            out.push(DENSE);
            dense::encode(&mixed.palette, cells, &mut out);
            out
        })
    }

    /// A low guess at the length of [`Chunk::encode`], for a fiftieth of its cost. It is too high only for patterns
    /// that repeat without matching their neighbours, such as a chessboard.
    #[doc(hidden)]
    pub fn encoded_size_guess(&self) -> usize {
        let Repr::Mixed(mixed) = &self.0 else { return 0 };
        let Cells::Narrow(cells) = &mixed.cells else { return 2 * mixed.palette.len() };
        // A cell unlike those to its west, north and below breaks a run, and LZ4 needs three bytes to start the next.
        let breaks_in = |start: usize| {
            let [cell, west, north, below] = [0, 1, 16, 256].map(|back| &cells[start - back..][..128]);
            let is_break = |i: usize| (cell[i] != west[i]) & (cell[i] != north[i]) & (cell[i] != below[i]);
            usize::from((0..128).map(|i| u8::from(is_break(i))).sum::<u8>())
        };
        let breaks: usize = (256..CHUNK_CELLS).step_by(128).map(breaks_in).sum();
        (3 * breaks).min(CHUNK_CELLS * bits_per_cell(mixed.palette.len()) / 16)
    }

    /// Reads either encoding. Any other bytes give an error or some valid chunk.
    #[doc(hidden)]
    pub fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let mut reader = Reader(bytes);
        match reader.array()? {
            [UNIFORM] => Ok(Self::filled(StateId(reader.varint()?))),
            [LZ4] => decode_lz4(reader),
            [DENSE] => {
                let palette = take_dense_palette(&mut reader)?;
                with_palette(&palette, Cells::Narrow(dense::decode(reader.0, palette.len())))
            }
            _ => Err(DecodeError("a chunk has an unknown codec")),
        }
    }
}

fn take_palette(reader: &mut Reader<'_>) -> Result<Vec<StateId>, DecodeError> {
    let states: usize = reader.varint()?;
    if !(2..=CHUNK_CELLS).contains(&states) {
        return Err(DecodeError("a chunk's palette must have 2 to 4,096 entries"));
    }
    let mut palette = Vec::with_capacity(states);
    (0..states).try_for_each(|_| reader.varint().map(|id| palette.push(StateId(id))))?;
    Ok(palette)
}

fn take_dense_palette(reader: &mut Reader<'_>) -> Result<Vec<StateId>, DecodeError> {
    let palette = take_palette(reader)?;
    (palette.len() <= 256)
        .then_some(palette)
        .ok_or(DecodeError("a dense chunk's palette has over 256 entries"))
}

fn with_palette(palette: &[StateId], cells: Cells) -> Result<Chunk, DecodeError> {
    Chunk::from_cells(palette, cells)
        .map_err(|_| DecodeError("a cell names a slot beyond its chunk's palette"))
}

fn decode_lz4(mut reader: Reader<'_>) -> Result<Chunk, DecodeError> {
    let palette = take_palette(&mut reader)?;
    let bits = bits_per_cell(palette.len());
    let mut buffer = [0; 2 * CHUNK_CELLS];
    let packed = &mut buffer[..CHUNK_CELLS * bits / 8];
    if lz4_flex::block::decompress_into(reader.0, packed).ok() != Some(packed.len()) {
        return Err(DecodeError("a chunk's cells do not decompress"));
    }
    let cells = if bits == 16 {
        let pairs = packed.as_chunks().0;
        Cells::Wide(Box::new(std::array::from_fn(|cell| u16::from_le_bytes(pairs[cell]))))
    } else {
        Cells::Narrow(unpack(packed, bits))
    };
    with_palette(&palette, cells)
}

/// Powers of two only: cells that never straddle a byte repeat as bytes, which is what LZ4 finds.
fn bits_per_cell(states: usize) -> usize {
    match states {
        ..=2 => 1,
        3..=4 => 2,
        5..=16 => 4,
        17..=256 => 8,
        _ => 16,
    }
}

/// Joins neighbouring bytes until they are full. Each round is a loop that compiles to SIMD.
fn pack(cells: &[u8; CHUNK_CELLS], mut bits: usize, out: &mut [u8]) {
    let mut length = CHUNK_CELLS;
    out[..length].copy_from_slice(cells);
    let mut joined = [0; CHUNK_CELLS / 2];
    while bits < 8 {
        for (to, pair) in joined.iter_mut().zip(out[..length].as_chunks().0) {
            let pair = u16::from_le_bytes(*pair);
            *to = (pair | pair >> (8 - bits)) as u8;
        }
        (length, bits) = (length / 2, bits * 2);
        out[..length].copy_from_slice(&joined[..length]);
    }
}

fn unpack(packed: &[u8], bits: usize) -> Box<[u8; CHUNK_CELLS]> {
    let mut cells = Box::new([0; CHUNK_CELLS]);
    let (mut length, mut width) = (packed.len(), 8);
    cells[..length].copy_from_slice(packed);
    let mut joined = [0; CHUNK_CELLS / 2];
    while width > bits {
        width /= 2;
        joined[..length].copy_from_slice(&cells[..length]);
        let mask = ((1 << width) - 1) * 0x0101;
        for (pair, byte) in cells.as_chunks_mut().0.iter_mut().zip(&joined[..length]) {
            let byte = u16::from(*byte);
            *pair = ((byte | byte << (8 - width)) & mask).to_le_bytes();
        }
        length *= 2;
    }
    cells
}
