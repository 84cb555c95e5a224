//! A player's edits.

use anyhow::Result;
use rand::RngExt;
use tokio::time::Instant;
use worldd_client::session::Session;
use worldd_client::{Ack, BlockPos, Refusal, RequestId};

use super::Player;
use crate::ledger::Write;

/// How often a player draws a cell in the hope of one that nobody has written.
const CELL_DRAWS: usize = 12;

/// The heights of its edits, counted from its feet. They are under the ground or above a jump, since players would
/// otherwise wall each other in.
const HEIGHTS: [i32; 4] = [-3, -2, 4, 5];

impl Player {
    /// Sends an edit, unless the player has too many under way or does not hold the chunks around it.
    pub(super) fn edit(&mut self, session: &mut Session, due: Instant) -> Result<bool> {
        if session.pending_edits() >= session.rules().max_pending_edits as usize {
            return Ok(false);
        }
        let Some(writes) = self.choose_writes(session, due) else { return Ok(false) };
        let cells =
            writes.iter().map(|write| Ok((write.at, write.block().parse()?))).collect::<Result<_>>()?;
        self.edits.insert(session.edit(cells)?, (due, writes));
        self.seat.tally().edits_sent += 1;
        Ok(true)
    }

    pub(super) fn answered(&mut self, request: RequestId, outcome: Result<Ack, Refusal>) {
        let Some((due, writes)) = self.edits.remove(&request) else { return };
        for write in writes {
            self.stage.ledger.lock().answer(write, outcome.as_ref().ok().map(|ack| ack.edit));
        }
        let mut tally = self.seat.tally();
        match outcome {
            Ok(_) => {
                tally.edits_acked += 1;
                tally.edit_ack.record_since(due);
            }
            Err(refusal) => tally.edits_refused.add(format!("{:?}", refusal.code)),
        }
    }

    /// One cell that nobody has written if there is one, so that no later edit can hide the loss of this one.
    fn choose_writes(&mut self, session: &Session, due: Instant) -> Option<Vec<Write>> {
        let (world, shard) = (session.world(), self.stage.plan.shard);
        let feet = BlockPos::containing(session.body().position());
        // The corner of this box is within reach, even of a body that the server has a few steps off.
        let span = (session.rules().reach.min(8.0) * 0.4) as i32;
        let mut own = None;
        for _ in 0..CELL_DRAWS {
            let middle = feet.offset(0, HEIGHTS[self.random.random_range(0..HEIGHTS.len())], 0);
            let skipped = self.random.random_range(0..(2 * span + 1).pow(2) as usize);
            let mut cells = square(middle, span).skip(skipped).chain(square(middle, span));
            let Some(at) = cells.find(|at| shard.owns(*at)) else { continue };
            let Ok(seen) = world.block(at) else { continue };
            own = Some((at, seen));
            if !self.stage.ledger.lock().is_written(at) {
                break;
            }
        }
        let own = own?;
        let shared = self.behaviour.share_cells.then(|| {
            // Players who are close together round to the same cell.
            let middle = BlockPos::from(<[i32; 3]>::from(feet.offset(0, -3, 0)).map(|axis| (axis + 1) & !3));
            let at = [middle].into_iter().chain(square(middle, 1)).find(|at| shard.owns(*at))?;
            Some((at, world.block(at).ok()?)).filter(|_| at != own.0)
        });
        let (cells, mut ledger) =
            ([Some(own), shared.flatten()].into_iter().flatten(), self.stage.ledger.lock());
        Some(cells.map(|(at, seen)| ledger.write(at, seen.as_str(), self.seat.casting.index, due)).collect())
    }
}

fn square(middle: BlockPos, span: i32) -> impl Iterator<Item = BlockPos> {
    (-span..=span).flat_map(move |z| (-span..=span).map(move |x| middle.offset(x, 0, z)))
}
