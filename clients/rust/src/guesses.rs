//! The client's own edits, shown before the server has confirmed them.

use std::sync::OnceLock;

use foldhash::HashMap;
use worldd_voxel::{BlockKey, BlockPos, BlockTable, Chunk, ChunkPos, LocalPos, MAX_STATES, StateId};

/// Stands for a key that the table lacks. To a walker it is a full cube.
const UNKNOWN: StateId = StateId(MAX_STATES as u32);

/// Guesses lie over the server's chunks and never change them, so undoing one needs nothing from the server.
#[derive(Debug, Default)]
pub struct Guesses {
    chunks: HashMap<ChunkPos, Guessed>,
}

#[derive(Debug, Default)]
struct Guessed {
    /// Each cell's guesses with their requests, oldest first.
    cells: HashMap<LocalPos, Vec<(u64, BlockKey)>>,
    /// The server's chunk with the guesses written in, once a walker or a ray has needed it.
    patched: OnceLock<Chunk>,
}

impl Guesses {
    pub fn get(&self, at: BlockPos) -> Option<&BlockKey> {
        self.chunks.get(&at.chunk())?.cells.get(&at.local())?.last().map(|(_, key)| key)
    }

    /// The chunks that have guesses, in no order.
    pub fn places(&self) -> impl Iterator<Item = ChunkPos> {
        self.chunks.keys().copied()
    }

    /// The server's chunk as the guesses leave it.
    pub fn over<'a>(&'a self, pos: ChunkPos, chunk: &'a Chunk, table: &BlockTable) -> &'a Chunk {
        let Some(Guessed { cells, patched }) = self.chunks.get(&pos) else { return chunk };
        patched.get_or_init(|| {
            let mut chunk = chunk.clone();
            for (at, (_, key)) in cells.iter().filter_map(|(at, guesses)| Some((at, guesses.last()?))) {
                chunk.set(*at, table.id(key.as_str()).unwrap_or(UNKNOWN));
            }
            chunk
        })
    }

    /// The server's chunk has changed.
    pub fn touch(&mut self, pos: ChunkPos) {
        if let Some(guessed) = self.chunks.get_mut(&pos) {
            guessed.patched.take();
        }
    }

    pub fn add(&mut self, request: u64, cells: &[(BlockPos, BlockKey)]) {
        for (at, key) in cells {
            let guessed = self.chunks.entry(at.chunk()).or_default();
            guessed.cells.entry(at.local()).or_default().push((request, key.clone()));
            guessed.patched.take();
        }
    }

    pub fn remove(&mut self, request: u64, cells: &[(BlockPos, BlockKey)]) {
        for (at, _) in cells {
            let Some(guessed) = self.chunks.get_mut(&at.chunk()) else { continue };
            let Some(guesses) = guessed.cells.get_mut(&at.local()) else { continue };
            guesses.retain(|(made_by, _)| *made_by != request);
            guessed.patched.take();
            if guesses.is_empty() {
                guessed.cells.remove(&at.local());
            }
            if guessed.cells.is_empty() {
                self.chunks.remove(&at.chunk());
            }
        }
    }
}
