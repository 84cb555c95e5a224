//! The shapes of trees.

use worldd_voxel::BlockPos;

use super::block::Block;
use super::draft::Draft;
use super::random::Random;

/// No tree reaches farther than this from its root, along x or z.
pub const REACH: i32 = 5;
/// No tree reaches farther than this above its root.
pub const MAX_HEIGHT: i32 = 14;

const SIDES: [(i32, i32); 4] = [(1, 0), (0, 1), (-1, 0), (0, -1)];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Species {
    Shrub,
    Oak,
    GreatOak,
    Birch,
    Spruce,
    Acacia,
    Palm,
}

impl Species {
    /// Its log and its leaves.
    pub fn blocks(self) -> (Block, Block) {
        match self {
            Self::Shrub | Self::Oak | Self::GreatOak => (Block::OakLog, Block::OakLeaves),
            Self::Birch => (Block::BirchLog, Block::BirchLeaves),
            Self::Spruce => (Block::SpruceLog, Block::SpruceLeaves),
            Self::Acacia => (Block::AcaciaLog, Block::AcaciaLeaves),
            Self::Palm => (Block::PalmLog, Block::PalmLeaves),
        }
    }

    /// How far above the ground most of its crown ends.
    pub fn usual_height(self) -> i32 {
        match self {
            Self::Shrub => 1,
            Self::Oak | Self::Acacia | Self::Spruce => 6,
            Self::GreatOak | Self::Birch | Self::Palm => 8,
        }
    }
}

pub struct Tree {
    pub species: Species,
    /// The block of ground under the trunk.
    pub root: BlockPos,
    /// Decides the shape, which is the same in each chunk that draws it.
    pub random: Random,
}

impl Tree {
    /// Places the part of the tree that lies in a chunk.
    pub fn grow(&self, draft: &mut Draft) {
        if draft.touches(self.root.y + 1..=self.root.y + MAX_HEIGHT) {
            self.draw(|at, block| match draft.cell(at) {
                Some(cell) if *cell == Block::Air as u8 => *cell = block as u8,
                Some(cell) if Block::is_soft(*cell) && !Block::is_soft(block as u8) => *cell = block as u8,
                _ => {}
            });
        }
    }

    /// Gives `put` each block of the whole tree.
    pub fn draw(&self, put: impl FnMut(BlockPos, Block)) {
        let (log, leaves) = self.species.blocks();
        let mut pen = Pen { put, root: self.root, random: self.random, log, leaves };
        match self.species {
            Species::Shrub => pen.shrub(),
            Species::Oak => pen.broadleaf(4, &[5, 8, 5, 2]),
            Species::GreatOak => pen.great_oak(),
            Species::Birch => pen.broadleaf(6, &[2, 5, 5, 2, 1]),
            Species::Spruce => pen.spruce(),
            Species::Acacia => pen.acacia(),
            Species::Palm => pen.palm(),
        }
    }
}

/// Draws in coordinates that are relative to the root.
struct Pen<F> {
    put: F,
    root: BlockPos,
    random: Random,
    log: Block,
    leaves: Block,
}

impl<F: FnMut(BlockPos, Block)> Pen<F> {
    fn shrub(&mut self) {
        self.trunk(1);
        self.crown([0, 1, 0], &[2, 1]);
    }

    fn broadleaf(&mut self, least_height: i32, crown: &[i32]) {
        let height = least_height + self.random.within(0..=2);
        self.trunk(height);
        self.crown([0, height + 3 - crown.len() as i32, 0], crown);
    }

    fn great_oak(&mut self) {
        let height = self.random.within(7..=9);
        self.trunk(height);
        self.crown([0, height - 1, 0], &[8, 10, 8, 2]);
        for (x, z) in SIDES {
            let (y, length) = (height - self.random.within(2..=3), self.random.within(2..=3));
            for step in 1..=length {
                self.place([x * step, y + step / 2, z * step], self.log);
            }
            self.crown([x * length, y + 1, z * length], &[5, 5, 1]);
        }
    }

    fn spruce(&mut self) {
        const TIERS_FROM_TIP: [i32; 11] = [0, 0, 1, 2, 1, 5, 2, 8, 4, 10, 5];
        let height = self.random.within(7..=MAX_HEIGHT - 2);
        self.trunk(height);
        for (y, tier) in (3..=height + 2).rev().zip(TIERS_FROM_TIP) {
            self.crown([0, y, 0], &[tier]);
        }
    }

    fn acacia(&mut self) {
        let fork = self.random.within(3..=4);
        self.trunk(fork);
        let (x, z) = self.side();
        for (x, z, rise, crown) in [(x, z, 4, [10, 4]), (-x, -z, 2, [5, 1])] {
            for step in 1..=rise {
                self.place([x * step.min(2), fork + step, z * step.min(2)], self.log);
            }
            self.crown([x * 2, fork + rise, z * 2], &crown);
        }
    }

    fn palm(&mut self) {
        let (bend, height) = (self.random.within(3..=4), self.random.within(6..=8));
        self.trunk(bend);
        let (x, z) = self.side();
        for y in bend..=height {
            self.place([x, y, z], self.log);
        }
        self.crown([x, height + 1, z], &[1]);
        for (east, south) in SIDES {
            for (out, up) in [(2, 1), (3, 1), (3, 0), (4, 0), (4, -1)] {
                self.place([x + east * out, height + up, z + south * out], self.leaves);
            }
            for (out, up) in [(1, 1), (2, 0)] {
                self.place([x + (east - south) * out, height + up, z + (east + south) * out], self.leaves);
            }
        }
    }

    fn trunk(&mut self, height: i32) {
        (1..=height).for_each(|y| self.place([0, y, 0], self.log));
    }

    /// Stacks discs of leaves upwards, each given by the square of its radius. Wide ones get a ragged rim.
    fn crown(&mut self, [x, bottom, z]: [i32; 3], discs: &[i32]) {
        for (y, &disc) in (bottom..).zip(discs) {
            let radius = disc.isqrt();
            let mut gaps = self.random.bits() & self.random.bits();
            for south in -radius..=radius {
                for east in -radius..=radius {
                    let distance = east * east + south * south;
                    gaps = gaps.rotate_right(1);
                    if distance < disc || distance == disc && (disc < 5 || gaps & 1 == 0) {
                        self.place([x + east, y, z + south], self.leaves);
                    }
                }
            }
        }
    }

    fn side(&mut self) -> (i32, i32) {
        SIDES[self.random.within(0..=3) as usize]
    }

    fn place(&mut self, [x, y, z]: [i32; 3], block: Block) {
        (self.put)(BlockPos::new(self.root.x + x, self.root.y + y, self.root.z + z), block);
    }
}
