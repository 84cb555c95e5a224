//! Taking edits back, a chunk at a time, and leaving alone the cells that others have changed since.

use std::ops::RangeInclusive;

use foldhash::HashMap;
use worldd_blocks::Catalog;
use worldd_chunk_store::{Author, Before, EditKind, StoreError, WorldReader};
use worldd_voxel::{BlockBox, CHUNK_CELLS, CellSet, Chunk, ChunkPos, StateId};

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
    roles: HashMap<u64, Role>,
}

/// What a recorded edit is to the revert.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Target,
    /// Another of the same author's. It counts only by what it left in the cell.
    Own,
    Foreign,
    /// It put back what some earlier edit had found.
    Restoring,
}

/// What the later edits of a cell amount to, going back from now.
#[derive(Clone, Copy, PartialEq)]
enum Claim {
    None,
    /// The edits back to the one that found this state were undone, and so do not count.
    UndoneTo(StateId),
    /// Somebody else's edit stands.
    Foreign,
}

impl<'a> Reverting<'a> {
    pub fn new(revert: &'a Revert, reader: &'a WorldReader<'a>, catalog: &'a Catalog) -> Self {
        Self { revert, reader, catalog, roles: HashMap::default() }
    }

    /// A chunk without the edits, and how many of their cells it leaves alone.
    pub fn chunk(&mut self, pos: ChunkPos, now: &Chunk) -> Result<(Chunk, u64), StoreError> {
        let Self { revert, reader, catalog, .. } = *self;
        let (mut past, mut result, mut skipped) = (now.clone(), now.clone(), CellSet::EMPTY);
        let (mut claims, mut is_newest) = (vec![Claim::None; CHUNK_CELLS], true);
        let is_inside = revert.area.union(pos.bounds()) == revert.area;
        reader.changes(pos, *revert.edits.start(), catalog.optics().len(), |edit, found| {
            let role = self.role(edit)?;
            match found {
                Before::Whole(chunk) if is_newest && is_inside && role == Role::Target => {
                    (past, result) = (chunk.clone(), chunk);
                    return Ok(true);
                }
                _ => is_newest = false,
            }
            found.go_back(&mut past, |at, before, after| {
                let is_target = role == Role::Target && revert.area.contains(pos.block(at));
                let (claim, present) = (&mut claims[at.index()], result.get(at));
                if catalog.same_block(before, after) {
                    // Joining up with a neighbour gives no claim to a cell.
                    _ = (is_target && present == after).then(|| result.set(at, before));
                    return;
                }
                let was = *claim;
                if matches!(was, Claim::UndoneTo(state) if catalog.same_block(state, before)) {
                    *claim = Claim::None;
                }
                match (was, role) {
                    (Claim::None | Claim::UndoneTo(_), _)
                        if is_target && catalog.same_block(present, after) =>
                    {
                        result.set(at, before);
                    }
                    (Claim::None | Claim::Foreign, _)
                        if is_target && !catalog.same_block(present, before) =>
                    {
                        skipped.insert(at)
                    }
                    (Claim::None, Role::Restoring) => *claim = Claim::UndoneTo(after),
                    (Claim::None, Role::Foreign) => *claim = Claim::Foreign,
                    _ => {}
                }
            });
            Ok(true)
        })?;
        Ok((result, skipped.len() as u64))
    }

    fn role(&mut self, edit: u64) -> Result<Role, StoreError> {
        if let Some(role) = self.roles.get(&edit) {
            return Ok(*role);
        }
        let role = self.reader.edit(edit)?.map_or(Role::Foreign, |record| {
            let is_own = self.revert.author.is_none_or(|author| author == record.author);
            match record.kind {
                _ if is_own && self.revert.edits.contains(&edit) => Role::Target,
                EditKind::Undo(_) | EditKind::Rollback => Role::Restoring,
                _ if is_own => Role::Own,
                _ => Role::Foreign,
            }
        });
        self.roles.insert(edit, role);
        Ok(role)
    }
}
