//! What a server's frames are for, to account for its bandwidth.

use crate::wire::{ServerFrame, ServerMessage as Message};

/// A kind of frame from a server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Traffic {
    /// Whole chunks, and the views that they fill.
    Chunks,
    /// The land beyond the view.
    Horizon,
    /// Changes to chunks.
    Deltas,
    /// Nodes and their traits.
    Nodes,
    /// Where nodes are.
    Movement,
    /// A game's commands.
    Commands,
    /// Chat and its completions.
    Chat,
    /// Block keys, definitions and tiles, and whatever else is sent compressed.
    Tables,
    /// The login, answers and the rest.
    Control,
}

impl Traffic {
    /// The name of each kind, at the index of its number.
    pub const NAMES: [&str; 9] =
        ["chunks", "horizon", "deltas", "nodes", "movement", "commands", "chat", "tables", "control"];

    /// Reads the message's type alone, and verifies nothing.
    pub fn of(frame: &[u8]) -> Self {
        match message_type(frame).map_or(Message::NONE, Message) {
            Message::Chunks | Message::View => Self::Chunks,
            Message::Horizon => Self::Horizon,
            Message::Deltas => Self::Deltas,
            Message::Nodes | Message::Bounds => Self::Nodes,
            Message::Movement => Self::Movement,
            Message::Command => Self::Commands,
            Message::ChatLine | Message::Completions => Self::Chat,
            Message::Blocks | Message::Tiles | Message::Compressed => Self::Tables,
            _ => Self::Control,
        }
    }
}

fn message_type(frame: &[u8]) -> Option<u8> {
    let word = |at: usize| frame.get(at..)?.first_chunk().copied().map(i32::from_le_bytes);
    let table = 4usize.checked_add_signed(word(4)? as isize)?;
    let vtable = table.checked_add_signed((word(table)? as isize).checked_neg()?)?;
    let slot = frame.get(vtable..)?.get(usize::from(ServerFrame::VT_MESSAGE_TYPE)..)?.first_chunk()?;
    frame.get(table + usize::from(u16::from_le_bytes(*slot))).copied()
}
