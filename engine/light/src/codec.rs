//! The bytes of a chunk's light and of a change to it. `docs/protocol.md` specifies them.

use std::cell::LazyCell;

use worldd_voxel::{Chunk, DecodeError, Optics, Reader, Writer};

use crate::ChunkLight;
use crate::chunk_light::{FULL, Plane, Rows, boxed, uniform_rows};
use crate::derived::Setting;
use crate::row::Row;

const REPEAT: u8 = 16;
const LZ4: u8 = 17;
const DERIVED: u8 = 18;

const PACKED_BYTES: usize = size_of::<Rows>() / 2;

/// A row's index, its channels and its levels.
const RECORD_BYTES: usize = 10;

/// These take about as much as the whole light of a chunk with a lamp or some shade in it.
const MAX_RECORDS: usize = 40;

impl ChunkLight {
    /// The light as bytes, made on first use.
    pub fn encoded(&self) -> &[u8] {
        self.encoded.get_or_init(|| {
            let mut out = Vec::new();
            self.encode(&mut out);
            out.into()
        })
    }

    /// Reads what [`ChunkLight::encoded`] gave. Any other bytes give an error or some valid light.
    pub fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        Self::read(bytes, |_, _| Err(DecodeError("a channel of light is to be derived, but from no blocks")))
    }

    /// The light as bytes for a reader that has the chunk's blocks. They are about a fifth of [`ChunkLight::encoded`].
    pub fn encode_over(&self, chunk: &Chunk, optics: &[Optics]) -> Vec<u8> {
        let (mut out, setting) = (Vec::new(), LazyCell::new(|| Setting::new(chunk, optics)));
        self.write(&mut out, |channel, rows, out| match setting.seeds(channel, rows) {
            Some(seeds) => {
                out.push(DERIVED);
                out.put_sized(&seeds);
            }
            None => compress(rows, out),
        });
        if out.len() <= self.encoded().len() { out } else { self.encoded().into() }
    }

    /// Reads either encoding.
    pub fn decode_over(bytes: &[u8], chunk: &Chunk, optics: &[Optics]) -> Result<Self, DecodeError> {
        let setting = LazyCell::new(|| Setting::new(chunk, optics));
        Self::read(bytes, |channel, seeds| setting.derive(channel, seeds).map(Plane::new))
    }

    /// Fails where [`ChunkLight::decode_over`] would. Returns whether the light depends on its blocks.
    pub fn check(bytes: &[u8]) -> Result<bool, DecodeError> {
        let mut is_derived = false;
        Self::read(bytes, |_, seeds| {
            is_derived = true;
            crate::derived::each_seed(seeds, |_, _| {}).map(|()| Plane::DARK)
        })?;
        Ok(is_derived)
    }

    fn read(
        bytes: &[u8],
        mut derive: impl FnMut(usize, &[u8]) -> Result<Plane, DecodeError>,
    ) -> Result<Self, DecodeError> {
        let mut reader = Reader(bytes);
        let mut planes = [Plane::DARK; 4];
        for channel in 0..4 {
            planes[channel] = match reader.array()? {
                [level @ ..=FULL] => Plane::Uniform(level),
                [REPEAT] if channel > 0 => planes[channel - 1].clone(),
                [LZ4] => decompress(reader.sized()?)?,
                [DERIVED] => derive(channel, reader.sized()?)?,
                _ => return Err(DecodeError("a channel of light has an unknown codec")),
            };
            if reader.is_empty() {
                return Ok(Self::new(planes));
            }
        }
        Err(DecodeError("a chunk's light has more than four channels"))
    }

    /// Applies a delta that was made for this very light. After an error, nothing has changed.
    pub fn apply_delta(&mut self, delta: &[u8]) -> Result<(), DecodeError> {
        let (records, []) = delta.as_chunks::<RECORD_BYTES>() else {
            return Err(DecodeError("a light delta is cut short"));
        };
        if records.iter().any(|record| !(1..16).contains(&record[1])) {
            return Err(DecodeError("a row of a light delta names no channel, or an unknown one"));
        }
        *self = Self::new(std::array::from_fn(|channel| {
            let mut records = records.iter().filter(|record| record[1] >> channel & 1 == 1).peekable();
            if records.peek().is_none() {
                return self.planes()[channel].clone();
            }
            let mut rows = boxed(self.planes()[channel].rows());
            records.for_each(|record| unpack(&record[2..], &mut rows[usize::from(record[0])]));
            Plane::new(rows)
        }));
        Ok(())
    }

    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        self.write(out, |_, rows, out| compress(rows, out));
    }

    fn write(&self, out: &mut Vec<u8>, put_mixed: impl Fn(usize, &Rows, &mut Vec<u8>)) {
        let last = self.planes().iter().rposition(|plane| !plane.is(&Plane::DARK)).unwrap_or(0);
        for (channel, plane) in self.planes()[..=last].iter().enumerate() {
            match plane {
                Plane::Uniform(level) => out.push(*level),
                Plane::Mixed(_) if self.repeats(channel) => out.push(REPEAT),
                Plane::Mixed(_) => put_mixed(channel, plane.rows(), out),
            }
        }
    }

    /// What turns `before` into this light, unless it is better sent whole. It is empty if they are equal.
    pub(crate) fn delta_from(&self, before: &Self) -> Option<Vec<u8>> {
        if self.planes().iter().all(|plane| matches!(plane, Plane::Uniform(_))) {
            return (self == before).then(Vec::new);
        }
        let (mut records, mut count) = ([[0; RECORD_BYTES]; MAX_RECORDS], 0);
        let repeats = |channel: &usize| self.repeats(*channel) && before.repeats(*channel);
        for channel in (0..4).filter(|channel| !self.planes()[*channel].is(&before.planes()[*channel])) {
            if repeats(&channel) {
                continue;
            }
            let channels =
                (channel + 1..4).take_while(repeats).fold(1 << channel, |bits, next| bits | 1 << next);
            let (new, old) = (self.planes()[channel].rows(), before.planes()[channel].rows());
            let same = |row: usize| Row::load(&new[row]).equal(Row::load(&old[row]));
            for first in (0..256).step_by(8) {
                if (first..first + 8).map(same).fold(Row::splat(u8::MAX), Row::and).bits() == u16::MAX {
                    continue;
                }
                for row in (first..first + 8).filter(|row| same(*row).bits() != u16::MAX) {
                    let record = records.get_mut(count)?;
                    (record[0], record[1], count) = (row as u8, channels, count + 1);
                    pack(&new[row], &mut record[2..]);
                }
            }
        }
        Some(records[..count].as_flattened().to_vec())
    }
}

