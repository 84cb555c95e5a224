//! One player joins: over a slow link, a second time, with the horizon, and in a large world.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tokio::time::timeout_at;
use worldd_client::{BlockPos, ChunkCache, ChunkPos, Client, DVec3, DrawMode, Event, Options};
use worldd_loadtest::Daemon;
use worldd_loadtest::relay::{Link, Relay};
use worldd_voxel::{LocalPos, StateId};

use crate::common::{median, note, percentile, report};
use crate::{block_on, join, worldd};

const JOINS: u32 = 20;
const EDIT_EVERY: Duration = Duration::from_millis(100);

/// A cell on top of the terrain of the daemon's seed, far from that of any other number.
pub fn place(number: u32) -> BlockPos {
    let terrain = worldd_worldgen::builtin("terrain", 1, 1).expect("it is built in");
    let column = ChunkPos::new(40 * (1 + number as i32 % 7), 0, 40 * (number as i32 / 7)).column();
    let cells = (0..).zip(terrain.generate(column, 0..=15)).flat_map(|(y, chunk)| {
        let solid = (0..16).map(|up| LocalPos::new(8, up, 8)).rfind(|at| chunk.get(*at) != StateId::AIR);
        solid.map(|at| column.chunk(y).block(at))
    });
    cells.last().expect("the terrain has ground").offset(0, 1, 0)
}

/// Each join is at a place that the daemon has yet to generate.
pub fn slow_link() -> Result<()> {
    for has_cache in [false, true] {
        let daemon = Daemon::start(12)?;
        let (mut times, mut acks) = ([const { Vec::new() }; 3], Vec::new());
        for number in 0..JOINS {
            worldd(&daemon.data_dir(), &format!("spawn {}", place(number)))?;
            let (round_trip, bandwidth_mbit) = (Duration::from_millis(80), Some(10.0));
            let link =
                Link { round_trip, loss: 0.01, bandwidth_mbit, seed: number.into(), ..Link::default() };
            let (relay, folder) = (Relay::udp(daemon.endpoint().quic, link)?, tempfile::tempdir()?);
            let options = through(&relay, &daemon)?.light(true);
            let options =
                if has_cache { options.cache(ChunkCache::open(&folder, 1 << 26)?) } else { options };
            times
                .iter_mut()
                .zip(block_on(timed_join(options, &mut acks))?)
                .for_each(|(times, time)| times.push(time));
        }
        let ([ground, sight, all], ack) = (times.map(median), percentile(acks, 95));
        println!(
            "joining at radius 12 over 10 Mbit/s, 80 ms and 1% loss, {}:",
            if has_cache { "with an empty cache" } else { "with no cache" }
        );
        report("  ground underfoot", format!("{ground:.2} s"), "0.7 s", ground <= 0.7);
        report("  all chunks in line of sight", format!("{sight:.2} s"), "2 s", sight <= 2.0);
        note("  the whole view", format!("{all:.2} s"));
        report("  edits acknowledged meanwhile, p95", format!("{ack:.0} ms"), "250 ms", ack <= 250.0);
    }
    Ok(())
}

/// The seconds until the ground, all in sight, and the whole view.
async fn timed_join(options: Options, ack_millis: &mut Vec<f64>) -> Result<[f64; 3]> {
    let started = Instant::now();
    let mut client = Client::connect(options).await?;
    let (feet, mut next_edit) = (client.position(), Instant::now());
    let (mut arrived, mut sent) = (BTreeMap::new(), BTreeMap::new());
    let (mut whole, mut blocks) = (None, ["glass", "air"].into_iter().cycle());
    while whole.is_none() || !sent.is_empty() {
        if whole.is_none() && Instant::now() >= next_edit {
            let edit = [(BlockPos::containing(feet).offset(0, 4, 0), blocks.next().unwrap_or_default())];
            sent.insert(client.send_edit(edit).await?, next_edit);
            next_edit += EDIT_EVERY;
        }
        match timeout_at(next_edit.max(Instant::now() + Duration::from_millis(1)).into(), client.next_event())
            .await
        {
            Ok(Ok(Event::ChunkLoaded(pos))) => {
                _ = arrived.entry(pos).or_insert(started.elapsed().as_secs_f64())
            }
            Ok(Ok(Event::EditAnswered(request, answer))) => {
                answer?;
                ack_millis.extend(sent.remove(&request).map(|due| due.elapsed().as_secs_f64() * 1e3));
            }
            Ok(other) => _ = other?,
            Err(_) => {}
        }
        whole = whole.or_else(|| client.has_view().then(|| started.elapsed().as_secs_f64()));
    }
    let last = |chunks: BTreeSet<ChunkPos>| {
        chunks.iter().filter_map(|pos| arrived.get(pos)).copied().reduce(f64::max)
    };
    let ground = last([0.0, 1.0].map(|down| BlockPos::containing(feet - DVec3::Y * down).chunk()).into());
    let times = [ground, last(in_sight(&client, feet + DVec3::Y * 1.62)), whole];
    client.close().await;
    Ok([times[0].context("no ground")?, times[1].context("nothing in sight")?, times[2].context("no view")?])
}

