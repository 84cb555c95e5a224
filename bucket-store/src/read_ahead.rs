//! One request for a small table or an object of the log.
//!
//! SlateDB asks for the size, the filter, the index and the blocks of each apart. Opening a world is then about a hundred
//! requests, and their number is what a failover or a drain of many worlds takes its time for.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use foyer::{Cache, CacheBuilder};
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use object_store::path::Path;
use object_store::{
    CopyOptions, GetOptions, GetRange, GetResult, GetResultPayload, ListResult, MultipartUpload, ObjectMeta,
    ObjectStore, PutMultipartOptions, PutOptions, PutPayload, PutResult, Result,
};
use slatedb::object_store_tag::ObjectStoreCallTag;

/// How much of an object's start is fetched.
const START_BYTES: u64 = 128 << 10;

/// These objects never change, but they may be deleted or damaged, and `verify` is to see that.
const LIFE: Duration = Duration::from_secs(5);

/// What is kept besides an object's bytes.
const ENTRY_BYTES: usize = 512;

pub struct ReadAhead {
    objects: Arc<dyn ObjectStore>,
    recent: Cache<Path, Start>,
}

#[derive(Clone)]
struct Start {
    meta: ObjectMeta,
    bytes: Bytes,
    read_at: Instant,
}

impl ReadAhead {
    pub fn new(objects: Arc<dyn ObjectStore>, memory_bytes: usize) -> Self {
        let weigh = |_: &Path, start: &Start| start.bytes.len() + ENTRY_BYTES;
        Self { objects, recent: CacheBuilder::new(memory_bytes).with_shards(1).with_weighter(weigh).build() }
    }

    async fn start(&self, path: &Path, is_empty_allowed: bool) -> Result<Start> {
        if let Some(known) = self.recent.get(path).filter(|known| known.read_at.elapsed() < LIFE) {
            return Ok(known.value().clone());
        }
        // S3 refuses any range of an empty object, which a fence is.
        let range = (!is_empty_allowed).then_some(GetRange::Bounded(0..START_BYTES));
        let found = self.objects.get_opts(path, GetOptions { range, ..GetOptions::default() }).await?;
        let (meta, is_short) = (found.meta.clone(), found.range.end <= START_BYTES);
        // A copy, since the original holds on to the connection's whole buffer.
        let bytes = if is_short { Bytes::copy_from_slice(&found.bytes().await?) } else { Bytes::new() };
        let start = Start { meta, bytes, read_at: Instant::now() };
        self.recent.insert(path.clone(), start.clone());
        Ok(start)
    }
}

#[async_trait::async_trait]
impl ObjectStore for ReadAhead {
    async fn get_opts(&self, path: &Path, options: GetOptions) -> Result<GetResult> {
        let wanted = match &options.range {
            None if options.head => Some(0..0),
            Some(GetRange::Bounded(range)) if !range.is_empty() && range.end <= START_BYTES => {
                Some(range.clone())
            }
            _ => None,
        };
        // Only tables and the log have a tag. A read is tried again if its checksum has failed.
        match (ObjectStoreCallTag::from_extensions(&options.extensions), wanted) {
            (Some(tag), _) if tag.retry.is_some() => _ = self.recent.remove(path),
            (Some(_), Some(range)) => {
                let Start { meta, bytes, .. } = self.start(path, options.head).await?;
                if range.end <= bytes.len() as u64 {
                    let part = bytes.slice(range.start as usize..range.end as usize);
                    let payload = GetResultPayload::Stream(stream::iter([Ok(part)]).boxed());
                    let (attributes, extensions) = Default::default();
                    return Ok(GetResult { payload, meta, range, attributes, extensions });
                }
            }
            _ => {}
        }
        self.objects.get_opts(path, options).await
    }

    async fn put_opts(&self, path: &Path, payload: PutPayload, options: PutOptions) -> Result<PutResult> {
        self.objects.put_opts(path, payload, options).await
    }

    async fn put_multipart_opts(
        &self,
        path: &Path,
        options: PutMultipartOptions,
    ) -> Result<Box<dyn MultipartUpload>> {
        self.objects.put_multipart_opts(path, options).await
    }

    fn delete_stream(&self, paths: BoxStream<'static, Result<Path>>) -> BoxStream<'static, Result<Path>> {
        self.objects.delete_stream(paths)
    }

    fn list(&self, prefix: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        self.objects.list(prefix)
    }

    fn list_with_offset(
        &self,
        prefix: Option<&Path>,
        offset: &Path,
    ) -> BoxStream<'static, Result<ObjectMeta>> {
        self.objects.list_with_offset(prefix, offset)
    }

    async fn list_with_delimiter(&self, prefix: Option<&Path>) -> Result<ListResult> {
        self.objects.list_with_delimiter(prefix).await
    }

    async fn copy_opts(&self, from: &Path, to: &Path, options: CopyOptions) -> Result<()> {
        self.objects.copy_opts(from, to, options).await
    }
}

impl fmt::Display for ReadAhead {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.objects, f)
    }
}

impl fmt::Debug for ReadAhead {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ReadAhead").field(&self.objects).finish()
    }
}
