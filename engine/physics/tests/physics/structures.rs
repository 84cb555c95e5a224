//! Bodies that are made of blocks.

use glam::{DMat3, DQuat, DVec3};
use worldd_motion::Shape;
use worldd_physics::{Body, Velocity};
use worldd_scene::{Random, Spawn, Structure};
use worldd_schema::{NodeId, Transform};
use worldd_voxel::{BlockPos, StateId};

use crate::world::*;

fn ship() -> Body {
    Body::dynamic(Shape::Blocks).damping(0.0, 0.0)
}

fn launch(world: &mut World, at: impl Into<Transform>, blocks: Structure, body: Body) -> NodeId {
    world.spawn(Spawn::at(at).blocks(blocks).with(body))
}

/// A deck whose blocks can't be merged.
fn patchwork(a: [i32; 3], b: [i32; 3]) -> Structure {
    let mut blocks = structure(a, b, "stone");
    blocks
        .set_all(area(a, b).cells().filter(|at| (at.x + at.z) % 2 == 0).map(|at| (at, block("ice"))))
        .unwrap();
    blocks
}

#[test]
fn mass_and_inertia_equal_the_sums_over_the_blocks() {
    let mut random = Random::new(3);
    for fullness in [1.0, 0.5, 0.1] {
        let (mut world, mut blocks, mut parts) = (World::flat(), Structure::new(), Vec::new());
        for at in area([-3, -2, 14], [2, 3, 19]).cells() {
            let kinds = [("stone", 1.0), ("ice", 1.0), ("stone_slab[type=bottom]", 0.5), ("poppy", 0.0)];
            let (key, height) = if fullness == 1.0 { kinds[0] } else { *random.pick(&kinds).unwrap() };
            if random.chance(fullness) {
                blocks.set(at, block(key)).unwrap();
                let size = v(1.0, height, 1.0);
                parts.push((v(at.x.into(), at.y.into(), at.z.into()) + size / 2.0, size, height * 100.0));
            }
        }
        let mass: f64 = parts.iter().map(|part| part.2).sum();
        let centre = parts.iter().map(|part| part.0 * part.2).sum::<DVec3>() / mass;
        let inertia = parts.iter().fold(DMat3::ZERO, |sum, &(at, size, mass)| {
            let (r, own) = (at - centre, (size.length_squared() - size * size) / 12.0);
            sum + (DMat3::from_diagonal(own + r.length_squared())
                - DMat3::from_cols(r * r.x, r * r.y, r * r.z))
                * mass
        });

        let id = launch(&mut world, [0.0, 20.0, 0.0], blocks, ship());
        assert_near(world.physics.mass(id).unwrap(), mass, 1e-6);
        world.physics.apply_impulse(id, v(mass, 0.0, mass), Some(centre + v(0.0, 20.0, 0.0))).unwrap();
        world.physics.apply_angular_impulse(id, inertia * v(0.3, -0.2, 0.1)).unwrap();
        let velocity = world.physics.velocity(id).unwrap();
        assert_at(velocity.linear, v(1.0, 0.0, 1.0), 1e-9);
        assert_at(velocity.angular, v(0.3, -0.2, 0.1), 1e-6);
    }
}

#[test]
fn an_edit_changes_the_mass_and_leaves_each_block_its_speed() {
    let mut world = World::flat();
    let id = launch(
        &mut world,
        [0.0, 20.0, 0.0],
        structure([-1, 0, -1], [0, 0, 0], "stone"),
        ship().gravity_scale(0.0),
    );
    world.scene.insert(id, Velocity::new([2.0, 0.0, 0.0]).spinning([0.0, 1.0, 0.0])).unwrap();
    world.run(30);
    let before = world.at(id);
    world.scene.blocks_mut(id).unwrap().fill(area([1, 0, -1], [4, 0, 0]), block("stone")).unwrap();
    world.run(1);
    assert_near(world.physics.mass(id).unwrap(), 1200.0, 1e-6);
    assert_at(world.velocity(id).angular, DVec3::Y, 1e-6);
    assert_at((world.at(id) - before) * 60.0, v(2.0, 0.0, 0.0), 0.03);

    // With no block it is no body, and it goes on when it has one again.
    let (before, velocity) = (world.at(id), world.velocity(id));
    world.scene.set_blocks(id, Some(Structure::new())).unwrap();
    world.run(10);
    assert_eq!((world.at(id), world.physics.mass(id), world.physics.fault(id)), (before, None, None));
    world.scene.blocks_mut(id).unwrap().set(BlockPos::new(0, 0, 0), block("stone")).unwrap();
    world.run(1);
    assert_at(world.velocity(id).linear, velocity.linear, 1e-6);
}

#[test]
fn a_structure_lands_on_terrain_and_another_on_it() {
    let mut world = World::flat();
    let low = launch(&mut world, [0.3, 2.0, 0.2], structure([-10, 0, -10], [9, 1, 9], "stone"), ship());
    let tilted = Transform::at([1.0, 7.0, 1.0]).rotated(DQuat::from_scaled_axis(v(0.2, 0.7, 0.1)));
    let high = launch(&mut world, tilted, patchwork([-2, 0, -2], [1, 0, 1]), ship());
    world.settle();
    assert_at(world.at(low), v(0.3, 0.0, 0.2), 0.02);
    assert_near(world.at(high).y, 2.0, 0.02);
    assert_at(world.rotation(high) * DVec3::Y, DVec3::Y, 0.005);
}

