//! Watched filters, whose members enter and exit in pairs.
//!
//! A change only queues its node. A transition is the difference between what the node matches when its turn comes and
//! what was last reported of it, so enters and exits alternate whatever happens in between.

use std::collections::{BTreeSet, VecDeque};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use worldd_schema::{NodeId, Trait};

use crate::error::at_most;
use crate::labels::check_tag;
use crate::lifetime::Fate;
use crate::limits::MAX_QUERIES;
use crate::registry::TraitType;
use crate::{Scene, SceneError, Slot, TraitSet};

/// Conditions on a node, for [`Scene::watch`]. All must hold.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Filter {
    with: Vec<TraitType>,
    without: Vec<TraitType>,
    on_parent: Vec<TraitType>,
    on_ancestor: Vec<TraitType>,
    tags: BTreeSet<String>,
}

impl Filter {
    /// Every node.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only nodes that have a trait.
    pub fn with<T: Trait>(mut self) -> Self {
        self.with.push(TraitType::of::<T>());
        self
    }

    /// Only nodes that lack a trait.
    pub fn without<T: Trait>(mut self) -> Self {
        self.without.push(TraitType::of::<T>());
        self
    }

    /// Only nodes whose parent has a trait.
    pub fn parent_with<T: Trait>(mut self) -> Self {
        self.on_parent.push(TraitType::of::<T>());
        self
    }

    /// Only nodes with an ancestor that has a trait. A node is not its own ancestor.
    pub fn ancestor_with<T: Trait>(mut self) -> Self {
        self.on_ancestor.push(TraitType::of::<T>());
        self
    }

    /// Only nodes that have a tag.
    pub fn tagged(mut self, tag: impl Into<String>) -> Self {
        self.tags.insert(tag.into());
        self
    }
}

/// A [`Filter`] that names its traits.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs)]
pub struct NamedFilter {
    pub with: Vec<String>,
    pub without: Vec<String>,
    pub on_parent: Vec<String>,
    pub on_ancestor: Vec<String>,
    pub tags: BTreeSet<String>,
}

/// A filter that a scene watches. It means nothing to another scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Query(u8);

impl Scene {
    /// Watches a filter from now on. Each node that matches enters, those that are here already too, and each that
    /// entered exits. The same conditions again give the same query.
    pub fn watch(&mut self, filter: Filter) -> Result<Query, SceneError> {
        let set = |types: &[TraitType]| -> Result<TraitSet, SceneError> {
            types.iter().map(|wanted| self.registry.require(*wanted)).collect()
        };
        let rule = Rule {
            with: set(&filter.with)?,
            without: set(&filter.without)?,
            on_parent: set(&filter.on_parent)?,
            on_ancestor: set(&filter.on_ancestor)?,
            tags: filter.tags.into_iter().collect(),
        };
        self.watch_rule(rule)
    }

    /// As [`Scene::watch`].
    #[doc(hidden)]
    pub fn watch_named(&mut self, filter: &NamedFilter) -> Result<Query, SceneError> {
        let index =
            |name: &String| self.registry.trait_named(name).ok_or(SceneError::NoSuchTrait(name.clone()));
        let set = |names: &[String]| names.iter().map(index).collect::<Result<TraitSet, _>>();
        self.watch_rule(Rule {
            with: set(&filter.with)?,
            without: set(&filter.without)?,
            on_parent: set(&filter.on_parent)?,
            on_ancestor: set(&filter.on_ancestor)?,
            tags: filter.tags.iter().cloned().collect(),
        })
    }

    pub(crate) fn watched_filters(&self) -> Vec<NamedFilter> {
        let names =
            |set: TraitSet| set.iter().map(|index| self.registry.schema(index).name.to_string()).collect();
        let named = |Watched { rule, .. }: &Watched| NamedFilter {
            with: names(rule.with),
            without: names(rule.without),
            on_parent: names(rule.on_parent),
            on_ancestor: names(rule.on_ancestor),
            tags: rule.tags.iter().cloned().collect(),
        };
        self.queries.watched.iter().map(named).collect()
    }

    fn watch_rule(&mut self, rule: Rule) -> Result<Query, SceneError> {
        rule.tags.iter().try_for_each(|tag| check_tag(tag))?;
        let watched = &mut self.queries.watched;
        if let Some(same) = watched.iter().position(|other| other.rule == rule) {
            return Ok(Query(same as u8));
        }
        at_most(watched.len() + 1, MAX_QUERIES, "queries in a room")?;
        self.queries.inherited |= rule.on_parent | rule.on_ancestor;
        watched.push(Watched { rule, members: Vec::new(), places: HashMap::default() });
        let query = Query((watched.len() - 1) as u8);
        self.recheck_all();
        Ok(query)
    }

