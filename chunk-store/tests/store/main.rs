//! Worlds in a real RocksDB.

mod engines;
mod nodes;
mod reopening;
mod upkeep;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use worldd_chunk_store::*;
use worldd_voxel::*;

use self::engines::{commit_of, mark_at, marked, meta, records};

/// Where the database of a test in `engines` is.
struct Place(tempfile::TempDir);

impl Place {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn open(&self) -> Arc<dyn Database> {
        Arc::new(RocksDatabase::open(self.0.path()).unwrap())
    }
}

fn create(folder: &Path) -> (RocksDatabase, WorldStore) {
    let database = RocksDatabase::open(folder).unwrap();
    let world = WorldStore::create(&database, "main", meta()).unwrap();
    (database, world)
}

fn reopen(folder: &Path) -> Result<WorldStore, StoreError> {
    Ok(WorldStore::open(&RocksDatabase::open(folder)?, "main")?.unwrap())
}

fn largest_file(folder: &Path, extension: &str) -> PathBuf {
    let files = fs::read_dir(folder.join("rocksdb")).unwrap().map(|entry| entry.unwrap().path());
    let files = files.filter(|path| path.extension().is_some_and(|found| found == extension));
    files.max_by_key(|path| path.metadata().unwrap().len()).unwrap()
}

#[test]
fn a_flipped_byte_in_the_log_refuses_to_open_until_it_is_repaired() {
    let folder = tempfile::tempdir().unwrap();
    let pos = |x| ChunkPos::new(x, 0, 0);
    {
        let (_, world) = create(folder.path());
        (0..40).for_each(|x| world.commit(&commit_of(&[(pos(x), x as usize)], &[])).unwrap());
    }
    let log = largest_file(folder.path(), "log");
    let sound = fs::read(&log).unwrap();
    // Every byte of more than one record, so its length and its checksum too.
    for place in sound.len() / 2..sound.len() / 2 + sound.len() / 30 {
        let mut bytes = sound.clone();
        bytes[place] ^= [0x40, 0x04, 0xff][place % 3];
        fs::write(&log, &bytes).unwrap();
        let error = reopen(folder.path()).err().unwrap_or_else(|| panic!("byte {place} went unnoticed"));
        assert!(error.to_string().contains("worldd repair"), "{error}");
        assert_eq!(fs::read(&log).unwrap(), bytes);
    }

    let aside = RocksDatabase::repair(folder.path()).unwrap().set_aside.unwrap();
    assert!(aside.join(log.file_name().unwrap()).exists());
    let world = reopen(folder.path()).unwrap();
    assert_eq!((mark_at(&world, pos(10)), mark_at(&world, pos(39))), (Ok(Some(10)), Ok(None)));
    assert_eq!(world.read().verify(&mut |_, _| Ok(())).unwrap().damaged, 0);
}

#[test]
fn a_log_cut_in_its_last_commit_opens_without_it() {
    let folder = tempfile::tempdir().unwrap();
    let pos = |x| ChunkPos::new(x, 0, 0);
    {
        let (_, world) = create(folder.path());
        (0..2).for_each(|x| world.commit(&commit_of(&[(pos(x), 1)], &[])).unwrap());
    }
    let log = largest_file(folder.path(), "log");
    let bytes = fs::read(&log).unwrap();
    fs::write(&log, &bytes[..bytes.len() - 20]).unwrap();
    let world = reopen(folder.path()).unwrap();
    assert_eq!((mark_at(&world, pos(0)), mark_at(&world, pos(1))), (Ok(Some(1)), Ok(None)));
}

#[test]
fn a_flipped_byte_in_a_table_file_is_damage() {
    let folder = tempfile::tempdir().unwrap();
    let row: Vec<_> = (0..4000).map(|x| (ChunkPos::new(x, 0, 0), x as usize)).collect();
    {
        let (database, world) = create(folder.path());
        world.commit(&commit_of(&row, &[])).unwrap();
        database.flush().unwrap();
    }
    let table = largest_file(folder.path(), "sst");
    let mut bytes = fs::read(&table).unwrap();
    let middle = bytes.len() / 2;
    [middle, middle / 2].into_iter().for_each(|place| bytes[place] ^= 1);
    fs::write(&table, bytes).unwrap();
    let world = reopen(folder.path()).unwrap();
    let reads: Vec<_> =
        row.iter().map(|(pos, mark)| mark_at(&world, *pos).map(|found| found == Some(*mark))).collect();
    assert!(reads.iter().all(|read| matches!(read, Ok(true) | Err(StoreError::Damaged(_)))));
    assert!(reads.iter().any(Result::is_err));
    let verified = world.read().verify(&mut |_, _| Ok(())).unwrap();
    assert_eq!(verified.places.iter().filter(|damage| damage.place == "a table file").count(), 2);
    drop(world);

    // A repair keeps every chunk that read, and the store is sound again.
    assert_eq!(RocksDatabase::repair(folder.path()).unwrap().dropped["main"].damaged, verified.damaged);
    let world = reopen(folder.path()).unwrap();
    for ((pos, mark), read) in row.iter().zip(reads) {
        let kept = mark_at(&world, *pos).unwrap();
        assert!(kept == Some(*mark) || kept.is_none() && read.is_err(), "{pos}");
    }
    let verified = world.read().verify(&mut |_, _| Ok(())).unwrap();
    assert!(verified.damaged == 0 && (3000..4000).contains(&verified.chunks), "{verified:?}");
}

#[test]
fn a_store_that_rocksdb_would_take_for_an_emptier_one_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    {
        let (database, world) = create(folder.path());
        world.commit(&commit_of(&[(ChunkPos::default(), 1)], &[])).unwrap();
        database.flush().unwrap();
    }
    let file = |name: &str| folder.path().join("rocksdb").join(name);
    let manifest = file(fs::read_to_string(file("CURRENT")).unwrap().trim());
    let sound = fs::read(&manifest).unwrap();
    for place in 0..sound.len() {
        let mut bytes = sound.clone();
        bytes[place] ^= 0x10;
        fs::write(&manifest, bytes).unwrap();
        assert!(
            matches!(RocksDatabase::repair(folder.path()), Err(StoreError::BeyondRepair { .. })),
            "byte {place}"
        );
    }
    fs::write(&manifest, sound).unwrap();

    for (lost, mend) in
        [(file("CURRENT"), "worldd restore"), (largest_file(folder.path(), "log"), "worldd repair")]
    {
        fs::rename(&lost, file("away")).unwrap();
        (0..2).for_each(|_| assert!(reopen(folder.path()).err().unwrap().to_string().contains(mend)));
        fs::rename(file("away"), &lost).unwrap();
    }
    assert_eq!(mark_at(&reopen(folder.path()).unwrap(), ChunkPos::default()), Ok(Some(1)));
}

#[test]
fn a_second_opener_and_a_newer_store_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let first = create(folder.path());
    assert_eq!(reopen(folder.path()).err(), Some(StoreError::Locked(folder.path().into())));
    drop(first);
    fs::write(folder.path().join("format"), "2\r\n").unwrap();
    assert_eq!(reopen(folder.path()).err(), Some(StoreError::Newer { path: folder.path().into(), found: 2 }));
}
