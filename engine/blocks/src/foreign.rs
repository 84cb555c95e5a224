//! Keys that no game declares: `color:rrggbb`, Minecraft's, and placeholders for the rest.

use std::borrow::Cow;
use std::sync::LazyLock;

use worldd_voxel::BlockKey;

use crate::spec::Spec;
use crate::{BlockDef, Style, Texture, minecraft};

/// The few tiles that all undeclared keys share, so that a new key never needs a new tile.
pub(crate) static WHITE: LazyLock<White> = LazyLock::new(|| {
    let white = |style| Texture::painted_with(style, [255; 3], [255; 3]);
    White {
        flat: white(Style::Flat),
        clear: white(Style::Clear),
        glass: white(Style::Glass),
        plant: white(Style::Tuft),
        rungs: white(Style::Ladder),
        placeholder: Texture::painted_with(Style::Checks, [214, 60, 200], [48, 40, 56]),
    }
});

pub(crate) struct White {
    pub flat: Texture,
    pub clear: Texture,
    pub glass: Texture,
    pub plant: Texture,
    pub rungs: Texture,
    pub placeholder: Texture,
}

impl White {
    pub fn all(&self) -> [&Texture; 6] {
        [&self.flat, &self.clear, &self.glass, &self.plant, &self.rungs, &self.placeholder]
    }
}

pub(crate) fn spec(key: &BlockKey) -> Spec<'_> {
    let known = match key.name().split_once(':') {
        Some(("minecraft", name)) => minecraft::block(name, key),
        Some(("color", digits)) => {
            let mut color = [0; 3];
            hex::decode_to_slice(digits, &mut color).ok().map(|()| BlockDef::new("").color(color))
        }
        _ => None,
    };
    let is_placeholder = known.is_none();
    let def = known.unwrap_or_else(|| BlockDef::new("").texture(WHITE.placeholder.clone()));
    Spec { preset: def.preset, settings: Cow::Owned(def.settings), key, is_placeholder }
}
