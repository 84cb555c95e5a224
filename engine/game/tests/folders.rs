//! Game folders, good and bad.

use std::fs;
use std::path::Path;

use rand::{RngExt, SeedableRng};
use tempfile::TempDir;
use worldd_blocks::{
    BlockDef, BlockState, Cuboid, DrawMode, Hiding, Part, Preset, Registry, Sounds, Texture, Tile,
};
use worldd_game::{GameError, load, tile_png};

const LANTERNS: &str = include_str!("../../../examples/lanterns/blocks.toml");

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let dir = TempDir::new().unwrap();
    for (name, bytes) in [("game.toml", &b"format = 1\nname = 'test'"[..])].iter().chain(files) {
        let path = dir.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    dir
}

fn loaded(dir: &Path) -> Result<Registry, GameError> {
    let mut registry = Registry::builtin();
    let count = registry.states().len();
    let result = load(dir, &mut registry);
    assert!(result.is_ok() || registry.states().len() == count, "a failed load left blocks behind");
    result.map(|_| registry)
}

fn describe(registry: &Registry, text: &str) -> BlockState {
    registry.describe(&registry.complete(&text.parse().unwrap()).unwrap())
}

fn png(width: u32, height: u32, color: png::ColorType, depth: png::BitDepth) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(color);
    encoder.set_depth(depth);
    if color == png::ColorType::Indexed {
        encoder.set_palette(vec![255; 6]);
    }
    let size = (width * height) as usize * color.samples() * depth as usize / 8;
    encoder.write_header().unwrap().write_image_data(&vec![255; size]).unwrap();
    bytes
}

#[test]
fn the_example_loads() {
    let mut registry = Registry::builtin();
    let manifest =
        load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/lanterns"), &mut registry)
            .unwrap()
            .manifest;
    assert_eq!((manifest.name.as_str(), manifest.block_files), ("Lanterns", vec!["blocks.toml".to_owned()]));
    let keys = ["paper_lantern", "paper_lantern[hue=jade]", "paper_lantern[lit=false]"];
    assert_eq!(keys.map(|key| describe(&registry, key).optics.emission), [[14, 10, 4], [4, 14, 8], [0; 3]]);
    let quad = describe(&registry, "fireflies").look.quads[0];
    assert_eq!((registry.tile(quad.tile).unwrap().frames(), quad.frame_millis), (2, 600));
    assert_eq!(describe(&registry, "moss_cushion").sounds.step, "moss.step");
}

