//! What a query may find.

use worldd_schema::NodeId;

use crate::table::Entry;
use crate::{Body, Character};

/// What a ray, a cast or an overlap may find. The default is all but sensors.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CastFilter {
    /// The groups of the bodies, with [`Body::TERRAIN`] and [`Body::CHARACTERS`].
    pub groups: u32,
    /// Whether it finds sensors.
    pub sensors: bool,
    /// The bodies, structures and characters that it passes through.
    pub except: Vec<NodeId>,
}

impl CastFilter {
    /// Everything but sensors.
    pub const fn all() -> Self {
        Self::only(u32::MAX)
    }

    /// Only some groups, such as `Body::TERRAIN | Body::BODIES`.
    pub const fn only(groups: u32) -> Self {
        Self { groups, sensors: false, except: Vec::new() }
    }

    /// The same, and the sensors in its groups.
    pub fn sensors(self) -> Self {
        Self { sensors: true, ..self }
    }

    /// The same, but for one node.
    pub fn except(mut self, node: NodeId) -> Self {
        self.except.push(node);
        self
    }

    pub(super) fn has(&self, group: u32) -> bool {
        self.groups & group != 0
    }

    pub(super) fn finds(&self, entry: &Entry) -> bool {
        self.has(entry.body.groups & Body::BODIES)
            && (self.sensors || !entry.body.sensor)
            && !self.except.contains(&entry.id())
    }

    pub(super) fn finds_character(&self, character: &Character) -> bool {
        !self.except.contains(&character.id)
    }
}

impl Default for CastFilter {
    fn default() -> Self {
        Self::all()
    }
}
