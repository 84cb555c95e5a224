//! The typed properties that tell a block's states apart.

use std::ops::RangeInclusive;

/// The values that a state property can take. The first is its default, unless the block names another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Property {
    /// `false` or `true`.
    Bool,
    /// One of some words.
    Enum(Vec<String>),
    /// A whole number in a range.
    Int(RangeInclusive<i32>),
}

impl Property {
    /// One of some words.
    pub fn words<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        Self::Enum(words.into_iter().map(str::to_owned).collect())
    }

    /// The number of values, which is checked before they are listed.
    pub(crate) fn count(&self) -> u64 {
        match self {
            Self::Bool => 2,
            Self::Enum(words) => words.len() as u64,
            Self::Int(range) => (i64::from(*range.end()) - i64::from(*range.start()) + 1).max(0) as u64,
        }
    }

    pub(crate) fn values(&self) -> Vec<String> {
        match self {
            Self::Bool => vec!["false".into(), "true".into()],
            Self::Enum(words) => words.iter().map(|word| clean(word)).collect(),
            Self::Int(range) => range.clone().map(|number| number.to_string()).collect(),
        }
    }
}

/// A property of a declared block. A state's number is the sum of each value's place times its stride.
#[derive(Clone, Debug)]
pub(crate) struct Axis {
    pub name: String,
    pub values: Vec<String>,
    pub is_int: bool,
    pub default: usize,
    pub stride: usize,
}

impl Axis {
    /// The place of a value. Numbers may be written as `+3` or `03`.
    pub fn find(&self, value: &str) -> Option<usize> {
        let place = |value: &str| self.values.iter().position(|known| known == value);
        place(value).or_else(|| place(&value.parse::<i32>().ok().filter(|_| self.is_int)?.to_string()))
    }

    /// The place of the value that a state has.
    pub fn of(&self, state: usize) -> usize {
        state / self.stride % self.values.len()
    }

    pub fn allowed(&self) -> String {
        match &self.values[..] {
            [first, .., last] if self.is_int => format!("{first} to {last}"),
            values => values.join(", "),
        }
    }
}

/// A word as keys spell it.
pub(crate) fn clean(word: &str) -> String {
    word.trim().to_ascii_lowercase()
}
