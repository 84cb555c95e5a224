//! A scene that writes down what it is made of, and each state of the walker in it.

use std::sync::{Arc, LazyLock};

use glam::{DQuat, DVec3};
use serde_json::{Map, Value, json};
use worldd_blocks::{BlockDef, Catalog, Cuboid, Registry};
use worldd_motion::{Aabb, Bounds, Shape, Shapes, Terrain, WalkCommand, WalkSettings, WalkState, step};
use worldd_schema::{Data, Transform};
use worldd_voxel::{BlockBox, BlockTable, StateId};

use crate::world::{Blocks, Bodies, Body, Kind};

/// The file has ids of its own, so that a new built-in block changes nothing in it.
pub const KEYS: [&str; 17] = [
    "air",
    "stone",
    "ice",
    "slime",
    "rubber",
    "oak_slab",
    "oak_slab[type=top]",
    "oak_stairs[facing=east]",
    "oak_fence[north=true,south=true]",
    "glass_pane[north=true,south=true]",
    "carpet",
    "ladder[facing=west]",
    "water",
    "shallow_water[level=5]",
    "tall_grass",
    "boulder",
    "oak_trapdoor",
];

static SHAPES: LazyLock<Shapes> = LazyLock::new(|| {
    let mut registry = Registry::builtin();
    registry.declare(BlockDef::new("rubber").bounce(1.0).friction(0.0)).unwrap();
    let wide = [Cuboid::new([-0.7, -0.3, 0.2], [1.4, 0.6, 1.9])];
    registry.declare(BlockDef::new("boulder").collision(wide).selection(wide)).unwrap();
    let catalog = Catalog::new(Arc::new(registry), BlockTable::default()).unwrap();
    let id = |key| catalog.table().id(catalog.resolve(key).unwrap().as_str()).unwrap();
    KEYS.map(|key| catalog.describe(id(key))).iter().map(|state| &**state).collect()
});

pub fn table() -> Vec<Value> {
    let boxes =
        |all: &[Aabb]| Value::from_iter(all.iter().map(|it| json!([it.min.to_array(), it.max.to_array()])));
    let case = |(id, key)| {
        let shape = SHAPES.get(StateId(id));
        json!({
            "name": key, "collision": boxes(shape.boxes), "selection": boxes(shape.selection),
            "friction": shape.friction, "bounce": shape.bounce, "climbable": shape.climbable, "depth": shape.depth,
        })
    };
    (0..).zip(KEYS).map(case).collect()
}

pub fn bytes(state: &WalkState) -> Vec<u8> {
    let mut bytes = Vec::new();
    state.put(&mut bytes);
    bytes
}

/// Blocks, and the boxes that they were filled with.
#[derive(Clone, Default)]
pub struct Fills {
    pub blocks: Blocks,
    pub list: Vec<[i32; 7]>,
}

impl Fills {
    pub fn fill(mut self, a: [i32; 3], b: [i32; 3], key: &str) -> Self {
        let id = KEYS.iter().position(|known| *known == key).unwrap();
        self.blocks.set(BlockBox::new(a.into(), b.into()).cells().map(|cell| (cell, StateId(id as u32))));
        self.list.push([a[0], a[1], a[2], b[0], b[1], b[2], id as i32]);
        self
    }

    pub fn without(mut self, chunk: [i32; 3]) -> Self {
        self.blocks.missing.push(chunk.into());
        self
    }

    pub fn terrain(&self) -> Terrain<'_> {
        Terrain::new(&self.blocks, &SHAPES)
    }

    pub fn missing(&self) -> Value {
        self.blocks.missing.iter().map(|pos| json!([pos.x, pos.y, pos.z])).collect()
    }
}

/// What a solid is.
pub enum Thing {
    Structure(Fills),
    Shape(Shape),
    Character,
}

pub struct Walk {
    name: String,
    world: Fills,
    border: f64,
    settings: WalkSettings,
    bodies: Bodies,
    solids: Vec<Value>,
    tolerance: f64,
    state: WalkState,
    runs: Vec<Value>,
}

impl Walk {
    pub fn new(name: impl Into<String>, world: Fills) -> Self {
        let (settings, bodies, solids, state, runs) = Default::default();
        let (name, border) = (name.into(), Bounds::default().border);
        Self { name, world, border, settings, bodies, solids, tolerance: 0.0, state, runs }
    }

    pub fn with(mut self, change: impl FnOnce(&mut WalkSettings)) -> Self {
        change(&mut self.settings);
        self
    }

    pub fn border(self, border: f64) -> Self {
        Self { border, ..self }
    }

    pub fn solid(self, at: impl Into<Transform>, thing: Thing) -> Self {
        self.moving(at, thing, DVec3::ZERO, DVec3::ZERO)
    }

