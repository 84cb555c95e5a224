//! `game.toml`, and the files that it leads to.

use std::collections::{BTreeMap, BTreeSet};

use worldd_schema::CommandSchema;

use crate::document::{Document, Node, Table};
use crate::folder::{Folder, has_extension};
use crate::places::{self, Place};
use crate::{Declared, DeclaredTrait, GameError, kit, schemas};

type Result<T> = std::result::Result<T, GameError>;

/// The version of the folder's layout and files that this code reads.
const FORMAT: i32 = 1;

const MAX_BLOCK_FILES: usize = 256;

pub(crate) const SCENE_EXTENSIONS: [&str; 3] = ["scene", "schem", "vox"];

const KEYS: [&str; 16] = [
    "format",
    "name",
    "description",
    "tick_rate",
    "view_radius",
    "players_per_room",
    "start",
    "kit",
    "blocks",
    "assets",
    "viewer",
    "client",
    "world",
    "rooms",
    "traits",
    "commands",
];

/// What a game says of itself. Paths count from its folder, and are spelt as the files are.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Manifest {
    /// The manifest's own path.
    pub path: String,
    /// The game's name.
    pub name: String,
    /// A line about it, or nothing.
    pub description: String,
    /// Its ticks per second, unless it leaves that to the daemon.
    pub tick_rate: Option<u16>,
    /// Its largest view radius, likewise.
    pub view_radius: Option<u8>,
    /// The world, or the kind of room, that a player enters who names none.
    pub start: Option<String>,
    /// Its persistent worlds.
    pub world: Place,
    /// Its kinds of throw-away room.
    pub rooms: BTreeMap<String, Place>,
    /// How many players a throw-away room takes, unless its kind says.
    pub players_per_room: u32,
    /// Its traits.
    pub traits: Vec<Declared<DeclaredTrait>>,
    /// Its commands.
    pub commands: Vec<Declared<CommandSchema>>,
    /// Its block files, in the order in which they were read.
    pub block_files: Vec<String>,
    /// Its scripts.
    pub scripts: BTreeSet<String>,
    /// Its scene files.
    pub scenes: BTreeSet<String>,
    /// Whether it uses the kit, whose traits and commands are then among its own.
    pub has_kit: bool,
    /// Its levels and tables.
    pub data: BTreeSet<String>,
    /// What clients may fetch.
    pub assets: BTreeSet<String>,
    /// The asset that is a module for the viewer.
    pub viewer: Option<String>,
    /// The folder of its own web client.
    pub client: Option<String>,
}

impl Manifest {
    pub(crate) fn read(folder: &Folder) -> Result<(Self, Vec<Document>)> {
        let missing = |cause| folder.error(format!("a game folder needs a manifest, and {cause}"));
        let path = folder.find("game.toml").map_err(missing)?;
        let document = Document::new(folder.show(&path), &folder.read(&path).map_err(missing)?)?;
        let tree = document.parse()?;
        let root = document.root(&tree);

        // The version comes first, since a later one may have other keys.
        let version = root.any_table()?.need("format", "1")?;
        let format = version.whole(1..=i32::MAX)?;
        if format != FORMAT {
            return Err(version.error(format!(
                "this game has format {format}, and this worldd reads {FORMAT}; update worldd"
            )));
        }
        let table = root.table(&KEYS)?;
        let name = table.need("name", "\"my game\"")?;
        if !(1..=200).contains(&name.text()?.len()) {
            return Err(name.expected("at least one character, and at most 200 bytes"));
        }
        let whole = |key, range| table.get(key).map(|node| node.whole(range)).transpose();
        let tree = |name, extensions| folder.read_tree(name, extensions).map_err(|cause| folder.error(cause));
        let mut manifest = Self {
            path,
            name: name.text()?.into(),
            description: table.get("description").map(Node::text).transpose()?.unwrap_or_default().into(),
            tick_rate: whole("tick_rate", 15..=60)?.map(|rate| rate as u16),
            view_radius: whole("view_radius", 1..=32)?.map(|radius| radius as u8),
            players_per_room: whole("players_per_room", 1..=1_000_000)?.unwrap_or(10) as u32,
            start: table.get("start").map(|node| places::name(node, node.text()?)).transpose()?,
            traits: table.get("traits").map_or(Ok(Vec::new()), schemas::traits)?,
            commands: table.get("commands").map_or(Ok(Vec::new()), schemas::commands)?,
            scripts: tree("scripts", &["luau"])?.into_iter().collect(),
            scenes: tree("scenes", &SCENE_EXTENSIONS)?.into_iter().collect(),
            ..Self::default()
        };
        if let Some(key) = table.get("kit")
            && key.flag()?
        {
            kit::add(&mut manifest, key, folder)?;
        }
        places::read(&mut manifest, &table, folder)?;
        manifest.read_web(&table, folder)?;
        let documents = manifest.read_block_files(&table, folder)?;
        Ok((manifest, documents))
    }

