//! Hinges, sliders and fixed joints.

use glam::{DQuat, DVec3};
use worldd_motion::Shape;
use worldd_physics::{Body, Joint, Velocity};
use worldd_scene::Spawn;
use worldd_schema::{NodeId, Transform};

use crate::world::*;

fn tie(world: &mut World, joint: Joint) -> NodeId {
    world.spawn(Spawn::at([0.0; 3]).with(joint))
}

#[test]
fn a_hinge_swings_about_its_anchor_and_stops_at_its_limit() {
    for centre in [0, 29_000_000] {
        let (mut world, pivot) = (World::flat_at(centre), v(centre.into(), 9.0, centre.into()));
        let [free, limited] = [0.0, 5.0].map(|z| world.add(pivot + v(3.0, 0.0, z), cube()));
        tie(&mut world, Joint::hinge(None, free, pivot, DVec3::Z));
        tie(&mut world, Joint::hinge(None, limited, pivot + v(0.0, 0.0, 5.0), DVec3::Z).limits(-0.5, 0.1));
        world.physics.apply_impulse(free, v(0.0, 0.0, 100.0), None).unwrap();
        let (leftmost, _) = world.range(120, |world| {
            assert_near((world.at(free) - pivot).length(), 3.0, 0.02);
            assert_near(world.at(free).z, pivot.z, 0.02);
            world.at(free).x - pivot.x
        });
        assert!(leftmost < -2.9);
        assert_at(world.rotation(limited).to_scaled_axis(), v(0.0, 0.0, -0.5), 0.01);
    }
}

#[test]
fn a_slider_keeps_to_its_axis_and_its_limits() {
    for centre in [0, 29_000_000] {
        let (mut world, start) = (World::flat_at(centre), v(centre.into(), 9.0, centre.into()));
        let id = world.add(Transform::at(start).looking(1.0, 0.0), cube());
        tie(&mut world, Joint::slider(None, id, start, [3.0, 4.0, 0.0]).limits(-2.5, 1.0));
        world.settle();
        assert_at(world.at(id) - start, v(-1.5, -2.0, 0.0), 0.01);
        assert!(world.rotation(id).abs_diff_eq(DQuat::from_rotation_y(1.0), 1e-3));
        world.physics.set_gravity(v(0.0, 20.0, 0.0)).unwrap();
        world.settle();
        assert_at(world.at(id) - start, v(0.6, 0.8, 0.0), 0.01);
    }
}

#[test]
fn a_fixed_joint_moves_two_bodies_as_one_until_it_goes() {
    let mut world = World::flat();
    let a = world.add(Transform::at([0.0, 9.0, 0.0]).looking(0.4, 0.0), adrift());
    let b = world.add(Transform::at([0.6, 9.3, 0.0]).rotated(DQuat::from_rotation_x(1.0)), adrift());
    let relative =
        |world: &World| world.scene.transform(b).unwrap().relative_to(world.scene.transform(a).unwrap());
    let (before, joint) = (relative(&world), tie(&mut world, Joint::fixed(a, b, [0.3, 0.0, 0.0])));
    world.physics.apply_impulse(a, v(0.0, 0.0, 200.0), None).unwrap();
    world.run(90);
    assert_at(relative(&world).position, before.position, 0.005);
    assert!(relative(&world).rotation.abs_diff_eq(before.rotation, 0.005));
    assert_near((world.velocity(a).linear + world.velocity(b).linear).z, 2.0, 1e-6);

    world.scene.destroy(joint);
    world.run(60);
    assert!(world.at(a).distance(world.at(b)) > 1.0);
}

#[test]
fn tied_bodies_collide_only_if_the_joint_says_so() {
    let mut world = World::flat();
    for (z, collides, height) in [(0.0, false, 0.5), (5.0, true, 4.0)] {
        let [post, id] =
            [(3.0, Body::default()), (20.0, cube())].map(|(y, body)| world.add([0.0, y, z], body));
        let joint = Joint::slider(post, id, DVec3::ZERO, DVec3::Y);
        tie(&mut world, if collides { joint.collides() } else { joint });
        world.settle();
        assert_near(world.at(id).y, height, 0.02);
    }
}

#[test]
fn springs_pull_as_hard_as_they_are_stiff() {
    let mut world = World::flat();
    let [hung, door] = [0.0, 5.0].map(|z| world.add([0.0, 9.0, z], cube()));
    tie(&mut world, Joint::slider(None, hung, [0.0, 9.0, 0.0], DVec3::Y).spring(0.5, 1000.0, 400.0));
    tie(&mut world, Joint::hinge(None, door, [0.0, 9.0, 5.0], DVec3::Y).spring(1.0, 400.0, 100.0));
    world.settle();
    assert_near(world.at(hung).y, 9.5 - 100.0 * GRAVITY / 1000.0, 0.03);
    assert_near(world.rotation(door).to_scaled_axis().y, 1.0, 0.03);
}

#[test]
fn motors_reach_their_speed_if_they_have_the_force() {
    let mut world = World::flat();
    let [wheel, creeper, weak, winch] = [0.0, 5.0, 10.0, 15.0].map(|z| world.add([0.0, 30.0, z], cube()));
    let rail = |id, z| Joint::slider(None, id, [0.0, 30.0, z], DVec3::Y);
    let axle = tie(&mut world, Joint::hinge(None, wheel, [0.0, 30.0, 0.0], DVec3::X).motor(3.0, 1e4));
    tie(&mut world, rail(creeper, 5.0).motor(0.02, 1e4));
    tie(&mut world, rail(weak, 10.0).motor(1.0, 1500.0));
    tie(&mut world, rail(winch, 15.0).motor(5.0, 3000.0).spring(0.0, 1000.0, 300.0));
    world.run(120);
    assert_at(world.velocity(wheel).angular, v(3.0, 0.0, 0.0), 0.01);
    assert_near(world.at(creeper).y, 30.04, 0.005);
    assert_near(world.velocity(weak).linear.y, -5.0 * 2.0, 0.1);
    assert_near(world.at(winch).y, 31.0, 0.1);

    world.scene.get_mut::<Joint>(axle).unwrap().motor.as_mut().unwrap().speed = -1.0;
    world.run(10);
    assert_near(world.velocity(wheel).angular.x, -1.0, 0.01);
}

#[test]
fn a_motor_stalls_at_a_limit_and_sleeps() {
    let mut world = World::flat();
    let door = world.add([1.0, 9.0, 0.0], Body::dynamic(Shape::cuboid([2.0, 2.0, 0.2])));
    tie(&mut world, Joint::hinge(None, door, [0.0, 9.0, 0.0], DVec3::Y).limits(0.0, 1.5).motor(2.0, 500.0));
    world.settle();
    assert_near(world.rotation(door).to_scaled_axis().y, 1.5, 0.02);
}

#[test]
fn a_joint_holds_again_with_the_same_zero_when_its_body_comes_back() {
    let mut world = World::flat();
    let id = world.add([0.0, 9.0, 0.0], cube());
    tie(&mut world, Joint::slider(None, id, [0.0, 9.0, 0.0], DVec3::Y).limits(-2.0, 0.0));
    world.settle();
    let mut saved = Vec::new();
    world.scene.export(id, &mut saved);
    world.scene.retire(id);
    world.run(3);
    world.scene.load(&saved).unwrap();
    world.scene.insert(id, Velocity::new([5.0, -5.0, 0.0])).unwrap();
    world.settle();
    assert_at(world.at(id), v(0.0, 7.0, 0.0), 0.01);
}
