//! What a host does with a world for one that does not own it.

use std::ops::Range;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use worldd_chunk_store::{Batch, Damage, StoreError, View};
use xxhash_rust::xxh3::Xxh3;

use crate::pin::Mark;
use crate::slate::Slate;

/// A scan is answered in parts of about this size. Most want only their first few records.
const FIRST_PAGE_BYTES: usize = 16 << 10;
const PAGE_BYTES: usize = 1 << 20;

/// Keys from this byte on are no part of a world.
const RECEIPTS: u8 = u8::MAX;

/// Something for a world's owner. Each is safe to repeat.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request(pub(crate) Ask);

/// The answer to a [`Request`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Reply(pub(crate) Answer);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Ask {
    Get(Bytes, Freshness),
    /// With whether it is the scan's first part.
    Scan(Range<Bytes>, Freshness, bool),
    Write(Writing),
    Mark,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Freshness {
    Durable,
    /// For a transaction, whose end waits until what it has read is durable.
    Latest,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Answer {
    Value(Option<Bytes>),
    /// With whether more may follow.
    Records(Vec<(Bytes, Bytes)>, bool),
    /// False if a premise no longer holds.
    Written(bool),
    Marked(Mark),
    NoWorld,
    NotOwner,
    Damaged(Damage),
    Failed(String),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Writing {
    /// Who writes, one write at a time, and a number for this one. They are stored with it.
    pub receipt: (Bytes, Bytes),
    /// Ranges of keys, each with the [`Digest`] that it must have.
    pub premises: Vec<(Range<Bytes>, u64)>,
    pub removals: Vec<Range<Bytes>>,
    pub changes: Vec<(Bytes, Option<Bytes>)>,
}

#[derive(Default)]
pub struct Digest(Xxh3);

impl Digest {
    pub fn add(&mut self, key: &[u8], value: &[u8]) {
        for part in [key, value] {
            self.0.update(&(part.len() as u64).to_le_bytes());
            self.0.update(part);
        }
    }

    pub fn finish(&self) -> u64 {
        self.0.digest()
    }
}

/// The lowest key after this one.
pub(crate) fn after(key: &[u8]) -> Bytes {
    [key, &[0]].concat().into()
}

impl From<Batch> for Writing {
    fn from(Batch { removals, deletions, puts }: Batch) -> Self {
        let deletions = deletions.into_iter().map(|key| (key.into(), None));
        Self {
            removals: removals.into_iter().map(|range| range.start.into()..range.end.into()).collect(),
            changes: deletions
                .chain(puts.into_iter().map(|(key, value)| (key.into(), Some(value.into()))))
                .collect(),
            ..Self::default()
        }
    }
}

impl Writing {
    fn decide(&self, view: &dyn View) -> Result<(Batch, bool), StoreError> {
        let (mut batch, receipt) = (Batch::default(), [&[RECEIPTS], &self.receipt.0[..]].concat());
        let writes = !self.changes.is_empty() || !self.removals.is_empty();
        if writes && view.get(&receipt)?.is_some_and(|last| last == self.receipt.1) {
            return Ok((batch, true));
        }
        for (keys, expected) in &self.premises {
            let mut digest = Digest::default();
            if keys.end == after(&keys.start) {
                view.get(&keys.start)?.inspect(|value| digest.add(&keys.start, value));
            } else {
                view.scan(&keys.start[..]..&keys.end[..], &mut |key, value| {
                    digest.add(key, value);
                    Ok(())
                })?;
            }
            if digest.finish() != *expected {
                return Ok((batch, false));
            }
        }
        batch.removals.extend(self.removals.iter().map(|range| range.start.to_vec()..range.end.to_vec()));
        for (key, value) in &self.changes {
            match value {
                Some(value) => batch.puts.push((key.to_vec(), value.to_vec())),
                None => batch.deletions.push(key.to_vec()),
            }
        }
        batch.puts.extend(writes.then(|| (receipt, self.receipt.1.to_vec())));
        Ok((batch, true))
    }
}

impl Slate {
    pub(crate) fn answer(&self, ask: &Ask) -> Result<Answer, StoreError> {
        let view =
            |freshness| if freshness == Freshness::Latest { self.latest() } else { Ok(self.durable()) };
        let answer = match ask {
            Ask::Get(key, freshness) => Answer::Value(view(*freshness)?.get(key)?.map(Bytes::from)),
            Ask::Scan(keys, freshness, is_first) => {
                let (mut records, mut room) =
                    (Vec::new(), if *is_first { FIRST_PAGE_BYTES } else { PAGE_BYTES });
                view(*freshness)?.scan_while(&keys.start[..]..&keys.end[..], &mut |key, value| {
                    records.push((Bytes::copy_from_slice(key), Bytes::copy_from_slice(value)));
                    room = room.saturating_sub(key.len() + value.len());
                    Ok(room > 0)
                })?;
                Answer::Records(records, room == 0)
            }
            Ask::Write(writing) => {
                // One who has lost a race need not wait for the winner's sync to try again.
                if !writing.premises.is_empty() && !writing.decide(&self.latest()?)?.1 {
                    return Ok(Answer::Written(false));
                }
                Answer::Written(self.write(|view| writing.decide(view))?)
            }
            Ask::Mark => Answer::Marked(self.mark()?),
        };
        self.check().map(|()| answer)
    }
}
