//! The pieces of an edit that is too large for one commit.
//!
//! They are first stored where no reader looks. One commit then publishes the edit, and it and later ones move the
//! pieces into place. After a crash the rest of a published edit is moved, and any other is dropped.

use worldd_voxel::{ChunkPos, DecodeError, Reader, Writer};

use crate::keys::{self, Key};
use crate::{Commit, StoreError, WorldStore};

/// Some chunks as an edit leaves them, with their history.
#[derive(Clone, Debug, Default)]
pub struct Piece {
    pub(crate) bytes: Vec<u8>,
    last: ChunkPos,
}

pub(crate) struct Entry<'a> {
    pub pos: ChunkPos,
    pub chunk: &'a [u8],
    pub before: &'a [u8],
}

impl Piece {
    /// Adds an encoded chunk, and what [`Before::encode`](crate::Before::encode) made of it, or nothing without history.
    pub fn push(&mut self, pos: ChunkPos, after: &[u8], before: &[u8]) {
        self.bytes.put_step(&mut self.last, pos);
        self.bytes.put_sized(after);
        self.bytes.put_sized(before);
    }

    /// Its size in a commit.
    pub fn byte_count(&self) -> usize {
        self.bytes.len()
    }
}

pub(crate) fn entries(piece: &[u8]) -> Result<Vec<Entry<'_>>, DecodeError> {
    let (mut reader, mut last, mut entries) = (Reader(piece), ChunkPos::default(), Vec::new());
    while !reader.is_empty() {
        entries.push(Entry { pos: reader.step(&mut last)?, chunk: reader.sized()?, before: reader.sized()? });
    }
    Ok(entries)
}

impl WorldStore {
    /// Finishes or drops the job that was under way when the world was last open.
    pub fn recover(&self) -> Result<(), StoreError> {
        const PIECES_PER_COMMIT: usize = 16;
        let (mut meta, mut pieces) = (self.read().meta()?, Vec::new());
        self.read().view.scan_while(keys::STAGE, &mut |key, _| {
            pieces.extend(if let Some(Key::Staged(piece)) = Key::parse(key) { Some(piece) } else { None });
            Ok(meta.published.is_some())
        })?;
        if let Some(edit) = meta.published {
            for pieces in pieces.chunks(PIECES_PER_COMMIT) {
                meta.revision += 1;
                let moved = pieces.iter().map(|piece| (edit, *piece)).collect();
                self.commit(&Commit { moved, ..Commit::new(meta.clone()) })?;
            }
        }
        if meta.published.take().is_some() || !pieces.is_empty() {
            self.commit(&Commit { drop_staged: true, ..Commit::new(meta) })?;
        }
        Ok(())
    }
}
