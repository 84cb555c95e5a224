//! The packed bytes inside messages. Each record can be encoded once and copied to any number of clients.

use worldd_schema::{DVec3, Transform};
use worldd_voxel::{ChunkPos, DecodeError, Reader, Writer};

use crate::ProtocolError;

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

/// All of one node's state, in a `Nodes` message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodeRecord<'a> {
    /// The node.
    pub id: u64,
    /// Each trait's index among the `Welcome`'s schemas, and its bytes. A node with no traits has left the view.
    pub traits: Vec<(usize, &'a [u8])>,
}

impl<'a> NodeRecord<'a> {
    /// Appends the record.
    pub fn put(&self, out: &mut Vec<u8>) {
        out.put_varint(self.id);
        out.put_varint(self.traits.len());
        for (schema, bytes) in &self.traits {
            out.put_varint(*schema);
            out.put_sized(bytes);
        }
    }

    /// Reads a record.
    pub fn take(reader: &mut Reader<'a>) -> Result<Self, DecodeError> {
        let (id, count): (u64, usize) = (reader.varint()?, reader.varint()?);
        let traits = (0..count).map(|_| Ok((reader.varint()?, reader.sized()?)));
        Ok(Self { id, traits: traits.collect::<Result<_, _>>()? })
    }
}

/// Appends one group of a `Movement` message: nodes that are near the block `origin_x, 0, origin_z`.
pub fn put_movement(origin_x: i32, origin_z: i32, nodes: &[(u64, Transform)], out: &mut Vec<u8>) {
    out.put_varint(origin_x);
    out.put_varint(origin_z);
    out.put_varint(nodes.len());
    for (id, transform) in nodes {
        out.put_varint(*id);
        transform.encode(DVec3::new(origin_x.into(), 0.0, origin_z.into()), out);
    }
}

/// Reads all the groups of a `Movement` message.
pub fn take_movement(data: &[u8], mut moved: impl FnMut(u64, Transform)) -> Result<(), ProtocolError> {
    let mut reader = Reader(data);
    while !reader.is_empty() {
        let origin = DVec3::new(reader.varint::<i32>()?.into(), 0.0, reader.varint::<i32>()?.into());
        for _ in 0..reader.varint::<usize>()? {
            moved(reader.varint()?, Transform::decode(origin, &mut reader.0)?);
        }
    }
    Ok(())
}
