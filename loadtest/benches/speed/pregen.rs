//! `worldd pregen` against Luanti's map generator, on the same box.

use std::time::Instant;

use anyhow::Result;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use worldd_chunk_store::{RocksDatabase, WorldStore};
use worldd_voxel::BlockBox;

use crate::common::{luanti, median, note, number, report};
use crate::worldd;

const LUANTIS_BOX: &str = "--min -192,-32,-192 --max 207,127,207";

const SEEDS: std::ops::Range<u64> = 0..9;

pub fn run() -> Result<()> {
    let (mut rates, mut worst_share, mut fewest_kinds) = (Vec::new(), 0f64, usize::MAX);
    for seed in SEEDS {
        let folder = tempfile::tempdir()?;
        let before = children_cpu_seconds()?;
        let chunks =
            number(&worldd(folder.path(), &format!("pregen {LUANTIS_BOX} --seed {seed}"))?, "/generated")?;
        rates.push(chunks / (children_cpu_seconds()? - before));

        let database = RocksDatabase::open(&folder.path().join("store"))?;
        let (mut uniform, mut kinds) = (0, std::collections::BTreeSet::new());
        let world = WorldStore::open(&database, "main")?.expect("pregen has made it");
        let table = world.read().table()?;
        world.read().scan(BlockBox::WORLD, &mut |_, chunk| {
            uniform += u32::from(chunk.uniform().is_some());
            kinds.extend(chunk.counts().filter_map(|(state, _)| Some(table.key(state)?.name())));
            Ok(())
        })?;
        (worst_share, fewest_kinds) =
            (worst_share.max(f64::from(uniform) / chunks), fewest_kinds.min(kinds.len()));
    }

    let rate = median(rates);
    note("pregen, lit and stored: chunks per CPU-second", format!("{rate:.0}"));
    report(
        "one-block chunks, worst seed",
        format!("{:.0}%", 100.0 * worst_share),
        "64% or fewer",
        worst_share <= 0.64,
    );
    report("kinds of block, worst seed", fewest_kinds.to_string(), "30 or more", fewest_kinds >= 30);
    if let Some(luanti) = luanti::measure()? {
        note(
            &format!("Luanti {}: chunks per CPU-second", luanti.version),
            format!("{:.0}", luanti.chunks_generated),
        );
        note(
            "its one-block chunks and kinds",
            format!("{:.0}%, {}", 100.0 * luanti.one_block_share, luanti.kinds),
        );
        let ratio = rate / luanti.chunks_generated;
        report("pregen against Luanti", format!("{ratio:.1}×"), "10×", ratio >= 10.0);
    }
    let mut gains = [Vec::new(), Vec::new()];
    for _ in 0..5 {
        let one = wall_seconds(1)?;
        gains[0].push(one / wall_seconds(2)?);
        let other = std::thread::spawn(|| wall_seconds(1));
        gains[1].push(2.0 * one / wall_seconds(1)?.max(other.join().expect("it does not panic")?));
    }
    let [threads, programs] = gains.map(median);
    report("on two threads against one, by the clock", format!("{threads:.2}×"), "1.8×", threads >= 1.8);
    note("  two separate programs against one", format!("{programs:.2}×"));
    Ok(())
}

/// For a box nine times the size, so that the start of the program counts for little.
fn wall_seconds(threads: u32) -> Result<f64> {
    let (folder, started) = (tempfile::tempdir()?, Instant::now());
    worldd(folder.path(), &format!("pregen --min -592,-32,-592 --max 607,127,607 --threads {threads}"))?;
    Ok(started.elapsed().as_secs_f64())
}

/// All threads of all finished child processes, from their start to their exit.
fn children_cpu_seconds() -> Result<f64> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}
