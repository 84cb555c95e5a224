//! Writing version 3.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use worldd_voxel::{BlockBox, Slots, Volume, Writer};

use super::{VERSION, keys};
use crate::gzip::Deflater;
use crate::nbt::Tag;
use crate::{FileError, volumes};

/// That of Minecraft 1.16.5. Keys don't say which version they are from, and WorldEdit updates those older than
/// its own. An earlier version would have it rename blocks whose names are in use today, such as `stone_slab`.
const DATA_VERSION: i32 = 2586;

/// How many bytes of block data are gathered for each call of the compressor.
const BUFFER_BYTES: usize = 256 << 10;

pub(crate) fn write(volume: &Volume) -> Result<Vec<u8>, FileError> {
    let size = size(volume.bounds)?;
    // Air is 0, so that gaps are runs of zeros. The commonest of the rest get the indices of one byte.
    let (counts, table) = (volumes::state_counts(volume), volume.table.keys());
    let mut palette: Vec<_> = (0..counts.len()).filter(|state| *state == 0 || counts[*state] > 0).collect();
    palette[1..].sort_by_key(|state| (Reverse(counts[*state]), &table[*state]));
    let (mut indices, mut data_bytes) = (vec![0; counts.len()], volume.bounds.volume());
    for (index, state) in (0u32..).zip(&palette) {
        indices[*state] = index;
        data_bytes += counts[*state] * u64::from(index.max(1).ilog2() / 7);
    }

    let mut head = Vec::new();
    field(&mut head, Tag::Compound, "", &[]);
    field(&mut head, Tag::Compound, "Schematic", &[]);
    field(&mut head, Tag::Int, "Version", &VERSION.to_be_bytes());
    field(&mut head, Tag::Int, "DataVersion", &DATA_VERSION.to_be_bytes());
    for (name, side) in ["Width", "Height", "Length"].into_iter().zip(size) {
        field(&mut head, Tag::Short, name, &side.to_be_bytes());
    }
    // A length and three zeros: WorldEdit then pastes the low corner at the player's feet.
    field(&mut head, Tag::IntArray, "Offset", [3, 0, 0, 0].map(i32::to_be_bytes).as_flattened());
    field(&mut head, Tag::Compound, "Blocks", &[]);
    field(&mut head, Tag::List, "BlockEntities", &[Tag::Compound as u8, 0, 0, 0, 0]);
    field(&mut head, Tag::Compound, "Palette", &[]);
    for state in palette {
        field(&mut head, Tag::Int, &keys::spell(&table[state]), &indices[state].to_be_bytes());
    }
    head.push(Tag::End as u8);
    // A length that does not fit is refused just below.
    field(&mut head, Tag::ByteArray, "Data", &(data_bytes as u32).to_be_bytes());
    let tail = [Tag::End as u8; 3];

    let mut out = Deflater::new(data_bytes + (head.len() + tail.len()) as u64)?;
    out.put(&head);
    write_cells(&mut out, volume, &indices);
    out.put(&tail);
    Ok(out.finish())
}

fn size(bounds: BlockBox) -> Result<[u16; 3], FileError> {
    let side = |low: i32, high: i32| {
        let side = u64::from(high.abs_diff(low)) + 1;
        u16::try_from(side).map_err(|_| FileError::TooLarge {
            what: format!("a side of {side} blocks"),
            limit: format!("{} for a .schem", u16::MAX),
            mend: "export a smaller box, or a .scene",
        })
    };
    let (min, max) = (bounds.min(), bounds.max());
    Ok([side(min.x, max.x)?, side(min.y, max.y)?, side(min.z, max.z)?])
}

fn field(out: &mut Vec<u8>, tag: Tag, name: &str, value: &[u8]) {
    out.push(tag as u8);
    out.extend((name.len() as u16).to_be_bytes());
    out.extend(name.as_bytes());
    out.extend(value);
}

/// A chunk, ready to give its rows.
struct Source<'a> {
    west: i32,
    slots: Slots<'a>,
    /// By slot, the index in the file's palette.
    indices: Vec<u32>,
}

fn write_cells(out: &mut Deflater, volume: &Volume, indices: &[u32]) {
    // Chunks sort by x first, so each line comes out from west to east.
    let mut lines: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (pos, chunk) in &volume.chunks {
        let indices = chunk.palette().iter().map(|state| indices[state.index()]).collect();
        let source = Source { west: pos.origin().x, slots: chunk.slots(), indices };
        lines.entry((pos.y, pos.z)).or_default().push(source);
    }
    let (min, max) = (volume.bounds.min(), volume.bounds.max());
    let mut buffer = Vec::new();
    let skip = |buffer: &mut Vec<u8>, cells: i32| buffer.resize(buffer.len() + cells as usize, 0);
    for (y, z) in (min.y..=max.y).flat_map(|y| (min.z..=max.z).map(move |z| (y, z))) {
        let mut x = min.x;
        for source in lines.get(&(y >> 4, z >> 4)).into_iter().flatten() {
            let (from, to) = (source.west.max(min.x), (source.west + 16).min(max.x + 1));
            skip(&mut buffer, from - x);
            let first = ((y & 15) << 8 | (z & 15) << 4 | from & 15) as usize;
            let cells = first..first + (to - from) as usize;
            let mut put = |slot: usize| match source.indices[slot] {
                index @ ..128 => buffer.push(index as u8),
                index => buffer.put_varint(index),
            };
            match source.slots {
                Slots::Uniform => cells.for_each(|_| put(0)),
                Slots::Narrow(slots) => slots[cells].iter().for_each(|slot| put(usize::from(*slot))),
                Slots::Wide(slots) => slots[cells].iter().for_each(|slot| put(usize::from(*slot))),
            }
            x = to;
        }
        skip(&mut buffer, max.x + 1 - x);
        if buffer.len() >= BUFFER_BYTES {
            out.put(&buffer);
            buffer.clear();
        }
    }
    out.put(&buffer);
}
