//! What holds for any walk. Each failure names its seed.

use glam::{DQuat, DVec3};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use worldd_motion::{WalkCommand, WalkSettings, WalkState};
use worldd_schema::{Trait, Transform, Value};
use worldd_voxel::{BlockBox, BlockPos};

use crate::bodies::every_shape;
use crate::world::*;

const CLUTTER: [&str; 14] = [
    "stone",
    "stone",
    "ice",
    "slime",
    "oak_slab",
    "oak_slab[type=top]",
    "oak_stairs[facing=east]",
    "oak_fence[north=true]",
    "glass_pane[east=true,west=true]",
    "ladder",
    "carpet",
    "water",
    "water",
    "boulder",
];

pub fn vector(random: &mut Pcg64, reach: f64) -> DVec3 {
    DVec3::from([(); 3].map(|()| random.random_range(-reach..reach)))
}

/// A closed room with thin walls and clutter, from -8 to 8 and from 0 to 10 high.
pub fn room(seed: u64, origin: BlockPos) -> World {
    let (mut world, random) = (World::empty(), &mut Pcg64::seed_from_u64(seed));
    let at = |x, y, z| origin.offset(x, y, z).into();
    world.blocks.fill(at(-9, -1, -9), at(8, 10, 8), "stone").fill(at(-8, 0, -8), at(7, 9, 7), "air");
    world.blocks.has_boulders = seed % 4 < 2;
    let (clutter, share) = (CLUTTER.map(id), random.random_range(0.03..0.3));
    let cells = BlockBox::new(at(-8, 0, -8).into(), at(7, 3, 7).into()).cells();
    world.blocks.set(cells.filter_map(|cell| {
        if !random.random_bool(share) {
            return None;
        }
        Some((cell, clutter[random.random_range(0..clutter.len())]))
    }));
    world.settings = world.settings.sized(random.random_range(0.2..1.5), random.random_range(0.5..2.5));
    (world.settings.ledge_grab, world.settings.may_fly) = (seed.is_multiple_of(2), seed.is_multiple_of(3));
    world.put(at(0, 6, 0).map(f64::from));
    world
}

/// Plays a seeded walk with knock-backs.
fn wander(world: &mut World, seed: u64, steps: u32, mut check: impl FnMut(&World)) {
    let (random, mut command) = (&mut Pcg64::seed_from_u64(!seed), idle());
    for _ in 0..steps {
        if random.random_bool(0.07) {
            command = WalkCommand::unpack(random.random());
            command = command.crouch(random.random_bool(0.15)).fly(random.random_bool(0.1));
            if random.random_bool(0.3) {
                command = command
                    .moving(0.0, 1.0)
                    .looking(f64::from(random.random_range(0..8)) * 45f64.to_radians(), 0.0);
            }
        }
        if random.random_bool(0.01) {
            let reach = if random.random_bool(0.3) { 500.0 } else { 15.0 };
            world.walker.knock_back(vector(random, reach));
        }
        world.step(command);
        check(world);
    }
}

fn assert_bytes_come_back(state: &WalkState) {
    let mut bytes = Vec::new();
    state.put(&mut bytes);
    let rest = &mut &bytes[..];
    assert_eq!((WalkState::take(rest).as_ref(), rest.len()), (Ok(state), 0));
}

#[test]
fn it_never_enters_a_block_or_leaves_the_room_and_always_comes_to_rest() {
    for seed in 0..60 {
        let mut world = room(seed, BlockPos::default());
        wander(&mut world, seed, 2000, |world| {
            let at = world.at();
            assert!(!world.is_in_blocks(1e-5), "seed {seed}: {at}");
            assert!(at.x.abs() < 8.0 && at.z.abs() < 8.0 && (0.0..10.0).contains(&at.y), "seed {seed}: {at}");
            assert_bytes_come_back(&world.walker);
        });
        assert!(world.rest() < 600, "seed {seed}");
        let before = world.walker;
        world.run(3, before.idle());
        assert_eq!(world.walker, before, "seed {seed}");
    }
}

