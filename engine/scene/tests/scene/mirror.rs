//! A system that copies a scene, and reads only what its tracker says has changed.

use std::collections::{BTreeMap, BTreeSet};

use worldd_scene::{Change, Changed, Interest, Scene, Slot, Tracker};
use worldd_schema::{NodeId, Transform};

use crate::common::*;

#[derive(Debug, PartialEq)]
struct Seen {
    id: NodeId,
    world: Transform,
    local: Transform,
    parent: Option<NodeId>,
    children: Vec<NodeId>,
    red: bool,
    saved: bool,
    health: Option<Health>,
}

pub struct Mirror {
    tracker: Tracker,
    wants: fn(&Scene, NodeId) -> bool,
    seen: BTreeMap<Slot, Seen>,
}

impl Mirror {
    pub fn new(scene: &mut Scene, interest: Interest, wants: fn(&Scene, NodeId) -> bool) -> Self {
        Self { tracker: scene.track(interest), wants, seen: BTreeMap::new() }
    }

    pub fn catch_up(&mut self, scene: &mut Scene) {
        let (mut changes, mut living) = (Vec::new(), BTreeSet::new());
        scene.take_changes(self.tracker, &mut changes);
        for change in &changes {
            assert!(!living.contains(&change.slot), "{change:?} follows a living node of its slot");
            if change.what.intersects(Changed::GONE) {
                assert!(self.seen.remove(&change.slot).is_none_or(|seen| seen.id == change.id));
            } else {
                assert_eq!(scene.slot(change.id), Some(change.slot));
                living.insert(change.slot);
                self.apply(scene, change);
            }
        }
        let wanted = scene.ids().filter(|id| (self.wants)(scene, *id));
        assert_eq!(self.seen, wanted.map(|id| (scene.slot(id).unwrap(), read(scene, id))).collect());
        scene.take_changes(self.tracker, &mut changes);
        assert_eq!(changes, []);
    }

    fn apply(&mut self, scene: &Scene, change: &Change) {
        if !(self.wants)(scene, change.id) {
            self.seen.remove(&change.slot);
            return;
        }
        let health = scene.registry().trait_index::<Health>().unwrap();
        let seen = self.seen.entry(change.slot).or_insert_with(|| read(scene, change.id));
        let (now, has) = (read(scene, change.id), |what| change.what.contains(what));
        macro_rules! follow {
            ($($field:ident if $changed:expr),*) => {$(if $changed { seen.$field = now.$field })*};
        }
        follow!(
            world if has(Changed::MOVED),
            local if has(Changed::MOVED_LOCALLY),
            parent if has(Changed::PARENT),
            children if has(Changed::CHILDREN),
            red if has(Changed::LABELS),
            saved if has(Changed::PERSISTENCE),
            health if has(Changed::TRAITS) && change.traits.contains(health)
        );
    }
}

fn read(scene: &Scene, id: NodeId) -> Seen {
    Seen {
        id,
        world: scene.transform(id).unwrap(),
        local: scene.local_transform(id).unwrap(),
        parent: scene.parent(id),
        children: scene.children(id).collect(),
        red: scene.has_tag(id, "red"),
        saved: scene.is_saved(id),
        health: scene.get(id).cloned(),
    }
}
