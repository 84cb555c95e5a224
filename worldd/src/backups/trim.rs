//! Dropping the stored chunks that are just as they are generated.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use worldd_host::world_name;

use super::terrain::Terrain;
use super::{Backups, stored_world};
use crate::{Error, ErrorKind};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrimRequest {
    /// Whether to count them, and drop none.
    pub dry_run: bool,
}

impl Backups {
    /// The world is closed only for the dropping, which takes a small part of the time.
    pub fn trim(&self, world: &str, request: &TrimRequest) -> Result<Value, Error> {
        let name = world_name(world)?;
        self.work(&self.changing, |database| {
            let store = stored_world(database, &name)?;
            let reader = store.read();
            let terrain = Terrain::of(&reader)?;
            if !terrain.is_known() {
                let message = format!(
                    "the generator {:?} is not built in, and may make other chunks one day, so {name} keeps all of its own",
                    reader.meta()?.generator
                );
                return Err(Error::new(ErrorKind::Conflict, message));
            }
            let surplus = reader.surplus(&|column, heights| terrain.generate(column, heights), &|| self.proceed())?;
            // Its snapshot would keep the dropped chunks on the disk.
            drop(reader);
            let (chunks, mut dropped, mut freed_bytes) = (surplus.stored, surplus.chunks, 0);
            if dropped > 0 && !request.dry_run {
                self.check_writable()?;
                let (before, database, own) = (store.disk_bytes(false)?, database.clone(), name.clone());
                dropped = self.with_world_closed(&name, move || Ok(stored_world(&database, &own)?.trim(&surplus)?))?;
                freed_bytes = before.saturating_sub(store.disk_bytes(true)?);
            }
            Ok(json!({"chunks": chunks, "dropped": dropped, "freed_bytes": freed_bytes}))
        })
    }
}
