//! A world to build in, and a mob to send through it.

use std::sync::LazyLock;

use glam::DVec3;
use worldd_blocks::Registry;
use worldd_motion::{Shapes, Terrain, WalkSettings, WalkState, step};
use worldd_navigation::{Follower, Navigator, Path, PathRequest, Progress, Travel};
use worldd_voxel::{BlockBox, BlockKey, BlockPos, BlockTable, Chunk, Grid, Snapshot, StateId};

static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::builtin);

pub struct World {
    pub grid: Grid,
    pub navigator: Navigator,
    pub shapes: Shapes,
    table: BlockTable,
}

pub struct Mob {
    pub state: WalkState,
    pub body: WalkSettings,
    pub follower: Follower,
    /// Where it was after each step.
    pub trace: Vec<DVec3>,
    /// Whether it has had to give up a path.
    pub has_faltered: bool,
}

pub fn cells(a: [i32; 3], b: [i32; 3]) -> BlockBox {
    BlockBox::new(a.into(), b.into())
}

/// The middle of a cell's floor.
pub fn at(x: i32, y: i32, z: i32) -> DVec3 {
    DVec3::new(f64::from(x) + 0.5, y.into(), f64::from(z) + 0.5)
}

pub fn sized(width: f64, height: f64) -> WalkSettings {
    WalkSettings::default().sized(width, height)
}

pub fn uses(path: &Path, travel: Travel) -> bool {
    path.waypoints().iter().any(|waypoint| waypoint.by == travel)
}

impl World {
    /// With nothing loaded.
    pub fn new() -> Self {
        let shapes = Shapes::from_iter([&REGISTRY.describe(&BlockKey::air())]);
        Self { grid: Grid::default(), navigator: Navigator::default(), shapes, table: BlockTable::default() }
    }

    /// Air about the origin.
    pub fn void() -> Self {
        let mut world = Self::new();
        world.load(cells([-16, -16, -16], [47, 31, 47]));
        world
    }

    /// A floor from 0,0 to `x`,`z`, whose top is at height 0.
    pub fn floor(x: i32, z: i32) -> Self {
        let mut world = Self::void();
        world.fill([0, -1, 0], [x, -1, z], "stone");
        world
    }

    pub fn load(&mut self, area: BlockBox) {
        area.chunks().for_each(|pos| self.grid.insert(pos, Snapshot::new(Chunk::AIR).into()));
    }

    pub fn state(&mut self, key: &str) -> StateId {
        let key = REGISTRY.complete(&key.parse().unwrap()).unwrap();
        let id = self.table.intern(&key).unwrap();
        if id.index() == self.shapes.len() {
            self.shapes.push(&REGISTRY.describe(&key));
        }
        id
    }

    pub fn fill(&mut self, a: [i32; 3], b: [i32; 3], key: &str) {
        let state = self.state(key);
        let mut editor = self.grid.edit();
        cells(a, b).cells().for_each(|cell| editor.set_block(cell, state).unwrap());
        editor.opened();
        self.navigator.blocks_changed(cells(a, b));
    }

    pub fn set(&mut self, cell: [i32; 3], key: &str) {
        self.fill(cell, cell, key);
    }

    pub fn block(&self, cell: BlockPos) -> StateId {
        self.grid.block(cell).unwrap()
    }

    pub fn find(&mut self, body: WalkSettings, from: DVec3, request: impl Into<PathRequest>) -> Path {
        self.navigator.find(Terrain::new(&self.grid, &self.shapes), &body, from, &request.into())
    }

    pub fn step(&mut self, mob: &mut Mob) -> Progress {
        let (terrain, before) = (Terrain::new(&self.grid, &self.shapes), mob.follower.progress());
        let command = mob.follower.command(&mob.state, &mob.body, terrain, &mut self.navigator);
        step(&mut mob.state, command, &mob.body, terrain, &()).unwrap();
        mob.trace.push(mob.state.position());
        mob.has_faltered |= before == Progress::Walking && mob.follower.progress() == Progress::Planning;
        mob.follower.progress()
    }

    /// Steps until the mob is no longer on its way, or for two minutes.
    pub fn run(&mut self, mob: &mut Mob) -> Progress {
        let is_over = |progress: &Progress| !matches!(progress, Progress::Planning | Progress::Walking);
        (0..7200).map(|_| self.step(mob)).find(is_over).unwrap_or(mob.follower.progress())
    }

    /// Checks that a body walks its first path all the way.
    #[track_caller]
    pub fn walks(&mut self, body: WalkSettings, from: DVec3, request: impl Into<PathRequest>) -> Mob {
        let request = request.into();
        let (mut mob, path) = (Mob::new(body, from, request), self.find(body, from, request));
        assert!(path.is_complete(), "{} by {} has no path: {path:?}", body.width, body.height);
        let progress = self.run(&mut mob);
        let off = mob.state.position() - path.end().unwrap();
        assert!(
            progress == Progress::Arrived
                && !mob.has_faltered
                && off.with_y(0.0).length() < 0.3
                && off.y.abs() < 0.6,
            "{} by {} is {progress:?} at {}, on {path:?}",
            body.width,
            body.height,
            mob.state.position(),
        );
        mob
    }

    #[track_caller]
    pub fn walks_both_ways(&mut self, body: WalkSettings, a: DVec3, b: DVec3) -> Path {
        self.walks(body, b, a);
        self.walks(body, a, b).follower.path().clone()
    }

    #[track_caller]
    pub fn refuses(&mut self, body: WalkSettings, from: DVec3, request: impl Into<PathRequest>) {
        let path = self.find(body, from, request);
        assert_eq!(path.outcome(), worldd_navigation::Outcome::NoWay, "{path:?}");
    }
}

impl Mob {
    pub fn new(body: WalkSettings, from: DVec3, request: impl Into<PathRequest>) -> Self {
        let (state, follower) = (WalkState::new(from.into()), Follower::new(request.into()));
        Self { state, body, follower, trace: Vec::new(), has_faltered: false }
    }

    /// Whether any part of it was ever over some cells.
    pub fn was_over(&self, area: BlockBox) -> bool {
        let (min, max, radius) = (area.min(), area.max(), self.body.width / 2.0);
        let is_between = |value: f64, low: i32, high: i32| {
            value + radius > low.into() && value - radius < (high + 1).into()
        };
        self.trace.iter().any(|feet| is_between(feet.x, min.x, max.x) && is_between(feet.z, min.z, max.z))
    }
}
