use worldd_blocks::{Cuboid, DrawMode};

use crate::BUILTIN;

fn describe(text: &str) -> worldd_blocks::BlockState {
    crate::describe(&format!("minecraft:{text}"))
}

#[test]
fn light_follows_the_name_and_the_properties() {
    for (text, opacity, level) in [
        ("stone", 15, 0),
        ("grass_block[snowy=false]", 15, 0),
        ("mushroom_stem", 15, 0),
        ("short_grass", 0, 0),
        ("potted_fern", 0, 0),
        ("red_stained_glass", 0, 0),
        ("tinted_glass", 15, 0),
        ("water[level=3]", 1, 0),
        ("kelp[age=3]", 1, 0),
        ("oak_fence[waterlogged=false]", 0, 0),
        ("oak_fence[waterlogged=true]", 1, 0),
        ("oak_slab[type=top,waterlogged=true]", 2, 0),
        ("oak_slab[type=double]", 15, 0),
        ("snow[layers=8]", 15, 0),
        ("wall_torch[facing=east]", 0, 14),
        ("redstone_torch[lit=false]", 0, 0),
        ("sea_lantern", 15, 15),
        ("furnace[lit=true]", 15, 13),
        ("furnace", 15, 0),
        ("campfire[lit=false]", 0, 0),
        ("red_candle[candles=3,lit=true]", 0, 9),
        ("candle[candles=255,lit=true]", 0, 15),
        ("red_candle_cake[lit=true]", 0, 3),
        ("sea_pickle[pickles=4,waterlogged=true]", 1, 15),
        ("sea_pickle[pickles=4,waterlogged=false]", 0, 0),
        ("cave_vines[berries=true]", 0, 14),
        ("respawn_anchor[charges=2]", 15, 7),
        ("light[level=6]", 0, 6),
    ] {
        let state = describe(text);
        let brightest = state.optics.emission.into_iter().max();
        assert_eq!(
            (state.optics.opacity, brightest, state.placeholder),
            (opacity, Some(level), false),
            "{text}"
        );
        assert!(state.look.quads.iter().all(|quad| BUILTIN.tile(quad.tile).is_some()), "{text}");
    }
    let [red, _, blue] = describe("soul_torch").optics.emission;
    assert!(blue == 10 && red < 6);
}

#[test]
fn shapes_are_those_of_our_presets() {
    for (theirs, ours) in [
        (
            "birch_stairs[facing=west,half=top,shape=inner_left,waterlogged=true]",
            "oak_stairs[facing=west,half=top,shape=inner_left]",
        ),
        (
            "iron_door[facing=east,half=upper,hinge=right,open=true,powered=false]",
            "oak_door[facing=east,hinge=right,open=true]",
        ),
        (
            "andesite_wall[east=low,north=none,south=none,up=false,west=low]",
            "brick_wall[east=true,west=true]",
        ),
        ("iron_bars[north=true]", "glass_pane[north=true]"),
        ("wall_torch[facing=south]", "torch[facing=south]"),
        ("torch", "torch"),
        ("snow[layers=3]", "snow_layer[layers=3]"),
    ] {
        let (state, ours) = (describe(theirs), crate::describe(ours));
        assert_eq!((state.collision, state.selection), (ours.collision, ours.selection), "{theirs}");
    }
    assert_eq!(describe("water[level=9]").look.covers, 63);
    assert_eq!(describe("barrier").look.mode, DrawMode::Invisible);
    assert_eq!(describe("snow[layers=-100]").collision, [Cuboid::sixteenths([0; 3], [16, 2, 16])]);
    assert!(
        describe("vine[east=true]").climbable
            && !describe("oak_door").usable
            && !describe("campfire").replaceable
    );
}

#[test]
fn the_most_telling_word_gives_the_colour() {
    for (a, b, same) in [
        ("dark_oak_leaves", "birch_leaves", true),
        ("stone_brick_stairs", "stone", true),
        ("dark_oak_fence", "dark_oak_planks", true),
        ("dark_oak_planks", "oak_planks", false),
        ("red_sand", "red_wool", false),
        ("light_blue_wool", "blue_wool", false),
        ("gold_ore", "gold_block", false),
    ] {
        assert_eq!(describe(a).color == describe(b).color, same, "{a} and {b}");
    }
    let [red, green, blue] = describe("grass_block").color;
    assert!(green > red && green > blue);
}
