//! `worldd pregen` against Luanti's map generator, on the same box.

mod common;

use std::process::Command;

use anyhow::Result;
use common::{json_of, luanti, median, note, number, report};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use worldd_chunk_store::{RocksDatabase, WorldStore};
use worldd_loadtest::Daemon;
use worldd_voxel::BlockBox;

const SEEDS: std::ops::Range<u64> = 0..9;

fn main() -> Result<()> {
    let (mut rates, mut worst_share, mut fewest_kinds) = (Vec::new(), 0f64, usize::MAX);
    for seed in SEEDS {
        let folder = tempfile::tempdir()?;
        let mut pregen = Command::new(Daemon::binary()?);
        pregen.args([
            "pregen",
            "--min",
            "-192,-32,-192",
            "--max",
            "207,127,207",
            "--seed",
            &seed.to_string(),
        ]);
        let before = children_cpu_seconds()?;
        let chunks = number(&json_of(pregen.arg("--data").arg(folder.path()))?, "/generated")?;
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
        report("pregen against Luanti", format!("{ratio:.1}×"), "5×", ratio >= 5.0);
    }
    Ok(())
}

/// All threads of all finished child processes, from their start to their exit.
fn children_cpu_seconds() -> Result<f64> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}
