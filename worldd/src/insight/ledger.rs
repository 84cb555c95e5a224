//! Where the time and the bytes have gone: in all, second by second, and lately for each room and each script.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use serde_json::{Map, Value, json};
use worldd_protocol::Traffic;

use super::clock::{Handler, PHASES, Tally, Timed};

pub const HISTORY_SECONDS: u64 = 300;

/// What "lately" means.
pub const RECENT_SECONDS: u64 = 10;

/// The handlers that are told apart. One that has not run lately makes room for another.
const MAX_HANDLERS: usize = 512;

/// The files that get a label of their own in the metrics.
const MAX_FILES: usize = 64;
const OTHER_FILES: &str = "other";

pub type Bytes = [u64; Traffic::NAMES.len()];

/// Seconds are counted from the server's start.
#[derive(Clone, Default)]
pub struct Ledger {
    pub phases: [Duration; PHASES.len()],
    pub bytes: Bytes,
    pub files: BTreeMap<String, Duration>,
    /// Those in which anything happened, oldest first.
    seconds: VecDeque<Second>,
    rooms: HashMap<String, Recent>,
    handlers: HashMap<Arc<Handler>, (Tally, Recent)>,
}

#[derive(Clone, Copy, Default)]
struct Second {
    number: u64,
    /// From when each was due to its end.
    ticks: Tally,
    commits: Tally,
    phases: [Duration; PHASES.len()],
    bytes: Bytes,
}

/// The last seconds and the current one, each with its number.
#[derive(Clone, Default)]
struct Recent([(u64, Tally); RECENT_SECONDS as usize + 1]);

impl Ledger {
    pub fn add_turn(&mut self, now: u64, room: &str, timed: &Timed, tick: Option<Duration>) {
        let second = self.second(now);
        tick.into_iter().for_each(|took| second.ticks.add(Tally::once(took)));
        add_each(&mut second.phases, timed.phases);
        add_each(&mut self.phases, timed.phases);
        let turn = Tally { count: tick.is_some().into(), ..Tally::once(timed.took) };
        match self.rooms.get_mut(room) {
            Some(recent) => recent.add(now, turn),
            None => self.rooms.entry(room.into()).or_default().add(now, turn),
        }
        for (handler, tally) in &timed.scripts {
            let has_room = self.files.len() < MAX_FILES;
            match self.files.get_mut(&handler.file) {
                Some(total) => *total += tally.total,
                None if has_room => _ = self.files.insert(handler.file.clone(), tally.total),
                None => *self.files.entry(OTHER_FILES.into()).or_default() += tally.total,
            }
            if self.handlers.len() < MAX_HANDLERS || self.handlers.contains_key(handler) {
                let (total, recent) = self.handlers.entry(handler.clone()).or_default();
                total.add(*tally);
                recent.add(now, *tally);
            }
        }
    }

    pub fn add_bytes(&mut self, now: u64, bytes: Bytes) {
        add_each(&mut self.second(now).bytes, bytes);
        add_each(&mut self.bytes, bytes);
    }

    pub fn add_commit(&mut self, now: u64, took: Duration) {
        self.second(now).commits.add(Tally::once(took));
    }

    /// The ticks and the bytes sent lately.
    pub fn lately(&self, now: u64) -> (Tally, u64) {
        let (mut ticks, mut bytes) = (Tally::default(), 0);
        for second in self.seconds.iter().rev().filter(|second| is_recent(second.number, now)) {
            ticks.add(second.ticks);
            bytes += second.bytes.iter().sum::<u64>();
        }
        (ticks, bytes)
    }

    /// Leaves out the current second, which is not over.
    pub fn report(&self, now: u64, seconds: u64) -> Value {
        let history = (now.saturating_sub(seconds)..now).map(|number| {
            let found = self.seconds.binary_search_by_key(&number, |second| second.number);
            let Second { ticks, commits, phases, bytes, .. } =
                found.map(|at| self.seconds[at]).unwrap_or_default();
            json!({
                "second": number,
                "ticks": ticks.to_json(),
                "commits": commits.to_json(),
                "phases_ms": named(PHASES, phases.map(milliseconds)),
                "bytes": named(Traffic::NAMES, bytes),
            })
        });
        let mut rooms: Vec<_> = self.rooms.iter().map(|(name, recent)| (recent.sum(now), name)).collect();
        rooms.retain(|(recent, _)| *recent != Tally::default());
        rooms.sort_by_key(|(recent, _)| std::cmp::Reverse(recent.total));
        let rooms = rooms.into_iter().map(|(recent, name)| json!({"name": name, "recent": recent.to_json()}));
        let mut scripts: Vec<_> =
            self.handlers.iter().map(|(handler, (all, recent))| (recent.sum(now), all, handler)).collect();
        scripts.sort_by_key(|(recent, all, _)| std::cmp::Reverse((recent.total, all.total)));
        let scripts = scripts.into_iter().map(|(recent, all, handler)| {
            let Handler { file, line, hook } = &**handler;
            json!({"file": file, "line": line, "hook": hook, "recent": recent.to_json(), "all": all.to_json()})
        });
        json!({
            "history": history.collect::<Value>(),
            "recent_seconds": now.min(RECENT_SECONDS),
            "rooms": rooms.collect::<Value>(),
            "scripts": scripts.collect::<Value>(),
        })
    }

