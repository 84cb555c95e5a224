//! Seeded mazes, junk heaps and generated land.

use glam::DVec3;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use worldd_motion::WalkSettings;
use worldd_navigation::{PathRequest, Progress};
use worldd_voxel::{BlockPos, Snapshot, StateId};

use crate::world::{Mob, World, at, cells, sized};

#[rustfmt::skip]
const JUNK: &[&str] = &[
    "stone", "stone", "stone", "stone_slab", "stone_slab[type=top]", "carpet", "snow_layer[layers=3]", "cactus", "water",
    "oak_stairs[facing=north]", "oak_stairs[facing=east]", "oak_stairs[facing=south,shape=outer_left]",
    "oak_stairs[facing=west,half=top]", "oak_fence", "oak_fence[east=true,west=true]", "cobblestone_wall[north=true]",
    "glass_pane[north=true,south=true]", "oak_trapdoor", "oak_trapdoor[half=top]", "oak_trapdoor[open=true,facing=east]",
    "oak_door[facing=south]", "ladder[facing=north]", "ladder[facing=west]", "tall_grass", "oak_pressure_plate",
];

fn bodies() -> [WalkSettings; 7] {
    let person = WalkSettings::default();
    [
        person,
        sized(0.3, 0.6),
        sized(0.7, 1.3),
        sized(0.9, 0.9),
        sized(1.4, 2.4),
        person.speed(2.0),
        person.speed(9.0),
    ]
}

/// Returns whether there is a path from near `from`. If so, the first one must be walked to its end.
fn walk_if_possible(world: &mut World, body: WalkSettings, from: DVec3, goal: DVec3, seed: u64) -> bool {
    let request = PathRequest::to(goal).sprint(seed.is_multiple_of(3));
    // `from` itself may be inside a block.
    let Some(start) = world.find(body, from, request).waypoints().get(1).map(|second| second.position) else {
        return false;
    };
    if !world.find(body, start, request).is_complete() {
        return false;
    }
    let mut mob = Mob::new(body, start, request);
    let progress = world.run(&mut mob);
    assert!(
        progress == Progress::Arrived && !mob.has_faltered,
        "seed {seed}: {} wide at speed {} is {progress:?} at {}, on {:?}",
        body.width,
        body.walk_speed,
        mob.state.position(),
        world.find(body, start, request),
    );
    true
}

#[test]
fn mobs_get_through_a_maze_that_keeps_changing() {
    const ROOMS: i32 = 9;
    for seed in 0..4 {
        let (mut random, mut world) = (Pcg64::seed_from_u64(seed), World::floor(2 * ROOMS, 2 * ROOMS));
        world.fill([0, 0, 0], [2 * ROOMS, 2, 2 * ROOMS], "stone");
        // Each room opens to the west or to the north, so that any choice of those makes a maze.
        let mut carve = |world: &mut World, x: i32, z: i32| {
            let is_west = z == 1 || x > 1 && random.random_bool(0.5);
            world.fill([x, 0, z], [x, 2, z], "air");
            world.fill([x - 1, 0, z], [x - 1, 2, z], if is_west && x > 1 { "air" } else { "stone" });
            world.fill([x, 0, z - 1], [x, 2, z - 1], if is_west { "stone" } else { "air" });
        };
        let rooms: Vec<_> = (0..ROOMS * ROOMS).map(|n| (n / ROOMS * 2 + 1, n % ROOMS * 2 + 1)).collect();
        rooms.iter().for_each(|(x, z)| carve(&mut world, *x, *z));
        let goal = at(2 * ROOMS - 1, 0, 2 * ROOMS - 1);
        let mut mobs: Vec<_> = rooms
            .iter()
            .step_by(9)
            .map(|(x, z)| Mob::new(WalkSettings::default(), at(*x, 0, *z), goal))
            .collect();
        for tick in 0..600 {
            let (x, z) = rooms[(tick * 37 + 11) % rooms.len()];
            if tick % 7 == 0 && mobs.iter().all(|mob| mob.state.position().distance(at(x, 0, z)) > 2.0) {
                carve(&mut world, x, z);
            }
            world.navigator.begin_tick(200);
            mobs.iter_mut().for_each(|mob| _ = world.step(mob));
        }
        for _ in 0..1200 {
            world.navigator.begin_tick(200);
            mobs.iter_mut().for_each(|mob| _ = world.step(mob));
        }
        for mob in &mobs {
            assert_eq!(mob.follower.progress(), Progress::Arrived, "seed {seed}");
            assert!(mob.state.position().distance(goal) < 0.3, "seed {seed}");
        }
    }
}

#[test]
fn paths_through_heaps_of_every_shape_can_be_walked() {
    let mut walked = 0;
    for seed in 0..120 {
        let (mut random, mut world) = (Pcg64::seed_from_u64(seed), World::void());
        world.fill([0, -2, 0], [15, -1, 15], "stone");
        for _ in 0..150 {
            let [x, z] = [(); 2].map(|()| random.random_range(0..16));
            let y = *[-1, 0, 0, 0, 1, 1, 2].choose(&mut random).unwrap();
            world.set([x, y, z], JUNK.choose(&mut random).unwrap());
        }
        for body in bodies().into_iter().cycle().take(28) {
            let [from, goal] =
                [(); 2].map(|()| at(random.random_range(0..16), 1, random.random_range(0..16)));
            walked += u32::from(walk_if_possible(&mut world, body, from, goal, seed));
        }
    }
    assert!(walked > 2000, "{walked}");
}

fn land(seed: u64) -> (World, BlockPos) {
    let (generator, mut world) = (worldd_worldgen::builtin("terrain", 1, seed).unwrap(), World::new());
    let states: Vec<_> = generator.blocks().iter().map(|key| world.state(key)).collect();
    let spawn = generator.spawn();
    let area = cells(spawn.offset(-48, -48, -48).into(), spawn.offset(48, 64, 48).into());
    for column in area.columns() {
        for (mut chunk, y) in
            generator.generate(column, area.chunk_heights()).into_iter().zip(area.chunk_heights())
        {
            chunk.translate(&states).unwrap();
            world.grid.insert(column.chunk(y), Snapshot::new(chunk).into());
        }
    }
    (world, spawn)
}

fn surface(world: &World, near: BlockPos) -> DVec3 {
    let is_open =
        |state: StateId| world.shapes.get(state).boxes.is_empty() && !world.shapes.get(state).liquid;
    let top = (-48..60)
        .rev()
        .map(|y| near.offset(0, y, 0))
        .find(|cell| !is_open(world.block(*cell)))
        .unwrap_or(near);
    at(top.x, top.y + 1, top.z)
}

#[test]
fn paths_over_generated_land_can_be_walked() {
    let mut walked = 0;
    for seed in 0..6 {
        let ((mut world, spawn), mut random) = (land(seed), Pcg64::seed_from_u64(seed));
        for body in bodies().into_iter().cycle().take(140) {
            let mut near = |cell: BlockPos, by: i32| {
                cell.offset(random.random_range(-by..by), 0, random.random_range(-by..by))
            };
            let from = near(spawn, 24);
            let [from, goal] = [from, near(from, 18)].map(|cell| surface(&world, cell));
            walked += u32::from(walk_if_possible(&mut world, body, from, goal, seed));
        }
    }
    assert!(walked > 400, "{walked}");
}
