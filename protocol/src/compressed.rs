//! Bytes that travel as one LZ4 block, beside their size.

use worldd_voxel::DecodeError;

pub fn expand(block: &[u8], size: usize, limit: usize) -> Result<Vec<u8>, DecodeError> {
    let mut bytes = vec![0; size.min(limit)];
    let is_whole = lz4_flex::block::decompress_into(block, &mut bytes).ok() == Some(size);
    is_whole.then_some(bytes).ok_or(DecodeError("an LZ4 block is over its limit, or does not give its size"))
}
