//! Riding ships and lifts.

use std::f64::consts::FRAC_PI_2;

use glam::{DQuat, DVec3};
use worldd_motion::{Shape, WalkState};
use worldd_schema::{NodeId, Transform};
use worldd_voxel::BlockPos;

use crate::world::*;

const SHIP: Option<NodeId> = Some(NodeId(1));

/// A deck from -5 to 5, with its top at the origin.
fn deck() -> Blocks {
    let mut deck = Blocks::default();
    deck.fill([-5, -1, -5], [4, -1, 4], "oak_planks");
    deck
}

fn aboard(at: impl Into<Transform>, blocks: Blocks) -> World {
    let (mut world, at) = (World::empty(), at.into());
    world.add(at, Kind::Blocks(blocks));
    world.put(at.point(DVec3::new(0.5, 0.5, 0.5))).rest();
    assert_eq!(world.walker.carrier(), SHIP);
    world
}

fn local(world: &World) -> DVec3 {
    world.walker.riding().unwrap().1.position
}

#[test]
fn a_rider_moves_and_turns_with_its_ship_and_stays_aboard_through_a_jump() {
    let mut world = aboard([0.0, 10.0, 0.0], deck());
    let footing = world.walker.underfoot().unwrap();
    assert_eq!(
        (footing.carrier, footing.cell, footing.state),
        (SHIP, Some(BlockPos::new(0, -1, 0)), id("oak_planks"))
    );
    (world.bodies.0[0].velocity, world.bodies.0[0].spin) = (EAST * 20.0, DVec3::Y * FRAC_PI_2);
    world.step(idle().jump(true));
    for _ in 1..60 {
        world.step(idle());
        assert_eq!(world.walker.carrier(), SHIP);
    }
    assert!(world.walker.is_at_rest());
    assert_eq!(local(&world), DVec3::new(0.5, 0.0, 0.5));
    assert_near(world.at().distance(DVec3::new(20.5, 10.0, -0.5)), 0.0, 1e-4);
    assert_near(world.walker.yaw(), FRAC_PI_2, 1e-3);
    assert_near(world.walker.yaw_offset(), FRAC_PI_2, 1e-3);
    assert_near(world.walker.riding().unwrap().1.yaw(), 0.0, 1e-3);

    // An old command's yaw still means the same way on the ship, and an absolute one the same way in the world.
    (world.bodies.0[0].velocity, world.bodies.0[0].spin) = (DVec3::ZERO, DVec3::ZERO);
    world.run(20, idle().moving(0.0, 1.0));
    assert!(local(&world).x == 0.5 && local(&world).z < -0.5);
    world.run(30, go(SOUTH));
    assert_near(world.walker.velocity().distance(SOUTH * 5.0), 0.0, 1e-2);
    assert_eq!(world.walker.yaw_offset(), 0.0);

    world.bodies.0[0].at.position.y += 100.0;
    assert_near(world.walker.transform(&world.bodies).position.y, 110.0, 1e-4);
    let alone = world.walker.without_carrier();
    assert_eq!((alone.position(), alone.carrier()), (world.at(), None));
    assert_eq!(alone.underfoot().unwrap().carrier, None);
}

#[test]
fn prediction_is_exact_wherever_an_upright_carrier_is_thought_to_be() {
    let mut blocks = deck();
    blocks.fill([-5, 0, -5], [4, 2, 4], "stone").fill([-4, 0, -4], [3, 2, 3], "air").fill(
        [1, 0, 1],
        [3, 0, 3],
        "oak_slab",
    );
    let mut boxed = World::empty();
    boxed.add_shape([0.0, 10.0, 0.0], Shape::cuboid([60.0, 1.0, 60.0]));
    boxed.put([0.0, 11.0, 0.0]).rest();
    for mut server in [aboard([0.0, 10.0, 0.0], blocks), boxed] {
        let mut client = server.clone();
        (server.bodies.0[0].velocity, server.bodies.0[0].spin) = (DVec3::new(3.0, 1.0, -7.0), DVec3::Y);
        client.bodies.0[0].at = Transform::at([29_000_000.3, 77.7, -5.1]).looking(2.0, 0.0);
        for step in 0..600 {
            let command = idle().looking(f64::from(step) / 40.0, 0.1).moving(0.3, 1.0).jump(step % 70 == 0);
            server.step(command);
            client.step(command);
            assert!(server.walker.carrier() == SHIP && client.walker.agrees_with(&server.walker), "{step}");
        }
        assert_ne!(client.walker, server.walker);
    }
}

