//! Arithmetic that gives the same bits in any language and at any place in the world.
//!
//! Positions, sizes and motions are multiples of [`GRAIN`]. Those need at most 42 bits, so their sums are exact, and
//! a walker touches a block or does not, with no tolerance.

use std::f64::consts::TAU;

use glam::DVec3;

/// The step of the grid of lengths, in blocks, and of speeds, in blocks a second.
pub(crate) const GRAIN: f64 = 1.0 / 65536.0;

/// One 65,536th of a turn, in radians.
const ANGLE_STEP: f64 = TAU / 65536.0;

/// The last bit of a number of this size is worth 1.
const WHOLE_SHIFT: f64 = 1.5 * (1u64 << 52) as f64;

/// The nearest multiple of [`GRAIN`], with ties to even.
#[inline]
pub(crate) fn snap(value: f64) -> f64 {
    // The last bit of a number of this size is worth one grain.
    const SHIFT: f64 = 1.5 * (1u64 << 36) as f64;
    (value + SHIFT) - SHIFT
}

#[inline]
pub(crate) fn snap3(value: DVec3) -> DVec3 {
    DVec3::new(snap(value.x), snap(value.y), snap(value.z))
}

/// The whole number at or below a value, within ±2³⁰. `f64::floor` is a library call in a portable build.
#[inline]
pub(crate) fn floor(value: f64) -> i32 {
    const LIMIT: f64 = (1 << 30) as f64;
    let value = within(value, -LIMIT, LIMIT);
    round(value) - i32::from(value < (value + WHOLE_SHIFT) - WHOLE_SHIFT)
}

/// `clamp`, but NaN gives `low`.
#[inline]
pub(crate) fn within(value: f64, low: f64, high: f64) -> f64 {
    let value = if value > low { value } else { low };
    if value < high { value } else { high }
}

/// The nearest whole number, with ties to even, and wrapped to 32 bits. The value must not be NaN.
#[inline]
pub(crate) fn round(value: f64) -> i32 {
    // The low bits of the sum are the answer.
    (value + WHOLE_SHIFT).to_bits() as i32
}

/// An angle in 65,536ths of a turn. One that is huge or not finite gives 0.
#[inline]
pub(crate) fn angle(radians: f64) -> i16 {
    if radians.abs() < 1e9 { round(radians / ANGLE_STEP) as i16 } else { 0 }
}

#[inline]
pub(crate) fn radians(angle: i16) -> f64 {
    f64::from(angle) * ANGLE_STEP
}

/// The sine and cosine, within 10⁻⁸, and exact at the quarter turns.
#[inline]
pub(crate) fn sin_cos(angle: i16) -> (f64, f64) {
    let shifted = i32::from(angle) + 0x2000;
    let x = f64::from((shifted & 0x3fff) - 0x2000) * ANGLE_STEP;
    let q = x * x;
    let sin = x * (1.0 + q * (-1.0 / 6.0 + q * (1.0 / 120.0 + q * (-1.0 / 5040.0 + q * (1.0 / 362_880.0)))));
    let cos = (1.0 - sin * sin).sqrt();
    let (quarters, values) = ((shifted >> 14) as usize, [sin, cos, -sin, -cos]);
    (values[quarters & 3], values[quarters.wrapping_add(1) & 3])
}

/// A vector turned about Y, as by a yaw with this sine and cosine.
#[inline]
pub(crate) fn turned(vector: DVec3, (sin, cos): (f64, f64)) -> DVec3 {
    DVec3::new(vector.x * cos + vector.z * sin, vector.y, vector.z * cos - vector.x * sin)
}

/// A vector without its upward part.
#[inline]
pub(crate) fn level(vector: DVec3) -> DVec3 {
    vector.with_y(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sine_is_close_at_every_angle() {
        for angle in i16::MIN..=i16::MAX {
            let ((sin, cos), (true_sin, true_cos)) = (sin_cos(angle), libm::sincos(radians(angle)));
            assert!((sin - true_sin).abs() < 1e-8 && (cos - true_cos).abs() < 1e-8, "{angle}");
            assert_eq!(super::angle(radians(angle)), angle);
        }
        assert_eq!([0, 0x4000, i16::MIN].map(sin_cos), [(0.0, 1.0), (1.0, 0.0), (0.0, -1.0)]);
    }

    #[test]
    fn rounding_equals_the_library() {
        for value in [0.0, -0.3, 0.3, 2.5, -1.0, 1.5 * GRAIN, -2.5 * GRAIN, 29_999_999.123_456, -29_999_999.9]
        {
            assert_eq!(snap(value), (value / GRAIN).round_ties_even() * GRAIN);
            assert_eq!(f64::from(floor(value)), value.floor());
            assert_eq!(f64::from(round(value)), value.round_ties_even());
        }
    }
}
