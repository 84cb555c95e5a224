//! Voxel files to chunks and back, and the drawing of maps.
//! This crate never knows the store, the world that the chunks are for, or what a block key means.
//!
//! A Minecraft world can be of any size, so [`anvil`] reads it in batches. Every other file holds one [`Volume`].
//!
//! ```no_run
//! use worldd_formats::{Format, read_file, write};
//!
//! let contents = read_file("cottage.schem".as_ref())?;
//! let written = write(Format::Vox, &contents.volume, &|_| [128, 128, 128])?;
//! println!("{} bytes, without {:?} and {:?}", written.bytes.len(), contents.left_out, written.lost);
//! # Ok::<(), worldd_formats::FileError>(())
//! ```

pub mod anvil;
mod detect;
mod error;
mod gzip;
pub mod map;
mod minecraft;
mod nbt;
mod scene;
mod schem;
mod volumes;
mod vox;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use worldd_voxel::{BlockKey, Volume};

use crate::detect::Identified;
pub use crate::detect::{Detected, detect};
pub use crate::error::FileError;
pub use crate::volumes::count_nodes;

/// The largest file that holds a volume. A `.vox` of the most voxels allowed takes just over half of it.
pub const MAX_FILE_BYTES: u64 = 2 << 30;

/// A kind of file that holds one volume.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Format {
    /// A Sponge schematic, as WorldEdit writes. It has no place in a world: its low corner reads as 0,0,0.
    Schem,
    /// A MagicaVoxel file. It keeps coordinates, and holds only colours.
    Vox,
    /// Our own scene file. It keeps coordinates, keys and nodes.
    Scene,
}

/// What a file holds.
#[derive(Clone, Debug)]
pub struct Contents {
    /// The file's format.
    pub format: Format,
    /// Its blocks and nodes.
    pub volume: Volume,
    /// How many things of each kind were not read, under a plural noun such as `entities`. No count is 0.
    pub left_out: BTreeMap<String, u64>,
    /// Whether the empty cells of the box are part of the contents. If not, they are not to be pasted.
    pub has_air: bool,
}

/// A file's bytes.
#[derive(Clone, Debug)]
pub struct Written {
    /// The whole file.
    pub bytes: Vec<u8>,
    /// How many blocks and nodes the format could not hold exactly, by what became of them. No count is 0.
    pub lost: BTreeMap<String, u64>,
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 3] = [Self::Schem, Self::Vox, Self::Scene];

    /// The format that a file name asks for, in any letter case.
    pub fn from_extension(path: &Path) -> Result<Self, FileError> {
        let found = Self::ALL.into_iter().find(|format| anvil::has_extension(path, format.extension()));
        found.ok_or_else(|| FileError::Extension(path.to_owned()))
    }

    /// The usual extension, without its dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Schem => "schem",
            Self::Vox => "vox",
            Self::Scene => "scene",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Schem => "Sponge schematic",
            Self::Vox => "MagicaVoxel file",
            Self::Scene => "scene file",
        })
    }
}

/// Reads a file of any [`Format`], which is told by its content.
pub fn read(bytes: &[u8]) -> Result<Contents, FileError> {
    detect::check_size(bytes.len() as u64)?;
    match detect::identify(bytes)? {
        Identified::Schem(nbt) => schem::read(&nbt),
        Identified::Vox => vox::read(bytes),
        Identified::Scene => scene::read(bytes),
    }
}

/// As [`read`], but checks the file's size before loading it, and names it in errors.
pub fn read_file(path: &Path) -> Result<Contents, FileError> {
    read(&detect::load(path)?).map_err(|error| error.in_file(path))
}

/// Makes a file of a volume. `color` is asked only for a `.vox`, about keys other than `color:rrggbb`.
pub fn write(
    format: Format,
    volume: &Volume,
    color: &dyn Fn(&BlockKey) -> [u8; 3],
) -> Result<Written, FileError> {
    volumes::check_chunks(volume.chunks.len())?;
    let exact = |bytes| Written { bytes, lost: BTreeMap::new() };
    let mut written = match format {
        Format::Schem => exact(schem::write(volume)?),
        Format::Vox => vox::write(volume, color),
        Format::Scene => return scene::write(volume).map(exact),
    };
    tally(&mut written.lost, "nodes left out", count_nodes(volume)?);
    Ok(written)
}

fn tally(counts: &mut BTreeMap<String, u64>, what: &str, count: u64) {
    if count > 0 {
        *counts.entry(what.to_owned()).or_default() += count;
    }
}
