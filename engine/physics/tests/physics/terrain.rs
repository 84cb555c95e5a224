//! Bodies on the world's blocks.

use glam::{DQuat, DVec3};
use worldd_motion::Shape;
use worldd_physics::{Body, CastFilter, Phase, Ray};
use worldd_scene::Random;
use worldd_schema::{NodeId, Transform};
use worldd_voxel::ChunkPos;

use crate::world::*;

/// Slides a smooth body over a floor at some height, across chunks, and wants it to keep its way.
fn assert_glides(world: &mut World, floor: f64, shape: &Shape, yaw: f64, speed: f64) {
    let body = Body::dynamic(shape.clone()).friction(0.0);
    let id = world.add(Transform::at([-20.0, floor + 0.5, -7.5]).looking(yaw, 0.0), body);
    world.run(20);
    let velocity = v(speed, 0.0, speed * 0.37);
    world.scene.insert(id, worldd_physics::Velocity::new(velocity)).unwrap();
    for _ in 0..(38.0 * 60.0 / speed) as usize {
        world.run(1);
        let (at, now) = (world.at(id), world.velocity(id).linear);
        assert!(
            now.distance(velocity) < 0.02 && (at.y - floor - 0.5).abs() < 0.003,
            "{shape:?} has {now} at {at}"
        );
    }
    assert_near(world.at(id).x, 18.0, 0.1 + speed / 60.0);
    world.scene.destroy(id);
    world.run(1);
}

#[test]
fn every_shape_slides_across_block_and_chunk_seams_without_a_bump() {
    let mut world = World::flat();
    for is_patchwork in [false, true] {
        // Blocks of unlike friction can't be merged, so here every edge is a seam.
        let ice =
            area([-24, -1, -12], [24, -1, 12]).cells().filter(|at| is_patchwork && (at.x + at.z) % 2 == 0);
        world.set(ice, "ice");
        for shape in every_shape() {
            for (yaw, speed) in [(0.0, 6.0), (0.6, 11.0), (0.0, 70.0)] {
                assert_glides(&mut world, 0.0, &shape, yaw, speed);
            }
        }
    }
}

#[test]
fn a_box_slides_over_slabs_and_the_tops_of_unlike_blocks() {
    let mut world = World::flat();
    world.fill([-24, 0, -12], [24, 0, 12], "stone_slab[type=bottom]");
    assert_glides(&mut world, 0.5, &Shape::cube(1.0), 0.0, 3.0);
    assert_glides(&mut world, 0.5, &Shape::cube(1.0), 0.6, 9.0);

    for (index, key) in ["stone_slab[type=top]", "stone", "stone_stairs[half=top]"].into_iter().enumerate() {
        let cells = area([-24, 0, -12], [24, 0, 12]).cells();
        world.set(cells.filter(|at| (at.x + 2 * at.z).rem_euclid(3) == index as i32), key);
    }
    assert_glides(&mut world, 1.0, &Shape::cube(1.0), 0.0, 3.0);
    assert_glides(&mut world, 1.0, &Shape::cube(1.0), 0.6, 9.0);
}

#[test]
fn a_box_that_is_pressed_into_a_corner_slides_along_it() {
    let mut world = World::flat();
    world.fill([-20, 0, 0], [20, 2, 0], "stone");
    world.set(
        area([-20, -1, -1], [20, 2, 0])
            .cells()
            .filter(|at| (at.x + at.y) % 2 == 0 && (at.z == 0 || at.y < 0)),
        "ice",
    );
    world.physics.set_gravity(v(0.0, -20.0, 10.0)).unwrap();
    let id = world.throw([-18.0, 0.5, -0.5], cube().friction(0.0), v(6.0, 0.0, 0.0));
    let (slowest, _) = world.range(300, |world| world.velocity(id).linear.x);
    assert_near(slowest, 6.0, 0.01);
    assert_at(world.at(id), v(12.0, 0.5, -0.5), 0.05);
}

