//! A voxel world server. This crate connects the host to QUIC, HTTP, threads, the configuration and the command
//! line, and never knows game rules.
//!
//! ```no_run
#![doc = include_str!("../examples/embed.rs")]
//! ```

mod backups;
mod builds;
#[doc(hidden)]
pub mod cli;
#[cfg_attr(not(feature = "cluster"), path = "cluster/absent.rs")]
mod cluster;
mod config;
mod conformance;
mod data_dir;
mod games;
mod http;
mod insight;
mod keyring;
mod listeners;
mod net;
mod runtime;
mod server;
mod telemetry;
mod testing;
mod web;
mod world;

pub use builds::Build;
pub use config::{
    AnalyticsConfig, BackupConfig, ClusterConfig, Config, GuestConfig, LimitConfig, PlayerConfig, RoomConfig,
    ScriptConfig, ThreadConfig, TlsConfig, TokenConfig, WebConfig, WorldConfig,
};
pub use server::{Server, ServerBuilder};
pub use world::World;
pub use worldd_blocks::{
    BlockDef, Cuboid, DrawMode, Hiding, Part, Preset, Property, Sounds, Style, Texture, Tile, TileError,
    TileHash,
};
pub use worldd_chunk_store::{Damage, Verified, WorldSettings};
pub use worldd_data::StorageLimits;
pub use worldd_edit::{Axis, Op};
pub use worldd_host::{
    AdminError as Error, CellHistory, ErrorKind, Exported, JobInfo, JobState, Role, RoleLimits, Rollback,
    SettingsChange, WireBytes, WorldInfo, WorldStats,
};
pub use worldd_light::Light;
pub use worldd_motion::{
    Footing, Part as ShapePart, Primitive, Shape, WalkCommand, WalkMode, WalkSettings, WalkState,
};
pub use worldd_navigation::{
    Area, AreaId, Link, LinkId, NavigationError, Navigator, Outcome, Path, PathRequest, Progress, Travel,
    Waypoint,
};
pub use worldd_physics::{
    Body, BodyKind, CastFilter, Contact, Hit, Joint, JointKind, Motor, Phase, PhysicsError, Ray, Space,
    Spring, Touched, Velocity,
};
pub use worldd_protocol::{Ack, Endpoint, Environment};
pub use worldd_scene::{
    Filter, OnAncestor, OnParent, Query, Random, Scene, SceneError, Select, Span, Spawn, Structure, Timer,
    Visibility, Without,
};
#[doc(hidden)]
pub use worldd_schema as __schema;
pub use worldd_schema::{
    Audience, Authority, Bytes, Command, CommandSchema, DQuat, DVec2, DVec3, Data, Delivery, Field, Kind,
    Misfit, Name, NodeId, Schema, Sender, Trait, Transform, Value,
};
pub use worldd_sim::{
    BlockEvent, BlockEventKind, BulkEvent, CommandEvent, EditEvent, Game, Held, HookResult, Player, Stage,
    StageError, To, UseEvent, UseTarget, WriteEvent,
};
pub use worldd_voxel::{
    BlockBox, BlockKey, BlockPos, Census, Chunk, ChunkEditor, ChunkPos, ColumnPos, ContentHash, Editor, Face,
    KeyError, LocalPos, NotLoaded, ParsePosError, PlayerId, RawCells, Slot, SlotOutOfRange, StateId,
};
pub use worldd_worldgen::Generator;

/// All that a program needs to embed a server.
pub mod prelude {
    pub use crate::{
        BlockBox, BlockDef, BlockEvent, BlockEventKind, BlockPos, Body, BodyKind, BulkEvent, CastFilter,
        Chunk, ChunkPos, ColumnPos, Command, CommandEvent, Config, Contact, DQuat, DVec3, Data, EditEvent,
        Filter, Game, Generator, HookResult, Joint, LocalPos, NodeId, Op, PathRequest, Phase, Player, Preset,
        Progress, Property, Query, Ray, Server, Shape, Spawn, Stage, StateId, Structure, Style, Texture,
        Timer, To, Touched, Trait, Transform, UseEvent, UseTarget, Velocity, Visibility, WalkCommand,
        WalkSettings, World, WriteEvent,
    };
}
