//! Checking every record of a world.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use worldd_schema::NodeId;
use worldd_voxel::{ChunkPos, DecodeError, Snapshot, Volume};

use crate::edits::decode_places;
use crate::history::decode_name;
use crate::keys::{self, Key};
use crate::reader::{Listed, MISSING, decode_block_key};
use crate::records::{Stored, from_json, unseal};
use crate::stage::entries;
use crate::trees::{LACKS_CHUNKS, TreeRecord, decode_home, decode_player, decode_tree};
use crate::{
    Before, Damage, EditRecord, NodeEdit, PlayerRecord, Receipt, StoreError, Visit, WorldMeta, WorldReader,
};

/// This many damaged records are listed, and the rest counted.
const MAX_LISTED_DAMAGE: usize = 1000;

/// What a check of every record found.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Verified {
    /// The number of stored chunks, damaged ones included.
    pub chunks: u64,
    /// The number of stored nodes, in the trees whose records read.
    pub nodes: u64,
    /// The number of damaged records.
    pub damaged: u64,
    /// The first 1,000 of them.
    pub places: Vec<Damage>,
}

impl Verified {
    pub(crate) fn add(&mut self, damage: Damage) {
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
        // The chunks of each structure, damaged ones included. They all come before the first tree.
        let mut structures = BTreeMap::<NodeId, Vec<ChunkPos>>::new();
        let (mut pointers, mut needed) = (BTreeSet::new(), BTreeSet::new());
        let gaps = self.view.scan_past_damage(keys::ALL, &mut |bytes, value| {
            let Some(key) = Key::parse(bytes) else {
                let place = format!("key {bytes:02x?}");
                report.add(Damage { place, chunk: None, cause: "no record has such a key".into() });
                return Ok(());
            };
            let unlisted =
                matches!(key, Key::Chunk(pos) if !listed.found(pos) && self.stored(pos.column()).is_ok());
            report.chunks += u64::from(matches!(key, Key::Chunk(_)));
            match key {
                Key::Structure(node, pos) => structures.entry(node).or_default().push(pos),
                Key::Pointer(pointer) => _ = pointers.insert(pointer),
                _ => {}
            }
            let checked = |payload| check(key, payload, states, &mut listed).map(|()| payload);
            match unseal(bytes, value).and_then(checked) {
                Err(cause) => report.add(key.damage(cause)),
                Ok(payload) => {
                    if let Key::Tree(_) = key
                        && let Ok(mut record) = TreeRecord::decode(payload)
                    {
                        report.nodes += record.nodes.len() as u64;
                        let counts = record.structures.clone();
                        needed.extend(record.claim(&mut structures));
                        (record.structures != counts).then(|| report.add(key.damage(LACKS_CHUNKS)));
                    }
                    self.is_hidden(key)
                        .then(|| report.add(key.damage("its column's record does not tell of it")));
                    self.cross_check(key, payload).into_iter().for_each(|damage| report.add(damage));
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
        needed.difference(&pointers).for_each(|key| report.add(Key::Pointer(*key).damage(MISSING)));
        // A damaged tree leaves pointers over, which are no news.
        if report.damaged == 0 {
            let strays = pointers.difference(&needed);
            strays.for_each(|key| report.add(Key::Pointer(*key).damage("no such tree reaches there")));
        }
        if let (0, Err(StoreError::Damaged(damage))) = (report.damaged, self.table()) {
            report.add(damage);
        }
        Ok(report)
    }

    /// Whether a load would not look for a record.
    pub(crate) fn is_hidden(&self, key: Key) -> bool {
        match key {
            Key::Tree(key) => self.stored(key.chunk.column()).is_ok_and(|stored| !stored.may_have_trees),
            Key::Pointer(key) => {
                self.stored(key.chunk.column()).is_ok_and(|stored| !stored.may_have_pointers)
            }
            _ => false,
        }
    }
}

pub(crate) fn check(key: Key, payload: &[u8], states: u32, listed: &mut Listed) -> Result<(), DecodeError> {
    match key {
        Key::Meta => from_json::<WorldMeta>(payload).map(drop),
        Key::Block(_) => decode_block_key(payload).map(drop),
        Key::Player(_) => from_json::<PlayerRecord>(payload).map(drop),
        Key::Receipt { .. } => Receipt::decode(payload).map(drop),
        Key::Edit(_) => EditRecord::decode(payload).map(drop),
        Key::Places(..) => decode_places(payload).map(drop),
        Key::Authored(..) | Key::Light(_) | Key::Pointer(_) => Ok(()),
        Key::Name(..) => decode_name(payload).map(drop),
        Key::Clipboard(_) => Volume::decode(payload).map(drop),
        Key::Staged(_) => entries(payload).map(drop),
        Key::Tree(filed) => TreeRecord::decode(payload)?.check_root(filed.root),
        Key::Home(_) => decode_home(payload).map(drop),
        Key::PlayerNode(_) => decode_player(payload).map(drop),
        Key::PlayerValue(..) => from_json::<crate::player_values::ValueRecord>(payload).map(drop),
        Key::NodeEdit(_) => NodeEdit::decode(payload).map(drop),
        Key::Shelved(..) => decode_tree(payload).map(drop),
        Key::Column(column) => {
            Stored::decode(payload).map(|stored| listed.expect(column, stored, ChunkPos::Y_RANGE))
        }
        Key::Chunk(_) | Key::Structure(..) if Snapshot::decode(payload)?.fits_table(states as usize) => {
            Ok(())
        }
        Key::Change(..) if Before::decode(payload)?.fits_table(states as usize) => Ok(()),
        Key::Chunk(_) | Key::Structure(..) | Key::Change(..) => {
            Err(DecodeError("it names a block that the world's table does not have"))
        }
    }
}
