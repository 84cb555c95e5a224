//! A world as of one moment, which any host can read whatever becomes of the world.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use slatedb::config::{CheckpointOptions, CheckpointScope, DbReaderOptions};
use slatedb::{CloneSourceSpec, DbIterator, DbReader, DbReaderMode};
use tokio_util::sync::{CancellationToken, DropGuard};
use uuid::Uuid;
use worldd_chunk_store::{StoreError, View, Visit};

use crate::Bucket;
use crate::catalog::DbId;
use crate::slate::{Slate, drain, scanning};

/// The name of their checkpoints.
pub const PIN: &str = "pin";

/// One whose host has died ends after this long.
const LIFE: Duration = Duration::from_hours(1);

/// A checkpoint of a SlateDB.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Mark {
    db: DbId,
    checkpoint: Uuid,
}

/// It keeps its checkpoint for as long as it lives.
#[derive(Clone)]
pub struct Pin {
    bucket: Arc<Bucket>,
    mark: Mark,
    reader: Arc<DbReader>,
    _keeper: Arc<DropGuard>,
}

impl Slate {
    pub fn mark(&self) -> Result<Mark, StoreError> {
        self.check()?;
        let options = CheckpointOptions { lifetime: Some(LIFE), source: None, name: Some(PIN.into()) };
        let made = self.bucket.call(self.db.create_checkpoint(CheckpointScope::All, &options))?;
        self.check().map(|()| Mark { db: self.id, checkpoint: made.id })
    }
}

impl Pin {
    pub fn open(bucket: &Arc<Bucket>, mark: Mark) -> Result<Self, StoreError> {
        let options = DbReaderOptions { object_store_max_retries: Some(3), ..DbReaderOptions::default() };
        let builder = DbReader::builder(mark.db.path(), bucket.objects.clone())
            .with_reader_mode(DbReaderMode::Checkpoint(mark.checkpoint))
            .with_options(options)
            .with_db_cache(bucket.cache.clone(), mark.db.in_cache());
        let (reader, dropped) = (Arc::new(bucket.call(builder.build())?), CancellationToken::new());
        let (admin, kept, ended) = (bucket.admin(mark.db), reader.clone(), dropped.clone());
        bucket.runtime.spawn(async move {
            while ended.run_until_cancelled(tokio::time::sleep(LIFE / 6)).await.is_some() {
                _ = admin.refresh_checkpoint(mark.checkpoint, Some(LIFE)).await;
            }
            _ = kept.close().await;
            _ = admin.delete_checkpoint(mark.checkpoint).await;
        });
        Ok(Self { bucket: bucket.clone(), mark, reader, _keeper: Arc::new(dropped.drop_guard()) })
    }

    /// Makes a SlateDB that shares its tables.
    pub fn clone_as(&self, id: DbId) -> Result<(), StoreError> {
        let source = CloneSourceSpec::with_checkpoint(self.mark.db.path(), self.mark.checkpoint);
        self.bucket.call(self.bucket.admin(id).create_clone_builder_from_source(source).build())
    }

    /// The range must not be empty.
    pub fn cursor(&self, keys: &Range<&[u8]>) -> Result<DbIterator, StoreError> {
        self.bucket
            .call(self.reader.scan_with_options(keys.start.to_vec()..keys.end.to_vec(), &scanning(keys)))
    }
}

impl View for Pin {
    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(self.bucket.call(self.reader.get(key))?.map(Vec::from))
    }

    fn scan_while(&self, keys: Range<&[u8]>, visit: &mut Visit<'_, bool>) -> Result<(), StoreError> {
        if keys.is_empty() { Ok(()) } else { drain(&self.bucket, self.cursor(&keys)?, visit) }
    }
}
