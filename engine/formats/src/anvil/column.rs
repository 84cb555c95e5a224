//! Decoding one column into chunks.

use worldd_voxel::{BlockTable, Chunk, ChunkPos};

use super::error::Cause;
use super::indices;
use super::layout::StoredColumn;
use super::palette::KeyCache;
use super::region::{Buffers, Entry, Region};

pub(super) enum Column {
    Finished(Blocks),
    Unfinished,
    TooOld,
}

/// A column's chunks, from the bottom up. It has a table of its own, so that threads need not share one.
#[derive(Default)]
pub(super) struct Blocks {
    pub table: BlockTable,
    pub chunks: Vec<(ChunkPos, Chunk)>,
    pub block_entities: u64,
    pub entities: u64,
}

/// What a thread keeps from one column to the next.
#[derive(Default)]
pub(super) struct Decoder {
    buffers: Buffers,
    keys: KeyCache,
}

impl Decoder {
    pub fn decode(&mut self, region: &Region, entry: Entry) -> Result<Column, Cause> {
        let stored = StoredColumn::parse(region.read(entry, &mut self.buffers)?)?;
        if stored.is_too_old() {
            return Ok(Column::TooOld);
        }
        let position = stored.position()?;
        region.check_place(entry, position)?;
        if !stored.is_finished() {
            return Ok(Column::Unfinished);
        }

        let mut blocks =
            Blocks { block_entities: stored.block_entities, entities: stored.entities, ..Blocks::default() };
        if let Some(heights) = stored.heights()? {
            let lowest = *heights.start();
            blocks.chunks.extend(heights.map(|y| (position.chunk(y), Chunk::AIR)));
            for section in &stored.sections {
                let palette = self.keys.states(section.palette, &mut blocks.table)?;
                let chunk = indices::unpack(section.y, &palette, section.data, stored.packing())?;
                blocks.chunks[(section.y - lowest) as usize].1 = chunk;
            }
        }
        Ok(Column::Finished(blocks))
    }
}
