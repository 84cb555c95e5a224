//! A chunk that no longer changes, in whichever of its forms have been needed.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::{Chunk, DecodeError, Openings, Walls, is_dense};

/// A chunk that no longer changes, so that the store and all clients can share one encoding of it.
#[derive(Debug)]
pub struct Snapshot {
    /// One of these two is always there.
    chunk: OnceLock<Chunk>,
    encoded: OnceLock<Box<[u8]>>,
    /// What a store of dense chunks has or is to get.
    dense: OnceLock<Box<[u8]>>,
    /// Its openings, under the stamp of the walls that they were found for. No stamp is 0.
    openings: AtomicU64,
}

impl Snapshot {
    /// Freezes a chunk.
    pub fn new(mut chunk: Chunk) -> Self {
        chunk.compact();
        let (encoded, dense, openings) = Default::default();
        Self { chunk: chunk.into(), encoded, dense, openings }
    }

    /// Decodes a chunk and keeps its bytes.
    pub fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let snapshot = Self::new(Chunk::decode(bytes)?);
        if is_dense(bytes) { &snapshot.dense } else { &snapshot.encoded }.get_or_init(|| bytes.into());
        Ok(snapshot)
    }

    /// The chunk's bytes in a form that every client reads, made on first use.
    pub fn encoded(&self) -> &[u8] {
        self.encoded.get_or_init(|| self.encode().into())
    }

    /// The shorter of the two encodings. That takes about 50 µs, unless it was stored.
    pub fn densest(&self) -> Cow<'_, [u8]> {
        if let Some(stored) = self.dense.get() {
            return Cow::Borrowed(stored);
        }
        let dense = self.encode_dense().filter(|dense| dense.len() < self.encoded().len());
        dense.map_or_else(|| self.encoded().into(), Cow::Owned)
    }

    /// The bytes for a store, made on first use.
    pub fn stored(&self, dense: bool) -> &[u8] {
        if dense { self.dense.get_or_init(|| self.densest().into()) } else { self.encoded() }
    }

    /// Which of its faces see each other.
    pub fn openings(&self, walls: &Walls) -> Openings {
        let known = self.openings.load(Ordering::Relaxed);
        if known >> 16 == walls.stamp() {
            return Openings(known as u16);
        }
        let openings = Openings::of(self, walls);
        if self.fits_table(walls.states()) {
            self.openings.store(walls.stamp() << 16 | u64::from(openings.0), Ordering::Relaxed);
        }
        openings
    }

    /// The memory of its bytes, which are made if need be.
    pub(crate) fn packed_bytes(&self) -> usize {
        self.encoded().len() + self.dense.get().map_or(0, |dense| dense.len())
    }

    pub(crate) fn is_encoded(&self) -> bool {
        self.encoded.get().is_some()
    }

    /// Frees the cells, which take ten times the memory of their bytes and 2 µs to get back.
    pub(crate) fn pack(&mut self) {
        self.encoded();
        self.chunk.take();
    }
}

impl Deref for Snapshot {
    type Target = Chunk;

    #[inline]
    fn deref(&self) -> &Chunk {
        self.chunk.get_or_init(|| {
            let bytes = self.encoded.get().expect("a packed chunk has its bytes");
            Chunk::decode(bytes).expect("they were made here, or have been decoded before")
        })
    }
}
