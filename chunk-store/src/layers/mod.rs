//! A world is a stack of frozen layers under one that takes its writes. Each key starts with its layer's number, and
//! an empty value hides the key in the layers below. A fork freezes the top, and gives each side a new one.

mod handle;
mod tidy;
mod view;
mod world;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Weak};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard, RwLock};
use rocksdb::{DB, ErrorKind, WriteBatch, WriteOptions};
use serde::{Deserialize, Serialize};

use self::handle::Handle;
use self::view::LayerView;
pub use self::world::{Current, Meta, World};
use crate::folder::Folder;
use crate::records::{from_json, seal, to_json, unseal};
use crate::rocks::engine_error;
use crate::{Batch, Damage, Moment, StoreError, View, keys};

/// The layer whose keys are the names of the worlds.
const CATALOG: u32 = 0;

/// The layer of what belongs to no world.
const META: u32 = u32::MAX;

/// The catalog's key for the highest number that may be in use. No world can have this name.
const RESERVED: &str = "\0";

/// Numbers are set aside this many at a time, so that a throw-away layer needs no sync.
const NUMBERS_PER_RESERVATION: u32 = 1024;

/// One opening of the database.
pub struct Layers {
    pub db: Handle,
    /// Read on first use, so that a database with a damaged catalog still opens for a repair.
    catalog: Mutex<Option<Catalog>>,
    tidying: Mutex<()>,
    /// Declared last, so that it is unlocked after the database has closed.
    _folder: Arc<Folder>,
}

/// A world's layers, top first. Writes and new views hold the lock for reading.
pub type Stack = RwLock<Vec<u32>>;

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

impl Layers {
    pub fn new(db: DB, folder: Arc<Folder>) -> Self {
        Self { db: Handle::new(db), catalog: Mutex::new(None), tidying: Mutex::new(()), _folder: folder }
    }

    pub fn names(&self) -> Result<Vec<String>, StoreError> {
        Ok(self.catalog()?.named.keys().cloned().collect())
    }

    pub fn open(&self, name: &str) -> Result<Option<Arc<Stack>>, StoreError> {
        Ok(self.catalog()?.named.get(name).cloned())
    }

    /// Stacks change only under the catalog's lock, so they fit the one snapshot.
    pub fn moment(&self) -> Result<Moment, StoreError> {
        let (catalog, pin) = (self.catalog()?, self.db.pin());
        let view = |stack: &[u32]| Box::new(LayerView::new(pin.clone(), stack)) as Box<dyn View>;
        let worlds = catalog.named.iter().map(|(name, stack)| (name.clone(), view(&stack.read())));
        Ok(Moment { worlds: worlds.collect(), meta: view(&[META]) })
    }

    pub fn create(&self, name: Option<&str>, first: Batch) -> Result<Arc<Stack>, StoreError> {
        let mut catalog = self.catalog()?;
        catalog.check_free(name)?;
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
            self.view(&[CATALOG]).scan(keys::ALL, &mut |key, value| {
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
        &self,
        catalog: &mut Catalog,
        name: Option<&str>,
        stack: Vec<u32>,
        mut batch: WriteBatch,
    ) -> Result<Arc<Stack>, StoreError> {
        if let Some(name) = name {
            list(name, &stack, &mut batch);
        }
        if !batch.is_empty() {
            self.write(batch, true)?;
        }
        let stack = Arc::new(RwLock::new(stack));
        match name {
            Some(name) => {
                let replaced = catalog.named.insert(name.into(), stack.clone());
                catalog.unnamed.extend(replaced.as_ref().map(Arc::downgrade));
            }
            None => catalog.unnamed.push(Arc::downgrade(&stack)),
        }
        Ok(stack)
    }

    fn view(&self, stack: &[u32]) -> LayerView {
        LayerView::new(self.db.pin(), stack)
    }

    /// A batch as writes to the top of a stack.
    fn prefixed(&self, stack: &[u32], batch: Batch) -> Result<WriteBatch, StoreError> {
        let bytes = batch.puts.iter().map(|(key, value)| key.len() + value.len() + 12).sum();
        let (top, mut out) = (stack[0], WriteBatch::with_capacity_bytes(bytes));
        let below = (stack.len() > 1).then(|| self.view(&stack[1..]));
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
        self.db.get()?.write_opt(batch, &options).map_err(|error| match error.kind() {
            ErrorKind::Corruption => StoreError::Engine(format!(
                "{error}. Stop the daemon, and run `worldd verify --repair` or `worldd repair`"
            )),
            _ => StoreError::Engine(error.into_string()),
        })
    }

    fn fork(
        &self,
        of: &Arc<Stack>,
        is_durable: bool,
        name: Option<&str>,
        replaces: bool,
    ) -> Result<Arc<Stack>, StoreError> {
        let (db, mut catalog) = (self.db.get()?, self.catalog()?);
        catalog.check_free(name.filter(|_| !replaces))?;
        let mut stack = of.write();
        if name.is_some() && !is_durable {
            db.flush().map_err(engine_error)?;
        }
        let (mut own, mut batch) = (stack.clone(), WriteBatch::default());
        // A top that is empty need not be frozen, so a template that nobody edits never gets deeper.
        if LayerView::first_key(&db, own[0], own[0])?.is_some() {
            own.insert(0, self.new_layer(&mut catalog)?);
            let names = catalog.named.iter().filter(|(_, named)| Arc::ptr_eq(named, of));
            names.for_each(|(name, _)| list(name, &own, &mut batch));
        }
        let copy = [&[self.new_layer(&mut catalog)?], &own[1..]].concat();
        let fork = self.add(&mut catalog, name, copy, batch)?;
        *stack = own;
        Ok(fork)
    }

    fn disk_bytes(&self, stack: &[u32], compact: bool) -> Result<u64, StoreError> {
        let db = self.db.get()?;
        db.flush().map_err(engine_error)?;
        let size = |layer: u32| {
            let (start, end) = (key(layer, keys::ALL.start), key(layer, keys::ALL.end));
            if compact {
                db.compact_range(Some(&start), Some(&end));
            }
            db.get_approximate_sizes(&[rocksdb::Range::new(&start, &end)])[0]
        };
        Ok(stack.iter().copied().map(size).sum())
    }
}

impl Catalog {
    fn check_free(&self, name: Option<&str>) -> Result<(), StoreError> {
        match name.filter(|name| self.named.contains_key(*name)) {
            Some(name) => Err(StoreError::Engine(format!("there is a world named {name:?} already"))),
            None => Ok(()),
        }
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
