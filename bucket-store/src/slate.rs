//! One SlateDB that this host has open for writing.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use parking_lot::{Mutex, RwLock};
use slatedb::config::{CloseOptions, CompressionCodec, FlushType, ScanOptions, Settings};
use slatedb::{Db, DbIterator, DbSnapshot, SstBlockSize, WriteBatch};
use tokio_util::sync::CancellationToken;
use worldd_chunk_store::{Batch, StoreError, View, Visit};

use crate::catalog::DbId;
use crate::upkeep::{self, Backlog};
use crate::{Bucket, Claim};

pub struct Slate {
    pub bucket: Arc<Bucket>,
    pub id: DbId,
    pub db: Db,
    backlog: Arc<Backlog>,
    /// Held from a read to the write that rests on it, but not until that is durable.
    turn: Mutex<()>,
    /// When the log was last written. Held while it is.
    flushed_at: Mutex<Option<Instant>>,
    durable: RwLock<Arc<DbSnapshot>>,
    is_spoilt: AtomicBool,
    closing: CancellationToken,
    /// Declared last, so that it is given up once the rest has closed.
    claim: Arc<dyn Claim>,
}

pub struct Snapshot {
    bucket: Arc<Bucket>,
    snapshot: Arc<DbSnapshot>,
}

impl Slate {
    /// Shuts out every earlier writer. A host that has lost its claim shuts out nobody, wherever it was held up: it
    /// takes only the turn after the writer that it saw while the claim was good.
    pub fn open(bucket: &Arc<Bucket>, id: DbId, claim: Arc<dyn Claim>) -> Result<Arc<Self>, StoreError> {
        let last_writer =
            bucket.call(bucket.admin(id).read_manifest(None))?.map_or(0, |it| it.writer_epoch());
        claim.check()?;
        let builder = Db::builder(id.path(), bucket.objects.clone())
            .with_settings(settings())
            .with_sst_block_size(SstBlockSize::Block16Kib)
            .with_db_cache(bucket.cache.clone(), id.in_cache())
            .with_expected_epoch(last_writer);
        let db = bucket
            .wait_for(3 * bucket.tuning.patience, builder.build())?
            .map_err(|it| bucket.explain(&it))?;
        let slate = Self {
            durable: RwLock::new(db.snapshot().map_err(|error| bucket.explain(&error))?),
            backlog: Backlog::new(bucket),
            bucket: bucket.clone(),
            turn: Mutex::new(()),
            flushed_at: Mutex::new(None),
            is_spoilt: AtomicBool::new(false),
            closing: CancellationToken::new(),
            id,
            db,
            claim,
        };
        let upkeep =
            upkeep::run(bucket.clone(), id, slate.db.clone(), slate.backlog.clone(), slate.closing.clone());
        bucket.runtime.spawn(upkeep);
        slate.check().map(|()| Arc::new(slate))
    }

    /// Fails unless this is still the world.
    pub fn check(&self) -> Result<(), StoreError> {
        if self.is_spoilt() {
            return Err(StoreError::Engine("a write has failed, so the world must be opened again".into()));
        }
        self.claim.check().inspect_err(|_| self.spoil())
    }

    pub fn is_spoilt(&self) -> bool {
        self.is_spoilt.load(Ordering::Acquire)
    }

    /// Nothing more is written or answered.
    pub fn spoil(&self) {
        self.is_spoilt.store(true, Ordering::Release);
        self.closing.cancel();
    }

    /// All that is in the bucket, and nothing else.
    pub fn durable(&self) -> Snapshot {
        Snapshot { bucket: self.bucket.clone(), snapshot: self.durable.read().clone() }
    }

    /// Also what is still on its way there.
    pub fn latest(&self) -> Result<Snapshot, StoreError> {
        let snapshot = self.db.snapshot().map_err(|error| self.failed(self.bucket.explain(&error)))?;
        Ok(Snapshot { bucket: self.bucket.clone(), snapshot })
    }

    /// Writes what `decide` makes of the latest state, and returns once both are durable.
    pub fn write<T>(
        &self,
        decide: impl FnOnce(&Snapshot) -> Result<(Batch, T), StoreError>,
    ) -> Result<T, StoreError> {
        self.check()?;
        let turn = self.turn.lock();
        let before = self.latest()?;
        let (batch, outcome) = decide(&before)?;
        let (batch, bytes) = convert(batch, &before)?;
        let mut number = before.snapshot.seq();
        if !batch.is_empty() {
            number = self.bucket.call(self.db.write(batch)).map_err(|error| self.failed(error))?.seqnum();
        }
        drop(turn);
        self.sync(number).map_err(|error| self.failed(error))?;
        self.backlog.add_bytes(bytes);
        self.check().map(|()| outcome)
    }

