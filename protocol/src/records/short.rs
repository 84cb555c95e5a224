//! What stands for whole chunks in a record: a run of equal ones, or the hash of one that the client may have.

use smallvec::SmallVec;
use worldd_voxel::{ChunkPos, DecodeError, Reader, Writer};

use super::ChunkRecord;
use crate::{MAX_VIEW_RADIUS, short_hash};

const UNIFORM: u8 = 0;
const OFFER: u8 = 4;

/// The longest run: a column of the largest view.
pub const MAX_RUN: usize = 2 * MAX_VIEW_RADIUS as usize + 1;

/// Which list of a `Chunks` message a record is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// `data`.
    Blocks,
    /// `light`.
    Light,
}

impl Layer {
    /// Whether these bytes give every cell the same value, as those of a run must.
    pub fn is_plain(self, bytes: &[u8]) -> bool {
        match self {
            Self::Blocks => bytes.first() == Some(&UNIFORM),
            Self::Light => (1..=4).contains(&bytes.len()) && bytes.iter().all(|level| *level <= 15),
        }
    }

    /// The bytes of a run of plain chunks.
    pub fn run(self, count: usize, each: &[u8]) -> SmallVec<[u8; 8]> {
        [self.run_form(), count as u8]
            .iter()
            .chain(&each[usize::from(self == Self::Blocks)..])
            .copied()
            .collect()
    }

    /// Visits the one record, or each that its run stands for.
    pub fn unroll<E: From<DecodeError>>(
        self,
        record: ChunkRecord<'_>,
        mut visit: impl FnMut(ChunkRecord<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(mut reader) = record.chunk.strip_prefix(&[self.run_form()]).map(Reader) else {
            return visit(record);
        };
        let count: usize = reader.varint()?;
        let each = [if self == Self::Blocks { &[UNIFORM][..] } else { &[] }, reader.0].concat();
        let at = |step: usize| ChunkPos { y: record.pos.y + step as i32, ..record.pos };
        if !(1..=MAX_RUN).contains(&count) || !at(count - 1).in_world() || !self.is_plain(&each) {
            return Err(DecodeError("a run is empty, too long, or not of plain chunks").into());
        }
        (0..count).try_for_each(|step| visit(ChunkRecord { pos: at(step), chunk: &each, ..record }))
    }

    fn run_form(self) -> u8 {
        if self == Self::Blocks { 3 } else { 19 }
    }
}

/// What a client's cache keeps of a chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CacheEntry<'a> {
    /// The encoded blocks.
    pub chunk: &'a [u8],
    /// The encoded light, or nothing.
    pub light: &'a [u8],
}

/// The name of a [`CacheEntry`].
pub type EntryHash = [u8; 8];

impl<'a> CacheEntry<'a> {
    /// The entry as bytes.
    pub fn encode(self) -> Vec<u8> {
        let mut out = Vec::with_capacity(2 + self.chunk.len() + self.light.len());
        out.put_sized(self.chunk);
        out.extend_from_slice(self.light);
        out
    }

    /// Reads what [`CacheEntry::encode`] wrote.
    pub fn decode(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        let mut reader = Reader(bytes);
        Ok(Self { chunk: reader.sized()?, light: reader.0 })
    }

    /// The hash of an entry's bytes.
    pub fn hash(bytes: &[u8]) -> EntryHash {
        let hash = short_hash(bytes);
        std::array::from_fn(|index| hash[index])
    }
}

/// The hash of an entry, in the place of its chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Offer {
    /// Which entry.
    pub hash: EntryHash,
    /// The version of its light, for a client that takes light.
    pub light_version: Option<u64>,
}

impl Offer {
    /// Appends the bytes that stand for the chunk.
    pub fn put(self, out: &mut Vec<u8>) {
        out.push(OFFER);
        out.extend(self.hash);
        self.light_version.into_iter().for_each(|version| out.put_varint(version));
    }

    /// Reads a record's bytes, if they are an offer.
    pub fn take(bytes: &[u8], has_light: bool) -> Result<Option<Self>, DecodeError> {
        let Some(mut reader) = bytes.strip_prefix(&[OFFER]).map(Reader) else { return Ok(None) };
        Ok(Some(Self {
            hash: reader.array()?,
            light_version: has_light.then(|| reader.varint()).transpose()?,
        }))
    }
}
