//! A world as it was before its latest edits, which history leads back to.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use worldd_voxel::{BlockBox, Chunk, ChunkPos, ColumnPos, Snapshot};

use crate::keys::{self, Key};
use crate::records::unseal;
use crate::stage::entries;
use crate::{
    Commit, NodeWrites, Receipt, StoreError, Tree, TreeKey, WorldReader, WorldStore, cell_of, reach,
};

const CHUNKS_PER_COMMIT: usize = 512;
const DELETIONS_PER_COMMIT: usize = 16_384;

/// Makes some of a column's chunks as the world's generator does, with the world's ids, if it can.
pub type Generate<'a> = dyn Fn(ColumnPos, RangeInclusive<i32>) -> Option<Vec<Chunk>> + 'a;

/// Where a time falls in a world's history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    /// No edit is later.
    AfterAll,
    /// The edits from this one on are later.
    Before(u64),
    /// Some later edits are forgotten. History is whole only from this time on.
    Forgotten(u64),
}

/// The blocks of a box, without some of the latest edits.
pub struct Past<'a> {
    reader: &'a WorldReader<'a>,
    /// The first edit that is left out.
    first: u64,
    states: usize,
    /// The chunks of a job that counts, but is not all in place.
    staged: BTreeMap<ChunkPos, Vec<u8>>,
}

impl WorldReader<'_> {
    /// `time` is in milliseconds since 1970.
    pub fn cut(&self, time: u64) -> Result<Cut, StoreError> {
        let meta = self.meta()?;
        Ok(match time {
            _ if meta.edited_at <= time => Cut::AfterAll,
            _ if meta.history_since > time + 1 => Cut::Forgotten(meta.history_since),
            _ => Cut::Before(self.first_edit_since(time + 1)?),
        })
    }

    /// A box as it was before an edit, or with none as it is.
    pub fn past(&self, area: BlockBox, before: Option<u64>) -> Result<Past<'_>, StoreError> {
        let (meta, first, mut staged) = (self.meta()?, before.unwrap_or(u64::MAX), BTreeMap::new());
        if meta.published.is_some_and(|edit| edit < first) {
            let pieces = keys::STAGE.start.into()..keys::STAGE.end.into();
            self.each(
                pieces,
                |piece| Ok(piece.to_vec()),
                |key, piece| {
                    let chunks = entries(&piece).map_err(|cause| key.damage(cause))?.into_iter();
                    let inside = chunks.filter(|entry| area.intersection(entry.pos.bounds()).is_some());
                    staged.extend(inside.map(|entry| (entry.pos, entry.chunk.to_vec())));
                    Ok(true)
                },
            )?;
        }
        Ok(Past { reader: self, first, states: meta.block_states as usize, staged })
    }
}

impl Past<'_> {
    /// Some of a column's chunks, lowest first. `None` is one that is neither stored nor generated.
    pub fn chunks(
        &self,
        column: ColumnPos,
        heights: RangeInclusive<i32>,
        generate: &Generate<'_>,
    ) -> Result<Vec<Option<Chunk>>, StoreError> {
        let (mut generated, mut chunks) = (None, Vec::new());
        for (index, stored) in self.reader.chunks(column, heights.clone()).into_iter().enumerate() {
            let pos = column.chunk(heights.start() + index as i32);
            let damage = |cause: &dyn ToString| Key::Chunk(pos).damage(cause.to_string());
            let stored = match self.staged.get(&pos) {
                Some(bytes) => Some(Snapshot::decode(bytes).map_err(|cause| damage(&cause))?),
                None => stored?,
            };
            let mut chunk = stored.map(|chunk| Chunk::clone(&chunk)).or_else(|| {
                let all = generated.get_or_insert_with(|| generate(column, heights.clone()));
                all.as_mut()?.get_mut(index).map(std::mem::take)
            });
            if let Some(chunk) = &mut chunk {
                if !chunk.fits_table(self.states) {
                    return Err(damage(&"it names an unknown block").into());
                } else if self.first < u64::MAX {
                    self.reader.changes(pos, self.first, self.states, |_, before| {
                        before.go_back(chunk, |_, _, _| ());
                        Ok(true)
                    })?;
                }
            }
            chunks.push(chunk);
        }
        Ok(chunks)
    }
}

