//! The wire protocol: FlatBuffers schemas, framing and message types. `docs/protocol.md` is its specification.
//! This crate never knows sockets or clocks.

mod action;
mod chat;
mod client;
mod codes;
mod compressed;
mod definitions;
mod endpoint;
mod environment;
mod frame;
mod game;
mod horizon;
mod hosts;
mod identity;
mod packed;
pub mod quic;
pub mod records;
mod server;
mod steps;
mod traffic;
mod view;
mod welcome;

#[allow(clippy::all, clippy::undocumented_unsafe_blocks, missing_docs, unsafe_op_in_unsafe_fn, unused, warnings)]
#[rustfmt::skip]
mod wire_generated;

pub use action::Action;
pub use chat::{ChatKind, ChatLine, ChatSpan, Completions, MAX_CHAT_BYTES};
pub use client::{ClientMessage, Hello};
pub use codes::{CloseCode, Refusal, RefusalCode};
pub use definitions::DefinitionsFrame;
pub use endpoint::{ENDPOINT_FILE, Endpoint, reachable};
pub use environment::Environment;
pub use frame::{Channel, Frame, FrameReader, ProtocolError};
pub use game::{GameInfo, ScriptFault};
pub use horizon::{MAX_HORIZON, MAX_PATCHES, PATCH_SIDE, PATCH_SPOTS, Patch, PatchPos, PatchRecord};
pub use hosts::{HostAddress, MAX_HOSTS, Redirect};
pub use identity::{CertHash, Identity, ParseCertHashError, player_id, short_hash, verify_proof};
pub use packed::Packed;
pub use server::{Ack, Refused, ServerMessage};
pub use traffic::Traffic;
pub use view::{MAX_VIEW_RADIUS, View};
pub use welcome::{Rules, Welcome};
use wire_generated::worldd::wire;

/// The name under which TLS negotiates this protocol.
pub const ALPN: &[u8] = b"worldd/1";

/// The oldest and the newest protocol version that this build speaks.
pub const VERSIONS: std::ops::RangeInclusive<u16> = 1..=1;

/// The capability bit of a peer that takes movement in datagrams.
pub const DATAGRAMS: u32 = 1;

/// The capability bit of a client that takes light with its chunks.
pub const LIGHT: u32 = 2;

/// The capability bit of a client that takes each block state's definition with its key.
pub const DEFINITIONS: u32 = 4;

/// The capability bit of a client that takes dense chunks, runs, derived light and compressed frames.
pub const DENSE: u32 = 8;

/// The capability bit of a client that keeps a cache, and takes hashes in the place of chunks.
pub const OFFERS: u32 = 16;

/// The capability bit of a client that may ask for the horizon.
pub const HORIZON: u32 = 32;

/// The capability bit of a client that follows a cluster from host to host.
pub const HOSTS: u32 = 64;

/// Every capability bit that this build knows.
pub const CAPABILITIES: u32 = DATAGRAMS | LIGHT | DEFINITIONS | DENSE | OFFERS | HORIZON | HOSTS;

/// The most compressed frames that a `Hello` can name.
pub const MAX_KEPT_TABLES: usize = 16;

/// The most chunks in one `Missing`.
pub const MAX_MISSING: usize = 4096;

/// The grid of the world's own chunks. Any other is the id of a node that has blocks.
pub const WORLD_GRID: u64 = 0;

/// The most walking commands in one `Steps`.
pub const MAX_STEPS: usize = 32;

/// The most hashes in one `FetchTiles`.
pub const MAX_TILES_PER_FETCH: usize = 256;

/// The most tiles that a client may have asked for and not yet been sent.
pub const MAX_PENDING_TILES: usize = 1024;

/// The largest frame that a client may send once it is logged in.
pub const MAX_CLIENT_FRAME_BYTES: usize = 256 << 10;

/// The largest frame that a client may send before that.
pub const MAX_LOGIN_FRAME_BYTES: usize = 4 << 10;

/// The largest frame that a server sends.
pub const MAX_SERVER_FRAME_BYTES: usize = 4 << 20;

/// The largest frame in a datagram. It fits QUIC's smallest packet.
pub const MAX_DATAGRAM_BYTES: usize = 1100;
