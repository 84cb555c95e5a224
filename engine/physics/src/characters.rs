//! Players and mobs, as bodies and queries see them.

use glam::DVec3;
use rapier3d_f64::parry::bounding_volume::Aabb;
use worldd_schema::NodeId;

/// An upright box that walks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Character {
    /// Its node.
    pub id: NodeId,
    /// The middle of its underside.
    pub feet: DVec3,
    /// In blocks.
    pub width: f64,
    /// In blocks.
    pub height: f64,
    /// In the world's frame.
    pub velocity: DVec3,
    /// The body that it rides.
    pub carrier: Option<NodeId>,
}

/// A source of characters.
pub trait Characters {
    /// Visits at least those that touch a box, each once, in an order that does not depend on chance.
    fn near(&self, min: DVec3, max: DVec3, visit: &mut dyn FnMut(Character));

    /// True only if there are none anywhere.
    fn is_empty(&self) -> bool {
        false
    }
}

impl Characters for () {
    fn near(&self, _: DVec3, _: DVec3, _: &mut dyn FnMut(Character)) {}
}

impl Character {
    pub(crate) fn bounds(&self) -> Aabb {
        let half = DVec3::new(self.width, self.height, self.width) / 2.0;
        Aabb::from_half_extents(self.feet + DVec3::Y * half.y, half)
    }
}

/// Visits the characters that touch `area`, but none whose numbers make no sense.
pub(crate) fn within(characters: &dyn Characters, area: &Aabb, mut visit: impl FnMut(Character)) {
    characters.near(area.mins, area.maxs, &mut |character| {
        let bounds = character.bounds();
        let is_sound = [character.width, character.height].iter().all(|side| (1e-3..=1e3).contains(side));
        if is_sound
            && character.velocity.is_finite()
            && bounds.mins.cmple(area.maxs).all()
            && area.mins.cmple(bounds.maxs).all()
        {
            visit(character);
        }
    });
}
