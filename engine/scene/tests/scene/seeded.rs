//! Random runs against the model. Changes also fall between transitions, as those of a game's hooks do.

use std::collections::BTreeSet;

use worldd_scene::{Interest, NodeData, Query, Random, Scene, Spawn, TraitSet, decode_nodes, encode_nodes};
use worldd_schema::{DQuat, DVec3, NodeId, Transform};

use crate::common::*;
use crate::mirror::Mirror;
use crate::model::{FILTERS, Fate, Model, Node, filter};

#[test]
fn a_scene_agrees_with_its_model() {
    let counts = (0..24).map(|seed| run(seed).1).reduce(|a, b| std::array::from_fn(|at| a[at] + b[at]));
    assert!(counts.unwrap().iter().all(|count| *count > 100), "too few enters and loads: {counts:?}");
}

#[test]
fn the_same_calls_give_the_same_hash_at_every_tick() {
    assert_eq!(run(100).0, run(100).0);
    assert_ne!(run(100).0, run(101).0);
}

/// Returns each tick's hash, and the counts of each filter's enters and of loads.
fn run(seed: u64) -> (Vec<u64>, [usize; FILTERS + 1]) {
    println!("seed {seed}");
    let mut run = Run {
        scene: scene(),
        model: Model::default(),
        random: Random::new(seed),
        centre: if seed % 2 == 1 { DVec3::new(29e6, 0.0, -29e6) } else { DVec3::ZERO },
        queries: Vec::new(),
        inside: BTreeSet::new(),
        shelf: Vec::new(),
        counts: Default::default(),
    };
    let only_with = run.scene.registry().trait_index::<Health>().map(TraitSet::of);
    let all = Interest::default();
    let mut mirrors = vec![
        Mirror::new(&mut run.scene, Interest { only_with, ..all }, |scene, id| scene.has::<Health>(id)),
        Mirror::new(&mut run.scene, Interest { only_saved: true, ..all }, Scene::is_saved),
    ];
    let mut hashes = Vec::new();
    for tick in 0..150 {
        if tick % 5 == 1 && run.queries.len() < FILTERS {
            run.queries.push(run.scene.watch(filter(run.queries.len())).unwrap());
            mirrors.push(Mirror::new(&mut run.scene, all, |_, _| true));
        }
        (0..run.random.range(0..25)).for_each(|_| run.change());
        run.finish_tick();
        run.model.assert_is(&run.scene);
        run.check_a_box();
        mirrors.iter_mut().filter(|_| run.random.chance(0.3)).for_each(|one| one.catch_up(&mut run.scene));
        hashes.push(hash(&run.scene));
    }
    run.scene.end_queries();
    while run.transition() {
        run.change();
    }
    assert_eq!(run.inside, BTreeSet::new());
    (hashes, run.counts)
}

struct Run {
    scene: Scene,
    model: Model,
    random: Random,
    centre: DVec3,
    queries: Vec<Query>,
    inside: BTreeSet<(Query, NodeId)>,
    /// Unloaded trees.
    shelf: Vec<(Vec<NodeData>, Vec<Node>)>,
    counts: [usize; FILTERS + 1],
}

impl Run {
    fn change(&mut self) {
        let ids = self.model.ids(|_| true);
        let (Some(&id), Some(&other)) = (self.random.pick(&ids), self.random.pick(&ids)) else {
            return self.spawn(None);
        };
        let (world, local) = (self.transform(self.centre, 100.0), self.transform(DVec3::ZERO, 8.0));
        let (yes, points, choice) =
            (self.random.chance(0.6), self.random.range(0..9), self.random.range(0..22));
        let Self { scene, model, .. } = self;
        let (node, stays) = (model.0[&id].clone(), |id| model.0[&id].fate == Fate::Stays);
        match choice {
            0..=3 if ids.len() < 80 => self.spawn(Some(id).filter(|_| yes)),
            4..=6 => {
                let may = stays(id) && stays(other) && !model.lineage(other).contains(&id);
                assert_eq!(scene.attach(id, other).is_ok(), may);
                model.place(id, if may { Some(other) } else { node.parent }, model.world(id));
            }
            7 => {
                assert_eq!(scene.detach(id).is_ok(), stays(id));
                model.place(id, node.parent.filter(|_| !stays(id)), model.world(id));
            }
            8..=9 => {
                if yes { scene.set_transform(id, world) } else { scene.teleport(id, world) }.unwrap();
                model.place(id, node.parent, world);
            }
            10 => {
                model.node(id).local = if node.parent.is_some() { local } else { world };
                scene.set_local_transform(id, model.0[&id].local).unwrap();
            }
            11 if yes => {
                scene.insert(id, Health { points }).unwrap();
                model.node(id).health = Some(points);
            }
            11 => assert_eq!(scene.remove::<Health>(id).map(|it| it.points), model.node(id).health.take()),
            12 => {
                scene.get_mut::<Health>(id).into_iter().for_each(|health| health.points = points);
                model.node(id).health = node.health.and(Some(points));
            }
            13 => {
                if yes {
                    scene.insert(id, Ship::default()).unwrap()
                } else {
                    _ = scene.remove::<Ship>(id)
                }
                model.node(id).ship = yes;
            }
            14 => {
                if yes {
                    scene.add_tag(id, "red").unwrap()
                } else {
                    _ = scene.remove_tag(id, "red")
                }
                model.node(id).red = yes;
            }
            15 => {
                assert_eq!(scene.set_persistent(id, yes).is_ok(), !(yes && node.pinned));
                model.node(id).persistent = yes && !node.pinned;
            }
            16 if stays(id) => {
                scene.pin(id, points < 3);
                (model.node(id).pinned, model.node(id).persistent) =
                    (points < 3, node.persistent && points >= 3);
            }
            17 if yes => {
                scene.destroy(id);
                model.doom(id, Fate::Destroyed);
            }
            18 if !yes => {
                let root = scene.root(id).unwrap();
                scene.retire(root);
                model.doom(root, Fate::Unloaded);
            }
            19 => self.load(),
            20 if !yes => {
                scene.iter_mut::<Health>().for_each(|(_, health)| health.points += 1);
                model.0.values_mut().filter_map(|node| node.health.as_mut()).for_each(|points| *points += 1);
            }
            _ => {}
        }
    }

