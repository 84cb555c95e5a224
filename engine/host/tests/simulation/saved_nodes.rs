//! Persistent nodes and players' traits: their commits, their places, and their copies.

mod chaos;
mod copies;
mod decks;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Arc, mpsc};

use worldd_chunk_store::{TreeKey, WorldStore};
use worldd_host::*;
use worldd_scene::{NodeData, Spawn, Structure};
use worldd_schema::{DVec3, NodeId, Trait};
use worldd_sim::{HookResult, Stage, builtin_traits};
use worldd_voxel::{BlockBox, BlockPos};

use crate::harness::*;

#[derive(Clone, Debug, Default, PartialEq, Trait)]
struct Purse {
    coins: u64,
    friend: Option<NodeId>,
}

type Script = Box<dyn FnOnce(&mut Stage)>;

thread_local!(static SCRIPT: RefCell<Option<Script>> = const { RefCell::new(None) });

/// A game whose tick does what [`play`] has it do.
struct Scripted;

impl Game for Scripted {
    fn tick(&mut self, stage: &mut Stage) -> HookResult {
        SCRIPT.take().into_iter().for_each(|script| script(stage));
        Ok(())
    }
}

fn purse_settings() -> HostSettings {
    let (mut settings, mut traits) = (settings(), builtin_traits());
    traits.add_trait::<Purse>().unwrap();
    settings.room.traits = Arc::new(traits);
    settings
}

fn start(seed: u64, settings: HostSettings, game: fn() -> GameFactory) -> Sim {
    let mut sim = Sim::new(seed, "flat", settings);
    sim.game = Some(game);
    sim.crash();
    sim
}

fn scripted() -> GameFactory {
    Box::new(|_| Box::new(Scripted))
}

/// Runs one tick, in which the game does something.
fn play<T: 'static>(sim: &mut Sim, script: impl FnOnce(&mut Stage) -> T + 'static) -> T {
    let (sender, result) = mpsc::channel();
    SCRIPT.set(Some(Box::new(move |stage| sender.send(script(stage)).unwrap())));
    sim.step();
    result.try_recv().unwrap()
}

/// Runs an embedder's code, and waits until it is durable.
fn on_stage<T: Send + 'static>(sim: &mut Sim, run: impl FnOnce(&mut Stage) -> T + Send + 'static) -> T {
    let (sender, result) = mpsc::channel();
    let program = StageProgram(Box::new(move |stage| sender.send(run(stage)).unwrap()));
    sim.ask(AdminRequest::Stage(program)).unwrap();
    result.try_recv().unwrap()
}

fn load(sim: &mut Sim, place: BlockBox) {
    play(sim, move |stage| stage.keep_loaded(place).unwrap());
    while !play(sim, move |stage| stage.is_loaded(place)) {}
}

fn unload(sim: &mut Sim, place: BlockBox) {
    assert!(play(sim, move |stage| stage.let_unload(place)));
    sim.run(10);
}

fn has(sim: &mut Sim, id: NodeId) -> bool {
    play(sim, move |stage| stage.contains(id))
}

fn durable(sim: &Sim) -> WorldStore {
    WorldStore::open(&sim.database.survivor(), "main").unwrap().unwrap()
}

/// The nodes within 256 blocks of the origin that would survive a power cut now. Each must be there once.
fn stored(sim: &Sim) -> BTreeMap<NodeId, NodeData> {
    let (store, mut nodes) = (durable(sim), BTreeMap::new());
    let (reader, next_node) = (store.read(), store.read().meta().unwrap().next_node);
    assert_eq!(reader.verify(&mut |_, _| Ok(())).unwrap().places, []);
    for column in area([-256; 3], [256; 3]).columns() {
        for (TreeKey { chunk, .. }, tree) in
            reader.trees(column, -128..=127, usize::MAX).into_iter().flatten()
        {
            assert_eq!(chunk, BlockPos::containing(tree[0].transform.position).chunk());
            for node in tree.iter() {
                assert!(node.id.0 < next_node);
                assert!(nodes.insert(node.id, node.clone()).is_none(), "node {} is stored twice", node.id);
            }
        }
    }
    nodes
}

