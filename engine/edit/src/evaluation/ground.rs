//! Finding the ground, and the heights that the terrain tools bring it to.

use std::rc::Rc;

use worldd_blocks::{Catalog, Cuboid};
use worldd_voxel::{BlockBox, ColumnPos, LocalPos, StateId};

use super::Evaluation;
use crate::selection::Selection;
use crate::step::{Sculpt, Tool};

/// Trees are solid, but they stand on the ground and are no part of it.
const TREE_PARTS: [&str; 5] = ["log", "wood", "leaves", "stem", "hyphae"];

/// What a block is to the terrain tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Matter {
    Air,
    Liquid,
    /// Plants, and whatever else stands on the ground and moves with it.
    Cover,
    Ground,
}

/// What each x,z of a column holds within a step's box, at index `z * 16 + x`.
pub(super) struct Ground {
    pub spots: [Spot; 256],
}

#[derive(Clone, Copy, Default)]
pub(super) struct Spot {
    /// The y of the highest ground.
    pub height: Option<i32>,
    /// The y of the highest cell that is not air.
    pub top: Option<i32>,
    /// The highest liquid above the ground, and its y.
    pub liquid: Option<(i32, StateId)>,
    /// Whether the top of the ground fails the step's mask.
    pub is_masked: bool,
}

impl Evaluation<'_> {
    pub(super) fn matter(&mut self, state: StateId) -> Matter {
        *self.matter.entry(state).or_insert_with(|| matter(state, self.catalog))
    }

    /// The ground of a column as the step with this number finds it.
    pub(super) fn ground(&mut self, sculpt: &Sculpt, number: usize, column: ColumnPos) -> Rc<Ground> {
        if let Some(known) = self.grounds.get(&(column, number)) {
            return known.clone();
        }
        let mut spots = [Spot::default(); 256];
        for pos in sculpt.area.chunk_heights().rev().map(|y| column.chunk(y)) {
            let Some(part) = sculpt.area.intersection(pos.bounds()) else { break };
            let open: Vec<usize> = spots_in(part).filter(|spot| spots[*spot].height.is_none()).collect();
            if open.is_empty() {
                break;
            }
            let chunk = self.chunk(pos, number);
            if chunk.is_empty() {
                continue;
            }
            let matters = chunk.map_states(|state| self.matter(state));
            let passing = sculpt.filter.map_or(Selection::ALL, |filter| self.select(filter, &chunk, pos));
            for index in open {
                let spot = &mut spots[index];
                for y in (part.min().y..=part.max().y).rev() {
                    let cell = LocalPos::from_index((y & 15) as usize * 256 + index);
                    match matters[cell.index()] {
                        Matter::Air => continue,
                        Matter::Cover => {}
                        Matter::Liquid => spot.liquid = spot.liquid.or(Some((y, chunk.get(cell)))),
                        Matter::Ground => (spot.height, spot.is_masked) = (Some(y), !passing.contains(cell)),
                    }
                    spot.top = spot.top.or(Some(y));
                    if spot.height.is_some() {
                        break;
                    }
                }
            }
        }
        self.grounds.entry((column, number)).or_insert(Rc::new(Ground { spots })).clone()
    }

    /// The new height of each spot of a column that has ground.
    pub(super) fn targets(&mut self, sculpt: &Sculpt, number: usize, column: ColumnPos) -> Rc<[i32; 256]> {
        if let Some(known) = self.targets.get(&(column, number)) {
            return known.clone();
        }
        let heights = match sculpt.tool {
            Tool::Shift(by) => {
                self.ground(sculpt, number, column).spots.map(|spot| spot.height.unwrap_or(0) + by)
            }
            Tool::Flatten(height) => [height; 256],
            Tool::Smooth { passes } => {
                let mut field = [None; SIDE * SIDE];
                for (east, south) in (0..9).map(|place| (place % 3, place / 3)) {
                    let near = ColumnPos::new(column.x + east as i32 - 1, column.z + south as i32 - 1);
                    for (index, spot) in self.ground(sculpt, number, near).spots.iter().enumerate() {
                        field[(south * 16 + index / 16) * SIDE + east * 16 + index % 16] = spot.height;
                    }
                }
                smooth(&field, passes)
            }
        };
        let heights = heights.map(|height| height.clamp(sculpt.area.min().y, sculpt.area.max().y));
        self.targets.entry((column, number)).or_insert(Rc::new(heights)).clone()
    }
}

/// The indices of the spots of a box that lies in one chunk.
pub(super) fn spots_in(part: BlockBox) -> impl Iterator<Item = usize> {
    let (min, max) = (part.min().local(), part.max().local());
    (min.z()..=max.z()).flat_map(move |z| (min.x()..=max.x()).map(move |x| (z * 16 + x) as usize))
}

fn matter(state: StateId, catalog: &Catalog) -> Matter {
    if state == StateId::AIR {
        return Matter::Air;
    }
    let block = catalog.describe(state);
    let last_word = catalog.effective_key(state).name().rsplit(['_', ':']).next().unwrap_or_default();
    // Paths and mud are a little lower than a cube. Slabs, fences and doors are not ground.
    let is_bulky = |part: &Cuboid| {
        let [width, height, depth] = [0, 1, 2].map(|axis| part.max[axis] - part.min[axis]);
        width >= 1.0 && depth >= 1.0 && height > 0.75
    };
    if block.liquid {
        Matter::Liquid
    } else if !block.collision.iter().any(is_bulky) || TREE_PARTS.contains(&last_word) {
        Matter::Cover
    } else {
        Matter::Ground
    }
}

/// The side of three columns.
const SIDE: usize = 48;

/// Blurs the heights of three by three columns with a 1-2-1 kernel, and gives those of the middle one.
/// A neighbour without ground counts as level. Fractions are kept between passes, in 256ths.
fn smooth(field: &[Option<i32>; SIDE * SIDE], passes: usize) -> [i32; 256] {
    let mut heights = field.map(|height| height.unwrap_or(0) * 256);
    for margin in (0..passes).rev() {
        let last = heights;
        let range = 16 - margin..32 + margin;
        for at in range.clone().flat_map(|z| range.clone().map(move |x| z * SIDE + x)) {
            let near = |to: usize| if field[to].is_some() { last[to] } else { last[at] };
            let row = |middle: usize| near(middle - 1) + 2 * near(middle) + near(middle + 1);
            heights[at] = (row(at - SIDE) + 2 * row(at) + row(at + SIDE) + 8) >> 4;
        }
    }
    std::array::from_fn(|index| (heights[(16 + index / 16) * SIDE + 16 + index % 16] + 128) >> 8)
}
