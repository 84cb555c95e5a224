//! What an author's next undo or redo takes back. The stacks are not stored, but read off their edits.

use foldhash::HashSet;
use worldd_chunk_store::{Author, EditKind, EditRecord, StoreError, WorldReader};
use worldd_protocol::{Refusal, RefusalCode};
use worldd_voxel::{BlockBox, ChunkPos};

use super::Revert;
use crate::error::unreadable;

type Planned = Result<(Revert, Vec<ChunkPos>), Refusal>;

/// Plans to undo an edit, or the author's last one up to `until` that stands.
pub fn undo(reader: &WorldReader<'_>, author: Author, edit: Option<u64>, until: u64) -> Planned {
    let oldest = oldest(reader)?;
    let target = match edit {
        Some(edit) if edit >= oldest => reader.edit(edit).map(|record| record.map(|record| (edit, record))),
        Some(_) => Ok(None),
        None => {
            let (mut undone, mut target) = (Undone::default(), None);
            let found = reader.edits_by(author, oldest..=until, |edit, record| {
                let stands = undone.stands(edit, record.kind) && !matches!(record.kind, EditKind::Undo(_));
                target = stands.then_some((edit, record));
                Ok(!stands)
            });
            found.map(|()| target)
        }
    };
    let absent =
        || edit.map_or("there is nothing to undo".into(), |edit| format!("history has no edit {edit}"));
    let (edit, record) = target.map_err(unreadable)?.ok_or_else(|| nothing(absent()))?;
    let kind = if let EditKind::Undo(_) = record.kind { EditKind::Redo(edit) } else { EditKind::Undo(edit) };
    plan(reader, edit, record, kind).map_err(unreadable)
}

/// Plans to take back the author's last undo, unless they have made a new edit since.
pub fn redo(reader: &WorldReader<'_>, author: Author, until: u64) -> Planned {
    let (mut undone, mut target) = (Undone::default(), None);
    let found = reader.edits_by(author, oldest(reader)?..=until, |edit, record| {
        Ok(match (undone.stands(edit, record.kind), record.kind) {
            (true, EditKind::Undo(_)) => target.replace((edit, record)).is_some(),
            (_, kind) => matches!(kind, EditKind::Undo(_) | EditKind::Redo(_)),
        })
    });
    found.map_err(unreadable)?;
    let (edit, record) = target.ok_or_else(|| nothing("there is nothing to redo"))?;
    plan(reader, edit, record, EditKind::Redo(edit)).map_err(unreadable)
}

/// The oldest edit that can be taken back.
pub(super) fn oldest(reader: &WorldReader<'_>) -> Result<u64, Refusal> {
    let meta = reader.meta().map_err(unreadable)?;
    match meta.settings.history_days {
        0 => Err(nothing("this world keeps no history, since its history_days is 0")),
        _ => Ok(meta.history_from),
    }
}

pub(super) fn nothing(reason: impl ToString) -> Refusal {
    Refusal::new(RefusalCode::Nothing, reason)
}

fn plan(
    reader: &WorldReader<'_>,
    edit: u64,
    record: EditRecord,
    kind: EditKind,
) -> Result<(Revert, Vec<ChunkPos>), StoreError> {
    // Later edits that cancel out, as an edit and its undo do, have left the world as it was.
    let (mut cancelled, mut settles) = (HashSet::default(), false);
    reader.edits(edit + 1..=u64::MAX, |later, record| {
        match record.kind {
            _ if cancelled.remove(&later) => {}
            EditKind::Undo(of) | EditKind::Redo(of) if of > edit => _ = cancelled.insert(of),
            _ => settles = record.cells > 0,
        }
        Ok(!settles)
    })?;
    let revert =
        Revert { edits: edit..=edit, author: Some(record.author), area: BlockBox::WORLD, kind, settles };
    Ok((revert, reader.chunks_of(edit, record)?))
}

/// The edits that newer ones have taken back.
#[derive(Default)]
struct Undone(HashSet<u64>);

impl Undone {
    /// Whether the next older edit stands. One that a redo has repeated does not: the redo stands for it.
    fn stands(&mut self, edit: u64, kind: EditKind) -> bool {
        if let EditKind::Undo(of) | EditKind::Redo(of) = kind {
            self.0.insert(of);
        }
        !self.0.remove(&edit)
    }
}
