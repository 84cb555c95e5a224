//! Which nodes a client holds.

use worldd_scene::{Spawn, Structure, Visibility};
use worldd_voxel::{BlockPos, StateId};

use crate::client::Event::{Entered, Left};
use crate::harness::*;

#[test]
fn a_node_on_the_border_does_not_come_and_go() {
    let mut room = Room::with_player();
    let mob = room.spawn(Spawn::at([81.0, 0.0, 0.0]));
    let mut comings = |by: f64| {
        room.shift(mob, [by, 0.0, 0.0]);
        room.run(1).into_iter().filter(|event| matches!(event, Entered(_) | Left(_))).collect::<Vec<_>>()
    };
    assert_eq!([0.0, -2.0, 2.0, 14.0, 2.0, -2.0].map(&mut comings).concat(), [Entered(mob), Left(mob)]);
    assert_eq!(comings(-16.0), [Entered(mob)]);
}

#[test]
fn a_large_view_stops_at_eight_chunks() {
    let mut room = Room::with_player();
    room.players[0].turn.view.radius = 32;
    let [near, _] = [143.0, 144.0].map(|x| room.spawn(Spawn::at([x, 0.0, 0.0])));
    assert_eq!(room.run(1), [Entered(near)]);
}

#[test]
fn a_tree_comes_parents_first_and_goes_children_first_by_its_root() {
    let mut room = Room::with_player();
    let [leaf, branch, root] = [0.0, 1000.0, 500.0].map(|x| room.spawn(Spawn::at([x, 0.0, 0.0])));
    room.scene.attach(leaf, branch).and(room.scene.attach(branch, root)).unwrap();
    assert_eq!(room.run(1), []);
    room.shift(root, [-450.0, 0.0, 0.0]);
    assert_eq!(room.run(1), [root, branch, leaf].map(Entered));
    room.shift(root, [450.0, 0.0, 0.0]);
    assert_eq!(room.run(1), [leaf, branch, root].map(Left));
}

#[test]
fn a_structure_is_near_by_its_extent_and_some_nodes_always_are() {
    let (mut room, mut pier) = (Room::with_player(), Structure::new());
    pier.set(BlockPos::new(-250, 0, 0), StateId(1)).unwrap();
    let long = room.spawn(Spawn::at([300.0, 0.0, 0.0]).blocks(pier.clone()));
    room.spawn(Spawn::at([400.0, 0.0, 0.0]).blocks(pier));
    let score = room.spawn(Spawn::at([20_000_000.0, 0.0, 0.0]).always_relevant());
    let entered: Vec<_> = room.run(1).into_iter().filter(|event| matches!(event, Entered(_))).collect();
    assert_eq!(entered, [long, score].map(Entered));
    room.run_with(2, |room| room.shift(score, [1.0, 0.0, 0.0]));
    let held = room.client().node(score).unwrap().place.transform.position;
    assert_eq!(Some(held), room.scene.position(score));
}

#[test]
fn visibility_and_teams_take_effect_at_the_next_send() {
    let mut room = Room::with_player();
    let spy = room.spawn(Spawn::at([0.0; 3]).visibility(Visibility::Team(7)));
    let hat = room.spawn(Spawn::at([0.0; 3]).parent(spy));
    assert_eq!(room.run(1), []);
    room.scene.set_team(room.players[0].node, Some(7)).unwrap();
    assert_eq!(room.run(1), [spy, hat].map(Entered));
    room.scene.set_visibility(spy, Visibility::ServerOnly).unwrap();
    assert!(!room.players[0].feed.knows(&room.scene, hat));
    assert_eq!(room.run(1), [hat, spy].map(Left));
}

#[test]
fn a_node_that_is_hidden_during_a_stall_stops_moving_at_once() {
    let mut room = Room::with_player();
    let mob = room.spawn(Spawn::at([0.0; 3]));
    room.run_with(2, |room| room.shift(mob, [0.1, 0.0, 0.0]));
    room.players[0].turn.stream_bytes = 0;
    room.scene.set_visibility(mob, Visibility::ServerOnly).unwrap();
    assert_eq!(room.run_with(5, |room| room.shift(mob, [0.1, 0.0, 0.0])), []);
}

#[test]
fn a_player_in_a_long_tree_holds_it_wherever_its_root_is() {
    let mut room = Room::with_player();
    let train = room.spawn(Spawn::at([5000.0, 0.0, 0.0]));
    room.scene.attach(room.players[0].node, train).unwrap();
    room.run_with(3, |room| room.shift(train, [0.5, 0.0, 0.0]));
    assert_eq!(Some(room.client().node(train).unwrap().place.transform.position), room.scene.position(train));
    room.scene.detach(room.players[0].node).unwrap();
    room.run(10);
    room.assert_converged();
}

#[test]
fn a_replica_takes_up_again_after_a_pause_and_a_feed_after_missed_turns() {
    let mut room = Room::new();
    let [gone, stays] = [(); 2].map(|()| room.spawn(Spawn::at([0.0; 3]).with(Stats::default())));
    room.tick();
    room.replica.pause(&mut room.scene);
    room.scene.destroy(gone);
    room.scene.end_tick();
    room.stats(stays).level = 3;
    room.join([0.0; 3], true);
    room.run(1);
    room.assert_converged();

    let away = room.players.pop().unwrap();
    room.scene.destroy(stays);
    room.spawn(Spawn::at([1.0; 3]));
    (0..200).for_each(|_| room.tick());
    room.players.push(away);
    room.run(1);
    room.assert_converged();
}
