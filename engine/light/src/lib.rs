//! Sky and coloured light: kept exact through edits, made ahead of time, and encoded. `docs/light.md` has the rules.
//! This crate never knows files, sockets, threads, clocks or what a block is called.

mod area;
mod blocks;
mod chunk_light;
mod codec;
mod derived;
mod field;
mod lighting;
mod medium;
mod node;
mod plain;
mod record;
mod relight;
mod row;
mod row_set;
mod sky;
mod survey;
mod update;

pub use area::light_area;
pub use blocks::{Blocks, Source};
pub use chunk_light::{ChunkLight, Light};
pub use lighting::{LightChange, Lighting, Need};
pub use plain::recompute;
pub use relight::{Relight, Relit};
pub use survey::{Survey, Surveyed};
