//! Reading and checking a world.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};

use worldd_voxel::{
    BlockBox, BlockKey, BlockTable, ChunkPos, ColumnPos, DecodeError, PlayerId, Snapshot, Volume,
};

use crate::keys::{self, Key, REGION_SHIFT};
use crate::records::{Stored, decode_numbered, from_json, unseal};
use crate::{Author, Damage, PlayerRecord, Receipt, RequestKey, StoreError, View, WorldMeta};

/// One moment of a stored world. Every record is checked as it is read.
pub struct WorldReader<'a> {
    pub(crate) view: Box<dyn View + 'a>,
    /// The last column's record, which a load needs for its chunks and again for its nodes.
    column: Cell<Option<(ColumnPos, Stored)>>,
}

impl<'a> WorldReader<'a> {
    /// Reads the world that a view shows.
    pub fn new(view: Box<dyn View + 'a>) -> Self {
        Self { view, column: Cell::new(None) }
    }

    /// The world's settings.
    pub fn meta(&self) -> Result<WorldMeta, StoreError> {
        self.required(Key::Meta, |payload| from_json(payload))
    }

    /// The world's block table.
    pub fn table(&self) -> Result<BlockTable, StoreError> {
        let mut table = BlockTable::default();
        self.view.scan(keys::BLOCKS, &mut |key, value| {
            let next = Key::Block(table.keys().len() as u32);
            if Key::parse(key) != Some(next) {
                return Err(next.damage(MISSING).into());
            }
            let block = unseal(key, value).and_then(decode_block_key).map_err(|cause| next.damage(cause))?;
            table.intern(&block).map(drop).map_err(|cause| next.damage(cause).into())
        })?;
        let states = table.keys().len() as u32;
        if states == self.meta()?.block_states {
            Ok(table)
        } else {
            Err(Key::Block(states).damage(MISSING).into())
        }
    }

    /// A player's record.
    pub fn player(&self, id: PlayerId) -> Result<Option<PlayerRecord>, StoreError> {
        self.get(Key::Player(id), |payload| from_json(payload))
    }

    /// The answer to a request, if it is among the last million or more that were applied.
    pub fn receipt(&self, request: RequestKey) -> Result<Option<Receipt>, StoreError> {
        let newest = Receipt::generation(self.meta()?.edits);
        (newest.saturating_sub(1)..=newest)
            .find_map(|generation| {
                self.get(Key::Receipt { generation, request }, Receipt::decode).transpose()
            })
            .transpose()
    }

    /// An author's clipboard.
    pub fn clipboard(&self, author: Author) -> Result<Option<Volume>, StoreError> {
        self.get(Key::Clipboard(author), Volume::decode)
    }

    /// A column's stored light, unless it can't be read or a block within its reach has changed since it was made.
    pub fn light(&self, column: ColumnPos) -> Option<Vec<u8>> {
        let (made_at, light) = self.get(Key::Light(column), decode_numbered).ok()??;
        let is_older = |column| self.stored(column).is_ok_and(|stored| stored.revision <= made_at);
        column.around().all(is_older).then_some(light)
    }

    /// The heights at which a column has stored chunks, lowest first.
    pub fn stored_heights(&self, column: ColumnPos) -> Result<Vec<i32>, StoreError> {
        self.stored(column).map(|stored| stored.heights().collect())
    }

    /// Visits the columns of a square that have stored chunks, each with the heights and the bytes of those, lowest first.
    /// Damaged ones are left out. The square's side is a power of two, and its lowest corner `first` lies at a multiple of that.
    pub fn scan_columns(
        &self,
        first: ColumnPos,
        side: i32,
        mut visit: impl FnMut(ColumnPos, &[(i32, Vec<u8>)]) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        let step = side.min(1 << REGION_SHIFT);
        let starts = |start: i32| (start..start + side).step_by(step as usize);
        let (mut column, mut chunks) = (first, Vec::new());
        for (x, z) in starts(first.x).flat_map(|x| starts(first.z).map(move |z| (x, z))) {
            let (low, high) = ChunkPos::Y_RANGE.into_inner();
            let [first, last] =
                [(0, low), (step - 1, high)].map(|(add, y)| Key::Chunk(ChunkPos::new(x + add, y, z + add)));
            let keys = keys::between(first, last);
            self.view.scan(&keys.start[..]..&keys.end[..], &mut |key, value| {
                if let (Some(Key::Chunk(pos)), Ok(bytes)) = (Key::parse(key), unseal(key, value)) {
                    if pos.column() != column && !chunks.is_empty() {
                        visit(column, &chunks)?;
                        chunks.clear();
                    }
                    column = pos.column();
                    chunks.push((pos.y, bytes.to_vec()));
                }
                Ok(())
            })?;
        }
        if chunks.is_empty() { Ok(()) } else { visit(column, &chunks) }
    }

    /// Some of a column's chunks, lowest first. `Ok(None)` is a chunk that was never stored.
    pub fn chunks(
        &self,
        column: ColumnPos,
        heights: RangeInclusive<i32>,
    ) -> Vec<Result<Option<Snapshot>, StoreError>> {
        let stored = self.stored(column);
        let chunk = |y| {
            let key = Key::Chunk(column.chunk(y));
            match &stored {
                Ok(stored) if stored.contains(y) => self.required(key, Snapshot::decode).map(Some),
                Ok(_) => Ok(None),
                // Without its column's record, a chunk that is absent may be one that was lost.
                Err(error) => self.get(key, Snapshot::decode)?.map(Some).ok_or_else(|| error.clone()),
            }
        };
        heights.map(chunk).collect()
    }

