//! What a game hears of contacts and sensors.

use std::collections::BTreeSet;

use glam::DVec3;
use worldd_motion::Shape;
use worldd_physics::Phase::{Began, Ended, Persisted};
use worldd_physics::{Body, Touched};
use worldd_scene::{Random, Spawn};

use crate::world::*;

#[test]
fn a_contact_with_a_block_begins_persists_and_ends() {
    for rate in [60.0, 20.0] {
        let mut world = World::flat();
        world.seconds = 1.0 / rate;
        let id = world.add([2.5, 3.0, -3.5], Body::dynamic(Shape::cube(0.8)).mass(100.0).reports_contacts());
        world.add([9.5, 3.0, -3.5], cube());
        world.settle();
        let (first, rest) = world.contacts.split_first().unwrap();
        assert_eq!(
            (first.phase, first.node, first.cell, first.other),
            (Began, id, None, cell(None, [2, -1, -4]))
        );
        assert!(first.impulse > 800.0 && !first.sensor, "{first:?}");
        assert!(
            rest.len() >= 9
                && rest.iter().all(|contact| (contact.phase, contact.other) == (Persisted, first.other))
        );
        let resting = rest[rest.len() - 3];
        assert_near(resting.impulse, 100.0 * GRAVITY / rate, 1.0);
        assert_at(resting.point, v(2.5, 0.0, -3.5), 0.05);
        assert_at(resting.normal, DVec3::Y, 1e-9);

        world.contacts.clear();
        world.run(10);
        assert_eq!(world.contacts, [], "sleepers report nothing");
        world.physics.apply_impulse(id, v(0.0, 800.0, 0.0), None).unwrap();
        world.run(3);
        assert_eq!(world.news(), [(Ended, id, cell(None, [2, -1, -4]))]);
    }
}

#[test]
fn a_rolling_ball_names_each_cell_in_turn() {
    let mut world = World::flat();
    world.throw([0.5, 0.5, 0.5], Body::dynamic(Shape::sphere(0.5)).reports_contacts(), v(5.0, 0.0, 0.0));
    world.run(60);
    let began = world.news().into_iter().filter(|news| news.0 == Began).map(|news| news.2);
    assert_eq!(began.take(4).collect::<Vec<_>>(), [0, 1, 2, 3].map(|x| cell(None, [x, -1, 0])));
}

#[test]
fn both_bodies_hear_and_a_contact_ends_when_either_goes() {
    let mut world = World::flat();
    let shelf = world.add([0.0, 5.0, 0.0], Body::default().reports_contacts());
    let id = world.add([0.0, 6.5, 0.0], cube().reports_contacts());
    world.settle();
    assert_at(world.contacts[0].normal, DVec3::NEG_Y, 1e-3);
    assert_at(world.contacts[1].normal, DVec3::Y, 1e-3);
    let both = |phase| [(phase, shelf, Touched::Body(id)), (phase, id, Touched::Body(shelf))];
    assert_eq!(world.news(), both(Began));

    world.scene.get_mut::<Body>(id).unwrap().friction = 0.9;
    world.settle();
    assert_eq!(world.news(), [], "a body that is made anew keeps its contacts");
    world.scene.destroy(shelf);
    world.run(2);
    assert_eq!(world.news(), both(Ended));
}

#[test]
fn contacts_name_the_cells_of_structures_in_their_own_grids() {
    let mut world = World::flat();
    let mut blocks = structure([-2, 1, -2], [2, 1, 2], "stone");
    blocks.set([0, 0, 0].into(), block("stone")).unwrap();
    let place = worldd_schema::Transform::at([10.0, 0.0, 5.0]).looking(std::f64::consts::PI, 0.0);
    let table =
        world.spawn(Spawn::at(place).blocks(blocks).with(Body::dynamic(Shape::Blocks).reports_contacts()));
    let id = world.add([10.5, 2.3, 4.5], Body::dynamic(Shape::cube(0.5)).reports_contacts());
    world.settle();
    let news = world.contacts.iter().filter(|contact| contact.phase != Persisted);
    assert_eq!(
        news.map(|contact| (contact.phase, contact.node, contact.cell, contact.other)).collect::<Vec<_>>(),
        [
            (Began, table, Some([0, 0, 0].into()), cell(None, [9, -1, 4])),
            (Began, table, Some([-1, 1, 0].into()), Touched::Body(id)),
            (Began, id, None, cell(table, [-1, 1, 0])),
        ]
    );
}

