//! Which chunks one client has, and which it is owed.

mod order;
mod sending;

use foldhash::HashMap;
use worldd_protocol::records::PositionList;
use worldd_protocol::{Channel, LIGHT, ServerMessage, View, WORLD_GRID};
use worldd_replica::Outbox;
use worldd_voxel::ChunkPos;

pub use self::order::Focus;
use crate::Strain;
use crate::light_feed::LightFeed;
use crate::sight::Sight;
use crate::viewer::Outlook;

/// The most chunks that one client waits to be loaded at a time.
const MAX_LOADING: usize = 1024;

/// The most places of a view that one send looks at.
const MAX_SCAN: usize = 16_384;

/// Past this backlog of deltas, a changed chunk is owed whole instead, which takes no memory.
pub const MAX_DELTA_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Holding {
    /// The client does not have the chunk yet.
    Owed,
    /// It has only an offer that it can't use, or a stand-in.
    Again,
    /// It has a stand-in, and is owed nothing until a path leads there.
    Hidden,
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
    /// The holdings that are not current: those that the room may not have yet, the hidden ones, and the rest.
    loading: Vec<ChunkPos>,
    hidden: Vec<ChunkPos>,
    owed: Vec<ChunkPos>,
    /// There while the order matters, or sealed chunks are hidden.
    sight: Option<Box<Sight>>,
    /// The chunks that have changed since that last went on.
    changes: Vec<ChunkPos>,
    /// Whether those may have opened a path. A search is never cut short for that, or a large one might never end.
    is_sight_outdated: bool,
    next_search_at: u64,
    focus: Focus,
    /// Whether chunks that may be in sight were left over by the last send.
    pub is_behind: bool,
    /// Whether the last look through its chunks found many that wait for workers, and few that could go.
    pub is_stalled: bool,
    /// For how many more sends it does without such a look.
    resting: usize,
    /// The chunks that it needs a parcel of, for the room to take.
    pub unpacked: Vec<ChunkPos>,
    capabilities: u32,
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
    pub fn new(view: View, capabilities: u32) -> Self {
        Self {
            view,
            view_changed: true,
            scanned: 0,
            holdings: HashMap::default(),
            loading: Vec::new(),
            hidden: Vec::new(),
            owed: Vec::new(),
            sight: None,
            changes: Vec::new(),
            is_sight_outdated: false,
            next_search_at: 0,
            focus: Focus::default(),
            is_behind: false,
            is_stalled: false,
            resting: 0,
            unpacked: Vec::new(),
            capabilities,
            unload: Vec::new(),
            deltas: Vec::new(),
            deltas_need: 0,
            key_frames: 0,
            replaced_in: None,
            light: (capabilities & LIGHT != 0).then(Box::default),
        }
    }

    /// Moves the view, and returns the chunks that it no longer watches, sorted.
    pub fn look(&mut self, view: View) -> Vec<ChunkPos> {
        (self.view, self.view_changed, self.scanned, self.sight) = (view, true, 0, None);
        self.resting = 0;
        let mut left: Vec<_> = self.holdings.extract_if(|pos, _| !view.contains(*pos)).collect();
        left.sort_unstable_by_key(|(pos, _)| *pos);
        for list in [&mut self.loading, &mut self.hidden, &mut self.owed, &mut self.changes] {
            list.retain(|pos| view.contains(*pos));
        }
        self.unload.extend(left.iter().filter(|(_, holding)| *holding != Holding::Owed).map(|(pos, _)| *pos));
        let left: Vec<_> = left.into_iter().map(|(pos, _)| pos).collect();
        if let Some(light) = &mut self.light {
            light.forget(&left);
        }
        left
    }

    /// Whether its view may have chunks that it does not watch. That is always so after [`ChunkFeed::look`].
    pub fn can_widen(&self) -> bool {
        self.view.nearest_first(self.scanned).len() > 0
    }

    /// Starts to watch more of the view, nearest first and for as long as `admits` agrees, and returns the new chunks.
    pub fn widen(&mut self, strain: Strain, mut admits: impl FnMut(ChunkPos) -> bool) -> &[ChunkPos] {
        let known = self.loading.len();
        for pos in self.view.nearest_first(self.scanned).take(MAX_SCAN) {
            if pos.in_world() && !self.holdings.contains_key(&pos) {
                if self.loading.len() >= strain.of_chunks(MAX_LOADING) || !admits(pos) {
                    break;
                }
                self.holdings.insert(pos, Holding::Owed);
                self.loading.push(pos);
            }
            self.scanned += 1;
        }
        &self.loading[known..]
    }

    /// The client has no entry for some chunks that it was offered.
    pub fn missing(&mut self, mut chunks: Vec<ChunkPos>) {
        chunks.retain(|pos| match self.holdings.get_mut(pos) {
            Some(holding @ (Holding::Current { .. } | Holding::Stale)) => {
                self.owed.extend((*holding != Holding::Stale).then_some(*pos));
                *holding = Holding::Again;
                true
            }
            _ => false,
        });
        self.light.iter_mut().for_each(|light| light.forget(&chunks));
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
        if self.sight.is_some() && !self.changes.contains(&pos) {
            // Past a few, searching anew costs less than the list.
            match self.changes.len() {
                ..64 => self.changes.push(pos),
                _ => self.is_sight_outdated = true,
            }
        }
        let Some(holding) = self.holdings.get_mut(&pos) else { return };
        let Holding::Current { frame } = *holding else { return };
        match delta.filter(|delta| self.deltas.len() + delta.len() <= MAX_DELTA_BYTES) {
            Some(delta) => {
                self.deltas.extend_from_slice(delta);
                self.deltas_need = self.deltas_need.max(frame);
            }
            None => {
                // An answer may wait for it.
                (*holding, self.resting) = (Holding::Stale, 0);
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

    /// Sends the view if it moved, the most urgent chunks that are ready, then owed light, for about `budget` bytes.
    pub fn send_chunks(&mut self, outlook: &Outlook<'_>, budget: u64, outbox: &mut Outbox) {
        if std::mem::take(&mut self.view_changed) {
            let unload = PositionList::encode(std::mem::take(&mut self.unload));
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
