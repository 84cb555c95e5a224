//! A node's own blocks.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use worldd_schema::NodeId;
use worldd_voxel::{BlockBox, BlockPos, Chunk, ChunkPos, LocalPos, Snapshot, StateId};

use crate::error::at_most;
use crate::limits::{MAX_STRUCTURE_CHUNKS, STRUCTURE_REACH};
use crate::{Changed, Scene, SceneError};

const CHUNKS: &str = "chunks with blocks in a structure";

/// A node's own blocks, such as a ship's, in its world's [`StateId`]s. A clone is cheap.
///
/// Cell `x, y, z` fills `x..x + 1` and so on of the node's frame. Cells run from -256 to 255 on each axis, and
/// up to 4,096 chunks may hold blocks.
#[derive(Clone, Default)]
pub struct Structure {
    /// None of them is all air.
    chunks: Arc<BTreeMap<ChunkPos, Arc<Snapshot>>>,
}

impl Structure {
    /// Nothing but air.
    pub fn new() -> Self {
        Self::default()
    }

    /// The state in a cell. Cells out of range are air.
    pub fn get(&self, at: BlockPos) -> StateId {
        self.chunks.get(&at.chunk()).map_or(StateId::AIR, |chunk| chunk.get(at.local()))
    }

    /// Writes a cell. This copies its chunk, so write many with [`Structure::set_all`] or [`Structure::fill`].
    pub fn set(&mut self, at: BlockPos, state: StateId) -> Result<(), SceneError> {
        self.set_all([(at, state)])
    }

    /// Writes all of some cells, or none.
    pub fn set_all(
        &mut self,
        cells: impl IntoIterator<Item = (BlockPos, StateId)>,
    ) -> Result<(), SceneError> {
        let mut drafts = BTreeMap::new();
        for (at, state) in cells {
            check_cell(at)?;
            drafts.entry(at.chunk()).or_insert_with(|| self.chunk(at.chunk()).clone()).set(at.local(), state);
        }
        self.publish(drafts)
    }

    /// Writes all of a box, or none of it.
    pub fn fill(&mut self, area: BlockBox, state: StateId) -> Result<(), SceneError> {
        check_cell(area.min()).and(check_cell(area.max()))?;
        let draft = |pos: ChunkPos| {
            let part = area.intersection(pos.bounds())?;
            if part == pos.bounds() {
                return Some((pos, Chunk::filled(state)));
            }
            let mut chunk = self.chunk(pos).clone();
            part.cells().for_each(|at| _ = chunk.set(at.local(), state));
            Some((pos, chunk))
        };
        let drafts = area.chunks().filter_map(draft).collect();
        self.publish(drafts)
    }

    /// The smallest box around the cells that are not air.
    pub fn bounds(&self) -> Option<BlockBox> {
        self.chunks.iter().fold(None, |bounds: Option<BlockBox>, (pos, chunk)| {
            let widened = |bounds: Option<BlockBox>, by| Some(bounds.map_or(by, |bounds| bounds.union(by)));
            if chunk.uniform().is_some() || widened(bounds, pos.bounds()) == bounds {
                return widened(bounds, pos.bounds());
            }
            cells_of(*pos, chunk).map(|(at, _)| BlockBox::from(at)).fold(bounds, widened)
        })
    }

    /// The cells that are not air.
    pub fn cells(&self) -> impl Iterator<Item = (BlockPos, StateId)> {
        self.chunks.iter().flat_map(|(pos, chunk)| cells_of(*pos, chunk))
    }

    /// Whether every cell is air.
    pub fn is_empty(&self) -> bool {
        self.chunks.is_empty()
    }

    /// The chunks that hold blocks. One keeps its `Arc` until its cells change.
    #[doc(hidden)]
    pub fn chunks(&self) -> &BTreeMap<ChunkPos, Arc<Snapshot>> {
        &self.chunks
    }

