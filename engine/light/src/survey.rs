//! Finds a column's cover on a worker.

use std::ops::RangeInclusive;

use worldd_voxel::{ColumnPos, Optics};

use crate::blocks::Content;
use crate::sky::{BOTTOM, Cover, Tops, cover_of};
use crate::{ChunkLight, Source, record};

/// A call to the source costs about as much as making a few chunks.
const CHUNKS_PER_CALL: i32 = 8;

/// A column to be read from the top down, until open sky ends in all its cells.
#[derive(Debug)]
pub struct Survey {
    pub(crate) column: ColumnPos,
    pub(crate) ticket: u64,
    /// The height to start at.
    pub(crate) highest: i32,
    /// What the chunks above that cover.
    pub(crate) tops: Box<Tops>,
    /// The room's own chunks, highest first. They may be newer than the source's.
    pub(crate) loaded: Vec<(i32, Content)>,
}

/// The result of a [`Survey`].
#[derive(Debug)]
pub struct Surveyed {
    pub(crate) column: ColumnPos,
    pub(crate) ticket: u64,
    pub(crate) heights: RangeInclusive<i32>,
    /// Those of `heights` that give some cover, highest first.
    pub(crate) covers: Vec<(i32, Cover)>,
    pub(crate) stored: Vec<(i32, ChunkLight)>,
}

impl Survey {
    /// The column that it reads.
    pub fn column(&self) -> ColumnPos {
        self.column
    }

    /// Does the work. `stored` is the column's record from [`light_area`](crate::light_area), if no block in the
    /// 3 by 3 columns around it had changed when this survey was handed out. A record that is damaged, or was made
    /// with other optics, is ignored.
    pub fn run(self, optics: &[Optics], source: &mut dyn Source, stored: Option<Vec<u8>>) -> Surveyed {
        let Self { column, ticket, highest, mut tops, loaded } = self;
        let occupied = source.occupied(column);
        let mut loaded = loaded.into_iter().peekable();
        let (mut fetched, mut covers, mut lowest) = (Vec::new(), Vec::new(), highest + 1);
        let mut is_covered = false;
        for y in (BOTTOM..=highest).rev() {
            // What came with the last call is kept too: it saves a survey when someone digs.
            let from_source = fetched.pop();
            if is_covered && from_source.is_none() {
                break;
            }
            let content =
                loaded.next_if(|(height, _)| *height == y).map(|(_, content)| content).or(from_source);
            let content = content.or_else(|| {
                let start = *occupied.iter().find(|heights| heights.contains(&y))?.start();
                fetched = fetch(source, column, start.max(y + 1 - CHUNKS_PER_CALL).max(BOTTOM)..=y);
                fetched.pop()
            });
            if let Some(content) = content {
                // The world's table grew. The next survey will have the new optics.
                if content.as_ref().is_some_and(|chunk| !chunk.fits_table(optics.len())) {
                    break;
                }
                if let Some(cover) =
                    cover_of(column.chunk(y), content.as_deref().map(|chunk| &**chunk), optics)
                {
                    tops.add(y, &cover);
                    covers.push((y, cover));
                    is_covered = tops.is_covered();
                }
            }
            lowest = y;
        }
        let stored = stored.and_then(|bytes| record::decode(&bytes, column, optics).ok()).unwrap_or_default();
        Surveyed { column, ticket, heights: lowest..=highest, covers, stored }
    }
}

/// Exactly one chunk for each height, whatever the source gives.
pub(crate) fn fetch(
    source: &mut dyn Source,
    column: ColumnPos,
    heights: RangeInclusive<i32>,
) -> Vec<Content> {
    let count = heights.clone().count();
    let mut chunks = source.chunks(column, heights);
    chunks.resize(count, None);
    chunks
}
