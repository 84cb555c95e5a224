//! Snapshots, which are loaded into a host and run.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use worldd_chunk_store::Records;
use worldd_host::{AdminReply, AdminRequest, Change, HostRequest};

use crate::rig::Rig;
use crate::{gunzip, gzip, joined, parts};

const HEAD: &[u8] = b"worldd snapshot\x01";

/// The records and the image of a sound snapshot.
static SOUND: LazyLock<(Records, Vec<u8>)> = LazyLock::new(|| {
    let entries = gunzip(&file()[HEAD.len()..]);
    let (mut rest, mut records) = (&entries[..], Records::new());
    loop {
        let (length, after) = rest.split_first_chunk().unwrap();
        let entry;
        (entry, rest) = after.split_at(u64::from_le_bytes(*length) as usize);
        match rmp_serde::from_slice(entry) {
            Ok(Entry::Store(more)) => records.extend(more),
            Err(_) => return (records, entry.to_vec()),
        }
    }
});

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Entry {
    Store(Records),
}

/// A whole file, or changes to the sound one: an image unless that part is empty, then the keys and payloads of records.
pub fn run(input: &[u8]) -> bool {
    let file = if input.starts_with(b"worldd") { input.to_vec() } else { changed(&parts(input)) };
    let mut rig = Rig::new();
    if rig.request(HostRequest::Restore("copy".into(), file.into())).is_err() {
        return false;
    }
    (0..3).for_each(|_| _ = rig.tick());
    _ = rig.ask("copy", AdminRequest::Edit { key: None, change: Change::Undo(None) });
    true
}

pub fn seeds() -> Vec<Vec<u8>> {
    let (records, image) = &*SOUND;
    // One record of each kind, by the keys in `docs/storage.md`.
    let kind = |key: &[u8]| (key[0], key[if key[0] == 0 { 1 } else { 7 }]);
    let picked = BTreeMap::from_iter(records.iter().map(|record| (kind(&record.0), record)));
    let seed = |(key, value): &(Bytes, Bytes)| joined(&[&[][..], key, &value[1..value.len() - 4]]);
    picked.into_values().map(seed).chain([image.clone(), file()]).collect()
}

fn file() -> Vec<u8> {
    match Rig::with_past().ask("main", AdminRequest::Snapshot) {
        Ok(AdminReply::Bytes(file)) => file,
        other => panic!("{other:?}"),
    }
}

fn changed(parts: &[&[u8]]) -> Vec<u8> {
    static STORE: LazyLock<Vec<u8>> = LazyLock::new(|| store_entry(SOUND.0.clone()));
    let seal = |[key, payload]: &[&[u8]; 2]| {
        let body = [&[1], *payload].concat();
        let checksum = crc32c::crc32c_append(crc32c::crc32c(key), &body).to_le_bytes();
        (Bytes::copy_from_slice(key), [&body[..], &checksum].concat().into())
    };
    let changes = store_entry(parts[1..].as_chunks().0.iter().map(seal).collect());
    let image = if parts[0].is_empty() { &SOUND.1 } else { parts[0] };
    let entries =
        [&STORE[..], &changes[..], image].map(|entry| [&(entry.len() as u64).to_le_bytes(), entry].concat());
    [HEAD, &gzip(&entries.concat())].concat()
}

fn store_entry(records: Records) -> Vec<u8> {
    rmp_serde::to_vec_named(&Entry::Store(records)).unwrap()
}
