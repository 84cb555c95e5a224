//! The terrain tools, on ground that reads as text.

use worldd_edit::Op;
use worldd_voxel::BlockBox;

use crate::world::{World, area};

const LEGEND: [(char, &str); 8] = [
    ('.', "air"),
    ('#', "stone"),
    ('d', "dirt"),
    ('g', "grass"),
    ('~', "water"),
    ('*', "poppy"),
    ('|', "oak_log"),
    ('@', "oak_leaves"),
];

/// One x,z from the bottom up, across a chunk border, after an op on it.
fn after(before: &str, op: impl Fn(BlockBox) -> Op) -> String {
    let shaft = area([0, -6, 0], [0, before.len() as i32 - 7, 0]);
    let name = |symbol| LEGEND.iter().find(|entry| entry.0 == symbol).unwrap().1;
    let sets: Vec<_> =
        shaft.cells().zip(before.chars()).map(|(at, symbol)| Op::set(at, name(symbol))).collect();
    let world = World::with(&sets).after(&[op(shaft)]);
    let symbol = |key: &&str| LEGEND.iter().find(|entry| key.split('[').next() == Some(entry.1)).unwrap().0;
    world.keys(shaft).iter().map(symbol).collect()
}

#[test]
fn the_surface_and_what_stands_on_it_stay_on_top() {
    assert_eq!(after("####dddg*....", |area| Op::raise(area, 3)), "#######dddg*.");
    assert_eq!(after("####dddg||@..", |area| Op::raise(area, 2)), "######dddg||@");
    assert_eq!(after("####dddg||@..", |area| Op::lower(area, 3)), "#dddg||@.....");
    assert_eq!(after("####dddg*....", |area| Op::flatten(area, -1)), "##dddg*......");
    assert_eq!(after("#..#dg.......", |area| Op::raise(area, 2)), "#..###dg.....");
}

#[test]
fn liquids_keep_their_level() {
    assert_eq!(after("###d~~~~...", |area| Op::raise(area, 2)), "#####d~~...");
    assert_eq!(after("###d~~~~...", |area| Op::raise(area, 6)), "#########d.");
    assert_eq!(after("###d*~~~...", |area| Op::lower(area, 2)), "#d*~~~~~...");
}

#[test]
fn the_ground_stays_in_the_box_and_masks_test_its_top() {
    assert_eq!(after("##dg*..", |area| Op::raise(area, 99)), "#####dg");
    assert_eq!(after("##dg*..", |area| Op::lower(area, 99)), "g*.....");
    assert_eq!(after("..~~*..", |area| Op::raise(area, 1)), "..~~*..");
    assert_eq!(after("##dg*..", |area| Op::raise(area, 1).mask("grass")), "###dg*.");
    assert_eq!(after("##dg*..", |area| Op::raise(area, 1).mask("dirt")), "##dg*..");
}

#[test]
fn smoothing_turns_a_cliff_into_a_slope_and_leaves_a_plain() {
    let all = area([-20, 0, -20], [20, 40, 20]);
    let plain = World::with(&[Op::fill(area([-20, 0, -20], [20, 4, 20]), "stone")]);
    assert!(plain.clone().after(&[Op::smooth(all).passes(16)]).equals(&plain));

    let world = plain.after(&[Op::fill(area([0, 0, -20], [20, 20, 20]), "stone"), Op::smooth(all).passes(2)]);
    let height = |x| (0..40).rfind(|y| world.key([x, *y, 0]) == "stone").unwrap();
    assert_eq!([-3, -2, -1, 0, 1, 2].map(height), [4, 5, 9, 15, 19, 20]);
}
