//! An etcd and a MinIO of one's own, on loopback, for the tests and the benchmark of a cluster.

use std::fs;
use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use crate::child::Tethered;
use crate::daemon::Variables;

/// MinIO's bucket, and its key.
pub const BUCKET: &str = "worlds";
#[allow(missing_docs)]
pub const KEY: [&str; 2] = ["worldd-tests", "a/secret+of-the-tests"];

const PATIENCE: Duration = Duration::from_secs(60);

/// A server and its folder. Dropping it kills the one and removes the other.
pub struct Service {
    process: Tethered,
    /// Where it listens.
    pub address: SocketAddr,
    name: &'static str,
    flags: Vec<String>,
    folder: TempDir,
}

impl Service {
    /// A MinIO with an empty [`BUCKET`].
    pub fn minio() -> Result<Self> {
        Self::start("minio", |address, folder| {
            fs::create_dir_all(folder.join("disk").join(BUCKET))?;
            Ok(format!("server --quiet --address {address} disk"))
        })
    }

    /// An etcd of one member. With `tls`, the flags that name its certificates, it speaks only TLS to clients.
    pub fn etcd(tls: Option<&str>) -> Result<Self> {
        Self::start("etcd", |address, _| {
            let (url, peer) = (
                format!("http{}://{address}", tls.map_or("", |_| "s")),
                format!("http://{}", free_address()?),
            );
            Ok(format!(
                "--data-dir etcd --listen-client-urls {url} --advertise-client-urls {url} --listen-peer-urls {peer} \
                 --initial-advertise-peer-urls {peer} --initial-cluster default={peer} {}",
                tls.unwrap_or_default()
            ))
        })
    }

    /// Kills it, waits, and starts it again on the same folder and port.
    pub fn restart(&mut self, pause: Duration) -> Result<()> {
        self.process.child.kill().and_then(|()| self.process.child.wait())?;
        std::thread::sleep(pause);
        self.process = spawn(self.name, &self.flags, self.folder.path())?;
        ensure!(self.has_started()?, "{} did not start again", self.name);
        Ok(())
    }

    /// Its process id.
    pub fn pid(&self) -> u32 {
        self.process.child.id()
    }

    /// Neither can pick a port itself, and another program may take the one that was free.
    fn start(name: &'static str, flags: impl Fn(SocketAddr, &Path) -> Result<String>) -> Result<Self> {
        for _ in 0..5 {
            let (folder, address) = (TempDir::with_prefix("worldd-service-")?, free_address()?);
            let flags: Vec<_> = flags(address, folder.path())?.split_whitespace().map(String::from).collect();
            let mut service =
                Self { process: spawn(name, &flags, folder.path())?, address, name, flags, folder };
            if service.has_started()? {
                return Ok(service);
            }
        }
        bail!("{name} keeps ending at its start")
    }

    fn has_started(&mut self) -> Result<bool> {
        let agent: ureq::Agent =
            ureq::Agent::config_builder().proxy(None).timeout_global(Some(PATIENCE)).build().into();
        let (end, route) =
            (Instant::now() + PATIENCE, if self.name == "minio" { "minio/health/cluster" } else { "health" });
        let has_tls = self.flags.iter().any(|flag| flag.starts_with("https:"));
        let says_so = || {
            fs::read_to_string(self.folder.path().join("log")).is_ok_and(|log| log.contains("serving client"))
        };
        while self.process.child.try_wait()?.is_none() {
            if if has_tls {
                says_so()
            } else {
                agent.get(format!("http://{}/{route}", self.address)).call().is_ok()
            } {
                return Ok(true);
            }
            ensure!(Instant::now() < end, "{} did not start within {PATIENCE:?}", self.name);
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(false)
    }
}

/// What makes a daemon the host of this name, in the cluster at these addresses. `more` has keys such as `CLUSTER_REGION`.
pub fn host_variables(name: &str, [etcd, s3]: [SocketAddr; 2], more: &[(&str, &str)]) -> Variables {
    let (etcd, s3, bucket) =
        (format!("http://{etcd}"), format!("http://{s3}"), format!("s3://{BUCKET}/cluster"));
    let settings = [
        ("CLUSTER_NAME", name),
        ("CLUSTER_ETCD", &etcd),
        ("CLUSTER_BUCKET", &bucket),
        ("CLUSTER_S3_ENDPOINT", &s3),
        ("CLUSTER_LISTEN", "127.0.0.1:0"),
    ];
    let settings =
        settings.iter().chain(more).map(|(key, value)| (format!("WORLDD_{key}"), value.to_string()));
    let keys = [
        ("AWS_ACCESS_KEY_ID", KEY[0]),
        ("AWS_SECRET_ACCESS_KEY", KEY[1]),
        ("AWS_SESSION_TOKEN", ""),
        ("NO_PROXY", "*"),
    ];
    settings.chain(keys.map(|(name, value)| (name.into(), value.into()))).collect()
}

/// A program that is on the `PATH`, or that `make test` has installed.
pub fn program(name: &str) -> Result<PathBuf> {
    let script =
        r#". "$0/../scripts/conda.sh"; PATH=$PATH:$cache/minio/bin:$cache/etcd/bin; command -v "$1""#;
    let found = Command::new("sh").args(["-c", script, env!("CARGO_MANIFEST_DIR"), name]).output()?;
    ensure!(found.status.success(), "there is no {name}; run scripts/services.sh");
    Ok(String::from_utf8(found.stdout)?.trim().into())
}

fn spawn(name: &str, flags: &[String], folder: &Path) -> Result<Tethered> {
    let mut command = Command::new(program(name)?);
    command.args(flags).current_dir(folder).env_clear().env("HOME", folder);
    command.envs([
        ("MINIO_UPDATE", "off"),
        ("MINIO_BROWSER", "off"),
        ("MINIO_ROOT_USER", KEY[0]),
        ("MINIO_ROOT_PASSWORD", KEY[1]),
    ]);
    command.stdout(Stdio::null()).stderr(fs::File::create(folder.join("log"))?);
    Tethered::spawn(command).with_context(|| format!("can't run {name}"))
}

fn free_address() -> Result<SocketAddr> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?)
}