fn compress(rows: &Rows, out: &mut Vec<u8>) {
    let mut packed = [0; PACKED_BYTES];
    pack(rows.as_flattened(), &mut packed);
    let mut compressed = [0; lz4_flex::block::get_maximum_output_size(PACKED_BYTES)];
    let length = lz4_flex::block::compress_into(&packed, &mut compressed)
        .expect("the buffer has the size that LZ4 asks for");
    out.reserve(length + 6);
    out.push(LZ4);
    out.put_sized(&compressed[..length]);
}

fn decompress(block: &[u8]) -> Result<Plane, DecodeError> {
    let mut packed = [0; PACKED_BYTES];
    if lz4_flex::block::decompress_into(block, &mut packed).ok() != Some(PACKED_BYTES) {
        return Err(DecodeError("a channel of light does not decompress"));
    }
    let mut rows = boxed(uniform_rows(0));
    unpack(&packed, rows.as_flattened_mut());
    Ok(Plane::new(rows))
}

#[inline]
fn pack(levels: &[u8], packed: &mut [u8]) {
    for (byte, pair) in packed.iter_mut().zip(levels.as_chunks().0) {
        let pair = u16::from_le_bytes(*pair);
        *byte = (pair | pair >> 4) as u8;
    }
}

#[inline]
fn unpack(packed: &[u8], levels: &mut [u8]) {
    for (pair, byte) in levels.as_chunks_mut().0.iter_mut().zip(packed) {
        *pair = [byte & FULL, byte >> 4];
    }
}
