//! What `kit = true` adds to a game: the kit's traits and commands, its levels and its data.

use crate::document::{Document, Node};
use crate::folder::Folder;
use crate::{Declared, GameError, Manifest, schemas};

/// They have the form of a manifest's own tables.
const DECLARATIONS: [&str; 3] = [
    include_str!("../kit/presentation.toml"),
    include_str!("../kit/editing.toml"),
    include_str!("../kit/rules.toml"),
];

/// What the names of those start with. A game may have none such, so that the kit can grow.
const PREFIX: &str = "kit:";

/// The most that a level or a table may take.
pub const MAX_DATA_BYTES: usize = 4 << 20;

/// `key` is the manifest's `kit`.
pub(crate) fn add(manifest: &mut Manifest, key: Node<'_>, folder: &Folder) -> Result<(), GameError> {
    let traits = manifest.traits.iter().map(|it| (&it.what.schema.name, it.line));
    let mut names = traits.chain(manifest.commands.iter().map(|it| (&it.what.name, it.line)));
    if let Some((name, line)) = names.find(|(name, _)| name.starts_with(PREFIX)) {
        let message =
            format!("{name} needs another name, since those that start with {PREFIX} are the kit's");
        return Err(GameError { line: Some(line), ..key.error(message) });
    }
    for text in DECLARATIONS {
        let document = Document::new("the kit".into(), text.as_bytes())?;
        let tree = document.parse()?;
        let (table, line) = (document.root(&tree).table(&["traits", "commands"])?, key.line());
        let traits = table.get("traits").map_or(Ok(Vec::new()), schemas::traits)?;
        let commands = table.get("commands").map_or(Ok(Vec::new()), schemas::commands)?;
        manifest.traits.extend(traits.into_iter().map(|it| Declared { line, ..it }));
        manifest.commands.extend(commands.into_iter().map(|it| Declared { line, ..it }));
    }
    for (name, extensions) in [("levels", &["json"][..]), ("data", &["json", "csv"])] {
        for path in folder.read_tree(name, extensions).map_err(|cause| folder.error(cause))? {
            if folder.read(&path).map_err(|cause| folder.error(cause))?.len() > MAX_DATA_BYTES {
                let message = format!("a level or a table may take {} MiB", MAX_DATA_BYTES >> 20);
                return Err(GameError { file: folder.show(&path), line: None, message });
            }
            manifest.data.insert(path);
        }
    }
    manifest.has_kit = true;
    Ok(())
}
