//! Runs the target `WORLDD_FUZZ_TARGET` under libFuzzer, for `WORLDD_FUZZ_SECONDS` of CPU time. See `scripts/fuzz.sh`.
//!
//! libFuzzer's own limits count the time on the wall, which says little on a busy machine.

#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;
use std::{env, fs};

use rustix::process::{Signal, getpid, kill_process};
use rustix::time::{ClockId, clock_gettime};
use worldd_fuzz::{TARGETS, Target};

/// No input of at most 64 KiB may take longer.
const SLOWEST: Duration = Duration::from_secs(10);

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let name = env::var("WORLDD_FUZZ_TARGET").unwrap_or_default();
    TARGETS.into_iter().find(|target| target.name == name).unwrap_or_else(|| {
        println!("{}", TARGETS.map(|target| target.name).join(" "));
        std::process::exit(2)
    })
});

static BUDGET: LazyLock<Duration> = LazyLock::new(|| {
    env::var("WORLDD_FUZZ_SECONDS").map_or(Duration::MAX, |text| Duration::from_secs(text.parse().unwrap()))
});

libfuzzer_sys::fuzz_target!(init: write_seeds(), |input: &[u8]| {
    let start = cpu_time();
    (TARGET.run)(input);
    let end = cpu_time();
    assert!(end - start < SLOWEST, "the input took {:?}", end - start);
    if end > *BUDGET {
        eprintln!("stat::cpu_seconds: {}", end.as_secs());
        // At this signal, libFuzzer prints its figures and ends.
        kill_process(getpid(), Signal::USR1).unwrap();
    }
});

fn write_seeds() {
    let seeds = TARGET.seeds;
    if let Some(corpus) = env::var_os("WORLDD_FUZZ_CORPUS").map(PathBuf::from) {
        for (index, seed) in seeds().into_iter().enumerate() {
            fs::write(corpus.join(format!("seed-{index}")), seed).unwrap();
        }
    }
}

fn cpu_time() -> Duration {
    clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap()
}
