//! Spheres and cylinders, worked out row by row.

use worldd_voxel::{BlockBox, BlockPos, ChunkPos};

use crate::selection::{Selection, span};

/// The cells whose centres lie within a radius plus half a cell, which gives round caps and not single knobs.
#[derive(Debug)]
pub(crate) struct Round {
    /// Cut at the world's edge.
    pub bounds: BlockBox,
    center: BlockPos,
    reach_squared: f64,
    /// What a squared distance along y and z counts, against one along x. For a true sphere they are 1, which
    /// keeps the arithmetic exact and the shape symmetric.
    weights: [f64; 2],
    hollow: bool,
}

impl Round {
    /// `None` if it lies outside the world.
    pub fn sphere(center: BlockPos, radii: [f64; 3], hollow: bool) -> Option<Self> {
        let squares = radii.map(|radius| (radius + 0.5) * (radius + 0.5));
        let [x, y, z] = squares.map(widest);
        let bounds = BlockBox::new(center.offset(-x, -y, -z), center.offset(x, y, z));
        let weights = [squares[0] / squares[1], squares[0] / squares[2]];
        let bounds = bounds.intersection(BlockBox::WORLD)?;
        Some(Self { bounds, center, reach_squared: squares[0], weights, hollow })
    }

    /// `None` if it lies outside the world. A hollow one is open at both ends.
    pub fn cylinder(center: BlockPos, radius: f64, height: i32, hollow: bool) -> Option<Self> {
        let reach_squared = (radius + 0.5) * (radius + 0.5);
        let reach = widest(reach_squared);
        let bounds = BlockBox::new(center.offset(-reach, 0, -reach), center.offset(reach, height - 1, reach));
        let bounds = bounds.intersection(BlockBox::WORLD)?;
        Some(Self { bounds, center, reach_squared, weights: [0.0, 1.0], hollow })
    }

    pub fn select(&self, pos: ChunkPos) -> Selection {
        let (origin, center) = (pos.origin(), self.center);
        let low = [origin.x - center.x, origin.y - center.y, origin.z - center.z];
        let holds = |[x, y, z]: [i32; 3]| x <= self.half_width(y, z);
        if !holds(low.map(|low| 0.clamp(low, low + 15).abs())) {
            return Selection::NONE;
        }
        let mut cells = Selection::of_box(self.bounds, pos);
        if holds(low.map(|low| low.abs().max((low + 15).abs()) + i32::from(self.hollow))) {
            return if self.hollow { Selection::NONE } else { cells };
        }
        // With a ring of the neighbours' rows, which tell where the shell is.
        let widths: [[i32; 18]; 18] = std::array::from_fn(|y| {
            std::array::from_fn(|z| self.half_width(low[1] + y as i32 - 1, low[2] + z as i32 - 1))
        });
        let row = |width: i32| span(-low[0] - width..=-low[0] + width);
        for (index, bits) in cells.0.iter_mut().enumerate() {
            let (y, z) = (index / 16 + 1, index % 16 + 1);
            *bits &= row(widths[y][z]);
            if self.hollow {
                let beside = [widths[y - 1][z], widths[y + 1][z], widths[y][z - 1], widths[y][z + 1]];
                *bits &= !row(beside.into_iter().fold(widths[y][z] - 1, i32::min));
            }
        }
        cells
    }

    /// How far the row at this distance from the centre reaches to each side, or -1 if it is empty.
    fn half_width(&self, y: i32, z: i32) -> i32 {
        let (y, z) = (f64::from(y), f64::from(z));
        widest(self.reach_squared - self.weights[0] * y * y - self.weights[1] * z * z)
    }
}

/// The largest whole number whose square is below `square`, or -1.
fn widest(square: f64) -> i32 {
    let root = square.max(0.0).sqrt() as i32;
    root - i32::from(f64::from(root * root) >= square)
}