#[test]
fn the_manual_loads() {
    let manual = include_str!("../../../docs/blocks.md");
    let samples: Vec<_> =
        manual.split("```toml\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    let (blocks, image) = (samples[1..].concat(), png(16, 16, png::ColorType::Rgb, png::BitDepth::Eight));
    let dir = folder(&[
        ("game.toml", samples[0].as_bytes()),
        ("blocks.toml", blocks.as_bytes()),
        ("tiles/flame.png", &image),
    ]);
    assert_eq!(describe(&loaded(dir.path()).unwrap(), "brazier[lit=true]").optics.emission, [15, 10, 4]);

    let builtin = Registry::builtin();
    let presets = Preset::ALL.iter().map(|(name, _)| *name);
    let styles = worldd_blocks::Style::ALL.iter().map(|(name, _)| *name);
    for name in builtin.names().chain(presets).chain(styles) {
        assert!(manual.contains(&format!("`{name}`")), "docs/blocks.md lacks {name}");
    }
}

#[test]
fn a_file_says_all_that_rust_can() {
    let tile = Tile::from_bytes(&(0..2048).map(|n| (n % 251) as u8).collect::<Vec<_>>()).unwrap();
    let text = r##"
        [blocks.all]
        preset = "facing"
        tile = { name = "art", turn = -90, tint = "#f80", frame-millis = 70 }
        faces = { up = "#010203" }
        look = [{ box = [16, 8, 16, 0, 0, 0] }, { quad = [[0, 16, 8], [0, 8, 8], [16, 8, 8], [16, 16, 8]], uv = [[0, 0], [0, 8], [8, 8], [8, 0]], both_sides = true }]
        draw = "translucent"
        hiding = "never"
        collision = []
        selection = [[0, 0, 0, 16, 16.0, 16]]
        emission = 3
        opacity = 4
        friction = 1
        bounce = 0.5
        climbable = true
        liquid = true
        usable = true
        replaceable = false
        sounds = "bell"
        color = "#040506"
    "##;
    let tiles = br"tiles.art = 'Tiles\Art.PNG'";
    let dir = folder(&[
        ("blocks/a.toml", text.as_bytes()),
        ("blocks/B.TOML", tiles),
        ("tiles/art.png", &tile_png(&tile)),
    ]);
    let mut registry = loaded(dir.path()).unwrap();

    let quad = Part::quad([[0.0, 1.0, 0.5], [0.0, 0.5, 0.5], [1.0, 0.5, 0.5], [1.0, 1.0, 0.5]]);
    let quad = quad.uv([[0.0, 0.0], [0.0, 0.5], [0.5, 0.5], [0.5, 0.0]]).both_sides();
    let twin = BlockDef::new("twin")
        .preset(Preset::Facing)
        .texture(Texture::new(tile).turned(3).tint([255, 136, 0]).frame_millis(70))
        .texture_on([worldd_voxel::Face::Up], Texture::flat([1, 2, 3]))
        .look([Part::cuboid(Cuboid::sixteenths([0; 3], [16, 8, 16])), quad]);
    let twin = twin.draw(DrawMode::Translucent).hiding(Hiding::Never).collision([]).selection([Cuboid::FULL]);
    let twin = twin.emission([3; 3]).opacity(4).friction(1.0).bounce(0.5).climbable(true).liquid(true);
    registry
        .declare(twin.usable(true).replaceable(false).sounds(Sounds::of("bell")).color([4, 5, 6]))
        .unwrap();
    assert_eq!(describe(&registry, "all[facing=east]"), describe(&registry, "twin[facing=east]"));
}

#[test]
fn the_way_that_a_file_was_saved_does_not_matter() {
    let states = |bytes: &[u8]| {
        let registry = loaded(folder(&[("blocks.toml", bytes)]).path()).unwrap();
        registry
            .states()
            .iter()
            .rev()
            .take(70)
            .map(|key| (key.clone(), registry.describe(key)))
            .collect::<Vec<_>>()
    };
    let windows = format!("\u{feff}{}", LANTERNS.replace('\n', "  \r\n"));
    let wide: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let shouted = LANTERNS.to_uppercase().replace("TRUE", "true");
    for bytes in [windows.as_bytes(), &wide, shouted.as_bytes(), LANTERNS.replace(" =", "\u{a0}=").as_bytes()]
    {
        assert_eq!(states(bytes), states(LANTERNS.as_bytes()));
    }
}

#[test]
fn any_kind_of_png_is_a_tile() {
    use png::BitDepth::{Eight, One, Sixteen};
    use png::ColorType::{Grayscale, GrayscaleAlpha, Indexed, Rgb, Rgba};
    for (color, depth) in
        [(Grayscale, One), (GrayscaleAlpha, Sixteen), (Indexed, One), (Rgb, Eight), (Rgba, Sixteen)]
    {
        let dir =
            folder(&[("blocks.toml", b"blocks.a.tile = 'a.png'"), ("a.png", &png(16, 32, color, depth))]);
        let registry = loaded(dir.path()).unwrap();
        assert_eq!(registry.tile(describe(&registry, "a").look.quads[0].tile).unwrap().bytes(), [255; 2048]);
    }
}

#[test]
fn errors_name_the_line_and_the_mend() {
    let image = |width, height| png(width, height, png::ColorType::Grayscale, png::BitDepth::Eight);
    let (good, wide, tall, huge) = (image(16, 16), image(32, 32), image(16, 16 * 65), vec![0; 2 << 20]);
    let files = [
        ("good.png", &good[..]),
        ("wide.png", &wide),
        ("tall.png", &tall),
        ("cut.png", &good[..50]),
        ("huge.png", &huge),
    ];
    let dir = folder(&files);
    // Each text follows two lines, and its fault is on its last line.
    for (text, expected) in [
        ("emision = 3", "did you mean \"emission\"?"),
        ("preset = 'stair'", "did you mean \"stairs\"?"),
        ("tile = 'bark2'", "did you mean \"bark\"?"),
        ("tile = { style = 'brick', color = '#fff' }", "did you mean \"bricks\"?"),
        ("tile = { style = 'bricks' }", "needs color"),
        ("tile = { name = 'bark', file = 'good.png' }", "exactly one of"),
        ("tile = { name = 'bark', turn = 45 }", "90, 180"),
        ("tile = 'god.png'", "did you mean \"good.png\"?"),
        ("tile = '../good.png'", "leaves the game folder"),
        ("tile = '/good.png'", "leaves the game folder"),
        ("tile = './'", "is not a file"),
        ("tile = 'wide.png'", "is 32x32"),
        ("tile = 'tall.png'", "up to 64 frames"),
        ("tile = 'cut.png'", "is damaged"),
        ("tile = 'huge.png'", "over 1 MiB"),
        ("tile = 'game.toml'", "not a PNG"),
        ("tile.palette = {}\ntile.rows = '''\n................\n...'''", "row 2 has 3 characters"),
        ("tile = { palette = {}, rows = '...............q' }", "'q', which the palette lacks"),
        ("opacity = 16", "from 0 to 15"),
        ("opacity = 1\nOpacity = 2", "given twice"),
        ("opacity = 1\nfriction = 2", "from 0 to 1"),
        ("bounce = nan", "a number"),
        ("collision = [0, 0, 0, 16, 16, 16]", "two corners for each box"),
        ("look = [{ box = [0, 0, 0, 16, 99, 16] }]", "from -16 to 32"),
        ("properties.a = true\nproperties.n = { min = 0, max = 99999 }", "limit is 4096"),
        ("properties.n = [1, 2]\ndefaults.n = 3", "it takes 1, 2"),
        (
            "properties.lit = true\n[[blocks.a.when]]\nstate = 'lit=true'\n[[blocks.a.when]]\nstate = 'lit=on'",
            "false, true",
        ),
        ("[blocks.stone]", "already declared"),
        ("[block.b]", "did you mean \"blocks\"?"),
        ("draw = opaque", "`draw = opaque` is not valid TOML"),
    ] {
        fs::write(dir.path().join("blocks.toml"), format!("tiles.bark = '#123'\n[blocks.a]\n{text}"))
            .unwrap();
        let error = loaded(dir.path()).unwrap_err().to_string();
        let place = format!("blocks.toml:{}: ", 2 + text.lines().count());
        assert!(error.contains(&place) && error.contains(expected), "{text}\n{error}");
    }
}

#[test]
fn the_manifest_is_checked() {
    for (text, expected) in [
        (&b""[..], "game.toml:1: the file needs format"),
        (b"scripts = 3\nformat = 2", "game.toml:2: this game has format 2"),
        (b"format = 1", "needs name"),
        (b"format = 1\nname = 'caf\xe9'", "game.toml:2: this line is not UTF-8"),
        (b"format = 1\nname = 'a'\nblocks = ['b.toml']", "game.toml:3: there is no \"b.toml\""),
        (b"format = 1\nname = 'a'\nblocks = ['a.toml', './a.toml']", "listed twice"),
    ] {
        let error = loaded(folder(&[("game.toml", text), ("a.toml", b"")]).path()).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    let dir = folder(&[("empty/notes.txt", b"")]);
    for (path, expected) in
        [("empty", "needs a manifest"), ("game.toml", "name the folder"), ("none", "can't be opened")]
    {
        assert!(loaded(&dir.path().join(path)).unwrap_err().message.contains(expected), "{path}");
    }
}

#[cfg(unix)]
#[test]
fn a_link_may_not_leave_the_folder() {
    let (outside, dir) = (folder(&[("blocks.toml", b"[blocks.a]")]), folder(&[]));
    std::os::unix::fs::symlink(outside.path().join("blocks.toml"), dir.path().join("blocks.toml")).unwrap();
    assert!(loaded(dir.path()).unwrap_err().message.contains("leaves the game folder"));
}

#[test]
fn a_damaged_file_loads_or_names_its_line() {
    let (dir, mut random, mut refused) = (folder(&[]), rand_pcg::Pcg64::seed_from_u64(3), 0);
    for _ in 0..300 {
        let mut bytes = LANTERNS.as_bytes().to_vec();
        let marks = b"09-.,=[]{}\"#|\n a\xc3";
        bytes[random.random_range(0..LANTERNS.len())] = marks[random.random_range(0..marks.len())];
        fs::write(dir.path().join("blocks.toml"), bytes).unwrap();
        if let Err(error) = loaded(dir.path()) {
            assert!(error.line.is_some_and(|line| line <= LANTERNS.lines().count() + 2), "{error}");
            refused += 1;
        }
    }
    assert!(refused > 150);
}
