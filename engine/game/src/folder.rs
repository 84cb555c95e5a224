//! Reading files from a game's folder or pack, and from nowhere else.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use bytes::Bytes;

use crate::pack::{self, MAX_FILES, MAX_GAME_BYTES};
use crate::{GameError, suggest};

/// The largest TOML or PNG file, or script. The largest tile takes 64 KiB with no compression.
const MAX_SMALL_BYTES: u64 = 1 << 20;

/// The largest asset or scene.
const MAX_LARGE_BYTES: u64 = 64 << 20;

const MAX_DEPTH: usize = 16;

pub(crate) struct Folder {
    /// As the user wrote it, for messages.
    shown: PathBuf,
    source: Source,
    read: RefCell<BTreeMap<String, Bytes>>,
    /// The files and bytes of all that was ever read.
    totals: Cell<(usize, u64)>,
}

enum Source {
    Disk(PathBuf),
    Pack(BTreeMap<String, Bytes>),
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self, GameError> {
        let fault = |message| GameError { file: path.into(), line: None, message };
        let real =
            path.canonicalize().map_err(|error| fault(format!("the game can't be opened: {error}")))?;
        match real.is_dir() {
            true => Ok(Self::new(path, Source::Disk(real))),
            false => Self::packed(
                path,
                &read_file(&real, MAX_GAME_BYTES).map_err(|cause| fault(format!("it {cause}")))?,
            ),
        }
    }

    pub fn packed(shown: &Path, bytes: &[u8]) -> Result<Self, GameError> {
        let files =
            pack::read(bytes).map_err(|message| GameError { file: shown.into(), line: None, message })?;
        Ok(Self::new(shown, Source::Pack(files)))
    }

    /// A fault of the folder as a whole.
    pub fn error(&self, message: String) -> GameError {
        GameError { file: self.shown.clone(), line: None, message }
    }

    pub fn show(&self, inside: &str) -> PathBuf {
        if inside.is_empty() { self.shown.clone() } else { self.shown.join(inside) }
    }

    /// The files that have been read since the last call.
    pub fn take_files(&self) -> BTreeMap<String, Bytes> {
        self.read.take()
    }

    /// The path within the folder that some text names. Either slash and any letter case will do, as on Windows.
    pub fn find(&self, text: &str) -> Result<String, String> {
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
        let mut inside = String::new();
        for step in text.split(['/', '\\']).filter(|step| !matches!(*step, "" | ".")) {
            inside = match self.exists(&join(&inside, step)) {
                true => join(&inside, step),
                false => {
                    let names = self.list(&inside)?;
                    let missing =
                        || format!("there is no {text:?}{}", suggest(step, names.iter().map(String::as_str)));
                    join(
                        &inside,
                        names.iter().find(|name| name.eq_ignore_ascii_case(step)).ok_or_else(missing)?,
                    )
                }
            };
            // A link may point anywhere.
            if let Source::Disk(root) = &self.source {
                let real = root.join(&inside).canonicalize();
                if !real.map_err(|error| format!("{text:?} can't be opened: {error}"))?.starts_with(root) {
                    return Err(leaves());
                }
            }
        }
        Ok(inside)
    }

    /// The names in a folder that [`Folder::find`] gave, sorted, without hidden ones.
    pub fn list(&self, inside: &str) -> Result<Vec<String>, String> {
        let names: BTreeSet<String> = match &self.source {
            Source::Disk(root) => {
                let name = |entry: std::io::Result<fs::DirEntry>| {
                    Ok(entry?.file_name().to_string_lossy().into_owned())
                };
                let names = fs::read_dir(root.join(inside)).and_then(|entries| entries.map(name).collect());
                names.map_err(|error| format!("{:?} can't be listed: {error}", self.show(inside)))?
            }
            Source::Pack(files) => {
                let prefix = join(inside, "");
                let below = files.range(prefix.clone()..).map_while(|(path, _)| path.strip_prefix(&prefix));
                below.filter_map(|rest| rest.split('/').next()).map(str::to_owned).collect()
            }
        };
        Ok(names.into_iter().filter(|name| !name.starts_with('.')).collect())
    }

    /// The bytes of a small file that [`Folder::find`] gave.
    pub fn read(&self, inside: &str) -> Result<Bytes, String> {
        self.read_up_to(inside, MAX_SMALL_BYTES)
    }

