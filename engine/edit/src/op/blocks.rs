//! The blocks that a paste carries with it.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize, Serializer};
use worldd_voxel::{MAX_VOLUME_CHUNKS, Volume};

use crate::EditError;

/// A volume, which is encoded only if it leaves the process.
#[derive(Clone, Deserialize)]
#[serde(from = "String")]
pub(crate) enum Blocks {
    Unpacked(Arc<Volume>),
    /// Still in base64. A few bytes can stand for a whole chunk, so decoding waits for an [`Unpacker`].
    Packed(Arc<str>),
}

/// Decodes the volumes of one edit, and stops once they are too large together.
#[derive(Default)]
pub(crate) struct Unpacker {
    chunks: usize,
}

impl Unpacker {
    pub fn unpack(&mut self, blocks: &Blocks) -> Result<Arc<Volume>, EditError> {
        let volume = match blocks {
            Blocks::Unpacked(volume) => volume.clone(),
            Blocks::Packed(text) => Arc::new(decode(text)?),
        };
        self.chunks += volume.chunks.len();
        if self.chunks > MAX_VOLUME_CHUNKS {
            return Err(EditError::too_large(format!(
                "the pastes so far carry {} chunks, and the limit is {MAX_VOLUME_CHUNKS}; split the edit",
                self.chunks
            )));
        }
        Ok(volume)
    }
}

fn decode(text: &str) -> Result<Volume, EditError> {
    // Tools that write base64 often wrap its lines.
    let unwrapped: String = text.split_ascii_whitespace().collect();
    let bytes = BASE64_STANDARD
        .decode(unwrapped)
        .map_err(|error| EditError::invalid(format!("`blocks` is not base64: {error}")))?;
    Volume::decode(&bytes).map_err(|error| EditError::invalid(format!("`blocks` is not a volume: {error}")))
}

impl Blocks {
    fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Unpacked(volume) => BASE64_STANDARD.encode(volume.encode()).into(),
            Self::Packed(text) => Cow::Borrowed(text),
        }
    }
}

impl From<String> for Blocks {
    fn from(text: String) -> Self {
        Self::Packed(text.into())
    }
}

impl Serialize for Blocks {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text())
    }
}

impl PartialEq for Blocks {
    fn eq(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Unpacked(a), Self::Unpacked(b)) if Arc::ptr_eq(a, b))
            || self.text() == other.text()
    }
}

impl fmt::Debug for Blocks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unpacked(volume) => write!(f, "{} chunks in {}", volume.chunks.len(), volume.bounds),
            Self::Packed(text) => write!(f, "{} bytes of base64", text.len()),
        }
    }
}
