//! The changes to a player's values that a world has committed with its edits. [`MetaStore`](crate::MetaStore) takes
//! them home.

use serde::{Deserialize, Serialize};
use worldd_data::PlayerChanges;
use worldd_voxel::PlayerId;

use crate::commit::put;
use crate::keys::{self, Key};
use crate::records::{from_json, to_json};
use crate::{Batch, StoreError, WorldReader};

#[derive(Serialize, Deserialize)]
pub(crate) struct ValueRecord {
    /// It counts only while the player's home names this world and this number.
    pub hand_over: u64,
    pub key: String,
    pub version: u64,
    /// `None` for a deletion.
    pub json: Option<String>,
}

impl WorldReader<'_> {
    /// The records of one player, or of all.
    pub(crate) fn player_values(
        &self,
        id: Option<PlayerId>,
    ) -> Result<Vec<(PlayerId, ValueRecord)>, StoreError> {
        let [first, last] = [0, u8::MAX].map(|byte| id.unwrap_or(PlayerId([byte; 16])));
        let (keys, mut found) =
            (keys::between(Key::PlayerValue(first, 0), Key::PlayerValue(last, u128::MAX)), Vec::new());
        self.each(
            keys,
            |payload| from_json(payload),
            |key, record| {
                found.extend(if let Key::PlayerValue(id, _) = key { Some((id, record)) } else { None });
                Ok(true)
            },
        )?;
        Ok(found)
    }
}

pub(crate) fn put_values(id: PlayerId, changes: &PlayerChanges, batch: &mut Batch) {
    let place = |key: &str| Key::PlayerValue(id, xxhash_rust::xxh3::xxh3_128(key.as_bytes()));
    batch.deletions.extend(changes.stale.iter().map(|key| place(key).bytes()));
    for (key, (version, json)) in changes.keys.clone() {
        let (at, hand_over) = (place(&key), changes.hand_over);
        put(batch, at, &to_json(&ValueRecord { hand_over, key, version, json }));
    }
}
