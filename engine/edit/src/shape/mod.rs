//! The shapes that ops fill.

mod line;
mod round;

use worldd_voxel::{BlockBox, BlockPos, ChunkPos};

pub(crate) use self::line::Line;
pub(crate) use self::round::Round;
use crate::selection::Selection;

/// Some cells of the world.
#[derive(Debug)]
pub(crate) enum Shape {
    Box(BlockBox),
    Walls(BlockBox),
    Round(Box<Round>),
    Line(Box<Line>),
}

/// How much an op writes, for the limits.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Size {
    pub cells: u64,
    pub chunks: u64,
}

impl Shape {
    /// Boxes in the world that cover it.
    pub fn boxes(&self) -> Vec<BlockBox> {
        match self {
            Self::Box(area) => vec![*area],
            Self::Walls(area) => walls(*area),
            Self::Round(round) => vec![round.bounds],
            Self::Line(line) => line.boxes(),
        }
    }

    /// It takes the same time for any size.
    pub fn size(&self) -> Size {
        match self {
            Self::Box(area) => Size::of([*area]),
            Self::Line(line) => line.size(),
            _ => Size::of(self.boxes()),
        }
    }

    /// Its cells in a chunk that one of its boxes touches.
    pub fn select(&self, pos: ChunkPos) -> Selection {
        match self {
            Self::Box(area) => Selection::of_box(*area, pos),
            Self::Walls(area) => {
                let mut cells = Selection::of_box(*area, pos);
                inside(*area).inspect(|inside| cells.subtract(&Selection::of_box(*inside, pos)));
                cells
            }
            Self::Round(round) => round.select(pos),
            Self::Line(line) => line.select(pos),
        }
    }
}

impl Size {
    pub fn of(boxes: impl IntoIterator<Item = BlockBox>) -> Self {
        let sizes = boxes.into_iter().map(|area| Self { cells: area.volume(), chunks: area.chunk_count() });
        sizes.fold(Self::default(), Self::plus)
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            cells: self.cells.saturating_add(other.cells),
            chunks: self.chunks.saturating_add(other.chunks),
        }
    }
}

/// What the walls of a box enclose, if anything.
fn inside(area: BlockBox) -> Option<BlockBox> {
    let (min, max) = (area.min().offset(1, 0, 1), area.max().offset(-1, 0, -1));
    (min.x <= max.x && min.z <= max.z).then(|| BlockBox::new(min, max))
}

fn walls(area: BlockBox) -> Vec<BlockBox> {
    if inside(area).is_none() {
        return vec![area];
    }
    let (min, max) = (area.min(), area.max());
    let wall = |[x0, z0, x1, z1]: [i32; 4]| {
        BlockBox::new(BlockPos::new(x0, min.y, z0), BlockPos::new(x1, max.y, z1))
    };
    let across = [min.z, max.z].map(|z| wall([min.x, z, max.x, z]));
    let between = [min.x, max.x].map(|x| wall([x, min.z + 1, x, max.z - 1]));
    [across, between].concat()
}
