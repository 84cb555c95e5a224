//! One of several testers that play a run together.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use worldd_client::BlockPos;

/// Each must own a cell in every square of 7 by 7, which is a player's reach.
pub const MAX_SHARDS: u32 = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub number: u32,
    pub count: u32,
}

impl Shard {
    /// Its share of `total` things. Neighbours stay together, and so do most groups.
    pub fn stretch(self, total: u32) -> Range<u32> {
        (self.number - 1) * total / self.count..self.number * total / self.count
    }

    /// Whether its players may write a cell. No two shards write the same, so each knows what its cells must hold.
    pub fn owns(self, at: BlockPos) -> bool {
        let number = i64::from(at.x) + 7 * i64::from(at.z) + 49 * i64::from(at.y);
        number.rem_euclid(self.count.into()) + 1 == i64::from(self.number)
    }
}

/// A tester that is alone.
impl Default for Shard {
    fn default() -> Self {
        Self { number: 1, count: 1 }
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once('/');
        let shard = parts
            .and_then(|(i, n)| Some(Self { number: i.trim().parse().ok()?, count: n.trim().parse().ok()? }));
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.number) && shard.count <= MAX_SHARDS)
            .ok_or(format!("write it as 1/3, 2/3 or 3/3, with {MAX_SHARDS} shards at most"))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}
