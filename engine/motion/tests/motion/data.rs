//! Commands, settings, states and shapes as data.

use glam::DVec3;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use worldd_motion::{COMMAND_BITS, Primitive, Shape, WalkCommand, WalkMode, WalkSettings, WalkState};
use worldd_schema::{Audience, Data, Trait};

use crate::bodies::every_shape;
use crate::properties::vector;
use crate::world::*;

const MANUAL: &str = include_str!("../../../../docs/walking.md");

#[test]
fn a_command_packs_as_the_manual_says_and_acts_as_its_packed_form() {
    let command = idle().looking(90f64.to_radians(), -9.0).moving(-7.0, 1.0).jump(true).fly(true);
    assert_eq!(command.pack(), 0x0009_7f81_c000_4000);
    assert_eq!(idle().looking(f64::NAN, f64::INFINITY).moving(f64::NAN, f64::NAN).pack(), 0);
    let (mut exact, mut packed, random) = (World::flat(), World::flat(), &mut Pcg64::seed_from_u64(0));
    for _ in 0..1000 {
        let any = WalkCommand::unpack(random.random());
        assert!(any.pack() >> COMMAND_BITS == 0 && WalkCommand::unpack(any.pack()) == any);
        let [right, forward, yaw] = vector(random, 2.0).to_array();
        let command = any.moving(right, forward).looking(yaw * 9.0, yaw);
        exact.step(command);
        packed.step(WalkCommand::unpack(command.pack()));
        assert_eq!(exact.walker, packed.walker);
    }
}

#[test]
fn a_state_is_small_and_short_bytes_are_refused() {
    let (mut world, mut bytes) = (World::flat(), Vec::new());
    world.run(200, go(EAST + SOUTH));
    world.walker.put(&mut bytes);
    assert!(bytes.len() <= 30, "{}", bytes.len());
    assert!((0..bytes.len()).all(|length| WalkState::take(&mut &bytes[..length]).is_err()));
}

/// Clients in other languages predict with the same rules, so a change here is a change to the protocol.
#[test]
fn a_known_walk_ends_on_the_same_grain() {
    let mut world = World::flat();
    world.blocks.fill([-3, 0, -6], [3, 0, -4], "oak_slab").fill([-9, 0, -9], [9, 3, -9], "stone");
    for step in 0..300 {
        let command = idle().looking(f64::from(step) / 100.0, 0.0).moving(0.25, 1.0);
        world.step(command.jump(step % 90 == 60).sprint(step > 100));
    }
    assert_eq!((world.at() * 65536.0).to_array(), [-1_383_014.0, 0.0, -88_335.0]);
}

#[test]
fn settings_are_read_checked_and_documented() {
    let read = toml::from_str::<WalkSettings>;
    let expected = WalkSettings::default().speed(4.0).mode(WalkMode::NoClip);
    assert_eq!(read("walk_speed = 4\nmode = \"no_clip\"").unwrap(), expected);
    assert!(read("walk_sped = 4").unwrap_err().to_string().contains("walk_sped"));
    assert_eq!(expected.check(), Ok(()));
    assert_eq!(expected.speed(f64::NAN).check().unwrap_err(), "walk_speed is NaN, but must be from 0 to 100");
    for (index, field) in WalkSettings::schema().fields.iter().enumerate() {
        assert_eq!(
            field.audience == Audience::Everyone,
            ["width", "height", "blocks_characters"].contains(&&*field.name),
            "{}",
            field.name
        );
        let default =
            WalkSettings::default().get(index).as_f64().map_or(String::new(), |value| format!("{value} |"));
        assert!(
            MANUAL.contains(&format!("| `{}` | {default}", field.name)),
            "the manual lacks {}",
            field.name
        );
    }
}

#[test]
fn shapes_travel_and_bad_ones_say_why() {
    for shape in every_shape().into_iter().chain([Shape::Blocks, Shape::default()]) {
        let mut bytes = Vec::new();
        Shape::kind().encode(&shape.to_value(), &mut bytes).unwrap();
        assert_eq!(Shape::from_value(&Shape::kind().decode(&mut &bytes[..]).unwrap()).unwrap(), shape);
        assert_eq!(shape.build().unwrap().is_none(), shape == Shape::Blocks);
    }
    let square = [[0.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, 1.0, 1.0]];
    for (shape, why) in [
        (Shape::cube(0.0), "a box's side is 0"),
        (Shape::sphere(f64::NAN), "radius is NaN"),
        (Shape::capsule(1.0, 1.0), "twice its radius"),
        (Shape::hull(square), "one plane"),
        (Shape::hull([DVec3::ONE; 5]), "one plane"),
        (Shape::hull([DVec3::ONE; 257]), "has 257 points"),
        (Shape::hull([DVec3::INFINITY; 4]), "within 1024"),
        (Shape::mesh(square, [[0, 1, 4]]), "names point 4"),
        (Shape::mesh(square, [[0, 1, 1]]), "has an area"),
        (Shape::Compound { parts: Vec::new() }, "has 0 parts"),
        (Shape::compound([([0.0; 3], Primitive::sphere(-1.0))]), "part 0: a sphere's"),
    ] {
        assert!(shape.check().unwrap_err().contains(why), "{:?}", shape.check());
    }
    // Points on a coarse lattice are often repeated, in line or in one plane.
    let random = &mut Pcg64::seed_from_u64(0);
    for count in (4..40).cycle().take(500) {
        let result = Shape::hull((0..count).map(|_| vector(random, 1.5).round())).check();
        assert!(result.is_ok() || count < 8, "{result:?}");
    }
}
