//! Where each version keeps the parts of a schematic in its NBT.

use super::VERSION;
use crate::nbt::{Reader, Tag};
use crate::{FileError, Format};

const SIDES: [&str; 3] = ["Width", "Height", "Length"];

/// The fields that an import needs, borrowed from the NBT. They are found wherever any version puts them.
#[derive(Default)]
pub(super) struct Fields<'a> {
    version: Option<i32>,
    sides: [Option<i32>; 3],
    /// At its first entry.
    pub palette: Option<Reader<'a>>,
    pub data: Option<&'a [u8]>,
    pub block_entities: u64,
    pub entities: u64,
    /// The number of different ones.
    pub biomes: u64,
}

/// A compound that has fields of interest.
#[derive(Clone, Copy)]
enum Within {
    /// Versions 1 and 2 have everything here.
    Root,
    Schematic,
    Blocks,
    Biomes,
}

impl<'a> Fields<'a> {
    pub fn parse(nbt: &'a [u8]) -> Result<Self, FileError> {
        let mut fields = Self::default();
        let outcome = fields.read(&mut Reader::document(nbt)?, Within::Root);
        // What looks malformed may be right in a later version, so that is said first.
        match fields.version.and_then(|version| u32::try_from(version).ok()) {
            Some(version) if version > VERSION => {
                Err(FileError::Newer { format: Format::Schem, version, latest: VERSION })
            }
            _ => outcome.map(|()| fields),
        }
    }

    /// In x, y and z.
    pub fn size(&self) -> Result<[usize; 3], FileError> {
        let side = |axis: usize| match self.sides[axis].map(u16::try_from) {
            Some(Ok(side)) => Ok(usize::from(side)),
            Some(Err(_)) => Err(FileError::damaged(format!("its {} is not from 0 to 65,535", SIDES[axis]))),
            None => Err(FileError::damaged(format!("it has no {}", SIDES[axis]))),
        };
        Ok([side(0)?, side(1)?, side(2)?])
    }

    fn read(&mut self, nbt: &mut Reader<'a>, within: Within) -> Result<(), FileError> {
        use Within::{Biomes, Blocks, Root, Schematic};
        while let Some((name, tag)) = nbt.field()? {
            let is_compound = tag == Tag::Compound;
            match (within, name) {
                (Root, b"Schematic") if is_compound => self.read(nbt, Schematic)?,
                (Root | Schematic, b"Blocks") => {
                    tag.require(Tag::Compound)?;
                    self.read(nbt, Blocks)?;
                }
                (Root | Schematic, b"Biomes") if is_compound => self.read(nbt, Biomes)?,
                (Root | Schematic, b"Version") => self.version = Some(nbt.int(tag)?),
                (Root | Schematic, b"Width") => self.sides[0] = Some(unsigned(nbt, tag)?),
                (Root | Schematic, b"Height") => self.sides[1] = Some(unsigned(nbt, tag)?),
                (Root | Schematic, b"Length") => self.sides[2] = Some(unsigned(nbt, tag)?),
                (Root | Schematic, b"Entities") => self.entities += nbt.count_compounds(tag)?,
                (Biomes, b"Palette") | (Root | Schematic, b"BiomePalette") if is_compound => {
                    while let Some((_, tag)) = nbt.field()? {
                        nbt.skip(tag)?;
                        self.biomes += 1;
                    }
                }
                (Biomes, _) => nbt.skip(tag)?,
                // The specification of version 3 uses both names.
                (_, b"Palette" | b"BlockPalette") => {
                    tag.require(Tag::Compound)?;
                    self.palette = Some(Reader::value(nbt.raw(tag)?));
                }
                (Blocks, b"Data") | (_, b"BlockData") => self.data = Some(nbt.bytes(tag)?),
                (_, b"BlockEntities" | b"TileEntities") => self.block_entities += nbt.count_compounds(tag)?,
                _ => nbt.skip(tag)?,
            }
        }
        Ok(())
    }
}

/// NBT has no unsigned short, so a side over 32,767 is stored as a negative one.
fn unsigned(nbt: &mut Reader, tag: Tag) -> Result<i32, FileError> {
    let value = nbt.int(tag)?;
    Ok(if tag == Tag::Short { value & 0xffff } else { value })
}