fn coins(node: &NodeData) -> u64 {
    let (_, fields) = node.traits.iter().find(|(name, _)| name == "purse").unwrap();
    fields[0].1.as_i64().unwrap() as u64
}

fn purse_at(position: [f64; 3], coins: u64) -> Spawn {
    Spawn::at(position).persistent().with(Purse { coins, friend: None })
}

fn structure(stage: &mut Stage, cells: &[([i32; 3], &str)]) -> Structure {
    let mut blocks = Structure::new();
    cells.iter().for_each(|(at, key)| blocks.set((*at).into(), stage.state_id(key).unwrap()).unwrap());
    blocks
}

fn home() -> BlockBox {
    area([0, 64, 0], [31, 100, 15])
}

fn at_home() -> Sim {
    let mut sim = start(0, purse_settings(), scripted);
    load(&mut sim, home());
    sim
}

#[test]
fn a_tree_goes_and_comes_with_its_place_and_outlives_a_crash() {
    let mut sim = at_home();
    let (root, child, transient) = play(&mut sim, |stage| {
        let blocks = structure(stage, &[([-20, 0, 0], "stone"), ([3, 3, 3], "minecraft:tuff")]);
        let root = stage.spawn(purse_at([5.0, 70.0, 5.0], 7).name("ship")).unwrap();
        let child = stage.spawn(Spawn::at([40.0, 0.0, 0.0]).parent(root).blocks(blocks)).unwrap();
        (root, child, stage.spawn(Spawn::at([5.0, 70.0, 5.0])).unwrap())
    });
    unload(&mut sim, home());
    assert_eq!([root, child, transient].map(|id| has(&mut sim, id)), [false, false, true]);

    sim.crash();
    load(&mut sim, home());
    let commits = sim.commit_count;
    play(&mut sim, move |stage| {
        assert_eq!((stage.find("ship"), stage.get::<Purse>(root).unwrap().coins), (Some(root), 7));
        assert_eq!(stage.position(child), Some(DVec3::new(45.0, 70.0, 5.0)));
        assert_eq!(stage.key(stage.blocks(child).unwrap().get([3, 3, 3].into())).as_str(), "minecraft:tuff");
        assert!(!stage.contains(transient) && stage.next_id() > transient.0);
    });
    unload(&mut sim, home());
    assert_eq!(sim.commit_count, commits, "a tree that only came and went was written");
}

#[test]
fn changes_are_committed_at_once_and_moves_every_few_seconds() {
    let mut sim = at_home();
    let mobs: Vec<_> = play(&mut sim, |stage| {
        (0..600).map(|_| stage.spawn(purse_at([1.0, 70.0, 1.0], 0)).unwrap()).collect()
    });
    sim.run(3);
    let commits = sim.commit_count;
    for tick in 0..600 {
        let mobs = mobs.clone();
        let to = [1.0 + f64::from(tick) / 20.0, 70.0, 1.0];
        play(&mut sim, move |stage| mobs.iter().for_each(|mob| stage.set_transform(*mob, to).unwrap()));
    }
    assert!((2..=10).contains(&(sim.commit_count - commits)), "{} commits", sim.commit_count - commits);
    assert!(stored(&sim).values().all(|mob| mob.transform.position.x > 31.0 - 5.0 * 3.0));

    let rich = mobs[0];
    play(&mut sim, move |stage| stage.get_mut::<Purse>(rich).unwrap().coins = 9);
    sim.run(2);
    assert_eq!(coins(&stored(&sim)[&rich]), 9);
}

