//! The blocks that every world has. Those that terrain places have no properties, but for `snow_layer`.

use worldd_voxel::Face;

use crate::{BlockDef, Cuboid, DrawMode, Hiding, Part, Preset, Property, Sounds, Style, Texture};

const STONE: u32 = 0x808184;
const DIRT: u32 = 0x866043;
const GRASS: u32 = 0x69a844;
const SNOW: u32 = 0xf2f6fa;
const STEM: u32 = 0x4f9138;
const OAK: u32 = 0xb48e56;

/// Cubes with one tile: name, sound, style and colour.
const CUBES: &[(&str, &str, Style, u32)] = &[
    ("stone", "stone", Style::Stone, STONE),
    ("dirt", "soil", Style::Grain, DIRT),
    ("sand", "sand", Style::Grain, 0xded09e),
    ("red_sand", "sand", Style::Grain, 0xc26c32),
    ("gravel", "gravel", Style::Cobble, 0x928a84),
    ("clay", "soil", Style::Grain, 0xa0a6b4),
    ("mud", "soil", Style::Stone, 0x4a3e3a),
    ("moss", "grass", Style::Grain, 0x587a30),
    ("sandstone", "stone", Style::Strata, 0xd8c692),
    ("terracotta", "stone", Style::Strata, 0xa26044),
    ("snow", "snow", Style::Stone, SNOW),
    ("granite", "stone", Style::Grain, 0x9e6e5c),
    ("diorite", "stone", Style::Grain, 0xc6c5c4),
    ("andesite", "stone", Style::Grain, 0x888c8c),
    ("limestone", "stone", Style::Strata, 0xc4bea8),
    ("deepslate", "stone", Style::Strata, 0x4c4d54),
    ("basalt", "stone", Style::Bark, 0x48474c),
    ("obsidian", "stone", Style::Stone, 0x221836),
    ("bedrock", "stone", Style::Cobble, 0x464648),
    ("cobblestone", "stone", Style::Cobble, 0x8a8a8c),
    ("bricks", "stone", Style::Bricks, 0xa4523e),
    ("oak_planks", "wood", Style::Planks, OAK),
    ("coral", "stone", Style::Cobble, 0xe86e8c),
    ("pumpkin", "wood", Style::Ribs, 0xde8424),
    ("wool", "cloth", Style::Cloth, 0xeae8e2),
];

const ORES: &[(&str, u32)] = &[
    ("coal_ore", 0x2a2a2e),
    ("copper_ore", 0xd47c48),
    ("iron_ore", 0xd8b094),
    ("gold_ore", 0xf8d044),
    ("emerald_ore", 0x2ccc68),
    ("diamond_ore", 0x62e4e4),
];

/// Name, then the colours of the bark, its scars, the wood and the leaves.
const TREES: &[(&str, [u32; 4])] = &[
    ("oak", [0x6e5434, 0x483620, OAK, 0x488c30]),
    ("birch", [0xdedcd2, 0x3c3832, 0xd2c088, 0x7ca84c]),
    ("spruce", [0x4a3420, 0x302014, 0x826038, 0x346244]),
    ("acacia", [0x726a5e, 0x4c463e, 0xb86236, 0x789430]),
    ("palm", [0x987a4c, 0x6c5432, 0xccaa70, 0x4ca83c]),
];

/// Name, style, colour and accent.
const PLANTS: &[(&str, Style, u32, u32)] = &[
    ("tall_grass", Style::Tuft, GRASS, 0),
    ("fern", Style::Fern, 0x488a3c, 0),
    ("dead_bush", Style::Bush, 0x8e6636, 0),
    ("seagrass", Style::Tuft, 0x2e8c54, 0),
    ("kelp", Style::Stalks, 0x447a2c, 0),
    ("reeds", Style::Stalks, 0x8ebc5e, 0),
    ("poppy", Style::Flower, STEM, 0xdc302c),
    ("dandelion", Style::Flower, STEM, 0xfad430),
    ("cornflower", Style::Flower, STEM, 0x5074e6),
    ("red_mushroom", Style::Mushroom, 0xd03430, 0xe0d6c2),
    ("brown_mushroom", Style::Mushroom, 0x9a7252, 0xd0c2a8),
    ("glow_mushroom", Style::Mushroom, 0x40d8d0, 0xc8f0e6),
];

