//! Chunks and their codecs, block keys and the three write tiers.
//! This crate never knows files, sockets, async or clocks.

mod cell_set;
mod census;
mod change;
mod chunk;
mod codec;
mod cooler;
mod delta;
mod dense;
mod grid;
mod key;
mod openings;
mod optics;
mod packed;
mod pos;
mod raw;
mod snapshot;
mod spelling;
mod table;
mod turn;
mod volume;

pub use cell_set::CellSet;
pub use census::{Census, ContentHash, content_hash};
pub use change::{ChangeSet, ChunkChange, PlayerId};
pub use chunk::{CHUNK_CELLS, Chunk, SlotOutOfRange, Slots};
pub use codec::{check_chunk, is_dense, uniform_state};
pub use cooler::{Cooler, Warmth};
pub use delta::{delta_cells, encode_delta};
pub use grid::{ChunkEditor, Editor, Grid, NotLoaded};
pub use key::{BlockKey, KeyError, MAX_KEY_BYTES};
pub use openings::{Openings, Walls};
pub use optics::Optics;
pub use packed::{DecodeError, Reader, Writer};
pub use pos::{BlockBox, BlockPos, ChunkPos, ColumnPos, LocalPos, ParsePosError};
pub use raw::{RawCells, Slot};
pub use snapshot::Snapshot;
pub use spelling::nearest_name;
pub use table::{BlockTable, MAX_STATES, StateId};
pub use turn::{Face, Turn};
pub use volume::{
    MAX_VOLUME_CHUNKS, MAX_VOLUME_NODE_BYTES, MAX_VOLUME_NODES, MAX_VOLUME_STRUCTURE_CHUNKS, Volume,
};
