//! A room in small: a grid, a scene, its physics and some characters.

use std::sync::{Arc, LazyLock};

use glam::{DQuat, DVec3};
use worldd_blocks::Catalog;
use worldd_motion::{Bounds, Shape, Shapes, Terrain};
use worldd_physics::{Body, Character, Characters, Contact, Phase, Physics, Space, Touched, Velocity};
use worldd_scene::{Registry, Scene, Spawn, Structure};
use worldd_schema::{NodeId, Transform};
use worldd_voxel::{BlockBox, BlockPos, BlockTable, Chunk, ChunkPos, ColumnPos, Grid, Snapshot, StateId};

pub const GRAVITY: f64 = 20.0;

static BLOCKS: LazyLock<(Catalog, Shapes)> = LazyLock::new(|| {
    let registry = Arc::new(worldd_blocks::Registry::builtin());
    let mut catalog = Catalog::new(registry.clone(), BlockTable::default()).unwrap();
    for key in registry.states() {
        catalog.intern(key).unwrap();
    }
    let mut shapes = Shapes::default();
    (0..catalog.table().keys().len() as u32).for_each(|id| shapes.push(&catalog.describe(StateId(id))));
    (catalog, shapes)
});

pub fn block(key: &str) -> StateId {
    BLOCKS.0.table().id(BLOCKS.0.resolve(key).unwrap().as_str()).unwrap()
}

pub fn v(x: f64, y: f64, z: f64) -> DVec3 {
    DVec3::new(x, y, z)
}

pub fn area(a: [i32; 3], b: [i32; 3]) -> BlockBox {
    BlockBox::new(a.into(), b.into())
}

pub fn cell(structure: impl Into<Option<NodeId>>, at: [i32; 3]) -> Touched {
    Touched::Block { structure: structure.into(), cell: at.into() }
}

pub fn structure(a: [i32; 3], b: [i32; 3], key: &str) -> Structure {
    let mut blocks = Structure::new();
    blocks.fill(area(a, b), block(key)).unwrap();
    blocks
}

pub fn cube() -> Body {
    Body::dynamic(Shape::cube(1.0))
}

/// A cube that nothing but a push or a blow moves.
pub fn adrift() -> Body {
    cube().gravity_scale(0.0).damping(0.0, 0.0)
}

/// One of each shape, all a block high and centred.
pub fn every_shape() -> [Shape; 6] {
    use worldd_motion::Primitive;
    let corners = (0..8).map(|i| v(f64::from(i & 1), f64::from(i >> 1 & 1), f64::from(i >> 2)) - 0.5);
    let rim = (0..12)
        .map(|i| DQuat::from_rotation_y(f64::from(i) * std::f64::consts::TAU / 12.0) * v(0.6, 0.0, 0.0));
    let faces = [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
    let lying = Transform::default().rotated(DQuat::from_rotation_z(std::f64::consts::FRAC_PI_2));
    [
        Shape::cube(1.0),
        Shape::sphere(0.5),
        Shape::compound([(lying, Primitive::capsule(0.5, 2.0))]),
        Shape::hull(rim.flat_map(|at| [at.with_y(0.5), at.with_y(-0.5)])),
        Shape::mesh(corners, faces.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]])),
        Shape::compound([
            ([-0.5, 0.0, 0.0], Primitive::cube(1.0)),
            ([0.6, 0.0, 0.0], Primitive::sphere(0.5)),
        ]),
    ]
}

#[track_caller]
pub fn assert_near(found: f64, wanted: f64, tolerance: f64) {
    assert!((found - wanted).abs() <= tolerance, "{found} is not within {tolerance} of {wanted}");
}

#[track_caller]
pub fn assert_at(found: DVec3, wanted: DVec3, tolerance: f64) {
    assert!(found.distance(wanted) <= tolerance, "{found} is not within {tolerance} of {wanted}");
}

pub struct People(pub Vec<Character>);

impl Characters for People {
    fn near(&self, _: DVec3, _: DVec3, visit: &mut dyn FnMut(Character)) {
        self.0.iter().copied().for_each(visit);
    }
}

pub struct World {
    pub grid: Grid,
    pub scene: Scene,
    pub physics: Physics,
    pub people: People,
    pub bounds: Bounds,
    pub seconds: f64,
    /// All since they were last taken.
    pub contacts: Vec<Contact>,
}

impl World {
    /// No chunk has loaded.
    pub fn unloaded() -> Self {
        let mut registry = Registry::default();
        worldd_physics::register(&mut registry).unwrap();
        let mut scene = Scene::new(Arc::new(registry), 1, 1, 60);
        let (physics, people) = (Physics::new(&mut scene, GRAVITY), People(Vec::new()));
        let (grid, bounds) = (Grid::default(), Bounds::default());
        Self { grid, scene, physics, people, bounds, seconds: 1.0 / 60.0, contacts: Vec::new() }
    }

