//! Players' values, and their hand-over from one world to the next.
//!
//! A world commits changes to them with its own edits, so they are in that world's store until the next hand-over
//! takes them home. That is one write here, which also raises the number that the world's records must carry. So it
//! is safe to repeat, and a crash at any point loses nothing.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use worldd_data::{Bounds, Entry, PlayerChanges, PlayerValues, StorageOp};
use worldd_voxel::PlayerId;

use super::{HOME, MetaError, MetaStore, PLAYER_VALUE, put, put_value};
use crate::player_values::ValueRecord;
use crate::{Batch, StoreError, WorldStore};

/// By key: a version, and the value unless it was deleted.
type Changes = BTreeMap<String, (u64, Option<String>)>;

#[derive(Default, Serialize, Deserialize)]
struct Home {
    /// The world that may have newer values.
    holder: Option<String>,
    hand_over: u64,
    last_version: u64,
}

impl MetaStore {
    /// Hands a player's values to a world, or with none to a holder that calls [`MetaStore::put_player`].
    /// The holder before must have committed all of its changes.
    pub fn take_player(&self, id: PlayerId, world: Option<&str>) -> Result<PlayerValues, StoreError> {
        let _turn = self.turn.lock();
        let home = self.hand_over(id, world)?;
        let values = self.values_at_home(id)?;
        let stale = self.held_by(world, Some(id))?.into_iter().map(|(_, record)| record.key).collect();
        Ok(PlayerValues::new(values, home.last_version, home.hand_over, stale))
    }

    /// A copy of a player's values, for a room that will store no change to them. It writes nothing.
    pub fn copy_player(&self, id: PlayerId) -> Result<PlayerValues, StoreError> {
        let _turn = self.turn.lock();
        let (mut home, mut values) = (self.home(id)?, self.values_at_home(id)?);
        for (key, (version, json)) in self.newer(id, &home)? {
            home.last_version = home.last_version.max(version);
            match json {
                Some(json) => values.insert(key, Entry { json, version }),
                None => values.remove(&key),
            };
        }
        Ok(PlayerValues::new(values, home.last_version, home.hand_over, Default::default()))
    }

    /// Stores the changes of a holder that is no world.
    pub fn put_player(&self, id: PlayerId, changes: &PlayerChanges) -> Result<(), StoreError> {
        let _turn = self.turn.lock();
        let mut home = self.home(id)?;
        if self.database.is_shared() && home.hand_over != changes.hand_over {
            return Err(StoreError::Engine("a player's values have gone on to another host".into()));
        }
        self.write_home(id, &mut home, changes.keys.clone())
    }

    /// Does something with the values of a player who is in no room.
    pub fn player(&self, id: PlayerId, op: &StorageOp, bounds: Bounds) -> Result<Value, MetaError> {
        let mut values = self.take_player(id, None)?;
        let answer = op.run(&mut values, bounds)?;
        values.take_changes().map_or(Ok(()), |changes| self.put_player(id, &changes))?;
        Ok(answer)
    }

    /// Takes home all that a closed world holds, so that it can be deleted.
    pub fn recall_players(&self, world: &str) -> Result<(), StoreError> {
        let _turn = self.turn.lock();
        for id in self.held_by(Some(world), None)?.into_iter().map(|(id, _)| id).collect::<BTreeSet<_>>() {
            if self.home(id)?.holder.as_deref() == Some(world) {
                self.hand_over(id, None)?;
            }
        }
        Ok(())
    }

    fn hand_over(&self, id: PlayerId, to: Option<&str>) -> Result<Home, StoreError> {
        let mut home = self.home(id)?;
        let newer = self.newer(id, &home)?;
        // The new number also shuts out a host that has lost its lease, and does not know yet.
        if !newer.is_empty() || home.holder.as_deref() != to || self.database.is_shared() {
            (home.holder, home.hand_over) = (to.map(str::to_owned), home.hand_over + 1);
            self.write_home(id, &mut home, newer)?;
        }
        Ok(home)
    }

    fn values_at_home(&self, id: PlayerId) -> Result<BTreeMap<String, Entry>, StoreError> {
        let mut values = BTreeMap::new();
        self.each(&value_key(id, ""), &[], |key, entry| {
            values.insert(String::from_utf8_lossy(key).into_owned(), entry);
            Ok(true)
        })?;
        Ok(values)
    }

    /// The changes that only the holder has.
    fn newer(&self, id: PlayerId, home: &Home) -> Result<Changes, StoreError> {
        let records = self.held_by(home.holder.as_deref(), Some(id))?.into_iter().map(|(_, record)| record);
        let newer = records.filter(|record| record.hand_over == home.hand_over);
        Ok(newer.map(|record| (record.key, (record.version, record.json))).collect())
    }

    fn held_by(
        &self,
        world: Option<&str>,
        id: Option<PlayerId>,
    ) -> Result<Vec<(PlayerId, ValueRecord)>, StoreError> {
        let store = world.map(|name| WorldStore::open(&*self.database, name)).transpose()?.flatten();
        store.map_or(Ok(Vec::new()), |store| store.read().player_values(id))
    }

    fn home(&self, id: PlayerId) -> Result<Home, StoreError> {
        Ok(self.get(&[&[HOME], &id.0[..]].concat())?.unwrap_or_default())
    }

    fn write_home(&self, id: PlayerId, home: &mut Home, changes: Changes) -> Result<(), StoreError> {
        let mut batch = Batch::default();
        for (key, (version, json)) in changes {
            home.last_version = home.last_version.max(version);
            put_value(&mut batch, value_key(id, &key), version, json);
        }
        put(&mut batch, [&[HOME], &id.0[..]].concat(), home);
        self.engine.write(batch)
    }
}

fn value_key(id: PlayerId, key: &str) -> Vec<u8> {
    [&[PLAYER_VALUE], &id.0[..], key.as_bytes()].concat()
}
