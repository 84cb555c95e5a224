//! One player who builds a tower of their own, cell by cell, and notes what is acknowledged.

use std::sync::Arc;
use std::time::Duration;

use hdrhistogram::Histogram;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{Instant, timeout};
use worldd_client::{BlockPos, Client, Error, Options};

/// Above the ground of a flat world, and above a player's head.
const FLOOR: i32 = 8;
const CEILING: i32 = 2047;
const TOWERS_PER_ROW: u32 = 32;

/// An edit that takes longer than this is remembered by itself.
const SLOW: Duration = Duration::from_millis(300);

/// Beyond the time for which a client looks for another host.
const EDIT_PATIENCE: Duration = Duration::from_secs(90);

/// What all players note together.
pub struct Notes {
    /// In microseconds.
    pub waits: Histogram<u64>,
    /// When each slow edit was sent and answered.
    pub slow: Vec<(Instant, Instant)>,
    pub refused: u64,
    pub moves: u64,
    pub failures: Vec<String>,
}

pub struct Tower {
    pub world: String,
    pub number: u32,
    /// The number of each cell's edit, from the first cell on.
    pub edits: Vec<u64>,
    /// Whether one more was sent, and never answered.
    pub has_doubt: bool,
}

impl Tower {
    pub fn cell(&self, index: usize) -> BlockPos {
        let (index, [x, z]) = (
            index as i32,
            [self.number % TOWERS_PER_ROW, self.number / TOWERS_PER_ROW].map(|it| 16 * it as i32),
        );
        BlockPos::new(x + index % 16, FLOOR + index / 256, z + index / 16 % 16)
    }

    pub fn top_corner(&self) -> BlockPos {
        BlockPos { y: CEILING, ..self.cell(255) }
    }

    /// `pace` has the time of the first edit, and that between two.
    pub async fn build(
        mut self,
        mut client: Client,
        (mut due, period): (Instant, Duration),
        notes: Arc<Mutex<Notes>>,
        mut over: watch::Receiver<bool>,
    ) -> Self {
        let mut host = client.server();
        let failure = loop {
            tokio::select! {
                _ = over.wait_for(|is_over| *is_over) => break None,
                ran = client.run_for(due.saturating_duration_since(Instant::now())) => if let Err(error) = ran {
                    break Some(error.to_string());
                },
            }
            while client.try_next_event().is_some() {}
            let (cell, sent) = (self.cell(self.edits.len()), Instant::now());
            if cell.y > CEILING {
                break None;
            }
            let answer = timeout(EDIT_PATIENCE, client.set_block(cell, "stone")).await;
            let mut notes = notes.lock();
            notes.moves += u64::from(std::mem::replace(&mut host, client.server()) != host);
            match answer {
                // A second application would have changed nothing.
                Ok(Ok(ack)) if ack.changed == 1 && client.room() == self.world => self.edits.push(ack.edit),
                Ok(Err(Error::Refused(_))) => notes.refused += 1,
                other => {
                    self.has_doubt = true;
                    break Some(format!("the edit of {cell} in {} came to {other:?}", client.room()));
                }
            }
            notes.waits.saturating_record(sent.elapsed().as_micros() as u64);
            notes.slow.extend((sent.elapsed() > SLOW).then(|| (sent, Instant::now())));
            due = Instant::now().max(due + period);
        };
        notes
            .lock()
            .failures
            .extend(failure.map(|cause| format!("player {} of {}: {cause}", self.number, self.world)));
        client.close().await;
        self
    }
}

/// A guest's reach would not do.
pub fn options(any_host: &Options, world: &str, number: u32) -> Options {
    let options = any_host
        .clone()
        .identity(worldd_client::Identity::generate())
        .world(world)
        .name(format!("{world}-{number}"));
    options.view_radius(1).definitions(false).interpolation(false)
}
