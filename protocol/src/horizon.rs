//! The land beyond the view, as patches of heights and top blocks.

use worldd_voxel::{BlockBox, BlockPos, ColumnPos, DecodeError, Reader, StateId, Writer};

use crate::compressed::expand;

/// The spots along one side of a patch.
pub const PATCH_SIDE: usize = 32;

/// The spots in a patch.
pub const PATCH_SPOTS: usize = PATCH_SIDE * PATCH_SIDE;

/// The farthest horizon, in blocks.
pub const MAX_HORIZON: u16 = 8192;

/// The most patches that a client holds.
pub const MAX_PATCHES: usize = 1024;

const MAX_LEVEL: u8 = 6;
const MAX_PATCH_BYTES: usize = 8192;

/// Which patch of the horizon.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PatchPos {
    /// From 0 to 6. Each has spots twice as wide as the one before.
    pub level: u8,
    /// In patches of this level.
    pub x: i32,
    /// Likewise.
    pub z: i32,
}

impl PatchPos {
    /// The patch of a level that a column is in.
    pub fn of(level: u8, column: ColumnPos) -> Self {
        Self { level, x: column.x >> (3 + level), z: column.z >> (3 + level) }
    }

    /// The width of each spot, in blocks.
    pub fn spot_size(self) -> i32 {
        4 << self.level
    }

    /// The width of the patch, in blocks.
    pub fn size(self) -> i32 {
        128 << self.level
    }

    /// The lowest x and z of the spot with an index.
    pub fn corner(self, spot: usize) -> [i32; 2] {
        let [x, z] = [spot % PATCH_SIDE, spot / PATCH_SIDE].map(|spots| spots as i32 * self.spot_size());
        [self.x * self.size() + x, self.z * self.size() + z]
    }

    /// The index of the spot that holds a cell, which must be in the patch.
    pub fn spot(self, at: BlockPos) -> usize {
        let [x, z] = [at.x, at.z].map(|axis| (axis >> (2 + self.level)) as usize % PATCH_SIDE);
        z * PATCH_SIDE + x
    }

    /// Whether some of it lies in the world.
    pub fn in_world(self) -> bool {
        let [min, max] = [BlockBox::WORLD.min(), BlockBox::WORLD.max()].map(|end| end.chunk().column());
        let span = |axis: fn(Self) -> i32| axis(Self::of(self.level, min))..=axis(Self::of(self.level, max));
        self.level <= MAX_LEVEL && span(|pos| pos.x).contains(&self.x) && span(|pos| pos.z).contains(&self.z)
    }
}

/// The top of the land in each spot of a patch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Patch {
    /// The top block, or air where there is nothing.
    pub blocks: [StateId; PATCH_SPOTS],
    /// Its height.
    pub heights: [i16; PATCH_SPOTS],
}

impl Default for Patch {
    fn default() -> Self {
        Self { blocks: [StateId::AIR; _], heights: [0; _] }
    }
}

impl Patch {
    /// The patch as bytes.
    pub fn encode(&self) -> Vec<u8> {
        let (mut plain, mut last, mut out) = (Vec::new(), 0, Vec::new());
        self.blocks.iter().for_each(|block| plain.put_varint(block.0));
        self.heights
            .iter()
            .for_each(|height| plain.put_varint(height - std::mem::replace(&mut last, *height)));
        out.put_varint(plain.len());
        out.extend(lz4_flex::block::compress(&plain));
        out
    }

    /// Reads what [`Patch::encode`] wrote.
    pub fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let mut reader = Reader(bytes);
        let size = reader.varint()?;
        let plain = expand(reader.0, size, MAX_PATCH_BYTES)?;
        let (mut reader, mut patch, mut last) = (Reader(&plain), Self::default(), 0i16);
        patch.blocks.iter_mut().try_for_each(|block| reader.varint().map(|id| *block = StateId(id)))?;
        for height in &mut patch.heights {
            last = last.saturating_add(reader.varint()?);
            *height = last;
        }
        let world = BlockBox::WORLD.min().y..=BlockBox::WORLD.max().y;
        let is_sound = reader.is_empty() && patch.heights.iter().all(|y| world.contains(&i32::from(*y)));
        is_sound.then_some(patch).ok_or(DecodeError("a patch is too long, or has a height outside the world"))
    }
}

/// A patch in a `Horizon` message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PatchRecord<'a> {
    /// Which.
    pub pos: PatchPos,
    /// The encoded patch, or nothing to drop it.
    pub patch: &'a [u8],
}

impl<'a> PatchRecord<'a> {
    /// Appends the record.
    pub fn put(self, out: &mut Vec<u8>) {
        out.push(self.pos.level);
        [self.pos.x, self.pos.z].into_iter().for_each(|axis| out.put_varint(axis));
        out.put_sized(self.patch);
    }

    /// Reads a record.
    pub fn take(reader: &mut Reader<'a>) -> Result<Self, DecodeError> {
        let [level] = reader.array()?;
        let pos = PatchPos { level, x: reader.varint()?, z: reader.varint()? };
        if !pos.in_world() {
            return Err(DecodeError("a patch has an unknown level, or lies outside the world"));
        }
        Ok(Self { pos, patch: reader.sized()? })
    }
}