    /// The nodes that have entered a query and not yet exited.
    pub fn members(&self, query: Query) -> &[NodeId] {
        self.queries.watched.get(usize::from(query.0)).map_or(&[], |watched| &watched.members)
    }

    /// The next node to enter (true) or exit a query. A node's exits come before its enters.
    /// Hooks can cause transitions for ever, so the caller bounds how many it takes in a tick.
    #[doc(hidden)]
    pub fn next_transition(&mut self) -> Option<(Query, NodeId, bool)> {
        loop {
            let slot = self.queries.next_slot()?;
            let (matched, joined) = (self.matched(slot), self.queries.nodes[slot.index()].joined);
            let exit = (joined - matched).iter().next().map(|query| (query, false));
            if let Some((query, entered)) = exit.or_else(|| Some(((matched - joined).iter().next()?, true))) {
                let id = self.heads[slot.index()].id;
                self.queries.record(query, slot, id, entered);
                return Some((Query(query), id, entered));
            }
        }
    }

    /// Makes every member exit, and none enter again, as the room stops.
    #[doc(hidden)]
    pub fn end_queries(&mut self) {
        self.queries.ended = true;
        self.recheck_all();
    }

    fn recheck_all(&mut self) {
        (0..self.slot_count() as u32).for_each(|slot| self.queries.recheck(Slot(slot)));
    }

    fn matched(&self, slot: Slot) -> QuerySet {
        let head = self.head_at(slot).filter(|head| head.fate == Fate::Stays && !self.queries.ended);
        let Some(head) = head else { return QuerySet::EMPTY };
        let on_parent = head.parent.map_or(TraitSet::EMPTY, |parent| self.traits_at(parent));
        let on_ancestor = self.lineage(slot).skip(1).fold(on_parent, |all, slot| all | self.traits_at(slot));
        let holds = |rule: &Rule| {
            let missing =
                (rule.with - head.traits) | (rule.on_parent - on_parent) | (rule.on_ancestor - on_ancestor);
            missing.is_empty()
                && !rule.without.intersects(head.traits)
                && rule.tags.iter().all(|tag| self.details[slot.index()].tags.contains(tag))
        };
        (0..=u8::MAX)
            .zip(&self.queries.watched)
            .filter(|(_, one)| holds(&one.rule))
            .map(|(at, _)| at)
            .collect()
    }
}

/// There are as many queries as traits at most, so the same bits serve.
type QuerySet = TraitSet;

#[derive(Default)]
pub(crate) struct Queries {
    /// The traits that some filter looks for above a node.
    pub inherited: TraitSet,
    watched: Vec<Watched>,
    /// By slot.
    nodes: Vec<Standing>,
    queue: VecDeque<Slot>,
    /// The node of the last transition, which may have more.
    current: Option<Slot>,
    ended: bool,
}

struct Watched {
    rule: Rule,
    members: Vec<NodeId>,
    places: HashMap<NodeId, u32>,
}

#[derive(PartialEq)]
struct Rule {
    with: TraitSet,
    without: TraitSet,
    on_parent: TraitSet,
    on_ancestor: TraitSet,
    tags: Vec<String>,
}

#[derive(Clone, Copy, Default)]
struct Standing {
    joined: QuerySet,
    queued: bool,
}

impl Queries {
    pub fn recheck(&mut self, slot: Slot) {
        if self.watched.is_empty() {
            return;
        }
        if self.nodes.len() <= slot.index() {
            self.nodes.resize(slot.index() + 1, Standing::default());
        }
        if !std::mem::replace(&mut self.nodes[slot.index()].queued, true) {
            self.queue.push_back(slot);
        }
    }

    pub fn has_member(&self, slot: Slot) -> bool {
        self.nodes.get(slot.index()).is_some_and(|standing| !standing.joined.is_empty())
    }

    pub fn member_lists(&self) -> impl Iterator<Item = &[NodeId]> {
        self.watched.iter().map(|watched| &watched.members[..])
    }

    fn next_slot(&mut self) -> Option<Slot> {
        // A node that its own hook changed waits for its new turn, so that it can't starve the others.
        self.current.take().filter(|slot| !self.nodes[slot.index()].queued).or_else(|| {
            let slot = self.queue.pop_front()?;
            self.nodes[slot.index()].queued = false;
            Some(slot)
        })
    }

    fn record(&mut self, query: u8, slot: Slot, id: NodeId, entered: bool) {
        self.current = Some(slot);
        let Watched { members, places, .. } = &mut self.watched[usize::from(query)];
        let joined = &mut self.nodes[slot.index()].joined;
        if entered {
            joined.insert(query);
            places.insert(id, members.len() as u32);
            members.push(id);
        } else if let Some(place) = places.remove(&id) {
            joined.remove(query);
            members.swap_remove(place as usize);
            if let Some(moved) = members.get(place as usize) {
                places.insert(*moved, place);
            }
        }
    }
}
