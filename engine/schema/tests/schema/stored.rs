use worldd_schema::limits::MAX_DEPTH;
use worldd_schema::{Bytes, DQuat, DVec3, Data, Kind, NodeId, Value};

use crate::arbitrary::Dice;
use crate::{assert_misfit, record};

fn tagged(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    value.put_tagged(&mut bytes);
    bytes
}

#[test]
fn tagged_values_come_back_exactly_and_damaged_ones_fail_cleanly() {
    for seed in 0..4000 {
        let mut dice = Dice::new(seed);
        let kind = dice.kind(4);
        let value = dice.value(&kind);
        let mut bytes = tagged(&value);
        let mut rest = &bytes[..];
        assert_eq!(Value::take_tagged(&mut rest).unwrap(), value, "seed {seed}");
        assert!(rest.is_empty());
        assert!(Value::take_tagged(&mut &bytes[..dice.below(bytes.len())]).is_err(), "seed {seed}");
        dice.damage(&mut bytes);
        if let Ok(other) = Value::take_tagged(&mut &bytes[..]) {
            assert!(tagged(&other).len() <= bytes.len(), "seed {seed}");
        }
    }
}

/// Worlds on disk hold these bytes, so they can never change.
#[test]
fn the_tagged_form_is_fixed_and_keeps_every_bit() {
    let odd_nan = f64::from_bits(0x7ff8_0000_0000_0005);
    let cases: [(Value, &[u8]); 12] = [
        (Value::List(vec![Value::None, Value::Bool(false), Value::Bool(true)]), &[12, 3, 0, 1, 2]),
        (Value::Int(-1), &[3, 1]),
        (Value::Uint(1), &[4, 1]),
        (Value::Float(odd_nan), &[5, 5, 0, 0, 0, 0, 0, 0xf8, 0x7f]),
        (Value::Vector(vec![-0.0]), &[6, 1, 0, 0, 0, 0, 0, 0, 0, 0x80]),
        (Value::Quaternion(DQuat::from_xyzw(0.0, 0.0, 0.0, 2.0)), &[&[7][..], &[0; 31], &[0x40]].concat()),
        (Value::Text("a".into()), &[8, 1, b'a']),
        (Value::Bytes(vec![9]), &[9, 1, 9]),
        (Value::Enum("a".into()), &[10, 1, b'a']),
        (Value::Node(NodeId(5)), &[11, 5]),
        (record([("a", Value::None)]), &[13, 1, 1, b'a', 0]),
        (Value::Union("a".into(), Box::new(Value::None)), &[14, 1, b'a', 0]),
    ];
    for (value, bytes) in cases {
        assert_eq!(tagged(&value), bytes);
        assert_eq!(tagged(&Value::take_tagged(&mut &bytes[..]).unwrap()), bytes);
    }
}

#[test]
fn the_deepest_kind_can_be_stored_and_huge_claims_are_refused() {
    let kind = (1..MAX_DEPTH).fold(Kind::U8, |kind, _| Kind::list(kind, 1));
    kind.check().unwrap();
    let value = kind.decode_all(&[1; MAX_DEPTH]).unwrap();
    assert_eq!(Value::take_tagged(&mut &tagged(&value)[..]).unwrap(), value);
    assert_misfit(Value::take_tagged(&mut &[12, 1].repeat(100_000)[..]), "nested");
    assert_misfit(Value::take_tagged(&mut &[12, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f][..]), "cut short");
    assert_misfit(Value::take_tagged(&mut &[99][..]), "not the tag");
}

#[test]
fn references_are_mapped_at_any_depth() {
    let tree = |id| {
        let union = Value::Union("to".into(), Box::new(Value::Node(NodeId(id))));
        record([("count", Value::Uint(1)), ("links", Value::List(vec![union, Value::Node(NodeId(id))]))])
    };
    let mut value = tree(1);
    value.map_nodes(&mut |id| NodeId(id.0 + 10));
    assert_eq!(value, tree(11));
}

#[test]
fn numbers_convert_if_they_fit() {
    assert_eq!(u8::from_value(&Value::Int(255)), Ok(255));
    assert_eq!(i64::from_value(&Value::Uint(5)), Ok(5));
    assert_eq!(u32::from_value(&Value::Float(3.0)), Ok(3));
    assert_eq!(f32::from_value(&Value::Int(-3)), Ok(-3.0));
    assert_eq!(f32::from_value(&Value::Float(f64::INFINITY)), Ok(f32::INFINITY));
    assert_eq!(DVec3::from_value(&vec![1, 2, 3].to_value()), Ok(DVec3::new(1.0, 2.0, 3.0)));
    assert_eq!(Bytes::from_value(&vec![1_u8].to_value()), Ok(Bytes(vec![1])));
    assert_eq!(Vec::<u8>::from_value(&Value::Bytes(vec![1])), Ok(vec![1]));
    assert_eq!(DQuat::from_value(&[0, 0, 0, 2].to_value()), Ok(DQuat::IDENTITY));
    assert_misfit(u8::from_value(&Value::Int(-1)), "-1 is not from 0 to 255");
    assert_misfit(i64::from_value(&Value::Uint(u64::MAX)), "is not from");
    assert_misfit(u32::from_value(&Value::Float(0.5)), "expected a whole number");
    assert_misfit(f32::from_value(&Value::Float(1e39)), "too large");
    assert_misfit(DVec3::from_value(&Value::Vector(vec![0.0, f64::NAN, 0.0])), "1: NaN");
    assert_misfit(DVec3::from_value(&Value::Vector(vec![0.0])), "expected 3 items");
    assert_misfit(DQuat::from_value(&[0; 4].to_value()), "not a rotation");
}

#[test]
fn a_record_outlives_changes_to_its_type() {
    #[derive(Debug, PartialEq, Data)]
    struct Sword {
        damage: u32,
        reach: f32,
    }

    impl Default for Sword {
        fn default() -> Self {
            Self { damage: 1, reach: 2.5 }
        }
    }

    #[derive(Debug, PartialEq, Data)]
    struct Order {
        target: NodeId,
        haste: Option<u8>,
    }

    #[derive(Debug, PartialEq, Data)]
    enum Mood {
        Calm,
        Angry { seconds: f32 },
    }

    let old = record([("colour", Value::Text("red".into())), ("damage", Value::Int(7))]);
    assert_eq!(Sword::from_value(&old), Ok(Sword { damage: 7, reach: 2.5 }));
    assert_misfit(Sword::from_value(&record([("reach", Value::None)])), "reach: expected a number");
    assert_misfit(Sword::from_value(&Value::Uint(1)), "expected a record");

    let order = Order { target: NodeId(4), haste: None };
    assert_eq!(Order::from_value(&record([("target", Value::Node(NodeId(4)))])), Ok(order));
    assert_misfit(Order::from_value(&record([])), "target: the field is missing");

    assert_eq!(Mood::from_value(&Value::Enum("calm".into())), Ok(Mood::Calm));
    assert_eq!(Mood::from_value(&Value::Enum("angry".into())), Ok(Mood::Angry { seconds: 0.0 }));
    assert_misfit(Mood::from_value(&Value::Enum("sad".into())), "no variant \"sad\"");
}
