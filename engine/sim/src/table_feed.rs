//! How much of the block table one client has, with or without definitions.

use worldd_blocks::Catalog;
use worldd_protocol::records::EntryHash;
use worldd_protocol::{Channel, DEFINITIONS, DENSE, DefinitionsFrame, ServerMessage};
use worldd_replica::Outbox;
use worldd_voxel::StateId;

use crate::viewer::Outlook;

const KEYS_PER_FRAME: usize = 512;

/// A room's table with its definitions, as frames that all clients share. The table only grows, so they stay right.
#[derive(Debug, Default)]
pub struct Definitions {
    /// How many clients take them. While none does, none are encoded.
    pub readers: usize,
    frames: Vec<DefinitionsFrame>,
}

impl Definitions {
    /// Encodes one more frame if one is needed. That bounds a tick's work, and still outruns a send budget.
    pub fn extend(&mut self, catalog: &Catalog) {
        let (first, keys) = (self.frames.last().map_or(0, |frame| frame.end), catalog.table().keys());
        if self.readers > 0 && first < keys.len() {
            let states =
                (first..keys.len()).map(|id| (keys[id].clone(), catalog.describe(StateId(id as u32))));
            self.frames.push(DefinitionsFrame::new(first, states));
        }
    }
}

#[derive(Debug)]
pub struct TableFeed {
    /// How many states the client has been sent.
    sent: u32,
    definitions: bool,
    is_compressed: bool,
}

impl TableFeed {
    pub fn new(capabilities: u32) -> Self {
        Self {
            sent: 0,
            definitions: capabilities & DEFINITIONS != 0,
            is_compressed: capabilities & DENSE != 0,
        }
    }

    pub fn takes_definitions(&self) -> bool {
        self.definitions
    }

    pub fn is_complete(&self, catalog: &Catalog) -> bool {
        self.sent as usize == catalog.table().keys().len()
    }

    /// Sends states that the client lacks, until about `stop_at` bytes have been queued. Returns whether it sent any.
    pub fn send(
        &mut self,
        outlook: &Outlook<'_>,
        kept: &[EntryHash],
        stop_at: u64,
        outbox: &mut Outbox,
    ) -> bool {
        let before = self.sent;
        while !self.is_complete(outlook.catalog) && outbox.queued_bytes < stop_at {
            let first = self.sent as usize;
            if self.definitions {
                let frames = &outlook.definitions.frames;
                let Some(frame) = frames.get(frames.partition_point(|frame| frame.end <= first)) else {
                    break;
                };
                match self.is_compressed {
                    true => outbox.push(Channel::Chunks, &frame.compressed(kept)),
                    false => outbox.push_frame(Channel::Chunks, frame.in_epoch(outbox.epoch)),
                }
                self.sent = frame.end as u32;
            } else {
                let keys: Vec<_> =
                    outlook.catalog.table().keys()[first..].iter().take(KEYS_PER_FRAME).cloned().collect();
                self.sent += keys.len() as u32;
                let blocks = ServerMessage::Blocks { first: first as u32, keys, definitions: Vec::new() };
                let blocks =
                    if self.is_compressed { ServerMessage::compress(&blocks.encode(0)) } else { blocks };
                outbox.push(Channel::Chunks, &blocks);
            }
        }
        self.sent != before
    }
}
