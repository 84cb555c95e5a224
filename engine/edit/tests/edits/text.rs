//! Patterns and masks: what they mean, and how their faults are told.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use worldd_edit::{Edit, EditErrorKind, Op};
use worldd_voxel::{BlockBox, Face};

use crate::world::{World, area, refusal};

const ROW: [&str; 7] =
    ["air", "stone", "dirt", "oak_slab[type=top]", "oak_slab", "minecraft:oak_log[axis=y]", "x:y[a=1,b=2]"];

fn cube() -> BlockBox {
    area([-32; 3], [31; 3])
}

fn assert_share(count: usize, share: f64) {
    let expected = share * cube().volume() as f64;
    let deviation = (expected * (1.0 - share)).sqrt();
    assert!((count as f64 - expected).abs() <= 4.5 * deviation, "{count} cells, not about {expected}");
}

/// A `#` for each block of `ROW` that matches.
fn matched(mask: &str) -> String {
    let mut ops: Vec<_> = (0..).zip(ROW).map(|(x, key)| Op::set([x, 0, 0], key)).collect();
    ops.push(Op::replace(area([0; 3], [6, 0, 0]), mask, "sand"));
    World::with(&ops)
        .keys(area([0; 3], [6, 0, 0]))
        .iter()
        .map(|key| if *key == "sand" { '#' } else { '.' })
        .collect()
}

#[test]
fn masks_match_what_they_say() {
    for (mask, expected) in [
        ("air", "#......"),
        ("oak_slab", "...##.."),
        (" OAK_slab [ Type = TOP ] ", "...#..."),
        ("oak_slab[type=bottom]", "....#.."),
        ("minecraft:oak_log", ".....#."),
        ("minecraft:oak_log[axis=x],x:y[b=2]", "......#"),
        ("\u{feff}#Existing\r\n", ".######"),
        ("stone , dirt", ".##...."),
        ("stone dirt", "......."),
        ("! stone", "#.#####"),
        ("!!stone", ".#....."),
        ("!stone,dirt", "#..####"),
        ("!stone,dirt #existing", "...####"),
        ("!oak_slab,!stone", "#######"),
        ("stone,!stone,dirt", "##.####"),
        ("stone,dirt dirt,air", "..#...."),
        ("%100 !%0 air", "#......"),
    ] {
        assert_eq!(matched(mask), expected, "{mask}");
    }
}

#[test]
fn a_block_that_is_no_longer_declared_can_be_masked() {
    let mut world = World::new();
    world.context.active = Some("relic[age=3,lit=true]".parse().unwrap());
    let world = world.after(&[Op::set([0; 3], "$Active")]);
    assert_eq!(world.key([0; 3]), "relic[age=3,lit=true]");
    assert_eq!(world.after(&[Op::set([0; 3], "sand").mask("relic[lit=true]")]).key([0; 3]), "sand");
}

#[test]
fn spellings_of_a_pattern_give_the_same_blocks() {
    let filled = |pattern| World::with(&[Op::fill(area([0; 3], [20; 3]), pattern)]);
    let clean = filled("stone,oak_fence[east=true,west=true]");
    assert!(clean.count("oak_fence[east=true,north=false,south=false,west=true]") > 4000);
    for pattern in [
        " Stone , OAK_FENCE[ west = true , east=true ] ",
        "2.5 % stone,2.50%oak_fence[east=true,west=true],0%dirt",
    ] {
        assert!(filled(pattern).equals(&clean), "{pattern}");
    }
}

#[test]
fn mixes_have_their_shares() {
    let world = World::with(&[Op::fill(cube(), "1%stone,8.5%dirt,0.5%sand")]);
    for (key, share) in [("stone", 0.1), ("dirt", 0.85), ("sand", 0.05)] {
        assert_share(world.count(key), share);
    }
    let keys: Vec<_> = (0..256).map(|n| format!("x:n{n}")).collect();
    let world = World::with(&[Op::fill(cube(), keys.join(","))]);
    keys.iter().for_each(|key| assert_share(world.count(key), 1.0 / 256.0));
}