    /// Visits every stored chunk that touches a box, and fails at the first damaged one.
    pub fn scan(
        &self,
        area: BlockBox,
        visit: &mut dyn FnMut(ChunkPos, &Snapshot) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        let touches = |pos: ChunkPos| area.intersection(pos.bounds()).is_some();
        for range in region_ranges(area) {
            let mut listed = Listed::default();
            self.view.scan(
                &range.start[..]..&range.end[..],
                &mut |bytes, value| match Key::parse(bytes) {
                    Some(key @ Key::Column(column)) if touches(column.chunk(area.min().chunk().y)) => {
                        let stored = unseal(bytes, value)
                            .and_then(Stored::decode)
                            .map_err(|cause| key.damage(cause))?;
                        listed.expect(column, stored, area.chunk_heights());
                        Ok(())
                    }
                    Some(key @ Key::Chunk(pos)) if touches(pos) => {
                        listed.found(pos);
                        visit(
                            pos,
                            &unseal(bytes, value)
                                .and_then(Snapshot::decode)
                                .map_err(|cause| key.damage(cause))?,
                        )
                    }
                    _ => Ok(()),
                },
            )?;
            if let Some(damage) = listed.missing().next() {
                return Err(damage.into());
            }
        }
        Ok(())
    }

    pub(crate) fn stored(&self, column: ColumnPos) -> Result<Stored, StoreError> {
        if let Some((_, stored)) = self.column.get().filter(|(last, _)| *last == column) {
            return Ok(stored);
        }
        let stored = self.get(Key::Column(column), Stored::decode)?.unwrap_or_default();
        self.column.set(Some((column, stored)));
        Ok(stored)
    }

    pub(crate) fn required<T>(
        &self,
        key: Key,
        decode: fn(&[u8]) -> Result<T, DecodeError>,
    ) -> Result<T, StoreError> {
        self.get(key, decode)?.ok_or_else(|| key.damage(MISSING).into())
    }

    /// Visits the records of a range, which are all of one kind, for as long as `visit` returns true.
    pub(crate) fn each<T>(
        &self,
        keys: Range<Vec<u8>>,
        decode: fn(&[u8]) -> Result<T, DecodeError>,
        mut visit: impl FnMut(Key, T) -> Result<bool, StoreError>,
    ) -> Result<(), StoreError> {
        if keys.is_empty() {
            return Ok(());
        }
        self.view.scan_while(&keys.start[..]..&keys.end[..], &mut |bytes, value| match Key::parse(bytes) {
            Some(key) => {
                visit(key, unseal(bytes, value).and_then(decode).map_err(|cause| key.damage(cause))?)
            }
            None => Ok(true),
        })
    }

    pub(crate) fn get<T>(
        &self,
        key: Key,
        decode: fn(&[u8]) -> Result<T, DecodeError>,
    ) -> Result<Option<T>, StoreError> {
        let bytes = key.bytes();
        let value = self.view.get(&bytes).map_err(|error| match error {
            StoreError::Damaged(damage) => key.damage(damage.cause).into(),
            other => other,
        })?;
        Ok(value
            .map(|value| unseal(&bytes, &value).and_then(decode))
            .transpose()
            .map_err(|cause| key.damage(cause))?)
    }
}

pub(crate) const MISSING: &str = "it is missing";

/// The chunks that column records list and a scan has not met yet. A region's column records come before its
/// chunks, so in a sound store this holds one region at most.
#[derive(Default)]
pub(crate) struct Listed(BTreeSet<ChunkPos>);

impl Listed {
    pub fn expect(&mut self, column: ColumnPos, stored: Stored, heights: RangeInclusive<i32>) {
        self.0.extend(heights.filter(|y| stored.contains(*y)).map(|y| column.chunk(y)));
    }

    pub fn found(&mut self, pos: ChunkPos) -> bool {
        self.0.remove(&pos)
    }

    pub fn missing(self) -> impl Iterator<Item = Damage> {
        self.0.into_iter().map(|pos| Key::Chunk(pos).damage(MISSING))
    }
}

/// Key ranges that cover a box: one for each row of regions, or a single one if there are very many.
fn region_ranges(area: BlockBox) -> Vec<Range<Vec<u8>>> {
    let (min, max) = (area.min().chunk(), area.max().chunk());
    let rows = min.x >> REGION_SHIFT..=max.x >> REGION_SHIFT;
    if rows.clone().count() > 1024 {
        return vec![keys::regions(min.column(), max.column())];
    }
    rows.map(|row| row << REGION_SHIFT)
        .map(|x| keys::regions(ColumnPos::new(x, min.z), ColumnPos::new(x, max.z)))
        .collect()
}

pub(crate) fn decode_block_key(payload: &[u8]) -> Result<BlockKey, DecodeError> {
    str::from_utf8(payload)
        .ok()
        .and_then(|text| text.parse().ok())
        .ok_or(DecodeError("it is not a block key"))
}