#[test]
fn the_short_cut_equals_the_full_rules_on_patchy_ground() {
    let ground =
        ["stone", "grass", "ice", "slime", "stone", "air", "water", "oak_fence", "oak_slab[type=top]"]
            .map(id);
    for seed in 0..20 {
        let (mut world, random) = (World::flat(), &mut Pcg64::seed_from_u64(seed));
        let patches = BlockBox::new([-9, -1, -9].into(), [9, -1, 9].into()).cells();
        world.blocks.set(patches.map(|cell| (cell, ground[random.random_range(0..4 + seed as usize % 6)])));
        world.blocks.fill([-9, -2, -9], [9, -2, 9], "stone").fill([2, 0, -9], [2, 0, 9], "tall_grass");
        world.bounds.border = 6.0;
        for turn in 0..40 {
            // Each step of the test's world is made both ways. Starting on a seam makes ties.
            world.put(vector(random, 5.0).round().with_y(0.0));
            let command = WalkCommand::unpack(random.random()).jump(false).crouch(false).fly(false);
            world.run(40, if turn % 2 == 0 { command } else { go(EAST) });
            world.rest();
            assert!(world.walker.on_ground(), "seed {seed}");
        }
    }
}

#[test]
fn one_put_anywhere_in_the_clutter_gets_out_and_never_ends_below_the_floor() {
    for seed in 0..30 {
        let (mut world, random) = (room(seed, BlockPos::default()), &mut Pcg64::seed_from_u64(seed));
        for _ in 0..30 {
            world.put(vector(random, 7.0).with_y(random.random_range(-0.2..3.0))).rest();
            assert!(!world.is_in_blocks(1e-5) && world.at().y >= 0.0, "seed {seed}: {}", world.at());
        }
    }
}

fn add_bodies(world: &mut World, seed: u64, origin: DVec3, is_moving: bool) {
    let random = &mut Pcg64::seed_from_u64(seed + 1000);
    let mut raft = Blocks::default();
    raft.fill([-2, 0, -2], [1, 0, 1], "oak_planks").fill([1, 1, -2], [1, 2, 1], "oak_stairs");
    let shapes = every_shape().map(|shape| Kind::Shape(shape.build().unwrap().unwrap()));
    for kind in shapes.into_iter().chain([Kind::Blocks(raft.clone()), Kind::Blocks(raft)]) {
        let axes = if random.random_bool(0.5) { DVec3::ONE } else { DVec3::Y };
        let at = ((vector(random, 7.0) * DVec3::new(1.0, 0.2, 1.0) + DVec3::Y * 1.5) * 64.0).round() / 64.0;
        let body = world.add(
            Transform::at(origin + at).rotated(DQuat::from_scaled_axis(vector(random, 2.0) * axes)),
            kind,
        );
        if is_moving {
            (body.velocity, body.spin) =
                (vector(random, 0.7) * DVec3::new(1.0, 0.2, 1.0), vector(random, 1.0) * axes);
        }
    }
}

#[test]
fn no_body_gets_it_into_a_block_or_out_of_the_room() {
    let mut ridden = 0;
    // With the last seed, a carrier presses its rider against a wall.
    for seed in (0..60).chain([261]) {
        let mut world = room(seed, BlockPos::default());
        add_bodies(&mut world, seed, DVec3::ZERO, seed % 4 != 0);
        world.steps_per_tick = 1 + (seed % 5) as u32;
        wander(&mut world, seed, 800, |world| {
            let at = world.at();
            assert!(!world.is_in_blocks(0.002), "seed {seed}: {at}");
            assert!(
                at.x.abs() < 8.0 && at.z.abs() < 8.0 && (-0.002..10.0).contains(&at.y),
                "seed {seed}: {at}"
            );
            assert_bytes_come_back(&world.walker);
            ridden += u32::from(world.walker.carrier().is_some());
        });
        world.bodies.0.iter_mut().for_each(|body| (body.velocity, body.spin) = (DVec3::ZERO, DVec3::ZERO));
        let idle = world.walker.idle();
        world.run(600, idle);
        assert!(world.walker.is_at_rest(), "seed {seed}: {:?}", world.walker);
    }
    assert!(ridden > 2000, "only {ridden} steps were on a carrier");
}

