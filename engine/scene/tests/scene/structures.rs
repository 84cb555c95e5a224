//! A node's own blocks.

use std::collections::BTreeMap;
use std::sync::Arc;

use worldd_scene::{Random, Structure};
use worldd_voxel::{BlockBox, BlockPos, ChunkPos, StateId};

use crate::common::*;

#[test]
fn a_structure_agrees_with_a_map_of_cells() {
    let (mut random, mut blocks, mut plain) = (Random::new(3), Structure::new(), BTreeMap::new());
    for round in 0..150 {
        let at = BlockPos::from([(); 3].map(|()| random.range(-20..20)));
        let (state, side) =
            (StateId(random.range(0..3)), if round % 50 == 49 { 32 } else { random.range(0..3) });
        let area = BlockBox::new(at, at.offset(side, side, side));
        match round % 3 {
            0 => blocks.set_all(area.cells().map(|at| (at, state))).unwrap(),
            _ => blocks.fill(area, state).unwrap(),
        }
        plain.extend(area.cells().map(|at| (at, state)));
        assert_eq!(blocks.get(at), state);
        if round % 10 == 9 {
            plain.retain(|_, state| *state != StateId::AIR);
            assert!(blocks.cells().collect::<BTreeMap<_, _>>() == plain, "round {round}");
            assert_eq!(blocks.bounds(), plain.keys().map(|at| BlockBox::from(*at)).reduce(BlockBox::union));
        }
    }
    blocks.fill(blocks.bounds().unwrap(), StateId::AIR).unwrap();
    assert!(blocks.is_empty() && blocks.bounds().is_none());
}

#[test]
fn a_write_replaces_only_the_chunks_that_it_changes() {
    let (mut blocks, here, there) = (Structure::new(), BlockPos::new(0, 0, 0), BlockPos::new(-256, 255, 0));
    blocks.set_all([(here, StateId(1)), (there, StateId(1))]).unwrap();
    let before = blocks.clone();
    blocks.set_all([(here, StateId(1)), (there, StateId(2))]).unwrap();
    let is_shared = |pos: ChunkPos| Arc::ptr_eq(&before.chunks()[&pos], &blocks.chunks()[&pos]);
    assert!(is_shared(here.chunk()) && !is_shared(there.chunk()));
    assert_eq!(before.get(there), StateId(1));

    assert_refused(blocks.translate(&[StateId(0), StateId(5)]), "no key");
    blocks.translate(&[StateId(0), StateId(5), StateId::AIR]).unwrap();
    assert_eq!((blocks.cells().collect::<Vec<_>>(), blocks.chunks().len()), (vec![(here, StateId(5))], 1));
}

#[test]
fn a_write_past_a_limit_changes_nothing() {
    let (mut blocks, origin) = (Structure::new(), BlockPos::new(0, 0, 0));
    assert_refused(
        blocks.set_all([(origin, StateId(1)), (origin.offset(256, 0, 0), StateId(1))]),
        "-256 to 255",
    );
    assert_refused(blocks.fill(BlockBox::WORLD, StateId(1)), "outside its structure");
    assert!(blocks.is_empty());
    blocks.fill(BlockBox::new(origin, origin.offset(255, 255, 255)), StateId(1)).unwrap();
    assert_refused(blocks.set(origin.offset(-1, 0, 0), StateId(1)), "4096 chunks");
    let chunk = blocks.chunks()[&origin.chunk()].clone();
    assert_refused(blocks.insert_chunk(ChunkPos::new(-1, 0, 0), chunk.clone()), "4096 chunks");
    assert_refused(blocks.insert_chunk(ChunkPos::new(i32::MAX, 0, 0), chunk), "outside its structure");
    blocks.set(origin, StateId(2)).unwrap();
}
