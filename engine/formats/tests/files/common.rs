//! Volumes to write, and plain ways to look at them.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::io::{Read, Write};

use fastnbt::Value;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use rand::Rng;
use rand_pcg::Pcg64;
use worldd_formats::{FileError, Format, Written, write};
use worldd_voxel::{BlockBox, BlockPos, Chunk, LocalPos, StateId, Volume};

pub const GREY: [u8; 3] = [0x80, 0x81, 0x82];

/// The keys of the cells that are not air.
pub type Cells = BTreeMap<[i32; 3], String>;

pub fn cells<'a>(list: impl IntoIterator<Item = ([i32; 3], &'a str)>) -> Cells {
    list.into_iter().map(|(at, key)| (at, key.to_owned())).collect()
}

pub fn cells_of(volume: &Volume) -> Cells {
    let all = volume.chunks.keys().flat_map(|pos| LocalPos::all().map(|at| pos.block(at)));
    let filled = all.map(|at| (at, volume.get(at))).filter(|(_, state)| *state != StateId::AIR);
    filled.map(|(at, state)| (at.into(), volume.table.key(state).unwrap().to_string())).collect()
}

pub fn area(min: [i32; 3], max: [i32; 3]) -> BlockBox {
    BlockBox::new(min.into(), max.into())
}

pub fn volume_of(bounds: BlockBox, cells: &Cells) -> Volume {
    let mut volume = Volume::new(bounds);
    let mut chunks = BTreeMap::new();
    for (at, key) in cells {
        let (at, state) = (BlockPos::from(*at), volume.table.intern(&key.parse().unwrap()).unwrap());
        chunks.entry(at.chunk()).or_insert(Chunk::AIR).set(at.local(), state);
    }
    chunks.into_iter().for_each(|(pos, chunk)| volume.insert(pos, chunk));
    volume
}

/// Chunks of air, of one key, of a few cells and of noise.
pub fn random_cells(rng: &mut Pcg64, bounds: BlockBox, keys: &[String]) -> Cells {
    let mut cells = Cells::new();
    for part in bounds.chunks().filter_map(|pos| pos.bounds().intersection(bounds)) {
        let (percent, choices) = [(0, 1), (100, 1), (2, keys.len()), (90, keys.len())][below(rng, 4)];
        let first = below(rng, keys.len());
        for at in part.cells() {
            if below(rng, 100) < percent {
                cells.insert(at.into(), keys[(first + below(rng, choices)) % keys.len()].clone());
            }
        }
    }
    cells
}

pub fn below(rng: &mut Pcg64, limit: usize) -> usize {
    rng.next_u32() as usize % limit
}

pub fn written(format: Format, volume: &Volume) -> Written {
    write(format, volume, &|_| GREY).unwrap()
}

pub fn counts<const N: usize>(list: [(&str, u64); N]) -> BTreeMap<String, u64> {
    list.into_iter().map(|(what, count)| (what.to_owned(), count)).collect()
}

pub fn compound<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    Value::Compound(fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
}

pub fn nbt(root: &Value) -> Vec<u8> {
    fastnbt::to_bytes(root).unwrap()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn gunzip(bytes: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    GzDecoder::new(bytes).read_to_end(&mut plain).unwrap();
    plain
}

#[track_caller]
pub fn assert_fails<T: Debug>(outcome: Result<T, FileError>, parts: &[&str]) {
    let message = outcome.unwrap_err().to_string();
    for part in parts {
        assert!(message.contains(part), "{message:?} should mention {part:?}");
    }
}
