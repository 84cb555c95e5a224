//! Going back in time, trimming, and putting one world in another's place.

use worldd_data::PlayerChanges;

use super::*;

const AT: ChunkPos = ChunkPos::new(0, 0, 0);

fn generate(_: ColumnPos, heights: std::ops::RangeInclusive<i32>) -> Option<Vec<Chunk>> {
    Some(heights.map(|_| Chunk::clone(&marked(7))).collect())
}

#[test]
fn a_trim_spares_a_column_that_was_edited_while_it_looked() {
    let world = WorldStore::create(&MemoryDatabase::default(), "main", meta()).unwrap();
    let [plain, edited, built] = [0, 10, 20].map(|x| ChunkPos::new(x, 0, 0));
    world.commit(&commit_of(&[(built, 1)], &[(plain, 7), (edited, 7)])).unwrap();
    let surplus = world.read().surplus(&generate, &|| Ok(())).unwrap();
    let mut commit = commit_of(&[(edited, 2)], &[]);
    commit.meta.revision = 1;
    world.commit(&commit).unwrap();
    assert_eq!((surplus.chunks, world.trim(&surplus)), (2, Ok(1)));
    assert_eq!([plain, edited, built].map(|pos| mark_at(&world, pos).unwrap()), [None, Some(2), Some(1)]);
}

#[test]
fn a_trim_does_not_make_stale_light_pass_for_fresh() {
    let world = WorldStore::create(&MemoryDatabase::default(), "main", meta()).unwrap();
    let beside = ColumnPos::new(1, 0);
    world.commit(&Commit { light: vec![(beside, 0, vec![1])], ..commit_of(&[(AT, 1)], &[]) }).unwrap();
    let mut commit = commit_of(&[(AT, 7)], &[]);
    commit.meta.revision = 1;
    world.commit(&commit).unwrap();
    assert_eq!(world.trim(&world.read().surplus(&generate, &|| Ok(())).unwrap()), Ok(1));
    assert_eq!(world.read().light(beside), None);
}

#[test]
fn a_job_that_is_not_all_in_place_counts_whole_or_not_at_all() {
    let world = WorldStore::create(&MemoryDatabase::default(), "main", meta()).unwrap();
    let mut piece = Piece::default();
    piece.push(AT, marked(2).encoded(), &[]);
    let mut commit = Commit { staged: vec![(0, piece)], ..commit_of(&[(AT, 1)], &[]) };
    for (published, before, mark) in
        [(None, None, 1), (Some(5), None, 2), (Some(5), Some(6), 2), (Some(5), Some(5), 1)]
    {
        commit.meta.published = published;
        world.commit(&commit).unwrap();
        let chunks = world.read().past(AT.bounds(), before).unwrap().chunks(AT.column(), 0..=1, &generate);
        assert_eq!(chunks, Ok([mark, 7].map(|mark| Some(Chunk::clone(&marked(mark)))).into()));
    }
}

#[test]
fn a_world_that_takes_anothers_place_lasts_and_leaves_players_their_values() {
    let (folder, player) = (tempfile::tempdir().unwrap(), PlayerId([1; 16]));
    let (database, old) = create(folder.path());
    let database = Arc::new(database);
    let hand_over = MetaStore::new(database.clone()).take_player(player, Some("main")).map(|_| 1).unwrap();
    let write = |world: &WorldStore, mark, key: &str| {
        let keys = [(key.into(), (1, Some("1".into())))].into();
        let values = vec![(player, PlayerChanges { hand_over, keys, stale: Vec::new() })];
        world.commit(&Commit { values, ..commit_of(&[(AT, mark)], &[]) }).unwrap();
    };
    let new = WorldStore::scratch(&*database).unwrap();
    write(&old, 1, "now");
    write(&new, 2, "then");
    old.fork(Some("fork")).unwrap();
    new.install(&*database, "main").unwrap();
    drop((old, new));
    database.tidy(&|| true).unwrap();
    database.reopen().unwrap();

    let marks =
        ["main", "fork"].map(|name| mark_at(&WorldStore::open(&*database, name).unwrap().unwrap(), AT));
    assert_eq!(marks, [Ok(Some(2)), Ok(Some(1))]);
    let values = format!("{:?}", MetaStore::new(database).take_player(player, None).unwrap());
    assert!(values.contains("\"now\"") && !values.contains("\"then\""), "{values}");
}
