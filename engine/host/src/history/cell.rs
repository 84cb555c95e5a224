//! Who changed a cell.

use serde::{Deserialize, Serialize};
use worldd_chunk_store::{EditKind, WorldReader};
use worldd_voxel::{BlockPos, Chunk};

use super::{OPERATOR, time_text};
use crate::AdminError;
use crate::source::Source;

/// One change to a cell.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CellHistory {
    /// The edit's number.
    pub edit: u64,
    /// Its time, in the form `2026-12-25T18:30:00.000Z`.
    pub time: String,
    /// The id of the player who made it, or `None` for the operator.
    pub player: Option<String>,
    /// The name that they last edited under, or `operator`.
    pub name: String,
    /// `edit`, `undo`, `redo` or `rollback`.
    pub kind: String,
    /// The key that the cell held.
    pub before: String,
    /// The key that it was given.
    pub after: String,
}

/// The last changes to a cell, newest first.
pub fn of_cell(
    source: &Source,
    reader: &WorldReader<'_>,
    at: BlockPos,
    limit: u32,
) -> Result<Vec<CellHistory>, AdminError> {
    let (table, pos, mut entries) = (reader.table()?, at.chunk(), Vec::new());
    let mut chunk = Chunk::clone(&source.chunks(reader, pos.column(), pos.y..=pos.y).remove(0)?.0);
    reader.changes(pos, reader.meta()?.history_from, table.keys().len(), |edit, found| {
        let after = chunk.get(at.local());
        found.go_back(&mut chunk, |_, _, _| ());
        let before = chunk.get(at.local());
        if before != after
            && let Some(record) = reader.edit(edit)?
        {
            let player = record.author.player();
            let name = match player {
                Some(id) => reader
                    .names(player)?
                    .into_iter()
                    .max_by_key(|(.., used)| *used)
                    .map_or(id.to_string(), |(_, name, _)| name),
                None => OPERATOR.into(),
            };
            let kind = match record.kind {
                EditKind::Edit => "edit",
                EditKind::Undo(_) => "undo",
                EditKind::Redo(_) => "redo",
                EditKind::Rollback(..) => "rollback",
            };
            let time = time_text(record.time);
            let [before, after] = [before, after].map(|state| table.keys()[state.index()].to_string());
            let player = player.map(|id| id.to_string());
            entries.push(CellHistory { edit, time, player, name, kind: kind.into(), before, after });
        }
        Ok(entries.len() < limit as usize)
    })?;
    Ok(entries)
}
