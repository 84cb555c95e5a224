//! Pastes and turns.

use std::sync::Arc;

use worldd_edit::{Axis, EditErrorKind, Op};
use worldd_voxel::{BlockBox, BlockKey, Chunk, StateId, Volume};

use crate::world::{World, area, chunks_of, refusal, volume};

const TURNING: &str = "air,oak_fence[east=true],x:stairs[facing=east,shape=inner_left],x:sign[rotation=3]";

fn sparse(bounds: BlockBox, cells: &[([i32; 3], &str)]) -> Arc<Volume> {
    volume(bounds, cells.iter().map(|(at, key)| ((*at).into(), key.parse().unwrap())))
}

#[test]
fn four_quarter_turns_and_two_mirrors_change_nothing() {
    let (long, wide) = (area([-5, 3, -9], [27, 20, 2]), area([-5, 3, -9], [6, 20, 23]));
    let start = World::with(&[Op::fill(long, TURNING)]);
    let turns = [long, wide, long, wide].map(|area| Op::rotate_box(area, 90));
    let mirrors = |axis| [Op::mirror_box(long, axis), Op::mirror_box(long, axis)];
    for ops in [&turns[..], &mirrors(Axis::X), &mirrors(Axis::Z)] {
        assert!(!start.clone().after(&ops[..1]).equals(&start));
        assert!(start.clone().after(ops).equals(&start));
        assert!(ops.chunks(1).fold(start.clone(), World::after).equals(&start));
    }
}

#[test]
fn a_paste_is_mirrored_then_turned_clockwise_then_placed() {
    // An arrow in the north-west corner, which points north.
    let arrow = sparse(area([10, 0, 10], [12, 0, 11]), &[([10, 0, 10], "x:arrow[facing=north]")]);
    let paste = || Op::paste_volume(arrow.clone());
    for (op, at, facing) in [
        (paste(), [10, 0, 10], "north"),
        (paste().rotate(90), [11, 0, 10], "east"),
        (paste().rotate(-90).at([0, 5, 0]), [0, 5, 2], "west"),
        (paste().mirror(Axis::X), [12, 0, 10], "north"),
        (paste().mirror(Axis::Z), [10, 0, 11], "south"),
        (paste().mirror(Axis::X).rotate(90), [11, 0, 12], "east"),
    ] {
        assert_eq!(World::with(&[op]).key(at), format!("x:arrow[facing={facing}]"));
    }
}

#[test]
fn only_air_is_cut_at_the_edge_of_the_world() {
    let tower = sparse(area([0; 3], [0, 99, 0]), &[([0, 20, 0], "stone"), ([0, 50, 0], "dirt")]);
    let paste = |y| [Op::paste_volume(tower.clone()).at([0, y, 0])];
    assert_eq!(World::with(&paste(1997)).key([0, 2047, 0]), "dirt");
    assert_eq!(World::with(&paste(-2068)).key([0, -2048, 0]), "stone");
    for y in [1998, -2069, i32::MAX] {
        assert_eq!(refusal(&paste(y)).kind, EditErrorKind::OutOfBounds);
    }
}

#[test]
fn a_paste_needs_only_the_keys_and_chunks_that_it_uses() {
    let far = sparse(area([0; 3], [99_999, 999, 99_999]), &[([5; 3], "x:a"), ([90_000, 900, 7], "oak_slab")]);
    let mut far = Arc::unwrap_or_clone(far);
    far.table.intern(&"x:unused".parse().unwrap()).unwrap();
    let (world, paste) = (World::new(), Op::paste_volume(Arc::new(far)));
    let edit = world.clone().prepare(&[paste.clone().skip_air()]);
    assert_eq!(
        edit.missing_keys(&world.catalog),
        ["oak_slab", "x:a"].map(|key| key.parse::<BlockKey>().unwrap())
    );
    assert_eq!(chunks_of(edit.writes()).len(), 2);
    assert_eq!(refusal(&[paste]).kind, EditErrorKind::TooLarge);
}

#[test]
fn volumes_with_different_tables_keep_their_own_keys() {
    let paste = |x, key| Op::paste_volume(sparse(area([x, 0, 0], [x, 0, 0]), &[([x, 0, 0], key)]));
    let world = World::with(&[paste(0, "x:a"), paste(1, "x:b"), paste(2, "x:a")]);
    assert_eq!(world.keys(area([0; 3], [2, 0, 0])), ["x:a", "x:b", "x:a"]);

    let mut broken = Volume::new(area([0; 3], [15; 3]));
    broken.insert([0; 3].into(), Chunk::filled(StateId(9)));
    assert!(refusal(&[Op::paste_volume(Arc::new(broken))]).message.contains("has no key"));
}

#[test]
fn an_edit_settles_unless_every_op_is_an_unsettled_paste() {
    let paste = Op::paste_volume(sparse(area([0; 3], [1; 3]), &[]));
    let settles = |ops: &[Op]| World::new().prepare(ops).settles();
    assert!(!settles(&[paste.clone().unsettled(), paste.clone().unsettled()]));
    assert!(settles(&[paste.clone().unsettled(), paste.clone()]));
    assert!(settles(&[paste.unsettled(), Op::set([0; 3], "stone")]));
}
