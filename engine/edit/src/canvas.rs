//! One chunk while the steps of an edit write to it.

use std::sync::Arc;

use worldd_voxel::{CHUNK_CELLS, Chunk, ChunkPos, Slots, Snapshot};

use crate::pattern::Brush;
use crate::selection::Selection;

/// Gives a chunk as it was before the edit.
pub(crate) type Before<'a> = &'a dyn Fn(ChunkPos) -> Arc<Snapshot>;

/// A chunk that is fetched only if a step reads it, and copied only once however many write to it.
pub(crate) struct Canvas<'a> {
    pub pos: ChunkPos,
    before: Before<'a>,
    shared: Option<Arc<Snapshot>>,
    /// If there is one, it is newer than `shared`.
    draft: Option<Chunk>,
}

impl<'a> Canvas<'a> {
    pub fn new(pos: ChunkPos, before: Before<'a>) -> Self {
        Self { pos, before, shared: None, draft: None }
    }

    pub fn read(&mut self) -> &Chunk {
        match &self.draft {
            Some(draft) => draft,
            None => self.shared.get_or_insert_with(|| (self.before)(self.pos)),
        }
    }

    pub fn write(&mut self) -> &mut Chunk {
        let draft = self.draft.take().unwrap_or_else(|| self.read().clone());
        self.draft.insert(draft)
    }

    /// Replaces every cell, and keeps whatever encoding the snapshot has.
    pub fn share(&mut self, chunk: Arc<Snapshot>) {
        (self.shared, self.draft) = (Some(chunk), None);
    }

    pub fn paint(&mut self, cells: &Selection, brush: &Brush<'_>) {
        if *cells != Selection::ALL && cells.is_sparse() {
            let draft = self.write();
            cells.for_each(|at| _ = draft.set(at, brush.at(at)));
        } else {
            self.copy(cells, brush.chunk());
        }
    }

    /// Takes some cells from another chunk.
    pub fn copy(&mut self, cells: &Selection, from: Chunk) {
        if *cells == Selection::ALL {
            self.draft = Some(from);
        } else if cells.is_sparse() {
            let draft = self.write();
            cells.for_each(|at| _ = draft.set(at, from.get(at)));
        } else if from.uniform().is_none_or(|state| self.read().uniform() != Some(state)) {
            self.draft = Some(blend(self.read(), &from, cells));
        }
    }

    /// The chunk, or `None` if no step has needed it.
    pub fn finish(self) -> Option<Arc<Snapshot>> {
        self.draft.map(|draft| Arc::new(Snapshot::new(draft))).or(self.shared)
    }
}

/// A chunk's slots, each plus `base`, which is where its palette starts within a longer one.
pub(crate) fn wide_slots(chunk: &Chunk, base: usize) -> [u16; CHUNK_CELLS] {
    let mut wide = [base as u16; CHUNK_CELLS];
    match chunk.slots() {
        Slots::Uniform => {}
        Slots::Narrow(slots) => wide.iter_mut().zip(slots).for_each(|(to, slot)| *to += u16::from(*slot)),
        Slots::Wide(slots) => wide.iter_mut().zip(slots).for_each(|(to, slot)| *to += slot),
    }
    wide
}

/// With the two palettes end to end, choosing a cell needs no table and no branch.
fn blend(under: &Chunk, over: &Chunk, cells: &Selection) -> Chunk {
    const BITS: [u16; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768];
    let (mut slots, over_slots) = (wide_slots(under, 0), wide_slots(over, under.palette().len()));
    let rows = slots.as_chunks_mut::<16>().0.iter_mut().zip(over_slots.as_chunks::<16>().0);
    for ((row, over), bits) in rows.zip(&cells.0) {
        for x in 0..16 {
            let chosen = u16::from(bits & BITS[x] != 0).wrapping_neg();
            row[x] = over[x] & chosen | row[x] & !chosen;
        }
    }
    Chunk::from_wide_slots(&[under.palette(), over.palette()].concat(), &slots)
        .expect("each slot is of one of the palettes")
}
