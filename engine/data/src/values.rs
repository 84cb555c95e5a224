//! JSON values under keys, with versions.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const MAX_KEY_BYTES: usize = 128;
const MAX_LISTED: u32 = 1000;
const DEFAULT_LISTED: u32 = 100;

/// A page of a listing ends once it has this much.
const MAX_PAGE_BYTES: usize = 1 << 20;

/// The limits on what a game stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct StorageLimits {
    /// The keys of the game as a whole.
    pub game_keys: u32,
    /// The bytes of one of its values, as compact JSON.
    pub game_value_bytes: u32,
    /// How often all of its scripts together may write those.
    pub game_writes_per_second: u32,
    /// How often they may read or list them.
    pub game_reads_per_second: u32,
    /// The keys of one player.
    pub player_keys: u32,
    /// The bytes of one of a player's values.
    pub player_value_bytes: u32,
    /// How often scripts may write one player's values.
    pub player_writes_per_second: u32,
    /// How often they may read or list them.
    pub player_reads_per_second: u32,
}

/// How much one shelf holds.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    keys: u32,
    value_bytes: u32,
}

/// Something to do with a shelf. A version is one that the key must have, and 0 is that of a key with no value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "op")]
#[allow(missing_docs)]
pub enum StorageOp {
    /// Gives `{"value", "version"}`.
    Get { key: String },
    /// Gives `{"version"}`.
    Set { key: String, value: Value, version: Option<u64> },
    /// Gives `{}`.
    Delete { key: String, version: Option<u64> },
    /// Gives `{"entries", "cursor"}`.
    List { prefix: Option<String>, cursor: Option<String>, limit: Option<u32> },
}

/// A stored value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// The value, as compact JSON.
    pub json: String,
    /// No two writes to a shelf have the same.
    pub version: u64,
}

/// Why a [`StorageOp`] changed nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct StorageError {
    /// The cause, for programs.
    pub code: StorageCode,
    /// The cause, for people.
    pub message: String,
}

/// The kinds of [`StorageError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum StorageCode {
    Invalid,
    VersionConflict,
    TooLarge,
    RateLimited,
    CapExceeded,
}

/// The values of a game, or of one player.
pub trait Shelf {
    /// What reading or writing can fail with.
    type Error: From<StorageError>;

    /// A key's value.
    fn get(&self, key: &str) -> Result<Option<Entry>, Self::Error>;

    /// Visits the values from a key on, in order, for as long as `visit` returns true.
    fn scan(&self, from: &str, visit: &mut dyn FnMut(&str, Entry) -> bool) -> Result<(), Self::Error>;

    /// How many keys have a value.
    fn count(&self) -> Result<u64, Self::Error>;

    /// Writes or deletes a value under a new version, and returns that.
    fn put(&mut self, key: &str, json: Option<String>) -> Result<u64, Self::Error>;
}

impl Default for StorageLimits {
    fn default() -> Self {
        Self {
            game_keys: 100_000,
            game_value_bytes: 64 << 10,
            game_writes_per_second: 5,
            game_reads_per_second: 50,
            player_keys: 256,
            player_value_bytes: 16 << 10,
            player_writes_per_second: 10,
            player_reads_per_second: 50,
        }
    }
}

impl StorageLimits {
    #[doc(hidden)]
    pub fn of_game(&self) -> Bounds {
        Bounds { keys: self.game_keys, value_bytes: self.game_value_bytes }
    }

    #[doc(hidden)]
    pub fn of_player(&self) -> Bounds {
        Bounds { keys: self.player_keys, value_bytes: self.player_value_bytes }
    }
}

impl StorageOp {
    /// Whether it counts as a write.
    pub fn writes(&self) -> bool {
        matches!(self, Self::Set { .. } | Self::Delete { .. })
    }

