//! One running world and the clients in it.

mod epochs;
mod intents;
mod nodes;
mod notices;
mod players;
mod streaming;
mod views;
mod writes;

use std::sync::Arc;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use worldd_blocks::Catalog;
use worldd_light::{Blocks, Lighting};
use worldd_protocol::records::DeltaRecord;
use worldd_replica::{Arena, Outgoing, Replica, ReplicaSettings};
use worldd_scene::Slot;
use worldd_schema::NodeId;
use worldd_voxel::{
    BlockKey, CellSet, ChangeSet, ChunkChange, ChunkPos, Editor, Grid, KeyError, Snapshot, StateId,
    encode_delta,
};

pub use self::epochs::Parting;
use crate::horizon::Horizon;
use crate::intake::Intake;
use crate::parcels::Parcels;
use crate::stage::Director;
use crate::stride::Stride;
use crate::table_feed::Definitions;
use crate::viewer::{Outlook, Viewer};
use crate::watchers::{Demand, Watchers};
use crate::{Game, RoomSettings, RoomWorld, Stage, Strain};

/// The fewest clients that are worth handing to another thread.
const VIEWERS_PER_TASK: usize = 128;

/// A client's place in a room. It is valid from [`Room::enter`] to [`Room::leave`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ViewerId(u32);

#[derive(Debug, Default)]
struct Lane {
    arena: Arena,
    sends: Vec<Outgoing>,
    unpacked: Vec<ChunkPos>,
}

#[derive(Clone, Copy, Debug)]
struct Cue {
    slot: Slot,
    /// Whether an answer waits, which does not keep to the stride.
    is_urgent: bool,
}

/// One running world. It is changed by calls, and [`Room::flush`] ends each edit. A tick is its inputs, then
/// [`Room::begin_tick`], [`Room::simulate`], [`Room::end_tick`], [`Room::settle_light`] and [`Room::send`].
#[derive(Debug)]
pub struct Room {
    settings: RoomSettings,
    stage: Stage,
    director: Director,
    name: String,
    has_stopped: bool,
    /// Whether a client that is behind has yet to be sent the environment.
    owes_environment: bool,
    definitions: Definitions,
    /// Both are `None` while light is off.
    ambient: Option<u8>,
    lighting: Option<Lighting>,
    unreadable: HashSet<ChunkPos>,
    parcels: Parcels,
    horizon: Horizon,
    /// How much it is to give up, in order to keep the tick.
    pub strain: Strain,
    replica: Replica,
    viewers: Vec<Option<Viewer>>,
    /// For each of those, so that a tick need not touch the viewers that it skips.
    cues: Vec<Cue>,
    by_node: HashMap<NodeId, ViewerId>,
    watchers: Watchers,
    intake: Intake,
    /// One for each thread that serves clients.
    lanes: Vec<Lane>,
    /// The time of the last send.
    now: Duration,
}

impl Room {
    /// A room with no chunks, nodes or clients.
    pub fn new(settings: RoomSettings, world: &RoomWorld, game: Option<Box<dyn Game>>) -> Self {
        let mut stage = Stage::new(&settings, world);
        let (tick_rate, send_rate) = (settings.rules.tick_rate, settings.rules.send_rate);
        Self {
            replica: Replica::new(&mut stage.scene, ReplicaSettings { tick_rate, send_rate }),
            settings,
            stage,
            name: world.name.clone(),
            director: Director::new(game),
            has_stopped: false,
            owes_environment: false,
            definitions: Definitions::default(),
            ambient: world.ambient,
            lighting: world.ambient.map(|_| Lighting::default()),
            unreadable: HashSet::default(),
            parcels: Parcels::default(),
            horizon: Horizon::default(),
            strain: Strain::None,
            viewers: Vec::new(),
            cues: Vec::new(),
            by_node: HashMap::default(),
            watchers: Watchers::default(),
            intake: Intake::default(),
            lanes: Vec::new(),
            now: Duration::ZERO,
        }
    }

    /// What the chunks' ids stand for.
    pub fn catalog(&self) -> &Arc<Catalog> {
        &self.stage.catalog
    }

    /// The id of a key.
    pub fn intern(&mut self, key: &BlockKey) -> Result<StateId, KeyError> {
        self.stage.intern(key)
    }

    /// Sets the ambient level, or turns light off, while the room has no clients.
    /// Turning it off drops the [`Lighting`], which then never gives up its pins.
    pub fn set_light(&mut self, ambient: Option<u8>) {
        debug_assert!(
            self.viewers.iter().all(Option::is_none),
            "clients are told of light only as they enter"
        );
        self.ambient = ambient;
        self.parcels.clear();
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
        &self.stage.grid
    }

