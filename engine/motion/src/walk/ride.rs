//! Boarding a carrier, moving with it, and leaving it.

use glam::DVec3;
use worldd_voxel::NotLoaded;

use super::Frame;
use super::grid::Boxes;
use super::piece::{SKIN, Size};
use super::space::{Obstacles, Space};
use crate::exact::{round, sin_cos, turned};
use crate::state::{Ride, kept_velocity};
use crate::{Solid, Solids, Terrain, WalkState};

/// A carrier that has moved farther than this since the last step was teleported, and takes its riders past any wall.
const MAX_CARRY: f64 = 8.0;

/// Brings a rider to where its carrier is now, as far as the world's blocks allow. Gives the carrier, if it still has one.
pub(super) fn carry<'a>(
    state: &mut WalkState,
    size: Size,
    terrain: Terrain<'_>,
    solids: &'a dyn Solids,
) -> Result<Option<(Solid<'a>, Frame)>, NotLoaded> {
    let Some(ride) = &mut state.ride else { return Ok(None) };
    let carrier = solids.get(ride.carrier).and_then(|solid| Some((solid, Frame::new(&solid, ride.by_side)?)));
    let Some((solid, frame)) = carrier else {
        leave(state);
        return Ok(None);
    };
    let mut boxes = Boxes::new();
    let mut obstacles = Obstacles::new();
    let mut world = Space::of_world(terrain, size, &mut boxes, &mut obstacles);
    let (from, to) = (ride.seen.position, frame.to_world(frame.levelled(state.position)));
    let is_swept = from != to && (to - from).abs().max_element() <= MAX_CARRY;
    let mut reached = to;
    if is_swept {
        // Rounding may have left it a hair inside a block, which would then not stop it.
        let touch = world.touch(from)?;
        let start = if touch.is_embedded { world.escape(from, touch)?.unwrap_or(from) } else { from };
        reached = world.slide(None, start, to - start)?;
    }
    if reached != to {
        state.position = frame.tilted(frame.point_from_world(reached));
    }
    ride.seen = frame.seen(&solid, reached);
    // Only in the world's own frame can it always get out of the world's blocks.
    world.size = Size { radius: size.radius - SKIN, height: size.height - 2.0 * SKIN };
    if world.touch(reached + DVec3::Y * SKIN)?.is_embedded {
        leave(state);
        return Ok(None);
    }
    Ok(carrier)
}

/// Puts a walker that is in the world's frame into a body's.
pub(super) fn board(state: &mut WalkState, solid: &Solid<'_>) {
    let by_side = (solid.transform.rotation * DVec3::Z).y.abs() > 0.7;
    let Some(frame) = Frame::new(solid, by_side) else { return };
    let seen = frame.seen(solid, state.position);
    state.position = frame.tilted(frame.point_from_world(state.position));
    state.velocity = kept_velocity(frame.vector_from_world(state.velocity - seen.velocity));
    state.ride = Some(Ride { carrier: solid.id, by_side, seen });
    turn(state, frame.heading.wrapping_neg());
}

/// Puts a walker into the world's frame, with its carrier's speed.
pub(crate) fn leave(state: &mut WalkState) {
    let Some(Ride { seen, .. }) = state.ride else { return };
    (state.position, state.velocity) = (seen.position, kept_velocity(state.velocity()));
    (state.ride, state.footing) = (None, None);
    turn(state, seen.heading);
}

fn turn(state: &mut WalkState, angle: i16) {
    state.turn = state.turn.wrapping_add(angle);
    state.grip = grip(turned(grip_direction(state.grip), sin_cos(angle)));
}

/// A level direction, as a state keeps it.
pub(super) fn grip(direction: DVec3) -> [i8; 2] {
    [direction.x, direction.z].map(|axis| round(axis * 127.0).clamp(-127, 127) as i8)
}

pub(super) fn grip_direction([x, z]: [i8; 2]) -> DVec3 {
    DVec3::new(x.into(), 0.0, z.into()) / 127.0
}
