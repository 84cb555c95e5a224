//! A room as a state machine: its chunks and nodes, its game, and what each client is owed.
//! This crate never knows sockets, disks, clocks or async.

mod chunk_feed;
mod chunk_frame;
mod events;
mod footprints;
mod game;
mod horizon;
mod intake;
mod light_feed;
mod markup;
mod parcels;
mod room;
mod settings;
mod sight;
mod stage;
mod strain;
mod stride;
mod table_feed;
mod tile_feed;
mod viewer;
mod walkers;
mod watchers;

pub use chunk_frame::WireMeter;
pub use events::{
    BlockEvent, BlockEventKind, BulkEvent, CommandEvent, EditEvent, Held, Player, UseEvent, UseTarget,
    WriteEvent,
};
pub use game::{Game, HookResult};
pub use horizon::{Survey, Surveyed};
pub use parcels::{Packed, Packing};
pub use room::{Parting, Room, ViewerId};
pub use settings::{Entrant, RoomSettings, RoomWorld};
pub use stage::{ChunkWrites, Reservation, Stage, StageError, StageImage, To, builtin_traits};
pub use strain::Strain;
pub use watchers::Demand;
pub use worldd_replica::{Allowance, ConnectionId, Outgoing};
