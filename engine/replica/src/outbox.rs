//! The frames on their way to one client.

use bytes::Bytes;
use smallvec::SmallVec;
use worldd_protocol::{Channel, ServerMessage};

/// A connection, numbered by whoever runs the network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct ConnectionId(pub u64);

/// Frames in order. Those of a send in a crowd fit without an allocation.
pub type Frames = SmallVec<[(Channel, Bytes); 6]>;

/// What one tick sends to one connection. Sent together, it shares packets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outgoing {
    /// Where to.
    pub connection: ConnectionId,
    /// What.
    pub frames: Frames,
}

/// Gathers a client's frames, and counts them.
#[derive(Debug)]
pub struct Outbox {
    connection: ConnectionId,
    /// The epoch that its frames carry.
    pub epoch: u32,
    frames: Frames,
    counts: [u64; 4],
    /// All bytes put on streams.
    pub queued_bytes: u64,
    /// How many of those the transport has taken.
    pub drained_bytes: u64,
}

impl Outbox {
    /// An empty one.
    pub fn new(connection: ConnectionId, epoch: u32) -> Self {
        Self { connection, epoch, frames: Frames::new(), counts: [0; 4], queued_bytes: 0, drained_bytes: 0 }
    }

    /// Adds a message.
    pub fn push(&mut self, channel: Channel, message: &ServerMessage) {
        self.push_frame(channel, message.encode(self.epoch));
    }

    /// Adds a frame that is already encoded.
    pub fn push_frame(&mut self, channel: Channel, frame: Bytes) {
        self.counts[channel as usize] += 1;
        if channel != Channel::Datagram {
            self.queued_bytes += frame.len() as u64;
        }
        self.frames.push((channel, frame));
    }

    /// How many frames a channel has carried in this epoch.
    pub fn count(&self, channel: Channel) -> u64 {
        self.counts[channel as usize]
    }

    /// Whether no frame waits.
    pub fn is_empty(&self) -> bool {
        self.frames.is_empty()
    }

    /// The frames that wait, if any.
    pub fn take(&mut self) -> Option<Outgoing> {
        (!self.is_empty())
            .then(|| Outgoing { connection: self.connection, frames: std::mem::take(&mut self.frames) })
    }
}
