//! Making a backup.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::Read;
use std::time::SystemTime;

use worldd_chunk_store::{ALL_KEYS, Database, StoreError, View, is_sound};

use crate::lease::{Lease, Purpose};
use crate::manifest::{self, BACKUPS};
use crate::segment::{self, Cutter, Hash, SEGMENTS, Segment};
use crate::{Backup, BackupError, FORMAT_VERSION, Part, Proceed, Vault};

/// Segments wait until there is this much of them, which bounds a backup's memory.
const QUEUE_BYTES: usize = 4 << 20;

/// A file is a record for each piece of this size, under its path, a zero and the piece's number.
const PIECE_BYTES: u64 = 128 << 10;

/// What a backup is made of.
pub struct Contents<'a> {
    /// The store.
    pub database: &'a dyn Database,
    /// Other files, by their paths in the data folder.
    pub files: BTreeMap<String, File>,
    /// The server's keys, likewise.
    pub keys: Option<BTreeMap<String, File>>,
    /// A name for the data folder, which stays the same when it is restored.
    pub origin: &'a str,
    /// A name for this machine and data folder. No two processes may work under one at once.
    pub holder: &'a str,
    /// Whether to read the segments that a bucket has already. A folder's are always read.
    pub checks_all: bool,
}

/// A backup that has been made.
#[derive(Debug)]
#[non_exhaustive]
pub struct Written {
    /// What it holds.
    pub backup: Backup,
    /// The size of the files that it added.
    pub added_bytes: u64,
    /// How many segments of earlier backups it found damaged, and wrote again.
    pub rewritten: u64,
}

struct Writer<'a> {
    vault: &'a Vault,
    lease: Lease<'a>,
    proceed: Proceed<'a>,
    checks_all: bool,
    /// The segments that were there at the start, and those that this backup has.
    earlier: HashSet<Hash>,
    own: HashSet<Hash>,
    queue: Vec<(Hash, Vec<u8>)>,
    added_bytes: u64,
    rewritten: u64,
    damaged: u64,
}

/// A part that is being written.
#[derive(Default)]
struct Draft {
    records: Cutter,
    index: Cutter,
    part: Part,
}

impl Vault {
    /// Adds a backup of one moment. All that it writes is read back. A damaged record is kept as it is, and counted.
    pub fn back_up(&self, contents: Contents<'_>, proceed: Proceed<'_>) -> Result<Written, BackupError> {
        let lease = Lease::take(self, contents.holder, Purpose::Writing)?;
        let mut writer = Writer {
            vault: self,
            lease,
            proceed,
            checks_all: contents.checks_all || !self.medium.is_remote(),
            earlier: self
                .medium
                .list(SEGMENTS)?
                .iter()
                .filter_map(|name| segment::parse_hash(name))
                .collect(),
            own: HashSet::new(),
            queue: Vec::new(),
            added_bytes: 0,
            rewritten: 0,
            damaged: 0,
        };
        let (millis, moment) = (manifest::millis(SystemTime::now()), contents.database.moment()?);
        let worlds = moment.worlds.into_iter().map(|(name, view)| Ok((name, writer.view(&*view)?)));
        let worlds = worlds.collect::<Result<_, BackupError>>()?;
        let (meta, files) = (writer.view(&*moment.meta)?, writer.files(contents.files)?);
        let keys = contents.keys.map(|keys| writer.files(keys)).transpose()?;
        writer.flush()?;
        self.medium.sync(SEGMENTS)?;

        // The newest must come last, also after the clock was set back.
        let newest = self.ids()?.last().and_then(|id| manifest::time_of(id));
        let id = manifest::id_at(newest.map_or(millis, |newest| millis.max(newest + 1)));
        let (format, store_format) = (FORMAT_VERSION, worldd_chunk_store::FORMAT_VERSION);
        let (origin, damaged) = (contents.origin.into(), writer.damaged);
        let backup = Backup { format, store_format, id, millis, origin, damaged, worlds, meta, files, keys };
        writer.lease.keep()?;
        let added_bytes =
            writer.added_bytes + self.put_checked(&manifest::file_name(&backup.id), &backup.encode())?;
        self.medium.sync(BACKUPS)?;
        Ok(Written { backup, added_bytes, rewritten: writer.rewritten })
    }

