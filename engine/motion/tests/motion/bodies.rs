//! Walking into and onto shapes and other characters.

use glam::{DQuat, DVec3};
use worldd_motion::{Primitive, Shape, WalkState};
use worldd_schema::{NodeId, Transform};

use crate::world::*;

fn corners(half: DVec3) -> impl Iterator<Item = DVec3> {
    (0..8).map(move |n| half * DVec3::from([1, 2, 4].map(|bit| if n & bit == 0 { -1.0 } else { 1.0 })))
}

/// Each reaches 1 from its origin along every axis.
pub fn every_shape() -> [Shape; 6] {
    let sides = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]];
    let halves = [-0.5, 0.5].map(|x| ([x, 0.0, 0.0], Primitive::cuboid([1.0, 2.0, 2.0])));
    [
        Shape::cube(2.0),
        Shape::sphere(1.0),
        Shape::capsule(0.999, 2.0),
        Shape::hull(corners(DVec3::ONE)),
        Shape::mesh(corners(DVec3::ONE), sides.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]])),
        Shape::compound(halves),
    ]
}

#[test]
fn every_shape_stops_it_is_pushed_and_can_be_stood_on() {
    for shape in every_shape() {
        let mut world = World::flat();
        world.add_shape([5.0, 1.0, 0.5], shape.clone());
        let push = (0..100).find_map(|_| world.step(go(EAST)).pushed).unwrap();
        assert_eq!(push.body, NodeId(1));
        assert_near(push.velocity.distance(EAST * 5.0), 0.0, 0.02);
        assert_near(push.point.with_y(0.0).distance(DVec3::new(4.0, 0.0, 0.5)), 0.0, 0.01);
        assert!(matches!(shape, Shape::Mesh { .. }) || push.point.y == 1.0);
        world.run(5, go(EAST));
        assert_near(world.at().x, 3.7, 0.005);
        world.rest();

        world.walker.knock_back(EAST * 240.0);
        world.step(idle());
        assert!(world.at().x < 3.71, "{shape:?}");
        world.put([5.1, 60.0, 0.5]).rest();
        assert_near(world.at().y, 2.0, 0.005);
        assert_eq!(world.walker.underfoot().map(|it| (it.carrier, it.cell)), Some((Some(NodeId(1)), None)));
    }
}

#[test]
fn it_keeps_up_with_a_body_that_gives_way() {
    let mut world = World::flat();
    world.add_shape([2.0, 0.5, 0.5], Shape::cube(1.0)).velocity = EAST * 2.0;
    world.run(60, go(EAST));
    let push = world.step(go(EAST)).pushed.unwrap();
    assert_near(world.walker.velocity().x, 2.0, 1e-3);
    assert_near(push.velocity.x, 0.6, 1e-3);
}

#[test]
fn a_moving_body_shoves_it_but_never_into_blocks() {
    for shape in every_shape() {
        let mut world = World::flat();
        world.steps_per_tick = 4;
        world.blocks.fill([6, 0, -9], [6, 5, 9], "stone");
        world.add_shape([-2.0, 1.0, 0.5], shape.clone()).velocity = EAST * 3.0;
        world.run(80, idle());
        assert_near(world.at().x, 3.3, 0.01);
        for _ in 0..120 {
            world.step(idle());
            assert!(!world.is_in_blocks(1e-4) && world.at().x < 6.0 && world.at().y >= 0.0, "{shape:?}");
        }
    }
    let mut world = World::flat();
    world.add_shape([0.6, 4.0, 0.5], Shape::cube(1.0)).velocity = DVec3::NEG_Y * 3.5;
    world.run(60, idle());
    assert_near(world.at().distance(DVec3::new(-0.2, 0.0, 0.5)), 0.0, 0.01);
}

#[test]
fn it_crosses_the_seams_of_a_mesh_at_full_speed() {
    let points =
        (0..21 * 21).map(|n| DVec3::new(f64::from(n % 21), f64::from(n % 21) * 0.3, f64::from(n / 21)));
    let squares = (0..20 * 21).filter(|n| n % 21 != 20);
    let mut world = World::empty();
    world.add_shape(
        [0.0; 3],
        Shape::mesh(points, squares.flat_map(|n| [[n, n + 21, n + 1], [n + 1, n + 21, n + 22]])),
    );
    world.put([2.0, 2.0, 2.0]).rest();
    for direction in [EAST + SOUTH * 0.3, WEST, SOUTH] {
        world.run(30, go(direction));
        for _ in 0..100 {
            let before = world.at();
            world.step(go(direction));
            assert!(world.walker.on_ground());
            assert_near((world.at() - before).with_y(0.0).length(), 5.0 / 60.0, 1e-3);
        }
        world.rest();
    }
}

#[test]
fn it_walks_up_a_gentle_slope_and_slides_off_a_steep_one() {
    for (angle, climbs) in [(0.7, true), (1.1, false)] {
        for shape in [Shape::cuboid([20.0, 0.2, 6.0]), Shape::hull(corners(DVec3::new(10.0, 0.1, 3.0)))] {
            let mut world = World::flat();
            world.add_shape(Transform::at([3.0, 0.0, 0.0]).rotated(DQuat::from_rotation_z(angle)), shape);
            assert_eq!(world.run(80, go(EAST)) > 2.0, climbs, "{angle}: {}", world.at());
            assert_eq!(world.run(20, go(EAST).jump(true)) > 2.0, climbs);
            world.put([5.0, 8.0, 0.0]).rest();
            assert_eq!(world.at().y > 0.0, climbs);
        }
    }
}

#[test]
fn it_can_jump_when_wedged_between_steep_sides() {
    let mut world = World::empty();
    for angle in [-1.1, 1.1] {
        world.add_shape(
            Transform::at([0.0; 3]).rotated(DQuat::from_rotation_z(angle)),
            Shape::cuboid([20.0, 0.2, 6.0]),
        );
    }
    world.put([0.3, 5.0, 0.0]).rest();
    let height = world.at().y;
    assert!(world.run(20, idle().jump(true)) > height + 1.0);
}

#[test]
fn characters_block_only_those_that_ask() {
    let mut world = World::flat();
    world.add([3.0, 0.0, 0.5], Kind::Character);
    let mut ghost = world.clone();
    ghost.run(60, go(EAST));
    assert!(ghost.at().x > 4.0);

    world.settings.blocks_characters = true;
    assert!((0..60).all(|_| world.step(go(EAST)).pushed.is_none()));
    assert_near(world.at().x, 2.4, 0.005);
    world.put([3.0, 0.0, 0.5]).rest();
    assert_near(world.at().distance(DVec3::new(3.0, 0.0, 0.5)), 0.6, 0.005);
    world.put([3.0, 4.0, 0.5]).until(idle(), WalkState::on_ground);
    assert_near(world.at().y, 1.8, 0.005);
    assert_eq!(world.walker.carrier(), None);
}
