//! A place with backups in it.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::manifest::{self, BACKUPS, Unreadable};
use crate::medium::Medium;
use crate::segment::{self, Hash};
use crate::{Backup, BackupError, Location, S3Access};

/// How many requests to a bucket are under way at once.
pub const REMOTE_LANES: usize = 8;

/// The backups in a folder or a bucket. They share the segments that they have in common.
#[derive(Clone)]
pub struct Vault {
    pub(crate) location: Location,
    pub(crate) medium: Arc<dyn Medium>,
}

/// Backups by id, and so oldest first, each as it is or with why it can't be read.
pub type Listing = BTreeMap<String, Result<Backup, BackupError>>;

impl Vault {
    /// Touches nothing yet. `access` is for a bucket.
    pub fn new(location: Location, access: &S3Access) -> Result<Self, BackupError> {
        Ok(Self { medium: location.open(access)?, location })
    }

    /// Where it is.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// Reads the manifest of every backup.
    pub fn list(&self) -> Result<Listing, BackupError> {
        let ids = self.ids()?;
        let files = self.each(&ids, |id| self.medium.get(&manifest::file_name(id)))?;
        // One that is gone has just been pruned.
        let found = ids.into_iter().zip(files).filter_map(|(id, file)| Some((id, file?)));
        Ok(found.map(|(id, file)| (id.clone(), self.decode(&file, &id))).collect())
    }

    /// In order.
    pub(crate) fn ids(&self) -> Result<Vec<String>, BackupError> {
        let mut ids = self.medium.list(BACKUPS)?;
        ids.retain(|id| manifest::time_of(id).is_some());
        ids.sort();
        Ok(ids)
    }

    pub(crate) fn segment(&self, hash: &Hash) -> Result<Vec<u8>, BackupError> {
        let name = segment::file_name(hash);
        let file = self.medium.get(&name)?.ok_or_else(|| self.damaged(&name, "it is missing"))?;
        segment::unpack(&file, hash).ok_or_else(|| self.damaged(&name, "its checksum does not match"))
    }

    pub(crate) fn damaged(&self, name: &str, cause: impl ToString) -> BackupError {
        BackupError::Damaged { file: self.location.file(name), cause: cause.to_string() }
    }

    /// Does something with each item: several at once in a bucket, where most of the time goes to waiting.
    pub(crate) fn each<I: Sync, T: Send>(
        &self,
        items: &[I],
        work: impl Fn(&I) -> Result<T, BackupError> + Sync,
    ) -> Result<Vec<T>, BackupError> {
        let all = |items: &[I]| items.iter().map(&work).collect::<Result<Vec<_>, _>>();
        if !self.medium.is_remote() || items.len() < 2 {
            return all(items);
        }
        std::thread::scope(|scope| {
            let shares = items.chunks(items.len().div_ceil(REMOTE_LANES));
            let lanes: Vec<_> = shares.map(|share| scope.spawn(|| all(share))).collect();
            let done =
                lanes.into_iter().map(|lane| lane.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
            Ok(done.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
        })
    }

    fn decode(&self, file: &[u8], id: &str) -> Result<Backup, BackupError> {
        Backup::decode(file, id).map_err(|error| match error {
            Unreadable::Damaged(cause) => self.damaged(&manifest::file_name(id), cause),
            Unreadable::Newer => {
                BackupError::Failed(format!("a later worldd made the backup {id}; upgrade worldd to read it"))
            }
        })
    }
}
