//! A cache of chunks on disk, by the hashes of their bytes.
//!
//! It is two files of entries, each after its length. New entries, and old ones that are used, go to the end of the young
//! file. When that has half the allowed size, it replaces the old one. A third file names the entries that are block tables.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use worldd_protocol::MAX_KEPT_TABLES;
use worldd_protocol::records::{CacheEntry, EntryHash};

use crate::Error;

/// Chunks that a client has been sent, so that it is not sent them again while they stay the same.
///
/// Clones share one cache, and it serves any worlds and servers. An entry is checked against its hash when it is read, so
/// damage or a full disk only cause misses.
#[derive(Clone, Debug)]
pub struct ChunkCache(Arc<Mutex<Store>>);

#[derive(Debug)]
struct Store {
    folder: PathBuf,
    max_file_bytes: u64,
    young: Log,
    old: Log,
    _lock: File,
}

#[derive(Debug)]
struct Log {
    file: File,
    /// Where each entry's bytes start, and how many there are.
    places: HashMap<EntryHash, (u64, u32)>,
    end: u64,
}

impl ChunkCache {
    /// Opens or makes a cache in a folder, which only one program can use at a time. Its files take at most `max_bytes`,
    /// and the entries that were used longest ago go first.
    pub fn open(folder: impl AsRef<Path>, max_bytes: u64) -> Result<Self, Error> {
        let (folder, max_file_bytes) =
            (folder.as_ref().to_owned(), max_bytes.saturating_sub(8 * MAX_KEPT_TABLES as u64) / 2);
        let open = || {
            fs::create_dir_all(&folder)?;
            let lock = File::create(folder.join("chunks.lock"))?;
            lock.try_lock().map_err(|error| match error {
                fs::TryLockError::WouldBlock => {
                    io::Error::other("it is already open; share it by cloning, or use another folder")
                }
                fs::TryLockError::Error(error) => error,
            })?;
            let [young, old] = [YOUNG, OLD].map(|name| Log::open(&folder.join(name), max_file_bytes));
            Ok(Store { folder: folder.clone(), max_file_bytes, young: young?, old: old?, _lock: lock })
        };
        let failed = |error: io::Error| {
            Error::Options(format!("can't open the cache in {}: {error}", folder.display()))
        };
        Ok(Self(Arc::new(Mutex::new(open().map_err(failed)?))))
    }

    pub(crate) fn get(&self, hash: EntryHash) -> Option<Vec<u8>> {
        let mut store = self.store();
        store.young.read(hash).or_else(|| store.old.read(hash).inspect(|bytes| _ = store.add(hash, bytes)))
    }

    pub(crate) fn put(&self, entry: &[u8]) {
        _ = self.store().add(CacheEntry::hash(entry), entry);
    }

    /// The frames of block tables that were last used.
    pub(crate) fn tables(&self) -> Vec<(EntryHash, Vec<u8>)> {
        let hashes = self.store().table_hashes();
        hashes.into_iter().filter_map(|hash| Some((hash, self.get(hash)?))).collect()
    }

    pub(crate) fn put_table(&self, frame: &[u8]) {
        // A key that is added during play comes in a frame of its own, which must not push out the large ones.
        if frame.len() >= MIN_TABLE_BYTES {
            let (mut store, hash) = (self.store(), CacheEntry::hash(frame));
            let others = store.table_hashes().into_iter().filter(|other| *other != hash);
            let hashes: Vec<_> = [hash].into_iter().chain(others).take(MAX_KEPT_TABLES).flatten().collect();
            _ = store.add(hash, frame).and_then(|()| fs::write(store.folder.join(TABLES), hashes));
        }
    }

    fn store(&self) -> MutexGuard<'_, Store> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

const YOUNG: &str = "young.chunks";
const OLD: &str = "old.chunks";
const TABLES: &str = "tables";

const MIN_TABLE_BYTES: usize = 2048;

impl Store {
    fn table_hashes(&self) -> Vec<EntryHash> {
        let bytes = fs::read(self.folder.join(TABLES)).unwrap_or_default();
        bytes.as_chunks().0.iter().copied().take(MAX_KEPT_TABLES).collect()
    }

    fn add(&mut self, hash: EntryHash, entry: &[u8]) -> io::Result<()> {
        let (length, size) = (u32::try_from(entry.len()).map_err(io::Error::other)?, 4 + entry.len() as u64);
        if self.young.places.contains_key(&hash) || size > self.max_file_bytes {
            return Ok(());
        } else if self.young.end + size > self.max_file_bytes {
            fs::rename(self.folder.join(YOUNG), self.folder.join(OLD))?;
            self.old = std::mem::replace(&mut self.young, Log::open(&self.folder.join(YOUNG), 0)?);
        }
        let Log { file, places, end } = &mut self.young;
        file.seek(SeekFrom::Start(*end))?;
        file.write_all(&[&length.to_le_bytes(), entry].concat())?;
        places.insert(hash, (*end + 4, length));
        *end += size;
        Ok(())
    }
}

impl Log {
    /// Drops an entry that is cut short, and those beyond `max_bytes`.
    fn open(path: &Path, max_bytes: u64) -> io::Result<Self> {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        let (mut places, mut end, mut entry) = (HashMap::default(), 0, Vec::new());
        let (mut reader, mut length) = (BufReader::new((&file).take(max_bytes)), [0; 4]);
        while reader.read_exact(&mut length).is_ok() {
            let length = u32::from_le_bytes(length);
            entry.clear();
            if reader.by_ref().take(length.into()).read_to_end(&mut entry).ok() != Some(length as usize) {
                break;
            }
            places.insert(CacheEntry::hash(&entry), (end + 4, length));
            end += 4 + u64::from(length);
        }
        file.set_len(end)?;
        Ok(Self { file, places, end })
    }

    fn read(&mut self, hash: EntryHash) -> Option<Vec<u8>> {
        let (start, length) = *self.places.get(&hash)?;
        let mut entry = vec![0; length as usize];
        let read = self.file.seek(SeekFrom::Start(start)).and_then(|_| self.file.read_exact(&mut entry));
        if read.is_ok() && CacheEntry::hash(&entry) == hash {
            return Some(entry);
        }
        self.places.remove(&hash);
        None
    }
}
