//! A plain twin of the scene, which caches nothing and searches everything.

use std::collections::BTreeMap;

use worldd_scene::{Filter, Scene};
use worldd_schema::{NodeId, Transform};

use crate::common::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    #[default]
    Stays,
    Unloaded,
    Destroyed,
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub parent: Option<NodeId>,
    pub local: Transform,
    pub health: Option<u32>,
    pub ship: bool,
    pub red: bool,
    pub persistent: bool,
    pub pinned: bool,
    pub fate: Fate,
}

#[derive(Default)]
pub struct Model(pub BTreeMap<NodeId, Node>);

pub const FILTERS: usize = 6;

pub fn filter(index: usize) -> Filter {
    match index {
        0 => Filter::new(),
        1 => Filter::new().with::<Health>(),
        2 => Filter::new().with::<Health>().without::<Ship>(),
        3 => Filter::new().parent_with::<Ship>(),
        4 => Filter::new().ancestor_with::<Ship>().ancestor_with::<Health>(),
        _ => Filter::new().tagged("red").without::<Health>(),
    }
}

impl Model {
    pub fn node(&mut self, id: NodeId) -> &mut Node {
        self.0.get_mut(&id).unwrap()
    }

    /// A node and then its ancestors.
    pub fn lineage(&self, id: NodeId) -> Vec<NodeId> {
        std::iter::successors(Some(id), |id| self.0[id].parent).collect()
    }

    pub fn world(&self, id: NodeId) -> Transform {
        let node = &self.0[&id];
        node.parent.map_or(node.local, |parent| self.world(parent).then(node.local))
    }

    pub fn place(&mut self, id: NodeId, parent: Option<NodeId>, world: Transform) {
        let local = parent.map_or(world, |parent| world.relative_to(self.world(parent)));
        (self.node(id).parent, self.node(id).local) = (parent, local.rotated(local.rotation));
    }

    pub fn children(&self, id: NodeId) -> Vec<NodeId> {
        self.0.iter().filter(|(_, node)| node.parent == Some(id)).map(|(id, _)| *id).collect()
    }

    pub fn doom(&mut self, id: NodeId, fate: Fate) {
        if self.0[&id].pinned {
            return;
        }
        self.node(id).fate = self.0[&id].fate.max(fate);
        for child in self.children(id) {
            if self.0[&child].pinned {
                self.place(child, None, self.world(child));
            }
            self.doom(child, fate);
        }
    }

    pub fn matches(&self, filter: usize, id: NodeId) -> bool {
        let node = &self.0[&id];
        let above = |has: fn(&Node) -> bool| self.lineage(id)[1..].iter().any(|id| has(&self.0[id]));
        node.fate == Fate::Stays
            && match filter {
                0 => true,
                1 => node.health.is_some(),
                2 => node.health.is_some() && !node.ship,
                3 => node.parent.is_some_and(|parent| self.0[&parent].ship),
                4 => above(|node| node.ship) && above(|node| node.health.is_some()),
                _ => node.red && node.health.is_none(),
            }
    }

    pub fn ids(&self, keep: impl Fn(&Node) -> bool) -> Vec<NodeId> {
        self.0.iter().filter(|(_, node)| keep(node)).map(|(id, _)| *id).collect()
    }

    pub fn assert_is(&self, scene: &Scene) {
        assert_eq!(sorted(scene.ids()), self.ids(|_| true));
        assert_eq!(scene.tagged("red").collect::<Vec<_>>(), self.ids(|node| node.red));
        assert_eq!(sorted(scene.iter::<Ship>().map(|(id, _)| id)), self.ids(|node| node.ship));
        for (&id, node) in &self.0 {
            let lineage = self.lineage(id);
            let root = *lineage.last().unwrap();
            assert_eq!((scene.parent(id), scene.root(id)), (node.parent, Some(root)));
            assert_eq!(sorted(scene.children(id)), self.children(id));
            assert_near(scene.transform(id).unwrap(), self.world(id));
            assert_near(scene.local_transform(id).unwrap(), node.local);
            assert_eq!(scene.get::<Health>(id).map(|health| health.points), node.health);
            assert_eq!(scene.is_destroyed(id), node.fate == Fate::Destroyed);
            assert_eq!(scene.is_unloading(id), node.fate == Fate::Unloaded);
            let is_saved = self.0[&root].persistent && lineage.iter().all(|id| !self.0[id].pinned);
            assert_eq!(scene.is_saved(id), is_saved);
            assert_eq!(scene.id_at(scene.slot(id).unwrap()), Some(id));
        }
    }
}
