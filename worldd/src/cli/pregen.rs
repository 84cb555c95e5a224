//! `worldd pregen`: a box, tile by tile. Stored chunks are left alone, so running it again resumes it.

use parking_lot::Mutex;
use serde_json::json;
use worldd_host::check_in_world;
use worldd_voxel::{BlockBox, BlockPos};

use super::Report;
use super::args::{Cli, NewWorldArgs, Storing};
use super::progress::Progress;
use super::target::{Missing, with_world};
use crate::{Error, ErrorKind, ThreadConfig, World};

/// A square of 170 km at the height of the terrain, and some hundreds of gigabytes.
const MAX_CHUNKS: u64 = 1 << 30;

/// About this many chunks go in one request. Its light needs the columns around it too, so a larger tile wastes less,
/// but on a running daemon its commit must not keep players' edits waiting.
const TILE_CHUNKS: usize = 2560;
const REMOTE_TILE_CHUNKS: usize = 640;

pub fn run(
    cli: &Cli,
    area: BlockBox,
    threads: Option<u16>,
    storing: &Storing,
    new: &NewWorldArgs,
) -> Result<Report, Error> {
    check_in_world(area)?;
    let chunks = area.chunk_count();
    if chunks > MAX_CHUNKS {
        return Err(Error::new(
            ErrorKind::TooLarge,
            format!("the box touches {chunks} chunks, and the limit is {MAX_CHUNKS}"),
        ));
    }
    let workers = ThreadConfig { workers: threads, ..ThreadConfig::default() }.for_workers();
    let (generated, non_empty) = with_world(cli, threads, Missing::Create(new, "terrain"), |world| {
        storing.apply(world)?;
        // A second request for each worker keeps it busy while the first one's commit is synced.
        generate(world, area, if world.is_remote() { workers } else { 2 * workers })
    })?;
    let text = format!("{chunks} chunks are stored, {generated} of them new; {non_empty} hold more than air");
    Ok(Report::new(text, json!({"chunks": chunks, "non_empty_chunks": non_empty, "generated": generated})))
}

fn generate(world: &World, area: BlockBox, requests: usize) -> Result<(u64, u64), Error> {
    let tiles = tiles(area, if world.is_remote() { REMOTE_TILE_CHUNKS } else { TILE_CHUNKS });
    let (progress, tiles) = (Progress::new(area.chunk_count(), "chunks"), Mutex::new(Some(tiles)));
    let next_tile = || tiles.lock().as_mut()?.next();
    let totals = Mutex::new((0, 0));
    let work = || {
        while let Some(tile) = next_tile() {
            let (generated, non_empty) = world.pregen(tile).inspect_err(|_| *tiles.lock() = None)?;
            let mut totals = totals.lock();
            *totals = (totals.0 + generated, totals.1 + non_empty);
            progress.advance(tile.chunk_count());
        }
        Ok::<_, Error>(())
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..requests).map(|_| scope.spawn(work)).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("a request does not panic"))
    })?;
    Ok(totals.into_inner())
}

/// Squares of whole columns that cover a box.
fn tiles(area: BlockBox, chunks: usize) -> impl Iterator<Item = BlockBox> + Send {
    let side = 16 * (chunks / area.chunk_heights().count()).isqrt().max(1);
    let (min, max, last) = (area.min().chunk().origin(), area.max(), side as i32 - 1);
    let corners =
        (min.x..=max.x).step_by(side).flat_map(move |x| (min.z..=max.z).step_by(side).map(move |z| (x, z)));
    corners.filter_map(move |(x, z)| {
        area.intersection(BlockBox::new(BlockPos::new(x, min.y, z), BlockPos::new(x + last, max.y, z + last)))
    })
}
