//! Shapes whose cells can be counted by hand.

use worldd_edit::Op;

use crate::world::{World, area, chunks_of};

#[test]
fn small_shapes_have_their_cells() {
    for (op, cells) in [
        (Op::sphere([0; 3], 0.0, "stone"), 1),
        (Op::sphere([0; 3], 1.0, "stone"), 19),
        (Op::sphere([0; 3], 1.0, "stone").hollow(), 18),
        (Op::ellipsoid([0; 3], [2.0, 0.0, 2.0], "stone"), 21),
        (Op::cylinder([0; 3], 2.0, 3, "stone"), 63),
        (Op::cylinder([0; 3], 2.0, 3, "stone").hollow(), 36),
        (Op::walls(area([-2; 3], [2; 3]), "stone"), 80),
        (Op::line([-20, 3, 9], [20, -7, 0], "stone"), 41),
        (Op::line([0; 3], [9, 0, 0], "stone").radius(1.0), 100),
        // The world's edge cuts these.
        (Op::sphere([0, 2047, 0], 1.0, "stone"), 14),
        (Op::sphere([30_000_001, 0, 0], 1.0, "stone"), 5),
        (Op::line([30_000_000, 0, 0], [30_000_000, 0, 0], "stone").radius(1.0), 14),
    ] {
        assert_eq!(World::with(std::slice::from_ref(&op)).count("stone"), cells, "{op:?}");
    }
}

#[test]
fn thin_shapes_claim_few_chunks() {
    let chunks = |op| chunks_of(World::new().prepare(&[op]).writes()).len();
    assert_eq!(chunks(Op::walls(area([0; 3], [15_999, 15, 15_999]), "stone")), 3996);
    assert_eq!(chunks(Op::line([0; 3], [1599; 3], "stone")), 100);
}

#[test]
fn a_plain_fill_of_a_whole_chunk_reads_nothing() {
    let mut world = World::new();
    let edit = world.prepare(&[Op::fill(area([0; 3], [15; 3]), "stone")]);
    let chunk = edit.on(&world.catalog, &|_| panic!("it reads")).after([0; 3].into()).unwrap();
    assert_eq!(chunk.uniform(), world.catalog.table().id("stone"));
    assert!(edit.is_quick());
}
