//! A player's edits.

use anyhow::{Result, anyhow};
use rand::RngExt;
use tokio::time::{Instant, timeout};
use worldd_client::{BlockPos, Client};

use super::{Player, SETTLE_TIMEOUT};
use crate::ledger::Write;

/// How often a player draws a cell in the hope of one that nobody has written.
const CELL_DRAWS: usize = 12;

/// The heights of its edits, counted from its feet. They are under the ground or above a jump, since players would
/// otherwise wall each other in.
const HEIGHTS: [i32; 4] = [-3, -2, 4, 5];

impl Player {
    /// Sends an edit, unless the player has too many under way or does not hold the chunks around it.
    pub(super) async fn edit(&mut self, client: &mut Client, due: Instant) -> Result<bool> {
        if client.pending_edits() >= client.rules().max_pending_edits as usize {
            return Ok(false);
        }
        let Some(writes) = self.choose_writes(client, due) else { return Ok(false) };
        let sent =
            timeout(SETTLE_TIMEOUT, client.send_edit(writes.iter().map(|write| (write.at, write.block()))));
        let request = sent.await.map_err(|_| anyhow!("the server has stopped reading"))??;
        self.edits.insert(request, (due, writes));
        self.seat.tally().edits_sent += 1;
        Ok(true)
    }

    /// One cell that nobody has written if there is one, so that no later edit can hide the loss of this one.
    fn choose_writes(&mut self, client: &Client, due: Instant) -> Option<Vec<Write>> {
        let (world, mut ledger) = (client.world(), self.ledger.lock());
        let feet = BlockPos::containing(client.position());
        // The corner of this box is within reach, even of a body that the server has a few steps behind.
        let span = (client.rules().reach.min(8.0) * 0.4) as i32;
        let mut own = None;
        for _ in 0..CELL_DRAWS {
            let [x, z] = [(); 2].map(|()| self.random.random_range(-span..=span));
            let at = feet.offset(x, HEIGHTS[self.random.random_range(0..HEIGHTS.len())], z);
            let Ok(seen) = world.block(at) else { continue };
            own = Some((at, seen));
            if !ledger.is_written(at) {
                break;
            }
        }
        let own = own?;
        // Players who are close together round to the same cell.
        let shared =
            BlockPos::from(<[i32; 3]>::from(feet.offset(0, -3, 0)).map(|coordinate| (coordinate + 1) & !3));
        let shared = (self.role.contests_cells && shared != own.0).then_some(shared);
        let cells =
            [Some(own), shared.and_then(|at| Some((at, world.block(at).ok()?)))].into_iter().flatten();
        Some(cells.map(|(at, seen)| ledger.write(at, seen.as_str(), self.seat.index, due)).collect())
    }
}