    /// A thread that read the clock just before another may come after it.
    fn second(&mut self, now: u64) -> &mut Second {
        if self.seconds.back().is_none_or(|last| last.number < now) {
            while self.seconds.pop_front_if(|first| first.number + HISTORY_SECONDS < now).is_some() {}
            self.seconds.push_back(Second { number: now, ..Second::default() });
            self.rooms.retain(|_, recent| recent.is_in_use(now));
            if self.handlers.len() == MAX_HANDLERS {
                self.handlers.retain(|_, (_, recent)| recent.is_in_use(now));
            }
        }
        self.seconds.back_mut().expect("there is one by now")
    }
}

impl Recent {
    fn add(&mut self, now: u64, tally: Tally) {
        let slot = &mut self.0[(now % (RECENT_SECONDS + 1)) as usize];
        if slot.0 != now {
            *slot = (now, Tally::default());
        }
        slot.1.add(tally);
    }

    fn sum(&self, now: u64) -> Tally {
        let mut sum = Tally::default();
        self.0.iter().filter(|(second, _)| is_recent(*second, now)).for_each(|(_, tally)| sum.add(*tally));
        sum
    }

    fn is_in_use(&self, now: u64) -> bool {
        self.0.iter().any(|(second, _)| second + RECENT_SECONDS >= now)
    }
}

impl Tally {
    fn to_json(self) -> Value {
        json!({"count": self.count, "total_ms": milliseconds(self.total), "longest_ms": milliseconds(self.longest)})
    }
}

/// To the microsecond.
pub fn milliseconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1e3
}

fn is_recent(second: u64, now: u64) -> bool {
    (now.saturating_sub(RECENT_SECONDS)..now).contains(&second)
}

fn add_each<T: std::ops::AddAssign, const N: usize>(sums: &mut [T; N], values: [T; N]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}

fn named<const N: usize>(names: [&str; N], values: [impl Into<Value>; N]) -> Map<String, Value> {
    names.into_iter().map(String::from).zip(values.map(Into::into)).collect()
}

#[cfg(test)]
mod tests {
    use std::time::Instant;

    use super::*;

    fn turn(millis: u64, file: &str) -> Timed {
        let (took, mut phases) = (Duration::from_millis(millis), [Duration::ZERO; PHASES.len()]);
        phases[1] = took;
        let handler = Arc::new(Handler { file: file.into(), line: 3, hook: "tick".into() });
        Timed {
            began: Instant::now(),
            took,
            phases,
            scripts: vec![(handler, Tally::once(took))],
            slices: None,
        }
    }

    #[test]
    fn a_report_has_whole_seconds_and_zeros_for_the_quiet_ones() {
        let mut ledger = Ledger::default();
        for (now, millis) in [(9, 50), (10, 2), (18, 3), (18, 4), (20, 70)] {
            ledger.add_turn(now, "main", &turn(millis, "a"), Some(Duration::from_millis(millis + 1)));
        }
        let report = ledger.report(20, 3);
        let history = report["history"].as_array().unwrap();
        let game: Vec<_> =
            history.iter().map(|second| second["phases_ms"]["game"].as_f64().unwrap()).collect();
        assert_eq!(game, [0.0, 7.0, 0.0]);
        assert_eq!(history[1]["ticks"], json!({"count": 2, "total_ms": 9.0, "longest_ms": 5.0}));
        let recent = json!({"count": 3, "total_ms": 9.0, "longest_ms": 4.0});
        assert_eq!((&report["rooms"][0]["recent"], &report["scripts"][0]["recent"]), (&recent, &recent));
        assert_eq!(report["scripts"][0]["all"], json!({"count": 5, "total_ms": 129.0, "longest_ms": 70.0}));
        assert_eq!(ledger.lately(20).0.count, 3);
    }

    #[test]
    fn ever_new_rooms_and_scripts_take_bounded_memory_and_no_time_is_lost() {
        let mut ledger = Ledger::default();
        for number in 0..10_000 {
            let name = number.to_string();
            ledger.add_turn(number / 10, &name, &turn(1, &name), None);
            assert!(ledger.rooms.len() <= 110 && ledger.handlers.len() <= MAX_HANDLERS);
        }
        assert_eq!((ledger.seconds.len(), ledger.files.len()), (301, MAX_FILES + 1));
        assert_eq!(ledger.files.values().sum::<Duration>(), Duration::from_secs(10));
        assert!(ledger.handlers.keys().any(|handler| handler.file.len() == 4 && &*handler.file > "9900"));
    }
}
