//! Nodes outside a scene: in the store, a file or a clipboard.

use foldhash::HashMap;
use worldd_schema::{Name, NodeId, Transform, Value};
use worldd_voxel::PlayerId;

use crate::error::at_most;
use crate::labels::check_labels;
use crate::limits::{ID_LIMIT, MAX_DEPTH, MAX_NODE_TIMERS, MAX_SAVED_NAMES};
use crate::placement::{check_position, normalized};
use crate::timers::NODE_TIMERS;
use crate::tree::LEVELS;
use crate::{SceneError, Structure, Visibility};

/// More than any chain of children that were each put somewhere in the world can be from their parents.
const MAX_OFFSET: f64 = 1e12;

/// A node outside a scene. Traits and fields go by name, so that it outlives changes to their schemas.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeData {
    /// Its id.
    pub id: NodeId,
    /// Its parent, which comes earlier in the same list.
    pub parent: Option<NodeId>,
    /// Its name, or nothing.
    pub name: String,
    /// Its tags.
    pub tags: Vec<String>,
    /// Where it is in its parent's frame, or in the world if it has none.
    pub transform: Transform,
    /// Who sees it.
    pub visibility: Visibility,
    /// Who owns it.
    pub owner: Option<PlayerId>,
    /// Its team.
    pub team: Option<u32>,
    /// Whether it is sent at any distance.
    pub always_relevant: bool,
    /// Whether it is marked persistent.
    pub persistent: bool,
    /// Its traits, each with its fields.
    pub traits: Vec<(Name, Vec<(Name, Value)>)>,
    /// Its timers, in order of setting.
    pub timers: Vec<SavedTimer>,
    /// Its own blocks.
    pub blocks: Option<Structure>,
}

/// A timer that stands still while its node is not loaded.
#[derive(Clone, Debug, PartialEq)]
pub struct SavedTimer {
    /// Its name.
    pub name: String,
    /// The time left.
    pub seconds: f64,
    /// Its period, if it repeats.
    pub every: Option<f64>,
}

impl NodeData {
    /// A bare root.
    pub fn new(id: NodeId, transform: impl Into<Transform>) -> Self {
        Self {
            id,
            parent: None,
            name: String::new(),
            tags: Vec::new(),
            transform: transform.into(),
            visibility: Visibility::Shared,
            owner: None,
            team: None,
            always_relevant: false,
            persistent: false,
            traits: Vec::new(),
            timers: Vec::new(),
            blocks: None,
        }
    }

    fn check(&self) -> Result<(), SceneError> {
        if !(1..ID_LIMIT).contains(&self.id.0) {
            return Err(SceneError::Malformed(format!("{} is not a node's id", self.id.0)));
        }
        check_labels(&self.name, &self.tags)?;
        self.visibility.check()?;
        let position = normalized(self.transform)?.position;
        if self.parent.is_none() || position.abs().max_element() > MAX_OFFSET {
            check_position(position)?;
        }
        at_most(self.traits.len(), MAX_SAVED_NAMES, "traits on a saved node")?;
        let most_fields = self.traits.iter().map(|(_, fields)| fields.len()).max();
        at_most(most_fields.unwrap_or(0), MAX_SAVED_NAMES, "fields in a saved trait")?;
        at_most(self.timers.len(), MAX_NODE_TIMERS, NODE_TIMERS)?;
        self.timers.iter().try_for_each(SavedTimer::check)
    }
}

/// Checks that nodes form trees, parents first, that a scene with room for them would load.
pub fn check_nodes(nodes: &[NodeData]) -> Result<(), SceneError> {
    let mut depths = HashMap::<NodeId, usize>::default();
    for node in nodes {
        node.check()?;
        let above = node.parent.map_or(Some(&0), |parent| depths.get(&parent));
        let orphan = || SceneError::Malformed(format!("node {} does not follow its parent", node.id));
        let depth = above.ok_or_else(orphan)? + 1;
        at_most(depth, MAX_DEPTH, LEVELS)?;
        if depths.insert(node.id, depth).is_some() {
            return Err(SceneError::Malformed(format!("node {} is given twice", node.id)));
        }
    }
    Ok(())
}

/// Gives nodes the ids from `first_id` on, in their order. References among them follow, and others stay.
pub fn renumber(nodes: &mut [NodeData], first_id: u64) {
    let fresh = |place: usize| NodeId(first_id.saturating_add(place as u64));
    let ids: HashMap<_, _> = nodes.iter().enumerate().map(|(place, node)| (node.id, fresh(place))).collect();
    let mut follow = |id: NodeId| ids.get(&id).copied().unwrap_or(id);
    for (place, node) in nodes.iter_mut().enumerate() {
        (node.id, node.parent) = (fresh(place), node.parent.map(follow));
        let fields = node.traits.iter_mut().flat_map(|(_, fields)| fields);
        fields.for_each(|(_, value)| value.map_nodes(&mut follow));
    }
}
