//! A chunk's blocks and its light in the mirror. Each is checked as it comes, and then stays in that form, a tenth of
//! its size, until somebody looks.

use std::sync::OnceLock;

use worldd_light::ChunkLight;
use worldd_voxel::{BlockTable, Chunk, DecodeError, LocalPos, Optics, Reader, StateId, Writer, check_chunk};

/// With more writes than this, the decoded chunk is the smaller form.
const MAX_LATER_WRITES: usize = 512;

/// Past this many bytes of deltas, light is decoded and they are applied.
const MAX_LATER_LIGHT_BYTES: usize = 4096;

const CHECKED: &str = "the bytes were checked when they came";

#[derive(Debug)]
pub struct HeldChunk {
    pub version: u64,
    encoded: Box<[u8]>,
    /// The writes since, while `decoded` is not set.
    later: Vec<(LocalPos, StateId)>,
    decoded: OnceLock<Box<Chunk>>,
}

impl HeldChunk {
    pub fn new(version: u64, encoded: &[u8], table: &BlockTable) -> Result<Self, DecodeError> {
        check_chunk(encoded, table.keys().len())?;
        Ok(Self::unchecked(version, encoded))
    }

    /// For a client that skims.
    pub fn unchecked(version: u64, encoded: &[u8]) -> Self {
        Self { version, encoded: encoded.into(), later: Vec::new(), decoded: OnceLock::new() }
    }

    pub fn cells(&self) -> &Chunk {
        self.decoded.get_or_init(|| {
            let mut chunk = Chunk::decode(&self.encoded).expect(CHECKED);
            self.later.iter().for_each(|(at, state)| _ = chunk.set(*at, *state));
            Box::new(chunk)
        })
    }

    /// `state` must be in the table.
    pub fn set(&mut self, at: LocalPos, state: StateId) {
        if self.later.len() == MAX_LATER_WRITES {
            self.cells();
        }
        match self.decoded.get_mut() {
            Some(chunk) => _ = chunk.set(at, state),
            None => self.later.push((at, state)),
        }
    }
}

#[derive(Debug)]
pub struct HeldLight {
    pub version: u64,
    encoded: Box<[u8]>,
    /// The deltas since, each after its length, while `decoded` is not set.
    later: Vec<u8>,
    /// Whether `encoded` needs the chunk's blocks as they came.
    is_derived: bool,
    decoded: OnceLock<ChunkLight>,
}

impl HeldLight {
    pub fn new(version: u64, encoded: &[u8]) -> Result<Self, DecodeError> {
        let is_derived = ChunkLight::check(encoded)?;
        Ok(Self { version, encoded: encoded.into(), later: Vec::new(), is_derived, decoded: OnceLock::new() })
    }

    /// Whether it must be decoded before its blocks change.
    pub fn needs_blocks(&self) -> bool {
        self.is_derived && self.decoded.get().is_none()
    }

    pub fn cells(&self, chunk: &HeldChunk, optics: &[Optics]) -> &ChunkLight {
        self.decoded.get_or_init(|| {
            let blocks = if self.is_derived { chunk.cells() } else { &Chunk::AIR };
            let mut light = ChunkLight::decode_over(&self.encoded, blocks, optics).expect(CHECKED);
            let mut later = Reader(&self.later);
            while !later.is_empty() {
                later.sized().and_then(|delta| light.apply_delta(delta)).expect(CHECKED);
            }
            light
        })
    }

    pub fn apply(&mut self, delta: &[u8], chunk: &HeldChunk, optics: &[Optics]) -> Result<(), DecodeError> {
        if self.later.len() + delta.len() > MAX_LATER_LIGHT_BYTES {
            self.cells(chunk, optics);
        }
        let Some(light) = self.decoded.get_mut() else {
            // A delta that applies to darkness applies to any light.
            ChunkLight::decode(&[0])?.apply_delta(delta)?;
            self.later.put_sized(delta);
            return Ok(());
        };
        (self.encoded, self.later) = Default::default();
        light.apply_delta(delta)
    }
}