    /// Opens the loaded chunks for writes.
    pub fn edit(&mut self) -> Editor<'_> {
        self.stage.grid.edit()
    }

    /// Hands the room a chunk, or `None` for one that can't be read.
    pub fn load(&mut self, pos: ChunkPos, chunk: Option<Arc<Snapshot>>) {
        match chunk {
            Some(chunk) => self.stage.load(pos, chunk),
            None => _ = self.unreadable.insert(pos),
        }
    }

    /// Takes away a chunk that nobody watches.
    pub fn unload(&mut self, pos: ChunkPos) {
        self.stage.unload(pos);
        self.unreadable.remove(&pos);
        self.parcels.remove(pos);
    }

    /// What the room has come to need or not to need, in order.
    pub fn take_demands(&mut self) -> Vec<Demand> {
        self.watchers.demands.append(&mut self.stage.demands);
        std::mem::take(&mut self.watchers.demands)
    }

    /// Publishes an edit's writes, queues them for the clients that watch them, and returns them.
    pub fn flush(&mut self) -> ChangeSet {
        let changes = self.stage.grid.flush();
        self.announce(changes)
    }

    /// As [`Room::flush`], for whole chunks that were made elsewhere.
    pub fn replace(&mut self, chunks: Vec<(ChunkPos, Arc<Snapshot>)>) -> ChangeSet {
        let changes = self.stage.grid.replace(chunks);
        self.announce(changes)
    }

    fn announce(&mut self, changes: ChangeSet) -> ChangeSet {
        let (mut cells, mut record) = (Vec::new(), Vec::new());
        for change in &changes.chunks {
            self.parcels.changed(change.pos, self.stage.scene.tick());
            let Some(watchers) = self.watchers.of(change.pos) else { continue };
            // Making a delta costs more than the writes did, so none is made for clients that are behind.
            let is_wanted = change.touched.as_ref().map(CellSet::len).is_some_and(|cells| {
                watchers.iter().any(|id| viewer(&mut self.viewers, *id).chunks.takes_delta(change.pos, cells))
            });
            let delta = if is_wanted { delta_record(change, &mut cells, &mut record) } else { None };
            watchers.iter().for_each(|id| viewer(&mut self.viewers, *id).chunks.changed(change.pos, delta));
        }
        if let Self { lighting: Some(lighting), stage: Stage { grid, catalog, .. }, unreadable, .. } = self {
            lighting.changed(&changes, &Blocks { grid, unreadable, optics: catalog.optics() });
        }
        self.stage.blocks_changed(&changes);
        changes
    }

    /// Lets light catch up with the tick's edits, and queues what changed for the clients that take it.
    pub fn settle_light(&mut self) {
        let Self { lighting: Some(lighting), stage: Stage { grid, catalog, .. }, unreadable, .. } = self
        else {
            return;
        };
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
        self.now = now;
        self.tell_placed(None);
        self.post_commands();
        self.post_notices();
        match self.by_node.is_empty() {
            true => self.replica.pause(&mut self.stage.scene),
            false => self.replica.update(&mut self.stage.scene),
        }
        let (stride, tick) = (Stride::new(self.by_node.len(), self.settings.rules), self.scene().tick());
        let stalled = self.follow_players(stride);

        let Self { settings, stage, unreadable, definitions, replica, viewers, cues, lanes, .. } = self;
        let Stage { grid, catalog, scene, walkers, .. } = &*stage;
        definitions.extend(catalog);
        let lighting = self.lighting.as_ref();
        let outlook = Outlook {
            settings,
            grid,
            unreadable,
            catalog,
            definitions,
            lighting,
            parcels: &self.parcels,
            horizon: &self.horizon,
            strain: self.strain,
            stalled,
            scene,
            walkers,
            replica,
            now,
        };
        let serve = |((viewers, cues), lane): ((&mut [Option<Viewer>], &mut [Cue]), &mut Lane)| {
            lane.arena.begin_tick();
            for (viewer, cue) in viewers.iter_mut().zip(cues) {
                if (std::mem::take(&mut cue.is_urgent) || stride.is_due(tick, cue.slot))
                    && let Some(viewer) = viewer
                {
                    lane.sends.extend(viewer.send(&outlook, &mut lane.arena));
                    lane.unpacked.append(&mut viewer.chunks.unpacked);
                }
            }
        };
        let threads = if settings.parallel { rayon::current_num_threads() } else { 1 };
        let share = viewers.len().div_ceil(threads).max(VIEWERS_PER_TASK);
        lanes.resize_with(threads, Default::default);
        match viewers.len() > share {
            true => {
                viewers.par_chunks_mut(share).zip(cues.par_chunks_mut(share)).zip(&mut *lanes).for_each(serve)
            }
            false => viewers.chunks_mut(share).zip(cues.chunks_mut(share)).zip(&mut *lanes).for_each(serve),
        }
        sends.reserve(lanes.iter().map(|lane| lane.sends.len()).sum());
        for lane in lanes {
            sends.append(&mut lane.sends);
            self.parcels.order(&lane.unpacked, grid, lighting, catalog);
            lane.unpacked.clear();
        }
        self.stage.grid.cool();
    }

    /// A viewer that is to be served in this tick.
    fn urgent(&mut self, id: ViewerId) -> &mut Viewer {
        self.cues[id.0 as usize].is_urgent = true;
        viewer(&mut self.viewers, id)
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
