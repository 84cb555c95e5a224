//! Names a cell, wherever it is.

use worldd_schema::NodeId;
use worldd_voxel::BlockPos;

/// A cell of the world, made from a [`BlockPos`], or of a node's own blocks, made from `(node, position)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Cell {
    /// The node whose blocks it is among, or `None` for the world.
    pub structure: Option<NodeId>,
    /// Its position among them.
    pub at: BlockPos,
}

impl From<BlockPos> for Cell {
    fn from(at: BlockPos) -> Self {
        Self { structure: None, at }
    }
}

impl From<(NodeId, BlockPos)> for Cell {
    fn from((structure, at): (NodeId, BlockPos)) -> Self {
        Self { structure: Some(structure), at }
    }
}
