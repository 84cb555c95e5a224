//! What a world costs on disk and on the wire.

use serde::{Deserialize, Serialize};
use worldd_chunk_store::WorldReader;
use worldd_sim::WireMeter;
use worldd_voxel::{BlockBox, Snapshot};

use crate::AdminError;
use crate::extract::Proceed;
use crate::source::Source;

/// What a world costs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WorldStats {
    /// The stored chunks.
    pub chunks: u64,
    /// Those of them that hold more than air.
    pub non_empty_chunks: u64,
    /// All that is stored of it, with light, history and what it shares with forks.
    pub disk_bytes: u64,
    /// What it takes to send the blocks of all stored chunks, with all framing, for each that is not empty.
    pub wire_bytes_per_non_empty_chunk: WireBytes,
}

/// A number of bytes for each codec.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WireBytes {
    /// As every client can take them.
    pub lz4: f64,
    /// In the dense code, and with runs.
    pub dense: f64,
}

pub fn measure(
    source: &Source,
    reader: &WorldReader<'_>,
    compact: bool,
    proceed: Proceed<'_>,
) -> Result<WorldStats, AdminError> {
    let mut stats = WorldStats { disk_bytes: source.store.disk_bytes(compact)?, ..WorldStats::default() };
    let [mut lz4, mut dense] = [false, true].map(WireMeter::new);
    reader.scan(BlockBox::WORLD, &mut |pos, chunk: &Snapshot| {
        stats.chunks += 1;
        stats.non_empty_chunks += u64::from(!chunk.is_empty());
        lz4.add(pos, chunk.encoded());
        dense.add(pos, &chunk.densest());
        proceed()
    })?;
    let [lz4, dense] = [lz4, dense]
        .map(|meter| (meter.finish() as f64 / stats.non_empty_chunks.max(1) as f64 * 10.0).round() / 10.0);
    Ok(WorldStats { wire_bytes_per_non_empty_chunk: WireBytes { lz4, dense }, ..stats })
}
