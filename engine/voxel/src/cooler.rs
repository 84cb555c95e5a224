//! Finds the chunks that nobody has looked into for a while, so that they can be packed.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Mutex, PoisonError};

use crate::ChunkPos;

/// A chunk is cold after one or two such spans without a use.
const SPAN_TICKS: u64 = 60;

/// The most chunks that one tick looks at, and how many of those one counts for if it has to be encoded.
const TICK_BUDGET: usize = 1024;
const ENCODING_COST: usize = 32;

const COLD: u8 = 0;
const COOLING: u8 = 1;
const USED: u8 = 2;

/// How lately one chunk was used.
#[derive(Debug, Default)]
pub struct Warmth(AtomicU8);

/// The chunks that are not cold. It costs nothing for those that are.
#[derive(Debug, Default)]
pub struct Cooler {
    /// Those that were cold until this tick. Readers on any thread add to it.
    warmed: Mutex<Vec<ChunkPos>>,
    /// Each with the tick at which to look at it.
    watched: VecDeque<(u64, ChunkPos)>,
    tick: u64,
    budget: usize,
}

impl Cooler {
    /// Notes a use.
    #[inline]
    pub fn touch(&self, pos: ChunkPos, warmth: &Warmth) {
        if warmth.0.load(Ordering::Relaxed) != USED && warmth.0.swap(USED, Ordering::Relaxed) == COLD {
            self.warmed.lock().unwrap_or_else(PoisonError::into_inner).push(pos);
        }
    }

    /// Begins a tick's round.
    pub fn tick(&mut self) {
        (self.tick, self.budget) = (self.tick + 1, TICK_BUDGET);
        let warmed = self.warmed.get_mut().unwrap_or_else(PoisonError::into_inner);
        warmed.sort_unstable();
        self.watched.extend(warmed.drain(..).map(|pos| (self.tick + SPAN_TICKS, pos)));
    }

    /// The next chunk to ask [`Cooler::has_cooled`] about, unless it has gone.
    pub fn next_due(&mut self) -> Option<ChunkPos> {
        self.budget = self.budget.checked_sub(1)?;
        self.watched.pop_front_if(|(due, _)| *due <= self.tick).map(|(_, pos)| pos)
    }

    /// Whether a chunk is to be packed now. If not, it is due again later.
    pub fn has_cooled(&mut self, pos: ChunkPos, warmth: &mut Warmth, is_encoded: bool) -> bool {
        let before = *warmth.0.get_mut();
        *warmth.0.get_mut() = before.saturating_sub(1);
        if before == USED {
            self.watched.push_back((self.tick + SPAN_TICKS, pos));
        } else if !is_encoded {
            self.budget = self.budget.saturating_sub(ENCODING_COST);
        }
        before == COOLING
    }
}
