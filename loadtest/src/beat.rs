//! The steps at which a player does a thing again and again.

use crate::scenario::{Rejoin, STEPS_PER_SECOND};

#[derive(Clone, Copy, Debug)]
pub struct Beat {
    /// In steps. Both are infinite for a thing that is never done.
    next: f64,
    period: f64,
}

impl Beat {
    pub const NEVER: Self = Self { next: f64::INFINITY, period: f64::INFINITY };

    /// The first time comes after the share `phase` of a period.
    pub fn every(seconds: f64, phase: f64) -> Self {
        let period = seconds * f64::from(STEPS_PER_SECOND);
        if period.is_finite() { Self { next: (phase * period).floor(), period } } else { Self::NEVER }
    }

    /// The step of the next time, if that is not after `step`.
    pub fn due(&self, step: u32) -> Option<u32> {
        (self.next.floor() <= f64::from(step)).then_some(self.next as u32)
    }

    pub fn advance(&mut self) {
        self.next += self.period;
    }

    /// Leaves out the times before `step`, and returns how many they were.
    pub fn skip_to(&mut self, step: u32) -> u32 {
        if self.next >= f64::from(step) {
            return 0;
        }
        let skipped = ((f64::from(step) - self.next) / self.period).ceil();
        self.next += skipped * self.period;
        skipped as u32
    }

    /// As `due`, for a thing that is not made up for when it is late.
    pub fn take(&mut self, step: u32) -> Option<u32> {
        self.due(step).inspect(|_| _ = self.skip_to(step + 1))
    }
}

/// The steps at which a player leaves, and at which it returns, in a run of `seconds`.
pub fn absences(rejoin: Rejoin, phase: f64, seconds: u32) -> impl Iterator<Item = (u32, u32)> {
    let (every, away, seconds) = (rejoin.every_seconds.0, rejoin.away_seconds.0, f64::from(seconds));
    // A run that is shorter than a storm's period still has one storm.
    let (scale, phase) = if rejoin.together { ((seconds / every).min(1.0), 0.3) } else { (1.0, phase) };
    let step = move |time: f64| (time * scale * f64::from(STEPS_PER_SECOND)).round() as u32;
    let leaves = (0..).map(move |round| (f64::from(round) + phase) * every);
    let absences = leaves.take_while(move |leave| (leave + away) * scale < seconds);
    absences.map(move |leave| (step(leave), step(leave + away)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_that_is_no_whole_number_of_steps_is_kept() {
        let mut beat = Beat::every(1.0 / 3.0, 0.5);
        assert_eq!(Vec::from_iter((0..25).filter_map(|step| beat.take(step))), [3, 9, 16, 23]);
        assert_eq!((beat.skip_to(200), beat.skip_to(200), beat.due(201)), (26, 0, None));
        assert_eq!(Beat::every(1.0 / 0.0, 0.0).take(u32::MAX - 1), None);
    }

    #[test]
    fn a_storm_fits_a_short_run_and_nobody_leaves_who_could_not_return() {
        let steps = |together, seconds| {
            let rejoin =
                toml::from_str(&format!("every_seconds = 5\naway_seconds = 1\ntogether = {together}"));
            Vec::from_iter(absences(rejoin.unwrap(), 0.9, seconds))
        };
        assert_eq!([steps(true, 10), steps(true, 2)], [vec![(30, 50), (130, 150)], vec![(12, 20)]]);
        assert_eq!([steps(false, 10), steps(false, 2)], [vec![(90, 110)], vec![]]);
    }
}
