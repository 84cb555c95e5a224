//! Worlds in a real RocksDB.

mod nodes;
mod reopening;
mod upkeep;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use worldd_chunk_store::*;
use worldd_voxel::*;

fn meta() -> WorldMeta {
    WorldMeta { generator: "void".into(), seed: u64::MAX, block_states: 1, ..WorldMeta::default() }
}

fn marked(mark: usize) -> Arc<Snapshot> {
    let mut chunk = Chunk::AIR;
    chunk.set(LocalPos::from_index(mark), StateId(1));
    Arc::new(Snapshot::new(chunk))
}

fn commit_of(edited: &[(ChunkPos, usize)], generated: &[(ChunkPos, usize)]) -> Commit {
    let chunks =
        |marks: &[(ChunkPos, usize)]| marks.iter().map(|(pos, mark)| (*pos, marked(*mark))).collect();
    let meta = WorldMeta { block_states: 2, ..meta() };
    let new_keys = vec!["stone".parse().unwrap()];
    Commit { new_keys, edited: chunks(edited), generated: chunks(generated), ..Commit::new(meta) }
}

fn mark_at(world: &WorldStore, pos: ChunkPos) -> Result<Option<usize>, StoreError> {
    let chunk = world.read().chunks(pos.column(), pos.y..=pos.y).pop().unwrap()?;
    Ok(chunk.and_then(|chunk| LocalPos::all().position(|at| chunk.get(at) == StateId(1))))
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
fn worlds_come_back_whole_and_apart() {
    let folder = tempfile::tempdir().unwrap();
    let places = [[-1, -1, -1], [-33, -128, 32], [1_875_000, 127, -1_875_000]].map(ChunkPos::from);
    {
        let (database, world) = create(folder.path());
        world.commit(&commit_of(&[(places[0], 0), (places[1], 1), (places[2], 2)], &[])).unwrap();
        let other = WorldStore::create(&database, "other", meta()).unwrap();
        other.commit(&commit_of(&[(places[0], 9)], &[])).unwrap();
        assert_eq!(database.worlds().unwrap(), ["main", "other"]);
    }
    let world = reopen(folder.path()).unwrap();
    assert_eq!(places.map(|pos| mark_at(&world, pos).unwrap()), [Some(0), Some(1), Some(2)]);
    assert_eq!(mark_at(&world, ChunkPos::new(-1, 0, -1)), Ok(None));
    assert_eq!(world.read().table().unwrap().id("stone"), Some(StateId(1)));
    assert_eq!(world.read().meta().unwrap().seed, u64::MAX);
    for (area, expected) in
        [(BlockBox::WORLD, 3), (BlockBox::new([-528, -2048, -1].into(), [-1, -1, 512].into()), 2)]
    {
        let mut found = 0;
        let mut count = |_, _: &Snapshot| {
            found += 1;
            Ok(())
        };
        world.read().scan(area, &mut count).unwrap();
        assert_eq!(found, expected);
    }
}

#[test]
fn a_generated_chunk_never_replaces_an_edited_one() {
    let folder = tempfile::tempdir().unwrap();
    let (_, world) = create(folder.path());
    let [earlier, same, fresh] = [0, 1, 2].map(|y| ChunkPos::new(0, y, 0));
    world.commit(&commit_of(&[(earlier, 1)], &[])).unwrap();
    world.commit(&commit_of(&[(same, 2)], &[(earlier, 7), (same, 7), (fresh, 7)])).unwrap();
    assert_eq!([earlier, same, fresh].map(|pos| mark_at(&world, pos).unwrap()), [Some(1), Some(2), Some(7)]);
}

#[test]
fn a_receipt_outlives_a_million_edits_and_then_goes() {
    let folder = tempfile::tempdir().unwrap();
    let (database, world) = create(folder.path());
    let (request, receipt) = (RequestKey([1; 16]), Receipt { edit: (1 << 20) - 1, changed: 3, skipped: 2 });
    let after = |edits| Commit::new(WorldMeta { edits, ..meta() });
    world.commit(&Commit { receipts: vec![(request, receipt)], ..after(receipt.edit) }).unwrap();
    world.commit(&after(receipt.edit + (1 << 20))).unwrap();
    assert_eq!(world.read().receipt(request), Ok(Some(receipt)));
    world.commit(&after(2 << 20)).unwrap();
    assert_eq!(records(&*database.open("main").unwrap().unwrap()).len(), 1, "only the settings are left");
}

fn records(engine: &dyn Engine) -> Vec<(Vec<u8>, Vec<u8>)> {
    let mut records = Vec::new();
    let mut keep = |key: &[u8], value: &[u8]| {
        records.push((key.to_vec(), value.to_vec()));
        Ok(())
    };
    engine.view().scan(&[][..]..&[255][..], &mut keep).unwrap();
    records
}

#[test]
fn a_damaged_or_lost_record_is_reported_and_kept() {
    let pos = ChunkPos::new(-1, 2, 3);
    for (from_end, lose, cause) in [(1, false, "checksum"), (1, true, "missing"), (2, false, "column -1,3")] {
        let folder = tempfile::tempdir().unwrap();
        let (database, world) = create(folder.path());
        world.commit(&commit_of(&[(pos, 5)], &[])).unwrap();
        let engine = database.open("main").unwrap().unwrap();
        let (key, mut value) = records(&*engine).into_iter().nth_back(from_end - 1).unwrap();
        value[2] ^= 1;
        let fault = match lose {
            true => Batch { deletions: vec![key], ..Batch::default() },
            false => Batch { puts: vec![(key, value)], ..Batch::default() },
        };
        engine.write(fault).unwrap();

        // With a damaged column record the chunk itself still reads, but one that is absent might have been lost.
        let unreadable = if from_end == 1 { pos } else { ChunkPos { y: 9, ..pos } };
        world.commit(&commit_of(&[], &[(unreadable, 7)])).unwrap();
        assert!(mark_at(&world, unreadable).unwrap_err().to_string().contains(cause));
        assert!(world.read().scan(BlockBox::WORLD, &mut |_, _| Ok(())).is_err());
        let report = world.read().verify(&mut |_, _| Ok(())).unwrap();
        assert_eq!((report.chunks, report.damaged), (1, 1));
        assert!(report.places[0].to_string().contains(cause));
    }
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

#[test]
fn a_crash_leaves_all_of_a_published_job_and_none_of_any_other() {
    let places: Vec<_> = (0..40).map(|x| ChunkPos::new(x, 0, 0)).collect();
    for published in [None, Some(1)] {
        let folder = tempfile::tempdir().unwrap();
        let (database, world) = create(folder.path());
        let mut commit = commit_of(&[], &[]);
        for (number, pos) in (0..).zip(&places) {
            let mut piece = Piece::default();
            piece.push(
                *pos,
                marked(7).encoded(),
                &Before::encode(&Snapshot::new(Chunk::AIR), &CellSet::FULL),
            );
            commit.staged.push((number, piece));
        }
        world.commit(&commit).unwrap();
        assert_eq!(mark_at(&world, places[0]), Ok(None));
        let meta = WorldMeta { published, ..commit.meta };
        let moved = published.map(|edit| (edit, 0)).into_iter().collect();
        world.commit(&Commit { moved, ..Commit::new(meta) }).unwrap();
        drop((database, world));

        let world = reopen(folder.path()).unwrap();
        world.recover().unwrap();
        assert!(places.iter().all(|pos| mark_at(&world, *pos) == Ok(published.map(|_| 7))));
        let mut records = 0;
        let verified = world
            .read()
            .verify(&mut |_, _| {
                records += 1;
                Ok(())
            })
            .unwrap();
        // The settings and a block key; and for each chunk itself, its column, its change and its piece's list.
        assert_eq!((verified.damaged, records), (0, if published.is_some() { 2 + 4 * 40 } else { 2 }));
        assert_eq!(world.read().meta().unwrap().published, None);
    }
}

#[test]
fn stored_light_goes_stale_with_an_edit_in_its_reach_whichever_is_committed_first() {
    let folder = tempfile::tempdir().unwrap();
    let (_database, world) = create(folder.path());
    let commit = |revision, edited: &[(ChunkPos, usize)], light: &[i32]| {
        let mut commit = commit_of(edited, &[(ChunkPos::new(9, 1, 0), 0)]);
        commit.meta.revision = revision;
        commit.light = light.iter().map(|x| (ColumnPos::new(*x, 0), 0, vec![*x as u8])).collect();
        world.commit(&commit).unwrap();
    };
    commit(1, &[], &[0, 1, 9]);
    commit(2, &[(ChunkPos::new(2, 100, -1), 5)], &[]);
    commit(3, &[], &[3, 4]);
    let light = [0, 1, 3, 4, 9].map(|x| world.read().light(ColumnPos::new(x, 0)));
    assert_eq!(light, [Some(vec![0]), None, None, Some(vec![4]), Some(vec![9])]);
}

#[test]
fn edits_are_found_by_time_across_gaps_and_swept_with_their_changes() {
    let folder = tempfile::tempdir().unwrap();
    let (_database, world) = create(folder.path());
    let (mut commit, pos) = (commit_of(&[], &[]), ChunkPos::new(1, 2, 3));
    (commit.meta.edits, commit.meta.history_from) = (9002, 1);
    for edit in (3..=9000).step_by(3) {
        let (author, kind) = (Author::Operator, EditKind::Edit);
        commit.edits.push((edit, EditRecord { author, time: 10 * edit, kind, cells: 1, chunks: vec![pos] }));
        commit.changes.push((
            pos,
            edit,
            Before::encode(&marked(1), &[LocalPos::from_index(1)].into_iter().collect()),
        ));
    }
    world.commit(&commit).unwrap();
    let since = [0, 30, 31, 60, 90_000, 90_001].map(|time| world.read().first_edit_since(time).unwrap());
    assert_eq!(since, [3, 3, 6, 6, 9000, 9003]);

    let (mut next, mut sweeps) = (Some(8996), 0);
    while let Some(newest) = next {
        let sweep = world.read().sweep(newest).unwrap();
        (next, sweeps) = (sweep.next, sweeps + 1);
        world.commit(&Commit { sweep, ..Commit::new(commit.meta.clone()) }).unwrap();
    }
    let mut records = 0;
    world
        .read()
        .verify(&mut |_, _| {
            records += 1;
            Ok(())
        })
        .unwrap();
    assert_eq!((sweeps, records), (2, 2 + 2 * 3));
}
