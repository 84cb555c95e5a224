//! Damaged files give an error or a sound volume, and never a panic.

use rand::SeedableRng;
use rand_pcg::Pcg64;
use worldd_formats::{Format, read};
use worldd_voxel::Volume;

use crate::common::*;
use crate::scene::scene;

#[test]
fn a_file_cut_anywhere_is_named_as_cut_short() {
    let files = Format::ALL.map(|format| written(format, &specimen()).bytes);
    for bytes in files.iter().chain([&gunzip(&files[0])]) {
        (1..bytes.len()).for_each(|length| assert_fails(read(&bytes[..length]), &["cut short"]));
    }
}

#[test]
fn mutated_schematics() {
    mutate(&gunzip(&written(Format::Schem, &specimen()).bytes), <[u8]>::to_vec);
}

#[test]
fn mutated_vox_files() {
    mutate(&written(Format::Vox, &specimen()).bytes, <[u8]>::to_vec);
}

/// The checksums are made afterwards, or nothing would get past them.
#[test]
fn mutated_scenes() {
    mutate(&specimen().encode(), |blocks| scene(1, &[(b"BLKS", &gzip(blocks)), (b"END ", &[])]));
}

fn specimen() -> Volume {
    let cells = cells([([-3, 0, 1], "stone"), ([20, 1, 0], "color:123456"), ([270, 0, 0], "a:b[c=d]")]);
    volume_of(area([-3, 0, 0], [270, 1, 1]), &cells)
}

fn mutate(original: &[u8], wrap: impl Fn(&[u8]) -> Vec<u8>) {
    let (mut sound, mut refused) = (0, 0);
    for seed in 0..4000 {
        let mut rng = Pcg64::seed_from_u64(seed);
        let mut bytes = original.to_vec();
        for _ in 0..=below(&mut rng, 3) {
            // The start is where the structure is.
            let reach = [bytes.len(), bytes.len().min(400)][below(&mut rng, 2)];
            let at = below(&mut rng, reach);
            match below(&mut rng, 5) {
                0 => bytes[at] ^= 1 << below(&mut rng, 8),
                1 => bytes[at..].iter_mut().take(4).for_each(|byte| *byte = 0xff),
                2 => bytes[at] = below(&mut rng, 13) as u8,
                3 => _ = bytes.remove(at),
                _ => bytes.insert(at, below(&mut rng, 256) as u8),
            }
        }
        match read(&wrap(&bytes)) {
            Ok(contents) => {
                let (census, bounds) = (contents.volume.census(), contents.volume.bounds);
                assert!(census.min.iter().chain(&census.max).all(|at| bounds.contains(*at)), "seed {seed}");
                assert_eq!(census.non_empty_chunks, contents.volume.chunks.len() as u64, "seed {seed}");
                sound += 1;
            }
            Err(_) => refused += 1,
        }
    }
    assert!(sound > 20 && refused > 20, "{sound} sound and {refused} refused");
}
