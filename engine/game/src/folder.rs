//! Reading files from a game's folder, and from nowhere else.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::{GameError, suggest};

/// The largest TOML or PNG file. The largest tile takes 64 KiB with no compression.
const MAX_FILE_BYTES: u64 = 1 << 20;

pub(crate) struct Folder {
    /// As the user wrote it, for messages.
    shown: PathBuf,
    real: PathBuf,
}

impl Folder {
    pub fn open(dir: &Path) -> Result<Self, GameError> {
        let fault = |message| GameError { file: dir.into(), line: None, message };
        let real =
            dir.canonicalize().map_err(|error| fault(format!("the game folder can't be opened: {error}")))?;
        if !real.is_dir() {
            return Err(fault("this is a file; name the folder that holds game.toml".into()));
        }
        Ok(Self { shown: dir.into(), real })
    }

    /// A fault of the folder as a whole.
    pub fn error(&self, message: String) -> GameError {
        GameError { file: self.shown.clone(), line: None, message }
    }

    pub fn show(&self, inside: &Path) -> PathBuf {
        self.shown.join(inside)
    }

    /// The path within the folder that some text names. Either slash and any letter case will do, as on Windows.
    pub fn find(&self, text: &str) -> Result<PathBuf, String> {
        let text = text.trim();
        let leaves = || {
            format!("{text:?} leaves the game folder; put the file inside it, and give its path from there")
        };
        if text.starts_with(['/', '\\'])
            || text.contains(':')
            || text.split(['/', '\\']).any(|step| step == "..")
        {
            return Err(leaves());
        }
        let mut inside = PathBuf::new();
        for step in text.split(['/', '\\']).filter(|step| !matches!(*step, "" | ".")) {
            if self.real.join(&inside).join(step).exists() {
                inside.push(step);
            } else {
                let names = self.list(&inside)?;
                let missing =
                    || format!("there is no {text:?}{}", suggest(step, names.iter().map(String::as_str)));
                inside.push(names.iter().find(|name| name.eq_ignore_ascii_case(step)).ok_or_else(missing)?);
            }
            // A link may point anywhere.
            let real = self
                .real
                .join(&inside)
                .canonicalize()
                .map_err(|error| format!("{text:?} can't be opened: {error}"))?;
            if !real.starts_with(&self.real) {
                return Err(leaves());
            }
        }
        Ok(inside)
    }

    /// The names in a folder that [`Folder::find`] gave, sorted, without hidden ones.
    pub fn list(&self, inside: &Path) -> Result<Vec<String>, String> {
        let fault = |error| format!("{:?} can't be listed: {error}", self.show(inside));
        let mut names = Vec::new();
        for entry in fs::read_dir(self.real.join(inside)).map_err(fault)? {
            names.push(entry.map_err(fault)?.file_name().to_string_lossy().into_owned());
        }
        names.retain(|name| !name.starts_with('.'));
        names.sort();
        Ok(names)
    }

    /// The bytes of a file that [`Folder::find`] gave.
    pub fn read(&self, inside: &Path) -> Result<Vec<u8>, String> {
        let path = self.real.join(inside);
        // Opening a pipe would wait for ever.
        if !path.is_file() {
            return Err(format!("{inside:?} is not a file"));
        }
        let mut bytes = Vec::new();
        fs::File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| format!("{inside:?} can't be read: {error}"))?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(format!("{inside:?} is over 1 MiB, which is the limit for a file"));
        }
        Ok(bytes)
    }
}