#[test]
fn a_step_stops_a_box_and_a_fence_is_higher_than_its_cell() {
    let mut world = World::flat();
    world.fill([3, 0, -2], [3, 0, 2], "stone_slab[type=bottom]");
    world.fill([10, 7, 0], [10, 7, 0], "oak_fence");
    let slider = world.throw([0.0, 0.5, 0.5], cube().friction(0.0), v(2.0, 0.0, 0.0));
    let perched = world.add([10.5, 10.0, 0.5], Body::dynamic(Shape::cube(0.2)).reports_contacts());
    world.settle();
    assert_at(world.at(slider), v(2.5, 0.5, 0.5), 0.05);
    assert_at(world.at(perched), v(10.5, 8.6, 0.5), 0.03);
    assert_eq!(world.news(), [(Phase::Began, perched, cell(None, [10, 7, 0]))]);
}

#[test]
fn a_sleeping_stack_falls_in_the_step_after_its_block_is_dug() {
    let mut world = World::flat();
    world.fill([0, 0, 0], [0, 3, 0], "stone");
    let stack = [4.5, 5.5].map(|y| world.add([0.5, y, 0.5], Body::dynamic(Shape::cuboid([0.9, 1.0, 0.9]))));
    let bystander = world.add([8.5, 0.5, 0.5], cube());
    world.settle();
    world.run(5);

    world.fill([0, 3, 0], [0, 3, 0], "air");
    world.run(1);
    for id in stack {
        assert_near(world.velocity(id).linear.y, -GRAVITY / 60.0, 0.05);
    }
    assert!(world.physics.is_sleeping(bystander));
    world.settle();
    assert_near(world.at(stack[1]).y, 4.5, 0.02);
}

#[test]
fn a_body_rises_out_of_the_blocks_that_it_is_put_in() {
    let mut world = World::flat();
    world.set(area([-9, -4, -9], [30, -1, 9]).cells().filter(|at| (at.x + at.y + at.z) % 2 == 0), "ice");
    for depth in [0.3, 0.0, -0.2, -2.6] {
        let ids: Vec<_> = (0..)
            .zip(every_shape())
            .map(|(i, shape)| world.add([f64::from(i * 5), depth, 0.0], Body::dynamic(shape)))
            .collect();
        world.run(150);
        for id in ids {
            assert!(
                world.at(id).y > 0.49 && world.at(id).y < 0.7,
                "{id} from {depth} is at {}",
                world.at(id)
            );
            world.scene.destroy(id);
        }
        world.run(1);
    }
}

#[test]
fn a_body_waits_for_ground_that_has_not_loaded_and_then_goes_on() {
    let mut world = World::unloaded();
    let id = world.throw([8.0, 20.0, 8.0], cube(), v(0.0, -3.0, 0.0));
    world.run(100);
    assert_eq!((world.at(id), world.velocity(id).linear), (v(8.0, 20.0, 8.0), v(0.0, -3.0, 0.0)));
    assert_eq!(world.physics.awake_count(), 0, "waiting costs nothing");

    world.load(ChunkPos::new(0, 1, 0));
    world.load(ChunkPos::new(0, 0, 0));
    world.run(200);
    let (held, speed) = (world.at(id).y, world.velocity(id).linear.y);
    assert!((0.5..2.0).contains(&held) && speed < -25.0, "it is at {held} with {speed}");

    world.load(ChunkPos::new(0, -1, 0));
    world.settle();
    assert_at(world.at(id), v(8.0, 0.5, 8.0), 0.05);
}

#[test]
fn nothing_falls_after_a_teleport_or_when_its_ground_unloads() {
    let mut world = World::flat();
    let [sent, left] = [0.5, 8.5].map(|x| world.add([x, 0.5, 8.5], cube().reports_contacts()));
    let bullet = world.throw([40.0, 30.0, 0.0], cube(), v(400.0, 0.0, 0.0));
    world.settle();
    assert!(world.at(bullet).x < 64.0 && world.velocity(bullet).linear.x > 399.0);
    world.contacts.clear();

    world.scene.teleport(sent, [5000.5, 0.5, 0.5]).unwrap();
    world.unload(ChunkPos::new(0, -1, 0));
    world.physics.apply_impulse(left, v(0.0, -500.0, 0.0), None).unwrap();
    world.run(60);
    assert_eq!(world.at(sent), v(5000.5, 0.5, 0.5));
    assert_near(world.at(left).y, 0.5, 0.002);
    assert_eq!(world.news(), [(Phase::Ended, sent, cell(None, [0, -1, 8]))]);
}

