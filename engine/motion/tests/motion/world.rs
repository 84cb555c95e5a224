//! A small world with bodies, and a walker in it.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use glam::{DQuat, DVec3};
use parry3d_f64::math::Pose;
use parry3d_f64::shape::SharedShape;
use worldd_blocks::{BlockDef, Catalog, Cuboid, Registry};
use worldd_motion::*;
use worldd_schema::{NodeId, Transform};
use worldd_voxel::{BlockBox, BlockPos, BlockTable, Chunk, ChunkPos, NotLoaded, Snapshot, StateId};

pub const EAST: DVec3 = DVec3::X;
pub const WEST: DVec3 = DVec3::NEG_X;
pub const SOUTH: DVec3 = DVec3::Z;

static BLOCKS: LazyLock<(Catalog, Shapes)> = LazyLock::new(|| {
    let mut registry = Registry::builtin();
    registry.declare(BlockDef::new("rubber").bounce(1.0).friction(0.0)).unwrap();
    let wide = [Cuboid::new([-0.7, -0.3, 0.2], [1.4, 0.6, 1.9])];
    registry.declare(BlockDef::new("boulder").collision(wide).selection(wide)).unwrap();
    let catalog = Catalog::new(Arc::new(registry), BlockTable::default()).unwrap();
    let mut shapes = Shapes::default();
    (0..catalog.table().keys().len()).for_each(|id| shapes.push(&catalog.describe(StateId(id as u32))));
    (catalog, shapes)
});

static PLAIN_SHAPES: LazyLock<Shapes> = LazyLock::new(|| {
    let states: Vec<_> = (0..id("boulder").0).map(|id| BLOCKS.0.describe(StateId(id))).collect();
    states.iter().map(|state| &**state).collect()
});

/// A structure without blocks that is always near, so that a step takes no short cut.
static PHANTOM: LazyLock<Bodies> = LazyLock::new(|| {
    let mut world = World::empty();
    world.add([0.0; 3], Kind::Blocks(Blocks::default()));
    world.bodies
});

pub fn id(text: &str) -> StateId {
    BLOCKS.0.table().id(BLOCKS.0.resolve(text).unwrap().as_str()).unwrap()
}

pub fn go(direction: DVec3) -> WalkCommand {
    WalkCommand::toward(direction)
}

pub fn idle() -> WalkCommand {
    WalkCommand::default()
}

#[track_caller]
pub fn assert_near(value: f64, expected: f64, tolerance: f64) {
    assert!((value - expected).abs() <= tolerance, "{value} is not within {tolerance} of {expected}");
}

#[derive(Clone, Default)]
pub struct Blocks {
    pub chunks: BTreeMap<ChunkPos, Arc<Snapshot>>,
    pub missing: Vec<ChunkPos>,
    /// Whether the table has a block that reaches beyond its cell on every side. Otherwise a boulder is a cube.
    pub has_boulders: bool,
}

impl Blocks {
    pub fn fill(&mut self, a: [i32; 3], b: [i32; 3], block: &str) -> &mut Self {
        let state = id(block);
        self.set(BlockBox::new(a.into(), b.into()).cells().map(|cell| (cell, state)))
    }

    pub fn set(&mut self, cells: impl IntoIterator<Item = (BlockPos, StateId)>) -> &mut Self {
        let mut drafts = BTreeMap::new();
        for (cell, state) in cells {
            let old = || self.chunks.get(&cell.chunk()).map_or(Chunk::AIR, |old| Chunk::clone(old));
            drafts.entry(cell.chunk()).or_insert_with(old).set(cell.local(), state);
        }
        self.chunks.extend(drafts.into_iter().map(|(pos, chunk)| (pos, Arc::new(Snapshot::new(chunk)))));
        self
    }

    pub fn terrain(&self) -> Terrain<'_> {
        Terrain::new(self, if self.has_boulders { &BLOCKS.1 } else { &PLAIN_SHAPES })
    }
}

impl Chunks for Blocks {
    fn chunk(&self, pos: ChunkPos) -> Option<&Chunk> {
        static AIR: Chunk = Chunk::AIR;
        (!self.missing.contains(&pos)).then(|| self.chunks.get(&pos).map_or(&AIR, |chunk| &***chunk))
    }
}

#[derive(Clone)]
pub enum Kind {
    Blocks(Blocks),
    Shape(SharedShape),
    Character,
}

#[derive(Clone)]
pub struct Body {
    pub at: Transform,
    pub velocity: DVec3,
    pub spin: DVec3,
    pub kind: Kind,
}

/// A body's id is its index plus one.
#[derive(Clone, Default)]
pub struct Bodies(pub Vec<Body>);