#[test]
fn a_walk_is_the_same_29_million_blocks_out() {
    let far = DVec3::new(29_000_003.0, 1000.0, -29_000_011.0);
    for seed in 0..20 {
        let [here, there] = [DVec3::ZERO, far].map(|origin| {
            let (mut world, mut path) = (room(seed, BlockPos::containing(origin)), Vec::new());
            if seed % 2 == 1 {
                add_bodies(&mut world, seed, origin, false);
            }
            wander(&mut world, seed, 1000, |world| path.push((world.at() - origin, world.walker.velocity())));
            path
        });
        assert_eq!(here.iter().zip(&there).position(|(a, b)| a != b), None, "seed {seed}");
    }
}

#[test]
fn a_body_that_it_does_not_touch_changes_nothing() {
    for seed in 0..5 {
        let [alone, watched] = [false, true].map(|has_body| {
            let (mut world, mut path) = (room(seed, BlockPos::default()), Vec::new());
            if has_body {
                world.add_shape([0.0, -0.6, 0.0], worldd_motion::Shape::cuboid([30.0, 1.0, 30.0]));
            }
            wander(&mut world, seed, 1000, |world| path.push(world.walker));
            path
        });
        assert!(alone == watched, "seed {seed}");
    }
}

#[test]
fn any_settings_bounds_and_bytes_are_safe() {
    let odd = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -1.0, 0.0, 1e-300, 1e300, 3.0];
    for seed in 0..60 {
        let (mut world, random) = (room(seed, BlockPos::default()), &mut Pcg64::seed_from_u64(seed));
        let mut pick = || odd[random.random_range(0..odd.len())];
        for field in
            (0..WalkSettings::schema().fields.len()).filter(|field| !(seed + *field as u64).is_multiple_of(3))
        {
            // The flags and the mode refuse a number, and all fields refuse one that is not finite.
            let _ = world.settings.set(field, &Value::Float(pick()));
        }
        (world.settings.width, world.settings.gravity, world.settings.ground_drag) = (pick(), pick(), pick());
        add_bodies(&mut world, seed, DVec3::ZERO, true);
        (world.bodies.0[0].at.position.x, world.bodies.0[7].velocity.y) = (pick(), pick());
        if seed % 4 == 0 {
            (world.bounds.border, world.bounds.lowest) = (pick(), pick());
            world.put([pick(), pick(), pick()]);
        }
        world.step(idle().moving(pick(), pick()).looking(pick(), pick()));
        wander(&mut world, seed, 20, |world| assert_bytes_come_back(&world.walker));
    }
    let (mut world, random, mut taken) = (room(0, BlockPos::default()), &mut Pcg64::seed_from_u64(0), 0);
    add_bodies(&mut world, 0, DVec3::ZERO, false);
    for _ in 0..20_000 {
        let mut bytes: Vec<u8> = (0..random.random_range(0..70)).map(|_| random.random()).collect();
        bytes.iter_mut().skip(1).take(1).for_each(|flags| *flags &= 0x1f);
        let Ok(state) = WalkState::take(&mut &bytes[..]) else { continue };
        (world.walker, taken) = (state, taken + 1);
        if state.carrier().is_none_or(|id| id.0 != 0) {
            world.step(WalkCommand::unpack(random.random()));
            assert_bytes_come_back(&world.walker);
        }
    }
    assert!(taken > 100);
}

#[test]
fn a_step_allocates_nothing_among_blocks_boxes_and_structures() {
    for seed in 0..5 {
        let mut world = room(seed, BlockPos::default());
        add_bodies(&mut world, seed, DVec3::ZERO, true);
        world.bodies.0.drain(1..6);
        // The first step builds the tests' tables.
        world.step(idle());
        let counted = allocation_counter::measure(|| {
            wander(&mut world, seed, 1000, |_| {});
        });
        assert_eq!(counted.count_total, 0, "seed {seed}");
    }
}
