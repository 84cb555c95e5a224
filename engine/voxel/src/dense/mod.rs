//! The dense code for a chunk's cells. `docs/dense.md` specifies it.

mod coder;
mod model;
mod priors;

use self::coder::{Decoder, Encoder};
use self::model::{Cells, MARGIN};
use crate::{CHUNK_CELLS, StateId, Writer};

/// Appends a palette of at least two states, in the order of their first use, and the cells.
pub fn encode(palette: &[StateId], slots: &[u8; CHUNK_CELLS], out: &mut Vec<u8>) {
    let (mut cells, mut numbers, mut used): (Cells, _, _) = ([0; _], [None; 256], Vec::new());
    for (cell, slot) in cells[MARGIN..].iter_mut().zip(slots) {
        *cell = *numbers[usize::from(*slot)].get_or_insert_with(|| {
            used.push(palette[usize::from(*slot)]);
            (used.len() - 1) as u8
        });
    }
    out.put_varint(used.len());
    used.iter().for_each(|state| out.put_varint(state.0));
    model::code(Encoder::new(out), &mut cells, used.len()).finish();
}

/// The slot of each cell, for a palette of 2 to 256 states. No bytes are wrong.
pub fn decode(bytes: &[u8], states: usize) -> Box<[u8; CHUNK_CELLS]> {
    let mut cells: Cells = [0; _];
    model::code(Decoder::new(bytes), &mut cells, states);
    Box::new(*cells.last_chunk().expect("the cells follow the margin"))
}
