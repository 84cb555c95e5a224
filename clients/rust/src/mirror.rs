//! The client's copy of what is in its view.

mod arrivals;
mod horizon;
mod light;
mod news;
mod node;
mod nodes;
mod ray;
mod shown;
mod solids;
mod structure;

use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use worldd_blocks::{BlockState, Tile, TileHash};
use worldd_light::Light;
use worldd_motion::{Bounds, Shapes, WalkSettings};
use worldd_protocol::records::{DeltaRecord, PositionList};
use worldd_protocol::{Patch, PatchPos, ProtocolError, View, WORLD_GRID, Welcome};
use worldd_schema::{DVec3, NodeId, Schemas};
use worldd_voxel::{
    BlockKey, BlockTable, Chunk, ChunkPos, ContentHash, LocalPos, NotLoaded, Optics, Reader, content_hash,
    delta_cells,
};

pub use self::horizon::PatchView;
pub(crate) use self::news::FieldId;
pub use self::node::Node;
use self::nodes::Nodes;
pub use self::ray::RayHit;
pub(crate) use self::shown::Cause;
use self::shown::Pose;
pub(crate) use self::solids::{Ground, Obstacles};
use crate::clock::Clock;
use crate::event::Events;
use crate::guesses::Guesses;
use crate::held::{HeldChunk, HeldLight};
use crate::tiles::Tiles;
use crate::{Cell, ChunkCache, Event, Options};

/// A chunk as the server last told it, without this client's unconfirmed edits.
#[derive(Clone, Copy, Debug)]
pub struct ChunkView<'a> {
    pos: ChunkPos,
    chunk: &'a Chunk,
    table: &'a BlockTable,
    light: Option<(&'a HeldLight, &'a HeldChunk, &'a [Optics])>,
}

impl<'a> ChunkView<'a> {
    /// Where it is.
    pub fn pos(&self) -> ChunkPos {
        self.pos
    }

    /// The block in a cell.
    pub fn block(&self, at: LocalPos) -> &'a BlockKey {
        self.table.key(self.chunk.get(at)).expect("states are checked as they are decoded")
    }

    /// The light in a cell, as for [`Mirror::light`].
    pub fn light(&self, at: LocalPos) -> Option<Light> {
        self.light.map(|(light, chunk, optics)| light.cells(chunk, optics).get(at))
    }

    /// Whether it is all air.
    pub fn is_empty(&self) -> bool {
        self.chunk.is_empty()
    }

    /// The hash that the server's census of this chunk has.
    pub fn hash(&self) -> ContentHash {
        content_hash(self.pos, self.chunk, self.table).expect("states are checked as they are decoded")
    }
}

/// The chunks and nodes in view.
#[derive(Debug, Default)]
pub struct Mirror {
    table: BlockTable,
    /// By state id, or empty.
    definitions: Vec<Arc<BlockState>>,
    optics: Vec<Optics>,
    pub(crate) shapes: Arc<Shapes>,
    pub(crate) bounds: Bounds,
    chunks: HashMap<ChunkPos, HeldChunk>,
    /// Only for `chunks`. It outlasts a new copy of their blocks.
    light: HashMap<ChunkPos, HeldLight>,
    ambient: Option<u8>,
    unreadable: HashSet<ChunkPos>,
    /// Those that were offered, and that the server has been asked for.
    missing: HashSet<ChunkPos>,
    cache: Option<ChunkCache>,
    capabilities: u32,
    patches: HashMap<PatchPos, Box<Patch>>,
    /// The view, and how many chunks it has.
    view: Option<(View, usize)>,
    guesses: Guesses,
    nodes: Nodes,
    schemas: Schemas,
    /// The frames of node records in this epoch, and the newest tick.
    node_frames: u64,
    tick: u64,
    pub(crate) clock: Clock,
    interpolates: bool,
    /// See [`Options::skim`].
    pub(crate) skims: bool,
    own_node: Option<NodeId>,
    pose: Pose,
    /// The own node's trait `walker`.
    settings: OnceLock<Option<WalkSettings>>,
    pub(crate) tiles: Tiles,
    /// How many of the next deltas to lose, and whether to lose the moves of nodes, to test checkers.
    pub(crate) deltas_to_lose: u32,
    pub(crate) loses_moves: bool,
}

impl Mirror {
    /// The block in a cell. This client's own edits show at once, and are undone if the server refuses them.
    pub fn block(&self, cell: impl Into<Cell>) -> Result<&BlockKey, NotLoaded> {
        let Cell { structure, at } = cell.into();
        if let Some(node) = structure {
            let whole = self.structure(node).filter(|structure| structure.is_whole);
            return whole.and_then(|structure| structure.block(at, &self.table)).ok_or(NotLoaded(at.chunk()));
        }
        let chunk = self.chunk(at.chunk()).ok_or(NotLoaded(at.chunk()))?;
        Ok(self.guesses.get(at).unwrap_or_else(|| chunk.block(at.local())))
    }

    /// The look, shapes and other facts of the block in a cell. It is `None` if the cell is not loaded, and as for
    /// [`Mirror::definition`].
    pub fn state(&self, cell: impl Into<Cell>) -> Option<&BlockState> {
        self.definition(self.block(cell).ok()?.as_str())
    }

    /// The same for one of the [`Mirror::block_keys`]. It is `None` for any other text, and without
    /// [`Options::definitions`](crate::Options::definitions).
    pub fn definition(&self, key: &str) -> Option<&BlockState> {
        self.definitions.get(self.table.id(key)?.index()).map(Arc::as_ref)
    }

