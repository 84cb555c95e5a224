//! Reading and printing figures.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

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

/// Runs a program that prints one JSON object.
pub fn json_of(command: &mut Command) -> Result<Value> {
    let output = command.arg("--json").output().with_context(|| format!("can't run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(serde_json::from_slice(&output.stdout)?)
}

pub fn number(json: &Value, pointer: &str) -> Result<f64> {
    json.pointer(pointer).and_then(Value::as_f64).with_context(|| format!("no {pointer} in {json}"))
}
