//! Rays, casts and overlaps.

use std::f64::consts::FRAC_PI_2;

use glam::{DQuat, DVec3};
use worldd_motion::Shape;
use worldd_physics::{Body, CastFilter, PhysicsError, Ray, Touched};
use worldd_scene::{Random, Spawn};
use worldd_schema::Transform;

use crate::world::*;

const ALL: &CastFilter = &CastFilter::all();

/// Things in a row along X, at y = 1.5 and z = 0.5, and where each starts.
fn gallery() -> (World, [(Touched, f64); 5]) {
    let mut world = World::flat();
    let sensor = world.add([2.5, 1.5, 0.5], Body::sensor(Shape::cube(1.0)));
    let ball = world.add([5.5, 1.5, 0.5], Body::fixed(Shape::sphere(0.5)).groups(2));
    let person = world.add_person(v(10.3, 0.0, 0.5));
    // Its own Z runs along the world's X.
    let place = Transform::at([12.0, 1.0, 1.0]).looking(FRAC_PI_2, 0.0);
    let ship = world.spawn(
        Spawn::at(place)
            .blocks(structure([0, 0, 3], [0, 0, 3], "stone"))
            .with(Body::kinematic(Shape::Blocks)),
    );
    world.fill([20, 1, 0], [20, 1, 0], "stone");
    let row = [
        (Touched::Body(sensor), 2.0),
        (Touched::Body(ball), 5.0),
        (Touched::Character(person), 10.0),
        (cell(ship, [0, 0, 3]), 15.0),
        (cell(None, [20, 1, 0]), 20.0),
    ];
    (world, row)
}

#[test]
fn rays_and_casts_find_the_first_that_the_filter_lets_through() {
    let ((world, row), from) = (gallery(), v(0.0, 1.5, 0.5));
    let filters = [
        CastFilter::all().sensors(),
        CastFilter::all(),
        CastFilter::only(!2),
        CastFilter::only(!2).except(row[2].0.node().unwrap()),
        CastFilter::only(Body::TERRAIN),
    ];
    for (filter, (what, x)) in filters.into_iter().zip(row) {
        let ray = Ray::new(from, [7.0, 0.0, 0.0], 40.0).filter(filter.clone());
        let hit = world.space().ray(&ray).unwrap().unwrap();
        assert_eq!(hit.what, what);
        assert_near(hit.distance, x, 1e-9);
        assert_at(hit.point, from.with_x(x), 1e-9);
        assert_at(hit.normal, DVec3::NEG_X, 1e-9);
        assert_eq!(world.space().ray_any(&ray), Ok(true));
        let short = Ray::between(from, from.with_x(x - 0.01)).filter(filter.clone());
        assert_eq!((world.space().ray(&short), world.space().ray_any(&short)), (Ok(None), Ok(false)));

        let hit = world.space().cast(&Shape::sphere(0.25), from, DVec3::X * 40.0, &filter).unwrap().unwrap();
        assert_eq!(hit.what, what);
        assert_near(hit.distance, x - 0.25, 1e-4);
        assert_at(hit.point, from.with_x(x), 1e-2);
        assert_at(hit.normal, DVec3::NEG_X, 1e-2);
        assert_eq!(world.space().cast(&Shape::sphere(0.25), from, DVec3::X * (x - 0.26), &filter), Ok(None));
    }
}

#[test]
fn all_hits_come_nearest_first_and_overlaps_find_the_same() {
    let (world, row) = gallery();
    let (filter, mut things) = (CastFilter::all().sensors(), row.map(|thing| thing.0));
    let hits =
        world.space().ray_all(&Ray::new([0.0, 1.5, 0.5], DVec3::X, 40.0).filter(filter.clone())).unwrap();
    assert_eq!(hits.iter().map(|hit| hit.what).collect::<Vec<_>>(), things);
    things.sort();
    assert_eq!(
        world.space().overlaps(&Shape::cuboid([60.0, 0.2, 0.2]), [0.0, 1.5, 0.5], &filter).unwrap(),
        things
    );
    for (what, x) in row {
        let at = |x: f64| world.space().overlaps(&Shape::sphere(0.25), [x, 1.5, 0.5], &filter).unwrap();
        assert_eq!((at(x - 0.26), at(x - 0.24)), (vec![], vec![what]));
    }
}

#[test]
fn what_only_touches_does_not_overlap_and_slides_freely() {
    let (world, unit) = (World::flat(), Shape::cube(1.0));
    assert_eq!(world.space().overlaps(&unit, [0.5, -1.5, 0.5], ALL), Ok(vec![cell(None, [0, -2, 0])]));
    for shape in every_shape() {
        assert_eq!(world.space().overlaps(&shape, [0.3, 0.5, 0.3], ALL), Ok(vec![]));
        assert_eq!(
            world.space().cast(&shape, [0.3, 0.5, 0.3], v(30.0, 0.0, 7.0), ALL),
            Ok(None),
            "{shape:?}"
        );
        let hit = world.space().cast(&shape, [0.3, 9.5, 0.3], v(0.0, -20.0, 0.0), ALL).unwrap().unwrap();
        assert_near(hit.distance, 9.0, 1e-3);
        assert_at(hit.normal, DVec3::Y, 1e-2);
    }
    for motion in [DVec3::ZERO, DVec3::Y] {
        assert_eq!(world.space().cast(&unit, [0.5, 0.0, 0.5], motion, ALL).unwrap().unwrap().distance, 0.0);
    }
}

