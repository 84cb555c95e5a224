//! Counting and hashing a world from one moment of its store, without loading it into a room.

use std::collections::BTreeMap;

use worldd_chunk_store::{Damage, StoreError, WorldReader};
use worldd_voxel::{BlockBox, BlockPos, Census, ChunkPos, ContentHash, content_hash};

use crate::AdminError;
use crate::error::check_chunks;
use crate::extract::Proceed;
use crate::source::Source;

/// The most chunks that one census may have to generate: a minute or two of work.
const MAX_GENERATED_CHUNKS: u64 = 1 << 22;

/// Counts a box, generating what is not stored, or with no box counts all that is stored.
pub fn count(
    source: &Source,
    reader: &WorldReader<'_>,
    area: Option<BlockBox>,
    proceed: Proceed<'_>,
) -> Result<Census, AdminError> {
    let heights = source.generated_heights();
    let (low, high) = (
        ChunkPos::new(0, *heights.start(), 0).origin().y,
        ChunkPos::new(0, *heights.end(), 0).bounds().max().y,
    );
    let layer = BlockBox::new(
        BlockPos { y: low, ..BlockBox::WORLD.min() },
        BlockPos { y: high, ..BlockBox::WORLD.max() },
    );
    // Outside this part of the box only stored chunks can hold anything, however large the box.
    let generated = area.filter(|_| !heights.is_empty()).and_then(|area| area.intersection(layer));
    check_chunks("the box", generated.map_or(0, BlockBox::chunk_count), MAX_GENERATED_CHUNKS)?;

    let area = area.unwrap_or(BlockBox::WORLD);
    let (table, mut census) = (reader.table()?, Census::default());
    let mut add = |pos, chunk: &_| {
        proceed()?;
        census.add(pos, chunk, &table, area).map_err(|cause| StoreError::from(Damage::in_chunk(pos, cause)))
    };
    if generated != Some(area) {
        let is_counted_below = |pos: ChunkPos| generated.is_some() && heights.contains(&pos.y);
        reader.scan(area, &mut |pos, chunk| if is_counted_below(pos) { Ok(()) } else { add(pos, chunk) })?;
    }
    if let Some(part) = generated {
        for column in part.columns() {
            for (y, chunk) in part.chunk_heights().zip(source.chunks(reader, column, part.chunk_heights())) {
                add(column.chunk(y), &chunk?.0)?;
            }
        }
    }
    Ok(census)
}

/// The hash of each chunk.
pub fn hashes(
    source: &Source,
    reader: &WorldReader<'_>,
    chunks: &[ChunkPos],
) -> Result<Vec<ContentHash>, AdminError> {
    let table = reader.table()?;
    let mut hashes: BTreeMap<_, _> = chunks.iter().map(|pos| (*pos, ContentHash::default())).collect();
    let sorted: Vec<_> = hashes.keys().copied().collect();
    for (pos, chunk) in source.listed(reader, &sorted) {
        let hash = content_hash(pos, &*chunk?, &table);
        hashes.insert(pos, hash.map_err(|cause| StoreError::from(Damage::in_chunk(pos, cause)))?);
    }
    Ok(chunks.iter().map(|pos| hashes[pos]).collect())
}
