//! The engines of worlds that have a name: this host's own, and those that it reaches through their owner.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use worldd_chunk_store::{Batch, Engine, StoreError, View, Visit};

use crate::database::Shared;
use crate::pin::Pin;
use crate::requests::{Answer, Ask, Freshness, after};
use crate::scratch::Scratch;
use crate::slate::Slate;

pub struct Owned {
    pub shared: Arc<Shared>,
    pub slate: Arc<Slate>,
}

/// It follows the world from owner to owner. As a view it is not of one moment: each read is of the durable state then.
#[derive(Clone)]
pub struct Reached {
    pub shared: Arc<Shared>,
    pub name: String,
    pub freshness: Freshness,
}

impl Engine for Owned {
    fn view(&self) -> Box<dyn View + '_> {
        Box::new(self.slate.durable())
    }

    fn write(&self, batch: Batch) -> Result<(), StoreError> {
        self.slate.write(|_| Ok((batch, ())))
    }

    fn fork(&self, name: Option<&str>) -> Result<Arc<dyn Engine>, StoreError> {
        fork(&self.shared, Pin::open(&self.shared.bucket, self.slate.mark()?)?, name)
    }

    fn fork_over(&self, name: &str) -> Result<(), StoreError> {
        let pin = Pin::open(&self.shared.bucket, self.slate.mark()?)?;
        self.shared.install(name, true, &|id, _| pin.clone_as(id))
    }

    /// Tables are merged as they are written, and at no other time.
    fn disk_bytes(&self, _: bool) -> Result<u64, StoreError> {
        let flush = slatedb::config::FlushOptions { flush_type: slatedb::config::FlushType::MemTable };
        self.shared.bucket.call(self.slate.db.flush_with_options(flush))?;
        Ok(self.slate.db.manifest().all_sst_views().map(|table| table.estimate_size()).sum())
    }
}

impl Reached {
    pub fn pin(&self) -> Result<Option<Pin>, StoreError> {
        match self.shared.reach(&self.name, Ask::Mark)? {
            Answer::Marked(mark) => Pin::open(&self.shared.bucket, mark).map(Some),
            _ => Ok(None),
        }
    }

    fn gone(&self) -> StoreError {
        StoreError::Unavailable(format!("{} has been deleted", self.name))
    }
}

impl Engine for Reached {
    fn view(&self) -> Box<dyn View + '_> {
        Box::new(self.clone())
    }

    fn write(&self, batch: Batch) -> Result<(), StoreError> {
        self.shared.write(&self.name, batch.into())?.then_some(()).ok_or_else(|| self.gone())
    }

    fn fork(&self, name: Option<&str>) -> Result<Arc<dyn Engine>, StoreError> {
        fork(&self.shared, self.pin()?.ok_or_else(|| self.gone())?, name)
    }

    fn disk_bytes(&self, _: bool) -> Result<u64, StoreError> {
        Err(StoreError::Unavailable(format!("{} is on another host", self.name)))
    }
}

impl View for Reached {
    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        match self.shared.reach(&self.name, Ask::Get(Bytes::copy_from_slice(key), self.freshness))? {
            Answer::Value(value) => Ok(value.map(Vec::from)),
            _ => Err(self.gone()),
        }
    }

    fn scan_while(&self, keys: Range<&[u8]>, visit: &mut Visit<'_, bool>) -> Result<(), StoreError> {
        let [mut start, end] = [keys.start, keys.end].map(Bytes::copy_from_slice);
        loop {
            let ask = Ask::Scan(start.clone()..end.clone(), self.freshness, start == keys.start);
            let Answer::Records(records, has_more) = self.shared.reach(&self.name, ask)? else {
                return Err(self.gone());
            };
            for (key, value) in &records {
                if !visit(key, value)? {
                    return Ok(());
                }
            }
            match records.last().filter(|_| has_more) {
                Some((last, _)) => start = after(last),
                None => return Ok(()),
            }
        }
    }
}

fn fork(shared: &Arc<Shared>, pin: Pin, name: Option<&str>) -> Result<Arc<dyn Engine>, StoreError> {
    match name {
        Some(name) => shared.add(name, &|id, _| pin.clone_as(id)),
        None => Scratch::over(shared, Some(pin)),
    }
}