    /// Does it.
    pub fn run<S: Shelf>(&self, shelf: &mut S, bounds: Bounds) -> Result<Value, S::Error> {
        match self {
            Self::Get { key } => {
                let entry = shelf.get(checked(key)?)?;
                Ok(
                    json!({"value": entry.as_ref().map(Entry::value), "version": entry.map_or(0, |it| it.version)}),
                )
            }
            Self::Set { key, value, version } => {
                let (key, json) = (checked(key)?, value.to_string());
                if json.len() > bounds.value_bytes as usize {
                    let cause = format!(
                        "the value has {} bytes, and the limit is {}",
                        json.len(),
                        bounds.value_bytes
                    );
                    return Err(StorageError::new(StorageCode::TooLarge, cause).into());
                }
                if !holds(shelf, key, *version)? && shelf.count()? >= bounds.keys.into() {
                    let cause =
                        format!("there are {} keys already, which is the limit; delete some", bounds.keys);
                    return Err(StorageError::new(StorageCode::CapExceeded, cause).into());
                }
                Ok(json!({"version": shelf.put(key, Some(json))?}))
            }
            Self::Delete { key, version } => {
                if holds(shelf, checked(key)?, *version)? {
                    shelf.put(key, None)?;
                }
                Ok(json!({}))
            }
            Self::List { prefix, cursor, limit } => {
                let [prefix, cursor] = [prefix, cursor].map(|text| text.as_deref().unwrap_or_default());
                [prefix, cursor]
                    .into_iter()
                    .filter(|text| !text.is_empty())
                    .try_for_each(|it| checked(it).map(drop))?;
                list(shelf, prefix, cursor, limit.unwrap_or(DEFAULT_LISTED))
            }
        }
    }
}

impl Entry {
    fn value(&self) -> Value {
        serde_json::from_str(&self.json).unwrap_or_default()
    }
}

impl StorageError {
    /// An error from its parts.
    pub fn new(code: StorageCode, message: String) -> Self {
        Self { code, message }
    }

    /// The error for going over a rate.
    pub fn too_fast(op: &StorageOp, per_second: u32) -> Self {
        let what = if op.writes() { "writes" } else { "reads" };
        Self::new(StorageCode::RateLimited, format!("over {per_second} {what} a second; wait and try again"))
    }
}

fn checked(key: &str) -> Result<&str, StorageError> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_/:.-".contains(&byte);
    if (1..=MAX_KEY_BYTES).contains(&key.len()) && key.bytes().all(is_allowed) {
        return Ok(key);
    }
    let shown: String = key.chars().take(40).collect();
    let cause = format!("{shown:?} is not a key: use 1 to {MAX_KEY_BYTES} of A-Z, a-z, 0-9 and _ / : . -");
    Err(StorageError::new(StorageCode::Invalid, cause))
}

/// Whether a key has a value. Fails unless it has the version.
fn holds<S: Shelf>(shelf: &S, key: &str, version: Option<u64>) -> Result<bool, S::Error> {
    let found = shelf.get(key)?.map_or(0, |entry| entry.version);
    match version.filter(|version| *version != found) {
        Some(version) => {
            let cause = format!("{key} has the version {found}, not {version}; read it again");
            Err(StorageError::new(StorageCode::VersionConflict, cause).into())
        }
        None => Ok(found != 0),
    }
}

/// A cursor is the first key that the page before left out.
fn list<S: Shelf>(shelf: &S, prefix: &str, cursor: &str, limit: u32) -> Result<Value, S::Error> {
    if !(1..=MAX_LISTED).contains(&limit) {
        let cause = format!("the limit is {limit}; use 1 to {MAX_LISTED}");
        return Err(StorageError::new(StorageCode::Invalid, cause).into());
    }
    let (mut entries, mut bytes, mut next) = (Vec::new(), 0, None);
    shelf.scan(prefix.max(cursor), &mut |key, entry| {
        let is_full = entries.len() == limit as usize || bytes >= MAX_PAGE_BYTES;
        match key.starts_with(prefix) {
            true if is_full => next = Some(key.to_owned()),
            true => {
                bytes += entry.json.len();
                entries.push(json!({"key": key, "value": entry.value(), "version": entry.version}));
            }
            false => return false,
        }
        !is_full
    })?;
    Ok(json!({"entries": entries, "cursor": next}))
}
