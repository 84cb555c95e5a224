//! The frames on their way to one client.

use bytes::Bytes;
use worldd_protocol::{Channel, ServerMessage};

/// A connection, numbered by whoever runs the network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ConnectionId(pub u64);

/// What one tick sends to one connection. Sent together, it shares packets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outgoing {
    /// Where to.
    pub connection: ConnectionId,
    /// The frames, in order.
    pub frames: Vec<(Channel, Bytes)>,
}

#[derive(Debug)]
pub struct Outbox {
    connection: ConnectionId,
    pub epoch: u32,
    frames: Vec<(Channel, Bytes)>,
    /// How many frames each channel has carried in this epoch.
    counts: [u64; 4],
    /// All bytes put on streams, and how many of them the transport has taken.
    pub queued_bytes: u64,
    pub drained_bytes: u64,
}

impl Outbox {
    pub fn new(connection: ConnectionId, epoch: u32) -> Self {
        Self { connection, epoch, frames: Vec::new(), counts: [0; 4], queued_bytes: 0, drained_bytes: 0 }
    }

    pub fn push(&mut self, channel: Channel, message: &ServerMessage) {
        self.push_frame(channel, message.encode(self.epoch));
    }

    pub fn push_frame(&mut self, channel: Channel, frame: Bytes) {
        self.counts[channel as usize] += 1;
        if channel != Channel::Datagram {
            self.queued_bytes += frame.len() as u64;
        }
        self.frames.push((channel, frame));
    }

    pub fn count(&self, channel: Channel) -> u64 {
        self.counts[channel as usize]
    }

    pub fn is_empty(&self) -> bool {
        self.frames.is_empty()
    }

    pub fn take(&mut self) -> Option<Outgoing> {
        (!self.is_empty())
            .then(|| Outgoing { connection: self.connection, frames: std::mem::take(&mut self.frames) })
    }
}
