//! Coordinates. Y is up, north is -Z and east is +X.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use glam::DVec3;
use serde::{Deserialize, Serialize};

/// A cell of the world, in blocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "[i32; 3]", into = "[i32; 3]")]
pub struct BlockPos {
    /// East.
    pub x: i32,
    /// Up.
    pub y: i32,
    /// South.
    pub z: i32,
}

impl BlockPos {
    /// The cell at these coordinates.
    pub const fn new(x: i32, y: i32, z: i32) -> Self {
        Self { x, y, z }
    }

    /// The cell that contains a point.
    pub fn containing(point: impl Into<[f64; 3]>) -> Self {
        point.into().map(|axis| axis.floor() as i32).into()
    }

    /// This cell's lowest corner, as a point.
    #[inline]
    pub fn corner(self) -> DVec3 {
        DVec3::new(self.x.into(), self.y.into(), self.z.into())
    }

    /// The chunk that holds this cell.
    #[inline]
    pub const fn chunk(self) -> ChunkPos {
        ChunkPos::new(self.x >> 4, self.y >> 4, self.z >> 4)
    }

    /// Where this cell lies in its chunk.
    #[inline]
    pub const fn local(self) -> LocalPos {
        LocalPos::new(self.x as u32, self.y as u32, self.z as u32)
    }

    /// This cell moved by a distance. A sum that overflows stays outside the world.
    pub const fn offset(self, x: i32, y: i32, z: i32) -> Self {
        Self::new(self.x.saturating_add(x), self.y.saturating_add(y), self.z.saturating_add(z))
    }

    /// Whether the cell lies in [`BlockBox::WORLD`].
    #[inline]
    pub const fn in_world(self) -> bool {
        BlockBox::WORLD.contains(self)
    }

    fn combine(self, other: Self, pick: fn(i32, i32) -> i32) -> Self {
        Self::new(pick(self.x, other.x), pick(self.y, other.y), pick(self.z, other.z))
    }
}

/// A chunk of the world, in units of 16 blocks. Chunks sort by column, then upwards.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "[i32; 3]", into = "[i32; 3]")]
pub struct ChunkPos {
    /// East.
    pub x: i32,
    /// South.
    pub z: i32,
    /// Up.
    pub y: i32,
}

impl ChunkPos {
    /// The heights at which the world has chunks.
    pub const Y_RANGE: RangeInclusive<i32> = -128..=127;

    /// The chunk at these coordinates.
    pub const fn new(x: i32, y: i32, z: i32) -> Self {
        Self { x, z, y }
    }

    /// The column that holds this chunk.
    pub const fn column(self) -> ColumnPos {
        ColumnPos::new(self.x, self.z)
    }

    /// The chunk's lowest corner.
    pub const fn origin(self) -> BlockPos {
        BlockPos::new(self.x.saturating_mul(16), self.y.saturating_mul(16), self.z.saturating_mul(16))
    }

    /// The world position of one of this chunk's cells.
    pub const fn block(self, at: LocalPos) -> BlockPos {
        self.origin().offset(at.x() as i32, at.y() as i32, at.z() as i32)
    }

    /// All the chunk's cells.
    pub const fn bounds(self) -> BlockBox {
        BlockBox { min: self.origin(), max: self.origin().offset(15, 15, 15) }
    }

    /// Whether any of the chunk's cells lies in [`BlockBox::WORLD`].
    pub const fn in_world(self) -> bool {
        self.origin().in_world()
    }
}

macro_rules! as_triple {
    ($($name:ident),*) => {$(
        impl From<[i32; 3]> for $name {
            fn from([x, y, z]: [i32; 3]) -> Self {
                Self { x, y, z }
            }
        }

        impl From<$name> for [i32; 3] {
            fn from(pos: $name) -> Self {
                [pos.x, pos.y, pos.z]
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{},{},{}", self.x, self.y, self.z)
            }
        }
    )*};
}
as_triple!(BlockPos, ChunkPos);

/// Text that is not a position.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a position: write three whole numbers as X,Y,Z, such as -5,70,9")]
pub struct ParsePosError(String);

impl FromStr for BlockPos {
    type Err = ParsePosError;

    fn from_str(text: &str) -> Result<Self, ParsePosError> {
        let axes: Option<Vec<i32>> = text.split(',').map(|axis| axis.trim().parse().ok()).collect();
        match axes.as_deref() {
            Some(&[x, y, z]) => Ok(Self::new(x, y, z)),
            _ => Err(ParsePosError(text.chars().take(80).collect())),
        }
    }
}

/// The chunks that share an x and a z.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ColumnPos {
    /// East, in chunks.
    pub x: i32,
    /// South, in chunks.
    pub z: i32,
}

impl ColumnPos {
    /// The column at these coordinates.
    pub const fn new(x: i32, z: i32) -> Self {
        Self { x, z }
    }

    /// The column and the eight around it.
    #[doc(hidden)]
    pub fn around(self) -> impl Iterator<Item = Self> {
        (-1..=1).flat_map(move |x| (-1..=1).map(move |z| Self::new(self.x + x, self.z + z)))
    }

    /// The column's chunk at a height, in chunks.
    pub const fn chunk(self, y: i32) -> ChunkPos {
        ChunkPos::new(self.x, y, self.z)
    }
}

/// A cell of a chunk. Its index is `y * 256 + z * 16 + x`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LocalPos(u16);

impl LocalPos {
    /// The cell at these coordinates, each taken modulo 16.
    #[inline]
    pub const fn new(x: u32, y: u32, z: u32) -> Self {
        Self(((y & 15) << 8 | (z & 15) << 4 | x & 15) as u16)
    }

