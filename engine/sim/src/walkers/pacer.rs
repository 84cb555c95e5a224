//! A player's commands, from their arrival to their turn. They run in order, and never faster than the clock.

use std::collections::VecDeque;
use std::time::Duration;

use worldd_motion::{COMMAND_RATE, WalkCommand};
use worldd_replica::Allowance;

/// A second's worth. Later ones are dropped, and come again as long as the client repeats them.
const MAX_QUEUED: usize = 64;

/// How much time a client can save up, so that it catches up after a stall. For as long, its body waits for it.
const PATIENCE: Duration = Duration::from_millis(500);

/// The share of the time that a moving body can spend waiting for its client in the long run. Without a bound, a
/// trickle of commands would slow a fall to a crawl.
const MAX_WAITING_SHARE: f64 = 0.1;

/// Commands come three to a packet. With up to two packets waiting they run evenly, which looks smooth to others.
const EVEN_BACKLOG: usize = 6;

#[derive(Debug)]
pub struct Pacer {
    /// The number of the last command that was run.
    pub executed: u64,
    queue: VecDeque<(u64, u64)>,
    time: Allowance,
    /// How many more commands' time a moving body waits.
    waiting: Allowance,
    heard: Duration,
}

/// What a player's body does next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Next {
    Run(WalkCommand),
    /// The client is silent, and must not hang in the air for that.
    Idle,
    Wait,
}

impl Pacer {
    pub fn new(now: Duration) -> Self {
        let time = Allowance::new(COMMAND_RATE.into(), PATIENCE);
        Self {
            executed: 0,
            queue: VecDeque::with_capacity(MAX_QUEUED),
            time,
            waiting: full_waiting(),
            heard: now,
        }
    }

    /// Queues the commands that are newer than all before. Returns whether there were any.
    pub fn receive(&mut self, first: u64, commands: &[u64]) -> bool {
        let (newest, before) = (self.queue.back().map_or(self.executed, |last| last.0), self.queue.len());
        let numbered = (first..=u64::MAX).zip(commands.iter().copied());
        self.queue.extend(numbered.filter(|(number, _)| *number > newest).take(MAX_QUEUED - before));
        self.queue.len() > before
    }

    /// `is_due` says that the tick has not had its share of commands yet.
    pub fn next(&mut self, is_due: bool, is_at_rest: bool, now: Duration) -> Next {
        if is_at_rest {
            self.waiting = full_waiting();
        }
        match self.queue.front() {
            _ if self.time.left(now) < 1.0 => Next::Wait,
            Some((_, packed)) if is_due || self.queue.len() > EVEN_BACKLOG => {
                Next::Run(WalkCommand::unpack(*packed))
            }
            None if is_due && (now >= self.heard + PATIENCE || !self.waiting.take(1.0, now)) => Next::Idle,
            _ => Next::Wait,
        }
    }

    /// What [`Pacer::next`] gave has been run. One that was not due makes up for a wait.
    pub fn ran(&mut self, was_due: bool, now: Duration) {
        self.time.spend(1.0);
        self.waiting.spend(if was_due { 0.0 } else { -1.0 });
        if let Some((number, _)) = self.queue.pop_front() {
            (self.executed, self.heard) = (number, now);
        }
    }

    /// The ground has not loaded, and so the client can't walk either.
    pub fn excuse(&mut self, now: Duration) {
        (self.heard, self.waiting) = (now, full_waiting());
    }

    pub fn warm(&self) {
        std::hint::black_box((self.queue.front().copied(), self.time, self.waiting));
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }
}

fn full_waiting() -> Allowance {
    Allowance::new(f64::from(COMMAND_RATE) * MAX_WAITING_SHARE, PATIENCE.div_f64(MAX_WAITING_SHARE))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs a tick at 60 Hz, and returns what ran.
    fn tick(pacer: &mut Pacer, tick: u64) -> Vec<Next> {
        let (now, mut ran) = (Duration::from_secs(tick) / 60, Vec::new());
        while let next @ (Next::Run(_) | Next::Idle) = pacer.next(ran.is_empty(), false, now) {
            pacer.ran(ran.is_empty(), now);
            ran.push(next);
        }
        ran
    }

    #[test]
    fn a_flood_gains_only_the_saved_half_second() {
        let (mut pacer, mut ran) = (Pacer::new(Duration::ZERO), 0);
        for number in 0..600 {
            pacer.receive(1 + 32 * number, &[0; 32]);
            ran += tick(&mut pacer, number).len();
        }
        assert!((620..=630).contains(&ran), "{ran}");
    }

    #[test]
    fn repeats_run_once_and_gaps_are_skipped() {
        let mut pacer = Pacer::new(Duration::ZERO);
        assert_eq!(
            [1, 1, 2, 9, 1].map(|first| pacer.receive(first, &[0, 0])),
            [true, false, true, true, false]
        );
        let executed = (0..6).map(|number| (tick(&mut pacer, number).len(), pacer.executed));
        assert_eq!(executed.collect::<Vec<_>>(), [(1, 1), (1, 2), (1, 3), (1, 9), (1, 10), (0, 10)]);
        assert!(pacer.receive(u64::MAX, &[0, 0]));
    }

    #[test]
    fn a_trickle_of_commands_does_not_slow_a_body_down() {
        let (mut pacer, mut ran) = (Pacer::new(Duration::ZERO), 0);
        for number in 0..600 {
            pacer.receive(1 + number / 25, &[0]);
            ran += tick(&mut pacer, number).len();
        }
        assert!((505..520).contains(&ran), "{ran}");
    }

    #[test]
    fn a_silent_client_is_waited_for_and_then_idles() {
        let mut pacer = Pacer::new(Duration::ZERO);
        assert!((0..30).all(|number| tick(&mut pacer, number).is_empty()));
        assert_eq!(tick(&mut pacer, 30), [Next::Idle]);
    }
}
