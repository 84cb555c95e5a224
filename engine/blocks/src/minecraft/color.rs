//! A colour for each name, from the words in it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

/// Each line is a colour and the words that have it. Of the words in a name, the one with the most parts wins,
/// and then the one on the earliest line: so `red_sand` is not dyed red, and `deepslate_gold_ore` is not gold.
const COLORS: &str = "
    4e8a32 leaves vine vines lily_pad azalea dripleaf sapling propagule
    e9ecec white
    f07613 orange
    bd44b3 magenta
    3aafd9 light_blue
    f8c627 yellow
    70b919 lime
    ed8dac pink
    3e4447 gray
    8e8e86 light_gray
    158991 cyan
    792aac purple
    35399d blue
    724728 brown
    546d1b green
    a12722 red
    1d1d21 black
    6aa545 grass_block grass fern bush seagrass kelp sugar_cane bamboo_sapling pitcher
    5a7a30 moss cactus melon carrots potatoes beetroots sea_pickle pumpkin_stem melon_stem
    6e7a60 mossy lichen pale_moss pale_hanging_moss
    3f6fd0 water bubble_column
    e2601a lava fire magma
    f4f8fa snow cobweb lily_of_the_valley daisy bluet tripwire
    96b8f4 ice blue_ice
    c8e2ea glass beacon sea_lantern
    3a3040 tinted_glass
    4e4e54 deepslate basalt bedrock netherite anvil cauldron hopper chain spawner vault
    8a8884 ore
    723232 netherrack nether_quartz_ore nether_gold_ore nether_wart
    30181c nether_brick nether_bricks
    4a0c0e red_nether_brick red_nether_bricks
    2e282e blackstone coal wither dragon
    1a1228 obsidian ender_chest respawn_anchor end_portal end_gateway
    0e2630 sculk
    54402f soul_sand soul_soil ancient_debris
    6ad2dc soul diamond
    52a284 oxidized
    6c9a6e weathered
    a07e68 exposed
    c06c50 copper lightning_rod
    be6828 red_sand red_sandstone resin
    dace9e sand sandstone end_stone bone skull egg
    ece6de quartz calcite mushroom_stem end_rod froglight
    c0c0c0 diorite
    9a6a58 granite dripstone
    868888 andesite gravel tuff lodestone
    a0a6b4 clay
    3e3a3e mud
    8c6a4e mud_brick mud_bricks packed_mud
    86603f dirt farmland roots leaf_litter dead_bush cocoa
    94793f path dry_grass
    5e4020 podzol
    70626a mycelium
    7c746e dead
    5ea296 prismarine conduit
    345c4c dark_prismarine
    a87ca8 purpur chorus shulker allium lilac
    8662c0 amethyst nether_portal
    dcdcdc iron heavy_weighted
    f4d040 gold bell dandelion sunflower sponge light_weighted wildflowers
    2ccc5c emerald
    22448c lapis
    b01c10 redstone poppy rose tnt
    4a6ce0 cornflower tube
    e6b2c4 cherry cherry_leaves peony blossom brain
    a42aa2 bubble
    c03036 fire_coral
    d8c842 horn
    f0c468 glowstone shroomlight torch lantern lamp campfire candle
    dc8420 pumpkin jack_o_lantern honey honeycomb torchflower
    b89c2c hay wheat bee beehive
    72c05c slime
    43301a dark_oak
    e4dad6 pale_oak
    72542f spruce
    c4b27a birch
    a0734f jungle
    a85a32 acacia
    763630 mangrove
    c2ae52 bamboo scaffolding
    6a3448 crimson
    2c6a66 warped
    a4824e oak chest barrel bookshelf table lectern loom composter ladder jukebox note_block daylight sign
    985e44 terracotta pot
    7e7e7e stone cobblestone furnace smoker dispenser dropper observer piston stonecutter grindstone crafter
    847a6c rail lever repeater comparator brewing_stand head command structure jigsaw eyeblossom
    dec8b8 cake target
    985a48 brick bricks
";

/// The most parts of any word in the table.
const MAX_PARTS: usize = 4;

/// The line and the colour of each word.
static WORDS: LazyLock<BTreeMap<&str, (usize, [u8; 3])>> = LazyLock::new(|| {
    let mut words = BTreeMap::new();
    for (line, text) in COLORS.trim().lines().enumerate() {
        let (digits, names) = text.trim().split_at(6);
        let color =
            crate::builtin::rgb(u32::from_str_radix(digits, 16).expect("the table's colours are hex"));
        words.extend(names.split_whitespace().map(|name| (name, (line, color))));
    }
    words
});

pub(super) fn color(name: &str) -> Option<[u8; 3]> {
    // A tree's name is a wood's, but its leaves are green.
    let name = match name.rsplit_once('_') {
        Some((tree, kind @ ("leaves" | "sapling"))) if tree != "cherry" => kind,
        _ => name,
    };
    let starts: Vec<_> = [0]
        .into_iter()
        .chain(name.match_indices('_').map(|(at, _)| at + 1))
        .chain([name.len() + 1])
        .collect();
    let best =
        |parts| starts.windows(parts + 1).filter_map(|span| WORDS.get(&name[span[0]..span[parts] - 1])).min();
    let (_, color) = (1..=MAX_PARTS).rev().find_map(best)?;
    // Dye shows only faintly in clay.
    let is_clay = name.ends_with("_terracotta") && !name.contains("glazed");
    Some(if is_clay { [0, 1, 2].map(|i| color[i] / 2 + [68, 42, 30][i]) } else { *color })
}
