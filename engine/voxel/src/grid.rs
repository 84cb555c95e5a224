//! The loaded chunks of a world, and the three tiers that write to them.

use std::sync::Arc;

use foldhash::HashMap;

use crate::{
    BlockBox, BlockPos, CellSet, ChangeSet, Chunk, ChunkChange, ChunkPos, Cooler, LocalPos, RawCells,
    Snapshot, StateId, Warmth,
};

/// Scattered writes each miss the cache. Fetching the cells of this many together overlaps those misses.
const QUEUED_WRITES: usize = 64;

/// A place whose blocks are unknown, which is not the same as air.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("chunk {0} is not loaded")]
pub struct NotLoaded(pub ChunkPos);

/// Loaded chunks, each an immutable snapshot with a version.
///
/// The first write to a chunk copies it into a draft. [`Grid::flush`] makes the drafts the new snapshots.
/// [`Grid::cool`] leaves only the bytes of chunks that are not in use.
#[derive(Debug, Default)]
pub struct Grid {
    chunks: HashMap<ChunkPos, Held>,
    drafts: Vec<Draft>,
    /// First-tier writes that are not made yet, each with its draft's index.
    queued: Vec<(u32, LocalPos, StateId)>,
    /// Counts flushes. No chunk has the same version for two contents, even across an eviction.
    version: u64,
    bytes: usize,
    cooler: Cooler,
}

#[derive(Debug)]
struct Held {
    snapshot: Arc<Snapshot>,
    version: u64,
    draft: Option<u32>,
    /// What it counts for in `bytes`. Unpacking it for a while does not change that.
    cost: u16,
    warmth: Warmth,
}

#[derive(Debug)]
struct Draft {
    pos: ChunkPos,
    chunk: Chunk,
    /// The cells that single writes have changed.
    touched: CellSet,
    rewritten: bool,
}

impl Grid {
    /// Adds a chunk, unless one is already loaded there.
    pub fn insert(&mut self, pos: ChunkPos, snapshot: Arc<Snapshot>) {
        self.chunks.entry(pos).or_insert_with(|| {
            let (cost, warmth) = (cost(&snapshot), Warmth::default());
            self.bytes += usize::from(cost);
            self.cooler.touch(pos, &warmth);
            Held { snapshot, version: self.version, draft: None, cost, warmth }
        });
    }

    /// Unloads a chunk. One with writes that were not flushed stays.
    pub fn remove(&mut self, pos: ChunkPos) {
        if let Some(held) = self.chunks.get(&pos).filter(|held| held.draft.is_none()) {
            self.bytes -= usize::from(held.cost);
            self.chunks.remove(&pos);
        }
    }

    /// The number of loaded chunks.
    pub fn chunk_count(&self) -> usize {
        self.chunks.len()
    }

    /// The memory that the loaded chunks take.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// A chunk and its version as of the last flush.
    #[inline]
    pub fn snapshot(&self, pos: ChunkPos) -> Option<(&Arc<Snapshot>, u64)> {
        self.used(pos).map(|held| (&held.snapshot, held.version))
    }

    /// The same, for a caller that will not look at its cells.
    #[inline]
    pub fn peek(&self, pos: ChunkPos) -> Option<(&Arc<Snapshot>, u64)> {
        self.chunks.get(&pos).map(|held| (&held.snapshot, held.version))
    }

    /// Packs some of the chunks that have not been used lately. Call it once a tick.
    pub fn cool(&mut self) {
        self.cooler.tick();
        while let Some(pos) = self.cooler.next_due() {
            let Some(held) = self.chunks.get_mut(&pos) else { continue };
            if self.cooler.has_cooled(pos, &mut held.warmth, held.snapshot.is_encoded()) {
                held.recount(counted(held.snapshot.packed_bytes()), &mut self.bytes);
                match Arc::get_mut(&mut held.snapshot) {
                    Some(snapshot) => snapshot.pack(),
                    None => self.cooler.touch(pos, &held.warmth),
                }
            }
        }
    }

