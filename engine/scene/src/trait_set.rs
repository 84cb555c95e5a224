//! Sets of traits, as bits.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

/// A trait's place in its registry, and in the handshake.
pub type TraitIndex = u8;

/// Some of a registry's traits.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct TraitSet([u64; 4]);

impl TraitSet {
    /// No trait.
    pub const EMPTY: Self = Self([0; 4]);
    /// Every index, whether or not a trait has it.
    pub const ALL: Self = Self([u64::MAX; 4]);

    /// One trait.
    #[inline]
    pub fn of(index: TraitIndex) -> Self {
        Self::EMPTY.with(index)
    }

    /// This set and one more trait.
    #[inline]
    pub fn with(mut self, index: TraitIndex) -> Self {
        self.insert(index);
        self
    }

    /// Adds a trait.
    #[inline]
    pub fn insert(&mut self, index: TraitIndex) {
        self.0[usize::from(index / 64)] |= 1 << (index % 64);
    }

    /// Takes a trait out.
    #[inline]
    pub fn remove(&mut self, index: TraitIndex) {
        self.0[usize::from(index / 64)] &= !(1 << (index % 64));
    }

    /// Whether a trait is in the set.
    #[inline]
    pub fn contains(self, index: TraitIndex) -> bool {
        self.0[usize::from(index / 64)] >> (index % 64) & 1 != 0
    }

    /// Whether the sets share a trait.
    #[inline]
    pub fn intersects(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    /// Whether there is no trait.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0[0] | self.0[1] | self.0[2] | self.0[3] == 0
    }

    /// The number of traits.
    pub fn len(self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The traits, lowest first.
    pub fn iter(mut self) -> impl Iterator<Item = TraitIndex> {
        std::iter::from_fn(move || {
            let word = self.0.iter().position(|word| *word != 0)?;
            let index = word as u8 * 64 + self.0[word].trailing_zeros() as u8;
            self.remove(index);
            Some(index)
        })
    }

    #[inline]
    fn combine(self, other: Self, words: impl Fn(u64, u64) -> u64) -> Self {
        let (a, b) = (self.0, other.0);
        Self([words(a[0], b[0]), words(a[1], b[1]), words(a[2], b[2]), words(a[3], b[3])])
    }
}

impl BitOr for TraitSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        self.combine(other, |a, b| a | b)
    }
}

impl BitOrAssign for TraitSet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for TraitSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        self.combine(other, |a, b| a & b)
    }
}

impl Sub for TraitSet {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self.combine(other, |a, b| a & !b)
    }
}

impl FromIterator<TraitIndex> for TraitSet {
    fn from_iter<I: IntoIterator<Item = TraitIndex>>(indices: I) -> Self {
        indices.into_iter().fold(Self::EMPTY, Self::with)
    }
}

impl fmt::Debug for TraitSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
