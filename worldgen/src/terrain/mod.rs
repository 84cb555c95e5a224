//! Version 1 of the `terrain` generator. Any change to what it makes must become a new version.
//!
//! A column is planned first, from its position alone: climate, relief, biomes, plants and trees. Each chunk
//! is then made from that plan and its own height, so it can't depend on which others were asked for.

mod biome;
mod block;
mod caves;
mod climate;
mod crags;
mod curve;
mod draft;
mod far;
mod field;
mod ores;
mod plants;
mod random;
mod relief;
mod rock;
mod simd;
mod spawn;
mod surface;
#[cfg(test)]
mod tests;
mod tree;
mod woods;

use std::cell::OnceCell;
use std::ops::RangeInclusive;

use worldd_voxel::{BlockPos, Chunk, ChunkPos, ColumnPos, StateId};

use self::block::Block;
use self::caves::Caves;
use self::climate::{Atlas, Region};
use self::crags::Crags;
use self::draft::{Draft, LAYER};
use self::plants::Plant;
use self::random::Seed;
use self::relief::{HIGHEST_GROUND, LOWEST_GROUND};
use self::rock::{CRUST_BOTTOM, Rock};
use self::simd::Simd;
use self::surface::{Surface, Surveyor};
use self::tree::Tree;
use crate::Generator;

/// The height of the top block of water.
const SEA_LEVEL: i32 = 32;
/// The lowest chunk that the surface has any effect on.
const SURFACE_BOTTOM: i32 = (LOWEST_GROUND - caves::COVER) >> 4;
/// The highest chunk that can hold anything.
const SURFACE_TOP: i32 = (HIGHEST_GROUND + tree::MAX_HEIGHT) >> 4;

pub struct Terrain {
    atlas: Atlas,
    surveyor: Surveyor,
    crags: Crags,
    rock: Rock,
    caves: Caves,
    ores: Seed,
    plants: Seed,
    trees: Seed,
}

impl Terrain {
    pub fn new(seed: u64) -> Self {
        Self::with_simd(seed, Simd::detect())
    }

    fn with_simd(seed: u64, simd: Simd) -> Self {
        let seed = Seed::new(seed);
        Self {
            atlas: spawn::atlas_with_home(seed.named("atlas")),
            surveyor: Surveyor::new(seed.named("surface"), simd),
            crags: Crags::new(seed.named("crags"), simd),
            rock: Rock::new(seed.named("rock"), simd),
            caves: Caves::new(seed.named("caves"), simd),
            ores: seed.named("ores"),
            plants: seed.named("plants"),
            trees: seed.named("trees"),
        }
    }

    /// A chunk of the crust that lies too deep to depend on the surface.
    fn deep_chunk(&self, pos: ChunkPos) -> Chunk {
        let mut draft = Draft::filled(pos, Block::Air);
        self.rock.fill(&mut draft, LOWEST_GROUND);
        self.caves.carve(&mut draft, &[LOWEST_GROUND as f32; LAYER]);
        ores::scatter(self.ores, &mut draft);
        draft.finish()
    }

    fn surface_chunk(&self, pos: ChunkPos, plan: &Plan) -> Chunk {
        let bottom = pos.origin().y;
        if bottom > plan.ceiling() + tree::MAX_HEIGHT {
            return Chunk::AIR;
        }
        let surface = plan.surface();
        // No tree is rooted under water.
        let trees = if bottom + 15 > SEA_LEVEL { plan.trees() } else { &[] };
        let canopy = trees.iter().map(|tree| tree.root.y + tree::MAX_HEIGHT);
        if bottom > canopy.fold(surface.highest.max(SEA_LEVEL) + plants::MAX_HEIGHT, i32::max) {
            return Chunk::AIR;
        }

        let mut draft = Draft::filled(pos, Block::Air);
        if bottom <= surface.highest {
            self.rock.fill(&mut draft, surface.highest);
            surface.shape(&mut draft);
            self.crags.undercut(&mut draft, &surface.profile);
            self.caves.carve(&mut draft, &surface.profile.heights);
            ores::scatter(self.ores, &mut draft);
        }
        surface.flood(&mut draft);
        if bottom + 15 > LOWEST_GROUND {
            plan.plants().iter().for_each(|plant| plant.grow(&mut draft, &self.caves));
        }
        trees.iter().for_each(|tree| tree.grow(&mut draft));
        draft.finish()
    }
}

impl Generator for Terrain {
    fn blocks(&self) -> Vec<String> {
        Block::KEYS.iter().map(ToString::to_string).collect()
    }

    fn generate(&self, column: ColumnPos, heights: RangeInclusive<i32>) -> Vec<Chunk> {
        let plan = Plan::new(self, column);
        let chunk_at = |height| match height {
            ..CRUST_BOTTOM => self.rock.mantle(column.chunk(height)),
            CRUST_BOTTOM..SURFACE_BOTTOM => self.deep_chunk(column.chunk(height)),
            SURFACE_BOTTOM..=SURFACE_TOP => self.surface_chunk(column.chunk(height), &plan),
            _ => Chunk::AIR,
        };
        heights.map(chunk_at).collect()
    }

    fn heights(&self) -> RangeInclusive<i32> {
        *ChunkPos::Y_RANGE.start()..=SURFACE_TOP
    }

    fn surface(&self, x: i32, z: i32) -> Option<(i32, StateId)> {
        let (height, block) = far::top(self, x, z);
        Some((height, StateId(block as u32)))
    }

    fn spawn(&self) -> BlockPos {
        spawn::find(self)
    }
}

/// What the chunks of a column share. Each part is worked out when a chunk first needs it.
struct Plan<'a> {
    terrain: &'a Terrain,
    column: ColumnPos,
    region: OnceCell<Region>,
    ceiling: OnceCell<i32>,
    surface: OnceCell<Surface>,
    plants: OnceCell<Vec<Plant>>,
    trees: OnceCell<Vec<Tree>>,
}

impl<'a> Plan<'a> {
    fn new(terrain: &'a Terrain, column: ColumnPos) -> Self {
        let (region, ceiling, surface, plants, trees) = Default::default();
        Self { terrain, column, region, ceiling, surface, plants, trees }
    }

    fn region(&self) -> &Region {
        self.region.get_or_init(|| self.terrain.atlas.region(self.column))
    }

    fn ceiling(&self) -> i32 {
        *self.ceiling.get_or_init(|| relief::ceiling(self.region()))
    }

    fn surface(&self) -> &Surface {
        self.surface
            .get_or_init(|| self.terrain.surveyor.surface(self.region(), self.column, &self.terrain.crags))
    }

    fn plants(&self) -> &[Plant] {
        self.plants.get_or_init(|| plants::sow(self.terrain.plants, self.column, self.surface()))
    }

    fn trees(&self) -> &[Tree] {
        self.trees.get_or_init(|| woods::near(self.terrain, self.region(), self.column))
    }
}
