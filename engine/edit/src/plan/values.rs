//! Checks on the single values of an op.

use std::fmt::Display;
use std::ops::RangeInclusive;

use worldd_voxel::{BlockBox, Turn};

use crate::op::{Fields, OneOrThree};
use crate::{Axis, EditError, EditErrorKind, MAX_RADIUS};

/// A field that the op's kind needs.
pub(super) fn needed<T>(field: Option<T>) -> T {
    field.expect("the op's fields have been checked")
}

/// The box between `min` and `max`.
pub(super) fn area(op: &Fields) -> Result<BlockBox, EditError> {
    in_world(BlockBox::new(needed(op.min), needed(op.max)))
}

pub(super) fn in_world(area: BlockBox) -> Result<BlockBox, EditError> {
    if area.in_world() { Ok(area) } else { Err(outside(area)) }
}

pub(crate) fn outside(what: impl Display) -> EditError {
    let cause = format!("{what} reaches outside the world, which runs from {}", BlockBox::WORLD);
    EditError::new(EditErrorKind::OutOfBounds, cause)
}

pub(super) fn in_range<T: PartialOrd + Display>(
    field: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<T, EditError> {
    if range.contains(&value) {
        Ok(value)
    } else if value > *range.end() {
        Err(EditError::too_large(format!("`{field}` is {value}, and the limit is {}", range.end())))
    } else {
        Err(EditError::invalid(format!("`{field}` is {value}, but must be {} or more", range.start())))
    }
}

/// A radius along each axis.
pub(super) fn radii(op: &Fields) -> Result<[f64; 3], EditError> {
    let radii = match op.radius.unwrap_or(OneOrThree::One(0.0)) {
        OneOrThree::One(radius) => [radius; 3],
        OneOrThree::Three(radii) => radii,
    };
    radii.iter().try_for_each(|radius| in_range("radius", *radius, 0.0..=MAX_RADIUS).map(drop))?;
    Ok(radii)
}

pub(super) fn radius(op: &Fields) -> Result<f64, EditError> {
    match op.radius {
        Some(OneOrThree::Three(_)) => Err(EditError::invalid("`radius` is one number, except for a sphere")),
        _ => Ok(radii(op)?[0]),
    }
}

/// A mirror, then a clockwise turn.
pub(super) fn turn(mirror: Option<Axis>, degrees: Option<i32>) -> Result<Turn, EditError> {
    let degrees = degrees.unwrap_or(0);
    if degrees % 90 != 0 {
        return Err(EditError::invalid(format!(
            "blocks can't turn by {degrees} degrees; use a multiple of 90"
        )));
    }
    // Swapping north and south is swapping east and west, then half a turn.
    let quarters = degrees / 90 + if mirror == Some(Axis::Z) { 2 } else { 0 };
    Ok(Turn { mirrored: mirror.is_some(), quarters: quarters.rem_euclid(4) as u8 })
}