#[test]
fn a_ship_that_moves_writes_no_blocks_and_an_edit_writes_one_chunk() {
    let mut sim = at_home();
    let ship = on_stage(&mut sim, |stage| {
        let blocks = structure(stage, &[([0, 0, 0], "stone"), ([20, 0, 0], "stone"), ([40, 0, 0], "stone")]);
        stage.spawn(purse_at([1.0, 70.0, 1.0], 0).blocks(blocks)).unwrap()
    });
    let written = |sim: &Sim| {
        sim.commits_due().map(|commit| (commit.nodes.trees.len(), commit.nodes.structures.len())).next()
    };
    play(&mut sim, move |stage| stage.teleport(ship, [20.0, 70.0, 1.0]).unwrap());
    assert_eq!(written(&sim), Some((2, 0)));
    sim.run(2);
    play(&mut sim, move |stage| {
        let glass = stage.state_id("glass").unwrap();
        stage.blocks_mut(ship).unwrap().set([21, 0, 0].into(), glass).unwrap();
    });
    assert_eq!(written(&sim), Some((1, 1)));
    sim.run(2);
    play(&mut sim, move |stage| stage.destroy(ship));
    assert_eq!(written(&sim), Some((1, 3)));
}

#[test]
fn a_tree_that_drifts_out_is_unloaded_and_one_that_is_put_out_has_its_place_loaded() {
    let mut sim = start(0, HostSettings { cache_bytes: 1 << 30, ..purse_settings() }, scripted);
    load(&mut sim, home());
    let [drifter, thrown] =
        play(&mut sim, |stage| [0, 1].map(|_| stage.spawn(purse_at([1.0, 70.0, 1.0], 0)).unwrap()));
    play(&mut sim, move |stage| {
        stage.set_transform(drifter, [-100.0, 70.0, 1.0]).unwrap();
        stage.teleport(thrown, [100.0, 70.0, 1.0]).unwrap();
    });
    sim.run(5);
    assert_eq!([drifter, thrown].map(|id| has(&mut sim, id)), [false, true]);
    assert_eq!(stored(&sim)[&drifter].transform.position.x, -100.0);
    load(&mut sim, BlockPos::new(-100, 70, 1).into());
    assert!(has(&mut sim, drifter));
}

#[test]
fn a_clean_stop_keeps_the_last_move_and_what_is_left_of_a_timer() {
    let mut sim = at_home();
    let [moved, timed] =
        play(&mut sim, |stage| [0, 1].map(|_| stage.spawn(purse_at([1.0, 70.0, 1.0], 0)).unwrap()));
    play(&mut sim, move |stage| stage.after(100.0, "hatch", Some(timed)).unwrap());
    sim.run(360);
    let seconds = |sim: &Sim| stored(sim)[&timed].timers[0].seconds;
    assert!((94.0..98.0).contains(&seconds(&sim)), "{}", seconds(&sim));
    play(&mut sim, move |stage| stage.set_transform(moved, [17.0, 70.0, 1.0]).unwrap());
    sim.inputs.push(Input::Stop);
    sim.run_until(|sim| sim.stopped.is_some());
    assert_eq!(stored(&sim)[&moved].transform.position.x, 17.0);
    assert!((93.9..94.0).contains(&seconds(&sim)), "{}", seconds(&sim));
}

#[test]
fn an_embedders_move_is_durable_with_its_answer_and_leaves_the_host_idle() {
    let mut sim = Sim::new(0, "flat", HostSettings { cache_bytes: 1 << 30, ..purse_settings() });
    let node = on_stage(&mut sim, |stage| {
        let node = stage.spawn(purse_at([1.0, 70.0, 1.0], 0)).unwrap();
        stage.after(9.0, "hatch", Some(node)).map(|()| node).unwrap()
    });
    on_stage(&mut sim, move |stage| stage.set_transform(node, [2.0, 70.0, 1.0]).unwrap());
    assert_eq!(stored(&sim)[&node].transform.position.x, 2.0);
    sim.run(5);
    let commits = sim.commit_count;
    sim.run(400);
    assert_eq!((sim.commit_count, sim.host.pace()), (commits, Pace::Idle));
}

