//! The memory that sends share.

use bytes::{Bytes, BytesMut};
use worldd_protocol::{Channel, Packed};

use crate::Outbox;
use crate::feed::Scratch;

/// Small, since one datagram that waits for a stalled client keeps its whole block.
const BLOCK_BYTES: usize = 64 << 10;

/// A few ticks' worth in the largest crowd. Any more are left to their last frame to free.
const MAX_BLOCKS: usize = 128;

/// One lane's room for small frames, and its scratch space, so that a send allocates nothing.
#[derive(Debug, Default)]
pub struct Arena {
    pub(crate) pool: Pool,
    pub(crate) scratch: Scratch,
}

impl Arena {
    /// Frames up to this size share a block of 64 KiB. Copy one that may be kept for long.
    pub const MAX_FRAME_BYTES: usize = 4096;

    /// Takes back the blocks whose frames have all been dropped.
    pub fn begin_tick(&mut self) {
        let Pool { full, free, .. } = &mut self.pool;
        free.extend(full.extract_if(.., |block| block.try_reclaim(BLOCK_BYTES)));
        free.truncate(MAX_BLOCKS);
    }
}

#[derive(Debug, Default)]
pub(crate) struct Pool {
    open: BytesMut,
    /// Oldest first.
    full: Vec<BytesMut>,
    free: Vec<BytesMut>,
}

impl Pool {
    pub fn push(&mut self, channel: Channel, message: Packed<'_>, outbox: &mut Outbox) {
        outbox.push_frame(channel, message.encode(outbox.epoch, |frame| self.keep(frame)));
    }

    fn keep(&mut self, frame: &[u8]) -> Bytes {
        if frame.len() > Arena::MAX_FRAME_BYTES {
            return Bytes::copy_from_slice(frame);
        }
        if self.full.capacity() == 0 {
            (self.open, self.full) = (BytesMut::with_capacity(BLOCK_BYTES), Vec::with_capacity(MAX_BLOCKS));
        }
        if self.open.capacity() < frame.len() && !self.open.try_reclaim(BLOCK_BYTES) {
            if self.full.len() == MAX_BLOCKS {
                self.full.remove(0);
            }
            let next = self.free.pop().unwrap_or_else(|| BytesMut::with_capacity(BLOCK_BYTES));
            self.full.push(std::mem::replace(&mut self.open, next));
        }
        self.open.extend_from_slice(frame);
        self.open.split().freeze()
    }
}