    /// The state in a cell, with all writes so far.
    pub fn block(&self, at: BlockPos) -> Result<StateId, NotLoaded> {
        let held = self.used(at.chunk()).ok_or(NotLoaded(at.chunk()))?;
        let Some(place) = held.draft else { return Ok(held.snapshot.get(at.local())) };
        let queued = self.queued.iter().rfind(|write| (write.0, write.1) == (place, at.local()));
        Ok(queued.map_or_else(|| self.drafts[place as usize].chunk.get(at.local()), |write| write.2))
    }

    /// A chunk as of the last flush, and with the writes since, but for first-tier ones that an open editor holds back.
    pub fn before_and_after(&self, pos: ChunkPos) -> Option<(&Chunk, &Chunk)> {
        let held = self.used(pos)?;
        Some((
            &held.snapshot,
            held.draft.map_or(&**held.snapshot, |place| &self.drafts[place as usize].chunk),
        ))
    }

    /// Opens the grid for writes.
    pub fn edit(&mut self) -> Editor<'_> {
        Editor { grid: self, area: BlockBox::WORLD }
    }

    /// Publishes all writes as new versions, and returns them.
    pub fn flush(&mut self) -> ChangeSet {
        self.write_queued();
        self.version += u64::from(!self.drafts.is_empty());
        let mut chunks = Vec::with_capacity(self.drafts.len());
        for Draft { pos, chunk, touched, rewritten } in self.drafts.drain(..) {
            let held = self.chunks.get_mut(&pos).expect("a chunk with a draft stays loaded");
            held.draft = None;
            self.cooler.touch(pos, &held.warmth);
            if if rewritten { chunk == **held.snapshot } else { touched.is_empty() } {
                continue;
            }
            let touched = (!rewritten).then_some(touched);
            chunks.push(held.publish(
                pos,
                Arc::new(Snapshot::new(chunk)),
                touched,
                self.version,
                &mut self.bytes,
            ));
        }
        ChangeSet { chunks }
    }

    /// Publishes whole chunks as they are, with no copy and no comparison. One that is not loaded is left out.
    /// There must be no writes since the last flush.
    pub fn replace(&mut self, chunks: impl IntoIterator<Item = (ChunkPos, Arc<Snapshot>)>) -> ChangeSet {
        assert!(self.drafts.is_empty(), "there are writes that were not flushed");
        self.version += 1;
        let publish = |(pos, after)| {
            let held = self.chunks.get_mut(&pos)?;
            self.cooler.touch(pos, &held.warmth);
            Some(held.publish(pos, after, None, self.version, &mut self.bytes))
        };
        ChangeSet { chunks: chunks.into_iter().filter_map(publish).collect() }
    }

    #[inline]
    fn used(&self, pos: ChunkPos) -> Option<&Held> {
        self.chunks.get(&pos).inspect(|held| self.cooler.touch(pos, &held.warmth))
    }

    /// The index of a chunk's draft.
    #[inline]
    fn draft(&mut self, pos: ChunkPos) -> Result<u32, NotLoaded> {
        let Self { chunks, drafts, .. } = self;
        let held = chunks.get_mut(&pos).ok_or(NotLoaded(pos))?;
        Ok(*held.draft.get_or_insert_with(|| start_draft(pos, &held.snapshot, drafts)))
    }

    #[inline]
    fn chunk_editor(&mut self, place: u32) -> ChunkEditor<'_> {
        ChunkEditor { draft: &mut self.drafts[place as usize] }
    }

    fn write_queued(&mut self) {
        let fetch = |&(place, at, _): &(u32, LocalPos, _)| self.drafts[place as usize].chunk.slot(at);
        std::hint::black_box(self.queued.iter().map(fetch).sum::<usize>());
        for index in 0..self.queued.len() {
            let (place, at, state) = self.queued[index];
            self.chunk_editor(place).set_chunk_block(at, state);
        }
        self.queued.clear();
    }
}

impl Held {
    fn recount(&mut self, cost: u16, bytes: &mut usize) {
        *bytes = *bytes + usize::from(cost) - usize::from(std::mem::replace(&mut self.cost, cost));
    }