    /// As [`Folder::read_all`], for a folder at the top that need not be there.
    pub fn read_tree(&self, name: &str, extensions: &[&str]) -> Result<Vec<String>, String> {
        match self.list("")?.iter().any(|known| known.eq_ignore_ascii_case(name)) {
            true => self.read_all(name, extensions),
            false => Ok(Vec::new()),
        }
    }

    /// Reads a file, or all below a folder that have one of some extensions, or with none any. Returns their paths.
    pub fn read_all(&self, text: &str, extensions: &[&str]) -> Result<Vec<String>, String> {
        let inside = self.find(text)?;
        if inside.is_empty() {
            return Err("name a file or a folder within the game's folder, not all of it".into());
        } else if !self.is_folder(&inside) {
            let is_script = has_extension(&inside, &["luau"]);
            return self
                .read_up_to(&inside, if is_script { MAX_SMALL_BYTES } else { MAX_LARGE_BYTES })
                .map(|_| vec![inside]);
        } else if inside.matches('/').count() >= MAX_DEPTH {
            return Err(format!("{inside:?} lies over {MAX_DEPTH} folders deep"));
        }
        let (names, mut paths) = (self.list(&inside)?, Vec::new());
        if names.iter().any(|name| name == "admin-token") {
            return Err(format!("{inside:?} is a data folder, whose secrets would be given away"));
        }
        for path in names.iter().map(|name| join(&inside, name)) {
            if extensions.is_empty() || has_extension(&path, extensions) || self.is_folder(&path) {
                paths.extend(self.read_all(&path, extensions)?);
            }
        }
        Ok(paths)
    }

    fn new(shown: &Path, source: Source) -> Self {
        Self { shown: shown.into(), source, read: RefCell::default(), totals: Cell::default() }
    }

    fn exists(&self, inside: &str) -> bool {
        match &self.source {
            Source::Disk(root) => root.join(inside).exists(),
            Source::Pack(files) => files.contains_key(inside) || self.is_folder(inside),
        }
    }

    fn is_folder(&self, inside: &str) -> bool {
        match &self.source {
            Source::Disk(root) => root.join(inside).is_dir(),
            Source::Pack(files) => {
                let prefix = join(inside, "");
                files.range(prefix.clone()..).next().is_some_and(|(path, _)| path.starts_with(&prefix))
            }
        }
    }

    pub fn read_up_to(&self, inside: &str, most: u64) -> Result<Bytes, String> {
        if let Some(bytes) = self.read.borrow().get(inside) {
            return Ok(bytes.clone());
        }
        let bytes = match &self.source {
            Source::Disk(root) => read_file(&root.join(inside), most).map(Bytes::from),
            Source::Pack(files) => match files.get(inside) {
                Some(bytes) if bytes.len() as u64 > most => Err(too_large(most)),
                found => found.cloned().ok_or_else(|| NO_FILE.into()),
            },
        };
        let (bytes, (files, total)) =
            (bytes.map_err(|cause| format!("{inside:?} {cause}"))?, self.totals.get());
        if files == MAX_FILES || total + bytes.len() as u64 > MAX_GAME_BYTES {
            return Err(pack::over_limits());
        }
        self.totals.set((files + 1, total + bytes.len() as u64));
        self.read.borrow_mut().insert(inside.into(), bytes.clone());
        Ok(bytes)
    }
}

const NO_FILE: &str = "is not a file";

pub(crate) fn has_extension(path: &str, extensions: &[&str]) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, own)| extensions.iter().any(|other| own.eq_ignore_ascii_case(other)))
}

fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}

fn read_file(path: &Path, most: u64) -> Result<Vec<u8>, String> {
    // Opening a pipe would wait for ever.
    if !path.is_file() {
        return Err(NO_FILE.into());
    }
    let mut bytes = Vec::new();
    let read = fs::File::open(path).and_then(|file| file.take(most + 1).read_to_end(&mut bytes));
    match read.map_err(|error| format!("can't be read: {error}"))? as u64 > most {
        true => Err(too_large(most)),
        false => Ok(bytes),
    }
}

fn too_large(most: u64) -> String {
    format!("is over {} MiB, which is the limit for a file of its kind", most >> 20)
}
