//! The tree, transforms, labels, visibility and destruction.

use std::f64::consts::{FRAC_PI_2, PI};

use worldd_scene::limits::{MAX_DEPTH, MAX_TAGS};
use worldd_scene::{SceneError, Spawn, Visibility};
use worldd_schema::{DQuat, DVec3, NodeId, Transform};

use crate::common::*;

#[test]
fn attach_and_detach_keep_the_world_transform_however_far_out() {
    for origin in [DVec3::ZERO, DVec3::new(29e6, 0.0, -29e6)] {
        let mut scene = scene();
        let ship = scene.spawn(Spawn::at(Transform::at(origin).looking(FRAC_PI_2, 0.0))).unwrap();
        let before = Transform::at(origin + DVec3::new(-3.0, 1.0, 0.0)).looking(FRAC_PI_2, 0.25);
        let barrel = scene.spawn(Spawn::at(before)).unwrap();
        scene.attach(barrel, ship).unwrap();
        assert_eq!(scene.transform(barrel), Some(before));
        assert_near(
            scene.local_transform(barrel).unwrap(),
            Transform::at([0.0, 1.0, -3.0]).looking(0.0, 0.25),
        );

        scene.set_transform(ship, origin + DVec3::X).unwrap();
        let after = scene.transform(barrel).unwrap();
        assert!((after.position - origin).abs_diff_eq(DVec3::new(1.0, 1.0, -3.0), 1e-8));
        scene.detach(barrel).unwrap();
        scene.set_transform(ship, origin).unwrap();
        assert_eq!((scene.transform(barrel), scene.local_transform(barrel)), (Some(after), Some(after)));
    }
}

#[test]
fn rotations_keep_their_length_when_two_nodes_carry_each_other_by_turns() {
    let mut scene = scene();
    let mut pair = [root(&mut scene), root(&mut scene)];
    for turn in 0..2000 {
        scene.attach(pair[1], pair[0]).unwrap();
        let mut at = scene.transform(pair[0]).unwrap();
        at.rotation *= DQuat::from_rotation_x(f64::from(turn));
        scene.set_transform(pair[0], at).unwrap();
        scene.detach(pair[1]).unwrap();
        pair.reverse();
    }
    assert!((scene.transform(pair[0]).unwrap().rotation.length() - 1.0).abs() < 1e-11);
}

#[test]
fn cycles_and_deep_trees_are_refused() {
    let mut scene = scene();
    let top = root(&mut scene);
    let low = (2..MAX_DEPTH).fold(top, |parent, _| child(&mut scene, parent));
    let lowest = child(&mut scene, low);
    assert_refused(scene.spawn(Spawn::default().parent(lowest)), "64 levels");
    assert_eq!(scene.attach(top, lowest), Err(SceneError::Cycle { child: top, parent: lowest }));
    assert_refused(scene.attach(top, top), "itself");
    let other = root(&mut scene);
    child(&mut scene, other);
    assert_refused(scene.attach(other, low), "64 levels");
    scene.attach(other, scene.parent(low).unwrap()).unwrap();
}

#[test]
fn a_refused_call_changes_nothing() {
    let mut scene = scene();
    let (node, nobody) = (root(&mut scene), NodeId(99));
    let before = hash(&scene);
    let mut flat = Transform::default();
    flat.rotation = DQuat::from_array([0.0; 4]);
    for bad in [flat, Transform::at([f64::NAN, 0.0, 0.0]), Transform::default().looking(0.0, f64::INFINITY)] {
        assert_eq!(scene.set_transform(node, bad), Err(SceneError::NotFinite));
        assert_eq!(scene.teleport(node, bad), Err(SceneError::NotFinite));
        assert_eq!(scene.spawn(Spawn::at(bad)), Err(SceneError::NotFinite));
    }
    assert_refused(scene.set_local_transform(node, [0.0, 0.0, -3.1e7]), "outside the world");
    assert_refused(scene.spawn(Spawn::at([0.0, 1e300, 0.0]).parent(node)), "outside the world");
    assert_refused(scene.duplicate(node, [1e9, 0.0, 0.0]), "outside the world");
    assert_refused(scene.spawn(Spawn::default().name("x".repeat(129))), "128 bytes");
    assert_refused(
        scene.spawn((0..=MAX_TAGS).map(|n| n.to_string()).fold(Spawn::default(), Spawn::tag)),
        "32 tags",
    );
    assert_refused(scene.add_tag(node, ""), "empty");
    assert_refused(scene.set_visibility(node, Visibility::Players(vec![ANN; 5000])), "4096 players");
    assert_refused(scene.spawn(Spawn::default().parent(nobody)), "no node");
    assert_eq!(scene.set_name(nobody, "x"), Err(SceneError::NoSuchNode(nobody)));
    scene.destroy(nobody);
    scene.within(DVec3::NAN, DVec3::ONE, |_| panic!("a box of NaN holds nothing"));
    assert_eq!(hash(&scene), before);
}