    fn publish(
        &mut self,
        pos: ChunkPos,
        after: Arc<Snapshot>,
        touched: Option<CellSet>,
        to_version: u64,
        bytes: &mut usize,
    ) -> ChunkChange {
        self.recount(cost(&after), bytes);
        let from_version = std::mem::replace(&mut self.version, to_version);
        let before = std::mem::replace(&mut self.snapshot, after.clone());
        ChunkChange { pos, from_version, to_version, before, after, touched }
    }
}

/// Writes to a world's loaded chunks.
#[derive(Debug)]
pub struct Editor<'a> {
    grid: &'a mut Grid,
    /// Whole chunks. Those outside count as not loaded.
    area: BlockBox,
}

impl Editor<'_> {
    /// The state in a cell.
    pub fn block(&self, at: BlockPos) -> Result<StateId, NotLoaded> {
        self.allow(at)?;
        self.grid.block(at)
    }

    /// Makes the writes that are held back, and returns the chunks that were opened since the last flush.
    #[doc(hidden)]
    pub fn opened(&mut self) -> Vec<ChunkPos> {
        self.grid.write_queued();
        self.grid.drafts.iter().map(|draft| draft.pos).collect()
    }

    /// An editor for the chunks that a box touches, so that what it can do does not depend on what else is loaded.
    #[doc(hidden)]
    pub fn within(&mut self, area: BlockBox) -> Editor<'_> {
        Editor { grid: self.grid, area: area.min().chunk().bounds().union(area.max().chunk().bounds()) }
    }

    /// The first tier: finds the chunk and writes one cell.
    #[inline]
    pub fn set_block(&mut self, at: BlockPos, state: StateId) -> Result<(), NotLoaded> {
        self.allow(at)?;
        let place = self.grid.draft(at.chunk())?;
        self.grid.queued.push((place, at.local(), state));
        if self.grid.queued.len() == QUEUED_WRITES {
            self.grid.write_queued();
        }
        Ok(())
    }

    /// Finds a chunk once, for the two faster tiers.
    #[inline]
    pub fn chunk(&mut self, pos: ChunkPos) -> Result<ChunkEditor<'_>, NotLoaded> {
        self.allow(pos.origin())?;
        let place = self.grid.draft(pos)?;
        if !self.grid.queued.is_empty() {
            self.grid.write_queued();
        }
        Ok(self.grid.chunk_editor(place))
    }

    #[inline]
    fn allow(&self, at: BlockPos) -> Result<(), NotLoaded> {
        if self.area.contains(at) { Ok(()) } else { Err(NotLoaded(at.chunk())) }
    }
}

/// Writes to one loaded chunk.
#[derive(Debug)]
pub struct ChunkEditor<'a> {
    draft: &'a mut Draft,
}

impl ChunkEditor<'_> {
    /// The chunk, with all writes so far.
    pub fn blocks(&self) -> &Chunk {
        &self.draft.chunk
    }

    /// The second tier: writes one cell and returns what it held.
    #[inline(always)]
    pub fn set_chunk_block(&mut self, at: LocalPos, state: StateId) -> StateId {
        let before = self.draft.chunk.set(at, state);
        if before != state {
            self.draft.touched.insert(at);
        }
        before
    }

    /// The raw tier: the cells as a slice, recorded as one change to the whole chunk.
    pub fn raw(&mut self) -> RawCells<'_> {
        self.draft.rewritten = true;
        self.draft.chunk.raw()
    }

    /// Replaces every cell, recorded as the raw tier is.
    pub fn replace(&mut self, chunk: Chunk) {
        (self.draft.chunk, self.draft.rewritten) = (chunk, true);
    }
}

#[inline(never)]
fn start_draft(pos: ChunkPos, base: &Chunk, drafts: &mut Vec<Draft>) -> u32 {
    drafts.push(Draft { pos, chunk: base.clone(), touched: CellSet::EMPTY, rewritten: false });
    drafts.len() as u32 - 1
}

/// A chunk's memory, with a quarter more for its encoding, which may not have been made yet.
fn cost(snapshot: &Snapshot) -> u16 {
    counted(snapshot.heap_bytes() * 5 / 4)
}

fn counted(heap_bytes: usize) -> u16 {
    // The table is about half full.
    (2 * size_of::<(ChunkPos, Held)>() + size_of::<Snapshot>() + heap_bytes).try_into().unwrap_or(u16::MAX)
}
