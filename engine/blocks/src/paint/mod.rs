//! Painters: a style and two colours give a tile.

mod noise;
mod sprite;

use self::noise::Noise;
use crate::Tile;

const LIQUID_FRAMES: i32 = 16;
const EMPTY: [u8; 4] = [0; 4];

/// Declares `Style` with the table of its names.
macro_rules! styles {
    ($($(#[$doc:meta])* $style:ident $name:literal,)*) => {
        /// A way to paint a tile from a colour and an accent.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Style {
            $($(#[$doc])* $style,)*
        }

        impl Style {
            /// Every style, with its name in block files.
            pub const ALL: &[(&str, Self)] = &[$(($name, Self::$style),)*];
        }
    };
}

styles! {
    /// One colour.
    Flat "flat",
    /// One colour, partly transparent.
    Clear "clear",
    /// Squares of the colour and the accent.
    Checks "checks",
    /// Fine grains, with specks of the accent.
    Grain "grain",
    /// Mottled rock.
    Stone "stone",
    /// Rock in level bands.
    Strata "strata",
    /// Rounded stones, with the accent between them.
    Cobble "cobble",
    /// Bricks, with mortar of the accent.
    Bricks "bricks",
    /// Rock, with nuggets of the accent.
    Ore "ore",
    /// Soil, under a fringe of the accent.
    Turf "turf",
    /// Level boards.
    Planks "planks",
    /// Upright bark, with scars of the accent.
    Bark "bark",
    /// The end of a log, in bark of the accent.
    Rings "rings",
    /// Upright ribs, with spines of the accent.
    Ribs "ribs",
    /// A weave.
    Cloth "cloth",
    /// Leaves, with holes.
    Leaves "leaves",
    /// A frame around nothing, with a glint.
    Glass "glass",
    /// A partly transparent sheet, with streaks.
    Ice "ice",
    /// Sixteen frames of partly transparent waves, with crests of the accent.
    Liquid "liquid",
    /// Four glowing panes, in a frame of the accent.
    Lamp "lamp",
    /// Facets.
    Crystal "crystal",
    /// The lower half of a door, with a handle of the accent.
    Door "door",
    /// A frame with four holes, for a trapdoor or the upper half of a door.
    Window "window",
    /// Rungs.
    Ladder "ladder",
    /// A stick, with a flame of the accent.
    Torch "torch",
    /// Blades of grass.
    Tuft "tuft",
    /// Tall jointed stems.
    Stalks "stalks",
    /// A stem, with petals of the accent.
    Flower "flower",
    /// A cap, on a stem of the accent.
    Mushroom "mushroom",
    /// Bare twigs.
    Bush "bush",
    /// Fronds.
    Fern "fern",
    /// A round leaf, seen from above.
    Pad "pad",
}

impl Style {
    /// The accent that goes with a colour, when none is given.
    pub(crate) fn accent(self, color: [u8; 3]) -> [u8; 3] {
        let shaded = |percent| {
            let [red, green, blue, _] = shade(color, percent);
            [red, green, blue]
        };
        match self {
            Self::Bricks | Self::Mushroom => [208, 198, 182],
            Self::Door | Self::Lamp => [66, 58, 54],
            Self::Torch | Self::Flower | Self::Ore => [255, 196, 64],
            Self::Liquid | Self::Turf => shaded(28),
            Self::Grain | Self::Ribs => shaded(-14),
            _ => shaded(-38),
        }
    }

    pub(crate) fn paint(self, color: [u8; 3], accent: [u8; 3]) -> Tile {
        // The accent has no say in the seed, so that an ore has the rock of the stone around it.
        let noise = Noise(u32::from_le_bytes([color[0], color[1], color[2], 0])).next(0);
        let brush = Brush { color, accent, noise };
        let frames = if self == Self::Liquid { LIQUID_FRAMES } else { 1 };
        let pixel = |index: i32| brush.pixel(self, index % 16, index / 16 % 16, index / 256);
        let bytes: Vec<_> = (0..frames * 256).flat_map(pixel).collect();
        Tile::from_bytes(&bytes).expect("a painter makes whole frames")
    }
}

struct Brush {
    color: [u8; 3],
    accent: [u8; 3],
    noise: Noise,
}

impl Brush {
    fn pixel(&self, style: Style, x: i32, y: i32, frame: i32) -> [u8; 4] {
        let (own, accent) = (|percent| shade(self.color, percent), |percent| shade(self.accent, percent));
        let (noise, other) = (self.noise, self.noise.next(1));
        let grit = noise.white(x, y);
        let edge = x.min(y).min(15 - x).min(15 - y);
        // The square of twice the distance from the centre.
        let radius = (2 * x - 15).pow(2) + (2 * y - 15).pow(2);
        let rock = || own(other.smooth(x, y, 4, 2) / 28 * 5 + grit / 30);
        let grain = other.smooth(x, y, 1, 8) / 14;
        match style {
            Style::Flat => own(0),
            Style::Clear => with_alpha(own(0), 150),
            Style::Checks if (x / 4 + y / 4) % 2 == 0 => own(0),
            Style::Checks => accent(0),
            Style::Grain if other.white(x, y) > 82 => accent(grit / 20),
            Style::Grain => own(grit / 18 + other.smooth(x, y, 4, 4) / 22),
            Style::Stone => rock(),
            Style::Strata => own(other.smooth(x, y, 16, 1) / 10 + grit / 30),
            Style::Cobble => match noise.stones(x, y) {
                (_, true, _) => accent(grit / 16),
                (stone, _, slope) => own(other.white(stone, 0) / 9 - slope * 3 + grit / 30),
            },
            Style::Bricks => match ((x + y / 4 % 2 * 4) % 16, y % 4) {
                (7 | 15, _) | (_, 3) => accent(grit / 20 - 6),
                (x, row) => own(other.white(x / 8, y / 4) / 10 + 7 - row * 7 + grit / 25),
            },
            Style::Ore => self.nugget(x, y).map_or_else(rock, accent),
            Style::Turf => match y - 3 - other.white(x, 0) / 55 {
                ..0 => accent(grit / 12),
                0 => accent(-16),
                1 => own(-22),
                _ => own(grit / 14 + other.smooth(x, y, 4, 4) / 22),
            },
            Style::Planks if y % 4 == 3 => own(-28 + grit / 25),
            Style::Planks if x == [3, 11, 6, 14][y as usize / 4] => own(-20),
            Style::Planks => own(other.smooth(x, y, 8, 1) / 14 + noise.white(0, y / 4) / 20),
            Style::Bark if noise.white(x / 2 + y % 3, y) > 84 => accent(grit / 16),
            Style::Bark => own(grain * 2 + grit / 30),
            Style::Rings if edge == 0 => accent(grit / 9),
            Style::Rings => {
                own(if (radius.isqrt() + 15 - 2 * edge) / 5 % 2 == 0 { -12 } else { 3 } + grit / 35)
            }
            Style::Ribs if x % 4 == 1 && (y + x / 4 * 3) % 5 == 0 => accent(0),
            Style::Ribs => own([0, 9, 0, -18][x as usize % 4] + grain / 2),
            Style::Cloth => own(if (x / 2 + y) % 2 == 0 { 4 } else { -6 } + grit / 35),
            Style::Leaves if other.white(x, y) > 64 => with_alpha(own(-40), 0),
            Style::Leaves => own(noise.smooth(x, y, 2, 2) / 5 + other.white(x, y + 1).max(50) / 3 - 20),
            Style::Glass if edge == 0 => own(if x == 15 || y == 15 { -20 } else { 0 } - grit.abs() / 16),
            Style::Glass if (x + y == 7 && edge > 1) || (x + y == 23 && edge > 2) => own(40),
            Style::Glass => with_alpha(own(0), 0),
            Style::Ice => with_alpha(own(other.smooth(x + y, y, 2, 8).max(0) / 3 + grit / 50), 190),
            Style::Liquid => {
                let wave = noise.smooth(x + frame, y, 8, 2) + other.smooth(x - frame, y + frame, 4, 4);
                with_alpha(if wave > 62 { accent(wave / 10 - 8) } else { own(wave / 9) }, 176)
            }
            Style::Lamp if edge == 0 => accent(grit / 12),
            Style::Lamp if (7..=8).contains(&x) || (7..=8).contains(&y) => own(-24),
            Style::Lamp => own(52 - radius / 6 + grit / 25),
            Style::Crystal => match noise.stones(x, y) {
                (_, true, _) => own(42),
                (stone, _, slope) => own(other.white(stone, 0) / 5 - slope.signum() * 10 - 6),
            },
            Style::Door if (12..=13).contains(&x) && y < 2 => accent(20 - 20 * y),
            Style::Door => match x.min(15 - x).min(y - 2).min(15 - y) {
                _ if x == 0 || x == 15 || y == 15 => own(-24),
                3 => own(if x + y < 17 { -28 } else { 12 }),
                _ => own(grain),
            },
            Style::Window if edge > 2 && !(7..=8).contains(&x) && !(7..=8).contains(&y) => EMPTY,
            Style::Window => own(grain + [-24, 0, -12, -6][edge.min(3) as usize]),
            Style::Ladder if (1..15).contains(&x) && matches!(y % 4, 1 | 2) => {
                own(26 - y % 4 * 20 + grit / 25)
            }
            Style::Ladder if matches!(x, 2 | 3 | 12 | 13) => own(-14 - x % 2 * 14),
            Style::Tuft => {
                // The blades lean outwards as they rise.
                let blade = x - (x - 8) * (15 - y) / 36;
                let height = 11 + noise.white(blade, 0) / 28 - (blade - 8).abs() / 2 - blade % 2 * 5;
                if 15 - y < height && (2..14).contains(&blade) {
                    own(28 - y * 3 + other.white(blade, 0) / 12)
                } else {
                    EMPTY
                }
            }
            Style::Stalks => match (x % 5, (y + x / 5 * 3) % 8) {
                (2 | 3, 0) => own(-28),
                (2 | 3, _) => own(34 - x % 5 * 14 + grit / 25),
                (4, 7) | (1, 3) => own(-8),
                _ => EMPTY,
            },
            Style::Pad if radius < 210 && !(y > 8 && (x - 8).abs() * 3 < y - 7) => {
                own(if radius > 160 || x == y || x + y == 15 { -16 } else { grit / 16 })
            }
            Style::Ladder | Style::Pad => EMPTY,
            Style::Torch => self.sprite(sprite::TORCH, x, y),
            Style::Flower => self.sprite(sprite::FLOWER, x, y),
            Style::Mushroom => self.sprite(sprite::MUSHROOM, x, y),
            Style::Bush => self.sprite(sprite::BUSH, x, y),
            Style::Fern => self.sprite(sprite::FERN, x, y),
        }
    }

    /// The shade of the nugget at a pixel, if there is one.
    fn nugget(&self, x: i32, y: i32) -> Option<i32> {
        let noise = Noise(u32::from_le_bytes([self.accent[0], self.accent[1], self.accent[2], 1]));
        [(3, 3), (11, 2), (7, 7), (12, 9), (3, 11), (9, 13)].into_iter().find_map(|(cx, cy)| {
            match (x - cx - noise.white(cx, cy) / 60, y - cy) {
                (0, -1) | (-1, 0) => Some(30),
                (0, 0) | (1, -1) => Some(0),
                (1, 0) => Some(-22),
                (0, 1) if noise.white(cy, cx) > 0 => Some(-30),
                _ => None,
            }
        })
    }

    fn sprite(&self, sprite: &str, x: i32, y: i32) -> [u8; 4] {
        match sprite::at(sprite, x, y) {
            mark @ b'a'..=b'c' => shade(self.color, (i32::from(mark) - i32::from(b'b')) * 20),
            mark @ b'x'..=b'z' => shade(self.accent, (i32::from(mark) - i32::from(b'y')) * 28),
            _ => EMPTY,
        }
    }
}

/// A colour made darker or lighter. Lightening goes part of the way to white, so that it never clips.
fn shade(color: [u8; 3], percent: i32) -> [u8; 4] {
    let [red, green, blue] = color.map(i32::from).map(|level| {
        let room = if percent > 0 { (255 - level).min(level + 60) } else { level };
        (level + room * percent / 100).clamp(0, 255) as u8
    });
    [red, green, blue, 255]
}

fn with_alpha([red, green, blue, _]: [u8; 4], alpha: u8) -> [u8; 4] {
    [red, green, blue, alpha]
}
