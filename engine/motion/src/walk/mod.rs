//! The walking controller.
//!
//! A step runs in one frame: the world's, or a carrier's. `space` answers what is where, `slide` and `escape` move
//! through it, `walker` and `stances` hold the rules, and `ride` changes frames between steps.
//! `stroll` is a short cut past them all.

mod escape;
mod frame;
mod grid;
mod obstacle;
mod piece;
mod ride;
mod slide;
mod space;
mod stances;
mod stroll;
mod walker;

use glam::DVec3;
use worldd_schema::NodeId;
use worldd_voxel::{BlockBox, NotLoaded};

use self::escape::ESCAPE_REACH;
pub(crate) use self::frame::Frame;
use self::grid::Boxes;
use self::obstacle::{CEILING, Owner};
use self::piece::Size;
pub(crate) use self::ride::leave;
use self::space::{Obstacles, Space};
use self::stances::BANK;
use self::walker::{STEP_SECONDS, Walker};
use crate::command::Axes;
use crate::exact::{level, sin_cos, snap, turned, within};
use crate::state::{kept_position, kept_velocity};
use crate::{Aabb, Bounds, Form, Solid, Solids, Terrain, WalkCommand, WalkMode, WalkSettings, WalkState};

/// What happened in a step.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stepped {
    /// The body that the walker walked into.
    pub pushed: Option<Push>,
    /// The speed at which it hit the ground, if it was not on it before.
    pub landed: Option<f64>,
    /// Whether it is below the world's lowest height.
    pub fell_out: bool,
}

/// A walker's push on a body, in the world's frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Push {
    /// The body.
    pub body: NodeId,
    /// Where they touch.
    pub point: DVec3,
    /// The velocity that the walker lost against it, which points into the body.
    pub velocity: DVec3,
}

/// Moves a walker by one command, which is 1/60 of a second. After an error the state is as it was.
pub fn step(
    state: &mut WalkState,
    command: WalkCommand,
    settings: &WalkSettings,
    terrain: Terrain<'_>,
    solids: &dyn Solids,
) -> Result<Stepped, NotLoaded> {
    let stepped = match stroll::stroll(state, &command, settings, terrain, solids) {
        Some(()) => Stepped::default(),
        None => step_in_full(state, command, settings, terrain, solids)?,
    };
    Ok(Stepped { fell_out: state.position().y < terrain.bounds.lowest, ..stepped })
}

#[inline(never)]
fn step_in_full(
    state: &mut WalkState,
    command: WalkCommand,
    settings: &WalkSettings,
    mut terrain: Terrain<'_>,
    solids: &dyn Solids,
) -> Result<Stepped, NotLoaded> {
    let (settings, mut next) = (&settings.clamped(), *state);
    let size = measure(&next, settings, &mut terrain.bounds);
    let flies = settings.mode != WalkMode::Walk || (command.fly && settings.may_fly);
    if flies {
        ride::leave(&mut next);
    }
    let carrier = if next.ride.is_some() { ride::carry(&mut next, size, terrain, solids)? } else { None };
    let carrier = carrier.as_ref();
    let ((wish, look), feet) = (aim(&next, &command), next.position());
    [next.yaw, next.pitch, next.turn] = look;

    let mut boxes = Boxes::new();
    let mut obstacles = Obstacles::new();
    let mut space = Space::of_world(terrain, size, &mut boxes, &mut obstacles);
    space.floor_normal = 1.0 / (1.0 + settings.max_slope * settings.max_slope).sqrt();
    if let Some((solid, frame)) = carrier {
        space.ride(terrain, solid, frame, feet);
    }
    if settings.mode != WalkMode::NoClip {
        space.add_solids(solids, (reach(&next, settings), feet), carrier, settings.blocks_characters);
    }
    let start = carrier.map_or(feet, |(_, frame)| frame.levelled(next.position));
    let mut walker = Walker {
        state: &mut next,
        space: &mut space,
        settings,
        command,
        at: start,
        wish,
        has_hull: carrier.is_some_and(|(solid, _)| matches!(solid.form, Form::Blocks(_))),
        holder: None,
        wall: None,
        landed: None,
    };
    let back = if carrier.is_none() { way_inside(feet, size, terrain.bounds) } else { DVec3::ZERO };
    if back != DVec3::ZERO {
        walker.at += back.clamp(DVec3::splat(-RETURN), DVec3::splat(RETURN));
        (walker.state.velocity, walker.state.footing) = (DVec3::ZERO, None);
        walker.space.touch(walker.at)?;
    } else if settings.mode == WalkMode::NoClip {
        pass_through(&mut walker, terrain.bounds)?;
    } else {
        walker.advance(flies)?;
    }
    let Walker { at, holder, wall, landed, .. } = walker;

    next.velocity = kept_velocity(next.velocity);
    match (carrier, &mut next.ride) {
        // Turning a point to and fro would make a rider creep.
        (Some((solid, frame)), Some(ride)) if at != start => {
            next.position = frame.tilted(at);
            ride.seen = frame.seen(solid, frame.to_world(frame.levelled(next.position)));
        }
        (Some(_), _) => {}
        (None, _) => next.position = kept_position(at),
    }
    let holder = match (holder, carrier) {
        (Some(holder), _) => holder,
        (None, Some((solid, _))) if is_steady(solid) && space.is_over_own(at, ABOARD_MARGIN)? => space.owner,
        (None, _) => Owner::World,
    };
    let carried_by = if let Owner::Body(id) = holder { Some(id) } else { None };
    if carried_by != next.carrier() {
        change_carrier(&mut next, carried_by.and_then(|id| solids.get(id)));
    }
    (next.jump_held, next.at_rest) = (command.jump, false);
    if wish == DVec3::ZERO && command.is_idle() {
        note_rest(&mut next, state);
    }
    *state = next;

    let pushed = wall.filter(|wall| wall.owner != space.owner && wall.lost > 0.0).and_then(|wall| {
        let Owner::Body(body) = wall.owner else { return None };
        let (point, velocity) = (wall.point, wall.normal * -wall.lost);
        Some(carrier.map_or(Push { body, point, velocity }, |(_, frame)| Push {
            body,
            point: frame.to_world(point),
            velocity: frame.vector_to_world(velocity),
        }))
    });
    Ok(Stepped { pushed, landed, fell_out: false })
}

