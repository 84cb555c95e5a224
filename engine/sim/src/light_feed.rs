//! Which light one client has, and which it is owed. Light has versions of its own, apart from those of the blocks.

use foldhash::HashMap;
use worldd_light::{LightChange, Lighting};
use worldd_protocol::records::{ChunkRecord, Layer};
use worldd_protocol::{Channel, View};
use worldd_replica::Outbox;
use worldd_voxel::ChunkPos;

use crate::chunk_feed::MAX_DELTA_BYTES;
use crate::chunk_frame::{CHUNK_FRAME_BYTES, ChunkFrame};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Holding {
    /// The client gets no deltas until it is sent the whole light.
    Stale,
    /// It has this version once it has read this many frames of the chunk stream, and its deltas.
    Current { version: u64, frame: u64 },
}

#[derive(Debug, Default)]
pub struct LightFeed {
    /// The chunks whose blocks the client has been sent.
    holdings: HashMap<ChunkPos, Holding>,
    /// The holdings that are stale.
    owed: Vec<ChunkPos>,
    deltas: Vec<u8>,
    /// The frames of the chunk stream that `deltas` depend on.
    deltas_need: u64,
}

impl LightFeed {
    /// The client has been sent this version of a chunk's light with its blocks, in the `frame`th frame.
    pub fn sent(&mut self, pos: ChunkPos, version: u64, frame: u64) {
        self.holdings.insert(pos, Holding::Current { version, frame });
    }

    /// The client no longer has these chunks.
    pub fn forget(&mut self, left: &[ChunkPos]) {
        left.iter().for_each(|pos| _ = self.holdings.remove(pos));
        self.owed.retain(|pos| self.holdings.contains_key(pos));
    }

    /// A chunk's light has a new version. `record` is the change's delta as a record, if it has one.
    pub fn changed(&mut self, change: &LightChange, record: &[u8]) {
        let Some(holding) = self.holdings.get_mut(&change.pos) else { return };
        let Holding::Current { version, frame } = *holding else { return };
        let fits = change.delta.is_some() && self.deltas.len() + record.len() <= MAX_DELTA_BYTES;
        if fits && version == change.from_version {
            self.deltas.extend_from_slice(record);
            self.deltas_need = self.deltas_need.max(frame);
            *holding = Holding::Current { version: change.to_version, frame };
        } else if version != change.to_version {
            *holding = Holding::Stale;
            self.owed.push(change.pos);
        }
    }

    pub fn is_owed(&self) -> bool {
        !self.owed.is_empty()
    }

    /// Sends the nearest owed light that is exact, until about `stop_at` bytes have been queued.
    pub fn send_owed(&mut self, lighting: &Lighting, view: View, stop_at: u64, outbox: &mut Outbox) {
        self.owed.sort_by_key(|pos| view.distance_squared(*pos));
        let mut frame = ChunkFrame::new(false);
        self.owed.retain(|&pos| {
            if outbox.queued_bytes + frame.len() as u64 >= stop_at {
                return true;
            }
            let Some((light, version)) = lighting.light(pos) else { return true };
            frame.put(Layer::Light, ChunkRecord { pos, version, chunk: light.encoded() });
            self.holdings.insert(pos, Holding::Current { version, frame: outbox.count(Channel::Chunks) + 1 });
            if frame.len() >= CHUNK_FRAME_BYTES {
                frame.send(outbox);
            }
            false
        });
        frame.send(outbox);
    }

    /// The waiting deltas, and the frames of the chunk stream that they depend on.
    pub fn take_deltas(&mut self) -> (Vec<u8>, u64) {
        (std::mem::take(&mut self.deltas), std::mem::take(&mut self.deltas_need))
    }
}