impl Solids for Bodies {
    fn near(&self, min: DVec3, max: DVec3, visit: &mut dyn FnMut(Solid<'_>)) {
        for (id, body) in (1..).zip(&self.0) {
            if let Kind::Shape(shape) = &body.kind {
                let bounds = shape.compute_aabb(&Pose::from_parts(body.at.position, body.at.rotation));
                if bounds.mins.cmpgt(max).any() || bounds.maxs.cmplt(min).any() {
                    continue;
                }
            }
            visit(self.get(NodeId(id)).unwrap());
        }
    }

    fn get(&self, id: NodeId) -> Option<Solid<'_>> {
        let body = self.0.get(id.0 as usize - 1)?;
        let form = match &body.kind {
            Kind::Blocks(blocks) => Form::Blocks(Sparse(&blocks.chunks)),
            Kind::Shape(shape) => Form::Shape(&**shape),
            Kind::Character => Form::Character { width: 0.6, height: 1.8 },
        };
        Some(Solid { id, transform: body.at, velocity: body.velocity, spin: body.spin, form })
    }
}

#[derive(Clone)]
pub struct World {
    pub blocks: Blocks,
    pub bodies: Bodies,
    pub bounds: Bounds,
    pub settings: WalkSettings,
    pub walker: WalkState,
    /// Bodies move once in this many steps, as they do at a low tick rate.
    pub steps_per_tick: u32,
    steps: u32,
}

impl World {
    pub fn empty() -> Self {
        let (blocks, bodies, bounds, settings, walker) = Default::default();
        Self { blocks, bodies, bounds, settings, walker, steps_per_tick: 1, steps: 0 }
    }

    /// Stone, one block thick, with its top at 0, and the walker standing at 0.5, 0, 0.5.
    pub fn flat() -> Self {
        let mut world = Self::empty();
        world.blocks.fill([-40, -1, -40], [40, -1, 40], "stone");
        world.put([0.5, 0.0, 0.5]).run(2, idle());
        world
    }

    pub fn put(&mut self, at: impl Into<DVec3>) -> &mut Self {
        self.walker = WalkState::new(Transform::at(at));
        self
    }

    pub fn add(&mut self, at: impl Into<Transform>, kind: Kind) -> &mut Body {
        self.bodies.0.push(Body { at: at.into(), velocity: DVec3::ZERO, spin: DVec3::ZERO, kind });
        self.bodies.0.last_mut().unwrap()
    }

    pub fn add_shape(&mut self, at: impl Into<Transform>, shape: Shape) -> &mut Body {
        self.add(at, Kind::Shape(shape.build().unwrap().unwrap()))
    }

    pub fn at(&self) -> DVec3 {
        self.walker.position()
    }

    pub fn try_step(&mut self, command: WalkCommand) -> Result<Stepped, NotLoaded> {
        if self.steps.is_multiple_of(self.steps_per_tick) {
            let seconds = f64::from(self.steps_per_tick) / 60.0;
            for body in &mut self.bodies.0 {
                body.at.position += body.velocity * seconds;
                body.at = body.at.rotated(DQuat::from_scaled_axis(body.spin * seconds) * body.at.rotation);
            }
        }
        self.steps += 1;
        let terrain = Terrain { bounds: self.bounds, ..self.blocks.terrain() };
        let mut twin = self.walker;
        let stepped = step(&mut self.walker, command, &self.settings, terrain, &self.bodies);
        if self.bodies.0.is_empty() && twin.carrier().is_none() {
            assert_eq!(step(&mut twin, command, &self.settings, terrain, &*PHANTOM), stepped);
            assert_eq!(twin, self.walker, "the short cut differs from the full rules");
        }
        stepped
    }

    pub fn step(&mut self, command: WalkCommand) -> Stepped {
        self.try_step(command).unwrap()
    }

    /// Gives the greatest height on the way.
    pub fn run(&mut self, steps: u32, command: WalkCommand) -> f64 {
        (0..steps).fold(f64::MIN, |highest, _| {
            self.step(command);
            highest.max(self.at().y)
        })
    }

    /// Gives the number of steps that it took.
    #[track_caller]
    pub fn until(&mut self, command: WalkCommand, is_done: impl Fn(&WalkState) -> bool) -> u32 {
        for steps in 1..=3000 {
            self.step(command);
            if is_done(&self.walker) {
                return steps;
            }
        }
        panic!("it never happened: {:?}", self.walker);
    }

    #[track_caller]
    pub fn rest(&mut self) -> u32 {
        self.until(self.walker.idle(), WalkState::is_at_rest)
    }

    /// Whether the walker is more than a hair inside the world's blocks, by a plain search of the cells around it.
    pub fn is_in_blocks(&self, hair: f64) -> bool {
        let (radius, height) = (self.settings.width / 2.0, self.walker.height(&self.settings));
        let (min, max) = (DVec3::new(-radius, 0.0, -radius), DVec3::new(radius, height, radius));
        let body = Aabb { min: min + hair, max: max - hair }.moved(self.at());
        let cells = BlockBox::new(BlockPos::containing(body.min - 1.0), BlockPos::containing(body.max + 1.0));
        let terrain = self.blocks.terrain();
        cells.cells().any(|cell| {
            let corner = DVec3::from(<[i32; 3]>::from(cell).map(f64::from));
            let boxes = terrain.shapes.get(terrain.block(cell).unwrap()).boxes;
            boxes.iter().any(|own| own.moved(corner).overlaps(&body))
        })
    }
}
