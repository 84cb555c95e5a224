//! Trees that wander, split, merge and die among slabs that come and go, with power cuts, against a plain model.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use worldd_scene::{Filter, Query};
use worldd_schema::Transform;
use worldd_voxel::StateId;

use super::*;

/// A node's parent, its coins, and how many blocks it has.
type Facts = BTreeMap<NodeId, (Option<NodeId>, u64, usize)>;

/// A change is durable after two commits, each of which is delayed twice.
const MAX_DELAY_TICKS: u64 = 4;
const MAX_LOST_TICKS: u64 = 4 * MAX_DELAY_TICKS + 6;

/// After this tick the game lets go of all places.
const WILD_TICKS: u64 = 1200;

struct Model {
    random: Pcg64,
    facts: Facts,
    /// Where each node was when it was last in the room.
    places: BTreeMap<NodeId, DVec3>,
    /// Where its blocks were then.
    cells: BTreeMap<NodeId, Vec<DVec3>>,
    /// The facts since the last start, each with the last tick in which they held.
    history: Vec<(Facts, u64)>,
    tick: u64,
    unloads: u64,
    /// How often a structure was in a loaded place while its root was not.
    overhangs: u64,
}

thread_local!(static MODEL: RefCell<Option<Model>> = const { RefCell::new(None) });

fn model<T>(act: impl FnOnce(&mut Model) -> T) -> T {
    MODEL.with_borrow_mut(|model| act(model.as_mut().unwrap()))
}

#[derive(Default)]
struct Wild {
    kept: Vec<BlockBox>,
}

impl Game for Wild {
    fn start(&mut self, stage: &mut Stage) -> HookResult {
        stage.watch(Filter::new().with::<Purse>())?;
        Ok(())
    }

    fn tick(&mut self, stage: &mut Stage) -> HookResult {
        model(|model| {
            model.check(stage);
            if model.tick > WILD_TICKS {
                return self.kept.drain(..).for_each(|place| _ = stage.let_unload(place));
            }
            if model.random.random_bool(0.3) {
                let place = BlockBox::from(BlockPos::containing(model.somewhere())).grown(6);
                stage.keep_loaded(place).unwrap();
                self.kept.push(place);
            }
            while self.kept.len() > model.random.random_range(1..12) {
                stage.let_unload(self.kept.remove(0));
            }
            model.act(stage);
            model.wander(stage);
            model.remember();
        });
        Ok(())
    }

    /// The last word on a tree that is being unloaded counts too.
    fn exited(&mut self, stage: &mut Stage, _: Query, node: NodeId) -> HookResult {
        model(|model| {
            if stage.is_unloading(node) && model.facts.contains_key(&node) {
                model.unloads += 1;
                match model.random.random_range(0..40) {
                    0 => model.destroy(stage, node),
                    1..8 => model.pay(stage, node),
                    _ => {}
                }
                model.remember();
            }
        });
        Ok(())
    }
}

impl Model {
    /// Near the corner at which eight slabs meet, and a chunk's border within them.
    fn somewhere(&mut self) -> [f64; 3] {
        [-40.0..40.0, 44.0..84.0, -8.0..8.0].map(|range| self.random.random_range(range))
    }

    fn check(&mut self, stage: &Stage) {
        for id in stage.ids().filter(|id| stage.is_alive(*id)) {
            let blocks = stage.blocks(id).map_or(0, |blocks| blocks.cells().count());
            let seen = (stage.parent(id), stage.get::<Purse>(id).unwrap().coins, blocks);
            assert_eq!(self.facts.get(&id), Some(&seen), "node {id} is stale, or back from the dead");
            assert!(
                seen.0.is_some() || stage.position(id) == Some(self.places[&id]),
                "node {id} is misplaced"
            );
        }
        for (id, (parent, ..)) in &self.facts {
            let is_due = match parent {
                Some(parent) => stage.contains(*parent),
                None => stage.is_loaded(BlockPos::containing(self.places[id]).into()),
            };
            assert!(stage.contains(*id) || !is_due, "node {id} is missing");
            let is_loaded = |point: DVec3| stage.is_loaded(BlockPos::containing(point).into());
            let around = |cell: &DVec3| [*cell - 3.0, *cell, *cell + 3.0];
            if self.cells[id].iter().flat_map(around).any(is_loaded) {
                assert!(stage.contains(*id), "the structure of node {id} is missing");
                let root = stage.position(stage.root(*id).unwrap()).unwrap();
                self.overhangs += u64::from(!is_loaded(root));
            }
        }
    }

    fn act(&mut self, stage: &mut Stage) {
        let here: Vec<_> = stage.ids().filter(|id| stage.is_alive(*id)).collect();
        let [node, other] = [(); 2].map(|()| here.choose(&mut self.random).copied());
        match (self.random.random_range(0..24), node.zip(other)) {
            (0..3, _) if self.facts.len() < 40 => {
                let id = stage.spawn(purse_at(self.somewhere(), 0).blocks(Structure::new())).unwrap();
                self.facts.insert(id, (None, 0, 0));
            }
            (3, Some((node, _))) => self.destroy(stage, node),
            (4..6, Some((node, other))) if stage.attach(node, other).is_ok() => {
                self.facts.get_mut(&node).unwrap().0 = Some(other);
            }
            (6..9, Some((node, _))) => {
                stage.detach(node).unwrap();
                self.facts.get_mut(&node).unwrap().0 = None;
            }
            (9, Some((node, _))) => self.pay(stage, node),
            (10..12, Some((node, _))) => {
                let (at, blocks) = (
                    BlockPos::new(self.random.random_range(-2..2) * 21, 0, 0),
                    stage.blocks_mut(node).unwrap(),
                );
                blocks.set(at, StateId(u32::from(blocks.get(at) == StateId::AIR))).unwrap();
                self.facts.get_mut(&node).unwrap().2 = blocks.cells().count();
            }
            (12, Some((node, _))) => {
                let root = stage.root(node).unwrap();
                stage.teleport(root, self.somewhere()).unwrap();
            }
            (13, Some((node, _))) if stage.parent(node).is_none() && self.random.random_bool(0.3) => {
                stage.set_persistent(node, false).unwrap();
                self.destroy(stage, node);
            }
            _ => {}
        }
    }

