//! A world is a stack of frozen layers under one that takes its writes. Each key starts with its layer's number, and
//! an empty value hides the key in the layers below. A fork freezes the top, and gives each side a new one.

mod tidy;
mod view;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Weak};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard, RwLock};
use rocksdb::{DB, ErrorKind, WriteBatch, WriteOptions};
use serde::{Deserialize, Serialize};

use self::view::LayerView;
use crate::folder::Folder;
use crate::records::{from_json, seal, to_json, unseal};
use crate::rocks::engine_error;
use crate::{Batch, Damage, Engine, StoreError, View, keys};

/// The layer whose keys are the names of the worlds.
const CATALOG: u32 = 0;

/// The layer of what belongs to no world.
const META: u32 = u32::MAX;

/// The catalog's key for the highest number that may be in use. No world can have this name.
const RESERVED: &str = "\0";

/// Numbers are set aside this many at a time, so that a throw-away layer needs no sync.
const NUMBERS_PER_RESERVATION: u32 = 1024;

pub struct Layers {
    pub db: DB,
    /// Read on first use, so that a database with a damaged catalog still opens for a repair.
    catalog: Mutex<Option<Catalog>>,
    tidying: Mutex<()>,
    /// Declared last, so that it is unlocked after the database has closed.
    _folder: Arc<Folder>,
}

/// A world's layers, top first. Writes and new views hold the lock for reading.
type Stack = RwLock<Vec<u32>>;

#[derive(Default)]
struct Catalog {
    named: BTreeMap<String, Arc<Stack>>,
    unnamed: Vec<Weak<Stack>>,
    /// The layers that may have keys, apart from those that an earlier process left over.
    known: BTreeSet<u32>,
    has_leftovers: bool,
    last: u32,
    reserved: u32,
}

#[derive(Serialize, Deserialize)]
struct CatalogEntry {
    /// The layer that takes the world's writes.
    layer: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    frozen: Vec<u32>,
}

struct World {
    layers: Arc<Layers>,
    stack: Arc<Stack>,
    is_durable: bool,
}

impl Layers {
    pub fn new(db: DB, folder: Arc<Folder>) -> Self {
        Self { db, catalog: Mutex::new(None), tidying: Mutex::new(()), _folder: folder }
    }

    pub fn names(&self) -> Result<Vec<String>, StoreError> {
        Ok(self.catalog()?.named.keys().cloned().collect())
    }

    pub fn open(self: &Arc<Self>, name: &str) -> Result<Option<Arc<dyn Engine>>, StoreError> {
        Ok(self.catalog()?.named.get(name).map(|stack| self.world(stack.clone(), true)))
    }

    pub fn meta(self: &Arc<Self>) -> Arc<dyn Engine> {
        self.world(Arc::new(RwLock::new(vec![META])), true)
    }

    pub fn create(self: &Arc<Self>, name: Option<&str>, first: Batch) -> Result<Arc<dyn Engine>, StoreError> {
        let mut catalog = self.catalog()?;
        let stack = vec![self.new_layer(&mut catalog)?];
        let batch = self.prefixed(&stack, first)?;
        self.add(&mut catalog, name, stack, batch)
    }

    pub fn delete(&self, name: &str) -> Result<(), StoreError> {
        let (mut catalog, mut batch) = (self.catalog()?, WriteBatch::default());
        batch.delete(key(CATALOG, name.as_bytes()));
        self.write(batch, true)?;
        let stack = catalog.named.remove(name);
        catalog.unnamed.extend(stack.as_ref().map(Arc::downgrade));
        Ok(())
    }