#[test]
fn a_damaged_tree_is_kept_and_its_place_and_neighbour_load() {
    let mut sim = at_home();
    let nodes =
        on_stage(&mut sim, |stage| [0, 1].map(|_| stage.spawn(purse_at([1.0, 70.0, 1.0], 0)).unwrap()));
    unload(&mut sim, home());
    let (engine, mut puts) =
        (worldd_chunk_store::Database::open(&*sim.database, "main").unwrap().unwrap(), vec![]);
    let mut damage = |key: &[u8], _: &[u8]| {
        puts.extend(key.ends_with(&nodes[0].0.to_be_bytes()).then(|| (key.to_vec(), b"rubbish".to_vec())));
        Ok(())
    };
    engine.view().scan(&[1][..]..&[2][..], &mut damage).unwrap();
    engine.write(worldd_chunk_store::Batch { puts, ..Default::default() }).unwrap();

    load(&mut sim, home());
    assert_eq!(nodes.map(|id| has(&mut sim, id)), [false, true]);
    unload(&mut sim, home());
    let Ok(AdminReply::Verified(verified)) = sim.ask(AdminRequest::Verify) else { panic!() };
    assert!(
        matches!(&verified.places[..], [only] if only.place == format!("node {} in chunk 0,4,0", nodes[0]))
    );
}

#[test]
fn a_structure_with_an_unknown_state_is_stored_without_it() {
    let mut sim = at_home();
    let ship = on_stage(&mut sim, |stage| {
        let mut blocks = structure(stage, &[([0, 0, 0], "stone")]);
        blocks.set([1, 0, 0].into(), worldd_voxel::StateId(999_999)).unwrap();
        stage.spawn(purse_at([1.0, 70.0, 1.0], 0).blocks(blocks)).unwrap()
    });
    assert_eq!(stored(&sim)[&ship].blocks.as_ref().unwrap().cells().count(), 1);
}

#[test]
fn a_player_comes_back_from_a_crash_with_their_traits_near_where_they_were() {
    let mut sim = start(0, purse_settings(), scripted);
    sim.join(options(0));
    let player = play(&mut sim, |stage| {
        let player = stage.players().next().unwrap();
        stage.insert(player, Purse { coins: 5, friend: None }).map(|()| player).unwrap()
    });
    assert_eq!(sim.commits_due().map(|commit| commit.nodes.players.len()).sum::<usize>(), 1);
    play(&mut sim, move |stage| {
        let there = stage.position(player).unwrap() + DVec3::X * 9.0;
        stage.teleport(player, there).unwrap();
    });
    sim.run(270);
    let before = play(&mut sim, move |stage| stage.position(player).unwrap());

    sim.crash();
    sim.run_until(|sim| sim.players[0].session.has_view());
    play(&mut sim, move |stage| {
        let back = stage.players().next().unwrap();
        assert!(back > player && stage.position(back).unwrap().distance(before) < 0.1);
        assert_eq!(stage.get::<Purse>(back).unwrap().coins, 5);
    });
}

#[test]
fn a_player_who_leaves_is_saved_where_they_are() {
    let mut sim = start(0, purse_settings(), scripted);
    sim.join(options(0));
    let (id, player) = play(&mut sim, |stage| {
        let player = stage.players().next().unwrap();
        stage.set_transform(player, [3.25, 30.0, 1.5]).unwrap();
        (stage.owner(player).unwrap(), player)
    });
    let place = play(&mut sim, move |stage| stage.position(player).unwrap());
    sim.disconnect(0);
    sim.run(3);
    let saved = DVec3::from(durable(&sim).read().player(id).unwrap().unwrap().position);
    assert!(place.x == 3.25 && saved.distance(place) < 0.1, "{saved} for {place}");
}
