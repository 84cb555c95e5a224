//! How many chunks that nobody watches yet a room takes on in a tick, and whose.
//!
//! Each has to be pinned, loaded and lit, and the tick does the bookkeeping of all that. A player's own allowance does
//! not bound the sum: a few dozen who jump at once would stall everybody else.

/// Chunks a second for any room, and more for each player, which is about what one needs who runs through new land.
const PER_ROOM: usize = 30_000;
const PER_PLAYER: usize = 100;

/// How many ticks' worth can be saved up, so that a lone player loses little between two sends.
const SAVED_TICKS: usize = 2;

#[derive(Debug, Default)]
pub struct Intake {
    left: usize,
}

impl Intake {
    pub fn begin_tick(&mut self, players: usize, tick_rate: u16) {
        let per_tick = (PER_ROOM + PER_PLAYER * players) / usize::from(tick_rate);
        self.left = (self.left + per_tick).min(SAVED_TICKS * per_tick);
    }

    /// The even share of the next of so many players. What one does not take is left for the others.
    pub fn share(&self, players: usize) -> usize {
        self.left.div_ceil(players)
    }

    pub fn spend(&mut self, chunks: usize) {
        self.left -= chunks;
    }
}
