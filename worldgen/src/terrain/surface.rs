//! The surface of a column: where the ground ends, and the soil and water on it.

use worldd_voxel::{BlockPos, ColumnPos};

use super::SEA_LEVEL;
use super::biome::{Site, Soil};
use super::block::Block;
use super::climate::{Atlas, Region};
use super::crags::{Crags, Profile};
use super::draft::{Draft, LAYER};
use super::field::{Field, Offsets, Scale};
use super::random::Seed;
use super::relief::Relief;
use super::simd::{Simd, choose};

/// Turns climate into sites.
pub struct Surveyor {
    detail: Field,
    jitter: Seed,
    simd: Simd,
}

impl Surveyor {
    pub fn new(seed: Seed, simd: Simd) -> Self {
        let detail = Field::new(seed.named("detail"), &[Scale(22, 22, 0.9), Scale(8, 8, 0.35)], simd);
        Self { detail, jitter: seed.named("jitter"), simd }
    }

    /// One site, equal to what its own column's [`Surface`] holds.
    pub fn site(&self, region: &Region, x: i32, z: i32) -> Site {
        let mut found = None;
        self.survey::<2, 8>(region, x, z, |site| found = Some(site));
        found.expect("a square of two corners a side has one site")
    }

    /// Nearly the same, for a tenth of the work of a region.
    pub fn lone_site(&self, atlas: &Atlas, x: i32, z: i32) -> Site {
        let details = self.detail.sample(BlockPos::new(x, 0, z), &const { Offsets::<8>::grid(2, 1) });
        let places = [[x, z], [x + 1, z], [x, z + 1]];
        let climates = atlas.sample(&places.map(|place| place.map(f64::from)));
        let [relief, east, south] = [0, 1, 2].map(|n| Relief::new(&climates[n], details[n].clamp(-1.0, 1.0)));
        let patch = details[0].clamp(-1.0, 1.0);
        Site::new(&climates[0], relief, [east.height, south.height], patch, self.jitter.at(x, z))
    }

    pub fn surface(&self, region: &Region, column: ColumnPos, crags: &Crags) -> Surface {
        let mut sites = Vec::with_capacity(LAYER);
        self.survey::<17, 296>(region, column.x * 16, column.z * 16, |site| sites.push(site));
        let profile = Profile::new(|cell| sites[cell].relief);
        let tops = crags.tops(column, &profile);
        let soils: Vec<Soil> = sites.iter().map(Site::soil).collect();
        let waterline = |site: &Site| if site.is_frozen() { Block::Ice } else { Block::Water };
        Surface {
            highest: tops.into_iter().fold(i16::MIN, i16::max).into(),
            lowest_soil: (0..LAYER)
                .map(|cell| tops[cell] - soils[cell].depth)
                .fold(i16::MAX, i16::min)
                .into(),
            covers: std::array::from_fn(|cell| soils[cell].cover as u8),
            fillers: std::array::from_fn(|cell| soils[cell].filler as u8),
            depths: std::array::from_fn(|cell| soils[cell].depth),
            waterline: std::array::from_fn(|cell| waterline(&sites[cell]) as u8),
            simd: self.simd,
            sites,
            profile,
            tops,
        }
    }

    /// Gives `each` the sites of a square, row by row. Slopes need one more row and file of heights, so the
    /// square is `SIDE - 1` wide. `N` is `SIDE` squared, padded to whole vectors.
    fn survey<const SIDE: usize, const N: usize>(
        &self,
        region: &Region,
        west: i32,
        north: i32,
        mut each: impl FnMut(Site),
    ) {
        let details =
            self.detail.sample(BlockPos::new(west, 0, north), &const { Offsets::<N>::grid(SIDE, 1) });
        let place = |point: usize| (west + (point % SIDE) as i32, north + (point / SIDE) as i32);
        self.simd.run(
            #[inline(always)]
            || {
                let mut climates = [Default::default(); N];
                for (point, climate) in climates[..SIDE * SIDE].iter_mut().enumerate() {
                    let (x, z) = place(point);
                    *climate = region.at(x, z);
                }
                let mut reliefs = [Relief::default(); N];
                for point in 0..N {
                    reliefs[point] = Relief::new(&climates[point], details[point].clamp(-1.0, 1.0));
                }
                for point in (0..SIDE * (SIDE - 1)).filter(|point| point % SIDE < SIDE - 1) {
                    let (x, z) = place(point);
                    let beside = [reliefs[point + 1].height, reliefs[point + SIDE].height];
                    let patch = details[point].clamp(-1.0, 1.0);
                    each(Site::new(&climates[point], reliefs[point], beside, patch, self.jitter.at(x, z)));
                }
            },
        );
    }
}

/// The surface of one column. Each array has an entry for each cell of a layer.
pub struct Surface {
    pub sites: Vec<Site>,
    pub profile: Profile,
    /// The highest block of ground, caves aside.
    pub tops: [i16; LAYER],
    /// The greatest of `tops`.
    pub highest: i32,
    lowest_soil: i32,
    covers: [u8; LAYER],
    fillers: [u8; LAYER],
    depths: [i16; LAYER],
    waterline: [u8; LAYER],
    simd: Simd,
}

impl Surface {
    /// Cuts a chunk of rock down to the ground, and adds soil.
    pub fn shape(&self, draft: &mut Draft) {
        self.simd.run(
            #[inline(always)]
            || {
                for (y, layer) in
                    (draft.origin.y..).zip(&mut draft.layers).filter(|(y, _)| *y >= self.lowest_soil)
                {
                    // A copy can't overlap the tables, which the compiler must know to use vectors.
                    let mut cells = *layer;
                    for (cell, block) in cells.iter_mut().enumerate() {
                        let depth = self.tops[cell] - y as i16;
                        let buried = choose(depth <= self.depths[cell], self.fillers[cell], *block);
                        *block = choose(
                            depth < 0,
                            Block::Air as u8,
                            choose(depth == 0, self.covers[cell], buried),
                        );
                    }
                    *layer = cells;
                }
            },
        );
    }

    /// Fills the space between the ground and sea level.
    pub fn flood(&self, draft: &mut Draft) {
        let wet = self.lowest_soil..=SEA_LEVEL;
        for (y, layer) in (draft.origin.y..).zip(&mut draft.layers).filter(|(y, _)| wet.contains(y)) {
            let water = if y == SEA_LEVEL { &self.waterline } else { &[Block::Water as u8; LAYER] };
            for ((block, top), water) in layer.iter_mut().zip(&self.tops).zip(water) {
                *block = choose(y as i16 > *top, *water, *block);
            }
        }
    }
}
