//! Backups in a folder. Only their owner can read them.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use super::{MAX_FILE_BYTES, Medium};
use crate::BackupError;

/// The start of the name of a file that is still being written.
const PARTIAL: &str = ".partial-";

pub struct Folder(pub PathBuf);

impl Medium for Folder {
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>, BackupError> {
        let (path, mut bytes) = (self.0.join(name), Vec::new());
        let read = File::open(&path).and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes));
        Ok(if_there(read).map_err(|error| failed("read", &path, error))?.map(|_| bytes))
    }

    fn put(&self, name: &str, bytes: &[u8]) -> Result<(), BackupError> {
        let path = self.0.join(name);
        let folder = path.parent().unwrap_or(&self.0);
        let write = || {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            let mut file = tempfile::Builder::new().prefix(PARTIAL).tempfile_in(folder)?;
            file.as_file_mut().write_all(bytes)?;
            file.as_file().sync_all()?;
            file.persist(&path).map(drop).map_err(io::Error::from)
        };
        write().map_err(|error| failed("write in", &self.0, error))
    }

    fn delete(&self, name: &str) -> Result<(), BackupError> {
        let path = self.0.join(name);
        if_there(fs::remove_file(&path)).map(drop).map_err(|error| failed("remove", &path, error))
    }

    fn list(&self, kind: &str) -> Result<Vec<String>, BackupError> {
        let names = fs::read_dir(self.0.join(kind)).and_then(|entries| {
            entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
        });
        Ok(if_there(names).map_err(|error| failed("read the folder", &self.0, error))?.unwrap_or_default())
    }

    fn sync(&self, kind: &str) -> Result<(), BackupError> {
        // Those above it may be new too.
        let sync = |path: PathBuf| {
            path.ancestors().filter_map(|path| File::open(path).ok()).take(3).try_for_each(|it| it.sync_all())
        };
        let synced = if_there(self.0.join(kind).canonicalize().and_then(sync));
        synced.map(drop).map_err(|error| failed("write in", &self.0, error))
    }

    fn sweep(&self, kind: &str) -> Result<(), BackupError> {
        let names = self.list(kind)?;
        let mut partial = names.iter().filter(|name| name.starts_with(PARTIAL));
        partial.try_for_each(|name| self.delete(&format!("{kind}/{name}")))
    }

    fn is_remote(&self) -> bool {
        false
    }
}

fn if_there<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

fn failed(verb: &str, path: &Path, error: io::Error) -> BackupError {
    BackupError::Failed(format!("can't {verb} {}: {error}", path.display()))
}