    pub fn moving(mut self, at: impl Into<Transform>, thing: Thing, velocity: DVec3, spin: DVec3) -> Self {
        let at = at.into();
        let (key, form, kind) = match thing {
            Thing::Structure(fills) => ("fills", json!(fills.list), Kind::Blocks(fills.blocks)),
            Thing::Shape(shape) => {
                ("shape", plain(&shape.to_value()), Kind::Shape(shape.build().unwrap().unwrap()))
            }
            Thing::Character => ("character", json!({ "width": 0.6, "height": 1.8 }), Kind::Character),
        };
        let is_searched =
            ["sphere", "capsule", "hull", "mesh"].iter().any(|name| form.to_string().contains(name));
        self.tolerance = self.tolerance.max(if is_searched { 1.0 / 256.0 } else { 1.0 / 4096.0 });
        self.solids.push(json!({
            "position": at.position.to_array(), "rotation": at.rotation.to_array(), key: form,
            "velocity": velocity.to_array(), "spin": spin.to_array(), "turn": turn(spin).to_array(),
        }));
        self.bodies.0.push(Body { at, velocity, spin, kind });
        self
    }

    pub fn put(self, at: impl Into<DVec3>) -> Self {
        self.set(WalkState::new(Transform::at(at)))
    }

    pub fn knock(self, velocity: impl Into<DVec3>) -> Self {
        let mut state = self.state;
        state.knock_back(velocity.into());
        self.set(state)
    }

    pub fn run(self, steps: u32, command: WalkCommand) -> Self {
        let mut left = steps;
        self.until(command, |_| {
            left -= 1;
            left == 0
        })
    }

    /// Fails if it never happens, so a scene shows what its name says.
    #[track_caller]
    pub fn until(mut self, command: WalkCommand, mut is_done: impl FnMut(&WalkState) -> bool) -> Self {
        // Small differences must have no time to grow.
        let longest = if self.tolerance > 0.001 { 4 } else { 15 };
        for count in (1..=longest).cycle().take(1000) {
            assert!(self.step(command), "{}: a chunk is missing", self.name);
            let is_done = is_done(&self.state);
            if is_done || count == longest {
                self.runs.push(json!([count, command.pack(), hex::encode(bytes(&self.state))]));
            }
            if is_done {
                return self;
            }
        }
        panic!("{}: it never happened: {:?}", self.name, self.state);
    }

    #[track_caller]
    pub fn rest(self) -> Self {
        let idle = self.state.idle();
        self.until(idle, WalkState::is_at_rest)
    }

    /// Goes on until a step needs a chunk that is missing. The scene must have no solids.
    #[track_caller]
    pub fn stall(mut self, command: WalkCommand) -> Self {
        let start = self.state;
        let steps = (0..1000).find(|_| !self.step(command)).unwrap();
        self.state = start;
        self = self.run(steps, command);
        self.runs.push(json!([1, command.pack(), null]));
        self
    }

    pub fn state(&self) -> WalkState {
        self.state
    }

    pub fn end(self) -> Value {
        let usual = json!(WalkSettings::default());
        let Value::Object(mut settings) = json!(self.settings) else { unreachable!() };
        settings.retain(|name, value| usual[name] != *value);
        json!({
            "name": self.name, "settings": settings, "border": self.border, "fills": self.world.list,
            "missing": self.world.missing(), "solids": self.solids, "tolerance": self.tolerance, "runs": self.runs,
        })
    }

    fn set(mut self, state: WalkState) -> Self {
        self.runs.push(json!([0, 0, hex::encode(bytes(&state))]));
        Self { state, ..self }
    }

    fn step(&mut self, command: WalkCommand) -> bool {
        for Body { at, velocity, spin, .. } in &mut self.bodies.0 {
            at.position += *velocity / 60.0;
            at.rotation = (turn(*spin) * at.rotation).normalize();
        }
        let mut terrain = self.world.terrain();
        terrain.bounds.border = self.border;
        step(&mut self.state, command, &self.settings, terrain, &self.bodies).is_ok()
    }
}

fn turn(spin: DVec3) -> DQuat {
    DQuat::from_scaled_axis(spin / 60.0)
}

/// A shape's value, as `docs/conformance.md` spells values.
fn plain(value: &worldd_schema::Value) -> Value {
    use worldd_schema::Value::*;
    match value {
        Float(number) => json!(number),
        Uint(number) => json!(number),
        Vector(numbers) => json!(numbers),
        List(items) => items.iter().map(plain).collect(),
        Record(fields) => {
            Map::from_iter(fields.iter().map(|(name, it)| (name.to_string(), plain(it)))).into()
        }
        Union(name, value) => json!({ "variant": name.to_string(), "value": plain(value) }),
        other => panic!("no shape holds {other:?}"),
    }
}