    /// Stone below y = 0 and air above, for 64 blocks around the origin.
    pub fn flat() -> Self {
        Self::flat_at(0)
    }

    pub fn flat_at(centre: i32) -> Self {
        let mut world = Self::unloaded();
        area([centre - 64, -32, centre - 64], [centre + 63, 63, centre + 63])
            .chunks()
            .for_each(|pos| world.load(pos));
        world
    }

    /// The built-in terrain, for 48 blocks around the origin.
    pub fn generated(seed: u64) -> Self {
        let (mut world, generator) =
            (Self::unloaded(), worldd_worldgen::builtin("terrain", 1, seed).unwrap());
        let states: Vec<_> = generator.blocks().iter().map(|key| block(key)).collect();
        for column in (-3..3).flat_map(|x| (-3..3).map(move |z| ColumnPos::new(x, z))) {
            for (mut chunk, y) in generator.generate(column, -4..=15).into_iter().zip(-4..) {
                chunk.translate(&states).unwrap();
                world.grid.insert(column.chunk(y), Arc::new(Snapshot::new(chunk)));
            }
        }
        world
    }

    pub fn load(&mut self, pos: ChunkPos) {
        let chunk = Chunk::filled(if pos.y < 0 { block("stone") } else { StateId::AIR });
        self.grid.insert(pos, Arc::new(Snapshot::new(chunk)));
        self.physics.chunk_loaded(pos);
    }

    pub fn unload(&mut self, pos: ChunkPos) {
        self.grid.remove(pos);
        self.physics.chunk_unloaded(pos);
    }

    pub fn fill(&mut self, a: [i32; 3], b: [i32; 3], key: &str) {
        self.set(area(a, b).cells(), key);
    }

    pub fn set(&mut self, cells: impl IntoIterator<Item = BlockPos>, key: &str) {
        let (mut editor, state) = (self.grid.edit(), block(key));
        cells.into_iter().for_each(|at| editor.set_block(at, state).unwrap());

        self.physics.blocks_changed(&self.grid.flush());
    }

    pub fn add(&mut self, at: impl Into<Transform>, body: Body) -> NodeId {
        self.spawn(Spawn::at(at).with(body))
    }

    pub fn throw(&mut self, at: impl Into<Transform>, body: Body, velocity: DVec3) -> NodeId {
        self.spawn(Spawn::at(at).with(body).with(Velocity::new(velocity)))
    }

    pub fn spawn(&mut self, spawn: Spawn) -> NodeId {
        let id = self.scene.spawn(spawn).unwrap();
        self.sync();
        id
    }

    pub fn add_person(&mut self, feet: DVec3) -> NodeId {
        let id = self.spawn(Spawn::at(feet));
        self.people.0.push(Character {
            id,
            feet,
            width: 0.6,
            height: 1.8,
            velocity: DVec3::ZERO,
            carrier: None,
        });
        id
    }

    pub fn sync(&mut self) {
        self.physics.sync(&mut self.scene, &BLOCKS.1);
    }

    pub fn run(&mut self, ticks: usize) {
        for _ in 0..ticks {
            let terrain = Terrain { chunks: &self.grid, shapes: &BLOCKS.1, bounds: self.bounds };
            self.physics.step(&mut self.scene, terrain, &self.people, self.seconds, &mut self.contacts);
            self.scene.end_tick();
        }
    }

    /// Runs until every body sleeps.
    #[track_caller]
    pub fn settle(&mut self) {
        let sleeps = (0..1500).any(|_| {
            self.run(1);
            self.physics.awake_count() == 0
        });
        assert!(sleeps, "{} bodies stay awake", self.physics.awake_count());
    }

    /// The least and the greatest that a measure is over some ticks.
    pub fn range(&mut self, ticks: usize, measure: impl Fn(&Self) -> f64) -> (f64, f64) {
        (0..ticks).fold((f64::MAX, f64::MIN), |(least, greatest), _| {
            self.run(1);
            (least.min(measure(self)), greatest.max(measure(self)))
        })
    }

    pub fn terrain(&self) -> Terrain<'_> {
        Terrain { chunks: &self.grid, shapes: &BLOCKS.1, bounds: self.bounds }
    }

    pub fn space(&self) -> Space<'_> {
        self.physics.space(&self.scene, self.terrain(), &self.people)
    }

    pub fn at(&self, id: NodeId) -> DVec3 {
        self.scene.transform(id).unwrap().position
    }

    pub fn rotation(&self, id: NodeId) -> DQuat {
        self.scene.transform(id).unwrap().rotation
    }

    pub fn velocity(&self, id: NodeId) -> Velocity {
        *self.scene.get(id).unwrap()
    }

    /// Takes the contacts, and gives those that began or ended.
    pub fn news(&mut self) -> Vec<(Phase, NodeId, Touched)> {
        let news = self.contacts.drain(..).filter(|contact| contact.phase != Phase::Persisted);
        news.map(|contact| (contact.phase, contact.node, contact.other)).collect()
    }
}
