//! How nodes come to be.

use std::cmp::Reverse;
use std::fmt;
use std::sync::Arc;

use worldd_schema::{NodeId, Trait, Transform, Value};
use worldd_voxel::PlayerId;

use crate::changes::Event;
use crate::column::Column;
use crate::error::at_most;
use crate::labels::check_labels;
use crate::limits::MAX_DEPTH;
use crate::placement::{check_position, normalized};
use crate::registry::TraitType;
use crate::scene::{Details, Head};
use crate::traits::check_fields;
use crate::tree::LEVELS;
use crate::{Changed, Fields, Scene, SceneError, Slot, Structure, TraitIndex, Visibility};

/// A node to be, for [`Scene::spawn`]. The default is a bare node at the origin.
#[derive(Clone, Default)]
#[must_use = "nothing is spawned until this is passed to `Scene::spawn`"]
pub struct Spawn {
    details: Details,
    parent: Option<NodeId>,
    traits: Vec<(TraitType, Arc<dyn Staged>)>,
    by_index: Vec<(TraitIndex, Fields)>,
}

impl Spawn {
    /// A node at a position or a transform, which is in its parent's frame if it has one.
    pub fn at(transform: impl Into<Transform>) -> Self {
        Self { details: Details { local: transform.into(), ..Details::default() }, ..Self::default() }
    }

    /// Names it. Names need not be unique.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.details.name = name.into();
        self
    }

    /// Adds a tag.
    pub fn tag(mut self, tag: impl Into<String>) -> Self {
        let tag = tag.into();
        if let Err(place) = self.details.tags.binary_search(&tag) {
            self.details.tags.insert(place, tag);
        }
        self
    }

    /// Makes it a child, whose transform is then in this parent's frame.
    pub fn parent(mut self, parent: NodeId) -> Self {
        self.parent = Some(parent);
        self
    }

    /// Adds a trait, in place of any earlier one of its type.
    pub fn with<T: Trait>(mut self, value: T) -> Self {
        self.traits.retain(|(other, _)| *other != TraitType::of::<T>());
        self.traits.push((TraitType::of::<T>(), Arc::new(value)));
        self
    }

    /// Adds one of the scene's traits by its index, with defaults for the fields that are left out.
    #[doc(hidden)]
    pub fn with_fields(mut self, index: TraitIndex, fields: Fields) -> Self {
        self.by_index.push((index, fields));
        self
    }

    /// Chooses who sees it.
    pub fn visibility(mut self, visibility: Visibility) -> Self {
        self.details.visibility = visibility;
        self
    }

    /// Sends it to those who may see it, however far away they are.
    pub fn always_relevant(mut self) -> Self {
        self.details.always_relevant = true;
        self
    }

    /// Saves it and its descendants with the world, while it is a root.
    pub fn persistent(mut self) -> Self {
        self.details.persistent = true;
        self
    }

    /// Gives it to a player.
    pub fn owner(mut self, owner: PlayerId) -> Self {
        self.details.owner = Some(owner);
        self
    }

    /// Puts it in a team.
    pub fn team(mut self, team: u32) -> Self {
        self.details.team = Some(team);
        self
    }

    /// Gives it blocks of its own.
    pub fn blocks(mut self, blocks: Structure) -> Self {
        self.details.blocks = Some(blocks);
        self
    }
}

impl fmt::Debug for Spawn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { name, local, .. } = &self.details;
        f.debug_struct("Spawn").field("name", name).field("at", local).finish_non_exhaustive()
    }
}

impl Scene {
    /// Makes a node, with all that was asked or not at all.
    pub fn spawn(&mut self, spawn: Spawn) -> Result<NodeId, SceneError> {
        let Spawn { mut details, parent, traits, by_index } = spawn;
        check_labels(&details.name, &details.tags)?;
        details.visibility.check()?;
        details.local = normalized(details.local)?;
        let parent = parent.map(|parent| self.require_staying(parent)).transpose()?;
        at_most(parent.map_or(0, |parent| self.depth(parent)) + 1, MAX_DEPTH, LEVELS)?;
        check_position(self.world_of(parent, details.local).position)?;
        for (of_type, value) in &traits {
            check_fields(self.registry.schema(self.registry.require(*of_type)?), |field| value.field(field))?;
        }
        by_index.iter().try_for_each(|(index, fields)| self.try_fields(*index, fields))?;

        let id = NodeId(self.take_ids(1)?);
        let slot = self.create(id, parent, details);
        for (of_type, value) in &traits {
            let index = self.registry.require(*of_type).expect("it was checked above");
            value.put(&mut self.columns[usize::from(index)], slot);
            self.heads[slot.index()].traits.insert(index);
        }
        for (index, fields) in &by_index {
            self.write_fields(slot, *index, fields);
            self.heads[slot.index()].traits.insert(*index);
        }
        self.announce(slot, Changed::SPAWNED);
        if let Some(parent) = parent {
            self.mark(parent, Changed::CHILDREN);
        }
        Ok(id)
    }

    /// Makes a node of parts that were checked. Nobody hears of it before [`Scene::announce`].
    pub(crate) fn create(&mut self, id: NodeId, parent: Option<Slot>, details: Details) -> Slot {
        let slot = self.free.pop().map(|Reverse(slot)| slot).unwrap_or_else(|| {
            self.heads.push(Head::FREE);
            self.transforms.push(Transform::default());
            self.details.push(Details::default());
            Slot(self.heads.len() as u32 - 1)
        });
        let world = self.world_of(parent, details.local);
        let saved = parent.map_or(details.persistent, |parent| self.heads[parent.index()].saved);
        self.names.insert(&details.name, id);
        details.tags.iter().for_each(|tag| self.tags.insert(tag, id));
        self.slots.insert(id, slot);
        self.heads[slot.index()] = Head { id, saved, ..Head::FREE };
        self.transforms[slot.index()] = world;
        self.details[slot.index()] = details;
        self.grid.insert(slot, world.position);
        self.link(slot, parent);
        slot
    }

    pub(crate) fn announce(&mut self, slot: Slot, what: Changed) {
        self.report(slot, Event::Node(what, self.heads[slot.index()].traits));
        self.queries.recheck(slot);
    }
}

/// A trait's value on its way to a column.
trait Staged: Send + Sync {
    fn field(&self, field: usize) -> Value;
    fn put(&self, column: &mut Column, slot: Slot);
}

impl<T: Trait> Staged for T {
    fn field(&self, field: usize) -> Value {
        self.get(field)
    }

    fn put(&self, column: &mut Column, slot: Slot) {
        column.put(slot, self.clone());
    }
}
