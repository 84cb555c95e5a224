//! Puts a relight together.

use std::ops::Range;

use foldhash::HashMap;
use worldd_voxel::{ChunkPos, ColumnPos};

use super::column::{Columns, State, around};
use crate::medium::Medium;
use crate::relight::Piece;
use crate::sky::{BOTTOM, Heights, TOP};
use crate::{Blocks, Relight};

// Costs are in the units of the budgets of a settle.

/// Adding a chunk.
const GATHER_COST: usize = 2;

/// Lighting a chunk of one block, one of many, and what lamps add.
pub(super) const UNIFORM_COST: usize = 10;
const MIXED_COST: usize = 90;
const GLOW_COST: usize = 400;

pub(super) struct Batch {
    pub relight: Relight,
    /// About what running it will take.
    pub cost: usize,
    held: HashMap<ColumnPos, Heights>,
}

impl Batch {
    pub fn new(ticket: u64) -> Self {
        let relight = Relight { ticket, pieces: Vec::new(), targets: Vec::new() };
        Self { relight, cost: 0, held: HashMap::default() }
    }

    /// The heights at which it has a column's chunks.
    pub fn held(&self, column: ColumnPos) -> Heights {
        self.held.get(&column).copied().unwrap_or_default()
    }

    /// Adds a chunk that is ready, with its neighbours. Returns what adding them took.
    pub fn add(&mut self, target: ChunkPos, columns: &mut Columns, blocks: &Blocks<'_>) -> usize {
        let before = self.relight.pieces.len();
        columns.set_state(target, State::Working(self.relight.ticket));
        self.relight.targets.push(target);
        for next in around(target.column()) {
            let held = self.held.entry(next).or_default();
            for pos in heights_around(target).map(|y| next.chunk(y)) {
                if held.contains(pos.y) {
                    continue;
                }
                held.set(pos.y, true);
                let Some(column) = columns.get(next) else { continue };
                let piece = match column.entry(pos.y).and_then(|entry| entry.exact(pos, &columns.cooler)) {
                    Some(planes) => Piece::Lit(planes.clone()),
                    None => {
                        let content = blocks.content(pos).flatten();
                        let is_mixed = content.is_some_and(|chunk| chunk.palette().len() > 1);
                        let glows = Medium::new(pos, content.map(|chunk| &***chunk), blocks.optics).glows();
                        self.cost += if is_mixed { MIXED_COST } else { UNIFORM_COST };
                        self.cost += if glows { GLOW_COST } else { 0 };
                        Piece::Unlit(content.cloned(), column.sky.tops.shade(pos.y))
                    }
                };
                self.relight.pieces.push((pos, piece));
            }
        }
        GATHER_COST * (1 + self.relight.pieces.len() - before)
    }
}

/// A chunk's height and those next to it, as far as the world has them.
pub(super) fn heights_around(pos: ChunkPos) -> Range<i32> {
    (pos.y - 1).max(BOTTOM)..(pos.y + 1).min(TOP) + 1
}
