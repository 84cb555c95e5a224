//! A tile as a block uses it: tinted, turned or animated.

use std::sync::{Arc, OnceLock};

use crate::{Quad, Style, Tile};

/// Slow enough for water, and the rate of an animated tile that states none.
const DEFAULT_FRAME_MILLIS: u16 = 200;

/// A tile with its tint, turn and frame rate. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Texture {
    source: Source,
    tint: [u8; 3],
    quarters: u8,
    frame_millis: u16,
}

#[derive(Clone, Debug)]
enum Source {
    Given(Tile),
    /// Painted on first use, since most runs of the program draw nothing.
    Painted(Style, [[u8; 3]; 2], Arc<OnceLock<Tile>>),
}

impl Texture {
    /// A tile as it is.
    pub fn new(tile: Tile) -> Self {
        Self::plain(Source::Given(tile))
    }

    /// One flat colour.
    pub fn flat(color: [u8; 3]) -> Self {
        crate::foreign::WHITE.flat.clone().tint(color)
    }

    /// A tile that is painted in a style. The same arguments always give the same pixels.
    pub fn painted(style: Style, color: [u8; 3]) -> Self {
        Self::painted_with(style, color, style.accent(color))
    }

    /// As [`Texture::painted`], with the style's second colour: the mortar, the ore, the petals.
    pub fn painted_with(style: Style, color: [u8; 3], accent: [u8; 3]) -> Self {
        Self::plain(Source::Painted(style, [color, accent], Arc::default()))
    }

    /// Multiplies the tile by a colour.
    pub fn tint(self, tint: [u8; 3]) -> Self {
        Self { tint, ..self }
    }

    /// Turns the tile clockwise by quarter turns.
    pub fn turned(self, quarters: u8) -> Self {
        Self { quarters: (self.quarters + quarters % 4) % 4, ..self }
    }

    /// How long each frame shows, if the tile has several. The default is 200, and 0 shows only the first.
    pub fn frame_millis(self, frame_millis: u16) -> Self {
        Self { frame_millis, ..self }
    }

    /// The picture, before any tint or turn.
    pub fn tile(&self) -> &Tile {
        match &self.source {
            Source::Given(tile) => tile,
            Source::Painted(style, [color, accent], tile) => {
                tile.get_or_init(|| style.paint(*color, *accent))
            }
        }
    }

    pub(crate) fn color(&self) -> [u8; 3] {
        let color = self.tile().color();
        [0, 1, 2].map(|i| (u16::from(color[i]) * u16::from(self.tint[i]) / 255) as u8)
    }

    pub(crate) fn quad(&self, corners: [[f32; 3]; 4], uv: [[f32; 2]; 4]) -> Quad {
        let tile = self.tile();
        Quad {
            corners,
            uv: uv.map(|point| (0..self.quarters).fold(point, |[u, v], _| [v, 1.0 - u])),
            tile: tile.hash(),
            tint: self.tint,
            frame_millis: if tile.frames() > 1 { self.frame_millis } else { 0 },
            cull: None,
        }
    }

    fn plain(source: Source) -> Self {
        Self { source, tint: [255; 3], quarters: 0, frame_millis: DEFAULT_FRAME_MILLIS }
    }
}
