//! What is refused, and that the largest edits that pass stay cheap.

use std::cell::Cell;
use std::sync::Arc;

use serde_json::json;
use worldd_edit::EditErrorKind::{Invalid, OutOfBounds, TooLarge};
use worldd_edit::{Edit, MAX_OPS, Op};
use worldd_voxel::{BlockBox, Chunk, Face, Snapshot, StateId, Volume};

use crate::world::{World, area, chunks_of, refusal};

#[test]
fn each_limit_gives_its_figure() {
    let (small, half) = (area([0; 3], [3; 3]), Op::fill(area([0; 3], [1023, 255, 1023]), "stone"));
    let fill = |pattern: String| Op::fill(small, pattern);
    for (ops, figures) in [
        (
            vec![half.clone(), half.clone(), Op::set([0; 3], "air")],
            "536870913 cells, and the limit is 536870912",
        ),
        (vec![Op::fill(area([0; 3], [1 << 24, 0, 0]), "air")], "1048577 chunks, and the limit is 1048576"),
        (vec![Op::fill(BlockBox::WORLD, "air")], "cells, and the limit is 536870912"),
        (vec![Op::line([-30_000_000; 3].map(|axis| axis / 20_000), [30_000_000, 0, 9], "air")], "chunks"),
        (vec![Op::set([0; 3], "air"); MAX_OPS + 1], "65537 ops, and the limit is 65536"),
        (vec![Op::smooth(small); 9], "9 ops that read other places"),
        (vec![fill(" ".repeat(16_385))], "16385 bytes, and the limit is 16384"),
        (vec![fill("air,".repeat(256) + "air")], "term 257, and the limit is 256"),
        (vec![Op::replace(small, "air ".repeat(257), "air")], "term 257, and the limit is 256"),
        (vec![Op::replace(small, "%9 ".repeat(7), "air")], "share 7, and the limit is 6"),
        (vec![Op::sphere([0; 3], 4096.5, "air")], "4096.5, and the limit is 4096"),
        (vec![Op::cylinder([0; 3], 1.0, 4097, "air")], "4097, and the limit is 4096"),
        (vec![Op::smooth(small).passes(17)], "17, and the limit is 16"),
        (vec![Op::stack(small, Face::East, 65_537)], "65537, and the limit is 65536"),
    ] {
        let error = refusal(&ops);
        assert!(error.kind == TooLarge && error.message.contains(figures), "{error}");
    }
    assert!(!World::new().prepare(&[half.clone(), half]).is_quick());
}

#[test]
fn bad_places_and_values_are_refused() {
    let top = area([0, 2040, 0], [3, 2047, 9]);
    for (op, kind) in [
        (Op::set([0, 2048, 0], "stone"), OutOfBounds),
        (Op::fill(area([i32::MIN; 3], [i32::MAX; 3]), "stone"), OutOfBounds),
        (Op::sphere([i32::MAX; 3], 9.0, "stone"), OutOfBounds),
        (Op::line([0; 3], [0, 5000, 0], "stone"), OutOfBounds),
        (Op::move_box(top, [0, 1, 0]), OutOfBounds),
        (Op::stack(top, Face::Up, 1), OutOfBounds),
        (Op::rotate_box(area([30_000_000, 0, 0], [30_000_000, 0, 1]), 90), OutOfBounds),
        (Op::rotate_box(top, 45), Invalid),
        (Op::sphere([0; 3], f64::NAN, "stone"), Invalid),
        (Op::cylinder([0; 3], 2.0, 0, "stone"), Invalid),
        (Op::stack(top, Face::Down, 0), Invalid),
        (Op::flatten(top, 70), Invalid),
        (Op::set([0; 3], "stone,dirt"), Invalid),
        (Op::paste(), Invalid),
    ] {
        assert_eq!(refusal(std::slice::from_ref(&op)).kind, kind, "{op:?}");
    }
}

#[test]
fn extreme_numbers_never_overflow() {
    let mut world = World::new();
    world.context.clipboard = Some(Arc::new(Volume::new(area([-1 << 30; 3], [1 << 30; 3]))));
    let corners = [i32::MIN, -30_000_000, 0, 30_000_000, i32::MAX].map(|axis| [axis, axis % 2047, axis]);
    for (a, b) in corners.into_iter().flat_map(|a| corners.map(|b| (a, b))) {
        let far = json!({"op": "move", "min": a, "max": b, "by": [i64::MIN, i64::MAX, 0]});
        for op in [
            serde_json::from_value(far).unwrap(),
            Op::walls(area(a, b), "stone"),
            Op::line(a, b, "stone").radius(4096.0),
            Op::line(a, b, "stone").radius(2.0),
            Op::cylinder(a, 4096.0, 1, "stone"),
            Op::stack(area(a, b), Face::West, 65_536),
            Op::rotate_box(area(a, b), i32::MIN / 90 * 90),
            Op::smooth(area(a, b)),
            Op::paste().at(a).rotate(90),
        ] {
            let Ok(edit) = Edit::new(&[op], &world.catalog, &world.context) else { continue };
            let before = |pos| world.chunk(pos);
            for written in edit.writes() {
                assert!(written.in_world());
                edit.on(&world.catalog, &before).after(written.max().chunk());
            }
        }
    }
}

#[test]
fn inline_volumes_count_together_and_the_rest_is_not_decoded() {
    let mut volume = Volume::new(area([0; 3], [1023, 255, 1023]));
    volume.table.intern(&"stone".parse().unwrap()).unwrap();
    let stone = Arc::new(Snapshot::new(Chunk::filled(StateId(1))));
    volume.chunks.extend(volume.bounds.chunks().take(40_000).map(|pos| (pos, stone.clone())));
    let paste = serde_json::to_value(Op::paste_volume(Arc::new(volume))).unwrap();
    let mut ops: Vec<Op> =
        serde_json::from_value(json!([paste, paste, {"op": "paste", "blocks": "?"}])).unwrap();
    for error in [refusal(&ops), Op::unpack(&mut ops).unwrap_err()] {
        assert!(error.message.contains("80000 chunks, and the limit is 65536"), "{error}");
    }
}

#[test]
fn the_most_sets_read_each_chunk_once() {
    let place = |n: i32| [n % 256 * 5, n % 7, n / 256 * 5];
    let ops: Vec<_> = (0..MAX_OPS as i32).map(|n| Op::set(place(n), "stone")).collect();
    let (mut world, reads) = (World::new(), Cell::new(0));
    let edit = world.prepare(&ops);
    let before = |pos| {
        reads.set(reads.get() + 1);
        world.chunk(pos)
    };
    let (mut evaluation, chunks) = (edit.on(&world.catalog, &before), chunks_of(edit.writes()));
    let air: usize = chunks.iter().map(|pos| evaluation.after(*pos).unwrap().count(StateId::AIR)).sum();
    assert_eq!((reads.get(), air), (chunks.len(), chunks.len() * 4096 - MAX_OPS));
    assert!(!edit.is_quick() && world.prepare(&ops[..500]).is_quick());
}

#[test]
fn chained_moves_do_not_multiply_their_reads() {
    let (mut world, reads) = (World::new(), Cell::new(0));
    let edit = world.prepare(&vec![Op::move_box(area([-200; 3], [200; 3]), [3, 3, 3]).skip_air(); 4]);
    let before = |pos| {
        reads.set(reads.get() + 1);
        world.chunk(pos)
    };
    edit.on(&world.catalog, &before).after([0; 3].into());
    assert!(reads.get() < 8usize.pow(4) / 4, "{} reads", reads.get());
}