/// How far beside its carrier a rider in the air may be and stay aboard, in blocks.
const ABOARD_MARGIN: f64 = 1.0;

/// A carrier that tumbles faster than this, in radians a second, does not whirl a rider in the air about.
const MAX_TUMBLE: f64 = 1.5;

/// How far a walker outside the border moves back in a step. One leap could end where nothing is loaded.
const RETURN: f64 = 0.5;

/// Gives the walker's size, and brings the border to where it fits.
#[inline]
fn measure(state: &WalkState, settings: &WalkSettings, bounds: &mut Bounds) -> Size {
    const WORLD: f64 = BlockBox::WORLD.max().x as f64;
    let size = Size { radius: snap(settings.width / 2.0), height: snap(state.height(settings)) };
    bounds.border = snap(within(bounds.border, size.radius, WORLD));
    size
}

/// The direction in which a command wants to go, and the state's new `yaw`, `pitch` and `turn`.
#[inline]
fn aim(state: &WalkState, command: &WalkCommand) -> (DVec3, [i16; 3]) {
    let Axes { right, forward, yaw, pitch } = Axes::new(command);
    let heading = state.ride.as_ref().map_or(0, |ride| ride.seen.heading);
    let turn = if command.absolute { heading.wrapping_neg() } else { state.turn };
    if right == 0 && forward == 0 {
        return (DVec3::ZERO, [yaw, pitch, turn]);
    }
    let stick = DVec3::new(right.into(), 0.0, -f64::from(forward));
    let scale = if stick.length_squared() > 127.0 * 127.0 { 1.0 / stick.length() } else { 1.0 / 127.0 };
    (turned(stick * scale, sin_cos(yaw.wrapping_add(turn))), [yaw, pitch, turn])
}

/// After an idle command, a walker is at rest if it has done nothing but look.
fn note_rest(state: &mut WalkState, before: &WalkState) {
    let WalkState { yaw, pitch, turn, at_rest, .. } = *state;
    state.at_rest = state.agrees_with(&WalkState { yaw, pitch, turn, at_rest, ..*before });
}

/// A box of the world that holds all that a step can touch or feel for.
#[inline]
fn reach(state: &WalkState, settings: &WalkSettings) -> Aabb {
    let on_foot = settings.sprint_speed + settings.sprint_jump_boost;
    let own = [settings.walk_speed, settings.crouch_speed, settings.jump_speed, 2.0 * settings.fly_speed];
    let own = own.into_iter().fold(on_foot, |most, speed| if speed > most { speed } else { most });
    let speed = state.velocity.abs().element_sum() + own;
    // A whole width, since it may be turned against the world's axes and may have to be freed.
    let (radius, height) = (settings.width * 1.25, settings.height * 2.0 + BANK);
    let margin = ESCAPE_REACH.max(settings.step_height) + speed * STEP_SECONDS;
    Size { radius, height }.at(state.position()).grown(margin)
}

/// The motion that would bring a walker within the border.
#[inline]
fn way_inside(feet: DVec3, size: Size, bounds: Bounds) -> DVec3 {
    let (side, top) = (bounds.border - size.radius, CEILING - size.height);
    DVec3::new(within(feet.x, -side, side), feet.y.min(top), within(feet.z, -side, side)) - feet
}

fn pass_through(walker: &mut Walker<'_, '_, '_>, bounds: Bounds) -> Result<(), NotLoaded> {
    walker.state.crouching = false;
    let motion = walker.steer_flight();
    let back = way_inside(walker.at + motion, walker.space.size, bounds);
    walker.at += motion + back;
    walker.state.velocity = DVec3::select(back.cmpeq(DVec3::ZERO), walker.state.velocity, DVec3::ZERO);
    // Nothing stops it, but the place must be loaded.
    walker.space.touch(walker.at).map(drop)
}

fn is_steady(carrier: &Solid<'_>) -> bool {
    carrier.transform.is_upright() || level(carrier.spin).length() < MAX_TUMBLE
}

fn change_carrier(state: &mut WalkState, to: Option<Solid<'_>>) {
    let footing = state.footing;
    ride::leave(state);
    if let Some(solid) = to {
        ride::board(state, &solid);
    }
    state.footing = footing.filter(|footing| footing.carrier == state.carrier());
    if state.on_ground() {
        state.velocity.y = 0.0;
    }
}
