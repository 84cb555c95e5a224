//! The faces of a cell, and the ways to turn a build that keep it upright.

use serde::{Deserialize, Serialize};

use crate::BlockPos;

/// A side of a cell, or the direction in which it looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Face {
    /// Towards -X.
    West,
    /// Towards +X.
    East,
    /// Towards -Y.
    Down,
    /// Towards +Y.
    Up,
    /// Towards -Z.
    North,
    /// Towards +Z.
    South,
}

impl Face {
    /// Every face, in the order of their numbers.
    pub const ALL: [Self; 6] = [Self::West, Self::East, Self::Down, Self::Up, Self::North, Self::South];

    /// The upright faces, clockwise as seen from above.
    pub const SIDES: [Self; 4] = [Self::North, Self::East, Self::South, Self::West];

    /// The face on the other side.
    pub const fn opposite(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }

    /// Its name in block keys.
    pub const fn name(self) -> &'static str {
        ["west", "east", "down", "up", "north", "south"][self as usize]
    }

    /// The cell beyond this face of another.
    pub const fn beyond(self, at: BlockPos) -> BlockPos {
        let [x, y, z] = [[-1, 0, 0], [1, 0, 0], [0, -1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1]][self as usize];
        at.offset(x, y, z)
    }
}

/// A mirror that swaps east and west, or none, followed by quarter turns, clockwise as seen from above.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Turn {
    /// Whether east and west are swapped first.
    pub mirrored: bool,
    /// The number of quarter turns, modulo 4.
    pub quarters: u8,
}

impl Turn {
    /// The eight different ones.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        (0..8).map(|n| Self { mirrored: n >= 4, quarters: n % 4 })
    }

    /// Where a face looks afterwards.
    pub fn face(self, face: Face) -> Face {
        let Some(side) = Face::SIDES.iter().position(|side| *side == face) else { return face };
        Face::SIDES[(if self.mirrored { 4 - side } else { side } + usize::from(self.quarters)) % 4]
    }

    /// Where a cell lies afterwards, if the cell 0,0,0 stays.
    pub const fn cell(self, at: BlockPos) -> BlockPos {
        let (x, z) = (if self.mirrored { at.x.saturating_neg() } else { at.x }, at.z);
        let (west, north) = (x.saturating_neg(), z.saturating_neg());
        let (x, z) = [(x, z), (north, x), (west, north), (z, west)][self.quarters as usize % 4];
        BlockPos::new(x, at.y, z)
    }

    /// The turn that undoes this one.
    pub const fn inverse(self) -> Self {
        if self.mirrored { self } else { Self { mirrored: false, quarters: (4 - self.quarters % 4) % 4 } }
    }
}
