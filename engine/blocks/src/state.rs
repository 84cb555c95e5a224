//! All that a client needs to know of a block state, as plain data.

use serde::{Deserialize, Serialize};
use worldd_voxel::{Face, Optics};

use crate::TileHash;

/// What a block state looks like and how it acts. Lengths are in blocks, from the cell's lowest corner.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BlockState {
    /// How it is drawn.
    pub look: Look,
    /// What bodies can't enter.
    pub collision: Vec<Cuboid>,
    /// What a player can point at.
    pub selection: Vec<Cuboid>,
    /// What it does to light.
    pub optics: Optics,
    /// Its grip, from 0 (none) to 1. Ordinary ground has 0.6.
    pub friction: f32,
    /// The share of its speed that a falling body gets back, from 0 to 1.
    pub bounce: f32,
    /// Whether a body in its cell can climb.
    pub climbable: bool,
    /// Whether a body in its cell swims.
    pub liquid: bool,
    /// Whether a click should use it, and not place a block against it.
    pub usable: bool,
    /// Whether a placed block may take its cell.
    pub replaceable: bool,
    /// The names of its sounds.
    pub sounds: Sounds,
    /// One flat colour, for maps and plain renderers.
    pub color: [u8; 3],
    /// Whether it stands in for a key that nothing declares.
    pub placeholder: bool,
}

/// How a block state is drawn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Look {
    /// How its tiles' alpha is used.
    pub mode: DrawMode,
    /// Whose quads it hides, on the faces that it covers.
    pub hiding: Hiding,
    /// Bit `face as u8` is set for each face of the cell that it fills wholly.
    pub covers: u8,
    /// Its surfaces.
    pub quads: Vec<Quad>,
}

/// How a tile's alpha is used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DrawMode {
    /// Nothing is drawn.
    #[default]
    Invisible,
    /// Alpha is ignored.
    Opaque,
    /// Pixels with an alpha under 128 are left out.
    Cutout,
    /// Pixels are blended.
    Translucent,
}

/// Which neighbours' touching quads a block hides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hiding {
    /// None, as leaves.
    #[default]
    Never,
    /// Those of blocks with the same name, as glass.
    Same,
    /// Any, as stone.
    All,
}

/// A textured surface, seen from one side.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Quad {
    /// Its corners, anticlockwise as seen from the front.
    pub corners: [[f32; 3]; 4],
    /// Each corner's place in the tile: 0,0 is the top left and 1,1 the bottom right.
    pub uv: [[f32; 2]; 4],
    /// Its picture.
    pub tile: TileHash,
    /// A colour that the tile is multiplied by.
    pub tint: [u8; 3],
    /// How long each frame of the tile shows, or 0 for a still one.
    pub frame_millis: u16,
    /// The face of the cell that it lies in. The neighbour there may hide it.
    pub cull: Option<Face>,
}

impl Default for Quad {
    fn default() -> Self {
        let tile = TileHash::default();
        Self { corners: [[0.0; 3]; 4], uv: [[0.0; 2]; 4], tile, tint: [255; 3], frame_millis: 0, cull: None }
    }
}

/// A box along the axes, in blocks from a cell's lowest corner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cuboid {
    /// The lowest corner.
    pub min: [f32; 3],
    /// The highest corner.
    pub max: [f32; 3],
}

impl Cuboid {
    /// The whole cell.
    pub const FULL: Self = Self { min: [0.0; 3], max: [1.0; 3] };

    /// The box between two opposite corners, in any order.
    pub fn new(a: [f32; 3], b: [f32; 3]) -> Self {
        // Unlike `f32::min`, this keeps a NaN, so that a declaration can refuse it.
        let sorted = [0, 1, 2].map(|i| if a[i] <= b[i] { (a[i], b[i]) } else { (b[i], a[i]) });
        Self { min: sorted.map(|pair| pair.0), max: sorted.map(|pair| pair.1) }
    }

    /// The box between two corners that are given in sixteenths of a block, the size of a tile's pixel.
    pub fn sixteenths(a: [i8; 3], b: [i8; 3]) -> Self {
        Self::new(a.map(|n| f32::from(n) / 16.0), b.map(|n| f32::from(n) / 16.0))
    }
}

/// The names of a block's sounds. An empty name is silence.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sounds {
    /// For walking on it.
    pub step: String,
    /// For placing it.
    pub place: String,
    /// For breaking it.
    pub dig: String,
}

impl Sounds {
    /// Three sounds by name.
    pub fn new(step: &str, place: &str, dig: &str) -> Self {
        Self { step: step.into(), place: place.into(), dig: dig.into() }
    }

    /// The sounds of a material: `wood` gives `wood.step`, `wood.place` and `wood.dig`.
    pub fn of(material: &str) -> Self {
        let [step, place, dig] = [".step", ".place", ".dig"].map(|action| [material, action].concat());
        Self { step, place, dig }
    }
}
