//! Reading and writing nodes' traits, by type and by name.

use worldd_schema::{Audience, Misfit, NodeId, Schema, Trait, Value};

use crate::changes::Event;
use crate::column::Column;
use crate::registry::TraitType;
use crate::{Scene, SceneError, Slot, TraitIndex, TraitSet};

impl Scene {
    /// Gives a node a trait, in place of any that it had of this type.
    /// Fails if a field that goes to clients is NaN, infinite or over its limit.
    pub fn insert<T: Trait>(&mut self, id: NodeId, value: T) -> Result<(), SceneError> {
        let (index, slot) = (self.registry.require(TraitType::of::<T>())?, self.require(id)?);
        check_fields(self.registry.schema(index), |field| value.get(field))?;
        self.columns[usize::from(index)].put(slot, value);
        self.note_put(slot, index);
        Ok(())
    }

    /// Takes a trait off a node.
    pub fn remove<T: Trait>(&mut self, id: NodeId) -> Option<T> {
        let (index, slot) = (self.registry.trait_index::<T>()?, self.slot(id)?);
        let value = self.columns[usize::from(index)].take(slot)?;
        self.note_removed(slot, index);
        Some(value)
    }

    /// Whether a node has a trait.
    pub fn has<T: Trait>(&self, id: NodeId) -> bool {
        self.get::<T>(id).is_some()
    }

    /// A node's trait.
    #[inline]
    pub fn get<T: Trait>(&self, id: NodeId) -> Option<&T> {
        self.get_at(self.slot(id)?)
    }

    /// A node's trait, to write to. It counts as changed.
    #[inline]
    pub fn get_mut<T: Trait>(&mut self, id: NodeId) -> Option<&mut T> {
        self.get_mut_at(self.slot(id)?)
    }

    /// Every node with a trait, and its value.
    pub fn iter<T: Trait>(&self) -> impl Iterator<Item = (NodeId, &T)> {
        let (slots, values) =
            self.column::<T>().map_or((&[][..], &[][..]), |held| (&held.slots, held.typed()));
        slots.iter().map(|slot| self.heads[slot.index()].id).zip(values)
    }

    /// As [`Scene::iter`], to write to. Each value that is reached counts as changed.
    pub fn iter_mut<T: Trait>(&mut self) -> impl Iterator<Item = (NodeId, &mut T)> {
        let (heads, trackers) = (&self.heads, &mut self.trackers);
        let index = self.registry.trait_index::<T>();
        let written = Event::Written(index.into_iter().collect());
        let column = index.map(|index| self.columns[usize::from(index)].typed_mut::<T>());
        column.into_iter().flat_map(|(values, slots)| slots.iter().zip(values)).map(move |(slot, value)| {
            trackers.report(*slot, &heads[slot.index()], written);
            (heads[slot.index()].id, value)
        })
    }

    /// One field of a node's trait, by their names.
    pub fn field(&self, id: NodeId, trait_name: &str, field: &str) -> Option<Value> {
        let index = self.registry.trait_named(trait_name)?;
        self.value_at(self.slot(id)?, index, field_named(self.registry.schema(index), field)?)
    }

    /// Writes one field of a trait that a node has, by their names.
    pub fn set_field(
        &mut self,
        id: NodeId,
        trait_name: &str,
        field: &str,
        value: &Value,
    ) -> Result<(), SceneError> {
        let index = self.registry.trait_named(trait_name);
        let index = index.ok_or_else(|| SceneError::NoSuchTrait(trait_name.into()))?;
        let field = field_named(self.registry.schema(index), field)
            .ok_or_else(|| SceneError::NoSuchField { trait_name: trait_name.into(), field: field.into() })?;
        self.set_value_at(self.require(id)?, index, field, value)
    }

    /// As [`Scene::get`].
    #[doc(hidden)]
    #[inline]
    pub fn get_at<T: Trait>(&self, slot: Slot) -> Option<&T> {
        let column = self.column::<T>()?;
        column.typed().get(column.row(slot)?)
    }

    /// As [`Scene::get_mut`].
    #[doc(hidden)]
    #[inline]
    pub fn get_mut_at<T: Trait>(&mut self, slot: Slot) -> Option<&mut T> {
        let index = self.registry.trait_index::<T>()?;
        let row = self.columns[usize::from(index)].row(slot)?;
        self.report(slot, Event::Written(TraitSet::of(index)));
        self.columns[usize::from(index)].typed_mut().0.get_mut(row)
    }

