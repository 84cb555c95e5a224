//! Where each version of Minecraft keeps the parts of a column in its NBT.

use std::ops::RangeInclusive;

use worldd_voxel::{ChunkPos, ColumnPos};

use super::error::Cause;
use super::indices::Packing;
use crate::nbt::{Reader, Tag};

/// The `DataVersion` of 18w06a, the first snapshot of 1.13 whose columns have both palettes and a status.
const FIRST_READABLE_VERSION: i32 = 1466;
/// The `DataVersion` from which Minecraft takes indices to be padded, on the way to 20w17a.
const FIRST_PADDED_VERSION: i32 = 2527;
/// The tallest world has 256 sections, and one of light at either end.
const MAX_SECTIONS: usize = 512;

/// The fields of a column that an import needs, borrowed from its NBT.
#[derive(Default)]
pub(super) struct StoredColumn<'a> {
    version: Option<i32>,
    /// Before 1.18 everything but the version was in a compound named `Level`.
    in_level: bool,
    status: Option<&'a str>,
    x: Option<i32>,
    z: Option<i32>,
    lowest_y: Option<i32>,
    pub block_entities: u64,
    /// Since 1.17 a finished column's entities are in files of their own.
    pub entities: u64,
    /// Sections that hold only light are left out.
    pub sections: Vec<StoredSection<'a>>,
}

pub(super) struct StoredSection<'a> {
    pub y: i32,
    pub palette: StoredPalette<'a>,
    pub data: &'a [[u8; 8]],
}

#[derive(Clone, Copy)]
pub(super) struct StoredPalette<'a> {
    pub item: Tag,
    pub length: usize,
    /// At the first item.
    pub reader: Reader<'a>,
}

impl<'a> StoredColumn<'a> {
    pub fn parse(nbt: &'a [u8]) -> Result<Self, Cause> {
        let mut column = Self::default();
        column.read_fields(&mut Reader::document(nbt)?, false)?;
        if !column.in_level && column.x.is_none() && column.status.is_none() && column.sections.is_empty() {
            return Err(Cause::NoTerrain);
        }
        Ok(column)
    }

    pub fn is_too_old(&self) -> bool {
        // Minecraft has written a version since 1.9.
        self.version.map_or(self.in_level, |version| version < FIRST_READABLE_VERSION)
    }

    pub fn is_finished(&self) -> bool {
        let status = self.status.unwrap_or_default();
        matches!(status.strip_prefix("minecraft:").unwrap_or(status), "full" | "fullchunk" | "postprocessed")
    }

    pub fn position(&self) -> Result<ColumnPos, Cause> {
        let (x, z) = self.x.zip(self.z).ok_or(Cause::Lacks("coordinates"))?;
        let column = ColumnPos::new(x, z);
        if column.chunk(0).in_world() { Ok(column) } else { Err(Cause::OutsideWorld(column)) }
    }

    /// The heights that the column covers, in chunks. There are none if it has no blocks and states no height.
    pub fn heights(&self) -> Result<Option<RangeInclusive<i32>>, Cause> {
        // Before 1.18 sections of air were left out. Since then the stored ones span the dimension.
        let implied = if self.in_level { [Some(0), Some(15)] } else { [self.lowest_y, None] };
        let known = self.sections.iter().map(|section| section.y).chain(implied.into_iter().flatten());
        if let Some(outside) = known.clone().find(|y| !ChunkPos::Y_RANGE.contains(y)) {
            return Err(Cause::Height(outside));
        }
        Ok(known.clone().min().zip(known.max()).map(|(low, high)| low..=high))
    }

    pub fn packing(&self) -> Packing {
        match self.version {
            Some(..FIRST_PADDED_VERSION) => Packing::Spanning,
            _ => Packing::Padded,
        }
    }

    fn read_fields(&mut self, nbt: &mut Reader<'a>, in_level: bool) -> Result<(), Cause> {
        while let Some((name, tag)) = nbt.field()? {
            match name {
                b"DataVersion" if !in_level => self.version = Some(nbt.int(tag)?),
                b"Level" if !in_level => {
                    tag.require(Tag::Compound)?;
                    self.in_level = true;
                    self.read_fields(nbt, true)?;
                }
                b"Status" | b"status" => self.status = Some(nbt.string(tag)?),
                b"xPos" => self.x = Some(nbt.int(tag)?),
                b"yPos" => self.lowest_y = Some(nbt.int(tag)?),
                b"zPos" => self.z = Some(nbt.int(tag)?),
                b"TileEntities" | b"block_entities" => self.block_entities = nbt.count_compounds(tag)?,
                b"Entities" | b"entities" => self.entities = nbt.count_compounds(tag)?,
                // A `Sections` at the root is something else: poi files have one.
                b"Sections" if in_level => self.sections = read_sections(nbt, tag)?,
                b"sections" => self.sections = read_sections(nbt, tag)?,
                _ => nbt.skip(tag)?,
            }
        }
        Ok(())
    }
}

fn read_sections<'a>(nbt: &mut Reader<'a>, tag: Tag) -> Result<Vec<StoredSection<'a>>, Cause> {
    let (item, length) = nbt.list(tag)?;
    if length > MAX_SECTIONS {
        return Err(Cause::TooMany { what: "sections", limit: MAX_SECTIONS });
    }
    let mut sections = Vec::with_capacity(length);
    for _ in 0..length {
        item.require(Tag::Compound)?;
        sections.extend(read_section(nbt)?);
    }
    Ok(sections)
}

/// A section, or `None` if it holds only light.
fn read_section<'a>(nbt: &mut Reader<'a>) -> Result<Option<StoredSection<'a>>, Cause> {
    let (mut y, mut palette, mut data) = (None, None, &[][..]);
    while let Some((name, tag)) = nbt.field()? {
        match name {
            b"Y" => y = Some(nbt.int(tag)?),
            b"Palette" => palette = read_palette(nbt, tag)?,
            b"BlockStates" => data = nbt.longs(tag)?,
            b"block_states" => {
                tag.require(Tag::Compound)?;
                while let Some((name, tag)) = nbt.field()? {
                    match name {
                        b"palette" => palette = read_palette(nbt, tag)?,
                        b"data" => data = nbt.longs(tag)?,
                        _ => nbt.skip(tag)?,
                    }
                }
                // Minecraft ignores the data of a palette of one, so other writers put anything there.
                if palette.is_some_and(|palette| palette.length == 1) {
                    data = &[];
                }
            }
            _ => nbt.skip(tag)?,
        }
    }
    match (y, palette) {
        (Some(y), Some(palette)) => Ok(Some(StoredSection { y, palette, data })),
        (None, Some(_)) => Err(Cause::Lacks("the height of a section")),
        (_, None) if data.is_empty() => Ok(None),
        (_, None) => Err(Cause::Lacks("the palette of a section")),
    }
}

/// Passes over a palette, which is worth decoding only once the column is known to be finished.
fn read_palette<'a>(nbt: &mut Reader<'a>, tag: Tag) -> Result<Option<StoredPalette<'a>>, Cause> {
    let mut reader = Reader::value(nbt.raw(tag)?);
    let (item, length) = reader.list(tag)?;
    Ok((length > 0).then_some(StoredPalette { item, length, reader }))
}
