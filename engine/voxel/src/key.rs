//! Block keys: `name` or `name[prop=value,…]`.

use std::borrow::Borrow;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

/// The longest block key. The longest in Minecraft has under 200 bytes.
pub const MAX_KEY_BYTES: usize = 512;

/// The lasting name of a block state, in lower case and with its properties sorted by name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockKey(Arc<str>);

/// A block key that can't be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeyError {
    /// The text is not of the form `name[prop=value,…]`.
    #[error("{text:?} is not a block key: {reason}")]
    #[non_exhaustive]
    Malformed {
        /// The start of the text.
        text: String,
        /// What is wrong with it.
        reason: &'static str,
    },
    /// No block of that name is declared.
    #[error("there is no block named {name:?}{}", hint(.nearest))]
    #[non_exhaustive]
    UnknownBlock {
        /// The name asked for.
        name: String,
        /// A declared name that is close to it.
        nearest: Option<String>,
    },
    /// The block has no such property, or the property no such value.
    #[error("{block} has no {asked}; it takes {allowed}")]
    #[non_exhaustive]
    UnknownState {
        /// The block's name.
        block: String,
        /// What was asked for.
        asked: String,
        /// What could have been.
        allowed: String,
    },
    /// The world's table is full.
    #[error("the world already has {} block states, which is the limit", crate::MAX_STATES)]
    TableFull,
}

impl KeyError {
    #[doc(hidden)]
    pub fn unknown_block(name: &str, nearest: Option<&str>) -> Self {
        Self::UnknownBlock { name: name.into(), nearest: nearest.map(str::to_owned) }
    }

    #[doc(hidden)]
    pub fn unknown_state(block: &str, asked: String, allowed: String) -> Self {
        Self::UnknownState { block: block.into(), asked, allowed }
    }
}

impl BlockKey {
    /// The key of the empty cell.
    pub fn air() -> Self {
        Self("air".into())
    }

    /// A key from its parts, which are trimmed and put in lower case.
    pub fn new<'a>(
        name: &str,
        properties: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Self, KeyError> {
        let clean = |part: &str| part.trim().to_ascii_lowercase();
        let mut pairs: Vec<_> =
            properties.into_iter().map(|(name, value)| (clean(name), clean(value))).collect();
        pairs.sort();
        let mut key = clean(name);
        let name_length = key.len();
        for (index, (name, value)) in pairs.iter().enumerate() {
            key.extend([if index == 0 { "[" } else { "," }, name, "=", value]);
        }
        if !pairs.is_empty() {
            key.push(']');
        }

        let is_word = |part: &str| {
            !part.is_empty()
                && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.:/+".contains(&byte))
        };
        if key.len() > MAX_KEY_BYTES {
            Err(malformed(&key, "it is longer than 512 bytes"))
        } else if !is_word(&key[..name_length])
            || !pairs.iter().all(|(name, value)| is_word(name) && is_word(value))
        {
            Err(malformed(&key, "names and values need one or more of a-z, 0-9 and _-.:/+"))
        } else if pairs.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            Err(malformed(&key, "it gives a property twice"))
        } else {
            Ok(Self(key.into()))
        }
    }

    /// The whole key.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The part before the properties.
    pub fn name(&self) -> &str {
        self.0.split_once('[').map_or(&self.0, |(name, _)| name)
    }

    /// The properties and their values, sorted by name.
    pub fn properties(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0[self.name().len()..]
            .trim_matches(['[', ']'])
            .split(',')
            .filter_map(|pair| pair.split_once('='))
    }
}

impl FromStr for BlockKey {
    type Err = KeyError;

    fn from_str(text: &str) -> Result<Self, KeyError> {
        let Some((name, rest)) = text.split_once('[') else { return Self::new(text, []) };
        let list = rest.trim_end().strip_suffix(']').ok_or_else(|| malformed(text, "it must end with ]"))?;
        let pairs: Option<Vec<_>> =
            list.split(',').filter(|pair| !pair.trim().is_empty()).map(|pair| pair.split_once('=')).collect();
        Self::new(name, pairs.ok_or_else(|| malformed(text, "write each property as name=value"))?)
    }
}

impl fmt::Display for BlockKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl Borrow<str> for BlockKey {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl PartialEq<str> for BlockKey {
    fn eq(&self, other: &str) -> bool {
        *self.0 == *other
    }
}

fn malformed(text: &str, reason: &'static str) -> KeyError {
    KeyError::Malformed { text: text.chars().take(80).collect(), reason }
}

fn hint(nearest: &Option<String>) -> String {
    nearest.as_ref().map_or_else(String::new, |name| format!("; did you mean {name:?}?"))
}