#[test]
fn it_keeps_the_speed_of_a_carrier_that_it_leaves_or_that_goes() {
    let mut world = aboard([0.0, 100.0, 0.0], deck());
    world.bodies.0[0].velocity = EAST * 12.0;
    world.step(idle());
    let mut sunk = world.clone();
    sunk.bodies.0.clear();
    sunk.step(idle());
    assert!(sunk.walker.carrier().is_none() && sunk.at().distance(world.at()) < 0.3);
    assert_near(sunk.walker.velocity().x, 12.0, 0.2);
    world.until(go(SOUTH), |walker| walker.carrier().is_none());
    assert_near(world.walker.velocity().x, 12.0, 0.01);
}

#[test]
fn it_steps_between_ship_and_shore() {
    for (height, yaw, roll) in
        [(0.0, 0.0, 0.0), (0.3, 0.3, 0.0), (-0.3, 0.3, 0.0), (0.001, 0.1, 0.0), (0.0, 0.3, 0.05)]
    {
        let mut world = World::flat();
        world.blocks.fill([3, -1, -40], [40, -1, 40], "air");
        let rotation = DQuat::from_rotation_y(yaw) * DQuat::from_rotation_z(roll);
        world.add(Transform::at([8.0, height, 0.0]).rotated(rotation), Kind::Blocks(deck())).velocity =
            SOUTH * 0.2;
        for (direction, carrier) in [(EAST, SHIP), (WEST, None)] {
            let (start, mut changes) = (world.at().x, 0);
            for _ in 0..90 {
                let before = world.walker.carrier();
                world.step(go(direction));
                changes += u32::from(before != world.walker.carrier());
                assert!(
                    world.walker.on_ground() && !world.is_in_blocks(1e-4),
                    "{height} {yaw}: {}",
                    world.at()
                );
            }
            assert_eq!((world.walker.carrier(), changes), (carrier, 1), "{height} {yaw}");
            assert!((world.at().x - start).abs() > 6.5, "{height} {yaw}: {}", world.at());
        }
        assert_eq!(world.at().y, 0.0);
    }
}

#[test]
fn the_world_stops_a_rider_and_sweeps_it_off_its_ship() {
    let mut world = aboard(Transform::at([0.0, 10.0, 0.0]).looking(0.4, 0.0), deck());
    world.blocks.fill([3, 11, -30], [3, 12, 30], "glass_pane[north=true,south=true]");
    let mut walking = world.clone();
    walking.run(60, go(EAST));
    assert_near(walking.at().x, 3.4375 - 0.3, 0.005);
    assert_eq!(walking.walker.carrier(), SHIP);

    (world.bodies.0[0].velocity, world.steps_per_tick) = (EAST * 30.0, 4);
    for _ in 0..24 {
        world.step(idle());
        assert!(world.at().x < 3.15 || world.at().y < 9.3, "{}", world.at());
    }
    assert_eq!(world.walker.carrier(), None);

    let mut world = aboard([0.0, 10.0, 0.0], deck());
    (world.bodies.0[0].velocity, world.bounds.border) = (EAST, 3.0);
    world.run(200, go(EAST));
    assert_near(world.at().x, 2.7, 0.005);
}

#[test]
fn a_lift_neither_drops_its_rider_nor_leaves_it_behind() {
    for (steps_per_tick, speed) in [(1, 2.0), (4, 2.0), (1, 30.0), (4, 10.0)] {
        for is_blocks in [false, true] {
            let mut world = World::flat();
            world.steps_per_tick = steps_per_tick;
            match is_blocks {
                true => world.add([0.0, -1.0, 0.0], Kind::Blocks(deck())),
                false => world.add_shape([0.0, -1.1, 0.0], Shape::cuboid([3.0, 0.2, 3.0])),
            };
            for (velocity, steps) in [(speed, 120), (-speed, 60)] {
                world.bodies.0[0].velocity = DVec3::Y * velocity;
                for _ in 0..steps {
                    world.step(idle());
                    let top = world.bodies.0[0].at.position.y + if is_blocks { 0.0 } else { 0.1 };
                    assert_near(world.at().y, top.max(0.0), 0.02);
                    assert!(world.walker.on_ground());
                }
            }
            assert_eq!(world.walker.carrier(), SHIP);
            world.run(80, idle());
            assert_eq!(
                (world.at().y, world.walker.carrier()),
                (0.0, None),
                "the floor takes it off the lift"
            );
        }
    }
}