#[test]
fn a_child_that_was_swung_out_of_the_world_is_put_back_in_when_detached() {
    let mut scene = scene();
    let arm = scene.spawn(Spawn::at([3e7, 0.0, 0.0])).unwrap();
    let hand = scene.spawn(Spawn::at([-3e7, 0.0, 0.0]).parent(arm)).unwrap();
    scene.set_transform(arm, Transform::at([3e7, 0.0, 0.0]).looking(PI, 0.0)).unwrap();
    assert_eq!(scene.position(hand).unwrap().x, 6e7);
    worldd_scene::check_nodes(&exported(&scene, arm)).unwrap();
    scene.detach(hand).unwrap();
    assert_eq!(scene.position(hand).unwrap().x, 30_001_024.0);
}

#[test]
fn destruction_waits_for_the_end_of_the_tick() {
    let mut scene = scene();
    let top = scene.spawn(Spawn::default().name("boss").tag("red").with(Health { points: 3 })).unwrap();
    let (below, other) = (child(&mut scene, top), root(&mut scene));
    scene.destroy(top);
    assert!(scene.contains(below) && scene.is_destroyed(below) && !scene.is_alive(below));
    assert_eq!((scene.get(top), scene.find("boss")), (Some(&Health { points: 3 }), None));
    assert_eq!(scene.detach(below), Err(SceneError::Leaving(below)));
    assert_eq!(scene.attach(other, top), Err(SceneError::Leaving(top)));

    scene.end_tick();
    assert_eq!(scene.ids().collect::<Vec<_>>(), [other]);
    assert_eq!((scene.tagged("red").count(), scene.iter::<Health>().count()), (0, 0));
    let next = root(&mut scene);
    assert_eq!((next, scene.slot(next).unwrap().0), (NodeId(4), 0));
    assert_eq!((scene.name(next), scene.has::<Health>(next)), (Some(""), false));
}

#[test]
fn a_pinned_node_is_safe_from_a_game() {
    let mut scene = scene();
    let ship = scene.spawn(Spawn::at([5.0, 0.0, 0.0]).persistent()).unwrap();
    let player = scene.spawn(Spawn::at([1.0, 0.0, 0.0]).parent(ship).owner(ANN)).unwrap();
    let hat = child(&mut scene, player);
    scene.pin(player, true);
    assert!(scene.is_saved(ship) && !scene.is_saved(player) && !scene.is_saved(hat));
    assert_eq!((exported(&scene, ship).len(), exported(&scene, player).len()), (1, 2));
    let copy = scene.duplicate(ship, DVec3::ZERO).unwrap();
    assert_eq!(scene.children(copy).len(), 0);
    assert_refused(scene.duplicate(player, DVec3::ZERO), "a player's");
    assert_refused(scene.set_persistent(player, true), "a player's");
    assert_refused(scene.set_owner(player, Some(BOB)), "a player's");
    assert_refused(scene.set_visibility(player, Visibility::ServerOnly), "a player's");

    scene.destroy(player);
    scene.destroy(ship);
    scene.end_tick();
    assert_eq!((scene.parent(player), scene.position(hat)), (None, Some(DVec3::new(7.0, 0.0, 0.0))));
    scene.pin(player, false);
    scene.destroy(player);
    scene.end_tick();
    assert_eq!(scene.ids().collect::<Vec<_>>(), [copy]);
}

#[test]
fn a_name_finds_its_oldest_node() {
    let mut scene = scene();
    let [old, young] =
        [(); 2].map(|()| scene.spawn(Spawn::default().name("door").tag("b").tag("a")).unwrap());
    assert_eq!((scene.find("door"), scene.find("")), (Some(old), None));
    assert_eq!(scene.tags(old), ["a", "b"]);
    scene.set_name(old, "gate").unwrap();
    assert_eq!((scene.find("door"), scene.find("gate")), (Some(young), Some(old)));
}

#[test]
fn a_node_is_seen_by_its_audience_and_its_owner_if_its_parent_is() {
    let mut scene = scene();
    let top = scene.spawn(Spawn::default().owner(BOB)).unwrap();
    let below = child(&mut scene, top);
    let slot = scene.slot(below).unwrap();
    for (visibility, seen) in [
        (Visibility::Shared, [true, true]),
        (Visibility::ServerOnly, [false, false]),
        (Visibility::Players(vec![]), [false, true]),
        (Visibility::Players(vec![ANN]), [true, true]),
        (Visibility::Team(1), [true, true]),
        (Visibility::Team(2), [false, true]),
    ] {
        scene.set_visibility(top, visibility).unwrap();
        assert_eq!([scene.is_visible_to(slot, ANN, Some(1)), scene.is_visible_to(slot, BOB, None)], seen);
    }
}
