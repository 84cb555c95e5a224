//! What a walking client corrects its prediction by.

use worldd_motion::WalkState;
use worldd_voxel::{Reader, Writer};

use crate::ProtocolError;

/// The exact state of a player's own body, in the `own` field of a `Movement` message.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OwnState {
    /// The number of the last command that was run, or 0.
    pub executed: u64,
    /// The `id` of the last `Teleport`, or 0.
    pub teleports: u32,
    /// The body after that command.
    pub state: WalkState,
}

impl OwnState {
    /// Appends the bytes.
    pub fn put(&self, out: &mut Vec<u8>) {
        out.put_varint(self.executed);
        out.put_varint(self.teleports);
        self.state.put(out);
    }

    /// Reads the bytes. Any after them are left for later versions.
    pub fn take(bytes: &[u8]) -> Result<Self, ProtocolError> {
        let mut reader = Reader(bytes);
        let (executed, teleports) = (reader.varint()?, reader.varint()?);
        let state = WalkState::take(&mut reader.0).map_err(|error| ProtocolError(error.to_string()))?;
        Ok(Self { executed, teleports, state })
    }
}
