//! A room as a state machine: its chunks and nodes, and what each client is owed of them.
//! This crate never knows sockets, disks, clocks or async.

mod allowance;
mod avatar;
mod chunk_feed;
mod chunk_frame;
mod game;
mod interest;
mod light_feed;
mod node_feed;
mod outbox;
mod room;
mod settings;
mod table_feed;
mod tile_feed;
mod viewer;
mod watchers;

pub use allowance::Allowance;
pub use game::{BlockEvent, BlockEventKind, Game, UseEvent, UseTarget, report_changes};
pub use outbox::{ConnectionId, Outgoing};
pub use room::{Room, ViewerId};
pub use settings::{Entrant, RoomSettings};
pub use watchers::Demand;
