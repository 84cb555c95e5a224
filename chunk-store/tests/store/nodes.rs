//! Trees, structures and players' traits.

use worldd_scene::{NodeData, Structure};
use worldd_schema::{NodeId, Value};

use super::*;

const HERE: ChunkPos = ChunkPos::new(-1, 2, 33);
const PLAYER: PlayerId = PlayerId([7; 16]);

/// A root with a child, which has a structure of two chunks.
fn ship(root: u64) -> Tree {
    let mut blocks = Structure::new();
    blocks.set_all([[-256, 0, 3], [255, -1, 0]].map(|at| (at.into(), StateId(1)))).unwrap();
    let hull = NodeData::new(NodeId(root + 1), [0.0, 1.0, 0.0]);
    let hull = NodeData { parent: Some(NodeId(root)), blocks: Some(blocks), ..hull };
    [NodeData { persistent: true, ..NodeData::new(NodeId(root), [-3.5, 40.0, 530.25]) }, hull].into()
}

fn key(chunk: ChunkPos, root: u64) -> TreeKey {
    TreeKey { chunk, root: NodeId(root) }
}

fn traits() -> NodeData {
    let traits = vec![("purse".into(), vec![("coins".into(), Value::Uint(3))])];
    NodeData { traits, ..NodeData::new(NodeId(99), [0.0; 3]) }
}

/// Ships 1 and 3, and a player.
fn harbour(folder: &Path) -> (RocksDatabase, WorldStore) {
    let ((database, world), mut commit) = (create(folder), commit_of(&[], &[]));
    for tree in [ship(1), ship(3)] {
        let chunks = tree[1].blocks.as_ref().unwrap().chunks().iter();
        commit.nodes.structures.extend(chunks.map(|(pos, chunk)| ((tree[1].id, *pos), Some(chunk.clone()))));
        commit.nodes.pointers.extend(reach(&tree).into_iter().map(|slab| (key(slab, tree[0].id.0), true)));
        commit.nodes.trees.insert(key(HERE, tree[0].id.0), Some(tree));
    }
    commit.nodes.players.insert(PLAYER, Arc::new(traits()));
    world.commit(&commit).unwrap();
    (database, world)
}

fn trees_in(world: &WorldStore, pos: ChunkPos) -> Vec<Result<(TreeKey, Tree), StoreError>> {
    world.read().trees(pos.column(), pos.y..=pos.y, 2)
}

fn damage(world: &WorldStore) -> Vec<String> {
    world.read().verify(&mut |_, _| Ok(())).unwrap().places.iter().map(Damage::to_string).collect()
}

#[test]
fn a_tree_moves_without_its_blocks_and_is_found_by_place_and_by_root() {
    let folder = tempfile::tempdir().unwrap();
    let ((_database, world), there) = (harbour(folder.path()), ChunkPos::new(-1, 3, 33));
    let mut commit = commit_of(&[], &[]);
    commit.nodes.trees.extend([(key(there, 1), Some(ship(1))), (key(HERE, 1), None)]);
    world.commit(&commit).unwrap();

    assert_eq!(trees_in(&world, HERE), [Ok((key(HERE, 3), ship(3)))]);
    assert_eq!(trees_in(&world, there), [Ok((key(there, 1), ship(1)))]);
    assert_eq!(world.read().tree(NodeId(1), 2), Ok(Some((key(there, 1), ship(1)))));
    assert_eq!(world.read().tree(NodeId(2), 2), Ok(None));
    assert_eq!(world.read().verify(&mut |_, _| Ok(())).unwrap().nodes, 4);
    assert_eq!(world.read().player_node(PLAYER), Ok(Some(traits())));
    assert_eq!(damage(&world), [""; 0]);
}

