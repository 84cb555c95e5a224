//! Reading a world's history, and finding the part that has expired.

use std::ops::RangeInclusive;

use worldd_voxel::{ChunkPos, DecodeError, PlayerId};

use crate::edits::decode_places;
use crate::keys::{self, Key};
use crate::records::decode_numbered;
use crate::{Author, Before, EditRecord, StoreError, WorldReader};

/// About this many records are removed in one commit.
const RECORDS_PER_SWEEP: usize = 8192;

/// Records of expired edits, for a commit to remove.
#[derive(Clone, Debug, Default)]
pub struct Sweep {
    pub(crate) keys: Vec<Vec<u8>>,
    /// The edit to go on from, if there is more.
    pub next: Option<u64>,
}

impl Sweep {
    /// Whether there is nothing to remove.
    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }
}

impl WorldReader<'_> {
    /// An edit's record.
    pub fn edit(&self, edit: u64) -> Result<Option<EditRecord>, StoreError> {
        self.get(Key::Edit(edit), EditRecord::decode)
    }

    /// Visits edits, newest first, for as long as `visit` returns true.
    pub fn edits(
        &self,
        edits: RangeInclusive<u64>,
        mut visit: impl FnMut(u64, EditRecord) -> Result<bool, StoreError>,
    ) -> Result<(), StoreError> {
        let keys = keys::between(Key::Edit(*edits.end()), Key::Edit(*edits.start()));
        self.each(keys, EditRecord::decode, |key, record| match key {
            Key::Edit(edit) => visit(edit, record),
            _ => Ok(true),
        })
    }

    /// As [`WorldReader::edits`], for one author's. Plain edits that changed nothing are left out.
    pub fn edits_by(
        &self,
        author: Author,
        edits: RangeInclusive<u64>,
        mut visit: impl FnMut(u64, EditRecord) -> Result<bool, StoreError>,
    ) -> Result<(), StoreError> {
        let keys = keys::between(Key::Authored(author, *edits.end()), Key::Authored(author, *edits.start()));
        self.each(
            keys,
            |_| Ok(()),
            |key, ()| match key {
                Key::Authored(_, edit) => self.edit(edit)?.map_or(Ok(true), |record| visit(edit, record)),
                _ => Ok(true),
            },
        )
    }

    /// The first edit that is not older than a time, or the number that the next edit will have.
    pub fn first_edit_since(&self, time: u64) -> Result<u64, StoreError> {
        let meta = self.meta()?;
        let (mut low, mut high) = (meta.history_from, meta.edits + 1);
        while low < high {
            // Some numbers have no record, so this looks at the nearest one below.
            let (middle, mut found) = (low.midpoint(high), None);
            self.edits(low..=middle, |edit, record| {
                found = Some((edit, record.time));
                Ok(false)
            })?;
            match found {
                Some((edit, at)) if at >= time => high = edit,
                _ => low = middle + 1,
            }
        }
        Ok(low)
    }

    /// All the chunks that an edit changed.
    pub fn chunks_of(&self, edit: u64, record: EditRecord) -> Result<Vec<ChunkPos>, StoreError> {
        let mut chunks = record.chunks;
        if chunks.is_empty() {
            self.each(pieces_of(edit), decode_places, |_, places| {
                chunks.extend(places);
                Ok(true)
            })?;
        }
        Ok(chunks)
    }

    /// Visits what the edits from `oldest` on found in a chunk, newest first, for as long as `visit` returns true.
    /// `states` is the length of the block table.
    pub fn changes(
        &self,
        pos: ChunkPos,
        oldest: u64,
        states: usize,
        mut visit: impl FnMut(u64, Before) -> Result<bool, StoreError>,
    ) -> Result<(), StoreError> {
        let keys = keys::between(Key::Change(pos, u64::MAX), Key::Change(pos, oldest));
        self.each(keys, Before::decode, |key, before| match key {
            _ if !before.fits_table(states) => Err(key.damage("it names an unknown block").into()),
            Key::Change(_, edit) => visit(edit, before),
            _ => Ok(true),
        })
    }

    /// The names that one player, or all, have edited under, each with a time at which it was used.
    pub fn names(&self, player: Option<PlayerId>) -> Result<Vec<(PlayerId, String, u64)>, StoreError> {
        let keys = match player {
            Some(id) => keys::between(Key::Name(id, 0), Key::Name(id, u32::MAX)),
            None => keys::NAMES.start.into()..keys::NAMES.end.into(),
        };
        let mut names = Vec::new();
        self.each(keys, decode_name, |key, (time, name)| {
            names.extend(if let Key::Name(id, _) = key { Some((id, name, time)) } else { None });
            Ok(true)
        })?;
        Ok(names)
    }

    /// Some of the records of the edits up to `newest`, which must no longer count as history.
    pub fn sweep(&self, newest: u64) -> Result<Sweep, StoreError> {
        let mut sweep = Sweep::default();
        self.edits(0..=newest, |edit, record| {
            let changes =
                |places: Vec<ChunkPos>| places.into_iter().map(|pos| Key::Change(pos, edit).bytes());
            self.each(pieces_of(edit), decode_places, |key, places| {
                sweep.keys.extend(changes(places).chain([key.bytes()]));
                Ok(sweep.keys.len() < RECORDS_PER_SWEEP)
            })?;
            // An edit's own record goes last, since it is the way to the others.
            if sweep.keys.len() >= RECORDS_PER_SWEEP {
                sweep.next = Some(edit);
                return Ok(false);
            }
            let own = [Key::Edit(edit), Key::Authored(record.author, edit)].map(Key::bytes);
            let nodes = self.node_keys(edit)?.into_iter().map(Key::bytes);
            sweep.keys.extend(changes(record.chunks).chain(nodes).chain(own));
            Ok(true)
        })?;
        Ok(sweep)
    }
}

fn pieces_of(edit: u64) -> std::ops::Range<Vec<u8>> {
    keys::between(Key::Places(edit, 0), Key::Places(edit, u32::MAX))
}

pub(crate) fn decode_name(payload: &[u8]) -> Result<(u64, String), DecodeError> {
    let (time, name) = decode_numbered(payload)?;
    Ok((time, String::from_utf8(name).map_err(|_| DecodeError("it is not text"))?))
}
