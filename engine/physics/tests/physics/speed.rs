//! Fast things do not pass through others.

use glam::{DQuat, DVec3};
use worldd_motion::Shape;
use worldd_physics::{Body, Phase, Touched, Velocity};
use worldd_scene::{Random, Spawn};
use worldd_schema::Transform;

use crate::world::*;

#[test]
fn no_shape_tunnels_through_a_thin_floor_at_any_speed_or_tick_rate() {
    let (mut world, mut random) = (World::flat(), Random::new(5));
    world.fill([-40, 16, -40], [40, 16, 40], "carpet");
    let small = [Shape::sphere(0.05), Shape::cuboid([0.05, 2.0, 0.05]), Shape::capsule(0.1, 1.0)];
    for shape in every_shape().into_iter().chain(small) {
        for (speed, rate) in [(15.0, 60.0), (40.0, 60.0), (130.0, 15.0), (400.0, 60.0), (400.0, 20.0)] {
            world.seconds = 1.0 / rate;
            let turn = DQuat::from_scaled_axis(v(random.f64(), random.f64(), random.f64()) * 3.0);
            let from = Transform::at([random.f64(), random.range(18.0..22.0), random.f64()]).rotated(turn);
            let id = world.throw(from, Body::dynamic(shape.clone()), v(0.05, -1.0, 0.02) * speed);
            let (lowest, _) = world.range(rate as usize / 2, |world| world.at(id).y);
            assert!((16.0..18.0).contains(&lowest), "{shape:?} at {speed} got down to {lowest}");
            world.scene.destroy(id);
            world.run(1);
        }
    }
}

#[test]
fn a_fast_structure_stops_at_a_wall_and_at_a_single_post() {
    for wall in [([20, 0, -9], [20, 20, 9]), ([20, 0, 0], [20, 20, 0])] {
        let mut world = World::flat();
        world.fill(wall.0, wall.1, "stone");
        let ship = Spawn::at([0.0, 8.0, 0.0]).blocks(structure([0, 0, -4], [0, 2, 4], "stone"));
        let id = world.spawn(ship.with(Body::dynamic(Shape::Blocks)).with(Velocity::new([300.0, 0.0, 0.0])));
        let (_, farthest) =
            world.range(20, |world| world.scene.transform(id).unwrap().point(v(0.5, 1.5, 0.5)).x);
        assert_near(farthest, 19.5, 0.1);
    }
}

#[test]
fn a_bullet_strikes_thin_bodies_of_every_kind_and_structures() {
    let plate = Shape::cuboid([0.05, 4.0, 4.0]);
    let sheet = Shape::mesh([[0.0, -4.0, -4.0], [0.0, 4.0, -4.0], [0.0, 0.0, 6.0]], [[0, 1, 2]]);
    let floating = |shape| Body::dynamic(shape).gravity_scale(0.0).mass(1e4);
    let targets = [
        Body::fixed(plate.clone()),
        Body::kinematic(plate.clone()),
        floating(plate),
        Body::fixed(sheet),
        floating(Shape::Blocks),
    ];
    for target in targets {
        let mut world = World::flat();
        let blocks = structure([0, -2, -2], [0, 1, 1], "stone");
        let target = world.spawn(Spawn::at([20.0, 10.0, 0.0]).with(target).blocks(blocks));
        world.settle();
        let bullet = Body::dynamic(Shape::sphere(0.05)).gravity_scale(0.0).reports_contacts();
        let id = world.throw([1.0, 10.3, 0.3], bullet, v(390.0, 0.0, 0.0));
        world.run(10);
        assert_near(world.at(id).x, 19.93, 0.1);
        assert_eq!(world.contacts[0].other.node(), Some(target));
    }
}

#[test]
fn two_fast_bodies_meet_head_on() {
    let mut world = World::flat();
    let [a, b] =
        [-1.0, 1.0].map(|side| world.throw([side * 21.0, 9.0, 0.0], adrift(), v(-side * 300.0, 0.0, 0.0)));
    world.run(10);
    assert!(world.at(b).x - world.at(a).x > 0.9);
    assert_at(world.velocity(a).linear + world.velocity(b).linear, DVec3::ZERO, 1e-6);
    assert!(world.velocity(a).linear.x < 1.0);
}

#[test]
fn a_fast_kinematic_body_drives_a_sleeper_before_it() {
    let mut world = World::flat();
    let id = world.add([0.0, 9.0, 0.0], adrift());
    world.settle();
    let bat =
        world.throw([-21.0, 9.0, 0.0], Body::kinematic(Shape::cuboid([0.2, 3.0, 3.0])), v(200.0, 0.0, 0.0));
    let (least, _) = world.range(15, |world| world.at(id).x - world.at(bat).x);
    assert!(least > 0.4 && world.velocity(id).linear.x > 199.0, "the gap was {least}");
}

#[test]
fn cargo_rides_a_fast_ship_unharmed() {
    let mut world = World::flat();
    let ship = Spawn::at([-50.0, 9.0, 0.0]).blocks(structure([-9, -1, -3], [9, -1, 3], "stone"));
    let ship = world.spawn(ship.with(Body::kinematic(Shape::Blocks)).with(Velocity::new([60.0, 0.0, 0.0])));
    let cargo = [0.0, 1.0].map(|x| world.throw([x - 50.0, 9.5, 0.0], cube(), v(60.0, 0.0, 0.0)));
    world.run(90);
    assert_at(world.at(cargo[0]) - world.at(ship), v(0.0, 0.5, 0.0), 0.02);
    assert_at(world.at(cargo[1]) - world.at(ship), v(1.0, 0.5, 0.0), 0.02);
}

#[test]
fn a_sensor_notices_a_bullet_that_is_never_in_it() {
    let mut world = World::flat();
    let gate = world.add([10.0, 9.0, 0.0], Body::sensor(Shape::cuboid([0.1, 3.0, 3.0])));
    let id = world.throw([0.0, 9.0, 0.0], adrift(), v(400.0, 0.0, 0.0));
    world.run(4);
    assert_eq!(world.news(), [Phase::Began, Phase::Ended].map(|phase| (phase, gate, Touched::Body(id))));
    assert_near(world.at(id).x, 400.0 * 4.0 / 60.0, 1e-6);
}
