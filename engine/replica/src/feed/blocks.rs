//! The blocks of the structures that a client holds.
//!
//! They go on the updates stream, chunks too, which keeps them in order with their nodes' coming and going.

use std::collections::VecDeque;

use bytes::Bytes;
use foldhash::HashMap;
use worldd_protocol::records::{Blocks, ChunkRecord, Handle, NodeRecord, PositionList};
use worldd_protocol::{Channel, ServerMessage};
use worldd_schema::DVec3;
use worldd_voxel::ChunkPos;

use super::Sending;
use super::reuse::ReuseGuard;
use crate::room::SharedBlocks;

/// About what a structure is sent before the next has its turn.
const FRAME_BYTES: u64 = 16 << 10;

#[derive(Debug, Default)]
pub struct BlockFeed {
    structures: HashMap<Handle, StructureFeed>,
    /// Those that may be owed chunks, in turn.
    busy: VecDeque<Handle>,
    /// How many frames of the chunk stream the updates stream has waited for.
    key_frames: u64,
}

#[derive(Debug, Default)]
struct StructureFeed {
    /// Chunks of a later version have yet to be put in `owed`.
    seen_version: u64,
    chunks: HashMap<ChunkPos, HeldChunk>,
    /// A chunk that changes again keeps its place, so that a busy one is not put off for ever.
    owed: VecDeque<ChunkPos>,
    /// How many of those are left of the first copy. It is `None` before that has begun.
    first_copy: Option<usize>,
    is_whole: bool,
    is_busy: bool,
}

#[derive(Debug, Default)]
struct HeldChunk {
    /// 0 if the client lacks it.
    version: u64,
    is_owed: bool,
}

impl BlockFeed {
    pub fn has(&self, handle: Handle) -> bool {
        self.structures.contains_key(&handle)
    }

    pub fn is_busy(&self) -> bool {
        !self.busy.is_empty()
    }

    pub fn owes(&self, handle: Handle, blocks: &SharedBlocks) -> bool {
        self.structures
            .get(&handle)
            .is_some_and(|feed| !feed.owed.is_empty() || feed.seen_version < blocks.version())
    }

    pub fn begin(&mut self, handle: Handle) {
        self.structures.insert(handle, StructureFeed::default());
        self.wake(handle);
    }

    /// Has the next send look for changes to a structure.
    pub fn wake(&mut self, handle: Handle) {
        if self.structures.get_mut(&handle).is_some_and(|feed| !std::mem::replace(&mut feed.is_busy, true)) {
            self.busy.push_back(handle);
        }
    }

    pub fn forget(&mut self, handle: Handle) {
        if self.structures.remove(&handle).is_some_and(|feed| feed.is_busy) {
            self.busy.retain(|busy| *busy != handle);
        }
    }

    /// Sends at least one chunk, if any is owed. `own` is the player's node.
    pub fn send(&mut self, own: Option<Handle>, guard: &mut ReuseGuard, send: &mut Sending<'_>) {
        let (Some(key_frames), replica, scene) = (send.turn.key_frames, send.replica, send.scene) else {
            return;
        };
        let mut has_sent = false;
        while let Some(handle) = self.busy.pop_front_if(|_| !has_sent || send.stream_bytes_left() > 0) {
            let (Some(feed), node) = (self.structures.get_mut(&handle), replica.node(handle)) else {
                continue;
            };
            feed.is_busy = false;
            let Some(blocks) = &node.blocks else { continue };
            let eye = own
                .and_then(|own| scene.transform_at(replica.node(own).slot))
                .zip(scene.transform_at(node.slot));
            feed.find_owed(blocks, eye.map_or(DVec3::ZERO, |(own, frame)| frame.local_point(own.position)));

            let (chunks, deltas) =
                feed.take_owed(blocks, send.stream_bytes_left().clamp(1, FRAME_BYTES) as usize);
            let (grid, light) = (node.id.0, Bytes::new);
            has_sent |= !chunks.is_empty() || !deltas.is_empty();
            if !deltas.is_empty() || !chunks.is_empty() && key_frames > self.key_frames {
                self.key_frames = key_frames;
                let message = ServerMessage::Deltas {
                    grid,
                    chunk_frames_before: key_frames,
                    data: deltas.into(),
                    light: light(),
                };
                send.outbox.push(Channel::Updates, &message);
            }
            if !chunks.is_empty() {
                send.outbox.push(
                    Channel::Updates,
                    &ServerMessage::Chunks { grid, data: chunks.into(), light: light() },
                );
            }
            if feed.first_copy == Some(0) && !std::mem::replace(&mut feed.is_whole, true) {
                send.put(&NodeRecord::Blocks { handle, blocks: Blocks::Whole });
            }
            if !feed.owed.is_empty() {
                self.wake(handle);
            }
        }
        send.close_records(1, guard);
    }
}

impl StructureFeed {
    /// Queues the chunks that have changed, those nearest to `eye` first.
    fn find_owed(&mut self, blocks: &SharedBlocks, eye: DVec3) {
        let (before, seen) = (self.owed.len(), std::mem::replace(&mut self.seen_version, blocks.version()));
        let is_new =
            |pos: &ChunkPos| !std::mem::replace(&mut self.chunks.entry(*pos).or_default().is_owed, true);
        self.owed.extend(blocks.changed_since(seen).filter(is_new));
        if self.owed.len() > before + 1 {
            let middle = |pos: &ChunkPos| pos.origin().corner() + 8.0;
            self.owed.make_contiguous()[before..].sort_by_key(|pos| middle(pos).distance_squared(eye) as u64);
        }
        self.first_copy.get_or_insert(self.owed.len());
    }

    /// The data of a `Chunks` and of a `Deltas` frame, of about `budget` bytes together.
    fn take_owed(&mut self, blocks: &SharedBlocks, budget: usize) -> (Vec<u8>, Vec<u8>) {
        let (mut positions, mut chunks, mut deltas) = (PositionList::default(), Vec::new(), Vec::new());
        while let Some(pos) = self.owed.pop_front_if(|_| chunks.len() + deltas.len() < budget) {
            self.first_copy = self.first_copy.map(|left| left.saturating_sub(1));
            let held = self.chunks.entry(pos).or_default();
            held.is_owed = false;
            let Some(chunk) = blocks.chunk(pos).filter(|chunk| chunk.version != held.version) else {
                continue;
            };
            match chunk.deltas_from(held.version) {
                Some(records) => records.for_each(|record| deltas.extend_from_slice(record)),
                None if held.version == 0 && chunk.snapshot.is_empty() => continue,
                None => ChunkRecord { pos, version: chunk.version, chunk: chunk.snapshot.encoded() }
                    .put(&mut positions, &mut chunks),
            }
            held.version = chunk.version;
        }
        (chunks, deltas)
    }
}
