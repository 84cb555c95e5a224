//! A packed game: a ZIP archive of the files that it uses. It is only ever read into memory.

use std::collections::BTreeMap;
use std::io::{Cursor, Read, Write};

use bytes::Bytes;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// The most that all of a game's files may take, packed or not.
pub const MAX_GAME_BYTES: u64 = 250 << 20;

pub(crate) const MAX_FILES: usize = 10_000;

/// The same files always give the same bytes.
pub(crate) fn write(files: &BTreeMap<String, Bytes>) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
    let written = files.iter().try_for_each(|(path, bytes)| {
        archive.start_file(path.as_str(), options)?;
        Ok(archive.write_all(bytes)?)
    });
    written.and_then(|()| archive.finish()).expect("writing to memory does not fail").into_inner()
}

pub(crate) fn read(bytes: &[u8]) -> Result<BTreeMap<String, Bytes>, String> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(
        |_| "this is no packed game; name the folder that holds game.toml, or a file from `worldd build`",
    )?;
    let (mut files, mut room) = (BTreeMap::new(), MAX_GAME_BYTES);
    if archive.len() > MAX_FILES {
        return Err(over_limits());
    }
    for index in 0..archive.len() {
        let damaged = |error: &dyn std::error::Error| format!("the packed game is damaged: {error}");
        let entry = archive.by_index(index).map_err(|error| damaged(&error))?;
        let path = String::from_utf8_lossy(entry.name_raw()).replace('\\', "/");
        let mut steps = path.trim_end_matches('/').split('/');
        if entry.is_symlink() || path.contains(':') || steps.any(|step| matches!(step, "" | "." | "..")) {
            return Err(format!(
                "{path:.200?} leaves the packed game, or is a link; pack it with `worldd build`"
            ));
        } else if entry.is_dir() {
            continue;
        }
        let mut content = Vec::new();
        entry.take(room + 1).read_to_end(&mut content).map_err(|error| damaged(&error))?;
        room = room.checked_sub(content.len() as u64).ok_or_else(over_limits)?;
        files.insert(path, content.into());
    }
    Ok(files)
}

pub(crate) fn over_limits() -> String {
    format!("a game may have {MAX_FILES} files, of {} MiB in all", MAX_GAME_BYTES >> 20)
}
