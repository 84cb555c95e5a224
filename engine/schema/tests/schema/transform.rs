use std::f64::consts::{FRAC_PI_2, PI, TAU};

use worldd_schema::{DQuat, DVec3, Data, Transform};

use crate::arbitrary::{Dice, angle_between};
use crate::encoded;

fn packed(transform: Transform, origin: DVec3) -> Vec<u8> {
    let mut bytes = Vec::new();
    transform.encode(origin, &mut bytes);
    bytes
}

fn arbitrary(dice: &mut Dice) -> Transform {
    let position = [dice.within(3e7), dice.within(2048.0), dice.within(3e7)];
    let upright = Transform::at(position).looking(dice.within(10.0), [0.0, dice.within(1.5)][dice.below(2)]);
    [upright, upright.rotated(dice.rotation())][dice.below(2)]
}

#[test]
fn yaw_zero_is_north_and_a_quarter_turn_is_west() {
    let origin = Transform::default();
    assert_eq!(origin.forward(), DVec3::NEG_Z);
    assert!(origin.looking(FRAC_PI_2, 0.0).forward().abs_diff_eq(DVec3::NEG_X, 1e-15));
    assert!(origin.looking(1.0, FRAC_PI_2).forward().abs_diff_eq(DVec3::Y, 1e-15));
    assert_eq!(origin.looking(0.0, 1.0).point(DVec3::NEG_Z), DVec3::NEG_Z);
    for yaw in [-3.0, -1.0, 0.0, 0.5, 3.0] {
        assert!((origin.looking(yaw + TAU, 0.3).yaw() - yaw).abs() < 1e-14);
        for (nose, roll) in [(0.5, 0.0), (-0.5, 2.0), (FRAC_PI_2, 0.0), (-FRAC_PI_2, 0.0)] {
            let tilt = DQuat::from_rotation_x(nose) * DQuat::from_rotation_z(roll);
            let tilted = origin.rotated(DQuat::from_rotation_y(yaw) * tilt);
            assert!(!tilted.is_upright() && (tilted.yaw() - yaw).abs() < 1e-9, "{yaw} {nose}");
        }
    }
}

#[test]
fn local_and_world_are_inverses() {
    let mut dice = Dice::new(3);
    for _ in 0..1000 {
        let (parent, child, point) = (arbitrary(&mut dice), arbitrary(&mut dice), DVec3::new(1.0, 2.0, 3.0));
        let local = child.relative_to(parent);
        let back = parent.then(local);
        assert!(back.position.abs_diff_eq(child.position, 1e-6) && back.pitch == child.pitch);
        assert!(angle_between(back.rotation, child.rotation) < 1e-12);
        assert!(parent.point(local.point(point)).abs_diff_eq(child.point(point), 1e-6));
        assert!(child.local_point(child.point(point)).abs_diff_eq(point, 1e-7));
    }
}

#[test]
fn the_packed_form_is_as_exact_at_the_edge() {
    let mut dice = Dice::new(4);
    for _ in 0..5000 {
        let transform = arbitrary(&mut dice);
        let origin = transform.position.floor() * dice.below(2) as f64;
        let bytes = packed(transform, origin);
        let mut rest = &bytes[..];
        let back = Transform::decode(origin, &mut rest).unwrap();
        assert!(rest.is_empty() && back.is_upright() == transform.is_upright());
        assert_eq!(back.position, transform.wire_position());
        assert!(angle_between(back.rotation, transform.rotation) < 0.01_f64.to_radians());
        assert!((back.pitch - transform.pitch).abs() <= PI / 65536.0);
        assert!(Transform::decode(origin, &mut &bytes[..dice.below(bytes.len())]).is_err());
        assert!(Transform::decode(origin, &mut &dice.bytes(30)[..]).ok().is_none_or(|any| any.is_finite()));
    }
}

#[test]
fn bytes_are_as_the_manual_says() {
    let place = Transform::at([1.0 / 256.0, 2.0 / 256.0, -1.0 / 256.0]);
    let cases: [(Transform, &[u8]); 3] = [
        (place.looking(PI, 0.0), &[2, 16, 1, 0, 0x80]),
        (place.looking(-FRAC_PI_2, TAU / 8.0), &[2, 17, 1, 0, 0xc0, 0, 0x20]),
        (
            place.rotated(DQuat::from_xyzw(1.0, 0.0, 0.0, 0.0)),
            &[2, 18, 1, 0xfc, 0xff, 0xfe, 0x7f, 0xff, 0x3f],
        ),
    ];
    for (transform, bytes) in cases {
        assert_eq!(packed(transform, DVec3::ZERO), bytes);
        assert_eq!(Transform::decode(DVec3::ZERO, &mut &bytes[..]), Ok(transform));
    }
}

#[test]
fn as_data_it_is_exact() {
    let mut dice = Dice::new(5);
    for _ in 0..200 {
        let (transform, kind) = (arbitrary(&mut dice), Transform::kind());
        let bytes = encoded(&kind, &transform.to_value()).unwrap();
        assert_eq!(Transform::from_value(&kind.decode_all(&bytes).unwrap()), Ok(transform));
    }
}

#[test]
fn nonsense_is_noticed_and_still_packs() {
    let fine = Transform::default();
    assert_eq!(fine.rotated(DQuat::IDENTITY * 3.0), fine);
    for bad in [
        Transform::at([0.0, f64::INFINITY, f64::NAN]),
        fine.looking(f64::NAN, 0.0),
        fine.looking(0.0, f64::INFINITY),
        fine.rotated(DQuat::IDENTITY * 0.0),
    ] {
        assert!(!bad.is_finite());
        assert!(Transform::decode(DVec3::ZERO, &mut &packed(bad, DVec3::ZERO)[..]).unwrap().is_finite());
    }
}