#[test]
fn a_cast_stops_where_overlaps_begin() {
    let ((mut world, _), mut random) = (gallery(), Random::new(9));
    world.set(
        area([0, 0, -6], [20, 4, 6]).cells().filter(|at| (at.x * 7 + at.y * 5 + at.z * 3) % 23 == 0),
        "oak_stairs",
    );
    let mut hits = 0;
    for shape in every_shape().iter().cycle().take(120) {
        let mut point = |y| v(random.range(0.0..20.0), y, random.range(-4.0..4.0));
        let (from, to, turn) = (point(7.0), point(1.5), DQuat::from_scaled_axis(point(1.0)));
        let overlaps = |distance: f64| {
            let at = Transform::at(from + (to - from).normalize() * distance).rotated(turn);
            world.space().overlaps(shape, at, ALL).unwrap()
        };
        let hit = world.space().cast(shape, Transform::at(from).rotated(turn), to - from, ALL).unwrap();
        let free = hit.map_or(from.distance(to), |hit| hit.distance) - 0.005;
        assert!((0..=20).all(|step| overlaps(free * f64::from(step) / 20.0).is_empty()), "{shape:?} {hit:?}");
        assert!(
            hit.is_none_or(|hit| overlaps(hit.distance + 0.005).contains(&hit.what)),
            "{shape:?} {hit:?}"
        );
        hits += usize::from(hit.is_some());
    }
    assert!(hits > 60);
}

#[test]
fn a_selecting_ray_meets_flowers_in_the_world_and_on_a_structure() {
    let mut world = World::flat();
    world.fill([0, 0, 0], [0, 0, 0], "poppy");
    let mut pot = structure([0, 0, 0], [0, 0, 0], "stone");
    pot.set([0, 1, 0].into(), block("poppy")).unwrap();
    let pot = world.spawn(Spawn::at([5.0, 0.0, 0.0]).blocks(pot).with(Body::fixed(Shape::Blocks)));
    for (x, grid, y) in [(0.5, None, 0), (5.5, Some(pot), 1)] {
        let ray = Ray::new([x, 5.0, 0.5], DVec3::NEG_Y, 9.0);
        let found = [ray.clone().selecting(), ray].map(|ray| world.space().ray(&ray).unwrap().unwrap().what);
        assert_eq!(found, [cell(grid, [0, y, 0]), cell(grid, [0, y - 1, 0])]);
    }
}

#[test]
fn queries_see_a_move_before_the_next_step() {
    let mut world = World::flat();
    for body in [cube(), Body::default(), Body::kinematic(Shape::cube(1.0))] {
        let id = world.add([0.0, 5.0, 0.0], body);
        world.run(1);
        world.scene.set_transform(id, [3.0, 5.0, 0.0]).unwrap();
        world.sync();
        assert_near(
            world.space().ray(&Ray::new([-5.0, 5.0, 0.0], DVec3::X, 20.0)).unwrap().unwrap().distance,
            7.5,
            1e-9,
        );
        world.scene.remove::<Body>(id);
    }
}

#[test]
fn a_chunk_that_has_not_loaded_is_an_error_only_if_it_could_matter() {
    let mut world = World::flat();
    let (from, ball) = (v(50.0, 5.0, 0.0), Shape::sphere(0.5));
    let ray = Ray::new(from, DVec3::X, 100.0);
    let is_unknown = |result: Result<(), PhysicsError>| matches!(result, Err(PhysicsError::NotLoaded(_)));
    let behind = world.add([70.0, 5.0, 0.0], Body::default());
    assert!(
        is_unknown(world.space().ray(&ray).map(drop)) && is_unknown(world.space().ray_all(&ray).map(drop))
    );
    assert!(is_unknown(world.space().cast(&ball, from, DVec3::X * 100.0, ALL).map(drop)));
    assert!(is_unknown(world.space().overlaps(&ball, [64.0, 5.0, 0.0], ALL).map(drop)));
    assert!(is_unknown(
        world.space().ray_any(&ray.clone().filter(CastFilter::all().except(behind))).map(drop)
    ));
    assert_eq!(world.space().ray_any(&ray), Ok(true));

    let before = Touched::Body(world.add([58.0, 5.0, 0.0], Body::default()));
    assert_eq!(world.space().ray(&ray).unwrap().unwrap().what, before);
    assert_eq!(world.space().cast(&ball, from, DVec3::X * 100.0, ALL).unwrap().unwrap().what, before);
}
