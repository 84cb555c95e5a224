//! Many worlds at once, on one daemon or across a cluster: `worldd-loadtest worlds`. Each player builds a tower, and
//! follows their world from host to host. At the end each tower must have just the cells that were acknowledged.

mod builder;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::value_parser;
use hdrhistogram::Histogram;
use parking_lot::Mutex;
use serde::Serialize;
use tokio::runtime::Runtime;
use tokio::sync::{Semaphore, watch};
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::Instant;
use worldd_client::{Client, Endpoint, Options, Socket};

use self::builder::{Notes, Tower};
use crate::api::{Api, CONNECTIONS};
use crate::args::{MAX_PLAYERS, Usage};
use crate::target::JOIN_TIMEOUT;

const JOINS_AT_ONCE: usize = 32;
const PLAYERS_PER_SOCKET: usize = 64;
const MAX_FAILURES_SHOWN: usize = 10;

/// How many build how fast.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Shape {
    /// How many worlds are made
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = value_parser!(u32).range(1..=20_000))]
    pub worlds: u32,
    /// How many players each has
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u32).range(1..=1000))]
    pub players: u32,
    /// How many edits each player makes in a minute
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = value_parser!(u32).range(1..=6000))]
    pub edits_per_minute: u32,
}

/// Players who are building. They go on until [`Builders::finish`].
pub struct Builders {
    /// The worlds' names.
    pub worlds: Vec<String>,
    towers: Vec<JoinHandle<Tower>>,
    notes: Arc<Mutex<Notes>>,
    over: watch::Sender<bool>,
    runtime: Runtime,
}

/// What a run has come to.
#[derive(Debug, Serialize)]
#[allow(missing_docs)]
pub struct Verdict {
    pub worlds: usize,
    pub players: usize,
    pub edits_acked: usize,
    pub edits_refused: u64,
    /// From an edit's sending to its answer, with any pause for a move.
    pub edit_ack_ms: BTreeMap<&'static str, f64>,
    /// How often a player has gone to another host.
    pub moves: u64,
    /// How many of the worlds each host had at the end.
    pub worlds_by_host: BTreeMap<String, usize>,
    pub failures: Vec<String>,
}

