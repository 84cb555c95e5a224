//! What stops a walker, apart from the world's blocks.

use glam::DVec3;
use worldd_schema::{NodeId, Transform};

use crate::Sparse;

/// A body or another character, as it is now.
#[derive(Clone, Copy)]
pub struct Solid<'a> {
    /// Its node.
    pub id: NodeId,
    /// Its place in the world.
    pub transform: Transform,
    /// The velocity of its origin, in the world's frame.
    pub velocity: DVec3,
    /// Its angular velocity, in the world's frame.
    pub spin: DVec3,
    /// Its shape.
    pub form: Form<'a>,
}

/// The shape of a [`Solid`].
#[derive(Clone, Copy)]
pub enum Form<'a> {
    /// A structure.
    Blocks(Sparse<'a>),
    /// A convex shape, or a mesh or compound of them.
    Shape(&'a dyn parry3d_f64::shape::Shape),
    /// An upright character with its feet at the origin. It stops only walkers with `blocks_characters`, and carries none.
    Character {
        /// Its width, in blocks.
        width: f64,
        /// Its height, in blocks.
        height: f64,
    },
}

/// The solids around one walker, which must not be among them itself.
pub trait Solids {
    /// Visits at least those that touch a box of the world, each once, in an order that does not depend on chance.
    fn near(&self, min: DVec3, max: DVec3, visit: &mut dyn FnMut(Solid<'_>));

    /// One by its id. It must find all that `near` visits, except for characters.
    fn get(&self, id: NodeId) -> Option<Solid<'_>>;
}

impl Solids for () {
    fn near(&self, _: DVec3, _: DVec3, _: &mut dyn FnMut(Solid<'_>)) {}

    fn get(&self, _: NodeId) -> Option<Solid<'_>> {
        None
    }
}

impl Solid<'_> {
    /// The velocity of its part at a point of the world.
    pub fn velocity_at(&self, point: DVec3) -> DVec3 {
        let velocity = self.velocity + self.spin.cross(point - self.transform.position);
        if velocity.is_finite() { velocity } else { DVec3::ZERO }
    }
}
