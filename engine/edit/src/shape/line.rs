//! Straight lines, thin or thick.

use std::ops::RangeInclusive;

use worldd_voxel::{BlockBox, BlockPos, ChunkPos};

use super::Size;
use crate::selection::Selection;

/// A spine with one cell for each step along the longest axis, and with a radius, the cells within it plus half a
/// cell of the segment.
#[derive(Debug)]
pub(crate) struct Line {
    /// The end that is lower along the longest axis, so that swapping the ends changes nothing.
    start: [i32; 3],
    delta: [i64; 3],
    longest: usize,
    radius: f64,
    /// How far it reaches beyond its spine, at most.
    margin: i32,
}

impl Line {
    /// Both ends lie in the world.
    pub fn new(from: BlockPos, to: BlockPos, radius: f64) -> Self {
        let (from, to): ([i32; 3], [i32; 3]) = (from.into(), to.into());
        let longest = (0..3).max_by_key(|axis| from[*axis].abs_diff(to[*axis])).unwrap_or(0);
        let (start, end) = if from[longest] <= to[longest] { (from, to) } else { (to, from) };
        let delta = [0, 1, 2].map(|axis| i64::from(end[axis] - start[axis]));
        Self { start, delta, longest, radius, margin: radius.ceil() as i32 }
    }

    /// One box for each layer of chunks along the longest axis.
    pub fn boxes(&self) -> Vec<BlockBox> {
        self.layers().filter_map(|layer| self.box_in(layer)).collect()
    }

    /// A bound on the chunks of [`Line::boxes`], without making them. Its cells count as a square beam.
    pub fn size(&self) -> Size {
        let (steps, margin) = (self.steps() as u64, self.margin as u64);
        let mut size = Size { cells: steps + 1 + 2 * margin, chunks: self.layers().count() as u64 };
        for axis in (0..3).filter(|axis| *axis != self.longest) {
            let drift = (self.delta[axis].unsigned_abs() * (15 + 2 * margin)).div_ceil(steps.max(1));
            size.cells = size.cells.saturating_mul(1 + 2 * margin);
            size.chunks = size.chunks.saturating_mul((drift + 2 * margin).div_ceil(16) + 1);
        }
        let whole = self.around(0..=self.steps());
        Size { cells: size.cells.min(whole.volume()), chunks: size.chunks.min(whole.chunk_count()) }
    }

    pub fn select(&self, pos: ChunkPos) -> Selection {
        let origin: [i32; 3] = pos.origin().into();
        let mut cells = if self.radius > 0.0 { self.thickness(origin) } else { Selection::NONE };
        for cell in self.steps_in(origin[self.longest] >> 4, 0).map(|step| self.spine(step)) {
            if cell.chunk() == pos {
                cells.insert(cell.local());
            }
        }
        cells.intersect(&Selection::of_box(BlockBox::WORLD, pos));
        cells
    }

    fn thickness(&self, origin: [i32; 3]) -> Selection {
        /// From a chunk's centre to its corner cells is 7.5 √3, a little less than this.
        const CORNER: f64 = 13.0;
        let low = [0, 1, 2].map(|axis| f64::from(origin[axis] - self.start[axis]));
        let delta = self.delta.map(|length| length as f64);
        let dot = |a: [f64; 3], b: [f64; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
        let length_squared = dot(delta, delta).max(1.0);
        let distance_squared = |[x, y, z]: [f64; 3]| {
            let point = [low[0] + x, low[1] + y, low[2] + z];
            let along = (dot(point, delta) / length_squared).clamp(0.0, 1.0);
            let aside =
                [point[0] - along * delta[0], point[1] - along * delta[1], point[2] - along * delta[2]];
            dot(aside, aside)
        };
        let reach = self.radius + 0.5;
        match distance_squared([7.5; 3]).sqrt() - reach {
            CORNER.. => Selection::NONE,
            beyond if beyond < -CORNER => Selection::ALL,
            // The centres of many cells lie exactly at the reach, and rounding must not let some of them in.
            _ => Selection::matching(|cell| {
                let cell = cell as i32;
                distance_squared([(cell & 15).into(), (cell >> 8).into(), (cell >> 4 & 15).into()])
                    < reach * reach - 1e-6
            }),
        }
    }

    fn steps(&self) -> i64 {
        self.delta[self.longest]
    }

    fn spine(&self, step: i64) -> BlockPos {
        let steps = self.steps().max(1);
        let rounded = |axis: usize| (2 * step * self.delta[axis] + steps).div_euclid(2 * steps) as i32;
        [0, 1, 2].map(|axis| self.start[axis] + rounded(axis)).into()
    }

    fn layers(&self) -> RangeInclusive<i32> {
        let start = self.start[self.longest];
        (start - self.margin) >> 4..=(start + self.steps() as i32 + self.margin) >> 4
    }

    /// The steps that lie within a margin of a layer of chunks.
    fn steps_in(&self, layer: i32, margin: i32) -> RangeInclusive<i64> {
        let first = i64::from(layer * 16 - self.start[self.longest]);
        (first - i64::from(margin)).max(0)..=(first + 15 + i64::from(margin)).min(self.steps())
    }

    fn around(&self, steps: RangeInclusive<i64>) -> BlockBox {
        BlockBox::new(self.spine(*steps.start()), self.spine(*steps.end())).grown(self.margin)
    }

    fn box_in(&self, layer: i32) -> Option<BlockBox> {
        let (mut min, mut max) = ([i32::MIN; 3], [i32::MAX; 3]);
        (min[self.longest], max[self.longest]) = (layer * 16, layer * 16 + 15);
        self.around(self.steps_in(layer, self.margin)).intersection(BlockBox::new(min.into(), max.into()))
    }
}
