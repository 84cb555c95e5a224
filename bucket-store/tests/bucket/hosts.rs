//! Hosts in one process on a real MinIO. Their claims are a table here, so that a test can take one away.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tempfile::TempDir;
use tokio::runtime::Runtime;
use worldd_bucket_store::*;
use worldd_chunk_store::{Database, RocksDatabase, StoreError};
use worldd_loadtest::services::{BUCKET, KEY, Service};

pub const PREFIX: &str = "a prefix/";

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

pub struct Place {
    pub table: Arc<Table>,
    minio: Service,
    folder: TempDir,
}

#[derive(Default)]
pub struct Table {
    pub claims: Mutex<HashMap<String, Weak<Held>>>,
    hosts: Mutex<Vec<Weak<BucketDatabase>>>,
    /// How many of the next answers between hosts get lost.
    pub answers_to_lose: AtomicU32,
}

pub struct Held {
    host: String,
    pub is_lost: AtomicBool,
}

struct Host(String, Arc<Table>);

impl Place {
    pub fn new() -> Self {
        Self { table: Arc::default(), minio: Service::minio().unwrap(), folder: TempDir::new().unwrap() }
    }

    /// One more host, after all others have lost their claims.
    pub fn open(&self) -> Arc<dyn Database> {
        self.table.claims.lock().clear();
        self.host().0
    }

    pub fn host(&self) -> (Arc<BucketDatabase>, Arc<Bucket>) {
        let mut hosts = self.table.hosts.lock();
        let (name, bucket) = (hosts.len().to_string(), self.connect(BUCKET, KEY[1], hosts.len()).unwrap());
        let local = Arc::new(RocksDatabase::open(&self.folder.path().join(&name)).unwrap());
        let database =
            Arc::new(BucketDatabase::new(bucket.clone(), local, Arc::new(Host(name, self.table.clone()))));
        hosts.push(Arc::downgrade(&database));
        (database, bucket)
    }

    pub fn endpoint(&self) -> String {
        format!("http://{}", self.minio.address)
    }

    pub fn connect(&self, name: &str, secret: &str, number: usize) -> Result<Arc<Bucket>, StoreError> {
        let access = Access {
            name: name.into(),
            prefix: PREFIX.into(),
            endpoint: Some(self.endpoint()),
            region: "us-east-1".into(),
            access_key: KEY[0].into(),
            secret_key: secret.into(),
            ..Access::default()
        };
        let tuning = Tuning {
            commit_gap: Duration::from_millis(10),
            patience: Duration::from_secs(60),
            memory_bytes: 4 << 20,
            cache_folder: self.folder.path().join(format!("cache-{number}")),
            cache_bytes: 128 << 20,
        };
        Bucket::connect(&access, tuning, RUNTIME.handle().clone())
    }
}

impl Tenure for Host {
    fn host(&self) -> &str {
        &self.0
    }

    fn claim(&self, name: &str) -> Result<Claimed, StoreError> {
        let mut claims = self.1.claims.lock();
        let fresh = || Arc::new(Held { host: self.0.clone(), is_lost: false.into() });
        let held = claims.get(name).and_then(Weak::upgrade).unwrap_or_else(fresh);
        claims.insert(name.into(), Arc::downgrade(&held));
        Ok(if held.host == self.0 { Claimed::Here(held) } else { Claimed::Elsewhere(held.host.clone()) })
    }

    fn ask(&self, host: &str, name: &str, request: &Request) -> Result<Reply, StoreError> {
        let owner = self.1.hosts.lock()[host.parse::<usize>().unwrap()].upgrade().unwrap();
        let reply = owner.serve(name, request);
        let is_write = format!("{request:?}").contains("Write");
        match is_write
            && self.1.answers_to_lose.try_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_ok()
        {
            true => Err(StoreError::Engine("the answer is lost".into())),
            false => Ok(reply),
        }
    }

    fn announce(&self, _: &str, _: bool) {}
}

impl Claim for Held {
    fn check(&self) -> Result<(), StoreError> {
        if self.is_lost.load(SeqCst) { Err(StoreError::Engine("the claim is lost".into())) } else { Ok(()) }
    }
}