impl Builders {
    /// Makes the worlds, whose names start with `prefix`, and returns once all players are in. They come in through each
    /// of the hosts in turn.
    pub fn start(hosts: &[Endpoint], prefix: &str, shape: Shape) -> Result<Self> {
        ensure!(
            shape.worlds * shape.players <= MAX_PLAYERS,
            Usage(format!("that is over {MAX_PLAYERS} players"))
        );
        let worlds: Vec<_> = (1..=shape.worlds).map(|number| format!("{prefix}-{number}")).collect();
        let api = Api::new(&hosts[0].http, Some(&hosts[0].admin_token));
        each(&worlds, |world| api.call("PUT", &format!("worlds/{world}"), r#"{"generator": "flat"}"#))?;

        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let towers =
            worlds.iter().flat_map(|world| (0..shape.players).map(move |number| (world.clone(), number)));
        let towers =
            towers.map(|(world, number)| Tower { world, number, edits: Vec::new(), has_doubt: false });
        let waits = Histogram::new_with_max(Duration::from_hours(1).as_micros() as u64, 2)?;
        let notes = Arc::new(Mutex::new(Notes {
            waits,
            slow: Vec::new(),
            refused: 0,
            moves: 0,
            failures: Vec::new(),
        }));
        let (over, period) = (watch::Sender::new(false), Duration::from_mins(1) / shape.edits_per_minute);
        let towers = runtime.block_on(async {
            let (places, mut joins, mut sockets) =
                (Arc::new(Semaphore::new(JOINS_AT_ONCE)), JoinSet::new(), Vec::new());
            for ((index, tower), host) in towers.enumerate().zip(hosts.iter().cycle()) {
                if index % PLAYERS_PER_SOCKET == 0 {
                    sockets.push(Socket::for_server(host.quic)?);
                }
                let options =
                    Options::new(host.quic, host.cert_sha256.parse()?).admin_token(&host.admin_token);
                let options =
                    options.socket(sockets[index / PLAYERS_PER_SOCKET].clone()).connect_timeout(JOIN_TIMEOUT);
                let (options, place) = (
                    builder::options(&options, &tower.world, tower.number),
                    places.clone().acquire_owned().await?,
                );
                let (notes, over) = (notes.clone(), over.subscribe());
                joins.spawn(async move {
                    let client = Client::connect(options)
                        .await
                        .with_context(|| format!("can't join {}", tower.world))?;
                    drop(place);
                    // The golden ratio spreads them evenly.
                    let first = Instant::now() + period.mul_f64((index as f64 * 0.618_034).fract());
                    anyhow::Ok(tokio::spawn(tower.build(client, (first, period), notes, over)))
                });
            }
            joins.join_all().await.into_iter().collect::<Result<Vec<_>>>()
        })?;
        Ok(Self { worlds, towers, notes, over, runtime })
    }

    /// How many edits have been answered since the start, or since [`Builders::forget_waits`].
    pub fn answered(&self) -> u64 {
        self.notes.lock().waits.len()
    }

    /// The wait of such an edit, at a quantile.
    pub fn wait(&self, quantile: f64) -> Duration {
        Duration::from_micros(self.notes.lock().waits.value_at_quantile(quantile))
    }

    /// Starts those two afresh.
    pub fn forget_waits(&self) {
        self.notes.lock().waits.reset();
    }

    /// How long after a moment the last edit was answered that had waited for over a second.
    pub fn recovery_since(&self, moment: std::time::Instant) -> Duration {
        let notes = self.notes.lock();
        let held_up = notes.slow.iter().filter(|(sent, answered)| *answered - *sent > Duration::from_secs(1));
        held_up
            .map(|(_, answered)| answered.into_std().saturating_duration_since(moment))
            .max()
            .unwrap_or_default()
    }

    /// How often a player has gone to another host, and had an edit answered there.
    pub fn moves(&self) -> u64 {
        self.notes.lock().moves
    }

    /// Has them finish their edits and leave, and compares the worlds with what was acknowledged.
    pub fn finish(self, api: &Api) -> Result<Verdict> {
        let worlds_by_host = self.spread(api);
        self.over.send_replace(true);
        let towers = self
            .towers
            .into_iter()
            .map(|tower| self.runtime.block_on(tower))
            .collect::<Result<Vec<_>, _>>()?;
        let faults = each(&towers, |tower| check(api, tower))?;
        let (mut notes, mut numbers) = (self.notes.lock(), BTreeSet::new());
        notes.failures.extend(faults.into_iter().flatten());
        for tower in &towers {
            let twice = tower.edits.iter().filter(|edit| !numbers.insert((&tower.world, **edit)));
            notes
                .failures
                .extend(twice.map(|edit| format!("two edits of {} have the number {edit}", tower.world)));
        }
        let quantiles = [("p50", 0.5), ("p99", 0.99), ("max", 1.0)];
        Ok(Verdict {
            worlds: self.worlds.len(),
            players: towers.len(),
            edits_acked: towers.iter().map(|tower| tower.edits.len()).sum(),
            edits_refused: notes.refused,
            edit_ack_ms: quantiles
                .map(|(name, at)| (name, notes.waits.value_at_quantile(at) as f64 / 1e3))
                .into(),
            moves: notes.moves,
            worlds_by_host,
            failures: std::mem::take(&mut notes.failures),
        })
    }

    /// How many of the worlds each host has. It is empty for a single daemon.
    pub fn spread(&self, api: &Api) -> BTreeMap<String, usize> {
        let (status, own) =
            (api.call("GET", "cluster", "").unwrap_or_default(), BTreeSet::from_iter(&self.worlds));
        let count = |host: &serde_json::Value| {
            let rooms = host["rooms"].as_array()?.iter().filter_map(|room| room.as_str().map(String::from));
            Some((host["name"].as_str()?.into(), rooms.filter(|room| own.contains(room)).count()))
        };
        status["hosts"].as_array().into_iter().flatten().filter_map(count).collect()
    }
}

/// Runs the command. The worlds are deleted afterwards, unless something is wrong with them.
pub(crate) fn run(hosts: &[Endpoint], shape: Shape, length: Duration) -> Result<Verdict> {
    let _signals = crate::process::runtime(1)?;
    let prefix = format!("load-{}", std::time::UNIX_EPOCH.elapsed()?.as_millis());
    let builders = Builders::start(hosts, &prefix, shape)?;
    eprintln!("playing in {prefix}-1 to {prefix}-{}", shape.worlds);
    let (end, worlds) = (Instant::now() + length, builders.worlds.clone());
    while Instant::now() < end && crate::process::ensure_uninterrupted().is_ok() {
        std::thread::sleep(Duration::from_millis(100));
    }
    let mut apis = hosts.iter().map(|host| Api::new(&host.http, Some(&host.admin_token)));
    let api = apis
        .find(Api::is_ready)
        .context("none of the hosts that were named is ready, so nothing can be checked")?;
    let verdict = builders.finish(&api)?;
    if verdict.failures.is_empty() {
        each(&worlds, |world| api.call("DELETE", &format!("worlds/{world}"), ""))?;
    }
    Ok(verdict)
}

/// No other cell of the tower's column was ever asked for, so the count says which are there.
fn check(api: &Api, tower: &Tower) -> Result<Option<String>> {
    let route = format!("worlds/{}/census?min={}&max={}", tower.world, tower.cell(0), tower.top_corner());
    let found = api.call("GET", &route, "")?["non_air"].as_u64().context("a census has no count")? as usize;
    let is_right = (tower.edits.len()..=tower.edits.len() + usize::from(tower.has_doubt)).contains(&found);
    let (number, world, acked) = (tower.number, &tower.world, tower.edits.len());
    Ok((!is_right).then(|| {
        format!("player {number} of {world} had {acked} edits acknowledged, and the world has {found}")
    }))
}

/// Does something with each of many, some at a time.
fn each<T: Sync, U: Send>(all: &[T], work: impl Fn(&T) -> Result<U> + Sync) -> Result<Vec<U>> {
    std::thread::scope(|scope| {
        let shares = all.chunks(all.len().div_ceil(CONNECTIONS).max(1));
        let threads: Vec<_> =
            shares.map(|share| scope.spawn(|| share.iter().map(&work).collect::<Vec<_>>())).collect();
        threads.into_iter().flat_map(|thread| thread.join().expect("a call does not panic")).collect()
    })
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [p50, p99, max] = ["p50", "p99", "max"].map(|name| self.edit_ack_ms[name]);
        writeln!(
            f,
            "{} players in {} worlds; they changed hosts {} times",
            self.players, self.worlds, self.moves
        )?;
        writeln!(f, "{} edits acknowledged, and {} refused", self.edits_acked, self.edits_refused)?;
        writeln!(f, "an answer took {p50:.0} ms at the median, {p99:.0} ms at p99 and {max:.0} ms at most")?;
        self.worlds_by_host
            .iter()
            .try_for_each(|(host, count)| writeln!(f, "{host} has {count} of the worlds"))?;
        self.failures
            .iter()
            .take(MAX_FAILURES_SHOWN)
            .try_for_each(|failure| writeln!(f, "FAILED: {failure}"))?;
        match self.failures.len() {
            0 => writeln!(f, "every world has just what was acknowledged"),
            count => writeln!(f, "{count} failures; the worlds are kept"),
        }
    }
}
