//! Working out chunks after an edit, one at a time and in any order.

mod ground;
mod sculpt;
mod transfer;

use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use worldd_blocks::Catalog;
use worldd_voxel::{Chunk, ChunkPos, ColumnPos, Snapshot, StateId, Turn};

use self::ground::{Ground, Matter};
use crate::canvas::{Before, Canvas};
use crate::index::Index;
use crate::mask::Verdict;
use crate::pattern::interned;
use crate::plan::Plan;
use crate::selection::Selection;
use crate::shape::Shape;
use crate::step::{Filter, Paint, Step};

/// Past this many entries, a cache is emptied before the next chunk. That keeps the chunks and columns in them
/// to about 64 MiB each, whatever the number of chunks asked for.
const CACHED_CHUNKS: usize = 16_384;
const CACHED_COLUMNS: usize = 8192;
const CACHED_STATES: usize = 1 << 20;

/// An [`Edit`](crate::Edit) applied to a world. It caches what neighbouring chunks share, which changes no result.
pub struct Evaluation<'a> {
    plan: &'a Plan,
    index: &'a Index,
    catalog: &'a Catalog,
    before: Before<'a>,
    /// Chunks after some number of steps, for the steps that read other places.
    chunks: HashMap<(ChunkPos, usize), Arc<Snapshot>>,
    /// By step.
    grounds: HashMap<(ColumnPos, usize), Rc<Ground>>,
    targets: HashMap<(ColumnPos, usize), Rc<[i32; 256]>>,
    /// By mask.
    verdicts: HashMap<(StateId, usize), Verdict>,
    /// By translation.
    pasted: HashMap<(StateId, usize), StateId>,
    turned: HashMap<(StateId, Turn), StateId>,
    matter: HashMap<StateId, Matter>,
}

impl<'a> Evaluation<'a> {
    /// A chunk after the edit, which may be the same as before. `None` if no op writes there.
    ///
    /// # Panics
    /// If the catalog lacks one of the edit's missing keys.
    pub fn after(&mut self, pos: ChunkPos) -> Option<Arc<Snapshot>> {
        trim(&mut self.chunks, CACHED_CHUNKS);
        trim(&mut self.grounds, CACHED_COLUMNS);
        trim(&mut self.targets, CACHED_COLUMNS);
        trim(&mut self.verdicts, CACHED_STATES);
        trim(&mut self.pasted, CACHED_STATES);
        self.apply(pos, self.plan.steps.len())
    }

    pub(crate) fn new(plan: &'a Plan, index: &'a Index, catalog: &'a Catalog, before: Before<'a>) -> Self {
        Self {
            plan,
            index,
            catalog,
            before,
            chunks: HashMap::default(),
            grounds: HashMap::default(),
            targets: HashMap::default(),
            verdicts: HashMap::default(),
            pasted: HashMap::default(),
            turned: HashMap::default(),
            matter: HashMap::default(),
        }
    }

    /// A chunk after the first `steps` steps. It recurses once for each op that reads other places.
    fn chunk(&mut self, pos: ChunkPos, steps: usize) -> Arc<Snapshot> {
        if let Some(known) = self.chunks.get(&(pos, steps)) {
            return known.clone();
        }
        let Some(chunk) = self.apply(pos, steps) else { return (self.before)(pos) };
        self.chunks.insert((pos, steps), chunk.clone());
        chunk
    }

    fn apply(&mut self, pos: ChunkPos, steps: usize) -> Option<Arc<Snapshot>> {
        let (plan, mut canvas) = (self.plan, Canvas::new(pos, self.before));
        for number in self.index.steps_at(pos, steps) {
            match &plan.steps[number] {
                Step::Paint(paint) => self.paint(paint, &mut canvas),
                Step::Transfer(transfer) => self.transfer(transfer, &mut canvas),
                Step::Sculpt(sculpt) => self.sculpt(sculpt, number, &mut canvas),
            }
        }
        canvas.finish()
    }

    fn paint(&mut self, paint: &Paint, canvas: &mut Canvas<'_>) {
        let (pos, pattern) = (canvas.pos, &self.plan.patterns[paint.pattern]);
        if let (Shape::Box(area), [key], None, false) =
            (&paint.shape, &pattern.keys[..], paint.filter, paint.skip_air)
            && area.min() == area.max()
        {
            canvas.write().set(area.min().local(), interned(self.catalog, key));
            return;
        }
        let mut cells = paint.shape.select(pos);
        if paint.skip_air {
            cells.intersect(&Selection::of_states(canvas.read(), |state| state != StateId::AIR));
        }
        if self.narrow(&mut cells, paint.filter, canvas) {
            canvas.paint(&cells, &pattern.brush(self.catalog, paint.seed, pos));
        }
    }

    /// Keeps the cells that pass a filter, and tells whether any are left.
    fn narrow(&mut self, cells: &mut Selection, filter: Option<Filter>, canvas: &mut Canvas<'_>) -> bool {
        if let Some(filter) = filter.filter(|_| *cells != Selection::NONE) {
            let pos = canvas.pos;
            cells.intersect(&self.select(filter, canvas.read(), pos));
        }
        *cells != Selection::NONE
    }

    fn select(&mut self, filter: Filter, chunk: &Chunk, pos: ChunkPos) -> Selection {
        let mask = &self.plan.masks[filter.mask];
        mask.select(chunk, pos, filter.seed, |state| {
            *self.verdicts.entry((state, filter.mask)).or_insert_with(|| mask.verdict(state, self.catalog))
        })
    }
}

impl fmt::Debug for Evaluation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Evaluation").field("cached_chunks", &self.chunks.len()).finish_non_exhaustive()
    }
}

fn trim<K, V>(cache: &mut HashMap<K, V>, entries: usize) {
    if cache.len() > entries {
        cache.clear();
    }
}
