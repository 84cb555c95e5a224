//! One running world and the clients in it.

mod players;

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashSet;
use rayon::prelude::*;
use worldd_blocks::Catalog;
use worldd_light::{Blocks, Lighting};
use worldd_protocol::records::DeltaRecord;
use worldd_protocol::{Channel, LIGHT, ServerMessage, Welcome};
use worldd_voxel::{
    BlockKey, CellSet, ChangeSet, ChunkChange, ChunkPos, Editor, Grid, KeyError, Snapshot, StateId,
    encode_delta,
};

use crate::interest::{Interest, trait_schemas};
use crate::outbox::Outgoing;
use crate::table_feed::Definitions;
use crate::viewer::{Scene, Viewer};
use crate::watchers::{Demand, Watchers};
use crate::{Entrant, RoomSettings};

/// The fewest clients that are worth handing to another thread.
const VIEWERS_PER_TASK: usize = 128;

/// A client's place in a room. It is valid from [`Room::enter`] to [`Room::leave`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ViewerId(u32);

/// One running world. It is changed by calls. [`Room::flush`] ends each edit, and [`Room::settle_light`] and
/// [`Room::send`] end each tick.
#[derive(Debug)]
pub struct Room {
    settings: RoomSettings,
    catalog: Arc<Catalog>,
    definitions: Definitions,
    /// Both are `None` while light is off.
    ambient: Option<u8>,
    lighting: Option<Lighting>,
    grid: Grid,
    unreadable: HashSet<ChunkPos>,
    interest: Interest,
    viewers: Vec<Option<Viewer>>,
    watchers: Watchers,
    tick: u64,
}

impl Room {
    /// A room with no chunks and no clients. Without an `ambient` level, its light is off.
    pub fn new(settings: RoomSettings, catalog: Arc<Catalog>, ambient: Option<u8>) -> Self {
        Self {
            settings,
            catalog,
            definitions: Definitions::default(),
            ambient,
            lighting: ambient.map(|_| Lighting::default()),
            grid: Grid::default(),
            unreadable: HashSet::default(),
            interest: Interest::default(),
            viewers: Vec::new(),
            watchers: Watchers::default(),
            tick: 0,
        }
    }

    /// What the chunks' ids stand for.
    pub fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    /// The id of a key. Only a new key copies a catalog that others share.
    pub fn intern(&mut self, key: &BlockKey) -> Result<StateId, KeyError> {
        match self.catalog.table().id(key.as_str()) {
            Some(state) => Ok(state),
            None => Arc::make_mut(&mut self.catalog).intern(key),
        }
    }

    /// Sets the ambient level, or turns light off, while the room has no clients.
    /// Turning it off drops the [`Lighting`], which then never gives up its pins.
    pub fn set_light(&mut self, ambient: Option<u8>) {
        debug_assert!(
            self.viewers.iter().all(Option::is_none),
            "clients are told of light only as they enter"
        );
        self.ambient = ambient;
        self.lighting = ambient.map(|_| self.lighting.take().unwrap_or_default());
    }

    /// The room's light, unless it is off.
    pub fn lighting(&self) -> Option<&Lighting> {
        self.lighting.as_ref()
    }

    /// The same, to serve its needs or to want more of it.
    pub fn lighting_mut(&mut self) -> Option<&mut Lighting> {
        self.lighting.as_mut()
    }

