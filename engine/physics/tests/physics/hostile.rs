//! A game's bad numbers.

use glam::{DQuat, DVec3};
use worldd_motion::{Push, Shape};
use worldd_physics::{Body, CastFilter, Joint, PhysicsError, Ray, Velocity};
use worldd_scene::{Random, Spawn};
use worldd_schema::{NodeId, Transform};

use crate::world::*;

const BAD: [f64; 5] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e300, -1e300];

#[track_caller]
fn assert_names<T: std::fmt::Debug>(result: Result<T, PhysicsError>, cause: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(cause), "{error:?} does not name {cause:?}");
}

#[test]
fn a_bad_body_is_left_out_with_its_reason_until_it_is_mended() {
    let mut world = World::flat();
    let [witness, id] = [0.5, 5.5].map(|x| world.add([x, 0.5, 0.5], cube()));
    let cases = BAD.into_iter().flat_map(|bad| {
        [
            (cube().mass(bad), "mass"),
            (cube().density(bad), "density"),
            (cube().friction(bad), "friction"),
            (cube().restitution(bad), "restitution"),
            (cube().damping(bad, 0.0), "linear_damping"),
            (cube().damping(0.0, bad), "angular_damping"),
            (cube().gravity_scale(bad), "gravity_scale"),
            (Body::dynamic(Shape::sphere(bad)), "radius"),
        ]
    });
    let more = [
        (cube().mass(0.0), "mass"),
        (cube().groups(0), "groups"),
        (Body::dynamic(Shape::cube(900.0)), "longest side"),
    ];
    for (body, cause) in cases.chain(more) {
        assert_names(body.check(), cause);
        *world.scene.get_mut(id).unwrap() = body;
        world.run(1);
        assert_names(world.physics.apply_impulse(id, DVec3::X, None), cause);
        assert_names(Err::<(), _>(world.physics.fault(id).unwrap().clone()), cause);
    }
    *world.scene.get_mut(id).unwrap() = cube();
    world.settle();
    assert_eq!((world.physics.fault(id), world.physics.mass(id).is_some()), (None, true));
    assert_at(world.at(witness), DVec3::splat(0.5), 0.01);
}

#[test]
fn a_bad_joint_is_left_out_with_its_reason() {
    let mut world = World::flat();
    let id = world.add([0.0, 0.5, 0.0], cube());
    let holder = world.spawn(Spawn::at([0.0; 3]).with(Joint::fixed(NodeId(999), id, DVec3::ZERO)));
    let hinge = || Joint::hinge(None, id, DVec3::ZERO, DVec3::Y);
    let cases = BAD.into_iter().flat_map(|bad| {
        [
            (Joint::hinge(None, id, [bad; 3], DVec3::Y), "anchor"),
            (hinge().limits(bad, 1.0), "limit"),
            (hinge().spring(0.0, bad, 0.0), "stiffness"),
            (hinge().motor(bad, 1.0), "speed"),
        ]
    });
    let more = [
        (Joint::hinge(None, id, DVec3::ZERO, DVec3::ZERO), "axis"),
        (Joint::hinge(None, id, [1e6, 0.0, 0.0], DVec3::Y), "second body"),
        (Joint::fixed(id, id, DVec3::ZERO), "different"),
        (Joint::fixed(None, id, DVec3::ZERO).motor(1.0, 1.0), "fixed"),
        (hinge().limits(1.0, 0.0), "upper limit"),
    ];
    for (joint, cause) in cases.chain(more) {
        *world.scene.get_mut(holder).unwrap() = joint;
        world.run(1);
        assert_names(Err::<(), _>(world.physics.fault(holder).unwrap().clone()), cause);
    }
    assert_at(world.at(id), v(0.0, 0.5, 0.0), 0.01);
}

#[test]
fn bad_pushes_velocities_and_ticks_move_nothing() {
    let mut world = World::flat();
    let [id, top] = [0.5, 1.5].map(|y| world.add([0.0, y, 0.0], cube()));
    let wall = world.add([9.0, 0.5, 0.0], Body::default());
    world.add_person(v(0.9, 0.0, 0.0));
    for bad in BAD {
        let (physics, vector) = (&mut world.physics, v(1.0, bad, 0.0));
        assert_names(physics.apply_force(id, vector, None), "a force");
        assert_names(physics.apply_impulse(id, DVec3::X, Some(vector)), "point");
        assert_names(physics.apply_torque(id, vector), "a torque");
        assert_names(physics.apply_angular_impulse(id, vector), "angular impulse");
        assert_names(physics.set_gravity(vector), "gravity");
        physics.push(Push { body: id, point: vector, velocity: DVec3::X }, 80.0);
        physics.push(Push { body: id, point: DVec3::ZERO, velocity: vector }, 80.0);
        physics.push(Push { body: id, point: DVec3::ZERO, velocity: DVec3::X }, bad);
        world.scene.get_mut::<Velocity>(id).unwrap().angular.x = bad * f64::INFINITY;
        (world.people.0[0].width, world.seconds) = (bad, bad);
        world.run(1);
        world.seconds = 1.0 / 60.0;
        world.run(1);
    }
    for other in [wall, NodeId(999)] {
        assert_eq!(world.physics.apply_impulse(other, DVec3::X, None), Err(PhysicsError::NotDynamic(other)));
    }
    world.settle();
    assert_at(world.at(top), v(0.0, 1.5, 0.0), 0.01);
    assert_eq!(world.velocity(id), Velocity::default());
}