pub(crate) fn blocks() -> Vec<BlockDef> {
    let air = BlockDef::new("air").draw(DrawMode::Invisible).collision([]).selection([]).replaceable(true);
    let mut blocks = vec![air.color([0; 3]).sounds(Sounds::default())];
    blocks.extend(CUBES.iter().map(|&(name, sound, style, color)| block(name, sound, tile(style, color))));
    blocks.extend(ORES.iter().map(|&(name, ore)| block(name, "stone", two_tone(Style::Ore, STONE, ore))));
    for &(name, [bark, scars, wood, leaves]) in TREES {
        let log = |suffix| {
            block(&format!("{name}_{suffix}"), "wood", two_tone(Style::Bark, bark, scars))
                .texture_on([Face::Up, Face::Down], two_tone(Style::Rings, wood, bark))
        };
        let leaves = block(&format!("{name}_leaves"), "grass", tile(Style::Leaves, leaves));
        blocks.extend([log("log"), log("beam").preset(Preset::Column), leaves.preset(Preset::Leaves)]);
    }
    for &(name, style, color, accent) in PLANTS {
        let plant = block(name, "grass", two_tone(style, color, accent)).preset(Preset::Plant);
        let plant = plant.replaceable(matches!(style, Style::Tuft | Style::Fern | Style::Bush));
        blocks.push(match name {
            "glow_mushroom" => plant.emission([2, 9, 10]),
            // They stand in for water, so the sea is no brighter under them.
            "seagrass" | "kelp" => plant.opacity(1),
            _ => plant,
        });
    }
    blocks.extend(landscape());
    blocks.extend(lights());
    blocks.extend(building());
    blocks
}

fn landscape() -> Vec<BlockDef> {
    let turf = |name, sound, top| {
        block(name, sound, two_tone(Style::Turf, DIRT, top))
            .texture_on([Face::Up], tile(if top == SNOW { Style::Stone } else { Style::Grain }, top))
            .texture_on([Face::Down], tile(Style::Grain, DIRT))
    };
    let water = |name| block(name, "water", tile(Style::Liquid, 0x346ed2)).preset(Preset::Liquid);
    let lava = block("lava", "lava", two_tone(Style::Liquid, 0xe25412, 0xffbe3c).frame_millis(400));
    let lava = lava.preset(Preset::Liquid).draw(DrawMode::Opaque).emission([15, 9, 3]);
    let snow = block("snow_layer", "snow", tile(Style::Stone, SNOW)).with("layers", Property::Int(1..=8));
    let snow = (1..8).fold(snow, |snow, layers| {
        let pile = Part::cuboid(Cuboid::sixteenths([0; 3], [16, 2 * layers, 16]));
        snow.when(&format!("layers={layers}"), |low| low.look([pile]).replaceable(layers == 1))
    });
    let height = 1.0 / 64.0;
    let pad = Part::quad([[0.0, height, 0.0], [0.0, height, 1.0], [1.0, height, 1.0], [1.0, height, 0.0]]);
    let floor = [Cuboid::sixteenths([1, 0, 1], [15, 1, 15])];
    vec![
        turf("grass", "grass", GRASS),
        turf("podzol", "soil", 0x624420),
        turf("snowy_grass", "snow", SNOW),
        BlockDef { is_bare: true, ..water("water") },
        water("shallow_water"),
        BlockDef { is_bare: true, ..lava },
        block("ice", "glass", tile(Style::Ice, 0x9cc2f4))
            .draw(DrawMode::Translucent)
            .opacity(1)
            .friction(0.05),
        block("packed_ice", "glass", tile(Style::Ice, 0x8ab0ea)).friction(0.05),
        snow,
        block("cactus", "cloth", two_tone(Style::Ribs, 0x4e8e38, 0xe2e2b0))
            .texture_on([Face::Up, Face::Down], two_tone(Style::Rings, 0x6ca84c, 0x4e8e38))
            .look([Part::cuboid(Cuboid::sixteenths([1, 0, 1], [15, 16, 15]))]),
        block("lily_pad", "grass", tile(Style::Pad, 0x388434))
            .draw(DrawMode::Cutout)
            .hiding(Hiding::Never)
            .look([pad.both_sides()])
            .collision(floor)
            .selection(floor),
    ]
}

