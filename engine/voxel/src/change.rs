//! What one edit changed: the only input to deltas, light, history and the commit.

use std::fmt;
use std::sync::Arc;

use crate::{CellSet, ChunkPos, LocalPos, Snapshot};

/// The lasting name of a player, derived from their public key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PlayerId(pub [u8; 16]);

impl PlayerId {
    /// The id that 32 hexadecimal digits spell.
    #[doc(hidden)]
    pub fn from_hex(text: &str) -> Option<Self> {
        let is_hex = text.len() == 32 && text.bytes().all(|digit| digit.is_ascii_hexdigit());
        u128::from_str_radix(text, 16).ok().filter(|_| is_hex).map(|id| Self(id.to_be_bytes()))
    }
}

impl serde::Serialize for PlayerId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for PlayerId {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_hex(&String::deserialize(deserializer)?)
            .ok_or_else(|| serde::de::Error::custom("a player's id is 32 hexadecimal digits"))
    }
}

impl fmt::Display for PlayerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

/// Everything written to a grid between two flushes.
#[derive(Debug, Default)]
pub struct ChangeSet {
    /// The chunks that have a new version.
    pub chunks: Vec<ChunkChange>,
}

/// One chunk's step from one version to the next.
#[derive(Debug)]
pub struct ChunkChange {
    /// The chunk.
    pub pos: ChunkPos,
    /// Its version before.
    pub from_version: u64,
    /// Its version now.
    pub to_version: u64,
    /// Its cells before.
    pub before: Arc<Snapshot>,
    /// Its cells now.
    pub after: Arc<Snapshot>,
    /// The cells that single writes changed, or `None` if it was written whole. One that was changed and changed
    /// back is among them.
    pub touched: Option<CellSet>,
}

impl ChunkChange {
    /// The cells that differ now.
    pub fn cells(&self) -> CellSet {
        match &self.touched {
            Some(touched) if touched.len() <= 256 => {
                touched.iter().filter(|at: &LocalPos| self.before.get(*at) != self.after.get(*at)).collect()
            }
            _ => self.before.diff(&self.after),
        }
    }
}