    fn catalog(&self) -> Result<MappedMutexGuard<'_, Catalog>, StoreError> {
        let mut held = self.catalog.lock();
        if held.is_none() {
            let mut catalog = Catalog { has_leftovers: true, ..Catalog::default() };
            LayerView::new(&self.db, vec![CATALOG]).scan(keys::ALL, &mut |key, value| {
                let name = String::from_utf8_lossy(key).into_owned();
                let damage = |cause| Damage {
                    place: format!("world {name:?}"),
                    chunk: None,
                    cause: format!("{cause}"),
                };
                let CatalogEntry { layer, frozen } =
                    unseal(key, value).and_then(from_json).map_err(damage)?;
                catalog.last = catalog.last.max(layer);
                if name != RESERVED {
                    let stack = [&[layer], &frozen[..]].concat();
                    catalog.known.extend(&stack);
                    catalog.named.insert(name, Arc::new(RwLock::new(stack)));
                }
                Ok(())
            })?;
            *held = Some(catalog);
        }
        Ok(MutexGuard::map(held, |held| held.get_or_insert_default()))
    }

    fn new_layer(&self, catalog: &mut Catalog) -> Result<u32, StoreError> {
        if catalog.last >= catalog.reserved {
            let reserved = catalog.last.checked_add(NUMBERS_PER_RESERVATION).filter(|number| *number < META);
            let reserved =
                reserved.ok_or_else(|| StoreError::Engine("the store has no layer numbers left".into()))?;
            let mut batch = WriteBatch::default();
            list(RESERVED, &[reserved], &mut batch);
            self.write(batch, true)?;
            catalog.reserved = reserved;
        }
        catalog.last += 1;
        catalog.known.insert(catalog.last);
        Ok(catalog.last)
    }

    /// Makes a world of a stack, in one write with `batch`.
    fn add(
        self: &Arc<Self>,
        catalog: &mut Catalog,
        name: Option<&str>,
        stack: Vec<u32>,
        mut batch: WriteBatch,
    ) -> Result<Arc<dyn Engine>, StoreError> {
        if let Some(name) = name {
            if catalog.named.contains_key(name) {
                return Err(StoreError::Engine(format!("there is a world named {name:?} already")));
            }
            list(name, &stack, &mut batch);
        }
        if !batch.is_empty() {
            self.write(batch, true)?;
        }
        let stack = Arc::new(RwLock::new(stack));
        match name {
            Some(name) => _ = catalog.named.insert(name.into(), stack.clone()),
            None => catalog.unnamed.push(Arc::downgrade(&stack)),
        }
        Ok(self.world(stack, name.is_some()))
    }

    fn world(self: &Arc<Self>, stack: Arc<Stack>, is_durable: bool) -> Arc<dyn Engine> {
        Arc::new(World { layers: self.clone(), stack, is_durable })
    }

    /// A batch as writes to the top of a stack.
    fn prefixed(&self, stack: &[u32], batch: Batch) -> Result<WriteBatch, StoreError> {
        let bytes = batch.puts.iter().map(|(key, value)| key.len() + value.len() + 12).sum();
        let (top, mut out) = (stack[0], WriteBatch::with_capacity_bytes(bytes));
        let below = (stack.len() > 1).then(|| LayerView::new(&self.db, stack[1..].into()));
        for range in &batch.removals {
            out.delete_range(key(top, &range.start), key(top, &range.end));
        }
        for (below, range) in
            below.iter().flat_map(|below| batch.removals.iter().map(move |range| (below, range)))
        {
            below.scan(&range.start[..]..&range.end[..], &mut |hidden, _| {
                out.put(key(top, hidden), []);
                Ok(())
            })?;
        }
        for deleted in &batch.deletions {
            // What can't be read below is hidden too.
            match below.as_ref().is_some_and(|below| below.get(deleted) != Ok(None)) {
                true => out.put(key(top, deleted), []),
                false => out.delete(key(top, deleted)),
            }
        }
        batch.puts.iter().for_each(|(own, value)| out.put(key(top, own), value));
        Ok(out)
    }

    /// What need not last stays out of the log too, whose end a power cut could otherwise leave with holes.
    fn write(&self, batch: WriteBatch, is_durable: bool) -> Result<(), StoreError> {
        let mut options = WriteOptions::default();
        options.set_sync(is_durable);
        options.disable_wal(!is_durable);
        self.db.write_opt(batch, &options).map_err(|error| match error.kind() {
            ErrorKind::Corruption => StoreError::Engine(format!(
                "{error}. Restore the data folder from a copy, or run `worldd repair`"
            )),
            _ => StoreError::Engine(error.into_string()),
        })
    }
}

impl Engine for World {
    fn view(&self) -> Box<dyn View + '_> {
        let stack = self.stack.read();
        Box::new(LayerView::new(&self.layers.db, stack.clone()))
    }

    fn write(&self, batch: Batch) -> Result<(), StoreError> {
        let stack = self.stack.read();
        self.layers.write(self.layers.prefixed(&stack, batch)?, self.is_durable)
    }

    fn fork(&self, name: Option<&str>) -> Result<Arc<dyn Engine>, StoreError> {
        let layers = &self.layers;
        let mut catalog = layers.catalog()?;
        let mut stack = self.stack.write();
        if name.is_some() && !self.is_durable {
            layers.db.flush().map_err(engine_error)?;
        }
        let (mut own, mut batch) = (stack.clone(), WriteBatch::default());
        // A top that is empty need not be frozen, so a template that nobody edits never gets deeper.
        if LayerView::first_key(&layers.db, own[0], own[0])?.is_some() {
            own.insert(0, layers.new_layer(&mut catalog)?);
            let names = catalog.named.iter().filter(|(_, named)| Arc::ptr_eq(named, &self.stack));
            names.for_each(|(name, _)| list(name, &own, &mut batch));
        }
        let copy = [&[layers.new_layer(&mut catalog)?], &own[1..]].concat();
        let fork = layers.add(&mut catalog, name, copy, batch)?;
        *stack = own;
        Ok(fork)
    }
}

fn key(layer: u32, key: &[u8]) -> Vec<u8> {
    [&layer.to_be_bytes(), key].concat()
}

/// Puts a world's entry in the catalog.
fn list(name: &str, stack: &[u32], batch: &mut WriteBatch) {
    let entry = to_json(&CatalogEntry { layer: stack[0], frozen: stack[1..].into() });
    batch.put(key(CATALOG, name.as_bytes()), seal(name.as_bytes(), &entry));
}
