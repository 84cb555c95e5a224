//! The values of one world: a version byte, the payload, and a CRC-32C of the key and both.

use serde::{Deserialize, Serialize};
use worldd_voxel::{BlockPos, ChunkPos, DecodeError, Reader, Writer};

const RECORD_VERSION: u8 = 1;

/// A world's settings and counters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorldMeta {
    /// The name of its generator.
    pub generator: String,
    /// The generator's version, which never changes for a world.
    pub generator_version: u32,
    /// The generator's seed.
    pub seed: u64,
    /// The cell in which new players stand.
    pub spawn: BlockPos,
    /// The number of the last edit.
    pub edits: u64,
    /// The number of entries in the block table, air included.
    pub block_states: u32,
    /// What its operator can change.
    pub settings: WorldSettings,
    /// The number of commits so far.
    pub revision: u64,
    /// The time of the last edit, in milliseconds since 1970.
    pub edited_at: u64,
    /// The oldest edit that counts as history. Records of earlier ones only wait to be removed.
    pub history_from: u64,
    /// The time from which history has every edit.
    pub history_since: u64,
    /// The edit of a job that is published, and whose staged pieces are not all in place yet.
    pub published: Option<u64>,
    /// No stored node has this id or a higher one.
    pub next_node: u64,
    /// Whether a game's `create` hook has run in it.
    #[serde(default)]
    pub is_created: bool,
    /// Its time of day, sky, fog and sun, or null.
    #[serde(default)]
    pub environment: serde_json::Value,
}

impl Default for WorldMeta {
    fn default() -> Self {
        Self {
            generator: String::new(),
            generator_version: 0,
            seed: 0,
            spawn: BlockPos::default(),
            edits: 0,
            block_states: 0,
            settings: WorldSettings::default(),
            revision: 0,
            edited_at: 0,
            history_from: 0,
            history_since: 0,
            published: None,
            next_node: 1,
            is_created: false,
            environment: serde_json::Value::Null,
        }
    }
}

/// The settings that belong to a world, so that every program which opens it treats it alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WorldSettings {
    /// Whether it has light.
    pub light: bool,
    /// The level, from 0 to 15, below which clients show no shade.
    pub ambient: u8,
    /// For how many days an edit is remembered. With 0 none is.
    pub history_days: u16,
    /// How far from 0 walkers and bodies can go along x and z, in blocks.
    pub border: u32,
    /// The height below which they have fallen out of the world.
    pub lowest: i32,
    /// Whether chunks are stored in the dense code from now on.
    #[serde(default)]
    pub dense: bool,
}

impl Default for WorldSettings {
    fn default() -> Self {
        Self { light: true, ambient: 1, history_days: 30, border: 30_000_000, lowest: -2048, dense: false }
    }
}

/// What a world remembers of a player.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlayerRecord {
    /// Where they last stood.
    pub position: [f64; 3],
    /// Their yaw and pitch there.
    pub facing: [f64; 2],
    /// No request of theirs with a higher id was ever applied.
    pub highest_request: u64,
}

/// A hash of who made a request and of the id that they gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RequestKey(pub [u8; 16]);

/// The answer that an applied request got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Receipt {
    /// The edit's number.
    pub edit: u64,
    /// How many cells it changed.
    pub changed: u64,
    /// How many it left alone, if it undid another.
    pub skipped: u64,
}

impl Receipt {
    /// The group of receipts that an edit belongs to. The newest two groups are kept.
    pub(crate) fn generation(edit: u64) -> u32 {
        (edit >> 20) as u32
    }

    pub(crate) fn encode(self) -> Vec<u8> {
        let mut out = Vec::new();
        [self.edit, self.changed, self.skipped].into_iter().for_each(|number| out.put_varint(number));
        out
    }

    pub(crate) fn decode(payload: &[u8]) -> Result<Self, DecodeError> {
        let mut reader = Reader(payload);
        Ok(Self { edit: reader.varint()?, changed: reader.varint()?, skipped: reader.varint()? })
    }
}

/// Which of a column's 256 chunks are stored, and when it last changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stored {
    chunks: [u8; 32],
    /// The last commit that edited one of its chunks. Light that was made before then is stale.
    pub revision: u64,
    /// Whether a tree of nodes has ever been filed in it.
    pub may_have_trees: bool,
    /// Whether a pointer to a tree has.
    pub may_have_pointers: bool,
}

impl Stored {
    pub fn contains(&self, y: i32) -> bool {
        let bit = usize::from((y + 128) as u8);
        self.chunks[bit / 8] >> (bit % 8) & 1 == 1
    }

    pub fn insert(&mut self, y: i32) {
        let bit = usize::from((y + 128) as u8);
        self.chunks[bit / 8] |= 1 << (bit % 8);
    }

    pub fn remove(&mut self, y: i32) {
        let bit = usize::from((y + 128) as u8);
        self.chunks[bit / 8] &= !(1 << (bit % 8));
    }

    /// Those of its stored chunks, lowest first.
    pub fn heights(self) -> impl Iterator<Item = i32> {
        ChunkPos::Y_RANGE.filter(move |y| self.contains(*y))
    }

    pub fn encode(self) -> Vec<u8> {
        let mut out = self.chunks.to_vec();
        out.put_varint(self.revision);
        let flags = u8::from(self.may_have_trees) | u8::from(self.may_have_pointers) << 1;
        out.extend((flags != 0).then_some(flags));
        out
    }

    pub fn decode(payload: &[u8]) -> Result<Self, DecodeError> {
        let mut reader = Reader(payload);
        let (chunks, revision) = (reader.array()?, reader.varint()?);
        let flags = reader.0.first().copied().unwrap_or(0);
        Ok(Self { chunks, revision, may_have_trees: flags & 1 != 0, may_have_pointers: flags & 2 != 0 })
    }
}

/// A record's payload that is a number followed by bytes.
pub(crate) fn numbered(number: u64, bytes: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(10 + bytes.len());
    out.put_varint(number);
    out.extend_from_slice(bytes);
    out
}

pub(crate) fn decode_numbered(payload: &[u8]) -> Result<(u64, Vec<u8>), DecodeError> {
    let mut reader = Reader(payload);
    Ok((reader.varint()?, reader.0.to_vec()))
}

pub(crate) fn to_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("records are plain data")
}

pub(crate) fn from_json<'a, T: Deserialize<'a>>(payload: &'a [u8]) -> Result<T, DecodeError> {
    serde_json::from_slice(payload).map_err(|_| DecodeError("it is not the JSON that it should be"))
}

/// Whether a stored value has the checksum that its key and its content call for.
pub fn is_sound(key: &[u8], value: &[u8]) -> bool {
    unseal(key, value).is_ok()
}

pub(crate) fn seal(key: &[u8], payload: &[u8]) -> Vec<u8> {
    let mut value = Vec::with_capacity(payload.len() + 5);
    value.push(RECORD_VERSION);
    value.extend_from_slice(payload);
    value.extend(checksum(key, &value));
    value
}

pub(crate) fn unseal<'a>(key: &[u8], value: &'a [u8]) -> Result<&'a [u8], DecodeError> {
    match value.split_last_chunk() {
        Some((body, sum)) if *sum == checksum(key, body) => {
            body.strip_prefix(&[RECORD_VERSION]).ok_or(DecodeError("its version is unknown"))
        }
        _ => Err(DecodeError("its checksum does not match")),
    }
}

fn checksum(key: &[u8], body: &[u8]) -> [u8; 4] {
    crc32c::crc32c_append(crc32c::crc32c(key), body).to_le_bytes()
}