    fn wander(&mut self, stage: &mut Stage) {
        for id in stage.ids().filter(|id| stage.parent(*id).is_none()).collect::<Vec<_>>() {
            let (from, towards) = (stage.position(id).unwrap(), DVec3::from(self.somewhere()));
            let yaw = stage.transform(id).unwrap().yaw() + 0.02;
            stage
                .set_transform(id, Transform::at(from.move_towards(towards, 1.5)).looking(yaw, 0.0))
                .unwrap();
            self.places.insert(id, stage.position(id).unwrap());
        }
        for id in stage.ids() {
            self.cells.insert(id, cells_of(stage.blocks(id).unwrap(), stage.transform(id).unwrap()));
        }
    }

    fn pay(&mut self, stage: &mut Stage, node: NodeId) {
        stage.get_mut::<Purse>(node).unwrap().coins += 1;
        self.facts.get_mut(&node).unwrap().1 += 1;
    }

    fn destroy(&mut self, stage: &mut Stage, node: NodeId) {
        stage.destroy(node);
        let mut dying = vec![node];
        while let Some(node) = dying.pop() {
            self.facts.remove(&node);
            dying.extend(self.facts.iter().filter(|(_, facts)| facts.0 == Some(node)).map(|(id, _)| *id));
        }
    }

    fn remember(&mut self) {
        self.history.last_mut().into_iter().for_each(|(_, until)| *until = self.tick);
        if self.history.last().is_none_or(|(facts, _)| *facts != self.facts) {
            self.history.push((self.facts.clone(), self.tick));
        }
    }
}

/// The middles of a structure's blocks in the world, among those that the game sets.
fn cells_of(blocks: &Structure, frame: Transform) -> Vec<DVec3> {
    let set = (-2..2).map(|step| step * 21).filter(|x| blocks.get([*x, 0, 0].into()) != StateId::AIR);
    set.map(|x| frame.point(DVec3::X * f64::from(x) + 0.5)).collect()
}

fn frame_of(node: &NodeData, nodes: &BTreeMap<NodeId, NodeData>) -> Transform {
    node.parent.map_or(node.transform, |parent| frame_of(&nodes[&parent], nodes).then(node.transform))
}

fn facts_of(nodes: &BTreeMap<NodeId, NodeData>) -> Facts {
    let blocks = |node: &NodeData| node.blocks.as_ref().unwrap().cells().count();
    nodes.values().map(|node| (node.id, (node.parent, coins(node), blocks(node)))).collect()
}

fn run(seed: u64) {
    let (random, history) = (Pcg64::seed_from_u64(seed), vec![(Facts::new(), 0)]);
    MODEL.set(Some(Model {
        random,
        facts: Facts::new(),
        places: BTreeMap::new(),
        cells: BTreeMap::new(),
        history,
        tick: 0,
        unloads: 0,
        overhangs: 0,
    }));
    let mut sim = start(seed, purse_settings(), || Box::new(|_| Box::new(Wild::default())));
    sim.weather.max_delay_ticks = seed % (MAX_DELAY_TICKS + 1);
    for tick in 1..=WILD_TICKS {
        model(|model| model.tick = tick);
        sim.step();
        let is_cut = sim.random.random_bool(0.01);
        if !is_cut && tick % 7 != 0 {
            continue;
        }
        let nodes = stored(&sim);
        let facts = facts_of(&nodes);
        model(|model| {
            let moment = model.history.iter().rfind(|(held, _)| *held == facts);
            let (_, until) = moment.expect("the store holds a state that the room never had");
            assert!(until + MAX_LOST_TICKS >= tick, "at tick {tick} the store is as of tick {until}");
            if is_cut {
                model.places = nodes.values().map(|node| (node.id, node.transform.position)).collect();
                let cells = |node: &NodeData| cells_of(node.blocks.as_ref().unwrap(), frame_of(node, &nodes));
                model.cells = nodes.values().map(|node| (node.id, cells(node))).collect();
                (model.history, model.facts) = (vec![(facts.clone(), tick)], facts);
            }
        });
        if is_cut {
            sim.crash();
        }
    }
    model(|model| model.tick += 1);
    sim.run(60);
    assert_eq!(on_stage(&mut sim, |stage| stage.ids().count()), 0, "a tree outlasts all of its places");
    sim.inputs.push(Input::Stop);
    sim.run_until(|sim| sim.stopped.is_some());
    let nodes = stored(&sim);
    model(|model| {
        assert_eq!(facts_of(&nodes), model.facts);
        let mut roots = nodes.values().filter(|node| node.parent.is_none());
        assert!(roots.all(|root| root.transform.position == model.places[&root.id]));
        assert!(model.unloads > 50, "only {} nodes were unloaded", model.unloads);
        assert!(model.overhangs > 50, "only {} structures were far from their root", model.overhangs);
    });
}

#[test]
fn every_node_exists_exactly_once_whatever_happens() {
    (0..std::env::var("WORLDD_SEEDS").map_or(5, |seeds| seeds.parse().unwrap())).for_each(run);
}
