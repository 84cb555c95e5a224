//! Traits that a game's manifest declares, and the writing of any trait by its index.

use std::sync::Arc;

use worldd_schema::{Kind, Misfit, Name, NodeId, Value};

use crate::changes::Event;
use crate::column::Values;
use crate::traits::write_field;
use crate::{Scene, SceneError, Slot, TraitIndex, TraitSet};

/// Values for some of a trait's fields, by their places in its schema.
pub type Fields = Vec<(usize, Value)>;

/// What a node takes besides its traits' values and its blocks.
const NODE_BYTES: usize = 512;

/// Each field's kind and default.
pub(crate) type Declaration = Arc<[(Kind, Value)]>;

/// The rows of a trait that has no Rust type, one after another.
pub(crate) struct Rows {
    fields: Declaration,
    cells: Vec<Value>,
    heap_bytes: usize,
}

impl Rows {
    pub fn new(fields: Declaration) -> Self {
        Self { fields, cells: Vec::new(), heap_bytes: 0 }
    }

    fn push(&mut self, value: Value) {
        self.heap_bytes += value.heap_bytes();
        self.cells.push(value);
    }
}

impl Values for Rows {
    fn field(&self, row: usize, field: usize) -> Value {
        self.cells[row * self.fields.len() + field].clone()
    }

    fn set_field(&mut self, row: usize, field: usize, value: &Value) -> Result<(), Misfit> {
        self.fields[field].0.admit(value)?;
        let cell = &mut self.cells[row * self.fields.len() + field];
        self.heap_bytes = self.heap_bytes + value.heap_bytes() - cell.heap_bytes();
        *cell = value.clone();
        Ok(())
    }

    fn push_default(&mut self) {
        (0..self.fields.len()).for_each(|field| self.push(self.fields[field].1.clone()));
    }

    fn push_copy(&mut self, row: usize) {
        (0..self.fields.len()).for_each(|field| self.push(self.field(row, field)));
    }

    fn discard(&mut self, row: usize) {
        for field in (0..self.fields.len()).rev() {
            self.heap_bytes -= self.cells.swap_remove(row * self.fields.len() + field).heap_bytes();
        }
    }

    fn bytes(&self) -> usize {
        self.heap_bytes + self.cells.len() * size_of::<Value>()
    }
}

impl Scene {
    /// Writes all of some fields or none. A node that lacks the trait gets it, with defaults for the others.
    #[doc(hidden)]
    pub fn put_fields(&mut self, id: NodeId, index: TraitIndex, fields: &Fields) -> Result<(), SceneError> {
        let slot = self.require(id)?;
        self.try_fields(index, fields)?;
        self.write_fields(slot, index, fields);
        self.note_put(slot, index);
        Ok(())
    }

    /// Takes a trait off a node, and says whether it was there.
    #[doc(hidden)]
    pub fn remove_trait(&mut self, id: NodeId, index: TraitIndex) -> bool {
        let Some(slot) = self.slot(id).filter(|slot| self.traits_at(*slot).contains(index)) else {
            return false;
        };
        self.columns[usize::from(index)].discard(slot);
        self.note_removed(slot, index);
        true
    }

    /// Takes the nodes that have loaded with traits or fields that are not declared so any more.
    #[doc(hidden)]
    pub fn take_unread(&mut self) -> impl Iterator<Item = NodeId> + use<> {
        std::mem::take(&mut self.unread).into_iter()
    }

    /// Has [`Scene::take_unread`] give all such nodes again.
    #[doc(hidden)]
    pub fn recall_unread(&mut self) {
        let unread = self.used_slots().filter(|slot| !self.details[slot.index()].kept.is_empty());
        self.unread = unread.map(|slot| self.heads[slot.index()].id).collect();
    }

    /// What could not be read of a node's saved traits.
    #[doc(hidden)]
    pub fn unread_fields(&self, id: NodeId) -> Vec<(Name, Vec<(Name, Value)>)> {
        let kept = self.details(id).into_iter().flat_map(|details| &details.kept);
        kept.map(|kept| (kept.name.clone(), kept.values())).collect()
    }

    /// Drops that for one trait.
    #[doc(hidden)]
    pub fn forget_unread(&mut self, id: NodeId, name: &str) {
        let Some(slot) = self.slot(id) else { return };
        self.details[slot.index()].kept.retain(|kept| kept.name != name);
        let traits = self.registry.trait_named(name).map_or(self.traits_at(slot), TraitSet::of);
        self.report(slot, Event::Node(crate::Changed::LABELS, traits));
    }

    /// About how much memory the nodes take. Counting it visits each.
    #[doc(hidden)]
    pub fn bytes(&self) -> usize {
        let chunks =
            self.details.iter().flat_map(|details| &details.blocks).flat_map(|blocks| blocks.chunks());
        self.len() * NODE_BYTES
            + self.timers.len() * NODE_BYTES
            + self.columns.iter().map(|column| column.values.bytes()).sum::<usize>()
            + chunks.map(|(_, chunk)| NODE_BYTES + chunk.heap_bytes()).sum::<usize>()
    }

    /// How many nodes are below one.
    #[doc(hidden)]
    pub fn descendant_count(&self, id: NodeId) -> usize {
        self.children(id).map(|child| 1 + self.descendant_count(child)).sum()
    }

    /// How many nodes a tree has, and about how much memory a copy of it would take.
    #[doc(hidden)]
    pub fn tree_size(&self, id: NodeId) -> (usize, usize) {
        let tree = self.slot(id).map_or(Vec::new(), |top| self.tree(top, |_| true));
        let bytes = |slot: &Slot| {
            let node = self.node_data(*slot, |_| true);
            let values = node
                .traits
                .iter()
                .flat_map(|(_, fields)| fields)
                .map(|(_, value)| size_of::<Value>() + value.heap_bytes());
            NODE_BYTES * (1 + node.timers.len() + node.blocks.map_or(0, |blocks| blocks.chunks().len()))
                + values.sum::<usize>()
        };
        (tree.len(), tree.iter().map(bytes).sum())
    }

    /// Fails if [`Scene::write_fields`] would.
    #[doc(hidden)]
    pub fn try_fields(&self, index: TraitIndex, fields: &Fields) -> Result<(), SceneError> {
        let mut trial = self.registry.new_column(index);
        let (row, schema) = (trial.row_or_default(Slot(0)), self.registry.schema(index));
        fields.iter().try_for_each(|(field, value)| write_field(&mut trial, row, schema, *field, value))
    }

    pub(crate) fn write_fields(&mut self, slot: Slot, index: TraitIndex, fields: &Fields) {
        let column = &mut self.columns[usize::from(index)];
        let row = column.row_or_default(slot);
        for (field, value) in fields {
            column.values.set_field(row, *field, value).expect("the same was tried on another row");
        }
    }
}
