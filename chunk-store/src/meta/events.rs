//! Analytics events, in batches that are filed under the time of their newest.

use std::ops::RangeInclusive;

use worldd_data::Event;

use super::{EVENTS, MetaStore, put};
use crate::{Batch, StoreError};

impl MetaStore {
    /// Stores some events. With `keep_from`, the batches that ended before that time go.
    pub fn add_events(&self, events: &[Event], keep_from: Option<u64>) -> Result<(), StoreError> {
        let _turn = self.turn.lock();
        let mut batch = Batch::default();
        batch.removals.extend(keep_from.map(|time| key(0)..key(time)));
        if let Some(mut time) = events.iter().map(|event| event.time).max() {
            // A clock may stand still, or be put back.
            while self.engine.view().get(&key(time))?.is_some() {
                time += 1;
            }
            put(&mut batch, key(time), &events);
        }
        self.engine.write(batch)
    }

    /// Visits the events of some times, in milliseconds since 1970, in the order in which they were stored.
    pub fn events(
        &self,
        times: RangeInclusive<u64>,
        visit: &mut dyn FnMut(Event) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        self.each(&[EVENTS], &key(*times.start())[1..], |_, events: Vec<Event>| {
            let is_later = events.iter().all(|event| event.time > *times.end());
            events.into_iter().filter(|event| times.contains(&event.time)).try_for_each(&mut *visit)?;
            Ok(!is_later)
        })
    }
}

fn key(time: u64) -> Vec<u8> {
    [&[EVENTS], &time.min(1 << 62).to_be_bytes()[..]].concat()
}
