//! How shards on several machines keep in step. All that they share is the server, so each keeps a note among its
//! stored values, and reads the others'.

use std::thread;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::api::Api;
use crate::args::Usage;
use crate::part::fingerprint;
use crate::plan::Plan;
use crate::process::ensure_uninterrupted;
use crate::progress::Progress;
use crate::shard::Shard;
use crate::target::Target;

const POLL: Duration = Duration::from_millis(100);

/// Enough to start the others by hand.
const PATIENCE: Duration = Duration::from_secs(600);

/// Dropping it before [`Rendezvous::finish`] tells the others to give up.
pub struct Rendezvous {
    api: Api,
    number: u32,
    own: Note,
    others: Vec<Other>,
    is_finished: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Note {
    fingerprint: String,
    /// When it began, in microseconds. That of the first shard names the run.
    began: u64,
    /// How many meetings it has come to, and how often it has written.
    meetings: u32,
    beat: u64,
    has_failed: bool,
}

struct Other {
    number: u32,
    /// The note as it was first found, which may be that of an earlier run.
    stale: Option<Note>,
    /// The latest since.
    note: Option<Note>,
}

impl Rendezvous {
    pub fn new(plan: &Plan, target: &Target) -> Result<Self> {
        if target.token().is_none() || target.is_load_test() {
            bail!(Usage(
                "shards meet through the server's HTTP API, so give --admin-token and no --load-token".into()
            ));
        }
        let (api, Shard { number, count }) = (target.api(), plan.shard);
        let find = |number| Ok(Other { number, stale: read(&api, number)?, note: None });
        let others = (1..=count).filter(|other| *other != number).map(find).collect::<Result<_>>()?;
        let began = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
        let own = Note { fingerprint: fingerprint(plan), began, meetings: 0, beat: 0, has_failed: false };
        Ok(Self { api, number, own, others, is_finished: false })
    }

    /// Waits until all the others have come this far.
    pub fn meet(&mut self) -> Result<()> {
        self.own.meetings += 1;
        let (mut progress, deadline) =
            (Progress::new("waiting", self.others.len() as u64 + 1), Instant::now() + PATIENCE);
        loop {
            let mut late = Vec::new();
            for other in &mut self.others {
                if !other.has_come(&self.api, &self.own)? {
                    late.push(other.number);
                }
            }
            // Only now, so that whoever has been seen here also sees this note change.
            self.own.beat += 1;
            self.api.store(&key(self.number), Some(&self.own)).context("can't tell the other shards")?;
            let Some(first) = late.first() else { return Ok(()) };
            ensure!(Instant::now() < deadline, "shard {first} did not come within {PATIENCE:?}");
            ensure_uninterrupted()?;
            progress.show((self.others.len() + 1 - late.len()) as u64, "shards");
            thread::sleep(POLL);
        }
    }

    /// Removes the note, and returns the run's name, on which all shards agree.
    pub fn finish(mut self) -> u64 {
        self.is_finished = true;
        let first = self.others.iter().find(|other| other.number == 1).and_then(|other| other.note.as_ref());
        first.unwrap_or(&self.own).began
    }
}

impl Drop for Rendezvous {
    fn drop(&mut self) {
        self.own.has_failed = true;
        _ = self.api.store(&key(self.number), (!self.is_finished).then_some(&self.own));
    }
}

impl Other {
    fn has_come(&mut self, api: &Api, own: &Note) -> Result<bool> {
        let (number, found) = (self.number, read(api, self.number)?);
        // One that was there and has removed its note has finished.
        let Some(note) = found.clone() else { return Ok(self.note.is_some()) };
        if found == self.stale {
            return Ok(false);
        }
        if note.fingerprint != own.fingerprint {
            bail!(Usage(format!("shard {number} has another scenario or other flags; give all the same")));
        }
        ensure!(!note.has_failed, "shard {number} has given up");
        self.note = found;
        Ok(note.meetings >= own.meetings)
    }
}

fn read(api: &Api, number: u32) -> Result<Option<Note>> {
    let value = api.stored(&key(number)).context("can't hear of the other shards")?;
    Ok(value.and_then(|value| serde_json::from_value(value).ok()))
}

fn key(number: u32) -> String {
    format!("worldd-loadtest/shard-{number}")
}
