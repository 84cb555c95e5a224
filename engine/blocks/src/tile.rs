//! Tiles: the pictures on blocks, named by their content.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The size of one frame: 16 by 16 pixels of red, green, blue and alpha.
pub const FRAME_BYTES: usize = 16 * 16 * 4;

/// The most frames in a tile.
pub const MAX_FRAMES: usize = 64;

/// One or more frames of 16 by 16 pixels, in sRGB with straight alpha. Cloning is cheap.
#[derive(Clone, PartialEq, Eq)]
pub struct Tile {
    hash: TileHash,
    bytes: Arc<[u8]>,
}

/// The name of a tile: the first 16 bytes of the SHA-256 of [`Tile::bytes`]. As text it is 32 hex digits.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TileHash(pub [u8; 16]);

/// Bytes that are not a tile, or text that is not a tile's hash.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TileError {
    /// The bytes are not a whole number of frames, or too many.
    #[error("a tile takes 1 to {MAX_FRAMES} frames of {FRAME_BYTES} bytes (16x16 RGBA), not {0} bytes")]
    Size(usize),
    /// The text is not a hash.
    #[error("a tile's hash is 32 hex digits")]
    Hash,
}

impl Tile {
    /// A tile from its frames, each with its rows from top to bottom.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, TileError> {
        if !bytes.len().is_multiple_of(FRAME_BYTES)
            || !(1..=MAX_FRAMES).contains(&(bytes.len() / FRAME_BYTES))
        {
            return Err(TileError::Size(bytes.len()));
        }
        let mut hash = TileHash::default();
        hash.0.copy_from_slice(&ring::digest::digest(&ring::digest::SHA256, bytes).as_ref()[..16]);
        Ok(Self { hash, bytes: bytes.into() })
    }

    /// The frames, each with its rows from top to bottom.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The tile's name.
    pub fn hash(&self) -> TileHash {
        self.hash
    }

    /// The number of frames.
    pub fn frames(&self) -> usize {
        self.bytes.len() / FRAME_BYTES
    }

    /// The mean colour of what can be seen of it.
    pub(crate) fn color(&self) -> [u8; 3] {
        let pixels = || self.bytes.chunks_exact(4);
        let weight = pixels().map(|pixel| u64::from(pixel[3])).sum::<u64>().max(1);
        [0, 1, 2].map(|i| {
            (pixels().map(|pixel| u64::from(pixel[i]) * u64::from(pixel[3])).sum::<u64>() / weight) as u8
        })
    }
}

impl fmt::Debug for Tile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tile({}, {} frames)", self.hash, self.frames())
    }
}

impl fmt::Display for TileHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hex::encode(self.0))
    }
}

impl fmt::Debug for TileHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for TileHash {
    type Err = TileError;

    fn from_str(text: &str) -> Result<Self, TileError> {
        let mut hash = Self::default();
        hex::decode_to_slice(text.trim(), &mut hash.0).map_err(|_| TileError::Hash)?;
        Ok(hash)
    }
}

impl Serialize for TileHash {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for TileHash {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
