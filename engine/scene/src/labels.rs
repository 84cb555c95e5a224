//! Names and tags.

use std::collections::BTreeSet;

use foldhash::HashMap;
use worldd_schema::NodeId;

use crate::error::at_most;
use crate::limits::{MAX_NAME_BYTES, MAX_TAGS};
use crate::{Changed, Scene, SceneError};

impl Scene {
    /// A node's name, which is empty if it was given none.
    pub fn name(&self, id: NodeId) -> Option<&str> {
        Some(&self.details(id)?.name)
    }

    /// Renames a node. Names need not be unique.
    pub fn set_name(&mut self, id: NodeId, name: impl Into<String>) -> Result<(), SceneError> {
        let (slot, name) = (self.require(id)?, name.into());
        check_name(&name)?;
        let held = &mut self.details[slot.index()].name;
        if *held != name {
            self.names.remove(held, id);
            self.names.insert(&name, id);
            *held = name;
            self.mark(slot, Changed::LABELS);
        }
        Ok(())
    }

    /// The oldest node with a name, of those that are alive.
    pub fn find(&self, name: &str) -> Option<NodeId> {
        self.names.nodes(name).find(|id| self.is_alive(*id))
    }

    /// A node's tags, sorted.
    pub fn tags(&self, id: NodeId) -> &[String] {
        self.details(id).map_or(&[], |details| &details.tags)
    }

    /// Whether a node has a tag.
    pub fn has_tag(&self, id: NodeId, tag: &str) -> bool {
        self.tags(id).iter().any(|held| held == tag)
    }

    /// Gives a node a tag, unless it has it.
    pub fn add_tag(&mut self, id: NodeId, tag: impl Into<String>) -> Result<(), SceneError> {
        let (slot, tag) = (self.require(id)?, tag.into());
        let tags = &mut self.details[slot.index()].tags;
        let Err(place) = tags.binary_search(&tag) else { return Ok(()) };
        check_tag(&tag)?;
        at_most(tags.len() + 1, MAX_TAGS, TAGS)?;
        self.tags.insert(&tag, id);
        tags.insert(place, tag);
        self.mark(slot, Changed::LABELS);
        self.queries.recheck(slot);
        Ok(())
    }

    /// Takes a tag off a node, and says whether it was there.
    pub fn remove_tag(&mut self, id: NodeId, tag: &str) -> bool {
        let Some(slot) = self.slot(id) else { return false };
        let tags = &mut self.details[slot.index()].tags;
        let Some(place) = tags.iter().position(|held| held == tag) else { return false };
        tags.remove(place);
        self.tags.remove(tag, id);
        self.mark(slot, Changed::LABELS);
        self.queries.recheck(slot);
        true
    }

    /// The nodes with a tag, oldest first.
    pub fn tagged<'a>(&'a self, tag: &str) -> impl Iterator<Item = NodeId> + use<'a> {
        self.tags.nodes(tag)
    }
}

const TAGS: &str = "tags on a node";

/// The nodes that have each name, or each tag.
#[derive(Default)]
pub(crate) struct Labels(HashMap<String, BTreeSet<NodeId>>);

impl Labels {
    pub fn insert(&mut self, label: &str, id: NodeId) {
        match self.0.get_mut(label) {
            Some(nodes) => _ = nodes.insert(id),
            None if label.is_empty() => {}
            None => _ = self.0.insert(label.into(), BTreeSet::from([id])),
        }
    }

    pub fn remove(&mut self, label: &str, id: NodeId) {
        if self.0.get_mut(label).is_some_and(|nodes| nodes.remove(&id) && nodes.is_empty()) {
            self.0.remove(label);
        }
    }

    fn nodes<'a>(&'a self, label: &str) -> impl Iterator<Item = NodeId> + use<'a> {
        self.0.get(label).into_iter().flatten().copied()
    }
}

pub(crate) fn check_labels(name: &str, tags: &[String]) -> Result<(), SceneError> {
    check_name(name)?;
    at_most(tags.len(), MAX_TAGS, TAGS)?;
    tags.iter().try_for_each(|tag| check_tag(tag))
}

pub(crate) fn check_name(name: &str) -> Result<(), SceneError> {
    at_most(name.len(), MAX_NAME_BYTES, "bytes in a name")
}

pub(crate) fn check_tag(tag: &str) -> Result<(), SceneError> {
    if tag.is_empty() {
        Err(SceneError::EmptyTag)
    } else {
        at_most(tag.len(), MAX_NAME_BYTES, "bytes in a tag")
    }
}
