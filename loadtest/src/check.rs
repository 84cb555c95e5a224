//! The checker: do the players hold what the server holds, and does the server hold what it acknowledged?

use std::collections::BTreeSet;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;
use worldd_client::session::Session;
use worldd_client::{BlockPos, ChunkPos, ChunkView, ContentHash};
use worldd_protocol::View;

use crate::api::{Api, CONNECTIONS};
use crate::entrance::Entrance;
use crate::process::ensure_uninterrupted;
use crate::progress::Progress;
use crate::swarm::{Order, Swarm};
use crate::target::Target;
use crate::visitor::Visitors;

/// A player that differs may just lack the last news, so it is asked again after each of these pauses.
pub const RETRY_PAUSES_MS: [u64; 7] = [50, 100, 200, 400, 800, 1600, 3200];

/// These bound the memory that a check takes, and pace its progress bar.
const PLAYERS_PER_BATCH: usize = 64;
const CELLS_PER_BATCH: usize = 2048;

const MAX_EXAMPLES: usize = 3;

/// Where the checker learns what the server holds.
pub enum Reference<'a> {
    Http { api: Api, world: &'a str },
    FreshViews(Visitors<'a>),
}

/// The chunks that one player holds.
pub struct Holding {
    chunks: Vec<(ChunkPos, ContentHash)>,
    /// How many of its view's it lacks.
    missing: usize,
    center: ChunkPos,
}

/// The outcome of a check.
#[derive(Default, Serialize, Deserialize)]
pub struct Findings {
    pub right: u64,
    pub wrong: u64,
    examples: Vec<String>,
}

type Hashes = HashMap<ChunkPos, ContentHash>;

/// Compares the chunks that each player shows with the server's. The players must be at rest.
pub fn chunks(swarm: &Swarm, reference: &Reference<'_>) -> Result<Findings> {
    let mut progress = Progress::new("checking chunks", swarm.size() as u64);
    let (mut findings, mut hashes) = (Findings::default(), Hashes::default());
    let (mut unchecked, mut pauses) = (swarm.players(), RETRY_PAUSES_MS.into_iter());
    let mut done = 0;
    while !unchecked.is_empty() {
        let (pause, mut doubted) = (pauses.next(), Vec::new());
        for players in std::mem::take(&mut unchecked).chunks(PLAYERS_PER_BATCH) {
            ensure_uninterrupted()?;
            progress.show(done, "players");
            let holdings = swarm.ask(players, Order::Show);
            reference.complete(&mut hashes, &holdings)?;
            for (player, holding) in holdings {
                let differing: Vec<_> = holding.differing(&hashes).collect();
                if pause.is_some() && (holding.missing > 0 || !differing.is_empty()) {
                    unchecked.push(player);
                    doubted.extend(differing);
                    continue;
                }
                done += 1;
                findings.right += (holding.chunks.len() - differing.len()) as u64;
                for chunk in differing {
                    findings
                        .fault(1, || format!("player {player} has another chunk {chunk} than the server"));
                }
                findings
                    .fault(holding.missing, || format!("player {player} lacks {} chunks", holding.missing));
            }
        }
        if let Some(pause) = pause.filter(|_| !unchecked.is_empty()) {
            // It may be the server's side that has moved on.
            doubted.iter().for_each(|chunk| _ = hashes.remove(chunk));
            thread::sleep(Duration::from_millis(pause));
        }
    }
    Ok(findings)
}

/// Reads back each cell that an acknowledged edit wrote last.
pub fn edits(expected: &[(BlockPos, String)], reference: &Reference<'_>) -> Result<Findings> {
    let (mut progress, mut findings) =
        (Progress::new("checking edits", expected.len() as u64), Findings::default());
    for batch in expected.chunks(CELLS_PER_BATCH) {
        ensure_uninterrupted()?;
        progress.show(findings.right + findings.wrong, "cells");
        let cells: Vec<_> = batch.iter().map(|(at, _)| *at).collect();
        for ((at, written), found) in batch.iter().zip(reference.blocks(&cells)?) {
            if found == *written {
                findings.right += 1;
            } else {
                findings.fault(1, || format!("{at} holds {found}, not {written}"));
            }
        }
    }
    Ok(findings)
}

impl<'a> Reference<'a> {
    pub fn new(target: &Target, entrance: &'a Entrance, runtime: &'a Handle) -> Result<Self> {
        if target.token().is_none() {
            return Ok(Self::FreshViews(Visitors { runtime, entrance }));
        }
        let (api, world) = (target.api(), &*entrance.room);
        // Better to learn now than after the run.
        api.hashes(world, &[ChunkPos::default()])
            .context("the checker needs the HTTP API, which --http names")?;
        Ok(Self::Http { api, world })
    }

    /// Adds the server's hashes of those held chunks that are not known yet.
    fn complete(&self, hashes: &mut Hashes, holdings: &[(usize, Holding)]) -> Result<()> {
        let is_unknown = |chunk: &ChunkPos| !hashes.contains_key(chunk);
        let holdings = holdings.iter().map(|(_, holding)| holding);
        match self {
            Self::Http { api, world } => {
                let unknown: BTreeSet<_> = holdings.flat_map(Holding::places).filter(is_unknown).collect();
                let unknown = Vec::from_iter(unknown);
                hashes.extend(unknown.iter().copied().zip(api.hashes(world, &unknown)?));
            }
            Self::FreshViews(visitors) => {
                let unvisited = holdings.filter(|holding| holding.places().any(|chunk| is_unknown(&chunk)));
                let centers: BTreeSet<_> = unvisited.map(|holding| holding.center).collect();
                hashes.extend(visitors.hashes(&Vec::from_iter(centers))?);
            }
        }
        Ok(())
    }

    fn blocks(&self, cells: &[BlockPos]) -> Result<Vec<String>> {
        let (api, world) = match self {
            Self::Http { api, world } => (api, world),
            Self::FreshViews(visitors) => return visitors.blocks(cells),
        };
        // A server that others still play on answers each connection only once a tick.
        let read =
            |cells: &[BlockPos]| cells.iter().map(|at| api.block(world, *at)).collect::<Result<Vec<_>>>();
        thread::scope(|scope| {
            let shares = cells.chunks(cells.len().div_ceil(CONNECTIONS));
            let readers: Vec<_> = shares.map(|cells| scope.spawn(move || read(cells))).collect();
            let blocks = readers.into_iter().map(|reader| reader.join().expect("a reader does not panic"));
            Ok(blocks.collect::<Result<Vec<_>>>()?.concat())
        })
    }
}

impl Holding {
    /// A player that skims shows only the chunks next to it, where its neighbours have built, since each that it
    /// shows has to be decoded.
    pub fn of(session: &Session, is_verified: bool) -> Self {
        let world = session.world();
        let Some(view) = world.view() else {
            return Self { chunks: vec![], missing: 1, center: ChunkPos::default() };
        };
        let shown = if is_verified { view } else { View { radius: 1, ..view } };
        let hashed = |chunk: ChunkView<'_>| (chunk.pos(), chunk.hash());
        let chunks: Vec<_> = match is_verified {
            true => world.chunks().map(hashed).collect(),
            false => shown.nearest_first(0).filter_map(|pos| world.chunk(pos)).map(hashed).collect(),
        };
        // Counted apart from `has_view`, which is content with a chunk that the server can't read.
        let missing = shown.chunk_count().saturating_sub(chunks.len()).max(usize::from(!session.has_view()));
        Self { chunks, missing, center: view.center }
    }

    fn places(&self) -> impl Iterator<Item = ChunkPos> {
        self.chunks.iter().map(|(chunk, _)| *chunk)
    }

    fn differing(&self, hashes: &Hashes) -> impl Iterator<Item = ChunkPos> {
        self.chunks.iter().filter(|(chunk, hash)| hashes.get(chunk) != Some(hash)).map(|(chunk, _)| *chunk)
    }
}

impl Findings {
    /// A line that starts with `what`, unless nothing was wrong.
    pub fn describe(&self, what: &str) -> Option<String> {
        (self.wrong > 0).then(|| format!("{what}: {}; {}", self.wrong, self.examples.join("; ")))
    }

    pub fn absorb(&mut self, other: Self) {
        (self.right, self.wrong) =
            (self.right.saturating_add(other.right), self.wrong.saturating_add(other.wrong));
        self.examples.extend(other.examples);
        self.examples.truncate(MAX_EXAMPLES);
    }

    pub fn fault(&mut self, count: usize, example: impl FnOnce() -> String) {
        self.wrong += count as u64;
        if count > 0 && self.examples.len() < MAX_EXAMPLES {
            self.examples.push(example());
        }
    }
}
