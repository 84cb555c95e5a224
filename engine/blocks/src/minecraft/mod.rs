//! Minecraft's blocks, told by their names and properties. Their keys are read, and never rewritten.

mod color;
mod emission;

use worldd_voxel::{BlockKey, Face};

use crate::foreign::WHITE;
use crate::geometry::Pose;
use crate::spec::value;
use crate::turn::face_named;
use crate::{BlockDef, Cuboid, DrawMode, Hiding, Part, Preset, Sounds};

/// For a name that has a known shape and no known material.
const GREY: [u8; 3] = [140; 3];

#[derive(Clone, Copy)]
enum Shape {
    Like(Preset),
    Glass,
    /// A full cell that light passes, a little dimmed.
    Clear,
    Nothing,
    /// A centred box on the floor, by its width and height in sixteenths.
    Stand(i8, i8),
    /// The same, and bodies pass through it.
    Trinket(i8, i8),
    /// A box on the wall behind it: width, lowest and highest point, and depth.
    Hung(i8, i8, i8, i8),
    /// A film on each face that its key names.
    Film,
    Snow,
    Gate,
    Rod,
}

/// The first line that names a block gives its shape. The rest are cubes.
const SHAPES: &[(&str, Shape)] = &[
    ("air cave_air void_air light structure_void moving_piston", Shape::Nothing),
    ("sea_lantern jack_o_lantern mushroom_stem muddy_mangrove_roots", Shape::Like(Preset::Cube)),
    ("*_slab", Shape::Like(Preset::Slab)),
    ("*_stairs", Shape::Like(Preset::Stairs)),
    ("*_fence", Shape::Like(Preset::Fence)),
    ("*_wall", Shape::Like(Preset::Wall)),
    ("*_pane *_bars", Shape::Like(Preset::Pane)),
    ("*_carpet lily_pad", Shape::Like(Preset::Carpet)),
    ("*_door", Shape::Like(Preset::Door)),
    ("*_trapdoor", Shape::Like(Preset::Trapdoor)),
    ("*_pressure_plate", Shape::Like(Preset::PressurePlate)),
    ("ladder", Shape::Like(Preset::Ladder)),
    ("*torch", Shape::Like(Preset::Torch)),
    ("*_leaves mangrove_roots spawner trial_spawner vault", Shape::Like(Preset::Leaves)),
    ("water lava bubble_column", Shape::Like(Preset::Liquid)),
    ("barrier", Shape::Like(Preset::Barrier)),
    ("*glass *copper_grate scaffolding", Shape::Glass),
    ("ice frosted_ice slime_block honey_block beacon nether_portal", Shape::Clear),
    ("snow", Shape::Snow),
    ("*_fence_gate", Shape::Gate),
    ("*chain *_rod", Shape::Rod),
    ("vine glow_lichen sculk_vein resin_clump", Shape::Film),
    ("potted_* flower_pot", Shape::Stand(6, 6)),
    ("*_wall_sign *_wall_hanging_sign", Shape::Hung(16, 4, 12, 2)),
    ("*_wall_banner", Shape::Hung(14, 0, 16, 2)),
    ("*_wall_head *_wall_skull", Shape::Hung(8, 4, 12, 8)),
    ("*_button lever tripwire_hook", Shape::Hung(6, 6, 10, 2)),
    ("*_shelf", Shape::Hung(16, 0, 16, 5)),
    ("*_sign *_banner", Shape::Trinket(4, 16)),
    ("*rail redstone_wire tripwire pink_petals wildflowers leaf_litter frogspawn", Shape::Trinket(16, 1)),
    ("piston_head farmland *_path", Shape::Stand(16, 15)),
    ("*_head *_skull conduit heavy_core cocoa turtle_egg dried_ghast", Shape::Stand(8, 8)),
    ("*_bed stonecutter *sculk_sensor sculk_shrieker *campfire", Shape::Stand(16, 8)),
    ("*chest", Shape::Stand(14, 14)),
    ("*lantern", Shape::Stand(6, 8)),
    ("*candle sea_pickle", Shape::Stand(4, 6)),
    ("*cake", Shape::Stand(14, 8)),
    ("repeater comparator", Shape::Stand(16, 2)),
    ("daylight_detector", Shape::Stand(16, 6)),
    ("enchanting_table end_portal_frame end_portal", Shape::Stand(16, 12)),
    ("cactus *cauldron composter hopper decorated_pot *_egg *azalea chorus_flower", Shape::Stand(14, 16)),
    ("*anvil grindstone lectern bell brewing_stand chorus_plant *_statue", Shape::Stand(10, 16)),
    ("bamboo pointed_dripstone", Shape::Stand(4, 16)),
    ("crimson_stem warped_stem stripped_* *_log *_wood *_hyphae *_pillar", Shape::Like(Preset::Column)),
    (
        "*grass *fern *bush *_sapling *_propagule *_mushroom *_fungus *_roots *_sprouts *_vines *_plant *_stem
         *_tulip *_coral *_fan *_bud *_cluster *_crop *dripleaf *blossom *fire *flower dandelion poppy blue_orchid
         allium azure_bluet oxeye_daisy lily_of_the_valley wither_rose lilac peony wheat carrots potatoes beetroots
         nether_wart sugar_cane kelp cobweb pale_hanging_moss",
        Shape::Like(Preset::Plant),
    ),
];

