//! Keeping an open world's log short and its tables few, with no request while nothing is written.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use slatedb::config::{
    CompactionWorkerOptions, CompactorOptions, CompressionCodec, FlushOptions, FlushType,
    GarbageCollectorDirectoryOptions, GarbageCollectorOptions,
};
use slatedb::{Db, Error};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::Bucket;
use crate::catalog::DbId;

/// The next owner fetches each object of the log, so these many become a table, though not more often than this.
const LOGS_PER_TABLE: usize = 32;
const TABLE_GAP: Duration = Duration::from_secs(2);

/// These many tables are merged. With the most, writes wait for that.
const TABLES_TO_COMPACT: usize = 12;
pub const MAX_TABLES: usize = 64;

const COMPACTION_POLL: Duration = Duration::from_millis(500);
const COMPACTION_PATIENCE: Duration = Duration::from_mins(30);

/// What no manifest names any more is deleted at this age, which is far beyond any read that could still want it.
const GARBAGE_AGE: Duration = Duration::from_mins(15);

/// Each opening leaves a few objects, so every so many are followed by a collection.
const OPENINGS_PER_COLLECTION: u64 = 16;

/// What only a world's log has.
pub struct Backlog {
    bucket: Arc<Bucket>,
    logs: AtomicUsize,
    bytes: AtomicUsize,
    grown: Notify,
}

impl Backlog {
    pub fn new(bucket: &Arc<Bucket>) -> Arc<Self> {
        bucket.open_worlds.fetch_add(1, Relaxed);
        Arc::new(Self { bucket: bucket.clone(), logs: 0.into(), bytes: 0.into(), grown: Notify::new() })
    }

    pub fn add_log(&self) {
        self.logs.fetch_add(1, Relaxed);
    }

    pub fn add_bytes(&self, bytes: usize) {
        self.bucket.unflushed_bytes.fetch_add(bytes, Relaxed);
        self.bytes.fetch_add(bytes, Relaxed);
        if self.logs.load(Relaxed) >= LOGS_PER_TABLE || self.is_over_budget() {
            self.grown.notify_one();
        }
    }

    /// Whether all worlds together have too much, and this one more than its share.
    fn is_over_budget(&self) -> bool {
        let budget = self.bucket.tuning.memory_bytes / 2;
        self.bucket.unflushed_bytes.load(Relaxed) > budget
            && self.bytes.load(Relaxed) >= budget / self.bucket.open_worlds.load(Relaxed).max(1)
    }

    fn clear(&self) {
        self.logs.store(0, Relaxed);
        self.bucket.unflushed_bytes.fetch_sub(self.bytes.swap(0, Relaxed), Relaxed);
    }
}

impl Drop for Backlog {
    fn drop(&mut self) {
        self.clear();
        self.bucket.open_worlds.fetch_sub(1, Relaxed);
    }
}

pub async fn run(bucket: Arc<Bucket>, id: DbId, db: Db, backlog: Arc<Backlog>, closing: CancellationToken) {
    if db.manifest().writer_epoch().is_multiple_of(OPENINGS_PER_COLLECTION) {
        let bucket = bucket.clone();
        tokio::spawn(async move { collect(&bucket, id).await });
    }
    let made = Notify::new();
    let make_tables = async {
        loop {
            backlog.grown.notified().await;
            if backlog.logs.load(Relaxed) >= LOGS_PER_TABLE || backlog.is_over_budget() {
                backlog.clear();
                _ = db.flush_with_options(FlushOptions { flush_type: FlushType::MemTable }).await;
                made.notify_one();
                sleep(if backlog.is_over_budget() { Duration::ZERO } else { TABLE_GAP }).await;
            }
        }
    };
    let merge_tables = async {
        let mut collected_at = None::<Instant>;
        while !closing.is_cancelled() {
            if db.manifest().l0().len() < TABLES_TO_COMPACT {
                closing.run_until_cancelled(made.notified()).await;
                continue;
            }
            let mut outcome = compact(&bucket, id, &db, &closing).await;
            if has_garbage(&db) && collected_at.is_none_or(|last| last.elapsed() > GARBAGE_AGE) {
                collected_at = Some(Instant::now());
                outcome = outcome.and(collect(&bucket, id).await);
            }
            if let (Err(error), false) = (outcome, closing.is_cancelled()) {
                tracing::warn!("{} can't be compacted: {error}", id.path());
                closing.run_until_cancelled(sleep(bucket.tuning.patience)).await;
            }
        }
    };
    tokio::join!(closing.run_until_cancelled(make_tables), merge_tables);
}

/// Waits for the compaction under way if that is overdue, as in a world that is only ever open for a moment.
pub async fn catch_up(db: &Db) {
    while db.manifest().l0().len() >= MAX_TABLES / 2 {
        sleep(COMPACTION_POLL / 10).await;
    }
}

/// Runs a compactor until few tables are left.
async fn compact(bucket: &Bucket, id: DbId, db: &Db, closing: &CancellationToken) -> Result<(), Error> {
    let Some(_turn) = closing.run_until_cancelled(bucket.compactions.acquire()).await else { return Ok(()) };
    let worker = CompactionWorkerOptions {
        compactions_poll_interval: COMPACTION_POLL,
        max_concurrent_compactions: 2,
        max_subcompactions: 1,
        max_sst_size: 32 << 20,
        min_filter_keys: 1,
        compression_codec: Some(CompressionCodec::Lz4),
        ..CompactionWorkerOptions::default()
    };
    let options = CompactorOptions {
        poll_interval: COMPACTION_POLL,
        commit_compacted_interval: COMPACTION_POLL,
        max_concurrent_compactions: 2,
        scheduler_options: [("max_compaction_sources".into(), MAX_TABLES.to_string())].into(),
        worker: Some(worker),
        object_store_max_retries: Some(3),
        ..CompactorOptions::default()
    };
    let (admin, done) = (bucket.admin(id), closing.child_token());
    let has_shrunk = async {
        while db.manifest().l0().len() >= TABLES_TO_COMPACT {
            sleep(COMPACTION_POLL).await;
            db.refresh_manifest().await?;
        }
        Ok(())
    };
    let watch = async {
        let _ends_it = done.drop_guard_ref();
        done.run_until_cancelled(timeout(COMPACTION_PATIENCE, has_shrunk))
            .await
            .and_then(Result::ok)
            .unwrap_or(Ok(()))
    };
    let work = async {
        let _ends_it = done.drop_guard_ref();
        admin.run_compactor_with_options(done.clone(), options).await
    };
    let (watched, worked) = tokio::join!(watch, work);
    watched.and(worked)
}

/// Whether it is old enough to have any: each compaction leaves a checkpoint, which only a collection removes.
fn has_garbage(db: &Db) -> bool {
    let manifest = db.manifest();
    let first =
        manifest.checkpoints().iter().map(|checkpoint| SystemTime::from(checkpoint.create_time)).min();
    first.is_some_and(|first| first + GARBAGE_AGE < SystemTime::now())
}

async fn collect(bucket: &Bucket, id: DbId) -> Result<(), Error> {
    let old = Some(GarbageCollectorDirectoryOptions { min_age: GARBAGE_AGE, ..Default::default() });
    let options = GarbageCollectorOptions {
        manifest_options: old,
        wal_options: old,
        compacted_options: old,
        compactions_options: old,
        // A fence is all that stops a host which wakes up much later.
        wal_fence_options: None,
        object_store_max_retries: Some(3),
        ..GarbageCollectorOptions::default()
    };
    bucket.admin(id).run_gc_once(options).await
}
