//! A rate limit.

use std::time::Duration;

/// An amount that refills at a steady rate, up to a cap. It starts full.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    per_second: f64,
    cap: f64,
    left: f64,
    refilled: Duration,
}

impl Allowance {
    /// An allowance that can save up `burst` of its rate.
    pub fn new(per_second: f64, burst: Duration) -> Self {
        let cap = per_second * burst.as_secs_f64();
        Self { per_second, cap, left: cap, refilled: Duration::ZERO }
    }

    /// What is left at a time. It is negative after an overdraft.
    pub fn left(&mut self, now: Duration) -> f64 {
        let elapsed = now.saturating_sub(std::mem::replace(&mut self.refilled, now));
        self.left = self.cap.min(self.left + self.per_second * elapsed.as_secs_f64());
        self.left
    }

    /// Takes an amount, if that much is left.
    pub fn take(&mut self, amount: f64, now: Duration) -> bool {
        let enough = amount <= self.left(now);
        if enough {
            self.spend(amount);
        }
        enough
    }

    /// Takes an amount, even if less is left.
    pub fn spend(&mut self, amount: f64) {
        self.left -= amount;
    }

    /// How long until an overdraft is paid off.
    pub fn debt(&mut self, now: Duration) -> Duration {
        Duration::from_secs_f64((-self.left(now)).max(0.0) / self.per_second)
    }
}
