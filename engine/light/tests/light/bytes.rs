//! The formats that `docs/protocol.md` specifies.

use rand::{RngExt, SeedableRng};
use worldd_light::{ChunkLight, Light, recompute};
use worldd_voxel::{ChunkPos, LocalPos, Reader, StateId};

use crate::world::*;

fn lamp_light() -> ChunkLight {
    let mut store = Store::default().with(cells([3, 4, 5], [3, 4, 5]), LAMP);
    recompute(cells([0; 3], [0; 3]), &optics(), &mut store).remove(&ChunkPos::default()).unwrap()
}

#[test]
fn uniform_light_takes_a_byte_for_each_channel_up_to_the_last() {
    let cases = [
        (&[15][..], [15, 0, 0, 0]),
        (&[0], [0; 4]),
        (&[0, 0, 7], [0, 0, 7, 0]),
        (&[1, 2, 3, 4], [1, 2, 3, 4]),
    ];
    for (bytes, [sky, r, g, b]) in cases {
        let light = ChunkLight::decode(bytes).unwrap();
        assert_eq!((light.get(LocalPos::new(1, 2, 3)), light.encoded()), (Light::new(sky, r, g, b), bytes));
    }
}

#[test]
fn mixed_light_is_nibbles_in_lz4() {
    let light = lamp_light();
    let mut reader = Reader(light.encoded());
    for level in [Light::sky, Light::red] {
        assert_eq!(reader.array(), Ok([17]));
        let packed = lz4_flex::decompress(reader.sized().unwrap(), 2048).unwrap();
        assert!(
            LocalPos::all()
                .all(|at| packed[at.index() / 2] >> (at.index() % 2 * 4) & 15 == level(light.get(at)))
        );
    }
    assert_eq!(reader.0, [16, 16]);
    assert_eq!(ChunkLight::decode(light.encoded()), Ok(light));
}

#[test]
fn a_delta_replaces_rows() {
    let mut light = ChunkLight::decode(&[15]).unwrap();
    assert_eq!(light.encoded(), [15]);
    light.apply_delta(&[0x23, 1 | 4, 0x21, 0, 0, 0, 0, 0, 0, 0x90]).unwrap();
    let light = ChunkLight::decode(light.encoded()).unwrap();
    let expected = [1, 2, 9].map(|level| Light::new(level, 0, level, 0));
    assert_eq!([0, 1, 15].map(|x| light.get(LocalPos::new(x, 2, 3))), expected);
    assert_eq!(light.get(LocalPos::new(0, 3, 2)).sky(), 15);
}

#[test]
fn bad_bytes_are_refused() {
    for bytes in [&[][..], &[16], &[18], &[17], &[17, 200], &[17, 2, 0x10, 0], &[0; 5]] {
        assert!(ChunkLight::decode(bytes).is_err(), "{bytes:?}");
    }
    let mut light = lamp_light();
    for delta in [&[1; 9][..], &[0; 10], &[[1; 10], [16; 10]].concat()] {
        assert!(light.apply_delta(delta).is_err(), "{delta:?}");
        assert_eq!(light, lamp_light());
    }
}

#[test]
fn damaged_bytes_give_an_error_or_valid_light() {
    let (mut random, whole) = (rand_pcg::Pcg64::seed_from_u64(0), lamp_light());
    for _ in 0..3000 {
        let mut bytes = whole.encoded().to_vec();
        let place = random.random_range(0..bytes.len());
        if random.random() {
            bytes[place] = random.random()
        } else {
            bytes.truncate(place)
        }
        if let Ok(light) = ChunkLight::decode(&bytes) {
            assert_eq!(ChunkLight::decode(light.encoded()), Ok(light));
        }
    }
}

#[test]
fn light_comes_back_from_its_seeds_over_any_blocks() {
    let (mut random, mut sizes) = (rand_pcg::Pcg64::seed_from_u64(3), [0; 2]);
    for case in 0..40 {
        let mut store = Store::default();
        for _ in 0..random.random_range(1..40) {
            let low = [(); 3].map(|()| random.random_range(-12..28));
            let (kinds, size) = [(4, 16), (12, 4)][random.random_range(0..2)];
            store.fill(
                cells(low, low.map(|axis| axis + random.random_range(0..size))),
                StateId(random.random_range(0..kinds)),
            );
        }
        let light =
            recompute(cells([0; 3], [0; 3]), &optics(), &mut store).remove(&ChunkPos::default()).unwrap();
        // The second are not the blocks that it was made for.
        for (pos, counts) in [(ChunkPos::default(), 1), (ChunkPos::new(0, 1, 0), 0)] {
            let chunk = store.get(pos).unwrap();
            let bytes = light.encode_over(&chunk, &optics());
            assert!(ChunkLight::decode_over(&bytes, &chunk, &optics()).unwrap() == light, "case {case}");
            sizes = [sizes[0] + counts * bytes.len(), sizes[1] + counts * light.encoded().len()];
            for _ in 0..20 {
                let mut damaged = bytes.clone();
                damaged[random.random_range(0..bytes.len())] = random.random();
                assert_eq!(
                    ChunkLight::decode_over(&damaged, &chunk, &optics()).is_ok(),
                    ChunkLight::check(&damaged).is_ok()
                );
            }
        }
    }
    assert!(5 * sizes[0] < sizes[1], "{sizes:?}");
}

#[test]
fn json_names_the_channels() {
    let text = r#"{"sky":15,"r":1,"g":2,"b":3}"#;
    assert_eq!(serde_json::to_string(&Light::new(99, 1, 2, 3)).unwrap(), text);
    assert_eq!(serde_json::from_str::<Light>(text).unwrap(), Light::new(15, 1, 2, 3));
    let error = serde_json::from_str::<Light>(&text.replace("15", "16")).unwrap_err();
    assert!(error.to_string().contains("from 0 to 15"), "{error}");
}
