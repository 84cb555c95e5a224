//! Takes trees out of a scene, puts them into one, and copies them.

use foldhash::{HashMap, HashSet};
use worldd_schema::{Name, NodeId, Schema, Transform, Value};

use crate::lifetime::Fate;
use crate::placement::{check_position, clamped, normalized};
use crate::scene::Details;
use crate::traits::{field_named, write_field};
use crate::{Changed, NodeData, Scene, SceneError, Slot, check_nodes};

impl Scene {
    /// Copies a node and its descendants, with their traits, timers and blocks, and returns the copy: a root at `at`.
    ///
    /// References within the tree point at the copies. Players' nodes within it are left out.
    pub fn duplicate(&mut self, id: NodeId, at: impl Into<Transform>) -> Result<NodeId, SceneError> {
        let (top, at) = (self.require(id)?, normalized(at.into())?);
        self.refuse_pinned(top, "be duplicated")?;
        check_position(at.position)?;
        let originals = self.own_tree(top);
        let first = self.take_ids(originals.len())?;
        let ids = originals.iter().map(|slot| self.heads[slot.index()].id);
        let copies: HashMap<NodeId, NodeId> = ids.zip((first..).map(NodeId)).collect();
        let mut follow = |id: NodeId| copies.get(&id).copied().unwrap_or(id);

        for from in originals {
            let original = self.heads[from.index()].id;
            let mut details = Details { riding: None, ..self.details[from.index()].clone() };
            let parent = self.parent(original).filter(|_| from != top).and_then(|id| self.slot(follow(id)));
            if parent.is_none() {
                details.local = at;
            }
            let kept = details.kept.iter_mut().flat_map(|kept| &mut kept.fields);
            kept.for_each(|field| field.value.map_nodes(&mut follow));
            let to = self.create(follow(original), parent, details);
            self.copy_traits(from, to, &mut follow);
            for timer in self.saved_timers(Some(original)) {
                self.start_timer(timer, Some(follow(original)));
            }
            self.announce(to, Changed::SPAWNED);
        }
        Ok(NodeId(first))
    }

    /// Appends a tree, parents first, with its saved traits. Its top comes as a root, where it is in the world.
    /// Branches that are pinned, or destroyed while the top is not, are left out.
    #[doc(hidden)]
    pub fn export(&self, root: NodeId, out: &mut Vec<NodeData>) {
        let Some(top) = self.slot(root) else { return };
        let start = out.len();
        out.extend(self.own_tree(top).into_iter().map(|slot| self.node_data(slot, |schema| schema.saved)));
        (out[start].parent, out[start].transform) = (None, clamped(self.transforms[top.index()]));
    }

    /// Adds trees under their own ids, all or none. A node that is here already is skipped, with its descendants.
    #[doc(hidden)]
    pub fn load(&mut self, nodes: &[NodeData]) -> Result<(), SceneError> {
        check_nodes(nodes)?;
        let (mut skipped, mut fresh) = (HashSet::default(), Vec::new());
        for node in nodes {
            if self.contains(node.id) || node.parent.is_some_and(|parent| skipped.contains(&parent)) {
                skipped.insert(node.id);
            } else {
                fresh.push((node, details_of(node)?));
            }
        }
        self.check_room(fresh.len())?;
        for (node, details) in fresh {
            let slot = self.create(node.id, node.parent.and_then(|parent| self.slot(parent)), details);
            for (name, fields) in &node.traits {
                if let Some(index) = self.load_trait(slot, name, fields) {
                    self.heads[slot.index()].traits.insert(index);
                }
            }
            node.timers.iter().for_each(|timer| self.start_timer(timer.clone(), Some(node.id)));
            self.next_id = self.next_id.max(node.id.0 + 1);
            self.announce(slot, Changed::SPAWNED | Changed::LOADED);
        }
        Ok(())
    }

    /// Writes saved traits, and nothing else, onto a node that is here, such as a returning player's.
    #[doc(hidden)]
    pub fn load_traits(&mut self, id: NodeId, data: &NodeData) {
        let Some(slot) = self.slot(id) else { return };
        for (name, fields) in &data.traits {
            if let Some(index) = self.load_trait(slot, name, fields) {
                self.note_put(slot, index);
            }
        }
    }

