//! The three write tiers on one thread, in a room with a client, over 1,000 chunks of real terrain.
//!
//! Timed: the writes, the flush and the frames for the client, which is all that the tick does. A second figure adds
//! the encoding of every changed chunk, which the store's thread does for a commit.
//! Not timed: the client's own work, which at the end must hold the room's blocks.

mod common;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use common::{luanti, median, note, report, thread_cpu_seconds};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64;
use worldd_blocks::{Catalog, Registry};
use worldd_client::session::Session;
use worldd_client::{CertHash, Options, Transform};
use worldd_protocol::View;
use worldd_sim::{ConnectionId, Entrant, Room, RoomSettings, RoomWorld, ViewerId};
use worldd_voxel::*;

/// The daemon's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const CHUNKS: usize = 1000;
const RADIUS: u8 = 6;
const TICKS: usize = 60;

/// A write takes the block after the one that its cell got in the last tick, so each changes its cell.
const PAINTS: usize = 8;

fn main() -> Result<()> {
    // Each target is judged with the writes that it asks of one tick at 60 Hz. The other size is for comparison.
    let [first, first_large] = [167, 500].map(|writes| single_writes(writes, true));
    let [second_small, second] = [167, 500].map(|writes| single_writes(writes, false));
    let rates = [first?, second?, raw_writes()?];

    let millions = |rate: f64| format!("{:.1} M/s", rate / 1e6);
    let names = [
        "set_block, 167 a chunk each tick",
        "set_chunk_block, 500 a chunk each tick",
        "raw, every cell each tick",
    ];
    for ((name, rate), target) in names.into_iter().zip(rates).zip([10.0, 30.0, 300.0]) {
        report(name, millions(rate.in_tick), &format!("{target} M/s"), rate.in_tick >= target * 1e6);
        note("  with the commit's encoding", millions(rate.with_commit));
    }
    note("set_block, 500 a chunk each tick", millions(first_large?.in_tick));
    note("set_chunk_block, 167 a chunk each tick", millions(second_small?.in_tick));
    if let Some(luanti) = luanti::measure()? {
        let against = |ours: f64, theirs: f64| format!("{}, {:.1}×", millions(theirs), ours / theirs);
        note("Luanti's set_node, and set_block's multiple", against(rates[0].in_tick, luanti.single_writes));
        note(
            "Luanti's VoxelManip, and the raw tier's multiple",
            against(rates[2].in_tick, luanti.bulk_writes),
        );
    }
    Ok(())
}

/// Random cells. The first tier takes them in one random order over all chunks, the second chunk by chunk.
fn single_writes(per_chunk: usize, first_tier: bool) -> Result<Rates> {
    let (mut stage, mut random) = (Stage::new()?, Pcg64::seed_from_u64(1));
    let mut locals: Vec<_> = LocalPos::all().collect();
    let mut cells = Vec::new();
    for pos in &stage.chunks {
        locals.shuffle(&mut random);
        cells.extend(locals[..per_chunk].iter().map(|at| pos.block(*at)));
    }
    if first_tier {
        cells.shuffle(&mut random);
    }
    stage.measure(cells.len(), |editor, paints| {
        if first_tier {
            for (at, paint) in cells.iter().zip(paints.iter().cycle()) {
                editor.set_block(*at, *paint)?;
            }
            return Ok(());
        }
        for group in cells.chunks(per_chunk) {
            let mut chunk = editor.chunk(group[0].chunk())?;
            group
                .iter()
                .zip(paints.iter().cycle())
                .for_each(|(at, paint)| _ = chunk.set_chunk_block(at.local(), *paint));
        }
        Ok(())
    })
}

/// Every cell, in the shapes that the terrain had.
fn raw_writes() -> Result<Rates> {
    let mut stage = Stage::new()?;
    let shape = |pos: &ChunkPos| {
        let paint = |at| stage.room.grid().block(pos.block(at)).map(|state| (state.index() % PAINTS) as u8);
        Ok((*pos, LocalPos::all().map(paint).collect::<Result<Vec<_>, _>>()?))
    };
    let shapes = stage.chunks.iter().map(shape).collect::<Result<Vec<_>>>()?;
    stage.measure(CHUNKS * CHUNK_CELLS, |editor, paints| {
        for (pos, shape) in &shapes {
            let mut chunk = editor.chunk(*pos)?;
            let mut raw = chunk.raw();
            let slots = paints.map(|paint| raw.slot(paint));
            raw.cells()
                .iter_mut()
                .zip(shape)
                .for_each(|(cell, paint)| *cell = slots[usize::from(*paint) % PAINTS]);
        }
        Ok(())
    })
}

/// Writes per CPU-second.
#[derive(Clone, Copy)]
struct Rates {
    in_tick: f64,
    with_commit: f64,
}

struct Stage {
    room: Room,
    viewer: ViewerId,
    client: Session,
    chunks: Vec<ChunkPos>,
    paints: [StateId; PAINTS],
    now: Duration,
}

