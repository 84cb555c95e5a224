//! The commonest step, made quickly: over whole blocks, with nothing in the way. It gives what the full rules would.

use glam::DVec3;
use worldd_voxel::{BlockPos, StateId};

use super::slide::GROUND_PROBE;
use super::walker::{STEP_SECONDS, approach, grip, pace, steps};
use super::{aim, measure, note_rest, reach, way_inside};
use crate::exact::{GRAIN, floor, snap3};
use crate::state::{Stance, kept_velocity};
use crate::terrain::cells_near;
use crate::{Cursor, Fill, Footing, Form, Solids, Terrain, WalkCommand, WalkMode, WalkSettings, WalkState};

/// Makes the step if it is such a one, and otherwise changes nothing.
#[inline]
pub(super) fn stroll(
    state: &mut WalkState,
    command: &WalkCommand,
    settings: &WalkSettings,
    mut terrain: Terrain<'_>,
    solids: &dyn Solids,
) -> Option<()> {
    let (from, feet) = (state.position, floor(state.position.y));
    let is_plain = state.ride.is_none()
        && state.stance == Stance::Walking
        && settings.mode == WalkMode::Walk
        && !(command.jump | command.crouch | command.fly | state.crouching)
        && state.buffer == 0
        && state.velocity.y == 0.0
        && from.y == f64::from(feet);
    let footing = state.footing.filter(|_| is_plain)?;
    let settings = &settings.clamped();
    let size = measure(state, settings, &mut terrain.bounds);
    let (wish, look) = aim(state, command);
    let drag = settings.ground_drag * grip(footing, terrain.shapes);
    let velocity = approach(state.velocity, wish * pace(settings, false, command.sprint), drag);
    let motion = snap3(velocity * STEP_SECONDS);
    let to = from + motion;
    if way_inside(from, size, terrain.bounds) != DVec3::ZERO
        || way_inside(to, size, terrain.bounds) != DVec3::ZERO
    {
        return None;
    }

    // On a seam, the block that is read first counts.
    let below = BlockPos { x: floor(to.x - GRAIN), y: feet - 1, z: floor(to.z - GRAIN) };
    let cells = cells_near(size.at(from).swept(motion.with_y(-GROUND_PROBE)), terrain.shapes);
    let (mut is_clear, mut ground) = (true, StateId::AIR);
    let read = Cursor::new(terrain).scan(cells, |cell, state, shape| {
        let is_floor = shape.fill == Fill::Full && cell.y < feet;
        is_clear &= is_floor || (shape.fill == Fill::Empty && !shape.liquid && !shape.climbable);
        if is_floor && cell == below {
            ground = state;
        }
    });
    if read.is_err() || !is_clear || ground == StateId::AIR {
        return None;
    }
    let around = reach(state, settings);
    solids.near(around.min, around.max, &mut |solid| {
        is_clear &= matches!(solid.form, Form::Character { .. }) && !settings.blocks_characters;
    });
    if !is_clear {
        return None;
    }

    let before = if wish == DVec3::ZERO { Some(*state) } else { None };
    (state.position, state.velocity) = (to, kept_velocity(velocity));
    [state.yaw, state.pitch, state.turn] = look;
    state.footing = Some(Footing { carrier: None, cell: Some(below), state: ground });
    (state.coyote, state.jump_held, state.at_rest) = (steps(settings.coyote_seconds), false, false);
    if let Some(before) = &before {
        note_rest(state, before);
    }
    Some(())
}
