//! What a game can get wrong.

use glam::DVec3;
use worldd_voxel::BlockPos;

/// The least that a block or an area may cost.
pub const MIN_COST: f32 = 0.1;
/// The most that a block, an area or a link may cost, short of being blocked.
pub const MAX_COST: f32 = 1_000_000.0;

/// A setting or a request that was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum NavigationError {
    /// A position is not finite, or lies outside the world.
    #[error("{what} is {point}, which is not in the world")]
    Outside {
        /// Which position.
        what: &'static str,
        /// Its value.
        point: DVec3,
    },
    /// A number is out of its range.
    #[error("{what} is {value}, but must be from {least} to {most}")]
    OutOfRange {
        /// Which number.
        what: &'static str,
        /// Its value.
        value: f64,
        /// The least that it may be.
        least: f64,
        /// The most that it may be.
        most: f64,
    },
    /// There is no room for another area or link.
    #[error("there are {limit} {what} already, which is the limit")]
    TooMany {
        /// Of what.
        what: &'static str,
        /// How many there may be.
        limit: usize,
    },
}

pub(crate) fn check_point(what: &'static str, point: DVec3) -> Result<(), NavigationError> {
    let is_inside = point.is_finite() && BlockPos::containing(point).in_world();
    if is_inside { Ok(()) } else { Err(NavigationError::Outside { what, point }) }
}

pub(crate) fn check_range(
    what: &'static str,
    value: f64,
    least: f64,
    most: f64,
) -> Result<(), NavigationError> {
    if (least..=most).contains(&value) {
        Ok(())
    } else {
        Err(NavigationError::OutOfRange { what, value, least, most })
    }
}

/// Infinity is a cost too: it blocks.
pub(crate) fn check_cost(what: &'static str, cost: f32) -> Result<(), NavigationError> {
    if cost == f32::INFINITY || cost == MIN_COST {
        return Ok(());
    }
    check_range(what, cost.into(), 0.1, MAX_COST.into())
}
