//! What the process takes of its machine. A figure that the system does not give is left out.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::process::{Resource, getrlimit};
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

/// Deeper than any folder of a store, and the end of a loop of links.
const STORE_DEPTH: u8 = 4;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Process {
    pub cpu_seconds: f64,
    pub resident_bytes: Option<u64>,
    pub threads: Option<u64>,
    pub open_files: Option<u64>,
    pub max_files: Option<u64>,
}

/// The store's files, and the disk that they are on.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Disk {
    pub store_bytes: Option<u64>,
    pub free_bytes: Option<u64>,
    pub total_bytes: Option<u64>,
}

impl Process {
    pub fn measure() -> Self {
        let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
        let figure = |name| {
            status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok())
        };
        let cpu = Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap_or_default();
        Self {
            cpu_seconds: cpu.as_secs_f64(),
            resident_bytes: figure("VmRSS:").map(|kibibytes: u64| kibibytes << 10),
            threads: figure("Threads:"),
            open_files: open_files(),
            max_files: getrlimit(Resource::Nofile).current,
        }
    }
}

impl Disk {
    pub fn measure(store: &Path) -> Self {
        let disk = rustix::fs::statvfs(store).ok();
        Self {
            store_bytes: size(store, STORE_DEPTH),
            free_bytes: disk.as_ref().map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize)),
            total_bytes: disk.as_ref().map(|disk| disk.f_blocks.saturating_mul(disk.f_frsize)),
        }
    }
}

/// A file that a compaction has just removed counts for nothing.
fn size(path: &Path, depth: u8) -> Option<u64> {
    let about = fs::metadata(path).ok()?;
    if !about.is_dir() {
        return Some(about.len());
    }
    let (entries, depth) = (fs::read_dir(path).ok()?, depth.checked_sub(1)?);
    Some(entries.filter_map(|entry| size(&entry.ok()?.path(), depth)).sum())
}

/// Without the one that lists them. Anybody may ask for the metrics, so listing gets a twentieth of a core at most.
fn open_files() -> Option<u64> {
    static KNOWN: Mutex<Option<(Instant, u64)>> = Mutex::new(None);
    let (mut known, began) = (KNOWN.lock(), Instant::now());
    if known.is_none_or(|(good_until, _)| began >= good_until) {
        let listing = fs::read_dir("/proc/self/fd").or_else(|_| fs::read_dir("/dev/fd")).ok()?;
        let count = listing.count().saturating_sub(1) as u64;
        *known = Some((began + 20 * began.elapsed(), count));
    }
    known.map(|(_, count)| count)
}
