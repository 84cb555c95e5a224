//! What a backup holds of a data folder besides its store.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use worldd_backup::{BackupError, Part, Vault};

use super::{failed, refusal};
use crate::Error;
use crate::data_dir::{DataDir, random_bytes, write_private};

/// The server's keys.
pub const KEYS: [&str; 3] = ["certificate.pem", "admin-token", "token-key"];

/// The folder of deployed games.
pub const GAMES: &str = "games";
const VERSIONS: &str = "versions.json";

/// The file with the name that a data folder's backups go by.
pub const ORIGIN: &str = "backup-origin";

/// Files are replaced whole, so one that is open stays as it was.
pub fn games(data: &DataDir) -> Result<BTreeMap<String, File>, Error> {
    let folder = data.0.join(GAMES);
    let versions = || if_there(fs::read(folder.join(VERSIONS))).map_err(unusable(&folder));
    loop {
        let before = versions()?;
        let entries =
            if_there(fs::read_dir(&folder)).map_err(unusable(&folder))?.into_iter().flatten().flatten();
        let paths = entries.filter_map(|entry| Some(format!("{GAMES}/{}", entry.file_name().to_str()?)));
        let files = open_all(data, paths.filter(|path| is_game(path)))?;
        // A deployment in between may have removed a version that the list still has.
        if versions()? == before {
            return Ok(files);
        }
    }
}

pub fn keys(data: &DataDir) -> Result<BTreeMap<String, File>, Error> {
    open_all(data, KEYS.into_iter().map(String::from))
}

pub fn known_origin(data: &DataDir) -> Result<Option<String>, Error> {
    let path = data.0.join(ORIGIN);
    let text = if_there(fs::read_to_string(&path)).map_err(unusable(&path))?;
    Ok(text.map(|text| text.trim_start_matches('\u{feff}').trim().to_owned()).filter(|text| !text.is_empty()))
}

/// It is made on first use.
pub fn origin(data: &DataDir) -> Result<String, Error> {
    let made = || {
        let origin = hex::encode(&random_bytes()[..8]);
        set_origin(data, &origin).map(|()| origin)
    };
    known_origin(data)?.map_or_else(made, Ok)
}

pub fn set_origin(data: &DataDir, origin: &str) -> Result<(), Error> {
    write_private(&data.0, ORIGIN, format!("{origin}\n")).map_err(unusable(&data.0))
}

/// The store's lock lets only one process at a time go by this.
pub fn holder(data: &DataDir) -> Result<String, Error> {
    let machine =
        ["/proc/sys/kernel/hostname", "/etc/hostname"].iter().find_map(|path| fs::read_to_string(path).ok());
    let folder = data.0.canonicalize().map_err(unusable(&data.0))?;
    Ok(format!("{} {} {}", machine.unwrap_or_default(), folder.display(), origin(data)?))
}

/// Writes a backup's games or keys into a data folder that has none.
pub fn restore(vault: &Vault, part: &Part, data: &DataDir) -> Result<(), Error> {
    let mut written = Vec::<PathBuf>::new();
    let mut append = |name: &str, piece: &[u8]| {
        if !is_game(name) && !KEYS.contains(&name) {
            return Err(BackupError::Failed(format!(
                "the backup has a file {name:.80?}, which no data folder has"
            )));
        }
        let path = data.0.join(name);
        let mut file = File::options();
        fs::create_dir_all(path.parent().unwrap_or(&data.0))
            .and_then(|()| file.create(true).append(true).mode(0o600).open(&path)?.write_all(piece))
            .map_err(|error| BackupError::Failed(unusable(&path)(error).message))?;
        written.extend(Some(path).filter(|path| written.last() != Some(path)));
        Ok(())
    };
    vault.read_files(part, &|| Ok(()), &mut append).map_err(refusal)?;
    let mut paths = written.iter().flat_map(|path| path.ancestors().take(2));
    paths.try_for_each(|path| File::open(path).and_then(|file| file.sync_all()).map_err(unusable(path)))
}

pub fn unusable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| failed(format!("can't use {}: {error}", path.display()))
}

pub fn if_there<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

fn is_game(path: &str) -> bool {
    path.strip_prefix(GAMES).and_then(|rest| rest.strip_prefix('/')).is_some_and(|name| {
        let hash = name.strip_suffix(crate::games::EXTENSION).and_then(|stem| stem.strip_suffix('.'));
        name == VERSIONS || hash.is_some_and(|hash| hash.bytes().all(|byte| byte.is_ascii_alphanumeric()))
    })
}

fn open_all(data: &DataDir, names: impl Iterator<Item = String>) -> Result<BTreeMap<String, File>, Error> {
    let open = |name: String| {
        let path = data.0.join(&name);
        if_there(File::open(&path)).map_err(unusable(&path)).map(|file| Some((name, file?))).transpose()
    };
    names.filter_map(open).collect()
}
