//! What can go wrong with a file that holds a volume, or with a map.

use std::io;
use std::path::{Path, PathBuf};

use crate::Format;
use crate::anvil::ImportError;

const FORMATS: &str = "give a Sponge .schem, a MagicaVoxel .vox, a .scene, \
     or a Minecraft region file, region folder or save folder";

/// A file that can't be read or made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// There is nothing at the path.
    #[error("{0} does not exist: {FORMATS}")]
    Missing(PathBuf),
    /// The path is not a Minecraft world that can be imported, or can't be read at all.
    #[error(transparent)]
    Import(#[from] ImportError),
    /// Another of these errors, with the file that it is about.
    #[error("{path}: {error}")]
    InFile {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        error: Box<FileError>,
    },
    /// The name of a file to write does not tell its format.
    #[error("the name {0} does not tell a format that can be written: end it with .schem, .vox or .scene")]
    Extension(PathBuf),
    /// The file has no bytes.
    #[error("the file is empty: save, copy or download it again")]
    Empty,
    /// The file ends early.
    #[error("the file is cut short: save, copy or download it again")]
    CutShort,
    /// The file is of no kind that is known.
    #[error("the file is in no format that can be imported: {FORMATS}")]
    Unknown,
    /// The file is of a kind that is known, but not read.
    #[error("the file is {what}: {mend}")]
    Unsupported {
        /// What it is.
        what: &'static str,
        /// How to get its blocks in.
        mend: &'static str,
    },
    /// The file's version is later than any that is known.
    #[error(
        "the file is a {format} of version {version}, and this worldd reads up to version {latest}: \
         upgrade worldd, or save the file in an older version"
    )]
    Newer {
        /// Its format.
        format: Format,
        /// Its version.
        version: u32,
        /// The latest that can be read.
        latest: u32,
    },
    /// The file breaks the rules of its format.
    #[error("the file is damaged, as {0}: save, copy or download it again")]
    Damaged(String),
    /// Something is over a limit.
    #[error("{what} is over the limit of {limit}: {mend}")]
    TooLarge {
        /// What is.
        what: String,
        /// The limit, with its unit.
        limit: String,
        /// How to get under it.
        mend: &'static str,
    },
    /// A map can't be drawn as asked.
    #[error("{0}")]
    Map(String),
}

impl FileError {
    pub(crate) fn io(path: &Path, error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::Missing(path.to_owned()),
            _ => ImportError::Unreadable { path: path.to_owned(), error }.into(),
        }
    }

    pub(crate) fn in_file(self, path: &Path) -> Self {
        Self::InFile { path: path.to_owned(), error: Box::new(self) }
    }

    pub(crate) fn damaged(reason: impl Into<String>) -> Self {
        Self::Damaged(reason.into())
    }

    /// A limit that a smaller build stays under.
    pub(crate) fn too_large(what: impl Into<String>, limit: impl ToString) -> Self {
        let mend = "split the build into several files";
        Self::TooLarge { what: what.into(), limit: limit.to_string(), mend }
    }
}
