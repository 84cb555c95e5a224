//! A small world that settles each batch of writes.

use std::collections::{BTreeMap, BTreeSet};

use worldd_blocks::{BlockDef, Catalog, Preset};
use worldd_voxel::{BlockBox, BlockPos, Chunk, ChunkPos, Face, StateId};

pub type Writes = Vec<(BlockPos, StateId)>;

#[derive(Clone)]
pub struct World {
    pub catalog: Catalog,
    pub chunks: BTreeMap<ChunkPos, Chunk>,
}

impl World {
    pub fn new() -> Self {
        let mut registry = crate::BUILTIN.clone();
        registry.declare(BlockDef::new("iron_door").preset(Preset::Door).usable(false)).unwrap();
        registry.declare(BlockDef::new("iron_fence").preset(Preset::Fence)).unwrap();
        registry.declare(BlockDef::new("foam").replaceable(true)).unwrap();
        Self { catalog: crate::catalog(&registry), chunks: BTreeMap::new() }
    }

    pub fn id(&mut self, text: &str) -> StateId {
        let key = self.catalog.resolve(text).unwrap();
        self.catalog.intern(&key).unwrap()
    }

    pub fn chunk(&self, pos: ChunkPos) -> &Chunk {
        static AIR: Chunk = Chunk::AIR;
        self.chunks.get(&pos).unwrap_or(&AIR)
    }

    pub fn get(&self, at: BlockPos) -> StateId {
        self.chunk(at.chunk()).get(at.local())
    }

    pub fn text(&self, at: impl Into<BlockPos>) -> &str {
        self.catalog.table().key(self.get(at.into())).unwrap().as_str()
    }

    /// A property's value, or nothing.
    pub fn value(&self, at: impl Into<BlockPos>, name: &str) -> &str {
        let key = self.catalog.effective_key(self.get(at.into()));
        key.properties().find(|(known, _)| *known == name).map_or("", |(_, value)| value)
    }

    pub fn write(&mut self, writes: &[(BlockPos, StateId)]) {
        for (at, state) in writes {
            self.chunks.entry(at.chunk()).or_default().set(at.local(), *state);
        }
    }

    /// What settling changes in a box, given the world before the batch.
    pub fn settling(&self, before: &Self, area: BlockBox) -> Writes {
        let mut writes = Vec::new();
        for pos in area.chunks() {
            let part = area.intersection(pos.bounds()).unwrap();
            let found = self.catalog.settle(part, |pos| Some((before.chunk(pos), self.chunk(pos))));
            writes.extend(found.into_iter().map(|(local, state)| (pos.block(local), state)));
        }
        writes.sort();
        writes
    }

    pub fn apply(&mut self, writes: &[(BlockPos, StateId)]) {
        let before = self.clone();
        self.write(writes);
        let near = writes.iter().flat_map(|(at, _)| Face::ALL.map(|face| face.beyond(*at).chunk()));
        let near: BTreeSet<_> = near.collect();
        let settled: Vec<_> = near.iter().flat_map(|pos| self.settling(&before, pos.bounds())).collect();
        self.write(&settled);
    }

    pub fn set(&mut self, writes: &[([i32; 3], &str)]) {
        let writes: Vec<_> = writes.iter().map(|(at, text)| ((*at).into(), self.id(text))).collect();
        self.apply(&writes);
    }
}
