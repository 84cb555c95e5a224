//! The connection to the bucket, and what all of its worlds share.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::time::Duration;

use bytes::Bytes;
use foyer::{BlockEngineConfig, DeviceBuilder, FsDeviceBuilder, HybridCacheBuilder, RecoverMode};
use object_store::aws::AmazonS3Builder;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpRequest, HttpResponse, HttpService, ReqwestConnector,
};
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{
    BackoffConfig, Certificate, ClientOptions, Error, ObjectStore, ObjectStoreExt, PutMode, RetryConfig,
};
use slatedb::db_cache::foyer_hybrid::FoyerHybridCache;
use slatedb::db_cache::{CachedEntry, DbCache};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use worldd_chunk_store::{Damage, StoreError};

use crate::read_ahead::ReadAhead;

/// The version of the bucket's layout that this build writes.
const LAYOUT: u32 = 1;

/// How many worlds are compacted at once.
const COMPACTIONS: usize = 2;

/// One part in these many of the memory is for objects that have just been fetched. It comes out of the cache's half.
const READ_AHEAD_SHARE: usize = 32;

/// How to reach a bucket. Nothing but this is ever asked for keys.
#[derive(Clone, Default)]
pub struct Access {
    /// The bucket's name.
    pub name: String,
    /// What every key starts with.
    pub prefix: String,
    /// The service's URL. The default is Amazon's.
    pub endpoint: Option<String>,
    /// The bucket's region.
    pub region: String,
    /// The key's id.
    pub access_key: String,
    /// Its secret.
    pub secret_key: String,
    /// The token that goes with a temporary key.
    pub session_token: Option<String>,
    /// Certificates to trust besides the system's, as PEM.
    pub authority: Option<String>,
}

/// How a host uses a bucket.
#[derive(Clone, Debug)]
pub struct Tuning {
    /// The least time between two writes of one world's log.
    pub commit_gap: Duration,
    /// How long one read or write may take, with all its tries.
    pub patience: Duration,
    /// The memory of all open worlds: half for the cache, and half for what only their logs have.
    pub memory_bytes: usize,
    /// The cache's folder. What it holds is never used by a later process.
    pub cache_folder: PathBuf,
    /// The cache's size on disk.
    pub cache_bytes: usize,
}

/// A bucket that is known to answer, and to refuse a write to an object that is there.
pub struct Bucket {
    pub(crate) objects: Arc<dyn ObjectStore>,
    pub(crate) cache: Arc<dyn DbCache>,
    pub(crate) tuning: Tuning,
    pub(crate) runtime: Handle,
    pub(crate) compactions: Semaphore,
    /// What is in memory and in the logs alone, and in how many open worlds.
    pub(crate) unflushed_bytes: AtomicUsize,
    pub(crate) open_worlds: AtomicUsize,
    requests: Arc<Requests>,
    has_failed: AtomicBool,
    /// For errors.
    title: String,
}

/// Reads, and the requests that S3 charges more for: writes, lists and deletions.
type Requests = [AtomicU64; 2];

#[derive(Debug)]
struct Counting<T>(T, Arc<Requests>);

impl Bucket {
    /// The runtime must have threads of its own, and outlive all that comes of this.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, which docs/security.md states")]
    pub fn connect(access: &Access, tuning: Tuning, runtime: Handle) -> Result<Arc<Self>, StoreError> {
        // It fails only if there is one already.
        _ = rustls::crypto::ring::default_provider().install_default();
        let (requests, _context) = (Arc::<Requests>::default(), runtime.enter());
        let title =
            format!("the bucket {} at {}", access.name, access.endpoint.as_deref().unwrap_or("Amazon"));
        let objects = client(access, tuning.patience, requests.clone())
            .map_err(|error| StoreError::Engine(format!("{title} can't be used: {error}")))?;
        let cache = pollster::block_on(cache(&tuning)).map_err(|error| {
            StoreError::Engine(format!("can't keep a cache in {}: {error}", tuning.cache_folder.display()))
        })?;
        let bucket = Self {
            objects: Arc::new(ReadAhead::new(objects, tuning.memory_bytes / READ_AHEAD_SHARE)),
            cache,
            tuning,
            runtime: runtime.clone(),
            compactions: Semaphore::new(COMPACTIONS),
            unflushed_bytes: AtomicUsize::new(0),
            open_worlds: AtomicUsize::new(0),
            requests,
            has_failed: AtomicBool::new(false),
            title,
        };
        bucket.probe().map(|()| Arc::new(bucket))
    }

    /// Fails unless it takes writes, fences them, and has a layout that this build knows.
    pub fn probe(&self) -> Result<(), StoreError> {
        let text = self.settle("layout", format!("{LAYOUT}\n").into())?;
        let found = String::from_utf8_lossy(&text).trim().to_owned();
        if found != LAYOUT.to_string() {
            return Err(self
                .failure(format!("it has layout {found:.20}, and this worldd reads {LAYOUT}; upgrade it")));
        } else if self.put_new("layout", text)? {
            return Err(
                self.failure("it ignores If-None-Match, without which two hosts could write one world")
            );
        }
        Ok(())
    }

    /// Probes it, if anything has failed since the last call.
    pub fn check(&self) -> Result<(), StoreError> {
        if self.has_failed.swap(false, Ordering::Relaxed) { self.probe() } else { Ok(()) }
    }

    /// The object of a name, which becomes `first` if there is none.
    pub fn settle(&self, name: &str, first: Bytes) -> Result<Bytes, StoreError> {
        if let Some(found) = self.get(name)? {
            return Ok(found);
        }
        self.put_new(name, first)?;
        self.get(name)?.ok_or_else(|| self.failure(format!("it has lost {name}")))
    }

