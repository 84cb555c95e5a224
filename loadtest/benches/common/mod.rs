//! What the benchmarks share.

// Each benchmark is a program of its own, and uses a part of this.
#![allow(dead_code)]

pub mod host;
pub mod luanti;

use std::process::Command;

use anyhow::{Context, Result, ensure};
use rustix::time::{ClockId, clock_gettime};
use serde_json::Value;

pub const HALF_A_TICK_MS: f64 = 1000.0 / 60.0 / 2.0;

pub fn median(values: Vec<f64>) -> f64 {
    percentile(values, 50)
}

/// With 100, the largest.
pub fn percentile(mut values: Vec<f64>, percent: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() * percent / 100).min(values.len() - 1)]
}

/// Prints one figure, and whether it meets its target.
pub fn report(what: &str, figure: String, target: &str, met: bool) {
    println!("{what:<52} {figure:>24}   target {target}: {}", if met { "met" } else { "MISSED" });
}

/// Prints one figure that has no target.
pub fn note(what: &str, figure: String) {
    println!("{what:<52} {figure:>24}");
}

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

/// Runs a program that prints one JSON object.
pub fn json_of(command: &mut Command) -> Result<Value> {
    let output = command.arg("--json").output().with_context(|| format!("can't run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(serde_json::from_slice(&output.stdout)?)
}

pub fn number(json: &Value, pointer: &str) -> Result<f64> {
    json.pointer(pointer).and_then(Value::as_f64).with_context(|| format!("no {pointer} in {json}"))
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
