//! The light of Minecraft's blocks. The brightest channel has the game's level, and the hue is our own.

use super::names;

/// Hues, in fifteenths of the level.
const WHITE: [u8; 3] = [15, 15, 15];
const FLAME: [u8; 3] = [15, 12, 8];
const EMBER: [u8; 3] = [15, 9, 3];
const RED: [u8; 3] = [15, 3, 2];
const SOUL: [u8; 3] = [6, 13, 15];
const SEA: [u8; 3] = [11, 15, 15];
const GREEN: [u8; 3] = [10, 15, 10];
const VIOLET: [u8; 3] = [12, 6, 15];

/// Names, level and hue. The first match counts, and `lit=false` puts any of them out.
const SOURCES: &[(&str, u8, [u8; 3])] = &[
    ("soul_torch soul_wall_torch soul_lantern soul_fire soul_campfire", 10, SOUL),
    ("redstone_torch redstone_wall_torch", 7, RED),
    ("copper_torch copper_wall_torch", 14, GREEN),
    ("torch wall_torch", 14, FLAME),
    ("sea_lantern conduit beacon", 15, SEA),
    ("*copper_lantern verdant_froglight", 15, GREEN),
    ("lantern jack_o_lantern campfire fire glowstone shroomlight ochre_froglight", 15, FLAME),
    ("pearlescent_froglight", 15, [15, 12, 15]),
    ("lava lava_cauldron", 15, EMBER),
    ("magma_block", 3, EMBER),
    ("end_rod", 14, WHITE),
    ("end_portal end_gateway", 15, WHITE),
    ("nether_portal", 11, VIOLET),
    ("crying_obsidian", 10, VIOLET),
    ("ender_chest enchanting_table", 7, VIOLET),
    ("amethyst_cluster", 5, VIOLET),
    ("large_amethyst_bud", 4, VIOLET),
    ("medium_amethyst_bud", 2, VIOLET),
    ("small_amethyst_bud dragon_egg", 1, VIOLET),
    ("glow_lichen", 7, GREEN),
    ("sculk_catalyst", 6, SOUL),
    ("*sculk_sensor end_portal_frame", 1, SOUL),
    ("firefly_bush", 2, FLAME),
    ("brewing_stand brown_mushroom", 1, FLAME),
];

/// As `SOURCES`, but dark unless `lit=true`.
const SWITCHED: &[(&str, u8, [u8; 3])] = &[
    ("redstone_lamp", 15, FLAME),
    ("furnace blast_furnace smoker", 13, EMBER),
    ("*redstone_ore", 9, RED),
    ("*oxidized_copper_bulb", 4, FLAME),
    ("*weathered_copper_bulb", 8, FLAME),
    ("*exposed_copper_bulb", 12, FLAME),
    ("*copper_bulb", 15, FLAME),
    ("*candle_cake", 3, FLAME),
];

pub(super) fn emission<'a>(name: &str, value: impl Fn(&str) -> &'a str) -> [u8; 3] {
    let count = |property, default: u8| value(property).parse().unwrap_or(default).min(15);
    let listed = |table: &[(&str, u8, [u8; 3])]| {
        table.iter().find(|(list, ..)| names(list, name)).map(|(_, level, hue)| (*level, *hue))
    };
    let (level, hue) = match (name, value("lit")) {
        (_, "false") => (0, WHITE),
        ("light", _) => (count("level", 15), WHITE),
        ("sea_pickle", _) if value("waterlogged") != "false" => (3 + 3 * count("pickles", 1), GREEN),
        ("respawn_anchor", _) => ((4 * count("charges", 0)).saturating_sub(1), VIOLET),
        ("cave_vines" | "cave_vines_plant", _) if value("berries") == "true" => (14, FLAME),
        (_, "true") if name.ends_with("candle") => (3 * count("candles", 1), FLAME),
        (_, "true") => listed(SWITCHED).or_else(|| listed(SOURCES)).unwrap_or((0, WHITE)),
        _ => listed(SOURCES).unwrap_or((0, WHITE)),
    };
    hue.map(|share| (level.min(15) * share).div_ceil(15))
}
