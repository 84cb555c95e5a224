//! The messages that go out with every send, which are made without allocating.

use flatbuffers::{FlatBufferBuilder, UnionWIPOffset, WIPOffset};

use crate::frame::{lend_frame, put_bytes, table};
use crate::wire;

/// The [`crate::ServerMessage`] of the same name, with borrowed bytes.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Packed<'a> {
    Nodes { tick: u64, data: &'a [u8] },
    Movement { tick: u64, data: &'a [u8], own: &'a [u8] },
    Command { index: u8, data: &'a [u8] },
}

impl Packed<'_> {
    /// The most that a frame takes besides its `data` and `own`.
    pub const FRAMING_BYTES: usize = 100;

    /// Makes the frame and lends it to `keep`, which must not make another.
    pub fn encode<R>(self, epoch: u32, keep: impl FnOnce(&[u8]) -> R) -> R {
        let build = |b: &mut FlatBufferBuilder<'static>| {
            let (message_type, message) = self.build(b);
            table!(b, ServerFrame(ServerFrameArgs) { epoch, message_type, message: Some(message) })
        };
        lend_frame(build, keep)
    }

    pub(crate) fn build(
        self,
        b: &mut FlatBufferBuilder<'_>,
    ) -> (wire::ServerMessage, WIPOffset<UnionWIPOffset>) {
        match self {
            Self::Nodes { tick, data } => {
                let message = table!(b, Nodes(NodesArgs) { tick, data: Some(put_bytes(b, data)) });
                (wire::ServerMessage::Nodes, message.as_union_value())
            }
            Self::Movement { tick, data, own } => {
                let (data, own) = (Some(put_bytes(b, data)), (!own.is_empty()).then(|| put_bytes(b, own)));
                let message = table!(b, Movement(MovementArgs) { tick, data, own });
                (wire::ServerMessage::Movement, message.as_union_value())
            }
            Self::Command { index, data } => {
                let data = Some(put_bytes(b, data));
                let message = table!(b, Command(CommandArgs) { index, data, seen_tick: 0.0 });
                (wire::ServerMessage::Command, message.as_union_value())
            }
        }
    }
}