#[test]
fn a_sensor_stops_nothing_and_reports_what_is_in_it() {
    let mut world = World::flat();
    let sensor = world.add([0.0, 1.0, 0.0], Body::sensor(Shape::cuboid([8.0, 4.0, 8.0])).collides_with(1));
    let id = world.add([0.0, 6.0, 0.0], cube());
    world.add([2.0, 6.0, 0.0], cube().groups(2));
    world.add_person(v(-2.0, 0.0, 0.0));
    world.settle();
    assert_near(world.at(id).y, 0.5, 0.01);
    assert!(world.contacts.len() > 10 && world.contacts.iter().all(|contact| contact.sensor));
    assert_eq!(world.news(), [(Began, sensor, Touched::Body(id))]);

    world.run(10);
    assert_eq!(world.contacts, []);
    world.scene.set_transform(sensor, [0.0, 1.0, 4.6]).unwrap();
    world.run(2);
    assert_eq!(world.news(), [(Ended, sensor, Touched::Body(id))]);
    assert!(world.physics.is_sleeping(id));
}

#[test]
fn a_sensor_notices_characters_while_every_body_sleeps() {
    let mut world = World::flat();
    let sensor = world.add([0.0, 1.0, 0.0], Body::sensor(Shape::sphere(2.0)));
    let person = Touched::Character(world.add_person(v(2.0, 0.0, 2.0)));
    world.settle();
    assert_eq!(world.contacts, []);
    world.people.0[0].feet = v(2.0, 0.0, 0.0);
    world.run(2);
    world.people.0.clear();
    world.run(2);
    let heard: Vec<_> =
        world.contacts.iter().map(|contact| (contact.phase, contact.node, contact.other)).collect();
    assert_eq!(heard, [Began, Persisted, Ended].map(|phase| (phase, sensor, person)));
}

#[test]
fn every_beginning_has_one_end_whatever_happens() {
    let (mut world, mut random) = (World::flat(), Random::new(11));
    let (mut ids, shapes) = (Vec::new(), every_shape());
    world.add_person(DVec3::ZERO);
    for _ in 0..500 {
        let at = v(random.range(-3.0..3.0), random.range(0.0..4.0), random.range(-3.0..3.0));
        let (shape, id) = (random.pick(&shapes).unwrap().clone(), random.pick(&ids).copied());
        let kinds = [Body::dynamic, Body::dynamic, Body::dynamic, Body::fixed, Body::kinematic, Body::sensor];
        let body = random.pick(&kinds).unwrap()(if random.chance(0.2) { Shape::Blocks } else { shape })
            .reports_contacts();
        match (random.range(0..16), id) {
            (0 | 1 | 14, _) => ids.push(world.spawn(Spawn::at(at).with(body).blocks(structure(
                [0, 0, 0],
                [1, 0, 1],
                "stone",
            )))),
            (2 | 3, Some(id)) => world.scene.destroy(id),
            (4, Some(id)) => _ = world.scene.insert(id, body),
            (5, Some(id)) => _ = world.scene.teleport(id, at),
            (6, Some(id)) => _ = world.scene.set_transform(id, at),
            (7, Some(id)) => {
                _ = world.scene.blocks_mut(id).map(|blocks| blocks.set([2, 0, 0].into(), block("ice")))
            }
            (8, _) => world.set([worldd_voxel::BlockPos::containing(at.with_y(-1.0))], "air"),
            (9, _) => world.people.0[0].feet = at,
            (10, _) => world.unload(worldd_voxel::ChunkPos::new(0, 0, 0)),
            (11..=13, _) => world.load(worldd_voxel::ChunkPos::new(0, 0, 0)),
            _ => {}
        }
        world.run(1);
        ids.retain(|id| world.scene.contains(*id));
    }
    ids.into_iter().for_each(|id| world.scene.destroy(id));
    world.run(2);

    let mut open = BTreeSet::new();
    assert!(world.contacts.iter().filter(|contact| contact.phase == Began).count() > 200);
    for contact in &world.contacts {
        let key = (contact.node, contact.cell, contact.other, contact.sensor);
        let is_in_order = match contact.phase {
            Began => open.insert(key),
            Ended => open.remove(&key),
            _ => open.contains(&key),
        };
        assert!(is_in_order && contact.point.is_finite() && contact.normal.is_finite(), "{contact:?}");
    }
    assert_eq!(open, BTreeSet::new());
}
