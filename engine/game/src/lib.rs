//! A game folder: its manifest, block files and tiles.
//! This crate never knows rooms or the store.

mod block_file;
mod document;
mod folder;
mod image;
mod manifest;
mod tiles;

use std::fmt;
use std::path::{Path, PathBuf};

use worldd_blocks::Registry;

pub use self::image::tile_png;
pub use self::manifest::Manifest;
use self::{document::Document, folder::Folder, tiles::Tiles};

/// What is wrong with a game folder, and where.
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

/// Reads a game folder and declares its blocks. If that fails, the registry is unchanged.
pub fn load(dir: &Path, registry: &mut Registry) -> Result<Manifest, GameError> {
    let folder = Folder::open(dir)?;
    let (manifest, documents) = Manifest::read(&folder)?;
    let trees: Vec<_> = documents.iter().map(Document::parse).collect::<Result<_, _>>()?;
    let files =
        documents.iter().zip(&trees).map(|(document, tree)| document.root(tree).table(&["tiles", "blocks"]));
    let files: Vec<_> = files.collect::<Result<_, _>>()?;

    // Tiles come first, so that a block may use one from any file.
    let mut tiles = Tiles::new(&folder);
    for section in files.iter().filter_map(|file| file.get("tiles")) {
        tiles.define_all(section)?;
    }
    let mut extended = registry.clone();
    for section in files.iter().filter_map(|file| file.get("blocks")) {
        block_file::declare_all(section, &mut tiles, &mut extended)?;
    }
    *registry = extended;
    Ok(manifest)
}

impl fmt::Display for GameError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map_or_else(String::new, |line| format!(":{line}"));
        write!(f, "{}{line}: {}", self.file.display(), self.message)
    }
}

/// The end of a message about an unknown name: the nearest one, or else all of a short list.
fn suggest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.into_iter().collect();
    match worldd_voxel::nearest_name(typed, names.iter().copied()) {
        Some(nearest) => format!("; did you mean {nearest:?}?"),
        None if (1..=40).contains(&names.len()) => format!("; the choices are {}", names.join(", ")),
        None => String::new(),
    }
}