    /// Makes or replaces an object.
    pub fn put(&self, name: &str, bytes: Bytes) -> Result<(), StoreError> {
        self.wait(self.objects.put(&name.into(), bytes.into()))?
            .map(drop)
            .map_err(|error| self.failure(error))
    }

    /// An object, if it is there.
    pub fn get(&self, name: &str) -> Result<Option<Bytes>, StoreError> {
        match self.wait(async { self.objects.get(&name.into()).await?.bytes().await })? {
            Err(Error::NotFound { .. }) => Ok(None),
            found => found.map(Some).map_err(|error| self.failure(error)),
        }
    }

    /// The requests so far: reads, and all others.
    pub fn requests(&self) -> [u64; 2] {
        [0, 1].map(|kind| self.requests[kind].load(Ordering::Relaxed))
    }

    /// False if there is one of that name.
    pub(crate) fn put_new(&self, name: &str, bytes: Bytes) -> Result<bool, StoreError> {
        match self.wait(self.objects.put_opts(&name.into(), bytes.into(), PutMode::Create.into()))? {
            Err(Error::AlreadyExists { .. }) => Ok(false),
            put => put.map(|_| true).map_err(|error| self.failure(error)),
        }
    }

    pub(crate) fn remove(&self, name: &str) -> Result<(), StoreError> {
        self.wait(self.objects.delete(&name.into()))?.map_err(|error| self.failure(error))
    }

    /// Waits on any thread but the runtime's own workers.
    pub(crate) fn wait<F: Future>(&self, future: F) -> Result<F::Output, StoreError> {
        self.wait_for(self.tuning.patience, future)
    }

    pub(crate) fn wait_for<F: Future>(&self, patience: Duration, future: F) -> Result<F::Output, StoreError> {
        let _context = self.runtime.enter();
        pollster::block_on(tokio::task::coop::unconstrained(tokio::time::timeout(patience, future)))
            .map_err(|_| self.failure(format!("it has not answered in {} s", patience.as_secs())))
    }

    /// As [`Bucket::wait`], for a call of SlateDB's.
    pub(crate) fn call<T>(
        &self,
        call: impl Future<Output = Result<T, slatedb::Error>>,
    ) -> Result<T, StoreError> {
        self.wait(call)?.map_err(|error| self.explain(&error))
    }

    pub(crate) fn explain(&self, error: &slatedb::Error) -> StoreError {
        match error.kind() {
            slatedb::ErrorKind::Data => Damage::new("an object in the bucket", error).into(),
            _ => self.failure(error),
        }
    }

    pub(crate) fn failure(&self, cause: impl Display) -> StoreError {
        self.has_failed.store(true, Ordering::Relaxed);
        StoreError::Engine(format!("{}: {cause}", self.title))
    }
}

fn client(
    access: &Access,
    patience: Duration,
    requests: Arc<Requests>,
) -> Result<Arc<dyn ObjectStore>, Error> {
    // A request that hangs leaves time for another.
    let mut options =
        ClientOptions::new().with_allow_http(true).with_connect_timeout(patience / 4).with_timeout_disabled();
    options = options.with_read_timeout(patience / 2);
    for authority in access.authority.iter().map(|pem| Certificate::from_pem_bundle(pem.as_bytes())) {
        options = authority?.into_iter().fold(options, ClientOptions::with_root_certificate);
    }
    let backoff = BackoffConfig {
        init_backoff: Duration::from_millis(10),
        max_backoff: Duration::from_millis(500),
        base: 2.0,
    };
    let mut builder = AmazonS3Builder::new()
        .with_bucket_name(&access.name)
        .with_region(&access.region)
        .with_access_key_id(&access.access_key)
        .with_secret_access_key(&access.secret_key)
        .with_client_options(options)
        .with_retry(RetryConfig { backoff, max_retries: 30, retry_timeout: patience / 2 })
        .with_http_connector(Counting(ReqwestConnector::default(), requests));
    builder = access.endpoint.iter().fold(builder, AmazonS3Builder::with_endpoint);
    builder = access.session_token.iter().fold(builder, AmazonS3Builder::with_token);
    Ok(Arc::new(PrefixStore::new(builder.build()?, Path::from(&*access.prefix))))
}

async fn cache(tuning: &Tuning) -> Result<Arc<dyn DbCache>, foyer::Error> {
    let device = FsDeviceBuilder::new(&tuning.cache_folder).with_capacity(tuning.cache_bytes).build()?;
    let cache = HybridCacheBuilder::new()
        .with_flush_on_close(false)
        .memory(tuning.memory_bytes / 2 - tuning.memory_bytes / READ_AHEAD_SHARE)
        .with_weighter(|_, entry: &CachedEntry| entry.size())
        .storage()
        .with_engine_config(BlockEngineConfig::new(device))
        .with_recover_mode(RecoverMode::None);
    Ok(Arc::new(FoyerHybridCache::new_with_cache(cache.build().await?)))
}

impl HttpConnector for Counting<ReqwestConnector> {
    fn connect(&self, options: &ClientOptions) -> Result<HttpClient, Error> {
        Ok(HttpClient::new(Counting(self.0.connect(options)?, self.1.clone())))
    }
}

#[async_trait::async_trait]
impl HttpService for Counting<HttpClient> {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let is_list = request.uri().query().is_some_and(|query| query.contains("list-type="));
        self.1[usize::from(is_list || !request.method().is_safe())].fetch_add(1, Ordering::Relaxed);
        self.0.execute(request).await
    }
}
