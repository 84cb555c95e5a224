//! Backups in a real folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use tempfile::TempDir;
use worldd_backup::*;
use worldd_chunk_store::*;
use worldd_voxel::*;

type Everything = BTreeMap<String, Vec<(Vec<u8>, Vec<u8>)>>;

const GO: Proceed<'_> = &|| Ok(());
const NEWEST: Retention = Retention { last: 1, days: 0, weeks: 0 };

/// Stores chunks of noise along a line.
fn build(database: &dyn Database, name: &str, along: std::ops::Range<i32>, seed: u64) {
    let meta = WorldMeta { block_states: 1, ..WorldMeta::default() };
    let world = WorldStore::open(database, name).unwrap();
    let world = world.unwrap_or_else(|| WorldStore::create(database, name, meta.clone()).unwrap());
    let chunk = |x: i32| {
        let noise = |cell: usize| {
            xxhash_rust::xxh3::xxh3_64_with_seed(&[x, cell as i32].map(i32::to_le_bytes).concat(), seed)
        };
        let slots = std::array::from_fn(|cell| noise(cell) as u8 & 15);
        let chunk = Chunk::from_slots(&(0..16).map(StateId).collect::<Vec<_>>(), &slots).unwrap();
        (ChunkPos::new(x, 0, 0), Snapshot::new(chunk).into())
    };
    world.commit(&Commit { edited: along.map(chunk).collect(), ..Commit::new(meta) }).unwrap();
}

fn start(chunks: i32) -> (TempDir, Vault, MemoryDatabase) {
    let (folder, database) = (TempDir::new().unwrap(), MemoryDatabase::default());
    build(&database, "main", 0..chunks, 1);
    let vault = Vault::new(Location::Folder(folder.path().into()), &S3Access::default()).unwrap();
    (folder, vault, database)
}

fn back_up(
    vault: &Vault,
    database: &dyn Database,
    who: &str,
    proceed: Proceed<'_>,
) -> Result<Written, BackupError> {
    let contents =
        Contents { database, files: [].into(), keys: None, origin: who, holder: who, checks_all: false };
    vault.back_up(contents, proceed)
}

fn records(view: &dyn View) -> Vec<(Vec<u8>, Vec<u8>)> {
    let mut records = Vec::new();
    let mut keep = |key: &[u8], value: &[u8]| {
        records.push((key.to_vec(), value.to_vec()));
        Ok(())
    };
    view.scan(ALL_KEYS, &mut keep).map(|()| records).unwrap()
}

fn everything(database: &dyn Database) -> Everything {
    database.moment().unwrap().worlds.into_iter().map(|(name, view)| (name, records(&*view))).collect()
}

fn restored(vault: &Vault, backup: &Backup) -> Result<Everything, BackupError> {
    let database = MemoryDatabase::default();
    for (name, part) in &backup.worlds {
        vault.load(part, &*database.create(name, Batch::default())?, GO)?;
    }
    Ok(everything(&database))
}

