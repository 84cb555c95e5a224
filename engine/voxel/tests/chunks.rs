//! Chunks, their codecs and the write tiers, against a plain array of states.

use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use worldd_voxel::*;

fn states(chunk: &Chunk) -> Vec<StateId> {
    LocalPos::all().map(|at| chunk.get(at)).collect()
}

fn random_chunk(random: &mut Pcg64, kinds: u32) -> Chunk {
    let mut chunk = Chunk::AIR;
    LocalPos::all().for_each(|at| _ = chunk.set(at, StateId(random.random_range(0..kinds) * 7)));
    chunk
}

#[test]
fn negative_coordinates_round_down() {
    for (block, chunk, local) in
        [(-1, -1, 15), (-16, -1, 0), (-17, -2, 15), (0, 0, 0), (15, 0, 15), (16, 1, 0)]
    {
        let at = BlockPos::new(block, block, block);
        assert_eq!(at.chunk(), ChunkPos::new(chunk, chunk, chunk));
        assert_eq!((at.local().x(), at.local().y(), at.local().z()), (local, local, local));
        assert_eq!(at.chunk().block(at.local()), at);
    }
}

#[test]
fn the_world_ends_where_it_says() {
    for corner in
        [BlockPos::new(30_000_000, 2047, 30_000_000), BlockPos::new(-30_000_000, -2048, -30_000_000)]
    {
        assert!(corner.in_world() && corner.chunk().in_world());
        let out = corner.x.signum();
        assert!(
            [(out, 0, 0), (0, out, 0), (0, 0, out)]
                .iter()
                .all(|&(x, y, z)| !corner.offset(x, y, z).in_world())
        );
    }
    assert!(!ChunkPos::new(i32::MAX, 0, 0).in_world());
    let everything = BlockBox::new([i32::MAX; 3].into(), [i32::MIN; 3].into());
    assert_eq!((everything.volume(), everything.chunk_count()), (u64::MAX, u64::MAX));
}

#[test]
fn a_palette_grows_through_every_width_and_shrinks_again() {
    let (mut chunk, mut plain) = (Chunk::AIR, vec![StateId::AIR; CHUNK_CELLS]);
    let growing = (0..CHUNK_CELLS).map(|cell| (cell, StateId(cell as u32)));
    let shrinking = (0..CHUNK_CELLS).map(|cell| (cell, StateId(4095)));
    for (cell, state) in growing.chain(shrinking) {
        assert_eq!(chunk.set(LocalPos::from_index(cell), state), std::mem::replace(&mut plain[cell], state));
        let kinds = chunk.counts().count();
        if [1, 2, 3, 4, 5, 16, 17, 255, 256, 257, 4096].contains(&kinds) {
            chunk.compact();
            assert_eq!(states(&Chunk::decode(&chunk.encode()).unwrap()), plain, "{kinds} kinds");
            let cell_bytes = if kinds == 1 { 0 } else { 1 + usize::from(kinds > 256) };
            assert_eq!(chunk.heap_bytes().saturating_sub(6 * kinds), cell_bytes * CHUNK_CELLS);
        }
    }
    assert_eq!((chunk.uniform(), chunk.heap_bytes()), (Some(StateId(4095)), 0));
}

#[test]
fn a_full_palette_takes_another_state() {
    let mut chunk = Chunk::AIR;
    LocalPos::all().for_each(|at| _ = chunk.set(at, StateId(at.index() as u32)));
    chunk.set(LocalPos::from_index(9), StateId(70_000));
    let decoded = Chunk::decode(&chunk.encode()).unwrap();
    assert_eq!((decoded.get(LocalPos::from_index(9)), decoded.counts().count()), (StateId(70_000), 4096));
}

#[test]
fn slots_may_repeat_or_skip_palette_entries_but_not_pass_the_end() {
    let mut slots = [0; CHUNK_CELLS];
    slots[5] = 2;
    let palette = [StateId(3), StateId(8), StateId(3)];
    assert_eq!(Chunk::from_slots(&palette, &slots).unwrap().heap_bytes(), 0);
    assert_eq!(Chunk::from_slots(&palette[..2], &slots), Err(SlotOutOfRange));
    assert_eq!(Chunk::from_wide_slots(&palette, &[300; CHUNK_CELLS]), Err(SlotOutOfRange));
}

#[test]
fn damaged_bytes_never_give_a_broken_chunk() {
    let mut random = Pcg64::seed_from_u64(1);
    for kinds in [2, 3, 9, 40, 600] {
        let bytes = random_chunk(&mut random, kinds).encode();
        assert!((0..bytes.len()).step_by(13).all(|length| Chunk::decode(&bytes[..length]).is_err()));
        for _ in 0..200 {
            let mut damaged = bytes.clone();
            damaged[random.random_range(0..bytes.len().min(64))] = random.random();
            if let Ok(chunk) = Chunk::decode(&damaged) {
                assert_eq!(states(&chunk).len(), chunk.counts().map(|(_, count)| count).sum::<usize>());
            }
        }
    }
}