    /// The traits that a node has.
    #[doc(hidden)]
    #[inline]
    pub fn traits_at(&self, slot: Slot) -> TraitSet {
        self.heads.get(slot.index()).map_or(TraitSet::EMPTY, |head| head.traits)
    }

    /// As [`Scene::field`].
    #[doc(hidden)]
    pub fn value_at(&self, slot: Slot, index: TraitIndex, field: usize) -> Option<Value> {
        let column = self.columns.get(usize::from(index))?;
        self.registry.schema(index).fields.get(field)?;
        Some(column.values.field(column.row(slot)?, field))
    }

    /// As [`Scene::set_field`].
    #[doc(hidden)]
    pub fn set_value_at(
        &mut self,
        slot: Slot,
        index: TraitIndex,
        field: usize,
        value: &Value,
    ) -> Result<(), SceneError> {
        let node = self.require_at(slot)?.id;
        let column = self.columns.get_mut(usize::from(index));
        let column = column.ok_or_else(|| SceneError::NoSuchTrait(index.to_string()))?;
        let schema = self.registry.schema(index);
        let trait_name = || schema.name.to_string();
        if field >= schema.fields.len() {
            return Err(SceneError::NoSuchField { trait_name: trait_name(), field: field.to_string() });
        }
        let row =
            column.row(slot).ok_or_else(|| SceneError::MissingTrait { node, trait_name: trait_name() })?;
        write_field(column, row, schema, field, value)?;
        self.report(slot, Event::Written(TraitSet::of(index)));
        Ok(())
    }

    #[inline]
    pub(crate) fn column<T: Trait>(&self) -> Option<&Column> {
        Some(&self.columns[usize::from(self.registry.trait_index::<T>()?)])
    }

    /// Follows a write to a column, which may have been the node's first.
    pub(crate) fn note_put(&mut self, slot: Slot, index: TraitIndex) {
        if self.traits_at(slot).contains(index) {
            self.report(slot, Event::Written(TraitSet::of(index)));
        } else {
            self.heads[slot.index()].traits.insert(index);
            self.note_added_or_removed(slot, index);
        }
    }

    /// Follows the removal of a node's row from a column.
    pub(crate) fn note_removed(&mut self, slot: Slot, index: TraitIndex) {
        self.heads[slot.index()].traits.remove(index);
        self.details[slot.index()].kept.retain(|kept| kept.name != self.registry.schema(index).name);
        self.note_added_or_removed(slot, index);
    }

    fn note_added_or_removed(&mut self, slot: Slot, index: TraitIndex) {
        self.report(slot, Event::AddedOrRemoved(TraitSet::of(index)));
        let is_inherited = self.queries.inherited.contains(index);
        self.descend(slot, &mut |scene, slot| {
            scene.queries.recheck(slot);
            is_inherited
        });
    }
}

pub(crate) fn field_named(schema: &Schema, name: &str) -> Option<usize> {
    schema.fields.iter().position(|field| field.name == name)
}

/// Checks that clients could be sent a trait. A field that stays on the server may hold anything.
pub(crate) fn check_fields(schema: &Schema, value: impl Fn(usize) -> Value) -> Result<(), SceneError> {
    let mut bytes = Vec::new();
    let mut sent = schema.fields.iter().enumerate().filter(|(_, field)| field.audience != Audience::Server);
    sent.try_for_each(|(index, field)| {
        bytes.clear();
        field.kind.encode(&value(index), &mut bytes).map_err(|cause| misfit(schema, index, cause))
    })
}

pub(crate) fn write_field(
    column: &mut Column,
    row: usize,
    schema: &Schema,
    field: usize,
    value: &Value,
) -> Result<(), SceneError> {
    let declared = &schema.fields[field];
    if declared.audience != Audience::Server {
        declared.kind.admit(value).map_err(|cause| misfit(schema, field, cause))?;
    }
    column.values.set_field(row, field, value).map_err(|cause| misfit(schema, field, cause))
}

fn misfit(schema: &Schema, field: usize, cause: Misfit) -> SceneError {
    let (trait_name, field) = (schema.name.to_string(), schema.fields[field].name.to_string());
    SceneError::Misfit { trait_name, field, cause: cause.to_string() }
}
