//! The land as it looks from afar, one place at a time. No chunk depends on this.

use super::block::Block;
use super::{SEA_LEVEL, Terrain, woods};

/// The top block at a place, with no caves or plants, and trees as likely as they are to cover it.
pub fn top(terrain: &Terrain, x: i32, z: i32) -> (i32, Block) {
    let site = terrain.surveyor.lone_site(&terrain.atlas, x, z);
    let ground = terrain.crags.top(x, z, site.relief);
    if ground < SEA_LEVEL {
        return (SEA_LEVEL, if site.is_frozen() { Block::Ice } else { Block::Water });
    }
    match terrain.trees.at(x, z).pick(woods::species(&site)) {
        Some(species) => (ground + species.usual_height(), species.blocks().1),
        None => (ground, site.soil().cover),
    }
}
