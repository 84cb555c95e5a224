//! A `Chunks` frame as it fills.

use worldd_light::ChunkLight;
use worldd_protocol::records::{ChunkRecord, PositionList};
use worldd_protocol::{Channel, ServerMessage, WORLD_GRID};
use worldd_replica::Outbox;
use worldd_voxel::ChunkPos;

/// A frame is closed at this size, so that a client can use the nearest chunks before the rest arrive.
pub const CHUNK_FRAME_BYTES: usize = 16 << 10;

#[derive(Debug, Default)]
pub struct ChunkFrame {
    blocks: (PositionList, Vec<u8>),
    light: (PositionList, Vec<u8>),
}

impl ChunkFrame {
    pub fn len(&self) -> usize {
        self.blocks.1.len() + self.light.1.len()
    }

    pub fn put_blocks(&mut self, record: ChunkRecord<'_>) {
        let (positions, data) = &mut self.blocks;
        if data.is_empty() {
            data.reserve(CHUNK_FRAME_BYTES * 5 / 4);
        }
        record.put(positions, data);
    }

    pub fn put_light(&mut self, pos: ChunkPos, light: &ChunkLight, version: u64) {
        let (positions, data) = &mut self.light;
        ChunkRecord { pos, version, chunk: light.encoded() }.put(positions, data);
    }

    /// Sends what it holds, if anything, and starts anew.
    pub fn send(&mut self, outbox: &mut Outbox) {
        if self.len() > 0 {
            let Self { blocks: (_, data), light: (_, light) } = std::mem::take(self);
            let (data, light) = (data.into(), light.into());
            outbox.push(Channel::Chunks, &ServerMessage::Chunks { grid: WORLD_GRID, data, light });
        }
    }
}
