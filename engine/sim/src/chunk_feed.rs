//! Which chunks one client has, and which it is owed.

use foldhash::HashMap;
use worldd_protocol::records::{ChunkRecord, PositionList};
use worldd_protocol::{Channel, ServerMessage, View, WORLD_GRID};
use worldd_replica::Outbox;
use worldd_voxel::ChunkPos;

use crate::chunk_frame::{CHUNK_FRAME_BYTES, ChunkFrame};
use crate::light_feed::LightFeed;
use crate::viewer::Outlook;

/// The most chunks that one client waits for at a time, which bounds the loading that it can cause.
const MAX_OWED: usize = 1024;

/// The most places of a view that one send looks at.
const MAX_SCAN: usize = 16_384;

/// Past this backlog of deltas, a changed chunk is owed whole instead, which takes no memory.
pub const MAX_DELTA_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Holding {
    /// The client does not have the chunk yet.
    Owed,
    /// It has an old version, and gets no deltas until it is sent the whole chunk.
    Stale,
    /// It has the newest, or will once it has read this many frames of the chunk stream, and its deltas.
    Current { frame: u64 },
}

#[derive(Debug)]
pub struct ChunkFeed {
    pub view: View,
    /// Whether the client has yet to hear of `view`.
    view_changed: bool,
    /// How many of the view's chunks, nearest first, are known to be in `holdings`.
    scanned: usize,
    holdings: HashMap<ChunkPos, Holding>,
    /// The holdings that are not current.
    owed: Vec<ChunkPos>,
    unload: Vec<ChunkPos>,
    deltas: Vec<u8>,
    /// The frames of the chunk stream that `deltas` depend on.
    deltas_need: u64,
    key_frames: u64,
    /// The last frame that replaced a stale chunk, until a `Deltas` frame has waited for it.
    replaced_in: Option<u64>,
    /// Boxed, so that a client without light pays one word for it.
    pub light: Option<Box<LightFeed>>,
}

impl ChunkFeed {
    pub fn new(view: View, light: bool) -> Self {
        Self {
            view,
            view_changed: true,
            scanned: 0,
            holdings: HashMap::default(),
            owed: Vec::new(),
            unload: Vec::new(),
            deltas: Vec::new(),
            deltas_need: 0,
            key_frames: 0,
            replaced_in: None,
            light: light.then(Box::default),
        }
    }

    /// Moves the view, and returns the chunks that it no longer watches, sorted.
    pub fn look(&mut self, view: View) -> Vec<ChunkPos> {
        (self.view, self.view_changed, self.scanned) = (view, true, 0);
        let mut left: Vec<_> = self.holdings.extract_if(|pos, _| !view.contains(*pos)).collect();
        left.sort_unstable_by_key(|(pos, _)| *pos);
        self.owed.retain(|pos| view.contains(*pos));
        self.unload.extend(left.iter().filter(|(_, holding)| *holding != Holding::Owed).map(|(pos, _)| *pos));
        let left: Vec<_> = left.into_iter().map(|(pos, _)| pos).collect();
        if let Some(light) = &mut self.light {
            light.forget(&left);
        }
        left
    }

    /// Starts to watch more of the view, nearest first, and returns the new chunks.
    pub fn widen(&mut self) -> Vec<ChunkPos> {
        let known = self.owed.len();
        for pos in self.view.nearest_first(self.scanned).take(MAX_SCAN) {
            if pos.in_world() && !self.holdings.contains_key(&pos) {
                if self.owed.len() >= MAX_OWED {
                    break;
                }
                self.holdings.insert(pos, Holding::Owed);
                self.owed.push(pos);
            }
            self.scanned += 1;
        }
        self.owed[known..].to_vec()
    }

    /// All watched chunks, sorted.
    pub fn watched(&self) -> Vec<ChunkPos> {
        let mut watched: Vec<_> = self.holdings.keys().copied().collect();
        watched.sort_unstable();
        watched
    }

    /// Whether it has a use, and room, for a delta of so many cells.
    pub fn takes_delta(&self, pos: ChunkPos, cells: usize) -> bool {
        // No cell takes over 4 bytes in a world of up to 16,384 block states, and `changed` checks the rest.
        self.deltas.len() + 4 * cells <= MAX_DELTA_BYTES
            && matches!(self.holdings.get(&pos), Some(Holding::Current { .. }))
    }

    /// A watched chunk has a new version, reached by `delta` if there is one worth sending.
    pub fn changed(&mut self, pos: ChunkPos, delta: Option<&[u8]>) {
        let Some(holding) = self.holdings.get_mut(&pos) else { return };
        let Holding::Current { frame } = *holding else { return };
        match delta.filter(|delta| self.deltas.len() + delta.len() <= MAX_DELTA_BYTES) {
            Some(delta) => {
                self.deltas.extend_from_slice(delta);
                self.deltas_need = self.deltas_need.max(frame);
            }
            None => {
                *holding = Holding::Stale;
                self.owed.push(pos);
            }
        }
    }

    /// Whether deltas of blocks wait, which answers must not overtake.
    pub fn has_deltas(&self) -> bool {
        !self.deltas.is_empty()
    }