#[test]
fn bad_queries_name_their_cause() {
    let (world, ball, all) = (World::flat(), Shape::sphere(1.0), CastFilter::all());
    let space = world.space();
    for bad in BAD {
        assert_names(space.ray(&Ray::new([bad; 3], DVec3::X, 1.0)), "origin");
        assert_names(space.ray_all(&Ray::new(DVec3::Y, DVec3::X, bad)), "reach");
        assert_names(space.ray_any(&Ray::new(DVec3::Y, [bad * 0.0; 3], 1.0)), "direction");
        assert_names(space.cast(&ball, DVec3::Y, DVec3::splat(bad), &all), "motion");
        assert_names(space.overlaps(&ball, [bad; 3], &all), "position");
        assert_names(space.overlaps(&Shape::cube(bad), DVec3::Y, &all), "side");
    }
    let mut turned = Transform::default();
    turned.rotation = DQuat::from_array([0.0; 4]);
    assert_names(space.overlaps(&ball, turned, &all), "rotation");
    assert_names(space.overlaps(&Shape::cube(1000.0), DVec3::Y, &all), "longest side");
    assert_names(space.overlaps(&Shape::Blocks, DVec3::Y, &all), "Blocks");
}

#[test]
fn values_at_their_limits_stay_finite_and_leave_other_bodies_alone() {
    for seed in 0..6 {
        let (mut world, mut random) = (World::flat(), Random::new(seed));
        let witness = world.add([-60.0, 0.5, -60.0], cube().groups(2).collides_with(Body::TERRAIN));
        let mut ids = Vec::new();
        for _ in 0..60 {
            let mut either = |a: f64, b: f64| if random.chance(0.5) { a } else { b };
            let shapes = [
                Shape::cube(either(0.001, 9.0)),
                Shape::sphere(either(0.001, 3.0)),
                Shape::capsule(0.001, 9.0),
                Shape::Blocks,
            ];
            let body =
                cube().mass(either(1e-6, 1e12)).friction(either(0.0, 100.0)).restitution(either(0.0, 1.0));
            let mut body = body
                .gravity_scale(either(-1e3, 1e3))
                .damping(either(0.0, 1e6), either(0.0, 1e6))
                .reports_contacts();
            let (wild, stiffness) = (v(either(1e18, -1.0), either(-1e18, 0.0), 3.0), either(1e-9, 1e15));
            body.shape = random.pick(&shapes).unwrap().clone();
            let spawn = Spawn::at([random.range(-2.0..2.0), 1.0, 0.0])
                .with(body)
                .blocks(structure([0; 3], [1; 3], "slime"));
            match (random.range(0..6), random.pick(&ids).copied(), random.pick(&ids).copied()) {
                (0, Some(id), _) => world.physics.apply_force(id, wild, Some(DVec3::splat(1e8))).unwrap(),
                (1, Some(id), _) => world.physics.apply_impulse(id, wild, Some(DVec3::ZERO)).unwrap(),
                (2, Some(id), _) => {
                    *world.scene.get_mut(id).unwrap() = Velocity::new(wild * 1e280).spinning(wild * 1e280)
                }
                (3, Some(id), other) => {
                    let joint = Joint::hinge(other, id, [4000.0, 0.0, 0.0], wild).spring(1.0, stiffness, 0.0);
                    world.scene.insert(id, joint.motor(1e3, f64::MAX)).unwrap();
                }
                _ => ids.push(world.spawn(spawn)),
            }
            world.run(1);
        }
        for id in ids {
            let velocity = world.velocity(id);
            assert!(
                velocity.linear.length() <= 440.0 && velocity.angular.length() < 50.0,
                "seed {seed}: {velocity:?}"
            );
        }
        assert_at(world.at(witness), v(-60.0, 0.5, -60.0), 0.01);
    }
}

#[test]
fn a_body_stops_at_the_end_of_all_space() {
    let mut world = World::flat();
    let id = world.throw([0.0, 16_300.0, 0.0], adrift(), v(0.0, 400.0, 0.0));
    let lift = world.throw([9.0, 16_300.0, 0.0], Body::kinematic(Shape::cube(1.0)), v(0.0, 400.0, 0.0));
    world.settle();
    assert!([id, lift].iter().all(|id| world.at(*id).y > 16_370.0));
}

#[test]
fn a_structure_that_will_not_merge_is_left_out() {
    let (mut world, mut blocks, stone) = (World::flat(), worldd_scene::Structure::new(), block("stone"));
    let cells = area([0; 3], [81; 3]).cells().filter(|at| (at.x + at.y + at.z) % 2 == 0);
    blocks.set_all(cells.map(|at| (at, stone))).unwrap();
    let id = world.spawn(Spawn::at([0.0; 3]).blocks(blocks).with(Body::dynamic(Shape::Blocks)));
    assert_names(world.physics.apply_torque(id, DVec3::X), "262144 boxes");
}