#[test]
fn a_stack_behaves_the_same_far_from_the_origin() {
    let run = |centre: i32| {
        let (mut world, origin) = (World::flat_at(centre), v(centre.into(), 0.0, centre.into()));
        let place = |i: i32| {
            Transform::at(origin + v(f64::from(i % 2) / 16.0, 0.5 + f64::from(i) * 1.125, 0.25))
                .looking(f64::from(i + 1) * 0.1, 0.0)
        };
        let mut ids: Vec<_> = (0..8).map(|i| world.add(place(i), cube())).collect();
        ids.push(world.throw(origin + v(-12.0, 0.5, 5.0), cube(), v(20.0, 0.0, 1.0)));
        world.settle();
        (world.scene.tick(), ids.iter().map(|id| world.at(*id) - origin).collect::<Vec<_>>())
    };
    let (here, there) = (run(0), run(29_000_000));
    assert!(here.0.abs_diff(there.0) <= 2, "they sleep after {} and {} ticks", here.0, there.0);
    assert_near(here.1[7].y, 7.5, 0.05);
    here.1.iter().zip(there.1).for_each(|(here, there)| assert_at(there, *here, 1e-5));
}

/// Drops tumbling bodies on a grid above the generated ground.
fn rain(world: &mut World, side: i32, spacing: f64, shapes: &[Shape]) -> Vec<NodeId> {
    let mut random = Random::new(7);
    let mut drop = |i: i32| {
        let place =
            (v(f64::from(i % side), 0.0, f64::from(i / side)) - f64::from(side) / 2.0) * spacing + 0.1;
        let ray = Ray::new(place.with_y(250.0), DVec3::NEG_Y, 300.0).filter(CastFilter::only(Body::TERRAIN));
        let above = world.space().ray(&ray).unwrap().unwrap().point + DVec3::Y * random.range(3.0..6.0);
        let turn = DQuat::from_scaled_axis(v(random.f64(), random.f64(), random.f64()) * 3.0);
        world.add(
            Transform::at(above).rotated(turn),
            Body::dynamic(shapes[i as usize % shapes.len()].clone()).reports_contacts(),
        )
    };
    (0..side * side).map(&mut drop).collect()
}

#[test]
fn the_same_inputs_give_the_same_bits_and_nothing_sinks_into_generated_ground() {
    let run = || {
        let (mut world, mut history) = (World::generated(3), Vec::new());
        let ids = rain(&mut world, 6, 2.5, &every_shape());
        for tick in 0..240 {
            if tick == 120 {
                let under = worldd_voxel::BlockPos::containing(world.at(ids[14]));
                world.set(worldd_voxel::BlockBox::from(under).grown(3).cells(), "air");
            }
            world.run(1);
            history.extend(ids.iter().map(|id| (world.scene.transform(*id), world.velocity(*id))));
        }
        for id in ids {
            let core =
                world.space().overlaps(&Shape::sphere(0.35), world.at(id), &CastFilter::only(Body::TERRAIN));
            assert!(core.is_err() || core == Ok(vec![]), "{id} is in {core:?}");
        }
        (history, world.contacts)
    };
    let first = run();
    assert!(first.1.len() > 1000 && first == run());
}

#[test]
fn colliders_exist_only_near_awake_bodies_and_go_unnoticed() {
    let mut world = World::flat();
    let sleeper = world.add([4.5, 0.5, 4.5], cube().reports_contacts());
    world.settle();
    assert_eq!(world.news(), [(Phase::Began, sleeper, cell(None, [4, -1, 4]))]);
    world.run(1);
    assert_eq!(world.physics.terrain_tiles(), 0);

    // This one uses the sleeper's tiles, and leaves them behind.
    world.throw([-30.0, 0.5, 2.0], cube().friction(0.0), v(8.0, 0.0, 0.0));
    let (least, most) = world.range(600, |world| {
        assert!(world.physics.is_sleeping(sleeper));
        world.physics.terrain_tiles() as f64
    });
    assert!(least >= 2.0 && most <= 8.0, "there were {least} to {most} tiles");
    assert_eq!(world.contacts, []);

    // When it wakes, by a nudge or a blow, it has its footing at once.
    world.physics.apply_impulse(sleeper, DVec3::X, None).unwrap();
    world.settle();
    assert_eq!(world.news(), []);
    world.throw([4.5, 6.0, 4.5], cube().mass(300.0), v(0.0, -10.0, 0.0));
    let (lowest, _) = world.range(60, |world| world.at(sleeper).y);
    assert!(lowest > 0.45, "it sank to {lowest}");
}

