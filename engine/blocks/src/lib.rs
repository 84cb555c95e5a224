//! What block states mean: their looks, shapes, tiles and optics, and the rules of placing and settling.
//! This crate never knows files, sockets, clocks, or who is building.

mod builtin;
mod catalog;
mod check;
mod declared;
mod def;
mod foreign;
mod geometry;
mod look;
mod minecraft;
mod paint;
mod place;
mod preset;
mod property;
mod registry;
mod settle;
mod shape;
mod spec;
mod state;
mod texture;
mod tile;
mod turn;

pub use catalog::Catalog;
pub use check::{DeclareError, MAX_BLOCK_STATES, MAX_BOXES, MAX_DECLARED_STATES, MAX_QUADS, MAX_VARIATIONS};
pub use def::{BlockDef, Part};
pub use paint::Style;
pub use place::{Click, PlaceError};
pub use preset::Preset;
pub use property::Property;
pub use registry::Registry;
pub use state::{BlockState, Cuboid, DrawMode, Hiding, Look, Quad, Sounds};
pub use texture::Texture;
pub use tile::{FRAME_BYTES, MAX_FRAMES, Tile, TileError, TileHash};
pub use turn::turn_key;
