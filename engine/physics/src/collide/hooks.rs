//! What rapier asks about a pair: whether it collides, and how rough and bouncy its blocks are.

use rapier3d_f64::dynamics::RigidBodyHandle;
use rapier3d_f64::geometry::{Collider, SolverFlags};
use rapier3d_f64::pipeline::{ContactModificationContext, PairFilterContext, PhysicsHooks};
use worldd_schema::NodeId;

use crate::blocks::Material;

/// Whose a collider is, kept in its user data. The ground's is all zeros.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Label {
    pub id: NodeId,
    /// The body that carries it, and that it must not push.
    pub carrier: Option<NodeId>,
    pub is_character: bool,
}

impl Label {
    pub fn of(collider: &Collider) -> Self {
        let (low, high) = (collider.user_data as u64, (collider.user_data >> 64) as u64);
        Self {
            id: NodeId(low >> 1),
            carrier: (high != 0).then_some(NodeId(high)),
            is_character: low & 1 == 1,
        }
    }

    pub fn pack(self) -> u128 {
        u128::from(self.carrier.map_or(0, |id| id.0)) << 64
            | u128::from(self.id.0 << 1 | u64::from(self.is_character))
    }

    /// Whether the two are one node, or one carries the other.
    pub fn is_with(self, other: Self) -> bool {
        self.id == other.id || self.carrier == Some(other.id) || other.carrier == Some(self.id)
    }
}

pub(crate) struct Hooks;

impl PhysicsHooks for Hooks {
    fn filter_contact_pair(&self, pair: &PairFilterContext<'_>) -> Option<SolverFlags> {
        let [a, b] = [pair.collider1, pair.collider2].map(|handle| Label::of(&pair.colliders[handle]));
        let is_dynamic =
            |body: Option<RigidBodyHandle>| body.is_some_and(|body| pair.bodies[body].is_dynamic());
        // A character's own steps keep it out of what can't be moved.
        let is_idle = (a.is_character || b.is_character)
            && !(is_dynamic(pair.rigid_body1) && is_dynamic(pair.rigid_body2));
        (!a.is_with(b) && !is_idle).then(SolverFlags::default)
    }

    /// Only pairs with blocks come here, and their manifolds name both sides' materials.
    fn modify_solver_contacts(&self, pair: &mut ContactModificationContext<'_>) {
        let (a, b) = (&pair.colliders[pair.collider1], &pair.colliders[pair.collider2]);
        let Some(contacts) = pair.rigid_mut() else { return };
        let (of_a, of_b) = (Material(contacts.manifold.subshape1), Material(contacts.manifold.subshape2));
        let product = a.friction() * of_a.friction() * b.friction() * of_b.friction();
        *contacts.friction = product.sqrt() / Material::PLAIN_FRICTION;
        *contacts.restitution = contacts.restitution.max(of_a.bounce()).max(of_b.bounce());
    }
}