    /// All who wait here meanwhile share the next request.
    fn sync(&self, number: u64) -> Result<(), StoreError> {
        let is_durable = || self.durable.read().seq() >= number;
        if is_durable() {
            return Ok(());
        }
        let mut flushed_at = self.flushed_at.lock();
        if is_durable() || self.is_spoilt() {
            return Ok(());
        }
        flushed_at
            .inspect(|last| std::thread::sleep(self.bucket.tuning.commit_gap.saturating_sub(last.elapsed())));
        *flushed_at = Some(Instant::now());
        let covered = self.latest()?.snapshot;
        self.bucket.call(self.db.flush()).map_err(|error| self.failed(error))?;
        *self.durable.write() = covered;
        self.backlog.add_log();
        Ok(())
    }

    fn failed(&self, error: StoreError) -> StoreError {
        self.spoil();
        error
    }
}

impl Drop for Slate {
    /// The next owner is left no log to replay.
    fn drop(&mut self) {
        let (db, is_sound) = (self.db.clone(), !self.is_spoilt());
        if is_sound {
            _ = self.bucket.wait(upkeep::catch_up(&db));
        }
        self.closing.cancel();
        // With no room for a table, the log has it all.
        let flushes = is_sound && db.manifest().l0().len() + 1 < upkeep::MAX_TABLES;
        let options = CloseOptions::default().with_flush_type(flushes.then_some(FlushType::MemTable));
        let closed = self.bucket.runtime.spawn(async move { db.close_with_options(options).await });
        if is_sound {
            _ = self.bucket.wait(closed);
        }
    }
}

impl View for Snapshot {
    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(self.bucket.call(self.snapshot.get(key))?.map(Vec::from))
    }

    fn scan_while(&self, keys: Range<&[u8]>, visit: &mut Visit<'_, bool>) -> Result<(), StoreError> {
        if keys.is_empty() {
            return Ok(());
        }
        let options = scanning(&keys);
        let cursor = self
            .bucket
            .call(self.snapshot.scan_with_options(keys.start.to_vec()..keys.end.to_vec(), &options))?;
        drain(&self.bucket, cursor, visit)
    }
}

pub fn drain(bucket: &Bucket, mut cursor: DbIterator, visit: &mut Visit<'_, bool>) -> Result<(), StoreError> {
    while let Some(record) = bucket.call(cursor.next())?
        && visit(&record.key, &record.value)?
    {}
    Ok(())
}

/// A scan of a whole kind of record reads far ahead, and leaves the cache to those of a column or a player.
pub fn scanning(keys: &Range<&[u8]>) -> ScanOptions {
    let is_narrow = keys.start.first() == keys.end.first();
    ScanOptions::new().with_cache_blocks(is_narrow).with_read_ahead_bytes(if is_narrow {
        64 << 10
    } else {
        2 << 20
    })
}

/// SlateDB removes no ranges, so their keys are looked up. Also gives the bytes that it takes in memory.
fn convert(batch: Batch, before: &Snapshot) -> Result<(WriteBatch, usize), StoreError> {
    const BYTES_PER_RECORD: usize = 128;
    let (mut out, mut bytes, mut deletions) = (WriteBatch::new(), 0, batch.deletions);
    for range in &batch.removals {
        before.scan(&range.start[..]..&range.end[..], &mut |key, _| {
            deletions.push(key.into());
            Ok(())
        })?;
    }
    for key in deletions.into_iter().filter(|key| !key.is_empty()) {
        bytes += key.len() + BYTES_PER_RECORD;
        out.delete(key);
    }
    for (key, value) in batch.puts {
        if key.is_empty() || key.len() > u16::MAX.into() {
            return Err(StoreError::Engine(format!("a key can't have {} bytes", key.len())));
        }
        bytes += key.len() + value.len() + BYTES_PER_RECORD;
        out.put_bytes(key.into(), value.into());
    }
    Ok((out, bytes))
}

/// Left alone, SlateDB polls the bucket several times a second for each world. Here [`upkeep`] does all that, when
/// there is a need.
fn settings() -> Settings {
    Settings {
        flush_interval: None,
        manifest_poll_interval: std::time::Duration::from_mins(10),
        compactor_options: None,
        garbage_collector_options: None,
        min_filter_keys: 1,
        l0_max_ssts: upkeep::MAX_TABLES,
        l0_max_ssts_per_key: upkeep::MAX_TABLES,
        l0_sst_size_bytes: 32 << 20,
        max_unflushed_bytes: 256 << 20,
        compression_codec: Some(CompressionCodec::Lz4),
        object_store_max_retries: Some(3),
        ..Settings::default()
    }
}
