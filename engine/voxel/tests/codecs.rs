//! Every codec on any chunk and on any bytes, and what is worked out from a snapshot.

use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use worldd_voxel::*;

/// Boxes, then noise: from nearly plain chunks to those in which every cell differs.
fn any_chunk(random: &mut Pcg64) -> Chunk {
    let kinds = [1, 2, 3, 9, 33, 255, 256, 257, 5000][random.random_range(0..9)];
    let (mut chunk, stride) = (Chunk::AIR, [1, 200][random.random_range(0..2)]);
    for _ in 0..random.random_range(0..40) {
        let [a, b] = [(); 2].map(|()| BlockPos::from([(); 3].map(|()| random.random_range(0..16))));
        let state = StateId(random.random_range(0..kinds) * stride);
        BlockBox::new(a, b).cells().for_each(|at| _ = chunk.set(at.local(), state));
    }
    for _ in 0..[0, 1, 50, 20_000][random.random_range(0..4)] {
        chunk.set(
            LocalPos::from_index(random.random_range(0..4096)),
            StateId(random.random_range(0..kinds) * stride),
        );
    }
    chunk
}

#[test]
fn every_codec_gives_back_any_chunk() {
    let (mut random, mut dense_ones) = (Pcg64::seed_from_u64(7), 0);
    for case in 0..600 {
        let chunk = any_chunk(&mut random);
        let snapshot = Snapshot::new(chunk.clone());
        let dense = chunk.encode_dense();
        assert_eq!(
            dense.is_some(),
            (2..=256).contains(&chunk.counts().count()) && !matches!(chunk.slots(), Slots::Wide(_))
        );
        for bytes in [snapshot.encoded(), &snapshot.densest(), snapshot.stored(true)]
            .into_iter()
            .chain(dense.as_deref())
        {
            assert!(Chunk::decode(bytes).unwrap() == chunk, "case {case}");
            assert!(
                *Snapshot::decode(bytes).unwrap() == chunk
                    && !is_dense(Snapshot::decode(bytes).unwrap().encoded())
            );
        }
        assert!(snapshot.densest().len() <= snapshot.encoded().len());
        // A cache depends on this: the palette's order makes no difference.
        if let Some(dense) = dense {
            let mut backwards = Chunk::filled(chunk.get(LocalPos::from_index(4095)));
            (0..4096).rev().map(LocalPos::from_index).for_each(|at| _ = backwards.set(at, chunk.get(at)));
            assert_eq!(backwards.encode_dense(), Some(dense));
            dense_ones += 1;
        }
    }
    assert!(dense_ones > 300, "{dense_ones}");
}

#[test]
fn any_bytes_give_an_error_or_a_sound_chunk() {
    let (mut random, mut outcomes) = (Pcg64::seed_from_u64(8), [0; 2]);
    for _ in 0..4000 {
        let fill = [None, Some(0), Some(255)][random.random_range(0..3)];
        let mut bytes = vec![random.random_range(0..4)];
        let states: usize = [0, 1, 2, 3, 200, 256, 257, 1 << 40][random.random_range(0..8)];
        bytes.put_varint(states);
        (0..states.min(300)).for_each(|_| bytes.push(random.random_range(0..128)));
        bytes.extend((0..random.random_range(0..600)).map(|_| fill.unwrap_or_else(|| random.random())));
        bytes.truncate(if random.random_bool(0.2) {
            random.random_range(0..=bytes.len())
        } else {
            usize::MAX
        });
        let decoded = Chunk::decode(&bytes);
        assert_eq!(decoded.is_ok(), check_chunk(&bytes, usize::MAX).is_ok());
        outcomes[usize::from(decoded.is_ok())] += 1;
        if let Ok(chunk) = decoded {
            assert_eq!(chunk.counts().map(|(_, count)| count).sum::<usize>(), CHUNK_CELLS);
            assert!(LocalPos::all().all(|at| chunk.palette().contains(&chunk.get(at))));
        }
    }
    assert!(outcomes.iter().all(|count| *count > 500), "{outcomes:?}");
}

#[test]
fn openings_equal_a_search_cell_by_cell() {
    let (mut random, mut joins) = (Pcg64::seed_from_u64(9), [0; 2]);
    let inside = ChunkPos::default().bounds();
    for _ in 0..150 {
        let (chunk, share) = (Snapshot::new(any_chunk(&mut random)), random.random_range(0.5..0.9));
        let is_wall = Vec::from_iter((0..300).map(|_| random.random_bool(share)));
        let is_open =
            |at: &BlockPos| inside.contains(*at) && is_wall.get(chunk.get(at.local()).index()) != Some(&true);
        let openings = chunk.openings(&Walls::new(is_wall.clone()));
        for entry in Face::ALL {
            let mut stack = Vec::from_iter(
                inside.cells().filter(|at| is_open(at) && !inside.contains(entry.beyond(*at))),
            );
            let mut reached = CellSet::EMPTY;
            while let Some(at) = stack.pop() {
                if !reached.contains(at.local()) {
                    reached.insert(at.local());
                    stack.extend(Face::ALL.map(|face| face.beyond(at)).into_iter().filter(is_open));
                }
            }
            for exit in Face::ALL.into_iter().filter(|exit| *exit != entry) {
                let leaves =
                    reached.iter().any(|at| !inside.contains(exit.beyond(ChunkPos::default().block(at))));
                assert_eq!(openings.join(entry, exit), leaves);
                joins[usize::from(leaves)] += 1;
            }
        }
        assert_eq!(
            chunk.openings(&Walls::new(vec![false; 300])),
            Openings::ALL,
            "the last answer was kept for other walls"
        );
    }
    assert!(joins.iter().all(|count| *count > 500), "{joins:?}");
}

#[test]
fn a_chunk_that_is_left_alone_is_packed_and_reads_the_same() {
    let (mut grid, mut chunk, at) = (Grid::default(), Chunk::AIR, BlockPos::new(1, 2, 3));
    chunk.set(at.local(), StateId(5));
    grid.insert(at.chunk(), Arc::new(Snapshot::new(chunk)));
    let fresh = grid.bytes();
    for _ in 0..500 {
        grid.cool();
        assert_eq!((grid.block(at), grid.bytes()), (Ok(StateId(5)), fresh));
    }
    for state in [6, 7].map(StateId) {
        (0..200).for_each(|_| grid.cool());
        assert!(grid.bytes() < fresh / 10, "{} of {fresh}", grid.bytes());
        grid.edit().set_block(at.offset(1, 0, 0), state).unwrap();
        grid.flush();
        assert_eq!([at, at.offset(1, 0, 0)].map(|at| grid.block(at).unwrap()), [StateId(5), state]);
    }
    grid.remove(at.chunk());
    assert_eq!(grid.bytes(), 0);
}
