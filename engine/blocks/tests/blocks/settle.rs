use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use worldd_blocks::turn_key;
use worldd_voxel::{BlockBox, BlockPos, Chunk, ChunkPos, Face, StateId};

use crate::world::{World, Writes};

/// Around the corner where eight chunks meet.
fn area(reach: i32) -> BlockBox {
    BlockBox::new([-reach; 3].into(), [reach - 1; 3].into())
}

fn random_writes(world: &mut World, random: &mut Pcg64) -> Writes {
    let others = "air air air stone water foam oak_slab tall_grass minecraft:stone minecraft:oak_fence";
    let groups = ["fence", "pane", "wall", "stairs", "_door", ""];
    let favourite = groups[random.random_range(0..6)];
    let write = |_| {
        let group = if random.random_bool(0.6) { favourite } else { groups[random.random_range(0..6)] };
        let states = world.catalog.registry().states().iter().filter(|key| key.name().ends_with(group));
        let texts: Vec<_> = match group {
            "" => others.split(' ').collect(),
            _ => states.map(|key| key.as_str()).collect(),
        };
        let text = texts[random.random_range(0..texts.len())].to_owned();
        ([0; 3].map(|_| random.random_range(-2..2)).into(), world.id(&text))
    };
    (0..12).map(write).collect()
}

/// The rules for joins and doors, told by the text of the keys.
fn assert_whole(world: &World, seed: u64) {
    for at in area(3).cells() {
        let text = world.text(at);
        if text.contains("_door") {
            let (side, own, other) = match world.value(at, "half") {
                "lower" => (Face::Up, "lower", "upper"),
                _ => (Face::Down, "upper", "lower"),
            };
            assert_eq!(world.text(side.beyond(at)), text.replace(own, other), "seed {seed} at {at}");
        }
        let Some(kind) = ["fence[", "wall[", "pane["].into_iter().find(|kind| text.contains(kind)) else {
            continue;
        };
        for side in Face::SIDES {
            let other = world.text(side.beyond(at));
            let joins = other.contains(kind)
                || ["stone", "foam", "minecraft:stone"].contains(&other)
                || (other.contains("stairs")
                    && world.value(side.beyond(at), "facing") == side.opposite().name());
            assert_eq!(world.value(at, side.name()), joins.to_string(), "seed {seed}: {text} by {other}");
        }
    }
}

#[test]
fn one_pass_is_final_however_the_batch_is_cut() {
    let (fresh, mut settled_cells) = (World::new(), 0);
    for seed in 0..60 {
        let (mut world, mut random) = (fresh.clone(), Pcg64::seed_from_u64(seed));
        for _ in 0..15 {
            let writes = random_writes(&mut world, &mut random);
            let before = world.clone();
            world.write(&writes);
            let settled = world.settling(&before, area(4));
            let mut by_cell: Vec<_> =
                area(3).cells().flat_map(|at| world.settling(&before, at.into())).collect();
            by_cell.sort();
            assert_eq!(settled, by_cell, "seed {seed}");

            let unsettled = world.clone();
            world.write(&settled);
            settled_cells += settled.len();
            assert_whole(&world, seed);
            for earlier in [&unsettled, &before, &fresh] {
                assert_eq!(world.settling(earlier, area(4)), [], "seed {seed}");
            }
        }
    }
    assert!(settled_cells > 3000, "only {settled_cells} cells settled");
}

#[test]
fn settling_and_turning_commute() {
    for (seed, turn) in worldd_voxel::Turn::all().cycle().take(32).enumerate() {
        let (mut world, mut random) = (World::new(), Pcg64::seed_from_u64(seed as u64));
        let mut turned = world.clone();
        for _ in 0..12 {
            let writes = random_writes(&mut world, &mut random);
            world.apply(&writes);
            let turn_state = |state| turn_key(world.catalog.effective_key(state), turn);
            let writes: Vec<_> = writes
                .iter()
                .map(|(at, state)| (turn.cell(*at), turned.id(turn_state(*state).as_str())))
                .collect();
            turned.apply(&writes);
            for at in area(3).cells() {
                assert_eq!(
                    turned.text(turn.cell(at)),
                    turn_state(world.get(at)).as_str(),
                    "seed {seed} at {at}"
                );
            }
        }
    }
}

