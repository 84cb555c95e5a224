//! Moving the ground of each x,z to its new height, with its surface and what stands on it.

use std::sync::Arc;

use worldd_voxel::{ChunkPos, LocalPos, Snapshot, StateId};

use super::Evaluation;
use super::ground::{Matter, Spot, spots_in};
use crate::canvas::Canvas;
use crate::step::Sculpt;

/// How many layers under the top one move with it. The lowest of them is repeated to fill the gap.
const SOIL_LAYERS: i32 = 4;

impl Evaluation<'_> {
    pub(super) fn sculpt(&mut self, sculpt: &Sculpt, number: usize, canvas: &mut Canvas<'_>) {
        let pos = canvas.pos;
        let Some(part) = sculpt.area.intersection(pos.bounds()) else { return };
        let ground = self.ground(sculpt, number, pos.column());
        let targets = self.targets(sculpt, number, pos.column());
        let mut old = Shaft { evaluation: self, sculpt, number, pos, chunks: Vec::new() };
        for index in spots_in(part) {
            let spot = ground.spots[index];
            let (Some(height), Some(top), false) = (spot.height, spot.top, spot.is_masked) else { continue };
            let rise = targets[index] - height;
            let high = part.max().y.min(top + rise.max(0));
            if rise == 0 || high < part.min().y.max(height - SOIL_LAYERS + rise.min(0)) {
                continue;
            }
            let soil =
                (1..=SOIL_LAYERS).take_while(|depth| old.matter(index, height - depth) == Matter::Ground);
            let bed = height - soil.count() as i32;
            for y in part.min().y.max(bed + rise.min(0))..=high {
                let state = match old.matter(index, y - rise) {
                    _ if y <= height + rise => old.get(index, bed.max(y - rise)),
                    Matter::Cover => old.get(index, y - rise),
                    _ => old.open_space(index, y, spot),
                };
                canvas.write().set(LocalPos::from_index((y & 15) as usize * 256 + index), state);
            }
        }
    }
}

/// The chunks above and below one, as a step finds them. What lies outside the step's box reads as air.
struct Shaft<'s, 'a> {
    evaluation: &'s mut Evaluation<'a>,
    sculpt: &'s Sculpt,
    number: usize,
    pos: ChunkPos,
    /// The few that have been read, by height.
    chunks: Vec<(i32, Arc<Snapshot>)>,
}

impl Shaft<'_, '_> {
    fn get(&mut self, spot: usize, y: i32) -> StateId {
        if y < self.sculpt.area.min().y || y > self.sculpt.area.max().y {
            return StateId::AIR;
        }
        let place = self.chunks.iter().position(|(height, _)| *height == y >> 4).unwrap_or_else(|| {
            let chunk = self.evaluation.chunk(self.pos.column().chunk(y >> 4), self.number);
            self.chunks.push((y >> 4, chunk));
            self.chunks.len() - 1
        });
        self.chunks[place].1.get(LocalPos::from_index((y & 15) as usize * 256 + spot))
    }

    fn matter(&mut self, spot: usize, y: i32) -> Matter {
        let state = self.get(spot, y);
        self.evaluation.matter(state)
    }

    /// What a cell above the new ground holds if no plant comes to it. Liquids keep their level.
    fn open_space(&mut self, index: usize, y: i32, spot: Spot) -> StateId {
        if Some(y) > spot.height && matches!(self.matter(index, y), Matter::Air | Matter::Liquid) {
            return self.get(index, y);
        }
        spot.liquid.filter(|(level, _)| y <= *level).map_or(StateId::AIR, |(_, liquid)| liquid)
    }
}
