//! Structures: cutting, riding, building on them and stamping them back.

use std::f64::consts::FRAC_PI_2;

use worldd_client::{DVec3, RefusalCode, Transform, WalkCommand};
use worldd_edit::Op;
use worldd_host::Change;
use worldd_physics::Velocity;
use worldd_schema::NodeId;
use worldd_sim::StageError;
use worldd_voxel::BlockPos;

use crate::harness::{Sim, area, change};
use crate::walking::{BAD_WEATHER, simulated};

/// A player on a deck of 9 by 9 whose middle cell was 0,5,0, with stairs in its cell 3,0,0.
fn aboard() -> (Sim, NodeId) {
    let mut sim = Sim::with_walker(simulated());
    sim.op(Op::fill(area([-4, 5, -4], [4, 5, 4]), "oak_planks"));
    sim.op(Op::set([3, 5, 0], "oak_stairs[facing=north]"));
    sim.teleport(0, [0.5, 6.0, 0.5]);
    let ship = sim.on_stage(|stage| stage.cut(area([-4, 5, -4], [4, 5, 4])).unwrap());
    sim.stand(60);
    assert_eq!((sim.players[0].session.body().carrier(), &*sim.block([0, 5, 0].into())), (Some(ship), "air"));
    (sim, ship)
}

#[test]
fn a_rider_walks_jumps_and_turns_with_a_ship_and_needs_no_correction() {
    let (mut sim, ship) = aboard();
    let (rider, watcher) = (sim.node_of(0), sim.join(crate::harness::options(1).view_radius(4)));
    sim.on_stage(move |stage| {
        stage.insert(ship, Velocity::new([3.0, 0.5, 0.0]).spinning([0.0, 0.2, 0.0])).unwrap()
    });
    sim.weather = BAD_WEATHER;
    let before = sim.players[0].session.stats().corrections;
    for forward in [1.0, -1.0, 1.0, -1.0] {
        sim.walk(WalkCommand::default().moving(0.0, forward), 20);
        sim.walk(WalkCommand::default().jump(true), 1);
        sim.stand(70);
    }
    sim.stand(60);
    assert_eq!(sim.players[0].session.stats().corrections, before);
    let (deck, feet) =
        sim.on_stage(move |stage| (stage.transform(ship).unwrap(), stage.transform(rider).unwrap()));
    let local = deck.local_point(feet.position);
    assert!(deck.position.x > 15.0 && (local.y - 1.0).abs() < 0.01 && local.length() < 4.0, "{local}");
    assert!(deck.yaw() > 1.0 && (feet.yaw() - deck.yaw()).abs() < 0.05, "{} {}", feet.yaw(), deck.yaw());

    let session = &sim.players[watcher].session;
    assert_eq!(session.world().node(rider).unwrap().carrier().map(|node| node.id()), Some(ship));
    let shown = session.shown(ship).unwrap().local_point(session.shown(rider).unwrap().position);
    assert!(shown.distance(local) < 0.02, "{shown} and {local}");
}

#[test]
fn building_on_a_ship_joins_up_is_held_to_reach_and_is_durable() {
    let (mut sim, ship) = aboard();
    sim.on_stage(move |stage| stage.insert(ship, Velocity::new([6.0, 0.0, 0.0])).unwrap());
    sim.stand(240);
    let build = |sim: &mut Sim, node, x: i32| {
        sim.act(0, |session| {
            session.edit_structure(node, vec![(BlockPos::new(x, 1, 2), "oak_fence".parse().unwrap())])
        })
    };
    assert_eq!([1, 2].map(|x| build(&mut sim, ship, x).unwrap().changed), [1, 1]);
    assert_eq!(build(&mut sim, ship, 30).unwrap_err().code, RefusalCode::Reach);
    sim.crash();
    sim.assert_converged();
    let seen = sim.players[0].session.world().block((ship, BlockPos::new(1, 1, 2))).unwrap();
    assert!(seen.as_str().contains("east=true"), "{seen}");
}

#[test]
fn a_stamp_turns_the_blocks_spares_what_is_in_the_way_and_is_one_with_the_nodes_end() {
    let (mut sim, ship) = aboard();
    sim.op(Op::set([10, 5, 0], "glass"));
    let moor = move |sim: &mut Sim, x: f64| {
        sim.on_stage(move |stage| {
            stage.teleport(ship, Transform::at([x, 5.2, 1.0]).looking(FRAC_PI_2 + 0.01, 0.0)).unwrap();
            stage.stamp(ship)
        })
    };
    assert!(matches!(moor(&mut sim, 10.0), Err(StageError::Occupied(at)) if at == [10, 5, 0].into()));
    assert!(matches!(moor(&mut sim, 900.0), Err(StageError::NotLoaded(_))));
    sim.teleport(0, [-10.0, 1.0, 0.0]);
    // It was unloaded out there, and is fetched back.
    sim.on_stage(|stage| stage.keep_loaded(area([890, 0, -10], [910, 10, 10])).unwrap());
    sim.run(30);
    assert_eq!(moor(&mut sim, -10.0).unwrap(), area([-14, 5, -4], [-6, 5, 4]));
    sim.crash();
    sim.assert_converged();
    assert!(sim.block([-10, 5, -3].into()).contains("facing=west"));
    assert!(!sim.on_stage(move |stage| stage.contains(ship)));
}

#[test]
fn a_cut_is_refused_where_a_job_is_at_work_and_other_writes_wait_for_it() {
    let mut sim = Sim::with_walker(simulated());
    let job = sim.call(change(Change::Ops(vec![Op::fill(area([-200, -9, -200], [200, -1, 200]), "sand")])));
    sim.run(4);
    sim.on_stage(|stage| {
        assert!(matches!(stage.cut(area([0, -1, 0], [1, 0, 1])), Err(StageError::Busy)));
        stage.set_block([0, -5, 0], "glass").unwrap();
    });
    sim.reply_to(job).unwrap();
    assert_eq!([0, 1].map(|x| sim.block([x, -5, 0].into())), ["glass", "sand"]);
    assert_eq!(sim.position(0), DVec3::new(0.5, 1.0, 0.5));
}

#[test]
fn a_stamp_refuses_an_unknown_block_and_lets_a_seated_player_go() {
    let (mut sim, ship) = aboard();
    let player = sim.node_of(0);
    sim.on_stage(move |stage| {
        stage.attach(player, ship).unwrap();
        stage.blocks_mut(ship).unwrap().set([0, 4, 0].into(), worldd_voxel::StateId(900_000)).unwrap();
        assert!(
            matches!(stage.stamp(ship), Err(StageError::Invalid(_))) && stage.parent(player) == Some(ship)
        );
        stage.blocks_mut(ship).unwrap().set([0, 4, 0].into(), worldd_voxel::StateId::AIR).unwrap();
        stage.stamp(ship).unwrap();
    });
    sim.stand(90);
    assert_eq!((sim.position(0).y, &*sim.block([0, 5, 0].into())), (6.0, "oak_planks"));
}
