//! The game's commands to one client.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use bytes::Bytes;
use worldd_protocol::records::Handle;
use worldd_protocol::{Channel, Packed};

use super::Sending;

/// The most commands that wait for one client.
pub const MAX_QUEUED_COMMANDS: usize = 4096;

/// The most bytes that those take.
pub const MAX_QUEUED_COMMAND_BYTES: usize = 1 << 20;

type Owed = BinaryHeap<Reverse<(u64, Handle)>>;

#[derive(Debug, Default)]
pub struct Commands {
    queue: VecDeque<Queued>,
    bytes: usize,
}

#[derive(Debug)]
struct Queued {
    index: u8,
    data: Bytes,
    /// It waits for the records that are due before this tick. It is `None` until a send has found those.
    after: Option<u64>,
}

impl Commands {
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn push(&mut self, index: u8, data: Bytes) -> bool {
        let fits =
            self.queue.len() < MAX_QUEUED_COMMANDS && self.bytes + data.len() <= MAX_QUEUED_COMMAND_BYTES;
        if fits {
            self.bytes += data.len();
            self.queue.push_back(Queued { index, data, after: None });
        }
        fits
    }

    /// Puts the commands since the last send behind the records that are owed now, but not behind all later ones.
    pub fn hold_back_new(&mut self, owed: &Owed) {
        if self.queue.back().is_some_and(|last| last.after.is_none()) {
            let after = Some(owed.iter().map(|Reverse((due, _))| due + 1).max().unwrap_or(0));
            let new = self.queue.iter_mut().rev().take_while(|queued| queued.after.is_none());
            new.for_each(|queued| queued.after = after);
        }
    }

    /// Sends at least one, if it is ready.
    pub fn send(&mut self, owed: &Owed, send: &mut Sending<'_>) {
        let is_ready =
            |queued: &mut Queued| owed.peek().is_none_or(|Reverse((due, _))| queued.after <= Some(*due));
        while let Some(Queued { index, data, .. }) = self.queue.pop_front_if(is_ready) {
            self.bytes -= data.len();
            send.pool.push(Channel::Updates, Packed::Command { index, data: &data }, send.outbox);
            if send.stream_bytes_left() == 0 {
                break;
            }
        }
    }
}