#[test]
fn the_friction_and_bounce_of_blocks_count() {
    let mut world = World::flat();
    world.fill([-2, -1, 4], [30, -1, 6], "ice");
    world.fill([-2, -1, 9], [2, -1, 11], "slime");
    let [rough, smooth] = [0.5, 5.5].map(|z| world.throw([0.0, 0.5, z], cube(), v(6.0, 0.0, 0.0)));
    let [dead, lively] = [15.5, 10.5].map(|z| world.add([0.5, 5.5, z], Body::dynamic(Shape::sphere(0.5))));
    world.run(50);
    let (_, apex) = world.range(60, |world| world.at(lively).y - 0.5);
    assert_near(apex, 5.0 * 0.8 * 0.8, 0.2);
    assert_near(world.at(dead).y, 0.5, 0.01);
    world.settle();
    let distance = |friction: f64| 36.0 / (2.0 * GRAVITY * (0.6 * friction).sqrt());
    assert_near(world.at(rough).x, distance(0.6), 0.1);
    assert_near(world.at(smooth).x, distance(0.05), 0.2);
}

#[test]
fn the_border_holds_bodies_in_and_those_below_the_world_are_listed() {
    let mut world = World::flat();
    (world.bounds.border, world.bounds.lowest) = (64.0, -32.0);
    world.fill([0, -32, 0], [2, -1, 2], "air");
    let thrown = world.throw([55.0, 0.5, -60.0], cube().friction(0.0), v(90.0, 0.0, -5.0));
    let dropped = world.add([1.5, 0.0, 1.5], cube());
    world.run(90);
    assert_eq!(world.physics.fallen(), []);
    world.run(60);
    assert_eq!(world.physics.fallen(), [dropped]);
    assert_at(world.at(thrown), v(63.5, 0.5, -63.5), 0.01);
    assert!(world.physics.is_sleeping(thrown));
}

#[test]
fn merged_colliders_are_as_high_as_a_ray_finds_the_blocks() {
    let (mut world, mut random) = (World::flat(), Random::new(2));
    let keys = [
        "stone",
        "stone",
        "ice",
        "air",
        "stone_slab[type=bottom]",
        "stone_slab[type=top]",
        "oak_stairs",
        "carpet",
    ];
    let columns = area([-6, 0, -6], [9, 0, 9]);
    for at in columns.cells().flat_map(|at| [at.offset(0, -1, 0), at]) {
        world.set([at], random.pick(&keys).unwrap());
    }
    let tops: Vec<_> = columns
        .cells()
        .map(|at| {
            let ray = Ray::new(v(f64::from(at.x) + 0.25, 3.0, f64::from(at.z) + 0.25), DVec3::NEG_Y, 9.0);
            world.space().ray(&ray).unwrap().unwrap().point
        })
        .collect();
    let ids: Vec<_> =
        tops.iter().map(|top| world.add(top.with_y(1.5), Body::dynamic(Shape::sphere(0.2)))).collect();
    world.settle();
    ids.into_iter().zip(tops).for_each(|(id, top)| assert_at(world.at(id), top + DVec3::Y * 0.2, 0.005));
}

#[test]
fn a_stack_stands_while_hundreds_of_bodies_are_awake() {
    let mut world = World::flat();
    let stack: Vec<_> =
        (0..8).map(|i| world.add([f64::from(i % 2) / 16.0, 0.5 + f64::from(i), 0.0], cube())).collect();
    for i in 0..300 {
        let at = v(f64::from(i % 20) - 10.0, 20.0, f64::from(i / 20) - 8.0);
        let spinner = world.add(at, Body::dynamic(Shape::sphere(0.2)).gravity_scale(0.0).damping(0.0, 0.0));
        world.scene.insert(spinner, worldd_physics::Velocity::default().spinning([0.0, 9.0, 0.0])).unwrap();
    }
    world.run(300);
    assert!(world.physics.awake_count() >= 300 && world.physics.is_sleeping(stack[7]));
    assert_at(world.at(stack[7]), v(1.0 / 16.0, 7.5, 0.0), 0.2);
}
