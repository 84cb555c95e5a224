//! Copying worlds from one database to another. The source stays as it was, and each copy is read back and compared.

use std::sync::Arc;

use serde::Serialize;
use xxhash_rust::xxh3::Xxh3;

use crate::{Database, MetaStore, StoreError, WorldStore};

/// What a migration has done.
#[derive(Debug, Default, Serialize)]
pub struct Migrated {
    /// The worlds that are now in both.
    pub worlds: Vec<MigratedWorld>,
    /// What belongs to no world and was left behind, since the target has its own.
    pub left: Vec<&'static str>,
}

/// One of them.
#[derive(Debug, PartialEq, Serialize)]
#[allow(missing_docs)]
pub struct MigratedWorld {
    pub name: String,
    pub records: u64,
    pub bytes: u64,
    /// Of all its records.
    pub digest: String,
}

/// Copies one world and its regions, or with no name all that a database has. A world is there whole or not at all, and
/// one that the target has just so is passed over, so it is safe to repeat.
pub fn migrate(
    from: &Arc<dyn Database>,
    to: &Arc<dyn Database>,
    world: Option<&str>,
) -> Result<Migrated, StoreError> {
    let (source, target) = (MetaStore::new(from.clone()), MetaStore::new(to.clone()));
    let names = world.map_or_else(|| from.worlds(), |name| Ok(vec![name.into()]))?;
    let mut report = Migrated::default();
    for name in &names {
        let refused = |cause: String| StoreError::Refused(format!("the world {name} {cause}"));
        let _holds = (from.hold(name)?, to.hold(name)?);
        let original =
            WorldStore::open(&**from, name)?.ok_or_else(|| refused("is not in the source".into()))?;
        if let Some(damage) = original.read().verify(&mut |_, _| Ok(()))?.places.first() {
            return Err(refused(format!("must be mended first, with `worldd verify --repair`: {damage}")));
        }
        source.atomically(|source| source.recall_players(name))??;
        let (expected, is_new) = (summarize(name, &original)?, WorldStore::open(&**to, name)?.is_none());
        if is_new {
            let copy = WorldStore::scratch(&**to)?;
            original.dump(&mut |records| copy.load(records))?;
            copy.fork(Some(name))?;
        }
        if WorldStore::open(&**to, name)?.map(|copy| summarize(name, &copy)).transpose()?.as_ref()
            != Some(&expected)
        {
            if is_new {
                to.delete(name)?;
                return Err(StoreError::Engine(format!(
                    "the copy of {name} differed from it, and was removed"
                )));
            }
            return Err(refused("is in the target too, with other contents; delete it there first".into()));
        }
        report.worlds.push(expected);
    }
    report.left = target.take_over(&source, world)?;
    Ok(report)
}

fn summarize(name: &str, world: &WorldStore) -> Result<MigratedWorld, StoreError> {
    let (mut digest, mut records, mut bytes) = (Xxh3::new(), 0, 0);
    world.dump(&mut |some| {
        records += some.len() as u64;
        for part in some.iter().flat_map(|(key, value)| [key, value]) {
            bytes += part.len() as u64;
            digest.update(&(part.len() as u64).to_le_bytes());
            digest.update(part);
        }
        Ok(())
    })?;
    Ok(MigratedWorld { name: name.into(), records, bytes, digest: format!("{:032x}", digest.digest128()) })
}
