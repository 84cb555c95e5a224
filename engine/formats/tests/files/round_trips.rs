//! What is written reads back the same.

use rand::SeedableRng;
use rand_pcg::Pcg64;
use worldd_formats::{Format, read};
use worldd_voxel::{BlockBox, Volume};

use crate::common::{Cells, area, below, cells, cells_of, random_cells, volume_of, written};

/// Keys that a careless schematic would confuse with others.
const AWKWARD_KEYS: [&str; 11] = [
    "stone",
    "minecraft:stone",
    "worldd:stone",
    "worldd:worldd:stone",
    "worldd:",
    "worldd:air",
    "air[lit=true]",
    "minecraft:air",
    "minecraft:cave_air",
    "color:102030",
    "oak_slab[type=top]",
];

#[test]
fn random_volumes_survive_every_format() {
    let sizes = [[300, 5, 20], [3, 530, 7], [9, 18, 257], [40, 35, 33], [1, 1, 1], [258, 258, 1]];
    for (seed, size) in (0..).zip(sizes) {
        let mut rng = Pcg64::seed_from_u64(seed);
        let far = [0, -29_999_000, 29_999_000][seed as usize % 3];
        let min = [far, 0, -far].map(|centre| centre - below(&mut rng, 300) as i32);
        let bounds = area(min, [0, 1, 2].map(|axis| min[axis] + size[axis] - 1));
        let blocks =
            (0..700).map(|n| format!("block_{n}[n={}]", n % 7)).chain(AWKWARD_KEYS.map(String::from));
        let colors = (0..255).map(|n| format!("color:{:06x}", n * 65_537));
        let blocks = random_cells(&mut rng, bounds, &blocks.collect::<Vec<_>>());
        let colors = random_cells(&mut rng, bounds, &colors.collect::<Vec<_>>());
        check(Format::Schem, bounds, &blocks);
        check(Format::Scene, bounds, &blocks);
        check(Format::Vox, bounds, &colors);
    }
}

#[test]
fn awkward_keys_stay_apart() {
    let cells = cells((0..).map(|x| [x, 0, 0]).zip(AWKWARD_KEYS));
    check(Format::Schem, area([0, 0, 0], [20, 0, 0]), &cells);
}

#[test]
fn the_longest_key_survives_its_prefix() {
    check(Format::Schem, area([0; 3], [0; 3]), &cells([([0; 3], "a".repeat(512).as_str())]));
}

#[test]
fn a_schematic_holds_more_states_than_fit_two_bytes() {
    let bounds = area([0; 3], [69_999 / 20, 0, 19]);
    check(
        Format::Schem,
        bounds,
        &bounds.cells().zip(0..).map(|(at, n)| (at.into(), format!("b{n}"))).collect(),
    );
}

#[test]
fn a_box_of_air_survives_every_format() {
    Format::ALL.into_iter().for_each(|format| check(format, area([-3, 2, 1], [40, 9, 1]), &Cells::new()));
}

#[test]
fn far_apart_blocks_cost_nothing_for_the_space_between() {
    let cells = cells([
        (BlockBox::WORLD.min().into(), "color:000000"),
        (BlockBox::WORLD.max().into(), "color:ffffff"),
    ]);
    check(Format::Vox, BlockBox::WORLD, &cells);
    check(Format::Scene, BlockBox::WORLD, &cells);
}

#[track_caller]
fn check(format: Format, bounds: BlockBox, cells: &Cells) {
    let mut volume = volume_of(bounds, cells);
    volume.table.intern(&"unused".parse().unwrap()).unwrap();
    let file = written(format, &volume);
    assert!(file.lost.is_empty(), "{format} lost {:?}", file.lost);

    let contents = read(&file.bytes).unwrap();
    assert_eq!((contents.format, contents.has_air), (format, format != Format::Vox));
    assert!(contents.left_out.is_empty());
    assert_eq!(contents.volume.table.keys().len(), volume.census().blocks.len() + 1, "only keys in use");

    let back =
        if format == Format::Schem { moved(&contents.volume, bounds.min().into()) } else { contents.volume };
    assert!(cells_of(&back) == *cells, "{format} changed the cells of {bounds}");
    assert_eq!(back.census(), volume.census());
    assert!(format == Format::Vox || back.bounds == bounds);
}

fn moved(volume: &Volume, by: [i32; 3]) -> Volume {
    let shift = |at: [i32; 3]| [0, 1, 2].map(|axis| at[axis] + by[axis]);
    let bounds = area(shift(volume.bounds.min().into()), shift(volume.bounds.max().into()));
    volume_of(bounds, &cells_of(volume).into_iter().map(|(at, key)| (shift(at), key)).collect())
}