impl WorldStore {
    /// Takes back the edits from `first` on and forgets them, and returns how many there were. It takes many commits, so
    /// it is for a copy that is given up if this fails. No job may be [unfinished](WorldStore::recover).
    pub fn rewind(&self, first: u64, generate: &Generate<'_>) -> Result<u64, StoreError> {
        let reader = self.read();
        let (past, mut meta) = (reader.past(BlockBox::WORLD, Some(first))?, reader.meta()?);
        meta.edited_at = meta.history_since.saturating_sub(1);
        reader.edits(0..=first.saturating_sub(1), |_, record| {
            meta.edited_at = record.time;
            Ok(false)
        })?;
        meta.revision += 1;
        let mut commit =
            Commit { nodes: rewind_nodes(&reader, first, past.states)?, ..Commit::new(meta.clone()) };
        let (mut edits, mut last) = (0, None);
        reader.view.scan(keys::ALL, &mut |bytes, value| {
            let edit = match Key::parse(bytes) {
                Some(Key::Change(pos, edit)) => {
                    if edit >= first && last.replace(pos) != Some(pos) {
                        let chunk = past.chunks(pos.column(), pos.y..=pos.y, generate)?.remove(0);
                        let chunk = chunk.ok_or_else(|| Key::Chunk(pos).damage(crate::reader::MISSING))?;
                        commit.edited.push((pos, Arc::new(Snapshot::new(chunk))));
                    }
                    edit
                }
                Some(Key::Edit(edit)) => {
                    edits += u64::from(edit >= first);
                    edit
                }
                Some(Key::Places(edit, _) | Key::Authored(_, edit)) => edit,
                Some(Key::NodeEdit(edit) | Key::Shelved(edit, _)) => edit,
                // Or a repeat of the request would be told that it was done.
                Some(Key::Receipt { .. }) => {
                    unseal(bytes, value).and_then(Receipt::decode).map_or(0, |it| it.edit)
                }
                _ => return Ok(()),
            };
            commit.sweep.keys.extend((edit >= first).then(|| bytes.to_vec()));
            if commit.edited.len() >= CHUNKS_PER_COMMIT || commit.sweep.keys.len() >= DELETIONS_PER_COMMIT {
                self.commit(&std::mem::replace(&mut commit, Commit::new(meta.clone())))?;
            }
            Ok(())
        })?;
        self.commit(&commit).map(|()| edits)
    }
}

/// Leaves each tree there or gone, as it was before the first of the edits that added or removed it.
fn rewind_nodes(reader: &WorldReader<'_>, first: u64, states: usize) -> Result<NodeWrites, StoreError> {
    let (mut was_there, mut shelves, mut writes) = (BTreeMap::new(), Vec::new(), NodeWrites::default());
    // The oldest edit comes last, and so has the last word.
    for (edit, record) in reader.node_edits(first..=u64::MAX)? {
        shelves.extend(record.removed.iter().map(|id| (edit, *id)));
        was_there.extend(record.added.into_iter().map(|id| (id, false)));
        was_there.extend(record.removed.into_iter().map(|id| (id, true)));
    }
    for (root, _) in was_there.iter().filter(|(_, was_there)| !**was_there) {
        reader.tree(*root, states)?.into_iter().for_each(|(key, tree)| file(key, &tree, false, &mut writes));
    }
    for (edit, root) in shelves.into_iter().filter(|(_, root)| was_there[root]) {
        if let Some(tree) = reader.shelved(edit, root)? {
            let key = TreeKey { chunk: cell_of(tree[0].transform.position).chunk(), root };
            file(key, &tree, true, &mut writes);
        }
    }
    Ok(writes)
}

fn file(key: TreeKey, tree: &Tree, is_put: bool, writes: &mut NodeWrites) {
    writes.trees.insert(key, is_put.then(|| tree.clone()));
    writes.pointers.extend(reach(tree).into_iter().map(|chunk| (TreeKey { chunk, ..key }, is_put)));
    for node in tree.iter() {
        let chunks = node.blocks.iter().flat_map(|blocks| blocks.chunks());
        writes.structures.extend(chunks.map(|(pos, chunk)| ((node.id, *pos), is_put.then(|| chunk.clone()))));
    }
}
