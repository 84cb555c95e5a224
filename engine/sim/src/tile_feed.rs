//! The tiles that one client has asked for.

use std::collections::VecDeque;

use bytes::Bytes;
use worldd_blocks::{Registry, TileHash};
use worldd_protocol::{Channel, MAX_PENDING_TILES, ServerMessage};

use crate::chunk_frame::CHUNK_FRAME_BYTES;
use worldd_replica::Outbox;

/// What a tile takes in a frame besides its pixels.
const TILE_FRAMING_BYTES: usize = 32;

#[derive(Debug, Default)]
pub struct TileFeed {
    owed: VecDeque<TileHash>,
}

impl TileFeed {
    /// Hashes beyond the limit are dropped: the protocol forbids asking for them.
    pub fn owe(&mut self, hashes: Vec<TileHash>) {
        let space = MAX_PENDING_TILES - self.owed.len();
        self.owed.extend(hashes.into_iter().take(space));
    }

    pub fn is_empty(&self) -> bool {
        self.owed.is_empty()
    }

    /// Sends owed tiles in the order of asking, for about `budget` bytes.
    pub fn send(&mut self, registry: &Registry, budget: u64, outbox: &mut Outbox) {
        let stop_at = outbox.queued_bytes + budget;
        while !self.is_empty() && outbox.queued_bytes < stop_at {
            let most = CHUNK_FRAME_BYTES.min((stop_at - outbox.queued_bytes) as usize);
            let (mut tiles, mut bytes) = (Vec::new(), 0);
            while let Some(hash) = self.owed.pop_front_if(|_| bytes < most) {
                let pixels = registry.tile(hash).map(|tile| tile.bytes()).unwrap_or_default();
                bytes += pixels.len() + TILE_FRAMING_BYTES;
                tiles.push((hash, Bytes::copy_from_slice(pixels)));
            }
            outbox.push(Channel::Chunks, &ServerMessage::Tiles(tiles));
        }
    }
}
