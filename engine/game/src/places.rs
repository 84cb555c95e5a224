//! The manifest's `[world]` and `[rooms]`: what each starts as, and which script runs in it.

use std::collections::BTreeSet;

use worldd_voxel::BlockPos;

use crate::document::{Node, Table, clean};
use crate::folder::{Folder, has_extension};
use crate::manifest::SCENE_EXTENSIONS;
use crate::{GameError, Manifest};

type Result<T> = std::result::Result<T, GameError>;

const MAIN_SCRIPT: &str = "scripts/main.luau";
const MAX_KINDS: usize = 256;
const COMMON_KEYS: [&str; 7] = ["script", "generator", "seed", "template", "spawn", "lowest", "players"];

/// A persistent world, or a kind of room.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Place {
    /// The script that runs in it.
    pub script: Option<String>,
    /// What it starts as.
    pub terrain: Terrain,
    /// The persistent world that a room is a fork of instead.
    pub fork_of: Option<String>,
    /// The most players.
    pub players: Option<u32>,
    /// Whether guests come in only when a script or an operator sends them.
    pub is_closed: bool,
    /// How long a room stays when it is empty.
    pub empty_seconds: Option<u32>,
}

/// What a new world holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Terrain {
    /// A generator's name, or the path of a script that is one.
    pub generator: Option<String>,
    /// Its seed.
    pub seed: Option<u64>,
    /// The scene file that is pasted over it.
    pub template: Option<String>,
    /// The cell in which new players stand.
    pub spawn: Option<BlockPos>,
    /// The height below which things have fallen out.
    pub lowest: Option<i32>,
}

pub(crate) fn read(manifest: &mut Manifest, table: &Table<'_>, folder: &Folder) -> Result<()> {
    let main = manifest.scripts.iter().find(|path| path.eq_ignore_ascii_case(MAIN_SCRIPT)).cloned();
    manifest.world = match table.get("world") {
        Some(node) => place(manifest, &node.table(&COMMON_KEYS)?, folder)?,
        None => Place::default(),
    };
    for (kind, node) in
        table.get("rooms").map(Node::any_table).transpose()?.map(|rooms| rooms.entries).unwrap_or_default()
    {
        let table = node.table(&[&COMMON_KEYS[..], &["fork", "open", "empty_seconds"]].concat())?;
        let mut room = place(manifest, &table, folder)?;
        room.is_closed = table.get("open").map(Node::flag).transpose()? == Some(false);
        room.empty_seconds =
            table.get("empty_seconds").map(|it| it.whole(0..=86_400)).transpose()?.map(|it| it as u32);
        if let Some(world) = table.get("fork") {
            if room.terrain != Terrain::default() {
                return Err(world.error(
                    "a room that forks a world has that one's generator, seed, template, spawn and lowest",
                ));
            }
            room.fork_of = Some(name(world, world.text()?)?);
        }
        if kind == "main" || manifest.rooms.len() == MAX_KINDS {
            return Err(node.error(format!("a game may have {MAX_KINDS} kinds of room, and none named main")));
        }
        manifest.rooms.insert(name(node, &kind)?, room);
    }
    for place in manifest.rooms.values_mut().chain([&mut manifest.world]) {
        place.script = place.script.take().or(main.clone());
    }
    Ok(())
}

/// The name of a world or of a kind. It leaves room for the number of a room.
pub(crate) fn name(node: Node<'_>, text: &str) -> Result<String> {
    let (name, is_allowed) = (clean(text), |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    match (1..=48).contains(&name.len()) && name.bytes().all(is_allowed) {
        true => Ok(name),
        false => {
            Err(node
                .error(format!("{text:.80?} can't name a world or a room: use 1 to 48 of a-z, 0-9, _ and -")))
        }
    }
}

fn place(manifest: &mut Manifest, table: &Table<'_>, folder: &Folder) -> Result<Place> {
    let file = |node: Node<'_>, extensions: &[&str], known: &mut BTreeSet<String>| {
        if !has_extension(node.text()?, extensions) {
            return Err(node.expected(&format!("the path of a .{} file", extensions.join(" or ."))));
        }
        let found = folder.read_all(node.text()?, extensions).map_err(|cause| node.error(cause))?;
        let [path] = <[String; 1]>::try_from(found).map_err(|_| node.expected("a file, not a folder"))?;
        known.insert(path.clone());
        Ok(path)
    };
    let generator = match table.get("generator") {
        Some(node) if node.text()?.contains(['.', '/', '\\']) => {
            Some(file(node, &["luau"], &mut manifest.scripts)?)
        }
        Some(node) => Some(node.choice(&["terrain", "flat", "void"].map(|name| (name, name)))?.into()),
        None => None,
    };
    let spawn = |node: Node<'_>| {
        let cell =
            BlockPos::from(node.array("a cell, such as [0, 65, 0]", |it| it.whole(i32::MIN..=i32::MAX))?);
        Some(cell).filter(|cell| cell.in_world()).ok_or_else(|| node.expected("a cell within the world"))
    };
    let seed = |node: Node<'_>| {
        let seed =
            node.value.as_integer().and_then(|whole| i64::from_str_radix(whole.as_str(), whole.radix()).ok());
        seed.map(i64::cast_unsigned).ok_or_else(|| node.expected("a whole number of 64 bits"))
    };
    let terrain = Terrain {
        generator,
        seed: table.get("seed").map(seed).transpose()?,
        template: table
            .get("template")
            .map(|node| file(node, &SCENE_EXTENSIONS, &mut manifest.scenes))
            .transpose()?,
        spawn: table.get("spawn").map(spawn).transpose()?,
        lowest: table.get("lowest").map(|node| node.whole(-2048..=2047)).transpose()?,
    };
    if let (Some(node), Some(spawn), Some(lowest)) = (table.get("lowest"), terrain.spawn, terrain.lowest)
        && spawn.y < lowest
    {
        return Err(node.expected("a height that is not above the spawn"));
    }
    Ok(Place {
        script: table.get("script").map(|node| file(node, &["luau"], &mut manifest.scripts)).transpose()?,
        terrain,
        players: table
            .get("players")
            .map(|node| node.whole(1..=1_000_000))
            .transpose()?
            .map(|count| count as u32),
        ..Place::default()
    })
}
