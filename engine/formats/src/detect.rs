//! Telling a file's format by its content, and naming those that are not read.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::anvil::{ImportError, Save, has_extension};
use crate::nbt::{NbtError, Reader, Tag};
use crate::{FileError, Format, MAX_FILE_BYTES, gzip, scene, vox};

/// Enough for every signature.
const HEAD_BYTES: usize = 32;
/// A compound, with a name of under 256 bytes.
const NBT_MAGIC: &[u8] = &[Tag::Compound as u8, 0];

const UNPACK: &str = "unpack it, and give the file or folder that it holds";
const DOWNLOAD: &str = "download the file that it stands for";
const REPASTE: &str =
    "place it in a world of Minecraft: Java Edition, and save it with WorldEdit's //schem save";

/// Signatures of files that are not read, with what each is and the mend.
const FOREIGN: [(&[u8], &str, &str); 8] = [
    (b"PK\x03\x04", "a zip archive", UNPACK),
    (b"PK\x05\x06", "a zip archive", UNPACK),
    (b"Rar!\x1a", "a RAR archive", UNPACK),
    (b"7z\xbc\xaf", "a 7z archive", UNPACK),
    (b"version https://git-lfs", "a Git LFS pointer", DOWNLOAD),
    (b"<!doctype html", "a web page", DOWNLOAD),
    (b"<html", "a web page", DOWNLOAD),
    (b"\x0a\0\0\x03\x0e\0format_version", "a Bedrock Edition .mcstructure", "convert it to a .schem first"),
];

/// What a path holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detected {
    /// A Minecraft world, or a part of one, for [`Save::open`].
    Anvil,
    /// A file for [`crate::read_file`], which may yet find it damaged.
    Volume(Format),
}

/// Tells what a file or a folder holds, whatever its name.
pub fn detect(path: &Path) -> Result<Detected, FileError> {
    let failed = |error| FileError::io(path, error);
    let as_anvil = || Save::open(path).map(|_| Detected::Anvil);
    // A pipe is never opened, since that can block for ever. `Save::open` refuses it.
    if !path.metadata().map_err(failed)?.is_file() {
        return Ok(as_anvil()?);
    }
    let mut head = Vec::new();
    File::open(path).and_then(|file| file.take(HEAD_BYTES as u64).read_to_end(&mut head)).map_err(failed)?;

    // Regions have no signature, so their names settle what content can't: an empty one is valid.
    let is_named_region = has_extension(path, "mca") || has_extension(path, "mcr");
    let error = match signature(&head) {
        Ok(Format::Schem) => match identify(&load(path)?) {
            Ok(_) => return Ok(Detected::Volume(Format::Schem)),
            Err(error) => error,
        },
        Ok(format) => return Ok(Detected::Volume(format)),
        Err(FileError::Empty | FileError::Unknown) if is_named_region => return Ok(as_anvil()?),
        Err(FileError::Unsupported { .. }) if has_extension(path, "mcworld") => {
            return Err(ImportError::Bedrock(path.to_owned()).into());
        }
        Err(FileError::Unknown) => match Save::open(path) {
            Ok(save) if save.column_count() > 0 => return Ok(Detected::Anvil),
            // Any file of zeros would pass for an empty region.
            Ok(_) | Err(ImportError::NotARegion { .. }) => FileError::Unknown,
            Err(error) => return Err(error.into()),
        },
        Err(error) => error,
    };
    Err(error.in_file(path))
}

pub(crate) enum Identified<'a> {
    /// With its NBT, decompressed.
    Schem(Cow<'a, [u8]>),
    Vox,
    Scene,
}

