//! The bodies that stop characters.

use glam::DVec3;
use rapier3d_f64::parry::bounding_volume::Aabb;
use worldd_motion::{Form, Shape, Solid, Solids, Sparse};
use worldd_scene::Scene;
use worldd_schema::NodeId;

use crate::table::Entry;
use crate::{Body, Physics};

pub(crate) struct Obstacles<'a> {
    pub physics: &'a Physics,
    pub scene: &'a Scene,
}

impl Solids for Obstacles<'_> {
    fn near(&self, min: DVec3, max: DVec3, visit: &mut dyn FnMut(Solid<'_>)) {
        if !self.physics.is_empty() {
            self.physics
                .table
                .near(Aabb::new(min, max))
                .filter_map(|(_, entry)| self.solid(entry))
                .for_each(visit);
        }
    }

    fn get(&self, id: NodeId) -> Option<Solid<'_>> {
        self.solid(self.physics.table.find(id)?)
    }
}

impl<'a> Obstacles<'a> {
    fn solid(&self, entry: &'a Entry) -> Option<Solid<'a>> {
        if !entry.body.stops(Body::CHARACTERS) {
            return None;
        }
        let form = match entry.body.shape {
            Shape::Blocks => Form::Blocks(blocks_of(entry, self.scene)?),
            _ => Form::Shape(&*entry.shape),
        };
        let body = &self.physics.world.bodies[entry.handle];
        let velocity = body.velocity_at_point(body.translation());
        Some(Solid { id: entry.id(), transform: entry.transform, velocity, spin: body.angvel(), form })
    }
}

pub(super) fn blocks_of<'a>(entry: &Entry, scene: &'a Scene) -> Option<Sparse<'a>> {
    let blocks = (entry.body.shape == Shape::Blocks).then(|| scene.blocks(entry.id()))??;
    Some(Sparse(blocks.chunks()))
}
