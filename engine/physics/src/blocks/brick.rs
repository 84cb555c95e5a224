//! Boxes of one material, and how cells are merged into them.

use glam::{DVec3, IVec3};
use rapier3d_f64::parry::bounding_volume::Aabb;
use worldd_motion::{Fill, Shapes};
use worldd_voxel::{Chunk, LocalPos};

use super::TILE;

/// A solid box along its grid's axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Brick {
    pub bounds: Aabb,
    pub material: Material,
}

/// A block's friction and bounce, packed to ride in a contact manifold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Material(pub u32);

impl Material {
    /// The friction of ordinary ground.
    pub const PLAIN_FRICTION: f64 = 0.6;
    /// What leaves a body's own friction and restitution as they are.
    pub const PLAIN: Self = Self::new(Self::PLAIN_FRICTION, 0.0);
    const ONE: f64 = 10_000.0;

    const fn new(friction: f64, bounce: f64) -> Self {
        Self(((friction * Self::ONE + 0.5) as u16 as u32) << 16 | (bounce * Self::ONE + 0.5) as u16 as u32)
    }

    pub fn friction(self) -> f64 {
        f64::from(self.0 >> 16) / Self::ONE
    }

    pub fn bounce(self) -> f64 {
        f64::from(self.0 & 0xffff) / Self::ONE
    }
}

/// Joins the bricks that make up a larger one. Level layers come first, since floors matter most.
pub(crate) fn merge(bricks: &mut Vec<Brick>) {
    for axis in [0, 2, 1] {
        if bricks.len() < 2 {
            return;
        }
        bricks.sort_unstable_by(|a, b| {
            let along = |brick: &Brick| [brick.bounds.mins[axis], brick.bounds.maxs[axis]].map(ordered);
            a.section(axis).cmp(&b.section(axis)).then_with(|| along(a).cmp(&along(b)))
        });
        bricks.dedup_by(|next, last| last.absorb(next, axis));
    }
}

/// The bricks of one tile of a chunk.
pub(super) fn bricks_of(chunk: &Chunk, tile: IVec3, shapes: &Shapes) -> Vec<Brick> {
    let origin = (tile * TILE).as_dvec3();
    if let Some(state) = chunk.uniform() {
        let shape = shapes.get(state);
        match shape.fill {
            Fill::Empty => return Vec::new(),
            Fill::Full => {
                let bounds = Aabb::new(origin, origin + f64::from(TILE));
                return vec![Brick { bounds, material: Material::new(shape.friction, shape.bounce) }];
            }
            Fill::Parts => {}
        }
    }

    let mut bricks: Vec<Brick> = Vec::new();
    let first = (tile & 1) * TILE;
    for cell in (0..TILE.pow(3)).map(|i| IVec3::new(i % TILE, i / (TILE * TILE), i / TILE % TILE)) {
        let at = (first + cell).as_uvec3();
        let shape = shapes.get(chunk.get(LocalPos::new(at.x, at.y, at.z)));
        let mut add = |min: DVec3, max: DVec3| {
            let corner = origin + cell.as_dvec3();
            let bounds = Aabb::new(corner + min, corner + max);
            let brick = Brick { bounds, material: Material::new(shape.friction, shape.bounce) };
            // Rows are joined as they are read, which leaves little to sort.
            if !bricks.last_mut().is_some_and(|last| last.absorb(&brick, 0)) {
                bricks.push(brick);
            }
        };
        match shape.fill {
            Fill::Empty => {}
            Fill::Full => add(DVec3::ZERO, DVec3::ONE),
            Fill::Parts => {
                for part in shape.boxes {
                    add(part.min, part.max.max(part.min + THINNEST));
                }
            }
        }
    }
    merge(&mut bricks);
    bricks.shrink_to_fit();
    bricks
}

/// A block's box may be flat, but a brick needs an inside.
const THINNEST: f64 = 1.0 / 256.0;

impl Brick {
    /// What two bricks must share to be joined along an axis.
    fn section(&self, axis: usize) -> [i64; 5] {
        let (Aabb { mins, maxs }, u, v) = (self.bounds, (axis + 1) % 3, (axis + 2) % 3);
        [self.material.0.into(), ordered(mins[u]), ordered(maxs[u]), ordered(mins[v]), ordered(maxs[v])]
    }

    /// Grows over `next`, if that starts within this one or at its end.
    fn absorb(&mut self, next: &Self, axis: usize) -> bool {
        let joins = (self.bounds.mins[axis]..=self.bounds.maxs[axis]).contains(&next.bounds.mins[axis])
            && self.section(axis) == next.section(axis);
        if joins {
            self.bounds.maxs[axis] = self.bounds.maxs[axis].max(next.bounds.maxs[axis]);
        }
        joins
    }
}

/// An integer that sorts as the number does.
fn ordered(number: f64) -> i64 {
    let bits = number.to_bits() as i64;
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}
