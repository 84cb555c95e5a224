//! A run of the load tester, beside which a trial does something else.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;

use anyhow::{Context, Result, bail};
use serde_json::Value;
use worldd_loadtest::Daemon;

use crate::figures::report;

pub struct Tester(Child);

impl Tester {
    /// Returns once all have joined, and the measured seconds begin.
    pub fn start(daemon: &Daemon, scenario: impl AsRef<Path>, players: u32, seconds: u32) -> Result<Self> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_worldd-loadtest"));
        command.arg("--data").arg(daemon.data_dir()).arg("--scenario").arg(scenario.as_ref());
        command.args(format!("--players {players} --seconds {seconds} --json").split(' '));
        let mut tester = Self(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?);
        let (mut lines, mut said) =
            (BufReader::new(tester.0.stderr.take().context("no pipe")?).lines(), String::new());
        loop {
            match lines.next().transpose()? {
                Some(line) if line.starts_with("playing") => break,
                Some(line) => said = line,
                None => bail!("the load tester did not begin: {said}"),
            }
        }
        thread::spawn(|| lines.count());
        Ok(tester)
    }

    /// Says what its checker found, and returns its report.
    pub fn finish(mut self, what: &str) -> Result<Value> {
        let mut text = String::new();
        self.0.stdout.take().context("no pipe")?.read_to_string(&mut text)?;
        let run: Value = serde_json::from_str(&text).context("the load tester could not finish")?;
        let failures = run["failures"].as_array().context("no failures in the report")?;
        let figure = format!("{} edits, {} failures", run["edits_acked"], failures.len());
        report(&format!("{what}: the checker"), figure, "none", failures.is_empty());
        failures.iter().for_each(|failure| println!("    {failure}"));
        Ok(run)
    }
}

impl Drop for Tester {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
