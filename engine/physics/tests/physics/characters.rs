//! Characters and bodies.

use glam::DVec3;
use worldd_motion::{Push, Shape, Solids, WalkCommand, WalkSettings, WalkState};
use worldd_physics::{Body, Phase, Touched, Velocity};
use worldd_scene::Spawn;
use worldd_schema::Transform;

use crate::world::*;

/// Runs the first person by the real controller, as a room does.
fn walk(world: &mut World, state: &mut WalkState, command: WalkCommand, ticks: usize) {
    let settings = WalkSettings::default();
    for _ in 0..ticks {
        let stepped = worldd_motion::step(
            state,
            command,
            &settings,
            world.terrain(),
            &world.physics.solids(&world.scene),
        );
        if let Some(push) = stepped.unwrap().pushed {
            world.physics.push(push, settings.mass);
        }
        let person = &mut world.people.0[0];
        (person.feet, person.velocity, person.carrier) =
            (state.position(), state.velocity(), state.carrier());
        world.run(1);
    }
}

fn walker(world: &mut World, feet: DVec3) -> WalkState {
    world.add_person(feet);
    WalkState::new(Transform::at(feet))
}

#[test]
fn a_walker_pushes_a_crate_but_not_a_boulder() {
    for (mass, moves) in [(20.0, true), (100.0, true), (5000.0, false)] {
        let mut world = World::flat();
        let id = world.add([2.0, 0.5, 0.0], cube().mass(mass));
        world.settle();
        let mut state = walker(&mut world, DVec3::ZERO);
        walk(&mut world, &mut state, WalkCommand::toward(DVec3::X), 180);
        let (at, feet) = (world.at(id), state.position());
        assert!(if moves { at.x > 3.5 } else { at.x < 2.02 }, "{mass} kg got to {at}");
        assert!(feet.x < at.x - 0.7 && at.x < feet.x + 2.0, "the walker is at {feet} and {mass} kg at {at}");
    }
}

#[test]
fn a_push_shares_the_lost_speed_by_mass() {
    let mut world = World::flat();
    let body = world.add([0.0, 9.0, 0.0], adrift().mass(20.0));
    world.physics.push(Push { body, point: v(-0.5, 9.0, 0.0), velocity: v(5.0, 0.0, 0.0) }, 80.0);
    world.run(1);
    assert_at(world.velocity(body).linear, v(4.0, 0.0, 0.0), 1e-9);
}

#[test]
fn a_rider_goes_with_a_dynamic_carrier_and_does_not_hold_it_down() {
    let mut world = World::flat();
    let raft = Spawn::at([0.0, 5.0, 0.0]).blocks(structure([-2, -1, -2], [1, -1, 1], "stone"));
    let raft = world.spawn(raft.with(Body::dynamic(Shape::Blocks).gravity_scale(0.0)));
    let mut state = walker(&mut world, v(0.0, 5.0, 0.0));
    walk(&mut world, &mut state, WalkCommand::default(), 10);
    assert_eq!(state.carrier(), Some(raft));
    world.scene.insert(raft, Velocity::new([2.0, 3.0, 0.0])).unwrap();
    walk(&mut world, &mut state, WalkCommand::default(), 60);
    assert_at(world.at(raft), v(2.0, 8.0, 0.0), 0.02);
    assert_at(state.transform(&world.physics.solids(&world.scene)).position, world.at(raft), 0.02);
}

#[test]
fn a_character_stops_what_is_thrown_at_it() {
    for speed in [5.0, 30.0, 300.0] {
        let mut world = World::flat();
        let person = world.add_person(v(5.0, 0.0, 0.0));
        let ball = Body::dynamic(Shape::sphere(0.2)).gravity_scale(0.0).reports_contacts();
        let ghost =
            world.throw([0.0, 0.5, 0.0], ball.clone().collides_with(!Body::CHARACTERS), v(speed, 0.0, 0.0));
        let id = world.throw([0.0, 1.2, 0.0], ball, v(speed, 0.0, 0.0));
        world.run(90);
        assert!(world.at(id).x < 4.6 && world.at(ghost).x > 7.0, "at {speed} it got to {}", world.at(id));
        assert_eq!(world.news()[0], (Phase::Began, id, Touched::Character(person)));
    }
}

#[test]
fn a_crate_sleeps_on_a_head_until_that_goes() {
    for is_gone in [false, true] {
        let mut world = World::flat();
        world.add_person(DVec3::ZERO);
        let id = world.add([0.0, 4.0, 0.0], cube());
        world.settle();
        assert_eq!(world.range(100, |world| world.physics.awake_count() as f64).1, 0.0);
        assert_at(world.at(id), v(0.0, 2.3, 0.0), 0.02);
        world.people.0[0].feet.x = 1.5;
        world.people.0.retain(|_| !is_gone);
        world.settle();
        assert_near(world.at(id).y, 0.5, 0.02);
    }
}

#[test]
fn a_ship_shoves_a_walker_aside() {
    let mut world = World::flat();
    let mut state = walker(&mut world, v(3.0, 0.0, 0.0));
    let ship = Body::dynamic(Shape::cuboid([2.0, 2.0, 6.0])).mass(1e5).friction(0.0);
    let id = world.throw([0.0, 1.0, 0.0], ship, v(4.0, 0.0, 0.0));
    walk(&mut world, &mut state, WalkCommand::default(), 120);
    assert!(
        world.at(id).x > 7.5 && state.position().x > world.at(id).x + 1.1,
        "{} {}",
        world.at(id),
        state.position()
    );
}

#[test]
fn solids_are_the_bodies_that_stop_characters() {
    let mut world = World::flat();
    let kinds =
        [Body::default(), Body::sensor(Shape::cube(1.0)), Body::default().collides_with(Body::BODIES)];
    let [wall, sensor, curtain] = kinds.map(|body| world.add([0.0, 5.0, 0.0], body));
    world.add([3.0, 5.0, 0.0], Body::default());
    let (solids, mut found) = (world.physics.solids(&world.scene), Vec::new());
    solids.near(v(-1.0, 4.0, -1.0), v(1.0, 6.0, 1.0), &mut |solid| found.push(solid.id));
    assert_eq!(found, [wall]);
    assert_eq!([wall, sensor, curtain].map(|id| solids.get(id).is_some()), [true, false, false]);
}
