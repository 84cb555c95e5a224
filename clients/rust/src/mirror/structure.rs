//! The blocks that nodes have of their own.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use worldd_motion::{Aabb, Sparse};
use worldd_protocol::ProtocolError;
use worldd_protocol::records::{ChunkRecord, DeltaRecord, PositionList};
use worldd_schema::{DVec3, NodeId};
use worldd_voxel::{BlockKey, BlockPos, BlockTable, Chunk, ChunkPos, Reader, Snapshot, StateId, delta_cells};

use crate::event::Events;
use crate::guesses::Guesses;
use crate::{Event, Mirror};

const UNKNOWN_BLOCK: &str = "a structure has a block that the table does not have";

#[derive(Debug, Default)]
pub struct Structure {
    pub is_whole: bool,
    /// Each with its version.
    chunks: BTreeMap<ChunkPos, (u64, Arc<Snapshot>)>,
    guesses: Guesses,
    /// The chunks with the guesses written in, and a box around them.
    guessed: OnceLock<(BTreeMap<ChunkPos, Arc<Snapshot>>, Aabb)>,
}

impl Structure {
    /// As the server last told them.
    pub fn chunks(&self) -> impl Iterator<Item = (ChunkPos, &Chunk)> {
        self.chunks.iter().map(|(pos, (_, chunk))| (*pos, &***chunk))
    }

    pub fn block<'a>(&'a self, at: BlockPos, table: &'a BlockTable) -> Option<&'a BlockKey> {
        let state = self.chunks.get(&at.chunk()).map_or(StateId::AIR, |(_, chunk)| chunk.get(at.local()));
        self.guesses.get(at).or_else(|| table.key(state))
    }

    pub fn guesses(&mut self) -> &mut Guesses {
        self.guessed.take();
        &mut self.guesses
    }

    /// What walkers and rays meet, and a box around it.
    pub fn form(&self, table: &BlockTable) -> (Sparse<'_>, Aabb) {
        let (chunks, bounds) = self.guessed.get_or_init(|| {
            let mut chunks: BTreeMap<_, _> =
                self.chunks.iter().map(|(pos, (_, chunk))| (*pos, chunk.clone())).collect();
            for pos in self.guesses.places() {
                let air = Chunk::filled(StateId::AIR);
                let chunk =
                    self.guesses.over(pos, chunks.get(&pos).map_or(&air, |chunk| chunk), table).clone();
                chunks.insert(pos, Arc::new(Snapshot::new(chunk)));
            }
            let corners = chunks.keys().map(|pos| pos.origin().corner());
            let grow =
                |so_far: Aabb, at: DVec3| Aabb { min: so_far.min.min(at), max: so_far.max.max(at + 16.0) };
            let bounds = corners.fold(Aabb::default(), grow);
            (chunks, bounds)
        });
        (Sparse(chunks), *bounds)
    }

    fn set(
        &mut self,
        pos: ChunkPos,
        version: u64,
        chunk: Chunk,
        table: &BlockTable,
    ) -> Result<(), ProtocolError> {
        if !chunk.fits_table(table.keys().len()) {
            return Err(UNKNOWN_BLOCK.into());
        }
        if !pos.in_world() {
            return Err("a structure has a chunk that is out of range".into());
        }
        self.chunks.insert(pos, (version, Arc::new(Snapshot::new(chunk))));
        self.guesses().touch(pos);
        Ok(())
    }
}

impl Mirror {
    pub(super) fn structure(&self, node: NodeId) -> Option<&Structure> {
        self.nodes.get(node)?.details.structure.as_ref()
    }

    pub(crate) fn add_structure_chunks(
        &mut self,
        node: NodeId,
        data: &[u8],
        events: &mut Events,
    ) -> Result<(), ProtocolError> {
        let structure = self.nodes.get_mut(node).and_then(|entry| entry.details.structure.as_mut());
        let Some(structure) = structure else { return Ok(()) };
        let (mut reader, mut positions) = (Reader(data), PositionList::default());
        while !reader.is_empty() {
            let ChunkRecord { pos, version, chunk } = ChunkRecord::take(&mut positions, &mut reader)?;
            structure.set(pos, version, Chunk::decode(chunk)?, &self.table)?;
            events.push(Event::StructureChanged(node, pos));
        }
        Ok(())
    }

    pub(crate) fn apply_structure_deltas(
        &mut self,
        node: NodeId,
        data: &[u8],
        events: &mut Events,
    ) -> Result<(), ProtocolError> {
        let structure = self.nodes.get_mut(node).and_then(|entry| entry.details.structure.as_mut());
        let Some(structure) = structure else { return Ok(()) };
        let mut reader = Reader(data);
        while !reader.is_empty() {
            let DeltaRecord { pos, from_version, to_version, cells } = DeltaRecord::take(&mut reader)?;
            let Some((_, old)) = structure.chunks.get(&pos).filter(|(version, _)| *version == from_version)
            else {
                continue;
            };
            let mut chunk = Chunk::clone(old);
            for cell in delta_cells(cells) {
                let (at, state) = cell?;
                chunk.set(at, state);
            }
            structure.set(pos, to_version, chunk, &self.table)?;
            events.stats.deltas_applied += 1;
            events.push(Event::StructureChanged(node, pos));
        }
        Ok(())
    }
}
