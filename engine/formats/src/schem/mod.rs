//! Sponge schematics: NBT with a size, a palette of block states, and a varint for each cell.

mod cells;
mod fields;
mod keys;
mod write;

use std::collections::BTreeMap;

use self::fields::Fields;
pub(crate) use self::write::write;
use crate::minecraft::{BLOCK_ENTITIES, ENTITIES};
use crate::{Contents, FileError, Format, tally, volumes};

/// The version that is written, and the latest that is read.
const VERSION: u32 = 3;

pub(crate) fn read(nbt: &[u8]) -> Result<Contents, FileError> {
    let fields = Fields::parse(nbt)?;
    let size = fields.size()?;
    let volume = match (fields.palette, fields.data) {
        _ if size.contains(&0) => None,
        (None, None) => None,
        (Some(palette), Some(data)) => Some(cells::read(size, keys::Palette::read(palette)?, data)?),
        (Some(_), None) => return Err(FileError::damaged("it has a palette but no block data")),
        (None, Some(_)) => {
            return Err(FileError::Unsupported {
                what: "a Sponge schematic with no palette, whose numbers only the server that saved it knows",
                mend: "save it again with WorldEdit",
            });
        }
    };
    let mut left_out = BTreeMap::new();
    tally(&mut left_out, BLOCK_ENTITIES, fields.block_entities);
    tally(&mut left_out, ENTITIES, fields.entities);
    tally(&mut left_out, "biomes", fields.biomes);
    // A schematic of entities or biomes alone says nothing about the blocks in its box.
    let has_air = volume.is_some();
    Ok(Contents { format: Format::Schem, volume: volume.unwrap_or_else(volumes::nothing), left_out, has_air })
}
