//! What can go wrong, and the checks on a game's numbers.

use std::ops::RangeInclusive;

use glam::DVec3;
use worldd_schema::NodeId;
use worldd_voxel::NotLoaded;

/// Why a push or a query was refused, or a body or a joint left out.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PhysicsError {
    /// A value is not finite, or is beyond its limit.
    #[error("{0}")]
    Invalid(String),
    /// Only a dynamic body can be pushed.
    #[error("node {0} has no dynamic body")]
    NotDynamic(NodeId),
    /// The answer depends on blocks that are not here.
    #[error(transparent)]
    NotLoaded(#[from] NotLoaded),
}

pub(crate) fn within(what: &str, value: f64, range: RangeInclusive<f64>) -> Result<(), PhysicsError> {
    if range.contains(&value) {
        return Ok(());
    }
    let (least, most) = range.into_inner();
    Err(PhysicsError::Invalid(format!("{what} is {value:?}, but must be from {least:?} to {most:?}")))
}

/// Checks each part of a vector.
pub(crate) fn at_most(what: &str, value: DVec3, most: f64) -> Result<(), PhysicsError> {
    if value.abs().cmple(DVec3::splat(most)).all() {
        return Ok(());
    }
    let value = value.to_array();
    Err(PhysicsError::Invalid(format!(
        "{what} is {value:?}, but each part must be finite and within ±{most:?}"
    )))
}

/// The farthest that a point may be along each axis: a little beyond any node.
pub(crate) const FARTHEST: f64 = 1e8;

/// A direction of any length, scaled to 1.
pub(crate) fn unit(what: &str, direction: DVec3) -> Result<DVec3, PhysicsError> {
    (direction / direction.abs().max_element()).try_normalize().ok_or_else(|| {
        PhysicsError::Invalid(format!(
            "{what} is {:?}, but must be finite and not zero",
            direction.to_array()
        ))
    })
}
