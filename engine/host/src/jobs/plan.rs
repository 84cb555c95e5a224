//! Working out, on a worker, which chunks a job will write and how.

use std::collections::BTreeSet;
use std::sync::{Arc, Weak};

use foldhash::HashSet;
use worldd_blocks::Catalog;
use worldd_chunk_store::{Author, StoreError, WorldReader};
use worldd_edit::{Context, Edit, Op};
use worldd_protocol::{Ack, Refusal, RefusalCode};
use worldd_sim::Reservation;
use worldd_voxel::{BlockBox, BlockKey, BlockPos, ChunkPos, Face};

use super::Order;
use crate::error::{bad_edit, unreadable};
use crate::history::{self, Revert};
use crate::keeper::NodePlan;
use crate::source::Source;
use crate::{AdminReply, ErrorKind, clipboard, extract};

/// A few milliseconds of a worker, and at most some hundreds of kilobytes in a commit.
const CHUNKS_PER_PIECE: usize = 128;

#[derive(Debug)]
pub struct Planning {
    pub order: Order,
    pub author: Author,
    /// The last edit that the job may take back.
    pub until: u64,
    pub seed: u64,
    pub catalog: Arc<Catalog>,
    pub wanted: Weak<()>,
}

#[derive(Debug)]
pub enum Planned {
    /// With the keys that the table may lack.
    Edit(Arc<Blueprint>, Vec<BlockKey>),
    /// Whose it is, an encoded volume, and the answer once that is durable.
    Clipboard(Author, Vec<u8>, AdminReply),
}

#[derive(Debug)]
pub struct Blueprint {
    pub recipe: Recipe,
    /// The chunks that the recipe writes.
    pub written: HashSet<ChunkPos>,
    /// Those and the ones that settling may change, with neighbours together.
    pub chunks: Vec<ChunkPos>,
    /// Those and the ones that the recipe reads. It is empty for a dry run.
    pub reserved: HashSet<ChunkPos>,
    pub nodes: NodePlan,
    pub is_dry: bool,
}

#[derive(Debug)]
pub enum Recipe {
    Ops(Edit),
    Revert(Revert),
}

impl Blueprint {
    pub fn pieces(&self) -> usize {
        self.chunks.len().div_ceil(CHUNKS_PER_PIECE)
    }

    /// Whether it takes longer than a player should wait for an answer.
    pub fn is_long(&self) -> bool {
        self.pieces() > 2
    }

    pub fn piece(&self, number: u32) -> &[ChunkPos] {
        self.chunks.chunks(CHUNKS_PER_PIECE).nth(number as usize).unwrap_or_default()
    }
}

impl Reservation for Blueprint {
    fn holds(&self, pos: ChunkPos) -> bool {
        self.reserved.contains(&pos)
    }
}

impl Recipe {
    pub fn settles(&self) -> bool {
        match self {
            Self::Ops(edit) => edit.settles(),
            Self::Revert(revert) => revert.settles,
        }
    }
}

impl Planning {
    pub fn run(self, source: &Source, reader: &WorldReader<'_>) -> Result<Planned, Refusal> {
        let proceed =
            || self.wanted.upgrade().map(drop).ok_or_else(|| StoreError::Engine("the job has ended".into()));
        proceed().map_err(unreadable)?;
        let reverting = |(revert, chunks): (Revert, Vec<ChunkPos>)| {
            (Recipe::Revert(revert), chunks.into_iter().map(ChunkPos::bounds).collect::<Vec<_>>())
        };
        let (recipe, writes) = match &self.order {
            Order::Copy(area) => {
                let (volume, reply) = copy(source, reader, *area, &proceed)?;
                return Ok(Planned::Clipboard(self.author, volume, reply));
            }
            Order::Load(owner, file) => {
                let loaded = Arc::new(clipboard::from_file(file, self.catalog.registry())?);
                return Ok(Planned::Clipboard(*owner, loaded.encoded.clone(), AdminReply::Clipboard(loaded)));
            }
            Order::Ops(ops, active) => {
                let edit = self.edit(reader, ops, active.clone())?;
                let writes = edit.writes();
                (Recipe::Ops(edit), writes)
            }
            Order::Undo(edit) => reverting(history::undo(reader, self.author, *edit, self.until)?),
            Order::Redo => reverting(history::redo(reader, self.author, self.until)?),
            Order::Rollback(rollback, since) => reverting(rollback.plan(reader, *since, self.until)?),
        };
        let written: HashSet<_> = writes.iter().flat_map(|area| area.chunks()).collect();
        let mut chunks: Vec<_> = written.iter().copied().collect();
        if recipe.settles() {
            chunks.extend(self.reactive_neighbours(reader, &writes, &written));
        }
        chunks.sort_unstable_by_key(|pos| (pos.x >> 2, pos.z >> 2, *pos));

        let (reads, keys, nodes) = match &recipe {
            Recipe::Ops(edit) => {
                let (pastes, mut keys) =
                    (edit.pasted_nodes().map_err(bad_edit)?, edit.missing_keys(&self.catalog));
                keys.extend(pastes.iter().flat_map(|paste| paste.keys()).cloned());
                (edit.reads(), keys, NodePlan::Paste(pastes))
            }
            Recipe::Revert(revert) => {
                let states = reader.meta().map_err(unreadable)?.block_states as usize;
                (Vec::new(), Vec::new(), NodePlan::revert(reader, revert, states).map_err(unreadable)?)
            }
        };
        let is_dry = matches!(&self.order, Order::Rollback(rollback, _) if rollback.dry_run);
        let used = chunks.iter().copied().chain(reads.into_iter().flat_map(BlockBox::chunks));
        let reserved = used.filter(|_| !is_dry).collect();
        Ok(Planned::Edit(Arc::new(Blueprint { recipe, written, chunks, reserved, nodes, is_dry }), keys))
    }

