//! Taking edits back, a chunk at a time, and leaving alone the cells that others have changed since.

use std::collections::hash_map::Entry;
use std::ops::RangeInclusive;

use foldhash::HashMap;
use worldd_blocks::Catalog;
use worldd_chunk_store::{Author, Before, EditKind, StoreError, WorldReader};
use worldd_voxel::{BlockBox, CellSet, Chunk, ChunkPos};

/// Which edits to take back, and where.
#[derive(Clone, Debug)]
pub struct Revert {
    pub edits: RangeInclusive<u64>,
    /// `None` for everybody's.
    pub author: Option<Author>,
    pub area: BlockBox,
    /// What the edit that does this is recorded as.
    pub kind: EditKind,
    /// Whether other edits may stand beside the restored cells. If none does, the old states are exact as they are.
    pub settles: bool,
}

/// A [`Revert`] at work on one moment of the store.
pub struct Reverting<'a> {
    revert: &'a Revert,
    reader: &'a WorldReader<'a>,
    catalog: &'a Catalog,
    /// `None` for an edit whose record a repair has dropped.
    records: HashMap<u64, Option<(Author, EditKind)>>,
}

/// The cells of a chunk in which later edits have taken earlier ones back.
#[derive(Default)]
struct TakenBack {
    by_undos: HashMap<u64, CellSet>,
    by_rollbacks: Vec<(u64, Option<Author>, CellSet)>,
}

impl<'a> Reverting<'a> {
    pub fn new(revert: &'a Revert, reader: &'a WorldReader<'a>, catalog: &'a Catalog) -> Self {
        Self { revert, reader, catalog, records: HashMap::default() }
    }

    /// A chunk without the edits, and how many of their cells it leaves alone.
    pub fn chunk(&mut self, pos: ChunkPos, now: &Chunk) -> Result<(Chunk, u64), StoreError> {
        let Self { revert, reader, catalog, .. } = *self;
        let (mut past, mut result) = (now.clone(), now.clone());
        // `claimed` are the cells in which a later edit by somebody else stands.
        let (mut claimed, mut skipped, mut taken_back) =
            (CellSet::EMPTY, CellSet::EMPTY, TakenBack::default());
        let mut is_plain = revert.area.union(pos.bounds()) == revert.area;
        reader.changes(pos, *revert.edits.start(), catalog.optics().len(), |edit, found| {
            let (author, kind) = self.record(edit)?.unzip();
            let is_target =
                revert.edits.contains(&edit) && revert.author.is_none_or(|wanted| author == Some(wanted));
            match found {
                Before::Whole(chunk) if is_plain && is_target => {
                    (past, result) = (chunk.clone(), chunk);
                    return Ok(true);
                }
                _ => is_plain = false,
            }
            let claims = !matches!(kind, Some(EditKind::Undo(_) | EditKind::Rollback(..)))
                && (revert.author.is_none() || author != revert.author);
            let (void, mut standing) = (taken_back.cells_of(edit, author), CellSet::EMPTY);
            found.go_back(&mut past, |at, before, after| {
                let (is_target, present) = (is_target && revert.area.contains(pos.block(at)), result.get(at));
                if catalog.same_block(before, after) {
                    // Joining up with a neighbour gives no claim to a cell.
                    _ = (is_target && present == after).then(|| result.set(at, before));
                } else if !is_target {
                    _ = (!void.contains(at)).then(|| standing.insert(at));
                } else if !claimed.contains(at) && catalog.same_block(present, after) {
                    result.set(at, before);
                } else if !void.contains(at) && !catalog.same_block(present, before) {
                    skipped.insert(at);
                }
            });
            match kind {
                _ if claims => claimed.add_all(&standing),
                Some(kind) => taken_back.add(kind, standing),
                None => {}
            }
            Ok(true)
        })?;
        Ok((result, skipped.len() as u64))
    }

    fn record(&mut self, edit: u64) -> Result<Option<(Author, EditKind)>, StoreError> {
        Ok(match self.records.entry(edit) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                *new.insert(self.reader.edit(edit)?.map(|record| (record.author, record.kind)))
            }
        })
    }
}

impl TakenBack {
    fn add(&mut self, kind: EditKind, cells: CellSet) {
        match kind {
            EditKind::Undo(of) => self.by_undos.entry(of).or_insert(CellSet::EMPTY).add_all(&cells),
            EditKind::Rollback(from, author) => self.by_rollbacks.push((from, author, cells)),
            EditKind::Edit | EditKind::Redo(_) => {}
        }
    }

    /// For each edit in turn, going back.
    fn cells_of(&mut self, edit: u64, author: Option<Author>) -> CellSet {
        let mut cells = self.by_undos.remove(&edit).unwrap_or(CellSet::EMPTY);
        self.by_rollbacks.retain(|(from, ..)| *from <= edit);
        let matching = self.by_rollbacks.iter().filter(|(_, whose, _)| whose.is_none() || *whose == author);
        matching.for_each(|(.., more)| cells.add_all(more));
        cells
    }
}
