//! The search for the most players that a server carries within some bounds. Each trial is a whole run.

use std::fmt;
use std::io::{self, Write};
use std::ops::RangeInclusive;

use anyhow::Result;
use serde::Serialize;

use crate::part::Part;
use crate::report::Report;
use crate::requirement::{Requirement, Verdict};

const DEFAULT_BOUND: &str = "edit_ack_ms.p99 <= 100";

/// The search ends when the fewest that failed are within this share of the most that passed.
const PRECISION: f64 = 0.05;

#[derive(Serialize)]
pub struct Ramp {
    /// 0 if no trial passed.
    pub most_players: u32,
    pub limited_by: Limit,
    pub trials: Vec<Trial>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Limit {
    Server,
    Tester,
    /// No trial failed.
    Ceiling,
}

#[derive(Serialize)]
pub struct Trial {
    pub players: u32,
    pub passed: bool,
    pub server_cpu_cores: Option<f64>,
    pub server_rss_bytes: Option<u64>,
    pub mbit_down: f64,
    pub tester_was_limit: bool,
    pub requirements: Vec<Verdict>,
    pub failures: Vec<String>,
}

/// Doubles the players until a trial fails, and then halves the gap.
struct Search {
    range: RangeInclusive<u32>,
    passed: Option<u32>,
    failed: Option<u32>,
}

/// The report of the largest trial that passed. With none, or after a mismatch, it is that of the last.
pub fn climb(
    range: RangeInclusive<u32>,
    first: u32,
    mut requirements: Vec<Requirement>,
    run: impl Fn(u32) -> Result<Part>,
) -> Result<Report> {
    if requirements.is_empty() {
        requirements.push(DEFAULT_BOUND.parse().expect("it names a figure"));
    }
    let mut search = Search { range, passed: None, failed: None };
    let (mut players, mut trials, mut best, mut limited_by) = (first, Vec::new(), None, Limit::Ceiling);
    let report = loop {
        let report = Report::new(&run(players)?, &requirements);
        let trial = Trial::of(&report);
        _ = writeln!(io::stderr(), "trial: {trial}");
        let next = search.next(players, trial.passed);
        if !trial.passed {
            limited_by = if trial.tester_was_limit { Limit::Tester } else { Limit::Server };
        }
        let passed = trial.passed;
        trials.push(trial);
        match next {
            _ if report.has_mismatch() => break report,
            None => break best.filter(|_| !passed).unwrap_or(report),
            Some(next) => (players, best) = (next, if passed { Some(report) } else { best }),
        }
    };
    Ok(Report { ramp: Some(Ramp { most_players: search.passed.unwrap_or(0), limited_by, trials }), ..report })
}

impl Search {
    /// Enters a trial, and returns the players of the next, if one is needed.
    fn next(&mut self, players: u32, has_passed: bool) -> Option<u32> {
        *(if has_passed { &mut self.passed } else { &mut self.failed }) = Some(players);
        let next = match (self.passed, self.failed) {
            (Some(passed), Some(failed)) if f64::from(failed - passed) <= PRECISION * f64::from(passed) => {
                passed
            }
            (Some(passed), Some(failed)) => passed.midpoint(failed),
            (Some(passed), None) => (passed * 2).min(*self.range.end()),
            (None, _) => (players / 2).max(*self.range.start()),
        };
        (![self.passed, self.failed].contains(&Some(next))).then_some(next)
    }
}

impl Trial {
    fn of(report: &Report) -> Self {
        Self {
            players: report.players,
            passed: report.failures.is_empty(),
            server_cpu_cores: report.server.as_ref().map(|server| server.cpu_cores),
            server_rss_bytes: report.server.as_ref().map(|server| server.rss_bytes),
            mbit_down: report.mbit_per_second.down,
            tester_was_limit: report.tester.was_limit,
            requirements: report.requirements.clone(),
            failures: report.failures.clone(),
        }
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} players {}", self.players, if self.passed { "passed" } else { "failed" })?;
        if let Some((cores, bytes)) = self.server_cpu_cores.zip(self.server_rss_bytes) {
            write!(f, ", {cores:.2} cores, {:.0} MB", bytes as f64 / 1e6)?;
        }
        write!(f, ", {:.1} Mbit/s", self.mbit_down)?;
        if self.tester_was_limit {
            write!(f, ", with the tester at its limit")?;
        }
        self.failures.first().map_or(Ok(()), |failure| write!(f, ": {failure}"))
    }
}

impl fmt::Display for Ramp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limit = match self.limited_by {
            Limit::Server => "the server was the limit",
            Limit::Tester => "the tester was the limit, and the server may carry more",
            Limit::Ceiling => "that is --ramp-to, and the server may carry more",
        };
        write!(f, "{} players at most; {limit}", self.most_players)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The trials of a search from 100, against a server that carries `capacity`.
    fn trials(capacity: u32) -> Vec<u32> {
        let mut search = Search { range: 2..=1000, passed: None, failed: None };
        std::iter::successors(Some(100), |players| search.next(*players, *players <= capacity)).collect()
    }

    #[test]
    fn the_search_ends_within_a_twentieth_of_any_capacity() {
        assert_eq!(trials(330), [100, 200, 400, 300, 350, 325, 337]);
        assert_eq!(trials(5000), [100, 200, 400, 800, 1000]);
        assert_eq!(trials(0), [100, 50, 25, 12, 6, 3, 2]);
        for capacity in 2..=1000 {
            let best = trials(capacity).into_iter().filter(|players| *players <= capacity).max().unwrap();
            assert!(f64::from(capacity) <= f64::from(best) * 1.05, "{best} of {capacity}");
        }
    }
}
