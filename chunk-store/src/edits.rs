//! The records of history. Only what a cell held before an edit is stored: what it held afterwards is found by
//! going back from the chunk as it is now.

use std::fmt;

use worldd_voxel::{
    CellSet, Chunk, ChunkPos, DecodeError, LocalPos, PlayerId, Reader, Snapshot, StateId, Writer,
    delta_cells, encode_delta,
};

/// Who made an edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Author {
    /// Whoever uses the commands, the HTTP API or the library.
    Operator,
    /// A player, also one who has the admin token.
    Player(PlayerId),
}

impl Author {
    pub(crate) fn bytes(self) -> [u8; 16] {
        if let Self::Player(id) = self { id.0 } else { [0; 16] }
    }

    /// The author of an id. The operator's is all zeros.
    pub fn from_bytes(id: [u8; 16]) -> Self {
        if id == [0; 16] { Self::Operator } else { Self::Player(PlayerId(id)) }
    }

    /// The player, unless it is the operator.
    pub fn player(self) -> Option<PlayerId> {
        if let Self::Player(id) = self { Some(id) } else { None }
    }
}

impl fmt::Display for Author {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        PlayerId(self.bytes()).fmt(f)
    }
}

/// How an edit relates to earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditKind {
    /// It does not.
    Edit,
    /// It takes back this edit.
    Undo(u64),
    /// It takes back this undo.
    Redo(u64),
    /// It takes back the edits from this one on, of one author or of all.
    Rollback(u64, Option<Author>),
}

/// What history knows of an edit as a whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EditRecord {
    /// Who made it.
    pub author: Author,
    /// When, in milliseconds since 1970. A later edit never has an earlier time.
    pub time: u64,
    /// Whether it takes others back.
    pub kind: EditKind,
    /// How many cells it changed, those that only joined up included.
    pub cells: u64,
    /// The chunks that it changed, unless it was a job, whose pieces list them.
    pub chunks: Vec<ChunkPos>,
}

impl EditRecord {
    pub(crate) fn encode(&self) -> Vec<u8> {
        let (kind, of) = match self.kind {
            EditKind::Edit => (0, 0),
            EditKind::Undo(of) => (1, of),
            EditKind::Redo(of) => (2, of),
            EditKind::Rollback(from, None) => (3, from),
            EditKind::Rollback(from, Some(_)) => (4, from),
        };
        let mut out = self.author.bytes().to_vec();
        [self.time, self.cells, kind, of].into_iter().for_each(|number| out.put_varint(number));
        if let EditKind::Rollback(_, Some(author)) = self.kind {
            out.extend(author.bytes());
        }
        put_places(self.chunks.iter().copied(), &mut out);
        out
    }

    pub(crate) fn decode(payload: &[u8]) -> Result<Self, DecodeError> {
        let mut reader = Reader(payload);
        let (author, time, cells) = (Author::from_bytes(reader.array()?), reader.varint()?, reader.varint()?);
        let kind = match (reader.varint::<u8>()?, reader.varint()?) {
            (0, _) => EditKind::Edit,
            (1, of) => EditKind::Undo(of),
            (2, of) => EditKind::Redo(of),
            (3, from) => EditKind::Rollback(from, None),
            (4, from) => EditKind::Rollback(from, Some(Author::from_bytes(reader.array()?))),
            _ => return Err(DecodeError("its kind is unknown")),
        };
        Ok(Self { author, time, kind, cells, chunks: decode_places(reader.0)? })
    }
}

/// What one edit found in one chunk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Before {
    /// The cells that it changed.
    Cells(Vec<(LocalPos, StateId)>),
    /// All of the chunk.
    Whole(Chunk),
}

const CELLS: u8 = 0;
const WHOLE: u8 = 1;

impl Before {
    /// The smaller of the two forms, for an edit that changed `cells`.
    pub fn encode(chunk: &Snapshot, cells: &CellSet) -> Vec<u8> {
        /// A few cells are not worth encoding a chunk to compare with.
        const FEW: usize = 8;
        let mut out = vec![CELLS];
        if cells.len() <= FEW || 2 * cells.len() < chunk.encoded().len() {
            encode_delta(chunk, cells, &mut out);
            return out;
        }
        [&[WHOLE], chunk.encoded()].concat()
    }

    pub(crate) fn decode(payload: &[u8]) -> Result<Self, DecodeError> {
        match payload {
            [CELLS, cells @ ..] => delta_cells(cells).collect::<Result<_, _>>().map(Self::Cells),
            [WHOLE, chunk @ ..] => Chunk::decode(chunk).map(Self::Whole),
            _ => Err(DecodeError("its form is unknown")),
        }
    }

    /// Whether a table of this many keys has all its states.
    pub(crate) fn fits_table(&self, keys: usize) -> bool {
        match self {
            Self::Cells(cells) => cells.iter().all(|(_, state)| state.index() < keys),
            Self::Whole(chunk) => chunk.fits_table(keys),
        }
    }

    /// Turns the chunk that the edit left into the one that it found, and tells `changed` of each cell, with its
    /// state before and after the edit.
    pub fn go_back(self, chunk: &mut Chunk, mut changed: impl FnMut(LocalPos, StateId, StateId)) {
        match self {
            Self::Cells(cells) => {
                cells.into_iter().for_each(|(at, state)| changed(at, state, chunk.set(at, state)))
            }
            Self::Whole(before) => {
                before.diff(chunk).iter().for_each(|at| changed(at, before.get(at), chunk.get(at)));
                *chunk = before;
            }
        }
    }
}

pub(crate) fn put_places(places: impl Iterator<Item = ChunkPos>, out: &mut Vec<u8>) {
    let mut last = ChunkPos::default();
    places.for_each(|pos| out.put_step(&mut last, pos));
}

pub(crate) fn decode_places(payload: &[u8]) -> Result<Vec<ChunkPos>, DecodeError> {
    let (mut reader, mut last) = (Reader(payload), ChunkPos::default());
    std::iter::from_fn(|| (!reader.is_empty()).then(|| reader.step(&mut last))).collect()
}
