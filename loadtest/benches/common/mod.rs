//! What the benchmarks share.

// Each benchmark is a program of its own, and uses a part of this.
#![allow(dead_code)]

mod figures;
pub mod host;
pub mod luanti;

use std::process::Command;

use anyhow::Result;
use rustix::time::{ClockId, clock_gettime};
use serde_json::Value;

pub use self::figures::*;

pub const HALF_A_TICK_MS: f64 = 1000.0 / 60.0 / 2.0;

pub fn thread_cpu_seconds() -> f64 {
    seconds_of(ClockId::ThreadCPUTime)
}

pub fn process_cpu_seconds() -> f64 {
    seconds_of(ClockId::ProcessCPUTime)
}

fn seconds_of(clock: ClockId) -> f64 {
    let time = clock_gettime(clock);
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}

/// The load tester's report of 30 seconds.
pub fn load_test(scenario: &str, players: u32) -> Result<Value> {
    let mut tester = Command::new(env!("CARGO_BIN_EXE_worldd-loadtest"));
    json_of(tester.args(["--scenario", scenario, "--players", &players.to_string(), "--seconds", "30"]))
}

pub fn report_movement_bytes(run: &Value) -> Result<()> {
    let (entry, framed) =
        (number(run, "/bytes_per_movement_update")?, number(run, "/frame_bytes_per_movement_update")?);
    report("a movement update", format!("{entry:.1} bytes"), "at most 12", entry <= 12.0);
    note("  with its share of the frame and the own state", format!("{framed:.1} bytes"));
    Ok(())
}
