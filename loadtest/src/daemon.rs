//! A `worldd serve` of the tester's own.

use std::fs::{self, OpenOptions};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;
use worldd_client::{Endpoint, Options};

use crate::Metrics;
use crate::api::Api;
use crate::child::Tethered;

/// How long a daemon may take to start or to stop.
const PATIENCE: Duration = Duration::from_secs(60);

/// Short enough for a benchmark to time the start.
const POLL: Duration = Duration::from_millis(2);

const LOG_LINES_SHOWN: usize = 12;

/// Names and values for the environment.
pub type Variables = Vec<(String, String)>;

/// A daemon on free loopback ports and a temporary folder. Dropping it kills the process and removes the folder.
#[derive(Debug)]
pub struct Daemon {
    // Before `folder`, so that the process is gone when its files are removed.
    process: Tethered,
    endpoint: Endpoint,
    flags: Vec<String>,
    variables: Variables,
    folder: TempDir,
}

impl Daemon {
    /// The `worldd` program: `WORLDD_BIN`, or the one beside the current executable or one folder up.
    pub fn binary() -> Result<PathBuf> {
        if let Some(path) = env::var_os("WORLDD_BIN").filter(|path| !path.is_empty()) {
            return Ok(path.into());
        }
        let own = env::current_exe().context("can't find this program's folder; set WORLDD_BIN")?;
        let mut candidates = own.ancestors().skip(1).take(2).map(|folder| folder.join("worldd"));
        candidates.find(|path| path.is_file()).with_context(|| {
            let mend = "build it with `cargo build -p worldd` in the same profile, or set WORLDD_BIN";
            format!("there is no worldd beside {}; {mend}", own.display())
        })
    }

    /// Starts a daemon on a new terrain world of seed 1, and waits until it takes players.
    pub fn start(view_radius: u8) -> Result<Self> {
        Self::start_with(view_radius, &[])
    }

    /// The same, with more flags for `worldd serve`.
    pub fn start_with(view_radius: u8, flags: &[&str]) -> Result<Self> {
        Self::start_in(view_radius, flags, Vec::new())
    }

    /// The same, with more in its environment.
    pub fn start_in(view_radius: u8, flags: &[&str], variables: Variables) -> Result<Self> {
        let folder = TempDir::with_prefix("worldd-loadtest-").context("can't make a temporary folder")?;
        let radius = view_radius.to_string();
        let flags = ["--view-radius", &radius].into_iter().chain(flags.iter().copied());
        let flags: Vec<_> = flags.map(String::from).collect();
        let (process, endpoint) = serve(folder.path(), &flags, &variables)?;
        Ok(Self { process, endpoint, flags, variables, folder })
    }

    /// Its addresses, credentials and process id. A restart changes the addresses.
    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// Its data folder.
    pub fn data_dir(&self) -> PathBuf {
        data_dir(self.folder.path())
    }

    /// The options for a new guest.
    pub fn options(&self) -> Result<Options> {
        Ok(Options::new(self.endpoint.quic, self.endpoint.cert_sha256.parse()?))
    }

    /// Reads its `/metrics`.
    pub fn metrics(&self) -> Result<Metrics> {
        Api::new(&self.endpoint.http, None).metrics()
    }

    /// Its HTTP API, as the operator.
    pub fn api(&self) -> Api {
        Api::new(&self.endpoint.http, Some(&self.endpoint.admin_token))
    }

    /// All that it has written to its log.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(log_path(self.folder.path())).unwrap_or_default()).into_owned()
    }

    /// Sends it a signal.
    pub fn signal(&self, signal: Signal) -> Result<()> {
        Ok(kill_process(Pid::from_child(&self.process.child), signal)?)
    }

    /// Fails, with the end of its log, if the process has ended.
    pub fn ensure_running(&mut self) -> Result<()> {
        ensure_running(&mut self.process, self.folder.path())
    }

    /// Stops it with SIGTERM, and fails unless it exits cleanly. The folder stays.
    pub fn stop(&mut self) -> Result<()> {
        self.ensure_running()?;
        self.signal(Signal::TERM)?;
        let deadline = Instant::now() + PATIENCE;
        while Instant::now() < deadline {
            if let Some(status) = self.process.child.try_wait()? {
                ensure!(status.success(), "worldd stopped with {status}{}", log_tail(self.folder.path()));
                return Ok(());
            }
            thread::sleep(POLL);
        }
        self.kill()?;
        bail!("worldd did not stop within {PATIENCE:?} of SIGTERM{}", log_tail(self.folder.path()))
    }

    /// Ends it with SIGKILL, if it still runs. The folder stays.
    pub fn kill(&mut self) -> Result<()> {
        self.process.child.kill()?;
        self.process.child.wait()?;
        Ok(())
    }

    /// Kills it if it still runs, and starts it again on the same folder.
    pub fn restart(&mut self) -> Result<()> {
        self.kill()?;
        (self.process, self.endpoint) = serve(self.folder.path(), &self.flags, &self.variables)?;
        Ok(())
    }
}

fn serve(folder: &Path, flags: &[String], variables: &Variables) -> Result<(Tethered, Endpoint)> {
    let (binary, data) = (Daemon::binary()?, data_dir(folder));
    // A killed daemon leaves its file behind, with ports that are no longer its own.
    let announcement = data.join(worldd_protocol::ENDPOINT_FILE);
    if announcement.exists() {
        fs::remove_file(&announcement)?;
    }
    let log = OpenOptions::new().create(true).append(true).open(log_path(folder))?;
    let mut command = Command::new(&binary);
    command.args(["serve", "--data"]).arg(&data);
    command.args(["--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--seed", "1"]).args(flags);
    command.envs(variables.iter().cloned()).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
    let mut process = Tethered::spawn(command).with_context(|| format!("can't run {}", binary.display()))?;

    let deadline = Instant::now() + PATIENCE;
    while !announcement.exists() {
        ensure_running(&mut process, folder)?;
        ensure!(Instant::now() < deadline, "worldd did not start within {PATIENCE:?}{}", log_tail(folder));
        thread::sleep(POLL);
    }
    Ok((process, Endpoint::read(&data)?))
}

fn ensure_running(process: &mut Tethered, folder: &Path) -> Result<()> {
    match process.child.try_wait()? {
        Some(status) => bail!("worldd ended with {status}{}", log_tail(folder)),
        None => Ok(()),
    }
}

fn log_tail(folder: &Path) -> String {
    let log = fs::read(log_path(folder)).unwrap_or_default();
    let log = String::from_utf8_lossy(&log);
    let skipped = log.lines().count().saturating_sub(LOG_LINES_SHOWN);
    log.lines().skip(skipped).flat_map(|line| ["\n    ", line]).collect()
}

fn data_dir(folder: &Path) -> PathBuf {
    folder.join("data")
}

fn log_path(folder: &Path) -> PathBuf {
    folder.join("worldd.log")
}
