//! The figures of `docs/cluster.md`. Arguments name the parts to run, and by default all do.
//!
//! `WORLDD_TRIAL_SCALE=0.1` runs a tenth of the seconds.

#[path = "common/figures.rs"]
mod figures;

use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use worldd_loadtest::Daemon;
use worldd_loadtest::services::{Service, host_variables};
use worldd_loadtest::worlds::{Builders, Shape};

use self::figures::{json_of, median, note, number, report};

type Part = (&'static str, fn() -> Result<()>);

const PARTS: [Part; 3] = [("latency", latency), ("cpu", cpu), ("failover", failover)];

struct Cluster {
    hosts: Vec<Daemon>,
    services: [Service; 2],
}

fn main() -> Result<()> {
    let asked: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    ensure!(
        asked.iter().all(|name| PARTS.iter().any(|it| it.0 == name)),
        "the parts are latency, cpu and failover"
    );
    PARTS
        .iter()
        .filter(|(name, _)| asked.is_empty() || asked.iter().any(|it| it == name))
        .try_for_each(|(_, run)| run())
}

fn seconds(full: f64) -> Duration {
    Duration::from_secs_f64(
        full * std::env::var("WORLDD_TRIAL_SCALE").ok().and_then(|it| it.trim().parse().ok()).unwrap_or(1.0),
    )
}

impl Cluster {
    fn start(hosts: usize, view_radius: u8) -> Result<Self> {
        let services = [Service::etcd(None)?, Service::minio()?];
        let variables =
            |number| host_variables(&format!("h{number}"), services.each_ref().map(|it| it.address), &[]);
        let hosts = (0..hosts)
            .map(|number| Daemon::start_in(view_radius, &[], variables(number)))
            .collect::<Result<_>>()?;
        Ok(Self { hosts, services })
    }

    fn builders(&self, shape: Shape) -> Result<Builders> {
        Builders::start(&Vec::from_iter(self.hosts.iter().map(|host| host.endpoint().clone())), "w", shape)
    }

    /// Notes what a stretch of time costs, each second.
    fn measure(&self, builders: &Builders, length: Duration) -> Result<()> {
        let totals = || -> Result<Vec<f64>> {
            let all = self.hosts.iter().map(Daemon::metrics).collect::<Result<Vec<_>>>()?;
            let requests = ["bucket_write", "bucket_read", "etcd"]
                .map(|kind| all.iter().map(|it| it.cluster_requests(kind)).sum());
            let names = ["worldd_sent_bytes_total", "process_cpu_seconds_total"];
            let sums = requests
                .into_iter()
                .chain(names.map(|name| all.iter().filter_map(|it| it.value(name)).sum()));
            Ok(sums.chain([cpu_seconds(self.services[1].pid())?]).collect())
        };
        builders.forget_waits();
        let before = totals()?;
        sleep(length);
        let rates = Vec::from_iter(
            totals()?.iter().zip(before).map(|(after, before)| (after - before) / length.as_secs_f64()),
        );
        let edits = builders.answered() as f64 / length.as_secs_f64();
        note(
            "  each second: edits; writes and reads of the bucket; etcd",
            format!("{edits:.0}; {:.0}, {:.0}; {:.1}", rates[0], rates[1], rates[2]),
        );
        let memory: u64 = self.hosts.iter().map(|host| Ok(host.metrics()?.rss_bytes())).sum::<Result<_>>()?;
        note(
            "  the hosts' cores, MB and kB/s sent; MinIO's cores",
            format!("{:.2}, {}, {:.0}; {:.2}", rates[4], memory / 1_000_000, rates[3] / 1e3, rates[5]),
        );
        let [p50, p99] = [0.5, 0.99].map(|quantile| builders.wait(quantile).as_millis());
        report(
            "  an edit is acknowledged",
            format!("p50 {p50} ms, p99 {p99} ms"),
            "p99 under 150 ms",
            p99 < 150,
        );
        Ok(())
    }

    fn judge(&self, builders: Builders, asked: usize) -> Result<()> {
        let verdict = builders.finish(&self.hosts[asked].api())?;
        let figure = format!(
            "{} edits, {} refused, {} failures",
            verdict.edits_acked,
            verdict.edits_refused,
            verdict.failures.len()
        );
        report("  the checker", figure, "none", verdict.failures.is_empty());
        verdict.failures.iter().take(5).for_each(|failure| println!("    {failure}"));
        Ok(())
    }
}

/// Few worlds with many edits, and then a drain.
fn latency() -> Result<()> {
    let cluster = Cluster::start(3, 1)?;
    let builders = cluster.builders(Shape { worlds: 6, players: 20, edits_per_minute: 300 })?;
    println!("6 worlds of 20 players, who make 5 edits a second each");
    cluster.measure(&builders, seconds(60.0))?;
    drain(&cluster, &builders, 0)?;
    cluster.judge(builders, 1)
}

fn drain(cluster: &Cluster, builders: &Builders, host: usize) -> Result<()> {
    builders.forget_waits();
    let began = Instant::now();
    let moved =
        cluster.hosts[host].api().call("POST", &format!("cluster/hosts/h{host}/drain"), "")?["moved"].take();
    let took = began.elapsed().as_secs_f64();
    sleep(Duration::from_secs(10));
    let pause = builders.wait(1.0).as_secs_f64();
    report(
        &format!("  a drain of {moved} worlds, in {took:.1} s: the longest wait"),
        format!("{pause:.2} s"),
        "under 2 s",
        pause < 2.0,
    );
    Ok(())
}

fn failover() -> Result<()> {
    let mut cluster = Cluster::start(3, 1)?;
    let builders = cluster.builders(Shape { worlds: 300, players: 3, edits_per_minute: 12 })?;
    println!("300 worlds of 3 players, who make an edit every 5 s each");
    let spread = Vec::from_iter(builders.spread(&cluster.hosts[0].api()).into_values());
    report(
        "  worlds on each host",
        format!("{spread:?}"),
        "within 20% of 100",
        spread.iter().all(|it| it.abs_diff(100) <= 20),
    );
    cluster.measure(&builders, seconds(300.0))?;

    // The first host also keeps the roster.
    cluster.hosts[0].kill()?;
    let killed = Instant::now();
    while builders.moves() < 3 * spread[0] as u64 && killed.elapsed() < Duration::from_secs(60) {
        sleep(Duration::from_millis(100));
    }
    let took = builders.recovery_since(killed).as_secs_f64();
    report(
        &format!("  the owner of {} is killed, until all edit again", spread[0]),
        format!("{took:.1} s"),
        "under 10 s",
        took < 10.0,
    );
    cluster.hosts[0].restart()?;
    sleep(Duration::from_secs(5));
    drain(&cluster, &builders, 1)?;
    cluster.judge(builders, 0)
}

/// The two take turns, so that a slow spell of the machine hits both.
fn cpu() -> Result<()> {
    let play = |daemon: &Daemon| -> Result<Value> {
        let line =
            format!("--scenario spread --players 500 --seconds {} --data", seconds(20.0).as_secs().max(1));
        json_of(
            Command::new(env!("CARGO_BIN_EXE_worldd-loadtest")).args(line.split(' ')).arg(daemon.data_dir()),
        )
    };
    let mut ratios = Vec::new();
    for _ in 0..3 {
        let runs = [play(&Daemon::start(4)?)?, play(&Cluster::start(1, 4)?.hosts[0])?];
        let [single, host] = runs.each_ref().map(|run| number(run, "/server/cpu_cores").unwrap_or(f64::NAN));
        note("500 players in one world: cores alone and in a cluster", format!("{single:.2}, {host:.2}"));
        note(
            "  the p99 of an edit, in ms",
            format!("{}, {}", runs[0]["edit_ack_ms"]["p99"], runs[1]["edit_ack_ms"]["p99"]),
        );
        ratios.push(host / single);
    }
    let ratio = median(ratios);
    report("  the median of the ratios", format!("{ratio:.2}×"), "within 1.25×", ratio <= 1.25);
    Ok(())
}

fn cpu_seconds(pid: u32) -> Result<f64> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let fields = stat.rsplit_once(") ").context("no name in /proc")?.1.split(' ');
    Ok(fields.skip(11).take(2).filter_map(|ticks| ticks.parse::<f64>().ok()).sum::<f64>() / 100.0)
}
