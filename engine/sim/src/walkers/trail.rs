//! Where a character was in the last ticks, so that a shot can be judged by what its player saw.

use glam::DVec3;

/// How far characters can be rewound: a round trip of 400 ms, and the 100 ms that a client shows others behind.
pub const MAX_REWIND_SECONDS: f64 = 0.5;

/// A move in each tick of that time at 60 Hz.
const MOVES: usize = 32;

/// The last moves, each as the first tick that showed it and the place before it.
#[derive(Debug)]
pub struct Trail {
    moves: Box<[(u64, DVec3); MOVES]>,
    count: usize,
}

impl Trail {
    pub fn new() -> Self {
        Self { moves: Box::new([(0, DVec3::ZERO); MOVES]), count: 0 }
    }

    pub fn moved(&mut self, tick: u64, from: DVec3) {
        if self.newest_first().next().is_none_or(|(last, _)| last != tick) {
            self.moves[self.count % MOVES] = (tick, from);
            self.count += 1;
        }
    }

    pub fn warm(&self) {
        std::hint::black_box((self.newest_first().next(), self.moves[self.count % MOVES]));
    }

    /// After a teleport, a character can't be hit where it was.
    pub fn clear(&mut self) {
        self.count = 0;
    }

    /// The place at a tick, or between two, of a character that is at `present` now.
    pub fn at(&self, tick: f64, present: DVec3) -> DVec3 {
        let whole = |tick: u64| {
            self.newest_first()
                .take_while(|(shown, _)| *shown > tick)
                .last()
                .map_or(present, |(_, from)| from)
        };
        whole(tick as u64).lerp(whole(tick as u64 + 1), tick.fract())
    }

    fn newest_first(&self) -> impl Iterator<Item = (u64, DVec3)> {
        (self.count.saturating_sub(MOVES)..self.count).rev().map(|index| self.moves[index % MOVES])
    }
}
