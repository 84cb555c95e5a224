//! Blocks that belong to no world: a clipboard, or the contents of a file.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{BlockBox, BlockPos, BlockTable, Census, Chunk, ChunkPos, DecodeError, LocalPos, Reader};
use crate::{Snapshot, StateId, Writer};

/// The most chunks with more than air that a volume holds: 268 million cells, in as many bytes or twice that.
pub const MAX_VOLUME_CHUNKS: usize = 65_536;

/// The most nodes that a volume holds, or an edit pastes. They all go in one commit.
pub const MAX_VOLUME_NODES: usize = 65_536;

/// The most chunks in all their structures: four of the largest.
pub const MAX_VOLUME_STRUCTURE_CHUNKS: usize = 16_384;

/// The most bytes that they take, encoded with those chunks.
pub const MAX_VOLUME_NODE_BYTES: usize = 64 << 20;

/// A box of blocks, with its own table.
#[derive(Clone, Debug)]
pub struct Volume {
    /// The box, in the volume's own coordinates. It lies within 2³⁰ of the origin.
    pub bounds: BlockBox,
    /// The keys that the chunks' ids stand for.
    pub table: BlockTable,
    /// The chunks that hold more than air. Each touches the box, and its cells outside the box are air.
    pub chunks: BTreeMap<ChunkPos, Arc<Snapshot>>,
    /// Trees of nodes with their structures, as `worldd-scene` encodes them, or nothing. They use the same table.
    pub nodes: Vec<u8>,
}

impl Volume {
    /// A box of air.
    pub fn new(bounds: BlockBox) -> Self {
        Self { bounds, table: BlockTable::default(), chunks: BTreeMap::new(), nodes: Vec::new() }
    }

    /// The state in a cell.
    pub fn get(&self, at: BlockPos) -> StateId {
        self.chunks.get(&at.chunk()).map_or(StateId::AIR, |chunk| chunk.get(at.local()))
    }

    /// Adds the part of a chunk that lies in the box. Its ids are those of [`Volume::table`].
    pub fn insert(&mut self, pos: ChunkPos, mut chunk: Chunk) {
        self.clip(pos, &mut chunk);
        match chunk.is_empty() {
            true => _ = self.chunks.remove(&pos),
            false => _ = self.chunks.insert(pos, Arc::new(Snapshot::new(chunk))),
        }
    }

    /// Makes air of the cells of a chunk that lie outside the box.
    pub fn clip(&self, pos: ChunkPos, chunk: &mut Chunk) {
        if self.bounds.union(pos.bounds()) != self.bounds && !chunk.is_empty() {
            let outside = LocalPos::all().filter(|at| !self.bounds.contains(pos.block(*at)));
            outside.for_each(|at| _ = chunk.set(at, StateId::AIR));
        }
    }

    /// The number of cells that are not air.
    pub fn non_air(&self) -> u64 {
        self.chunks.values().map(|chunk| (crate::CHUNK_CELLS - chunk.count(StateId::AIR)) as u64).sum()
    }

    /// What a world would hold that had only this, where it is.
    pub fn census(&self) -> Census {
        let mut census = Census::default();
        for (pos, chunk) in &self.chunks {
            census.add(*pos, chunk, &self.table, self.bounds).expect("the table has the chunks' ids");
        }
        census
    }

    /// The volume as bytes. `docs/files.md` specifies them, as a part of the scene file.
    pub fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        let corners: [[i32; 3]; 2] = [self.bounds.min().into(), self.bounds.max().into()];
        corners.as_flattened().iter().for_each(|axis| out.put_varint(*axis));
        out.put_varint(self.table.keys().len() - 1);
        self.table.keys()[1..].iter().for_each(|key| out.put_sized(key.as_str().as_bytes()));
        out.put_varint(self.chunks.len());
        let mut last = ChunkPos::default();
        for (pos, chunk) in &self.chunks {
            out.put_step(&mut last, *pos);
            out.put_sized(chunk.encoded());
        }
        if !self.nodes.is_empty() {
            out.put_sized(&self.nodes);
        }
        out
    }

    /// Reads what [`Volume::encode`] wrote. Any other bytes give an error or some valid volume.
    pub fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let mut reader = Reader(bytes);
        let mut corner = || {
            let corner = [reader.varint::<i32>()?, reader.varint()?, reader.varint()?];
            let is_near = corner.iter().all(|axis| axis.unsigned_abs() <= 1 << 30);
            is_near.then_some(BlockPos::from(corner)).ok_or(DecodeError("its box is too far out"))
        };
        let mut volume = Self::new(BlockBox::new(corner()?, corner()?));
        for id in 1..=reader.varint::<usize>()? {
            let key = str::from_utf8(reader.sized()?).ok().and_then(|text| text.parse().ok());
            if key.and_then(|key| volume.table.intern(&key).ok()).map(StateId::index) != Some(id) {
                return Err(DecodeError("a block key is malformed or given twice"));
            }
        }
        let (chunks, mut last) = (reader.varint::<usize>()?, ChunkPos::default());
        if chunks > MAX_VOLUME_CHUNKS {
            return Err(DecodeError("it has over 65,536 chunks"));
        }
        for _ in 0..chunks {
            let (pos, chunk) = (reader.step(&mut last)?, Chunk::decode(reader.sized()?)?);
            if !chunk.fits_table(volume.table.keys().len()) {
                return Err(DecodeError("a chunk names a block that has no key"));
            }
            if volume.bounds.intersection(pos.bounds()).is_none() {
                return Err(DecodeError("a chunk lies outside its box"));
            }
            volume.insert(pos, chunk);
        }
        if !reader.is_empty() {
            let nodes = Some(reader.sized()?).filter(|nodes| nodes.len() <= MAX_VOLUME_NODE_BYTES);
            volume.nodes = nodes.ok_or(DecodeError("its nodes take over 64 MiB"))?.to_vec();
        }
        Ok(volume)
    }
}
