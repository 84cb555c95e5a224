//! Loading Luanti's box from a store that has just been opened.

use std::hint::black_box;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use worldd_chunk_store::{RocksDatabase, WorldStore};
use worldd_host::{AdminRequest, Change, Program};
use worldd_voxel::{BlockBox, LocalPos};

use crate::common::host::LocalHost;
use crate::common::{luanti, median, note, process_cpu_seconds, report};
use crate::worldd;

pub fn run() -> Result<()> {
    let rate = median((0..9).map(room_rate).collect::<Result<_>>()?);
    note("loading into a room: chunks per CPU-second", format!("{rate:.0}"));
    if let Some(luanti) = luanti::measure_loading()? {
        note(
            "Luanti: the same, and bytes of memory for each",
            format!("{:.0}, {:.0}", luanti.chunks_loaded, luanti.chunk_bytes),
        );
        let ratio = rate / luanti.chunks_loaded;
        report("loading against Luanti", format!("{ratio:.1}×"), "8×", ratio >= 8.0);
    }
    Ok(())
}

/// From the request until an edit can run on the decoded chunks, with all of the host's ticks and work. A room loads whole
/// slabs, so the box reaches two chunks of rock further down than Luanti's.
fn room_rate(seed: u64) -> Result<f64> {
    let (folder, area) =
        (tempfile::tempdir()?, BlockBox::new([-192, -64, -192].into(), [207, 127, 207].into()));
    worldd(folder.path(), &format!("pregen --min {} --max {} --seed {seed}", area.min(), area.max()))?;
    let (mut host, (done, times)) = (LocalHost::open(folder)?, std::sync::mpsc::channel());
    let started = process_cpu_seconds();
    let program = Program(Box::new(move |_, _| _ = done.send(process_cpu_seconds() - started)));
    // An edit has the chunks around its box loaded too.
    let inner = BlockBox::new(area.min().offset(16, 16, 16), area.max().offset(-16, -16, -16));
    let change = Change::Run { area: inner, blocks: Vec::new(), bulk: true, program };
    host.ask(AdminRequest::Edit { key: None, change })?;
    let loaded = host.stats().chunks_loaded;
    ensure!(loaded == area.chunk_count(), "{loaded} chunks have loaded");
    Ok(loaded as f64 / times.try_recv()?)
}

/// Reading and decoding all that is stored, with no room.
pub fn scan_rate(data: &Path) -> Result<f64> {
    let database = RocksDatabase::open(&data.join("store"))?;
    let (world, mut chunks) = (WorldStore::open(&database, "main")?.context("there is no world")?, 0);
    let started = process_cpu_seconds();
    world.read().scan(BlockBox::WORLD, &mut |_, chunk| {
        black_box(chunk.get(LocalPos::new(1, 2, 3)));
        chunks += 1;
        Ok(())
    })?;
    Ok(f64::from(chunks) / (process_cpu_seconds() - started))
}
