//! Shapes, masses, forces, kinds and groups, and how bodies follow the scene.

use std::f64::consts::PI;

use glam::DVec3;
use worldd_motion::Shape;
use worldd_physics::{Body, BodyKind, Velocity};
use worldd_scene::Spawn;

use crate::world::*;

#[test]
fn each_shape_rests_on_blocks_and_on_a_body_and_bears_one() {
    for shape in every_shape() {
        let mut world = World::flat();
        world.add([10.0, 0.5, 0.0], Body::fixed(Shape::cuboid([6.0, 1.0, 6.0])));
        world.add([20.0, 0.5, 0.0], Body::fixed(shape.clone()));
        let [low, high] = [0.0, 10.0].map(|x| world.add([x, 3.0, 0.0], Body::dynamic(shape.clone())));
        let borne = world.add([20.0, 1.6, 0.0], cube());
        world.run(45);
        assert_at(world.at(low), v(0.0, 0.5, 0.0), 0.05);
        assert_at(world.at(high), v(10.0, 1.5, 0.0), 0.05);
        assert_near(world.at(borne).y, 1.5, 0.05);
    }
}

#[test]
fn mass_follows_from_shape_and_density_unless_it_is_given() {
    let mut world = World::flat();
    let [_, _, _, barrel, mesh, _] = every_shape();
    let sheet = Shape::mesh([[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [0.0, 0.0, 1.0]], [[0, 1, 2]]);
    let volumes = [
        (Shape::cuboid([1.0, 2.0, 3.0]), 6.0),
        (Shape::sphere(1.0), PI * 4.0 / 3.0),
        (Shape::capsule(1.0, 3.0), PI * 7.0 / 3.0),
        (barrel, 3.0 * 0.36),
        (mesh, 1.0),
        (sheet, 0.04),
    ];
    for (shape, volume) in volumes {
        let id = world.add([0.0, 9.0, 0.0], Body::dynamic(shape).density(10.0));
        assert_near(world.physics.mass(id).unwrap(), volume * 10.0, 1e-6);
    }
    let [given, fixed] = [cube().mass(7.0), Body::default()].map(|body| world.add([0.0, 9.0, 0.0], body));
    assert_near(world.physics.mass(given).unwrap(), 7.0, 1e-9);
    assert_eq!(world.physics.mass(fixed), None);
}

#[test]
fn impulses_act_at_once_and_forces_for_one_tick() {
    for rate in [60.0, 15.0] {
        let mut world = World::flat();
        world.seconds = 1.0 / rate;
        let [struck, clipped, pushed, turned] =
            [0.0, 5.0, 10.0, 15.0].map(|z| world.add([0.0, 9.0, z], adrift().mass(6.0)));
        world.settle();
        world.physics.apply_impulse(struck, v(12.0, 0.0, 0.0), None).unwrap();
        world.physics.apply_angular_impulse(struck, v(0.0, 3.0, 0.0)).unwrap();
        assert_at(world.physics.velocity(struck).unwrap().linear, v(2.0, 0.0, 0.0), 1e-9);
        world.physics.apply_impulse(clipped, v(6.0, 0.0, 0.0), Some(v(0.0, 9.0, 5.5))).unwrap();
        world.physics.apply_force(pushed, v(6.0 * rate, 0.0, 0.0), Some(v(0.0, 9.0, 10.5))).unwrap();
        world.physics.apply_torque(turned, v(0.0, 3.0 * rate, 0.0)).unwrap();
        world.run(5);
        // The inertia of each is 1.
        for (id, speed) in [(struck, 2.0), (clipped, 1.0), (pushed, 1.0), (turned, 0.0)] {
            assert_at(world.velocity(id).linear, v(speed, 0.0, 0.0), 1e-6);
            assert_at(world.velocity(id).angular, v(0.0, 3.0, 0.0), 1e-6);
        }
    }
}

#[test]
fn damping_gravity_and_restitution_count() {
    let mut world = World::flat();
    let damped = Spawn::at([0.0, 9.0, 0.0]).with(adrift().damping(1.0, 2.0));
    let damped = world.spawn(damped.with(Velocity::new([4.0, 0.0, 0.0]).spinning([0.0, 4.0, 0.0])));
    let light = world.add([0.0, 20.0, 5.0], cube().gravity_scale(0.25));
    let cue = world.throw([0.0, 9.0, 10.0], adrift().restitution(1.0), v(5.0, 0.0, 0.0));
    let struck = world.add([3.0, 9.0, 10.0], adrift());
    world.run(60);
    assert_near(world.velocity(damped).linear.x, 4.0 * 0.368, 0.03);
    assert_near(world.velocity(damped).angular.y, 4.0 * 0.135, 0.03);
    assert_near(world.velocity(light).linear.y, -GRAVITY / 4.0, 1e-6);
    assert_near(world.velocity(cue).linear.x, 0.0, 0.3);
    assert_near(world.velocity(struck).linear.x, 5.0, 0.3);

    world.run(200);
    assert!(world.physics.is_sleeping(light));
    world.physics.set_gravity(v(0.0, 8.0, 0.0)).unwrap();
    world.run(30);
    assert_near(world.velocity(light).linear.y, 1.0, 0.05);
}

#[test]
fn bodies_collide_only_if_each_meets_the_others_group() {
    let mut world = World::flat();
    world.add([0.0, 2.0, 0.0], Body::fixed(Shape::cuboid([30.0, 1.0, 4.0])).groups(2).collides_with(1 | 8));
    let cases = [
        (cube(), 3.0),
        (cube().groups(4), 0.5),
        (cube().collides_with(!2), 0.5),
        (cube().groups(4 | 8), 3.0),
    ];
    let ids: Vec<_> =
        (0..).zip(&cases).map(|(i, case)| world.add([f64::from(i * 2), 30.0, 0.0], case.0.clone())).collect();
    let ghost = world.add([-20.0, 1.0, 0.0], cube().collides_with(!Body::TERRAIN));
    world.run(150);
    ids.iter().zip(cases).for_each(|(id, (_, height))| assert_near(world.at(*id).y, height, 0.02));
    assert!(world.at(ghost).y < -40.0);
}

#[test]
fn a_kinematic_body_carries_its_load_however_it_is_moved() {
    for (way, rate) in [("velocity", 60.0), ("transform", 60.0), ("parent", 60.0), ("transform", 20.0)] {
        let mut world = World::flat();
        world.seconds = 1.0 / rate;
        let parent = world.spawn(Spawn::at([0.0, 5.0, 0.0]));
        let lift = world
            .spawn(Spawn::at([0.0; 3]).parent(parent).with(Body::kinematic(Shape::cuboid([4.0, 1.0, 4.0]))));
        let load = world.add([0.0, 6.0, 0.0], cube());
        world.settle();
        let velocity = v(1.0, 0.5, 0.0);
        for _ in 0..2 * rate as usize {
            let next = world.at(lift) + velocity / rate;
            match way {
                "velocity" => world.scene.insert(lift, Velocity::new(velocity)),
                "transform" => world.scene.set_transform(lift, next),
                _ => world.scene.set_transform(parent, next),
            }
            .unwrap();
            world.run(1);
        }
        assert_at(world.at(lift), v(2.0, 6.0, 0.0), 1e-9);
        assert_at(world.physics.velocity(lift).unwrap().linear, velocity, 1e-6);
        assert_at(world.at(load), v(2.0, 7.0, 0.0), 0.06);

        world.scene.remove::<Velocity>(lift);
        world.settle();
        world.scene.teleport(lift, [6.0, 6.0, 0.0]).unwrap();
        world.settle();
        assert_at(world.at(load), v(2.0, 0.5, 0.0), 0.1);
    }
}

#[test]
fn a_body_follows_changes_to_its_traits() {
    let mut world = World::flat();
    let [shelf, id] = [(3.0, Body::default()), (4.0, cube())].map(|(y, body)| world.add([0.0, y, 0.0], body));
    world.settle();
    world.scene.get_mut::<Body>(id).unwrap();
    world.scene.get_mut::<Velocity>(id).unwrap();
    world.run(1);
    assert!(world.physics.is_sleeping(id), "a write that changes nothing wakes nothing");

    world.scene.remove::<Body>(shelf);
    world.run(10);
    let speed = world.velocity(id).linear.y;
    assert_near(speed, -GRAVITY / 6.0, 0.4);
    world.scene.get_mut::<Body>(id).unwrap().shape = Shape::sphere(0.25);
    world.run(1);
    assert_near(world.velocity(id).linear.y, speed - GRAVITY / 60.0, 1e-6);
    world.settle();
    assert_near(world.at(id).y, 0.25, 0.01);

    world.scene.get_mut::<Velocity>(id).unwrap().linear.y = 10.0;
    world.run(10);
    world.scene.get_mut::<Body>(id).unwrap().kind = BodyKind::Static;
    let stopped = world.at(id);
    world.run(10);
    assert!(stopped.y > 1.5 && world.at(id) == stopped);
    world.scene.destroy(id);
    world.run(2);
    assert!(world.physics.is_empty());
}

#[test]
fn a_dynamic_parent_takes_along_only_the_children_that_are_not_dynamic() {
    let mut world = World::flat();
    let parent = world.throw([0.0, 9.0, 0.0], adrift(), v(3.0, 0.0, 0.0));
    let mut child = |at: [f64; 3], body| world.spawn(Spawn::at(at).parent(parent).with(body));
    let (free, bolted) =
        (child([0.0, 0.0, 5.0], adrift()), child([0.0, 0.5, 0.0], Body::kinematic(Shape::cube(1.0))));
    world.run(60);
    assert_at(world.at(parent), v(3.0, 9.0, 0.0), 1e-6);
    assert_at(world.at(bolted), v(3.0, 9.5, 0.0), 1e-6);
    assert_at(world.at(free), v(0.0, 9.0, 5.0), 1e-6);
}

#[test]
fn a_body_that_is_unloaded_and_loaded_goes_on_as_it_was() {
    let mut world = World::flat();
    let id = world.throw([0.0, 9.0, 0.0], adrift().mass(3.0), v(2.0, 0.0, 0.0));
    world.run(30);
    let mut saved = Vec::new();
    world.scene.export(id, &mut saved);
    world.scene.retire(id);
    world.scene.remove_retired();
    world.add([30.0, 0.5, 0.0], Body::default());
    world.run(30);
    world.scene.load(&saved).unwrap();
    world.run(30);
    assert_at(world.at(id), v(2.0, 9.0, 0.0), 1e-6);
    assert_near(world.physics.mass(id).unwrap(), 3.0, 1e-9);
}

#[test]
fn moved_lists_where_solid_bodies_came_went_and_moved() {
    let mut world = World::flat();
    let id = world.add([0.0, 5.0, 0.0], Body::default());
    world.add([9.0, 5.0, 0.0], Body::sensor(Shape::cube(1.0)));
    let place = |at: DVec3| (id, at - 0.5, at + 0.5);
    world.run(1);
    assert_eq!(world.physics.moved(), [place(v(0.0, 5.0, 0.0))]);
    world.run(1);
    assert_eq!(world.physics.moved(), []);
    world.scene.set_transform(id, [4.0, 5.0, 0.0]).unwrap();
    world.scene.destroy(id);
    world.run(1);
    assert_eq!(world.physics.moved(), [place(v(0.0, 5.0, 0.0)), place(v(4.0, 5.0, 0.0))]);
    world.run(1);
    assert_eq!(world.physics.moved(), [place(v(4.0, 5.0, 0.0))]);
}
