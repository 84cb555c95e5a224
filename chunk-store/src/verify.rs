//! Checking every record of a world.

use serde::{Deserialize, Serialize};
use worldd_voxel::{ChunkPos, DecodeError, Snapshot, Volume};

use crate::edits::decode_places;
use crate::history::decode_name;
use crate::keys::{self, Key};
use crate::reader::{Listed, decode_block_key};
use crate::records::{Stored, from_json, unseal};
use crate::stage::entries;
use crate::{Before, Damage, EditRecord, PlayerRecord, Receipt, StoreError, Visit, WorldMeta, WorldReader};

/// This many damaged records are listed, and the rest counted.
const MAX_LISTED_DAMAGE: usize = 1000;

/// What a check of every record found.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Verified {
    /// The number of stored chunks, damaged ones included.
    pub chunks: u64,
    /// The number of damaged records.
    pub damaged: u64,
    /// The first 1,000 of them.
    pub places: Vec<Damage>,
}

impl Verified {
    fn add(&mut self, damage: Damage) {
        self.damaged += 1;
        if self.places.len() < MAX_LISTED_DAMAGE {
            self.places.push(damage);
        }
    }
}

impl WorldReader<'_> {
    /// Reads and checks every record. `sound` is given each one that reads, and can end the work with an error.
    pub fn verify(&self, sound: &mut Visit<'_>) -> Result<Verified, StoreError> {
        let (mut report, mut listed) = (Verified::default(), Listed::default());
        let states = self.meta().map_or(u32::MAX, |meta| meta.block_states);
        let gaps = self.view.scan_past_damage(keys::ALL, &mut |bytes, value| {
            let Some(key) = Key::parse(bytes) else {
                let place = format!("key {bytes:02x?}");
                report.add(Damage { place, chunk: None, cause: "no record has such a key".into() });
                return Ok(());
            };
            let unlisted =
                matches!(key, Key::Chunk(pos) if !listed.found(pos) && self.stored(pos.column()).is_ok());
            report.chunks += u64::from(matches!(key, Key::Chunk(_)));
            match unseal(bytes, value).and_then(|payload| check(key, payload, states, &mut listed)) {
                Err(cause) => report.add(key.damage(cause)),
                Ok(()) => {
                    unlisted.then(|| report.add(key.damage("its column's record does not list it")));
                    sound(bytes, value)?;
                }
            }
            Ok(())
        })?;
        gaps.into_iter().for_each(|damage| report.add(damage));
        for damage in listed.missing() {
            report.chunks += 1;
            report.add(damage);
        }
        if let (0, Err(StoreError::Damaged(damage))) = (report.damaged, self.table()) {
            report.add(damage);
        }
        Ok(report)
    }
}

fn check(key: Key, payload: &[u8], states: u32, listed: &mut Listed) -> Result<(), DecodeError> {
    match key {
        Key::Meta => from_json::<WorldMeta>(payload).map(drop),
        Key::Block(_) => decode_block_key(payload).map(drop),
        Key::Player(_) => from_json::<PlayerRecord>(payload).map(drop),
        Key::Receipt { .. } => Receipt::decode(payload).map(drop),
        Key::Edit(_) => EditRecord::decode(payload).map(drop),
        Key::Places(..) => decode_places(payload).map(drop),
        Key::Authored(..) | Key::Light(_) => Ok(()),
        Key::Name(..) => decode_name(payload).map(drop),
        Key::Clipboard(_) => Volume::decode(payload).map(drop),
        Key::Staged(_) => entries(payload).map(drop),
        Key::Column(column) => {
            Stored::decode(payload).map(|stored| listed.expect(column, stored, ChunkPos::Y_RANGE))
        }
        Key::Chunk(_) if Snapshot::decode(payload)?.fits_table(states as usize) => Ok(()),
        Key::Change(..) if Before::decode(payload)?.fits_table(states as usize) => Ok(()),
        Key::Chunk(_) | Key::Change(..) => {
            Err(DecodeError("it names a block that the world's table does not have"))
        }
    }
}
