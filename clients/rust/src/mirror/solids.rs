//! The mirror as the walking controller sees it.

use std::fmt;

use parry3d_f64::shape::SharedShape;
use worldd_motion::{Aabb, COMMAND_RATE, Chunks, Form, Shape, Solid, Solids, Terrain, WalkSettings};
use worldd_schema::{DVec3, Data, NodeId, Transform};
use worldd_voxel::{Chunk, ChunkPos};

use super::nodes::Entry;
use crate::Mirror;
use crate::track::turn_between;

/// The bit of a body's `collides_with` that stands for characters.
const CHARACTERS: u64 = 1 << 31;

/// A body that is this many blocks from a walker, as last sent, is not looked at any closer.
const OUT_OF_REACH: f64 = 32.0;

/// The shape of a body that stops walkers.
pub enum Collider {
    Shape(SharedShape, Aabb),
    Blocks,
}

/// The world's chunks, with this client's unconfirmed edits.
pub struct Ground<'a>(pub &'a Mirror);

/// What stops the player, at a time of the server's.
pub struct Obstacles<'a> {
    pub world: &'a Mirror,
    pub time: f64,
}

impl Mirror {
    /// What the server steps the player with, unless it moves them by other means or their node has not arrived.
    pub(crate) fn settings(&self) -> Option<&WalkSettings> {
        let player = self.player().filter(|player| player.parent().is_none())?;
        self.settings.get_or_init(|| player.get()).as_ref()
    }

    pub(crate) fn can_walk(&self) -> bool {
        !self.shapes.is_empty()
    }

    /// Whether all of a body has arrived.
    pub(crate) fn has_body(&self, id: NodeId) -> bool {
        self.nodes
            .get(id)
            .is_some_and(|entry| entry.details.structure.as_ref().is_none_or(|own| own.is_whole))
    }

    pub(crate) fn terrain<'a>(&'a self, chunks: &'a dyn Chunks) -> Terrain<'a> {
        Terrain { chunks, shapes: &self.shapes, bounds: self.bounds }
    }

    /// A node's shape and a box around it, if it stops walkers.
    pub(super) fn form<'a>(&'a self, entry: &'a Entry) -> Option<(Form<'a>, Aabb)> {
        match entry.details.collider.get_or_init(|| self.collider(entry.id)).as_ref()? {
            Collider::Shape(shape, bounds) => Some((Form::Shape(&**shape), *bounds)),
            Collider::Blocks => {
                let (chunks, bounds) = entry.details.structure.as_ref()?.form(&self.table);
                Some((Form::Blocks(chunks), bounds))
            }
        }
    }

    fn collider(&self, id: NodeId) -> Option<Collider> {
        let node = self.node(id)?;
        let field = |name| node.field("body", name);
        if field("sensor")?.as_bool()? || field("collides_with")?.as_u64()? & CHARACTERS == 0 {
            return None;
        }
        Some(Shape::from_value(field("shape")?).ok()?.build().ok()?.map_or(Collider::Blocks, |shape| {
            let bounds = shape.compute_local_aabb();
            Collider::Shape(shape, Aabb { min: bounds.mins, max: bounds.maxs })
        }))
    }
}

impl Chunks for Ground<'_> {
    fn chunk(&self, pos: ChunkPos) -> Option<&Chunk> {
        let Mirror { chunks, table, guesses, .. } = self.0;
        Some(guesses.over(pos, chunks.get(&pos)?.cells(), table))
    }
}

impl Solids for Obstacles<'_> {
    fn near(&self, min: DVec3, max: DVec3, visit: &mut dyn FnMut(Solid<'_>)) {
        let (world, middle, radius) = (self.world, min.midpoint(max), min.distance(max) / 2.0);
        for entry in world.nodes.bodies.iter().filter_map(|id| world.nodes.get(*id)) {
            let Some((_, bounds)) = world.form(entry) else { continue };
            if distance(bounds, world.latest(entry.place), middle) <= radius + OUT_OF_REACH
                && let Some(solid) = self.get(entry.id)
                // A block may overhang its cell.
                && distance(bounds, solid.transform, middle) <= radius + 2.0
            {
                visit(solid);
            }
        }
        if world.settings().is_some_and(|settings| settings.blocks_characters) {
            let mut characters: Vec<_> =
                world.nodes().filter_map(|(id, _)| self.character(id, min, max)).collect();
            characters.sort_unstable_by_key(|character| character.id);
            characters.into_iter().for_each(visit);
        }
    }

    fn get(&self, id: NodeId) -> Option<Solid<'_>> {
        let entry = self.world.nodes.get(id)?;
        let (form, _) = self.world.form(entry)?;
        let rate = f64::from(COMMAND_RATE);
        let [before, transform] =
            [self.time - rate.recip(), self.time].map(|time| self.world.ahead(entry, time));
        let (velocity, spin) = (transform.position - before.position, turn_between(before, transform));
        Some(Solid { id, transform, velocity: velocity * rate, spin: spin * rate, form })
    }
}

impl Obstacles<'_> {
    /// Another walker that blocks characters and touches a box.
    fn character(&self, id: NodeId, min: DVec3, max: DVec3) -> Option<Solid<'_>> {
        let (node, entry) = (self.world.node(id)?, self.world.nodes.get(id)?);
        let field = |name| node.field("walker", name);
        if !field("blocks_characters")?.as_bool()? {
            return None;
        }
        let (width, height) = (field("width")?.as_f64()?, field("height")?.as_f64()?);
        let (feet, half) = (self.world.ahead(entry, self.time).position, DVec3::new(width, 0.0, width) / 2.0);
        let touches = (feet - half).cmple(max).all() && (feet + half + DVec3::Y * height).cmpge(min).all();
        let form = Form::Character { width, height };
        touches.then(|| Solid { id, transform: feet.into(), velocity: DVec3::ZERO, spin: DVec3::ZERO, form })
    }
}

impl fmt::Debug for Collider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Collider")
    }
}

/// How far a point of the world is from a box in the frame of a transform.
pub fn distance(bounds: Aabb, frame: Transform, point: DVec3) -> f64 {
    let local = frame.local_point(point);
    local.distance(local.max(bounds.min).min(bounds.max))
}
