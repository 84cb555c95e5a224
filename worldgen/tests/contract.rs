//! What every built-in generator promises.

use std::sync::Arc;

use rayon::prelude::*;
use worldd_blocks::Registry;
use worldd_voxel::{BlockBox, BlockPos, BlockTable, Census, Chunk, ChunkPos, ColumnPos};
use worldd_worldgen::{BUILTIN, Generator, builtin, latest_version};

const EDGE: i32 = 1_875_000;

/// Worlds regenerate their untouched chunks, so a hash here must never change. Add a version instead.
const GOLDEN: [(&str, u32, u64, &str); 4] = [
    ("terrain", 1, 0, "c941821c0da0f2c11e148d1daf689293"),
    ("terrain", 1, u64::MAX, "6e84da01f0af6d380e3a903d4cac2f7d"),
    ("flat", 1, 0, "fc6b2bffbc2d632e52fa90715f6b48f5"),
    ("void", 1, 0, "00000000000000000000000000000000"),
];

#[test]
fn each_version_makes_the_blocks_that_it_always_has() {
    let found = GOLDEN.map(|(name, version, seed, _)| {
        let generator = builtin(name, version, seed).unwrap();
        let census = census(&*generator);
        assert_eq!(census.blocks.len(), generator.blocks().len() - 1, "the hash of {name} misses some block");
        census.hash.to_string()
    });
    assert_eq!(found, GOLDEN.map(|golden| golden.3));
    for name in BUILTIN {
        for version in 1..=latest_version(name).unwrap() {
            assert!(GOLDEN.iter().any(|golden| (golden.0, golden.1) == (name, version)), "{name} {version}");
        }
    }
}

#[test]
fn unknown_names_and_versions_are_refused() {
    assert_eq!(latest_version("hills"), None);
    assert!(builtin("hills", 1, 0).is_none());
    for name in BUILTIN {
        assert!(builtin(name, 0, 0).is_none());
        assert!(builtin(name, latest_version(name).unwrap() + 1, 0).is_none());
    }
}

#[test]
fn every_key_is_a_built_in_state() {
    let registry = Registry::builtin();
    for generator in all(0) {
        let keys = generator.blocks();
        assert_eq!(keys[0], "air");
        for (index, key) in keys.iter().enumerate() {
            assert!(registry.states().iter().any(|state| state.as_str() == key), "{key} is not declared");
            assert!(!keys[..index].contains(key), "{key} is repeated");
        }
    }
}

#[test]
fn order_and_thread_count_change_nothing() {
    let columns: Vec<_> = (0..100).map(|i| ColumnPos::new(i % 10 - 5, i / 10 - 5)).collect();
    for (first, second) in all(9).into_iter().zip(all(9)) {
        let forwards: Vec<_> = columns.iter().map(|column| first.generate(*column, -4..=7)).collect();
        for threads in [1, 2, 7] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let backwards: Vec<_> = pool.install(|| {
                columns.par_iter().rev().map(|column| second.generate(*column, -4..=7)).collect()
            });
            assert!(backwards.iter().rev().eq(&forwards), "{threads} threads");
        }
    }
}

#[test]
fn any_split_of_the_heights_gives_the_same_chunks() {
    for generator in all(10) {
        for column in columns(60) {
            let whole = generator.generate(column, ChunkPos::Y_RANGE);
            assert_eq!(whole.len(), 256);
            for band in [1, 4, 7] {
                let bands = ChunkPos::Y_RANGE.step_by(band).map(|low| low..=(low + band as i32 - 1).min(127));
                let pieces: Vec<Chunk> =
                    bands.flat_map(|heights| generator.generate(column, heights)).collect();
                assert!(pieces == whole, "{column:?} in bands of {band}");
            }
            for (height, chunk) in ChunkPos::Y_RANGE.zip(&whole) {
                assert!(
                    chunk.is_empty() || generator.heights().contains(&height),
                    "{}",
                    column.chunk(height)
                );
            }
        }
    }
}

#[test]
fn flat_is_grass_on_dirt_on_stone() {
    let flat = builtin("flat", 1, 0).unwrap();
    let (keys, chunks) = (flat.blocks(), flat.generate(ColumnPos::new(-1, EDGE), ChunkPos::Y_RANGE));
    for y in -2048..=2047 {
        let at = BlockPos::new(y, y, y / 16);
        let expected = match y {
            ..-3 => "stone",
            -3..0 => "dirt",
            0 => "grass",
            1.. => "air",
        };
        assert_eq!(keys[chunks[(at.chunk().y + 128) as usize].get(at.local()).index()], expected, "y = {y}");
    }
    assert_eq!(flat.spawn(), BlockPos::new(0, 1, 0));
}

#[test]
fn void_has_no_heights() {
    let void = builtin("void", 1, 0).unwrap();
    assert!(void.heights().is_empty());
    assert_eq!(void.spawn(), BlockPos::new(0, 64, 0));
}

fn all(seed: u64) -> [Arc<dyn Generator>; 3] {
    BUILTIN.map(|name| builtin(name, latest_version(name).unwrap(), seed).unwrap())
}

/// The columns around the origin and in the world's corners, then `more` from all over it.
fn columns(more: i32) -> impl Iterator<Item = ColumnPos> {
    let landmarks = [-EDGE, -2, -1, 0, EDGE];
    let grid = landmarks.into_iter().flat_map(move |x| landmarks.map(|z| ColumnPos::new(x, z)));
    grid.chain(
        (1..=more)
            .map(|i| ColumnPos::new(i * 1_299_709 % (2 * EDGE) - EDGE, i * 104_729 % (2 * EDGE) - EDGE)),
    )
}

fn census(generator: &dyn Generator) -> Census {
    let mut table = BlockTable::default();
    for key in generator.blocks() {
        table.intern(&key.parse().unwrap()).unwrap();
    }
    let mut census = Census::default();
    for (index, column) in columns(800).enumerate() {
        // All that varies lies in a few chunks, so most columns leave out the rest.
        let heights = if index < 25 { ChunkPos::Y_RANGE } else { -16..=15 };
        for (height, chunk) in heights.clone().zip(generator.generate(column, heights)) {
            census.add(column.chunk(height), &chunk, &table, BlockBox::WORLD).unwrap();
        }
    }
    census
}
