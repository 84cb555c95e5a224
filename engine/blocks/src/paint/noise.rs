//! Patterns that repeat every 16 pixels. They use whole numbers only, so that every machine paints the same.

/// A seed, with the patterns that it gives.
#[derive(Clone, Copy)]
pub(super) struct Noise(pub u32);

impl Noise {
    /// Another pattern.
    pub fn next(self, step: u32) -> Self {
        Self(mix(self.0.wrapping_add(step)))
    }

    /// From -100 to 100, with no tie between neighbours.
    pub fn white(self, x: i32, y: i32) -> i32 {
        (mix(self.0 ^ mix((x & 15 | (y & 15) << 4) as u32 + 1)) % 201) as i32 - 100
    }

    /// From -100 to 100, in blobs of this width and height, which must divide 16.
    pub fn smooth(self, x: i32, y: i32, width: i32, height: i32) -> i32 {
        let (dx, dy) = (x.rem_euclid(width), y.rem_euclid(height));
        let row = |y| (self.white(x - dx, y) * (width - dx) + self.white(x - dx + width, y) * dx) / width;
        (row(y - dy) * (height - dy) + row(y - dy + height) * dy) / height
    }

    /// Nine stones: the number of the one that holds a pixel, whether the pixel lies in a gap, and how far it
    /// is towards the stone's lower right.
    pub fn stones(self, x: i32, y: i32) -> (i32, bool, i32) {
        let mut stones: [_; 9] = std::array::from_fn(|stone| {
            let stone = stone as i32;
            let wrap = |distance: i32| (distance + 8).rem_euclid(16) - 8;
            let dx = wrap(x - (stone % 3 * 16 / 3 + stone / 3 * 2 + self.white(stone, 0) / 60));
            let dy = wrap(y - (stone / 3 * 16 / 3 + self.white(stone, 1) / 60));
            ((100 * (dx * dx + dy * dy)).isqrt(), stone, dx + dy)
        });
        stones.sort_unstable();
        (stones[0].1, stones[1].0 - stones[0].0 < 8, stones[0].2)
    }
}

fn mix(mut bits: u32) -> u32 {
    bits = (bits ^ bits >> 16).wrapping_mul(0x85eb_ca6b);
    bits = (bits ^ bits >> 13).wrapping_mul(0xc2b2_ae35);
    bits ^ bits >> 16
}
