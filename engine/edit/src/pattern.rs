//! Patterns: which block an op puts in each cell.

use worldd_blocks::Catalog;
use worldd_voxel::{BlockKey, CHUNK_CELLS, Chunk, ChunkPos, LocalPos, StateId};

use crate::EditError;
use crate::dice::{Dice, threshold};
use crate::text::Cursor;

const MAX_WEIGHT: f64 = 1e9;

/// Up to this many thresholds, one SIMD pass for each beats a search for each cell.
const SIMD_THRESHOLDS: usize = 24;

/// One block, or a mix.
#[derive(Debug)]
pub(crate) struct Pattern {
    pub keys: Vec<BlockKey>,
    /// The roll at which each key but the first takes over.
    thresholds: Vec<u32>,
}

impl Pattern {
    pub fn parse(
        mut text: Cursor<'_>,
        catalog: &Catalog,
        active: Option<&BlockKey>,
    ) -> Result<Self, EditError> {
        let start = text;
        let mut entries = Vec::new();
        loop {
            text.check_room(entries.len())?;
            entries.push((weight(&mut text)?, block(&mut text, catalog, active)?));
            if text.is_at_end() {
                break;
            } else if !text.eat(',') {
                return Err(text.expected("`,` before another block"));
            }
        }
        entries.retain(|(weight, _)| *weight > 0.0);
        let Some((_, all_but_last)) = entries.split_last() else {
            return Err(start.invalid("every weight is 0; give one block more"));
        };
        let total: f64 = entries.iter().map(|(weight, _)| weight).sum();
        let thresholds = all_but_last.iter().scan(0.0, |sum, (weight, _)| {
            *sum += weight;
            Some(u32::try_from(threshold(*sum / total)).unwrap_or(u32::MAX))
        });
        Ok(Self { thresholds: thresholds.collect(), keys: entries.into_iter().map(|(_, key)| key).collect() })
    }

    /// The pattern within one chunk.
    pub fn brush(&self, catalog: &Catalog, seed: u64, pos: ChunkPos) -> Brush<'_> {
        let states = self.keys.iter().map(|key| interned(catalog, key)).collect();
        Brush { states, thresholds: &self.thresholds, dice: Dice::new(seed, 0, pos) }
    }
}

pub(crate) struct Brush<'a> {
    states: Vec<StateId>,
    thresholds: &'a [u32],
    dice: Dice,
}

impl Brush<'_> {
    #[inline]
    pub fn at(&self, cell: LocalPos) -> StateId {
        self.states[self.pick(self.dice.roll(cell.index()))]
    }

    /// A chunk full of it.
    pub fn chunk(&self) -> Chunk {
        if let [state] = self.states[..] {
            return Chunk::filled(state);
        }
        let (rolls, mut slots) = (self.dice.roll_all(), [0u8; CHUNK_CELLS]);
        if self.thresholds.len() <= SIMD_THRESHOLDS {
            for threshold in self.thresholds {
                slots.iter_mut().zip(&rolls).for_each(|(slot, roll)| *slot += u8::from(roll >= threshold));
            }
        } else {
            slots.iter_mut().zip(&rolls).for_each(|(slot, roll)| *slot = self.pick(*roll) as u8);
        }
        Chunk::from_slots(&self.states, &slots).expect("there is one more state than there are thresholds")
    }

    #[inline]
    fn pick(&self, roll: u32) -> usize {
        self.thresholds.partition_point(|threshold| roll >= *threshold)
    }
}

pub(crate) fn interned(catalog: &Catalog, key: &BlockKey) -> StateId {
    catalog.table().id(key.as_str()).expect("the missing keys are interned before an edit is evaluated")
}

fn weight(text: &mut Cursor<'_>) -> Result<f64, EditError> {
    let mut ahead = *text;
    ahead.word();
    if !ahead.eat('%') {
        return Ok(1.0);
    }
    let weight = text.number("weight before `%`", MAX_WEIGHT)?;
    *text = ahead;
    Ok(weight)
}

fn block(text: &mut Cursor<'_>, catalog: &Catalog, active: Option<&BlockKey>) -> Result<BlockKey, EditError> {
    let start = *text;
    if !text.eat('$') {
        text.key()?.resolve(catalog)
    } else if text.word().eq_ignore_ascii_case("active") {
        let cause = "$active is the block that a player holds, and none is held; name a block";
        active.cloned().ok_or_else(|| start.invalid(cause))
    } else {
        Err(start.invalid("the only name with `$` is $active"))
    }
}
