//! Blocks and light.

use worldd_voxel::{ChunkPos, DecodeError, Reader, Writer};

/// Codes each position of a list as its difference from the one before, which is small however far out the list lies.
#[derive(Debug, Default)]
pub struct PositionList {
    last: ChunkPos,
}

impl PositionList {
    /// Appends the next position.
    pub fn put(&mut self, pos: ChunkPos, out: &mut Vec<u8>) {
        out.put_step(&mut self.last, pos);
    }

    /// A whole list.
    pub fn encode(positions: impl IntoIterator<Item = ChunkPos>) -> Vec<u8> {
        let (mut list, mut out) = (Self::default(), Vec::new());
        positions.into_iter().for_each(|pos| list.put(pos, &mut out));
        out
    }

    /// Reads the next position.
    pub fn take(&mut self, reader: &mut Reader<'_>) -> Result<ChunkPos, DecodeError> {
        let pos = reader.step(&mut self.last)?;
        pos.in_world().then_some(pos).ok_or(DecodeError("a chunk lies outside the world"))
    }
}

/// All the blocks or all the light of a chunk, in a `Chunks` message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChunkRecord<'a> {
    /// Where it is.
    pub pos: ChunkPos,
    /// Its version.
    pub version: u64,
    /// The encoded blocks or light. A chunk that the server can't read has no bytes.
    pub chunk: &'a [u8],
}

impl<'a> ChunkRecord<'a> {
    /// Appends the record.
    pub fn put(self, positions: &mut PositionList, out: &mut Vec<u8>) {
        positions.put(self.pos, out);
        out.put_varint(self.version);
        out.put_sized(self.chunk);
    }

    /// Reads a record.
    pub fn take(positions: &mut PositionList, reader: &mut Reader<'a>) -> Result<Self, DecodeError> {
        Ok(Self { pos: positions.take(reader)?, version: reader.varint()?, chunk: reader.sized()? })
    }
}

/// A step from one version of a chunk's blocks or light to the next, in a `Deltas` message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeltaRecord<'a> {
    /// The chunk.
    pub pos: ChunkPos,
    /// The only version that the step applies to.
    pub from_version: u64,
    /// The version that it makes.
    pub to_version: u64,
    /// The encoded cells.
    pub cells: &'a [u8],
}

impl<'a> DeltaRecord<'a> {
    /// Appends the record.
    pub fn put(self, out: &mut Vec<u8>) {
        PositionList::default().put(self.pos, out);
        out.put_varint(self.from_version);
        out.put_varint(self.to_version);
        out.put_sized(self.cells);
    }

    /// Reads a record.
    pub fn take(reader: &mut Reader<'a>) -> Result<Self, DecodeError> {
        let pos = PositionList::default().take(reader)?;
        Ok(Self { pos, from_version: reader.varint()?, to_version: reader.varint()?, cells: reader.sized()? })
    }
}
