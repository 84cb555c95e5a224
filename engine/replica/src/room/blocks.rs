//! A structure's chunks, with versions, and the deltas that led to them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use worldd_protocol::records::DeltaRecord;
use worldd_scene::Structure;
use worldd_voxel::{Chunk, ChunkPos, Snapshot, encode_delta};

/// More than the ticks between two sends, at the usual rates.
const MAX_DELTAS: usize = 16;

/// A delta this small is kept even if the chunk is smaller, since a client need not build its chunk anew.
const SMALL_DELTA_BYTES: usize = 128;

#[derive(Debug, Default)]
pub struct SharedBlocks {
    /// With those that were emptied, which a structure's size bounds.
    chunks: BTreeMap<ChunkPos, SharedChunk>,
    /// The same by their versions, each of which is used once in a room.
    by_version: BTreeMap<u64, ChunkPos>,
    /// No block is further than this from the node's origin.
    pub radius: f64,
}

#[derive(Debug)]
pub struct SharedChunk {
    pub snapshot: Arc<Snapshot>,
    pub version: u64,
    /// The records of the last few steps to `version`, each with the version that it starts from.
    deltas: VecDeque<(u64, Vec<u8>)>,
}

impl SharedBlocks {
    pub fn version(&self) -> u64 {
        self.by_version.last_key_value().map_or(0, |(version, _)| *version)
    }

    pub fn chunk(&self, pos: ChunkPos) -> Option<&SharedChunk> {
        self.chunks.get(&pos)
    }

    pub fn changed_since(&self, version: u64) -> impl Iterator<Item = ChunkPos> {
        self.by_version.range(version + 1..).map(|(_, pos)| *pos)
    }

    /// Takes in a structure's present chunks, and returns whether any differs. `version` is the last one given out.
    pub fn read(&mut self, structure: &Structure, version: &mut u64) -> bool {
        let (before, new) = (*version, structure.chunks());
        let emptied =
            self.chunks.iter().filter(|(pos, old)| !new.contains_key(pos) && !old.snapshot.is_empty());
        for pos in emptied.map(|(pos, _)| *pos).collect::<Vec<_>>() {
            self.replace(pos, &Arc::new(Snapshot::new(Chunk::AIR)), version);
        }
        new.iter().for_each(|(pos, snapshot)| self.replace(*pos, snapshot, version));
        let far_side = |chunk: i32| f64::from(chunk.max(-chunk - 1) + 1) * 16.0;
        let far_corner =
            |pos: &ChunkPos| [pos.x, pos.y, pos.z].map(|axis| far_side(axis).powi(2)).iter().sum();
        self.radius = new.keys().map(far_corner).fold(0.0, f64::max).sqrt();
        *version != before
    }

    fn replace(&mut self, pos: ChunkPos, snapshot: &Arc<Snapshot>, version: &mut u64) {
        match self.chunks.get_mut(&pos) {
            Some(old) if Arc::ptr_eq(&old.snapshot, snapshot) => return,
            Some(old) => {
                let from_version = old.version;
                if !old.step(pos, snapshot, *version + 1) {
                    return;
                }
                self.by_version.remove(&from_version);
            }
            None => {
                let chunk = SharedChunk {
                    snapshot: snapshot.clone(),
                    version: *version + 1,
                    deltas: VecDeque::new(),
                };
                self.chunks.insert(pos, chunk);
            }
        }
        *version += 1;
        self.by_version.insert(*version, pos);
    }
}

impl SharedChunk {
    /// The records that lead from an older version to the present one, if they are all kept.
    pub fn deltas_from(&self, version: u64) -> Option<impl Iterator<Item = &[u8]>> {
        let first = self.deltas.iter().position(|(from, _)| *from == version)?;
        Some(self.deltas.range(first..).map(|(_, record)| &record[..]))
    }

    /// Returns whether any cell differs.
    fn step(&mut self, pos: ChunkPos, snapshot: &Arc<Snapshot>, to_version: u64) -> bool {
        let changed = std::mem::replace(&mut self.snapshot, snapshot.clone()).diff(snapshot);
        if changed.is_empty() {
            return false;
        }
        let from_version = std::mem::replace(&mut self.version, to_version);
        let (mut cells, mut record) = (Vec::new(), Vec::new());
        encode_delta(snapshot, &changed, &mut cells);
        DeltaRecord { pos, from_version, to_version, cells: &cells }.put(&mut record);
        self.deltas.push_back((from_version, record));
        let worthwhile = snapshot.encoded_size_guess().max(SMALL_DELTA_BYTES);
        while self.deltas.len() > MAX_DELTAS
            || self.deltas.iter().map(|(_, record)| record.len()).sum::<usize>() > worthwhile
        {
            self.deltas.pop_front();
        }
        true
    }
}
