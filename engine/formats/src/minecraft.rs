//! What region files and schematics have in common.

use worldd_voxel::{BlockKey, KeyError};

/// The names under which reports count what is not imported.
pub(crate) const BLOCK_ENTITIES: &str = "block entities";
pub(crate) const ENTITIES: &str = "entities";

/// Our key for a block as Minecraft names it.
pub(crate) fn key<'a>(
    name: &str,
    properties: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Result<BlockKey, KeyError> {
    let key = match name.contains(':') {
        true => BlockKey::new(name, properties)?,
        // Minecraft assumes its own namespace. Left bare, the name could be taken for a block of the game's.
        false => BlockKey::new(&format!("minecraft:{}", name.trim()), properties)?,
    };
    Ok(if is_air(key.name()) { BlockKey::air() } else { key })
}

pub(crate) fn is_air(name: &str) -> bool {
    matches!(name, "minecraft:air" | "minecraft:cave_air" | "minecraft:void_air")
}
