//! What every engine must do. The bucket's tests include this file too, with a `Place` of their own.

use std::collections::BTreeMap;
use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use worldd_chunk_store::*;
use worldd_voxel::*;

use super::Place;

pub fn meta() -> WorldMeta {
    WorldMeta { generator: "void".into(), seed: u64::MAX, block_states: 1, ..WorldMeta::default() }
}

pub fn marked(mark: usize) -> Arc<Snapshot> {
    let mut chunk = Chunk::AIR;
    chunk.set(LocalPos::from_index(mark), StateId(1));
    Arc::new(Snapshot::new(chunk))
}

pub fn commit_of(edited: &[(ChunkPos, usize)], generated: &[(ChunkPos, usize)]) -> Commit {
    let chunks =
        |marks: &[(ChunkPos, usize)]| marks.iter().map(|(pos, mark)| (*pos, marked(*mark))).collect();
    let meta = WorldMeta { block_states: 2, ..meta() };
    let new_keys = vec!["stone".parse().unwrap()];
    Commit { new_keys, edited: chunks(edited), generated: chunks(generated), ..Commit::new(meta) }
}

pub fn mark_at(world: &WorldStore, pos: ChunkPos) -> Result<Option<usize>, StoreError> {
    let chunk = world.read().chunks(pos.column(), pos.y..=pos.y).pop().unwrap()?;
    Ok(chunk.and_then(|chunk| LocalPos::all().position(|at| chunk.get(at) == StateId(1))))
}

pub fn records(engine: &dyn Engine) -> Vec<(Vec<u8>, Vec<u8>)> {
    let mut records = Vec::new();
    let mut keep = |key: &[u8], value: &[u8]| {
        records.push((key.to_vec(), value.to_vec()));
        Ok(())
    };
    engine.view().scan(&[][..]..&[255][..], &mut keep).unwrap();
    records
}

fn create(place: &Place) -> (Arc<dyn Database>, WorldStore) {
    let database = place.open();
    let world = WorldStore::create(&*database, "main", meta()).unwrap();
    (database, world)
}

fn reopen(place: &Place) -> WorldStore {
    WorldStore::open(&*place.open(), "main").unwrap().unwrap()
}

#[test]
fn worlds_come_back_whole_and_apart() {
    let place = Place::new();
    let places = [[-1, -1, -1], [-33, -128, 32], [1_875_000, 127, -1_875_000]].map(ChunkPos::from);
    {
        let (database, world) = create(&place);
        world.commit(&commit_of(&[(places[0], 0), (places[1], 1), (places[2], 2)], &[])).unwrap();
        let other = WorldStore::create(&*database, "other", meta()).unwrap();
        other.commit(&commit_of(&[(places[0], 9)], &[])).unwrap();
        assert_eq!(database.worlds().unwrap(), ["main", "other"]);
    }
    let world = reopen(&place);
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
    let place = Place::new();
    let (_database, world) = create(&place);
    let [earlier, same, fresh] = [0, 1, 2].map(|y| ChunkPos::new(0, y, 0));
    world.commit(&commit_of(&[(earlier, 1)], &[])).unwrap();
    world.commit(&commit_of(&[(same, 2)], &[(earlier, 7), (same, 7), (fresh, 7)])).unwrap();
    assert_eq!([earlier, same, fresh].map(|pos| mark_at(&world, pos).unwrap()), [Some(1), Some(2), Some(7)]);
}

#[test]
fn a_receipt_outlives_a_million_edits_and_then_goes() {
    let place = Place::new();
    let (database, world) = create(&place);
    let (request, receipt) = (RequestKey([1; 16]), Receipt { edit: (1 << 20) - 1, changed: 3, skipped: 2 });
    let after = |edits| Commit::new(WorldMeta { edits, ..meta() });
    world.commit(&Commit { receipts: vec![(request, receipt)], ..after(receipt.edit) }).unwrap();
    world.commit(&after(receipt.edit + (1 << 20))).unwrap();
    assert_eq!(world.read().receipt(request), Ok(Some(receipt)));
    world.commit(&after(2 << 20)).unwrap();
    assert_eq!(records(&*database.open("main").unwrap().unwrap()).len(), 1, "only the settings are left");
}