    fn transform(&mut self, centre: DVec3, reach: f64) -> Transform {
        let mut near = |reach: f64| DVec3::from_array([(); 3].map(|()| self.random.range(-reach..reach)));
        Transform::at(centre + near(reach))
            .looking(0.0, near(1.0).x)
            .rotated(DQuat::from_scaled_axis(near(2.0)))
    }

    fn spawn(&mut self, parent: Option<NodeId>) {
        let local = if parent.is_some() {
            self.transform(DVec3::ZERO, 8.0)
        } else {
            self.transform(self.centre, 100.0)
        };
        let (mut spawn, mut node) = (Spawn::at(local), Node { parent, local, ..Node::default() });
        if self.random.chance(0.5) {
            (spawn, node.health) = (spawn.with(Health { points: 5 }), Some(5));
        }
        if self.random.chance(0.5) {
            (spawn, node.persistent) = (spawn.persistent(), true);
        }
        let spawned = self.scene.spawn(parent.into_iter().fold(spawn, Spawn::parent));
        assert_eq!(spawned.is_ok(), parent.is_none_or(|parent| self.model.0[&parent].fate == Fate::Stays));
        assert!(spawned.into_iter().all(|id| self.model.0.insert(id, node.clone()).is_none()));
    }

    fn load(&mut self) {
        let Some((data, nodes)) = self.shelf.pop() else { return };
        self.scene.load(&decode_nodes(&encode_nodes(&data, true)).unwrap()).unwrap();
        for (data, node) in data.iter().zip(nodes) {
            self.model.0.insert(data.id, Node { fate: Fate::Stays, ..node });
        }
        self.counts[FILTERS] += 1;
    }

    fn transition(&mut self) -> bool {
        let Some((query, id, entered)) = self.scene.next_transition() else { return false };
        assert!(self.scene.contains(id), "node {id} can't be read as it enters or exits");
        if entered {
            let filter = self.queries.iter().position(|other| *other == query).unwrap();
            assert!(self.model.matches(filter, id));
            assert!(self.inside.insert((query, id)), "node {id} entered twice");
            self.counts[filter] += 1;
        } else {
            assert!(self.inside.remove(&(query, id)), "node {id} exited without entering");
        }
        true
    }

    fn finish_tick(&mut self) {
        let mut budget = if self.random.chance(0.2) { self.random.range(0..10) } else { usize::MAX };
        while budget > 0 && self.transition() {
            budget -= 1;
            if self.random.chance(0.2) {
                self.change();
            }
        }
        for (filter, query) in self.queries.iter().enumerate() {
            let inside: Vec<_> =
                self.inside.iter().filter(|pair| pair.0 == *query).map(|pair| pair.1).collect();
            assert_eq!(sorted(self.scene.members(*query).iter().copied()), inside);
            let matching = self.model.0.keys().copied().filter(|id| self.model.matches(filter, *id));
            assert!(budget == 0 || matching.eq(inside), "filter {filter} has the wrong members");
        }

        let retired = self.model.ids(|node| node.fate == Fate::Unloaded && node.parent.is_none());
        let retired: Vec<_> = retired.into_iter().map(|root| exported(&self.scene, root)).collect();
        self.scene.end_tick();
        for data in retired.into_iter().filter(|data| !self.scene.contains(data[0].id)) {
            let nodes: Vec<_> = data.iter().map(|node| self.model.0[&node.id].clone()).collect();
            assert!(nodes.iter().all(|node| node.fate == Fate::Unloaded));
            self.shelf.push((data, nodes));
        }
        self.model.0.retain(|id, node| node.fate == Fate::Stays || budget == 0 && self.scene.contains(*id));
        assert!(self.inside.iter().all(|(_, id)| self.scene.contains(*id)), "a member went without an exit");
    }

    fn check_a_box(&mut self) {
        let near = self
            .random
            .pick(&self.model.ids(|_| true))
            .map_or(self.centre, |id| self.model.world(*id).position);
        let reach = *self.random.pick(&[0.5, 8.0, 20.0, 60.0, 1e9, f64::INFINITY]).unwrap();
        let (min, max, mut found) = (near - reach, near + reach, Vec::new());
        self.scene.within(min, max, |id| found.push(id));
        let is_inside = |at: DVec3| at.clamp(min, max) == at;
        let inside = self.scene.ids().filter(|id| is_inside(self.scene.position(*id).unwrap()));
        assert_eq!(sorted(found), sorted(inside));
    }
}
