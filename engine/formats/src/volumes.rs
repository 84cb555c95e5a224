//! What all readers and writers of volumes need.

use worldd_scene::{check_nodes, decode_nodes};
use worldd_voxel::{BlockPos, MAX_VOLUME_CHUNKS, MAX_VOLUME_NODES, MAX_VOLUME_STRUCTURE_CHUNKS, Volume};

use crate::FileError;

/// How many nodes a volume has. Fails if they can't be read, or are over a limit.
pub fn count_nodes(volume: &Volume) -> Result<u64, FileError> {
    if volume.nodes.is_empty() {
        return Ok(0);
    }
    let nodes = decode_nodes(&volume.nodes)
        .and_then(|nodes| check_nodes(&nodes).map(|()| nodes))
        .map_err(|error| FileError::damaged(format!("its nodes can't be read: {error}")))?;
    let chunks = || nodes.iter().flat_map(|node| &node.blocks).flat_map(|blocks| blocks.chunks().values());
    if nodes.len() > MAX_VOLUME_NODES {
        Err(FileError::too_large("the number of nodes", MAX_VOLUME_NODES))
    } else if chunks().count() > MAX_VOLUME_STRUCTURE_CHUNKS {
        Err(FileError::too_large("the number of chunks in structures", MAX_VOLUME_STRUCTURE_CHUNKS))
    } else if !chunks().all(|chunk| chunk.fits_table(volume.table.keys().len())) {
        Err(FileError::damaged("a structure names a block that has no key"))
    } else {
        Ok(nodes.len() as u64)
    }
}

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
