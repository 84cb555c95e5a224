//! Merging the frozen layers that nothing tells apart any more, and removing those that no world has.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Weak};

use rocksdb::WriteBatch;

use super::view::LayerView;
use super::{CATALOG, Catalog, Layers, Stack, key, list};
use crate::{StoreError, keys};

const BATCH_BYTES: usize = 1 << 20;

/// A layer with more keys goes by one removal of its range. Many of those would slow every read.
const MAX_SINGLE_DELETIONS: usize = 4096;

impl Layers {
    pub fn tidy(&self, proceed: &dyn Fn() -> bool) -> Result<(), StoreError> {
        let _tidying = self.tidying.lock();
        self.find_leftovers()?;
        while proceed() {
            let (unused, pair) = {
                let mut catalog = self.catalog()?;
                let stacks: Vec<_> = catalog.stacks().iter().map(|stack| stack.read().clone()).collect();
                let used: BTreeSet<_> = stacks.iter().flatten().copied().collect();
                (
                    catalog.known.extract_if(.., |layer| !used.contains(layer)).collect::<Vec<_>>(),
                    mergeable(&stacks),
                )
            };
            unused.into_iter().try_for_each(|layer| self.remove(layer))?;
            let Some((upper, lower, is_bottom)) = pair else { break };
            if self.copy_down(upper, lower, is_bottom, proceed)? {
                self.unlist(upper)?;
            }
        }
        Ok(())
    }

    /// A process that ends leaves its throw-away layers behind.
    fn find_leftovers(&self) -> Result<(), StoreError> {
        let mut catalog = self.catalog()?;
        let mut first = CATALOG + 1;
        while catalog.has_leftovers && first <= catalog.last {
            let Some(layer) = LayerView::first_key(&*self.db.get()?, first, catalog.last)? else { break };
            catalog.known.insert(layer);
            first = layer + 1;
        }
        catalog.has_leftovers = false;
        Ok(())
    }

    fn remove(&self, layer: u32) -> Result<(), StoreError> {
        let mut batch = WriteBatch::default();
        let scanned = self.view(&[layer]).scan_raw(keys::ALL, &mut |own, _| {
            batch.delete(key(layer, own));
            Ok(batch.len() <= MAX_SINGLE_DELETIONS)
        });
        if scanned.is_err() || batch.len() > MAX_SINGLE_DELETIONS {
            batch.clear();
            batch.delete_range(key(layer, keys::ALL.start), key(layer, keys::ALL.end));
        }
        self.write(batch, false)
    }

    /// No reader can tell, since each has the upper layer above the lower. Returns whether all was copied.
    fn copy_down(
        &self,
        upper: u32,
        lower: u32,
        is_bottom: bool,
        proceed: &dyn Fn() -> bool,
    ) -> Result<bool, StoreError> {
        let (mut batch, mut goes_on) = (WriteBatch::default(), true);
        self.view(&[upper]).scan_raw(keys::ALL, &mut |own, value| {
            match value.is_empty() && is_bottom {
                true => batch.delete(key(lower, own)),
                false => batch.put(key(lower, own), value),
            }
            if batch.size_in_bytes() >= BATCH_BYTES {
                self.write(std::mem::take(&mut batch), true)?;
                goes_on = proceed();
            }
            Ok(goes_on)
        })?;
        self.write(batch, true).map(|()| goes_on)
    }

    fn unlist(&self, layer: u32) -> Result<(), StoreError> {
        let (mut catalog, mut batch) = (self.catalog()?, WriteBatch::default());
        for (name, stack) in catalog.named.iter().filter(|(_, stack)| stack.read().contains(&layer)) {
            let rest: Vec<_> = stack.read().iter().copied().filter(|other| *other != layer).collect();
            list(name, &rest, &mut batch);
        }
        self.write(batch, true)?;
        for stack in catalog.stacks().iter().filter(|stack| stack.read().contains(&layer)) {
            stack.write().retain(|other| *other != layer);
        }
        Ok(())
    }
}

impl Catalog {
    fn stacks(&mut self) -> Vec<Arc<Stack>> {
        self.unnamed.retain(|stack| stack.strong_count() > 0);
        self.named.values().cloned().chain(self.unnamed.iter().filter_map(Weak::upgrade)).collect()
    }
}

/// A frozen layer that is right above another in every stack which has that one, and whether that is the lowest.
fn mergeable(stacks: &[Vec<u32>]) -> Option<(u32, u32, bool)> {
    let mut above = BTreeMap::<u32, Option<(u32, bool)>>::new();
    for stack in stacks {
        for (place, pair) in stack.windows(2).enumerate() {
            let found = (place > 0).then_some((pair[0], place + 2 == stack.len()));
            above
                .entry(pair[1])
                .and_modify(|known| *known = known.filter(|_| *known == found))
                .or_insert(found);
        }
    }
    above.into_iter().find_map(|(lower, above)| above.map(|(upper, is_bottom)| (upper, lower, is_bottom)))
}