    pub(crate) fn node_data(&self, slot: Slot, wanted: impl Fn(&Schema) -> bool) -> NodeData {
        let (head, details) = (&self.heads[slot.index()], &self.details[slot.index()]);
        let mut traits = Vec::new();
        for index in head.traits.iter().filter(|index| wanted(self.registry.schema(*index))) {
            let schema = self.registry.schema(index);
            let names = schema.fields.iter().map(|field| field.name.clone());
            let values = (0..).map_while(|field| self.value_at(slot, index, field));
            let mut fields = names.zip(values).collect();
            if let Some(kept) = details.kept.iter().find(|kept| kept.name == schema.name) {
                kept.restore(&mut fields);
            }
            traits.push((schema.name.clone(), fields));
        }
        for kept in details.kept.iter().filter(|kept| self.registry.trait_named(&kept.name).is_none()) {
            traits.push((kept.name.clone(), kept.values()));
        }
        NodeData {
            id: head.id,
            parent: head.parent.and_then(|parent| self.id_at(parent)),
            name: details.name.clone(),
            tags: details.tags.clone(),
            transform: self.local_transform_at(slot).unwrap_or_default(),
            visibility: details.visibility.clone(),
            owner: details.owner,
            team: details.team,
            always_relevant: details.always_relevant,
            persistent: details.persistent,
            traits,
            timers: self.saved_timers(Some(head.id)),
            blocks: details.blocks.clone(),
        }
    }

    /// What is exported and copied with a node.
    fn own_tree(&self, top: Slot) -> Vec<Slot> {
        let worst = self.heads[top.index()].fate.max(Fate::Unloaded);
        self.tree(top, |head| !head.pinned && head.fate <= worst)
    }

    fn copy_traits(&mut self, from: Slot, to: Slot, follow: &mut impl FnMut(NodeId) -> NodeId) {
        self.heads[to.index()].traits = self.traits_at(from);
        for index in self.traits_at(from).iter() {
            let column = &mut self.columns[usize::from(index)];
            let Some(row) = column.copy(from, to) else { continue };
            for field in 0..self.registry.schema(index).fields.len() {
                let (mut value, mut refers) = (column.values.field(row, field), false);
                value.map_nodes(&mut |id| {
                    refers = true;
                    follow(id)
                });
                if refers {
                    // A trait that refuses another id in the place of one keeps the original's.
                    _ = column.values.set_field(row, field, &value);
                }
            }
        }
    }

    /// Writes what fits of a saved trait, and keeps the rest. Returns its index if it is registered.
    fn load_trait(&mut self, slot: Slot, name: &Name, fields: &[(Name, Value)]) -> Option<u8> {
        let index = self.registry.trait_named(name);
        let mut known = index.map(|index| {
            let column = &mut self.columns[usize::from(index)];
            (self.registry.schema(index), column.row_or_default(slot), column)
        });
        let mut unread = Vec::new();
        for (name, value) in fields {
            let mut stand_in = None;
            if let Some((schema, row, column)) = &mut known
                && let Some(field) = field_named(schema, name)
            {
                if write_field(column, *row, schema, field, value).is_ok() {
                    continue;
                }
                stand_in = Some(column.values.field(*row, field));
            }
            unread.push(KeptField { name: name.clone(), value: value.clone(), stand_in });
        }
        let kept = &mut self.details[slot.index()].kept;
        kept.retain(|kept| kept.name != *name);
        if index.is_none() || !unread.is_empty() {
            kept.push(Kept { name: name.clone(), fields: unread });
            self.unread.insert(self.heads[slot.index()].id);
        }
        index
    }
}

/// What the registry could not read of a saved trait. It is exported again, for a version of the game that can.
#[derive(Clone)]
pub(crate) struct Kept {
    pub name: Name,
    fields: Vec<KeptField>,
}

#[derive(Clone)]
struct KeptField {
    name: Name,
    value: Value,
    /// What the field holds instead, if it is declared. Once the game writes something else, that is saved.
    stand_in: Option<Value>,
}

impl Kept {
    pub fn values(&self) -> Vec<(Name, Value)> {
        self.fields.iter().map(|field| (field.name.clone(), field.value.clone())).collect()
    }

    fn restore(&self, fields: &mut Vec<(Name, Value)>) {
        for KeptField { name, value, stand_in } in &self.fields {
            match stand_in {
                None => fields.push((name.clone(), value.clone())),
                Some(stand_in) => {
                    if let Some(field) =
                        fields.iter_mut().find(|field| field.0 == *name && field.1 == *stand_in)
                    {
                        field.1 = value.clone();
                    }
                }
            }
        }
    }
}

fn details_of(node: &NodeData) -> Result<Details, SceneError> {
    let mut tags = node.tags.clone();
    tags.sort();
    tags.dedup();
    Ok(Details {
        name: node.name.clone(),
        tags,
        local: normalized(node.transform)?,
        visibility: node.visibility.clone(),
        owner: node.owner,
        team: node.team,
        always_relevant: node.always_relevant,
        persistent: node.persistent,
        blocks: node.blocks.clone(),
        ..Details::default()
    })
}