/// Blocks that are always under water, and have no `waterlogged` to say so.
const SUBMERGED: &str = "kelp kelp_plant seagrass tall_seagrass";
const REPLACEABLE: &str = "*grass *fern dead_bush vine glow_lichen fire soul_fire";
const CLIMBABLE: &str = "ladder scaffolding vine *_vines *_vines_plant";
const WOODS: [&str; 8] = ["oak", "spruce", "birch", "jungle", "acacia", "mangrove", "cherry", "bamboo"];

/// The block of a name without its namespace, if the tables know its shape or its colour.
pub(crate) fn block(name: &str, key: &BlockKey) -> Option<BlockDef> {
    let value = |property: &str| value(key, property);
    let shape = SHAPES.iter().find(|(list, _)| names(list, name)).map(|(_, shape)| *shape);
    let color = color::color(name).or(shape.map(|_| GREY))?;
    let plain = BlockDef::new("").color(color).usable(false).sounds(Sounds::of(material(name, shape)));
    let mut def = shaped(plain, shape.unwrap_or(Shape::Like(Preset::Cube)), name, key, color);

    let settings = &mut def.settings;
    settings.emission = Some(emission::emission(name, value));
    settings.climbable = Some(names(CLIMBABLE, name));
    if names(REPLACEABLE, name) {
        settings.replaceable = Some(true);
    }
    // Slabs and stairs already dim light more than water does.
    let is_wet = value("waterlogged") == "true" || names(SUBMERGED, name);
    if is_wet && !matches!(def.preset, Preset::Slab | Preset::Stairs) && shape.is_some() {
        settings.opacity = Some(1);
    }
    Some(match name {
        "lava" => def.draw(DrawMode::Opaque),
        "tinted_glass" => def.opacity(15),
        "cobweb" => def.opacity(1),
        "slime_block" => def.bounce(0.8),
        "scaffolding" | "nether_portal" | "end_portal" => def.collision([]),
        "powder_snow" => def.collision([]).opacity(1),
        _ if names("ice *_ice", name) => def.friction(0.05),
        _ => def,
    })
}

