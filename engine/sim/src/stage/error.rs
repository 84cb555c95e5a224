//! Why a game's call was not carried out.

use worldd_scene::SceneError;
use worldd_schema::NodeId;
use worldd_voxel::{BlockPos, KeyError, NotLoaded};

/// Why a call on a [`Stage`](crate::Stage) was not carried out. It has changed nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StageError {
    /// A node or a trait is not as it must be.
    #[error(transparent)]
    Scene(#[from] SceneError),
    /// A block key is malformed or unknown.
    #[error(transparent)]
    Block(#[from] KeyError),
    /// A place has not loaded.
    #[error("{0}; Stage::keep_loaded loads a place")]
    NotLoaded(#[from] NotLoaded),
    /// A large edit has reserved a place.
    #[error("a large edit is under way there; try again later")]
    Busy,
    /// A structure would be stamped over the block in this cell.
    #[error("the block at {0} is in the way")]
    Occupied(BlockPos),
    /// A node is gone, or is not what the call needs: a mob, a player or a structure.
    #[error("node {0} is not {1}")]
    #[non_exhaustive]
    Unsuited(NodeId, &'static str),
    /// An argument is out of range, or over a limit.
    #[error("{0}")]
    Invalid(String),
}
