//! Packed commands, the bytes of states, and rays.

use std::f64::consts::PI;

use glam::{DQuat, DVec3};
use rand::SeedableRng;
use rand_pcg::Pcg64;
use serde_json::{Value, json};
use worldd_motion::{Outline, WalkCommand, WalkState, cast_ray};
use worldd_schema::Transform;

use super::recorder::{Thing, Walk, bytes};
use super::scenes::{deck, flat, ledge, scattered};
use crate::properties::vector;
use crate::world::{EAST, go, idle};

pub fn commands() -> Vec<Value> {
    let cases = [
        ("nothing", idle()),
        ("ahead", idle().moving(0.0, 1.0)),
        ("back and left, looking down", idle().moving(-0.3, -1.0).looking(-2.5, -0.4)),
        ("a tie goes to the even number", idle().moving(0.5, -62.5 / 127.0)),
        ("beyond the ranges", idle().moving(7.0, -7.0).looking(20.0, 3.0)),
        ("half a turn", idle().looking(PI, -PI)),
        ("a huge yaw", idle().looking(1e12, 0.0)),
        ("jump", idle().jump(true)),
        ("sprint", idle().sprint(true)),
        ("crouch", idle().crouch(true)),
        ("fly", idle().fly(true)),
        ("east in the world", go(EAST)),
    ];
    let case = |(name, it): (&str, WalkCommand)| {
        let command = json!({
            "right": it.right, "forward": it.forward, "yaw": it.yaw, "pitch": it.pitch,
            "jump": it.jump, "sprint": it.sprint, "crouch": it.crouch, "fly": it.fly, "absolute": it.absolute,
        });
        json!({ "name": name, "command": command, "packed": it.pack() })
    };
    cases.map(case).into()
}

pub fn states() -> Vec<Value> {
    let start = |at: [f64; 3]| Walk::new("", flat()).put(at);
    let pool = Walk::new("", flat().fill([0, 0, 0], [0, 2, 0], "water")).put([0.5, 1.0, 0.5]);
    let ladder = Walk::new("", flat().fill([0, 0, 0], [0, 2, 0], "ladder[facing=west]")).put([0.5, 1.0, 0.5]);
    let aboard = |rotation| {
        let at = Transform::at([-3.0, 5.0, 2.0]).rotated(rotation);
        let walk = Walk::new("", flat()).moving(at, Thing::Structure(deck()), EAST, DVec3::Y * 0.5);
        walk.put([-3.0, 12.0, 1.6]).until(idle(), |it| it.carrier().is_some()).run(3, idle().moving(0.2, 0.0))
    };
    let sound = [
        ("new, far out", start([-29_999_999.25, 2000.5, 29_999_999.75])),
        ("at rest", start([-0.1, 0.0, 3.5]).run(1, idle().looking(1.0, -0.5)).rest()),
        ("crouching", start([0.5, 0.0, 0.5]).run(9, go(EAST).crouch(true))),
        ("with a jump waiting", start([0.5, 3.0, 0.5]).run(2, idle().jump(true))),
        ("swimming", pool.run(3, idle())),
        ("climbing", ladder.run(3, idle())),
        ("hanging", ledge("")),
        ("flying", start([0.5, 3.0, 0.5]).with(|it| it.may_fly = true).run(3, go(EAST).fly(true))),
        ("riding", aboard(DQuat::from_rotation_y(2.0))),
        ("riding by the side", aboard(DQuat::from_rotation_x(1.5) * DQuat::from_rotation_y(0.1))),
    ];
    let sound = sound.map(|(name, walk)| (name, bytes(&walk.state())));
    // The flags, and then a position and a velocity of which one axis each is given.
    let made =
        |flags: u16, x: &[u8], speed: &[u8]| [&flags.to_le_bytes(), x, &[0; 2], speed, &[0; 32]].concat();
    let rest = [
        ("bytes after it", made(0, &[2], &[1])),
        ("empty", Vec::new()),
        ("cut short", sound[8].1[..sound[8].1.len() - 1].to_vec()),
        ("an unknown stance", made(5, &[0], &[0])),
        ("an unknown flag", made(1 << 13, &[0], &[0])),
        ("on a block without ground", made(1 << 7, &[0], &[0])),
        ("on a carrier without one", made(1 << 10 | 1 << 6, &[0], &[0])),
        ("too far out", made(0, &[0x82, 0x80, 0x80, 0x80, 0x80, 0x80, 2], &[0])),
        ("too fast", made(0, &[0], &[0x82, 0x80, 0x80, 0x0f])),
    ];
    let case = |(name, bytes): (&str, Vec<u8>)| match WalkState::take(&mut &bytes[..]) {
        Ok(state) => json!({ "name": name, "bytes": hex::encode(bytes), "state": body(&state) }),
        Err(_) => json!({ "name": name, "bytes": hex::encode(bytes), "error": true }),
    };
    sound.into_iter().chain(rest).map(case).collect()
}

pub fn rays() -> Vec<Value> {
    let case = |(name, corner, outline): (&str, [i32; 3], Outline)| {
        let random = &mut Pcg64::seed_from_u64(corner[0] as u64);
        let world = scattered(random, corner, 40).without([corner[0] >> 4, 0, (corner[2] >> 4) - 1]);
        let cast = |index: i32| {
            let (mut origin, mut direction) = (vector(random, 3.0), vector(random, 1.0));
            // Some run along the seams between cells.
            let grain = if index % 3 == 0 { 1.0 } else { 64.0 };
            origin = (origin * grain).round() / grain + DVec3::from(corner.map(f64::from)) + DVec3::Y * 2.0;
            direction = (direction * grain).round();
            let mut hit = Value::Null;
            let read = cast_ray(world.terrain(), origin, direction, 9.0, outline, &mut |it| {
                let cell = <[i32; 3]>::from(it.cell);
                hit =
                    json!({ "cell": cell, "face": it.face as u8, "id": it.state.0, "distance": it.distance });
                false
            });
            json!([
                origin.to_array(),
                direction.to_array(),
                9,
                if read.is_ok() { hit } else { json!("unloaded") }
            ])
        };
        let casts: Value = (0..48).map(cast).collect();
        let outline = if outline == Outline::Selection { "selection" } else { "collision" };
        json!({ "name": name, "fills": world.list, "missing": world.missing(), "outline": outline, "casts": casts })
    };
    let cases = [
        ("pointing", [4, 0, 4], Outline::Selection),
        ("colliding, far out", [-29_999_980, 0, 29_999_972], Outline::Collision),
    ];
    cases.map(case).into()
}

fn body(state: &WalkState) -> Value {
    let stances = [
        ("swimming", state.is_swimming()),
        ("climbing", state.is_climbing()),
        ("hanging", state.is_hanging()),
        ("flying", state.is_flying()),
    ];
    let underfoot = state.underfoot().map(|it| {
        json!({ "carrier": it.carrier.map(|id| id.0), "cell": it.cell.map(<[i32; 3]>::from), "id": it.state.0 })
    });
    let riding = state.riding().map(
        |(carrier, at)| json!({ "carrier": carrier.0, "position": at.position.to_array(), "yaw": at.yaw() }),
    );
    json!({
        "position": state.position().to_array(), "velocity": state.velocity().to_array(),
        "yaw": state.yaw(), "pitch": state.pitch(), "yaw_offset": state.yaw_offset(),
        "stance": stances.iter().find(|it| it.1).map_or("walking", |it| it.0),
        "crouching": state.is_crouching(), "at_rest": state.is_at_rest(), "underfoot": underfoot, "riding": riding,
    })
}
