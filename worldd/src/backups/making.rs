//! Making backups, and listing them.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use worldd_backup::{Backup, BackupError, Contents, Location, Retention, S3Access, Vault};

use super::{Backups, files, invalid, refusal, time_text};
use crate::Error;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BackupRequest {
    pub target: Option<String>,
    pub s3: Option<S3Access>,
    /// Whether it holds the server's keys.
    pub keys: bool,
    /// Whether to read back what a bucket has already, too.
    pub check: bool,
    /// With none, nothing is pruned.
    pub keep: Option<Retention>,
}

impl Backups {
    pub fn back_up(&self, request: &BackupRequest) -> Result<Value, Error> {
        let vault = self.target(request.target.as_deref(), request.s3.as_ref())?;
        self.work(&self.writing, |database| {
            let (origin, holder) = (files::origin(&self.data)?, files::holder(&self.data)?);
            let contents = Contents {
                database: &**database,
                files: files::games(&self.data)?,
                keys: request.keys.then(|| files::keys(&self.data)).transpose()?,
                origin: &origin,
                holder: &holder,
                checks_all: request.check,
            };
            let written = vault.back_up(contents, &|| self.proceed()).map_err(refusal)?;
            self.handle.telemetry.backed_up_at.set(written.backup.time());
            let mut answer = summary(&written.backup);
            (answer["added_bytes"], answer["rewritten"]) =
                (written.added_bytes.into(), written.rewritten.into());

            // The backup stands, whatever comes of this.
            let pruned = request.keep.map(|keep| vault.prune(&origin, &holder, keep, &|| self.proceed()));
            (answer["pruned"], answer["prune_error"]) = match pruned.transpose() {
                Ok(pruned) => (json!(pruned.map(|it| it.backups).unwrap_or_default()), Value::Null),
                Err(error @ BackupError::Damaged { .. }) => {
                    (json!([]), format!("{error}; remove the manifest of the backup that has it").into())
                }
                Err(error) => (json!([]), error.to_string().into()),
            };
            Ok(answer)
        })
    }

    /// The backups in a place, or else in the configured one, and how the schedule is doing.
    pub fn list(&self, source: Option<&str>) -> Result<Value, Error> {
        let mut answer = match source.or(self.config.target.as_deref()) {
            Some(source) => list(&self.vault(Some(source), None)?, false)?,
            None => json!({"source": null, "backups": [], "unreadable": []}),
        };
        answer["schedule"] = self.schedule.describe();
        Ok(answer)
    }

    /// A place that may be written to.
    pub(super) fn target(&self, named: Option<&str>, access: Option<&S3Access>) -> Result<Vault, Error> {
        let vault = self.vault(named, access)?;
        match vault.location() {
            Location::Folder(path) if is_within(path, &self.data.0) => Err(invalid(format!(
                "{} is in the data folder, and would be lost with it; keep backups elsewhere",
                path.display()
            ))),
            _ => Ok(vault),
        }
    }
}

/// Oldest first. With `check`, all that they hold is read, and those with damage count as unreadable.
pub fn list(vault: &Vault, check: bool) -> Result<Value, Error> {
    let mut all = vault.list().map_err(refusal)?;
    if check {
        let sound: Vec<_> = all.values().flatten().collect();
        let damage = vault.check(&sound, &|| Ok(())).map_err(refusal)?;
        let damaged = sound.iter().zip(damage).filter_map(|(it, damage)| Some((it.id.clone(), Err(damage?))));
        all.extend(damaged.collect::<Vec<_>>());
    }
    let unreadable =
        all.iter().filter_map(|(id, it)| Some(json!({"id": id, "cause": it.as_ref().err()?.to_string()})));
    Ok(json!({
        "source": vault.location().to_string(),
        "backups": all.values().flatten().map(summary).collect::<Vec<_>>(),
        "unreadable": unreadable.collect::<Vec<_>>(),
    }))
}

fn summary(backup: &Backup) -> Value {
    json!({
        "id": backup.id,
        "time": time_text(backup.millis),
        "origin": backup.origin,
        "worlds": backup.worlds.keys().collect::<Vec<_>>(),
        "bytes": backup.parts().fold(0, |sum: u64, part| sum.saturating_add(part.bytes)),
        "keys": backup.keys.is_some(),
        "damaged": backup.damaged,
    })
}

/// `path` need not exist yet.
fn is_within(path: &Path, folder: &Path) -> bool {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let nearest = path.ancestors().find_map(|path| path.canonicalize().ok());
    nearest.zip(folder.canonicalize().ok()).is_some_and(|(path, folder)| path.starts_with(folder))
}
