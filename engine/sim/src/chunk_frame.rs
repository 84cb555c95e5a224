//! A `Chunks` frame as it fills.

use smallvec::SmallVec;
use worldd_protocol::records::{ChunkRecord, Layer, MAX_RUN, PositionList};
use worldd_protocol::{Channel, ServerMessage, WORLD_GRID};
use worldd_replica::{ConnectionId, Outbox};
use worldd_voxel::ChunkPos;

/// A frame is closed at this size, so that a client can use the nearest chunks before the rest arrive.
pub const CHUNK_FRAME_BYTES: usize = 16 << 10;

#[derive(Debug, Default)]
pub struct ChunkFrame {
    has_runs: bool,
    /// By layer.
    lists: [List; 2],
}

#[derive(Debug, Default)]
struct List {
    positions: PositionList,
    data: Vec<u8>,
    /// The last records, which the next may join.
    run: Option<Run>,
}

#[derive(Debug)]
struct Run {
    lowest: ChunkPos,
    count: usize,
    version: u64,
    each: SmallVec<[u8; 8]>,
}

impl ChunkFrame {
    pub fn new(has_runs: bool) -> Self {
        Self { has_runs, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.lists.iter().map(|list| list.data.len()).sum()
    }

    pub fn put(&mut self, layer: Layer, record: ChunkRecord<'_>) {
        let (list, ChunkRecord { pos, version, chunk }) = (&mut self.lists[layer as usize], record);
        if let Some(run) = &mut list.run
            && pos == run.lowest.column().chunk(run.lowest.y + run.count as i32)
            && (run.version, &run.each[..]) == (version, chunk)
            && run.count < MAX_RUN
        {
            run.count += 1;
            return;
        }
        list.end_run(layer);
        if self.has_runs && layer.is_plain(chunk) {
            list.run = Some(Run { lowest: pos, count: 1, version, each: chunk.into() });
        } else {
            list.data.reserve(CHUNK_FRAME_BYTES.saturating_sub(list.data.len()));
            record.put(&mut list.positions, &mut list.data);
        }
    }

    /// Sends what it holds, if anything, and starts anew.
    pub fn send(&mut self, outbox: &mut Outbox) {
        let [data, light] = [Layer::Blocks, Layer::Light].map(|layer| {
            self.lists[layer as usize].end_run(layer);
            std::mem::take(&mut self.lists[layer as usize]).data
        });
        if data.len() + light.len() > 0 {
            let (data, light) = (data.into(), light.into());
            outbox.push(Channel::Chunks, &ServerMessage::Chunks { grid: WORLD_GRID, data, light });
        }
    }
}

impl List {
    fn end_run(&mut self, layer: Layer) {
        let Some(Run { lowest, count, version, each }) = self.run.take() else { return };
        let chunk = if count > 1 { layer.run(count, &each) } else { each };
        ChunkRecord { pos: lowest, version, chunk: &chunk }.put(&mut self.positions, &mut self.data);
    }
}

/// Counts the bytes of the frames that would carry some chunks.
#[derive(Debug)]
pub struct WireMeter(ChunkFrame, Outbox);

impl WireMeter {
    /// For a client that takes runs, or one that does not.
    pub fn new(has_runs: bool) -> Self {
        Self(ChunkFrame::new(has_runs), Outbox::new(ConnectionId(0), 1))
    }

    /// Adds an encoded chunk.
    pub fn add(&mut self, pos: ChunkPos, chunk: &[u8]) {
        self.0.put(Layer::Blocks, ChunkRecord { pos, version: 0, chunk });
        if self.0.len() >= CHUNK_FRAME_BYTES {
            self.0.send(&mut self.1);
            self.1.take();
        }
    }

    /// The total.
    pub fn finish(mut self) -> u64 {
        self.0.send(&mut self.1);
        self.1.queued_bytes
    }
}
