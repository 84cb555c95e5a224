//! Gives nodes their short names.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use worldd_protocol::records::Handle;
use worldd_scene::Slot;

/// A handle is the same for every client, so that a record is too. One that is given up lies unused for a while,
/// in which the news that its node has left nearly always arrives.
#[derive(Debug, Default)]
pub struct Handles {
    by_slot: Vec<Option<Handle>>,
    /// With the tick from which each may be used again.
    resting: VecDeque<(u64, Handle)>,
    free: BinaryHeap<Reverse<Handle>>,
    count: u32,
}

impl Handles {
    #[inline]
    pub fn at(&self, slot: Slot) -> Option<Handle> {
        *self.by_slot.get(slot.0 as usize)?
    }

    pub fn slot_count(&self) -> u32 {
        self.by_slot.len() as u32
    }

    /// Gives a slot the lowest free handle.
    pub fn assign(&mut self, slot: Slot) -> Handle {
        let Reverse(handle) = self.free.pop().unwrap_or(Reverse(Handle(self.count)));
        self.count = self.count.max(handle.0 + 1);
        self.by_slot.resize(self.by_slot.len().max(slot.0 as usize + 1), None);
        self.by_slot[slot.0 as usize] = Some(handle);
        handle
    }

    pub fn retire(&mut self, slot: Slot, free_from: u64) -> Option<Handle> {
        let handle = self.by_slot.get_mut(slot.0 as usize)?.take()?;
        self.resting.push_back((free_from, handle));
        Some(handle)
    }

    pub fn release(&mut self, tick: u64) {
        while let Some((_, handle)) = self.resting.pop_front_if(|(free_from, _)| *free_from <= tick) {
            self.free.push(Reverse(handle));
        }
    }
}
