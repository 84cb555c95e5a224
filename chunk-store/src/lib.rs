//! Durable worlds: storage engines, checksummed records and atomic commits. `docs/storage.md` gives the format.
//! This crate never knows the wire or the tick.

mod commit;
mod edits;
mod engine;
mod error;
mod folder;
mod history;
mod keys;
mod layers;
mod memory;
mod meta;
mod player_values;
mod reach;
mod reader;
mod records;
mod repair;
mod rocks;
mod shelf;
mod stage;
mod trees;
mod verify;
mod wal;

pub use commit::{Commit, Records, WorldStore};
pub use edits::{Author, Before, EditKind, EditRecord};
pub use engine::{Batch, Database, Engine, View, Visit};
pub use error::{Damage, StoreError};
pub use history::Sweep;
pub use memory::MemoryDatabase;
pub use meta::{MetaError, MetaStore, Overlay};
pub use reach::{SLAB_CHUNKS, SlabNodes, cell_of, reach};
pub use reader::WorldReader;
pub use records::{PlayerRecord, Receipt, RequestKey, WorldMeta, WorldSettings};
pub use repair::Repair;
pub use rocks::{FORMAT_VERSION, RocksDatabase};
pub use shelf::NodeEdit;
pub use stage::Piece;
pub use trees::{NodeWrites, Tree, TreeKey};
pub use verify::Verified;