#[test]
fn a_damaged_or_lost_record_is_reported_and_kept() {
    let pos = ChunkPos::new(-1, 2, 3);
    for (from_end, lose, cause) in [(1, false, "checksum"), (1, true, "missing"), (2, false, "column -1,3")] {
        let place = Place::new();
        let (database, world) = create(&place);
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
fn a_crash_leaves_all_of_a_published_job_and_none_of_any_other() {
    let places: Vec<_> = (0..40).map(|x| ChunkPos::new(x, 0, 0)).collect();
    for published in [None, Some(1)] {
        let place = Place::new();
        let (database, world) = create(&place);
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

        let world = reopen(&place);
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
    let place = Place::new();
    let (_database, world) = create(&place);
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
    let place = Place::new();
    let (_database, world) = create(&place);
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

#[test]
fn writes_views_and_forks_of_forks_agree_with_a_plain_map() {
    type Model = BTreeMap<Vec<u8>, Vec<u8>>;
    let (place, mut random) = (Place::new(), rand_pcg::Pcg64::seed_from_u64(9));
    let database = place.open();
    let mut worlds =
        vec![(Some("w0".to_owned()), database.create("w0", Batch::default()).unwrap(), Model::new())];
    for step in 1..=160u8 {
        let index = random.random_range(0..worlds.len());
        if step % 16 == 0 {
            let name = (step % 32 == 0).then(|| format!("w{step}"));
            let fork = worlds[index].1.fork(name.as_deref()).unwrap();
            worlds.push((name, fork, worlds[index].2.clone()));
        }
        let mut key = || vec![random.random_range(1..4), random.random_range(0..6)];
        let ([a, b, c, d], puts) =
            ([key(), key(), key(), key()], [key(), key(), key()].map(|key| (key, vec![step])));
        let removals = Vec::from_iter((step % 5 == 0 && a < b).then(|| a.clone()..b.clone()));
        let (_, engine, model) = &mut worlds[index];
        let (earlier, was) = (engine.view(), model.get(&puts[0].0).cloned());
        engine
            .write(Batch { removals: removals.clone(), deletions: vec![c.clone()], puts: puts.to_vec() })
            .unwrap();
        assert_eq!(earlier.get(&puts[0].0).unwrap(), was, "a view has changed at step {step}");
        model.retain(|key, _| *key != c && !removals.iter().any(|range| range.contains(key)));
        model.extend(puts);

        let mut first_two = Vec::new();
        let mut keep = |key: &[u8], _: &[u8]| {
            first_two.push(key.to_vec());
            Ok(first_two.len() < 2)
        };
        engine.view().scan_while(&d[..]..&[9][..], &mut keep).unwrap();
        assert_eq!(first_two, Vec::from_iter(model.range(d..).take(2).map(|it| it.0.clone())), "step {step}");
        assert_eq!(engine.view().get(&c).unwrap(), model.get(&c).cloned(), "step {step}");
    }
    assert!(worlds.iter().all(|(_, engine, model)| records(&**engine) == Vec::from_iter(model.clone())));
    assert!(worlds[0].1.fork(Some("w32")).is_err(), "a name that is taken");

    // The forks outlast their original, and all that they share with it.
    let kept: BTreeMap<_, _> =
        worlds.into_iter().skip(1).filter_map(|(name, _, model)| Some((name?, model))).collect();
    database.delete("w0").unwrap();
    database.tidy(&|| true).unwrap();
    let moment = database.moment().unwrap();
    assert!(moment.worlds.keys().eq(kept.keys()));
    assert!(kept.iter().all(|(name, model)| {
        model.iter().all(|(key, value)| moment.worlds[name].get(key).unwrap().as_ref() == Some(value))
    }));
    drop((moment, database));
    let database = place.open();
    assert!(database.open("w0").unwrap().is_none());
    for (name, model) in kept {
        assert_eq!(records(&*database.open(&name).unwrap().unwrap()), Vec::from_iter(model), "{name}");
    }
}

#[test]
fn a_world_takes_anothers_place_in_one_step() {
    let (place, pos) = (Place::new(), ChunkPos::default());
    let (database, old) = create(&place);
    old.commit(&commit_of(&[(pos, 1)], &[])).unwrap();
    let new = WorldStore::scratch(&*database).unwrap();
    new.commit(&commit_of(&[(pos, 2)], &[])).unwrap();
    new.install(&*database, "main").unwrap();
    assert_eq!(mark_at(&WorldStore::open(&*database, "main").unwrap().unwrap(), pos), Ok(Some(2)));
    drop((database, old, new));
    assert_eq!(mark_at(&reopen(&place), pos), Ok(Some(2)));
}
