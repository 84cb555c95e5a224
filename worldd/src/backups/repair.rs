//! Mending a world's damaged records from its backups.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use worldd_backup::{Backup, S3Access, Vault};
use worldd_chunk_store::{Means, Rebuilt, RocksDatabase, StoreError, WorldReader, mend_values};
use worldd_host::world_name;

use super::choice::{Wanted, all_of, listing};
use super::{Backups, files, now_millis, stored_world, time_text};
use crate::data_dir::DataDir;
use crate::{Error, ErrorKind, World};

/// The folder for what a repair has overwritten.
const DAMAGED: &str = "damaged";

/// This many mended records are listed, and the rest counted.
const MAX_LISTED: usize = 1000;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RepairRequest {
    pub source: Option<String>,
    pub s3: Option<S3Access>,
    /// The id of the one backup to use.
    pub backup: Option<String>,
    /// Whether a chunk that no backup has may be generated afresh.
    pub regenerate: bool,
}

impl Backups {
    /// Mends what it can, and then verifies. The world is closed only while records are written.
    pub fn repair(&self, world: &str, request: &RepairRequest) -> Result<Value, Error> {
        let name = world_name(world)?;
        let source = request.source.as_deref().or(self.config.target.as_deref());
        let vault = source.map(|source| self.vault(Some(source), request.s3.as_ref())).transpose()?;
        self.work(&self.changing, |database| {
            let store = stored_world(database, &name)?;
            if let Err(StoreError::Damaged(damage)) = store.read().meta() {
                let mend = format!("bring the world back with `worldd restore SOURCE --world {name} --replace`");
                return Err(Error::new(ErrorKind::Damaged, format!("{damage}; {mend}")));
            }
            let holes = store.read().holes(&|| self.proceed())?;
            if holes.has_gaps {
                return Err(Error::new(
                    ErrorKind::Damaged,
                    "one of the store's files is damaged, and can't be mended in place. Stop the daemon, and run \
                     `worldd verify --repair` with --from and a backup that has every world, or with --regenerate",
                ));
            }
            self.check_writable()?;
            let backups = backups(vault.as_ref(), request, &self.data)?;
            let stamp = time_text(now_millis()).replace([':', '.'], "-");
            let kept = self.data.0.join(DAMAGED).join(format!("{name}-{stamp}.jsonl"));

            let views = backups.iter().map(|(vault, backup)| (backup.id.clone(), vault.view(&backup.meta)));
            let keep = |key: &[u8], value: &[u8]| set_aside(&kept, None, key, value);
            let means = Means { backups: &views.collect::<Vec<_>>(), regenerates: false, keep: &keep };
            let mut mended = mend_values(&*database.meta(), &means)?;
            if !holes.is_empty() {
                let (database, own, kept, regenerates) = (database.clone(), name.clone(), kept.clone(), request.regenerate);
                mended.extend(self.with_world_closed(&name, move || {
                    let readers = backups.iter().filter_map(|(vault, backup)| {
                        Some((backup.id.clone(), WorldReader::new(vault.view(backup.worlds.get(&own)?))))
                    });
                    let keep = |key: &[u8], value: &[u8]| set_aside(&kept, Some(&own), key, value);
                    let means = Means { backups: &readers.collect::<Vec<_>>(), regenerates, keep: &keep };
                    Ok(stored_world(&database, &own)?.mend(holes, &means)?)
                })?);
            }

            let world = World { backend: std::sync::Arc::new(self.handle.clone()), name: name.clone() };
            let mut answer = json!(world.verify()?);
            (answer["repaired"], answer["mended"]) = (mended.len().into(), json!(mended[..mended.len().min(MAX_LISTED)]));
            answer["kept"] = json!(kept.exists().then(|| kept.display().to_string()));
            Ok(answer)
        })
    }
}

/// What comes before a repair if RocksDB's own files are damaged. No process may have the store open.
pub fn rebuild(
    data: &DataDir,
    vault: Option<&Vault>,
    request: &RepairRequest,
) -> Result<Option<Rebuilt>, Error> {
    let backups = backups(vault, request, data)?;
    let find = |world: Option<&str>| {
        Ok(backups.iter().find_map(|(vault, backup)| {
            Some(vault.view(world.map_or(Some(&backup.meta), |world| backup.worlds.get(world))?))
        }))
    };
    Ok(RocksDatabase::rebuild(&data.store(), &find, request.regenerate)?)
}

/// Newest first. A place that is named must have some, or a slip of the finger would have chunks generated afresh.
fn backups(
    vault: Option<&Vault>,
    request: &RepairRequest,
    data: &DataDir,
) -> Result<Vec<(Vault, Backup)>, Error> {
    let Some(vault) = vault else { return Ok(Vec::new()) };
    request.source.as_ref().map(|_| listing(vault)).transpose()?;
    let origin = files::known_origin(data)?;
    let wanted = Wanted { id: request.backup.as_deref(), origin: origin.as_deref(), ..Wanted::default() };
    Ok(all_of(vault, wanted)?.into_iter().map(|backup| (vault.clone(), backup)).collect())
}

/// Adds a line to a file, and returns once that is durable.
fn set_aside(path: &Path, world: Option<&str>, key: &[u8], value: &[u8]) -> Result<(), StoreError> {
    let line =
        json!({"world": world, "key": hex::encode(key), "value": hex::encode(value)}).to_string() + "\n";
    let write = || {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        File::options().create(true).append(true).open(path)?.write_all(line.as_bytes())?;
        path.ancestors().take(3).try_for_each(|path| File::open(path)?.sync_all())
    };
    write().map_err(|error| {
        StoreError::Engine(format!("can't keep the damaged bytes in {}: {error}", path.display()))
    })
}
