//! Turning points and boxes within a cell, and finding the faces that boxes fill.

use worldd_voxel::{Face, Turn};

use crate::Cuboid;

/// A rotation about the cell's centre, from the way that a shape is given to the way that a state lies.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Pose {
    /// Clockwise quarter turns, as seen from above.
    Turned(u8),
    /// The top points east.
    AlongX,
    /// The top points south.
    AlongZ,
}

impl Pose {
    /// The turn that takes north to a side.
    pub fn facing(side: Face) -> Self {
        Self::Turned(Face::SIDES.iter().position(|known| *known == side).unwrap_or(0) as u8)
    }

    pub fn point(self, [x, y, z]: [f32; 3]) -> [f32; 3] {
        match self {
            Self::Turned(0) => [x, y, z],
            Self::Turned(1) => [1.0 - z, y, x],
            Self::Turned(2) => [1.0 - x, y, 1.0 - z],
            Self::Turned(_) => [z, y, 1.0 - x],
            Self::AlongX => [y, 1.0 - x, z],
            Self::AlongZ => [x, 1.0 - z, y],
        }
    }

    pub fn cuboid(self, cuboid: Cuboid) -> Cuboid {
        Cuboid::new(self.point(cuboid.min), self.point(cuboid.max))
    }
}

/// The side to the left of one who looks towards `side`.
pub(crate) fn left_of(side: Face) -> Face {
    Turn { mirrored: false, quarters: 3 }.face(side)
}

/// The axis across a face, and whether the face is at its high end.
pub(crate) fn across(face: Face) -> (usize, bool) {
    (face as usize / 2, face as usize % 2 == 1)
}

/// A bit for each face of the cell that the boxes fill between them.
pub(crate) fn covered(boxes: &[Cuboid]) -> u8 {
    if boxes.contains(&Cuboid::FULL) {
        return 0b11_1111;
    }
    Face::ALL.into_iter().filter(|face| fills(boxes, *face)).map(|face| 1 << face as u8).sum()
}

/// The smallest box that holds some points.
pub(crate) fn bounds(points: &[[f32; 3]; 4]) -> Cuboid {
    let extreme =
        |pick: fn(f32, f32) -> f32| [0, 1, 2].map(|i| points.iter().map(|p| p[i]).fold(points[0][i], pick));
    Cuboid { min: extreme(f32::min), max: extreme(f32::max) }
}

/// Sweeps across the face. A gap, if there is one, starts at the face's edge or at a box's.
fn fills(boxes: &[Cuboid], face: Face) -> bool {
    let (axis, is_high) = across(face);
    let (u, v, plane) = ((axis + 1) % 3, (axis + 2) % 3, f32::from(u8::from(is_high)));
    let touching = || boxes.iter().filter(|b| b.min[axis] <= plane && plane <= b.max[axis]);
    touching().map(|b| b.max[u]).chain([0.0]).filter(|start| (0.0..1.0).contains(start)).all(|start| {
        let mut reached = 0.0;
        while reached < 1.0 {
            let holds = |b: &&Cuboid| {
                (b.min[u]..b.max[u]).contains(&start) && (b.min[v]..b.max[v]).contains(&reached)
            };
            let Some(next) = touching().find(holds) else { return false };
            reached = next.max[v];
        }
        true
    })
}
