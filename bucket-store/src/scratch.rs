//! Worlds with no name. Their writes stay on this host's disk, over a pinned world if they are forks of one.

use std::ops::Range;
use std::sync::Arc;

use slatedb::KeyValue;
use worldd_chunk_store::{ALL_KEYS, Batch, Engine, Loader, StoreError, View, Visit};

use crate::catalog::DbId;
use crate::database::Shared;
use crate::pin::Pin;
use crate::slate::Slate;
use crate::world::Owned;
use crate::{Bucket, Claim};

/// The last byte of each value on top.
const HIDES: u8 = 0;
const HOLDS: u8 = 1;

pub struct Scratch {
    shared: Arc<Shared>,
    top: Arc<dyn Engine>,
    base: Option<Pin>,
}

struct Layered<'a> {
    bucket: &'a Bucket,
    top: Box<dyn View + 'a>,
    base: Option<&'a Pin>,
}

impl Scratch {
    pub fn over(shared: &Arc<Shared>, base: Option<Pin>) -> Result<Arc<dyn Engine>, StoreError> {
        Ok(Arc::new(Self { shared: shared.clone(), top: shared.local.scratch()?, base }))
    }

    fn upload(&self, id: DbId, claim: &Arc<dyn Claim>) -> Result<(), StoreError> {
        let copy = Owned {
            shared: self.shared.clone(),
            slate: Slate::open(&self.shared.bucket, id, claim.clone())?,
        };
        let mut loader = Loader::new(&copy);
        self.view().scan(ALL_KEYS, &mut |key, value| loader.put(key, value))?;
        loader.finish()
    }
}

impl Engine for Scratch {
    fn view(&self) -> Box<dyn View + '_> {
        Box::new(Layered { bucket: &self.shared.bucket, top: self.top.view(), base: self.base.as_ref() })
    }

    fn write(&self, mut batch: Batch) -> Result<(), StoreError> {
        batch.puts.iter_mut().for_each(|(_, value)| value.push(HOLDS));
        if let Some(base) = &self.base {
            let mut hidden = std::mem::take(&mut batch.deletions);
            for range in &batch.removals {
                base.scan(&range.start[..]..&range.end[..], &mut |key, _| {
                    hidden.push(key.into());
                    Ok(())
                })?;
            }
            batch.puts.splice(0..0, hidden.into_iter().map(|key| (key, vec![HIDES])));
        }
        self.top.write(batch)
    }

    /// One with a name is a whole copy.
    fn fork(&self, name: Option<&str>) -> Result<Arc<dyn Engine>, StoreError> {
        match name {
            Some(name) => self.shared.add(name, &|id, claim| self.upload(id, claim)),
            None => Ok(Arc::new(Self {
                shared: self.shared.clone(),
                top: self.top.fork(None)?,
                base: self.base.clone(),
            })),
        }
    }

    fn fork_over(&self, name: &str) -> Result<(), StoreError> {
        self.shared.install(name, true, &|id, claim| self.upload(id, claim))
    }

    fn disk_bytes(&self, compact: bool) -> Result<u64, StoreError> {
        self.top.disk_bytes(compact)
    }
}

impl View for Layered<'_> {
    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        match self.top.get(key)? {
            Some(mut value) => Ok((value.pop() == Some(HOLDS)).then_some(value)),
            None => self.base.map_or(Ok(None), |base| base.get(key)),
        }
    }

    fn scan_while(&self, keys: Range<&[u8]>, visit: &mut Visit<'_, bool>) -> Result<(), StoreError> {
        let mut cursor = self.base.filter(|_| !keys.is_empty()).map(|base| base.cursor(&keys)).transpose()?;
        let mut step = || cursor.as_mut().map_or(Ok(None), |cursor| self.bucket.call(cursor.next()));
        let (mut below, mut goes_on): (Option<KeyValue>, _) = (step()?, true);
        self.top.scan_while(keys, &mut |key, value| {
            while goes_on && let Some(record) = below.take_if(|record| *record.key <= *key) {
                goes_on = record.key == key || visit(&record.key, &record.value)?;
                below = step()?;
            }
            if let (true, [value @ .., HOLDS]) = (goes_on, value) {
                goes_on = visit(key, value)?;
            }
            Ok(goes_on)
        })?;
        while goes_on && let Some(record) = below {
            (goes_on, below) = (visit(&record.key, &record.value)?, step()?);
        }
        Ok(())
    }
}