#[test]
fn random_choices_are_independent() {
    let sand = |ops: &[Op]| World::with(ops).count("sand");
    assert_share(sand(&[Op::fill(cube(), "sand").mask("%30")]), 0.3);
    assert_share(sand(&[Op::fill(cube(), "sand").mask("%50 %50")]), 0.25);
    assert_share(sand(&[Op::fill(cube(), "sand,dirt").mask("%50")]), 0.25);
    assert_share(sand(&[Op::fill(cube(), "sand").mask("%50"), Op::fill(cube(), "dirt").mask("%50")]), 0.25);

    let world = World::with(&[Op::fill(cube().grown(16), "sand,dirt")]);
    for (face, distance) in Face::ALL.into_iter().flat_map(|face| [1, 2, 16].map(|distance| (face, distance)))
    {
        let beside = |at| (0..distance).fold(at, |at, _| face.beyond(at));
        assert_share(cube().cells().filter(|at| world.state(*at) == world.state(beside(*at))).count(), 0.5);
    }
}

#[test]
fn a_mix_depends_on_its_seed_and_the_cell_alone() {
    let mix = |area, seed| Op::fill(area, "stone,dirt,sand").mask("%70").seed(seed);
    let whole = area([-3, 5, 10], [17, 9, 20]);
    let cells: Vec<_> = whole.cells().map(|at| mix(at.into(), 7)).collect();
    assert!(World::with(&[mix(whole, 7)]).equals(&World::with(&cells)));
    assert!(!World::with(&[mix(whole, 8)]).equals(&World::with(&cells)));

    let mut reseeded = World::new();
    reseeded.context.seed = 1;
    let unseeded = [Op::fill(whole, "stone,dirt")];
    assert!(!reseeded.after(&unseeded).equals(&World::with(&unseeded)));
}

#[test]
fn an_error_names_the_op_and_points_at_the_character() {
    let error = refusal(&[Op::set([0; 3], "stone"), Op::fill(cube(), "10%stone, 90%drit")]);
    let lines = [
        r#"op 2 (fill): pattern, column 14: there is no block named "drit"; did you mean "dirt"?"#,
        "  10%stone, 90%drit",
        "               ^",
    ];
    assert_eq!((error.kind, error.message), (EditErrorKind::UnknownBlock, lines.join("\n")));

    let long = format!("{}é{}", "stone,".repeat(30), "x".repeat(100));
    let message = refusal(&[Op::fill(cube(), long)]).message;
    let lines: Vec<_> = message.lines().collect();
    assert!(lines[0].contains("column 181") && lines[1].len() < 100, "{message}");
    assert_eq!(lines[1].chars().nth(lines[2].len() - 1), Some('é'));
}

#[test]
fn faults_are_found_at_their_columns() {
    let pattern = |text| Op::fill(cube(), text);
    let mask = |text| Op::fill(cube(), "stone").mask(text);
    for (op, column, cause) in [
        (pattern(""), 1, "the pattern ends"),
        (pattern("stone,"), 7, "a block's name"),
        (pattern("stone dirt"), 7, "`,` before another block"),
        (pattern("stone,-5%dirt"), 7, "a weight"),
        (pattern("nan%dirt"), 1, "a weight"),
        (pattern("%30"), 1, "a weight"),
        (pattern("0%dirt"), 1, "every weight is 0"),
        (pattern("oak_slab[type=top"), 18, "`,` or `]`"),
        (pattern("oak_slab[type]"), 14, "`=`"),
        (pattern("oak_slab[type=top,TYPE=top]"), 19, "twice"),
        (pattern("oak_fence[east=true,west=maybe]"), 21, "west=maybe"),
        (pattern("dirt,$active"), 6, "none is held"),
        (pattern("$held"), 1, "$active"),
        (mask("stone #exist"), 7, "#existing"),
        (mask("%101"), 2, "0 to 100"),
        (mask("stone!dirt"), 6, "a space"),
        (mask("air !"), 6, "the mask ends"),
        (mask("!stoen"), 2, "did you mean \"stone\""),
        (mask("stone[type=top]"), 7, "type"),
    ] {
        let message = refusal(&[op]).message;
        assert!(message.contains(&format!("column {column}:")) && message.contains(cause), "{message}");
    }
}

#[test]
fn any_text_is_read_or_refused_with_a_caret() {
    let pieces: Vec<_> =
        "stone|oak_slab|type|top|[|]|=|,| |!|%|#|$|5|.|é|\n|existing|x:y".split('|').collect();
    let (world, rng) = (World::new(), &mut Pcg64::seed_from_u64(1));
    for _ in 0..5000 {
        let text: String = (0..rng.random_range(0..8)).map(|_| *pieces.choose(rng).unwrap()).collect();
        for op in [Op::fill(cube(), &text), Op::replace(cube(), &text, "stone")] {
            if let Err(error) = Edit::new(&[op], &world.catalog, &world.context) {
                assert!(error.message.lines().count() == 3 && error.message.ends_with('^'), "{error}");
            }
        }
    }
}
