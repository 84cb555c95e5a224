//! The bytes of a few changed cells. `docs/protocol.md` specifies them.

use crate::{CHUNK_CELLS, CellSet, Chunk, DecodeError, LocalPos, Reader, StateId, Writer};

/// Appends the states that `chunk` now has at `cells`.
pub fn encode_delta(chunk: &Chunk, cells: &CellSet, out: &mut Vec<u8>) {
    let mut next = 0;
    cells.iter().for_each(|at| {
        let (skipped, state) = (at.index() - next, chunk.get(at).index());
        next = at.index() + 1;
        if skipped | state < 0x80 {
            out.extend_from_slice(&[skipped as u8, state as u8]);
        } else if skipped < 0x80 && state < 0x4000 {
            out.extend_from_slice(&[skipped as u8, state as u8 | 0x80, (state >> 7) as u8]);
        } else {
            out.put_varint(skipped);
            out.put_varint(state);
        }
    });
}

/// Reads what [`encode_delta`] wrote: each cell with its new state. Stop at the first error.
pub fn delta_cells(delta: &[u8]) -> impl Iterator<Item = Result<(LocalPos, StateId), DecodeError>> {
    let (mut reader, mut next) = (Reader(delta), 0usize);
    std::iter::from_fn(move || {
        (!reader.is_empty()).then(|| {
            let index = next.saturating_add(reader.varint()?);
            if index >= CHUNK_CELLS {
                return Err(DecodeError("a delta names a cell beyond its chunk"));
            }
            next = index + 1;
            Ok((LocalPos::from_index(index), StateId(reader.varint()?)))
        })
    })
}
