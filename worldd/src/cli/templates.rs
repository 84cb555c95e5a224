//! The games that `worldd new` starts from, and the files that editors need.

use std::path::Path;

use crate::{Error, ErrorKind};

/// Each file of the folder `games`, as `/template/path`. The build script writes this.
const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/games.rs"));

const DEFINITIONS: &str = "worldd.d.luau";

/// Where a game that uses the kit has a copy of it, for editors. The daemon runs its own.
const KIT_FOLDER: &str = ".kit";

/// What every new game gets.
const EXTRAS: [(&str, &str); 3] = [
    (".gitignore", "/worldd-data\n/*.worldd\n/.kit\n"),
    (".luaurc", "{ \"languageMode\": \"nonstrict\", \"aliases\": { \"kit\": \"./.kit\" } }\n"),
    (
        ".vscode/settings.json",
        "{\n  \"luau-lsp.platform.type\": \"standard\",\n  \"luau-lsp.types.definitionFiles\": { \"@worldd\": \"worldd.d.luau\" }\n}\n",
    ),
];

pub fn names() -> Vec<&'static str> {
    FILES.iter().filter_map(|(path, _)| path[1..].strip_suffix("/game.toml")).collect()
}

/// Returns the paths that it has written.
pub fn write(dir: &Path, template: &str) -> Result<Vec<&'static str>, Error> {
    let is_visible =
        |entry: std::io::Result<std::fs::DirEntry>| entry.is_ok_and(|it| it.file_name() != ".git");
    if dir.is_file() || std::fs::read_dir(dir).is_ok_and(|mut entries| entries.any(is_visible)) {
        return Err(Error::new(
            ErrorKind::Conflict,
            format!("{} exists, and is not an empty folder", dir.display()),
        ));
    }
    let (prefix, definitions) =
        (format!("/{}/", template.to_ascii_lowercase()), worldd_script::definitions());
    let own = FILES.iter().filter_map(|(path, content)| Some((path.strip_prefix(&prefix)?, *content)));
    let extras = EXTRAS.map(|(path, text)| (path, text.as_bytes()));
    let write = |(path, content): (&'static str, &[u8])| {
        let (file, named) =
            (dir.join(path), (path == "game.toml").then(|| with_name(content, dir)).flatten());
        let written = std::fs::create_dir_all(file.parent().unwrap_or(dir));
        let written = written
            .and_then(|()| std::fs::write(&file, named.as_ref().map_or(content, |text| text.as_bytes())));
        written.map(|()| path).map_err(|error| {
            Error::new(ErrorKind::Failed, format!("can't write {}: {error}", file.display()))
        })
    };
    own.chain(extras).chain([(DEFINITIONS, definitions.as_bytes())]).map(write).collect()
}

/// Brings a game's definitions up to this version, if it has them. A folder that can't be written is left as it is.
pub fn refresh_definitions(dir: &Path) {
    let (file, definitions) = (dir.join(DEFINITIONS), worldd_script::definitions());
    if !file.is_symlink() && std::fs::read_to_string(&file).is_ok_and(|old| old != definitions) {
        _ = std::fs::write(file, definitions);
    }
}

/// Gives a game that uses the kit its copy of that, likewise.
pub fn refresh_kit(dir: &Path, manifest: &worldd_game::Manifest) {
    if !manifest.has_kit || !dir.is_dir() {
        return;
    }
    for (name, text) in worldd_script::KIT_FILES {
        let file = dir.join(KIT_FOLDER).join(name);
        let is_linked = file.ancestors().take_while(|path| *path != dir).any(Path::is_symlink);
        if !is_linked && !std::fs::read_to_string(&file).is_ok_and(|old| old == *text) {
            _ = std::fs::create_dir_all(file.parent().unwrap_or(dir))
                .and_then(|()| std::fs::write(&file, text));
        }
    }
}

/// A manifest whose game is named after its folder.
fn with_name(manifest: &[u8], dir: &Path) -> Option<String> {
    let dir = std::path::absolute(dir).ok()?;
    let name = toml::Value::from(dir.file_name()?.to_str().filter(|name| name.len() <= 200)?);
    let text = std::str::from_utf8(manifest).ok()?;
    Some(text.replacen(text.lines().find(|line| line.starts_with("name = "))?, &format!("name = {name}"), 1))
}