    /// Makes later deltas wait for this many frames of the chunk stream, which hold keys that they may use.
    pub fn keys_came_in(&mut self, frames: u64) {
        (self.deltas_need, self.key_frames) = (frames, frames);
    }

    /// How many frames of the chunk stream hold all keys so far.
    pub fn key_frames(&self) -> u64 {
        self.key_frames
    }

    /// Sends the view if it moved, the nearest owed chunks that are ready, then owed light, for about `budget` bytes.
    pub fn send_chunks(&mut self, outlook: &Outlook<'_>, budget: u64, outbox: &mut Outbox) {
        if std::mem::take(&mut self.view_changed) {
            let (mut positions, mut unload) = (PositionList::default(), Vec::new());
            std::mem::take(&mut self.unload).into_iter().for_each(|pos| positions.put(pos, &mut unload));
            outbox.push(Channel::Chunks, &ServerMessage::View { view: self.view, unload: unload.into() });
        }

        let stop_at = outbox.queued_bytes + budget;
        // Without a share of its own, light would stay old for as long as a client outran its view.
        let owes_light = self.light.as_ref().is_some_and(|light| light.is_owed());
        self.send_blocks(outlook, if owes_light { budget - budget / 4 } else { budget }, outbox);
        if let (Some(light), Some(lighting)) = (&mut self.light, outlook.lighting) {
            light.send_owed(lighting, self.view, stop_at, outbox);
        }
    }

    fn send_blocks(&mut self, outlook: &Outlook<'_>, budget: u64, outbox: &mut Outbox) {
        let (stop_at, mut frame) = (outbox.queued_bytes + budget, ChunkFrame::default());
        for record in self.ready(outlook, budget) {
            if outbox.queued_bytes + frame.len() as u64 >= stop_at {
                break;
            }
            frame.put_blocks(record);
            let number = outbox.count(Channel::Chunks) + 1;
            if self.holdings.insert(record.pos, Holding::Current { frame: number }) == Some(Holding::Stale) {
                self.replaced_in = Some(number);
            }
            if let (Some(light), Some(lighting)) = (&mut self.light, outlook.lighting)
                && !record.chunk.is_empty()
            {
                light.accompany(record.pos, lighting, &mut frame, number);
            }
            if frame.len() >= CHUNK_FRAME_BYTES {
                frame.send(outbox);
            }
        }
        self.owed.retain(|pos| !matches!(self.holdings[pos], Holding::Current { .. }));
        frame.send(outbox);
    }

    /// The owed chunks that are loaded, and lit if need be, nearest first, as far as a budget reaches.
    ///
    /// A chunk's bytes lie three cache misses away. Each step is taken for all chunks before the next, so that
    /// the misses overlap.
    fn ready<'a>(&mut self, outlook: &Outlook<'a>, budget: u64) -> Vec<ChunkRecord<'a>> {
        let Outlook { grid, unreadable, .. } = *outlook;
        let lighting = self.light.as_ref().and(outlook.lighting);
        // Only a first copy waits, so that a client never shows a chunk without light.
        let lacks_light = |holdings: &HashMap<_, _>, pos| {
            lighting.is_some_and(|lighting| lighting.light(pos).is_none() && holdings[&pos] == Holding::Owed)
        };
        self.owed.sort_by_key(|pos| self.view.distance_squared(*pos));
        let found: Vec<_> = self.owed.iter().map(|pos| (*pos, grid.snapshot(*pos))).collect();
        let (mut records, mut bytes) = (Vec::with_capacity(found.len()), 0);
        for (pos, found) in found {
            let (chunk, version) = match found {
                _ if bytes >= budget => break,
                Some(_) if lacks_light(&self.holdings, pos) => continue,
                Some((snapshot, version)) => (snapshot.encoded(), version),
                None if unreadable.contains(&pos) => (&[][..], 0),
                None => continue,
            };
            bytes += chunk.len() as u64;
            records.push(ChunkRecord { pos, version, chunk });
        }
        let lines = records.iter().flat_map(|record| record.chunk.iter().step_by(64));
        std::hint::black_box(lines.fold(0, |all, byte| all | byte));
        records
    }

    /// Sends the waiting deltas. An answer to an edit waits for them, so with `answering` they also wait for the
    /// chunks that were sent in place of deltas.
    pub fn send_deltas(&mut self, answering: bool, outbox: &mut Outbox) {
        let replaced_in = self.replaced_in.take_if(|_| answering);
        let (light, light_needs) = self.light.as_mut().map(|light| light.take_deltas()).unwrap_or_default();
        if self.has_deltas() || replaced_in.is_some() || !light.is_empty() {
            let chunk_frames_before = self.deltas_need.max(replaced_in.unwrap_or(0)).max(light_needs);
            let (data, light) = (std::mem::take(&mut self.deltas).into(), light.into());
            let deltas = ServerMessage::Deltas { grid: WORLD_GRID, chunk_frames_before, data, light };
            outbox.push(Channel::Updates, &deltas);
        }
    }
}
