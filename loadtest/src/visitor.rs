//! Reads the world through fresh connections, for a checker that has no token for the HTTP API.

use anyhow::{Context, Result};
use tokio::runtime::Handle;
use tokio::time::timeout;
use worldd_client::{BlockPos, ChunkPos, Client, ContentHash, Mirror};

use crate::entrance::Entrance;
use crate::process::ensure_uninterrupted;
use crate::target::JOIN_TIMEOUT;

/// A visit waits for a send or two, so several run at once.
const VISITORS: usize = 16;

pub struct Visitors<'a> {
    pub runtime: &'a Handle,
    pub entrance: &'a Entrance,
}

impl Visitors<'_> {
    /// The hashes of all chunks in the views that have these centres.
    pub fn hashes(&self, centers: &[ChunkPos]) -> Result<Vec<(ChunkPos, ContentHash)>> {
        let stops: Vec<_> = centers.iter().map(|center| (*center, ())).collect();
        self.tour(&stops, self.entrance.view_radius, |world, ()| {
            Ok(world.chunks().map(|chunk| (chunk.pos(), chunk.hash())).collect())
        })
    }

    /// The keys of the blocks in these cells, in order.
    pub fn blocks(&self, cells: &[BlockPos]) -> Result<Vec<String>> {
        let by_chunk = cells.chunk_by(|a, b| a.chunk() == b.chunk());
        let stops: Vec<_> = by_chunk.map(|cells| (cells[0].chunk(), cells.to_vec())).collect();
        self.tour(&stops, 1, |world, cells| {
            cells.iter().map(|at| Ok(world.block(*at)?.to_string())).collect()
        })
    }

    /// Stands in the middle of each stop's chunk, and joins what `read` makes of the views, in order.
    fn tour<Errand: Clone + Send + 'static, Found: Send + 'static>(
        &self,
        stops: &[(ChunkPos, Errand)],
        view_radius: u8,
        read: fn(&Mirror, Errand) -> Result<Vec<Found>>,
    ) -> Result<Vec<Found>> {
        let send_visitor = |stops: &[(ChunkPos, Errand)]| {
            let options = self.entrance.newcomer("checker".into(), false).view_radius(view_radius);
            let stops = stops.to_vec();
            self.runtime.spawn(async move {
                let (mut client, mut found) = (Client::connect(options).await?, Vec::new());
                for (chunk, errand) in stops {
                    ensure_uninterrupted()?;
                    let visited = timeout(JOIN_TIMEOUT, visit(&mut client, chunk)).await;
                    visited.with_context(|| format!("no whole view came around the chunk {chunk}"))??;
                    found.extend(read(client.world(), errand)?);
                }
                client.close().await;
                anyhow::Ok(found)
            })
        };
        let visitors: Vec<_> =
            stops.chunks(stops.len().div_ceil(VISITORS).max(1)).map(send_visitor).collect();
        let mut found = Vec::new();
        for visitor in visitors {
            found.extend(self.runtime.block_on(visitor)??);
        }
        Ok(found)
    }
}

async fn visit(client: &mut Client, chunk: ChunkPos) -> Result<()> {
    client.teleport(chunk.origin().corner() + 8.0).await?;
    client.wait_for_view().await?;
    while client.try_next_event().is_some() {}
    Ok(())
}
