//! A chunk's blocks and its light in the mirror. Each stays as it came, a tenth of its size, until somebody looks.

use std::sync::OnceLock;

use worldd_light::ChunkLight;
use worldd_voxel::{BlockTable, Chunk, DecodeError, LocalPos, Reader, StateId, Writer};

/// With more writes than this, the decoded chunk is the smaller form.
const MAX_LATER_WRITES: usize = 512;

/// Past this many bytes of deltas, light is decoded and they are applied.
const MAX_LATER_LIGHT_BYTES: usize = 4096;

#[derive(Debug)]
pub struct HeldChunk {
    pub version: u64,
    encoded: Box<[u8]>,
    /// The writes since, while `decoded` is not set.
    later: Vec<(LocalPos, StateId)>,
    /// `None` inside if the server's bytes were not a chunk of known blocks.
    decoded: OnceLock<Option<Box<Chunk>>>,
}

impl HeldChunk {
    pub fn new(version: u64, encoded: &[u8]) -> Self {
        Self { version, encoded: encoded.into(), later: Vec::new(), decoded: OnceLock::new() }
    }

    pub fn cells(&self, table: &BlockTable) -> Option<&Chunk> {
        let decode = || {
            let mut chunk = Chunk::decode(&self.encoded).ok()?;
            self.later.iter().for_each(|(at, state)| _ = chunk.set(*at, *state));
            chunk.fits_table(table.keys().len()).then(|| Box::new(chunk))
        };
        self.decoded.get_or_init(decode).as_deref()
    }

    /// `state` must be in the table.
    pub fn set(&mut self, at: LocalPos, state: StateId, table: &BlockTable) {
        if self.later.len() == MAX_LATER_WRITES {
            self.cells(table);
        }
        match self.decoded.get_mut() {
            Some(decoded) => decoded.iter_mut().for_each(|chunk| _ = chunk.set(at, state)),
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
    decoded: OnceLock<Result<ChunkLight, DecodeError>>,
}

impl HeldLight {
    pub fn new(version: u64, encoded: &[u8]) -> Self {
        Self { version, encoded: encoded.into(), later: Vec::new(), decoded: OnceLock::new() }
    }

    pub fn cells(&self) -> Result<&ChunkLight, DecodeError> {
        let decode = || {
            let (mut light, mut later) = (ChunkLight::decode(&self.encoded)?, Reader(&self.later));
            while !later.is_empty() {
                light.apply_delta(later.sized()?)?;
            }
            Ok(light)
        };
        self.decoded.get_or_init(decode).as_ref().map_err(|error| *error)
    }

    pub fn apply(&mut self, delta: &[u8]) -> Result<(), DecodeError> {
        if self.later.len() + delta.len() > MAX_LATER_LIGHT_BYTES {
            self.cells()?;
        }
        let Some(decoded) = self.decoded.get_mut() else {
            self.later.put_sized(delta);
            return Ok(());
        };
        (self.encoded, self.later) = Default::default();
        let applied = decoded.as_mut().map_err(|error| *error)?.apply_delta(delta);
        // Half a delta must not pass for light.
        applied.inspect_err(|error| *decoded = Err(*error))
    }
}