    /// The cell with this index, taken modulo 4,096.
    #[inline]
    pub const fn from_index(index: usize) -> Self {
        Self((index & 4095) as u16)
    }

    /// Every cell, in index order.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..4096).map(Self)
    }

    /// The place of this cell in a chunk's array.
    #[inline]
    pub const fn index(self) -> usize {
        // The mask changes nothing, but lets the compiler drop bounds checks.
        self.0 as usize & 4095
    }

    /// East, 0 to 15.
    pub const fn x(self) -> u32 {
        self.0 as u32 & 15
    }

    /// Up, 0 to 15.
    pub const fn y(self) -> u32 {
        self.0 as u32 >> 8
    }

    /// South, 0 to 15.
    pub const fn z(self) -> u32 {
        self.0 as u32 >> 4 & 15
    }
}

/// A box of cells, with both corners included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "[BlockPos; 2]", into = "[BlockPos; 2]")]
pub struct BlockBox {
    min: BlockPos,
    max: BlockPos,
}

impl From<[BlockPos; 2]> for BlockBox {
    fn from([a, b]: [BlockPos; 2]) -> Self {
        Self::new(a, b)
    }
}

impl From<BlockBox> for [BlockPos; 2] {
    fn from(area: BlockBox) -> Self {
        [area.min, area.max]
    }
}

impl BlockBox {
    /// Every cell that a world has.
    pub const WORLD: Self = Self {
        min: BlockPos::new(-30_000_000, -2048, -30_000_000),
        max: BlockPos::new(30_000_000, 2047, 30_000_000),
    };

    /// The box between two opposite corners, in any order.
    pub fn new(a: BlockPos, b: BlockPos) -> Self {
        Self { min: a.combine(b, i32::min), max: a.combine(b, i32::max) }
    }

    /// The lowest corner.
    pub const fn min(self) -> BlockPos {
        self.min
    }

    /// The highest corner.
    pub const fn max(self) -> BlockPos {
        self.max
    }

    /// Whether a cell lies in the box.
    #[inline]
    pub const fn contains(self, at: BlockPos) -> bool {
        let (min, max) = (self.min, self.max);
        min.x <= at.x && at.x <= max.x && min.y <= at.y && at.y <= max.y && min.z <= at.z && at.z <= max.z
    }

    /// Whether the whole box lies in [`BlockBox::WORLD`].
    pub const fn in_world(self) -> bool {
        self.min.in_world() && self.max.in_world()
    }

    /// The cells that both boxes hold, if any.
    pub fn intersection(self, other: Self) -> Option<Self> {
        let (min, max) = (self.min.combine(other.min, i32::max), self.max.combine(other.max, i32::min));
        (min.x <= max.x && min.y <= max.y && min.z <= max.z).then_some(Self { min, max })
    }

    /// The smallest box that holds both.
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.combine(other.min, i32::min), max: self.max.combine(other.max, i32::max) }
    }

    /// The box with this many more cells on every side, as far as the world reaches. It must touch the world.
    #[doc(hidden)]
    pub fn grown(self, by: i32) -> Self {
        let grown = Self { min: self.min.offset(-by, -by, -by), max: self.max.offset(by, by, by) };
        grown.intersection(Self::WORLD).unwrap_or(self)
    }

    /// The number of cells, saturating.
    pub fn volume(self) -> u64 {
        count_between(self.min.into(), self.max.into())
    }

    /// The number of chunks that the box touches, saturating.
    pub fn chunk_count(self) -> u64 {
        count_between(self.min.chunk().into(), self.max.chunk().into())
    }

    /// The number of columns that the box touches.
    #[doc(hidden)]
    pub fn column_count(self) -> u64 {
        let (min, max) = (self.min.chunk(), self.max.chunk());
        count_between([min.x, 0, min.z], [max.x, 0, max.z])
    }

    /// The heights, in chunks, that the box touches.
    pub fn chunk_heights(self) -> RangeInclusive<i32> {
        self.min.chunk().y..=self.max.chunk().y
    }

    /// The columns that the box touches.
    pub fn columns(self) -> impl Iterator<Item = ColumnPos> {
        let (min, max) = (self.min.chunk(), self.max.chunk());
        (min.x..=max.x).flat_map(move |x| (min.z..=max.z).map(move |z| ColumnPos::new(x, z)))
    }

    /// The chunks that the box touches, in sorted order.
    pub fn chunks(self) -> impl Iterator<Item = ChunkPos> {
        self.columns().flat_map(move |column| self.chunk_heights().map(move |y| column.chunk(y)))
    }

    /// Every cell, with x changing fastest and y slowest.
    pub fn cells(self) -> impl Iterator<Item = BlockPos> {
        let Self { min, max } = self;
        (min.y..=max.y).flat_map(move |y| {
            (min.z..=max.z).flat_map(move |z| (min.x..=max.x).map(move |x| BlockPos::new(x, y, z)))
        })
    }
}

impl From<BlockPos> for BlockBox {
    fn from(cell: BlockPos) -> Self {
        Self { min: cell, max: cell }
    }
}

impl fmt::Display for BlockBox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.min == self.max { self.min.fmt(f) } else { write!(f, "{} to {}", self.min, self.max) }
    }
}

fn count_between(min: [i32; 3], max: [i32; 3]) -> u64 {
    (0..3).fold(1, |count, axis| count.saturating_mul(u64::from(max[axis].abs_diff(min[axis])) + 1))
}
