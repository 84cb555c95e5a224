//! Writes and reads 100 million cells in each format, and prints how long that took.

use std::time::Instant;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use worldd_formats::{FileError, Format, read, write};
use worldd_voxel::{BlockBox, BlockPos, Chunk, Volume};

fn main() -> Result<(), FileError> {
    for (name, odd_percent) in [("one block in 20 differs", 5), ("noise", 100)] {
        let volume = volume(odd_percent);
        for format in Format::ALL {
            let start = Instant::now();
            let bytes = write(format, &volume, &|_| [0; 3])?.bytes;
            let writing = start.elapsed();
            let contents = read(&bytes)?;
            let (reading, megabytes) = (start.elapsed() - writing, bytes.len() as f64 / 1e6);
            assert_eq!(contents.volume.census().hash, volume.census().hash);
            println!(
                "{name}: {format} of {megabytes:.1} MB, written in {writing:.2?}, read in {reading:.2?}"
            );
        }
    }
    Ok(())
}

/// A full box of one colour, in which some cells are any of 16.
fn volume(odd_percent: u32) -> Volume {
    let mut volume = Volume::new(BlockBox::new(BlockPos::default(), BlockPos::new(639, 255, 639)));
    let keys = (0..16).map(|n| format!("color:{n:06x}").parse().expect("it is a key"));
    let states: Vec<_> = keys.map(|key| volume.table.intern(&key).expect("16 keys fit")).collect();
    let mut rng = Pcg64::seed_from_u64(0);
    for pos in volume.bounds.chunks() {
        let mut slot = || if rng.next_u32() % 100 < odd_percent { rng.next_u32() as u8 % 16 } else { 0 };
        let chunk = Chunk::from_slots(&states, &std::array::from_fn(|_| slot()));
        volume.insert(pos, chunk.expect("slots are under 16"));
    }
    volume
}
