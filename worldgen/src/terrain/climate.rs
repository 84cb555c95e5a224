//! The wide, slow fields that decide where seas, ranges, rivers and biomes lie.

use std::array::from_fn;
use std::iter::successors;

use noise::Vector2;
use noise::core::perlin::perlin_2d;
use noise::permutationtable::NoiseHasher;
use worldd_voxel::ColumnPos;

use super::curve::lerp;
use super::random::Seed;

/// The distance between lattice points, in blocks, and so how far a [`Region`] reaches beyond its column.
pub const SPACING: i32 = 8;
const SIDE: usize = 16 / SPACING as usize + 3;

/// The climate of one place. Each field but `ridge` lies around 0, with a standard deviation of about 0.3.
#[derive(Clone, Copy, Debug, Default)]
pub struct Climate {
    /// Land above 0, sea below.
    pub land: f32,
    /// High where mountains rise.
    pub uplift: f32,
    /// 1 on a crest, falling to 0 in the valleys.
    pub ridge: f32,
    pub hills: f32,
    /// A river runs where this crosses 0.
    pub river: f32,
    pub warmth: f32,
    pub moisture: f32,
}

/// The climate of a whole world.
pub struct Atlas {
    land: Fractal,
    uplift: Fractal,
    ridge: Fractal,
    hills: Fractal,
    river: Fractal,
    warmth: Fractal,
    moisture: Fractal,
}

impl Atlas {
    pub fn new(seed: Seed) -> Self {
        Self {
            land: Fractal::new(seed.named("land"), 1100.0, 5),
            uplift: Fractal::new(seed.named("uplift"), 760.0, 3),
            ridge: Fractal::new(seed.named("ridge"), 270.0, 3),
            hills: Fractal::new(seed.named("hills"), 140.0, 3),
            river: Fractal::new(seed.named("river"), 760.0, 4),
            warmth: Fractal::new(seed.named("warmth"), 1300.0, 3),
            moisture: Fractal::new(seed.named("moisture"), 600.0, 3),
        }
    }

    pub fn at(&self, x: i32, z: i32) -> Climate {
        self.sample(&[[x, z].map(f64::from)])[0]
    }

    pub fn region(&self, column: ColumnPos) -> Region {
        let (west, north) = (column.x * 16 - SPACING, column.z * 16 - SPACING);
        let place =
            |point: usize| [west + (point % SIDE) as i32 * SPACING, north + (point / SIDE) as i32 * SPACING];
        Region { west, north, points: self.sample(&from_fn(|point| place(point).map(f64::from))) }
    }

    pub fn sample<const N: usize>(&self, places: &[[f64; 2]; N]) -> [Climate; N] {
        /// Makes about a third of the world sea.
        const LAND_BIAS: f32 = 0.14;
        let [land, uplift, hills, river, warmth, moisture] =
            [&self.land, &self.uplift, &self.hills, &self.river, &self.warmth, &self.moisture]
                .map(|fractal| fractal.mean(places, |noise| noise * 1.35));
        let ridge = self.ridge.mean(places, |noise| (1.0 - noise.abs()) * (1.0 - noise.abs()));
        from_fn(|i| Climate {
            land: land[i] + LAND_BIAS,
            uplift: uplift[i],
            ridge: ridge[i],
            hills: hills[i],
            river: river[i],
            warmth: warmth[i],
            moisture: moisture[i],
        })
    }
}

/// The climate of a column and its surroundings. Regions agree to the bit where they overlap.
pub struct Region {
    west: i32,
    north: i32,
    points: [Climate; SIDE * SIDE],
}

impl Region {
    /// The climate at a world position less than [`SPACING`] blocks outside the column.
    #[inline(always)]
    pub fn at(&self, x: i32, z: i32) -> Climate {
        let split = |blocks: i32| ((blocks / SPACING) as usize, (blocks % SPACING) as f32 / SPACING as f32);
        let ((x, east), (z, south)) = (split(x - self.west), split(z - self.north));
        let (near, far) = (&self.points[z * SIDE..], &self.points[(z + 1) * SIDE..]);
        near[x].blend(&near[x + 1], east).blend(&far[x].blend(&far[x + 1], east), south)
    }

    /// The greatest value that a field takes in the region.
    pub fn greatest(&self, field: impl Fn(&Climate) -> f32) -> f32 {
        self.points.iter().map(field).fold(f32::MIN, f32::max)
    }
}

impl Climate {
    #[inline(always)]
    fn blend(&self, other: &Self, t: f32) -> Self {
        Self {
            land: lerp(self.land, other.land, t),
            uplift: lerp(self.uplift, other.uplift, t),
            ridge: lerp(self.ridge, other.ridge, t),
            hills: lerp(self.hills, other.hills, t),
            river: lerp(self.river, other.river, t),
            warmth: lerp(self.warmth, other.warmth, t),
            moisture: lerp(self.moisture, other.moisture, t),
        }
    }
}

/// Octaves of Perlin noise, each under half the size and half the weight of the one before.
struct Fractal(Vec<Octave>);

impl Fractal {
    fn new(seed: Seed, size_blocks: f64, octaves: i32) -> Self {
        let frequencies = successors(Some(1.0 / size_blocks), |frequency| Some(frequency * 2.3));
        Self(
            (0..octaves)
                .zip(frequencies)
                .map(|(i, frequency)| Octave::new(seed.numbered(i), frequency))
                .collect(),
        )
    }

    /// The weighted mean of `shape` of each octave, at each place.
    fn mean<const N: usize>(&self, places: &[[f64; 2]; N], shape: impl Fn(f64) -> f64) -> [f32; N] {
        let mut sums = [0.0; N];
        // Nearby places share an octave's gradients, so in this order the library's branches are predictable.
        for octave in &self.0 {
            for (sum, place) in sums.iter_mut().zip(places) {
                *sum = *sum * 2.0 + shape(octave.at(*place));
            }
        }
        let scale = 1.0 / f64::from((1 << self.0.len()) - 1);
        sums.map(|sum| (sum * scale) as f32)
    }
}

/// Each octave is turned and shifted by its own amount, which hides the square grid of Perlin noise.
struct Octave {
    salt: u64,
    turn: [f64; 2],
    shift: [f64; 2],
}

impl Octave {
    fn new(seed: Seed, frequency: f64) -> Self {
        let mut random = seed.stream();
        let [t, shift @ ..] = [(); 3].map(|()| f64::from(random.fraction()));
        // A point on the unit circle without sine or cosine, whose last bits differ between platforms.
        let turn = [1.0 - t * t, 2.0 * t].map(|side| side / (1.0 + t * t) * frequency);
        Self { salt: u64::from(random.bits()) << 32 | u64::from(random.bits()), turn, shift }
    }

    #[inline(always)]
    fn at(&self, [x, z]: [f64; 2]) -> f64 {
        let [cos, sin] = self.turn;
        perlin_2d(Vector2::new(x * cos - z * sin + self.shift[0], x * sin + z * cos + self.shift[1]), self)
    }
}

/// The library's own hasher takes only 32 bits of seed, and repeats after 256 bumps.
impl NoiseHasher for Octave {
    #[inline(always)]
    fn hash(&self, corner: &[isize]) -> usize {
        let bits = self.salt
            ^ (corner[0] as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            ^ (corner[1] as u64).wrapping_mul(0xc2b2_ae3d_27d4_eb4f);
        ((bits ^ bits >> 32).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 56) as usize
    }
}
