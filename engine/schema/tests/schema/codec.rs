use worldd_schema::limits::{MAX_DEPTH, MAX_VALUE_BYTES, MAX_VALUE_PARTS};
use worldd_schema::{DQuat, Kind, NodeId, Value};

use crate::arbitrary::{Dice, alike, angle_between};
use crate::{assert_misfit, encoded, record};

#[test]
fn every_kind_comes_back_and_no_shorter_bytes_do() {
    for seed in 0..4000 {
        let mut dice = Dice::new(seed);
        let kind = dice.kind(4);
        kind.check().unwrap();
        let value = dice.value(&kind);
        let mut bytes = encoded(&kind, &value).unwrap();
        if !bytes.is_empty() {
            assert!(kind.decode(&mut &bytes[..dice.below(bytes.len())]).is_err(), "seed {seed}");
        }
        bytes.push(7);
        let mut rest = &bytes[..];
        assert!(alike(&kind.decode(&mut rest).unwrap(), &value), "seed {seed}");
        assert_eq!(rest, [7], "seed {seed}");
        assert_misfit(kind.decode_all(&bytes), "follow the value");
    }
}

#[test]
fn any_bytes_fail_or_give_a_value_that_can_be_sent_on() {
    let (mut taken, mut refused) = (0, 0);
    for seed in 0..20_000 {
        let mut dice = Dice::new(seed);
        let kind = dice.kind(3);
        let mut damaged = encoded(&kind, &dice.value(&kind)).unwrap();
        dice.damage(&mut damaged);
        for bytes in [damaged, dice.bytes(40)] {
            let Ok(value) = kind.decode(&mut &bytes[..]) else {
                refused += 1;
                continue;
            };
            assert!(
                alike(&kind.decode_all(&encoded(&kind, &value).unwrap()).unwrap(), &value),
                "seed {seed}"
            );
            taken += 1;
        }
    }
    assert!(taken > 5000 && refused > 5000, "{taken} and {refused}");
}

#[test]
fn bytes_are_as_the_manual_says() {
    let percent = Kind::Quantized { min: 0.0, max: 1.0, bits: 10 };
    let either = Kind::Union(vec![("a".into(), Kind::Bool), ("b".into(), Kind::U8)]);
    let cases: [(Kind, Value, &[u8]); 15] = [
        (Kind::Bool, Value::Bool(true), &[1]),
        (Kind::I16, Value::Int(-2), &[0xfe, 0xff]),
        (Kind::U32, Value::Uint(0x0102_0304), &[4, 3, 2, 1]),
        (Kind::Uint, Value::Uint(300), &[0xac, 2]),
        (Kind::Int, Value::Int(-2), &[3]),
        (Kind::F32, Value::Float(1.0), &[0, 0, 0x80, 0x3f]),
        (Kind::vector(2, percent), Value::Vector(vec![1.0, 0.0]), &[0xff, 3, 0, 0]),
        (Kind::Quaternion, Value::Quaternion(DQuat::IDENTITY), &[0xff, 0xff, 0xfe, 0x7f, 0xff, 0x3f]),
        (Kind::Text { max_bytes: 2 }, Value::Text("ë".into()), &[2, 0xc3, 0xab]),
        (Kind::Enum(vec!["a".into(), "b".into()]), Value::Enum("b".into()), &[1]),
        (Kind::Node, Value::Node(NodeId(128)), &[0x80, 1]),
        (
            Kind::list(Kind::optional(Kind::U8), 2),
            Value::List(vec![Value::None, Value::Uint(9)]),
            &[2, 0, 1, 9],
        ),
        (
            Kind::record([("a", Kind::U8), ("b", Kind::I8)]),
            record([("a", Value::Uint(1)), ("b", Value::Int(-1))]),
            &[1, 0xff],
        ),
        (either, Value::Union("b".into(), Box::new(Value::Uint(9))), &[1, 9]),
        (Kind::Opaque, Value::Bytes(vec![1, 2]), &[1, 2]),
    ];
    for (kind, value, bytes) in cases {
        assert_eq!(encoded(&kind, &value).unwrap(), bytes, "{kind:?}");
        assert_eq!(kind.decode_all(bytes).unwrap(), value);
    }
}

#[test]
fn what_is_not_finite_is_refused_both_ways() {
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        for kind in [Kind::F32, Kind::F64, Kind::Quantized { min: 0.0, max: 1.0, bits: 8 }] {
            assert_misfit(encoded(&kind, &Value::Float(bad)), "not a finite number");
            assert_misfit(encoded(&Kind::vector(2, kind), &Value::Vector(vec![0.0, bad])), "not a finite");
        }
        let rotation = Value::Quaternion(DQuat::from_xyzw(bad, 0.0, 0.0, 1.0));
        assert_misfit(encoded(&Kind::Quaternion, &rotation), "not a rotation");
        assert_misfit(Kind::F64.decode_all(&bad.to_le_bytes()), "not a finite number");
        assert_misfit(Kind::F32.decode_all(&(bad as f32).to_le_bytes()), "not a finite number");
        let vector = [0.0, bad].map(f64::to_le_bytes);
        assert_misfit(Kind::vector(2, Kind::F64).decode_all(vector.as_flattened()), "not a finite number");
    }
    assert_misfit(encoded(&Kind::F32, &Value::Float(1e39)), "too large for an f32");
}