pub(crate) fn identify(bytes: &[u8]) -> Result<Identified<'_>, FileError> {
    let nbt = match signature(bytes)? {
        Format::Vox => return Ok(Identified::Vox),
        Format::Scene => return Ok(Identified::Scene),
        Format::Schem if bytes.starts_with(gzip::MAGIC) => {
            if !gzip::peek::<2>(bytes)?.starts_with(NBT_MAGIC) {
                return Err(FileError::Unsupported { what: "a gzip archive", mend: UNPACK });
            }
            Cow::Owned(gzip::inflate(bytes)?)
        }
        Format::Schem => Cow::Borrowed(bytes),
    };
    require_sponge(&nbt)?;
    Ok(Identified::Schem(nbt))
}

pub(crate) fn load(path: &Path) -> Result<Vec<u8>, FileError> {
    let failed = |error| FileError::io(path, error);
    let metadata = path.metadata().map_err(failed)?;
    if !metadata.is_file() {
        return Err(failed(std::io::Error::other("not a regular file")));
    }
    check_size(metadata.len()).map_err(|error| error.in_file(path))?;
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    File::open(path).and_then(|file| file.take(metadata.len()).read_to_end(&mut bytes)).map_err(failed)?;
    Ok(bytes)
}

pub(crate) fn check_size(bytes: u64) -> Result<(), FileError> {
    if bytes > MAX_FILE_BYTES {
        return Err(FileError::too_large("the file's size", format!("{} GiB", MAX_FILE_BYTES >> 30)));
    }
    Ok(())
}

impl From<NbtError> for FileError {
    fn from(error: NbtError) -> Self {
        match error {
            NbtError::Truncated => Self::CutShort,
            error => Self::damaged(format!("its NBT is malformed ({error})")),
        }
    }
}

/// The format that a file's first bytes point to. All NBT and gzip counts as [`Format::Schem`] so far.
fn signature(bytes: &[u8]) -> Result<Format, FileError> {
    const OURS: [(&[u8], Format); 4] = [
        (vox::MAGIC, Format::Vox),
        (scene::MAGIC, Format::Scene),
        (gzip::MAGIC, Format::Schem),
        (NBT_MAGIC, Format::Schem),
    ];
    let has = |magic: &[u8]| bytes.get(..magic.len()).is_some_and(|head| head.eq_ignore_ascii_case(magic));
    if bytes.is_empty() {
        Err(FileError::Empty)
    } else if let Some((_, what, mend)) = FOREIGN.into_iter().find(|(magic, ..)| has(magic)) {
        Err(FileError::Unsupported { what, mend })
    } else if let Some((_, format)) = OURS.into_iter().find(|(magic, _)| bytes.starts_with(magic)) {
        Ok(format)
    } else if OURS.iter().any(|(magic, _)| magic.starts_with(bytes)) {
        Err(FileError::CutShort)
    } else {
        Err(FileError::Unknown)
    }
}

/// Tells a Sponge schematic from other NBT files by the first field that only one of them has.
fn require_sponge(nbt: &[u8]) -> Result<(), FileError> {
    let mut nbt = Reader::document(nbt)?;
    let (mut has_version, mut has_width) = (false, false);
    while let Some((name, tag)) = nbt.field()? {
        let (what, mend) = match (name, tag) {
            (b"Schematic" | b"Palette" | b"Blocks", Tag::Compound) | (b"BlockData", _) => return Ok(()),
            (b"Materials", Tag::String) | (b"Blocks", Tag::ByteArray) => (
                "a legacy MCEdit .schematic, with numeric block ids",
                "load it with WorldEdit 7 (//schem load) and save it again (//schem save), which makes a .schem",
            ),
            (b"Regions", Tag::Compound) => ("a Litematica .litematic", REPASTE),
            (b"blocks" | b"palette" | b"palettes", Tag::List) => ("a structure block's .nbt", REPASTE),
            (b"Data", Tag::Compound) => ("a world's level.dat", "give the folder that it is in"),
            _ => {
                has_version |= name == b"Version";
                has_width |= name == b"Width";
                nbt.skip(tag)?;
                continue;
            }
        };
        return Err(FileError::Unsupported { what, mend });
    }
    if has_version && has_width { Ok(()) } else { Err(FileError::Unknown) }
}
