//! Nodes' traits, and queries for them.

use std::sync::Arc;

use mlua::Result;
use worldd_game::suggest;
use worldd_scene::{Fields, NamedFilter, Registry, Slot, TraitIndex};
use worldd_schema::{NodeId, Schema, Value};
use worldd_sim::Player;

use super::Natives;
use crate::budget::{BYTES_PER_STEP, charge};
use crate::context::{self, Context};
use crate::plain::{Node, Options, Outcome};
use crate::sandbox::kept;
use crate::{Package, Plain};

/// A scene keeps the queries of earlier code too, so one script may have only some of what it can.
const MAX_QUERIES: usize = 128;

pub fn add(natives: &Natives<'_>, package: &Arc<Package>) -> Result<()> {
    natives.add_hot("has", |cx, (node, index)| {
        Ok(Plain::from(cx.stage.traits_at(cx.slot(node)?).contains(index)))
    })?;
    natives.add_free("holds", |_, (Node(id), index)| Ok(context::with(|cx| cx.holds(id, index))))?;
    // For a script's own coroutines, where the budget counts.
    natives.add_hot("still_holds", |cx, (Node(id), index)| Ok(Plain::from(cx.holds(id, index))))?;
    natives
        .add_hot("field", |cx, (node, index, field)| read(cx.stage.value_at(cx.slot(node)?, index, field)))?;
    natives.add("fields", |cx, (node, index)| {
        let (slot, fields) = (cx.slot(node)?, cx.schema(index).fields.iter().enumerate());
        if !cx.stage.traits_at(slot).contains(index) {
            return Ok(Plain::Nil);
        }
        let fields =
            fields.map(|(place, field)| Ok((&field.name, read(cx.stage.value_at(slot, index, place))?)));
        Ok(Plain::record(fields.collect::<Outcome<Vec<_>>>()?))
    })?;
    natives.add_hot("set_field", |cx, (node, index, field, given): (Node, TraitIndex, usize, Plain)| {
        let (slot, schema) = (cx.slot(node)?, cx.writable(index)?);
        let declared = &schema.fields[field];
        let value = given
            .to_value(&declared.kind)
            .map_err(|cause| format!("{}.{}: {cause}", schema.name, declared.name))?;
        cx.grow(value.heap_bytes())?;
        match cx.stage.traits_at(slot).contains(index) {
            true => Ok(cx.stage.set_value_at(slot, index, field, &value)?),
            false => {
                let mut fields = cx.read_fields(index, &Plain::Nil)?;
                fields.push((field, value));
                Ok(cx.stage.put_fields(node.0, index, &fields)?)
            }
        }
    })?;
    natives.add("set_fields", |cx, (node, index, given): (Node, TraitIndex, Plain)| {
        let (node, fields) = (cx.node(node)?, cx.read_fields(index, &given)?);
        Ok(cx.stage.put_fields(node, index, &fields)?)
    })?;
    natives.add("set_all", |cx, given: Plain| {
        let read = |write: &Plain| {
            let write = Options::new(write, ["node", "trait", "fields"])?;
            let node = cx.node(Node(write.need("node", Plain::node)?))?;
            let index = cx.trait_named(write.need("trait", Plain::text)?)?;
            let fields = cx.read_fields(index, write.need("fields", Ok)?)?;
            cx.stage.try_fields(index, &fields)?;
            Ok((node, index, fields))
        };
        let writes: Vec<_> = given.items()?.iter().map(read).collect::<Outcome<_>>()?;
        Ok(writes.iter().try_for_each(|(node, index, fields)| cx.stage.put_fields(*node, *index, fields))?)
    })?;
    natives.add("remove", |cx, (node, index)| {
        let (node, _) = (cx.node(node)?, cx.writable(index)?);
        Ok(_ = cx.stage.remove_trait(node, index))
    })?;

    let traits = package.traits.clone();
    natives.add_pure("watch", move |lua, filter: Plain| {
        let (filter, filters): (NamedFilter, _) = (filter.parse()?, &mut kept(lua).filters);
        let names =
            [&filter.with, &filter.without, &filter.on_parent, &filter.on_ancestor].into_iter().flatten();
        names.into_iter().try_for_each(|name| trait_named(&traits, name).map(drop))?;
        if filters.len() == MAX_QUERIES {
            return Err(format!(
                "a script may have {MAX_QUERIES} queries, with those for the hooks of traits"
            )
            .into());
        }
        filters.push(filter);
        Ok(filters.len())
    })?;
    natives.add_free("members", |_, place: usize| {
        let members = |cx: &mut Context<'_>| {
            let query = cx.desk.queries.get(place.wrapping_sub(1));
            cx.living(query.map_or(&[][..], |query| cx.stage.members(*query)).iter().copied())
        };
        context::with(members).ok_or_else(super::no_room)
    })
}

impl Context<'_> {
    pub(super) fn trait_named(&self, name: &str) -> Outcome<TraitIndex> {
        trait_named(self.stage.registry(), name)
    }

    /// Also pays for the trait's defaults, since the node may lack it.
    pub(super) fn read_fields(&mut self, index: TraitIndex, given: &Plain) -> Outcome<Fields> {
        let schema = self.writable(index)?;
        let read = || {
            let given = Options::new(given, schema.fields.iter().map(|field| &*field.name))?;
            let fields = schema.fields.iter().enumerate();
            let values = fields.map(|(place, it)| {
                Ok(given.get(&it.name, |value| value.to_value(&it.kind))?.map(|value| (place, value)))
            });
            values.filter_map(Outcome::transpose).collect::<Outcome<Fields>>()
        };
        let fields = read().map_err(|cause| format!("the trait {}: {cause}", schema.name))?;
        let bytes = schema.fields.len() * size_of::<Value>()
            + fields.iter().map(|(_, value)| value.heap_bytes()).sum::<usize>();
        charge(30 + bytes as u64 / BYTES_PER_STEP)?;
        self.grow(bytes).map(|()| fields)
    }

    #[inline]
    fn slot(&self, node: Node) -> Outcome<Slot> {
        Ok(self.stage.slot(self.node(node)?).expect("it is here"))
    }

    #[inline]
    fn holds(&self, node: NodeId, index: TraitIndex) -> bool {
        self.stage.is_alive(node)
            && self.stage.slot(node).is_some_and(|it| self.stage.traits_at(it).contains(index))
    }

    #[inline]
    fn schema(&self, index: TraitIndex) -> &Schema {
        &self.stage.registry().schemas().traits[usize::from(index)]
    }

    #[inline]
    fn writable(&self, index: TraitIndex) -> Outcome<&Schema> {
        match self.stage.registry().trait_index::<Player>() == Some(index) {
            true => Err("only the server writes the trait player".into()),
            false => Ok(self.schema(index)),
        }
    }
}

fn trait_named(traits: &Registry, name: &str) -> Outcome<TraitIndex> {
    let names = || traits.schemas().traits.iter().map(|schema| &*schema.name);
    Ok(traits
        .trait_named(name)
        .ok_or_else(|| format!("there is no trait {name:.64?}{}", suggest(name, names())))?)
}

#[inline]
fn read(value: Option<Value>) -> Outcome<Plain> {
    charge(value.as_ref().map_or(0, Value::heap_bytes) as u64 / BYTES_PER_STEP)?;
    Ok(value.into())
}
