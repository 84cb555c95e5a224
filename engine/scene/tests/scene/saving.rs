//! Export, load and duplicate.

use std::sync::Arc;

use worldd_scene::{NodeData, Scene, Spawn, Structure, Visibility, renumber};
use worldd_schema::{DVec3, NodeId, Transform, Value};
use worldd_voxel::{BlockPos, StateId};

use crate::common::*;

/// A ship with one of everything and a mast, which refer to each other and to a buoy. Returns these three.
pub fn fleet(scene: &mut Scene) -> [NodeId; 3] {
    let (buoy, mut blocks) = (root(scene), Structure::new());
    blocks.set_all([(BlockPos::new(-1, 0, 40), StateId(3)), (BlockPos::new(0, 0, 0), StateId(300))]).unwrap();
    let ship = Spawn::at(Transform::at([29e6 + 0.1, 64.0, -0.3]).looking(0.7, 0.1)).name("Zoë").tag("ship");
    let ship = ship.persistent().owner(ANN).team(4).visibility(Visibility::Players(vec![BOB])).blocks(blocks);
    let ship =
        scene.spawn(ship.with(Health { points: 70 }).with(Mood { heat: 2.0, ..Mood::default() })).unwrap();
    let mast = Spawn::at([0.1, 5.0, 0.0]).parent(ship).always_relevant().visibility(Visibility::Team(2));
    let mast = scene.spawn(mast.with(Frozen).with(Links { to: vec![ship] })).unwrap();
    scene.insert(ship, Links { to: vec![mast, buoy] }).unwrap();
    scene.every(1.5, "creak", Some(mast)).unwrap();
    [ship, mast, buoy]
}

#[test]
fn a_tree_loads_as_it_was_exported_but_for_unsaved_traits() {
    let (mut first, mut second) = (scene(), scene());
    let [ship, mast, _] = fleet(&mut first);
    let data = exported(&first, ship);
    second.load(&data).unwrap();
    assert_eq!(exported(&second, ship), data);
    assert_eq!((second.transform(mast), second.blocks(ship)), (first.transform(mast), first.blocks(ship)));
    assert_eq!((second.get(ship), second.has::<Mood>(ship)), (Some(&Health { points: 70 }), false));
    assert_eq!((second.find("Zoë"), second.owner(ship), second.team(ship)), (Some(ship), Some(ANN), Some(4)));
    assert!(second.is_saved(mast) && second.is_always_relevant(mast) && second.has::<Frozen>(mast));
    assert!(root(&mut second) > mast);
    let alone = &exported(&first, mast)[0];
    assert_eq!((alone.parent, Some(alone.transform)), (None, first.transform(mast)));
}

#[test]
fn no_node_is_loaded_twice() {
    let mut scene = scene();
    let [ship, mast, _] = fleet(&mut scene);
    let (data, before) = (exported(&scene, ship), hash(&scene));
    scene.load(&data).unwrap();
    assert_eq!(hash(&scene), before);
    scene.detach(mast).unwrap();
    scene.retire(ship);
    scene.end_tick();
    scene.load(&data).unwrap();
    assert_eq!((scene.len(), scene.parent(mast)), (3, None));
}

#[test]
fn damaged_trees_load_not_at_all() {
    let node = |id, parent: Option<u64>| NodeData {
        parent: parent.map(NodeId),
        ..NodeData::new(NodeId(id), DVec3::ZERO)
    };
    let mut scene = scene();
    for (nodes, words) in [
        (vec![node(2, Some(3)), node(3, Some(2))], "does not follow its parent"),
        (vec![node(1, None)], "twice"),
        (vec![node(0, None)], "not a node's id"),
        (vec![node(1 << 53, None)], "not a node's id"),
        ((2..=65).map(|id| node(id, Some(id - 1))).collect(), "64 levels"),
        (vec![NodeData::new(NodeId(2), DVec3::NAN)], "finite"),
        (vec![NodeData::new(NodeId(2), [4e7, 0.0, 0.0])], "outside the world"),
    ] {
        assert_refused(scene.load(&[vec![node(1, None)], nodes].concat()), words);
    }
    assert!(scene.is_empty());
}