#[test]
fn the_three_tiers_give_the_same_blocks_and_deltas_replay_them() {
    let mut random = Pcg64::seed_from_u64(2);
    let pos = ChunkPos::new(-1, -2, 3);
    for kinds in [1, 5, 300] {
        let start = random_chunk(&mut random, kinds);
        let writes: Vec<_> = (0..900)
            .map(|_| {
                (LocalPos::from_index(random.random_range(0..4096)), StateId(random.random_range(0..400)))
            })
            .collect();
        let mut plain = states(&start);
        writes.iter().for_each(|(at, state)| plain[at.index()] = *state);

        for tier in 0..3 {
            let mut grid = Grid::default();
            grid.insert(pos, Arc::new(Snapshot::new(start.clone())));
            let mut editor = grid.edit();
            match tier {
                0 => writes.iter().for_each(|(at, state)| editor.set_block(pos.block(*at), *state).unwrap()),
                1 => writes
                    .iter()
                    .for_each(|(at, state)| _ = editor.chunk(pos).unwrap().set_chunk_block(*at, *state)),
                _ => {
                    let mut chunk = editor.chunk(pos).unwrap();
                    let mut raw = chunk.raw();
                    writes.iter().for_each(|(at, state)| raw.cells()[at.index()] = raw.slot(*state));
                }
            }
            assert_eq!(**grid.snapshot(pos).unwrap().0.as_ref(), start, "a snapshot waits for the flush");
            let changes = grid.flush();
            let change = &changes.chunks[0];
            assert_eq!(states(&change.after), plain);
            assert_eq!((change.from_version, change.to_version), (0, 1));
            assert_eq!(**change.before, start);
            assert!(
                change.cells().iter().eq(LocalPos::all().filter(|at| start.get(*at) != plain[at.index()]))
            );
            if tier == 2 {
                assert_eq!(change.touched, None);
            } else {
                let (mut delta, mut mirror) = (Vec::new(), start.clone());
                encode_delta(&change.after, change.touched.as_ref().unwrap(), &mut delta);
                delta_cells(&delta).map(Result::unwrap).for_each(|(at, state)| _ = mirror.set(at, state));
                assert_eq!(states(&mirror), plain);
            }
        }
    }
}

#[test]
fn not_loaded_is_not_air() {
    let (mut grid, at) = (Grid::default(), BlockPos::new(-17, 0, 0));
    assert_eq!(grid.block(at), Err(NotLoaded(at.chunk())));
    assert_eq!(grid.edit().set_block(at, StateId(1)), Err(NotLoaded(at.chunk())));
    grid.insert(at.chunk(), Arc::new(Snapshot::new(Chunk::AIR)));
    assert_eq!(grid.edit().set_block(at, StateId(1)), Ok(()));
    grid.remove(at.chunk());
    assert_eq!(grid.block(at), Ok(StateId(1)), "a write that was not flushed keeps its chunk");
    grid.flush();
    grid.remove(at.chunk());
    assert_eq!((grid.block(at), grid.bytes()), (Err(NotLoaded(at.chunk())), 0));
}

#[test]
fn mixed_tiers_keep_their_order() {
    let (mut grid, at) = (Grid::default(), BlockPos::new(3, 3, 3));
    grid.insert(at.chunk(), Arc::new(Snapshot::new(Chunk::AIR)));
    let mut editor = grid.edit();
    (1..=2).for_each(|state| editor.set_block(at, StateId(state)).unwrap());
    assert_eq!(editor.block(at), Ok(StateId(2)));
    assert_eq!(editor.chunk(at.chunk()).unwrap().set_chunk_block(at.local(), StateId(3)), StateId(2));
    editor.set_block(at, StateId(4)).unwrap();
    assert_eq!(grid.flush().chunks[0].after.get(at.local()), StateId(4));
}

#[test]
fn a_diff_equals_a_comparison_of_every_cell() {
    let mut random = Pcg64::seed_from_u64(9);
    let mut chunks: Vec<_> =
        [1, 1, 2, 2, 7, 7, 200, 600].map(|kinds| random_chunk(&mut random, kinds)).into();
    for index in 0..chunks.len() {
        let mut edited = chunks[index].clone();
        [0, 77, 4095].into_iter().for_each(|cell| _ = edited.set(LocalPos::from_index(cell), StateId(999)));
        chunks.push(edited);
    }
    for (a, b) in chunks.iter().flat_map(|a| chunks.iter().map(move |b| (a, b))) {
        let plain: Vec<_> = LocalPos::all().filter(|at| a.get(*at) != b.get(*at)).collect();
        assert_eq!((a.diff(b).len(), a.diff(b).iter().collect()), (plain.len(), plain));
    }
}

#[test]
fn turns_move_faces_as_they_move_cells_and_can_be_undone() {
    let (origin, at) = (BlockPos::default(), BlockPos::new(3, 5, -7));
    assert_eq!(Turn { mirrored: false, quarters: 1 }.face(Face::North), Face::East);
    for turn in Turn::all() {
        assert_eq!(turn.inverse().cell(turn.cell(at)), at);
        Face::ALL
            .into_iter()
            .for_each(|face| assert_eq!(turn.cell(face.beyond(origin)), turn.face(face).beyond(origin)));
    }
}

#[test]
fn the_guess_at_a_chunks_size_is_low_but_not_useless() {
    let mut random = Pcg64::seed_from_u64(6);
    for kinds in [2, 4, 16, 30, 600] {
        for writes in [1, 30, 500, 4000] {
            let mut chunk = Chunk::AIR;
            for _ in 0..writes {
                chunk.set(
                    LocalPos::from_index(random.random_range(0..4096)),
                    StateId(random.random_range(1..kinds)),
                );
            }
            let (guess, size) = (chunk.encoded_size_guess(), chunk.encode().len());
            assert!(
                guess <= size && size < 40 + 8 * guess,
                "{kinds} kinds, {writes} writes: {guess} for {size}"
            );
        }
    }
}