fn files(folder: &Path, kind: &str) -> Vec<PathBuf> {
    fs::read_dir(folder.join(kind)).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// Fails at a step, counted from 0.
fn until(step: u32) -> impl Fn() -> Result<(), BackupError> + Sync {
    let steps = AtomicU32::new(0);
    move || {
        if steps.fetch_add(1, Ordering::Relaxed) < step {
            Ok(())
        } else {
            Err(BackupError::Failed("cut".into()))
        }
    }
}

#[test]
fn a_change_or_a_fork_adds_little_and_each_backup_stays_whole() {
    let (_folder, vault, database) = start(3000);
    let (first, then) = (back_up(&vault, &database, "a", GO).unwrap(), everything(&database));
    database.open("main").unwrap().unwrap().fork(Some("copy")).unwrap();
    build(&database, "copy", 1000..1001, 2);
    build(&database, "main", -1..0, 2);
    let second = back_up(&vault, &database, "a", GO).unwrap();
    assert!(first.added_bytes > 6_000_000 && second.added_bytes < 600_000, "{second:?}");
    assert!(restored(&vault, &first.backup).unwrap() == then);
    assert!(restored(&vault, &second.backup).unwrap() == everything(&database));

    let view = vault.view(&first.backup.worlds["main"]);
    assert!(records(&*view) == then["main"]);
    for (key, value) in &then["main"] {
        assert_eq!((view.get(key), view.get(&[key, &[0][..]].concat())), (Ok(Some(value.clone())), Ok(None)));
    }
}

#[test]
fn what_is_written_during_a_backup_is_in_no_part_of_it() {
    let (folder, vault, _) = start(0);
    let database = RocksDatabase::open(&folder.path().join("store")).unwrap();
    ["main", "other"].into_iter().for_each(|name| build(&database, name, 0..300, 1));
    let (before, steps) = (everything(&database), AtomicU32::new(0));
    let meddle = || {
        if steps.fetch_add(1, Ordering::Relaxed) == 0 {
            let fork = database.open("main")?.unwrap().fork(None)?;
            build(&database, "main", 250..350, 2);
            database.meta().write(Batch { puts: vec![(vec![1], vec![1])], ..Batch::default() })?;
            database.delete("other")?;
            drop(fork);
            database.tidy(&|| true)?;
        }
        Ok(())
    };
    let backup = back_up(&vault, &database, "a", &meddle).unwrap().backup;
    assert!(everything(&database) != before && restored(&vault, &backup).unwrap() == before);
    assert_eq!(backup.meta.records, 0);
}

#[test]
fn a_backup_or_a_pruning_that_is_cut_short_spoils_nothing() {
    let (folder, vault, database) = start(300);
    let mut kept =
        BTreeMap::from([(back_up(&vault, &database, "a", GO).unwrap().backup.id, everything(&database))]);
    let check = |kept: &BTreeMap<String, Everything>| {
        let listed = vault.list().unwrap();
        listed
            .iter()
            .for_each(|(id, it)| assert!(restored(&vault, it.as_ref().unwrap()).unwrap() == kept[id]));
        listed.len()
    };
    build(&database, "main", 0..300, 2);
    let second = (0..).find_map(|step| {
        assert_eq!(check(&kept), 1);
        back_up(&vault, &database, "a", &until(step)).ok()
    });
    kept.insert(second.unwrap().backup.id, everything(&database));
    fs::write(folder.path().join("segments/.partial-1"), "left by a crash").unwrap();
    fs::write(folder.path().join("segments/notes.txt"), "somebody else's").unwrap();
    let cuts = (0..).take_while(|step| vault.prune("a", "a", NEWEST, &until(*step)).is_err());
    assert!(cuts.filter(|_| check(&kept) > 0).count() > 1);
    assert_eq!(check(&kept), 1);

    let (fresh, alone, _) = start(0);
    back_up(&alone, &database, "a", GO).unwrap();
    assert_eq!(files(folder.path(), "segments").len(), files(fresh.path(), "segments").len() + 1);
    assert!(folder.path().join("segments/notes.txt").exists());
}

#[test]
fn damage_to_any_file_is_found_and_the_next_backup_mends_a_segment() {
    let (folder, vault, database) = start(200);
    let backup = back_up(&vault, &database, "a", GO).unwrap().backup;
    let spoilers: [fn(&Path, &[u8]); 4] = [
        |path, _| fs::remove_file(path).unwrap(),
        |path, bytes| fs::write(path, &bytes[..bytes.len() - 3]).unwrap(),
        |path, bytes| fs::write(path, [&bytes[..20], &[bytes[20] ^ 1], &bytes[21..]].concat()).unwrap(),
        |path, _| fs::write(path, "").unwrap(),
    ];
    let manifest = files(folder.path(), "backups").remove(0);
    for (path, spoil) in
        files(folder.path(), "segments").iter().flat_map(|path| spoilers.map(|spoil| (path, spoil)))
    {
        spoil(path, &fs::read(path).unwrap());
        let error = restored(&vault, &backup).unwrap_err();
        assert!(error.to_string().contains(path.to_str().unwrap()), "{error}");
        assert_eq!(vault.check(&[&backup], GO).unwrap(), [Some(error)]);
        back_up(&vault, &database, "a", GO).unwrap();
        assert_eq!(vault.check(&[&backup], GO).unwrap(), [None]);
    }
    let (bytes, count) = (fs::read(&manifest).unwrap(), vault.list().unwrap().len());
    for spoil in &spoilers[1..] {
        spoil(&manifest, &bytes);
        assert!(matches!(vault.list().unwrap()[&backup.id], Err(BackupError::Damaged { .. })));
        assert!(vault.prune("a", "a", NEWEST, GO).is_err() && vault.list().unwrap().len() == count);
    }

    let json =
        String::from_utf8(bytes).unwrap().lines().next().unwrap().replace("\"format\":1", "\"format\":2");
    let sum = hex::encode(ring::digest::digest(&ring::digest::SHA256, json.as_bytes()));
    fs::write(&manifest, format!("{json}\n{sum}\n")).unwrap();
    assert!(vault.list().unwrap()[&backup.id].as_ref().unwrap_err().to_string().contains("upgrade worldd"));
}

#[test]
fn pruning_spares_another_folders_backups_and_gives_way_to_one_under_way() {
    let (folder, vault, database) = start(100);
    let theirs = back_up(&vault, &database, "b", GO).unwrap().backup;
    let then = everything(&database);
    build(&database, "main", 0..100, 2);
    let is_refused = || {
        assert!(matches!(vault.prune("b", "b", NEWEST, GO), Err(BackupError::Busy(_))));
        Ok(())
    };
    let first = back_up(&vault, &database, "a", &is_refused).unwrap().backup;
    back_up(&vault, &database, "a", GO).unwrap();
    // That of a process that died long ago.
    fs::write(folder.path().join("leases").join("0".repeat(32)), "pruning 1000").unwrap();
    let waits = || {
        assert!(matches!(back_up(&vault, &database, "b", GO), Err(BackupError::Busy(_))));
        Ok(())
    };
    assert_eq!(vault.prune("a", "a", NEWEST, &waits).unwrap().backups, [first.id]);
    assert!(vault.list().unwrap().len() == 2 && restored(&vault, &theirs).unwrap() == then);
}
