//! Worlds of Minecraft: Java Edition, from 1.13 on.
//!
//! What Minecraft calls a chunk is a *column* here, and its sections become [`Chunk`]s.
//! Messages for users keep Minecraft's word.
//!
//! ```no_run
//! use worldd_formats::anvil::Save;
//!
//! let save = Save::open("saves/Island".as_ref())?;
//! for batch in save.batches() {
//!     println!("{} chunks, with {} block states", batch.chunks.len(), batch.table.keys().len());
//!     batch.damaged.iter().for_each(|damage| eprintln!("{damage}"));
//! }
//! # Ok::<(), worldd_formats::anvil::ImportError>(())
//! ```

mod batches;
mod column;
mod compression;
mod error;
mod folder;
mod indices;
mod layout;
mod palette;
mod region;
mod survey;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use worldd_voxel::{BlockTable, Chunk, ChunkPos};

use self::batches::Batches;
pub use self::error::{Damage, ImportError};
pub(crate) use self::folder::has_extension;
use self::region::Region;

/// The most columns in a [`Batch`].
pub const BATCH_COLUMNS: usize = 64;

/// The region files found under a path.
#[derive(Clone, Debug)]
pub struct Save {
    files: Vec<RegionFile>,
}

/// Up to [`BATCH_COLUMNS`] columns of one region file.
#[derive(Debug, Default)]
pub struct Batch {
    /// The keys that this batch's state ids mean.
    pub table: BlockTable,
    /// Every chunk over the height of each finished column, in world coordinates.
    /// Those of nothing but air are included, so that an import replaces what was there.
    pub chunks: Vec<(ChunkPos, Chunk)>,
    /// The number of header entries that this batch used up, out of [`Save::column_count`].
    pub columns: u64,
    /// The number of columns skipped because Minecraft had not finished generating them.
    pub unfinished: u64,
    /// The number of columns skipped because they were last saved before 1.13.
    pub too_old: u64,
    /// What the finished columns hold besides blocks, by kind, as in [`crate::Contents::left_out`].
    pub left_out: BTreeMap<String, u64>,
    /// The columns, or the whole file, that could not be read. No part of such a column is in `chunks`.
    pub damaged: Vec<Damage>,
}

#[derive(Clone, Debug)]
struct RegionFile {
    path: PathBuf,
    columns: u64,
}

impl Save {
    /// Opens a region file of any name, a `region` folder, or the overworld of a save folder.
    ///
    /// This reads every region's header, and a sample of columns to refuse a world that is too old.
    /// A bad file in a folder is no error here: [`Save::batches`] reports it as [`Damage`].
    pub fn open(path: &Path) -> Result<Self, ImportError> {
        let metadata = path.metadata().map_err(|error| ImportError::io(path, error))?;
        let files = if metadata.is_dir() {
            let list = |path: PathBuf| {
                let columns = Region::open(&path).map_or(0, |region| region.entries().len() as u64);
                RegionFile { path, columns }
            };
            folder::region_files(path)?.into_iter().map(list).collect()
        } else {
            let region = Region::open(path).map_err(|cause| ImportError::bad_file(path, cause))?;
            vec![RegionFile { path: path.to_owned(), columns: region.entries().len() as u64 }]
        };
        let save = Self { files };
        survey::check(&save, path)?;
        Ok(save)
    }

    /// The number of columns listed in the regions' headers, finished or not.
    pub fn column_count(&self) -> u64 {
        self.files.iter().map(|file| file.columns).sum()
    }

    /// Reads the save a batch at a time: files in the order of their names, columns in that of the header.
    ///
    /// Each call to `next` decodes its columns in parallel on the current rayon pool.
    /// The outcome, ids included, does not depend on the number of threads.
    pub fn batches(&self) -> impl Iterator<Item = Batch> + Send + '_ {
        Batches::new(&self.files)
    }
}
