//! Runs `worldd` on a temporary folder.

use std::io::Write;
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;
use worldd_client::{Client, Endpoint, Options};

/// Far beyond any real wait. It only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Folder(pub TempDir);

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn data(&self) -> PathBuf {
        self.0.path().join("a data folder")
    }

    /// `line` is split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_worldd"));
        command.current_dir(&self.0).args(line.split(' ')).arg("--data").arg(self.data());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        let output = self.command(line).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    pub fn json(&self, line: &str) -> Value {
        let ran = self.run(&format!("{line} --json"));
        assert_eq!(ran.status, 0, "{line}: {}", ran.stderr);
        serde_json::from_str(&ran.stdout).unwrap()
    }

    #[track_caller]
    pub fn assert_fails(&self, line: &str, status: i32, part: &str) {
        let ran = self.run(line);
        assert!(ran.status == status && ran.stderr.contains(part), "{line}: {}, {}", ran.status, ran.stderr);
    }

    pub fn serve(&self, flags: &str) -> Daemon {
        let line = format!("serve --listen 127.0.0.1:0 --http 127.0.0.1:0 {flags}");
        self.start(line.trim())
    }

    pub fn start(&self, line: &str) -> Daemon {
        self.spawn(self.command(line))
    }

    pub fn spawn(&self, mut command: Command) -> Daemon {
        if command.get_envs().all(|(name, _)| name != "WORLDD_LOG") {
            command.env("WORLDD_LOG", "error");
        }
        let mut child = Killed(command.stdout(Stdio::null()).spawn().unwrap());
        let endpoint = wait_for(|| {
            assert_eq!(child.0.try_wait().unwrap(), None, "the daemon ended");
            Endpoint::read(self.data()).ok().filter(|endpoint| endpoint.pid == child.0.id())
        });
        let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into();
        Daemon { child, api: Api { endpoint, agent } }
    }
}

/// A process that gets SIGKILL when this is dropped.
pub struct Killed(pub Child);

impl Drop for Killed {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub struct Daemon {
    child: Killed,
    pub api: Api,
}

impl Daemon {
    pub fn options(&self) -> Options {
        let endpoint = &self.api.endpoint;
        Options::new(endpoint.quic, endpoint.cert_sha256.parse().unwrap())
            .view_radius(2)
            .connect_timeout(PATIENCE)
    }

    pub async fn join(&self) -> Client {
        let mut client = Client::connect(self.options()).await.unwrap();
        client.wait_for_view().await.unwrap();
        client
    }

    /// Opens a connection to the HTTP port, and sends some text.
    pub fn dial(&self, text: &str) -> TcpStream {
        let mut stream = TcpStream::connect(self.api.endpoint.http.trim_start_matches("http://")).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(text.as_bytes()).unwrap();
        stream
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child.0), signal).unwrap();
    }

    pub fn exit_status(mut self) -> Option<i32> {
        wait_for(|| self.child.0.try_wait().unwrap()).code()
    }
}

#[derive(Clone)]
pub struct Api {
    pub endpoint: Endpoint,
    agent: ureq::Agent,
}

impl Api {
    /// Returns the status and the body. Only the given headers are sent.
    pub fn raw(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &str,
    ) -> Result<(u16, String), ureq::Error> {
        let request =
            ureq::http::Request::builder().method(method).uri(format!("{}{path}", self.endpoint.http));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let mut response = self.agent.run(request.body(body)?)?;
        Ok((response.status().as_u16(), response.body_mut().read_to_string()?))
    }

    /// Calls a route under `/v1/worlds/` with the admin token.
    pub fn call(
        &self,
        method: &str,
        route: &str,
        key: Option<&str>,
        body: &str,
    ) -> Result<(u16, Value), ureq::Error> {
        let bearer = format!("Bearer {}", self.endpoint.admin_token);
        let headers: Vec<_> = key
            .map(|key| ("Idempotency-Key", key))
            .into_iter()
            .chain([("Authorization", &*bearer)])
            .collect();
        let (status, text) = self.raw(method, &format!("/v1/worlds/{route}"), &headers, body)?;
        Ok((status, serde_json::from_str(&text).unwrap()))
    }

    pub fn get(&self, route: &str) -> Value {
        let (status, body) = self.call("GET", &format!("main/{route}"), None, "").unwrap();
        assert_eq!(status, 200, "{body}");
        body
    }

    pub fn metric(&self, name: &str) -> f64 {
        let (_, text) = self.raw("GET", "/metrics", &[], "").unwrap();
        text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok()).unwrap()
    }

    /// Checks that a client holds exactly what the server has stored or would generate.
    pub fn agrees_with(&self, client: &Client) -> bool {
        let (chunks, hashes): (Vec<_>, Vec<_>) =
            client.world().chunks().map(|chunk| (chunk.pos(), chunk.hash())).unzip();
        let body = serde_json::json!({ "chunks": chunks }).to_string();
        client.has_view()
            && self.call("POST", "main/hashes", None, &body).unwrap().1["hashes"] == serde_json::json!(hashes)
    }
}

pub fn wait_for<T>(mut check: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = check() {
            return value;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting");
        std::thread::sleep(Duration::from_millis(2));
    }
}

pub fn block_on<T>(test: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async { tokio::time::timeout(PATIENCE, test).await.expect("the test hangs") })
}
