//! Seeded random numbers. Only the raw bits come from a crate, so that no upgrade changes what a seed gives.

use std::ops::{Range, RangeInclusive};

use rand::Rng;
use rand_pcg::Pcg64;

/// Random numbers that follow from a seed, the same on every machine and in every version. They are no secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Random {
    bits: Pcg64,
    seed: u64,
    drawn: u64,
}

impl Random {
    /// The sequence of a seed.
    pub fn new(seed: u64) -> Self {
        Self::resume([seed, 0])
    }

    /// Its seed, and how many numbers it has given.
    pub(crate) fn place(&self) -> [u64; 2] {
        [self.seed, self.drawn]
    }

    pub(crate) fn resume([seed, drawn]: [u64; 2]) -> Self {
        let mut bits = Pcg64::new(seed.into(), 54);
        bits.advance(drawn.into());
        Self { bits, seed, drawn }
    }

    /// Any `u64`.
    pub fn u64(&mut self) -> u64 {
        self.drawn = self.drawn.wrapping_add(1);
        self.bits.next_u64()
    }

    /// A number from 0 up to, but not including, 1.
    pub fn f64(&mut self) -> f64 {
        (self.u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// A number in a range, such as `1..=6` or `-0.5..0.5`. An empty range gives its start.
    pub fn range<T>(&mut self, range: impl Span<T>) -> T {
        range.draw(self)
    }

    /// True with a probability: never at 0 or below, and always at 1 or above.
    pub fn chance(&mut self, probability: f64) -> bool {
        self.f64() < probability
    }

    /// One of some items, unless there are none.
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.range(0..items.len()))
    }

    /// Puts items in a random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).rev().for_each(|last| items.swap(last, self.range(0..=last)));
    }

    /// One of `count` numbers from `start` on, of which there are up to 2⁶⁴.
    fn among(&mut self, start: i128, count: i128) -> i128 {
        let count = count.max(1) as u128;
        // The top of a product is even once the few draws that would favour some results are made again.
        let uneven = (1 << 64) % count;
        loop {
            let product = u128::from(self.u64()) * count;
            if product & u128::from(u64::MAX) >= uneven {
                return start + (product >> 64) as i128;
            }
        }
    }

    fn between(&mut self, start: f64, end: f64) -> f64 {
        let share = self.f64();
        start * (1.0 - share) + end * share
    }
}

/// A range of integers or floats, for [`Random::range`]. It is not for games to implement.
pub trait Span<T> {
    #[doc(hidden)]
    fn draw(self, random: &mut Random) -> T;
}

macro_rules! integers {
    ($($int:ty),*) => {$(
        impl Span<$int> for Range<$int> {
            fn draw(self, random: &mut Random) -> $int {
                random.among(self.start as i128, self.end as i128 - self.start as i128) as $int
            }
        }

        impl Span<$int> for RangeInclusive<$int> {
            fn draw(self, random: &mut Random) -> $int {
                random.among(*self.start() as i128, *self.end() as i128 - *self.start() as i128 + 1) as $int
            }
        }
    )*};
}
integers!(u8, i8, u16, i16, u32, i32, u64, i64, usize, isize);

macro_rules! floats {
    ($($float:ty),*) => {$(
        impl Span<$float> for Range<$float> {
            fn draw(self, random: &mut Random) -> $float {
                let drawn = random.between(self.start.into(), self.end.into()) as $float;
                // Rounding can reach the end.
                if self.contains(&drawn) { drawn } else { self.start }
            }
        }

        impl Span<$float> for RangeInclusive<$float> {
            fn draw(self, random: &mut Random) -> $float {
                let drawn = random.between((*self.start()).into(), (*self.end()).into()) as $float;
                if self.contains(&drawn) { drawn } else { *self.start() }
            }
        }
    )*};
}
floats!(f32, f64);
