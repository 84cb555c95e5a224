//! The `[blocks]` of a block file. Lengths in it are sixteenths of a block.

use toml::de::DeValue;
use worldd_blocks::{BlockDef, Cuboid, DrawMode, Hiding, Part, Preset, Property, Registry, Sounds};
use worldd_voxel::Face;

use crate::GameError;
use crate::document::{Node, Table, clean};
use crate::tiles::Tiles;

type Result<T> = std::result::Result<T, GameError>;

/// The keys that both a block and its `when` tables take.
const SETTINGS: [&str; 17] = [
    "tile",
    "faces",
    "look",
    "draw",
    "hiding",
    "collision",
    "selection",
    "emission",
    "opacity",
    "friction",
    "bounce",
    "climbable",
    "liquid",
    "usable",
    "replaceable",
    "sounds",
    "color",
];

/// From the widest to the narrowest, which wins.
const FACES: [(&str, &[Face]); 8] = [
    ("sides", &Face::SIDES),
    ("ends", &[Face::Up, Face::Down]),
    ("up", &[Face::Up]),
    ("down", &[Face::Down]),
    ("north", &[Face::North]),
    ("east", &[Face::East]),
    ("south", &[Face::South]),
    ("west", &[Face::West]),
];

const MODES: [(&str, DrawMode); 4] = [
    ("opaque", DrawMode::Opaque),
    ("cutout", DrawMode::Cutout),
    ("translucent", DrawMode::Translucent),
    ("invisible", DrawMode::Invisible),
];

const HIDINGS: [(&str, Hiding); 3] = [("all", Hiding::All), ("same", Hiding::Same), ("never", Hiding::Never)];

pub(crate) fn declare_all(section: Node<'_>, tiles: &mut Tiles<'_>, registry: &mut Registry) -> Result<()> {
    for (name, node) in section.any_table()?.entries {
        let block = block(&name, node, tiles)?;
        registry.declare(block).map_err(|error| node.follow(&error.path).error(&error))?;
    }
    Ok(())
}

fn block(name: &str, node: Node<'_>, tiles: &mut Tiles<'_>) -> Result<BlockDef> {
    let table = node.table(&[&["preset", "properties", "defaults", "when"][..], &SETTINGS].concat())?;
    let entries =
        |key| Ok(table.get(key).map(Node::any_table).transpose()?.map(|own| own.entries).unwrap_or_default());
    let mut block = settings(BlockDef::new(name), &table, tiles)?;
    if let Some(preset) = table.get("preset") {
        block = block.preset(preset.choice(Preset::ALL)?);
    }
    for (name, node) in entries("properties")? {
        block = block.with(&name, property(node)?);
        if node.value.is_bool() {
            block = block.default_value(&name, &node.word()?);
        }
    }
    for (name, node) in entries("defaults")? {
        block = block.default_value(&name, &node.word()?);
    }
    let variations = match table.get("when") {
        Some(only) if only.value.is_table() => vec![only],
        list => list.map(Node::list).transpose()?.unwrap_or_default(),
    };
    for variation in variations {
        let table = variation.table(&[&["state"][..], &SETTINGS].concat())?;
        let change = settings(BlockDef::new(name), &table, tiles)?;
        block = block.when(table.need("state", "\"lit=true\"")?.text()?, |_| change);
    }
    Ok(block)
}

fn property(node: Node<'_>) -> Result<Property> {
    match node.value {
        DeValue::Boolean(_) => Ok(Property::Bool),
        DeValue::Array(_) => {
            Ok(Property::Enum(node.list()?.into_iter().map(Node::word).collect::<Result<_>>()?))
        }
        DeValue::Table(_) => {
            let range = node.table(&["min", "max"])?;
            let end = |key, example| range.need(key, example)?.whole(i32::MIN..=i32::MAX);
            Ok(Property::Int(end("min", "0")?..=end("max", "7")?))
        }
        _ => Err(node.expected("false or true, a list of words, or a range such as { min = 0, max = 7 }")),
    }
}