#[test]
fn a_value_that_does_not_fit_says_where_and_leaves_no_bytes() {
    let kind = Kind::record([("id", Kind::U8), ("names", Kind::list(Kind::Text { max_bytes: 3 }, 2))]);
    let names =
        |names: &[&str]| ("names", Value::List(names.iter().map(|&n| Value::Text(n.into())).collect()));
    let id = |id| ("id", Value::Int(id));
    for (value, message) in [
        (record([id(1), names(&["Al", "Brian"])]), "names.1: 5 bytes are over the limit of 3"),
        (record([id(1), names(&["a", "b", "c"])]), "names: 3 items are over the limit of 2"),
        (record([id(256), names(&[])]), "id: 256 is not from 0 to 255"),
        (record([id(1), ("names", Value::None)]), "names: expected a list, found nothing"),
        (record([id(1)]), "names: the field is missing"),
    ] {
        let mut out = vec![42];
        assert_eq!(kind.encode(&value, &mut out).unwrap_err().to_string(), message);
        assert_eq!(out, [42]);
    }
    assert_eq!(encoded(&kind, &record([names(&[]), id(1)])).unwrap(), [1, 0]);
    assert_misfit(encoded(&Kind::Node, &Value::Node(NodeId(1 << 53))), "not a node id");
    assert_misfit(encoded(&Kind::vector(3, Kind::F32), &Value::Vector(vec![0.0])), "expected 3 numbers");
}

#[test]
fn bytes_over_a_limit_are_refused() {
    let past_53_bits = [0x81, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x10];
    let cases: [(Kind, &[u8], &str); 12] = [
        (Kind::Bool, &[2], "expected 0 or 1"),
        (Kind::Uint, &[0xff; 11], "over 64 bits"),
        (Kind::Uint, &[0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 2], "over 64 bits"),
        (Kind::Text { max_bytes: 1 }, &[2, b'a', b'b'], "over the limit of 1"),
        (Kind::Text { max_bytes: 1 }, &[1, 0xff], "not UTF-8"),
        (Kind::Bytes { max_bytes: u32::MAX }, &[0xff, 0xff, 0xff, 0xff, 0x0f], "cut short"),
        (Kind::list(Kind::U8, 1), &[2, 0, 0], "over the limit of 1"),
        (Kind::Enum(vec!["a".into()]), &[1], "no variant 1"),
        (Kind::Node, &past_53_bits, "not a node id"),
        (Kind::vector(2, Kind::Uint), &past_53_bits, "is not from"),
        (Kind::Quantized { min: 0.0, max: 1.0, bits: 4 }, &[16], "over 4 bits"),
        (Kind::Quaternion, &[0; 6], "not a rotation"),
    ];
    for (kind, bytes, words) in cases {
        assert_misfit(kind.decode_all(bytes), words);
    }
}

#[test]
fn work_is_bounded_even_for_kinds_that_were_never_checked() {
    let nothing = Kind::Record(Vec::new());
    let lists = Kind::list(Kind::list(nothing.clone(), u32::MAX), u32::MAX);
    assert_misfit(lists.decode_all(&[0xff, 0xff, 0xff, 0xff, 0x0f].repeat(2)), "parts");

    let list = Kind::list(nothing, u32::MAX);
    let most = Value::List(vec![record([]); MAX_VALUE_PARTS - 1]);
    assert_eq!(list.decode_all(&encoded(&list, &most).unwrap()).unwrap(), most);
    assert_misfit(encoded(&list, &Value::List(vec![record([]); MAX_VALUE_PARTS])), "parts");

    let huge = Value::Bytes(vec![0; MAX_VALUE_BYTES]);
    assert_misfit(encoded(&Kind::Bytes { max_bytes: u32::MAX }, &huge), "over 4194304 bytes");
    let deep = (0..MAX_DEPTH).fold(Kind::U8, |kind, _| Kind::list(kind, 1));
    assert_misfit(deep.decode_all(&[1; 100]), "nested");
    assert_misfit(Kind::Quantized { min: 0.0, max: 1.0, bits: 200 }.decode_all(&[0; 25]), "1 to 32 bits");
    assert_misfit(encoded(&Kind::Quantized { min: 1.0, max: 0.0, bits: 8 }, &Value::Float(0.5)), "range");
}

#[test]
fn a_quantized_number_is_within_half_a_step_and_is_clamped() {
    let mut dice = Dice::new(1);
    for bits in 1..=32 {
        let (min, max) = (-3.3, 7.1);
        let kind = Kind::Quantized { min, max, bits };
        let half_step = (max - min) / ((1_u64 << bits) - 1) as f64 / 2.0;
        for _ in 0..300 {
            let number = dice.within(9.0);
            let bytes = encoded(&kind, &Value::Float(number)).unwrap();
            assert_eq!(bytes.len(), usize::from(bits.div_ceil(8)));
            let back = kind.decode_all(&bytes).unwrap();
            assert!((back.as_f64().unwrap() - number.clamp(min, max)).abs() <= half_step + 1e-14);
            assert_eq!(encoded(&kind, &back).unwrap(), bytes);
        }
    }
}

#[test]
fn a_quaternion_is_within_a_hundredth_of_a_degree() {
    let mut dice = Dice::new(2);
    // Ties for the largest component are where the error, and the other components, are greatest.
    let ties = (0..81).filter(|&n| n != 40).map(|n| [1, 3, 9, 27].map(|place| f64::from(n / place % 3 - 1)));
    for rotation in ties.map(DQuat::from_array).chain((0..100_000).map(|_| dice.rotation())) {
        let bytes = encoded(&Kind::Quaternion, &Value::Quaternion(rotation)).unwrap();
        let back = Kind::Quaternion.decode_all(&bytes).unwrap().as_quat().unwrap();
        assert!(angle_between(back, rotation.normalize()) < 0.01_f64.to_radians(), "{rotation}");
        assert!((back.length() - 1.0).abs() < 1e-12);
    }
}
