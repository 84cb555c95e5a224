//! Where trees stand.
//!
//! The map is cut into plots with at most one tree each. A column works out every plot whose tree could reach
//! it, its neighbours' included, so trees cross borders with no second pass.

use std::ops::RangeInclusive;

use worldd_voxel::{BlockPos, ColumnPos};

use super::Terrain;
use super::biome::{Biome, Site};
use super::block::Block;
use super::climate::{self, Region};
use super::tree::{REACH, Species, Tree};

/// The width of a plot, in blocks.
const PLOT: i32 = 6;

// A site's slope needs the climate one block farther out.
const _: () = assert!(REACH + 1 < climate::SPACING);

/// The trees that may reach into a column, in an order that all columns agree on.
pub fn near(terrain: &Terrain, region: &Region, column: ColumnPos) -> Vec<Tree> {
    let around = |chunk: i32| chunk * 16 - REACH..=chunk * 16 + 15 + REACH;
    let plots = |span: &RangeInclusive<i32>| span.start().div_euclid(PLOT)..=span.end().div_euclid(PLOT);
    let (xs, zs) = (around(column.x), around(column.z));
    let tree_of = |(plot_x, plot_z)| {
        let mut random = terrain.trees.at(plot_x, plot_z);
        // The plot's last row and file stay empty, so that no two trunks touch.
        let [x, z] = [plot_x, plot_z].map(|plot| plot * PLOT + random.within(0..=PLOT - 2));
        if !xs.contains(&x) || !zs.contains(&z) {
            return None;
        }
        let site = terrain.surveyor.site(region, x, z);
        let species = random.pick(species(&site))?;
        let root = BlockPos::new(x, terrain.crags.top(x, z, site.relief), z);
        (!terrain.caves.is_open(root, site.relief.height)).then_some(Tree { species, root, random })
    };
    plots(&zs).flat_map(|z| plots(&xs).map(move |x| (x, z))).filter_map(tree_of).collect()
}

/// The trees that a plot may have, each with its chance.
pub fn species(site: &Site) -> &'static [(Species, f32)] {
    use Species::*;
    let clearing = site.patch < -0.35;
    match site.biome {
        _ if site.steep || site.is_flooded() || site.soil().cover == Block::PackedIce => &[],
        Biome::Forest | Biome::BirchForest | Biome::Taiga if clearing => &[(Shrub, 0.15)],
        Biome::Forest => &[(Oak, 0.55), (GreatOak, 0.12), (Birch, 0.1)],
        Biome::BirchForest => &[(Birch, 0.65), (Oak, 0.07)],
        Biome::Taiga => &[(Spruce, 0.7)],
        Biome::Snowfield => &[(Spruce, 0.03)],
        Biome::Plains => &[(Oak, 0.012), (GreatOak, 0.006), (Shrub, 0.02)],
        Biome::Swamp => &[(GreatOak, 0.16), (Shrub, 0.1)],
        Biome::Savanna => &[(Acacia, 0.08), (Shrub, 0.02)],
        Biome::Beach if site.warmth > 0.05 => &[(Palm, 0.12)],
        Biome::Beach | Biome::Ocean | Biome::River | Biome::Desert | Biome::Badlands | Biome::Mountain => &[],
    }
}
