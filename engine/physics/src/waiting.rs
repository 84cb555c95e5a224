//! How bodies follow the world's blocks: they wake when those change, and wait for those that have not loaded.

use glam::DVec3;
use rapier3d_f64::dynamics::LockedAxes;
use rapier3d_f64::math::Pose;
use rapier3d_f64::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d_f64::parry::shape::Shape;
use worldd_motion::Terrain;
use worldd_scene::Slot;
use worldd_voxel::{BlockBox, ChangeSet, ChunkPos, NotLoaded};

use crate::blocks::Voxels;
use crate::collide::swept;
use crate::{Body, Physics};

/// How far from its cell a block may touch a body.
const BLOCK_REACH: f64 = 1.05;

impl Physics {
    /// Takes in an edit of the world, and wakes the bodies beside it.
    pub fn blocks_changed(&mut self, changes: &ChangeSet) {
        for change in &changes.chunks {
            self.ground.write().forget(change.pos);
            if self.table.near(reach_of(change.pos.bounds())).next().is_some() {
                let cells = change.cells();
                let changed =
                    cells.iter().map(|at| BlockBox::from(change.pos.block(at))).reduce(BlockBox::union);
                changed.into_iter().for_each(|area| self.wake_near(area));
            }
        }
    }

    /// Lets the bodies that wait for a chunk go on. Those in it wake, since it may have changed while it was away.
    pub fn chunk_loaded(&mut self, pos: ChunkPos) {
        self.ground.write().forget(pos);
        self.has_new_chunks = true;
        self.wake_near(pos.bounds());
    }

    /// Forgets a chunk. Bodies that sleep on it sleep on.
    pub fn chunk_unloaded(&mut self, pos: ChunkPos) {
        self.ground.write().forget(pos);
    }

    fn wake_near(&mut self, area: BlockBox) {
        let near = self.table.near(reach_of(area));
        let near = near.filter(|(_, entry)| entry.is_dynamic() && entry.body.stops(Body::TERRAIN));
        near.map(|(slot, _)| slot).collect::<Vec<_>>().into_iter().for_each(|slot| self.wake(slot));
    }

    /// Makes the colliders of the world within `margin` of where a shape passes.
    pub(crate) fn cover(
        &self,
        shape: &dyn Shape,
        pose: &Pose,
        motion: DVec3,
        margin: f64,
        terrain: Terrain<'_>,
    ) -> Result<(), NotLoaded> {
        let mut ground = self.ground.write();
        let mut cover = |bounds: Aabb| ground.cover(&swept(&bounds, motion).loosened(margin), terrain);
        match Voxels::build_of(shape) {
            Some(build) => build.tiles().try_for_each(|tile| cover(tile.bounds.transform_by(pose))),
            None => cover(shape.compute_aabb(pose)),
        }
    }

    /// Stops a body in mid-air until a chunk loads. It stays solid, and soon sleeps.
    pub(crate) fn hold(&mut self, slot: Slot, chunk: ChunkPos) {
        let velocity = self.velocity_of(&self.table[slot]).limited();
        let entry = &mut self.table[slot];
        entry.waits = Some((chunk, velocity));
        let body = &mut self.world.bodies[entry.handle];
        body.set_locked_axes(LockedAxes::all(), false);
        body.set_vels(Default::default(), false);
        self.waiting.insert(slot);
    }

    /// Lets a body go on, if it waits. The next step holds it again if it must.
    pub(crate) fn release(&mut self, slot: Slot) {
        let entry = &mut self.table[slot];
        let Some((_, velocity)) = entry.waits.take() else { return };
        self.waiting.remove(&slot);
        self.world.bodies[entry.handle].set_locked_axes(LockedAxes::empty(), false);
        self.set_velocity(slot, velocity);
    }

    pub(crate) fn release_served(&mut self, terrain: Terrain<'_>) {
        if std::mem::take(&mut self.has_new_chunks) {
            let is_served = |slot: &Slot| {
                self.table[*slot].waits.is_some_and(|(pos, _)| terrain.chunks.chunk(pos).is_some())
            };
            let served: Vec<_> = self.waiting.iter().copied().filter(is_served).collect();
            served.into_iter().for_each(|slot| self.release(slot));
        }
    }
}

fn reach_of(cells: BlockBox) -> Aabb {
    Aabb::new(cells.min().corner(), cells.max().corner() + 1.0).loosened(BLOCK_REACH)
}
