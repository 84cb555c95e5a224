//! A profile: every turn, phase and call of a script for some seconds, in the Trace Event Format that Perfetto opens.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::json;

use super::clock::Part;
use crate::{Error, ErrorKind};

pub const DEFAULT_SECONDS: u32 = 5;
pub const MAX_SECONDS: u32 = 60;

/// About 25 MB while it is recorded, and 45 MB as a file.
const MAX_SLICES: usize = 500_000;

#[derive(Default)]
pub struct Profiler {
    is_on: AtomicBool,
    profile: Mutex<Option<Profile>>,
}

/// Stops the profiler when it is dropped, as when the caller hangs up.
pub struct Recording<'a>(&'a Profiler);

pub struct Profile {
    began: Instant,
    threads: BTreeMap<u32, String>,
    slices: Vec<Slice>,
}

/// Its times are in nanoseconds.
struct Slice {
    part: Part,
    thread: u32,
    start: u64,
    length: u64,
}

impl Profiler {
    pub fn start(&self) -> Result<Recording<'_>, Error> {
        let mut profile = self.profile.lock();
        if self.is_on.swap(true, Ordering::Relaxed) {
            return Err(Error::new(
                ErrorKind::Conflict,
                "another profile is being recorded; wait for its end",
            ));
        }
        *profile = Some(Profile { began: Instant::now(), threads: BTreeMap::new(), slices: Vec::new() });
        Ok(Recording(self))
    }

    pub fn is_on(&self) -> bool {
        self.is_on.load(Ordering::Relaxed)
    }

    /// Adds what this thread has done, each with its start and its length.
    pub fn add(&self, slices: impl IntoIterator<Item = (Part, Instant, Duration)>) {
        static THREADS: AtomicU32 = AtomicU32::new(1);
        thread_local!(static THREAD: u32 = THREADS.fetch_add(1, Ordering::Relaxed));
        let (mut profile, thread) = (self.profile.lock(), THREAD.with(|number| *number));
        let Some(Profile { began, threads, slices: all }) = &mut *profile else { return };
        threads.entry(thread).or_insert_with(|| std::thread::current().name().unwrap_or("thread").into());
        let slices = slices.into_iter().filter_map(|(part, start, length)| {
            let start = start.checked_duration_since(*began)?.as_nanos() as u64;
            Some(Slice { part, thread, start, length: length.as_nanos() as u64 })
        });
        all.extend(slices.take(MAX_SLICES - all.len()));
    }
}

impl Recording<'_> {
    pub fn is_full(&self) -> bool {
        self.0.profile.lock().as_ref().is_some_and(Profile::is_full)
    }

    pub fn finish(self) -> Profile {
        self.0.profile.lock().take().expect("only its recording takes it")
    }
}

impl Drop for Recording<'_> {
    fn drop(&mut self) {
        let mut profile = self.0.profile.lock();
        *profile = None;
        self.0.is_on.store(false, Ordering::Relaxed);
    }
}

impl Profile {
    fn is_full(&self) -> bool {
        self.slices.len() == MAX_SLICES
    }

    /// It is written event by event, since a tree of them all would take ten times the memory.
    pub fn into_json(mut self) -> Vec<u8> {
        // A reader nests slices of one start in their order.
        self.slices.sort_by_key(|slice| (slice.start, std::cmp::Reverse(slice.length)));
        let about = json!({"version": env!("CARGO_PKG_VERSION"), "slices": self.slices.len(), "full": self.is_full()});
        let process = json!({"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "worldd"}});
        let mut file = format!("{{\"otherData\":{about},\"traceEvents\":[\n{process}").into_bytes();
        for (thread, name) in self.threads {
            let event =
                json!({"ph": "M", "pid": 1, "tid": thread, "name": "thread_name", "args": {"name": name}});
            _ = write!(file, ",\n{event}");
        }
        for Slice { part, thread, start, length } in self.slices {
            let (kind, name) = match part {
                Part::Turn(room) => ("turn", json!(*room)),
                Part::Phase(name) => ("phase", json!(name)),
                Part::Script(it) => ("script", json!(format!("{}:{} {}", it.file, it.line, it.hook))),
                Part::Task(name) => ("task", json!(name)),
            };
            let [start, length] = [start, length].map(|nanos| nanos as f64 / 1e3);
            _ = write!(
                file,
                ",\n{{\"ph\":\"X\",\"pid\":1,\"tid\":{thread},\"ts\":{start},\"dur\":{length},\"cat\":\"{kind}\",\"name\":{name}}}"
            );
        }
        file.extend(b"\n]}\n");
        file
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_is_recorded_at_a_time_and_up_to_its_limit() {
        let profiler = Profiler::default();
        let recording = profiler.start().unwrap();
        assert_eq!(profiler.start().err().unwrap().kind, ErrorKind::Conflict);
        let slice = (Part::Task("work"), Instant::now(), Duration::ZERO);
        (0..2).for_each(|_| profiler.add(std::iter::repeat_n(slice.clone(), MAX_SLICES - 1)));
        assert!(recording.is_full());
        drop(recording);
        assert!(!profiler.is_on() && profiler.start().unwrap().finish().slices.is_empty());
    }
}