#[test]
fn damage_to_a_tree_spares_its_neighbour_until_a_repair_gives_it_up() {
    let is_tree = |key: &[u8]| key[0] == 1 && key[7] == 4;
    let is_structure = |key: &[u8]| key.starts_with(&[0, 10]);
    type Case = (fn(&[u8]) -> bool, bool, &'static str, &'static [usize]);
    let cases: [Case; 4] = [
        (is_tree, false, "node 1 in chunk -1,2,33 is damaged: its checksum", &[2]),
        (is_tree, true, "node 1 in chunk -1,2,33 is damaged: it is missing", &[2]),
        (is_structure, false, "chunk -16,0,0 of the structure of node 2", &[1, 2]),
        (is_structure, true, "a chunk of one of its structures is missing", &[1, 2]),
    ];
    for (is_hit, lose, report, chunks_left) in cases {
        let folder = tempfile::tempdir().unwrap();
        {
            let (database, world) = harbour(folder.path());
            let engine = database.open("main").unwrap().unwrap();
            let (hit, mut value) = records(&*engine).into_iter().find(|(key, _)| is_hit(key)).unwrap();
            value[2] ^= 1;
            let puts = if lose { Vec::new() } else { vec![(hit.clone(), value)] };
            engine.write(Batch { deletions: vec![hit], puts, ..Batch::default() }).unwrap();

            let readable: Vec<_> = trees_in(&world, HERE).into_iter().flatten().collect();
            assert_eq!(readable, [(key(HERE, 3), ship(3))]);
            assert!(matches!(&damage(&world)[..], [only] if only.contains(report)), "{:?}", damage(&world));
        }
        RocksDatabase::repair(folder.path()).unwrap();
        let database = RocksDatabase::open(folder.path()).unwrap();
        let world = WorldStore::open(&database, "main").unwrap().unwrap();
        assert_eq!(damage(&world), [""; 0]);
        let chunks = |(_, tree): (TreeKey, Tree)| tree[1].blocks.as_ref().unwrap().chunks().len();
        let left: Vec<_> = trees_in(&world, HERE).into_iter().map(|tree| chunks(tree.unwrap())).collect();
        assert_eq!(left, chunks_left);
        let stored = records(&*database.open("main").unwrap().unwrap());
        assert_eq!(stored.iter().filter(|(key, _)| is_structure(key)).count(), left.iter().sum::<usize>());
    }
}

#[test]
fn a_slab_names_the_trees_that_reach_it_and_a_repair_sets_its_pointers_right() {
    let (bow, nowhere) = (BlockPos::new(-259, 41, 533).chunk(), ChunkPos::new(5, 0, 5));
    let cases = [
        (
            key(bow.column().chunk(0), 1),
            false,
            "the pointer to node 1 in chunk -17,0,33 is damaged: it is missing",
        ),
        (
            key(nowhere, 1),
            true,
            "the pointer to node 1 in chunk 5,0,5 is damaged: no such tree reaches there",
        ),
    ];
    for (pointer, is_put, report) in cases {
        let folder = tempfile::tempdir().unwrap();
        {
            let ((_database, world), mut commit) = (harbour(folder.path()), commit_of(&[], &[]));
            commit.nodes.pointers.insert(pointer, is_put);
            world.commit(&commit).unwrap();
            assert!(matches!(&damage(&world)[..], [only] if only.contains(report)), "{:?}", damage(&world));
        }
        RocksDatabase::repair(folder.path()).unwrap();
        let database = RocksDatabase::open(folder.path()).unwrap();
        let world = WorldStore::open(&database, "main").unwrap().unwrap();
        assert_eq!(damage(&world), [""; 0]);
        let pointers = [bow, nowhere, HERE].map(|chunk| world.read().slab_nodes(chunk, 2).pointers);
        assert_eq!(pointers, [vec![NodeId(1), NodeId(3)], vec![], vec![]]);
    }
}

#[test]
fn removed_trees_are_swept_with_their_edit() {
    let folder = tempfile::tempdir().unwrap();
    let ((_database, world), mut commit) = (create(folder.path()), commit_of(&[], &[]));
    let (author, kind) = (Author::Operator, EditKind::Undo(1));
    let record = NodeEdit { added: vec![NodeId(8)], removed: vec![NodeId(1)] };
    commit.edits.push((2, EditRecord { author, time: 0, kind, cells: 0, chunks: Vec::new() }));
    commit.nodes.edits.push((2, record.clone()));
    commit.nodes.shelved.insert((2, NodeId(1)), Some(ship(1)));
    world.commit(&commit).unwrap();
    let history = || (world.read().node_edits(0..=9).unwrap(), world.read().shelved(2, NodeId(1)).unwrap());
    assert_eq!(history(), (vec![(2, record)], Some(ship(1))));

    world.commit(&Commit { sweep: world.read().sweep(2).unwrap(), ..commit_of(&[], &[]) }).unwrap();
    assert_eq!(history(), (Vec::new(), None));
}

#[test]
fn a_rewind_takes_away_the_trees_that_edits_added_and_brings_back_those_that_they_removed() {
    let folder = tempfile::tempdir().unwrap();
    let ((_database, world), mut commit) = (harbour(folder.path()), commit_of(&[], &[]));
    let ids = |root| vec![NodeId(root), NodeId(root + 1)];
    commit.nodes.edits = vec![
        (1, NodeEdit { added: ids(1), removed: Vec::new() }),
        (2, NodeEdit { added: ids(3), removed: Vec::new() }),
        (3, NodeEdit { added: Vec::new(), removed: ids(5) }),
    ];
    commit.nodes.shelved.insert((3, NodeId(5)), Some(ship(5)));
    world.commit(&commit).unwrap();
    world.rewind(2, &|_, _| None).unwrap();
    assert_eq!(trees_in(&world, HERE), [1, 5].map(|root| Ok((key(HERE, root), ship(root)))));
    assert_eq!((damage(&world), world.read().node_edits(1..=3).unwrap().len()), (Vec::new(), 1));
}
