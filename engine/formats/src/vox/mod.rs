//! MagicaVoxel files: models of up to 256³ voxels, a scene graph that places them, and 255 colours.
//!
//! Z is up in the file, so its cell (x, y, z) is our (x, z, -1 - y).

mod graph;
mod palette;
mod parse;
mod place;
mod write;

use std::collections::BTreeMap;

use self::parse::Document;
pub(crate) use self::write::write;
use crate::{Contents, FileError, Format, tally};

pub(crate) const MAGIC: &[u8] = b"VOX ";

/// The most models, and the most nodes: both as stored, and with each counted as often as it is used.
/// The sparsest volume is written with a little over half as many.
const MAX_NODES: usize = 1 << 21;

pub(crate) fn read(bytes: &[u8]) -> Result<Contents, FileError> {
    let document = Document::parse(bytes)?;
    let scene = graph::flatten(&document)?;
    let volume = place::voxels(&scene.instances, &document.palette)?;

    let is_used =
        |index: &&u8| volume.table.id(palette::key(document.palette[usize::from(**index)]).as_str());
    let materials = document.materials.iter().filter(|index| is_used(index).is_some()).count();
    let mut left_out = BTreeMap::new();
    tally(&mut left_out, "hidden objects", scene.hidden);
    tally(&mut left_out, "animation frames", scene.later_frames);
    tally(&mut left_out, "materials", materials as u64);
    Ok(Contents { format: Format::Vox, volume, left_out, has_air: false })
}

fn check_nodes(count: usize) -> Result<(), FileError> {
    if count > MAX_NODES {
        return Err(FileError::too_large("the number of models, nodes or instances", MAX_NODES));
    }
    Ok(())
}
