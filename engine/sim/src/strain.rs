//! What is given up to keep the tick.

use serde::{Deserialize, Serialize};

/// How overloaded a server is. Each level also gives up what those before it do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Strain {
    /// Nothing is given up.
    #[default]
    None,
    /// Movement gets three quarters of its budget, so that far nodes move less often.
    FarNodes,
    /// Chunks are loaded and sent at a quarter of their rates.
    ChunkRate,
    /// New players wait their turn.
    Joins,
}

impl Strain {
    /// All levels, in order.
    pub const ALL: [Self; 4] = [Self::None, Self::FarNodes, Self::ChunkRate, Self::Joins];

    pub(crate) fn of_movement(self, bytes: usize) -> usize {
        if self >= Self::FarNodes { bytes - bytes / 4 } else { bytes }
    }

    pub(crate) fn of_chunks(self, amount: usize) -> usize {
        if self >= Self::ChunkRate { amount.div_ceil(4) } else { amount }
    }
}
