//! Making one piece of a job, on a worker, from the store alone.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::sync::Arc;

use foldhash::HashMap;
use worldd_blocks::Catalog;
use worldd_chunk_store::{Before, Piece, WorldReader};
use worldd_edit::Evaluation;
use worldd_protocol::Refusal;
use worldd_voxel::{Chunk, ChunkPos, Snapshot};

use super::plan::{Blueprint, Recipe};
use crate::access::Permit;
use crate::apply::count_changed;
use crate::error::unreadable;
use crate::history::Reverting;
use crate::source::Source;

#[derive(Debug, Default)]
pub struct Worked {
    pub piece: Piece,
    /// The chunks in it.
    pub chunks: Vec<ChunkPos>,
    /// The cells that differ, and those of them that hold another block.
    pub cells: u64,
    pub changed: u64,
    pub skipped: u64,
}

#[derive(Debug)]
pub struct PieceTask {
    pub blueprint: Arc<Blueprint>,
    pub catalog: Arc<Catalog>,
    pub permit: Option<Permit>,
    pub number: u32,
    pub keeps_history: bool,
    pub dense: bool,
}

impl PieceTask {
    pub fn run(&self, source: &Source, reader: &WorldReader<'_>) -> Result<Worked, Refusal> {
        let Self { ref blueprint, ref catalog, ref permit, number, keeps_history, dense } = *self;
        let (chunks, world) = (blueprint.piece(number), Stored::new(source, reader, catalog));
        world.fetch(chunks);
        let before = |pos| world.needed(pos);
        let maker = match &blueprint.recipe {
            Recipe::Ops(edit) => Maker::Ops(Box::new(edit.on(catalog, &before))),
            Recipe::Revert(revert) => Maker::Revert(Reverting::new(revert, reader, catalog)),
        };
        let (mut draft, mut worked) =
            (Draft { world: &world, blueprint, maker, made: HashMap::default() }, Worked::default());
        for &pos in chunks {
            let Some((Held(before), Held(mut after))) = draft.chunk(pos) else { continue };
            worked.skipped += draft.made.get(&pos).map_or(0, |(_, skipped)| *skipped);
            if let Some(permit) = permit {
                permit.check_chunk(
                    catalog,
                    pos,
                    [&before, &after],
                    matches!(blueprint.recipe, Recipe::Ops(_)),
                )?;
            }
            let mut settled = if blueprint.recipe.settles() {
                catalog.settle(pos.bounds(), |pos| draft.chunk(pos))
            } else {
                Vec::new()
            };
            permit.iter().for_each(|permit| permit.limit_settling(catalog, pos, &after, &mut settled));
            if !settled.is_empty() {
                let mut chunk = Chunk::clone(&after);
                settled.into_iter().for_each(|(at, state)| _ = chunk.set(at, state));
                after = Arc::new(Snapshot::new(chunk));
            }
            let cells = before.diff(&after);
            if !cells.is_empty() {
                worked.changed += count_changed(catalog, &before, &after, &cells);
                worked.cells += cells.len() as u64;
                worked.chunks.push(pos);
                worked.piece.push(
                    pos,
                    after.stored(dense),
                    &if keeps_history { Before::encode(&before, &cells) } else { Vec::new() },
                );
            }
        }
        world.failure.take().map_or(Ok(worked), Err)
    }
}

/// The world before the job.
struct Stored<'a> {
    source: &'a Source,
    reader: &'a WorldReader<'a>,
    states: usize,
    chunks: RefCell<HashMap<ChunkPos, Result<Arc<Snapshot>, Refusal>>>,
    failure: RefCell<Option<Refusal>>,
}

impl<'a> Stored<'a> {
    fn new(source: &'a Source, reader: &'a WorldReader<'a>, catalog: &Catalog) -> Self {
        Self {
            source,
            reader,
            states: catalog.optics().len(),
            chunks: RefCell::default(),
            failure: RefCell::default(),
        }
    }

    fn fetch(&self, chunks: &[ChunkPos]) {
        let checked = |chunk: Snapshot| match chunk.fits_table(self.states) {
            true => Ok(Arc::new(chunk)),
            // Only a neighbour that is not reserved can gain a block in the meantime.
            false => Err(unreadable("a chunk has changed while it was read")),
        };
        let found = self.source.listed(self.reader, chunks);
        self.chunks
            .borrow_mut()
            .extend(found.map(|(pos, found)| (pos, found.map_err(unreadable).and_then(checked))));
    }

    fn get(&self, pos: ChunkPos) -> Result<Arc<Snapshot>, Refusal> {
        if !self.chunks.borrow().contains_key(&pos) {
            self.fetch(&[pos]);
        }
        self.chunks.borrow()[&pos].clone()
    }

    /// A chunk without which the job fails.
    fn needed(&self, pos: ChunkPos) -> Arc<Snapshot> {
        self.get(pos).unwrap_or_else(|refusal| {
            self.fail(refusal);
            Arc::new(Snapshot::new(Chunk::AIR))
        })
    }

    fn fail(&self, refusal: Refusal) {
        self.failure.borrow_mut().get_or_insert(refusal);
    }
}

/// The world after the job's writes, before they have settled.
struct Draft<'a> {
    world: &'a Stored<'a>,
    blueprint: &'a Blueprint,
    maker: Maker<'a>,
    /// Each chunk, and how many of its cells a revert left alone.
    made: HashMap<ChunkPos, (Arc<Snapshot>, u64)>,
}

enum Maker<'a> {
    Ops(Box<Evaluation<'a>>),
    Revert(Reverting<'a>),
}

struct Held(Arc<Snapshot>);

impl Borrow<Chunk> for Held {
    fn borrow(&self) -> &Chunk {
        &self.0
    }
}

impl Draft<'_> {
    /// A chunk before and after, unless it is one that the job does not write and that can't be read.
    fn chunk(&mut self, pos: ChunkPos) -> Option<(Held, Held)> {
        if !self.blueprint.written.contains(&pos) {
            let chunk = pos.in_world().then(|| self.world.get(pos))?.ok()?;
            return Some((Held(chunk.clone()), Held(chunk)));
        }
        let before = self.world.needed(pos);
        let (after, _) = self.made.entry(pos).or_insert_with(|| match &mut self.maker {
            Maker::Ops(evaluation) => (evaluation.after(pos).unwrap_or_else(|| before.clone()), 0),
            Maker::Revert(reverting) => match reverting.chunk(pos, &before) {
                Ok((chunk, skipped)) => (Arc::new(Snapshot::new(chunk)), skipped),
                Err(error) => {
                    self.world.fail(unreadable(error));
                    (before.clone(), 0)
                }
            },
        });
        Some((Held(before), Held(after.clone())))
    }
}