#[test]
fn stairs_turn_corners_across_a_border() {
    for (z, facing, shape) in [
        (-1, "west", "outer_left"),
        (-1, "east", "outer_right"),
        (1, "west", "inner_left"),
        (1, "east", "inner_right"),
    ] {
        let mut world = World::new();
        world.set(&[([0, 0, 0], "oak_stairs[facing=north]")]);
        world.set(&[([0, 0, z], &format!("stone_stairs[facing={facing},half=top]"))]);
        assert_eq!(world.value([0, 0, 0], "shape"), "straight");
        world.set(&[([0, 0, z], &format!("stone_stairs[facing={facing}]"))]);
        assert_eq!(world.value([0, 0, 0], "shape"), shape);
        world.set(&[([-1, 0, 0], "oak_stairs"), ([1, 0, 0], "oak_stairs")]);
        assert_eq!(world.value([0, 0, 0], "shape"), "straight", "a run goes on");
    }
}

#[test]
fn a_door_stays_whole_across_a_border() {
    let (lower, upper, mut world) = ([3, 15, 3], [3, 16, 3], World::new());
    world.set(&[(upper, "oak_door[half=upper]")]);
    assert_eq!(world.text(upper), "air");
    for (removed, open) in [(lower, upper), (upper, lower)] {
        world.set(&[(lower, "oak_door")]);
        assert_eq!(world.text(upper), "oak_door[facing=north,half=upper,hinge=left,open=false]");
        world.set(&[(open, &world.text(open).replace("false", "true"))]);
        assert_eq!([world.value(lower, "open"), world.value(upper, "open")], ["true"; 2]);
        world.set(&[(removed, "air")]);
        assert_eq!([world.text(lower), world.text(upper)], ["air"; 2]);
    }
    world.set(&[(lower, "oak_door")]);
    world.set(&[(lower, "iron_door")]);
    assert!(world.text(upper).starts_with("iron_door"));
    world.set(&[
        (lower, "oak_door"),
        (upper, "stone"),
        ([0, 2047, 0], "oak_door"),
        ([0, -2048, 0], "oak_door[half=upper]"),
    ]);
    assert_eq!(
        [lower, upper, [0, 2047, 0], [0, -2048, 0]].map(|at| world.text(at)),
        ["air", "stone", "air", "air"]
    );
}

#[test]
fn imported_and_untouched_blocks_stay_as_they_are() {
    let mut world = World::new();
    let loose = world.id("oak_fence[north=true]");
    world.write(&[(BlockPos::new(5, 5, 5), loose)]);
    let imported =
        [([0, 0, 0], "minecraft:oak_fence[east=false]"), ([0, 3, 0], "minecraft:oak_door[half=upper]")];
    world.set(&[imported[0], imported[1], ([1, 0, 0], "stone"), ([6, 6, 5], "stone")]);
    assert_eq!(imported.map(|(at, _)| (at, world.text(at))), imported);
    assert_eq!(world.get(BlockPos::new(5, 5, 5)), loose);
}

#[test]
fn what_depends_on_an_unknown_chunk_is_left_alone() {
    let mut world = World::new();
    let writes = [
        ([0, 1, 5], "oak_fence[west=true,east=true]"),
        ([5, 15, 5], "oak_door"),
        ([9, 1, 0], "oak_stairs[shape=outer_left]"),
    ];
    let writes = writes.map(|(at, text)| (at.into(), world.id(text)));
    world.write(&writes);
    let (pos, air) = (ChunkPos::new(0, 0, 0), Chunk::AIR);
    let settled =
        world.catalog.settle(pos.bounds(), |asked| (asked == pos).then(|| (&air, world.chunk(pos))));
    assert_eq!(settled, [(writes[0].0.local(), world.id("oak_fence[west=true]"))]);
}

#[test]
fn a_plain_chunk_asks_for_little() {
    let (mut world, pos) = (World::new(), ChunkPos::new(0, 0, 0));
    for (state, expected) in
        [(world.id("stone"), vec![pos]), (StateId::AIR, vec![pos, ChunkPos::new(0, -1, 0)])]
    {
        let mut asked = Vec::new();
        let settled = world.catalog.settle(pos.bounds(), |pos| {
            asked.push(pos);
            Some((Chunk::AIR, Chunk::filled(state)))
        });
        assert_eq!((settled, asked), (vec![], expected));
    }
}

#[test]
fn only_joins_and_corners_make_the_same_block() {
    let mut world = World::new();
    for (a, b, same) in [
        ("oak_fence", "oak_fence[east=true,north=true]", true),
        ("oak_stairs", "oak_stairs[shape=inner_left]", true),
        ("oak_fence", "iron_fence", false),
        ("oak_stairs", "oak_stairs[half=top]", false),
        ("oak_door", "oak_door[open=true]", false),
        ("minecraft:oak_fence[east=true]", "minecraft:oak_fence[east=false]", false),
    ] {
        let (first, second) = (world.id(a), world.id(b));
        assert_eq!(world.catalog.same_block(first, second), same, "{a} and {b}");
    }
}