/// The chunks that rays in all directions pass through or end in. They pass all but opaque blocks.
fn in_sight(client: &Client, eye: DVec3) -> BTreeSet<ChunkPos> {
    const RAYS: u32 = 20_000;
    let mut seen = BTreeSet::new();
    for ray in 0..RAYS {
        let (y, (sin, cos)) =
            (1.0 - 2.0 * f64::from(ray) / f64::from(RAYS), (f64::from(ray) * 2.399_963).sin_cos());
        let direction = DVec3::new(cos, 0.0, sin) * (1.0 - y * y).sqrt() + DVec3::Y * y;
        let mut cells = (0..).map(|step| BlockPos::containing(eye + direction * 0.5 * f64::from(step)));
        while let Some((at, block)) = cells.next().and_then(|at| Some((at, client.world().state(at)?))) {
            seen.insert(at.chunk());
            if block.look.mode == DrawMode::Opaque {
                break;
            }
        }
    }
    seen
}

/// Counts all packets in both directions, with the handshake. The daemon is restarted in between.
pub fn again() -> Result<()> {
    for radius in [12, 8] {
        let (mut daemon, mut runs) = (Daemon::start(radius)?, Vec::new());
        for number in 0..5 {
            worldd(&daemon.data_dir(), &format!("spawn {}", place(number)))?;
            let folder = tempfile::tempdir()?;
            let mut kilobytes = |change: &dyn Fn(Options) -> Result<Options>| {
                daemon.restart()?;
                let relay = Relay::udp(daemon.endpoint().quic, Link::default())?;
                block_on(async {
                    join(change(through(&relay, &daemon)?)?).await?.close().await;
                    Ok(())
                })?;
                anyhow::Ok((relay.counts().up.bytes + relay.counts().down.bytes) as f64 / 1e3)
            };
            let cached = |options: Options| Ok(options.cache(ChunkCache::open(&folder, 1 << 26)?));
            runs.push([
                kilobytes(&|it| Ok(it.dense(false)))?,
                kilobytes(&Ok)?,
                kilobytes(&cached)?,
                kilobytes(&cached)?,
            ]);
        }
        let [lz4, dense, first, again] =
            [0, 1, 2, 3].map(|n| runs.iter().map(|run| run[n]).sum::<f64>() / runs.len() as f64);
        note(
            &format!("joining at radius {radius}, kB: LZ4, dense, empty cache"),
            format!("{lz4:.0}, {dense:.0}, {first:.0}"),
        );
        report(
            "  joining again, and its share of the first",
            format!("{again:.0} kB, {:.1}%", 100.0 * again / first),
            "10%",
            again <= first / 10.0,
        );
    }
    Ok(())
}

pub fn horizon() -> Result<()> {
    let mut daemon = Daemon::start(8)?;
    for what in ["generated", "stored"] {
        if what == "stored" {
            worldd(&daemon.data_dir(), "pregen --min -1024,0,-1024 --max 1023,175,1023")?;
            daemon.restart()?;
        }
        let (bytes, seconds) = block_on(async {
            let mut client = join(daemon.options()?).await?;
            let (before, mut bytes) = (daemon.metrics()?.cpu_seconds(), u64::MAX);
            client.set_horizon(2048);
            while std::mem::replace(&mut bytes, client.stats().horizon_bytes) != bytes {
                client.run_for(Duration::from_secs(1)).await?;
            }
            Ok((bytes as f64 / 1e6, daemon.metrics()?.cpu_seconds() - before))
        })?;
        let (figure, met) = (format!("{bytes:.2} MB, {seconds:.2} s"), bytes < 2.0 && seconds < 2.0);
        report(&format!("the horizon to 2,048, {what} out to 1,024"), figure, "2 MB, 2 CPU-seconds", met);
    }
    Ok(())
}

pub fn large_world() -> Result<()> {
    let mut daemons = Vec::new();
    for reach in [512, 1620] {
        let daemon = Daemon::start(8)?;
        worldd(&daemon.data_dir(), &format!("pregen --min -{reach},-96,-{reach} --max {reach},191,{reach}"))?;
        daemons.push((daemon, Vec::new()));
    }
    for _ in 0..11 {
        for (daemon, times) in &mut daemons {
            daemon.restart()?;
            let started = Instant::now();
            block_on(async {
                join(daemon.options()?).await.map(|_| times.push(started.elapsed().as_secs_f64()))
            })?;
        }
    }
    let [small, large] = [0, 1].map(|n| median(daemons[n].1.clone()));
    report(
        "joining a world of 76,000 and of 750,000 chunks",
        format!("{small:.2} s, {large:.2} s"),
        "the same, within 15%",
        large <= small * 1.15,
    );
    Ok(())
}

fn through(relay: &Relay, daemon: &Daemon) -> Result<Options> {
    Ok(Options::new(relay.address(), daemon.endpoint().cert_sha256.parse()?))
}
