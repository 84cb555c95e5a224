//! A cluster for one test.

use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;
use worldd_client::{Client, Event, Options};
use worldd_loadtest::services::{Service, host_variables};
use worldd_loadtest::worlds::{Builders, Shape, Verdict};
use worldd_loadtest::{Api, Daemon};

use crate::tap::Tap;

/// Far beyond any real wait. It only turns a hang into a failure.
pub const PATIENCE: Duration = Duration::from_secs(90);

pub struct Host {
    pub daemon: Daemon,
    pub to_etcd: Tap,
    pub to_bucket: Tap,
}

/// Host `N` is named `hN`.
pub struct Rig {
    pub hosts: Vec<Host>,
    pub etcd: Service,
    pub minio: Service,
    pub folder: TempDir,
}

impl Rig {
    pub fn new(hosts: usize, settings: &[(&str, &str)]) -> Self {
        let (etcd, minio) = (Service::etcd(None).unwrap(), Service::minio().unwrap());
        let mut rig = Self { hosts: Vec::new(), etcd, minio, folder: TempDir::new().unwrap() };
        (0..hosts).for_each(|_| rig.add(settings));
        rig
    }

    /// Its hosts run a game on flat ground.
    pub fn with_game(hosts: usize, manifest: &str, script: &str) -> Self {
        let mut rig = Self::new(0, &[]);
        let game = rig.game("game", manifest, script);
        (0..hosts).for_each(|_| rig.add(&[("GAME", &game)]));
        rig
    }

    pub fn game(&self, name: &str, manifest: &str, script: &str) -> String {
        let folder = self.folder.path().join(name);
        std::fs::create_dir_all(folder.join("scripts")).unwrap();
        std::fs::write(
            folder.join("game.toml"),
            format!("format = 1\nname = 'Test'\n[world]\ngenerator = 'flat'\n{manifest}"),
        )
        .unwrap();
        std::fs::write(folder.join("scripts/main.luau"), script).unwrap();
        folder.to_str().unwrap().into()
    }

    pub fn add(&mut self, settings: &[(&str, &str)]) {
        let host = self.start(&format!("h{}", self.hosts.len()), settings);
        self.hosts.push(host.unwrap());
    }

    pub fn start(&self, name: &str, settings: &[(&str, &str)]) -> anyhow::Result<Host> {
        let (to_etcd, to_bucket) = (Tap::to(self.etcd.address), Tap::to(self.minio.address));
        let settings =
            [&[("CLUSTER_LEASE_SECONDS", "3"), ("CLUSTER_DISK_CACHE_MEGABYTES", "128")], settings].concat();
        let daemon =
            Daemon::start_in(2, &[], host_variables(name, [to_etcd.address, to_bucket.address], &settings))?;
        Ok(Host { daemon, to_etcd, to_bucket })
    }

    pub fn api(&self, host: usize) -> Api {
        self.hosts[host].daemon.api()
    }

    #[track_caller]
    pub fn ok(&self, host: usize, method: &str, route: &str, body: &str) -> Value {
        self.api(host).call(method, route, body).unwrap()
    }

    /// A new guest's.
    pub fn options(&self, host: usize) -> Options {
        self.hosts[host].daemon.options().unwrap().connect_timeout(PATIENCE)
    }

    /// The host that a client is at.
    pub fn host_of(&self, client: &Client) -> usize {
        self.hosts.iter().position(|host| host.daemon.endpoint().quic == client.server()).unwrap()
    }

    /// The owner of a room, as one host sees it.
    pub fn owner(&self, asked: usize, room: &str) -> Option<usize> {
        let status = self.ok(asked, "GET", "cluster", "");
        let has = |host: &&Value| {
            host["rooms"].as_array().unwrap().contains(&room.into())
                || room == ".meta" && host["name"] == status["meta"]
        };
        status["hosts"]
            .as_array()
            .unwrap()
            .iter()
            .find(has)
            .map(|host| host["name"].as_str().unwrap()[1..].parse().unwrap())
    }

    /// Two players in each of six worlds, who have all begun.
    pub fn builders(&self) -> Builders {
        let hosts: Vec<_> = self.hosts.iter().map(|host| host.daemon.endpoint().clone()).collect();
        let builders =
            Builders::start(&hosts, "w", Shape { worlds: 6, players: 2, edits_per_minute: 600 }).unwrap();
        go_on(&builders);
        builders
    }

    /// How many of the builders' players a host has.
    pub fn players_at(&self, builders: &Builders, host: usize) -> u64 {
        let count = 2 * builders.spread(&self.api(host))[&format!("h{host}")] as u64;
        assert!(count > 0, "h{host} has no world");
        count
    }

    /// Fails unless every world has just what was acknowledged, and no player has lost their connection for good.
    #[track_caller]
    pub fn judge(&self, builders: Builders, asked: usize) -> Verdict {
        go_on(&builders);
        let verdict = builders.finish(&self.api(asked)).unwrap();
        assert!(verdict.failures.is_empty() && verdict.edits_refused == 0, "{verdict}");
        verdict
    }

    /// Runs `worldd` with the cluster's settings, and gives its JSON.
    pub fn command(&self, line: &str, data: &std::path::Path) -> Value {
        let mut command = Command::new(Daemon::binary().unwrap());
        command.args(line.split(' ')).arg("--json").arg("--data").arg(data).current_dir(&self.folder);
        let output = command
            .envs(host_variables("command", [self.etcd.address, self.minio.address], &[]))
            .output()
            .unwrap();
        serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|_| panic!("{line}: {}", String::from_utf8_lossy(&output.stderr)))
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        for (number, host) in self.hosts.iter().enumerate().filter(|_| std::thread::panicking()) {
            eprintln!(
                "---- h{number}\n{}",
                host.daemon
                    .log()
                    .lines()
                    .filter(|line| !line.contains("audit"))
                    .collect::<Vec<_>>()
                    .join("\n")
            );
        }
    }
}

/// Waits for some more edits to be answered.
#[track_caller]
pub fn go_on(builders: &Builders) {
    let before = builders.answered();
    wait_until(|| builders.answered() > before + 100);
}

#[track_caller]
pub fn wait_until(mut holds: impl FnMut() -> bool) {
    let end = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < end, "gave up waiting");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// The clients' sockets are served while a test blocks.
pub fn block_on<T>(test: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
    runtime.block_on(async { tokio::time::timeout(2 * PATIENCE, test).await.expect("the test hangs") })
}

/// The next chat line that has some text.
pub async fn hear(client: &mut Client, part: &str) -> String {
    loop {
        if let Event::Chat(line) = client.next_event().await.unwrap()
            && line.text().contains(part)
        {
            return line.text();
        }
    }
}