#[test]
fn it_rests_and_walks_on_a_rocking_deck() {
    let mut blocks = deck();
    blocks.fill([2, 0, -5], [4, 0, 4], "oak_slab").fill([4, 1, -5], [4, 2, 4], "stone");
    let rotation = DQuat::from_rotation_y(1.0) * DQuat::from_rotation_x(0.2) * DQuat::from_rotation_z(-0.1);
    let mut world = aboard(Transform::at([0.0, 10.0, 0.0]).rotated(rotation), blocks);
    let start = local(&world);
    for step in 0..600 {
        world.bodies.0[0].spin = DVec3::new(libm::cos(f64::from(step) / 20.0) * 0.3, 0.2, 0.0);
        world.step(idle());
        assert!(world.walker.on_ground() && local(&world).distance(start) < 0.08, "{}", local(&world));
    }
    world.bodies.0[0].spin = DVec3::ZERO;
    world.rest();
    let along = world.bodies.0[0].at.rotation * EAST;
    for _ in 0..50 {
        world.step(go(along));
        assert!(world.walker.on_ground());
    }
    assert!(local(&world).x > 3.2 && local(&world).x < 4.0, "{}", local(&world));
    assert_near(local(&world).y, 0.55, 0.1);
    world.rest();
}

#[test]
fn a_crate_carries_whichever_side_is_up() {
    for rotation in
        [DQuat::from_rotation_x(FRAC_PI_2), DQuat::from_rotation_z(FRAC_PI_2), DQuat::from_rotation_x(3.1)]
    {
        let mut world = World::empty();
        world.add_shape(Transform::at([0.0; 3]).rotated(rotation), Shape::cube(2.0));
        world.put([0.5, 2.0, 0.0]).rest();
        world.bodies.0[0].spin = DVec3::Y;
        world.run(60, idle());
        assert_near(world.walker.yaw(), 1.0, 1e-3);
        assert_near(
            world.walker.riding().unwrap().1.yaw().sin(),
            (1.0 - world.bodies.0[0].at.yaw()).sin(),
            1e-3,
        );
        assert_near(world.at().y, 1.0, 0.05);
    }
}

#[test]
fn a_swimmer_boards_by_a_ladder_and_the_hold_is_dry() {
    let mut ship = Blocks::default();
    ship.fill([0, -3, -3], [7, 2, 3], "oak_planks").fill([1, -2, -2], [6, 2, 2], "air");
    ship.fill([-1, -1, 0], [-1, 2, 0], "ladder[facing=west]");
    let mut world = World::empty();
    world.blocks.fill([-9, -9, -9], [19, -1, 9], "water");
    world.add(Transform::at([3.0, 0.0, 0.0]).looking(0.05, 0.0), Kind::Blocks(ship));
    world.put([0.5, -0.8, 0.5]).until(go(EAST).jump(true), WalkState::is_climbing);
    assert_eq!(world.walker.carrier(), SHIP);
    world.until(go(EAST), |walker| walker.position().x > 6.0);
    world.rest();
    assert!(world.at().y == -2.0 && !world.walker.is_swimming());
}

#[test]
fn a_rider_gets_out_of_new_blocks_of_the_ship_or_the_world() {
    let mut world = aboard(Transform::at([0.0, 10.0, 0.0]).looking(1.0, 0.0), deck());
    let mut buried = world.clone();
    let Kind::Blocks(ship) = &mut world.bodies.0[0].kind else { unreachable!() };
    ship.fill([-3, 0, -3], [3, 4, 3], "stone");
    world.rest();
    assert_eq!(local(&world).y, 5.0);
    buried.blocks.fill([-4, 10, -4], [4, 14, 4], "stone");
    buried.rest();
    assert_eq!((buried.at().y, buried.walker.carrier()), (15.0, None));
}
