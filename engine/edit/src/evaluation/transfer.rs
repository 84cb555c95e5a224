//! Pastes, moves, stacks and turns: each chunk fetches the cells that land in it.

use std::ops::RangeInclusive;
use std::sync::Arc;

use worldd_blocks::turn_key;
use worldd_voxel::{BlockBox, Chunk, ChunkPos, Snapshot, StateId, Turn};

use super::Evaluation;
use crate::canvas::Canvas;
use crate::pattern::interned;
use crate::placement::{Collage, UNTOUCHED, with_palette};
use crate::selection::Selection;
use crate::step::{Source, Transfer};

impl Evaluation<'_> {
    pub(super) fn transfer(&mut self, transfer: &Transfer, canvas: &mut Canvas<'_>) {
        let Some(part) = transfer.to.intersection(canvas.pos.bounds()) else { return };
        let copies = copies_in(transfer, part);
        let first = transfer.placement.then(transfer.stride, *copies.start());
        let mut cells = Selection::of_box(part, canvas.pos);
        let landed = if copies.start() == copies.end() && first.is_aligned() {
            let (source, palette) = self.source(transfer, first.origin(part).min().chunk());
            if cells == Selection::ALL
                && transfer.filter.is_none()
                && palette == source.palette()
                && !palette.contains(&UNTOUCHED)
            {
                return canvas.share(source);
            }
            with_palette(&source, &palette)
        } else {
            self.gather(transfer, part)
        };
        if transfer.skip_air || matches!(transfer.source, Source::World { filter: Some(_), .. }) {
            cells.intersect(&Selection::of_states(&landed, |state| state != UNTOUCHED));
        }
        if self.narrow(&mut cells, transfer.filter, canvas) {
            canvas.copy(&cells, landed);
        }
    }

    fn gather(&mut self, transfer: &Transfer, part: BlockBox) -> Chunk {
        let mut collage = Collage::new();
        for copy in copies_in(transfer, part) {
            let placement = transfer.placement.then(transfer.stride, copy);
            let Some(from) = placement.origin(part).intersection(transfer.from) else { continue };
            for (pos, piece) in from.chunks().filter_map(|pos| Some((pos, from.intersection(pos.bounds())?)))
            {
                if !collage.has_source(pos) {
                    let (source, palette) = self.source(transfer, pos);
                    collage.add_source(pos, &source, &palette);
                }
                collage.copy(piece, placement);
            }
        }
        collage.chunk()
    }

    /// A chunk of the source, and the state that each entry of its palette lands as.
    fn source(&mut self, transfer: &Transfer, pos: ChunkPos) -> (Arc<Snapshot>, Vec<StateId>) {
        let chunk = match &transfer.source {
            Source::Volume { volume, .. } => {
                volume.chunks.get(&pos).cloned().unwrap_or_else(|| Arc::new(Snapshot::new(Chunk::AIR)))
            }
            Source::World { steps, filter: None } => self.chunk(pos, *steps),
            Source::World { steps, filter: Some(filter) } => {
                let whole = self.chunk(pos, *steps);
                let mut staying = Selection::ALL;
                staying.subtract(&self.select(*filter, &whole, pos));
                let before = |_| whole.clone();
                let mut carried = Canvas::new(pos, &before);
                carried.copy(&staying, Chunk::filled(UNTOUCHED));
                carried.finish().unwrap_or_else(|| whole.clone())
            }
        };
        let palette = chunk.palette().iter().map(|state| match (*state, &transfer.source) {
            (UNTOUCHED, _) => UNTOUCHED,
            (StateId::AIR, _) if transfer.skip_air => UNTOUCHED,
            (state, Source::Volume { translation, .. }) => self.pasted(state, *translation),
            (state, Source::World { .. }) => self.turned(state, transfer.placement.turn),
        });
        let palette = palette.collect();
        (chunk, palette)
    }

    fn pasted(&mut self, state: StateId, translation: usize) -> StateId {
        let look_up = || interned(self.catalog, &self.plan.translations[translation].key(state));
        *self.pasted.entry((state, translation)).or_insert_with(look_up)
    }

    fn turned(&mut self, state: StateId, turn: Turn) -> StateId {
        if turn == Turn::default() {
            return state;
        }
        let table = self.catalog.table();
        // A key that came into the world after the missing ones were listed may have no turned twin.
        let look_up =
            || table.key(state).and_then(|key| table.id(turn_key(key, turn).as_str())).unwrap_or(state);
        *self.turned.entry((state, turn)).or_insert_with(look_up)
    }
}

/// The numbers of the copies that reach into a part of the target.
fn copies_in(transfer: &Transfer, part: BlockBox) -> RangeInclusive<i64> {
    let Some(axis) = transfer.stride.iter().position(|step| *step != 0) else { return 0..=0 };
    let [low, high, start, end] = [part.min(), part.max(), transfer.to.min(), transfer.to.max()]
        .map(|corner| i64::from(<[i32; 3]>::from(corner)[axis]));
    match transfer.stride[axis] {
        step @ 1.. => (low - start) / step..=(high - start) / step,
        step => (high - end) / step..=(low - end) / step,
    }
}