impl Stage {
    /// A player underground, where every chunk has several kinds of rock and ore.
    fn new() -> Result<Self> {
        let terrain = worldd_worldgen::builtin("terrain", 1, 1).expect("it is built in");
        let mut catalog = Catalog::new(Arc::new(Registry::builtin()), BlockTable::default())?;
        let mut intern = |key: String| catalog.intern(&key.parse()?);
        let states = terrain.blocks().into_iter().map(&mut intern).collect::<Result<Vec<_>, _>>()?;
        let paints =
            (0..PAINTS).map(|paint| intern(format!("paint:{paint}"))).collect::<Result<Vec<_>, _>>()?;

        let settings =
            RoomSettings { send_budget_bytes_per_second: 1_000_000_000, ..RoomSettings::default() };
        let (mut room, transform) = (
            Room::new(settings.clone(), &RoomWorld::new(Arc::new(catalog), Some(0)), None),
            Transform::at([0.0, -90.0, 0.0]),
        );
        let mut chunks = Vec::new();
        for pos in View::around(transform.position, RADIUS).nearest_first(0) {
            let mut chunk = terrain.generate(pos.column(), pos.y..=pos.y).remove(0);
            chunk.translate(&states)?;
            chunks.extend((chunk.uniform().is_none() && chunks.len() < CHUNKS).then_some(pos));
            room.load(pos, Some(Arc::new(Snapshot::new(chunk))));
        }
        ensure!(chunks.len() == CHUNKS, "only {} chunks in view are mixed", chunks.len());

        let (connection, player, name, rules) =
            (ConnectionId(1), PlayerId([0; 16]), "watcher".into(), settings.rules);
        let viewer = room.enter(&Entrant {
            tables: Vec::new(),
            connection,
            epoch: 1,
            version: 1,
            capabilities: 0,
            player,
            name,
            transform,
            view_radius: RADIUS,
            rules,
            saved: None,
            backlog: 0,
        })?;
        let client = Session::new(Options::new(([127, 0, 0, 1], 0).into(), CertHash::of(&[])), 0);
        let paints = paints.try_into().expect("there are that many");
        let mut stage = Self { room, viewer, client, chunks, paints, now: Duration::ZERO };
        stage.catch_up()?;
        Ok(stage)
    }

    /// The median of the writes per CPU-second.
    fn measure(
        &mut self,
        writes: usize,
        write: impl Fn(&mut Editor<'_>, [StateId; PAINTS]) -> Result<(), NotLoaded>,
    ) -> Result<Rates> {
        let (mut in_tick, mut with_commit) = (Vec::new(), Vec::new());
        // A client is sent to on every third tick, so three are timed together.
        for _ in 0..TICKS / 3 {
            let (mut seconds, mut commit_seconds) = (0.0, 0.0);
            for _ in 0..3 {
                self.paints.rotate_left(1);
                let started = thread_cpu_seconds();
                write(&mut self.room.edit(), self.paints)?;
                let changes = self.room.flush();
                seconds += thread_cpu_seconds() - started;
                let recorded: usize = changes.chunks.iter().map(|change| change.cells().len()).sum();
                let changed: Vec<_> = changes.chunks.iter().map(|change| change.after.clone()).collect();
                ensure!(recorded == writes, "{recorded} of {writes} writes changed their cell");
                let started = thread_cpu_seconds();
                drop(changes);
                seconds += thread_cpu_seconds() - started + self.send()?;

                let started = thread_cpu_seconds();
                changed.iter().for_each(|chunk| _ = std::hint::black_box(chunk.encoded()));
                commit_seconds += thread_cpu_seconds() - started;
            }
            in_tick.push(3.0 * writes as f64 / seconds);
            with_commit.push(3.0 * writes as f64 / (seconds + commit_seconds));
        }
        self.catch_up()?;
        Ok(Rates { in_tick: median(in_tick), with_commit: median(with_commit) })
    }

    /// Ends a tick, and returns the CPU time that the room took for it.
    fn send(&mut self) -> Result<f64> {
        let (mut sends, started) = (Vec::new(), thread_cpu_seconds());
        self.now += Duration::from_secs(1) / 60;
        self.room.end_tick();
        self.room.send(self.now, &mut sends);
        let seconds = thread_cpu_seconds() - started;
        for (channel, frame) in sends.into_iter().flat_map(|outgoing| outgoing.frames) {
            self.room.drained(self.viewer, frame.len() as u64);
            self.client.receive(channel, frame)?;
        }
        Ok(seconds)
    }

    fn catch_up(&mut self) -> Result<()> {
        (0..60).try_for_each(|_| self.send().map(drop))?;
        for pos in &self.chunks {
            let ours = self
                .room
                .grid()
                .snapshot(*pos)
                .map(|(chunk, _)| content_hash(*pos, chunk, self.room.catalog().table()));
            ensure!(
                ours.transpose()? == self.client.world().chunk(*pos).map(|chunk| chunk.hash()),
                "the client's {pos} differs"
            );
        }
        Ok(())
    }
}
