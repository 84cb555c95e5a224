//! Which SlateDB a name stands for, and clearing away those that none does.
//!
//! A name is an object that holds an id, so one write makes a world, replaces it or takes it away. That write names what it
//! replaces, so a host that was held up can't undo what another has done since. For that, a deletion leaves an empty object.

use std::time::{Duration, SystemTime};

use futures_util::TryStreamExt;
use object_store::{Error, ObjectMeta, ObjectStoreExt, PutMode, UpdateVersion};
use serde::{Deserialize, Serialize};
use slatedb::admin::Admin;
use uuid::Uuid;
use worldd_chunk_store::{Damage, StoreError};

use crate::pin::PIN;
use crate::{Bucket, Claim, META};

const NAMES: &str = "worlds";

/// Ids that have lost their name or are about to, and those that have yet to get one. Each holds that name.
const TRASH: &str = "trash";
const DRAFTS: &str = "drafts";

/// A copy that is not finished by then was cut short.
const DRAFT_LIFE: Duration = Duration::from_hours(24);

/// For work that takes a request for each object.
const LONG_PATIENCE: Duration = Duration::from_mins(10);

/// One SlateDB.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DbId(Uuid);

impl DbId {
    pub fn random() -> Self {
        Self(Uuid::new_v4())
    }

    pub fn path(self) -> String {
        format!("data/{}", self.0)
    }

    pub fn in_cache(self) -> u64 {
        self.0.as_u64_pair().0 ^ self.0.as_u64_pair().1
    }
}

impl Bucket {
    /// The names of the worlds, sorted.
    pub fn worlds(&self) -> Result<Vec<String>, StoreError> {
        let listed = self.list(NAMES)?;
        let names = listed
            .iter()
            .filter(|object| object.size > 0)
            .filter_map(|object| object.location.filename())
            .filter(|name| *name != META);
        let mut names: Vec<_> = names.map(String::from).collect();
        names.sort_unstable();
        Ok(names)
    }

    /// Whether there is a world of this name.
    pub fn has_world(&self, name: &str) -> Result<bool, StoreError> {
        Ok(self.find(name)?.is_some())
    }

    pub(crate) fn find(&self, name: &str) -> Result<Option<DbId>, StoreError> {
        Ok(self.look_up(name)?.0)
    }

    /// Fails if the name is another's.
    pub(crate) fn give_name(&self, name: &str, id: DbId) -> Result<(), StoreError> {
        match self.look_up(name)? {
            (None, condition) => self.write_name(name, Some(id), condition),
            _ => Err(taken(name)),
        }
    }

    /// Gives a name to another SlateDB, or to none.
    pub(crate) fn rename(&self, name: &str, new: Option<DbId>, claim: &dyn Claim) -> Result<(), StoreError> {
        let (old, condition) = self.look_up(name)?;
        claim.check()?;
        old.map(|old| self.put(&format!("{TRASH}/{}", old.0), name.to_owned().into())).transpose()?;
        self.write_name(name, new, condition)
    }

    /// Also gives the condition for a write in its place.
    fn look_up(&self, name: &str) -> Result<(Option<DbId>, PutMode), StoreError> {
        let read = async {
            let found = self.objects.get(&format!("{NAMES}/{name}").into()).await?;
            let version =
                UpdateVersion { e_tag: found.meta.e_tag.clone(), version: found.meta.version.clone() };
            Ok((found.bytes().await?, PutMode::Update(version)))
        };
        let (text, condition) = match self.wait(read)? {
            Err(Error::NotFound { .. }) => return Ok((None, PutMode::Create)),
            found => found.map_err(|error| self.failure(error))?,
        };
        let id = (!text.is_empty()).then(|| Uuid::try_parse_ascii(text.trim_ascii())).transpose();
        Ok((id.map_err(|cause| Damage::new(format!("world {name:?}"), cause))?.map(DbId), condition))
    }

    fn write_name(&self, name: &str, id: Option<DbId>, condition: PutMode) -> Result<(), StoreError> {
        let (path, text) =
            (format!("{NAMES}/{name}").into(), id.map(|id| id.0.to_string()).unwrap_or_default());
        match self.wait(self.objects.put_opts(&path, text.into(), condition.into()))? {
            // A write that is tried again may find itself.
            Err(Error::AlreadyExists { .. } | Error::Precondition { .. }) => {
                (self.find(name)? == id).then_some(()).ok_or_else(|| taken(name))
            }
            put => put.map(drop).map_err(|error| self.failure(error)),
        }
    }

    /// Has `make` fill a new SlateDB and name it. What it leaves unfinished is cleared away in the end.
    pub(crate) fn draft(
        &self,
        name: &str,
        make: impl FnOnce(DbId) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        let id = DbId::random();
        let marker = format!("{DRAFTS}/{}", id.0);
        self.put(&marker, name.to_owned().into())?;
        make(id).map(|()| _ = self.remove(&marker))
    }

    pub(crate) fn admin(&self, id: DbId) -> Admin {
        Admin::builder(id.path(), self.objects.clone()).build()
    }

    /// Any number of hosts may do this at once.
    pub(crate) fn tidy(&self, proceed: &dyn Fn() -> bool) -> Result<(), StoreError> {
        let is_old =
            |draft: &ObjectMeta| SystemTime::from(draft.last_modified) + DRAFT_LIFE < SystemTime::now();
        let mut markers = self.list(TRASH)?;
        markers.extend(self.list(DRAFTS)?.into_iter().filter(is_old));
        // A fork that goes may free its original.
        loop {
            let count = markers.len();
            for marker in std::mem::take(&mut markers).into_iter().take_while(|_| proceed()) {
                if !self.clear_away(&marker)? {
                    markers.push(marker);
                }
            }
            if markers.len() == count {
                return Ok(());
            }
        }
    }

    /// False if it is still in use.
    fn clear_away(&self, marker: &ObjectMeta) -> Result<bool, StoreError> {
        let id = marker.location.filename().and_then(|id| Uuid::try_parse(id).ok()).map(DbId);
        let Some((id, name)) = id.zip(self.get(marker.location.as_ref())?) else { return Ok(true) };
        if self.find(&String::from_utf8_lossy(&name))? == Some(id) {
            return Ok(false);
        }
        let admin = self.admin(id);
        let manifest = self.call(admin.read_manifest(None))?;
        // A fork's checkpoint has no end.
        let is_in_use = manifest.iter().flat_map(|it| it.checkpoints()).any(|checkpoint| {
            let is_pin = checkpoint.name.as_deref() == Some(PIN);
            checkpoint.expire_time.is_none_or(|end| is_pin && SystemTime::from(end) > SystemTime::now())
        });
        if !is_in_use {
            self.wait_for(LONG_PATIENCE, admin.delete_db(true))?.map_err(|error| self.explain(&error))?;
            self.remove(marker.location.as_ref())?;
        }
        Ok(!is_in_use)
    }

    fn list(&self, folder: &str) -> Result<Vec<ObjectMeta>, StoreError> {
        self.wait(async { self.objects.list(Some(&folder.into())).try_collect().await })?
            .map_err(|error| self.failure(error))
    }
}

pub fn taken(name: &str) -> StoreError {
    StoreError::Refused(format!("there is a world named {name:?} already"))
}
