//! The definition of light, written for clarity alone. Tests hold all the fast code to it.

use std::collections::{BTreeMap, VecDeque};

use worldd_voxel::{BlockBox, BlockPos, ChunkPos, LocalPos, Optics};

use crate::chunk_light::{FULL, Plane, SKY, boxed, uniform_rows};
use crate::{ChunkLight, Source};

/// The light of every chunk that touches `area`, found slowly from the blocks alone.
/// A state beyond the end of `optics` counts as opaque.
pub fn recompute(
    area: BlockBox,
    optics: &[Optics],
    source: &mut dyn Source,
) -> BTreeMap<ChunkPos, ChunkLight> {
    let Some(area) = area.intersection(BlockBox::WORLD) else { return BTreeMap::new() };
    let reach = area.min().chunk().bounds().union(area.max().chunk().bounds()).grown(15);
    let mut space = Space::read(reach, optics, source);
    (0..4).for_each(|channel| space.spread(channel));

    let light_of = |pos: ChunkPos| {
        let mut planes = [(); 4].map(|()| boxed(uniform_rows(0)));
        for at in LocalPos::all() {
            let levels = space.index(pos.block(at)).map_or([0; 4], |cell| space.levels[cell]);
            planes
                .iter_mut()
                .zip(levels)
                .for_each(|(rows, level)| rows.as_flattened_mut()[at.index()] = level);
        }
        (pos, ChunkLight::new(planes.map(Plane::new)))
    };
    area.chunks().map(light_of).collect()
}

/// The cells of a box, in a dark and opaque shell.
struct Space {
    bounds: BlockBox,
    /// What a step along x, y and z adds to an index.
    strides: [usize; 3],
    opacity: Vec<u8>,
    levels: Vec<[u8; 4]>,
}

impl Space {
    /// Gives each cell the light that needs no neighbour in the box.
    fn read(bounds: BlockBox, optics: &[Optics], source: &mut dyn Source) -> Self {
        let (min, max) = (bounds.min(), bounds.max());
        let [width, height, depth] =
            [max.x - min.x, max.y - min.y, max.z - min.z].map(|side| side as usize + 3);
        let (cells, strides) = (width * height * depth, [1, width * depth, width]);
        let mut space = Self { bounds, strides, opacity: vec![FULL; cells], levels: vec![[0; 4]; cells] };
        for (y, z) in (min.y..=max.y).flat_map(|y| (min.z..=max.z).map(move |z| (y, z))) {
            let Some(first) = space.index(BlockPos::new(min.x, y, z)) else { continue };
            space.opacity[first..][..width - 2].fill(0);
            space.levels[first..][..width - 2].fill([FULL, 0, 0, 0]);
        }
        let lowest = bounds.min().chunk().y;
        for column in bounds.columns() {
            let mut tops = [i32::MIN; 256];
            for heights in source.occupied(column).into_iter().filter(|heights| *heights.end() >= lowest) {
                let heights = lowest.max(*heights.start())..=*heights.end();
                for (y, chunk) in heights.clone().zip(source.chunks(column, heights)) {
                    if chunk.as_ref().is_some_and(|chunk| chunk.is_empty()) {
                        continue;
                    }
                    for local in LocalPos::all() {
                        let block = chunk.as_ref().and_then(|chunk| optics.get(chunk.get(local).index()));
                        let Optics { emission, opacity } = *block.unwrap_or(&Optics::OPAQUE);
                        let at = column.chunk(y).block(local);
                        if opacity > 0 {
                            tops[local.index() % 256] = tops[local.index() % 256].max(at.y);
                        }
                        if let Some(cell) = space.index(at) {
                            space.opacity[cell] = opacity.min(FULL);
                            space.levels[cell][1..].copy_from_slice(&emission.map(|level| level.min(FULL)));
                        }
                    }
                }
            }
            for (local, top) in LocalPos::all().zip(tops) {
                let BlockPos { x, z, .. } = column.chunk(0).block(local);
                for y in bounds.min().y..=top.min(bounds.max().y) {
                    let Some(cell) = space.index(BlockPos::new(x, y, z)) else { break };
                    let from_above = if y == BlockBox::WORLD.max().y { FULL } else { 0 };
                    space.levels[cell][SKY] = from_above.saturating_sub(1 + space.opacity[cell]);
                }
            }
        }
        space
    }

    fn spread(&mut self, channel: usize) {
        let mut queue: VecDeque<_> =
            (0..self.levels.len()).filter(|cell| self.levels[*cell][channel] > 1).collect();
        while let Some(cell) = queue.pop_front() {
            let level = self.levels[cell][channel];
            let [x, y, z] = self.strides;
            for next in [cell - x, cell + x, cell - y, cell + y, cell - z, cell + z] {
                let offered = level.saturating_sub(1 + self.opacity[next]);
                if offered > self.levels[next][channel] {
                    self.levels[next][channel] = offered;
                    queue.push_back(next);
                }
            }
        }
    }

    #[inline]
    fn index(&self, at: BlockPos) -> Option<usize> {
        let (min, [x, y, z]) = (self.bounds.min(), self.strides);
        let place = |axis: i32, min: i32| (axis - min + 1) as usize;
        self.bounds
            .contains(at)
            .then(|| x * place(at.x, min.x) + y * place(at.y, min.y) + z * place(at.z, min.z))
    }
}
