//! A segment is a run of records in key order, named by its hash. Where one ends depends on its own records, so a change
//! to a store leaves nearly all of them as they were.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;
use worldd_voxel::{DecodeError, Reader, Writer};
use xxhash_rust::xxh3::xxh3_64;

use crate::medium::MAX_FILE_BYTES;

/// The kind of file.
pub const SEGMENTS: &str = "segments";

/// A small one costs a file or a request, and a large one is written again for one changed record.
const LEAST_BYTES: usize = 32 << 10;
const MEAN_EXTRA_BYTES: u64 = 96 << 10;
const MOST_BYTES: usize = 1 << 20;

/// The SHA-256 of a segment before it is packed.
pub type Hash = [u8; 32];

pub type Record<'a> = (&'a [u8], &'a [u8]);

/// Gathers records into segments.
#[derive(Default)]
pub struct Cutter {
    bytes: Vec<u8>,
    last_key: Vec<u8>,
}

pub struct Segment {
    pub bytes: Vec<u8>,
    pub last_key: Vec<u8>,
}

impl Cutter {
    /// Returns the segment that this record ends, if it does.
    pub fn push(&mut self, key: &[u8], value: &[u8]) -> Option<Segment> {
        self.bytes.put_sized(key);
        self.bytes.put_sized(value);
        key.clone_into(&mut self.last_key);
        let is_chosen = xxh3_64(key) % MEAN_EXTRA_BYTES < (key.len() + value.len()) as u64;
        let ends = self.bytes.len() >= if is_chosen { LEAST_BYTES } else { MOST_BYTES };
        if ends { self.finish() } else { None }
    }

    pub fn finish(&mut self) -> Option<Segment> {
        let Self { bytes, last_key } = std::mem::take(self);
        (!bytes.is_empty()).then_some(Segment { bytes, last_key })
    }
}

pub fn hash(bytes: &[u8]) -> Hash {
    ring::digest::digest(&ring::digest::SHA256, bytes).as_ref().try_into().expect("SHA-256 has 32 bytes")
}

pub fn parse_hash(text: &str) -> Option<Hash> {
    hex::decode(text).ok()?.try_into().ok().filter(|hash| hex::encode(hash) == text)
}

pub fn file_name(hash: &Hash) -> String {
    format!("{SEGMENTS}/{}", hex::encode(hash))
}

pub fn pack(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(3));
    encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("memory takes any write")
}

/// `None` unless it is the segment of that hash, and nothing more.
pub fn unpack(file: &[u8], expected: &Hash) -> Option<Vec<u8>> {
    let (mut decoder, mut bytes) = (ZlibDecoder::new(file), Vec::new());
    decoder.by_ref().take(MAX_FILE_BYTES).read_to_end(&mut bytes).ok()?;
    (decoder.total_in() == file.len() as u64 && hash(&bytes) == *expected).then_some(bytes)
}

pub fn records(bytes: &[u8]) -> Result<Vec<Record<'_>>, DecodeError> {
    let (mut reader, mut records) = (Reader(bytes), Vec::<Record<'_>>::new());
    while !reader.is_empty() {
        records.push((reader.sized()?, reader.sized()?));
    }
    match records.is_sorted_by(|before, after| before.0 < after.0) {
        true => Ok(records),
        false => Err(DecodeError("its keys are out of order")),
    }
}
