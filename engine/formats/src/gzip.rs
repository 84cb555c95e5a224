//! Whole files in gzip.

use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;

use crate::FileError;

pub(crate) const MAGIC: &[u8] = &[0x1f, 0x8b];

/// The most bytes after decompression. A schematic takes one to three for each cell.
const MAX_PLAIN_BYTES: u64 = 1 << 30;

/// More than this is measured before it is kept, so that a bomb is refused without filling memory.
const TRUSTED_BYTES: u64 = 128 << 20;

/// Compresses into memory.
pub(crate) struct Deflater(GzEncoder<Vec<u8>>);

impl Deflater {
    /// Fails if that many bytes could not be read back.
    pub fn new(plain_bytes: u64) -> Result<Self, FileError> {
        check_size(plain_bytes)?;
        // Higher levels take several times as long on mixed blocks.
        Ok(Self(GzEncoder::new(Vec::new(), Compression::new(2))))
    }

    pub fn put(&mut self, bytes: &[u8]) {
        self.0.write_all(bytes).expect("writing to memory can't fail");
    }

    pub fn finish(self) -> Vec<u8> {
        self.0.finish().expect("writing to memory can't fail")
    }
}

pub(crate) fn inflate(bytes: &[u8]) -> Result<Vec<u8>, FileError> {
    let mut decoder = GzDecoder::new(bytes);
    let mut plain = Vec::new();
    decoder.by_ref().take(TRUSTED_BYTES).read_to_end(&mut plain).map_err(corrupt)?;
    if plain.len() as u64 == TRUSTED_BYTES {
        drop(plain);
        let rest = io::copy(&mut decoder.take(MAX_PLAIN_BYTES), &mut io::sink()).map_err(corrupt)?;
        check_size(TRUSTED_BYTES + rest)?;
        plain = vec![0; (TRUSTED_BYTES + rest) as usize];
        GzDecoder::new(bytes).read_exact(&mut plain).map_err(corrupt)?;
    }
    Ok(plain)
}

/// The first few bytes after decompression.
pub(crate) fn peek<const N: usize>(bytes: &[u8]) -> Result<Vec<u8>, FileError> {
    let mut head = Vec::with_capacity(N);
    GzDecoder::new(bytes).take(N as u64).read_to_end(&mut head).map_err(corrupt)?;
    Ok(head)
}

fn check_size(plain_bytes: u64) -> Result<(), FileError> {
    if plain_bytes > MAX_PLAIN_BYTES {
        let limit = format!("{} GiB", MAX_PLAIN_BYTES >> 30);
        return Err(FileError::too_large("the file's uncompressed size", limit));
    }
    Ok(())
}

fn corrupt(error: io::Error) -> FileError {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => FileError::CutShort,
        _ => FileError::damaged(format!("it does not decompress ({error})")),
    }
}
