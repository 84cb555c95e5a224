//! A world in memory to edit.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use worldd_blocks::{Catalog, Registry};
use worldd_edit::{Context, Edit, EditError, Op};
use worldd_voxel::{BlockBox, BlockKey, BlockPos, BlockTable, Chunk, ChunkPos, Snapshot, StateId, Volume};

static CATALOG: LazyLock<Catalog> =
    LazyLock::new(|| Catalog::new(Arc::new(Registry::builtin()), BlockTable::default()).unwrap());

#[derive(Clone)]
pub struct World {
    pub catalog: Catalog,
    pub context: Context,
    pub chunks: BTreeMap<ChunkPos, Arc<Snapshot>>,
}

pub fn area(min: [i32; 3], max: [i32; 3]) -> BlockBox {
    BlockBox::new(min.into(), max.into())
}

pub fn chunks_of(boxes: Vec<BlockBox>) -> BTreeSet<ChunkPos> {
    boxes.into_iter().flat_map(BlockBox::chunks).collect()
}

/// Why an empty world refuses these ops.
pub fn refusal(ops: &[Op]) -> EditError {
    Edit::new(ops, &CATALOG, &Context::default()).expect_err("the edit is refused")
}

pub fn volume(bounds: BlockBox, cells: impl IntoIterator<Item = (BlockPos, BlockKey)>) -> Arc<Volume> {
    let (mut volume, mut chunks) = (Volume::new(bounds), BTreeMap::<_, Chunk>::new());
    for (at, key) in cells {
        chunks.entry(at.chunk()).or_default().set(at.local(), volume.table.intern(&key).unwrap());
    }
    chunks.into_iter().for_each(|(pos, chunk)| volume.insert(pos, chunk));
    Arc::new(volume)
}

impl World {
    pub fn new() -> Self {
        Self { catalog: CATALOG.clone(), context: Context::default(), chunks: BTreeMap::new() }
    }

    pub fn with(ops: &[Op]) -> Self {
        Self::new().after(ops)
    }

    pub fn after(mut self, ops: &[Op]) -> Self {
        let edit = self.prepare(ops);
        let before = |pos| self.chunk(pos);
        let mut evaluation = edit.on(&self.catalog, &before);
        let written = chunks_of(edit.writes()).into_iter();
        let written: Vec<_> = written.filter_map(|pos| Some((pos, evaluation.after(pos)?))).collect();
        self.chunks.extend(written);
        self.chunks.retain(|_, chunk| !chunk.is_empty());
        self
    }

    /// Makes an edit and interns its keys.
    pub fn prepare(&mut self, ops: &[Op]) -> Edit {
        let edit = Edit::new(ops, &self.catalog, &self.context).unwrap_or_else(|error| panic!("{error}"));
        for key in edit.missing_keys(&self.catalog) {
            self.catalog.intern(&key).unwrap();
        }
        edit
    }

    pub fn chunk(&self, pos: ChunkPos) -> Arc<Snapshot> {
        self.chunks.get(&pos).cloned().unwrap_or_else(|| Arc::new(Snapshot::new(Chunk::AIR)))
    }

    pub fn state(&self, at: BlockPos) -> StateId {
        self.chunks.get(&at.chunk()).map_or(StateId::AIR, |chunk| chunk.get(at.local()))
    }

    pub fn key(&self, at: impl Into<BlockPos>) -> &str {
        self.catalog.table().keys()[self.state(at.into()).index()].as_str()
    }

    pub fn count(&self, key: &str) -> usize {
        let state = self.catalog.table().id(key).unwrap();
        self.chunks.values().map(|chunk| chunk.count(state)).sum()
    }

    /// The keys of a box, with x changing fastest and y slowest.
    pub fn keys(&self, area: BlockBox) -> Vec<&str> {
        area.cells().map(|at| self.key(at)).collect()
    }

    /// Whether two worlds whose ids agree hold the same blocks.
    pub fn equals(&self, other: &Self) -> bool {
        self.chunks.keys().eq(other.chunks.keys())
            && self.chunks.values().zip(other.chunks.values()).all(|(ours, theirs)| ***ours == ***theirs)
    }
}
