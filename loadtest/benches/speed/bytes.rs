//! The dense code against LZ4, on the worlds in `WORLDD_SAMPLES` and on generated terrain.

use std::hint::black_box;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use worldd_chunk_store::{RocksDatabase, WorldStore};
use worldd_voxel::{BlockBox, Chunk};

use crate::common::{json_of, median, note, number, report, thread_cpu_seconds};
use crate::worldd;

const HEADLINE: &str = "mca/1.21.11";
const OTHERS: [&str; 5] = [
    "mca/1.16",
    "mca/1.14.4",
    "schem/interieur_v2.schem",
    "schem/terrain_2x2_v3.schem",
    "vox/multiple_model_scene.vox",
];

pub fn run() -> Result<()> {
    let terrain = tempfile::tempdir()?;
    worldd(terrain.path(), "pregen --min -192,-32,-192 --max 207,127,207 --seed 7 --dense")?;
    note_sizes("terrain of seed 7", terrain.path())?;
    let Some(samples) = std::env::var_os("WORLDD_SAMPLES") else {
        println!("WORLDD_SAMPLES is not set, so the imported worlds are skipped");
        return time_codecs(terrain.path());
    };
    let import = |name: &str, flags: &[&str]| {
        let (folder, mut command) =
            (tempfile::tempdir()?, std::process::Command::new(worldd_loadtest::Daemon::binary()?));
        json_of(
            command
                .arg("import")
                .arg(Path::new(&samples).join(name))
                .args(flags)
                .arg("--data")
                .arg(folder.path()),
        )?;
        anyhow::Ok(folder)
    };
    for name in OTHERS {
        note_sizes(name, import(name, &["--dense"])?.path())?;
    }

    let (dense, plain) = (import(HEADLINE, &["--dense"])?, import(HEADLINE, &[])?);
    let stats = worldd(dense.path(), "stats --compact")?;
    let [lz4, wire] = wire_bytes(&stats)?;
    report(
        &format!("{HEADLINE}: bytes per chunk, LZ4 and dense"),
        format!("{lz4:.0}, {wire:.0}"),
        "260",
        wire <= 260.0,
    );
    time_codecs(dense.path())?;
    let on_disk = |data: &Path| {
        let stats = worldd(data, "stats --compact")?;
        anyhow::Ok(number(&stats, "/disk_bytes")? / number(&stats, "/non_empty_chunks")?)
    };
    let (disk, default) = (on_disk(dense.path())?, on_disk(plain.path())?);
    report(
        "on disk with its history, default and dense",
        format!("{default:.0}, {disk:.0}"),
        "under 330",
        disk < 330.0,
    );
    note("  what its light adds, if `pregen` stores that", format!("{:.0}", light_on_disk(dense.path())?));
    for (name, folder) in [("default", plain), ("dense", dense)] {
        note(
            &format!("  loading it, {name}: chunks per CPU-second"),
            format!("{:.0}", crate::loading::scan_rate(folder.path())?),
        );
    }
    Ok(())
}

fn wire_bytes(stats: &serde_json::Value) -> Result<[f64; 2]> {
    let wire = &stats["wire_bytes_per_non_empty_chunk"];
    Ok([number(wire, "/lz4")?, number(wire, "/dense")?])
}

fn note_sizes(name: &str, data: &Path) -> Result<()> {
    let [lz4, dense] = wire_bytes(&worldd(data, "stats")?)?;
    note(&format!("{name}: LZ4 and dense"), format!("{lz4:.0}, {dense:.0}"));
    Ok(())
}

/// The light of the columns that have blocks, for each chunk that has.
fn light_on_disk(data: &Path) -> Result<f64> {
    let (census, copy) = (worldd(data, "census")?, "--world lit");
    let corner = |end: &str| census[end].to_string().replace(['[', ']'], "");
    worldd(data, "fork lit")?;
    worldd(data, &format!("pregen --min {} --max {} {copy}", corner("min"), corner("max")))?;
    let database = RocksDatabase::open(&data.join("store"))?;
    let world = WorldStore::open(&database, "lit")?.context("the fork is gone")?;
    let (mut columns, reader) = (std::collections::BTreeSet::new(), world.read());
    reader.scan(BlockBox::WORLD, &mut |pos, chunk| {
        columns.extend((!chunk.is_empty()).then_some(pos.column()));
        Ok(())
    })?;
    let bytes: usize =
        columns.into_iter().filter_map(|column| reader.light(column)).map(|light| light.len()).sum();
    Ok(bytes as f64 / number(&census, "/non_empty_chunks")?)
}

fn time_codecs(data: &Path) -> Result<()> {
    let (database, mut chunks) = (RocksDatabase::open(&data.join("store"))?, Vec::new());
    WorldStore::open(&database, "main")?.context("there is no world")?.read().scan(
        BlockBox::WORLD,
        &mut |_, chunk| {
            chunks.extend(chunk.uniform().is_none().then(|| Chunk::clone(chunk)));
            Ok(())
        },
    )?;
    let micros = |each: &dyn Fn(usize)| {
        let round = |_| {
            let started = thread_cpu_seconds();
            (0..chunks.len()).for_each(each);
            (thread_cpu_seconds() - started) * 1e6 / chunks.len() as f64
        };
        median((0..5).map(round).collect())
    };
    let time = |encode: fn(&Chunk) -> Vec<u8>| {
        let encoded: Vec<_> = chunks.iter().map(encode).collect();
        ensure!(
            encoded.iter().zip(&chunks).all(|(bytes, chunk)| Chunk::decode(bytes).as_ref() == Ok(chunk)),
            "a chunk differs"
        );
        Ok([
            micros(&|n| _ = black_box(encode(&chunks[n]))),
            micros(&|n| _ = black_box(Chunk::decode(&encoded[n]))),
        ])
    };
    let (lz4, dense) =
        (time(Chunk::encode)?, time(|chunk| chunk.encode_dense().unwrap_or_else(|| chunk.encode()))?);
    for ((what, dense), lz4) in ["encoding", "decoding"].into_iter().zip(dense).zip(lz4) {
        report(
            &format!("dense {what} of a mixed chunk, and against LZ4"),
            format!("{dense:.0} µs, {:.0}×", dense / lz4),
            "150 µs",
            dense <= 150.0,
        );
    }
    Ok(())
}