#[test]
fn what_the_game_no_longer_declares_is_kept() {
    let (mut scene, id) = (scene(), NodeId(5));
    let mut data = NodeData::new(id, DVec3::ZERO);
    data.traits = vec![
        (
            "health".into(),
            vec![("points".into(), Value::Text("many".into())), ("armour".into(), Value::Int(2))],
        ),
        ("wings".into(), vec![("owner".into(), Value::Node(id))]),
        ("marker".into(), vec![]),
    ];
    scene.load(std::slice::from_ref(&data)).unwrap();
    assert_eq!(scene.get(id), Some(&Health::default()));
    assert_eq!(exported(&scene, id)[0], data);

    scene.get_mut::<Health>(id).unwrap().points = 3;
    data.traits[0].1[0].1 = Value::Uint(3);
    assert_eq!(exported(&scene, id)[0], data);
    let copy = scene.duplicate(id, DVec3::ZERO).unwrap();
    assert_eq!(exported(&scene, copy)[0].traits[1].1[0].1, Value::Node(copy));
    scene.remove::<Health>(id);
    scene.insert(id, Health::default()).unwrap();
    assert_eq!(exported(&scene, id)[0].traits[0].1.len(), 1);
}

#[test]
fn saved_traits_go_onto_a_node_that_is_here() {
    let mut scene = scene();
    let [ship, ..] = fleet(&mut scene);
    let player = scene.spawn(Spawn::default().with(Health::default()).with(Frozen)).unwrap();
    scene.load_traits(player, &exported(&scene, ship)[0]);
    assert_eq!((scene.get(player), scene.name(player)), (Some(&Health { points: 70 }), Some("")));
    assert!(scene.has::<Links>(player) && scene.has::<Frozen>(player));
}

#[test]
fn references_among_copies_point_at_the_copies() {
    let mut scene = scene();
    let [ship, mast, buoy] = fleet(&mut scene);
    let copy = scene.duplicate(ship, [1.0, 0.0, 0.0]).unwrap();
    let copied_mast = scene.children(copy).next().unwrap();
    assert_eq!(scene.get(copy), Some(&Links { to: vec![copied_mast, buoy] }));
    assert_eq!(scene.get(copied_mast), Some(&Links { to: vec![copy] }));
    assert_eq!(scene.get(ship), Some(&Links { to: vec![mast, buoy] }));
    assert_eq!(
        (scene.get::<Mood>(copy).unwrap().heat, scene.time_left("creak", Some(copied_mast))),
        (2.0, Some(1.5))
    );
    assert_eq!(scene.position(copied_mast), Some(DVec3::new(1.1, 5.0, 0.0)));

    let mut renumbered = exported(&scene, ship);
    renumber(&mut renumbered, copy.0);
    renumbered[0].transform = Transform::at(DVec3::X);
    assert_eq!(renumbered, exported(&scene, copy));
    scene.blocks_mut(copy).unwrap().set(BlockPos::new(0, 0, 0), StateId::AIR).unwrap();
    assert_eq!(scene.blocks(ship).unwrap().cells().count(), 2);
}

#[test]
fn ids_are_never_given_twice() {
    let mut scene = Scene::new(Arc::new(registry()), 0, 10, 60);
    assert_eq!((scene.reserve_ids(5), root(&mut scene), scene.next_id()), (10, NodeId(15), 16));
    scene.reserve_ids(u64::MAX);
    assert_refused(scene.spawn(Spawn::default()), "node ids");
}

#[test]
fn the_hash_covers_every_kind_of_state() {
    let changes: [fn(&mut Scene, NodeId); 10] = [
        |_, _| {},
        |scene, _| scene.end_tick(),
        |scene, _| _ = scene.random().u64(),
        |scene, _| scene.after(1.0, "a", None).unwrap(),
        |scene, id| scene.after(1.0, "a", Some(id)).unwrap(),
        |scene, id| scene.get_mut::<Mood>(id).unwrap().nearest = 1.0,
        |scene, id| scene.teleport(id, scene.transform(id).unwrap()).unwrap(),
        |scene, id| scene.blocks_mut(id).unwrap().set(BlockPos::new(1, 0, 0), StateId(1)).unwrap(),
        |scene, id| scene.set_riding(scene.slot(id).unwrap(), Some((id, Transform::default()))),
        Scene::destroy,
    ];
    let hashes = changes.map(|change| {
        let mut scene = scene();
        let [ship, ..] = fleet(&mut scene);
        change(&mut scene, ship);
        hash(&scene)
    });
    assert_eq!(std::collections::BTreeSet::from(hashes).len(), changes.len());
}
