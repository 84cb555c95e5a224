//! `game.toml`, and the block files that it leads to.

use std::path::PathBuf;

use crate::GameError;
use crate::document::{Document, Node};
use crate::folder::Folder;

/// The version of the folder's layout and files that this code reads.
const FORMAT: i32 = 1;

const MAX_BLOCK_FILES: usize = 256;

/// What a game says of itself.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Manifest {
    /// The game's name.
    pub name: String,
    /// A line about it, or nothing.
    pub description: String,
    /// Its block files, from the game folder, in the order in which they were read.
    pub block_files: Vec<PathBuf>,
}

impl Manifest {
    pub(crate) fn read(folder: &Folder) -> Result<(Self, Vec<Document>), GameError> {
        let missing = |cause| folder.error(format!("a game folder needs a manifest, and {cause}"));
        let inside = folder.find("game.toml").map_err(missing)?;
        let document = Document::new(folder.show(&inside), &folder.read(&inside).map_err(missing)?)?;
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
        let table = root.table(&["format", "name", "description", "blocks"])?;
        let name = table.need("name", "\"my game\"")?;
        if name.text()?.is_empty() {
            return Err(name.expected("at least one character"));
        }
        let mut manifest = Self {
            name: name.text()?.into(),
            description: table.get("description").map(Node::text).transpose()?.unwrap_or_default().into(),
            block_files: Vec::new(),
        };

        let named: Vec<_> = match table.get("blocks") {
            Some(list) => list
                .list()?
                .into_iter()
                .map(|item| Ok((item.text()?.to_owned(), Some(item))))
                .collect::<Result<_, GameError>>()?,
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
            if manifest.block_files.contains(&inside) {
                return Err(fault(format!("{path:?} is listed twice")));
            } else if documents.len() == MAX_BLOCK_FILES {
                return Err(fault(format!("a game may have at most {MAX_BLOCK_FILES} block files")));
            }
            documents.push(Document::new(folder.show(&inside), &folder.read(&inside).map_err(fault)?)?);
            manifest.block_files.push(inside);
        }
        Ok((manifest, documents))
    }
}

/// `blocks.toml`, then each TOML file in `blocks`.
fn usual_files(folder: &Folder) -> Result<Vec<String>, String> {
    let top = folder.list("".as_ref())?;
    let named = |wanted: &'static str| top.iter().filter(move |name| name.eq_ignore_ascii_case(wanted));
    let mut files: Vec<_> = named("blocks.toml").cloned().collect();
    for dir in named("blocks") {
        let names = folder.list(&folder.find(dir)?)?;
        let wanted = names.iter().filter(|name| name.to_ascii_lowercase().ends_with(".toml"));
        files.extend(wanted.map(|name| format!("{dir}/{name}")));
    }
    Ok(files)
}