    /// Replaces a chunk. One of air is left out.
    #[doc(hidden)]
    pub fn insert_chunk(&mut self, pos: ChunkPos, chunk: Arc<Snapshot>) -> Result<(), SceneError> {
        check_cell(pos.origin())?;
        if chunk.is_empty() {
            Arc::make_mut(&mut self.chunks).remove(&pos);
        } else {
            at_most(
                self.chunks.len() + usize::from(!self.chunks.contains_key(&pos)),
                MAX_STRUCTURE_CHUNKS,
                CHUNKS,
            )?;
            Arc::make_mut(&mut self.chunks).insert(pos, chunk);
        }
        Ok(())
    }

    /// Replaces each state by its entry in `states`, to move the blocks to another table.
    #[doc(hidden)]
    pub fn translate(&mut self, states: &[StateId]) -> Result<(), SceneError> {
        let draft = |(pos, chunk): (&ChunkPos, &Arc<Snapshot>)| {
            let mut chunk = Chunk::clone(chunk);
            chunk.translate(states).map(|()| (*pos, chunk))
        };
        let drafts = self.chunks.iter().map(draft).collect::<Result<_, _>>();
        self.publish(drafts.map_err(|_| SceneError::Malformed("a structure has a block with no key".into()))?)
    }

    fn chunk(&self, pos: ChunkPos) -> &Chunk {
        self.chunks.get(&pos).map_or(const { &Chunk::AIR }, |chunk| chunk)
    }

    fn publish(&mut self, mut drafts: BTreeMap<ChunkPos, Chunk>) -> Result<(), SceneError> {
        drafts.retain(|pos, chunk| chunk != self.chunk(*pos));
        let added = drafts.keys().filter(|pos| !self.chunks.contains_key(pos)).count();
        let emptied = drafts.values().filter(|chunk| chunk.is_empty()).count();
        at_most(self.chunks.len() + added - emptied, MAX_STRUCTURE_CHUNKS, CHUNKS)?;
        for (pos, chunk) in drafts {
            match chunk.is_empty() {
                true => Arc::make_mut(&mut self.chunks).remove(&pos),
                false => Arc::make_mut(&mut self.chunks).insert(pos, Arc::new(Snapshot::new(chunk))),
            };
        }
        Ok(())
    }
}

impl PartialEq for Structure {
    fn eq(&self, other: &Self) -> bool {
        let mut pairs = self.chunks.values().zip(other.chunks.values());
        self.chunks.keys().eq(other.chunks.keys()) && pairs.all(|(a, b)| Arc::ptr_eq(a, b) || ***a == ***b)
    }
}

impl fmt::Debug for Structure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Structure").field("chunks", &self.chunks.len()).finish_non_exhaustive()
    }
}

impl Scene {
    /// A node's own blocks.
    pub fn blocks(&self, id: NodeId) -> Option<&Structure> {
        self.details(id)?.blocks.as_ref()
    }

    /// A node's own blocks, to write to. They count as changed.
    pub fn blocks_mut(&mut self, id: NodeId) -> Option<&mut Structure> {
        let slot = self.slot(id).filter(|slot| self.details[slot.index()].blocks.is_some())?;
        self.mark(slot, Changed::BLOCKS);
        self.details[slot.index()].blocks.as_mut()
    }

    /// Gives a node blocks of its own, or takes them away.
    pub fn set_blocks(&mut self, id: NodeId, blocks: Option<Structure>) -> Result<(), SceneError> {
        let slot = self.require(id)?;
        self.details[slot.index()].blocks = blocks;
        self.mark(slot, Changed::BLOCKS);
        Ok(())
    }
}

fn cells_of(pos: ChunkPos, chunk: &Chunk) -> impl Iterator<Item = (BlockPos, StateId)> {
    LocalPos::all().map(move |at| (pos.block(at), chunk.get(at))).filter(|(_, state)| *state != StateId::AIR)
}

fn check_cell(at: BlockPos) -> Result<(), SceneError> {
    let fits = [at.x, at.y, at.z].iter().all(|axis| (-STRUCTURE_REACH..STRUCTURE_REACH).contains(axis));
    if fits { Ok(()) } else { Err(SceneError::OutsideStructure(at)) }
}