#[test]
fn a_structure_collides_by_its_blocks_and_not_by_its_bounds() {
    let mut world = World::flat();
    world.fill([0, 0, 0], [0, 5, 0], "stone");
    let mut ring = structure([-2, 0, -2], [2, 0, 2], "stone");
    ring.fill(area([-1, 0, -1], [1, 0, 1]), StateId::AIR).unwrap();
    let id = launch(&mut world, [0.0, 9.0, 0.0], ring, ship());
    world.settle();
    assert_at(world.at(id), DVec3::ZERO, 0.02);
}

#[test]
fn seams_on_either_side_make_no_bump() {
    let mut world = World::flat();
    // A sledge crosses the ground, and a box and a sledge cross a deck.
    launch(&mut world, [0.0, 5.0, 20.0], patchwork([-20, -1, -8], [20, -1, 8]), Body::fixed(Shape::Blocks));
    let hull = structure([-4, 0, -2], [4, 0, 2], "stone");
    let sledges = [([-14.0, 5.0, 24.0], patchwork([-1, 0, -1], [1, 0, 1])), ([-14.0, 0.0, 10.0], hull)];
    let mut ids = sledges.map(|(at, blocks)| launch(&mut world, at, blocks, ship().friction(0.0))).to_vec();
    ids.push(world.add([-14.0, 5.5, 16.0], cube().friction(0.0)));
    // Here the seams are in what moves, and the edges of the posts under it are real.
    let mut raft = patchwork([-20, 0, -2], [20, 0, 2]);
    raft.fill(area([-20, 1, 0], [20, 1, 0]), block("stone")).unwrap();
    world.set(area([-20, 0, -22], [20, 0, -18]).cells().filter(|at| at.x.abs() == 4 && at.z != -20), "stone");
    world.set([BlockPos::new(9, 0, -22), BlockPos::new(9, 0, -18), BlockPos::new(-9, 0, -20)], "stone");
    ids.push(launch(&mut world, [-4.0, 1.0, -20.0], raft, ship().friction(0.0)));
    world.run(20);
    for id in &ids {
        world.scene.insert(*id, Velocity::new([4.0, 0.0, 0.0])).unwrap();
    }
    for _ in 0..100 {
        world.run(1);
        for id in &ids {
            let now = world.velocity(*id).linear;
            assert!(now.distance(v(4.0, 0.0, 0.0)) < 0.05, "{id} has {now} at {}", world.at(*id));
        }
    }
}

#[test]
fn a_sleeper_falls_in_the_step_after_the_deck_under_it_is_dug() {
    for body in [Body::fixed(Shape::Blocks), Body::kinematic(Shape::Blocks)] {
        let mut world = World::flat();
        let deck = launch(&mut world, [0.0, 5.0, 0.0], structure([-2, -1, -2], [2, -1, 2], "stone"), body);
        let id = world.add([0.5, 5.4, 0.5], Body::dynamic(Shape::cube(0.8)));
        world.settle();
        world.scene.blocks_mut(deck).unwrap().set(BlockPos::new(0, -1, 0), StateId::AIR).unwrap();
        world.run(1);
        assert_near(world.velocity(id).linear.y, -GRAVITY / 60.0, 0.01);
        world.settle();
        assert_at(world.at(id), v(0.5, 0.4, 0.5), 0.05);
    }
}

#[test]
fn the_blocks_of_a_structure_have_their_friction_and_bounce() {
    let mut world = World::flat();
    let sledge = launch(&mut world, [0.0; 3], structure([0, 0, 0], [1, 0, 1], "ice"), ship());
    world.scene.insert(sledge, Velocity::new([6.0, 0.0, 0.0])).unwrap();
    launch(
        &mut world,
        [0.0, 1.0, 9.0],
        structure([-1, -1, -1], [1, -1, 1], "slime"),
        Body::fixed(Shape::Blocks),
    );
    let ball = world.add([0.5, 6.5, 9.5], Body::dynamic(Shape::sphere(0.5)));
    world.run(50);
    assert_near(world.range(60, |world| world.at(ball).y - 1.5).1, 3.2, 0.2);
    assert_near(world.at(sledge).x, 36.0 / (2.0 * GRAVITY * (0.6 * 0.05_f64).sqrt()), 0.2);
}

#[test]
fn a_turning_deck_takes_its_load_round() {
    let mut world = World::flat();
    let deck = launch(
        &mut world,
        [0.0, 5.0, 0.0],
        structure([-4, -1, -4], [7, -1, 3], "stone"),
        Body::kinematic(Shape::Blocks),
    );
    let id = world.add([3.0, 5.5, 0.0], cube());
    world.scene.insert(deck, Velocity::default().spinning([0.0, 0.5, 0.0])).unwrap();
    world.run(180);
    assert_eq!(world.at(deck), v(0.0, 5.0, 0.0));
    assert_near(world.scene.transform(deck).unwrap().yaw(), 1.5, 1e-9);
    assert_at(world.scene.transform(deck).unwrap().local_point(world.at(id)), v(3.0, 0.5, 0.0), 0.2);
}
