//! Going on after a failed write.

use std::process::Command;
use std::sync::mpsc::channel;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::*;

const AT: ChunkPos = ChunkPos::new(0, 0, 0);

fn put(key: u8, bytes: usize) -> Batch {
    let noise = (0..bytes as u32).map(|index| crc32c::crc32c(&index.to_le_bytes()) as u8).collect();
    Batch { puts: vec![(vec![key], noise)], ..Batch::default() }
}

fn has(engine: &dyn Engine, key: u8) -> bool {
    engine.view().get(&[key]).unwrap().is_some()
}

#[test]
fn earlier_worlds_are_fenced_but_still_read() {
    let folder = tempfile::tempdir().unwrap();
    let rocks = RocksDatabase::open(folder.path()).unwrap();
    for database in [&rocks as &dyn Database, &MemoryDatabase::default()] {
        let (old, values) = (WorldStore::create(database, "main", meta()).unwrap(), database.meta());
        old.commit(&commit_of(&[(AT, 1)], &[])).unwrap();
        let room = old.fork(None).unwrap();
        room.commit(&commit_of(&[(AT, 2)], &[])).unwrap();
        database.reopen().unwrap();

        assert!(old.commit(&commit_of(&[(AT, 3)], &[])).is_err() && old.fork(Some("copy")).is_err());
        assert!(room.commit(&commit_of(&[(AT, 3)], &[])).is_err() && mark_at(&room, AT).is_err());
        assert_eq!(mark_at(&old, AT), Ok(Some(1)));
        // With a number used again, one of these would show what the room wrote.
        (0..4).for_each(|_| assert_eq!(records(&*database.scratch().unwrap()), []));
        let new = WorldStore::open(database, "main").unwrap().unwrap();
        new.commit(&commit_of(&[(AT, 4)], &[])).unwrap();
        database.tidy(&|| true).unwrap();
        assert_eq!([&old, &new].map(|world| mark_at(world, AT).unwrap()), [Some(4); 2]);
        values.write(put(1, 1)).unwrap();
        assert!(has(&*values, 1));
    }
    assert!(matches!(RocksDatabase::open(folder.path()), Err(StoreError::Locked(_))));
    assert!(rocks.free_bytes().unwrap() > 0);
}

#[test]
fn a_scan_that_is_stuck_fails_and_holds_nothing_up() {
    let folder = tempfile::tempdir().unwrap();
    let (database, world) = create(folder.path());
    world.commit(&commit_of(&[(AT, 1)], &[])).unwrap();
    let ((stuck, is_stuck), (reopened, is_reopened)) = (channel(), channel());
    let scan = std::thread::spawn(move || {
        world.read().verify(&mut |_, _| {
            _ = stuck.send(());
            _ = is_reopened.recv();
            Ok(())
        })
    });
    is_stuck.recv().unwrap();
    database.reopen().unwrap();
    drop::<std::sync::mpsc::Sender<()>>(reopened);
    assert!(matches!(scan.join().unwrap(), Err(StoreError::Engine(_))));
}

/// A limit on the size of files holds for a whole process, so this runs itself in another.
#[test]
fn a_full_disk_leaves_it_readable_until_there_is_room() {
    if std::env::var_os("ALONE").is_none() {
        let mut alone = Command::new("sh");
        alone.args(["-c", "trap '' XFSZ; exec \"$0\" a_full_disk_leaves"]).env("ALONE", "1");
        let output = alone.arg(std::env::current_exe().unwrap()).output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        return assert!(text.contains(" 1 passed"), "{text}");
    }
    let most = getrlimit(Resource::Fsize).maximum;
    let limit = |bytes| setrlimit(Resource::Fsize, Rlimit { current: bytes, maximum: most }).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let database = RocksDatabase::open(folder.path()).unwrap();
    let (world, values) = (database.create("main", put(1, 50_000)).unwrap(), database.meta());
    limit(Some(80_000));
    assert!(world.write(put(2, 50_000)).is_err(), "the log ends within this one");
    limit(Some(0));

    assert!(database.reopen().is_err());
    let (opened, moment) = (database.open("main").unwrap().unwrap(), database.moment().unwrap());
    (0..8).for_each(|_| assert!(database.reopen().is_err()));
    assert!(has(&*world, 1) && has(&*opened, 1) && moment.worlds["main"].get(&[1]).unwrap().is_some());
    assert!(opened.write(put(3, 1)).is_err() && values.write(put(3, 1)).is_err());
    assert!(fs::read_dir(folder.path().join("rocksdb")).unwrap().count() < 20, "attempts leave files behind");

    limit(most);
    database.reopen().unwrap();
    assert!(opened.write(put(3, 1)).is_err());
    database.open("main").unwrap().unwrap().write(put(4, 1)).unwrap();
    values.write(put(4, 1)).unwrap();
    drop((database, world, values, opened, moment));
    let world = RocksDatabase::open(folder.path()).unwrap().open("main").unwrap().unwrap();
    assert_eq!([1, 2, 3, 4].map(|key| has(&*world, key)), [true, false, false, true]);
}

#[test]
fn a_failed_write_in_memory_is_lost_or_stored_as_asked() {
    for fault in [Fault::Lost, Fault::Stored] {
        let database = MemoryDatabase::default();
        let world = database.create("main", put(1, 1)).unwrap();
        database.fail_writes(Some(fault));
        assert!(world.write(put(2, 1)).is_err() && world.write(put(3, 1)).is_err());
        assert!(database.reopen().is_err() && has(&*world, 1));
        database.fail_writes(None);
        assert!(database.meta().write(put(1, 1)).is_err());
        database.reopen().unwrap();
        database.open("main").unwrap().unwrap().write(put(4, 1)).unwrap();
        assert_eq!([2, 3, 4].map(|key| has(&*world, key)), [fault == Fault::Stored, false, true]);
    }
}