fn shaped(def: BlockDef, shape: Shape, name: &str, key: &BlockKey, color: [u8; 3]) -> BlockDef {
    let value = |property: &str| value(key, property);
    let pose = Pose::facing(face_named(value("facing")).unwrap_or(Face::North));
    let solid = |def: BlockDef, cuboid| def.look([Part::cuboid(cuboid)]);
    let stand = |width: i8, low, high| {
        Cuboid::sixteenths([8 - width / 2, low, 8 - width / 2], [8 + width / 2, high, 8 + width / 2])
    };
    let tinted = |texture: &crate::Texture| texture.clone().tint(color);
    let glazed = |def: BlockDef| match name.contains("stained") || name.contains("tinted") {
        true => def.draw(DrawMode::Translucent).texture(tinted(&WHITE.clear)),
        false => def.draw(DrawMode::Cutout).texture(tinted(&WHITE.glass)),
    };
    match shape {
        Shape::Like(Preset::Pane) => glazed(def.preset(Preset::Pane)),
        Shape::Like(Preset::Plant) => def.preset(Preset::Plant).texture(tinted(&WHITE.plant)),
        Shape::Like(Preset::Ladder) => def.preset(Preset::Ladder).texture(tinted(&WHITE.rungs)),
        Shape::Like(Preset::Liquid) => def.preset(Preset::Liquid).texture(tinted(&WHITE.clear)),
        Shape::Like(preset) => def.preset(preset),
        Shape::Glass => glazed(def),
        Shape::Clear => def.draw(DrawMode::Translucent).texture(tinted(&WHITE.clear)).opacity(1),
        Shape::Nothing => def.draw(DrawMode::Invisible).collision([]).selection([]).replaceable(true),
        Shape::Stand(width, height) if value("hanging") == "true" => {
            solid(def, stand(width, 16 - height, 16))
        }
        Shape::Stand(width, height) => solid(def, stand(width, 0, height)),
        Shape::Trinket(width, height) => solid(def, stand(width, 0, height)).collision([]),
        Shape::Hung(width, low, high, depth) => {
            let cuboid = match value("face") {
                "floor" => stand(width, 0, depth),
                "ceiling" => stand(width, 16 - depth, 16),
                _ => pose
                    .cuboid(Cuboid::sixteenths([8 - width / 2, low, 16 - depth], [8 + width / 2, high, 16])),
            };
            solid(def, cuboid).collision((depth > 2).then_some(cuboid))
        }
        Shape::Film => {
            let film = |face| match face {
                Face::Up => stand(16, 15, 16),
                Face::Down => stand(16, 0, 1),
                side => Pose::facing(side).cuboid(Cuboid::sixteenths([0; 3], [16, 16, 1])),
            };
            let mut faces: Vec<_> =
                Face::ALL.into_iter().filter(|face| value(face.name()) == "true").collect();
            if faces.is_empty() {
                faces.extend(Face::SIDES);
            }
            let def = def.draw(DrawMode::Cutout).hiding(Hiding::Never).texture(tinted(&WHITE.plant));
            def.look(faces.into_iter().map(film).map(Part::cuboid)).collision([])
        }
        Shape::Snow => match value("layers").parse().unwrap_or(1_i8).clamp(1, 8) {
            8 => def,
            layers => solid(def, stand(16, 0, 2 * layers)).replaceable(layers == 1),
        },
        Shape::Gate if value("open") == "true" => {
            let leaf = |x| Part::cuboid(pose.cuboid(Cuboid::sixteenths([x, 5, 1], [x + 2, 16, 9])));
            def.look([leaf(0), leaf(14)]).collision([])
        }
        Shape::Gate => solid(def, pose.cuboid(Cuboid::sixteenths([0, 5, 7], [16, 16, 9])))
            .collision([pose.cuboid(Cuboid::sixteenths([0, 0, 6], [16, 24, 10]))]),
        Shape::Rod => match (value("axis"), value("facing")) {
            ("x", _) | (_, "east" | "west") => solid(def, Pose::AlongX.cuboid(stand(2, 0, 16))),
            ("z", _) | (_, "north" | "south") => solid(def, Pose::AlongZ.cuboid(stand(2, 0, 16))),
            _ => solid(def, stand(2, 0, 16)),
        },
    }
}

fn material(name: &str, shape: Option<Shape>) -> &'static str {
    match shape {
        Some(Shape::Like(Preset::Liquid)) if name == "lava" => "lava",
        Some(Shape::Like(Preset::Liquid)) => "water",
        Some(Shape::Like(Preset::Plant | Preset::Leaves) | Shape::Film) => "grass",
        Some(Shape::Like(Preset::Pane) | Shape::Glass | Shape::Clear) => "glass",
        _ if WOODS.iter().any(|wood| name.contains(wood)) => "wood",
        _ if names("*_wool *_carpet *_bed", name) => "cloth",
        _ if names("*sand *_powder", name) => "sand",
        _ if names("*dirt *_path farmland podzol mud clay", name) => "soil",
        _ if names("snow* *snow", name) => "snow",
        _ if names("grass_block moss_block", name) => "grass",
        _ if names("*gravel", name) => "gravel",
        _ => "stone",
    }
}

/// Whether a list has a name. A `*` at either end of an entry stands for any text.
fn names(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| match (entry.strip_prefix('*'), entry.strip_suffix('*')) {
        (Some(end), _) => name.ends_with(end),
        (_, Some(start)) => name.starts_with(start),
        _ => name == entry,
    })
}
