//! What the benchmarks share.

// Each benchmark is a program of its own, and uses a part of this.
#![allow(dead_code)]

pub mod luanti;

use std::process::Command;

use anyhow::{Context, Result, ensure};
use rustix::time::{ClockId, clock_gettime};
use serde_json::Value;

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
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
