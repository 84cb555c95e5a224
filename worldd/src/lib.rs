//! A voxel world server. This crate connects the host to QUIC, HTTP, threads, the configuration and the command
//! line, and never knows game rules.
//!
//! ```no_run
#![doc = include_str!("../examples/embed.rs")]
//! ```

mod builds;
#[doc(hidden)]
pub mod cli;
mod config;
mod data_dir;
mod http;
mod net;
mod runtime;
mod server;
mod telemetry;
mod world;

pub use builds::Build;
pub use config::{Config, GuestConfig, PlayerConfig, ThreadConfig, WorldConfig};
pub use server::{Server, ServerBuilder};
pub use world::World;
pub use worldd_blocks::{
    BlockDef, Cuboid, DrawMode, Hiding, Part, Preset, Property, Sounds, Style, Texture, Tile, TileError,
    TileHash,
};
pub use worldd_chunk_store::{Damage, Verified, WorldSettings};
pub use worldd_edit::{Axis, Op};
pub use worldd_host::{
    AdminError as Error, BlockEvent, BlockEventKind, CellHistory, ErrorKind, Exported, Game, JobInfo,
    JobState, Rollback, SettingsChange, UseEvent, UseTarget, WorldInfo,
};
pub use worldd_light::Light;
pub use worldd_protocol::{Ack, Endpoint};
pub use worldd_voxel::{
    BlockBox, BlockKey, BlockPos, Census, Chunk, ChunkEditor, ChunkPos, ColumnPos, ContentHash, Editor, Face,
    KeyError, LocalPos, NotLoaded, ParsePosError, PlayerId, RawCells, Slot, SlotOutOfRange, StateId,
};
pub use worldd_worldgen::Generator;

/// All that a program needs to embed a server.
pub mod prelude {
    pub use crate::{
        BlockBox, BlockDef, BlockEvent, BlockEventKind, BlockPos, Chunk, ChunkPos, ColumnPos, Config, Game,
        Generator, LocalPos, Op, Preset, Property, Server, StateId, Style, Texture, UseEvent, UseTarget,
        World,
    };
}
