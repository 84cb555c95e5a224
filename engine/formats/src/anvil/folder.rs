//! Finding the region files under a folder.

use std::path::{Path, PathBuf};

use super::ImportError;

/// Where a save keeps its overworld: since 26.1, and before. The newer comes first, as an upgrade can leave both.
const OVERWORLD: [&str; 2] = ["dimensions/minecraft/overworld/region", "region"];

/// The `.mca` files of a save's overworld, or else of the folder itself, sorted by name.
pub(super) fn region_files(root: &Path) -> Result<Vec<PathBuf>, ImportError> {
    let folders = OVERWORLD.iter().map(|folder| root.join(folder)).chain([root.to_owned()]);
    let mut saw_mcr = false;
    for folder in folders.filter(|folder| folder.is_dir()) {
        let mut files = list(&folder).map_err(|error| ImportError::io(&folder, error))?;
        // Minecraft keeps the .mcr files of a world that it converts, so they matter only when alone.
        saw_mcr |= files.iter().any(|file| has_extension(file, "mcr"));
        files.retain(|file| has_extension(file, "mca"));
        if !files.is_empty() {
            files.sort();
            return Ok(files);
        }
    }
    Err(if saw_mcr {
        ImportError::McRegion(root.to_owned())
    } else if is_bedrock(root) {
        ImportError::Bedrock(root.to_owned())
    } else {
        ImportError::NoRegions(root.to_owned())
    })
}

pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

fn list(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        // Archives made on macOS put each file's attributes in a twin named ._NAME.
        if !entry.file_name().as_encoded_bytes().starts_with(b"._") {
            files.push(entry.path());
        }
    }
    Ok(files)
}

/// Bedrock Edition keeps its blocks in a LevelDB named `db`.
fn is_bedrock(root: &Path) -> bool {
    let has = |name| root.join(name).exists();
    has("db") && (has("level.dat") || has("levelname.txt") || has("db/CURRENT"))
}
