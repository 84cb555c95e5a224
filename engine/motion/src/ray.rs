//! Rays through blocks.

use glam::DVec3;
use smallvec::SmallVec;
use worldd_voxel::{BlockBox, BlockPos, Face, NotLoaded, StateId};

use crate::terrain::cell_at;
use crate::{Aabb, Cursor, Terrain};

/// The longest ray, in blocks. A longer one is cut to this.
pub const MAX_REACH: f64 = 8192.0;

/// Which of a block's boxes a ray meets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outline {
    /// Those that stop bodies.
    Collision,
    /// Those that a player can point at.
    Selection,
}

/// Where a ray enters a block.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BlockHit {
    /// The block's cell.
    pub cell: BlockPos,
    /// The side that the ray enters by. For a ray that starts inside, the side that it would have entered by.
    pub face: Face,
    /// What the cell holds.
    pub state: StateId,
    /// How far along the ray, in blocks. It is 0 for a ray that starts inside.
    pub distance: f64,
    /// The place.
    pub point: DVec3,
}

impl BlockHit {
    /// The direction in which the face looks.
    pub fn normal(&self) -> DVec3 {
        self.face.beyond(BlockPos::default()).corner()
    }
}

/// Visits each block that a ray meets, once and nearest first, until `visit` returns false.
///
/// `direction` may have any length. A ray that has none, or is not finite, meets nothing. The blocks before a chunk
/// that is not loaded are visited before the error.
pub fn cast_ray(
    terrain: Terrain<'_>,
    origin: DVec3,
    direction: DVec3,
    reach: f64,
    which: Outline,
    visit: &mut dyn FnMut(BlockHit) -> bool,
) -> Result<(), NotLoaded> {
    let is_near_world = origin.abs().cmplt(DVec3::splat(1e9)).all();
    let direction = (direction / direction.abs().max_element()).try_normalize();
    let Some(direction) = direction.filter(|_| is_near_world && reach >= 0.0) else { return Ok(()) };
    let ray = Ray { origin, direction, reach: reach.min(MAX_REACH), which };
    let overhang = match which {
        Outline::Collision => terrain.shapes.overhang(),
        Outline::Selection => terrain.shapes.selection_overhang(),
    };
    // A cell may hold parts of its neighbours' blocks, so a window of cells moves along the ray.
    let (low, high) = (cell_at(-overhang.max), cell_at(-overhang.min.floor()));
    let window = |at: [i32; 3]| {
        let at = BlockPos::from(at);
        BlockBox::new(at.offset(low.x, low.y, low.z), at.offset(high.x, high.y, high.z))
    };
    let mut cursor = Cursor::new(terrain);
    let (mut at, mut before) = (<[i32; 3]>::from(cell_at(origin)), None::<BlockBox>);
    // Blocks that the ray enters beyond the present cell, farthest first.
    let mut ahead = SmallVec::<[BlockHit; 8]>::new();
    loop {
        let (cells, mut missing) = (window(at), None);
        for cell in cells.cells().filter(|cell| !before.is_some_and(|before| before.contains(*cell))) {
            match cursor.block(cell) {
                Ok(StateId::AIR) => {}
                Ok(state) => {
                    let Some(hit) = ray.meet(terrain, cell, state) else { continue };
                    ahead.insert(ahead.partition_point(|other| other.distance > hit.distance), hit);
                }
                Err(error) => missing = Some(error),
            }
        }
        let (axis, exit) = ray.exit(at);
        while let Some(hit) = ahead.last().copied().filter(|hit| hit.distance <= exit) {
            ahead.pop();
            if !visit(hit) {
                return Ok(());
            }
        }
        if let Some(error) = missing {
            return Err(error);
        }
        if exit > ray.reach {
            return Ok(());
        }
        at[axis] += if direction[axis] > 0.0 { 1 } else { -1 };
        before = Some(cells);
    }
}

struct Ray {
    origin: DVec3,
    direction: DVec3,
    reach: f64,
    which: Outline,
}

impl Ray {
    /// The axis along which the ray leaves a cell, and the distance.
    fn exit(&self, cell: [i32; 3]) -> (usize, f64) {
        let mut first = (0, f64::INFINITY);
        for axis in (0..3).filter(|axis| self.direction[*axis] != 0.0) {
            let side = f64::from(cell[axis] + i32::from(self.direction[axis] > 0.0));
            let distance = (side - self.origin[axis]) / self.direction[axis];
            if distance < first.1 {
                first = (axis, distance);
            }
        }
        first
    }

    fn meet(&self, terrain: Terrain<'_>, cell: BlockPos, state: StateId) -> Option<BlockHit> {
        let shape = terrain.shapes.get(state);
        let boxes = if self.which == Outline::Collision { shape.boxes } else { shape.selection };
        let entries = boxes.iter().filter_map(|own| self.enter(own.moved(cell.corner())));
        let (distance, face) = entries.min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(BlockHit { cell, face, state, distance, point: self.origin + self.direction * distance })
    }

    /// A ray that runs along a box's side meets it at its low sides only, as a point lies in just one cell.
    fn enter(&self, Aabb { min, max }: Aabb) -> Option<(f64, Face)> {
        let (mut enter, mut leave, mut face) = (f64::NEG_INFINITY, f64::INFINITY, Face::Up);
        for axis in 0..3 {
            let (low, high) = (min[axis] - self.origin[axis], max[axis] - self.origin[axis]);
            let pace = self.direction[axis];
            if pace == 0.0 {
                if low > 0.0 || high <= 0.0 {
                    return None;
                }
                continue;
            }
            let (near, far) = if pace > 0.0 { (low, high) } else { (high, low) };
            if near / pace > enter {
                (enter, face) = (near / pace, Face::ALL[axis * 2 + usize::from(pace < 0.0)]);
            }
            leave = leave.min(far / pace);
        }
        (enter <= leave && leave > 0.0 && enter <= self.reach).then_some((enter.max(0.0), face))
    }
}