    /// The loaded chunks.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// Opens the loaded chunks for writes.
    pub fn edit(&mut self) -> Editor<'_> {
        self.grid.edit()
    }

    /// Hands the room a chunk, or `None` for one that can't be read.
    pub fn load(&mut self, pos: ChunkPos, chunk: Option<Arc<Snapshot>>) {
        match chunk {
            Some(chunk) => self.grid.insert(pos, chunk),
            None => _ = self.unreadable.insert(pos),
        }
    }

    /// Takes away a chunk that nobody watches.
    pub fn unload(&mut self, pos: ChunkPos) {
        self.grid.remove(pos);
        self.unreadable.remove(&pos);
    }

    /// What the room has come to need or not to need, in order.
    pub fn take_demands(&mut self) -> Vec<Demand> {
        std::mem::take(&mut self.watchers.demands)
    }

    /// Adds a player and welcomes them.
    pub fn enter(&mut self, entrant: &Entrant) -> ViewerId {
        let Entrant { version, player, transform, rules, .. } = *entrant;
        let ambient = self.ambient;
        let capabilities = entrant.capabilities & if ambient.is_some() { !0 } else { !LIGHT };
        let node = self.interest.add_player(player, &entrant.name, transform);
        let mut viewer = Viewer::new(entrant, capabilities, node, &self.settings);
        let welcome = Welcome {
            version,
            capabilities,
            player,
            node,
            transform,
            traits: trait_schemas(),
            rules,
            ambient,
        };
        viewer.outbox.push(Channel::Control, &ServerMessage::Welcome(Box::new(welcome)));
        self.definitions.readers += usize::from(viewer.table.takes_definitions());

        let index = self.viewers.iter().position(Option::is_none).unwrap_or(self.viewers.len());
        self.viewers.resize_with(self.viewers.len().max(index + 1), || None);
        self.viewers[index] = Some(viewer);
        ViewerId(index as u32)
    }

    /// Removes a player.
    pub fn leave(&mut self, id: ViewerId) {
        let viewer = self.viewers[id.0 as usize].take().expect(PRESENT);
        self.interest.remove(viewer.node);
        self.definitions.readers -= usize::from(viewer.table.takes_definitions());
        let watched = viewer.chunks.watched();
        self.watchers.remove(&watched, id);
        if let (Some(lighting), Some(_)) = (&mut self.lighting, viewer.chunks.light) {
            watched.into_iter().for_each(|pos| lighting.release(pos));
        }
    }

    /// Publishes an edit's writes, queues them for the clients that watch them, and returns them.
    pub fn flush(&mut self) -> ChangeSet {
        let changes = self.grid.flush();
        self.announce(changes)
    }

    /// As [`Room::flush`], for whole chunks that were made elsewhere.
    pub fn replace(&mut self, chunks: Vec<(ChunkPos, Arc<Snapshot>)>) -> ChangeSet {
        let changes = self.grid.replace(chunks);
        self.announce(changes)
    }

    fn announce(&mut self, changes: ChangeSet) -> ChangeSet {
        let (mut cells, mut record) = (Vec::new(), Vec::new());
        for change in &changes.chunks {
            let Some(watchers) = self.watchers.of(change.pos) else { continue };
            // Making a delta costs more than the writes did, so none is made for clients that are behind.
            let is_wanted = change.touched.as_ref().map(CellSet::len).is_some_and(|cells| {
                watchers.iter().any(|id| viewer(&mut self.viewers, *id).chunks.takes_delta(change.pos, cells))
            });
            let delta = if is_wanted { delta_record(change, &mut cells, &mut record) } else { None };
            watchers.iter().for_each(|id| viewer(&mut self.viewers, *id).chunks.changed(change.pos, delta));
        }
        if let Self { lighting: Some(lighting), grid, unreadable, catalog, .. } = self {
            lighting.changed(&changes, &Blocks { grid, unreadable, optics: catalog.optics() });
        }
        changes
    }

    /// Lets light catch up with the tick's edits, and queues what changed for the clients that take it.
    pub fn settle_light(&mut self) {
        let Self { lighting: Some(lighting), grid, unreadable, catalog, .. } = self else { return };
        lighting.settle(&Blocks { grid, unreadable, optics: catalog.optics() });
        let mut record = Vec::new();
        for change in lighting.take_changes() {
            let (pos, from_version, to_version) = (change.pos, change.from_version, change.to_version);
            record.clear();
            if let Some(cells) = &change.delta {
                DeltaRecord { pos, from_version, to_version, cells }.put(&mut record);
            }
            for id in self.watchers.of(pos).unwrap_or_default() {
                if let Some(light) = &mut viewer(&mut self.viewers, *id).chunks.light {
                    light.changed(&change, &record);
                }
            }
        }
    }

    /// Ends the tick, and adds its frames to `sends`.
    pub fn send(&mut self, now: Duration, sends: &mut Vec<Outgoing>) {
        // Long enough that a client which reports five times a second still counts as moving.
        let rest_ticks = u64::from(self.settings.rules.tick_rate) / 3;
        self.interest.settle(self.tick.saturating_sub(rest_ticks));
        self.follow_players();

        let Self { settings, grid, unreadable, catalog, definitions, interest, .. } = self;
        definitions.extend(catalog);
        let (lighting, tick) = (self.lighting.as_ref(), self.tick);
        let scene = Scene { settings, grid, unreadable, catalog, definitions, lighting, interest, tick, now };
        let send = |viewer: &mut Option<Viewer>| viewer.as_mut()?.send(&scene);
        if settings.parallel && self.viewers.len() > VIEWERS_PER_TASK {
            sends.par_extend(self.viewers.par_iter_mut().with_min_len(VIEWERS_PER_TASK).filter_map(send));
        } else {
            sends.extend(self.viewers.iter_mut().filter_map(send));
        }
        self.tick += 1;
    }

    /// Views move only on a client's turn, which bounds the work that one client's teleports can cause.
    fn follow_players(&mut self) {
        for (index, viewer) in self.viewers.iter_mut().enumerate() {
            let Some(viewer) = viewer.as_mut().filter(|v| v.has_turn(self.tick, &self.settings)) else {
                continue;
            };
            let id = ViewerId(index as u32);
            let left = viewer.new_view().map(|view| viewer.chunks.look(view)).unwrap_or_default();
            let came = viewer.chunks.widen();
            self.watchers.remove(&left, id);
            self.watchers.add(&came, id, viewer.chunks.view);
            if let (Some(lighting), Some(_)) = (&mut self.lighting, &viewer.chunks.light) {
                // In this order, what both views need is never let go.
                came.into_iter().for_each(|pos| lighting.want(pos));
                left.into_iter().for_each(|pos| lighting.release(pos));
            }
        }
    }
}

const PRESENT: &str = "a viewer id is valid until its player leaves";

fn viewer(viewers: &mut [Option<Viewer>], id: ViewerId) -> &mut Viewer {
    viewers[id.0 as usize].as_mut().expect(PRESENT)
}

/// A change as a delta, unless the whole chunk is found to be smaller. `cells` and `record` are scratch space.
fn delta_record<'a>(change: &ChunkChange, cells: &mut Vec<u8>, record: &'a mut Vec<u8>) -> Option<&'a [u8]> {
    let ChunkChange { pos, from_version, to_version, ref after, .. } = *change;
    cells.clear();
    encode_delta(after, change.touched.as_ref()?, cells);
    // Most deltas are plainly smaller, and then the chunk is left for the store's thread to encode.
    if cells.len() > after.encoded_size_guess() && cells.len() > after.encoded().len() {
        return None;
    }
    record.clear();
    DeltaRecord { pos, from_version, to_version, cells }.put(record);
    Some(record)
}
