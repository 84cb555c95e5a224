//! The light of a column as it is stored. `docs/light.md` specifies the bytes.

use worldd_voxel::{ChunkPos, ColumnPos, DecodeError, Optics, Reader, Writer};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::ChunkLight;

/// Must change whenever the bytes or the rules of light do.
const FORMAT: u8 = 1;

/// The optics that records are made with.
pub(crate) struct Stamp {
    states: usize,
    hash: u64,
}

impl Stamp {
    pub fn new(optics: &[Optics]) -> Self {
        Self { states: optics.len(), hash: xxh3_64(bytemuck::cast_slice(optics)) }
    }

    /// The record of a column's chunks, from height `lowest` up.
    pub fn encode(&self, column: ColumnPos, lowest: i32, lights: &[ChunkLight]) -> Vec<u8> {
        let (mut body, mut chunk) = (Vec::new(), Vec::new());
        body.put_varint(lowest);
        for light in lights {
            chunk.clear();
            light.encode(&mut chunk);
            body.put_sized(&chunk);
        }
        let mut out = Vec::with_capacity(body.len() + 12);
        out.push(FORMAT);
        out.put_varint(self.states);
        out.extend(self.seal(column, &body));
        out.extend(body);
        out
    }

    fn seal(&self, column: ColumnPos, body: &[u8]) -> [u8; 8] {
        let place = u64::from(column.x as u32) << 32 | u64::from(column.z as u32);
        xxh3_64_with_seed(body, self.hash ^ place).to_le_bytes()
    }
}

/// The chunks of a record, with their heights. States that were added since it was made do not spoil it.
pub(crate) fn decode(
    bytes: &[u8],
    column: ColumnPos,
    optics: &[Optics],
) -> Result<Vec<(i32, ChunkLight)>, DecodeError> {
    let mut reader = Reader(bytes);
    if reader.array()? != [FORMAT] {
        return Err(DecodeError("stored light has another format"));
    }
    let (states, seal) = (reader.varint::<usize>()?, reader.array()?);
    if optics.get(..states).map(|optics| Stamp::new(optics).seal(column, reader.0)) != Some(seal) {
        return Err(DecodeError("stored light is damaged, or was made with other optics"));
    }
    let (mut y, mut lights) = (reader.varint()?, Vec::new());
    while !reader.is_empty() {
        if !ChunkPos::Y_RANGE.contains(&y) {
            return Err(DecodeError("stored light lies outside the world"));
        }
        let bytes = reader.sized()?;
        let mut light = ChunkLight::decode(bytes)?;
        light.encoded.get_or_init(|| bytes.into());
        light.pack();
        lights.push((y, light));
        y += 1;
    }
    Ok(lights)
}
