use std::f64::consts::FRAC_PI_2;

use worldd_blocks::{Click, PlaceError};
use worldd_voxel::{BlockPos, Face};

use crate::world::World;

const NORTH: f64 = 0.1;
const WEST: f64 = FRAC_PI_2;

fn place(world: &mut World, held: &str, against: [i32; 3], face: Face, yaw: f64) -> Result<(), PlaceError> {
    let (held, click) = (world.id(held), Click { against: against.into(), face, upper_half: false, yaw });
    let writes = world.catalog.place(held, click, |at| Some(world.get(at)))?;
    world.apply(&writes);
    Ok(())
}

#[test]
fn the_click_and_the_yaw_pick_the_state() {
    let mut world = World::new();
    world.set(&[([0; 3], "stone")]);
    for (held, face, upper_half, yaw, placed) in [
        ("oak_beam", Face::East, false, NORTH, "oak_beam[axis=x]"),
        ("oak_beam", Face::North, false, NORTH, "oak_beam[axis=z]"),
        ("oak_beam[axis=x]", Face::Down, false, NORTH, "oak_beam[axis=y]"),
        ("oven", Face::Up, false, WEST, "oven[facing=east]"),
        ("oven", Face::Up, false, f64::NAN, "oven[facing=south]"),
        ("oak_slab", Face::Up, true, NORTH, "oak_slab[type=bottom]"),
        ("oak_slab", Face::Down, false, NORTH, "oak_slab[type=top]"),
        ("oak_slab", Face::East, true, NORTH, "oak_slab[type=top]"),
        ("oak_stairs", Face::Up, true, -WEST, "oak_stairs[facing=east]"),
        ("oak_stairs", Face::East, true, 5.0 * WEST, "oak_stairs[facing=west,half=top]"),
        ("oak_trapdoor[open=true]", Face::West, true, NORTH, "oak_trapdoor[facing=west,half=top,open=true]"),
        ("oak_trapdoor", Face::Up, true, NORTH, "oak_trapdoor[facing=south]"),
        ("ladder", Face::East, false, NORTH, "ladder[facing=east]"),
        ("torch", Face::South, false, WEST, "torch[facing=south]"),
        ("torch[facing=east]", Face::Up, false, WEST, "torch[facing=up]"),
        ("snow_layer[layers=3]", Face::Up, false, WEST, "snow_layer[layers=3]"),
        ("minecraft:oak_log[axis=y]", Face::East, false, WEST, "minecraft:oak_log[axis=y]"),
    ] {
        let (held, expected, against) = (world.id(held), world.id(placed), BlockPos::default());
        let writes =
            world.catalog.place(held, Click { against, face, upper_half, yaw }, |at| Some(world.get(at)));
        assert_eq!(writes, Ok(vec![(face.beyond(against), expected)]), "{placed}");
    }
}

#[test]
fn two_slabs_of_a_kind_make_a_double() {
    let mut world = World::new();
    world.set(&[([0; 3], "oak_slab"), ([1, 0, 0], "oak_slab[type=top]"), ([5, 0, 0], "oak_slab")]);
    place(&mut world, "oak_slab", [0; 3], Face::Up, NORTH).unwrap();
    place(&mut world, "oak_slab", [0; 3], Face::East, NORTH).unwrap();
    assert_eq!([world.text([0; 3]), world.text([1, 0, 0])], ["oak_slab[type=double]"; 2]);
    place(&mut world, "stone_slab", [5, 0, 0], Face::Up, NORTH).unwrap();
    assert_eq!([world.value([5, 0, 0], "type"), world.value([5, 1, 0], "type")], ["bottom"; 2]);
}

#[test]
fn grass_and_water_give_way() {
    let mut world = World::new();
    world.set(&[([0; 3], "tall_grass"), ([3, 0, 0], "water"), ([3, 0, -1], "stone")]);
    place(&mut world, "stone", [0; 3], Face::East, NORTH).unwrap();
    place(&mut world, "ladder", [3, 0, 0], Face::Up, WEST).unwrap();
    assert_eq!([world.text([0; 3]), world.text([3, 0, 0])], ["stone", "ladder[facing=south]"]);
}

#[test]
fn refusals_name_the_cell() {
    let mut world = World::new();
    world.set(&[([0; 3], "stone"), ([1, 0, 0], "poppy"), ([0, 2, 0], "stone"), ([0, 2046, 0], "stone")]);
    for (held, against, face, error) in [
        ("stone", [0; 3], Face::East, PlaceError::Occupied([1, 0, 0].into())),
        ("oak_door", [0; 3], Face::Up, PlaceError::Occupied([0, 2, 0].into())),
        ("ladder", [0; 3], Face::Up, PlaceError::Unsupported([0, 1, 0].into())),
        ("torch", [0; 3], Face::Down, PlaceError::Unsupported([0, -1, 0].into())),
        ("oak_door", [0, 2046, 0], Face::Up, PlaceError::OutOfWorld([0, 2048, 0].into())),
        ("stone", [i32::MAX; 3], Face::Up, PlaceError::OutOfWorld([i32::MAX; 3].into())),
    ] {
        assert_eq!(place(&mut world, held, against, face, NORTH), Err(error));
    }
    let (stone, against) = (world.id("stone"), BlockPos::default());
    let click = Click { against, face: Face::Up, upper_half: false, yaw: 0.0 };
    assert_eq!(world.catalog.place(stone, click, |_| None), Err(PlaceError::NotLoaded(against)));
}

#[test]
fn doors_pair_up_and_open_from_either_half() {
    let mut world = World::new();
    world.set(&[
        ([0; 3], "stone"),
        ([1, 0, 0], "stone"),
        ([5, 1, 0], "iron_door"),
        ([7, 1, 0], "oak_trapdoor"),
    ]);
    place(&mut world, "oak_door[half=upper]", [0; 3], Face::Up, NORTH).unwrap();
    place(&mut world, "oak_door", [1, 0, 0], Face::Up, NORTH).unwrap();
    assert_eq!([world.value([0, 2, 0], "hinge"), world.value([1, 2, 0], "hinge")], ["left", "right"]);

    let used = |world: &World, at: [i32; 3]| world.catalog.use_block(at.into(), |at| Some(world.get(at)));
    for (y, open) in [(1, "true"), (2, "false")] {
        world.write(&used(&world, [0, y, 0]));
        assert_eq!([world.value([0, 1, 0], "open"), world.value([0, 2, 0], "open")], [open; 2]);
    }
    world.write(&used(&world, [7, 1, 0]));
    assert_eq!(world.value([7, 1, 0], "open"), "true");
    assert_eq!([used(&world, [0; 3]), used(&world, [5, 1, 0])], [[], []]);
}
