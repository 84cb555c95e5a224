//! Rays, casts and overlaps, and the bodies as walkers see them.

mod cast;
mod filter;
mod obstacles;
mod ray;

pub use filter::CastFilter;
pub(crate) use obstacles::Obstacles;
pub use ray::Ray;

use std::fmt;

use glam::DVec3;
use worldd_motion::{Sparse, Terrain};
use worldd_scene::Scene;

use crate::table::{Entry, Table};
use crate::{Characters, Touched};

/// How much a shape is shrunk so that it does not overlap what it only touches.
pub(crate) const GRAZE: f64 = 1e-4;

/// The blocks, bodies and characters of a room, to ask what is where.
#[derive(Clone, Copy)]
pub struct Space<'a> {
    pub(crate) table: &'a Table,
    pub(crate) scene: &'a Scene,
    pub(crate) terrain: Terrain<'a>,
    pub(crate) characters: &'a dyn Characters,
}

/// Where a ray or a moving shape meets something.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// What it meets.
    pub what: Touched,
    /// Where, in the world.
    pub point: DVec3,
    /// The direction in which the surface looks there.
    pub normal: DVec3,
    /// How far it went first, in blocks. It is 0 if it starts inside.
    pub distance: f64,
}

impl<'a> Space<'a> {
    /// A body's blocks, if they are its shape.
    fn blocks_of(&self, entry: &Entry) -> Option<Sparse<'a>> {
        obstacles::blocks_of(entry, self.scene)
    }
}

impl fmt::Debug for Space<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Space").finish_non_exhaustive()
    }
}

/// Keeps the nearer of two hits, or the first of two that are as near.
fn keep_nearest(nearest: &mut Option<Hit>, hit: Hit) {
    if nearest.is_none_or(|nearest| hit.distance < nearest.distance) {
        *nearest = Some(hit);
    }
}
