//! The traits and commands that a server knows.

use std::any::{TypeId, type_name};

use foldhash::HashMap;
use worldd_schema::{Command, CommandSchema, Schema, Schemas, Trait, Value};

use crate::column::Column;
use crate::declared::{Declaration, Rows};
use crate::{SceneError, TraitIndex};

/// The traits and commands that a server knows. A scene keeps the one that it was made with.
#[derive(Clone, Debug, Default)]
pub struct Registry {
    schemas: Schemas,
    traits: HashMap<TypeId, TraitIndex>,
    commands: HashMap<TypeId, usize>,
    trait_types: Vec<&'static str>,
    command_types: Vec<&'static str>,
    columns: Vec<Layout>,
}

#[derive(Clone, Debug)]
enum Layout {
    Typed(fn() -> Column),
    Declared(Declaration),
}

/// What stands for the type of a trait or a command that has none.
const DECLARED: &str = "the game's manifest";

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
        self.columns.push(Layout::Typed(Column::of::<T>));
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

    /// Adds a trait that has no Rust type, with a default that fits for each field.
    pub fn declare_trait(&mut self, schema: Schema, defaults: &[Value]) -> Result<(), String> {
        if self.trait_named(&schema.name).is_some() {
            return Err(format!(
                "the server has a trait named {:?} already; choose another name",
                schema.name
            ));
        }
        let fields =
            schema.fields.iter().map(|field| field.kind.clone()).zip(defaults.iter().cloned()).collect();
        self.schemas.traits.push(schema);
        self.schemas
            .check()
            .map_err(|cause| cause.to_string())
            .inspect_err(|_| _ = self.schemas.traits.pop())?;
        self.trait_types.push(DECLARED);
        self.columns.push(Layout::Declared(fields));
        Ok(())
    }

    /// Adds a command that has no Rust type.
    pub fn declare_command(&mut self, schema: CommandSchema) -> Result<(), String> {
        if self.schemas.command_index(&schema.name).is_some() {
            return Err(format!(
                "the server has a command named {:?} already; choose another name",
                schema.name
            ));
        }
        self.schemas.commands.push(schema);
        self.schemas
            .check()
            .map_err(|cause| cause.to_string())
            .inspect_err(|_| _ = self.schemas.commands.pop())?;
        self.command_types.push(DECLARED);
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
        (0..=u8::MAX).take(self.columns.len()).map(|index| self.new_column(index)).collect()
    }

    pub(crate) fn new_column(&self, index: TraitIndex) -> Column {
        match &self.columns[usize::from(index)] {
            Layout::Typed(make) => make(),
            Layout::Declared(fields) => Column::new(Box::new(Rows::new(fields.clone()))),
        }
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
