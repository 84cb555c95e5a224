//! A game: its manifest, block files, tiles, scripts, scenes and assets, from a folder or from a packed file.
//! This crate never knows rooms, the store, or what a script says.

mod block_file;
mod document;
mod folder;
mod image;
mod kit;
mod manifest;
mod pack;
mod places;
mod schemas;
mod tiles;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use ring::digest::{Context, SHA256, digest};
use worldd_blocks::Registry;
use worldd_voxel::Volume;

pub use self::document::decode_text;
pub use self::image::tile_png;
pub use self::kit::MAX_DATA_BYTES;
pub use self::manifest::Manifest;
pub use self::pack::MAX_GAME_BYTES;
pub use self::places::{Place, Terrain};
pub use self::schemas::{Declared, DeclaredTrait};
use self::{document::Document, folder::Folder, tiles::Tiles};

/// What is wrong with a game, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct GameError {
    /// The file or folder at fault.
    pub file: PathBuf,
    /// The line, counted from 1, if the fault has one.
    pub line: Option<usize>,
    /// The cause and the mend.
    pub message: String,
}

/// A game that has been read and checked, but for its scripts. Paths count from its folder, with `/`.
#[derive(Clone, Debug)]
pub struct Game {
    /// What it says of itself.
    pub manifest: Manifest,
    /// Every file that it uses. Its tests are not among them.
    pub files: BTreeMap<String, Bytes>,
    /// The SHA-256 of those files and their paths.
    pub hash: String,
    /// The same of the files that say what its blocks are.
    pub blocks_hash: String,
    /// Its scene files.
    pub scenes: BTreeMap<String, Arc<Volume>>,
    /// The SHA-256 of each asset.
    pub assets: BTreeMap<String, String>,
    /// The JSON that lists the assets for clients, and its SHA-256.
    pub index: (Bytes, String),
    /// The folder or the packed file, for messages.
    pub origin: PathBuf,
}

/// Reads a game's folder or packed file, and declares its blocks. If that fails, the registry is unchanged.
pub fn load(path: &Path, registry: &mut Registry) -> Result<Game, GameError> {
    read(&Folder::open(path)?, registry)
}

/// The same for the bytes of a packed game.
pub fn unpack(pack: &[u8], registry: &mut Registry) -> Result<Game, GameError> {
    read(&Folder::packed("the packed game".as_ref(), pack)?, registry)
}

/// The files in a game's folder `tests`.
pub fn test_files(dir: &Path) -> Result<BTreeMap<String, Bytes>, GameError> {
    let folder = Folder::open(dir)?;
    folder.read_tree("tests", &["luau"]).map_err(|cause| folder.error(cause))?;
    Ok(folder.take_files())
}

/// One level or table of a game's folder, as it is now.
pub fn data_file(dir: &Path, path: &str) -> Result<Bytes, GameError> {
    let folder = Folder::open(dir)?;
    let read = folder.find(path).and_then(|path| folder.read_up_to(&path, MAX_DATA_BYTES as u64));
    read.map_err(|cause| folder.error(cause))
}

impl Game {
    /// The game as one file.
    pub fn pack(&self) -> Vec<u8> {
        pack::write(&self.files)
    }

    /// An error in one of its files.
    pub fn error(&self, file: &str, line: Option<usize>, message: impl ToString) -> GameError {
        GameError { file: self.origin.join(file), line, message: message.to_string() }
    }
}

impl fmt::Display for GameError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map_or_else(String::new, |line| format!(":{line}"));
        write!(f, "{}{line}: {}", self.file.display(), self.message)
    }
}

fn read(folder: &Folder, registry: &mut Registry) -> Result<Game, GameError> {
    let (manifest, documents) = Manifest::read(folder)?;
    let mut files = folder.take_files();
    let extended = declare_blocks(folder, &documents, registry)?;
    let mut block_files = folder.take_files();
    block_files.extend(manifest.block_files.iter().map(|path| (path.clone(), files[path].clone())));
    let blocks_hash = hash_files(&block_files);
    files.extend(block_files);

    let scene = |path: &String| {
        let fault = |error| GameError { file: folder.show(path), line: None, message: format!("{error}") };
        Ok((path.clone(), Arc::new(worldd_formats::read(&files[path]).map_err(fault)?.volume)))
    };
    let scenes = manifest.scenes.iter().map(scene).collect::<Result<_, GameError>>()?;
    let assets: BTreeMap<_, _> =
        manifest.assets.iter().map(|path| (path.clone(), hash(&files[path]))).collect();
    let index =
        serde_json::json!({"name": manifest.name, "assets": assets, "viewer": manifest.viewer}).to_string();
    *registry = extended;
    Ok(Game {
        hash: hash_files(&files),
        index: (Bytes::from(index.clone()), hash(index.as_bytes())),
        origin: folder.show(""),
        manifest,
        files,
        blocks_hash,
        scenes,
        assets,
    })
}

fn declare_blocks(
    folder: &Folder,
    documents: &[Document],
    registry: &Registry,
) -> Result<Registry, GameError> {
    let trees: Vec<_> = documents.iter().map(Document::parse).collect::<Result<_, _>>()?;
    let files = documents.iter().zip(&trees).map(|(document, tree)| document.root(tree));
    let files: Vec<_> =
        files.map(|root| root.table(&["tiles", "blocks", "renames"])).collect::<Result<_, _>>()?;
    let sections = |name| files.iter().filter_map(move |file| file.get(name));

    // Tiles come first, so that a block may use one from any file.
    let (mut tiles, mut extended) = (Tiles::new(folder), registry.clone());
    sections("tiles").try_for_each(|section| tiles.define_all(section))?;
    sections("blocks").try_for_each(|section| block_file::declare_all(section, &mut tiles, &mut extended))?;
    for section in sections("renames") {
        for (old, new) in section.any_table()?.entries {
            extended.rename(&old, &new.word()?).map_err(|cause| new.error(cause))?;
        }
    }
    Ok(extended)
}

fn hash(bytes: &[u8]) -> String {
    hex::encode(digest(&SHA256, bytes))
}

fn hash_files(files: &BTreeMap<String, Bytes>) -> String {
    let mut context = Context::new(&SHA256);
    for part in files.iter().flat_map(|(path, bytes)| [path.as_bytes(), bytes]) {
        context.update(&(part.len() as u64).to_le_bytes());
        context.update(part);
    }
    hex::encode(context.finish())
}

/// The end of a message about an unknown name: the nearest one, or else all of a short list.
pub fn suggest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.into_iter().collect();
    match worldd_voxel::nearest_name(typed, names.iter().copied()) {
        Some(nearest) => format!("; did you mean {nearest:?}?"),
        None if (1..=40).contains(&names.len()) => format!("; the choices are {}", names.join(", ")),
        None => String::new(),
    }
}
