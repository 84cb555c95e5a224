//! The traits and commands that a server knows.

use std::any::{TypeId, type_name};

use foldhash::HashMap;
use worldd_schema::{Command, Schema, Schemas, Trait};

use crate::column::Column;
use crate::{SceneError, TraitIndex};

/// The traits and commands that a server knows. It is fixed before any scene is made.
#[derive(Clone, Debug, Default)]
pub struct Registry {
    schemas: Schemas,
    traits: HashMap<TypeId, TraitIndex>,
    commands: HashMap<TypeId, usize>,
    trait_types: Vec<&'static str>,
    command_types: Vec<&'static str>,
    columns: Vec<fn() -> Column>,
}

impl Registry {
    /// Adds a trait, unless this type is here already.
    pub fn add_trait<T: Trait>(&mut self) -> Result<(), SceneError> {
        if self.trait_index::<T>().is_some() {
            return Ok(());
        }
        let (schema, name) = (T::schema(), type_name::<T>());
        if let Some(taken) = self.trait_named(&schema.name) {
            let first = self.trait_types[usize::from(taken)];
            return Err(SceneError::NameTaken { name: schema.name.into(), first, second: name });
        }
        let index = TraitIndex::try_from(self.columns.len())
            .map_err(|_| SceneError::Limit { what: "traits", limit: 256 })?;
        self.schemas.traits.push(schema);
        self.check(name).inspect_err(|_| _ = self.schemas.traits.pop())?;
        self.traits.insert(TypeId::of::<T>(), index);
        self.trait_types.push(name);
        self.columns.push(Column::of::<T>);
        Ok(())
    }

    /// Adds a command, unless this type is here already.
    pub fn add_command<C: Command>(&mut self) -> Result<(), SceneError> {
        if self.command_index::<C>().is_some() {
            return Ok(());
        }
        let (schema, name) = (<C as Command>::schema(), type_name::<C>());
        if let Some(taken) = self.schemas.commands.iter().position(|other| other.name == schema.name) {
            let first = self.command_types[taken];
            return Err(SceneError::NameTaken { name: schema.name.into(), first, second: name });
        }
        self.schemas.commands.push(schema);
        self.check(name).inspect_err(|_| _ = self.schemas.commands.pop())?;
        self.commands.insert(TypeId::of::<C>(), self.command_types.len());
        self.command_types.push(name);
        Ok(())
    }

    /// Every schema, in the order of their indices.
    pub fn schemas(&self) -> &Schemas {
        &self.schemas
    }

    /// A trait's index, if it was added.
    #[inline]
    pub fn trait_index<T: Trait>(&self) -> Option<TraitIndex> {
        self.traits.get(&TypeId::of::<T>()).copied()
    }

    /// The index of the trait with a name.
    pub fn trait_named(&self, name: &str) -> Option<TraitIndex> {
        self.schemas.traits.iter().position(|schema| schema.name == name).map(|index| index as TraitIndex)
    }

    /// A command's index, if it was added.
    pub fn command_index<C: Command>(&self) -> Option<usize> {
        self.commands.get(&TypeId::of::<C>()).copied()
    }

    pub(crate) fn require(&self, wanted: TraitType) -> Result<TraitIndex, SceneError> {
        self.traits.get(&wanted.id).copied().ok_or(SceneError::NotRegistered(wanted.name))
    }

    pub(crate) fn schema(&self, index: TraitIndex) -> &Schema {
        &self.schemas.traits[usize::from(index)]
    }

    pub(crate) fn new_columns(&self) -> Vec<Column> {
        self.columns.iter().map(|make| make()).collect()
    }

    fn check(&self, name: &'static str) -> Result<(), SceneError> {
        self.schemas.check().map_err(|cause| SceneError::BadSchema { name, cause: cause.to_string() })
    }
}

/// A trait's Rust type, as it is named before there is a registry to look it up in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TraitType {
    id: TypeId,
    name: &'static str,
}

impl TraitType {
    pub fn of<T: Trait>() -> Self {
        Self { id: TypeId::of::<T>(), name: type_name::<T>() }
    }
}
