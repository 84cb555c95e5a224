//! What all readers and writers of volumes need.

use worldd_voxel::{BlockPos, MAX_VOLUME_CHUNKS, Volume};

use crate::FileError;

/// The volume of a file that has no blocks.
pub(crate) fn nothing() -> Volume {
    Volume::new(BlockPos::default().into())
}

pub(crate) fn check_chunks(chunks: usize) -> Result<(), FileError> {
    if chunks > MAX_VOLUME_CHUNKS {
        return Err(FileError::too_large("the number of chunks with blocks in them", MAX_VOLUME_CHUNKS));
    }
    Ok(())
}

/// By state id, the number of cells that hold each state. Air is given as 0.
pub(crate) fn state_counts(volume: &Volume) -> Vec<u64> {
    let mut counts = vec![0; volume.table.keys().len()];
    for (state, count) in volume.chunks.values().flat_map(|chunk| chunk.counts()) {
        counts[state.index()] += count as u64;
    }
    counts[0] = 0;
    counts
}