    fn read_web(&mut self, table: &Table<'_>, folder: &Folder) -> Result<()> {
        let all = |node: Node<'_>| folder.read_all(node.text()?, &[]).map_err(|cause| node.error(cause));
        match table.get("assets") {
            Some(list) => list
                .list()?
                .into_iter()
                .try_for_each(|item| all(item).map(|paths| self.assets.extend(paths)))?,
            None => self.assets.extend(folder.read_tree("assets", &[]).map_err(|cause| folder.error(cause))?),
        }
        if let Some(node) = table.get("viewer") {
            let module =
                <[String; 1]>::try_from(all(node)?).ok().filter(|[path]| has_extension(path, &["js", "mjs"]));
            let [module] = module.ok_or_else(|| node.expected("the path of a JavaScript module"))?;
            self.assets.insert(module.clone());
            self.viewer = Some(module);
        }
        if let Some(node) = table.get("client") {
            let (paths, root) = (all(node)?, folder.find(node.text()?).map_err(|cause| node.error(cause))?);
            if !paths.contains(&format!("{root}/index.html")) {
                return Err(node.expected("a folder that holds an index.html"));
            }
            self.client = Some(root);
        }
        Ok(())
    }

    fn read_block_files(&mut self, table: &Table<'_>, folder: &Folder) -> Result<Vec<Document>> {
        let named: Vec<_> = match table.get("blocks") {
            Some(list) => list
                .list()?
                .into_iter()
                .map(|item| Ok((item.text()?.to_owned(), Some(item))))
                .collect::<Result<_>>()?,
            None => usual_files(folder)
                .map_err(|cause| folder.error(cause))?
                .into_iter()
                .map(|path| (path, None))
                .collect(),
        };
        let mut documents = Vec::new();
        for (path, node) in named {
            let fault =
                |cause: String| node.map_or_else(|| folder.error(cause.clone()), |node| node.error(&cause));
            let inside = folder.find(&path).map_err(fault)?;
            if self.block_files.contains(&inside) {
                return Err(fault(format!("{path:?} is listed twice")));
            } else if documents.len() == MAX_BLOCK_FILES {
                return Err(fault(format!("a game may have at most {MAX_BLOCK_FILES} block files")));
            }
            documents.push(Document::new(folder.show(&inside), &folder.read(&inside).map_err(fault)?)?);
            self.block_files.push(inside);
        }
        Ok(documents)
    }
}

/// `blocks.toml`, then each TOML file in `blocks`.
fn usual_files(folder: &Folder) -> std::result::Result<Vec<String>, String> {
    let top = folder.list("")?;
    let named = |wanted: &'static str| top.iter().filter(move |name| name.eq_ignore_ascii_case(wanted));
    let mut files: Vec<_> = named("blocks.toml").cloned().collect();
    for dir in named("blocks") {
        let names = folder.list(&folder.find(dir)?)?;
        files.extend(
            names.iter().filter(|name| has_extension(name, &["toml"])).map(|name| format!("{dir}/{name}")),
        );
    }
    Ok(files)
}
