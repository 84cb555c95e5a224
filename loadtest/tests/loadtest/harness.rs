//! Runs the tester and reads what it says.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use serde_json::Value;
use worldd_loadtest::Daemon;

const TESTER: &str = env!("CARGO_BIN_EXE_worldd-loadtest");

pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// The tester with these flags, which are separated by spaces.
pub fn tester(flags: &str) -> Command {
    let mut command = Command::new(TESTER);
    command.args(flags.split_whitespace()).env_remove("WORLDD_ADMIN_TOKEN").env_remove("WORLDD_LOAD_TOKEN");
    command
}

/// The same, after a shell's `ulimit` with these arguments.
pub fn limited_tester(limit: &str, flags: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("ulimit {limit} && exec \"$@\""), "sh", TESTER]);
    command.args(flags.split_whitespace()).env_remove("WORLDD_ADMIN_TOKEN");
    command
}

/// A program for `WORLDD_BIN` that runs some shell code, in which `$3` is the data folder, and then the daemon.
pub fn daemon_after(code: &str, folder: &Path) -> PathBuf {
    let (path, daemon) = (folder.join("worldd.sh"), Daemon::binary().unwrap());
    fs::write(&path, format!("#!/bin/sh\n{code}\nexec '{}' \"$@\"\n", daemon.display())).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path
}

/// Writes a file, and returns its path.
pub fn write(folder: &Path, name: &str, text: &str) -> PathBuf {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text).unwrap();
    path
}

/// Starts a run whose output [`Run::from`] reads later.
pub fn start(command: &mut Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Returns once the measured seconds have begun.
pub fn start_playing(command: &mut Command) -> Child {
    let mut child = start(command);
    let mut lines = BufReader::new(child.stderr.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().starts_with("playing")));
    child
}

pub fn run(command: &mut Command) -> Run {
    command.output().unwrap().into()
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        // Shown if the test fails.
        eprintln!("{stderr}");
        Self { status: output.status.code(), stdout, stderr }
    }
}

impl From<Child> for Run {
    fn from(child: Child) -> Self {
        child.wait_with_output().unwrap().into()
    }
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).expect("the output is one JSON object")
    }

    /// A field of the JSON, such as `server.tick_ms.p99`.
    pub fn number(&self, field: &str) -> f64 {
        let path = format!("/{}", field.replace('.', "/"));
        self.json().pointer(&path).and_then(Value::as_f64).unwrap_or_else(|| panic!("{field} is no number"))
    }

    #[track_caller]
    pub fn assert_zero(&self, fields: &[&str]) {
        fields.iter().for_each(|field| assert_eq!(self.number(field), 0.0, "{field}"));
    }

    #[track_caller]
    pub fn assert_positive(&self, fields: &[&str]) {
        fields.iter().for_each(|field| assert!(self.number(field) > 0.0, "{field}"));
    }

    /// Checks that the run passed, and not for want of anything to check.
    #[track_caller]
    pub fn assert_passed(&self) {
        assert_eq!(self.status, Some(0));
        assert_eq!(self.number("players_connected"), self.number("players"));
        self.assert_zero(&[
            "disconnects",
            "mismatched_chunks",
            "lost_edit_cells",
            "edits_unanswered",
            "mismatched_nodes",
        ]);
        self.assert_positive(&["verified_chunks", "verified_edit_cells", "edits_acked"]);
    }

    #[track_caller]
    pub fn assert_says(&self, status: i32, words: &str) {
        assert_eq!(self.status, Some(status), "{words}");
        assert!(self.stderr.contains(words), "{words}");
    }
}
