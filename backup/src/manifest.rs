//! The file that makes a backup exist. It is written last, and removed first.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::FORMAT_VERSION;
use crate::segment::{self, Hash};

/// The kind of file.
pub const BACKUPS: &str = "backups";

/// The last instant that has a four-digit year.
const LAST_MILLIS: u64 = 253_402_300_799_999;

/// One moment of a store.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Backup {
    pub(crate) format: u32,
    /// The version of its records.
    pub store_format: u32,
    /// Its name, such as `20261225-183000-000`. A later backup's sorts after it.
    pub id: String,
    /// Its moment, in milliseconds since 1970.
    pub millis: u64,
    /// The data folder that it is of.
    pub origin: String,
    /// How many records were damaged in the store already, with each stretch that could not be read as one.
    pub damaged: u64,
    /// The worlds, each of them whole.
    pub worlds: BTreeMap<String, Part>,
    /// The records that belong to no world.
    pub meta: Part,
    /// The data folder's other files.
    pub files: Part,
    /// The server's keys, if they were asked for.
    pub keys: Option<Part>,
}

/// Records in key order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Part {
    /// The segments that list its segments: a record for each, of its last key and its hash.
    pub(crate) index: Vec<String>,
    /// How many there are.
    pub records: u64,
    /// The size of their keys and values.
    pub bytes: u64,
}

impl Backup {
    /// Its moment.
    pub fn time(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_millis(self.millis)
    }

    /// All that it holds.
    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.worlds.values().chain([&self.meta, &self.files]).chain(&self.keys)
    }

    /// A line of JSON, and a line with its SHA-256.
    pub(crate) fn encode(&self) -> Vec<u8> {
        let json = serde_json::to_string(self).expect("a backup is plain data");
        format!("{json}\n{}\n", hex::encode(segment::hash(json.as_bytes()))).into_bytes()
    }

    pub(crate) fn decode(file: &[u8], id: &str) -> Result<Self, Unreadable> {
        #[derive(Deserialize)]
        struct Versions {
            format: u32,
            store_format: u32,
        }
        let damaged = |cause: &str| Unreadable::Damaged(cause.into());
        let mut lines = str::from_utf8(file).unwrap_or_default().trim_start_matches('\u{feff}').lines();
        let (json, sum) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
        if segment::parse_hash(sum) != Some(segment::hash(json.as_bytes())) {
            return Err(damaged("its checksum does not match"));
        }
        let malformed = |_| damaged("it is not the JSON that it should be");
        let Versions { format, store_format } = serde_json::from_str(json).map_err(malformed)?;
        if format > FORMAT_VERSION || store_format > worldd_chunk_store::FORMAT_VERSION {
            return Err(Unreadable::Newer);
        }
        let backup: Self = serde_json::from_str(json).map_err(malformed)?;
        let has_hashes = backup.parts().all(|part| part.index().count() == part.index.len());
        match backup.id == id && backup.millis <= LAST_MILLIS && has_hashes {
            true => Ok(backup),
            false => Err(damaged("it is not the backup that its name says")),
        }
    }
}

pub enum Unreadable {
    Damaged(String),
    Newer,
}

impl Part {
    pub(crate) fn index(&self) -> impl Iterator<Item = Hash> {
        self.index.iter().filter_map(|text| segment::parse_hash(text))
    }
}

pub fn file_name(id: &str) -> String {
    format!("{BACKUPS}/{id}")
}

pub fn millis(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

pub fn id_at(millis: u64) -> String {
    let time = humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_millis(millis.min(LAST_MILLIS)));
    time.to_string().replace(['-', ':', 'Z'], "").replace(['T', '.'], "-")
}

/// The time in a backup's name, or `None` if it is no such name.
pub fn time_of(id: &str) -> Option<u64> {
    let [year, month, day, hour, minute, second, milli] =
        [0..4, 4..6, 6..8, 9..11, 11..13, 13..15, 16..19].map(|digits| id.get(digits).unwrap_or_default());
    let time = humantime::parse_rfc3339(&format!("{year}-{month}-{day}T{hour}:{minute}:{second}.{milli}Z"));
    time.ok().map(millis).filter(|time| id_at(*time) == id)
}