fn settings(mut block: BlockDef, table: &Table<'_>, tiles: &mut Tiles<'_>) -> Result<BlockDef> {
    let level = |node: Node<'_>| Ok(node.whole(0..=15)? as u8);
    let boxes = |node: Node<'_>| node.list()?.into_iter().map(cuboid).collect::<Result<Vec<_>>>();
    for (key, node) in SETTINGS.into_iter().filter_map(|key| Some((key, table.get(key)?))) {
        block = match key {
            "tile" => block.texture(tiles.texture(node)?),
            "faces" => {
                let given = node.table(&FACES.map(|(name, _)| name))?;
                for (node, faces) in
                    FACES.into_iter().filter_map(|(name, faces)| Some((given.get(name)?, faces)))
                {
                    block = block.texture_on(faces.iter().copied(), tiles.texture(node)?);
                }
                block
            }
            "look" => block
                .look(node.list()?.into_iter().map(|node| part(node, tiles)).collect::<Result<Vec<_>>>()?),
            "draw" => block.draw(node.choice(&MODES)?),
            "hiding" => block.hiding(node.choice(&HIDINGS)?),
            "collision" => block.collision(boxes(node)?),
            "selection" => block.selection(boxes(node)?),
            "emission" if node.value.is_array() => {
                block.emission(node.array("one level, or three: red, green, blue", level)?)
            }
            "emission" => block.emission([level(node)?; 3]),
            "opacity" => block.opacity(level(node)?),
            "friction" => block.friction(node.number()? as f32),
            "bounce" => block.bounce(node.number()? as f32),
            "climbable" => block.climbable(node.flag()?),
            "liquid" => block.liquid(node.flag()?),
            "usable" => block.usable(node.flag()?),
            "replaceable" => block.replaceable(node.flag()?),
            "sounds" => block.sounds(sounds(node)?),
            _ => block.color(node.color()?),
        };
    }
    Ok(block)
}

fn part(node: Node<'_>, tiles: &mut Tiles<'_>) -> Result<Part> {
    let table = node.table(&["box", "quad", "tile", "uv", "both_sides"])?;
    let mut part = match table.one_of(&["box", "quad"])? {
        ("box", corners) => match table.get("uv").or(table.get("both_sides")) {
            Some(stray) => return Err(stray.error(format!("{} goes only with a quad", stray.key))),
            None => Part::cuboid(cuboid(corners)?),
        },
        (_, corners) => Part::quad(four_points(corners, "four corners, each [x, y, z]")?),
    };
    if let Some(uv) = table.get("uv") {
        part = part.uv(four_points(uv, "four pixels, each [x, y]")?);
    }
    if table.get("both_sides").map(Node::flag).transpose()? == Some(true) {
        part = part.both_sides();
    }
    Ok(match table.get("tile") {
        Some(tile) => part.texture(tiles.texture(tile)?),
        None => part,
    })
}

fn sounds(node: Node<'_>) -> Result<Sounds> {
    if !node.value.is_table() {
        return Ok(match node.text()? {
            "" => Sounds::default(),
            material => Sounds::of(&clean(material)),
        });
    }
    let table = node.table(&["step", "place", "dig"])?;
    let name = |key| table.get(key).map_or(Ok(""), Node::text).map(clean);
    Ok(Sounds::new(&name("step")?, &name("place")?, &name("dig")?))
}

fn cuboid(node: Node<'_>) -> Result<Cuboid> {
    let [x0, y0, z0, x1, y1, z1] =
        node.array("two corners for each box, as in [0, 0, 0, 16, 8, 16]", length)?;
    Ok(Cuboid::new([x0, y0, z0], [x1, y1, z1]))
}

fn four_points<const N: usize>(node: Node<'_>, what: &str) -> Result<[[f32; N]; 4]> {
    node.array(what, |point| point.array(what, length))
}

fn length(node: Node<'_>) -> Result<f32> {
    let sixteenths = Some(node.number()?).filter(|number| (-16.0..=32.0).contains(number));
    Ok(sixteenths.ok_or_else(|| node.expected("sixteenths of a block, from -16 to 32"))? as f32 / 16.0)
}
