//! The tester's own figures, and whether it, and not the server, was the limit.

use serde::Serialize;

use super::Distribution;
use crate::part::Part;

/// Beyond this share of the time, work queues up for the players' threads.
const MAX_BUSY_SHARE: f64 = 0.9;

/// Half a step, at the 99th percentile.
const MAX_LAG_MS: f64 = 25.0;

const MAX_LATE_PACKET_SHARE: f64 = 0.01;

#[derive(Serialize)]
pub struct Tester {
    pub processes: usize,
    pub cpu_cores: f64,
    pub rss_bytes: u64,
    /// That of the busiest process.
    pub busy_share: f64,
    pub lag_ms: Distribution,
    pub was_limit: bool,
    /// Why it was.
    pub limits: Vec<String>,
}

impl Tester {
    pub fn of(Part { window, tally, shards, .. }: &Part) -> Self {
        let (busy_share, lag_ms) = (window.tester_busy_share, Distribution::of(&tally.lag));
        let late_share = window.relay_late_share;
        let limits = [
            (busy_share > MAX_BUSY_SHARE)
                .then(|| format!("its threads were busy {:.0}% of the time", busy_share * 100.0)),
            (lag_ms.p99 > MAX_LAG_MS).then(|| format!("its steps were {:.0} ms late at p99", lag_ms.p99)),
            (late_share > MAX_LATE_PACKET_SHARE)
                .then(|| format!("its relay delivered {:.0}% of the packets late", late_share * 100.0)),
        ];
        let limits = Vec::from_iter(limits.into_iter().flatten());
        Self {
            processes: shards.len(),
            cpu_cores: window.tester_cpu_cores,
            rss_bytes: window.tester_rss_bytes,
            busy_share,
            lag_ms,
            was_limit: !limits.is_empty(),
            limits,
        }
    }

    /// What to tell the reader, if it was the limit.
    pub fn warning(&self) -> Option<String> {
        let mend = "The latencies include that. Give it more cores, or machines of its own with --shard.";
        self.was_limit.then(|| format!("THE TESTER WAS THE LIMIT: {}. {mend}", self.limits.join(", and ")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_sign_of_strain_is_enough_and_a_slow_server_is_none() {
        let warning = |strain: fn(&mut Part)| {
            let mut part = Part::default();
            part.window.tester_busy_share = 0.8;
            part.tally.lag.all.saturating_record_n(2_000, 1_000);
            part.tally.edit_ack.all.saturating_record(9_000_000);
            strain(&mut part);
            Tester::of(&part).warning().unwrap_or_default()
        };
        assert_eq!(warning(|part| part.tally.lag.all.saturating_record_n(80_000, 5)), "");
        assert!(warning(|part| part.tally.lag.all.saturating_record_n(80_000, 50)).contains("80 ms late"));
        assert!(warning(|part| part.window.tester_busy_share = 0.97).contains("busy 97%"));
        assert!(warning(|part| part.window.relay_late_share = 0.05).contains("5% of the packets"));
    }
}
