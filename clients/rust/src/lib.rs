//! A client for worldd servers: it connects, mirrors the chunks, light and nodes in view, moves and builds.
//! This crate never knows the server's crates.
//!
//! ```no_run
#![doc = include_str!("../examples/bot.rs")]
//! ```

mod building;
mod client;
mod error;
mod event;
mod guesses;
mod held;
mod link;
mod mirror;
mod options;
#[doc(hidden)]
pub mod session;
mod socket;
mod tiles;
#[doc(hidden)]
pub mod tls;

pub use client::Client;
pub use error::Error;
pub use event::{Event, RequestId, Stats};
pub use mirror::{ChunkView, Mirror, Node, NodeId};
pub use options::Options;
pub use socket::Socket;
pub use worldd_blocks::{BlockState, Cuboid, DrawMode, Hiding, Look, Quad, Sounds, Tile, TileHash};
pub use worldd_light::Light;
pub use worldd_protocol::{
    Ack, CertHash, CloseCode, Endpoint, Identity, ParseCertHashError, Refusal, RefusalCode, Rules,
};
pub use worldd_schema::{DVec3, Transform, Value};
pub use worldd_voxel::{
    BlockBox, BlockKey, BlockPos, ChunkPos, ContentHash, Face, KeyError, LocalPos, NotLoaded, Optics,
    ParsePosError, PlayerId,
};