fn lights() -> Vec<BlockDef> {
    let lamp = |name, color, light| block(name, "glass", tile(Style::Lamp, color)).emission(light);
    vec![
        lamp("lamp", 0xffe6a8, [15, 15, 15]),
        lamp("red_lamp", 0xf03c32, [15, 0, 0]),
        lamp("green_lamp", 0x3cdc50, [0, 15, 0]),
        lamp("blue_lamp", 0x3c64f8, [0, 0, 15]),
        block("crystal", "glass", tile(Style::Crystal, 0xa670e8)).emission([9, 5, 12]),
        block("torch", "wood", tile(Style::Torch, 0x8c683c)).preset(Preset::Torch).emission([14, 11, 7]),
    ]
}

fn building() -> Vec<BlockDef> {
    let (planks, cobble) = (tile(Style::Planks, OAK), tile(Style::Cobble, 0x8a8a8c));
    let (bricks, stone) = (tile(Style::Bricks, 0xa4523e), tile(Style::Stone, STONE));
    let (glass, window) = (tile(Style::Glass, 0xcce6ee), tile(Style::Window, OAK));
    let oak = |name, preset| block(name, "wood", planks.clone()).preset(preset);
    let masonry = |name, texture: &Texture, preset| block(name, "stone", texture.clone()).preset(preset);
    vec![
        block("glass", "glass", glass.clone()).draw(DrawMode::Cutout),
        block("glass_pane", "glass", glass).preset(Preset::Pane),
        oak("oak_slab", Preset::Slab),
        oak("oak_stairs", Preset::Stairs),
        oak("oak_fence", Preset::Fence),
        oak("oak_door", Preset::Door)
            .texture_on(Face::SIDES, tile(Style::Door, OAK))
            .when("half=upper", |upper| upper.texture_on(Face::SIDES, window.clone())),
        oak("oak_trapdoor", Preset::Trapdoor).texture(window),
        oak("oak_pressure_plate", Preset::PressurePlate),
        oak("ladder", Preset::Ladder).texture(tile(Style::Ladder, 0x9c7846)),
        masonry("stone_slab", &stone, Preset::Slab),
        masonry("stone_stairs", &stone, Preset::Stairs),
        masonry("stone_pressure_plate", &stone, Preset::PressurePlate),
        masonry("cobblestone_slab", &cobble, Preset::Slab),
        masonry("cobblestone_stairs", &cobble, Preset::Stairs),
        masonry("cobblestone_wall", &cobble, Preset::Wall),
        masonry("brick_slab", &bricks, Preset::Slab),
        masonry("brick_stairs", &bricks, Preset::Stairs),
        masonry("brick_wall", &bricks, Preset::Wall),
        masonry("oven", &cobble, Preset::Facing)
            .texture_on([Face::North], two_tone(Style::Lamp, 0x38302e, STONE)),
        block("carpet", "cloth", tile(Style::Cloth, 0xb03634)).preset(Preset::Carpet),
        block("slime", "soil", tile(Style::Ice, 0x74c85c)).draw(DrawMode::Translucent).opacity(1).bounce(0.8),
        BlockDef::new("barrier").preset(Preset::Barrier),
    ]
}

fn block(name: &str, sound: &str, texture: Texture) -> BlockDef {
    BlockDef::new(name).sounds(Sounds::of(sound)).texture(texture)
}

fn tile(style: Style, color: u32) -> Texture {
    Texture::painted(style, rgb(color))
}

fn two_tone(style: Style, color: u32, accent: u32) -> Texture {
    Texture::painted_with(style, rgb(color), rgb(accent))
}

pub(crate) fn rgb(color: u32) -> [u8; 3] {
    let [_, red, green, blue] = color.to_be_bytes();
    [red, green, blue]
}
