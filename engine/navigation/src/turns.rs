//! Shares a tick's expansions among followers, longest waiting first.
//!
//! There is no queue to keep in step with followers that come and go. Those that wait ask again in each tick,
//! and the oldest of one tick's askers are called in the next.

/// What a search is charged besides its expansions, for finding its ends and smoothing.
const OVERHEAD: i64 = 16;

/// A follower's place in the line.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ticket {
    number: u64,
    asked_in: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Turns {
    /// 0 until the first tick, and until then there is no limit.
    tick: u64,
    /// A search that has begun is finished, so this may end up as a debt.
    left: i64,
    last_number: u64,
    refused: Vec<u64>,
    /// Tickets up to this number are called in this tick.
    called_up_to: u64,
    /// How many of those have not come yet. Nobody else goes before them.
    awaited: usize,
    served: usize,
    /// A guess at how many searches fit in a tick.
    room: usize,
}

impl Turns {
    pub fn begin_tick(&mut self, expansions: u32) {
        // Calling fewer whenever some were left over ends with the oldest alone, so none starves.
        let room = if self.left <= 0 { self.served } else { self.room.saturating_mul(2).max(self.served) };
        self.room = room.clamp(1, 1 + expansions as usize / OVERHEAD as usize);
        self.awaited = self.room.min(self.refused.len());
        self.called_up_to =
            self.awaited.checked_sub(1).map_or(0, |last| *self.refused.select_nth_unstable(last).1);
        self.refused.clear();
        self.left = self.left.min(0) + i64::from(expansions);
        self.served = 0;
        self.tick += 1;
    }

    /// Whether a search may run now. If not, `ticket` keeps the asker's place.
    pub fn admit(&mut self, ticket: &mut Option<Ticket>) -> bool {
        let is_called = ticket.is_some_and(|held| held.number <= self.called_up_to);
        if self.tick == 0 || self.left > 0 && (is_called || self.awaited == 0) {
            self.awaited = self.awaited.saturating_sub(usize::from(is_called));
            self.served += 1;
            *ticket = None;
            return true;
        }
        let held = ticket.get_or_insert_with(|| {
            self.last_number += 1;
            Ticket { number: self.last_number, asked_in: 0 }
        });
        if std::mem::replace(&mut held.asked_in, self.tick) != self.tick {
            self.refused.push(held.number);
        }
        false
    }

    pub fn charge(&mut self, expansions: u32) {
        if self.tick > 0 {
            self.left -= i64::from(expansions) + OVERHEAD;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn greedy_askers_share_the_budget_evenly() {
        let (mut turns, mut askers, mut spent) = (Turns::default(), [(None, 0); 100], 0);
        for _ in 0..1000 {
            turns.begin_tick(1000);
            for (index, (ticket, searches)) in askers.iter_mut().enumerate() {
                if turns.admit(ticket) {
                    let expansions = if index % 10 == 0 { 1024 } else { 40 };
                    turns.charge(expansions);
                    spent += i64::from(expansions) + OVERHEAD;
                    *searches += 1;
                }
            }
        }
        let counts = askers.map(|(_, searches)| searches);
        let (least, most) = (counts.iter().min().unwrap(), counts.iter().max().unwrap());
        assert!(*least > 30 && *most < 2 * least, "from {least} to {most} searches");
        assert!((700_000..1_002_000).contains(&spent), "{spent} spent");
    }

    #[test]
    fn one_that_leaves_the_line_holds_it_up_for_a_tick() {
        let (mut turns, mut gone, mut next) = (Turns::default(), None, None);
        turns.begin_tick(0);
        assert!(!turns.admit(&mut gone));
        turns.begin_tick(100);
        assert!(!turns.admit(&mut next));
        turns.begin_tick(100);
        assert!(turns.admit(&mut next));
    }
}
