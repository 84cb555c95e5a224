//! What belongs to no world: a game's values, its players' values, its analytics, and who may do what.

mod drawers;
mod erasure;
mod events;
mod homes;
mod merging;
mod overlay;

use std::sync::Arc;

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use worldd_data::{Bounds, Entry, Shelf, StorageError, StorageOp};

pub use self::drawers::{Drawer, Filing};
pub use self::overlay::Overlay;
use crate::records::{from_json, seal, to_json, unseal};
use crate::{Batch, Damage, Database, Engine, StoreError, Verified, keys};

/// The first byte of a key.
const GAME_VALUE: u8 = 0;
const GAME_TOTALS: u8 = 1;
const HOME: u8 = 2;
const PLAYER_VALUE: u8 = 3;
const EVENTS: u8 = 4;
const DRAWER: u8 = 5;

/// A database's records that belong to no world. Each write is durable when it returns.
pub struct MetaStore {
    database: Arc<dyn Database>,
    engine: Arc<dyn Engine>,
    /// Held from a read to the write that rests on it.
    turn: Mutex<()>,
}

/// Why something was not done with a value.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum MetaError {
    #[error(transparent)]
    Refused(#[from] StorageError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

#[derive(Default, Serialize, Deserialize)]
struct Totals {
    keys: u64,
    last_version: u64,
}

struct GameShelf<'a>(&'a MetaStore);

impl MetaStore {
    /// A database must have only one of these at a time.
    pub fn new(database: Arc<dyn Database>) -> Self {
        Self { engine: database.meta(), database, turn: Mutex::new(()) }
    }

    /// Runs `work` apart from that of other hosts, if there are any: see [`Database::transact`].
    pub fn atomically<T>(&self, mut work: impl FnMut(&Self) -> T) -> Result<T, StoreError> {
        if !self.database.is_shared() {
            return Ok(work(self));
        }
        let mut outcome = None;
        self.database.transact(&mut |engine| {
            outcome = Some(work(&Self { engine, database: self.database.clone(), turn: Mutex::new(()) }));
        })?;
        Ok(outcome.expect("a transaction runs at least once"))
    }

    /// Does something with the game's own values.
    pub fn game(&self, op: &StorageOp, bounds: Bounds) -> Result<Value, MetaError> {
        let _turn = op.writes().then(|| self.turn.lock());
        op.run(&mut GameShelf(self), bounds)
    }

    /// Finds out whether the database takes writes, with one that changes nothing.
    pub fn probe(&self) -> Result<(), StoreError> {
        self.engine.write(Batch { deletions: vec![vec![DRAWER]], ..Batch::default() })
    }

    /// Checks every record, and adds what is damaged to a world's report.
    pub fn verify(&self, mut report: Verified) -> Result<Verified, StoreError> {
        let Verified { damaged, places, .. } = salvage(&*self.engine, None)?;
        report.damaged += damaged - places.len() as u64;
        places.into_iter().for_each(|damage| report.add(damage));
        Ok(report)
    }

    fn get<T: DeserializeOwned>(&self, key: &[u8]) -> Result<Option<T>, StoreError> {
        self.engine.view().get(key)?.map(|value| decode(key, &value)).transpose()
    }

    /// Visits the records whose keys start with `prefix`, from `from` on, with the rest of each key.
    fn each<T: DeserializeOwned>(
        &self,
        prefix: &[u8],
        from: &[u8],
        mut visit: impl FnMut(&[u8], T) -> Result<bool, StoreError>,
    ) -> Result<(), StoreError> {
        let [start, end] = [from, &[u8::MAX]].map(|rest| [prefix, rest].concat());
        self.engine.view().scan_while(&start[..]..&end[..], &mut |key, value| {
            visit(&key[prefix.len()..], decode(key, value)?)
        })
    }
}

impl Shelf for GameShelf<'_> {
    type Error = MetaError;

    fn get(&self, key: &str) -> Result<Option<Entry>, MetaError> {
        Ok(self.0.get(&[&[GAME_VALUE], key.as_bytes()].concat())?)
    }

    fn scan(&self, from: &str, visit: &mut dyn FnMut(&str, Entry) -> bool) -> Result<(), MetaError> {
        Ok(self.0.each(&[GAME_VALUE], from.as_bytes(), |key, entry| {
            Ok(visit(&String::from_utf8_lossy(key), entry))
        })?)
    }

    fn count(&self) -> Result<u64, MetaError> {
        Ok(self.0.get::<Totals>(&[GAME_TOTALS])?.unwrap_or_default().keys)
    }

    fn put(&mut self, key: &str, json: Option<String>) -> Result<u64, MetaError> {
        let Totals { keys, last_version } = self.0.get(&[GAME_TOTALS])?.unwrap_or_default();
        let keys = (keys + u64::from(json.is_some())).saturating_sub(self.get(key)?.is_some().into());
        let (mut batch, version) = (Batch::default(), last_version + 1);
        put_value(&mut batch, [&[GAME_VALUE], key.as_bytes()].concat(), version, json);
        put(&mut batch, vec![GAME_TOTALS], &Totals { keys, last_version: version });
        Ok(self.0.engine.write(batch).map(|()| version)?)
    }
}

/// Checks every record, and copies those that are sound if there is somewhere to.
pub(crate) fn salvage(from: &dyn Engine, to: Option<&dyn Engine>) -> Result<Verified, StoreError> {
    const RECORDS_PER_BATCH: usize = 1024;
    let (mut report, mut batch) = (Verified::default(), Batch::default());
    let gaps = from.view().scan_past_damage(keys::ALL, &mut |key, value| {
        match (unseal(key, value), to) {
            (Err(cause), _) => report.add(damage(key, cause)),
            (Ok(_), Some(_)) => batch.puts.push((key.into(), value.into())),
            (Ok(_), None) => {}
        }
        to.filter(|_| batch.puts.len() == RECORDS_PER_BATCH)
            .map_or(Ok(()), |to| to.write(std::mem::take(&mut batch)))
    })?;
    gaps.into_iter().for_each(|damage| report.add(damage));
    to.map_or(Ok(()), |to| to.write(batch)).map(|()| report)
}

fn decode<T: DeserializeOwned>(key: &[u8], value: &[u8]) -> Result<T, StoreError> {
    unseal(key, value).and_then(|payload| from_json(payload)).map_err(|cause| damage(key, cause).into())
}

fn damage(key: &[u8], cause: impl ToString) -> Damage {
    let place = match key {
        [GAME_VALUE, name @ ..] => format!("the game's value {:?}", String::from_utf8_lossy(name)),
        [GAME_TOTALS] => "the count of the game's values".into(),
        [EVENTS, ..] => "some analytics events".into(),
        [DRAWER, drawer, name @ ..] => {
            format!("{:?} in drawer {drawer} of the roster", String::from_utf8_lossy(name))
        }
        _ => "a player's values".into(),
    };
    Damage { place, chunk: None, cause: cause.to_string() }
}

fn put(batch: &mut Batch, key: Vec<u8>, record: &impl Serialize) {
    let value = seal(&key, &to_json(record));
    batch.puts.push((key, value));
}

fn put_value(batch: &mut Batch, key: Vec<u8>, version: u64, json: Option<String>) {
    match json {
        Some(json) => put(batch, key, &Entry { json, version }),
        None => batch.deletions.push(key),
    }
}
