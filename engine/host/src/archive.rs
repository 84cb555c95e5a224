//! The files of snapshots and recordings. `docs/snapshots.md` gives the format.

use std::fmt;
use std::hash::Hasher;
use std::io::{self, BufReader, Read, Write};

use bytes::Bytes;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};
use worldd_chunk_store::{Records, StoreError, WorldStore};
use worldd_voxel::PlayerId;
use xxhash_rust::xxh3::Xxh3;

use crate::images::Image;
use crate::inbox::{Beat, Word, WorldInput};
use crate::io::Stamp;
use crate::world::{Charter, World};
use crate::{AdminError, CallId, ErrorKind, Output};

const VERSION: u8 = 1;

/// The largest snapshot, since one is held in memory and goes through HTTP.
pub const MAX_SNAPSHOT_BYTES: usize = 250 << 20;

/// The largest entry of either file, before compression.
const MAX_ENTRY_BYTES: u64 = 1 << 30;

/// A recording is written out after this many turns, so that a crash loses no more.
const TURNS_PER_FLUSH: u64 = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Snapshot,
    Recording,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Store(Records),
    Image(Box<Image>),
    /// With the packed game.
    Opening(Box<Charter>, Option<Bytes>),
    Turn(TapedTurn),
    /// Why a recording goes no further.
    Cut(String),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct TapedTurn {
    pub beat: Beat,
    pub inputs: Vec<Taped>,
    pub evicted: usize,
    /// The check at which the watchdog stopped the scripts, if it did.
    pub stopped_at: Option<u64>,
    pub hashes: Hashes,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Taped {
    Word(Word),
    Frame(PlayerId, Bytes),
    /// As JSON.
    Admin(CallId, String),
    Found(Stamp),
    Reload(Bytes),
}

/// What a turn has left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hashes {
    pub nodes: u64,
    pub blocks: u64,
    pub values: u64,
}

pub struct Writer<W: Write>(GzEncoder<W>);

pub struct Reader<R: Read> {
    sort: Sort,
    entries: BufReader<GzDecoder<R>>,
}

/// The recording of one room.
pub struct Tape {
    /// `None` once it has had to end.
    writer: Option<Writer<Box<dyn Write + Send>>>,
    turns: u64,
}

impl Sort {
    fn magic(self) -> &'static [u8; 15] {
        match self {
            Self::Snapshot => b"worldd snapshot",
            Self::Recording => b"worldd recorded",
        }
    }

    pub fn damaged(self, cause: impl fmt::Display) -> AdminError {
        let name = format!("{self:?}").to_lowercase();
        AdminError::new(ErrorKind::Invalid, format!("the {name} can't be read: {:.300}", cause.to_string()))
    }
}

impl<W: Write> Writer<W> {
    pub fn new(sort: Sort, mut file: W) -> io::Result<Self> {
        file.write_all(&[&sort.magic()[..], &[VERSION]].concat())?;
        Ok(Self(GzEncoder::new(file, Compression::fast())))
    }

    pub fn add(&mut self, entry: &Entry) -> io::Result<()> {
        let bytes = rmp_serde::to_vec_named(entry).map_err(io::Error::other)?;
        self.0.write_all(&(bytes.len() as u64).to_le_bytes())?;
        self.0.write_all(&bytes)
    }

    /// `check` is asked after each batch of records.
    pub fn add_store(
        &mut self,
        store: &WorldStore,
        check: impl Fn(&W) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        store.dump(&mut |records| {
            self.add(&Entry::Store(records)).map_err(|error| StoreError::Engine(error.to_string()))?;
            check(self.0.get_ref())
        })
    }

    pub fn finish(self) -> io::Result<W> {
        self.0.finish()
    }
}

impl<R: Read> Reader<R> {
    pub fn new(sort: Sort, mut file: R) -> Result<Self, AdminError> {
        let mut head = [0; 16];
        if file.read_exact(&mut head).is_err() || !head.starts_with(sort.magic()) {
            return Err(sort.damaged("it does not start as one"));
        } else if head[15] != VERSION {
            return Err(sort.damaged(format!(
                "it has version {}, and this worldd reads {VERSION}; update worldd",
                head[15]
            )));
        }
        Ok(Self { sort, entries: BufReader::new(GzDecoder::new(file)) })
    }