    fn put_checked(&self, name: &str, file: &[u8]) -> Result<u64, BackupError> {
        self.medium.put(name, file)?;
        if self.medium.get(name)?.is_none_or(|found| found != file) {
            // Or the next backup would count on it.
            _ = self.medium.delete(name);
            return Err(self.damaged(name, "it does not read back as it was written"));
        }
        Ok(file.len() as u64)
    }
}

impl Writer<'_> {
    fn view(&mut self, view: &dyn View) -> Result<Part, BackupError> {
        let (mut draft, mut outcome) = (Draft::default(), Ok(()));
        let gaps = view.scan_past_damage(ALL_KEYS, &mut |key, value| {
            self.damaged += u64::from(!is_sound(key, value));
            outcome = self.add(&mut draft, key, value);
            // As damage, the scan would go on past it.
            outcome.as_ref().map_err(|error| StoreError::Engine(error.to_string())).copied()
        });
        outcome?;
        self.damaged += gaps?.len() as u64;
        self.finish(draft)
    }

    fn files(&mut self, files: BTreeMap<String, File>) -> Result<Part, BackupError> {
        let mut draft = Draft::default();
        for (path, file) in files {
            for number in 0u32.. {
                let mut piece = Vec::new();
                let read = (&file).take(PIECE_BYTES).read_to_end(&mut piece);
                read.map_err(|error| BackupError::Failed(format!("can't read {path}: {error}")))?;
                self.add(&mut draft, &[path.as_bytes(), &[0], &number.to_be_bytes()].concat(), &piece)?;
                if (piece.len() as u64) < PIECE_BYTES {
                    break;
                }
            }
        }
        self.finish(draft)
    }

    fn add(&mut self, draft: &mut Draft, key: &[u8], value: &[u8]) -> Result<(), BackupError> {
        draft.part.records += 1;
        draft.part.bytes += (key.len() + value.len()) as u64;
        draft.records.push(key, value).map_or(Ok(()), |segment| self.list(draft, segment))
    }

    fn finish(&mut self, mut draft: Draft) -> Result<Part, BackupError> {
        if let Some(segment) = draft.records.finish() {
            self.list(&mut draft, segment)?;
        }
        if let Some(index) = draft.index.finish() {
            draft.part.index.push(hex::encode(self.store(index.bytes)?));
        }
        Ok(draft.part)
    }

    /// Stores a segment, and enters it in its part's index.
    fn list(&mut self, draft: &mut Draft, segment: Segment) -> Result<(), BackupError> {
        let hash = self.store(segment.bytes)?;
        if let Some(index) = draft.index.push(&segment.last_key, &hash) {
            draft.part.index.push(hex::encode(self.store(index.bytes)?));
        }
        Ok(())
    }

    fn store(&mut self, bytes: Vec<u8>) -> Result<Hash, BackupError> {
        (self.proceed)()?;
        self.lease.keep()?;
        let hash = segment::hash(&bytes);
        if self.own.insert(hash) && (self.checks_all || !self.earlier.contains(&hash)) {
            self.queue.push((hash, bytes));
        }
        if self.queue.iter().map(|(_, bytes)| bytes.len()).sum::<usize>() >= QUEUE_BYTES {
            self.flush()?;
        }
        Ok(hash)
    }

    fn flush(&mut self) -> Result<(), BackupError> {
        let Self { vault, earlier, proceed, .. } = &*self;
        let written = vault.each(&self.queue, |(hash, bytes)| {
            proceed()?;
            let was_there = earlier.contains(hash);
            match was_there.then(|| vault.segment(hash)) {
                None | Some(Err(BackupError::Damaged { .. })) => {}
                Some(read) => return read.map(|_| (0, false)),
            }
            let (name, file) = (segment::file_name(hash), segment::pack(bytes));
            // This catches a fault of the memory or the packer, which reading back would not.
            segment::unpack(&file, hash).ok_or_else(|| vault.damaged(&name, "it does not unpack"))?;
            Ok((vault.put_checked(&name, &file)?, was_there))
        })?;
        self.added_bytes += written.iter().map(|(bytes, _)| bytes).sum::<u64>();
        self.rewritten += written.iter().filter(|(_, was_there)| *was_there).count() as u64;
        self.queue.clear();
        Ok(())
    }
}
