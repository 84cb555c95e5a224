//! A client for worldd servers: it connects, mirrors the chunks, light and nodes in view, walks and builds.
//! This crate never knows the server's crates.
//!
//! ```no_run
#![doc = include_str!("../examples/bot.rs")]
//! ```

mod building;
mod cache;
mod cell;
mod chat;
mod client;
mod clock;
mod error;
mod event;
mod guesses;
mod held;
mod link;
mod mirror;
mod options;
mod roaming;
#[doc(hidden)]
pub mod session;
mod socket;
mod tiles;
#[doc(hidden)]
pub mod tls;
mod track;
mod walker;
mod walking;

pub use cache::ChunkCache;
pub use cell::Cell;
pub use client::Client;
pub use error::Error;
pub use event::{Attempt, Event, Received, RequestId, Stats};
pub use mirror::{ChunkView, Mirror, Node, PatchView, RayHit};
pub use options::Options;
pub use socket::Socket;
pub use worldd_blocks::{BlockState, Cuboid, DrawMode, Hiding, Look, Quad, Sounds, Tile, TileHash};
pub use worldd_light::Light;
pub use worldd_motion::{Footing, Part, Primitive, Shape, WalkCommand, WalkMode, WalkSettings, WalkState};
pub use worldd_protocol::{
    Ack, CertHash, ChatKind, ChatLine, ChatSpan, CloseCode, Completions, Endpoint, Environment, GameInfo,
    Identity, ParseCertHashError, PatchPos, Refusal, RefusalCode, Rules, ScriptFault,
};
#[doc(hidden)]
pub use worldd_schema as __schema;
pub use worldd_schema::{
    Audience, Authority, Bytes, Command, CommandSchema, DQuat, DVec2, DVec3, Data, Delivery, Field, Kind,
    Misfit, Name, NodeId, Schema, Schemas, Sender, Trait, Transform, Value,
};
pub use worldd_voxel::{
    BlockBox, BlockKey, BlockPos, ChunkPos, ContentHash, Face, KeyError, LocalPos, NotLoaded, Optics,
    ParsePosError, PlayerId,
};