    fn edit(&self, reader: &WorldReader<'_>, ops: &[Op], active: Option<BlockKey>) -> Result<Edit, Refusal> {
        let mut context = Context { seed: self.seed, active, ..Context::default() };
        if ops.iter().any(Op::needs_clipboard) {
            let empty = || Refusal::new(RefusalCode::Nothing, "the clipboard is empty; copy a box first");
            context.clipboard =
                Some(Arc::new(reader.clipboard(self.author).map_err(unreadable)?.ok_or_else(empty)?));
        }
        Edit::new(ops, &self.catalog, &context).map_err(bad_edit)
    }

    /// The other chunks that settling may change: those above, into which a door can grow, and those beside and
    /// below that hold a block which reacts. The rest stay free for others to build in.
    fn reactive_neighbours(
        &self,
        reader: &WorldReader<'_>,
        writes: &[BlockBox],
        written: &HashSet<ChunkPos>,
    ) -> BTreeSet<ChunkPos> {
        let beyond = |face: Face| {
            let side = move |area: &BlockBox| {
                let (min, max) = (area.min(), area.max());
                let layer = match face {
                    Face::West => BlockBox::new(min, BlockPos { x: min.x, ..max }),
                    Face::East => BlockBox::new(BlockPos { x: max.x, ..min }, max),
                    Face::Down => BlockBox::new(min, BlockPos { y: min.y, ..max }),
                    Face::Up => BlockBox::new(BlockPos { y: max.y, ..min }, max),
                    Face::North => BlockBox::new(min, BlockPos { z: min.z, ..max }),
                    Face::South => BlockBox::new(BlockPos { z: max.z, ..min }, max),
                };
                BlockBox::new(face.beyond(layer.min()), face.beyond(layer.max())).chunks()
            };
            writes.iter().flat_map(side).filter(|pos| pos.in_world() && !written.contains(pos))
        };
        let reacts = |pos: &ChunkPos| {
            let stored = reader.chunks(pos.column(), pos.y..=pos.y).remove(0).ok().flatten();
            let is_reactive =
                |state| self.catalog.table().key(state).is_none() || self.catalog.is_reactive(state);
            stored.is_some_and(|chunk| chunk.counts().any(|(state, _)| is_reactive(state)))
        };
        let others: BTreeSet<_> = Face::SIDES.into_iter().chain([Face::Down]).flat_map(beyond).collect();
        others.into_iter().filter(reacts).chain(beyond(Face::Up)).collect()
    }
}

fn copy(
    source: &Source,
    reader: &WorldReader<'_>,
    area: BlockBox,
    proceed: extract::Proceed<'_>,
) -> Result<(Vec<u8>, AdminReply), Refusal> {
    let volume = extract::volume(source, reader, area, proceed).map_err(|error| match error.kind {
        ErrorKind::TooLarge => Refusal::new(RefusalCode::TooLarge, error),
        _ => unreadable(error),
    })?;
    let (bytes, cells) = (clipboard::encode(&volume, "the box", "export it to a file")?, volume.non_air());
    Ok((bytes, AdminReply::Edited(Ack::new(0, cells))))
}
