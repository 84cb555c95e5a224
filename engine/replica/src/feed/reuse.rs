//! Keeps a datagram about a handle's new node from moving its old one, at a client that has not yet read the leave.

use smallvec::SmallVec;

use crate::room::Clock;

/// Tells how many `Nodes` frames a client must have handled before it may use movement: all those with the leave of a
/// handle that may have gone to another node by now. Handles rest for long enough that this is old news.
#[derive(Debug, Default)]
pub struct ReuseGuard {
    frames: u64,
    needed: u64,
    /// Counts of frames that will be needed, each from a tick on.
    coming: SmallVec<[(u64, u64); 4]>,
    /// The tick of the last send that could use the stream. Each node that the client held then was alive.
    caught_up: u64,
    has_leaves: bool,
    leaves_in: Option<u64>,
}

impl ReuseGuard {
    /// The open frame has a leave.
    pub fn note_leave(&mut self) {
        self.has_leaves = true;
    }

    pub fn count_frame(&mut self) {
        self.frames += 1;
        if std::mem::take(&mut self.has_leaves) {
            self.leaves_in = Some(self.frames);
        }
    }

    /// All leaves up to now are sent.
    pub fn caught_up(&mut self, clock: Clock) {
        let reusable_from = std::mem::replace(&mut self.caught_up, clock.tick) + clock.grace_ticks;
        let Some(frames) = self.leaves_in.take() else { return };
        // Needing a frame early is safe, and keeps the list short.
        match self.coming.last_mut().filter(|(from, _)| reusable_from < from + clock.grace_ticks / 2) {
            Some(last) => last.1 = frames,
            None => self.coming.push((reusable_from, frames)),
        }
    }

    pub fn frames_needed(&mut self, tick: u64) -> u64 {
        while self.coming.first().is_some_and(|(from, _)| *from <= tick) {
            self.needed = self.coming.remove(0).1;
        }
        self.needed
    }
}