    /// `None` at the end. A recording may end anywhere, since its daemon may have been killed.
    pub fn next(&mut self) -> Result<Option<Entry>, AdminError> {
        let (mut length, mut bytes) = ([0; 8], Vec::new());
        let read = self.entries.read_exact(&mut length).and_then(|()| {
            let length = u64::from_le_bytes(length);
            if length > MAX_ENTRY_BYTES {
                return Err(io::Error::other("an entry is over 1 GiB"));
            }
            let read = self.entries.by_ref().take(length).read_to_end(&mut bytes)?;
            if read as u64 == length { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
        });
        match read {
            Ok(()) => rmp_serde::from_slice(&bytes).map(Some).map_err(|error| self.sort.damaged(error)),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(None),
            Err(error) => Err(self.sort.damaged(error)),
        }
    }

    /// Puts the records at the start in a store, and returns the entry that follows them.
    pub fn load_store(&mut self, store: &WorldStore) -> Result<Entry, AdminError> {
        loop {
            match self.next()?.ok_or_else(|| self.sort.damaged("it is cut short"))? {
                Entry::Store(records) => store.load(records)?,
                other => return Ok(other),
            }
        }
    }

    /// Fails unless the file ends here, with the right checksum.
    pub fn finish(mut self) -> Result<(), AdminError> {
        match self.entries.read(&mut [0]).map_err(|error| self.sort.damaged(error))? {
            0 => Ok(()),
            _ => Err(self.sort.damaged("something follows its end")),
        }
    }
}

impl Hashes {
    /// It looks at the turn's commit, if `out` has one.
    pub fn of(world: &mut World, out: &Output) -> Self {
        let (mut blocks, mut values) = (Xxh3::new(), Xxh3::new());
        for (_, commit) in &out.commits {
            blocks.write_u64(commit.meta.edits);
            for (pos, chunk) in &commit.edited {
                [pos.x, pos.y, pos.z].into_iter().for_each(|axis| blocks.write_i32(axis));
                blocks.write(chunk.encoded());
            }
            values.write(&rmp_serde::to_vec(&commit.values).unwrap_or_default());
        }
        Self { nodes: world.room.stage().state_hash(), blocks: blocks.finish(), values: values.finish() }
    }
}

impl Tape {
    pub fn new(file: Box<dyn Write + Send>, store: &WorldStore) -> Result<Self, StoreError> {
        let mut writer =
            Writer::new(Sort::Recording, file).map_err(|error| StoreError::Engine(error.to_string()))?;
        writer.add_store(store, |_| Ok(()))?;
        Ok(Self { writer: Some(writer), turns: 0 })
    }

    pub fn add_opening(&mut self, world: &World) {
        let game = world.scripting.package.as_ref().map(|package| package.game.pack().into());
        self.add(&Entry::Opening(Box::new(world.charter.clone()), game));
    }

    pub fn copy(&mut self, inputs: &[WorldInput]) -> Vec<Taped> {
        let copy = |input: &WorldInput| {
            Some(match input {
                WorldInput::Word(word) => Taped::Word(word.clone()),
                WorldInput::Frame(player, frame) => Taped::Frame(*player, frame.message.encode(frame.epoch)),
                WorldInput::Admin(call, request) => Taped::Admin(*call, serde_json::to_string(request).ok()?),
                WorldInput::Found(stamp, _) => Taped::Found(*stamp),
                WorldInput::Reload(package) => Taped::Reload(package.game.pack().into()),
            })
        };
        inputs.iter().map(copy).collect::<Option<_>>().unwrap_or_else(|| {
            self.add(&Entry::Cut("an embedder's code ran, which can't be recorded".into()));
            self.writer = None;
            Vec::new()
        })
    }

    pub fn add_turn(
        &mut self,
        beat: Beat,
        inputs: Vec<Taped>,
        (evicted, stopped_at): (usize, Option<u64>),
        world: &mut World,
        out: &Output,
    ) {
        if self.writer.is_some() {
            self.add(&Entry::Turn(TapedTurn {
                beat,
                inputs,
                evicted,
                stopped_at,
                hashes: Hashes::of(world, out),
            }));
        }
    }

    fn add(&mut self, entry: &Entry) {
        let Some(writer) = &mut self.writer else { return };
        let flushes = self.turns.is_multiple_of(TURNS_PER_FLUSH);
        self.turns += 1;
        if let Err(error) = writer.add(entry).and_then(|()| if flushes { writer.0.flush() } else { Ok(()) }) {
            tracing::error!("a recording ends here, since it can't be written: {error}");
            self.writer = None;
        }
    }
}

impl fmt::Debug for Tape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Tape")
    }
}
