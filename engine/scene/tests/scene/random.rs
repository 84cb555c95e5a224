//! The random source.

use worldd_scene::Random;

#[test]
fn a_seed_gives_the_same_numbers_in_every_version() {
    // PCG's XSL RR 128/64 at stream 54, written out.
    let step = |state: u128| state.wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645).wrapping_add(109);
    let (mut random, mut state) = (Random::new(42), step(42 + 109));
    let mut plain = || {
        state = step(state);
        ((state >> 64) as u64 ^ state as u64).rotate_right((state >> 122) as u32)
    };
    for _ in 0..100 {
        assert_eq!(random.u64(), plain());
        assert_eq!(random.f64(), (plain() >> 11) as f64 / 9_007_199_254_740_992.0);
        assert_eq!(random.range(10..26u64), 10 + (plain() >> 60));
    }
}

#[test]
fn ranges_are_even_and_keep_their_ends() {
    let (mut random, mut faces) = (Random::new(1), [0; 6]);
    (0..6000).for_each(|_| faces[random.range(1..=6usize) - 1] += 1);
    assert!(faces.iter().all(|count| (880..1120).contains(count)), "{faces:?}");
    assert!((2300..2700).contains(&(0..10_000).filter(|_| random.chance(0.25)).count()));
    assert!((0..1000).all(|_| (-0.5..0.5).contains(&random.range(-0.5..0.5))));
    assert!(random.range(f64::MIN..f64::MAX).is_finite());
    assert_ne!(random.range(i64::MIN..=i64::MAX), random.range(i64::MIN..=i64::MAX));
    assert_eq!((random.range(5..5), random.range(2.0..f64::NAN), random.pick::<u8>(&[])), (5, 2.0, None));
    assert!(!random.chance(0.0) && !random.chance(f64::NAN) && random.chance(1.0));

    let mut cards: Vec<_> = (0..52).collect();
    random.shuffle(&mut cards);
    assert!(!cards.is_sorted() && crate::common::sorted(cards).into_iter().eq(0..52));
}
