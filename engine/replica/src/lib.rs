//! What each client is owed of a room's nodes, and what it may write.
//! This crate never knows the world's chunks, physics, sockets or clocks.
//!
//! A [`Replica`] encodes each change once, stamps it, and posts a notice where the node is. A [`Feed`] reads the
//! notices near its client, and sends what is stamped later than what the client has. So a node at rest costs a send
//! nothing, and a client that falls behind is owed a flag for each node instead of a backlog.

mod allowance;
mod arena;
mod feed;
mod gate;
mod outbox;
mod room;

pub use allowance::Allowance;
pub use arena::Arena;
pub use feed::{Feed, MAX_QUEUED_COMMAND_BYTES, MAX_QUEUED_COMMANDS, Turn};
pub use gate::{Gate, WRITES_PER_SECOND};
pub use outbox::{ConnectionId, Frames, Outbox, Outgoing};
pub use room::{MAX_FIELD_BYTES, MAX_NODE_RADIUS, Replica, ReplicaSettings};
