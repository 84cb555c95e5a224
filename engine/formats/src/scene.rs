//! Our own scene file: a header, then tagged sections with checksums. `docs/files.md` specifies its bytes.

use std::borrow::Cow;
use std::collections::BTreeMap;

use worldd_voxel::{Chunk, StateId, Volume};

use crate::gzip::{self, Deflater};
use crate::{Contents, FileError, Format, tally, volumes};

/// The first byte keeps the file from being taken for text.
pub(crate) const MAGIC: &[u8] = b"\x89SCENE\r\n";
/// Goes up only for a change that older readers would misread. A new kind of section is not one.
const VERSION: u32 = 1;
const BLOCKS: [u8; 4] = *b"BLKS";
/// Shows that a file was not cut off between two sections.
const END: [u8; 4] = *b"END ";

pub(crate) fn read(bytes: &[u8]) -> Result<Contents, FileError> {
    let mut rest = &bytes[MAGIC.len()..];
    match u32::from_le_bytes(take(&mut rest)?) {
        0 => return Err(FileError::damaged("its version is 0")),
        VERSION => {}
        version => return Err(FileError::Newer { format: Format::Scene, version, latest: VERSION }),
    }
    let (mut blocks, mut unknown) = (None, 0);
    loop {
        match read_section(&mut rest)? {
            (END, _) if rest.is_empty() => break,
            (END, _) => return Err(FileError::damaged("it goes on after its last section")),
            (BLOCKS, _) if blocks.is_some() => {
                return Err(FileError::damaged("it has two sections of blocks"));
            }
            (BLOCKS, payload) => blocks = Some(payload),
            _ => unknown += 1,
        }
    }
    let volume = match blocks {
        Some(payload) => {
            Volume::decode(&gzip::inflate(payload)?).map_err(|error| FileError::damaged(error.0))?
        }
        None => volumes::nothing(),
    };
    volumes::count_nodes(&volume)?;
    let mut left_out = BTreeMap::new();
    tally(&mut left_out, "unknown sections", unknown);
    Ok(Contents { format: Format::Scene, volume, left_out, has_air: blocks.is_some() })
}

pub(crate) fn write(volume: &Volume) -> Result<Vec<u8>, FileError> {
    let plain = without_unused_keys(volume).encode();
    let mut blocks = Deflater::new(plain.len() as u64)?;
    blocks.put(&plain);

    let mut out = [MAGIC, &VERSION.to_le_bytes()].concat();
    write_section(&mut out, BLOCKS, &blocks.finish());
    write_section(&mut out, END, &[]);
    Ok(out)
}

fn read_section<'a>(rest: &mut &'a [u8]) -> Result<([u8; 4], &'a [u8]), FileError> {
    let start = *rest;
    let tag = take(rest)?;
    let length = usize::try_from(u64::from_le_bytes(take(rest)?)).unwrap_or(usize::MAX);
    let payload = rest.split_off(..length).ok_or(FileError::CutShort)?;
    let checksum = crc32c::crc32c(&start[..start.len() - rest.len()]);
    if u32::from_le_bytes(take(rest)?) != checksum {
        return Err(FileError::damaged(format!("its section \"{}\" fails its checksum", tag.escape_ascii())));
    }
    Ok((tag, payload))
}

fn write_section(out: &mut Vec<u8>, tag: [u8; 4], payload: &[u8]) {
    let start = out.len();
    out.extend(tag);
    out.extend((payload.len() as u64).to_le_bytes());
    out.extend(payload);
    out.extend(crc32c::crc32c(&out[start..]).to_le_bytes());
}

fn take<const N: usize>(rest: &mut &[u8]) -> Result<[u8; N], FileError> {
    let (head, tail) = rest.split_first_chunk().ok_or(FileError::CutShort)?;
    *rest = tail;
    Ok(*head)
}

/// A volume cut from a world may carry that world's whole table, which the next world would keep for ever.
fn without_unused_keys(volume: &Volume) -> Cow<'_, Volume> {
    let counts = volumes::state_counts(volume);
    // Structures use keys too. Only an export makes a volume with nodes, and its table is lean.
    if !volume.nodes.is_empty() || !counts[1..].contains(&0) {
        return Cow::Borrowed(volume);
    }
    let mut lean = Volume::new(volume.bounds);
    let mut intern = |key| lean.table.intern(key).expect("a part of a table fits in another");
    let keys = volume.table.keys().iter().zip(counts);
    let states: Vec<_> =
        keys.map(|(key, count)| if count > 0 { intern(key) } else { StateId::AIR }).collect();
    for (pos, chunk) in &volume.chunks {
        let mut chunk = Chunk::clone(chunk);
        chunk.translate(&states).expect("a volume's table has all its states");
        lean.insert(*pos, chunk);
    }
    Cow::Owned(lean)
}
