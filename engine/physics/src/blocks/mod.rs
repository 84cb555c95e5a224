//! Blocks as rapier sees them: boxes, merged within tiles of 8³ cells.
//!
//! The whole world is one collider, whose tiles are a cache. So tiles come and go without rapier's knowing, and a body
//! has one contact pair with the ground wherever it is.

mod brick;
mod build;
mod ground;
mod voxels;

pub(crate) use brick::{Brick, Material, merge};
pub(crate) use build::Build;
pub(crate) use ground::Ground;
pub(crate) use voxels::Voxels;

use glam::{DVec3, IVec3};
use rapier3d_f64::parry::bounding_volume::Aabb;
use worldd_voxel::ChunkPos;

const TILE: i32 = 8;

/// The lowest and highest tiles that a box touches.
fn tile_range(area: &Aabb) -> (IVec3, IVec3) {
    // A shift rounds down, and so the one cast needs no call to `floor`.
    let tile = |at: DVec3| {
        let toward_zero = at.as_ivec3();
        let below = IVec3::from(toward_zero.as_dvec3().cmpgt(at));
        toward_zero.saturating_sub(below) >> TILE.ilog2()
    };
    (tile(area.mins), tile(area.maxs))
}

fn tiles_of(chunk: ChunkPos) -> impl Iterator<Item = IVec3> {
    let first = IVec3::new(chunk.x, chunk.y, chunk.z) * 2;
    (0..8).map(move |i| first + IVec3::new(i & 1, i >> 1 & 1, i >> 2))
}
