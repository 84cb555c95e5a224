//! Ops as JSON.

use serde_json::{Value, json};
use worldd_edit::{Axis, Op};
use worldd_voxel::Face;

use crate::world::{World, area, refusal, volume};

fn read(value: Value) -> Result<Op, String> {
    serde_json::from_value(value).map_err(|error| error.to_string())
}

#[test]
fn the_manual_has_every_op_as_it_is_built() {
    let (area, at) = (area([0, 60, 0], [15, 80, 15]), [0, 70, 0]);
    let built = [
        Op::set(at, "stone"),
        Op::fill(area, "10%stone,90%dirt").mask("#existing").seed(7),
        Op::replace(area, "grass", "sand"),
        Op::walls(area, "bricks"),
        Op::ellipsoid(at, [12.0, 6.5, 12.0], "glass").hollow(),
        Op::cylinder(at, 4.0, 20, "stone"),
        Op::line(at, [40, 90, 9], "lamp").radius(1.0),
        Op::raise(area, 3),
        Op::lower(area, 3).mask("sand"),
        Op::smooth(area).passes(4),
        Op::flatten(area, 70),
        Op::move_box(area, [0, 5, 0]).leave("water").skip_air(),
        Op::stack(area, Face::East, 3),
        Op::rotate_box(area, 90),
        Op::mirror_box(area, Axis::X),
        Op::paste().at(at).rotate(90).mirror(Axis::Z).unsettled(),
    ];
    let manual = include_str!("../../../../docs/editing.md").lines().map(str::trim);
    let examples = manual.filter(|line| line.starts_with("{\"op\""));
    let examples: Vec<Op> = examples.map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(examples, built);
    for op in built {
        assert_eq!(read(serde_json::to_value(&op).unwrap()), Ok(op));
    }
}

#[test]
fn words_read_in_any_case_and_null_is_absent() {
    let op = read(json!({"op": " Paste", "mirror": "X", "mask": null, "direction": null}));
    assert_eq!(op, Ok(Op::paste().mirror(Axis::X)));
}

#[test]
fn faults_in_fields_are_named() {
    for (value, cause) in [
        (json!({"op": "set", "at": [0, 0, 0], "blok": "stone"}), "unknown field `blok`"),
        (json!({"op": "set", "at": [0, 0, 0]}), "set needs the field `block`"),
        (json!({"op": "paste", "hollow": true}), "paste has no field `hollow`; it takes at, rotate"),
        (json!({"op": "melt"}), "unknown variant `melt`"),
        (json!({"op": "sphere", "radius": [1, 2]}), "one number, or three"),
        (json!({"op": "paste", "mirror": "y"}), "expected `x` or `z`"),
        (json!("set"), "an object such as {\"op\""),
    ] {
        let error = read(value).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
    assert!(refusal(&[Op::set([0; 3], "stone").skip_air()]).message.contains("set has no field `skip_air`"));
    let with_by = |op, by| read(json!({"op": op, "min": [0, 0, 0], "max": [1, 1, 1], "by": by})).unwrap();
    assert!(refusal(&[with_by("move", json!(3))]).message.contains("three numbers"));
    assert!(refusal(&[with_by("raise", json!([0, 3, 0]))]).message.contains("one number"));
    assert!(refusal(&[with_by("lower", json!(-3))]).message.contains("0 or more"));
}

#[test]
fn inline_blocks_survive_json() {
    let op =
        Op::paste_volume(volume(area([0; 3], [20; 3]), [([17, 2, 3].into(), "old_block".parse().unwrap())]));
    let mut ops = [read(serde_json::to_value(&op).unwrap()).unwrap()];
    assert!(!ops[0].needs_clipboard() && Op::paste().needs_clipboard());
    assert_eq!(World::with(&ops).key([17, 2, 3]), "old_block");
    Op::unpack(&mut ops).unwrap();
    assert_eq!(ops, [op]);

    for (blocks, cause) in [("?", "not base64"), ("AAAA", "not a volume")] {
        assert!(refusal(&[read(json!({"op": "paste", "blocks": blocks})).unwrap()]).message.contains(cause));
    }
}
