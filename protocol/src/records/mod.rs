//! The packed bytes inside messages. Each record can be encoded once and copied to any number of clients.

mod chunks;
mod movement;
mod nodes;
mod own;
mod place;
mod short;

pub use self::short::{CacheEntry, EntryHash, Layer, MAX_RUN, Offer};
pub use chunks::{ChunkRecord, DeltaRecord, PositionList};
pub use movement::{EntryBody, MovementEntry, MovementHeader, MovementReader, MovementWriter, SHORT_REACH};
pub use nodes::{Blocks, NodeRecord};
pub use own::OwnState;
pub use place::{Anchor, Handle, Place};
