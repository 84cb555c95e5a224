//! All that a game can see and change in a room.

mod ambience;
mod blocks;
mod bodies;
mod commands;
mod error;
mod image;
mod simulate;
mod structures;
mod walking;

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::hash::Hasher;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use glam::DVec3;
use worldd_blocks::Catalog;
use worldd_motion::{Bounds, Shapes, WalkSettings};
use worldd_navigation::Navigator;
use worldd_physics::{Contact, Physics};
use worldd_protocol::ChatLine;
use worldd_scene::{Registry, Scene};
use worldd_schema::NodeId;
use worldd_voxel::{BlockPos, Grid, PlayerId, StateId};

use self::ambience::Weather;
use self::blocks::Writes;
pub use self::blocks::{ChunkWrites, Reservation};
pub(crate) use self::commands::Letter;
pub use self::commands::To;
pub use self::error::StageError;
pub use self::image::StageImage;
pub(crate) use self::simulate::{Director, Notice};
use crate::walkers::Walkers;
use crate::{Demand, Held, Player, RoomSettings, RoomWorld};

/// A running world, as its [`Game`](crate::Game) sees it: blocks, players, walkers, bodies and paths.
///
/// It is also the world's [`Scene`], with all of that type's methods for nodes, traits, queries and timers.
pub struct Stage {
    pub(crate) scene: Scene,
    pub(crate) grid: Grid,
    pub(crate) catalog: Arc<Catalog>,
    /// It follows the catalog only once something moves, since describing a block takes time.
    shapes: Shapes,
    pub(crate) bounds: Bounds,
    pub(crate) spawn: BlockPos,
    pub(crate) walking: WalkSettings,
    pub(crate) walkers: Walkers,
    physics: Physics,
    navigator: Navigator,
    pub(crate) players: BTreeMap<PlayerId, NodeId>,
    writes: Writes,
    /// The hooks that run meanwhile are too late for this tick's commit, and their chunks may be about to go.
    pub(crate) is_unloading_nodes: bool,
    pub(crate) demands: Vec<Demand>,
    pub(crate) outgoing: Vec<(To, Letter)>,
    pub(crate) lines: Vec<(To, ChatLine)>,
    pub(crate) weather: Weather,
    /// What the game has yet to hear.
    pub(crate) notices: VecDeque<Notice>,
    contacts: Vec<Contact>,
}

/// The traits that every room has, to which a game adds its own.
pub fn builtin_traits() -> Registry {
    let mut registry = Registry::default();
    let added = [
        registry.add_trait::<Player>(),
        registry.add_trait::<Held>(),
        registry.add_trait::<WalkSettings>(),
        worldd_physics::register(&mut registry),
    ];
    added.into_iter().for_each(|added| added.expect("the built-in traits are valid"));
    registry
}

impl Stage {
    pub(crate) fn new(settings: &RoomSettings, world: &RoomWorld) -> Self {
        let mut scene =
            Scene::new(settings.traits.clone(), world.seed, world.next_node, settings.rules.tick_rate);
        Self {
            walkers: Walkers::new(&mut scene),
            physics: Physics::new(&mut scene, settings.walking.gravity),
            scene,
            grid: Grid::default(),
            catalog: world.catalog.clone(),
            shapes: Shapes::default(),
            bounds: world.bounds,
            spawn: world.spawn,
            walking: settings.walking,
            navigator: Navigator::default(),
            players: BTreeMap::new(),
            writes: Writes::default(),
            is_unloading_nodes: false,
            demands: Vec::new(),
            outgoing: Vec::new(),
            lines: Vec::new(),
            weather: Weather { environment: world.environment, since: 0.0, is_news: false },
            notices: VecDeque::new(),
            contacts: Vec::new(),
        }
    }

    /// The nodes of the players who are here, in the order of their ids. Each has the trait [`Player`], and its
    /// owner is the player.
    pub fn players(&self) -> impl Iterator<Item = NodeId> {
        self.players.values().copied()
    }

    /// A player's node, if they are here.
    pub fn player(&self, id: PlayerId) -> Option<NodeId> {
        self.players.get(&id).copied()
    }

    /// Where new players stand, and those who fall out of the world.
    pub fn spawn_point(&self) -> DVec3 {
        self.spawn.corner() + DVec3::new(0.5, 0.0, 0.5)
    }

    /// A hash of the nodes with their traits, timers and walking states. In one build of the server, the same
    /// inputs give the same hash at every tick.
    pub fn state_hash(&self) -> u64 {
        let (mut hasher, mut bytes) = (xxhash_rust::xxh3::Xxh3::new(), Vec::new());
        self.scene.hash(&mut hasher);
        self.walkers.iter().for_each(|walker| walker.state.put(&mut bytes));
        hasher.write(&bytes);
        hasher.finish()
    }

    /// Brings walkers and bodies up to date with what has been done to the scene.
    pub(crate) fn sync(&mut self) {
        for id in self.shapes.len()..self.catalog.table().keys().len() {
            self.shapes.push(&self.catalog.describe(StateId(id as u32)));
        }
        self.walkers.sync(&mut self.scene);
        self.physics.sync(&mut self.scene, &self.shapes);
    }
}

impl Deref for Stage {
    type Target = Scene;

    fn deref(&self) -> &Scene {
        &self.scene
    }
}

impl DerefMut for Stage {
    fn deref_mut(&mut self) -> &mut Scene {
        &mut self.scene
    }
}

impl fmt::Debug for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stage")
            .field("tick", &self.tick())
            .field("nodes", &self.len())
            .finish_non_exhaustive()
    }
}

/// A stage's terrain, borrowed so that its other fields can be written meanwhile.
macro_rules! terrain {
    ($stage:ident) => {
        worldd_motion::Terrain { chunks: &$stage.grid, shapes: &$stage.shapes, bounds: $stage.bounds }
    };
}
use terrain;