    /// A tile that has been fetched.
    pub fn tile(&self, hash: TileHash) -> Option<&Tile> {
        self.tiles.get(hash)
    }

    /// A loaded chunk.
    pub fn chunk(&self, pos: ChunkPos) -> Option<ChunkView<'_>> {
        let held = self.chunks.get(&pos)?;
        let light = self.light.get(&pos).map(|light| (light, held, &self.optics[..]));
        Some(ChunkView { pos, chunk: held.cells(), table: &self.table, light })
    }

    /// All loaded chunks, in no order.
    pub fn chunks(&self) -> impl Iterator<Item = ChunkView<'_>> {
        self.chunks.keys().filter_map(|pos| self.chunk(*pos))
    }

    /// The keys of all blocks that the world has.
    pub fn block_keys(&self) -> &[BlockKey] {
        self.table.keys()
    }

    /// The centre and the radius of the view that the server last named. Not part of the stable interface.
    #[doc(hidden)]
    pub fn view(&self) -> Option<View> {
        self.view.map(|(view, _)| view)
    }

    /// This client's unconfirmed edits of a grid, if it is held.
    pub(crate) fn guesses(&mut self, grid: u64) -> Option<&mut Guesses> {
        match grid {
            WORLD_GRID => Some(&mut self.guesses),
            node => Some(self.nodes.get_mut(NodeId(node))?.details.structure.as_mut()?.guesses()),
        }
    }

    /// Forgets everything but tiles, as a new epoch requires.
    pub(crate) fn reset(&mut self, welcome: Welcome, options: &Options, events: &mut Events) {
        let old = std::mem::take(self);
        (self.schemas, self.own_node, self.ambient) = (welcome.schemas, Some(welcome.node), welcome.ambient);
        self.clock = Clock::new(welcome.rules.tick_rate, welcome.rules.send_rate, old.clock.now);
        (self.shapes, self.interpolates) =
            (options.shapes.clone().unwrap_or_default(), options.interpolation);
        self.skims = options.skims;
        (self.tiles, self.deltas_to_lose) = (old.tiles, old.deltas_to_lose);
        (self.cache, self.capabilities) = (options.cache.clone(), welcome.capabilities);
        let mut patches: Vec<_> = old.patches.into_keys().collect();
        patches.sort_unstable();
        patches.into_iter().for_each(|pos| events.push(Event::PatchUnloaded(pos)));
        let mut chunks: Vec<_> = old.chunks.into_keys().collect();
        chunks.sort_unstable();
        chunks.into_iter().for_each(|pos| events.push(Event::ChunkUnloaded(pos)));
        let mut nodes: Vec<_> =
            old.nodes.iter().map(|entry| entry.id).filter(|id| Some(*id) != old.own_node).collect();
        nodes.sort_unstable();
        nodes.into_iter().for_each(|id| events.push(Event::NodeRemoved(id)));
    }

    pub(crate) fn holds_view(&self, position: DVec3, radius: u8) -> bool {
        self.view.is_some_and(|(view, chunks)| {
            view.radius == radius
                && view.suits(position)
                && self.chunks.len() + self.unreadable.len() == chunks
        })
    }

    pub(crate) fn add_keys(
        &mut self,
        first: u32,
        keys: &[BlockKey],
        definitions: Vec<Arc<BlockState>>,
    ) -> Result<(), ProtocolError> {
        if !definitions.is_empty() && self.definitions.len() != first as usize {
            return Err("the block definitions have a gap or a repeat".into());
        }
        for (id, key) in (u64::from(first)..).zip(keys) {
            if self.table.intern(key).map(|state| u64::from(state.0)) != Ok(id) {
                return Err("the block table has a gap or a repeat".into());
            }
        }
        definitions.iter().for_each(|state| Arc::make_mut(&mut self.shapes).push(state));
        self.optics.extend(definitions.iter().map(|state| state.optics));
        self.definitions.extend(definitions);
        Ok(())
    }

    pub(crate) fn set_view(
        &mut self,
        view: View,
        unload: &[u8],
        events: &mut Events,
    ) -> Result<(), ProtocolError> {
        self.view = Some((view, view.chunk_count()));
        let (mut reader, mut positions) = (Reader(unload), PositionList::default());
        while !reader.is_empty() {
            self.drop_chunk(positions.take(&mut reader)?, events);
        }
        Ok(())
    }

    pub(crate) fn apply_deltas(&mut self, data: &[u8], events: &mut Events) -> Result<(), ProtocolError> {
        let mut reader = Reader(data);
        while !reader.is_empty() {
            let DeltaRecord { pos, from_version, to_version, cells } = DeltaRecord::take(&mut reader)?;
            self.settle_light(pos);
            // Otherwise an unload or a newer copy of the chunk has overtaken the delta.
            let Some(chunk) = self.chunks.get_mut(&pos).filter(|held| held.version == from_version) else {
                continue;
            };
            if self.deltas_to_lose > 0 {
                self.deltas_to_lose -= 1;
                continue;
            }
            for cell in delta_cells(cells) {
                let (at, state) = cell?;
                let key =
                    self.table.key(state).ok_or("a delta names a block that the table does not have")?;
                chunk.set(at, state);
                events.push(Event::BlockChanged(pos.block(at), key.clone()));
            }
            chunk.version = to_version;
            self.guesses.touch(pos);
            events.stats.deltas_applied += 1;
        }
        Ok(())
    }
}
