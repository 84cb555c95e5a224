//! Which backup a restore or a repair reads.

use std::collections::BTreeMap;

use worldd_backup::{Backup, Listing, Vault};
use worldd_chunk_store::{Cut, WorldReader};

use super::{invalid, refusal, time_text};
use crate::{Error, ErrorKind};

/// What is known of the backup that is wanted.
#[derive(Clone, Copy, Default)]
pub struct Wanted<'a> {
    pub id: Option<&'a str>,
    /// The time to go back to, in milliseconds since 1970.
    pub at: Option<u64>,
    pub world: Option<&'a str>,
    /// That of the data folder which asks.
    pub origin: Option<&'a str>,
}

/// The newest, or for a time the first one after it, whose history leads back.
pub fn choose(vault: &Vault, wanted: Wanted<'_>) -> Result<Backup, Error> {
    let mut all = listing(vault)?;
    let has_world = |backup: &Backup| wanted.world.is_none_or(|world| backup.worlds.contains_key(world));
    let lacks_world = |which: &str| {
        not_found(format!(
            "{which} has no world named {:?}; `worldd backups` lists them",
            wanted.world.unwrap_or_default()
        ))
    };
    if let Some(id) = wanted.id.map(str::trim) {
        let unknown =
            format!("there is no backup {id:.80?} in {}; `worldd backups` lists them", vault.location());
        let backup = all.remove(id).ok_or_else(|| not_found(unknown))?.map_err(refusal)?;
        return if has_world(&backup) { Ok(backup) } else { Err(lacks_world("that backup")) };
    }

    let origin = origin(&all, wanted)?;
    // One that can't be read may be the very one, so it is never passed over in silence.
    let own: Vec<_> = all
        .into_values()
        .filter(|it| it.as_ref().map_or(true, |it| Some(&it.origin) == origin.as_ref()))
        .collect();
    let is_later = |backup: &Backup| wanted.at.is_some_and(|at| backup.millis >= at);
    let (earlier, later) =
        own.split_at(own.iter().position(|it| it.as_ref().is_ok_and(is_later)).unwrap_or(own.len()));
    let unreadable = earlier.last().filter(|backup| backup.is_err());
    let mut nearest_first = unreadable.into_iter().chain(later.first()).chain(earlier.iter().rev());
    match nearest_first.find(|backup| backup.as_ref().map_or(true, has_world)) {
        Some(Ok(backup)) => Ok(backup.clone()),
        Some(Err(error)) => Err(advise(refusal(error.clone()))),
        None => Err(lacks_world(&format!("what {} holds of that time", vault.location()))),
    }
}

/// The readable backups that have a world, newest first.
pub fn all_of(vault: &Vault, wanted: Wanted<'_>) -> Result<Vec<Backup>, Error> {
    if wanted.id.is_some() {
        return choose(vault, Wanted { world: None, ..wanted }).map(|backup| vec![backup]);
    }
    let all = vault.list().map_err(refusal)?;
    let origin = origin(&all, wanted)?;
    Ok(all.into_values().rev().flatten().filter(|backup| Some(&backup.origin) == origin.as_ref()).collect())
}

/// The first edit of a backup's world that is later than a time, if one is.
pub fn first_undone(reader: &WorldReader<'_>, world: &str, at: Option<u64>) -> Result<Option<u64>, Error> {
    match at.map(|at| reader.cut(at)).transpose()? {
        None | Some(Cut::AfterAll) => Ok(None),
        Some(Cut::Before(edit)) => Ok(Some(edit)),
        Some(Cut::Forgotten(since)) => Err(invalid(format!(
            "the next backup's history of {world} reaches back only to {}; pick an earlier backup as it is, with --backup",
            time_text(since.min(super::now_millis()))
        ))),
    }
}

/// Adds the mend to damage in a backup.
pub fn advise(error: Error) -> Error {
    match error.kind {
        ErrorKind::Damaged => Error::new(
            error.kind,
            format!("{error}. `worldd backups --check` says which backups are whole; pick one with --backup"),
        ),
        _ => error,
    }
}

pub fn listing(vault: &Vault) -> Result<Listing, Error> {
    let all = vault.list().map_err(refusal)?;
    if all.is_empty() {
        Err(not_found(format!("there is no backup in {}", vault.location())))
    } else {
        Ok(all)
    }
}

/// A daemon that starts on an emptied folder backs that up too, so of several folders' backups the newest is no safe guess.
fn origin(all: &Listing, wanted: Wanted<'_>) -> Result<Option<String>, Error> {
    let fitting =
        all.values().flatten().filter(|it| wanted.world.is_none_or(|world| it.worlds.contains_key(world)));
    let newest: BTreeMap<_, _> = fitting.map(|backup| (&*backup.origin, &*backup.id)).collect();
    match wanted.origin.filter(|own| newest.contains_key(own)) {
        None if newest.len() > 1 => Err(invalid(format!(
            "there are backups of {} data folders; pick one with --backup. The newest of each are {}",
            newest.len(),
            newest.into_values().take(20).collect::<Vec<_>>().join(", ")
        ))),
        own => Ok(own.or(newest.into_keys().next()).map(Into::into)),
    }
}

fn not_found(message: String) -> Error {
    Error::new(ErrorKind::NotFound, message)
}
