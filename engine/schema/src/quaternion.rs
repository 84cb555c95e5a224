//! A rotation in six bytes: its three smallest components, which imply the fourth.

use std::f64::consts::FRAC_1_SQRT_2;

use glam::{DQuat, DVec4};

use crate::Misfit;
use crate::wire::take_narrow;

/// Steps on each side of zero. Zero is itself a step, so a turn about one axis stays about that axis.
const STEPS: f64 = 16_383.0;
const BITS: usize = 15;

/// Appends a rotation. What is not a rotation is sent as the identity.
pub fn put_quaternion(rotation: DQuat, out: &mut Vec<u8>) {
    let parts = DVec4::from(rotation).try_normalize().unwrap_or(DVec4::W);
    let largest = parts.abs().max_position();
    // A quaternion and its negative are the same rotation, so the largest can always be made positive.
    let parts = parts * parts[largest].signum();
    let mut packed = largest as u64;
    for (place, axis) in others(largest) {
        let step = (parts[axis] / FRAC_1_SQRT_2 * STEPS).round() + STEPS;
        packed |= (step as u64) << (2 + BITS * place);
    }
    out.extend_from_slice(&packed.to_le_bytes()[..6]);
}

/// Takes a rotation, of length 1.
pub fn take_quaternion(bytes: &mut &[u8]) -> Result<DQuat, Misfit> {
    let packed = take_narrow(6, bytes)?;
    let largest = (packed & 3) as usize;
    let mut parts = DVec4::ZERO;
    for (place, axis) in others(largest) {
        let step = (packed >> (2 + BITS * place)) & ((1 << BITS) - 1);
        parts[axis] = (step as f64 - STEPS) / STEPS * FRAC_1_SQRT_2;
    }
    let rest = 1.0 - parts.length_squared();
    if rest < 0.0 || packed >> (2 + BITS * 3) != 0 {
        return Err(not_a_rotation());
    }
    parts[largest] = rest.sqrt();
    Ok(DQuat::from_vec4(parts))
}

/// Whether it can be scaled to length 1.
pub(crate) fn is_rotation(rotation: DQuat) -> bool {
    rotation.length_squared().is_normal()
}

/// Scales it to length 1, but keeps the bits of one that is there already, so that saving is exact.
pub(crate) fn to_unit(rotation: DQuat) -> DQuat {
    let is_off = (rotation.length_squared() - 1.0).abs() > 1e-9;
    if is_off && is_rotation(rotation) { rotation.normalize() } else { rotation }
}

pub(crate) fn not_a_rotation() -> Misfit {
    Misfit::new("the quaternion is not a rotation")
}

fn others(largest: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..4).filter(move |&axis| axis != largest).enumerate()
}
